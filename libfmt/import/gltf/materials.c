/* Materials, textures and samplers. */
#include "import/gltf/gltf.h"
#include "import/specular_glossiness.h"

#include <math.h>
#include <stdio.h>

typedef struct material_reader {
    gltf_reader *reader;
    image_set *images;
    image_source *sources; /* One for each of the file's images, filled on first use. */
    import_material *plans;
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

static scb_status get_source(const material_reader *materials, uint32_t image, image_source *out)
{
    gltf_reader *reader = materials->reader;
    scb_status status = SCB_OK;
    if (!materials->sources[image].path)
        status =
            find_image(reader, gltf_at(reader, GLTF_IMAGES, image), &materials->sources[image]);
    *out = materials->sources[image];
    return status == SCB_ERR_MEMORY || !reader->context->options.no_textures ? status : SCB_OK;
}

/* An extension's image if it can be read, or else the fallback. Basis Universal never can, and is
 * chosen last, for the message that it gets. */
static scb_status choose_image(const material_reader *materials, gltf_item texture, uint32_t *out)
{
    static const char *const extensions[] = {"EXT_texture_webp", "MSFT_texture_dds"};
    *out = gltf_index(texture, "source");
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        uint32_t image = gltf_index(gltf_extension(texture, extensions[i]), "source");
        image_source source;
        bool is_readable = false;
        if (image == SCB_NONE)
            continue;
        SCB_TRY(get_source(materials, image, &source));
        SCB_TRY(images_can_read(materials->images, &source, &is_readable));
        if (is_readable || *out == SCB_NONE)
            *out = image;
    }
    if (*out == SCB_NONE)
        *out = gltf_index(gltf_extension(texture, "KHR_texture_basisu"), "source");
    return SCB_OK;
}

/* Gives the image under `key` and how it is sampled. Leaves *out alone if there is none. */
static scb_status read_texture(const material_reader *materials, gltf_item parent, const char *key,
                               image_source *out, scb_texture *sampling)
{
    gltf_reader *reader = materials->reader;
    gltf_item reference = gltf_child(parent, key);
    bool keeps_images = !reader->context->options.no_textures;
    if (!reference.json || reader->has_bad_textures ||
        (!keeps_images && !gltf_get(reference, "index")))
        return SCB_OK;
    uint32_t index = 0, image = SCB_NONE;
    SCB_TRY(gltf_required_index(reader, reference, "index", &index));
    gltf_item texture = gltf_at(reader, GLTF_TEXTURES, index);
    SCB_TRY(choose_image(materials, texture, &image));
    read_sampling(reader, reference, texture, sampling);
    if (keeps_images && (image == SCB_NONE || sampling->uv_set > 1))
        gltf_warn(reader, parent, "%s is left out: %s", key,
                  image == SCB_NONE ? "it has no image" : "only two UV sets are kept");
    if (image == SCB_NONE)
        return SCB_OK;
    SCB_TRY(get_source(materials, image, out));
    out->is_dropped = sampling->uv_set > 1;
    return SCB_OK;
}

static scb_status read_map(const material_reader *materials, gltf_item parent, const char *key,
                           image_space space, image_map *out)
{
    image_request wanted = {.space = space};
    SCB_TRY(read_texture(materials, parent, key, &wanted.source, &out->texture));
    return wanted.source.path ? images_request(materials->images, &wanted, &out->ticket) : SCB_OK;
}

static scb_status read_specular_glossiness(const material_reader *materials, gltf_item pbr,
                                           import_material *out)
{
    specular_glossiness given = {.diffuse = {1, 1, 1, 1},
                                 .specular = {1, 1, 1, gltf_float(pbr, "glossinessFactor", 1)}};
    gltf_floats(pbr, "diffuseFactor", given.diffuse);
    gltf_floats(pbr, "specularFactor", given.specular);
    SCB_TRY(read_texture(materials, pbr, "diffuseTexture", &given.diffuse_map.source,
                         &given.diffuse_map.sampling));
    SCB_TRY(read_texture(materials, pbr, "specularGlossinessTexture", &given.specular_map.source,
                         &given.specular_map.sampling));
    return import_specular_glossiness(materials->images, &given, out);
}

static void read_modes(gltf_reader *reader, gltf_item item, scb_material *out)
{
    const char *alpha_mode = gltf_string(item, "alphaMode", "OPAQUE");
    if (strcmp(alpha_mode, "MASK") == 0)
        out->alpha_mode = SCB_ALPHA_MASK;
    else if (strcmp(alpha_mode, "BLEND") == 0)
        out->alpha_mode = SCB_ALPHA_BLEND;
    else if (strcmp(alpha_mode, "OPAQUE") != 0)
        gltf_warn(reader, item, "unknown alphaMode \"%s\" is taken as OPAQUE", alpha_mode);
    out->alpha_cutoff = gltf_float(item, "alphaCutoff", 0.5F);
    out->flags = gltf_flag(item, "doubleSided", false) ? SCB_MATERIAL_DOUBLE_SIDED : 0;
}

