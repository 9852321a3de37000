/* Picking light that may reach a point: from the scene's lights and its emissive triangles.
 * `pick` is 32 random bits, and `random` two random numbers in [0, 1). */
#ifndef SCB_SHADING_LIGHT_CL
#define SCB_SHADING_LIGHT_CL

#include "shading/environment.cl"
#include "shading/material.cl"

/* The loaded scene's rows start at scb_get_scene(scene).first_light and .first_emitter. */
SCB_DEFINE_GETTER(scb_get_light, scb_light, SCB_TABLE_LIGHTS)
SCB_DEFINE_GETTER(scb_get_emitter, scb_emitter, SCB_TABLE_EMITTERS)

/* Unless it is shadowed, radiance / pdf estimates the light that arrives. */
typedef struct scb_light_sample {
    float3 direction; /* Unit, towards the light. */
    float3 radiance;  /* For a punctual light, the irradiance on a surface that faces it. */
    float3 target;    /* Where a shadow ray ends, unless the light is distant. */
    float pdf;        /* Per solid angle; 1 for a punctual light. */
    bool is_punctual; /* No ray can hit it, so MIS gives it the whole weight. */
    bool is_distant;
} scb_light_sample;

/* The falloff with distance and angle that KHR_lights_punctual recommends. */
SCB_INLINE float scb_light_falloff(const scb_light *light, float distance, float cosine)
{
    float falloff = 1 / (distance * distance);
    if (light->range > 0) {
        float part = min(distance / light->range, 1.0f);
        falloff *= 1 - part * part * part * part;
    }
    if (light->kind == SCB_LIGHT_SPOT) {
        float outer = cos(light->outer_cone_radians);
        float ramp = (cosine - outer) / max(cos(light->inner_cone_radians) - outer, 0.001f);
        ramp = clamp(ramp, 0.0f, 1.0f);
        falloff *= ramp * ramp;
    }
    return falloff;
}

/* Samples a light of any kind. False if it sends nothing to `point`. */
SCB_INLINE bool scb_sample_light(scb_scene scene, const scb_light *light, float3 point, uint pick,
                                 float2 random, scb_light_sample *sample)
{
    float3 back = scb_unit_or(scb_column(&light->to_scene, 2), (float3)(0, 0, 1));
    *sample = (scb_light_sample){.direction = back,
                                 .radiance = vload3(0, light->colour) * light->intensity,
                                 .target = scb_column(&light->to_scene, 3),
                                 .pdf = 1,
                                 .is_punctual = light->kind != SCB_LIGHT_ENVIRONMENT,
                                 .is_distant = true};
    if (light->kind == SCB_LIGHT_ENVIRONMENT) {
        sample->direction =
            scb_pick_environment_direction(scene, light, pick, random, &sample->pdf);
        sample->radiance =
            scb_environment_radiance(scene, light, sample->direction, SCB_FILTER_NEAREST);
    } else if (light->kind != SCB_LIGHT_DIRECTIONAL) {
        sample->is_distant = false;
        sample->direction = scb_unit_or(sample->target - point, 0);
        float distance = dot(sample->target - point, sample->direction);
        if (distance <= 0)
            return false;
        sample->radiance *= scb_light_falloff(light, distance, dot(sample->direction, back));
    }
    return scb_largest(sample->radiance) > 0;
}

/* From a probability spread uniformly over a triangle to a density per solid angle at `point`. */
SCB_INLINE float scb_solid_angle_pdf(float probability, const scb_surface *surface, float3 point)
{
    float3 offset = surface->position - point;
    float seen_area = surface->area * fabs(dot(surface->geometric_normal, scb_unit_or(offset, 0)));
    return seen_area > 0 ? probability * dot(offset, offset) / seen_area : 0;
}

/* The table of emitters is the file's, and does not know what was masked out or removed since. */
SCB_INLINE bool scb_was_hidden(scb_scene scene, uint placement)
{
    scb_placement_info info;
    return SCB_HAS(MOTION) ? scb_get_placement(scene, placement, &info, 0, 0) && !info.mask : false;
}

/* scb_sample_emitters with only some textures, as for scb_evaluate_maps. */
SCB_INLINE bool scb_sample_emitter_maps(scb_scene scene, float3 point, uint pick, float2 random,
                                        uint maps, scb_light_sample *sample)
{
    scb_scene_record record = scb_get_scene(scene);
    if (record.emitter_count == 0)
        return false;
    /* The product's high word is the slot, and its low word is still uniformly spread. */
    uint slot = mul_hi(pick, record.emitter_count);
    scb_emitter emitter = scb_get_emitter(scene, record.first_emitter + slot);
    if ((float)(pick * record.emitter_count >> 8) * 0x1p-24f >= emitter.threshold)
        emitter = scb_get_emitter(scene, record.first_emitter + emitter.alias);

    scb_hit hit = scb_sample_primitive(scene, emitter.placement, emitter.triangle, random);
    scb_surface surface;
    if (scb_was_hidden(scene, hit.placement) || !scb_get_surface(scene, &hit, &surface))
        return false;
    bool is_opaque = scb_get_material(scene, surface.material).alpha_mode == SCB_ALPHA_OPAQUE;
    maps &= 1U << SCB_MAP_EMISSION | (is_opaque ? 0 : 1U << SCB_MAP_BASE_COLOUR);
    scb_shading shading = scb_evaluate_maps(scene, &surface, 0, maps);

    float3 direction = scb_unit_or(surface.position - point, 0);
    *sample =
        (scb_light_sample){.direction = direction,
                           .radiance = scb_emitted(&surface, &shading, -direction) * shading.alpha,
                           .target = scb_safe_target(&surface, point),
                           .pdf = scb_solid_angle_pdf(emitter.probability, &surface, point)};
    return sample->pdf > 0 && scb_largest(sample->radiance) > 0;
}

/* Picks an emissive triangle by its power, and a uniform point on it. False if the scene has none,
 * or that point sends nothing to `point`. */
SCB_INLINE bool scb_sample_emitters(scb_scene scene, float3 point, uint pick, float2 random,
                                    scb_light_sample *sample)
{
    return scb_sample_emitter_maps(scene, point, pick, random, SCB_ALL_MAPS, sample);
}

/* The density, per solid angle at `point`, with which scb_sample_emitters picks the hit's point;
 * 0 if its triangle is no emitter. */
SCB_INLINE float scb_emitter_pdf(scb_scene scene, float3 point, const scb_hit *hit,
                                 const scb_surface *surface)
{
    scb_scene_record record = scb_get_scene(scene);
    ulong wanted = upsample(hit->placement, hit->triangle);
    for (uint low = 0, high = record.emitter_count; low < high;) {
        uint middle = low + (high - low) / 2;
        scb_emitter emitter = scb_get_emitter(scene, record.first_emitter + middle);
        ulong key = upsample(emitter.placement, emitter.triangle);
        if (key == wanted)
            return scb_solid_angle_pdf(emitter.probability, surface, point);
        if (key < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* The ray for scb_occluded, which hits neither the surface nor the emitter. */
SCB_INLINE scb_ray scb_shadow_ray(const scb_surface *surface, const scb_light_sample *sample)
{
    if (sample->is_distant)
        return scb_next_ray(surface, sample->direction);
    float3 origin = scb_safe_origin(surface, sample->direction);
    return scb_make_ray(origin, sample->target - origin, 0, 1);
}

#endif
