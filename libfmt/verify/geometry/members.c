/* Goes through a list's hierarchy beside its tree's parts and instance leaves, both in placement
 * order. */
#include "verify/geometry/proof.h"

#include <stdlib.h>

/* A part or an instance leaf: the tree's claim that something lies at a placement. */
typedef struct claim {
    uint32_t placement;
    uint32_t list; /* The instanced one, or SCB_NONE for a mesh. */
    uint32_t leaf;
} claim;

typedef struct matching {
    scb_proof *proof;
    const claim *next;
    const claim *end;
} matching;

/* What a path of instances adds up to. */
typedef struct path {
    uint32_t placement;
    uint32_t mask;
    scb_affine to_tree;
    bool has_cutout_override;
} path;

typedef SCB_ARRAY(claim) claim_array;

static scb_row_ref leaf_of(const matching *m, const claim *made)
{
    return (scb_row_ref){m->proof->tables, SCB_TABLE_BVH_LEAVES, made->leaf, m->proof->at.err};
}

static bool same_transform(const scb_tables *tables, uint32_t index, const scb_affine *exact)
{
    scb_affine stored = scb_exact_leaf_transform(tables, index);
    bool has_residual = index < tables->transforms.count || tables->bvh_transform_residuals.count;
    bool same = true;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            same &= scb_is_stored_as(exact->rows[i][j], stored.rows[i][j], has_residual);
    return same;
}

/* Whether a tree's cut-out bits suffice where `instance` places it. Its owner's own materials are
 * checked when the tree is proven. */
static bool has_cutout_bits(const scb_census *census, uint32_t tree, const scb_instance *instance,
                            const path *to)
{
    bool is_other_cutout_mesh = SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH &&
                                instance->target != census->tables->bvh_trees.items[tree].owner &&
                                census->mesh_has_cutout[instance->target];
    return census->tree_is_all_cutout[tree] || !(to->has_cutout_override || is_other_cutout_mesh);
}

static scb_status accept_claim(matching *m, const scb_instance *instance, const path *to)
{
    scb_proof *proof = m->proof;
    const scb_row_ref at = leaf_of(m, m->next++);
    const scb_bvh_leaf *leaf = &at.tables->bvh_leaves.items[at.row];
    uint32_t mask;
    if (scb_is_instance_leaf(leaf)) {
        scb_tree_instance stored = scb_decode_instance_leaf(leaf);
        mask = stored.mask;
        if (!same_transform(at.tables, stored.transform, &to->to_tree))
            return scb_fail_row(&at, "VAL-3", "its transform is not that of placement %u",
                                to->placement);
        if (!has_cutout_bits(proof->census, stored.tree, instance, to))
            return scb_fail_row(
                &at, "VAL-9",
                "placement %u has an alpha mask, but a leaf of tree %u lacks the cut-out bit",
                to->placement, stored.tree);
    } else {
        uint32_t part = scb_decode_triangle_leaf(leaf).part;
        mask = at.tables->bvh_parts.items[part].mask;
        proof->members[part - proof->first_part] = (scb_member){
            &at.tables->meshes.items[instance->target], 0, to->to_tree, to->has_cutout_override};
    }
    if (mask != to->mask)
        return scb_fail_row(&at, "VAL-3", "its mask is 0x%x, but that of placement %u is 0x%x",
                            mask, to->placement, to->mask);
    return SCB_OK;
}

static scb_status refuse_claims_before(const matching *m, uint64_t placement)
{
    if (m->next == m->end || m->next->placement >= placement)
        return SCB_OK;
    const scb_row_ref at = leaf_of(m, m->next);
    return scb_fail_row(&at, "VAL-2", "placement %u is in the tree twice, or does not belong in it",
                        m->next->placement);
}

static scb_status match_list(matching *m, uint32_t list, const path *to);