static scb_status read_field(const material_reader *materials, gltf_item item,
                             const gltf_material_field *field, import_material *out)
{
    gltf_item holder = gltf_field_holder(item, field);
    gltf_item value = gltf_child(holder, field->key);
    if (!value.json || gltf_get(gltf_child(value, "extras"), GLTF_EXTRA_DEFAULT))
        return SCB_OK;
    float *factor = gltf_field_factor(field, &out->record, out->parameters);
    if (field->factor_key)
        *factor = gltf_float(value, field->factor_key, field->fallback);
    else if (field->count == 1)
        *factor = gltf_float(holder, field->key, field->fallback);
    else if (field->count > 1)
        gltf_floats(holder, field->key, factor);
    if (!field->is_map)
        return SCB_OK;
    return read_map(materials, holder, field->key, field->is_srgb ? IMAGE_SRGB : IMAGE_LINEAR,
                    &out->maps[field->slot]);
}

static scb_status plan_material(const material_reader *materials, gltf_item item,
                                import_material *out)
{
    gltf_item glossy = gltf_extension(item, "KHR_materials_pbrSpecularGlossiness");
    bool is_unlit = gltf_extension(item, "KHR_materials_unlit").json;
    *out = import_default_material();
    read_modes(materials->reader, item, &out->record);
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++) {
        const gltf_material_field *field = &gltf_material_fields[i];
        bool is_unused = strcmp(field->object, GLTF_PBR) == 0 ? glossy.json != NULL : is_unlit;
        if (!is_unused && !(is_unlit && field->is_map && field->slot != SCB_MAP_BASE_COLOUR))
            SCB_TRY(read_field(materials, item, field, out));
    }
    if (glossy.json)
        SCB_TRY(read_specular_glossiness(materials, glossy, out));
    if (is_unlit)
        import_make_unlit(out);
    return SCB_OK;
}

/* Equal textures and images are stored once, and keep the extras of the last. */
static scb_status keep_map_extras(const material_reader *materials, gltf_item reference,
                                  const image_map *map)
{
    gltf_reader *reader = materials->reader;
    gltf_item texture = gltf_at(reader, GLTF_TEXTURES, gltf_index(reference, "index"));
    uint32_t id, index;
    image_result result;
    SCB_TRY(images_add_texture(materials->images, map, &id));
    SCB_TRY(images_get(materials->images, map->ticket, &result));
    if (id == SCB_NONE)
        return SCB_OK;
    SCB_TRY(gltf_keep_extras(reader, texture, SCB_TABLE_TEXTURES, id));
    SCB_TRY(choose_image(materials, texture, &index));
    return gltf_keep_extras(reader, gltf_at(reader, GLTF_IMAGES, index), SCB_TABLE_IMAGES,
                            result.image);
}

/* Adds the file's material `index`, or for SCB_NONE a stand-in for the lack of one. */
static scb_status add_material(const material_reader *materials, uint32_t index, uint32_t *out_id)
{
    gltf_reader *reader = materials->reader;
    gltf_item item = gltf_at(reader, GLTF_MATERIALS, index);
    if (index == SCB_NONE) {
        scb_material none = material_of_none();
        return scb_builder_add_material(reader->context->builder, NULL, &none, out_id, reader->err);
    }
    const import_material *plan = &materials->plans[index];
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, item, NULL, &name));
    SCB_TRY(gltf_blame(
        reader, item, import_add_material(reader->context, materials->images, name, plan, out_id)));
    for (uint32_t slot = 0; reader->plain_text && slot < MATERIAL_SLOT_COUNT; slot++) {
        if (!plan->maps[slot].ticket)
            continue;
        const gltf_material_field *field = gltf_field_of_slot(slot);
        gltf_item reference = gltf_child(gltf_field_holder(item, field), field->key);
        SCB_TRY(keep_map_extras(materials, reference, &plan->maps[slot]));
    }
    return gltf_keep_extras(reader, item, SCB_TABLE_MATERIALS, *out_id);
}

static scb_status add_materials(material_reader *materials)
{
    gltf_reader *reader = materials->reader;
    uint32_t count = gltf_count(reader, GLTF_MATERIALS);
    SCB_TRY(gltf_charge(reader, reader->root, count * sizeof *materials->plans));
    materials->sources =
        gltf_keep_zeroed(reader, gltf_count(reader, GLTF_IMAGES), sizeof(image_source));
    materials->plans = gltf_allocate(&reader->scratch, count, sizeof *materials->plans);
    if (!materials->sources || !materials->plans)
        return scb_fail_memory(reader->err);
    SCB_TRY(gltf_plan_variants(reader));
    reader->material_ids = gltf_keep_zeroed(reader, count + reader->twins.count, sizeof(uint32_t));
    if (!reader->material_ids)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(plan_material(materials, gltf_at(reader, GLTF_MATERIALS, i), &materials->plans[i]));
    for (uint32_t i = 0; i < count; i++) {
        gltf_item extras = gltf_child(gltf_at(reader, GLTF_MATERIALS, i), "extras");
        reader->material_ids[i] = SCB_NONE;
        if (!gltf_flag(extras, GLTF_EXTRA_DEFAULT, false) || reader->mappings.count > 0)
            SCB_TRY(add_material(materials, i, &reader->material_ids[i]));
    }
    for (size_t i = 0; i < reader->twins.count; i++)
        SCB_TRY(add_material(materials, reader->twins.items[i], &reader->material_ids[count + i]));
    gltf_drain(&reader->scratch);
    return gltf_add_variants(reader);
}

scb_status gltf_add_materials(gltf_reader *reader)
{
    material_reader materials = {.reader = reader};
    SCB_TRY(images_create(reader->context, &materials.images));
    scb_status status = add_materials(&materials);
    images_destroy(materials.images);
    return status;
}
