/* Walks a list's hierarchy beside its tree's parts and links, both in placement order. */
#include "verify/geometry/proof.h"

#include <stdlib.h>

/* A part or a link: the tree's claim that something lies at a placement. */
typedef struct claim {
    uint32_t placement;
    uint32_t list; /* The one linked to, or SCB_NONE for a mesh. */
    uint32_t leaf;
} claim;

typedef struct walk {
    scb_proof *proof;
    const claim *next;
    const claim *end;
} walk;

/* What a path of instances adds up to. */
typedef struct path {
    uint32_t placement;
    uint32_t mask;
    scb_affine to_tree;
} path;

const scb_transform *scb_transform_of_link(const scb_tables *tables, const scb_bvh_leaf *link)
{
    uint32_t index = link->words[SCB_INSTANCE_LEAF_TRANSFORM];
    uint32_t authored_count = scb_count_of(tables, SCB_TABLE_TRANSFORMS);
    const scb_transform *authored = scb_rows_of(tables, SCB_TABLE_TRANSFORMS);
    const scb_transform *composed = scb_rows_of(tables, SCB_TABLE_BVH_TRANSFORMS);
    return index < authored_count ? &authored[index] : &composed[index - authored_count];
}

static scb_row_ref leaf_of(const walk *w, const claim *made)
{
    return (scb_row_ref){w->proof->tables, SCB_TABLE_BVH_LEAVES, made->leaf, w->proof->at.err};
}

static bool same_transform(const scb_transform *stored, const scb_affine *exact)
{
    bool same = true;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            same &= stored->rows[i][j] == (float)exact->rows[i][j];
    return same;
}

static scb_status accept_claim(walk *w, const path *to)
{
    scb_proof *proof = w->proof;
    const scb_row_ref at = leaf_of(w, w->next++);
    const scb_bvh_leaf *leaf = (const scb_bvh_leaf *)scb_rows_of(at.tables, at.table) + at.row;
    uint32_t mask = leaf->words[SCB_INSTANCE_LEAF_MASK];
    if (leaf->info != SCB_INSTANCE_LEAF) {
        const scb_bvh_part *parts = scb_rows_of(at.tables, SCB_TABLE_BVH_PARTS);
        mask = parts[SCB_LEAF_PART(leaf->info)].mask;
        proof->members[SCB_LEAF_PART(leaf->info) - proof->first_part].to_tree = to->to_tree;
    } else if (!same_transform(scb_transform_of_link(at.tables, leaf), &to->to_tree)) {
        return scb_fail_row(&at, "VAL-3", "its transform is not that of placement %u",
                            to->placement);
    }
    if (mask != to->mask)
        return scb_fail_row(&at, "VAL-3", "its mask is 0x%x, but that of placement %u is 0x%x",
                            mask, to->placement, to->mask);
    return SCB_OK;
}

static scb_status refuse_claims_before(const walk *w, uint64_t placement)
{
    if (w->next == w->end || w->next->placement >= placement)
        return SCB_OK;
    const scb_row_ref at = leaf_of(w, w->next);
    return scb_fail_row(&at, "VAL-2", "placement %u is in the tree twice, or does not belong in it",
                        w->next->placement);
}

static scb_status walk_list(walk *w, uint32_t list, const path *to);

static scb_status walk_instance(walk *w, const scb_instance *instance, const path *to)
{
    const scb_proof *proof = w->proof;
    uint32_t kind = proof->tree->kind;
    bool is_list = instance->flags & SCB_INSTANCE_OF_LIST;
    bool is_movable = instance->flags & SCB_INSTANCE_MOVABLE;
    bool belongs = is_movable == (kind == SCB_TREE_MOVABLE);
    SCB_TRY(refuse_claims_before(w, to->placement));
    if (belongs && w->next < w->end && w->next->placement == to->placement &&
        w->next->list == (is_list ? instance->target : SCB_NONE)) {
        SCB_TRY(accept_claim(w, to));
        if (kind == SCB_TREE_LIST)
            return SCB_OK;
    } else if (belongs && (is_movable || !is_list) &&
               to->mask & scb_target_mask(proof->census, instance)) {
        return scb_fail_row(&proof->at, "VAL-1", "placement %u of list %u is missing",
                            to->placement, proof->tree->owner);
    }
    if (!is_list || (is_movable && kind == SCB_TREE_LIST))
        return SCB_OK;
    /* Every descent finds a claim or a fault, so shared lists are not expanded in vain. */
    const scb_list *lists = scb_rows_of(proof->tables, SCB_TABLE_LISTS);
    bool is_claimed = w->next < w->end &&
                      w->next->placement - to->placement < lists[instance->target].placement_count;
    if (is_claimed || to->mask & proof->census->list_masks[instance->target][kind])
        return walk_list(w, instance->target, to);
    return SCB_OK;
}

