/* Distributions of microfacets: GGX for gloss and glass, and Charlie for cloth. Directions are
 * unit, in scene space, and point away from the surface. */
#ifndef SCB_SHADING_MICROFACET_CL
#define SCB_SHADING_MICROFACET_CL

#include "scene/floats.cl"

/* A mirror is this narrow a lobe, so that every direction has a finite density. */
#define SCB_MIN_ALPHA 0.001f
#define SCB_MIN_SHEEN_ROUGHNESS 0.07f

/* GGX, as one viewer sees it. */
typedef struct scb_ggx {
    float3 tangent;
    float3 bitangent;
    float3 normal;
    float2 alpha; /* The widths along the first two. */
    float view_cosine;
    float view_root; /* scb_smith_root of the view. */
} scb_ggx;

/* Cheaper than scb_unit_or, for a sum of unit vectors. Zero stays zero. */
SCB_INLINE float3 scb_normalise(float3 v)
{
    return v * rsqrt(dot(v, v) + FLT_MIN);
}

/* A point of the unit circle. */
SCB_INLINE float2 scb_turn(float fraction)
{
    float angle = 2 * M_PI_F * (fraction - 0.5f);
    return (float2)(native_cos(angle), native_sin(angle));
}

SCB_INLINE float3 scb_reflect(float3 view, float3 normal)
{
    return 2 * dot(view, normal) * normal - view;
}

SCB_INLINE float3 scb_to_ggx_frame(const scb_ggx *ggx, float3 v)
{
    return (float3)(dot(v, ggx->tangent), dot(v, ggx->bitangent), dot(v, ggx->normal));
}

SCB_INLINE float3 scb_from_ggx_frame(const scb_ggx *ggx, float3 v)
{
    return v.x * ggx->tangent + v.y * ggx->bitangent + v.z * ggx->normal;
}

/* The cosine times 1 + 2 Lambda, for Smith's masking function Lambda. */
SCB_INLINE float scb_smith_root(const scb_ggx *ggx, float3 direction)
{
    float3 stretched = scb_to_ggx_frame(ggx, direction) * (float3)(ggx->alpha, 1);
    return sqrt(dot(stretched, stretched));
}

/* `anisotropy` widens the lobe towards `along`, as in KHR_materials_anisotropy. */
SCB_INLINE scb_ggx scb_make_ggx(float3 normal, float3 view, float roughness, float anisotropy,
                                float3 along)
{
    float3 across = fabs(normal.x) > fabs(normal.z) ? (float3)(-normal.y, normal.x, 0)
                                                    : (float3)(0, -normal.z, normal.y);
    float alpha = clamp(roughness * roughness, SCB_MIN_ALPHA, 1.0f);
    scb_ggx ggx = {.bitangent = scb_normalise(across),
                   .normal = normal,
                   .alpha = alpha,
                   .view_cosine = dot(view, normal)};
    if (anisotropy > 0) {
        ggx.bitangent = scb_unit_or(cross(normal, along), ggx.bitangent);
        ggx.alpha.x = mix(alpha, 1, min(anisotropy * anisotropy, 1.0f));
    }
    ggx.tangent = cross(ggx.bitangent, normal);
    ggx.view_root = scb_smith_root(&ggx, view);
    return ggx;
}

SCB_INLINE void scb_widen_ggx(scb_ggx *ggx, float3 view, float least_alpha)
{
    ggx->alpha = max(ggx->alpha, least_alpha);
    ggx->view_root = scb_smith_root(ggx, view);
}

/* Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023. */
SCB_INLINE float3 scb_pick_facet(const scb_ggx *ggx, float3 view, float2 random)
{
    float3 stretch = (float3)(ggx->alpha, 1);
    float3 centre = scb_to_ggx_frame(ggx, view) * stretch / ggx->view_root;
    float z = (1 - random.y) * (1 + centre.z) - centre.z;
    float3 on_cap = (float3)(scb_turn(random.x) * sqrt(max(1 - z * z, 0.0f)), z);
    return scb_normalise(scb_from_ggx_frame(ggx, (on_cap + centre) * stretch));
}

/* The density of the view's reflection in `facet`, if scb_pick_facet picks the facets. */
SCB_INLINE float scb_reflection_pdf(const scb_ggx *ggx, float3 facet)
{
    float3 slope = scb_to_ggx_frame(ggx, facet) / (float3)(ggx->alpha, 1);
    float spread = dot(slope, slope);
    float scale = ggx->alpha.x * ggx->alpha.y * (ggx->view_cosine + ggx->view_root);
    return slope.z > 0 ? 0.5f * M_1_PI_F / (scale * spread * spread) : 0;
}

/* The part of a visible facet's reflection that no other facet blocks: G2 over G1. */
SCB_INLINE float scb_unshadowed(const scb_ggx *ggx, float3 light)
{
    float cosine = max(dot(light, ggx->normal), 0.0f);
    return cosine * (ggx->view_cosine + ggx->view_root) /
           (cosine * ggx->view_root + ggx->view_cosine * scb_smith_root(ggx, light));
}

typedef struct scb_ggx_means {
    float albedo;  /* Of scb_unshadowed over the visible facets. */
    float grazing; /* Of Schlick's (1 - cosine) ^ 5 over that reflected light. */
} scb_ggx_means;

/* Rational fits to numerical integrals, within 0.01 and 0.02 of them. An anisotropic lobe counts as
 * a round one that masks the viewer as much, which puts its albedo within 0.05. */
SCB_INLINE scb_ggx_means scb_integrate_ggx(const scb_ggx *ggx)
{
    float a = ggx->alpha.y, c = min(ggx->view_cosine, 1.0f);
    if (ggx->alpha.x > a) {
        a = mix(a, ggx->alpha.x, 0.65f - 0.26f * a);
        c = min(a * c * rsqrt(max(ggx->view_root * ggx->view_root - c * c * (1 - a * a), FLT_MIN)),
                1.0f);
    }
    float lost = a * (a * (0.0093f + 0.0079f * a) + c * (0.1197f + a * (0.0337f + 2.0297f * a)));
    float scale = a * a * (1.0296f - 0.3375f * a) + a * c * (3.7257f * a - 0.9252f) +
                  c * c * (1 - 1.3332f * a);
    float slant = (1 - c) * (1 - c), lift = 0.0231f + c + 0.459f * a;
    return (scb_ggx_means){1 - lost / scale,
                           slant * slant * (1 - c) * lift / (lift + a * (0.324f + 8.806f * a))};
}

/* White sheen times the cosine: Estevez and Kulla's distribution with Ashikhmin's visibility, as
 * in KHR_materials_sheen. */
SCB_INLINE float scb_sheen(float view_cosine, float light_cosine, float facet_cosine,
                           float roughness)
{
    float power = 1 / (roughness * roughness);
    float sine_squared = max(1 - facet_cosine * facet_cosine, 0x1p-24f);
    float distribution = (2 + power) * exp2(0.5f * power * log2(sine_squared)) * 0.5f * M_1_PI_F;
    return distribution * light_cosine / (4 * mix(light_cosine, 1, view_cosine));
}

/* The integral of scb_sheen, which passes 1 near the horizon: a fit, within 0.03 of it. */
SCB_INLINE float scb_sheen_albedo(float c, float r)
{
    return exp(-c * (0.0117f + (1.3492f - 0.0097f / r) / r)) /
           (r * (2.7888f - 1.1308f * r) + 0.1681f * sqrt(c));
}

#endif
