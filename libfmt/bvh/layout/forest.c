#include "bvh/layout/forest.h"

#include "base/error.h"
#include "bvh/build/parallel.h"
#include "bvh/layout/leaf.h"
#include "bvh/layout/node.h"

bool scb_start_forest(scb_tables *tables)
{
    return SCB_PUSH(&tables->bvh_parts, (scb_bvh_part){0, SCB_MASK_ALL, SCB_NONE});
}

bool scb_add_parts(scb_tables *tables, const scb_primitives *primitives)
{
    for (size_t i = 0; i < primitives->sources.count; i++) {
        const scb_source *source = &primitives->sources.items[i];
        if (!SCB_PUSH(&tables->bvh_parts,
                      (scb_bvh_part){source->placement, source->mask, source->mesh}))
            return false;
    }
    return true;
}

bool scb_add_roots(scb_tables *tables, uint32_t fixed_tree, uint32_t movable_tree)
{
    return SCB_PUSH(&tables->bvh_roots, (scb_bvh_roots){fixed_tree, movable_tree});
}

/* The first tree's rows become the table, which spares most scenes a copy. */
static bool move_rows(scb_rows *from, scb_rows *table, size_t row_size)
{
    if (!table->items) {
        *table = *from;
        *from = (scb_rows){0};
        return true;
    }
    void *added = scb_append(table, from->count, row_size);
    if (added)
        memcpy(added, from->items, from->count * row_size);
    return added;
}

/* Numbers the tree's children as the tables do, adds its spans and counts its levels. */
static bool connect_nodes(scb_tables *tables, scb_bvh_tree *tree)
{
    scb_bvh_node *nodes = tables->bvh_nodes.items;
    scb_bvh_span span = {tree->first_node, tree->first_node + 1, tree->first_leaf};
    uint32_t next_level = tree->first_node;
    for (; span.first_node - tree->first_node < tree->node_count; span.first_node++) {
        bool starts_level = span.first_node == next_level;
        if (starts_level) {
            next_level = span.next_child;
            tree->level_count++;
        }
        if ((starts_level || span.first_node % SCB_BVH_SPAN_NODES == 0) &&
            !SCB_PUSH(&tables->bvh_spans, span))
            return false;
        scb_bvh_node *node = &nodes[span.first_node];
        if (tree->first_node)
            scb_set_children(node, span.next_child, span.next_leaf);
        span.next_child += scb_slot_count(scb_node_slots(node));
        span.next_leaf += scb_slot_count(scb_leaf_slots(node));
    }
    return true;
}

static uint32_t instanced_stack_size(const scb_tables *tables, const scb_bvh_tree *tree)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    const scb_bvh_leaf *leaves = tables->bvh_leaves.items;
    uint32_t most = 0;
    for (uint32_t i = 0; trees && tree->kind != SCB_TREE_MESH && i < tree->leaf_count; i++) {
        const scb_bvh_leaf *leaf = &leaves[tree->first_leaf + i];
        if (!scb_is_instance_leaf(leaf))
            continue;
        uint32_t size =
            SCB_BVH_INSTANCE_STACK + trees[scb_decode_instance_leaf(leaf).tree].stack_size;
        most = size > most ? size : most;
    }
    return most;
}

