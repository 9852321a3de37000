/* How a glTF material scatters light. Directions are unit, in scene space, and point away from the
 * surface.
 *
 * From the top: clear coat, sheen, then a mix of metal, opaque dielectric and glass. Each layer
 * passes down what it does not reflect towards the viewer, so a white material neither gains nor
 * loses energy. A lobe that is constantly absent leaves no code. */
#ifndef SCB_SHADING_BSDF_CL
#define SCB_SHADING_BSDF_CL

#include "shading/glass.cl"

#define SCB_COAT_F0 0.04f
/* A shading normal is tilted until the view, and its reflection, clear the horizon by this. */
#define SCB_MIN_COSINE 0.01f

enum {
    SCB_LOBE_DIFFUSE,
    SCB_LOBE_GLOSS,
    SCB_LOBE_COAT,
    SCB_LOBE_SHEEN,
    SCB_LOBE_TRANSLUCENT,
    SCB_LOBE_GLASS, /* Last, for scb_passing_chance. */
    SCB_LOBE_COUNT
};

/* The fields are private. Colours and weights include what the layers above let through. */
typedef struct scb_bsdf {
    float3 view;
    float3 outward; /* The geometric normal on the viewer's side. */
    scb_ggx ggx;
    scb_ggx coat_ggx;
    scb_reflectance gloss;
    scb_glass glass;
    float3 diffuse;
    float3 translucent;
    float3 sheen;
    float sheen_roughness;
    float glass_weight;
    float coat_weight;
    float chances[SCB_LOBE_COUNT];
} scb_bsdf;

typedef struct scb_bsdf_sample {
    float3 direction;
    float3 weight; /* The BSDF times the cosine, over the pdf. */
    float pdf;     /* Per solid angle. */
} scb_bsdf_sample;

/* Near an outline, or on a strong bump, a shading normal would mirror the view into the surface.
 * This gives the normal that mirrors it just above. */
SCB_INLINE float3 scb_usable_normal(float3 normal, float3 view, float3 outward)
{
    normal = dot(normal, outward) < 0 ? -normal : normal;
    float3 reflection = scb_reflect(view, normal);
    float lack = min(0.5f * dot(view, outward), SCB_MIN_COSINE) - dot(reflection, outward);
    if (lack > 0)
        normal = scb_unit_or(view + scb_normalise(reflection + lack * outward), outward);
    lack = SCB_MIN_COSINE - dot(normal, view);
    return lack > 0 ? scb_normalise(normal + lack * view) : normal;
}

/* This and the next give the share of the light that reaches the layers below. */
SCB_INLINE float scb_add_coat(scb_bsdf *bsdf, const scb_shading *shading)
{
    if (!(shading->clearcoat > 0))
        return 1;
    float3 normal = scb_usable_normal(shading->clearcoat_normal, bsdf->view, bsdf->outward);
    bsdf->coat_ggx = scb_make_ggx(normal, bsdf->view, shading->clearcoat_roughness, 0, 0);
    bsdf->coat_weight = min(shading->clearcoat, 1.0f);
    scb_ggx_means means = scb_integrate_ggx(&bsdf->coat_ggx);
    float albedo = bsdf->coat_weight * means.albedo * mix(SCB_COAT_F0, 1, means.grazing);
    bsdf->chances[SCB_LOBE_COAT] = albedo;
    return 1 - albedo;
}

SCB_INLINE float scb_add_sheen(scb_bsdf *bsdf, const scb_shading *shading, float share)
{
    if (!(scb_largest(shading->sheen_colour) > 0))
        return share;
    bsdf->sheen_roughness = clamp(shading->sheen_roughness, SCB_MIN_SHEEN_ROUGHNESS, 1.0f);
    float albedo = scb_largest(shading->sheen_colour) *
                   scb_sheen_albedo(bsdf->ggx.view_cosine, bsdf->sheen_roughness);
    bsdf->sheen = shading->sheen_colour * (share / max(albedo, 1.0f));
    bsdf->chances[SCB_LOBE_SHEEN] = share * clamp(albedo, 0.01f, 1.0f);
    return share * max(1 - albedo, 0.0f);
}

