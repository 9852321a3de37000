/* What all kernels share: their parameters, their loops, and the wave's queues. */

#ifdef SCB_CPU
#define ROWS_PER_ITEM CPU_ROWS_PER_ITEM
#else
#define ROWS_PER_ITEM 1
#endif

#define WAVE_MEMBER(name, row) global row *name;
#define WAVE_PARAMETER(name, row) global row *name,
#define WAVE_NAME(name, row) name,

typedef struct job {
    EACH_WAVE_BUFFER(WAVE_MEMBER)
    render_wave wave;
    const render_frame *frame;
} job;

#define JOB_ARGS                                                                                   \
    render_wave wave, render_frame frame, EACH_WAVE_BUFFER(WAVE_PARAMETER) SCB_SCENE_ARGS
#define JOB (&(const private job){EACH_WAVE_BUFFER(WAVE_NAME) wave, &frame})

/* The host does not know how long a queue is, so a launch of fixed size strides over it. */
#define FOR_BLOCKS(first, count)                                                                   \
    for (uint first = (uint)get_global_id(0) * ROWS_PER_ITEM; first < (count);                     \
         first += (uint)get_global_size(0) * ROWS_PER_ITEM)
#define FOR_ROWS_OF_BLOCK(row, first, count)                                                       \
    for (uint i_ = 0, row = (first); i_ < ROWS_PER_ITEM && row < (count); i_++, row++)
#define FOR_ROWS(row, count)                                                                       \
    FOR_BLOCKS (first_, count)                                                                     \
        FOR_ROWS_OF_BLOCK (row, first_, count)

#define PATH_SLOT_MASK ((1U << PATH_SLOT_BITS) - 1)
/* In the tag of a shadow ray's light. */
#define TO_PUNCTUAL_LIGHT (1U << PATH_SLOT_BITS)
#define IS_HIGHLIGHT (2U << PATH_SLOT_BITS) /* It has little grain, and must not be smoothed. */

static float4 load(global const tagged_vector *row)
{
    return *(global const float4 *)row;
}

static void store(global tagged_vector *row, float3 value, uint tag)
{
    *(global uint4 *)row = (uint4)(as_uint3(value), tag);
}

static void add_to(global tagged_vector *sum, float3 value)
{
    store(sum, load(sum).xyz + value, 0);
}

static uint path_count(const job *j)
{
    return j->wave.pixel_count * j->wave.sample_count;
}

static scb_queue ray_queue(const job *j)
{
    return (scb_queue){j->rays, &j->counts[RAY_COUNT(j->wave.bounce)], path_count(j)};
}

static scb_queue next_queue(const job *j)
{
    return (scb_queue){j->next_rays, &j->counts[RAY_COUNT(j->wave.bounce + 1)], path_count(j)};
}

static scb_queue shadow_queue(const job *j)
{
    return (scb_queue){j->shadow_rays, &j->counts[SHADOW_COUNT(j->wave.bounce)], path_count(j)};
}

static uint pixel_of(const job *j, uint slot)
{
    return j->wave.first_pixel + slot / j->wave.sample_count;
}

static sampler sampler_of(const job *j, uint slot, uint stream)
{
    return start_sampler(pixel_of(j, slot), j->wave.first_sample + slot % j->wave.sample_count,
                         stream);
}
