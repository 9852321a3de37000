/* Goes down a tree with the box that a ray must have met to get there, and proves each leaf. */
#include "base/parallel.h"
#include "verify/geometry/proof.h"

enum { BRANCH_LEVEL = 3, FRAGMENTS_PER_JOB = 4096 };

typedef SCB_ARRAY(scb_fragment) fragment_array;

/* A subtree that one thread proves. */
typedef struct branch {
    uint32_t node;
    scb_box limit;
    fragment_array fragments;
} branch;

typedef SCB_ARRAY(branch) branch_array;

typedef struct enclosure {
    const scb_proof *proof;
    branch_array branches;
    fragment_array fragments;   /* Of the top levels; then all, sorted by mark. */
    SCB_ARRAY(uint64_t) starts; /* Of each job among the sorted fragments, and then their end. */
} enclosure;

typedef struct descent {
    const scb_proof *proof;
    branch_array *branches; /* Receives the subtrees at BRANCH_LEVEL, unless NULL. */
    fragment_array *fragments;
    scb_error *err;
} descent;

/* Corner `k` of the leaf's first or second triangle. */
static uint32_t vertex_of(const scb_triangle_leaf *leaf, uint32_t half, uint32_t k)
{
    return leaf->vertices[k ? k + half : 0];
}

/* Gives that triangle's corners, with their residuals, and returns its number. */
static uint32_t get_triangle(const scb_tables *tables, const scb_triangle_leaf *leaf, uint32_t half,
                             scb_corners *out)
{
    for (uint32_t k = 0; k < 3; k++)
        scb_exact_leaf_position(tables, vertex_of(leaf, half, k), out->points[k]);
    return leaf->triangle + half * leaf->pairing.delta;
}

static bool matches_source(const scb_tables *tables, const scb_member *member,
                           const scb_triangle_leaf *leaf, uint32_t half, const scb_corners *stored)
{
    size_t triangle = leaf->triangle + half * leaf->pairing.delta;
    const uint32_t *vertices = tables->triangles.items[member->mesh->first_triangle + triangle];
    bool matches = true;
    for (uint32_t k = 0; k < 3; k++) {
        bool has_residual = vertex_of(leaf, half, k) < tables->positions.count
                                ? tables->position_residuals.count
                                : tables->bvh_position_residuals.count;
        double baked[3];
        scb_exact_position(
            tables, member->mesh->first_vertex + vertices[(leaf->pairing.turns[half] + k) % 3],
            baked);
        scb_map_point(&member->to_tree, baked, baked);
        for (int i = 0; i < 3; i++)
            matches &= scb_is_stored_as(baked[i], stored->points[k][i], has_residual);
    }
    return matches;
}

static bool has_alpha_mask(const scb_proof *proof, const scb_member *member, uint32_t triangle)
{
    const scb_tables *tables = proof->tables;
    const scb_mesh *mesh = member->mesh;
    if (member->has_cutout_override || !proof->census->mesh_has_cutout[mesh - tables->meshes.items])
        return member->has_cutout_override;
    const scb_group *groups = tables->groups.items + mesh->first_group;
    return scb_is_cutout(tables->materials.items,
                         scb_group_material(groups, mesh->group_count, triangle));
}

/* Marks a primitive that is whole in its box. Any other must be covered by all its fragments. */
static scb_status note_primitive(const descent *d, bool is_whole, scb_fragment fragment)
{
    if (is_whole)
        atomic_store_explicit(&d->proof->marks[fragment.mark], true, memory_order_relaxed);
    else if (!SCB_PUSH(d->fragments, fragment))
        return scb_fail_memory(d->err);
    return SCB_OK;
}

static bool is_identity(const scb_affine *map)
{
    bool is_same = true;
    for (int i = 0; i < 12; i++)
        is_same &= map->rows[i / 4][i % 4] == (i / 4 == i % 4);
    return is_same;
}