/* A film's colour is taken at the viewer's angle to the normal, for all facets. */
SCB_INLINE scb_reflectance scb_under_film(const scb_bsdf *bsdf, const scb_shading *shading,
                                          scb_reflectance base)
{
    if (!(shading->iridescence > 0 && shading->iridescence_thickness > 0))
        return base;
    float3 film = scb_thin_film(shading, base.f0, bsdf->ggx.view_cosine);
    return (scb_reflectance){mix(base.f0, film, shading->iridescence),
                             mix(base.f90, film, shading->iridescence)};
}

SCB_INLINE scb_reflectance scb_dielectric_reflectance(const scb_shading *shading)
{
    float head_on = scb_head_on(shading->ior);
    /* An index of 1 is no interface, so it does not reflect at grazing incidence either. */
    return (scb_reflectance){min(head_on * shading->specular_colour, 1.0f) * shading->specular,
                             (float3)(min(50 * head_on, 1.0f) * shading->specular)};
}

SCB_INLINE void scb_add_base(scb_bsdf *bsdf, const scb_shading *shading, float share,
                             bool is_behind)
{
    scb_reflectance metal =
        scb_under_film(bsdf, shading, (scb_reflectance){shading->base_colour, (float3)1});
    scb_reflectance dielectric = scb_under_film(bsdf, shading, scb_dielectric_reflectance(shading));
    float metal_weight = share * shading->metallic;
    float opaque_weight = share - metal_weight;
    if (shading->transmission > 0) {
        bool is_solid = shading->flags & SCB_MATERIAL_SOLID;
        float ior = clamp(shading->ior, SCB_MIN_IOR, 1000.0f);
        bsdf->glass = (scb_glass){dielectric, shading->base_colour,
                                  is_solid && is_behind ? 1 / ior : ior, is_solid};
        bsdf->chances[SCB_LOBE_GLASS] = bsdf->glass_weight = opaque_weight * shading->transmission;
        opaque_weight -= bsdf->glass_weight;
    }
    bsdf->gloss = (scb_reflectance){metal_weight * metal.f0 + opaque_weight * dielectric.f0,
                                    metal_weight * metal.f90 + opaque_weight * dielectric.f90};

    scb_ggx_means means = scb_integrate_ggx(&bsdf->ggx);
    float entering =
        opaque_weight *
        (1 - means.albedo * scb_largest(scb_mix_reflectance(&dielectric, means.grazing)));
    /* The true surface cuts a part off a cosine lobe about a shading normal; the rest makes up. */
    float gain = 2 / (1 + max(dot(bsdf->ggx.normal, bsdf->outward), 0.0f));
    if (shading->diffuse_transmission > 0) {
        bsdf->translucent = shading->diffuse_transmission_colour *
                            (gain * entering * shading->diffuse_transmission);
        bsdf->chances[SCB_LOBE_TRANSLUCENT] = scb_largest(bsdf->translucent);
        entering *= 1 - shading->diffuse_transmission;
    }
    /* What a metal's facets reflect onto one another leaves diffusely, tinted twice. */
    float3 tint = scb_mix_reflectance(&metal, means.grazing);
    bsdf->diffuse = gain * (shading->base_colour * entering +
                            tint * tint * (metal_weight * (1 - means.albedo)));
    bsdf->chances[SCB_LOBE_DIFFUSE] = scb_largest(bsdf->diffuse);
    bsdf->chances[SCB_LOBE_GLOSS] =
        means.albedo * scb_largest(scb_mix_reflectance(&bsdf->gloss, means.grazing));
}

