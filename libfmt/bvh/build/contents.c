#include "bvh/build/contents.h"

#include "bvh/build/parallel.h"
#include "bvh/build/round.h"
#include "bvh/build/triangles.h"
#include "records/bvh_sizes.h"

typedef struct gathering {
    const scb_plan *plan;
    scb_tables *tables;
    scb_item_set set;
    scb_primitives *out;
} gathering;

static const scb_mesh *mesh_record(const scb_plan *plan, uint32_t mesh)
{
    return &plan->tables->meshes.items[mesh];
}

/* Chooses the kind of primitive. The mesh must not be empty. */
static scb_source make_source(const scb_plan *plan, uint32_t mesh)
{
    const scb_tables *tables = plan->tables;
    const scb_mesh *record = mesh_record(plan, mesh);
    const float(*positions)[3] = (const float(*)[3])tables->positions.items + record->first_vertex;
    const float(*residuals)[3] =
        (const float(*)[3])SCB_RESIDUAL(tables->position_residuals, record->first_vertex);
    bool is_round = SCB_MESH_IS_ROUND(*record);
    return (scb_source){
        .kind = !is_round                          ? &scb_triangle_kind
                : record->flags & SCB_MESH_SPHERES ? &scb_sphere_kind
                                                   : &scb_segment_kind,
        .tables = tables,
        .primitive_count = record->triangle_count,
        .first_vertex = record->first_vertex,
        .triangles = is_round
                         ? NULL
                         : (const uint32_t(*)[3])tables->triangles.items + record->first_triangle,
        .authored = positions,
        .positions = positions,
        .authored_residuals = residuals,
        .residuals = residuals,
        .groups = record->group_count ? tables->groups.items + record->first_group : NULL,
        .group_count = record->group_count,
        .all_cutout = scb_shared_plan(plan, mesh)->all_cutout,
        .mesh = mesh};
}

static bool push_source(scb_primitives *out, scb_source source)
{
    if (!SCB_PUSH(&out->sources, source))
        return false;
    if (source.kind != &scb_sphere_kind)
        return true;
    return scb_prepare_spheres(&out->sources.items[out->sources.count - 1]);
}

bool scb_gather_mesh(const scb_plan *plan, uint32_t mesh, scb_primitives *out)
{
    out->materials = plan->cutout_materials;
    return !mesh_record(plan, mesh)->triangle_count || push_source(out, make_source(plan, mesh));
}

/* Baking rounds vertices where they are placed. That is no loss unless the mesh is small for its
 * distance from the list's origin, which a sample of its edges shows. Spheres would not stay round.
 */
static bool survives_baking(const scb_plan *plan, const scb_item *item)
{
    enum { SAMPLE_COUNT = 32 };
    if (scb_is_untransformed(item))
        return true;
    if (SCB_MESH_IS_ROUND(*mesh_record(plan, item->target)))
        return false;
    scb_source source = make_source(plan, item->target);
    double edge_sum = 0;
    double reach_sum = 0;
    double local_reach_sum = 0;
    for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
        const uint32_t *triangle = source.triangles[i * source.primitive_count / SAMPLE_COUNT];
        const float *a = source.positions[triangle[i % 3]];
        const float *b = source.positions[triangle[(i + 1) % 3]];
        for (int row = 0; row < 3; row++) {
            const double *m = item->transform.rows[row];
            double moved = scb_dot(m, SCB_WIDEN_POINT(a));
            double edge = moved - scb_dot(m, SCB_WIDEN_POINT(b));
            if (isfinite(edge)) {
                edge_sum += fabs(edge);
                reach_sum += fabs(moved + m[3]);
                local_reach_sum += fabs(moved);
            }
        }
    }
    return reach_sum <= 0x1p14 * edge_sum || reach_sum <= 16 * local_reach_sum;
}

static bool merges(const scb_plan *plan, const scb_item *item)
{
    if (item->is_list)
        return false;
    const scb_mesh_plan *mesh = scb_shared_plan(plan, item->target);
    return !mesh->needs_tree && (mesh->use_count == 1 || plan->merge_shared);
}

static bool mark_instanced(void *context, const scb_item *item)
{
    scb_plan *plan = context;
    if (item->is_list || !mesh_record(plan, item->target)->triangle_count)
        return true;
    uint32_t baked = scb_is_untransformed(item) ? 0 : mesh_record(plan, item->target)->vertex_count;
    if (merges(plan, item) && plan->part_count < SCB_BVH_MAX_PARTS &&
        baked <= plan->spare_vertices && survives_baking(plan, item)) {
        plan->part_count++;
        plan->spare_vertices -= baked;
    } else {
        scb_shared_plan(plan, item->target)->needs_tree = true;
    }
    return true;
}

