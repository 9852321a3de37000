/* Goes down a tree with the box that a ray must have met to get there, and proves each leaf. */
#include "base/parallel.h"
#include "bvh/layout/slots.h"
#include "verify/geometry/proof.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BRANCH_LEVEL = 3, FRAGMENTS_PER_JOB = 4096 };

/* A subtree that one thread proves. */
typedef struct branch {
    uint32_t node;
    scb_box limit;
    scb_rows fragments;
} branch;

typedef struct enclosure {
    const scb_proof *proof;
    scb_rows branches;
    scb_rows fragments; /* Of the top levels; then all, sorted by mark. */
} enclosure;

typedef struct descent {
    const scb_proof *proof;
    scb_rows *branches; /* Receives the subtrees at BRANCH_LEVEL, unless NULL. */
    scb_rows *fragments;
    scb_error *err;
} descent;

static void get_corners(const scb_tables *tables, const scb_bvh_leaf *leaf, uint32_t half,
                        const float *corners[3])
{
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = scb_leaf_corner(tables, leaf, k ? k + half : 0);
}

static bool matches_source(const scb_tables *tables, const scb_member *member, uint32_t triangle,
                           uint32_t turn, const float *const corners[3])
{
    const uint32_t *vertices = (const uint32_t *)scb_rows_of(tables, SCB_TABLE_TRIANGLES) +
                               3 * ((size_t)member->mesh->first_triangle + triangle);
    const float *positions = (const float *)scb_rows_of(tables, SCB_TABLE_POSITIONS) +
                             3 * (size_t)member->mesh->first_vertex;
    bool matches = true;
    for (uint32_t k = 0; k < 3; k++) {
        double baked[3];
        scb_map_corner(&member->to_tree, positions + 3 * (size_t)vertices[(turn + k) % 3], baked);
        for (int i = 0; i < 3; i++)
            matches &= corners[k][i] == (float)baked[i];
    }
    return matches;
}

static scb_status prove_triangle(const descent *d, const scb_row_ref *at, const scb_bvh_leaf *leaf,
                                 uint32_t half, const scb_box *box)
{
    const scb_proof *proof = d->proof;
    const scb_member *member = &proof->members[SCB_LEAF_PART(leaf->info) - proof->first_part];
    uint32_t triangle = leaf->triangle + half * SCB_LEAF_DELTA(leaf->info);
    uint32_t turn = half ? SCB_LEAF_TURN1(leaf->info) : SCB_LEAF_TURN0(leaf->info);
    const float *corners[3];
    get_corners(at->tables, leaf, half, corners);
    for (int i = 0; i < 9; i++)
        if (!isfinite(corners[i / 3][i % 3]))
            return scb_fail_row(at, "VAL-4", "triangle %u is not finite", triangle);
    if (!matches_source(at->tables, member, triangle, turn, corners))
        return scb_fail_row(at, "VAL-4", "its corners are not those of triangle %u", triangle);

    bool is_whole = true;
    for (int k = 0; k < 3; k++)
        is_whole &= scb_box_holds(box, (double[3]){corners[k][0], corners[k][1], corners[k][2]}, 0);
    uint64_t mark = member->first_mark + triangle;
    if (is_whole) {
        atomic_store_explicit(&proof->marks[mark], true, memory_order_relaxed);
        return SCB_OK;
    }
    scb_fragment *fragment = scb_append(d->fragments, 1, sizeof *fragment);
    if (!fragment)
        return scb_fail_memory(d->err);
    *fragment = (scb_fragment){mark, (uint32_t)at->row, half, *box};
    return SCB_OK;
}

static scb_status prove_leaf(const descent *d, uint32_t row, const scb_box *box)
{
    const scb_row_ref at = {d->proof->tables, SCB_TABLE_BVH_LEAVES, row, d->err};
    const scb_bvh_leaf *leaf = (const scb_bvh_leaf *)scb_rows_of(at.tables, at.table) + row;
    if (leaf->info == SCB_INSTANCE_LEAF)
        return scb_box_holds_link(at.tables, box, leaf)
                   ? SCB_OK
                   : scb_fail_row(&at, "VAL-7", "placement %u sticks out of the boxes above it",
                                  leaf->words[SCB_INSTANCE_LEAF_PLACEMENT]);
    SCB_TRY(prove_triangle(d, &at, leaf, 0, box));
    if (SCB_LEAF_DELTA(leaf->info))
        return prove_triangle(d, &at, leaf, 1, box);
    if (leaf->words[3] != leaf->words[1])
        return scb_fail_row(&at, "VAL-4", "it has one triangle, but four corners");
    return SCB_OK;
}

