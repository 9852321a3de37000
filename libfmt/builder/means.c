/* Under SCB_BUILD_DROP_TEXTURES, an open scene's images leave their means in the factors. */
#include "builder/state.h"

#include "base/mean_factors.h"
#include "scene/image.h"

#include <stdlib.h>

typedef double image_mean[4];

static void fold_all(scb_tables *ours, const scb_copied_scene *source, image_mean *means)
{
    const scb_tables *theirs = scb_scene_tables(source->scene);
    const scb_texture *textures = theirs->textures.items;
    for (uint64_t i = 0; i < theirs->materials.count; i++)
        for (uint32_t slot = 0; slot < SCB_MAP_COUNT; slot++) {
            uint32_t texture = theirs->materials.items[i].textures[slot];
            if (texture != SCB_NONE)
                scb_fold_map(&ours->materials.items[source->first[SCB_TABLE_MATERIALS] + i], slot,
                             means[textures[texture].image]);
        }
    for (uint64_t i = 0; i < theirs->material_parameters.count; i++) {
        const scb_material_parameter *row = &theirs->material_parameters.items[i];
        uint64_t copy = source->first[SCB_TABLE_MATERIAL_PARAMETERS] + i;
        if (row->texture != SCB_NONE)
            scb_fold_parameter_map(ours->material_parameters.items[copy].value, row->parameter,
                                   means[textures[row->texture].image]);
    }
}

/* Images that share their texels are read once. */
static scb_status find_means(const scb_tables *tables, scb_dict *seen, image_mean *means,
                             scb_error *err)
{
    for (uint32_t id = 0; id < tables->images.count; id++) {
        scb_image key = tables->images.items[id];
        key.name = 0;
        uint32_t twin = scb_dict_get(seen, &key, sizeof key);
        if (twin != SCB_NONE)
            memcpy(means[id], means[twin], sizeof *means);
        else if (scb_dict_set(seen, &key, sizeof key, id))
            SCB_TRY(scb_image_mean(tables, id, means[id], err));
        else
            return scb_fail_memory(err);
    }
    return SCB_OK;
}

scb_status scb_leave_means(scb_builder *builder, const scb_copied_scene *source, scb_error *err)
{
    const scb_tables *theirs = scb_scene_tables(source->scene);
    image_mean *means = calloc(theirs->images.count + 1, sizeof *means);
    if (!means)
        return scb_fail_memory(err);
    scb_dict seen = {0};
    scb_status status = find_means(theirs, &seen, means, err);
    if (status == SCB_OK)
        fold_all(&builder->tables, source, means);
    scb_dict_free(&seen);
    free(means);
    return status;
}

scb_status scb_leave_light_mean(const scb_tables *tables, scb_light *light, scb_error *err)
{
    image_mean mean;
    if (light->image == SCB_NONE)
        return SCB_OK;
    SCB_TRY(scb_image_mean(tables, light->image, mean, err));
    scb_scale_colour(light->colour, mean);
    return SCB_OK;
}
