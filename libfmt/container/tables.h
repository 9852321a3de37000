/* The tables of a scene, each described once: here its row and traits, in fields.c its fields. */
#ifndef SCB_CONTAINER_TABLES_H
#define SCB_CONTAINER_TABLES_H

#include "base/array.h"
#include "records/bvh_sizes.h"

#include <sceneblob/animation_records.h>
#include <sceneblob/format.h>
#include <sceneblob/user_records.h>

enum {
    /* May be large, so it stays in the file's mapping and is verified chunk by chunk. */
    SCB_BULK = 1,
    /* May have 2 ^ 32 rows or more. */
    SCB_WIDE = 2,
    /* Can be computed from the other tables, and is stale once they change. */
    SCB_DERIVED = 4,
    /* Part of the BVH, so it has a meaning only under the file's `bvh_layout`. */
    SCB_BVH = 8 | SCB_DERIVED,
    /* A reader that skipped it would misread the scene, so its section is flagged as required. */
    SCB_REQUIRED = 16
};

/* In order of id: TABLE(id, name, row, traits, the minor version that added it). The BVH's own
 * records are known only to bvh/layout, which describes their fields, so a BVH_TABLE has its stride
 * as one more argument. */
#define SCB_EACH_TABLE(TABLE, BVH_TABLE)                                                           \
    TABLE(SCENES, scenes, scb_scene_record, 0, 0)                                                  \
    TABLE(LISTS, lists, scb_list, 0, 0)                                                            \
    TABLE(INSTANCES, instances, scb_instance, 0, 0)                                                \
    TABLE(TRANSFORMS, transforms, scb_transform, SCB_BULK, 0)                                      \
    TABLE(MESHES, meshes, scb_mesh, 0, 0)                                                          \
    TABLE(GROUPS, groups, scb_group, 0, 0)                                                         \
    TABLE(STRINGS, strings, char, 0, 0)                                                            \
    TABLE(POSITIONS, positions, float[3], SCB_BULK, 0)                                             \
    TABLE(TRIANGLES, triangles, uint32_t[3], SCB_BULK, 0)                                          \
    TABLE(FACES, faces, uint32_t, SCB_BULK, 0)                                                     \
    TABLE(NORMALS, normals, float[3], SCB_BULK, 0)                                                 \
    TABLE(TANGENTS, tangents, float[4], SCB_BULK, 0)                                               \
    TABLE(UVS, uvs, float[2], SCB_BULK, 0)                                                         \
    TABLE(COLOURS, colours, float[4], SCB_BULK, 0)                                                 \
    TABLE(MATERIALS, materials, scb_material, 0, 0)                                                \
    TABLE(TEXTURES, textures, scb_texture, 0, 0)                                                   \
    TABLE(IMAGES, images, scb_image, 0, 0)                                                         \
    TABLE(TEXELS, texels, uint32_t, SCB_BULK | SCB_WIDE, 0)                                        \
    TABLE(CAMERAS, cameras, scb_camera, 0, 0)                                                      \
    TABLE(LIGHTS, lights, scb_light, 0, 0)                                                         \
    TABLE(EMITTERS, emitters, scb_emitter, SCB_BULK, 0)                                            \
    TABLE(USER_TABLES, user_tables, scb_user_table, 0, 0)                                          \
    TABLE(USER_FIELDS, user_fields, scb_user_field, 0, 0)                                          \
    TABLE(USER_DATA, user_data, uint8_t, SCB_BULK | SCB_WIDE, 0)                                   \
    BVH_TABLE(BVH_ROOTS, bvh_roots, struct scb_bvh_roots, SCB_BVH, 0, SCB_BVH_ROOTS_BYTES)         \
    BVH_TABLE(BVH_TREES, bvh_trees, struct scb_bvh_tree, SCB_BVH, 0, SCB_BVH_TREE_BYTES)           \
    BVH_TABLE(BVH_SPANS, bvh_spans, struct scb_bvh_span, SCB_BVH, 0, SCB_BVH_SPAN_BYTES)           \
    BVH_TABLE(BVH_PARTS, bvh_parts, struct scb_bvh_part, SCB_BVH, 0, SCB_BVH_PART_BYTES)           \
    TABLE(BVH_TRANSFORMS, bvh_transforms, scb_transform, SCB_BVH | SCB_BULK, 0)                    \
    TABLE(BVH_POSITIONS, bvh_positions, float[3], SCB_BVH | SCB_BULK, 0)                           \
    BVH_TABLE(BVH_NODES, bvh_nodes, struct scb_bvh_node, SCB_BVH | SCB_BULK, 0,                    \
              SCB_BVH_NODE_BYTES)                                                                  \
    BVH_TABLE(BVH_LEAVES, bvh_leaves, struct scb_bvh_leaf, SCB_BVH | SCB_BULK, 0,                  \
              SCB_BVH_LEAF_BYTES)                                                                  \
    TABLE(UNITS, units, scb_units, 0, 1)                                                           \
    TABLE(MATERIAL_PARAMETERS, material_parameters, scb_material_parameter, 0, 1)                  \
    TABLE(LENSES, lenses, scb_lens, 0, 1)                                                          \
    TABLE(VARIANTS, variants, scb_variant, 0, 1)                                                   \
    TABLE(REPLACEMENTS, replacements, scb_replacement, 0, 1)                                       \
    TABLE(EXTRAS, extras, scb_extra, 0, 1)                                                         \
    TABLE(POSITION_RESIDUALS, position_residuals, float[3], SCB_BULK | SCB_REQUIRED, 1)            \
    TABLE(TRANSFORM_RESIDUALS, transform_residuals, scb_transform, SCB_BULK | SCB_REQUIRED, 1)     \
    TABLE(BVH_POSITION_RESIDUALS, bvh_position_residuals, float[3], SCB_BVH | SCB_BULK, 1)         \
    TABLE(BVH_TRANSFORM_RESIDUALS, bvh_transform_residuals, scb_transform, SCB_BVH | SCB_BULK, 1)  \
    TABLE(CLIPS, clips, scb_clip, 0, 1)                                                            \
    TABLE(CHANNELS, channels, scb_channel, 0, 1)                                                   \
    TABLE(KEYS, keys, double, SCB_BULK, 1)                                                         \
    TABLE(RIG_NODES, rig_nodes, scb_rig_node, 0, 1)                                                \
    TABLE(DEFORMERS, deformers, scb_deformer, 0, 1)                                                \
    TABLE(JOINTS, joints, scb_joint, 0, 1)                                                         \
    TABLE(MORPH_TARGETS, morph_targets, scb_morph_target, 0, 1)                                    \
    TABLE(INFLUENCES, influences, scb_influence, SCB_BULK, 1)                                      \
    TABLE(SHAPES, shapes, float[3], SCB_BULK, 1)                                                   \
    TABLE(ATTACHMENTS, attachments, scb_attachment, 0, 1)                                          \
    TABLE(RADII, radii, float, SCB_BULK | SCB_REQUIRED, 1)

