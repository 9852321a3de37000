/* Materials, textures and samplers. */
#include "import/gltf/gltf.h"

#include <math.h>

typedef struct material_plan {
    scb_material factors;
    image_map maps[SCB_MAP_COUNT];
} material_plan;

typedef struct material_reader {
    gltf_reader *reader;
    image_set *images;
    image_source *sources; /* One for each of the file's images, filled on first use. */
} material_reader;

static image_source find_image(gltf_reader *reader, gltf_item image)
{
    const char *uri = gltf_string(reader, image, "uri", NULL);
    if (uri && !gltf_is_data_uri(uri))
        return (image_source){.path = gltf_uri_to_path(reader, uri)};
    gltf_bytes bytes = {(const uint8_t *)"", 0};
    if (uri)
        gltf_decode_data_uri(reader, uri, &bytes);
    else if (json_object_get(image.json, "bufferView"))
        gltf_get_view(reader, image, &bytes);
    gltf_charge(reader, image, GLTF_PACKED_RATIO * bytes.size);
    const char *name = gltf_string(reader, image, "name", NULL);
    enum { NAME_BYTES = 24 };
    char *numbered = name ? NULL : gltf_keep_zeroed(reader, NAME_BYTES, 1);
    if (numbered)
        snprintf(numbered, NAME_BYTES, "images[%u]", image.index);
    return (image_source){
        .path = name ? name : numbered, .bytes = bytes.data, .size_bytes = bytes.size};
}

static uint32_t read_wrap(gltf_reader *reader, gltf_item sampler, const char *key)
{
    uint64_t mode = gltf_integer(reader, sampler, key, UINT32_MAX, GLTF_REPEAT);
    if (mode == GLTF_CLAMP)
        return SCB_WRAP_CLAMP;
    return mode == GLTF_MIRROR ? SCB_WRAP_MIRROR : SCB_WRAP_REPEAT;
}

static void read_sampling(gltf_reader *reader, gltf_item reference, gltf_item texture,
                          scb_texture *out)
{
    gltf_item sampler =
        gltf_at(reader, "samplers", gltf_index(reader, texture, "sampler", "samplers"));
    gltf_item transform = gltf_extension(reader, reference, "KHR_texture_transform");
    scb_default_texture(SCB_NONE, out);
    out->wrap[0] = read_wrap(reader, sampler, "wrapS");
    out->wrap[1] = read_wrap(reader, sampler, "wrapT");
    if (gltf_integer(reader, sampler, "magFilter", UINT32_MAX, GLTF_LINEAR) == GLTF_NEAREST)
        out->filter = SCB_FILTER_NEAREST;
    out->uv_set =
        (uint32_t)gltf_integer(reader, transform, "texCoord", UINT32_MAX,
                               gltf_integer(reader, reference, "texCoord", UINT32_MAX, 0));
    float offset[2] = {0, 0};
    float scale[2] = {1, 1};
    gltf_floats(reader, transform, "offset", 2, offset);
    gltf_floats(reader, transform, "scale", 2, scale);
    double angle = gltf_float(reader, transform, "rotation", 0);
    /* Adding 0 turns -0 into 0, so that equal transforms have equal bytes. */
    float rows[2][3] = {
        {(float)(cos(angle) * scale[0]), (float)(sin(angle) * scale[1]) + 0.0F, offset[0]},
        {(float)(-sin(angle) * scale[0]) + 0.0F, (float)(cos(angle) * scale[1]), offset[1]}};
    memcpy(out->transform, rows, sizeof rows);
}

/* Gives the image under `key`, or an absent one, and how it is sampled. */
static image_source read_texture(const material_reader *materials, gltf_item parent,
                                 const char *key, scb_texture *sampling)
{
    gltf_reader *reader = materials->reader;
    gltf_item reference = gltf_child(reader, parent, key);
    if (!reference.json || reader->context->options.no_textures)
        return (image_source){0};
    gltf_item texture =
        gltf_at(reader, "textures", gltf_required_index(reader, reference, "index", "textures"));
    uint32_t image = gltf_index(reader, texture, "source", "images");
    read_sampling(reader, reference, texture, sampling);
    if (image == SCB_NONE || sampling->uv_set > 1) {
        gltf_warn(reader, parent, "%s is left out: %s", key,
                  image == SCB_NONE ? "it has no image" : "only two UV sets are kept");
        return (image_source){0};
    }
    if (!materials->sources[image].path)
        materials->sources[image] = find_image(reader, gltf_at(reader, "images", image));
    return materials->sources[image];
}

