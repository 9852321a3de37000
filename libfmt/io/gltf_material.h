/* Where the fields of scb_material lie in a glTF material, for the reader and the writer. */
#ifndef SCB_IO_GLTF_MATERIAL_H
#define SCB_IO_GLTF_MATERIAL_H

#include <sceneblob/appearance_records.h>

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define GLTF_PBR "pbrMetallicRoughness"

/* A row is a map if `is_map`, a flag if `flag` is set, and otherwise a factor. */
typedef struct gltf_material_field {
    const char *object; /* What holds the key: GLTF_PBR, an extension, or "" for the material. */
    const char *key;

    /* A factor is `count` floats of scb_material. A map may have one too, in its textureInfo. */
    size_t offset;
    uint32_t count;
    float fallback; /* glTF's default. */
    float min;
    float max;

    bool is_map;
    bool is_srgb;
    uint32_t slot;          /* SCB_MAP_* */
    const char *factor_key; /* Or NULL. */

    uint32_t flag; /* The SCB_MATERIAL_* that a positive value stands for. */
} gltf_material_field;

enum { GLTF_FLOAT_BYTES = sizeof(float) };

#define GLTF_FACTOR(member, default_value, least, most)                                            \
    .offset = offsetof(scb_material, member),                                                      \
    .count = sizeof((scb_material){0}.member) / GLTF_FLOAT_BYTES, .fallback = (default_value),     \
    .min = (least), .max = (most)
#define GLTF_MAP(map_slot) .is_map = true, .slot = (map_slot)

/* Rows of one object are adjacent, and the extensions come last. */
static const gltf_material_field gltf_material_fields[] = {
    {GLTF_PBR, "baseColorFactor", GLTF_FACTOR(base_colour, 1, 0, 1)},
    {GLTF_PBR, "metallicFactor", GLTF_FACTOR(metallic, 1, 0, 1)},
    {GLTF_PBR, "roughnessFactor", GLTF_FACTOR(roughness, 1, 0, 1)},
    {GLTF_PBR, "baseColorTexture", GLTF_MAP(SCB_MAP_BASE_COLOUR), .is_srgb = true},
    {GLTF_PBR, "metallicRoughnessTexture", GLTF_MAP(SCB_MAP_METALLIC_ROUGHNESS)},
    {"", "normalTexture", GLTF_MAP(SCB_MAP_NORMAL), .factor_key = "scale",
     GLTF_FACTOR(normal_scale, 1, -FLT_MAX, FLT_MAX)},
    {"", "occlusionTexture", GLTF_MAP(SCB_MAP_OCCLUSION), .factor_key = "strength",
     GLTF_FACTOR(occlusion_strength, 1, 0, 1)},
    {"", "emissiveFactor", GLTF_FACTOR(emission, 0, 0, 1)},
    {"", "emissiveTexture", GLTF_MAP(SCB_MAP_EMISSION), .is_srgb = true},
    {"KHR_materials_emissive_strength", "emissiveStrength",
     GLTF_FACTOR(emission_strength, 1, 0, FLT_MAX)},
    {"KHR_materials_transmission", "transmissionFactor", GLTF_FACTOR(transmission, 0, 0, 1)},
    {"KHR_materials_transmission", "transmissionTexture", GLTF_MAP(SCB_MAP_TRANSMISSION)},
    {"KHR_materials_volume", "thicknessFactor", .flag = SCB_MATERIAL_SOLID},
    {"KHR_materials_ior", "ior", GLTF_FACTOR(ior, 1.5F, 0, FLT_MAX)}};

#define GLTF_MATERIAL_FIELD_COUNT (sizeof gltf_material_fields / sizeof *gltf_material_fields)

static inline bool gltf_field_is_in_extension(const gltf_material_field *field)
{
    return field->object[0] && strcmp(field->object, GLTF_PBR) != 0;
}

static inline float *gltf_field_factor(const gltf_material_field *field, scb_material *material)
{
    return (float *)((char *)material + field->offset);
}

/* Every slot has a row. */
static inline const gltf_material_field *gltf_field_of_slot(uint32_t slot)
{
    const gltf_material_field *field = gltf_material_fields;
    while (!field->is_map || field->slot != slot)
        field++;
    return field;
}

#endif
