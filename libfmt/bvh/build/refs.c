#include "bvh/build/refs.h"

#include "base/error.h"
#include "base/sizes.h"
#include "bvh/build/parallel.h"

/* Node indices run to twice this, in 32 bits. */
#define MAX_REFS 0x7fffffffU

/* A block of one source's primitives. */
typedef struct piece {
    scb_ref_extent extent;
    uint64_t first_code;
    uint32_t source;
    uint32_t first_primitive;
    uint32_t primitive_count;
    uint32_t ref_count;
    uint32_t undecided_count;
    uint32_t first_ref;
} piece;

typedef struct job {
    const scb_primitives *primitives;
    const scb_effort *effort;
    piece *pieces;
    uint32_t piece_count;
    uint16_t *codes;
    scb_tagged_box *refs;
} job;

static bool cut_into_pieces(job *work)
{
    const scb_primitives *primitives = work->primitives;
    uint64_t code_count = 0;
    for (uint32_t i = 0; i < primitives->sources.count; i++) {
        work->piece_count += (uint32_t)scb_block_count(primitives->sources.items[i].primitive_count,
                                                       SCB_PRIMITIVE_BLOCK);
        code_count += primitives->sources.items[i].primitive_count;
    }
    work->pieces = scb_allocate(work->piece_count, sizeof *work->pieces);
    work->codes = scb_allocate(code_count, sizeof *work->codes);
    if (!work->pieces || !work->codes)
        return false;
    piece *next = work->pieces;
    uint64_t first_code = 0;
    for (uint32_t i = 0; i < primitives->sources.count; i++) {
        uint32_t total = primitives->sources.items[i].primitive_count;
        for (uint32_t first = 0; first < total;) {
            uint32_t count = (uint32_t)scb_smaller(total - first, SCB_PRIMITIVE_BLOCK);
            *next++ = (piece){.first_code = first_code,
                              .source = i,
                              .first_primitive = first,
                              .primitive_count = count};
            first += count;
            first_code += count;
        }
    }
    return true;
}

static void count_refs(const job *work, piece *p)
{
    uint32_t ref_count = 0;
    uint32_t undecided_count = 0;
    for (uint32_t i = 0; i < p->primitive_count; i++) {
        ref_count += work->codes[p->first_code + i] < SCB_UNDECIDED;
        undecided_count += work->codes[p->first_code + i] == SCB_UNDECIDED;
    }
    p->ref_count = ref_count;
    p->undecided_count = undecided_count;
}

static void group_pieces(void *context, uint32_t begin, uint32_t end)
{
    const job *work = context;
    for (piece *p = work->pieces + begin; p < work->pieces + end; p++) {
        const scb_source *source = &work->primitives->sources.items[p->source];
        source->kind->group(source, p->first_primitive, p->primitive_count, work->effort,
                            work->codes + p->first_code);
        count_refs(work, p);
    }
}

static bool decide_the_rest(const job *work)
{
    const piece *end = work->pieces + work->piece_count;
    for (piece *first = work->pieces, *p = first; first < end; first = p) {
        uint32_t undecided_count = 0;
        for (; p < end && p->source == first->source; p++)
            undecided_count += p->undecided_count;
        const scb_source *source = &work->primitives->sources.items[first->source];
        if (undecided_count &&
            !source->kind->decide(source, undecided_count, work->codes + first->first_code))
            return false;
        for (; undecided_count && first < p; first++)
            count_refs(work, first);
    }
    return true;
}

/* Minima and maxima drop a NaN, such as a damaged residual gives, and no node can hold one. So it
 * counts as infinitely far. */
static void extend_checked(scb_ref_extent *extent, scb_aabb box)
{
    if (!scb_all(box.lo <= box.hi))
        box = (scb_aabb){scb_splat(0), scb_splat(__builtin_inff())};
    scb_extend(extent, box);
}

static void write_refs(void *context, uint32_t begin, uint32_t end)
{
    const job *work = context;
    for (piece *p = work->pieces + begin; p < work->pieces + end; p++) {
        const scb_source *source = &work->primitives->sources.items[p->source];
        scb_tagged_box *ref = work->refs + p->first_ref;
        scb_ref_extent extent = scb_empty_extent();
        for (uint32_t i = 0; i < p->primitive_count; i++) {
            uint32_t code = work->codes[p->first_code + i];
            if (code == SCB_NO_LEAF)
                continue;
            scb_shape shape;
            source->kind->get_shape(source, p->first_primitive + i, code, &shape);
            extend_checked(&extent, shape.bounds);
            *ref++ =
                scb_tag(shape.bounds, p->first_primitive + i, p->source << SCB_CODE_BITS | code);
        }
        p->extent = extent;
    }
}

static scb_status fill_tree(job *work, scb_binary_tree *tree, scb_error *err)
{
    enum { PIECES_PER_BLOCK = 8 };
    const scb_primitives *primitives = work->primitives;
    scb_for_blocks(work->piece_count, PIECES_PER_BLOCK, group_pieces, work);
    if (!decide_the_rest(work))
        return scb_fail_memory(err);
    uint64_t count = primitives->instances.count;
    for (uint32_t i = 0; i < work->piece_count; i++) {
        work->pieces[i].first_ref = (uint32_t)count;
        count += work->pieces[i].ref_count;
    }
    /* Instances are never split. */
    uint64_t capacity = count + (uint64_t)((double)(count - primitives->instances.count) *
                                           work->effort->spare_share);
    if (capacity > MAX_REFS)
        return scb_fail(err, SCB_ERR_LIMIT, "a tree would have more than %u leaves", MAX_REFS);
    *tree = (scb_binary_tree){.boxes = scb_allocate(2 * capacity, sizeof *tree->boxes),
                              .capacity = (uint32_t)capacity,
                              .ref_count = (uint32_t)count,
                              .extent = scb_empty_extent()};
    if (!tree->boxes)
        return scb_fail_memory(err);
    work->refs = tree->boxes;
    scb_for_blocks(work->piece_count, PIECES_PER_BLOCK, write_refs, work);
    for (uint32_t i = 0; i < work->piece_count; i++)
        tree->extent = scb_join_extents(tree->extent, work->pieces[i].extent);
    for (uint32_t i = 0; i < primitives->instances.count; i++) {
        extend_checked(&tree->extent, primitives->instance_boxes[i]);
        tree->boxes[i] = scb_tag(primitives->instance_boxes[i], i, SCB_INSTANCE_LABEL);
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
    free(work.codes);
    return status;
}
