#include "bvh/build/primitives.h"

#include "base/array.h"
#include "base/error.h"
#include "bvh/build/pairs.h"
#include "bvh/build/parallel.h"
#include "bvh/build/seams.h"

#include <stdlib.h>

/* Node indices run to twice this, in 32 bits. */
#define MAX_REFS 0x7fffffffU

/* A block of one source's triangles. */
typedef struct piece {
    scb_extent extent;
    uint64_t first_info;
    uint32_t source;
    uint32_t first_triangle;
    uint32_t triangle_count;
    uint32_t ref_count;
    uint32_t flat_count;
    uint32_t first_ref;
} piece;

typedef struct job {
    const scb_primitives *primitives;
    const scb_effort *effort;
    piece *pieces;
    uint32_t piece_count;
    uint16_t *infos;
    scb_tagged_box *refs;
} job;

static const scb_source *source_of(const scb_primitives *primitives, uint32_t info)
{
    return &primitives->sources[SCB_LEAF_PART(info) - primitives->first_part];
}

static inline void get_vertices(const scb_source *source, uint32_t triangle, uint32_t info,
                                uint32_t vertices[4])
{
    static const uint8_t wrapped[5] = {0, 1, 2, 0, 1};
    for (uint32_t corner = 0; corner < 3; corner++)
        vertices[corner] = source->triangles[triangle][wrapped[SCB_LEAF_TURN0(info) + corner]];
    uint32_t delta = SCB_LEAF_DELTA(info);
    vertices[3] = delta ? source->triangles[triangle + delta][wrapped[SCB_LEAF_TURN1(info) + 2]]
                        : vertices[1];
}

void scb_get_corners(const scb_primitives *primitives, const scb_tagged_box *ref,
                     scb_vec corners[4])
{
    const scb_source *source = source_of(primitives, scb_second_tag(ref));
    uint32_t vertices[4];
    get_vertices(source, scb_first_tag(ref), scb_second_tag(ref), vertices);
    for (int corner = 0; corner < 4; corner++)
        corners[corner] = scb_load3(source->positions[vertices[corner]]);
}

static bool has_cutout(const scb_material *materials, const scb_source *source, uint32_t triangle)
{
    if (source->all_cutout || !source->group_count)
        return source->all_cutout;
    uint32_t low = 0;
    uint32_t high = source->group_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(source->groups[middle].first_triangle <= triangle ? &low : &high) = middle;
    }
    uint32_t material = source->groups[low].material;
    return material != SCB_NONE && materials[material].alpha_mode == SCB_ALPHA_MASK;
}

void scb_prefetch_leaf(const scb_primitives *primitives, uint32_t index, uint32_t info)
{
    if (info == SCB_INSTANCE_LEAF)
        __builtin_prefetch(&primitives->links[index]);
    else
        __builtin_prefetch(source_of(primitives, info)->triangles[index] + 2);
}

scb_bvh_leaf scb_make_leaf(const scb_primitives *primitives, uint32_t index, uint32_t info)
{
    if (info == SCB_INSTANCE_LEAF)
        return primitives->links[index];
    scb_bvh_leaf leaf = {.triangle = index, .info = info};
    const scb_source *source = source_of(primitives, leaf.info);
    get_vertices(source, leaf.triangle, leaf.info, leaf.words);
    for (int corner = 0; corner < 4; corner++)
        leaf.words[corner] += source->first_vertex;
    const scb_material *materials = primitives->materials;
    if (materials && (has_cutout(materials, source, leaf.triangle) ||
                      has_cutout(materials, source, leaf.triangle + SCB_LEAF_DELTA(leaf.info))))
        leaf.info |= SCB_LEAF_CUTOUT;
    return leaf;
}

static bool cut_into_pieces(job *work)
{
    const scb_primitives *primitives = work->primitives;
    uint64_t info_count = 0;
    for (uint32_t i = 0; i < primitives->source_count; i++) {
        work->piece_count +=
            (uint32_t)scb_block_count(primitives->sources[i].triangle_count, SCB_PAIR_BLOCK);
        info_count += primitives->sources[i].triangle_count;
    }
    work->pieces = scb_allocate(work->piece_count, sizeof *work->pieces);
    work->infos = scb_allocate(info_count, sizeof *work->infos);
    if (!work->pieces || !work->infos)
        return false;
    piece *next = work->pieces;
    uint64_t first_info = 0;
    for (uint32_t i = 0; i < primitives->source_count; i++) {
        uint32_t total = primitives->sources[i].triangle_count;
        for (uint32_t first = 0; first < total;) {
            uint32_t count = total - first < SCB_PAIR_BLOCK ? total - first : SCB_PAIR_BLOCK;
            *next++ = (piece){.first_info = first_info,
                              .source = i,
                              .first_triangle = first,
                              .triangle_count = count};
            first += count;
            first_info += count;
        }
    }
    return true;
}