static scb_status prove_round_leaf(const descent *d, const scb_row_ref *at, scb_round_leaf leaf,
                                   const scb_box *box)
{
    const scb_member *member = &d->proof->members[leaf.part - d->proof->first_part];
    if (!is_identity(&member->to_tree))
        return scb_fail_row(at, "VAL-4", "it is round, but its part is transformed");
    for (uint32_t i = 0; i < SCB_SPHERES_PER_LEAF; i++) {
        uint32_t primitive = leaf.primitives[i];
        if (i > 0 && primitive == leaf.primitives[i - 1])
            continue;
        scb_round shape;
        if (!scb_get_round(at->tables, member->mesh, primitive, &shape) ||
            (i > 0 && leaf.mesh_kind == SCB_MESH_SEGMENTS))
            return scb_fail_row(at, "VAL-4", "it cannot hold primitive %u", primitive);
        if (leaf.has_one_radius && shape.radii[0] != scb_radius_at(at->tables, member->mesh, 0))
            return scb_fail_row(at, "VAL-4", "primitive %u has a radius of its own", primitive);
        if (!leaf.is_cutout && has_alpha_mask(d->proof, member, primitive))
            return scb_fail_row(at, "VAL-9", "primitive %u has an alpha mask, but no cut-out bit",
                                primitive);
        SCB_TRY(note_primitive(
            d, scb_box_holds_round(box, &member->to_tree, &shape),
            (scb_fragment){member->first_mark + primitive, (uint32_t)at->row, i, *box}));
    }
    return SCB_OK;
}

static scb_status prove_triangle(const descent *d, const scb_row_ref *at,
                                 const scb_triangle_leaf *leaf, uint32_t half, const scb_box *box)
{
    const scb_proof *proof = d->proof;
    const scb_member *member = &proof->members[leaf->part - proof->first_part];
    scb_corners corners;
    uint32_t triangle = get_triangle(at->tables, leaf, half, &corners);
    for (int i = 0; i < 9; i++)
        if (!isfinite(corners.points[i / 3][i % 3]))
            return scb_fail_row(at, "VAL-4", "triangle %u is not finite", triangle);
    if (!matches_source(at->tables, member, leaf, half, &corners))
        return scb_fail_row(at, "VAL-4", "its corners are not those of triangle %u", triangle);
    if (!leaf->is_cutout && has_alpha_mask(proof, member, triangle))
        return scb_fail_row(at, "VAL-9", "triangle %u has an alpha mask, but no cut-out bit",
                            triangle);

    bool is_whole = true;
    for (uint32_t k = 0; k < 3; k++)
        is_whole &= scb_box_holds(box, corners.points[k], 0);
    return note_primitive(
        d, is_whole, (scb_fragment){member->first_mark + triangle, (uint32_t)at->row, half, *box});
}

static scb_status prove_leaf(const descent *d, uint32_t row, const scb_box *box)
{
    const scb_row_ref at = {d->proof->tables, SCB_TABLE_BVH_LEAVES, row, d->err};
    const scb_bvh_leaf *leaf = &at.tables->bvh_leaves.items[row];
    if (scb_is_instance_leaf(leaf))
        return scb_box_holds_instance(at.tables, box, leaf)
                   ? SCB_OK
                   : scb_fail_row(&at, "VAL-7", "placement %u sticks out of the boxes above it",
                                  scb_decode_instance_leaf(leaf).placement);
    if (scb_is_round_leaf(leaf))
        return prove_round_leaf(d, &at, scb_decode_round_leaf(leaf), box);
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(leaf);
    SCB_TRY(prove_triangle(d, &at, &triangles, 0, box));
    if (triangles.pairing.delta)
        return prove_triangle(d, &at, &triangles, 1, box);
    if (triangles.vertices[3] != triangles.vertices[1])
        return scb_fail_row(&at, "VAL-4", "it has one triangle, but four corners");
    return SCB_OK;
}

