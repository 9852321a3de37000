#include "bvh/build/contents.h"

#include "base/error.h"
#include "bvh/build/forest.h"
#include "bvh/build/parallel.h"

#include <math.h>
#include <stdlib.h>

typedef struct contents {
    const scb_plan *plan;
    scb_tables *tables;
    bool links_only;
    scb_rows sources;
    scb_rows links;
    scb_aabb *link_boxes;
} contents;

static const scb_mesh *mesh_record(const scb_plan *plan, uint32_t mesh)
{
    return (const scb_mesh *)plan->tables->of[SCB_TABLE_MESHES].items + mesh;
}

static scb_source make_source(const scb_plan *plan, uint32_t mesh)
{
    const scb_rows *of = plan->tables->of;
    const scb_mesh *record = mesh_record(plan, mesh);
    const float(*positions)[3] = (const float(*)[3])of[SCB_TABLE_POSITIONS].items;
    const scb_group *groups = of[SCB_TABLE_GROUPS].items;
    return (scb_source){.triangles = (const uint32_t(*)[3])of[SCB_TABLE_TRIANGLES].items +
                                     record->first_triangle,
                        .authored = positions + record->first_vertex,
                        .positions = positions + record->first_vertex,
                        .first_vertex = record->first_vertex,
                        .triangle_count = record->triangle_count,
                        .groups = record->group_count ? groups + record->first_group : NULL,
                        .group_count = record->group_count,
                        .all_cutout = scb_shared_plan(plan, mesh)->all_cutout};
}

static const scb_material *cutout_materials(const scb_plan *plan)
{
    return plan->has_cutouts ? plan->tables->of[SCB_TABLE_MATERIALS].items : NULL;
}

scb_status scb_build_mesh_tree(const scb_plan *plan, uint32_t mesh, const scb_effort *effort,
                               scb_wide_tree *out, scb_error *err)
{
    if (!mesh_record(plan, mesh)->triangle_count)
        return SCB_OK;
    scb_source source = make_source(plan, mesh);
    scb_primitives primitives = {
        .sources = &source, .source_count = 1, .materials = cutout_materials(plan)};
    return scb_build_wide(&primitives, effort, out, err);
}

/* Baking rounds vertices where they are placed. That is no loss unless the mesh is small for its
 * distance from the list's origin, which a sample of its edges shows. */
