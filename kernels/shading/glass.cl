/* The lobe of a transmissive surface: GGX facets that reflect or transmit, by Fresnel's equations
 * (Walter and others, "Microfacet Models for Refraction through Rough Surfaces", 2007).
 *
 * In place of a shadowing term, light that a facet sends to the wrong side of the true surface is
 * mirrored in that surface. So neither roughness nor a shading normal loses any. */
#ifndef SCB_SHADING_GLASS_CL
#define SCB_SHADING_GLASS_CL

#include "shading/fresnel.cl"
#include "shading/microfacet.cl"

/* Nearer to 1, a refracted direction no longer tells which facet made it. */
#define SCB_MIN_IOR 1.002f

typedef struct scb_glass {
    scb_reflectance reflectance;
    float3 tint; /* Of what is transmitted. */
    float eta;
    bool is_solid;
} scb_glass;

/* Fresnel's curve, stretched between the ends that specular colour and iridescence have set. */
SCB_INLINE float3 scb_glass_reflectance(const scb_glass *glass, float cosine)
{
    if (glass->is_solid && scb_refracted_cosine(cosine, glass->eta) == 0)
        return 1;
    float head_on = scb_head_on(glass->eta);
    float rise = (scb_dielectric_fresnel(cosine, glass->eta) - head_on) / (1 - head_on);
    return scb_mix_reflectance(&glass->reflectance, max(rise, 0.0f));
}

SCB_INLINE float3 scb_mirror(float3 direction, float3 normal)
{
    return -scb_reflect(direction, normal);
}

/* The value and, in w, the density of reflection or transmission, before any mirroring. */
SCB_INLINE float4 scb_glass_term(const scb_glass *glass, const scb_ggx *ggx, float3 view,
                                 float3 light, bool transmits)
{
    bool refracts = transmits && glass->is_solid;
    /* Through a thin wall the second refraction undoes the first, which leaves a blur. */
    if (transmits && !refracts)
        light = scb_mirror(light, ggx->normal);
    float3 sum = refracts ? view + glass->eta * light : view + light;
    float3 facet = scb_normalise(refracts && glass->eta > 1 ? -sum : sum);
    float outer = dot(view, facet), inner = -dot(light, facet);
    if (outer <= 0 || (refracts && inner <= 0))
        return 0;
    float density = scb_reflection_pdf(ggx, facet);
    if (refracts)
        density *= 4 * outer * inner * glass->eta * glass->eta / dot(sum, sum);
    float3 reflected = scb_glass_reflectance(glass, outer);
    float chance = scb_largest(reflected);
    return density *
           (transmits ? (1 - chance) * (float4)(glass->tint, 1) : (float4)(reflected, chance));
}

/* `outward` is the true normal on the viewer's side. */
SCB_INLINE float4 scb_glass_lobe(const scb_glass *glass, const scb_ggx *ggx, float3 view,
                                 float3 outward, float3 light)
{
    bool transmits = dot(light, outward) < 0;
    float4 sum = 0;
#pragma unroll 1
    for (int i = 0; i < 2; i++, light = scb_mirror(light, outward))
        sum += scb_glass_term(glass, ggx, view, light, transmits);
    return sum;
}

/* `fraction`, in [0, 1), chooses between reflection and transmission at the facet. */
SCB_INLINE float3 scb_pick_glass_direction(const scb_glass *glass, const scb_ggx *ggx, float3 view,
                                           float3 outward, float3 facet, float fraction)
{
    float cosine = dot(view, facet);
    bool transmits = fraction >= scb_largest(scb_glass_reflectance(glass, cosine));
    float3 light = scb_reflect(view, facet);
    if (transmits && glass->is_solid)
        light =
            (cosine * facet - view) / glass->eta - scb_refracted_cosine(cosine, glass->eta) * facet;
    else if (transmits)
        light = scb_mirror(light, ggx->normal);
    return (dot(light, outward) < 0) == transmits ? light : scb_mirror(light, outward);
}

#endif
