/* A scene described apart from the library: it feeds the builder, and gives by itself the placed
 * triangles that a brute-force tracer needs. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include "support/crossing.h"
#include "support/shapes.h"

#include <sceneblob/builder.h>

enum { MODEL_MAX_MESHES = 64, MODEL_MAX_LISTS = 32 };

typedef struct model_list {
    scb_instance_input *instances;
    uint32_t count;
    uint32_t placement_count;
} model_list;

/* Zero it to start. The last list is the root. */
typedef struct model {
    shape meshes[MODEL_MAX_MESHES];
    model_list lists[MODEL_MAX_LISTS];
    uint32_t mesh_count;
    uint32_t list_count;
    uint64_t deformable; /* A bit for each mesh. */
    bool has_clip;       /* An empty one, which is enough to count as animated. */
} model;

/* Each gives an untransformed instance of what it added. The model frees the mesh. */
scb_instance_input model_add_mesh(model *m, shape mesh);
scb_instance_input model_add_list(model *m, const scb_instance_input *instances, uint32_t count);
model model_of_mesh(shape mesh);
void model_free(model *m);

/* The instance scaled along each axis, turned at random unless `seed` is NULL, then shifted. */
scb_instance_input model_place(scb_instance_input instance, uint64_t *seed, const double scale[3],
                               const double shift[3]);

/* Also validates the scene. */
scb_scene *model_build(const model *m, const scb_build_options *options);

typedef struct model_placement {
    const shape *mesh;
    double to_world[3][4];
    double amplification; /* As in placed_triangle. */
    double magnitude;     /* Of the translations on the path. */
    uint32_t mask;
} model_placement;

uint32_t model_placement_count(const model *m);
/* Its `to_world` leads to coordinates relative to `origin`. */
model_placement model_get_placement(const model *m, uint32_t placement, const double origin[3]);
/* False for a triangle that is never hit: flat, not finite, or under a flattening transform. */
bool model_get_triangle(const model_placement *placement, uint32_t triangle, placed_triangle *out);
/* A point of the placed mesh's own space. */
void model_place_point(const model_placement *placement, const double point[3], double out[3]);

#endif
