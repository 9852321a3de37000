#include "bvh/bvh.h"

#include "base/error.h"
#include "base/parallel.h"
#include "bvh/build/contents.h"
#include "bvh/build/round.h"
#include "bvh/layout/forest.h"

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
    SCB_ARRAY(mesh_job) mesh_jobs;
} build;

static void report(const build *b, float fraction)
{
    if (b->options->progress)
        b->options->progress(b->options->user, "Building the BVH", fraction);
}

static bool is_mostly(const scb_primitives *primitives, const scb_primitive_kind *kind)
{
    int64_t lead = 0;
    for (size_t i = 0; i < primitives->sources.count; i++) {
        const scb_source *source = &primitives->sources.items[i];
        lead += (source->kind == kind ? 1 : -1) * (int64_t)source->primitive_count;
    }
    return lead > 0;
}

/* Segments lie across their boxes, so that a spatial split gains more further down than its own
 * cost shows. Spheres fill theirs, and trying to split them would take most of the time in vain. */
static scb_effort effort_for(const build *b, const scb_primitives *primitives)
{
    scb_effort effort = b->effort;
    if (is_mostly(primitives, &scb_segment_kind))
        effort.max_split_cost += 0.05F;
    if (is_mostly(primitives, &scb_sphere_kind) && b->options->quality != SCB_QUALITY_BEST)
        effort.spare_share = 0;
    return effort;
}

static scb_status build_tree(const build *b, const scb_primitives *primitives, uint32_t first_part,
                             scb_wide_tree *out, scb_error *err)
{
    scb_binary_tree binary = {0};
    scb_effort effort = effort_for(b, primitives);
    scb_status status = scb_build_binary(primitives, &effort, &binary, err);
    if (status == SCB_OK && binary.ref_count &&
        !scb_encode_tree(primitives, first_part, &binary, out))
        status = scb_fail_memory(err);
    free(binary.boxes);
    return status;
}

/* Only reads the tables, so meshes can be built side by side. */
static scb_status build_mesh_tree(void *context, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end;
    const build *b = context;
    mesh_job *job = &b->mesh_jobs.items[index];
    scb_primitives primitives = {0};
    scb_error cause;
    scb_status status = scb_gather_mesh(&b->plan, job->mesh, &primitives)
                            ? build_tree(b, &primitives, 0, &job->wide, &cause)
                            : scb_fail_memory(&cause);
    scb_free_primitives(&primitives);
    return status == SCB_OK ? SCB_OK
                            : scb_fail(err, status, "mesh %u: %s", job->mesh, cause.message);
}

static scb_status add_mesh_trees(build *b, scb_error *err)
{
    scb_mesh_plan *meshes = b->plan.meshes;
    for (uint32_t i = 0; i < b->tables->meshes.count; i++)
        if (meshes[i].needs_tree && meshes[i].tree == SCB_NONE &&
            !SCB_PUSH(&b->mesh_jobs, (mesh_job){.mesh = i}))
            return scb_fail_memory(err);
    SCB_TRY(scb_parallel_for(build_mesh_tree, b, b->mesh_jobs.count, 1, 0, err));
    for (size_t i = 0; i < b->mesh_jobs.count; i++) {
        mesh_job *job = &b->mesh_jobs.items[i];
        SCB_TRY(scb_add_tree(b->tables, SCB_TREE_MESH, job->mesh, &job->wide,
                             &meshes[job->mesh].tree, err));
        scb_free_wide(&job->wide);
    }
    return SCB_OK;
}

static scb_status add_list_tree(build *b, uint32_t list, uint32_t kind, uint32_t *out_tree,
                                scb_error *err)
{
    scb_tables *tables = b->tables;
    uint32_t first_part = (uint32_t)tables->bvh_parts.count;
    scb_item_set set = kind == SCB_TREE_MOVABLE ? SCB_MOVABLE_ITEMS : SCB_FIXED_ITEMS;
    scb_primitives primitives = {0};
    scb_wide_tree wide = {0};
    bool ok = scb_gather_list(&b->plan, tables, list, set, &primitives) &&
              scb_add_parts(tables, &primitives) && scb_bound_instances(tables, &primitives);
    scb_status status =
        ok ? build_tree(b, &primitives, first_part, &wide, err) : scb_fail_memory(err);
    scb_free_primitives(&primitives);
    if (status == SCB_OK)
        status = scb_add_tree(tables, kind, list, &wide, out_tree, err);
    scb_free_wide(&wide);
    return status;
}

static scb_status add_roots(build *b, scb_error *err)
{
    for (size_t i = 0; i < b->tables->scenes.count; i++) {
        uint32_t list = b->tables->scenes.items[i].list;
        uint32_t movable_tree = SCB_NONE;
        if (b->plan.lists[list].has_movable)
            SCB_TRY(add_list_tree(b, list, SCB_TREE_MOVABLE, &movable_tree, err));
        if (!scb_add_roots(b->tables, b->plan.lists[list].tree, movable_tree))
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
    if (!scb_start_forest(b->tables))
        return scb_fail_memory(err);
    SCB_TRY(scb_start_plan(b->tables, plan, err));
    for (uint32_t i = 0; i < b->options->donor_count; i++)
        SCB_TRY(scb_reuse_trees(b->tables, &b->options->donors[i], plan, err));
    SCB_TRY(scb_finish_plan(plan, b->options->max_placements, err));
    plan->part_count = (uint32_t)b->tables->bvh_parts.count;
    uint64_t list_count = b->tables->lists.count;
    for (uint32_t i = 0; i < list_count; i++)
        if (plan->lists[i].needs_tree && plan->lists[i].tree == SCB_NONE)
            scb_mark_instanced_meshes(plan, i);
    SCB_TRY(add_mesh_trees(b, err));
    report(b, b->mesh_jobs.count ? 0.5F : 0);
    for (uint32_t i = 0; i < list_count; i++)
        if (plan->lists[i].needs_tree && plan->lists[i].tree == SCB_NONE)
            SCB_TRY(add_list_tree(b, i, SCB_TREE_LIST, &plan->lists[i].tree, err));
    SCB_TRY(add_roots(b, err));
    report(b, 1);
    return SCB_OK;
}

static uint32_t threads_for(const scb_tables *tables, uint32_t thread_count)
{
    enum { MIN_PARALLEL_ROWS = 8192 };
    uint64_t rows = tables->triangles.count + tables->radii.count + tables->instances.count;
    return rows < MIN_PARALLEL_ROWS ? 1 : thread_count;
}

scb_status scb_bvh_build(scb_tables *tables, const scb_bvh_options *options, scb_error *err)
{
    build b = {.tables = tables, .options = options, .effort = efforts[options->quality]};
    /* One block stays on the calling thread, where progress is reported, and limits the threads of
     * all loops within it. */
    scb_status status =
        scb_parallel_for(build_all, &b, 1, 1, threads_for(tables, options->thread_count), err);
    for (uint64_t i = 0; i < b.mesh_jobs.count; i++)
        scb_free_wide(&b.mesh_jobs.items[i].wide);
    free(b.mesh_jobs.items);
    scb_free_plan(&b.plan);
    return status;
}