static void request(const material_reader *materials, gltf_item item, const image_request *wanted,
                    image_map *out)
{
    if (gltf_ok(materials->reader))
        gltf_check(materials->reader, item,
                   images_request(materials->images, wanted, &out->ticket));
}

static void read_map(const material_reader *materials, gltf_item parent, const char *key,
                     image_space space, image_map *out)
{
    image_request wanted = {.source = read_texture(materials, parent, key, &out->texture),
                            .space = space};
    if (wanted.source.path)
        request(materials, parent, &wanted, out);
}

static void read_metallic_roughness(const material_reader *materials, gltf_item pbr,
                                    material_plan *out)
{
    gltf_reader *reader = materials->reader;
    gltf_floats(reader, pbr, "baseColorFactor", 4, out->factors.base_colour);
    out->factors.metallic = gltf_float(reader, pbr, "metallicFactor", 1);
    out->factors.roughness = gltf_float(reader, pbr, "roughnessFactor", 1);
    read_map(materials, pbr, "baseColorTexture", IMAGE_SRGB, &out->maps[SCB_MAP_BASE_COLOUR]);
    read_map(materials, pbr, "metallicRoughnessTexture", IMAGE_LINEAR,
             &out->maps[SCB_MAP_METALLIC_ROUGHNESS]);
}

/* A base colour b and metalness m reflect b (1 - m) (1 - f) diffusely and b m + f (1 - m) as a
 * mirror, where f is a dielectric's 4%. Solves that for m by the largest channels, then for b. */
static void solve_metalness(const float specular[3], scb_material *out)
{
    const double f = 0.04;
    float *colour = out->base_colour;
    double mirror = fmaxf(specular[0], fmaxf(specular[1], specular[2]));
    double diffuse = fmaxf(colour[0], fmaxf(colour[1], colour[2])) * (1 - mirror) / (1 - f);
    if (mirror <= f)
        return;
    double b = diffuse + mirror - 2 * f;
    double m = fmin((sqrt(b * b + 4 * f * (mirror - f)) - b) / (2 * f), 1);
    for (int i = 0; i < 3; i++) {
        double sum = colour[i] * (1 - mirror) / (1 - f) + specular[i] - f * (1 - m);
        colour[i] = (float)fmax(0, fmin(sum, 1));
    }
    out->metallic = (float)m;
}

static void read_specular_glossiness(const material_reader *materials, gltf_item pbr,
                                     material_plan *out)
{
    gltf_reader *reader = materials->reader;
    float specular[3] = {1, 1, 1};
    float glossiness = gltf_float(reader, pbr, "glossinessFactor", 1);
    gltf_floats(reader, pbr, "diffuseFactor", 4, out->factors.base_colour);
    gltf_floats(reader, pbr, "specularFactor", 3, specular);
    out->factors.metallic = 0;
    out->factors.roughness = 1 - glossiness;
    read_map(materials, pbr, "diffuseTexture", IMAGE_SRGB, &out->maps[SCB_MAP_BASE_COLOUR]);
    if (!gltf_child(reader, pbr, "specularGlossinessTexture").json)
        solve_metalness(specular, &out->factors);

    image_map *map = &out->maps[SCB_MAP_METALLIC_ROUGHNESS];
    image_request wanted = {.space = IMAGE_LINEAR};
    wanted.channels[1] =
        (image_channel){read_texture(materials, pbr, "specularGlossinessTexture", &map->texture),
                        IMAGE_ALPHA, glossiness};
    if (wanted.channels[1].source.path && glossiness > 0) {
        request(materials, pbr, &wanted, map);
        out->factors.roughness = 1;
    }
}

/* An unlit surface shows its colour and reflects nothing. The base colour stays for its alpha. */
static void make_unlit(material_plan *plan)
{
    scb_material *factors = &plan->factors;
    memcpy(factors->emission, factors->base_colour, sizeof factors->emission);
    memset(factors->base_colour, 0, sizeof factors->emission);
    factors->emission_strength = factors->roughness = 1;
    factors->metallic = 0;
    plan->maps[SCB_MAP_EMISSION] = plan->maps[SCB_MAP_BASE_COLOUR];
}

