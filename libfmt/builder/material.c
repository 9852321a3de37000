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

scb_status scb_builder_add_texture_with(scb_builder *builder, const scb_texture *texture,
                                        const scb_parameters *parameters, uint32_t *out_id,
                                        scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_texture record;
    scb_default_texture(0, &record);
    if (texture)
        record = *texture;
    scb_status status = scb_complete_record(builder, SCB_TABLE_TEXTURES, "texture", NULL,
                                            parameters, &record, NULL, err);
    if (status == SCB_OK)
        status = scb_store_row(builder, SCB_TABLE_TEXTURES, &record, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_TEXTURES, out_id);
}

static bool is_default(const scb_material_parameter *row)
{
    const float *usual = scb_describe_parameter(row->parameter)->default_value;
    return row->texture == SCB_NONE && row->value[0] == usual[0] && row->value[1] == usual[1] &&
           row->value[2] == usual[2];
}

static scb_status add_material(scb_builder *builder, const char *name, scb_material *record,
                               const scb_parameters *parameters, scb_error *err)
{
    scb_material_parameter rows[SCB_PARAMETER_COUNT];
    uint32_t row_count = parameters && parameters->count ? SCB_PARAMETER_COUNT : 0;
    for (uint32_t id = 0; id < row_count; id++) {
        rows[id] = (scb_material_parameter){SCB_COUNT_OF(builder, MATERIALS), id, SCB_NONE, {0}};
        memcpy(rows[id].value, scb_describe_parameter(id)->default_value, sizeof rows[id].value);
    }
    SCB_TRY(scb_complete_record(builder, SCB_TABLE_MATERIALS, "material", name, parameters, record,
                                rows, err));
    if (row_count && rows[SCB_PARAMETER_THICKNESS].value[0] > 0)
        record->flags |= SCB_MATERIAL_SOLID;
    for (uint32_t id = 0; id < row_count; id++)
        if (!is_default(&rows[id]))
            SCB_TRY(scb_store_row(builder, SCB_TABLE_MATERIAL_PARAMETERS, &rows[id], err));
    return scb_store_row(builder, SCB_TABLE_MATERIALS, record, err);
}

scb_status scb_builder_add_material_with(scb_builder *builder, const char *name,
                                         const scb_material *material,
                                         const scb_parameters *parameters, uint32_t *out_id,
                                         scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_material record;
    scb_default_material(&record);
    if (material)
        record = *material;
    scb_status status = add_material(builder, name, &record, parameters, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_MATERIALS, out_id);
}

scb_status scb_builder_add_texture(scb_builder *builder, const scb_texture *texture,
                                   uint32_t *out_id, scb_error *err)
{
    return scb_builder_add_texture_with(builder, texture, NULL, out_id, err);
}

scb_status scb_builder_add_material(scb_builder *builder, const char *name,
                                    const scb_material *material, uint32_t *out_id, scb_error *err)
{
    return scb_builder_add_material_with(builder, name, material, NULL, out_id, err);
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
    const scb_mesh *meshes = builder->tables.meshes.items;
    const scb_group *groups = builder->tables.groups.items;
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++)
        for (uint32_t i = 0; i < meshes[id].group_count; i++)
            SCB_TRY(check_material_id(builder, groups[meshes[id].first_group + i].material, "mesh",
                                      id, meshes[id].name, err));
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, INSTANCES); id++)
        SCB_TRY(check_material_id(builder, instances[id].material, "instance", id,
                                  instances[id].name, err));
    return SCB_OK;
}
