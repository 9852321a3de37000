/* The light: either the studio's sky and sun, or the scene's own. In the studio, emissive triangles
 * still glow but are not sampled. */

#define SUN_IRRADIANCE ((float3)(1.9f, 1.8f, 1.7f))
#define SUN_RADIUS 0.06f

#define LIGHT_KINDS                                                                                \
    (HAS_PUNCTUAL_LIGHTS * SCB_LIGHTS_PUNCTUAL | HAS_ENVIRONMENTS * SCB_LIGHTS_ENVIRONMENTS |      \
     HAS_ENVIRONMENT_IMAGES * SCB_LIGHTS_IMAGES | HAS_EMITTERS * SCB_LIGHTS_EMITTERS |             \
     HAS_EMITTER_TEXTURES * SCB_LIGHTS_TEXTURES)

SCB_INLINE bool pick_light(scb_scene scene, const render_frame *frame, float3 point, uint pick,
                           float2 random, scb_light_sample *sample)
{
    if (!frame->studio)
        return LIGHT_KINDS ? scb_sample_light_kinds(scene, LIGHT_KINDS, point, pick, random, sample)
                           : false;
    float3 blur = (float3)(scb_turn(random.x), 2 * random.y - 1) * SUN_RADIUS;
    *sample = (scb_light_sample){.direction = normalize(vload3(0, frame->sun) + blur),
                                 .radiance = SUN_IRRADIANCE,
                                 .pdf = 1,
                                 .is_punctual = true,
                                 .is_distant = true};
    return true;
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
    if (!HAS_ENVIRONMENTS)
        return 0;
    float3 sum = 0;
    uint end = scb_get_scene(scene).first_light + scb_get_scene(scene).light_count;
    for (uint row = frame->environment; row < end; row++) {
        scb_light light = scb_get_light(scene, row);
        light.image = HAS_ENVIRONMENT_IMAGES ? light.image : SCB_NONE;
        if (light.kind == SCB_LIGHT_ENVIRONMENT)
            sum += scb_weighted_environment(scene, &light, direction, pdf);
    }
    return sum;
}

/* The studio's light gets in wherever it would be kept from what the camera sees: a ray is taken
 * to be in the open once it has crossed the path's cut or gone the frame's sky_distance. */
static scb_ray open_to_studio(const job *j, uint slot, scb_ray ray)
{
    if (j->frame->studio && j->frame->culls) {
        float4 cut = load(&j->cuts[slot]);
        float approach = dot(cut.xyz, vload3(0, ray.direction));
        if (approach > 0)
            ray.tmax =
                min(ray.tmax, -0.99f * dot(cut, (float4)(vload3(0, ray.origin), 1)) / approach);
    }
    ray.tmax = min(ray.tmax, j->frame->sky_distance);
    return ray;
}
