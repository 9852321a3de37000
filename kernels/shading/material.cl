/* A material's values at a point of a surface. */
#ifndef SCB_SHADING_MATERIAL_CL
#define SCB_SHADING_MATERIAL_CL

#include "shading/cut_out.cl"
#include "shading/surface.cl"

/* Factors, textures and vertex colour, multiplied as glTF says. */
typedef struct scb_shading {
    float3 base_colour;
    float3 emission; /* Radiance; scb_emitted says on which sides. */
    float3 normal;   /* The unit shading normal, bent by the normal map. */
    float alpha;     /* Coverage: 1 if opaque, 0 or 1 under a mask. */
    float metallic;
    float roughness;
    float transmission;
    float ior;
    float occlusion;
    uint flags; /* SCB_MATERIAL_* */

    /* The material's parameters. Without SCB_FEATURE_LAYERS they are constants. */
    float3 clearcoat_normal;
    float3 sheen_colour;
    float3 specular_colour;
    float3 absorption; /* A path of length d within the solid keeps exp(-absorption * d). */
    float3 anisotropy_direction; /* Of more roughness: unit, across `normal`. 0 if isotropic. */
    float3 diffuse_transmission_colour;
    float clearcoat;
    float clearcoat_roughness;
    float sheen_roughness;
    float specular;
    float thickness; /* In the mesh's units; for renderers that do not trace the solid. */
    float iridescence;
    float iridescence_ior;
    float iridescence_thickness; /* Nanometres. */
    float anisotropy;
    float dispersion; /* 20 over the Abbe number. */
    float diffuse_transmission;
} scb_shading;

/* How the UVs of a texture's set change along the triangle's edge 0 or 1. */
SCB_INLINE float2 scb_uv_edge(const scb_surface *surface, const scb_texture *texture, uint edge)
{
    return texture->uv_set == 0 ? surface->uv_edges[0][edge] : surface->uv_edges[1][edge];
}

SCB_INLINE float scb_cross2(float2 a, float2 b)
{
    return a.x * b.y - a.y * b.x;
}

/* Samples the texture in one of a material's slots; white if there is none. `footprint` is the
 * width of the ray's cone on the surface in scene units; 0 gives the finest level. */
SCB_INLINE float4 scb_sample_map(scb_scene scene, const scb_surface *surface, uint texture_row,
                                 float footprint, bool blends)
{
    if (texture_row == SCB_NONE)
        return 1;
    scb_texture texture = scb_get_texture(scene, texture_row);
    float uv_area = 0.5f * fabs(scb_cross2(scb_uv_edge(surface, &texture, 0),
                                           scb_uv_edge(surface, &texture, 1)));
    float width = footprint > 0 ? footprint * sqrt(uv_area / max(surface->area, FLT_MIN)) : 0;
    float2 uv = texture.uv_set == 0 ? surface->uv[0] : surface->uv[1];
    return scb_sample_levels(scene, &texture, uv, scb_texture_level(scene, &texture, width),
                             blends);
}

/* The direction of the image's rows on the surface, with the sign that makes the bitangent
 * point up the image, which is against v. */
SCB_INLINE float4 scb_derive_tangent(const scb_surface *surface, const scb_texture *texture)
{
    float2 first = scb_transform_uv(texture, scb_uv_edge(surface, texture, 0), 0);
    float2 second = scb_transform_uv(texture, scb_uv_edge(surface, texture, 1), 0);
    float winding = sign(scb_cross2(first, second));
    float3 right = (surface->edges[0] * second.y - surface->edges[1] * first.y) * winding;
    float3 up = (surface->edges[0] * second.x - surface->edges[1] * first.x) * winding;
    right = scb_unit_or(right, 0);
    return (float4)(right, sign(dot(cross(surface->shading_normal, right), up)));
}

/* The vertices' tangent, or else that of a texture, or else that of the first UV set. */
SCB_INLINE float4 scb_tangent_for(scb_scene scene, const scb_surface *surface, uint texture_row)
{
    if (surface->tangent.w != 0)
        return surface->tangent;
    scb_texture texture = {.transform = {{1, 0, 0}, {0, 1, 0}}};
    if (texture_row != SCB_NONE)
        texture = scb_get_texture(scene, texture_row);
    return scb_derive_tangent(surface, &texture);
}

/* x along the tangent and y along the bitangent, both made perpendicular to `normal`. */
SCB_INLINE float3 scb_along_tangents(float4 tangent, float3 normal, float2 amounts)
{
    float3 right = scb_unit_or(tangent.xyz - normal * dot(normal, tangent.xyz), 0);
    return right * amounts.x + cross(normal, right) * (tangent.w * amounts.y);
}

SCB_INLINE float3 scb_apply_normal_map(scb_scene scene, const scb_surface *surface,
                                       uint texture_row, float scale, float3 texel)
{
    float3 normal = surface->shading_normal;
    float3 bend = 2 * texel - 1;
    float3 across =
        scb_along_tangents(scb_tangent_for(scene, surface, texture_row), normal, bend.xy);
    return scb_unit_or(across * scale + normal * bend.z, normal);
}