#define SCB_SKIP_TABLE(...)
#define SCB_TYPED_TABLE(id, name, row, ...) SCB_ARRAY(row) name;

/* A section of a type that this library does not know. */
typedef struct scb_unknown_section {
    scb_section section;
    const void *rows; /* Borrowed from an open scene. */
} scb_unknown_section;

/* A scene as separate arrays. `meshes` and `of[SCB_TABLE_MESHES]` are the same array. */
typedef struct scb_tables {
    union {
        scb_rows of[SCB_TABLE_COUNT];
        struct {
            SCB_EACH_TABLE(SCB_TYPED_TABLE, SCB_TYPED_TABLE)
        };
    };
    /* Of an open scene: each table's offset in the image, a multiple of 64, or 0 if it is empty. */
    uint64_t address[SCB_TABLE_COUNT];
    /* Of an open scene: the minor version that its file states. */
    uint32_t minor;
    /* To be written after the tables, unchanged. */
    SCB_ARRAY(scb_unknown_section) unknown;
} scb_tables;

typedef struct scb_table_info {
    const char *name;
    uint32_t stride_bytes;
    uint32_t traits;
    uint32_t minor;
} scb_table_info;

/* An unknown table has no name and no stride, and counts as bulk. */
const scb_table_info *scb_describe_table(uint32_t table);

static inline bool scb_table_is(uint32_t table, uint32_t traits)
{
    return (scb_describe_table(table)->traits & traits) == traits;
}

static inline bool scb_table_is_derived(uint32_t table)
{
    return scb_table_is(table, SCB_DERIVED);
}

/* For tables that own their rows, unlike those of an open scene. */
void scb_free_tables(scb_tables *tables);

#endif
