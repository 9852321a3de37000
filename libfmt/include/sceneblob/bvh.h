/* What a scene's BVH is made of, and how good it is. */
#ifndef SCB_BVH_H
#define SCB_BVH_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The counts are over all trees of the file. */
typedef struct scb_bvh_statistics {
    uint64_t size_bytes;
    uint64_t tree_count;
    uint64_t node_count;
    uint64_t leaf_count;        /* With those of spheres and segments, which the next three omit. */
    uint64_t single_leaf_count; /* Of one triangle. */
    uint64_t pair_leaf_count;   /* Of two. */
    uint64_t instance_leaf_count;
    uint64_t part_count; /* Mesh placements merged into the tree of a list, plus one. */
    uint64_t baked_vertex_count;
    uint32_t level_count; /* The most in any tree. */
    uint32_t stack_size;  /* The most entries that a traversal needs. */
    double children_per_node;
    /* The SAH estimate of what a random ray through one scene's fixed tree visits, if nothing stops
     * it and it enters no instance leaf. */
    double expected_nodes;
    double expected_leaves;
    uint64_t spare[8];
} scb_bvh_statistics;

/* If a table fails a check that SCB_OPEN_CHECK_ON_USE put off, that is the error, and `out` has the
 * figures of the other tables. */
SCB_API scb_status scb_get_bvh_statistics(const scb_scene *scene, uint32_t scene_index,
                                          scb_bvh_statistics *out, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
