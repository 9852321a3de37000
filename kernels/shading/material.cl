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
                                 float footprint)
{
    if (texture_row == SCB_NONE)
        return 1;
    scb_texture texture = scb_get_texture(scene, texture_row);
    float uv_area = 0.5f * fabs(scb_cross2(scb_uv_edge(surface, &texture, 0),
                                           scb_uv_edge(surface, &texture, 1)));
    float width = footprint > 0 ? footprint * sqrt(uv_area / max(surface->area, FLT_MIN)) : 0;
    float2 uv = texture.uv_set == 0 ? surface->uv[0] : surface->uv[1];
    return scb_sample_texture(scene, &texture, uv, width);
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

SCB_INLINE float3 scb_apply_normal_map(scb_scene scene, const scb_surface *surface,
                                       const scb_material *material, float3 texel)
{
    float3 normal = surface->shading_normal;
    float4 tangent = surface->tangent;
    if (tangent.w == 0) {
        scb_texture texture = scb_get_texture(scene, material->textures[SCB_MAP_NORMAL]);
        tangent = scb_derive_tangent(surface, &texture);
    }
    float3 right = scb_unit_or(tangent.xyz - normal * dot(normal, tangent.xyz), 0);
    float3 up = cross(normal, right) * tangent.w;
    float3 bend = 2 * texel - 1;
    return scb_unit_or((right * bend.x + up * bend.y) * material->normal_scale + normal * bend.z,
                       normal);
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
        shading->normal = scb_apply_normal_map(scene, surface, material, texel.xyz);
    } else if (slot == SCB_MAP_EMISSION) {
        shading->emission *= texel.xyz;
    } else if (slot == SCB_MAP_OCCLUSION) {
        shading->occlusion = mix(1, texel.x, material->occlusion_strength);
    } else if (slot == SCB_MAP_TRANSMISSION) {
        shading->transmission *= texel.x;
    }
}

#define SCB_ALL_MAPS ((1U << SCB_MAP_COUNT) - 1)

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
                           .flags = material.flags};
#pragma unroll
    for (uint slot = 0; slot < SCB_MAP_COUNT; slot++)
        if (material.textures[slot] == SCB_NONE)
            maps &= ~(1U << slot);
    /* One copy of the sampler serves every slot, which keeps kernels small and lanes together. */
    while (maps != 0) {
        uint slot = 31 - clz(maps);
        maps ^= 1U << slot;
        uint texture = SCB_NONE;
#pragma unroll
        for (uint i = 0; i < SCB_MAP_COUNT; i++)
            texture = i == slot ? material.textures[i] : texture;
        /* A mask must agree with scb_is_cut_out, which has no footprint. */
        bool is_mask = slot == SCB_MAP_BASE_COLOUR && material.alpha_mode == SCB_ALPHA_MASK;
        float4 texel = scb_sample_map(scene, surface, texture, is_mask ? 0 : footprint);
        scb_apply_map(scene, surface, &material, slot, texel, &shading);
    }
    if (material.alpha_mode != SCB_ALPHA_BLEND)
        shading.alpha =
            material.alpha_mode == SCB_ALPHA_MASK && shading.alpha < material.alpha_cutoff ? 0 : 1;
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
