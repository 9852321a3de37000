#include "container/layout.h"

#include <sceneblob/user_records.h>

#include <xxhash.h>
#if defined(__x86_64__) && defined(__linux__)
/* Redirects XXH3_64bits to the widest vectors that the processor has. */
#include <xxh_x86dispatch.h>
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "A file's records are used in place, so the host must be little-endian."
#endif

static const struct {
    char name[16];
    uint32_t stride_bytes;
    bool is_bulk;
} table_kinds[SCB_TABLE_COUNT] = {
    [SCB_TABLE_SCENES] = {"scenes", sizeof(scb_scene_record), false},
    [SCB_TABLE_LISTS] = {"lists", sizeof(scb_list), false},
    [SCB_TABLE_INSTANCES] = {"instances", sizeof(scb_instance), false},
    [SCB_TABLE_TRANSFORMS] = {"transforms", sizeof(scb_transform), true},
    [SCB_TABLE_MESHES] = {"meshes", sizeof(scb_mesh), false},
    [SCB_TABLE_GROUPS] = {"groups", sizeof(scb_group), false},
    [SCB_TABLE_STRINGS] = {"strings", 1, false},
    [SCB_TABLE_POSITIONS] = {"positions", sizeof(float[3]), true},
    [SCB_TABLE_TRIANGLES] = {"triangles", sizeof(uint32_t[3]), true},
    [SCB_TABLE_FACES] = {"faces", sizeof(uint32_t), true},
    [SCB_TABLE_NORMALS] = {"normals", sizeof(float[3]), true},
    [SCB_TABLE_TANGENTS] = {"tangents", sizeof(float[4]), true},
    [SCB_TABLE_UVS] = {"uvs", sizeof(float[2]), true},
    [SCB_TABLE_COLOURS] = {"colours", sizeof(float[4]), true},
    [SCB_TABLE_MATERIALS] = {"materials", sizeof(scb_material), false},
    [SCB_TABLE_TEXTURES] = {"textures", sizeof(scb_texture), false},
    [SCB_TABLE_IMAGES] = {"images", sizeof(scb_image), false},
    [SCB_TABLE_TEXELS] = {"texels", sizeof(uint32_t), true},
    [SCB_TABLE_CAMERAS] = {"cameras", sizeof(scb_camera), false},
    [SCB_TABLE_LIGHTS] = {"lights", sizeof(scb_light), false},
    [SCB_TABLE_EMITTERS] = {"emitters", sizeof(scb_emitter), true},
    [SCB_TABLE_USER_TABLES] = {"user_tables", sizeof(scb_user_table), false},
    [SCB_TABLE_USER_FIELDS] = {"user_fields", sizeof(scb_user_field), false},
    [SCB_TABLE_USER_DATA] = {"user_data", 1, true},
    [SCB_TABLE_BVH_ROOTS] = {"bvh_roots", sizeof(scb_bvh_roots), false},
    [SCB_TABLE_BVH_TREES] = {"bvh_trees", sizeof(scb_bvh_tree), false},
    [SCB_TABLE_BVH_SPANS] = {"bvh_spans", sizeof(scb_bvh_span), false},
    [SCB_TABLE_BVH_PARTS] = {"bvh_parts", sizeof(scb_bvh_part), false},
    [SCB_TABLE_BVH_TRANSFORMS] = {"bvh_transforms", sizeof(scb_transform), true},
    [SCB_TABLE_BVH_POSITIONS] = {"bvh_positions", sizeof(float[3]), true},
    [SCB_TABLE_BVH_NODES] = {"bvh_nodes", sizeof(scb_bvh_node), true},
    [SCB_TABLE_BVH_LEAVES] = {"bvh_leaves", sizeof(scb_bvh_leaf), true},
};

const char *scb_table_name(uint32_t table)
{
    return table < SCB_TABLE_COUNT ? table_kinds[table].name : NULL;
}

uint32_t scb_table_stride(uint32_t table)
{
    return table < SCB_TABLE_COUNT ? table_kinds[table].stride_bytes : 0;
}

bool scb_table_is_bulk(uint32_t table)
{
    return table >= SCB_TABLE_COUNT || table_kinds[table].is_bulk;
}

uint32_t scb_section_alignment(uint32_t type)
{
    return type == SCB_TABLE_USER_DATA ? SCB_USER_ALIGNMENT : SCB_SECTION_ALIGNMENT;
}

uint32_t scb_rows_per_chunk(const scb_section *section)
{
    return SCB_CHUNK_ROW_BYTES / section->stride_bytes;
}

uint64_t scb_section_chunk_count(const scb_section *section)
{
    return (section->row_count - 1) / scb_rows_per_chunk(section) + 1;
}

uint64_t scb_image_head_bytes(const scb_file_header *header)
{
    return scb_round_up(sizeof *header + header->section_count * (uint64_t)sizeof(scb_section) +
                            header->chunk_count * (uint64_t)sizeof(uint64_t),
                        SCB_SECTION_ALIGNMENT);
}

uint64_t scb_file_head_bytes(const scb_file_header *header)
{
    uint64_t packed_count = header->flags & SCB_FILE_COMPRESSED ? header->chunk_count : 0;
    return scb_image_head_bytes(header) + packed_count * sizeof(scb_packed_chunk);
}

uint64_t scb_checksum(const void *bytes, size_t size_bytes)
{
    return XXH3_64bits(bytes, size_bytes);
}

uint64_t scb_head_checksum(const scb_file_header *header)
{
    size_t skipped_bytes = offsetof(scb_file_header, major);
    return scb_checksum((const char *)header + skipped_bytes,
                        (size_t)scb_file_head_bytes(header) - skipped_bytes);
}

uint64_t scb_default_max_heap_bytes(uint64_t file_bytes)
{
    return ((uint64_t)256 << 20) + 64 * file_bytes;
}
