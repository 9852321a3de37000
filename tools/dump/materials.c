/* Each material with its parameters and textures. Default values are left out. */
#include "dump/dump.h"
#include "dump/extents.h"

static const char *const map_names[SCB_MAP_COUNT] = {
    [SCB_MAP_BASE_COLOUR] = "base_colour", [SCB_MAP_METALLIC_ROUGHNESS] = "metallic_roughness",
    [SCB_MAP_NORMAL] = "normal",           [SCB_MAP_EMISSION] = "emission",
    [SCB_MAP_OCCLUSION] = "occlusion",     [SCB_MAP_TRANSMISSION] = "transmission"};

/* Adds the plain fields in which `row` differs from `usual`. */
static json_t *add_unusual(json_t *object, const scb_scene *scene, uint32_t table, const char *row,
                           const void *usual)
{
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        if (field->role != SCB_FIELD_NAME && field->role != SCB_FIELD_ROW &&
            memcmp(row + field->offset, (const char *)usual + field->offset, field->size_bytes) !=
                0)
            object = dump_set(object, field->name, dump_readable_field(scene, field, row));
    return object;
}

static json_t *add_texture(json_t *textures, const scb_scene *scene, const char *use, uint32_t id)
{
    if (id == SCB_NONE)
        return textures;
    const char *row = row_of(scene, SCB_TABLE_TEXTURES, id);
    scb_texture usual;
    scb_default_texture(((const scb_texture *)row)->image, &usual);
    const scb_image *image = (const scb_image *)row_of(scene, SCB_TABLE_IMAGES, usual.image);
    json_t *texture = json_pack(
        "{so so so so so}", "image", dump_count(usual.image), "name", dump_name(scene, image->name),
        "width", dump_count(image->width), "height", dump_count(image->height), "format",
        dump_readable_member(scene, SCB_TABLE_IMAGES, (const char *)image, "format"));
    return dump_set(textures, use, add_unusual(texture, scene, SCB_TABLE_TEXTURES, row, &usual));
}

static json_t *dump_material(const scb_scene *scene, uint32_t id)
{
    const scb_material *record = (const scb_material *)row_of(scene, SCB_TABLE_MATERIALS, id);
    scb_material usual;
    scb_default_material(&usual);
    json_t *material =
        json_pack("{so so}", "id", dump_count(id), "name", dump_name(scene, record->name));
    material = add_unusual(material, scene, SCB_TABLE_MATERIALS, (const char *)record, &usual);
    json_t *textures = json_object();
    for (int map = 0; map < SCB_MAP_COUNT; map++)
        textures = add_texture(textures, scene, map_names[map], record->textures[map]);
    const scb_parameter_info *info;
    for (uint32_t i = 0; (info = scb_describe_parameter(i)); i++) {
        scb_material_parameter found;
        scb_get_material_parameter(scene, id, i, &found, NULL);
        bool is_usual = true;
        for (uint32_t k = 0; k < info->count; k++)
            is_usual &= found.value[k] == info->default_value[k];
        if (!is_usual)
            material =
                dump_set(material, info->name, dump_value(SCB_TYPE_F32, found.value, info->count));
        textures = add_texture(textures, scene, info->name, found.texture);
    }
    return dump_set(material, "textures", textures);
}

json_t *dump_materials(const scb_scene *scene, uint64_t first, uint64_t limit)
{
    json_t *list = json_array();
    uint64_t count = row_count_of(scene, SCB_TABLE_MATERIALS);
    for (uint64_t id = first; list && id < count && id - first < limit; id++)
        list = table_json_append(list, dump_material(scene, (uint32_t)id));
    return list;
}

void dump_print_materials(json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *material = json_array_get(list, i);
        json_t *textures = json_incref(json_object_get(material, "textures"));
        json_object_del(material, "textures");
        dump_print_value(material);
        putchar('\n');
        for (void *at = json_object_iter(textures); at; at = json_object_iter_next(textures, at)) {
            printf("  %s: ", json_object_iter_key(at));
            dump_print_value(json_object_iter_value(at));
            putchar('\n');
        }
        json_decref(textures);
    }
}
