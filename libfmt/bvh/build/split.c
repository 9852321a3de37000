#include "bvh/build/split.h"

#include "bvh/build/parallel.h"

#include <math.h>
#include <pthread.h>

typedef struct bins {
    scb_aabb boxes[3][SCB_MAX_BINS];
    uint32_t entering[3][SCB_MAX_BINS];
    uint32_t leaving[3][SCB_MAX_BINS]; /* Spatial splits only. */
} bins;

typedef struct binning {
    scb_grid grid;
    const scb_primitives *primitives;
    const scb_tagged_box *refs;
    uint32_t stride;
    scb_split_kind kind;
    bins *total;
    pthread_mutex_t *total_lock;
} binning;

static scb_grid make_grid(scb_aabb box, uint32_t bin_count)
{
    scb_vec width = (box.hi - box.lo) / (float)bin_count;
    scb_ivec usable = width > FLT_MIN;
    scb_vec bins_per_unit = 1 / scb_pick(usable, width, scb_splat(1));
    return (scb_grid){box.lo, scb_pick(usable, bins_per_unit, scb_splat(0)), width, bin_count};
}

static void clear_bins(bins *b, uint32_t bin_count)
{
    for (uint32_t bin = 0; bin < bin_count; bin++) {
        for (int axis = 0; axis < 3; axis++) {
            b->boxes[axis][bin] = scb_empty_box();
            b->entering[axis][bin] = 0;
            b->leaving[axis][bin] = 0;
        }
    }
}

void scb_cut_fragment(const scb_primitive_kind *kind, const scb_shape *shape, scb_aabb box,
                      int axis, float plane, scb_aabb sides[2])
{
    scb_aabb halves[2];
    kind->cut(shape, axis, plane, halves);
    scb_ivec on_axis = (scb_ivec){0, 1, 2, 3} == axis;
    halves[0].hi = scb_min(halves[0].hi, scb_pick(on_axis, scb_splat(plane), halves[0].hi));
    halves[1].lo = scb_max(halves[1].lo, scb_pick(on_axis, scb_splat(plane), halves[1].lo));
    /* The error of a ray test grows with the whole primitive, and a kernel's margin only with the
     * node, so a fragment's box has to make up the difference. */
    scb_vec margin = scb_splat(scb_largest(shape->bounds.hi - shape->bounds.lo) * 0x1p-20F);
    for (int side = 0; side < 2; side++) {
        scb_aabb part = scb_overlap(halves[side], box);
        sides[side] = scb_is_empty(part) ? part : (scb_aabb){part.lo - margin, part.hi + margin};
    }
}

static void bin_objects(const binning *job, uint32_t begin, uint32_t end, bins *b)
{
    const scb_grid grid = job->grid;
    for (size_t i = begin; i < end; i++) {
        scb_aabb box = scb_box_of(&job->refs[i * job->stride]);
        scb_ivec bin = scb_bin_of(&grid, scb_centre(box));
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            b->boxes[axis][bin[axis]] = scb_union(b->boxes[axis][bin[axis]], box);
            b->entering[axis][bin[axis]]++;
        }
    }
}

static void bin_space(const binning *job, uint32_t begin, uint32_t end, bins *b)
{
    for (size_t i = begin; i < end; i++) {
        const scb_tagged_box *ref = &job->refs[i * job->stride];
        scb_ivec first;
        scb_ivec last;
        scb_bins_reached(&job->grid, ref, &first, &last);
        scb_shape shape;
        const scb_primitive_kind *kind = NULL;
        for (int axis = 0; axis < 3; axis++) {
            scb_aabb *boxes = b->boxes[axis];
            scb_aabb sides[2] = {scb_empty_box(), scb_box_of(ref)};
            for (int bin = first[axis]; bin < last[axis]; bin++) {
                if (!kind)
                    kind = scb_get_shape(job->primitives, ref, &shape);
                float plane = scb_plane_before(&job->grid, axis, bin + 1);
                scb_cut_fragment(kind, &shape, sides[1], axis, plane, sides);
                if (!scb_is_empty(sides[0]))
                    boxes[bin] = scb_union(boxes[bin], sides[0]);
            }
            if (!scb_is_empty(sides[1]))
                boxes[last[axis]] = scb_union(boxes[last[axis]], sides[1]);
            b->entering[axis][first[axis]]++;
            b->leaving[axis][last[axis]]++;
        }
    }
}

static void fill_bins(const binning *job, uint32_t begin, uint32_t end, bins *b)
{
    if (job->kind == SCB_SPLIT_SPACE)
        bin_space(job, begin, end, b);
    else
        bin_objects(job, begin, end, b);
}

