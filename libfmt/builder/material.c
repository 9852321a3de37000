/* Materials and textures, and the check that all that refers to them finds them. */
#include "builder/state.h"

#include <string.h>

void scb_default_material(scb_material *out)
{
    *out = (scb_material){.alpha_cutoff = 0.5F,
                          .base_colour = {1, 1, 1, 1},
                          .emission_strength = 1,
                          .metallic = 1,
                          .roughness = 1,
                          .ior = 1.5F,
                          .normal_scale = 1,
                          .occlusion_strength = 1};
    for (int i = 0; i < SCB_MAP_COUNT; i++)
        out->textures[i] = SCB_NONE;
}

void scb_default_texture(uint32_t image, scb_texture *out)
{
    *out = (scb_texture){.image = image, .transform = {{1, 0, 0}, {0, 1, 0}}};
}

bool scb_floats_are_finite(const void *record, size_t first_offset, size_t end_offset)
{
    for (size_t offset = first_offset; offset < end_offset; offset += sizeof(float)) {
        float value;
        memcpy(&value, (const char *)record + offset, sizeof value);
        if (!isfinite(value))
            return false;
    }
    return true;
}

static scb_status add_texture(scb_builder *builder, const scb_texture *texture, scb_error *err)
{
    if (!texture)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no texture");
    if (texture->image >= SCB_COUNT_OF(builder, IMAGES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "texture: there is no image %u", texture->image);
    if (texture->uv_set > 1 || texture->wrap[0] > SCB_WRAP_MIRROR ||
        texture->wrap[1] > SCB_WRAP_MIRROR || texture->filter > SCB_FILTER_NEAREST)
        return scb_fail(err, SCB_ERR_ARGUMENT, "texture: unknown UV set, wrap mode or filter");
    if (!scb_floats_are_finite(texture, offsetof(scb_texture, transform), sizeof *texture))
        return scb_fail(err, SCB_ERR_ARGUMENT, "texture: the transform is not finite");
    scb_texture record = *texture;
    record.reserved = 0;
    return scb_store_row(builder, SCB_TABLE_TEXTURES, &record, sizeof record, err);
}

scb_status scb_builder_add_texture(scb_builder *builder, const scb_texture *texture,
                                   uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_texture(builder, texture, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_TEXTURES, out_id);
}

static const char *fault_of(const scb_builder *builder, const scb_material *material)
{
    if (!material)
        return "is missing";
    if ((material->flags & ~(SCB_MATERIAL_DOUBLE_SIDED | SCB_MATERIAL_SOLID)) ||
        material->alpha_mode > SCB_ALPHA_BLEND)
        return "has unknown flags or an unknown alpha mode";
    if (!scb_floats_are_finite(material, offsetof(scb_material, alpha_cutoff),
                               offsetof(scb_material, textures)))
        return "has a factor that is not finite";
    for (int i = 0; i < SCB_MAP_COUNT; i++)
        if (material->textures[i] != SCB_NONE &&
            material->textures[i] >= SCB_COUNT_OF(builder, TEXTURES))
            return "uses a texture that has not been added (start from scb_default_material)";
    return NULL;
}

static scb_status add_material(scb_builder *builder, const char *name, const scb_material *material,
                               scb_error *err)
{
    const char *fault = fault_of(builder, material);
    if (fault)
        return scb_fail(err, SCB_ERR_ARGUMENT, "material \"%s\" %s", scb_name_or_empty(name),
                        fault);
    scb_material record = *material;
    SCB_TRY(scb_add_name(builder, name, &record.name, err));
    return scb_store_row(builder, SCB_TABLE_MATERIALS, &record, sizeof record, err);
}

scb_status scb_builder_add_material(scb_builder *builder, const char *name,
                                    const scb_material *material, uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_material(builder, name, material, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_MATERIALS, out_id);
}

static scb_status check_material_id(const scb_builder *builder, uint32_t material, const char *user,
                                    uint32_t id, uint32_t name, scb_error *err)
{
    if (material == SCB_NONE || material < SCB_COUNT_OF(builder, MATERIALS))
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT, "%s %u (\"%s\") uses material %u, but there are only %u",
                    user, id, scb_stored_name(builder, name), material,
                    SCB_COUNT_OF(builder, MATERIALS));
}

scb_status scb_check_references(const scb_builder *builder, scb_error *err)
{
    const scb_mesh *meshes = SCB_ROWS_OF(builder, MESHES);
    const scb_group *groups = SCB_ROWS_OF(builder, GROUPS);
    const scb_instance *instances = SCB_ROWS_OF(builder, INSTANCES);
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++)
        for (uint32_t i = 0; i < meshes[id].group_count; i++)
            SCB_TRY(check_material_id(builder, groups[meshes[id].first_group + i].material, "mesh",
                                      id, meshes[id].name, err));
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, INSTANCES); id++)
        SCB_TRY(check_material_id(builder, instances[id].material, "instance", id,
                                  instances[id].name, err));
    return SCB_OK;
}
