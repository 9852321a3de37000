/* assimp's materials as metallic-roughness ones, and its embedded images as image files. */
#include "import/modules/assimp/describe.h"

#include <assimp/material.h>

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* The first type that a material has serves. */
static const enum aiTextureType map_types[ASSIMP_MAP_COUNT][3] = {
    [ASSIMP_COLOUR_MAP] = {aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE},
    [ASSIMP_OPACITY_MAP] = {aiTextureType_OPACITY},
    [ASSIMP_ROUGHNESS_MAP] = {aiTextureType_DIFFUSE_ROUGHNESS},
    [ASSIMP_METAL_MAP] = {aiTextureType_METALNESS},
    [ASSIMP_NORMAL_MAP] = {aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA,
                           aiTextureType_HEIGHT},
    [ASSIMP_EMISSION_MAP] = {aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE},
    [ASSIMP_OCCLUSION_MAP] = {aiTextureType_AMBIENT_OCCLUSION},
};

/* Decoded texels are in TGA's order, and need only its header. */
static void describe_image(const struct aiTexture *image)
{
    enum { TRUE_COLOUR = 2, BITS = 32, FROM_TOP_WITH_ALPHA = 0x28 };
    assimp_record record = named_record(ASSIMP_IMAGE, image->mFilename.data);
    record.parts[ASSIMP_DATA] = (helper_part){image->pcData, image->mWidth};
    unsigned char *file = NULL;
    if (image->mHeight > 0) {
        unsigned char header[18] = {[2] = TRUE_COLOUR, [16] = BITS, [17] = FROM_TOP_WITH_ALPHA};
        bool fits = image->mWidth <= UINT16_MAX && image->mHeight <= UINT16_MAX;
        uint16_t size[] = {fits ? (uint16_t)image->mWidth : 0, (uint16_t)image->mHeight};
        size_t texel_bytes = (size_t)size[0] * size[1] * sizeof *image->pcData;
        memcpy(header + 12, size, sizeof size);
        file = helper_allocate(1, sizeof header + texel_bytes);
        memcpy(file, header, sizeof header);
        memcpy(file + sizeof header, image->pcData, texel_bytes);
        record.parts[ASSIMP_DATA] = (helper_part){file, sizeof header + texel_bytes};
    }
    emit(&record);
    free(file);
}