scb_status scb_add_tree(scb_tables *tables, uint32_t kind, uint32_t owner, scb_wide_tree *wide,
                        uint32_t *out_tree, scb_error *err)
{
    *out_tree = SCB_NONE;
    if (!wide->leaves.count)
        return SCB_OK;
    scb_rows *nodes = &tables->of[SCB_TABLE_BVH_NODES];
    scb_rows *leaves = &tables->of[SCB_TABLE_BVH_LEAVES];
    if (nodes->count + wide->nodes.count > INT32_MAX ||
        leaves->count + wide->leaves.count > INT32_MAX)
        return scb_fail(err, SCB_ERR_LIMIT, "the BVH would have more than %d leaves", INT32_MAX);
    scb_bvh_tree tree = {kind,
                         owner,
                         .first_node = (uint32_t)nodes->count,
                         .node_count = (uint32_t)wide->nodes.count,
                         .first_leaf = (uint32_t)leaves->count,
                         .leaf_count = (uint32_t)wide->leaves.count};
    for (int axis = 0; axis < 3; axis++) {
        /* Adding zero drops the sign of a zero, which depends on the order of unions. */
        tree.bounds_min[axis] = wide->bounds.lo[axis] + 0.0F;
        tree.bounds_max[axis] = wide->bounds.hi[axis] + 0.0F;
    }
    if (!move_rows(&wide->nodes, nodes, sizeof(scb_bvh_node)) ||
        !move_rows(&wide->leaves, leaves, sizeof(scb_bvh_leaf)) || !connect_nodes(tables, &tree))
        return scb_fail_memory(err);
    tree.stack_size = tree.level_count + instanced_stack_size(tables, &tree);
    if (tree.level_count > SCB_BVH_MAX_LEVELS || tree.stack_size > SCB_BVH_MAX_STACK)
        return scb_fail(
            err, SCB_ERR_LIMIT,
            "the BVH is too deep: %u levels need a stack of %u; the limits are %u and %u",
            tree.level_count, tree.stack_size, SCB_BVH_MAX_LEVELS, SCB_BVH_MAX_STACK);
    *out_tree = (uint32_t)tables->bvh_trees.count;
    return SCB_PUSH(&tables->bvh_trees, tree) ? SCB_OK : scb_fail_memory(err);
}

/* The boxes two levels down a tree. Under a rotation they bound it more tightly than one can. */
typedef struct cover {
    scb_aabb boxes[SCB_BVH_WIDTH * SCB_BVH_WIDTH];
    uint32_t count;
} cover;

static scb_aabb round_outwards(const scb_box *box)
{
    scb_vec lo = {(float)box->min[0], (float)box->min[1], (float)box->min[2], 0};
    scb_vec hi = {(float)box->max[0], (float)box->max[1], (float)box->max[2], 0};
    return (scb_aabb){lo - scb_abs(lo) * 0x1p-23F, hi + scb_abs(hi) * 0x1p-23F};
}

static void cover_node(const scb_tables *tables, uint32_t row, scb_aabb limit, bool descends,
                       cover *out)
{
    scb_bvh_child children[SCB_BVH_WIDTH];
    uint32_t count = scb_decode_node(&tables->bvh_nodes.items[row], &SCB_NO_LIMIT, children);
    for (uint32_t i = 0; i < count; i++) {
        scb_aabb box = scb_overlap(round_outwards(&children[i].box), limit);
        if (descends && !children[i].is_leaf)
            cover_node(tables, children[i].row, box, false, out);
        else
            out->boxes[out->count++] = box;
    }
}

typedef struct bounding {
    const scb_tables *tables;
    const scb_primitives *primitives;
} bounding;

static void bound_block(void *context, uint32_t begin, uint32_t end)
{
    const bounding *job = context;
    const scb_tree_instance *instances = job->primitives->instances.items;
    cover found;
    for (uint32_t i = begin; i < end; i++) {
        if (i == begin || instances[i].tree != instances[i - 1].tree) {
            const scb_bvh_tree *tree = &job->tables->bvh_trees.items[instances[i].tree];
            scb_aabb bounds = {scb_load3(tree->bounds_min), scb_load3(tree->bounds_max)};
            found.count = 0;
            cover_node(job->tables, tree->first_node, bounds, true, &found);
        }
        const scb_transform *transform = scb_leaf_transform(job->tables, instances[i].transform);
        scb_aabb box = scb_empty_box();
        for (uint32_t k = 0; k < found.count; k++)
            box = scb_union(box, scb_transform_box(transform->rows, found.boxes[k]));
        /* An overflow must reach the check of coordinates, not vanish as a NaN. */
        bool finite = scb_all(box.hi - box.lo <= FLT_MAX) && !scb_is_empty(box);
        job->primitives->instance_boxes[i] =
            finite ? box : (scb_aabb){scb_splat(0), scb_splat(FLT_MAX)};
    }
}

bool scb_bound_instances(const scb_tables *tables, scb_primitives *primitives)
{
    uint32_t count = (uint32_t)primitives->instances.count;
    primitives->instance_boxes = scb_allocate(count, sizeof(scb_aabb));
    if (primitives->instance_boxes)
        scb_for_blocks(count, 4096, bound_block, &(bounding){tables, primitives});
    return primitives->instance_boxes;
}
