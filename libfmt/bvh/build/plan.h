/* Decides which meshes and lists get bottom-level trees of their own, and which are merged into
 * the tree above them. */
#ifndef SCB_BVH_BUILD_PLAN_H
#define SCB_BVH_BUILD_PLAN_H

#include "container/residuals.h"

typedef struct scb_list_plan {
    uint64_t item_count; /* Of its fixed content, flattened. */
    uint32_t use_count;  /* Instances of it. */
    uint32_t nesting;    /* Levels of instanced lists below it. */
    uint32_t tree;       /* SCB_NONE until built, and if it has nothing to hit. */
    bool reachable;      /* From a scene. */
    bool is_instanced;   /* It has a tree that others instance, instead of being flattened. */
    bool needs_tree;
    bool has_movable;     /* At any depth. */
    bool cutout_override; /* An instance above it gives it an alpha mask. */
} scb_list_plan;

typedef struct scb_mesh_plan {
    uint32_t original;  /* The first mesh with the same rows; the fields below are set there. */
    uint32_t use_count; /* Items in all trees. */
    uint32_t tree;
    bool needs_tree;
    bool all_cutout; /* Its own groups do not tell where it has an alpha mask. */
} scb_mesh_plan;

typedef struct scb_plan {
    const scb_tables *tables;
    scb_list_plan *lists;
    scb_mesh_plan *meshes;
    uint32_t part_count; /* Made or promised. */
    /* How many more may be baked. This binds only where most of a mesh's vertices are unused. */
    uint64_t spare_vertices;
    const scb_material *cutout_materials; /* The materials, or NULL if none has an alpha mask. */
    bool is_far;       /* Baked positions and composed transforms keep their residuals. */
    bool merge_shared; /* Copying the shared meshes is cheap, and avoids all instance leaves. */
} scb_plan;

static inline scb_mesh_plan *scb_shared_plan(const scb_plan *plan, uint32_t mesh)
{
    return &plan->meshes[plan->meshes[mesh].original];
}

/* Allocates the plan, which the caller frees also after a failure. */
scb_status scb_start_plan(const scb_tables *tables, scb_plan *plan, scb_error *err);
/* Lists that already have a tree are instanced. */
scb_status scb_finish_plan(scb_plan *plan, uint64_t max_placements, scb_error *err);
void scb_free_plan(scb_plan *plan);

#endif