static void read_factors(gltf_reader *reader, gltf_item item, scb_material *out)
{
    const char *alpha_mode = gltf_string(reader, item, "alphaMode", "OPAQUE");
    scb_default_material(out);
    if (strcmp(alpha_mode, "MASK") == 0)
        out->alpha_mode = SCB_ALPHA_MASK;
    else if (strcmp(alpha_mode, "BLEND") == 0)
        out->alpha_mode = SCB_ALPHA_BLEND;
    else if (strcmp(alpha_mode, "OPAQUE") != 0)
        gltf_warn(reader, item, "unknown alphaMode \"%s\" is taken as OPAQUE", alpha_mode);
    out->alpha_cutoff = gltf_float(reader, item, "alphaCutoff", 0.5F);
    out->flags = gltf_flag(reader, item, "doubleSided", false) ? SCB_MATERIAL_DOUBLE_SIDED : 0;
    gltf_item volume = gltf_extension(reader, item, "KHR_materials_volume");
    if (gltf_float(reader, volume, "thicknessFactor", 0) > 0)
        out->flags |= SCB_MATERIAL_SOLID;
    gltf_floats(reader, item, "emissiveFactor", 3, out->emission);
    out->emission_strength =
        gltf_float(reader, gltf_extension(reader, item, "KHR_materials_emissive_strength"),
                   "emissiveStrength", 1);
    out->transmission =
        gltf_float(reader, gltf_extension(reader, item, "KHR_materials_transmission"),
                   "transmissionFactor", 0);
    out->ior = gltf_float(reader, gltf_extension(reader, item, "KHR_materials_ior"), "ior", 1.5F);
    out->normal_scale = gltf_float(reader, gltf_child(reader, item, "normalTexture"), "scale", 1);
    out->occlusion_strength =
        gltf_float(reader, gltf_child(reader, item, "occlusionTexture"), "strength", 1);
}

static void plan_material(const material_reader *materials, gltf_item item, material_plan *out)
{
    gltf_reader *reader = materials->reader;
    read_factors(reader, item, &out->factors);
    gltf_item glossy = gltf_extension(reader, item, "KHR_materials_pbrSpecularGlossiness");
    if (glossy.json)
        read_specular_glossiness(materials, glossy, out);
    else
        read_metallic_roughness(materials, gltf_child(reader, item, "pbrMetallicRoughness"), out);
    if (gltf_extension(reader, item, "KHR_materials_unlit").json) {
        make_unlit(out);
        return;
    }
    read_map(materials, item, "normalTexture", IMAGE_LINEAR, &out->maps[SCB_MAP_NORMAL]);
    read_map(materials, item, "emissiveTexture", IMAGE_SRGB, &out->maps[SCB_MAP_EMISSION]);
    read_map(materials, item, "occlusionTexture", IMAGE_LINEAR, &out->maps[SCB_MAP_OCCLUSION]);
    read_map(materials, gltf_extension(reader, item, "KHR_materials_transmission"),
             "transmissionTexture", IMAGE_LINEAR, &out->maps[SCB_MAP_TRANSMISSION]);
}

bool gltf_add_materials(gltf_reader *reader)
{
    uint32_t count = gltf_count(reader, "materials");
    material_reader materials = {.reader = reader};
    materials.sources =
        gltf_keep_zeroed(reader, gltf_count(reader, "images"), sizeof(image_source));
    material_plan *plans = gltf_keep_zeroed(reader, count, sizeof *plans);
    if (!plans ||
        !gltf_check(reader, gltf_root(reader), images_create(reader->context, &materials.images)))
        return false;
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++)
        plan_material(&materials, gltf_at(reader, "materials", i), &plans[i]);
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++) {
        gltf_item item = gltf_at(reader, "materials", i);
        const char *name = gltf_string(reader, item, "name", NULL);
        if (gltf_ok(reader))
            gltf_check(reader, item,
                       images_add_material(materials.images, name, &plans[i].factors, plans[i].maps,
                                           &reader->material_ids[i]));
    }
    images_destroy(materials.images);
    return gltf_ok(reader);
}