void scb_mark_instanced_meshes(scb_plan *plan, uint32_t list)
{
    scb_for_items(plan, list, SCB_FIXED_ITEMS, mark_instanced, plan);
}

typedef struct baking {
    scb_affine transform;
    const scb_source *from;
    float (*to)[3];
    float (*residuals)[3]; /* Or NULL. */
} baking;

static void bake_block(void *context, uint32_t begin, uint32_t end)
{
    const baking job = *(const baking *)context;
    for (uint32_t i = begin; i < end; i++) {
        double baked[3];
        scb_join_position(job.from->authored, job.from->authored_residuals, i, baked);
        scb_map_point(&job.transform, baked, baked);
        for (int axis = 0; axis < 3; axis++) /* The same NaN on every processor. */
            job.to[i][axis] = isnan(baked[axis]) ? NAN : (float)baked[axis];
        for (int axis = 0; job.residuals && axis < 3; axis++)
            job.residuals[i][axis] = scb_residual(baked[axis], scb_nearest_float(baked[axis]));
    }
}

static bool bake(const gathering *g, const scb_item *item, scb_source *source)
{
    scb_tables *tables = g->tables;
    uint32_t count = tables->meshes.items[item->target].vertex_count;
    uint64_t first_vertex = tables->positions.count + tables->bvh_positions.count;
    if (first_vertex + count > SCB_NONE || !SCB_RESERVE(&tables->bvh_positions, count))
        return false;
    baking job = {item->transform, source,
                  tables->bvh_positions.items + tables->bvh_positions.count, NULL};
    if (g->plan->is_far) {
        job.residuals =
            scb_append(&tables->of[SCB_TABLE_BVH_POSITION_RESIDUALS], count, sizeof *job.residuals);
        if (!job.residuals)
            return false;
    }
    scb_for_blocks(count, 1 << 16, bake_block, &job);
    tables->bvh_positions.count += count;
    source->first_vertex = (uint32_t)first_vertex;
    return true;
}

static bool add_source(const gathering *g, const scb_item *item)
{
    scb_source source = make_source(g->plan, item->target);
    source.placement = item->placement;
    source.mask = item->mask;
    return (scb_is_untransformed(item) || bake(g, item, &source)) && push_source(g->out, source);
}

uint32_t scb_add_composed_transform(const scb_plan *plan, scb_tables *tables, const scb_affine *map)
{
    if (plan->is_far && !SCB_PUSH(&tables->bvh_transform_residuals, scb_affine_residual(map)))
        return SCB_NONE;
    uint64_t index = tables->transforms.count + tables->bvh_transforms.count;
    return index < SCB_NONE && SCB_PUSH(&tables->bvh_transforms, scb_round_affine(map))
               ? (uint32_t)index
               : SCB_NONE;
}

static bool add_instance(const gathering *g, const scb_item *item)
{
    const scb_plan *plan = g->plan;
    uint32_t tree =
        item->is_list ? plan->lists[item->target].tree : scb_shared_plan(plan, item->target)->tree;
    if (tree == SCB_NONE)
        return true;
    scb_tree_instance instance = {item->instance, tree, item->placement, item->mask};
    if (instance.transform == SCB_NONE)
        instance.transform = scb_add_composed_transform(plan, g->tables, &item->transform);
    return instance.transform != SCB_NONE && SCB_PUSH(&g->out->instances, instance);
}

static bool add_item(void *context, const scb_item *item)
{
    const gathering *g = context;
    if (g->set == SCB_MOVABLE_ITEMS || !merges(g->plan, item))
        return add_instance(g, item);
    return !mesh_record(g->plan, item->target)->triangle_count || add_source(g, item);
}

bool scb_gather_list(const scb_plan *plan, scb_tables *tables, uint32_t list, scb_item_set set,
                     scb_primitives *out)
{
    out->materials = plan->cutout_materials;
    if (!scb_for_items(plan, list, set, add_item, &(gathering){plan, tables, set, out}))
        return false;
    /* The baked positions have stopped growing, so pointers into them now hold. */
    const float(*baked)[3] = (const float(*)[3])tables->bvh_positions.items;
    for (size_t i = 0; i < out->sources.count; i++) {
        scb_source *source = &out->sources.items[i];
        if (source->first_vertex < tables->positions.count)
            continue;
        size_t row = source->first_vertex - tables->positions.count;
        source->positions = baked + row;
        source->residuals = (const float(*)[3])SCB_RESIDUAL(tables->bvh_position_residuals, row);
    }
    return true;
}

void scb_free_primitives(scb_primitives *primitives)
{
    for (size_t i = 0; i < primitives->sources.count; i++)
        free(primitives->sources.items[i].order);
    free(primitives->sources.items);
    free(primitives->instances.items);
    free(primitives->instance_boxes);
}