/* The BSDF for a viewer in the unit direction `view`, on either side of the surface. */
SCB_INLINE scb_bsdf scb_make_bsdf(const scb_surface *surface, const scb_shading *shading,
                                  float3 view)
{
    bool is_behind = dot(surface->geometric_normal, view) < 0;
    scb_bsdf bsdf = {.view = view,
                     .outward = is_behind ? -surface->geometric_normal : surface->geometric_normal};
    bsdf.ggx = scb_make_ggx(scb_usable_normal(shading->normal, view, bsdf.outward), view,
                            shading->roughness, shading->anisotropy, shading->anisotropy_direction);
    float share = scb_add_sheen(&bsdf, shading, scb_add_coat(&bsdf, shading));
    scb_add_base(&bsdf, shading, share, is_behind);

    float sum = FLT_MIN;
#pragma unroll
    for (int lobe = 0; lobe < SCB_LOBE_COUNT; lobe++)
        sum += max(bsdf.chances[lobe], 0.0f);
#pragma unroll
    for (int lobe = 0; lobe < SCB_LOBE_COUNT; lobe++)
        bsdf.chances[lobe] = bsdf.chances[lobe] > 0 ? bsdf.chances[lobe] * (1 / sum) : 0;
    return bsdf;
}

/* Widens the glossy lobes to at least about this angle, in radians. It tames rare, bright samples
 * at the price of blur, and gives a point light the highlight of a lamp of that size. */
SCB_INLINE void scb_blur_bsdf(scb_bsdf *bsdf, float angle)
{
    scb_widen_ggx(&bsdf->ggx, bsdf->view, 0.5f * angle);
    if (bsdf->chances[SCB_LOBE_COAT] > 0)
        scb_widen_ggx(&bsdf->coat_ggx, bsdf->view, 0.5f * angle);
}

/* The value and, in w, the density of the lobes that only reflect. */
SCB_INLINE float4 scb_reflecting_lobes(const scb_bsdf *bsdf, float3 light)
{
    float3 facet = scb_normalise(bsdf->view + light);
    float grazing = scb_grazing(dot(facet, light));
    float cosine = max(dot(light, bsdf->ggx.normal), 0.0f);
    float4 sum = (float4)(bsdf->diffuse, bsdf->chances[SCB_LOBE_DIFFUSE]) * (cosine * M_1_PI_F);
    float3 gloss = scb_mix_reflectance(&bsdf->gloss, grazing) * scb_unshadowed(&bsdf->ggx, light);
    sum += (float4)(gloss, bsdf->chances[SCB_LOBE_GLOSS]) * scb_reflection_pdf(&bsdf->ggx, facet);
    if (bsdf->chances[SCB_LOBE_COAT] > 0) {
        float coat = bsdf->coat_weight * mix(SCB_COAT_F0, 1, grazing) *
                     scb_unshadowed(&bsdf->coat_ggx, light);
        sum += (float4)((float3)coat, bsdf->chances[SCB_LOBE_COAT]) *
               scb_reflection_pdf(&bsdf->coat_ggx, facet);
    }
    if (bsdf->chances[SCB_LOBE_SHEEN] > 0 && cosine > 0) {
        float sheen = scb_sheen(bsdf->ggx.view_cosine, cosine, dot(facet, bsdf->ggx.normal),
                                bsdf->sheen_roughness);
        sum += (float4)(bsdf->sheen * sheen, bsdf->chances[SCB_LOBE_SHEEN] * 0.5f * M_1_PI_F);
    }
    return sum;
}

/* The BSDF times the cosine, for light that arrives from the unit direction `light`. *pdf is the
 * density, per solid angle, with which scb_sample_bsdf gives that direction. */
SCB_INLINE float3 scb_evaluate_bsdf(const scb_bsdf *bsdf, float3 light, float *pdf)
{
    float4 sum = 0;
    if (dot(light, bsdf->outward) > 0)
        sum = scb_reflecting_lobes(bsdf, light);
    else if (bsdf->chances[SCB_LOBE_TRANSLUCENT] > 0)
        sum = (float4)(bsdf->translucent, bsdf->chances[SCB_LOBE_TRANSLUCENT]) *
              (max(-dot(light, bsdf->ggx.normal), 0.0f) * M_1_PI_F);
    if (bsdf->chances[SCB_LOBE_GLASS] > 0)
        sum += (float4)((float3)bsdf->glass_weight, bsdf->chances[SCB_LOBE_GLASS]) *
               scb_glass_lobe(&bsdf->glass, &bsdf->ggx, bsdf->view, bsdf->outward, light);
    *pdf = sum.w;
    return sum.xyz;
}