static scb_status prove_node(const descent *d, uint32_t row, const scb_box *limit, int level)
{
    if (d->branches && level == BRANCH_LEVEL) {
        branch *added = scb_append(d->branches, 1, sizeof *added);
        if (!added)
            return scb_fail_memory(d->err);
        *added = (branch){.node = row, .limit = *limit};
        return SCB_OK;
    }
    const scb_row_ref at = {d->proof->tables, SCB_TABLE_BVH_NODES, row, d->err};
    const scb_bvh_node *node = (const scb_bvh_node *)scb_rows_of(at.tables, at.table) + row;
    uint32_t child = node->first;
    uint32_t leaf = scb_first_leaf(node);
    for (uint32_t left = scb_node_slots(node) | scb_leaf_slots(node); left; left &= left - 1) {
        uint32_t slot = (uint32_t)__builtin_ctz(left);
        scb_box box = scb_slot_box(node, slot, limit);
        SCB_TRY(scb_node_slots(node) >> slot & 1 ? prove_node(d, child++, &box, level + 1)
                                                 : prove_leaf(d, leaf++, &box));
    }
    return SCB_OK;
}

static scb_status prove_branch(void *context, uint64_t job, uint64_t next_job, scb_error *err)
{
    (void)next_job;
    const enclosure *e = context;
    branch *b = (branch *)e->branches.items + job;
    return prove_node(&(descent){e->proof, NULL, &b->fragments, err}, b->node, &b->limit, 0);
}

static int by_mark(const void *left, const void *right)
{
    const scb_fragment *a = left;
    const scb_fragment *b = right;
    if (a->mark != b->mark)
        return a->mark < b->mark ? -1 : 1;
    return a->leaf < b->leaf ? -1 : 1;
}

/* Gives in `starts` where jobs may begin, and the end: never among one triangle's fragments. */
static scb_status sort_fragments(enclosure *e, scb_rows *starts, scb_error *err)
{
    for (uint64_t i = 0; i < e->branches.count; i++) {
        scb_rows *own = &((branch *)e->branches.items)[i].fragments;
        void *added = scb_append(&e->fragments, own->count, sizeof(scb_fragment));
        if (!added)
            return scb_fail_memory(err);
        if (own->count)
            memcpy(added, own->items, own->count * sizeof(scb_fragment));
        free(own->items);
        own->items = NULL;
    }
    scb_fragment *fragments = e->fragments.items;
    uint64_t count = e->fragments.count;
    if (count)
        qsort(fragments, count, sizeof *fragments, by_mark);
    for (uint64_t at = 0;; at += FRAGMENTS_PER_JOB) {
        while (at > 0 && at < count && fragments[at].mark == fragments[at - 1].mark)
            at++;
        uint64_t *start = scb_append(starts, 1, sizeof *start);
        if (!start)
            return scb_fail_memory(err);
        *start = at < count ? at : count;
        if (at >= count)
            return SCB_OK;
    }
}

typedef struct covering {
    const scb_proof *proof;
    scb_fragment *fragments;
    const uint64_t *starts;
} covering;

static scb_status cover_triangles(void *context, uint64_t job, uint64_t next_job, scb_error *err)
{
    const covering *c = context;
    const scb_tables *tables = c->proof->tables;
    const scb_bvh_leaf *leaves = scb_rows_of(tables, SCB_TABLE_BVH_LEAVES);
    for (uint64_t first = c->starts[job], end = first; first < c->starts[next_job]; first = end) {
        const scb_fragment one = c->fragments[first];
        while (end < c->starts[next_job] && c->fragments[end].mark == one.mark)
            end++;
        const float *corners[3];
        get_corners(tables, &leaves[one.leaf], one.half, corners);
        if (!atomic_exchange(&c->proof->marks[one.mark], true) &&
            !scb_boxes_cover(corners, &c->fragments[first], end - first))
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_BVH_LEAVES, one.leaf, err},
                                "VAL-6", "triangle %u sticks out of the boxes above its leaves",
                                leaves[one.leaf].triangle +
                                    one.half * SCB_LEAF_DELTA(leaves[one.leaf].info));
    }
    return SCB_OK;
}

scb_status scb_prove_enclosure(const scb_proof *proof)
{
    scb_error *err = proof->at.err;
    enclosure e = {.proof = proof};
    scb_rows starts = {0};
    scb_box bounds = scb_tree_bounds(proof->tree);
    scb_status status = prove_node(&(descent){proof, &e.branches, &e.fragments, err},
                                   proof->tree->first_node, &bounds, 0);
    if (status == SCB_OK)
        status = scb_parallel_for(prove_branch, &e, e.branches.count, 1, proof->thread_count, err);
    if (status == SCB_OK)
        status = sort_fragments(&e, &starts, err);
    if (status == SCB_OK)
        status =
            scb_parallel_for(cover_triangles, &(covering){proof, e.fragments.items, starts.items},
                             starts.count - 1, 1, proof->thread_count, err);
    for (uint64_t i = 0; i < e.branches.count; i++)
        free(((branch *)e.branches.items)[i].fragments.items);
    free(e.branches.items);
    free(e.fragments.items);
    free(starts.items);
    return status;
}