static scb_status walk_list(walk *w, uint32_t list, const path *to)
{
    const scb_tables *tables = w->proof->tables;
    const scb_list *record = (const scb_list *)scb_rows_of(tables, SCB_TABLE_LISTS) + list;
    const scb_instance *instances = scb_rows_of(tables, SCB_TABLE_INSTANCES);
    const scb_transform *transforms = scb_rows_of(tables, SCB_TABLE_TRANSFORMS);
    for (uint32_t k = 0; k < record->instance_count; k++) {
        uint32_t i = record->first_instance + k;
        if (!(to->mask & instances[i].mask) || !scb_instance_can_be_hit(tables, i))
            continue;
        scb_affine step = scb_widen_transform(&transforms[i]);
        path further = {to->placement + instances[i].first_placement, to->mask & instances[i].mask,
                        scb_chain_affine(&to->to_tree, &step)};
        SCB_TRY(walk_instance(w, &instances[i], &further));
    }
    return SCB_OK;
}

/* In the order of the walk: at one placement outer lists come first, and they have higher rows. */
static int by_walk_order(const void *left, const void *right)
{
    const claim *a = left;
    const claim *b = right;
    if (a->placement != b->placement)
        return a->placement < b->placement ? -1 : 1;
    if (a->list != b->list)
        return a->list + 1 > b->list + 1 ? -1 : 1;
    return a->leaf < b->leaf ? -1 : 1;
}

static scb_status gather_claims(scb_proof *proof, scb_rows *claims)
{
    const scb_bvh_leaf *leaves = scb_rows_of(proof->tables, SCB_TABLE_BVH_LEAVES);
    const scb_bvh_tree *trees = scb_rows_of(proof->tables, SCB_TABLE_BVH_TREES);
    const scb_bvh_part *parts = scb_rows_of(proof->tables, SCB_TABLE_BVH_PARTS);
    const scb_mesh *meshes = scb_rows_of(proof->tables, SCB_TABLE_MESHES);
    for (uint32_t k = 0; k < proof->tree->leaf_count; k++) {
        claim made = {.list = SCB_NONE, .leaf = proof->tree->first_leaf + k};
        const scb_bvh_leaf *leaf = &leaves[made.leaf];
        if (leaf->info == SCB_INSTANCE_LEAF) {
            const scb_bvh_tree *linked = &trees[leaf->words[SCB_INSTANCE_LEAF_TREE]];
            made.placement = leaf->words[SCB_INSTANCE_LEAF_PLACEMENT];
            made.list = linked->kind == SCB_TREE_MESH ? SCB_NONE : linked->owner;
        } else {
            uint32_t part = SCB_LEAF_PART(leaf->info);
            scb_member *member = &proof->members[part - proof->first_part];
            if (member->mesh)
                continue;
            *member = (scb_member){&meshes[part ? parts[part].mesh : proof->tree->owner], 0,
                                   SCB_IDENTITY};
            if (part == 0)
                continue;
            made.placement = parts[part].placement;
        }
        claim *added = scb_append(claims, 1, sizeof made);
        if (!added)
            return scb_fail_memory(proof->at.err);
        *added = made;
    }
    return SCB_OK;
}

static scb_status allocate_members(scb_proof *proof)
{
    const scb_bvh_leaf *leaves = scb_rows_of(proof->tables, SCB_TABLE_BVH_LEAVES);
    uint32_t lowest = SCB_NONE;
    uint32_t highest = 0;
    for (uint32_t k = 0; k < proof->tree->leaf_count; k++) {
        uint32_t info = leaves[proof->tree->first_leaf + k].info;
        if (info == SCB_INSTANCE_LEAF)
            continue;
        lowest = SCB_LEAF_PART(info) < lowest ? SCB_LEAF_PART(info) : lowest;
        highest = SCB_LEAF_PART(info) > highest ? SCB_LEAF_PART(info) : highest;
    }
    proof->first_part = lowest;
    proof->member_count = lowest == SCB_NONE ? 0 : highest - lowest + 1;
    proof->members = calloc(proof->member_count + 1, sizeof *proof->members);
    return proof->members ? SCB_OK : scb_fail_memory(proof->at.err);
}

static scb_status match_claims(scb_proof *proof, claim *claims, size_t count)
{
    walk w = {proof, claims, claims};
    if (count) {
        qsort(claims, count, sizeof *claims, by_walk_order);
        w.end += count;
    }
    if (proof->tree->kind != SCB_TREE_MESH)
        SCB_TRY(walk_list(&w, proof->tree->owner, &(path){0, SCB_MASK_ALL, SCB_IDENTITY}));
    return refuse_claims_before(&w, UINT64_MAX);
}

scb_status scb_prove_members(scb_proof *proof)
{
    SCB_TRY(allocate_members(proof));
    scb_rows claims = {0};
    scb_status status = gather_claims(proof, &claims);
    if (status == SCB_OK)
        status = match_claims(proof, claims.items, claims.count);
    free(claims.items);
    return status;
}