static const char *base_name(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

static uint32_t find_embedded(const struct aiScene *scene, const char *path)
{
    if (path[0] == '*') {
        unsigned long index = strtoul(path + 1, NULL, 10);
        return index < scene->mNumTextures ? (uint32_t)index : SCB_NONE;
    }
    uint32_t namesake = SCB_NONE;
    for (uint32_t i = 0; i < scene->mNumTextures; i++) {
        const char *name = scene->mTextures[i]->mFilename.data;
        if (strcmp(name, path) == 0)
            return i;
        if (strcasecmp(base_name(name), base_name(path)) == 0)
            namesake = i;
    }
    return namesake;
}

/* assimp scales, turns about the image's centre and then shifts, with v running upwards. */
static void transform_uvs(const struct aiMaterial *material, enum aiTextureType type,
                          scb_texture *texture)
{
    float v[5]; /* Shift, scale and angle. */
    unsigned count = 5;
    if (aiGetMaterialFloatArray(material, AI_MATKEY_UVTRANSFORM(type, 0), v, &count) !=
            AI_SUCCESS ||
        count != 5 || !isfinite(v[0] + v[1] + v[2] + v[3] + v[4]))
        return;
    float c = cosf(v[4]);
    float s = sinf(v[4]);
    float u_shift = v[0] + (1 - c + s) / 2;
    float v_shift = v[1] + (1 - c - s) / 2;
    float rows[2][3] = {{c * v[2], s * v[3], u_shift - s * v[3]},
                        {-s * v[2], c * v[3], 1 - v_shift - c * v[3]}};
    memcpy(texture->transform, rows, sizeof rows);
}

static void describe_map(const struct aiScene *scene, const struct aiMaterial *material,
                         assimp_map_use use)
{
    for (size_t i = 0; i < 3 && map_types[use][i] != aiTextureType_NONE; i++) {
        enum aiTextureType type = map_types[use][i];
        struct aiString path = {0};
        unsigned uv_set = 0;
        enum aiTextureMapMode modes[3] = {aiTextureMapMode_Wrap};
        if (aiGetMaterialTexture(material, type, 0, &path, NULL, &uv_set, NULL, NULL, modes,
                                 NULL) != AI_SUCCESS ||
            path.length == 0 || strstr(path.data, "$texture_dummy"))
            continue;
        assimp_record record = named_record(ASSIMP_MAP, path.data);
        record.map.use = use;
        scb_default_texture(SCB_NONE, &record.map.texture);
        record.map.texture.image = find_embedded(scene, path.data);
        record.map.texture.uv_set = uv_set == 1;
        helper_leave_out("UV set", uv_set > 1);
        helper_leave_out("texture", aiGetMaterialTextureCount(material, type) - 1);
        for (int axis = 0; axis < 2; axis++)
            if (modes[axis] != aiTextureMapMode_Wrap)
                record.map.texture.wrap[axis] =
                    modes[axis] == aiTextureMapMode_Mirror ? SCB_WRAP_MIRROR : SCB_WRAP_CLAMP;
        transform_uvs(material, type, &record.map.texture);
        emit(&record);
        return;
    }
}

static float number(const struct aiMaterial *material, const char *key, unsigned type,
                    unsigned index, float fallback)
{
    float value = NAN;
    aiGetMaterialFloatArray(material, key, type, index, &value, NULL);
    return isfinite(value) ? value : fallback;
}

static float fraction(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

static void set_colour(float out[3], struct aiColor4D colour)
{
    out[0] = fraction(colour.r);
    out[1] = fraction(colour.g);
    out[2] = fraction(colour.b);
}

static void set_factors(const struct aiMaterial *material, scb_material *out)
{
    struct aiColor4D base = {1, 1, 1, 1};
    struct aiColor4D emission = {0, 0, 0, 1};
    aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &base);
    aiGetMaterialColor(material, AI_MATKEY_BASE_COLOR, &base);
    aiGetMaterialColor(material, AI_MATKEY_COLOR_EMISSIVE, &emission);
    set_colour(out->base_colour, base);
    set_colour(out->emission, emission);
    out->emission_strength = fmaxf(number(material, AI_MATKEY_EMISSIVE_INTENSITY, 1), 0);

    /* Exporters disagree on which end is opaque, and nobody means an invisible surface. */
    float opacity = fraction(number(material, AI_MATKEY_OPACITY, 1));
    out->base_colour[3] = opacity > 0 ? opacity : 1;

    float exponent = fmaxf(number(material, AI_MATKEY_SHININESS, 0), 0);
    float roughness = number(material, AI_MATKEY_ROUGHNESS_FACTOR, powf(2 / (exponent + 2), 0.25F));
    float metallic = number(material, AI_MATKEY_METALLIC_FACTOR, 0);
    float ior = number(material, AI_MATKEY_REFRACTI, 1);
    out->roughness = fraction(roughness);
    out->metallic = fraction(metallic);
    out->transmission = fraction(number(material, AI_MATKEY_TRANSMISSION_FACTOR, 0));
    out->ior = ior > 1 ? ior : out->ior;
    out->flags = SCB_MATERIAL_DOUBLE_SIDED;
}

void describe_materials(const struct aiScene *scene)
{
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        describe_image(scene->mTextures[i]);
    for (unsigned i = 0; i < scene->mNumMaterials; i++) {
        const struct aiMaterial *material = scene->mMaterials[i];
        for (int use = 0; use < ASSIMP_MAP_COUNT; use++)
            describe_map(scene, material, (assimp_map_use)use);
        helper_leave_out("texture",
                         aiGetMaterialTextureCount(material, aiTextureType_SPECULAR) +
                             aiGetMaterialTextureCount(material, aiTextureType_SHININESS) +
                             aiGetMaterialTextureCount(material, aiTextureType_DISPLACEMENT));
        struct aiString name = {0};
        aiGetMaterialString(material, AI_MATKEY_NAME, &name);
        assimp_record record = named_record(ASSIMP_MATERIAL, name.data);
        scb_default_material(&record.material);
        set_factors(material, &record.material);
        emit(&record);
    }
}
