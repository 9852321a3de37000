/* What one tree is built over: the primitives of some meshes, and instances of other trees. */
#ifndef SCB_BVH_BUILD_PRIMITIVES_H
#define SCB_BVH_BUILD_PRIMITIVES_H

#include "bvh/build/box.h"
#include "bvh/build/effort.h"
#include "container/tables.h"

#include <sceneblob/scene.h>

/* A mesh, as one tree sees it. */
typedef struct scb_source {
    const struct scb_primitive_kind *kind;
    uint32_t primitive_count;
    uint32_t first_vertex; /* Of `positions`, counted through the authored and then the baked. */
    const uint32_t (*triangles)[3];
    const scb_tables *tables; /* Round meshes are never baked, and are read from here. */
    uint32_t *order;          /* Of spheres: those that share a leaf are consecutive. Owned. */
    const float (*authored)[3];
    const float (*positions)[3];          /* The authored ones, or their baked copy. */
    const float (*authored_residuals)[3]; /* Each is NULL if those positions have none. */
    const float (*residuals)[3];
    const scb_group *groups;
    uint32_t group_count;
    bool all_cutout;     /* Whatever its groups say. */
    bool has_one_radius; /* It holds spheres, all of one size. */

    /* Where it was merged into a list's tree. */
    uint32_t mesh;
    uint32_t placement;
    uint32_t mask;
} scb_source;

/* An earlier tree under a transform. */
typedef struct scb_tree_instance {
    uint32_t transform; /* Counted through the authored and then the composed. */
    uint32_t tree;
    uint32_t placement;
    uint32_t mask;
} scb_tree_instance;

typedef struct scb_primitives {
    SCB_ARRAY(scb_source) sources;
    SCB_ARRAY(scb_tree_instance) instances;
    scb_aabb *instance_boxes;
    const scb_material *materials; /* NULL if none has an alpha mask. */
} scb_primitives;

static inline bool scb_is_cutout(const scb_material *materials, uint32_t material)
{
    return material != SCB_NONE && materials[material].alpha_mode == SCB_ALPHA_MASK;
}

/* The material that a mesh's groups give a primitive, or SCB_NONE. */
static inline uint32_t scb_group_material(const scb_group *groups, uint32_t count,
                                          uint32_t primitive)
{
    uint32_t low = 0;
    for (uint32_t high = count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (groups[middle].first_triangle <= primitive)
            low = middle;
        else
            high = middle;
    }
    return count ? groups[low].material : SCB_NONE;
}

/* Each primitive gets a code. One below 2 ^ SCB_CODE_BITS means that the primitive starts a leaf,
 * and is otherwise the kind's own: it may say which later primitives share that leaf. */
enum {
    SCB_CODE_BITS = 12,
    SCB_UNDECIDED = 0xfffe, /* It takes the whole mesh to tell. */
    SCB_NO_LEAF = 0xffff    /* It cannot be hit, or lies in an earlier primitive's leaf. */
};
enum { SCB_PRIMITIVE_BLOCK = 1024 };

/* The geometry of one leaf. */
typedef struct scb_shape {
    scb_aabb bounds;
    scb_vec points[4];  /* The kind's own, fourth lanes included. */
    bool has_residuals; /* The points are rounded. */
} scb_shape;

/* All that the builder knows of a kind of primitive. Threads call these side by side. */
typedef struct scb_primitive_kind {
    /* Gives codes to `count` primitives from `first`, at most SCB_PRIMITIVE_BLOCK. */
    void (*group)(const scb_source *source, uint32_t first, uint32_t count,
                  const scb_effort *effort, uint16_t *codes);
    /* Replaces each SCB_UNDECIDED among all of a source's codes; called only if there is one.
     * False if memory ran out. */
    bool (*decide)(const scb_source *source, uint32_t undecided_count, uint16_t *codes);
    void (*get_shape)(const scb_source *source, uint32_t primitive, uint32_t code, scb_shape *out);
    /* Bounds what lies below a plane and what lies above it, for spatial splits. The boxes may be
     * loose: the caller clips them to the plane. */
    void (*cut)(const scb_shape *shape, int axis, float plane, scb_aabb sides[2]);
} scb_primitive_kind;

#endif