static scb_status prove_node(const descent *d, uint32_t row, const scb_box *limit, int level)
{
    if (d->branches && level == BRANCH_LEVEL)
        return SCB_PUSH(d->branches, (branch){.node = row, .limit = *limit})
                   ? SCB_OK
                   : scb_fail_memory(d->err);
    scb_bvh_child children[SCB_BVH_WIDTH];
    uint32_t count = scb_decode_node(&d->proof->tables->bvh_nodes.items[row], limit, children);
    for (const scb_bvh_child *child = children; child < children + count; child++)
        SCB_TRY(child->is_leaf ? prove_leaf(d, child->row, &child->box)
                               : prove_node(d, child->row, &child->box, level + 1));
    return SCB_OK;
}

static scb_status prove_branch(void *context, uint64_t job, uint64_t next_job, scb_error *err)
{
    (void)next_job;
    const enclosure *e = context;
    branch *b = &e->branches.items[job];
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

/* Gathers all fragments and cuts them into jobs, never among those of one triangle. */
static scb_status sort_fragments(enclosure *e, scb_error *err)
{
    for (size_t i = 0; i < e->branches.count; i++) {
        fragment_array *own = &e->branches.items[i].fragments;
        for (size_t k = 0; k < own->count; k++)
            if (!SCB_PUSH(&e->fragments, own->items[k]))
                return scb_fail_memory(err);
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
        if (!SCB_PUSH(&e->starts, at < count ? at : count))
            return scb_fail_memory(err);
        if (at >= count)
            return SCB_OK;
    }
}

/* Whether a primitive's fragments cover it. Gives its number. */
static bool is_covered(const scb_tables *tables, scb_fragment *fragments, size_t count,
                       uint32_t *primitive)
{
    const scb_bvh_leaf *leaf = &tables->bvh_leaves.items[fragments->leaf];
    if (scb_is_round_leaf(leaf)) {
        scb_round_leaf round = scb_decode_round_leaf(leaf);
        scb_round shape;
        *primitive = round.primitives[fragments->half];
        scb_get_round(tables, &tables->meshes.items[round.mesh], *primitive, &shape);
        return scb_boxes_cover_round(&shape, fragments, count);
    }
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(leaf);
    scb_corners corners;
    *primitive = get_triangle(tables, &triangles, fragments->half, &corners);
    return scb_boxes_cover(&corners, fragments, count);
}

static scb_status cover_triangles(void *context, uint64_t job, uint64_t next_job, scb_error *err)
{
    const enclosure *e = context;
    const scb_tables *tables = e->proof->tables;
    scb_fragment *fragments = e->fragments.items;
    uint64_t job_end = e->starts.items[next_job];
    for (uint64_t first = e->starts.items[job], end = first; first < job_end; first = end) {
        const scb_fragment one = fragments[first];
        while (end < job_end && fragments[end].mark == one.mark)
            end++;
        uint32_t triangle;
        if (!atomic_exchange(&e->proof->marks[one.mark], true) &&
            !is_covered(tables, &fragments[first], end - first, &triangle))
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_BVH_LEAVES, one.leaf, err},
                                "VAL-6", "triangle %u sticks out of the boxes above its leaves",
                                triangle);
    }
    return SCB_OK;
}

/* Its loops share the threads of the loop over all trees. */
static scb_status prove_in_steps(enclosure *e, scb_error *err)
{
    const scb_proof *proof = e->proof;
    scb_box bounds = scb_tree_bounds(proof->tree);
    SCB_TRY(prove_node(&(descent){proof, &e->branches, &e->fragments, err}, proof->tree->first_node,
                       &bounds, 0));
    SCB_TRY(scb_parallel_for(prove_branch, e, e->branches.count, 1, 0, err));
    SCB_TRY(sort_fragments(e, err));
    return scb_parallel_for(cover_triangles, e, e->starts.count - 1, 1, 0, err);
}

scb_status scb_prove_enclosure(const scb_proof *proof)
{
    enclosure e = {.proof = proof};
    scb_status status = prove_in_steps(&e, proof->at.err);
    for (size_t i = 0; i < e.branches.count; i++)
        free(e.branches.items[i].fragments.items);
    free(e.branches.items);
    free(e.fragments.items);
    free(e.starts.items);
    return status;
}
