/* Where the fields and parameters of a material lie in a glTF material, for the reader and the
 * writer. */
#ifndef SCB_IO_GLTF_MATERIAL_H
#define SCB_IO_GLTF_MATERIAL_H

#include "io/material_slots.h"

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define GLTF_PBR "pbrMetallicRoughness"

/* A row is a map if `is_map`, and otherwise a factor. */
typedef struct gltf_material_field {
    const char *object; /* What holds the key: GLTF_PBR, an extension, or "" for the material. */
    const char *key;

    /* A factor is `count` floats of scb_material, or of the parameters' values. A map may have one
     * too, in its textureInfo. */
    size_t offset;
    uint32_t count;
    float fallback; /* glTF's default. */
    float min;
    float max;

    bool is_parameter;
    bool is_map;
    bool is_srgb;
    uint32_t slot;          /* See io/material_slots.h. */
    const char *factor_key; /* Or NULL. */
} gltf_material_field;

enum { GLTF_FLOAT_BYTES = sizeof(float) };

#define GLTF_FACTOR(member, default_value, least, most)                                            \
    .offset = offsetof(scb_material, member),                                                      \
    .count = sizeof((scb_material){0}.member) / GLTF_FLOAT_BYTES, .fallback = (default_value),     \
    .min = (least), .max = (most)
