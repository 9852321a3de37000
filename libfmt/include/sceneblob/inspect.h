/* What is wrong with a scene's contents, though the file is valid. */
#ifndef SCB_INSPECT_H
#define SCB_INSPECT_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Vertices at the same position count as one, since files repeat a vertex wherever its normal or
 * its UV changes. All counts are zero for a closed, consistently wound manifold. */
typedef struct scb_mesh_faults {
    uint64_t open_edges;           /* Of one triangle only. */
    uint64_t non_manifold_edges;   /* Of three triangles or more. */
    uint64_t inconsistent_edges;   /* Between two triangles that face opposite ways. */
    uint64_t degenerate_triangles; /* With no area, or with a corner that is not finite. */
    uint64_t unused_vertices;
    uint64_t spare[8];
} scb_mesh_faults;

SCB_API scb_status scb_inspect_mesh(const scb_scene *scene, uint32_t mesh, scb_mesh_faults *out,
                                    scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
