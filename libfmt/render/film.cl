/* The short kernels: starting a wave, adding the light of shadow rays, and summing the paths into
 * the film. Only a path's own rays touch its slot, and pixels are summed in the order of their
 * samples, so the order of the queues leaves no trace in the picture. */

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
        global tagged_vector *sums = light.w & IS_HIGHLIGHT ? seen : scattered;
        add_to(&sums[light.w & PATH_SLOT_MASK], as_float3(light.xyz));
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