#define GLTF_PARAMETER(id, element, value_count, default_value, least, most)                       \
    .is_parameter = true, .offset = sizeof(float) * (3 * SCB_PARAMETER_##id + (element)),          \
    .count = (value_count), .fallback = (default_value), .min = (least), .max = (most)
#define GLTF_MAP(map_slot) .is_map = true, .slot = (map_slot)
#define GLTF_DATA_MAP(id) GLTF_MAP(MATERIAL_SLOT(id))
/* Alpha is linear in either space, and as sRGB it shares its image with the colour beside it. */
#define GLTF_SRGB_MAP(id) GLTF_DATA_MAP(id), .is_srgb = true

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
    {"KHR_materials_volume", "thicknessFactor", GLTF_PARAMETER(THICKNESS, 0, 1, 0, 0, FLT_MAX)},
    {"KHR_materials_volume", "thicknessTexture", GLTF_DATA_MAP(THICKNESS)},
    {"KHR_materials_volume", "attenuationColor", GLTF_PARAMETER(ATTENUATION_COLOUR, 0, 3, 1, 0, 1)},
    {"KHR_materials_volume", "attenuationDistance",
     GLTF_PARAMETER(ATTENUATION_DISTANCE, 0, 1, 0, 0, FLT_MAX)},
    {"KHR_materials_clearcoat", "clearcoatFactor", GLTF_PARAMETER(CLEARCOAT, 0, 1, 0, 0, 1)},
    {"KHR_materials_clearcoat", "clearcoatTexture", GLTF_DATA_MAP(CLEARCOAT)},
    {"KHR_materials_clearcoat", "clearcoatRoughnessFactor",
     GLTF_PARAMETER(CLEARCOAT_ROUGHNESS, 0, 1, 0, 0, 1)},
    {"KHR_materials_clearcoat", "clearcoatRoughnessTexture", GLTF_DATA_MAP(CLEARCOAT_ROUGHNESS)},
    {"KHR_materials_clearcoat", "clearcoatNormalTexture", GLTF_DATA_MAP(CLEARCOAT_NORMAL),
     .factor_key = "scale", GLTF_PARAMETER(CLEARCOAT_NORMAL, 0, 1, 1, -FLT_MAX, FLT_MAX)},
    {"KHR_materials_sheen", "sheenColorFactor", GLTF_PARAMETER(SHEEN_COLOUR, 0, 3, 0, 0, 1)},
    {"KHR_materials_sheen", "sheenColorTexture", GLTF_SRGB_MAP(SHEEN_COLOUR)},
    {"KHR_materials_sheen", "sheenRoughnessFactor", GLTF_PARAMETER(SHEEN_ROUGHNESS, 0, 1, 0, 0, 1)},
    {"KHR_materials_sheen", "sheenRoughnessTexture", GLTF_SRGB_MAP(SHEEN_ROUGHNESS)},
    {"KHR_materials_specular", "specularFactor", GLTF_PARAMETER(SPECULAR, 0, 1, 1, 0, 1)},
    {"KHR_materials_specular", "specularTexture", GLTF_SRGB_MAP(SPECULAR)},
    {"KHR_materials_specular", "specularColorFactor",
     GLTF_PARAMETER(SPECULAR_COLOUR, 0, 3, 1, 0, FLT_MAX)},
    {"KHR_materials_specular", "specularColorTexture", GLTF_SRGB_MAP(SPECULAR_COLOUR)},
    {"KHR_materials_iridescence", "iridescenceFactor", GLTF_PARAMETER(IRIDESCENCE, 0, 1, 0, 0, 1)},
    {"KHR_materials_iridescence", "iridescenceTexture", GLTF_DATA_MAP(IRIDESCENCE)},
    {"KHR_materials_iridescence", "iridescenceIor",
     GLTF_PARAMETER(IRIDESCENCE_IOR, 0, 1, 1.3F, 1, FLT_MAX)},
    {"KHR_materials_iridescence", "iridescenceThicknessMaximum",
     GLTF_PARAMETER(IRIDESCENCE_THICKNESS, 0, 1, 400, 0, FLT_MAX)},
    {"KHR_materials_iridescence", "iridescenceThicknessMinimum",
     GLTF_PARAMETER(IRIDESCENCE_THICKNESS, 1, 1, 100, 0, FLT_MAX)},
    {"KHR_materials_iridescence", "iridescenceThicknessTexture",
     GLTF_DATA_MAP(IRIDESCENCE_THICKNESS)},
    {"KHR_materials_anisotropy", "anisotropyStrength", GLTF_PARAMETER(ANISOTROPY, 0, 1, 0, 0, 1)},
    {"KHR_materials_anisotropy", "anisotropyRotation",
     GLTF_PARAMETER(ANISOTROPY, 1, 1, 0, -FLT_MAX, FLT_MAX)},
    {"KHR_materials_anisotropy", "anisotropyTexture", GLTF_DATA_MAP(ANISOTROPY)},
    {"KHR_materials_dispersion", "dispersion", GLTF_PARAMETER(DISPERSION, 0, 1, 0, 0, FLT_MAX)},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionFactor",
     GLTF_PARAMETER(DIFFUSE_TRANSMISSION, 0, 1, 0, 0, 1)},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionTexture",
     GLTF_SRGB_MAP(DIFFUSE_TRANSMISSION)},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorFactor",
     GLTF_PARAMETER(DIFFUSE_TRANSMISSION_COLOUR, 0, 3, 1, 0, 1)},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorTexture",
     GLTF_SRGB_MAP(DIFFUSE_TRANSMISSION_COLOUR)},
    {"KHR_materials_ior", "ior", GLTF_FACTOR(ior, 1.5F, 0, FLT_MAX)}};

#define GLTF_MATERIAL_FIELD_COUNT (sizeof gltf_material_fields / sizeof *gltf_material_fields)

static inline bool gltf_field_is_in_extension(const gltf_material_field *field)
{
    return field->object[0] && strcmp(field->object, GLTF_PBR) != 0;
}

static inline float *gltf_field_factor(const gltf_material_field *field, scb_material *record,
                                       float parameters[SCB_PARAMETER_COUNT][3])
{
    return (float *)((field->is_parameter ? (char *)parameters : (char *)record) + field->offset);
}

/* NULL for a parameter that can have no texture. */
static inline const gltf_material_field *gltf_field_of_slot(uint32_t slot)
{
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++)
        if (gltf_material_fields[i].is_map && gltf_material_fields[i].slot == slot)
            return &gltf_material_fields[i];
    return NULL;
}

#endif
