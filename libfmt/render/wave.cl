/* What all kernels share, and the short ones: starting a wave, adding the light of shadow rays,
 * and summing the paths into the film. Only a path's own rays touch its slot, and pixels are summed
 * in the order of their samples, so the order of the queues leaves no trace in the picture. */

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

SCB_KERNEL_BODY void make_camera_rays(const job *j)
{
    const render_frame *frame = j->frame;
    float2 size = (float2)(frame->width, frame->height);
    bool is_survey = frame->mode >= MODE_SURVEY;
    FOR_ROWS (slot, path_count(j)) {
        uint pixel = pixel_of(j, slot);
        sampler random = sampler_of(j, slot, 0);
        float2 point = (float2)(pixel % frame->width, pixel / frame->width);
        point += is_survey ? (float2)0.5f : draw(&random);
        float2 on_lens = is_survey || frame->lens.lens_radius == 0 ? (float2)0 : draw(&random);
        scb_store_ray(
            j->rays, slot,
            scb_lens_ray(&frame->camera, &frame->lens, point / size, size.x / size.y, on_lens));
    }
}

kernel void start_paths(JOB_ARGS)
{
    for (uint i = 0; get_global_id(0) == 0 && i <= SHADOW_COUNT(frame.bounces); i++)
        counts[i] = i == RAY_COUNT(0) ? wave.pixel_count * wave.sample_count : 0;
    make_camera_rays(JOB);
}

kernel void add_lights(JOB_ARGS)
{
    global const uchar *is_shadowed = (global const uchar *)hits;
    uint count = scb_queue_length(shadow_queue(JOB));
    FOR_ROWS (row, count) {
        if (is_shadowed[row])
            continue;
        uint4 light = *(global const uint4 *)&shadow_lights[row];
        add_to(&scattered[light.w & PATH_SLOT_MASK], as_float3(light.xyz));
    }
}

static void add_three(float *sum, float4 value)
{
    vstore3(vload3(0, sum) + value.xyz, 0, sum);
}

kernel void sum_paths(JOB_ARGS)
{
    FOR_ROWS (i, wave.pixel_count) {
        film_pixel sum = {{0}};
        if (wave.first_sample > 0)
            sum = film[wave.first_pixel + i];
        for (uint slot = i * wave.sample_count; slot < (i + 1) * wave.sample_count; slot++) {
            float4 normal = load(&normals[slot]);
            add_three(sum.seen, load(&seen[slot]));
            add_three(sum.scattered, load(&scattered[slot]));
            add_three(sum.colour, load(&colours[slot]));
            add_three(sum.normal, normal);
            sum.distance += normal.w;
            sum.guide_count += colours[slot].tag;
        }
        film[wave.first_pixel + i] = sum;
    }
}