static void bin_block(void *context, uint32_t begin, uint32_t end)
{
    const binning *job = context;
    bins part;
    clear_bins(&part, job->grid.bin_count);
    fill_bins(job, begin, end, &part);
    /* The order of blocks can change only the sign of a zero, which no area shows. */
    pthread_mutex_lock(job->total_lock);
    for (int axis = 0; axis < 3; axis++) {
        for (uint32_t bin = 0; bin < job->grid.bin_count; bin++) {
            bins *total = job->total;
            total->boxes[axis][bin] = scb_union(total->boxes[axis][bin], part.boxes[axis][bin]);
            total->entering[axis][bin] += part.entering[axis][bin];
            total->leaving[axis][bin] += part.leaving[axis][bin];
        }
    }
    pthread_mutex_unlock(job->total_lock);
}

/* Replaces `best` with the split of least SAH cost along one axis, if that costs less. */
static void sweep(const binning *job, int axis, uint32_t count, uint32_t capacity, scb_split *best)
{
    const scb_aabb *boxes = job->total->boxes[axis];
    const uint32_t *entering = job->total->entering[axis];
    const uint32_t *leaving = job->kind == SCB_SPLIT_SPACE ? job->total->leaving[axis] : entering;
    int bin_count = (int)job->grid.bin_count;
    scb_aabb rights[SCB_MAX_BINS];
    scb_aabb side = scb_empty_box();
    for (int bin = bin_count - 1; bin > 0; bin--)
        rights[bin] = side = scb_union(side, boxes[bin]);
    side = scb_empty_box();
    uint32_t left_count = 0;
    uint32_t right_count = count;
    for (int bin = 1; bin < bin_count; bin++) {
        side = scb_union(side, boxes[bin - 1]);
        left_count += entering[bin - 1];
        right_count -= leaving[bin - 1];
        float cost =
            scb_area(side) * (float)left_count + scb_area(rights[bin]) * (float)right_count;
        if (cost < best->cost && left_count && right_count && left_count + right_count <= capacity)
            *best = (scb_split){.grid = job->grid,
                                .sides = {side, rights[bin]},
                                .counts = {left_count, right_count},
                                .kind = job->kind,
                                .axis = axis,
                                .bin = bin,
                                .cost = cost};
    }
}

static void try_splits(binning *job, uint32_t count, uint32_t capacity, scb_split *best)
{
    enum { BLOCK_REFS = 1 << 14 };
    bins total;
    job->total = &total;
    clear_bins(&total, job->grid.bin_count);
    if (count > BLOCK_REFS) {
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        job->total_lock = &lock;
        scb_for_blocks(count, BLOCK_REFS, bin_block, job);
        job->total_lock = NULL;
        pthread_mutex_destroy(&lock);
    } else {
        fill_bins(job, 0, count, &total);
    }
    for (int axis = 0; axis < 3; axis++)
        sweep(job, axis, count, capacity, best);
    job->total = NULL;
}

/* Trying a spatial split costs many times as much as all other work on a node. */
static bool merits_spatial_split(const scb_effort *effort, const scb_ref_range *range,
                                 const scb_split *by_objects, float root_area)
{
    enum { SMALL_NODE_REFS = 1024 };
    scb_aabb common = scb_overlap(by_objects->sides[0], by_objects->sides[1]);
    float area = scb_is_empty(common) ? 0 : scb_area(common);
    bool is_doubtful = range->split_in_vain || range->count < SMALL_NODE_REFS;
    return area > effort->min_overlap * scb_area(range->extent.boxes) &&
           (!is_doubtful || area > effort->min_root_overlap * root_area);
}

scb_split scb_choose_split(const scb_primitives *primitives, const scb_effort *effort,
                           const scb_ref_range *range, float root_area)
{
    uint32_t bin_count = 4 + range->count / 4;
    if (bin_count > effort->bin_count)
        bin_count = effort->bin_count;
    binning job = {.grid = make_grid(range->extent.centres, bin_count),
                   .primitives = primitives,
                   .refs = range->refs,
                   .stride = effort->sample_count ? (range->count / effort->sample_count) | 1 : 1,
                   .kind = SCB_SPLIT_OBJECTS};
    scb_split best = {.kind = SCB_SPLIT_IN_HALF, .cost = INFINITY};
    try_splits(&job, range->count / job.stride, range->capacity, &best);
    if (best.kind == SCB_SPLIT_IN_HALF && job.stride > 1) {
        job.stride = 1; /* The sample missed what sets the references apart. */
        try_splits(&job, range->count, range->capacity, &best);
    }
    if (best.kind == SCB_SPLIT_IN_HALF || range->count == range->capacity || job.stride > 1)
        return best;

    if (merits_spatial_split(effort, range, &best, root_area)) {
        job.grid = make_grid(range->extent.boxes, bin_count / 2);
        job.kind = SCB_SPLIT_SPACE;
        best.cost *= effort->max_split_cost;
        try_splits(&job, range->count, range->capacity, &best);
        best.tried_space = true;
    }
    return best;
}
