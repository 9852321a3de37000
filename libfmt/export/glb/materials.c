/* Materials, with their textures and images. Factors are brought into glTF's ranges. */
#include "export/glb/glb.h"

#include <math.h>

static uint32_t add_image(glb_writer *glb, uint32_t id)
{
    glb_key key = glb_make_key('i', id, 0, 0);
    if (glb_recall(glb, key) != SCB_NONE)
        return glb_recall(glb, key);
    uint32_t view = glb_add_view(glb, glb->images[id].items, glb->images[id].count, 0, 0);
    json_t *image = json_pack("{sI ss}", "bufferView", (json_int_t)view, "mimeType", "image/png");
    glb_set_name(glb, image, glb->job->images[id].name);
    return glb_remember(glb, key, glb_add(glb, GLB_IMAGES, image));
}

static uint32_t add_sampler(glb_writer *glb, const scb_texture *texture)
{
    static const int wraps[] = {[SCB_WRAP_REPEAT] = GLTF_REPEAT,
                                [SCB_WRAP_CLAMP] = GLTF_CLAMP,
                                [SCB_WRAP_MIRROR] = GLTF_MIRROR};
    glb_key key = glb_make_key('s', texture->wrap[0], texture->wrap[1], texture->filter);
    if (glb_recall(glb, key) != SCB_NONE)
        return glb_recall(glb, key);
    json_t *sampler =
        json_pack("{si si si}", "wrapS", wraps[texture->wrap[0]], "wrapT", wraps[texture->wrap[1]],
                  "magFilter", texture->filter == SCB_FILTER_NEAREST ? GLTF_NEAREST : GLTF_LINEAR);
    return glb_remember(glb, key, glb_add(glb, GLB_SAMPLERS, sampler));
}

static uint32_t add_texture(glb_writer *glb, const scb_texture *texture)
{
    json_int_t image = add_image(glb, texture->image);
    json_int_t sampler = add_sampler(glb, texture);
    glb_key key = glb_make_key('t', (uint32_t)image, (uint32_t)sampler, 0);
    if (glb_recall(glb, key) != SCB_NONE)
        return glb_recall(glb, key);
    return glb_remember(
        glb, key,
        glb_add(glb, GLB_TEXTURES, json_pack("{sI sI}", "source", image, "sampler", sampler)));
}

static void set_transform(glb_writer *glb, json_t *reference, const float m[2][3])
{
    bool is_upright = m[0][1] == 0 && m[1][0] == 0;
    if (is_upright && m[0][0] == 1 && m[1][1] == 1 && m[0][2] == 0 && m[1][2] == 0)
        return;
    double angle = is_upright ? 0 : atan2(-(double)m[1][0], (double)m[0][0]);
    if (m[0][0] == 0 && m[1][0] == 0)
        angle = atan2((double)m[0][1], (double)m[1][1]);
    float scale[2] = {(float)(cos(angle) * m[0][0] - sin(angle) * m[1][0]),
                      (float)(sin(angle) * m[0][1] + cos(angle) * m[1][1])};
    if (fabs(cos(angle) * m[0][1] - sin(angle) * m[1][1]) > 1e-5 * fabsf(scale[1]))
        cli_warning("a texture transform loses its shear, which glTF cannot hold");
    glb_extend(glb, reference, "KHR_texture_transform",
               json_pack("{so sf so}", "offset", glb_floats((float[]){m[0][2], m[1][2]}, 2),
                         "rotation", isfinite(angle) ? angle : 0, "scale", glb_floats(scale, 2)));
}

/* Gives the reference, which `parent` owns, or NULL for no texture. */
static json_t *set_texture(glb_writer *glb, json_t *parent, const char *key, uint32_t id)
{
    if (id == SCB_NONE)
        return NULL;
    const scb_texture *texture = &glb->job->textures[id];
    json_t *reference = json_pack("{sI si}", "index", (json_int_t)add_texture(glb, texture),
                                  "texCoord", (int)texture->uv_set);
    set_transform(glb, reference, texture->transform);
    glb_set(glb, parent, key, reference);
    return json_object_get(parent, key);
}

