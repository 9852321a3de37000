/* Holes that alpha-mask materials cut. The traversal asks about each candidate hit, so this
 * reads no more than it must. */
#ifndef SCB_SHADING_CUT_OUT_CL
#define SCB_SHADING_CUT_OUT_CL

#include "primitives/triangle.cl"
#include "shading/texture.cl"

/* A material's row; for SCB_NONE, a light grey that is neither metal nor shiny. */
SCB_INLINE scb_material scb_get_material(scb_scene scene, uint row)
{
    scb_material material = {
        .flags = SCB_MATERIAL_DOUBLE_SIDED,
        .base_colour = {0.8f, 0.8f, 0.8f, 1},
        .roughness = 1,
        .ior = 1.5f,
        .textures = {SCB_NONE, SCB_NONE, SCB_NONE, SCB_NONE, SCB_NONE, SCB_NONE}};
    if (row != SCB_NONE)
        SCB_READ_ROW(scene, SCB_TABLE_MATERIALS, row, &material);
    return material;
}

/* The base colour's alpha: factor times texture, at the finest level, times vertex alpha. */
SCB_INLINE float scb_hit_alpha(scb_scene scene, const scb_hit *hit, const scb_mesh *mesh,
                               const scb_material *material)
{
    float alpha = material->base_colour[3] * scb_vertex_colour(scene, mesh, hit).w;
    if (material->textures[SCB_MAP_BASE_COLOUR] == SCB_NONE)
        return alpha;
    scb_texture texture = scb_get_texture(scene, material->textures[SCB_MAP_BASE_COLOUR]);
    float2 uvs[3];
    scb_triangle_uvs(scene, mesh, hit->triangle, texture.uv_set, uvs);
    return alpha * scb_sample_texture_level(scene, &texture, SCB_INTERPOLATE(uvs, hit), 0).w;
}

SCB_KERNEL_BODY bool scb_is_cut_out(scb_scene scene, const scb_hit *hit)
{
    scb_hit_info info;
    if (!scb_resolve_hit(scene, hit, &info))
        return false;
    scb_material material = scb_get_material(scene, info.material);
    return material.alpha_mode == SCB_ALPHA_MASK &&
           scb_hit_alpha(scene, hit, &info.mesh, &material) < material.alpha_cutoff;
}

#endif
