/* The rows of a section, by field name. */
#include "dump/dump.h"

#include <stdlib.h>
#include <string.h>

/* Each field is "name:" and a letter, then a count if it is an array. The letters are n for a
 * name, u, q and b for unsigned integers of 4, 8 and 1 bytes, and f and d for floats of 4 and 8.
 * A row of plain values has one field, with no name. */
static const char *const layouts[SCB_TABLE_COUNT] = {
    [SCB_TABLE_SCENES] = ("name:n list:u first_camera:u camera_count:u first_light:u light_count:u "
                          "first_emitter:u emitter_count:u triangle_count:q bounds_min:d3 "
                          "bounds_max:d3"),
    [SCB_TABLE_LISTS] = "name:n first_instance:u instance_count:u placement_count:u origin:d3",
    [SCB_TABLE_INSTANCES] =
        "name:n target:u flags:u mask:u user_id:u material:u first_placement:u reserved:u",
    [SCB_TABLE_TRANSFORMS] = ":f12",
    [SCB_TABLE_MESHES] = ("name:n first_vertex:u vertex_count:u first_triangle:u triangle_count:u "
                          "first_group:u group_count:u first_face:u first_normal:u first_tangent:u "
                          "first_uv:u2 first_colour:u reserved:u origin:d3"),
    [SCB_TABLE_GROUPS] = "first_triangle:u material:u",
    [SCB_TABLE_STRINGS] = ":b",
    [SCB_TABLE_POSITIONS] = ":f3",
    [SCB_TABLE_TRIANGLES] = ":u3",
    [SCB_TABLE_FACES] = ":u",
    [SCB_TABLE_NORMALS] = ":f3",
    [SCB_TABLE_TANGENTS] = ":f4",
    [SCB_TABLE_UVS] = ":f2",
    [SCB_TABLE_COLOURS] = ":f4",
    [SCB_TABLE_MATERIALS] =
        ("name:n flags:u alpha_mode:u alpha_cutoff:f base_colour:f4 emission:f3 "
         "emission_strength:f metallic:f roughness:f transmission:f ior:f "
         "normal_scale:f occlusion_strength:f textures:u6"),
    [SCB_TABLE_TEXTURES] = "image:u uv_set:u wrap:u2 filter:u reserved:u transform:f6",
    [SCB_TABLE_IMAGES] = "name:n format:u width:u height:u level_count:u reserved:u first_word:q",
    [SCB_TABLE_TEXELS] = ":u",
    [SCB_TABLE_CAMERAS] =
        "name:n kind:u height:f aspect_ratio:f near_distance:f far_distance:f to_scene:f12",
    [SCB_TABLE_LIGHTS] = ("name:n kind:u colour:f3 intensity:f range:f inner_cone_radians:f "
                          "outer_cone_radians:f image:u to_scene:f12"),
    [SCB_TABLE_EMITTERS] = "placement:u triangle:u probability:f threshold:f alias:u",
    [SCB_TABLE_USER_TABLES] = ("name:n kind:u first_field:u field_count:u row_bytes:u run_count:u "
                               "row_count:q rows_at:q runs_at:q"),
    [SCB_TABLE_USER_FIELDS] =
        "name:n type:u lanes:u offset:u element_bytes:u nested_count:u shape:u4",
    [SCB_TABLE_USER_DATA] = ":b",
    [SCB_TABLE_BVH_ROOTS] = "fixed_tree:u movable_tree:u",
    [SCB_TABLE_BVH_TREES] = ("kind:u owner:u first_node:u node_count:u first_leaf:u leaf_count:u "
                             "level_count:u stack_size:u bounds_min:f3 bounds_max:f3"),
    [SCB_TABLE_BVH_SPANS] = "first_node:u next_child:u next_leaf:u",
    [SCB_TABLE_BVH_PARTS] = "placement:u mask:u mesh:u",
    [SCB_TABLE_BVH_TRANSFORMS] = ":f12",
    [SCB_TABLE_BVH_POSITIONS] = ":f3",
    [SCB_TABLE_BVH_NODES] = "frame:u3 first:u planes:b48",
    [SCB_TABLE_BVH_LEAVES] = "words:u4 triangle:u info:u",
};

json_t *dump_name(const scb_scene *scene, uint32_t name)
{
    const char *text = scb_get_name(scene, name);
    return table_text_json(text, strlen(text));
}

json_t *dump_numbers(uint32_t type, const void *values, uint32_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++)
        list = table_json_append(
            list, table_scalar_json(type, (const char *)values + i * scb_type_bytes(type)));
    return list;
}

const char *dump_rows(const dump_file *file, uint32_t table, uint64_t *row_count)
{
    *row_count = 0;
    const char *rows = file->scene ? scb_get_table(file->scene, table, row_count) : NULL;
    if (rows || !file->header || file->header->flags & SCB_FILE_COMPRESSED)
        return rows;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const scb_section *section = &file->sections[i];
        if (section->type != table || section->offset > file->mapped.size_bytes ||
            section->offset % sizeof(uint64_t) != 0)
            continue;
        uint64_t present = (file->mapped.size_bytes - section->offset) / scb_table_stride(table);
        *row_count = present < section->row_count ? present : section->row_count;
        return (const char *)file->mapped.bytes + section->offset;
    }
    return NULL;
}

static uint32_t type_of(char letter)
{
    return letter == 'b'   ? SCB_TYPE_U8
           : letter == 'q' ? SCB_TYPE_U64
           : letter == 'f' ? SCB_TYPE_F32
           : letter == 'd' ? SCB_TYPE_F64
                           : SCB_TYPE_U32;
}

json_t *dump_record(const scb_scene *scene, uint32_t table, const char *row)
{
    json_t *record = layouts[table][0] == ':' ? NULL : json_object();
    for (const char *field = layouts[table]; *field; field += strspn(field, " ")) {
        char key[32];
        int key_length = (int)strcspn(field, ":");
        snprintf(key, sizeof key, "%.*s", key_length, field);
        char letter = field[key_length + 1];
        uint32_t type = type_of(letter);
        uint32_t count = (uint32_t)strtoul(field + key_length + 2, NULL, 10);
        json_t *value = letter == 'n' && scene ? dump_name(scene, *(const uint32_t *)row)
                        : count                ? dump_numbers(type, row, count)
                                               : table_scalar_json(type, row);
        if (key_length == 0)
            return value;
        record = dump_set(record, key, value);
        row += (size_t)scb_type_bytes(type) * (count ? count : 1);
        field += strcspn(field, " ");
    }
    return record;
}