static void count_refs(const job *work, piece *p)
{
    uint32_t ref_count = 0;
    uint32_t flat_count = 0;
    for (uint32_t i = 0; i < p->triangle_count; i++) {
        ref_count += work->infos[p->first_info + i] < SCB_FLAT;
        flat_count += work->infos[p->first_info + i] == SCB_FLAT;
    }
    p->ref_count = ref_count;
    p->flat_count = flat_count;
}

static void pair_pieces(void *context, uint32_t begin, uint32_t end)
{
    const job *work = context;
    for (piece *p = work->pieces + begin; p < work->pieces + end; p++) {
        scb_pair_triangles(&work->primitives->sources[p->source], p->first_triangle,
                           p->triangle_count, work->effort->snug_ratio,
                           work->infos + p->first_info);
        count_refs(work, p);
    }
}

static bool settle_flat_triangles(const job *work)
{
    const piece *end = work->pieces + work->piece_count;
    for (piece *first = work->pieces, *p = first; first < end; first = p) {
        uint32_t flat_count = 0;
        for (; p < end && p->source == first->source; p++)
            flat_count += p->flat_count;
        if (flat_count && !scb_close_seams(&work->primitives->sources[first->source], flat_count,
                                           work->infos + first->first_info))
            return false;
        for (; first < p; first++)
            if (first->flat_count)
                count_refs(work, first);
    }
    return true;
}

static void write_refs(void *context, uint32_t begin, uint32_t end)
{
    const job *work = context;
    for (piece *p = work->pieces + begin; p < work->pieces + end; p++) {
        const scb_source *source = &work->primitives->sources[p->source];
        uint32_t part_bits = SCB_LEAF_INFO(0U, 0U, 0U, work->primitives->first_part + p->source);
        scb_tagged_box *ref = work->refs + p->first_ref;
        scb_extent extent = scb_empty_extent();
        for (uint32_t i = 0; i < p->triangle_count; i++) {
            uint32_t info = work->infos[p->first_info + i];
            if (info == SCB_NO_LEAF)
                continue;
            uint32_t vertices[4];
            get_vertices(source, p->first_triangle + i, info, vertices);
            scb_aabb box = scb_empty_box();
            for (int corner = 0; corner < 4; corner++)
                box = scb_include(box, scb_load3(source->positions[vertices[corner]]));
            scb_extend(&extent, box);
            *ref++ = scb_tag(box, p->first_triangle + i, info | part_bits);
        }
        p->extent = extent;
    }
}

static scb_status fill_tree(job *work, scb_binary_tree *tree, scb_error *err)
{
    enum { PIECES_A_TASK = 8 };
    const scb_primitives *primitives = work->primitives;
    scb_for_blocks(work->piece_count, PIECES_A_TASK, pair_pieces, work);
    if (!settle_flat_triangles(work))
        return scb_fail_memory(err);
    uint64_t count = primitives->link_count;
    for (uint32_t i = 0; i < work->piece_count; i++) {
        work->pieces[i].first_ref = (uint32_t)count;
        count += work->pieces[i].ref_count;
    }
    /* Links are never split. */
    uint64_t capacity =
        count + (uint64_t)((double)(count - primitives->link_count) * work->effort->spare_share);
    if (capacity > MAX_REFS)
        return scb_fail(err, SCB_ERR_LIMIT, "a tree would have more than %u leaves", MAX_REFS);
    *tree = (scb_binary_tree){.boxes = scb_allocate(2 * capacity, sizeof *tree->boxes),
                              .capacity = (uint32_t)capacity,
                              .ref_count = (uint32_t)count,
                              .extent = scb_empty_extent()};
    if (!tree->boxes)
        return scb_fail_memory(err);
    work->refs = tree->boxes;
    scb_for_blocks(work->piece_count, PIECES_A_TASK, write_refs, work);
    for (uint32_t i = 0; i < work->piece_count; i++)
        tree->extent = scb_join_extents(tree->extent, work->pieces[i].extent);
    for (uint32_t i = 0; i < primitives->link_count; i++) {
        scb_extend(&tree->extent, primitives->link_boxes[i]);
        tree->boxes[i] = scb_tag(primitives->link_boxes[i], i, SCB_INSTANCE_LEAF);
    }
    float reach = scb_largest(scb_max(-tree->extent.boxes.lo, tree->extent.boxes.hi));
    if (reach > SCB_MAX_COORDINATE)
        return scb_fail(err, SCB_ERR_LIMIT, "geometry reaches %g from its origin; the limit is %g",
                        (double)reach, (double)SCB_MAX_COORDINATE);
    return SCB_OK;
}

scb_status scb_make_refs(const scb_primitives *primitives, const scb_effort *effort,
                         scb_binary_tree *tree, scb_error *err)
{
    job work = {.primitives = primitives, .effort = effort};
    scb_status status = cut_into_pieces(&work) ? fill_tree(&work, tree, err) : scb_fail_memory(err);
    free(work.pieces);
    free(work.infos);
    return status;
}
