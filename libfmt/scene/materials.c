/* Looking up material parameters, lenses and extras in their sorted, sparse tables. */
#include "base/error.h"
#include "scene/image.h"

#include <sceneblob/materials.h>

#include <string.h>

#define VALUES(...)                                                                                \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define INFO(id, name, count, fallback, channels)                                                  \
    {#name, #name "_texture", channels, count, VALUES fallback},
static const scb_parameter_info infos[] = {SCB_EACH_PARAMETER(INFO)};

const scb_parameter_info *scb_describe_parameter(uint32_t parameter)
{
    return parameter < SCB_PARAMETER_COUNT ? &infos[parameter] : NULL;
}

/* The row that starts with the words of `key`, or NULL. */
static const void *find_row(const scb_scene *scene, uint32_t table, const uint32_t *key,
                            size_t word_count)
{
    const scb_rows *rows = &scb_scene_tables(scene)->of[table];
    size_t stride_words = scb_table_stride(table) / sizeof *key;
    for (size_t low = 0, high = rows->count; low < high;) {
        size_t middle = low + (high - low) / 2, word = 0;
        const uint32_t *row = (const uint32_t *)rows->items + middle * stride_words;
        while (word < word_count && row[word] == key[word])
            word++;
        if (word == word_count)
            return row;
        if (row[word] < key[word])
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

scb_status scb_get_material_parameter(const scb_scene *scene, uint32_t material, uint32_t parameter,
                                      scb_material_parameter *out, scb_error *err)
{
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no scene, or no place for the result");
    if (material != SCB_NONE && material >= scb_scene_tables(scene)->materials.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no material %u", material);
    if (parameter >= SCB_PARAMETER_COUNT)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no material parameter %u", parameter);
    const scb_material_parameter *row =
        find_row(scene, SCB_TABLE_MATERIAL_PARAMETERS, (uint32_t[]){material, parameter}, 2);
    *out = (scb_material_parameter){material, parameter, row ? row->texture : SCB_NONE, {0}};
    memcpy(out->value, row ? row->value : infos[parameter].default_value, sizeof out->value);
    return SCB_OK;
}

scb_status scb_get_lens(const scb_scene *scene, uint32_t camera, scb_lens *out, scb_error *err)
{
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no scene, or no place for the result");
    if (camera >= scb_scene_tables(scene)->cameras.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no camera %u", camera);
    const scb_lens *row = find_row(scene, SCB_TABLE_LENSES, &camera, 1);
    *out = row ? *row : (scb_lens){.camera = camera};
    return SCB_OK;
}

const char *scb_get_extras(const scb_scene *scene, uint32_t table, uint32_t row)
{
    if (!scene)
        return NULL;
    const scb_tables *tables = scb_scene_tables(scene);
    if (table == SCB_TABLE_SCENES && row < tables->scenes.count)
        return scb_get_extras(scene, SCB_TABLE_LISTS, tables->scenes.items[row].list);
    const scb_extra *found = find_row(scene, SCB_TABLE_EXTRAS, (uint32_t[]){table, row}, 2);
    return found ? scb_get_name(scene, found->json) : NULL;
}
