/* All of a scene's light as one source, and the weights that combine its samples with a BSDF's.
 * Each light is as likely to be picked as any other, and as the emissive triangles together. */
#ifndef SCB_SHADING_ALL_LIGHTS_CL
#define SCB_SHADING_ALL_LIGHTS_CL

#include "shading/light.cl"

enum {
    SCB_LIGHTS_PUNCTUAL = 1,
    SCB_LIGHTS_ENVIRONMENTS = 2,
    SCB_LIGHTS_IMAGES = 4, /* Some environment has one. */
    SCB_LIGHTS_EMITTERS = 8,
    SCB_LIGHTS_TEXTURES = 16, /* Some emitter has one for its emission or its alpha. */
    SCB_LIGHTS_ALL = 31
};

/* The chance that scb_sample_lights picks a given light, or the emissive triangles. */
SCB_INLINE float scb_light_chance(scb_scene scene)
{
    scb_scene_record record = scb_get_scene(scene);
    return 1 / (float)max(record.light_count + (record.emitter_count > 0), 1U);
}

/* scb_sample_lights for a scene that has only the SCB_LIGHTS_* in `kinds`. With a constant, the
 * code for the others is left out. */
SCB_INLINE bool scb_sample_light_kinds(scb_scene scene, uint kinds, float3 point, uint pick,
                                       float2 random, scb_light_sample *sample)
{
    scb_scene_record record = scb_get_scene(scene);
    uint count = record.light_count + (record.emitter_count > 0);
    uint source = mul_hi(pick, count);
    bool shines = false;
    if ((kinds & (SCB_LIGHTS_PUNCTUAL | SCB_LIGHTS_ENVIRONMENTS)) && source < record.light_count) {
        scb_light light = scb_get_light(scene, record.first_light + source);
        light.kind = kinds & SCB_LIGHTS_PUNCTUAL ? light.kind : SCB_LIGHT_ENVIRONMENT;
        light.image = kinds & SCB_LIGHTS_IMAGES ? light.image : SCB_NONE;
        shines = scb_sample_light(scene, &light, point, pick * count, random, sample);
    } else if (kinds & SCB_LIGHTS_EMITTERS) {
        uint maps = kinds & SCB_LIGHTS_TEXTURES ? SCB_ALL_MAPS : 0;
        shines = scb_sample_emitter_maps(scene, point, pick * count, random, maps, sample);
    }
    if (shines)
        sample->pdf *= scb_light_chance(scene);
    return shines;
}

/* Picks a light of any kind, and a direction to it. The pdf includes the chance of that light.
 * False if the sample sends nothing to `point`. */
SCB_INLINE bool scb_sample_lights(scb_scene scene, float3 point, uint pick, float2 random,
                                  scb_light_sample *sample)
{
    return scb_sample_light_kinds(scene, SCB_LIGHTS_ALL, point, pick, random, sample);
}

/* Veach's power heuristic: the weight of a sample that another strategy could have made too. */
SCB_INLINE float scb_mis_weight(float pdf, float other_pdf)
{
    float ratio = min(other_pdf / pdf, 0x1p40f);
    return 1 / (1 + ratio * ratio);
}

/* The radiance of a sample over its pdf, weighted against the BSDF's density in its direction. */
SCB_INLINE float3 scb_weighted_light(const scb_light_sample *sample, float bsdf_pdf)
{
    float weight = sample->is_punctual ? 1 : scb_mis_weight(sample->pdf, bsdf_pdf);
    return sample->radiance * (weight / sample->pdf);
}

/* The emission that a ray of unit direction meets at a hit. `bsdf_pdf` is the density of that
 * direction, or 0 if no light was sampled at the ray's origin, as for a camera's ray. */
SCB_INLINE float3 scb_weighted_emission(scb_scene scene, scb_ray ray, const scb_hit *hit,
                                        const scb_surface *surface, const scb_shading *shading,
                                        float bsdf_pdf)
{
    float3 radiance = scb_emitted(surface, shading, -vload3(0, ray.direction));
    if (!(bsdf_pdf > 0 && scb_largest(radiance) > 0))
        return radiance;
    float pdf = scb_emitter_pdf(scene, vload3(0, ray.origin), hit, surface);
    return radiance * scb_mis_weight(bsdf_pdf, pdf * scb_light_chance(scene));
}

/* The same from one environment light, for a ray that hits nothing. */
SCB_INLINE float3 scb_weighted_environment(scb_scene scene, const scb_light *light,
                                           float3 direction, float bsdf_pdf)
{
    float weight = 1;
    if (bsdf_pdf > 0)
        weight = scb_mis_weight(bsdf_pdf, scb_environment_pdf(scene, light, direction) *
                                              scb_light_chance(scene));
    return weight * scb_environment_radiance(scene, light, direction,
                                             bsdf_pdf > 0 ? SCB_FILTER_NEAREST : SCB_FILTER_LINEAR);
}

#endif