static json_t *at_least(float value, float least)
{
    return json_real(isfinite(value) && value > least ? value : least);
}

static json_t *make_pbr(glb_writer *glb, const scb_material *material)
{
    float colour[4];
    for (int i = 0; i < 4; i++)
        colour[i] = export_clamp(material->base_colour[i]);
    json_t *pbr = json_pack("{so sf sf}", "baseColorFactor", glb_floats(colour, 4),
                            "metallicFactor", export_clamp(material->metallic), "roughnessFactor",
                            export_clamp(material->roughness));
    set_texture(glb, pbr, "baseColorTexture", material->textures[SCB_MAP_BASE_COLOUR]);
    set_texture(glb, pbr, "metallicRoughnessTexture",
                material->textures[SCB_MAP_METALLIC_ROUGHNESS]);
    return pbr;
}

static void set_emission(glb_writer *glb, json_t *out, const scb_material *material)
{
    const float *emission = material->emission;
    float excess = fmaxf(fmaxf(emission[0], emission[1]), fmaxf(emission[2], 1));
    float factor[3];
    for (int i = 0; i < 3; i++)
        factor[i] = export_clamp(emission[i] / excess);
    glb_set(glb, out, "emissiveFactor", glb_floats(factor, 3));
    set_texture(glb, out, "emissiveTexture", material->textures[SCB_MAP_EMISSION]);
    float strength = material->emission_strength * excess;
    if (strength != 1)
        glb_extend(glb, out, "KHR_materials_emissive_strength",
                   json_pack("{so}", "emissiveStrength", at_least(strength, 0)));
}

static void set_glass(glb_writer *glb, json_t *out, const scb_material *material)
{
    uint32_t texture = material->textures[SCB_MAP_TRANSMISSION];
    if (material->transmission > 0 || texture != SCB_NONE) {
        json_t *transmission =
            json_pack("{sf}", "transmissionFactor", export_clamp(material->transmission));
        set_texture(glb, transmission, "transmissionTexture", texture);
        glb_extend(glb, out, "KHR_materials_transmission", transmission);
    }
    if (material->flags & SCB_MATERIAL_SOLID)
        glb_extend(glb, out, "KHR_materials_volume", json_pack("{si}", "thicknessFactor", 1));
    if (material->ior != 1.5F)
        glb_extend(glb, out, "KHR_materials_ior",
                   json_pack("{so}", "ior", at_least(material->ior, material->ior == 0 ? 0 : 1)));
}

static json_t *make_material(glb_writer *glb, const scb_material *material)
{
    static const char *const alpha_modes[] = {
        [SCB_ALPHA_OPAQUE] = "OPAQUE", [SCB_ALPHA_MASK] = "MASK", [SCB_ALPHA_BLEND] = "BLEND"};
    json_t *out = json_pack("{so ss sb}", "pbrMetallicRoughness", make_pbr(glb, material),
                            "alphaMode", alpha_modes[material->alpha_mode], "doubleSided",
                            (int)(material->flags & SCB_MATERIAL_DOUBLE_SIDED));
    glb_set_name(glb, out, material->name);
    if (material->alpha_cutoff != 0.5F)
        glb_set(glb, out, "alphaCutoff", at_least(material->alpha_cutoff, 0));
    json_t *normal = set_texture(glb, out, "normalTexture", material->textures[SCB_MAP_NORMAL]);
    if (normal && isfinite(material->normal_scale))
        glb_set(glb, normal, "scale", json_real(material->normal_scale));
    json_t *occlusion =
        set_texture(glb, out, "occlusionTexture", material->textures[SCB_MAP_OCCLUSION]);
    if (occlusion)
        glb_set(glb, occlusion, "strength", json_real(export_clamp(material->occlusion_strength)));
    set_emission(glb, out, material);
    set_glass(glb, out, material);
    return out;
}

void glb_add_materials(glb_writer *glb)
{
    export_job *job = glb->job;
    glb->images = export_ok(job) ? export_encode_images(job) : NULL;
    for (uint32_t i = 0; glb->images && i < job->counts[SCB_TABLE_MATERIALS]; i++)
        glb_add(glb, GLB_MATERIALS, make_material(glb, &job->materials[i]));
}
