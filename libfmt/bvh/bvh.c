#include "bvh/bvh.h"

#include "base/error.h"
#include "base/parallel.h"
#include "bvh/build/contents.h"
#include "bvh/build/forest.h"
#include "bvh/layout/reuse.h"

#include <stdlib.h>

static const scb_effort efforts[] = {
    [SCB_QUALITY_FAST] = {.bin_count = 16,
                          .sample_count = 128,
                          .cluster_count = 8,
                          .snug_ratio = 1},
    [SCB_QUALITY_BALANCED] = {.bin_count = 48,
                              .cluster_count = 8,
                              .snug_ratio = 0.7F,
                              .spare_share = 0.4F,
                              .min_overlap = 0.02F,
                              .min_root_overlap = 1e-4F,
                              .max_split_cost = 1,
                              .reinsertion_rounds = 8,
                              .reinserted_count = 8192},
    /* A spatial split gains more further down than its own cost shows, hence a cost above 1. */
    [SCB_QUALITY_BEST] = {.bin_count = 64,
                          .cluster_count = 2,
                          .snug_ratio = 0.7F,
                          .spare_share = 2,
                          .min_overlap = 0.001F,
                          .max_split_cost = 1.1F,
                          .reinsertion_rounds = 16,
                          .reinserted_count = 1 << 22},
};

typedef struct mesh_job {
    scb_wide_tree wide;
    uint32_t mesh;
} mesh_job;

typedef struct build {
    scb_tables *tables;
    const scb_bvh_options *options;
    scb_effort effort;
    scb_plan plan;
    scb_rows mesh_jobs;
} build;

static void report(const build *b, float fraction)
{
    if (b->options->progress)
        b->options->progress(b->options->user, "Building the BVH", fraction);
}

static scb_status build_mesh(void *context, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end;
    build *b = context;
    mesh_job *job = (mesh_job *)b->mesh_jobs.items + index;
    scb_error cause;
    scb_status status = scb_build_mesh_tree(&b->plan, job->mesh, &b->effort, &job->wide, &cause);
    return status == SCB_OK ? SCB_OK
                            : scb_fail(err, status, "mesh %u: %s", job->mesh, cause.message);
}

static scb_status build_mesh_trees(build *b, scb_error *err)
{
    for (uint32_t i = 0; i < b->tables->of[SCB_TABLE_MESHES].count; i++) {
        if (!b->plan.meshes[i].needs_tree || b->plan.meshes[i].tree != SCB_NONE)
            continue;
        mesh_job *job = scb_append(&b->mesh_jobs, 1, sizeof *job);
        if (!job)
            return scb_fail_memory(err);
        *job = (mesh_job){.mesh = i};
    }
    SCB_TRY(scb_parallel_for(build_mesh, b, b->mesh_jobs.count, 1, 0, err));
    mesh_job *jobs = b->mesh_jobs.items;
    for (uint32_t i = 0; i < b->mesh_jobs.count; i++) {
        SCB_TRY(scb_add_tree(b->tables, SCB_TREE_MESH, jobs[i].mesh, &jobs[i].wide,
                             &b->plan.meshes[jobs[i].mesh].tree, err));
    }
    return SCB_OK;
}

static scb_status add_list_tree(build *b, uint32_t list, uint32_t kind, uint32_t *out_tree,
                                scb_error *err)
{
    scb_wide_tree wide = {0};
    scb_status status =
        scb_build_list_tree(&b->plan, b->tables, list, kind, &b->effort, &wide, err);
    if (status == SCB_OK)
        status = scb_add_tree(b->tables, kind, list, &wide, out_tree, err);
    scb_free_wide(&wide);
    return status;
}

static scb_status add_roots(build *b, scb_error *err)
{
    const scb_rows *scenes = &b->tables->of[SCB_TABLE_SCENES];
    for (uint64_t i = 0; i < scenes->count; i++) {
        uint32_t list = ((const scb_scene_record *)scenes->items)[i].list;
        scb_bvh_roots roots = {b->plan.lists[list].tree, SCB_NONE};
        if (b->plan.lists[list].has_movable)
            SCB_TRY(add_list_tree(b, list, SCB_TREE_MOVABLE, &roots.movable_tree, err));
        if (scb_add_bvh_row(b->tables, SCB_TABLE_BVH_ROOTS, &roots, sizeof roots) == SCB_NONE)
            return scb_fail_memory(err);
    }
    return SCB_OK;
}

static scb_status build_all(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)first, (void)end;
    build *b = context;
    scb_plan *plan = &b->plan;
    report(b, 0);
    const scb_bvh_part whole_mesh = {0, SCB_MASK_ALL, SCB_NONE};
    if (scb_add_bvh_row(b->tables, SCB_TABLE_BVH_PARTS, &whole_mesh, sizeof whole_mesh) == SCB_NONE)
        return scb_fail_memory(err);
    SCB_TRY(scb_start_plan(b->tables, plan, err));
    for (uint32_t i = 0; i < b->options->donor_count; i++)
        SCB_TRY(scb_reuse_trees(b->tables, &b->options->donors[i], plan, err));
    SCB_TRY(scb_finish_plan(plan, b->options->max_placements, err));
    plan->part_count = (uint32_t)b->tables->of[SCB_TABLE_BVH_PARTS].count;
    uint64_t list_count = b->tables->of[SCB_TABLE_LISTS].count;
    for (uint32_t i = 0; i < list_count; i++)
        if (plan->lists[i].needs_tree && plan->lists[i].tree == SCB_NONE)
            scb_mark_linked_meshes(plan, i);
    SCB_TRY(build_mesh_trees(b, err));
    report(b, b->mesh_jobs.count ? 0.5F : 0);
    for (uint32_t i = 0; i < list_count; i++)
        if (plan->lists[i].needs_tree && plan->lists[i].tree == SCB_NONE)
            SCB_TRY(add_list_tree(b, i, SCB_TREE_LIST, &plan->lists[i].tree, err));
    SCB_TRY(add_roots(b, err));
    report(b, 1);
    return SCB_OK;
}

static uint32_t team_size(const scb_tables *tables, uint32_t thread_count)
{
    enum { MIN_PARALLEL_ROWS = 8192 };
    uint64_t rows = tables->of[SCB_TABLE_TRIANGLES].count + tables->of[SCB_TABLE_INSTANCES].count;
    return rows < MIN_PARALLEL_ROWS ? 1 : thread_count;
}

scb_status scb_bvh_build(scb_tables *tables, const scb_bvh_options *options, scb_error *err)
{
    build b = {.tables = tables, .options = options, .effort = efforts[options->quality]};
    /* One block stays on the calling thread, where progress is reported, and limits the threads of
     * all loops within it. */
    scb_status status =
        scb_parallel_for(build_all, &b, 1, 1, team_size(tables, options->thread_count), err);
    for (uint64_t i = 0; i < b.mesh_jobs.count; i++)
        scb_free_wide(&((mesh_job *)b.mesh_jobs.items)[i].wide);
    free(b.mesh_jobs.items);
    scb_free_plan(&b.plan);
    return status;
}