static scb_status match_instance(matching *m, const scb_instance *instance, const path *to)
{
    const scb_proof *proof = m->proof;
    uint32_t kind = proof->tree->kind;
    bool is_list = SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST;
    bool is_movable = instance->flags & SCB_INSTANCE_MOVABLE;
    bool belongs = is_movable == (kind == SCB_TREE_MOVABLE);
    SCB_TRY(refuse_claims_before(m, to->placement));
    if (belongs && m->next < m->end && m->next->placement == to->placement &&
        m->next->list == (is_list ? instance->target : SCB_NONE)) {
        SCB_TRY(accept_claim(m, instance, to));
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
    const scb_list *lists = proof->tables->lists.items;
    bool is_claimed = m->next < m->end &&
                      m->next->placement - to->placement < lists[instance->target].placement_count;
    if (is_claimed || to->mask & proof->census->list_masks[instance->target][kind])
        return match_list(m, instance->target, to);
    return SCB_OK;
}

static scb_status match_list(matching *m, uint32_t list, const path *to)
{
    const scb_tables *tables = m->proof->tables;
    const scb_list *record = &tables->lists.items[list];
    const scb_instance *instances = tables->instances.items;
    for (uint32_t k = 0; k < record->instance_count; k++) {
        uint32_t i = record->first_instance + k;
        if (!(to->mask & instances[i].mask) || !scb_instance_can_be_hit(tables, i))
            continue;
        scb_affine step = scb_exact_transform(tables, i);
        path further = {to->placement + instances[i].first_placement, to->mask & instances[i].mask,
                        scb_chain_affine(&to->to_tree, &step),
                        to->has_cutout_override ||
                            scb_is_cutout(tables->materials.items, instances[i].material)};
        SCB_TRY(match_instance(m, &instances[i], &further));
    }
    return SCB_OK;
}

/* At one placement outer lists come first, which have higher rows, and a mesh comes last. */
static int by_placement(const void *left, const void *right)
{
    const claim *a = left;
    const claim *b = right;
    if (a->placement != b->placement)
        return a->placement < b->placement ? -1 : 1;
    if (a->list != b->list)
        return b->list == SCB_NONE || (a->list != SCB_NONE && a->list > b->list) ? -1 : 1;
    return a->leaf < b->leaf ? -1 : 1;
}

static scb_status gather_claims(scb_proof *proof, claim_array *claims)
{
    const scb_bvh_leaf *leaves = proof->tables->bvh_leaves.items;
    const scb_bvh_tree *trees = proof->tables->bvh_trees.items;
    const scb_bvh_part *parts = proof->tables->bvh_parts.items;
    const scb_mesh *meshes = proof->tables->meshes.items;
    for (uint32_t k = 0; k < proof->tree->leaf_count; k++) {
        claim made = {.list = SCB_NONE, .leaf = proof->tree->first_leaf + k};
        const scb_bvh_leaf *leaf = &leaves[made.leaf];
        if (scb_is_instance_leaf(leaf)) {
            scb_tree_instance instance = scb_decode_instance_leaf(leaf);
            made.placement = instance.placement;
            made.list =
                trees[instance.tree].kind == SCB_TREE_MESH ? SCB_NONE : trees[instance.tree].owner;
        } else {
            uint32_t part = scb_decode_triangle_leaf(leaf).part;
            scb_member *member = &proof->members[part - proof->first_part];
            if (member->mesh)
                continue;
            *member = (scb_member){&meshes[part ? parts[part].mesh : proof->tree->owner], 0,
                                   SCB_IDENTITY, false};
            if (part == 0)
                continue;
            made.placement = parts[part].placement;
        }
        if (!SCB_PUSH(claims, made))
            return scb_fail_memory(proof->at.err);
    }
    return SCB_OK;
}

static scb_status allocate_members(scb_proof *proof)
{
    const scb_bvh_leaf *leaves = proof->tables->bvh_leaves.items;
    uint32_t lowest = SCB_NONE;
    uint32_t highest = 0;
    for (uint32_t k = 0; k < proof->tree->leaf_count; k++) {
        const scb_bvh_leaf *leaf = &leaves[proof->tree->first_leaf + k];
        if (scb_is_instance_leaf(leaf))
            continue;
        uint32_t part = scb_decode_triangle_leaf(leaf).part;
        lowest = part < lowest ? part : lowest;
        highest = part > highest ? part : highest;
    }
    proof->first_part = lowest;
    proof->member_count = lowest == SCB_NONE ? 0 : highest - lowest + 1;
    proof->members = calloc(proof->member_count + 1, sizeof *proof->members);
    return proof->members ? SCB_OK : scb_fail_memory(proof->at.err);
}

static scb_status match_claims(scb_proof *proof, claim *claims, size_t count)
{
    matching m = {proof, claims, claims};
    if (count) {
        qsort(claims, count, sizeof *claims, by_placement);
        m.end += count;
    }
    if (proof->tree->kind != SCB_TREE_MESH)
        SCB_TRY(match_list(&m, proof->tree->owner, &(path){0, SCB_MASK_ALL, SCB_IDENTITY, false}));
    return refuse_claims_before(&m, UINT64_MAX);
}

scb_status scb_prove_members(scb_proof *proof)
{
    SCB_TRY(allocate_members(proof));
    claim_array claims = {0};
    scb_status status = gather_claims(proof, &claims);
    if (status == SCB_OK)
        status = match_claims(proof, claims.items, claims.count);
    free(claims.items);
    return status;
}
