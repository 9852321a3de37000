#include "bvh/build/parallel.h"
#include "bvh/build/split.h"

enum { MAX_BLOCKS = 64, MIN_BLOCK_REFS = 1 << 15 };

/* What one block of references gives each side. */
typedef struct share {
    scb_ref_extent extents[2];
    uint32_t counts[2];
    uint32_t before[2]; /* From earlier blocks. */
} share;

typedef struct job {
    const scb_primitives *primitives;
    const scb_ref_range *range;
    const scb_split *split;
    scb_tagged_box *out; /* NULL while counting. */
    share *shares;
    uint32_t block_size;
} job;

/* Branch-free, since the side is unpredictable and this loop is most of a fast build. */
static void divide_objects(const job *work, uint32_t begin, uint32_t end, share *result)
{
    const scb_grid grid = work->split->grid;
    const scb_tagged_box *refs = work->range->refs;
    const scb_ivec on_axis = (scb_ivec){0, 1, 2, 3} == work->split->axis;
    const scb_ivec last_left = (on_axis & work->split->bin) - 1;
    scb_tagged_box *out = work->out;
    size_t left = result->before[0];
    size_t right = work->range->capacity - 1 - result->before[1];
    scb_ref_extent extents[2] = {scb_empty_extent(), scb_empty_extent()};
    for (uint32_t i = begin; i < end; i++) {
        scb_aabb box = scb_box_of(&refs[i]);
        size_t side = scb_all(scb_bin_of(&grid, scb_centre(box)) > last_left);
        if (out) {
            out[left + ((right - left) & -side)] = refs[i]; /* At `right` if side is 1. */
            scb_extend(&extents[side], box);
        }
        left += 1 - side;
        right -= side;
    }
    result->counts[0] = (uint32_t)left - result->before[0];
    result->counts[1] = end - begin - result->counts[0];
    result->extents[0] = extents[0];
    result->extents[1] = extents[1];
}

/* Gives a reference's box on each side of a spatial split, one of which may be empty. */
static void place_in_space(const job *work, const scb_tagged_box *ref, scb_aabb boxes[2])
{
    const scb_split *split = work->split;
    scb_aabb box = scb_box_of(ref);
    scb_ivec first;
    scb_ivec last;
    scb_bins_reached(&split->grid, ref, &first, &last);
    int side = first[split->axis] >= split->bin;
    if (!side && last[split->axis] >= split->bin) {
        /* What keeping it whole on either side would add to the cost. */
        float extra[2];
        for (int i = 0; i < 2; i++)
            extra[i] = (scb_area(scb_union(split->sides[i], box)) - scb_area(split->sides[i])) *
                           (float)split->counts[i] -
                       scb_area(split->sides[1 - i]);
        side = extra[1] < extra[0];
        if (extra[side] > 0) {
            scb_shape shape;
            const scb_primitive_kind *kind = scb_get_shape(work->primitives, ref, &shape);
            scb_cut_fragment(kind, &shape, box, split->axis,
                             scb_plane_before(&split->grid, split->axis, split->bin), boxes);
            return;
        }
    }
    boxes[side] = box;
    boxes[1 - side] = scb_empty_box();
}

static void divide_generally(const job *work, uint32_t begin, uint32_t end, share *result)
{
    const scb_ref_range *range = work->range;
    for (int side = 0; side < 2; side++) {
        result->counts[side] = 0;
        result->extents[side] = scb_empty_extent();
    }
    for (uint32_t i = begin; i < end; i++) {
        const scb_tagged_box *ref = &range->refs[i];
        scb_aabb boxes[2] = {scb_empty_box(), scb_empty_box()};
        if (work->split->kind == SCB_SPLIT_SPACE)
            place_in_space(work, ref, boxes);
        else
            boxes[i >= range->count / 2] = scb_box_of(ref);
        for (int side = 0; side < 2; side++) {
            if (scb_is_empty(boxes[side]))
                continue;
            uint32_t rank = result->before[side] + result->counts[side]++;
            scb_extend(&result->extents[side], boxes[side]);
            if (work->out)
                work->out[side ? range->capacity - 1 - rank : rank] =
                    scb_tag(boxes[side], scb_first_tag(ref), scb_second_tag(ref));
        }
    }
}

static void divide(void *context, uint32_t begin, uint32_t end)
{
    const job *work = context;
    uint32_t block = begin / work->block_size;
    /* A private copy, since neighbouring shares have cache lines in common. */
    share result = work->shares[block];
    if (work->split->kind == SCB_SPLIT_OBJECTS)
        divide_objects(work, begin, end, &result);
    else
        divide_generally(work, begin, end, &result);
    work->shares[block] = result;
}

void scb_partition(const scb_primitives *primitives, const scb_ref_range *range,
                   const scb_split *split, scb_tagged_box *out, scb_ref_range sides[2])
{
    /* Blocks cost a counting pass, which pays only while there are too few subtrees to share. */
    enum { MIN_PARALLEL_REFS = 1 << 18 };
    uint32_t block_size = range->count;
    if (range->count >= MIN_PARALLEL_REFS)
        block_size = range->count / MAX_BLOCKS + MIN_BLOCK_REFS;
    uint32_t block_count = (uint32_t)scb_block_count(range->count, block_size);
    share shares[MAX_BLOCKS];
    for (uint32_t i = 0; i < block_count; i++)
        shares[i].before[0] = shares[i].before[1] = 0;
    job work = {primitives, range, split, NULL, shares, block_size};
    if (block_count > 1)
        scb_for_blocks(range->count, block_size, divide, &work);
    for (uint32_t i = 1; i < block_count; i++)
        for (int side = 0; side < 2; side++)
            shares[i].before[side] = shares[i - 1].before[side] + shares[i - 1].counts[side];
    work.out = out;
    scb_for_blocks(range->count, block_size, divide, &work);

    for (int side = 0; side < 2; side++) {
        sides[side] = (scb_ref_range){.extent = scb_empty_extent()};
        for (uint32_t i = 0; i < block_count; i++) {
            sides[side].extent = scb_join_extents(sides[side].extent, shares[i].extents[side]);
            sides[side].count += shares[i].counts[side];
        }
    }
    sides[0].refs = out;
    sides[1].refs = out + range->capacity - sides[1].count;
}
