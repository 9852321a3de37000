/* The prims of a transcript, and their values. */
#include "import/usd/usd.h"

#include <float.h>
#include <stdio.h>

static scb_status stored(usd_reader *reader, bool success)
{
    return success ? SCB_OK : import_fail_memory(reader->context);
}

static scb_status read_prim(usd_reader *reader, const helper_record *record)
{
    usd_prim prim = {.name = record->parts[USD_NAME].data,
                     .type = record->parts[USD_TEXT].data,
                     .instance = SCB_NONE};
    if (reader->prims.count > 0) {
        const usd_prim *previous = &reader->prims.items[reader->prims.count - 1];
        prim.first_property = previous->first_property + previous->property_count;
    }
    prim.property_count = reader->properties.count - prim.first_property;
    return stored(reader, SCB_PUSH(&reader->prims, prim));
}

static bool leads_back(const usd_reader *reader, const usd_property *links)
{
    const uint32_t *targets = links->data;
    for (size_t i = 0; i < links->count; i++)
        if (targets[i] != SCB_NONE && targets[i] >= reader->prims.count)
            return false;
    return true;
}

/* "/folder/a.usdz[wood.png]" is named without the folder, which is not the scene's own. */
static const char *packaged_name(const char *path)
{
    const char *folder_end = memrchr(path, '/', strcspn(path, "["));
    return folder_end ? folder_end + 1 : path;
}

static scb_status read_tile(usd_reader *reader, const helper_record *record)
{
    image_source tile = {.path = packaged_name(record->parts[USD_TEXT].data),
                         .bytes = record->parts[USD_DATA].data,
                         .size_bytes = record->parts[USD_DATA].size_bytes,
                         .udim = record->number};
    return stored(reader, reader->tiles.count < UINT32_MAX && SCB_PUSH(&reader->tiles, tile));
}

static scb_status note_asset(usd_reader *reader, usd_property *asset)
{
    asset->first_tile = reader->used_tile_count;
    reader->used_tile_count = (uint32_t)reader->tiles.count;
    asset->tile_count = reader->used_tile_count - asset->first_tile;
    if (asset->count == 0 && asset->tile_count == 0)
        return SCB_OK;
    return stored(reader, scb_dict_set_name(&reader->packaged, asset->text,
                                            (uint32_t)reader->properties.count));
}

scb_status usd_read_record(usd_reader *reader, const helper_record *record)
{
    if (record->kind == USD_PRIM)
        return read_prim(reader, record);
    if (record->kind == USD_TILE)
        return read_tile(reader, record);
    const helper_part *parts = record->parts;
    usd_property property = {.name = parts[USD_NAME].data,
                             .kind = record->kind,
                             .width = record->number ? record->number : 1,
                             .data = parts[USD_DATA].data,
                             .count = parts[USD_DATA].size_bytes,
                             .text = parts[USD_TEXT].data,
                             .layer = parts[USD_LAYER].data};
    if (property.kind != USD_ASSET)
        property.count /=
            property.width * (property.kind == USD_DOUBLES ? sizeof(double) : sizeof(uint32_t));
    if (property.kind == USD_LINKS && !leads_back(reader, &property))
        return import_fail(reader->context, reader->file, "a prim refers to one that is absent");
    if (property.kind == USD_ASSET)
        SCB_TRY(note_asset(reader, &property));
    reader->has_keys |= strcmp(property.name, "keyTimes") == 0;
    return stored(reader, SCB_PUSH(&reader->properties, property));
}

usd_property usd_find(const usd_reader *reader, const usd_prim *prim, const char *name,
                      uint32_t kind)
{
    for (size_t i = 0; i < prim->property_count; i++) {
        const usd_property *property = &reader->properties.items[prim->first_property + i];
        if (property->kind == kind && strcmp(property->name, name) == 0)
            return *property;
    }
    return (usd_property){.text = "", .layer = ""};
}

usd_property usd_primvar(const usd_reader *reader, const usd_prim *prim, const char *name,
                         const char *suffix, uint32_t kind)
{
    char whole[256];
    snprintf(whole, sizeof whole, "primvars:%s%s", name, suffix);
    return usd_find(reader, prim, whole, kind);
}

double usd_number(const usd_reader *reader, const usd_prim *prim, const char *name, double fallback)
{
    usd_property property = usd_find(reader, prim, name, USD_DOUBLES);
    const double *value = property.data;
    return property.count > 0 && isfinite(*value) ? *value : fallback;
}

void usd_vector(const usd_reader *reader, const usd_prim *prim, const char *name, float *values,
                uint32_t count)
{
    usd_property property = usd_find(reader, prim, name, USD_DOUBLES);
    const double *given = property.data;
    for (uint32_t i = 0; i < count && property.count > 0; i++) {
        uint32_t from = property.width == 1 ? 0 : i;
        if (from < property.width && fabs(given[from]) <= FLT_MAX)
            values[i] = (float)given[from];
    }
}

bool usd_says(const usd_reader *reader, const usd_prim *prim, const char *name, const char *text)
{
    return strcmp(usd_find(reader, prim, name, USD_STRING).text, text) == 0;
}

const usd_prim *usd_target(const usd_reader *reader, const usd_property *links, size_t index)
{
    const uint32_t *targets = links->data;
    return index < links->count && targets[index] != SCB_NONE ? &reader->prims.items[targets[index]]
                                                              : NULL;
}

const usd_prim *usd_follow(const usd_reader *reader, const usd_prim *prim, const char *name)
{
    usd_property links = usd_find(reader, prim, name, USD_LINKS);
    return usd_target(reader, &links, 0);
}

scb_affine usd_matrix(const usd_property *matrices, size_t index)
{
    scb_affine map = SCB_IDENTITY;
    if (index >= matrices->count || matrices->width != 16)
        return map;
    const double *columns = (const double *)matrices->data + 16 * index;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            map.rows[row][column] = columns[4 * column + row];
    return map;
}

image_source usd_image(const usd_reader *reader, const usd_prim *prim, const char *name)
{
    usd_property asset = usd_find(reader, prim, name, USD_ASSET);
    if (!asset.text[0])
        return (image_source){0};
    uint32_t holder = scb_dict_get_name(&reader->packaged, asset.text);
    if (holder == SCB_NONE)
        return (image_source){.path = asset.text, .from = asset.layer[0] ? asset.layer : NULL};
    const usd_property *file = &reader->properties.items[holder];
    return (image_source){.path = packaged_name(asset.text),
                          .bytes = file->data,
                          .size_bytes = file->count,
                          .tiles = file->tile_count ? reader->tiles.items + file->first_tile : NULL,
                          .tile_count = file->tile_count};
}
