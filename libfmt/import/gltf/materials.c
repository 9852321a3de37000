/* Materials, textures and samplers. */
#include "import/gltf/gltf.h"

#include <math.h>
#include <stdio.h>

typedef struct material_plan {
    scb_material factors;
    image_map maps[SCB_MAP_COUNT];
} material_plan;

typedef struct material_reader {
    gltf_reader *reader;
    image_set *images;
    image_source *sources; /* One for each of the file's images, filled on first use. */
} material_reader;

static scb_status find_image(gltf_reader *reader, gltf_item image, image_source *out)
{
    const char *uri = gltf_string(image, "uri", NULL);
    if (uri && !gltf_is_data_uri(uri))
        return gltf_uri_to_path(reader, uri, &out->path);
    gltf_bytes bytes = {0};
    if (uri)
        SCB_TRY(gltf_decode_data_uri(reader, uri, &bytes));
    else if (gltf_get(image, "bufferView"))
        SCB_TRY(gltf_get_view(reader, image, &bytes));
    SCB_TRY(gltf_charge(reader, image, GLTF_PACKED_RATIO * bytes.size));
    enum { NAME_BYTES = 24 };
    char *numbered = gltf_allocate(&reader->kept, NAME_BYTES, 1);
    if (!numbered)
        return scb_fail_memory(reader->err);
    snprintf(numbered, NAME_BYTES, "images[%u]", image.index);
    /* Without data it is an empty file, which gets a warning when it is decoded. */
    *out = (image_source){.path = gltf_string(image, "name", numbered),
                          .bytes = bytes.data ? bytes.data : (const uint8_t *)"",
                          .size_bytes = bytes.size};
    return SCB_OK;
}

static uint32_t read_wrap(gltf_item sampler, const char *key)
{
    uint64_t mode = gltf_integer(sampler, key, GLTF_REPEAT);
    if (mode == GLTF_CLAMP)
        return SCB_WRAP_CLAMP;
    return mode == GLTF_MIRROR ? SCB_WRAP_MIRROR : SCB_WRAP_REPEAT;
}

static void read_sampling(gltf_reader *reader, gltf_item reference, gltf_item texture,
                          scb_texture *out)
{
    gltf_item sampler = gltf_at(reader, GLTF_SAMPLERS, gltf_index(texture, "sampler"));
    gltf_item transform = gltf_extension(reference, "KHR_texture_transform");
    scb_default_texture(SCB_NONE, out);
    out->wrap[0] = read_wrap(sampler, "wrapS");
    out->wrap[1] = read_wrap(sampler, "wrapT");
    if (gltf_integer(sampler, "magFilter", GLTF_LINEAR) == GLTF_NEAREST)
        out->filter = SCB_FILTER_NEAREST;
    out->uv_set =
        (uint32_t)gltf_integer(transform, "texCoord", gltf_integer(reference, "texCoord", 0));
    float offset[2] = {0, 0};
    float scale[2] = {1, 1};
    gltf_floats(transform, "offset", offset);
    gltf_floats(transform, "scale", scale);
    double angle = gltf_float(transform, "rotation", 0);
    /* Adding 0 turns -0 into 0, so that equal transforms have equal bytes. */
    float rows[2][3] = {
        {(float)(cos(angle) * scale[0]), (float)(sin(angle) * scale[1]) + 0.0F, offset[0]},
        {(float)(-sin(angle) * scale[0]) + 0.0F, (float)(cos(angle) * scale[1]), offset[1]}};
    memcpy(out->transform, rows, sizeof rows);
}

/* Gives the image under `key` and how it is sampled. Leaves *out alone if there is none. */
static scb_status read_texture(const material_reader *materials, gltf_item parent, const char *key,
                               image_source *out, scb_texture *sampling)
{
    gltf_reader *reader = materials->reader;
    gltf_item reference = gltf_child(parent, key);
    if (!reference.json || reader->context->options.no_textures)
        return SCB_OK;
    uint32_t index = 0;
    SCB_TRY(gltf_required_index(reader, reference, "index", &index));
    gltf_item texture = gltf_at(reader, GLTF_TEXTURES, index);
    uint32_t image = gltf_index(texture, "source");
    read_sampling(reader, reference, texture, sampling);
    if (image == SCB_NONE || sampling->uv_set > 1) {
        gltf_warn(reader, parent, "%s is left out: %s", key,
                  image == SCB_NONE ? "it has no image" : "only two UV sets are kept");
        return SCB_OK;
    }
    if (!materials->sources[image].path)
        SCB_TRY(
            find_image(reader, gltf_at(reader, GLTF_IMAGES, image), &materials->sources[image]));
    *out = materials->sources[image];
    return SCB_OK;
}

