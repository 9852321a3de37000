/* Each subtree owns the same run of slots in both halves of the tree's array. Its references
 * move from one half to the other at each split. When it is finished, its leaves are in the lower
 * half and its inner nodes in the upper, each at the slot where its right child's run begins. So
 * nothing is allocated, and no index depends on the order in which threads finish. */
#include "bvh/build/binary.h"

#include "base/error.h"
#include "bvh/build/parallel.h"
#include "bvh/build/split.h"

#include <math.h>

enum {
    MIN_PARALLEL_REFS = 2048,
    /* Below this, references are halved, which ends within 31 more levels. */
    MAX_SAH_DEPTH = 64
};

typedef struct build {
    const scb_primitives *primitives;
    const scb_effort *effort;
    scb_binary_tree *tree;
} build;

/* Joins a few references greedily, closest first: quicker than binning, and as good. */
static uint32_t cluster(const build *b, const scb_ref_range *range, uint32_t first_slot)
{
    scb_tagged_box *boxes = b->tree->boxes;
    uint32_t count = range->count;
    scb_tagged_box refs[SCB_MAX_CLUSTER];
    scb_aabb bounds[SCB_MAX_CLUSTER];
    uint32_t nodes[SCB_MAX_CLUSTER] = {0};
    for (uint32_t i = 0; i < count; i++)
        refs[i] = range->refs[i];
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = first_slot + i;
        boxes[nodes[i]] = refs[i];
        bounds[i] = scb_box_of(&refs[i]);
    }
    /* A key is the bits of a union's area, which sort as the area does, with j and i in the low
     * byte. `stale` has a bit for each node whose keys must be computed again. */
    uint32_t keys[SCB_MAX_CLUSTER][SCB_MAX_CLUSTER];
    uint32_t stale = UINT32_MAX;
    for (; count > 1; count--) {
        uint32_t best = UINT32_MAX;
        for (uint32_t j = 1; j < count; j++) {
            for (uint32_t i = 0; i < j; i++) {
                if ((stale >> i | stale >> j) & 1) {
                    scb_vec area = scb_splat(scb_area(scb_union(bounds[i], bounds[j])));
                    keys[j][i] = ((uint32_t)((scb_ivec)area)[0] & ~255U) | j << 4 | i;
                }
                best = keys[j][i] < best ? keys[j][i] : best;
            }
        }
        uint32_t kept = best & 15;
        uint32_t freed = best >> 4 & 15;
        uint32_t node = b->tree->capacity + first_slot + count - 1;
        bounds[kept] = scb_union(bounds[kept], bounds[freed]);
        boxes[node] = scb_tag(bounds[kept], nodes[kept], nodes[freed]);
        nodes[kept] = node;
        bounds[freed] = bounds[count - 1];
        nodes[freed] = nodes[count - 1];
        stale = 1U << kept | 1U << freed;
    }
    return nodes[0];
}

static void split_range(const build *b, const scb_ref_range *range, uint32_t first_slot,
                        uint32_t depth, scb_ref_range sides[2])
{
    scb_tagged_box *upper = b->tree->boxes + b->tree->capacity;
    scb_tagged_box *out = (range->refs < upper ? upper : b->tree->boxes) + first_slot;
    const scb_split in_half = {.kind = SCB_SPLIT_IN_HALF};
    scb_split split = depth < MAX_SAH_DEPTH ? scb_choose_split(b->primitives, b->effort, range,
                                                               scb_area(b->tree->extent.boxes))
                                            : in_half;
    scb_partition(b->primitives, range, &split, out, sides);
    if (!sides[0].count || !sides[1].count)
        scb_partition(b->primitives, range, &in_half, out, sides);

    sides[0].split_in_vain = sides[1].split_in_vain =
        split.tried_space ? split.kind != SCB_SPLIT_SPACE : range->split_in_vain;

    /* Large boxes gain the most from being split, so area counts beside number. */
    double weights[2];
    for (int side = 0; side < 2; side++)
        weights[side] = sqrt((double)sides[side].count *
                             ((double)scb_area(sides[side].extent.boxes) + FLT_MIN));
    uint32_t spare = range->capacity - sides[0].count - sides[1].count;
    sides[0].capacity =
        sides[0].count + (uint32_t)(spare * (weights[0] / (weights[0] + weights[1])));
    sides[1].capacity = range->capacity - sides[0].capacity;
}

/* The two subtrees below a split. */
typedef struct branches {
    const build *build;
    scb_ref_range ranges[2];
    uint32_t first_slots[2];
    uint32_t depth;
    uint32_t roots[2];
} branches;

static scb_range_fn build_branches;

static uint32_t build_subtree(const build *b, const scb_ref_range *range, uint32_t first_slot,
                              uint32_t depth)
{
    if (range->count <= b->effort->cluster_count)
        return cluster(b, range, first_slot);
    branches below;
    split_range(b, range, first_slot, depth, below.ranges);
    below.build = b;
    below.first_slots[0] = first_slot;
    below.first_slots[1] = first_slot + below.ranges[0].capacity;
    below.depth = depth + 1;
    scb_for_blocks(2, range->count >= MIN_PARALLEL_REFS ? 1 : 2, build_branches, &below);

    scb_tagged_box *boxes = b->tree->boxes;
    const uint32_t *children = below.roots;
    scb_aabb box = scb_union(scb_box_of(&boxes[children[0]]), scb_box_of(&boxes[children[1]]));
    uint32_t node = b->tree->capacity + below.first_slots[1];
    boxes[node] = scb_tag(box, children[0], children[1]);
    return node;
}

static void build_branches(void *context, uint32_t begin, uint32_t end)
{
    branches *below = context;
    for (uint32_t side = begin; side < end; side++)
        below->roots[side] = build_subtree(below->build, &below->ranges[side],
                                           below->first_slots[side], below->depth);
}

scb_status scb_build_binary(const scb_primitives *primitives, const scb_effort *effort,
                            scb_binary_tree *tree, scb_error *err)
{
    SCB_TRY(scb_make_refs(primitives, effort, tree, err));
    if (!tree->ref_count)
        return SCB_OK;
    build b = {primitives, effort, tree};
    scb_ref_range all = {tree->extent, tree->boxes, tree->ref_count, tree->capacity, false};
    tree->root = build_subtree(&b, &all, 0, 0);
    return scb_reinsert(tree, effort) ? SCB_OK : scb_fail_memory(err);
}