static bool survives_baking(const scb_plan *plan, const scb_item *item)
{
    enum { SAMPLE_COUNT = 32 };
    if (scb_is_untransformed(item))
        return true;
    scb_source source = make_source(plan, item->target);
    double edge_sum = 0;
    double reach_sum = 0;
    double local_reach_sum = 0;
    for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
        const uint32_t *triangle = source.triangles[i * source.triangle_count / SAMPLE_COUNT];
        const float *a = source.positions[triangle[i % 3]];
        const float *b = source.positions[triangle[(i + 1) % 3]];
        for (int row = 0; row < 3; row++) {
            const double *m = item->transform[row];
            double moved = m[0] * a[0] + m[1] * a[1] + m[2] * a[2];
            double edge = moved - (m[0] * b[0] + m[1] * b[1] + m[2] * b[2]);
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

static bool mark_linked(void *context, const scb_item *item)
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

void scb_mark_linked_meshes(scb_plan *plan, uint32_t list)
{
    scb_for_items(plan, list, SCB_TREE_LIST, mark_linked, plan);
}

typedef struct baking {
    const scb_item *item;
    const float (*from)[3];
    float (*to)[3];
} baking;

static void bake_block(void *context, uint32_t begin, uint32_t end)
{
    const baking *job = context;
    for (uint32_t i = begin; i < end; i++) {
        const float *p = job->from[i];
        for (int row = 0; row < 3; row++) {
            const double *m = job->item->transform[row];
            float baked = (float)(m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + m[3]);
            job->to[i][row] = isnan(baked) ? NAN : baked; /* One NaN on every processor. */
        }
    }
}

static bool add_part(contents *c, const scb_item *item)
{
    scb_bvh_part part = {item->placement, item->mask, item->target};
    scb_source *source = scb_append(&c->sources, 1, sizeof *source);
    if (!source || scb_add_bvh_row(c->tables, SCB_TABLE_BVH_PARTS, &part, sizeof part) == SCB_NONE)
        return false;
    *source = make_source(c->plan, item->target);
    if (scb_is_untransformed(item))
        return true;
    scb_rows *baked = &c->tables->of[SCB_TABLE_BVH_POSITIONS];
    uint32_t count = mesh_record(c->plan, item->target)->vertex_count;
    uint64_t first_vertex = c->tables->of[SCB_TABLE_POSITIONS].count + baked->count;
    if (first_vertex + count > SCB_NONE)
        return false;
    baking job = {item, source->authored, scb_append(baked, count, sizeof *job.to)};
    if (job.to)
        scb_for_blocks(count, 1 << 16, bake_block, &job);
    source->first_vertex = (uint32_t)first_vertex;
    return job.to;
}

static bool add_link(contents *c, const scb_item *item)
{
    const scb_plan *plan = c->plan;
    uint32_t tree =
        item->is_list ? plan->lists[item->target].tree : scb_shared_plan(plan, item->target)->tree;
    if (tree == SCB_NONE)
        return true;
    uint32_t transform = item->instance;
    if (transform == SCB_NONE) {
        scb_transform rounded = scb_rounded_transform(item);
        transform = scb_add_link_transform(c->tables, &rounded);
        if (transform == SCB_NONE)
            return false;
    }
    scb_bvh_leaf *link = scb_append(&c->links, 1, sizeof *link);
    if (link)
        *link =
            (scb_bvh_leaf){{transform, tree, item->placement, item->mask}, 0, SCB_INSTANCE_LEAF};
    return link;
}

static bool add_item(void *context, const scb_item *item)
{
    contents *c = context;
    if (c->links_only || !merges(c->plan, item))
        return add_link(c, item);
    return !mesh_record(c->plan, item->target)->triangle_count || add_part(c, item);
}

static void bound_links(void *context, uint32_t begin, uint32_t end)
{
    const contents *c = context;
    scb_cover cover = {.count = 0};
    uint32_t covered_tree = SCB_NONE;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t *words = ((const scb_bvh_leaf *)c->links.items)[i].words;
        if (words[SCB_INSTANCE_LEAF_TREE] != covered_tree) {
            covered_tree = words[SCB_INSTANCE_LEAF_TREE];
            scb_get_cover(c->tables, covered_tree, &cover);
        }
        const scb_transform *transform =
            scb_link_transform(c->tables, words[SCB_INSTANCE_LEAF_TRANSFORM]);
        scb_aabb box = scb_empty_box();
        for (uint32_t k = 0; k < cover.count; k++)
            box = scb_union(box, scb_transform_box(transform->rows, cover.boxes[k]));
        /* An overflow must reach the check of coordinates, not vanish as a NaN. */
        bool finite = scb_all(box.hi - box.lo <= FLT_MAX) && !scb_is_empty(box);
        c->link_boxes[i] = finite ? box : (scb_aabb){scb_splat(0), scb_splat(FLT_MAX)};
    }
}

static scb_status build_contents(contents *c, uint32_t first_part, const scb_effort *effort,
                                 scb_wide_tree *out, scb_error *err)
{
    c->link_boxes = scb_allocate(c->links.count, sizeof *c->link_boxes);
    if (!c->link_boxes)
        return scb_fail_memory(err);
    scb_for_blocks((uint32_t)c->links.count, 4096, bound_links, c);
    /* The baked positions have stopped growing, so pointers into them now hold. */
    scb_source *sources = c->sources.items;
    const float(*baked)[3] = (const float(*)[3])c->tables->of[SCB_TABLE_BVH_POSITIONS].items;
    uint64_t authored_count = c->tables->of[SCB_TABLE_POSITIONS].count;
    for (uint64_t i = 0; i < c->sources.count; i++)
        if (sources[i].first_vertex >= authored_count)
            sources[i].positions = baked + (sources[i].first_vertex - authored_count);
    scb_primitives primitives = {.sources = sources,
                                 .source_count = (uint32_t)c->sources.count,
                                 .first_part = first_part,
                                 .links = c->links.items,
                                 .link_boxes = c->link_boxes,
                                 .link_count = (uint32_t)c->links.count,
                                 .materials = cutout_materials(c->plan)};
    return scb_build_wide(&primitives, effort, out, err);
}

scb_status scb_build_list_tree(const scb_plan *plan, scb_tables *tables, uint32_t list,
                               uint32_t tree_kind, const scb_effort *effort, scb_wide_tree *out,
                               scb_error *err)
{
    contents c = {.plan = plan, .tables = tables, .links_only = tree_kind == SCB_TREE_MOVABLE};
    uint32_t first_part = (uint32_t)tables->of[SCB_TABLE_BVH_PARTS].count;
    scb_status status = scb_for_items(plan, list, tree_kind, add_item, &c)
                            ? build_contents(&c, first_part, effort, out, err)
                            : scb_fail_memory(err);
    free(c.sources.items);
    free(c.links.items);
    free(c.link_boxes);
    return status;
}
