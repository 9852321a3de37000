/* The light: either the studio's sky and sun, or the scene's own. Its lights, and its emissive
 * triangles together, are one list to pick from evenly. In the studio, emissive triangles still
 * glow but are not sampled. */

#define SUN_IRRADIANCE ((float3)(1.9f, 1.8f, 1.7f))
#define SUN_RADIUS 0.06f

static uint source_count(scb_scene scene)
{
    return scb_get_scene(scene).light_count + (scb_get_scene(scene).emitter_count > 0);
}

/* Veach's power heuristic: the weight of a sample that another strategy could have made too. */
static float mis_weight(float pdf, float other_pdf)
{
    float ratio = min(other_pdf / pdf, 0x1p40f);
    return 1 / (1 + ratio * ratio);
}

SCB_INLINE bool pick_light(scb_scene scene, const render_frame *frame, float3 point, uint pick,
                           float2 random, scb_light_sample *sample)
{
    if (frame->studio) {
        float3 blur = (float3)(turn(random.x), 2 * random.y - 1) * SUN_RADIUS;
        *sample = (scb_light_sample){.direction = normalize(vload3(0, frame->sun) + blur),
                                     .radiance = SUN_IRRADIANCE,
                                     .pdf = 1,
                                     .is_punctual = true,
                                     .is_distant = true};
        return true;
    }
    uint count = source_count(scene);
    uint source = mul_hi(pick, count);
    bool shines;
    if (source < scb_get_scene(scene).light_count) {
        scb_light light = scb_get_light(scene, scb_get_scene(scene).first_light + source);
        shines = scb_sample_light(scene, &light, point, pick * count, random, sample);
    } else {
        shines = scb_sample_emitters(scene, point, pick * count, random, sample);
    }
    if (shines)
        sample->pdf /= (float)count;
    return shines;
}

/* What a ray that hits nothing brings. `pdf` is that of its direction, or 0 if no light sample
 * competed with it. */
SCB_INLINE float3 background(scb_scene scene, const render_frame *frame, float3 direction,
                             float pdf)
{
    if (frame->studio) {
        float height = smoothstep(-0.6f, 0.6f, dot(direction, vload3(0, frame->up)));
        return mix((float3)(0.1f, 0.1f, 0.105f), (float3)(0.46f, 0.5f, 0.57f), height);
    }
    float3 sum = 0;
    uint end = scb_get_scene(scene).first_light + scb_get_scene(scene).light_count;
    for (uint row = frame->environment; row < end; row++) {
        scb_light light = scb_get_light(scene, row);
        if (light.kind != SCB_LIGHT_ENVIRONMENT)
            continue;
        float weight = 1;
        if (pdf > 0)
            weight = mis_weight(pdf, scb_environment_pdf(scene, &light, direction) /
                                         (float)source_count(scene));
        sum += weight * scb_environment_radiance(scene, &light, direction,
                                                 pdf > 0 ? SCB_FILTER_NEAREST : SCB_FILTER_LINEAR);
    }
    return sum;
}
