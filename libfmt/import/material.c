#include "import/material.h"

#include "base/mean_factors.h"

import_material import_default_material(void)
{
    import_material material = {0};
    scb_default_material(&material.record);
    for (uint32_t id = 0; id < SCB_PARAMETER_COUNT; id++)
        memcpy(material.parameters[id], scb_describe_parameter(id)->default_value,
               sizeof material.parameters[id]);
    return material;
}

/* A black surface that glows looks nearly the same to a renderer that does not know the flag. The
 * base colour's map stays for its alpha. */
void import_make_unlit(import_material *material)
{
    scb_material *record = &material->record;
    memcpy(record->emission, record->base_colour, sizeof record->emission);
    memset(record->base_colour, 0, sizeof record->emission);
    record->emission_strength = record->roughness = 1;
    record->metallic = record->transmission = 0;
    record->flags |= SCB_MATERIAL_UNLIT;
    material->maps[SCB_MAP_EMISSION] = material->maps[SCB_MAP_BASE_COLOUR];
}

scb_status import_add_material(import_context *context, image_set *images, const char *name,
                               const import_material *material, uint32_t *out_id)
{
    scb_material record = material->record;
    SCB_TRY(images_apply_maps(images, material->maps, &record));
    scb_parameter items[2 * SCB_PARAMETER_COUNT];
    scb_parameters parameters = {.items = items};
    for (uint32_t id = 0; id < SCB_PARAMETER_COUNT; id++) {
        const scb_parameter_info *info = scb_describe_parameter(id);
        const float *usual = info->default_value;
        float value[3];
        memcpy(value, material->parameters[id], sizeof value);
        image_result found;
        SCB_TRY(images_get(images, material->maps[SCB_MAP_COUNT + id].ticket, &found));
        if (found.image == IMAGE_MEAN_ONLY)
            scb_fold_parameter_map(value, id, found.mean);
        if (value[0] != usual[0] || value[1] != usual[1] || value[2] != usual[2])
            items[parameters.count++] =
                (scb_parameter){info->name, info->count, {value[0], value[1], value[2]}};
        uint32_t texture;
        SCB_TRY(images_add_texture(images, &material->maps[SCB_MAP_COUNT + id], &texture));
        if (texture != SCB_NONE)
            items[parameters.count++] = (scb_parameter){info->texture_name, 1, {texture}};
    }
    return scb_builder_add_material_with(context->builder, name, &record, &parameters, out_id,
                                         context->err);
}