static scb_status read_map(const material_reader *materials, gltf_item parent, const char *key,
                           image_space space, image_map *out)
{
    image_request wanted = {.space = space};
    SCB_TRY(read_texture(materials, parent, key, &wanted.source, &out->texture));
    return wanted.source.path ? images_request(materials->images, &wanted, &out->ticket) : SCB_OK;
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

static scb_status read_specular_glossiness(const material_reader *materials, gltf_item pbr,
                                           material_plan *out)
{
    float specular[3] = {1, 1, 1};
    float glossiness = gltf_float(pbr, "glossinessFactor", 1);
    gltf_floats(pbr, "diffuseFactor", out->factors.base_colour);
    gltf_floats(pbr, "specularFactor", specular);
    out->factors.metallic = 0;
    out->factors.roughness = 1 - glossiness;
    SCB_TRY(
        read_map(materials, pbr, "diffuseTexture", IMAGE_SRGB, &out->maps[SCB_MAP_BASE_COLOUR]));
    if (!gltf_get(pbr, "specularGlossinessTexture"))
        solve_metalness(specular, &out->factors);

    image_map *map = &out->maps[SCB_MAP_METALLIC_ROUGHNESS];
    image_request wanted = {.space = IMAGE_LINEAR};
    image_channel *roughness = &wanted.channels[1];
    *roughness = (image_channel){.part = IMAGE_ALPHA, .invert = glossiness};
    SCB_TRY(read_texture(materials, pbr, "specularGlossinessTexture", &roughness->source,
                         &map->texture));
    if (!roughness->source.path || glossiness <= 0)
        return SCB_OK;
    out->factors.roughness = 1;
    return images_request(materials->images, &wanted, &map->ticket);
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

static void read_modes(gltf_reader *reader, gltf_item item, scb_material *out)
{
    const char *alpha_mode = gltf_string(item, "alphaMode", "OPAQUE");
    scb_default_material(out);
    if (strcmp(alpha_mode, "MASK") == 0)
        out->alpha_mode = SCB_ALPHA_MASK;
    else if (strcmp(alpha_mode, "BLEND") == 0)
        out->alpha_mode = SCB_ALPHA_BLEND;
    else if (strcmp(alpha_mode, "OPAQUE") != 0)
        gltf_warn(reader, item, "unknown alphaMode \"%s\" is taken as OPAQUE", alpha_mode);
    out->alpha_cutoff = gltf_float(item, "alphaCutoff", 0.5F);
    out->flags = gltf_flag(item, "doubleSided", false) ? SCB_MATERIAL_DOUBLE_SIDED : 0;
}

static void read_factor(gltf_item material, const gltf_material_field *field, scb_material *out)
{
    gltf_item holder = gltf_field_holder(material, field);
    float *factor = gltf_field_factor(field, out);
    if (field->flag)
        out->flags |= gltf_float(holder, field->key, 0) > 0 ? field->flag : 0;
    else if (field->factor_key)
        *factor = gltf_float(gltf_child(holder, field->key), field->factor_key, field->fallback);
    else if (field->count == 1)
        *factor = gltf_float(holder, field->key, field->fallback);
    else if (field->count > 1)
        gltf_floats(holder, field->key, factor);
}

static bool is_metallic_roughness(const gltf_material_field *field)
{
    return strcmp(field->object, GLTF_PBR) == 0;
}

static scb_status plan_material(const material_reader *materials, gltf_item item,
                                material_plan *out)
{
    gltf_item glossy = gltf_extension(item, "KHR_materials_pbrSpecularGlossiness");
    bool is_unlit = gltf_extension(item, "KHR_materials_unlit").json;
    read_modes(materials->reader, item, &out->factors);
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++)
        if (!glossy.json || !is_metallic_roughness(&gltf_material_fields[i]))
            read_factor(item, &gltf_material_fields[i], &out->factors);
    if (glossy.json)
        SCB_TRY(read_specular_glossiness(materials, glossy, out));
    for (uint32_t slot = 0; slot < SCB_MAP_COUNT; slot++) {
        const gltf_material_field *field = gltf_field_of_slot(slot);
        bool is_unused = is_metallic_roughness(field) ? glossy.json != NULL : is_unlit;
        if (!is_unused)
            SCB_TRY(read_map(materials, gltf_field_holder(item, field), field->key,
                             field->is_srgb ? IMAGE_SRGB : IMAGE_LINEAR, &out->maps[slot]));
    }
    if (is_unlit)
        make_unlit(out);
    return SCB_OK;
}

static scb_status add_materials(material_reader *materials)
{
    gltf_reader *reader = materials->reader;
    uint32_t count = gltf_count(reader, GLTF_MATERIALS);
    materials->sources =
        gltf_keep_zeroed(reader, gltf_count(reader, GLTF_IMAGES), sizeof(image_source));
    material_plan *plans = gltf_keep_zeroed(reader, count, sizeof *plans);
    if (!materials->sources || !plans)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(plan_material(materials, gltf_at(reader, GLTF_MATERIALS, i), &plans[i]));
    for (uint32_t i = 0; i < count; i++) {
        gltf_item item = gltf_at(reader, GLTF_MATERIALS, i);
        SCB_TRY(gltf_blame(reader, item,
                           images_add_material(materials->images, gltf_string(item, "name", NULL),
                                               &plans[i].factors, plans[i].maps,
                                               &reader->material_ids[i])));
    }
    return SCB_OK;
}

scb_status gltf_add_materials(gltf_reader *reader)
{
    material_reader materials = {.reader = reader};
    SCB_TRY(images_create(reader->context, &materials.images));
    scb_status status = add_materials(&materials);
    images_destroy(materials.images);
    return status;
}