SCB_INLINE float scb_bsdf_pdf(const scb_bsdf *bsdf, float3 light)
{
    float pdf;
    scb_evaluate_bsdf(bsdf, light, &pdf);
    return pdf;
}

/* For a smooth surface, the chance that a sample passes through it as through glass. Those samples
 * have the highest picks. */
SCB_INLINE float scb_passing_chance(const scb_bsdf *bsdf)
{
    if (!(bsdf->chances[SCB_LOBE_GLASS] > 0))
        return 0;
    float3 reflected = scb_glass_reflectance(&bsdf->glass, bsdf->ggx.view_cosine);
    return bsdf->chances[SCB_LOBE_GLASS] * (1 - scb_largest(reflected));
}

/* Picks a lobe by *fraction, which is left uniform in [0, 1) for another choice. */
SCB_INLINE int scb_pick_lobe(const scb_bsdf *bsdf, float *fraction)
{
    int picked = SCB_LOBE_DIFFUSE;
    float start = 0, chance = 1, sum = 0;
#pragma unroll
    for (int lobe = 0; lobe < SCB_LOBE_COUNT; lobe++) {
        if (bsdf->chances[lobe] > 0 && *fraction >= sum) {
            picked = lobe;
            start = sum;
            chance = bsdf->chances[lobe];
        }
        sum += bsdf->chances[lobe];
    }
    *fraction = min((*fraction - start) / chance, 0x1.fffffep-1f);
    return picked;
}

/* Picks a direction, roughly in proportion to the BSDF times the cosine. `pick` is 32 random bits,
 * and `random` two random numbers in [0, 1). False if the light is absorbed. */
SCB_INLINE bool scb_sample_bsdf(const scb_bsdf *bsdf, uint pick, float2 random,
                                scb_bsdf_sample *sample)
{
    float fraction = (float)(pick >> 8) * 0x1p-24f;
    int lobe = scb_pick_lobe(bsdf, &fraction);
    float3 light;
    if (lobe == SCB_LOBE_GLOSS || lobe == SCB_LOBE_GLASS || lobe == SCB_LOBE_COAT) {
        scb_ggx ggx = bsdf->ggx;
        if (lobe == SCB_LOBE_COAT)
            ggx = bsdf->coat_ggx;
        float3 facet = scb_pick_facet(&ggx, bsdf->view, random);
        light = scb_reflect(bsdf->view, facet);
        if (lobe == SCB_LOBE_GLASS)
            light = scb_pick_glass_direction(&bsdf->glass, &ggx, bsdf->view, bsdf->outward, facet,
                                             fraction);
    } else {
        float cosine = lobe == SCB_LOBE_SHEEN ? 1 - random.y : sqrt(1 - random.y);
        float2 across = scb_turn(random.x) * sqrt(max(1 - cosine * cosine, 0.0f));
        light = scb_from_ggx_frame(
            &bsdf->ggx, (float3)(across, lobe == SCB_LOBE_TRANSLUCENT ? -cosine : cosine));
    }
    /* One Newton step keeps rounding from adding up along a path. */
    light *= 1.5f - 0.5f * dot(light, light);
    bool is_on_its_side =
        lobe == SCB_LOBE_GLASS || (dot(light, bsdf->outward) > 0) != (lobe == SCB_LOBE_TRANSLUCENT);
    float pdf;
    float3 value = scb_evaluate_bsdf(bsdf, light, &pdf);
    bool scatters = is_on_its_side && pdf > 0;
    *sample = (scb_bsdf_sample){light, scatters ? value * (1 / pdf) : (float3)0, pdf};
    return scatters;
}

#endif