/* Multiplies the values that a slot's texture feeds. */
SCB_INLINE void scb_apply_map(scb_scene scene, const scb_surface *surface,
                              const scb_material *material, uint slot, float4 texel,
                              scb_shading *shading)
{
    if (slot == SCB_MAP_BASE_COLOUR) {
        shading->base_colour *= texel.xyz;
        shading->alpha *= texel.w;
    } else if (slot == SCB_MAP_METALLIC_ROUGHNESS) {
        shading->roughness *= texel.y;
        shading->metallic *= texel.z;
    } else if (slot == SCB_MAP_NORMAL) {
        shading->normal = scb_apply_normal_map(scene, surface, material->textures[SCB_MAP_NORMAL],
                                               material->normal_scale, texel.xyz);
    } else if (slot == SCB_MAP_EMISSION) {
        shading->emission *= texel.xyz;
    } else if (slot == SCB_MAP_OCCLUSION) {
        shading->occlusion = mix(1, texel.x, material->occlusion_strength);
    } else if (slot == SCB_MAP_TRANSMISSION) {
        shading->transmission *= texel.x;
    }
}

#if SCB_HAS(LAYERS)
#include "shading/material_parameters.cl"
#endif

/* In a set of maps, stands for all the parameters with their textures. */
#define SCB_PARAMETER_MAPS (1U << SCB_MAP_COUNT)
#define SCB_ALL_MAPS (2 * SCB_PARAMETER_MAPS - 1)
/* In a set of maps: read the nearest mip level alone, which is half the work. With the footprint
 * scaled by exp2(u - 0.5) for a uniform u, the mean is still the blend of two levels. */
#define SCB_NEAREST_LEVEL (2 * SCB_PARAMETER_MAPS)

/* scb_evaluate_material with only the textures whose bit, 1 << SCB_MAP_*, is in `maps`. */
SCB_INLINE scb_shading scb_evaluate_maps(scb_scene scene, const scb_surface *surface,
                                         float footprint, uint maps)
{
    scb_material material = scb_get_material(scene, surface->material);
    scb_shading shading = {.base_colour = vload3(0, material.base_colour) * surface->colour.xyz,
                           .emission = vload3(0, material.emission) * material.emission_strength,
                           .normal = surface->shading_normal,
                           .alpha = material.base_colour[3] * surface->colour.w,
                           .metallic = material.metallic,
                           .roughness = material.roughness,
                           .transmission = material.transmission,
                           .ior = material.ior,
                           .occlusion = 1,
                           .flags = material.flags,
                           .clearcoat_normal = surface->shading_normal,
                           .specular_colour = (float3)1,
                           .diffuse_transmission_colour = (float3)1,
                           .specular = 1,
                           .iridescence_ior = 1.3f,
                           .iridescence_thickness = 400};
    uint slots = maps & (SCB_PARAMETER_MAPS - 1);
#pragma unroll
    for (uint slot = 0; slot < SCB_MAP_COUNT; slot++)
        if (material.textures[slot] == SCB_NONE)
            slots &= ~(1U << slot);
    /* One copy of the sampler serves every slot, which keeps kernels small and lanes together. */
    while (slots != 0) {
        uint slot = 31 - clz(slots);
        slots ^= 1U << slot;
        uint texture = SCB_NONE;
#pragma unroll
        for (uint i = 0; i < SCB_MAP_COUNT; i++)
            texture = i == slot ? material.textures[i] : texture;
        /* A mask must agree with scb_is_cut_out, which has no footprint. */
        bool is_mask = slot == SCB_MAP_BASE_COLOUR && material.alpha_mode == SCB_ALPHA_MASK;
        float4 texel = scb_sample_map(scene, surface, texture, is_mask ? 0 : footprint,
                                      !(maps & SCB_NEAREST_LEVEL));
        scb_apply_map(scene, surface, &material, slot, texel, &shading);
    }
    if (material.alpha_mode != SCB_ALPHA_BLEND)
        shading.alpha =
            material.alpha_mode == SCB_ALPHA_MASK && shading.alpha < material.alpha_cutoff ? 0 : 1;
#if SCB_HAS(LAYERS)
    if (material.flags & SCB_MATERIAL_UNLIT) {
        shading.emission *= surface->colour.xyz;
        shading.specular = 0;
    }
    if (maps & SCB_PARAMETER_MAPS)
        scb_apply_parameters(scene, surface, material.textures[SCB_MAP_NORMAL], footprint,
                             !(maps & SCB_NEAREST_LEVEL), &shading);
#endif
    return shading;
}

/* `footprint` is as for scb_sample_map. */
SCB_INLINE scb_shading scb_evaluate_material(scb_scene scene, const scb_surface *surface,
                                             float footprint)
{
    return scb_evaluate_maps(scene, surface, footprint, SCB_ALL_MAPS);
}

/* The radiance that leaves along `direction`. Only a double-sided material glows at the back. */
SCB_INLINE float3 scb_emitted(const scb_surface *surface, const scb_shading *shading,
                              float3 direction)
{
    bool glows = (shading->flags & SCB_MATERIAL_DOUBLE_SIDED) ||
                 dot(surface->geometric_normal, direction) > 0;
    return glows ? shading->emission : (float3)0;
}

#endif
