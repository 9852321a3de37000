/* Skins and blend shapes that a file gives by its own vertices. These calls put a mesh in its saved
 * pose, and describe to the builder what poses it anew. */
#ifndef SCB_IMPORT_DEFORMATION_H
#define SCB_IMPORT_DEFORMATION_H

#include "import/workspace.h"

#include <sceneblob/animation.h>

typedef struct skin_influence {
    uint32_t joint;
    double weight; /* Positive. */
} skin_influence;

/* A vertex with no influence stays with the mesh's instance. */
typedef struct mesh_skin {
    uint32_t joint_count;      /* 0: there is no skin. */
    scb_affine *inverse_binds; /* From the mesh's space to each joint's. */
    size_t *starts;            /* For each source vertex and one more, a place in `influences`. */
    skin_influence *influences;
    double *dual_shares; /* How much of each vertex is by dual quaternions; NULL: none. */
} mesh_skin;

typedef struct deformable_mesh {
    workspace space;
    /* From mesh_from_polygons. Positions are float64, and they, normals and tangents are writable.
     */
    scb_mesh_input input;
    uint32_t source_vertex_count;
    const uint32_t *vertex_sources;
    mesh_skin skin;
    scb_array bind_pose[3]; /* Positions, normals and tangents, once they are kept. */
} deformable_mesh;

/* Copies the mesh as it is now. */
scb_status deform_keep_bind_pose(deformable_mesh *mesh);

/* Shapes are offsets of the source vertices. This gives zeros, to add some up in. */
scb_status deform_new_offsets(deformable_mesh *mesh, double (**out)[3]);
/* Moves the vertices. Normals turn as the surface does, since few exporters give a shape any. */
scb_status deform_apply_offsets(deformable_mesh *mesh, double (*offsets)[3]);
/* Sets a target's arrays, given its offsets from the bind pose. It releases `offsets`. */
scb_status deform_describe_target(deformable_mesh *mesh, double (*offsets)[3],
                                  scb_morph_target_input *out);

/* Makes the weights of each vertex add up to 1. */
void deform_normalise_weights(deformable_mesh *mesh);
/* Of any one vertex, and at least 1. */
size_t deform_most_influences(const deformable_mesh *mesh);
/* `maps` has each joint's matrix from the bind pose to the world, and `from_world` leads back to
 * the mesh's space. */
scb_status deform_apply_skin(deformable_mesh *mesh, const scb_affine *maps,
                             const scb_affine *from_world);
/* Gives all of a deformer but its mesh and targets. `joints` has an instance for each, and
 * `instance` places the mesh. */
scb_status deform_describe(deformable_mesh *mesh, const uint32_t *joints, uint32_t instance,
                           scb_deformer_input *out);

#endif
