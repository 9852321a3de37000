/* How much an interface reflects, and how that depends on the wavelength. */
#ifndef SCB_SHADING_FRESNEL_CL
#define SCB_SHADING_FRESNEL_CL

#include "shading/material.cl"

/* Reflectance, head on and at grazing incidence. */
typedef struct scb_reflectance {
    float3 f0;
    float3 f90;
} scb_reflectance;

/* Schlick's share of f90. */
SCB_INLINE float scb_grazing(float cosine)
{
    float slant = max(1 - cosine, 0.0f);
    return slant * slant * (slant * slant) * slant;
}

SCB_INLINE float3 scb_mix_reflectance(const scb_reflectance *r, float grazing)
{
    return r->f0 + (r->f90 - r->f0) * grazing;
}

/* `eta` is the index on the far side over that on the near side, here and below. */
SCB_INLINE float scb_head_on(float eta)
{
    float amplitude = (eta - 1) / (eta + 1);
    return amplitude * amplitude;
}

/* By Snell's law; 0 under total reflection. */
SCB_INLINE float scb_refracted_cosine(float cosine, float eta)
{
    return sqrt(max(1 - (1 - cosine * cosine) / (eta * eta), 0.0f));
}

/* Fresnel's equations, for unpolarised light. */
SCB_INLINE float scb_dielectric_fresnel(float cosine, float eta)
{
    float outer = max(cosine, 0x1p-20f), inner = scb_refracted_cosine(outer, eta);
    float2 amplitudes = (float2)(outer - eta * inner, eta * outer - inner) /
                        (float2)(outer + eta * inner, eta * outer + inner);
    return 0.5f * dot(amplitudes, amplitudes);
}

/* The linear RGB of the spectrum cos(2 pi path / wavelength), for a path in micrometres. Four
 * Gaussians in the wavenumber stand for the CIE's three curves, so the integrals are closed. */
SCB_INLINE float3 scb_interference(float path)
{
    const float4 weights = (float4)(0.8462f, 1, 1, 0.1538f);
    const float4 centres = (float4)(1.6810f, 1.7953f, 2.2084f, 2.2399f);
    const float4 variances = (float4)(0.0043278f, 0.0093046f, 0.0066121f, 0.0045282f);
    float phase = 2 * M_PI_F * min(path, 20.0f);
    float4 lobes = weights * native_cos(centres * phase) * native_exp(-variances * phase * phase);
    /* Scaled so that a flat spectrum is sRGB's white. */
    float3 xyz = (float3)(0.9505f * (lobes.x + lobes.w), lobes.y, 1.089f * lobes.z);
    return (float3)(dot((float3)(3.2406f, -1.5372f, -0.4986f), xyz),
                    dot((float3)(-0.9689f, 1.8758f, 0.0415f), xyz),
                    dot((float3)(0.0557f, -0.2040f, 1.0570f), xyz));
}

/* The reflectance of a base under the shading's thin film: the first terms of Airy's sum, after
 * Belcour and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying
 * Iridescence", 2017. */
SCB_INLINE float3 scb_thin_film(const scb_shading *shading, float3 base_f0, float cosine)
{
    /* A film that vanishes must leave the base as it was. */
    float ior = mix(1, max(shading->iridescence_ior, 1.0f),
                    smoothstep(0.0f, 0.03f, shading->iridescence_thickness));
    float inner = scb_refracted_cosine(cosine, ior);
    float top = mix(scb_head_on(ior), 1, scb_grazing(cosine));
    float3 root = sqrt(clamp(base_f0, 0.0f, 0.9999f));
    float3 base_ior = (1 + root) / (1 - root);
    float3 amplitude = (base_ior - ior) / (base_ior + ior);
    float3 bottom = mix(amplitude * amplitude, 1, scb_grazing(inner));

    float3 round_trip = min(top * bottom, 0.9999f);
    float3 below = (1 - top) * (1 - top) * bottom / (1 - round_trip);
    /* Reflection off a denser medium flips the phase. */
    float3 step = copysign(sqrt(round_trip), amplitude);
    float path = 2 * ior * inner * shading->iridescence_thickness * 0.001f;
    float3 fringes = step * (scb_interference(path) - step * scb_interference(2 * path));
    return clamp(top + below - 2 * (below - (1 - top)) * fringes, 0.0f, 1.0f);
}

/* Dispersion needs a path to keep to one wavelength: draw a `fraction` in [0, 1) once, which runs
 * from red to violet, and pass it at each surface. This sets the index of refraction. */
SCB_INLINE void scb_disperse(scb_shading *shading, float fraction)
{
    /* Cauchy's equation through the d line, with an Abbe number of 20 / dispersion. */
    float micrometres = mix(0.67f, 0.42f, fraction);
    float shift = 0.523655f / (micrometres * micrometres) - 1.5168f;
    shading->ior = max(shading->ior + (shading->ior - 1) * shading->dispersion / 20 * shift, 1.0f);
}

/* The colour of that wavelength, by which to multiply the path once. Its mean is white. */
SCB_INLINE float3 scb_dispersed_colour(float fraction)
{
    float red = clamp(3 * (0.5f - fraction), 0.0f, 1.0f);
    float blue = clamp(3 * (fraction - 0.5f), 0.0f, 1.0f);
    return 3 * (float3)(red, 1 - red - blue, blue);
}

#endif
