/* Maps MTL materials onto the metallic-roughness model, as docs/formats.md describes. */
#include "import/obj/mtl.h"

#include "import/material.h"

static float unit(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

static float value_or(const mtl_material *m, int value, float fallback)
{
    return m->has[value] ? m->values[value][0] : fallback;
}

static float brightest(const mtl_material *m, int value)
{
    const float *colour = m->values[value];
    return fmaxf(fmaxf(colour[0], colour[1]), fmaxf(colour[2], 0));
}

static const mtl_map *find_map(const mtl_material *m, int kind)
{
    return m->used && m->maps && m->maps[kind].path ? &m->maps[kind] : NULL;
}

static image_source source_of(const mtl_material *m, int kind)
{
    const mtl_map *map = find_map(m, kind);
    return map ? (image_source){.path = map->path, .from = m->library} : (image_source){0};
}

static image_channel channel_of(const mtl_material *m, int kind, image_part usual)
{
    static const char letters[] = "rgbml"; /* In the order of image_part. */
    const mtl_map *map = find_map(m, kind);
    const char *letter = map && map->channel ? strchr(letters, map->channel) : NULL;
    return (image_channel){source_of(m, kind), letter ? (image_part)(letter - letters) : usual, 0};
}

/* The slot is sampled as the first of its two maps that is present says. */
static scb_status request_slot(image_set *images, const mtl_material *m, int kind, int other_kind,
                               const image_request *request, image_map *slot)
{
    const mtl_map *map = find_map(m, kind) ? find_map(m, kind) : find_map(m, other_kind);
    if (!map)
        return SCB_OK;
    scb_texture *texture = &slot->texture;
    scb_default_texture(0, texture);
    texture->wrap[0] = texture->wrap[1] = map->clamp ? SCB_WRAP_CLAMP : SCB_WRAP_REPEAT;
    texture->transform[0][0] = map->scale[0];
    texture->transform[0][2] = map->offset[0];
    /* MTL's v runs up the image, and ours down. */
    texture->transform[1][1] = map->scale[1];
    texture->transform[1][2] = 1 - map->scale[1] - map->offset[1];
    return images_request(images, request, &slot->ticket);
}

static int normal_map_kind(const mtl_material *m)
{
    return find_map(m, MTL_MAP_NORM) ? MTL_MAP_NORM : MTL_MAP_BUMP;
}

static scb_status request_layers(image_set *images, const mtl_material *m, image_map *slots)
{
    image_request specular = {.source = source_of(m, MTL_MAP_KS)};
    SCB_TRY(request_slot(images, m, MTL_MAP_KS, MTL_MAP_KS, &specular,
                         &slots[MATERIAL_SLOT(SPECULAR_COLOUR)]));
    image_request sheen = {.source = source_of(m, MTL_MAP_PS)};
    SCB_TRY(request_slot(images, m, MTL_MAP_PS, MTL_MAP_PS, &sheen,
                         &slots[MATERIAL_SLOT(SHEEN_COLOUR)]));
    image_request coat = {.space = IMAGE_LINEAR};
    coat.channels[0] = channel_of(m, MTL_MAP_PC, IMAGE_GREY);
    coat.channels[1] = channel_of(m, MTL_MAP_PCR, IMAGE_GREY);
    SCB_TRY(
        request_slot(images, m, MTL_MAP_PC, MTL_MAP_PC, &coat, &slots[MATERIAL_SLOT(CLEARCOAT)]));
    return request_slot(images, m, MTL_MAP_PCR, MTL_MAP_PCR, &coat,
                        &slots[MATERIAL_SLOT(CLEARCOAT_ROUGHNESS)]);
}

static scb_status request_images(image_set *images, const mtl_material *m, image_map *slots)
{
    image_request colour = {.source = source_of(m, MTL_MAP_KD), .space = IMAGE_SRGB};
    colour.channels[3] = channel_of(m, MTL_MAP_D, IMAGE_OPACITY);
    SCB_TRY(request_slot(images, m, MTL_MAP_KD, MTL_MAP_D, &colour, &slots[SCB_MAP_BASE_COLOUR]));

    image_request finish = {.space = IMAGE_LINEAR};
    finish.channels[1] = channel_of(m, MTL_MAP_PR, IMAGE_GREY);
    finish.channels[2] = channel_of(m, MTL_MAP_PM, IMAGE_GREY);
    SCB_TRY(request_slot(images, m, MTL_MAP_PR, MTL_MAP_PM, &finish,
                         &slots[SCB_MAP_METALLIC_ROUGHNESS]));

    SCB_TRY(request_layers(images, m, slots));

    int kind = normal_map_kind(m);
    image_request normal = {.source = source_of(m, kind),
                            .space = kind == MTL_MAP_NORM ? IMAGE_LINEAR : IMAGE_BUMP};
    SCB_TRY(request_slot(images, m, kind, kind, &normal, &slots[SCB_MAP_NORMAL]));

    image_request emission = {.source = source_of(m, MTL_MAP_KE), .space = IMAGE_SRGB};
    return request_slot(images, m, MTL_MAP_KE, MTL_MAP_KE, &emission, &slots[SCB_MAP_EMISSION]);
}

static void set_colour(float *out, const mtl_material *m, int value, float divisor)
{
    for (int channel = 0; channel < 3; channel++)
        out[channel] = unit(m->values[value][channel] / divisor);
}

static void set_white(float *out)
{
    out[0] = out[1] = out[2] = 1;
}

static bool is_glass(const mtl_material *m)
{
    return value_or(m, MTL_ILLUM, 2) == 6 || value_or(m, MTL_ILLUM, 2) == 7;
}

static void map_surface(const mtl_material *m, scb_material *out)
{
    float illum = value_or(m, MTL_ILLUM, 2);
    if (m->has[MTL_KD])
        set_colour(out->base_colour, m, MTL_KD, 1);
    bool mirror = (illum == 3 || illum == 5 || illum == 8) && !m->has[MTL_PM] &&
                  !find_map(m, MTL_MAP_KD) && brightest(m, MTL_KS) > 2 * brightest(m, MTL_KD);
    if (mirror)
        set_colour(out->base_colour, m, MTL_KS, 1);
    out->metallic = unit(value_or(m, MTL_PM, mirror ? 1 : 0));
    /* Traced rays ignore the exponent. */
    bool shiny = illum >= 2 && (!m->has[MTL_KS] || brightest(m, MTL_KS) > 0);
    float exponent = shiny ? fmaxf(value_or(m, MTL_NS, 0), 0) : 0;
    float roughness = mirror || is_glass(m) ? 0 : import_phong_roughness(exponent);
    out->roughness = unit(value_or(m, MTL_PR, roughness));
    if (value_or(m, MTL_NI, 0) >= 1)
        out->ior = m->values[MTL_NI][0];
    out->emission_strength = fmaxf(brightest(m, MTL_KE), 1);
    set_colour(out->emission, m, MTL_KE, out->emission_strength);
}

static void map_transparency(const mtl_material *m, scb_material *out)
{
    /* Some exporters take Tr for opacity, and nobody means to export an invisible surface. */
    float clearness = unit(value_or(m, MTL_TR, 0));
    float opacity = unit(value_or(m, MTL_D, clearness < 1 ? 1 - clearness : 1));
    if (m->has[MTL_PT]) { /* Then `d` is only for programs that know no transmission. */
        out->transmission = unit(m->values[MTL_PT][0]);
        out->flags |= is_glass(m) ? SCB_MATERIAL_SOLID : 0;
        return;
    }
    if (!is_glass(m)) {
        out->base_colour[3] = opacity;
        out->alpha_mode = opacity < 1 ? SCB_ALPHA_BLEND : SCB_ALPHA_OPAQUE;
        return;
    }
    out->flags |= SCB_MATERIAL_SOLID;
    out->transmission = opacity < 1 ? 1 - opacity : 1;
    /* Exporters disagree on whether Tf passes light or stops it, so only its hue is trusted. */
    if (opacity == 1 && brightest(m, MTL_TF) > 0)
        set_colour(out->base_colour, m, MTL_TF, brightest(m, MTL_TF));
    else if (opacity == 1)
        set_white(out->base_colour);
}

/* Factors multiply their maps, so those that would blank a map give way to it. */
static scb_status adjust_for_images(image_set *images, const mtl_material *m,
                                    const image_map *slots, scb_material *out)
{
    image_result found[SCB_MAP_COUNT];
    for (int slot = 0; slot < SCB_MAP_COUNT; slot++)
        SCB_TRY(images_get(images, slots[slot].ticket, &found[slot]));
    const image_result *colour = &found[SCB_MAP_BASE_COLOUR];
    if (colour->image != SCB_NONE && find_map(m, MTL_MAP_KD) && brightest(m, MTL_KD) == 0)
        set_white(out->base_colour);
    if (colour->transparent && out->alpha_mode == SCB_ALPHA_OPAQUE &&
        (colour->binary || find_map(m, MTL_MAP_D)))
        out->alpha_mode = colour->binary ? SCB_ALPHA_MASK : SCB_ALPHA_BLEND;
    if (found[SCB_MAP_EMISSION].image != SCB_NONE && brightest(m, MTL_KE) == 0)
        set_white(out->emission);
    bool has_finish = found[SCB_MAP_METALLIC_ROUGHNESS].image != SCB_NONE;
    if (has_finish && find_map(m, MTL_MAP_PR) && value_or(m, MTL_PR, 0) == 0)
        out->roughness = 1;
    if (has_finish && find_map(m, MTL_MAP_PM) && value_or(m, MTL_PM, 0) == 0)
        out->metallic = 1;
    if (found[SCB_MAP_NORMAL].image != SCB_NONE)
        out->normal_scale = m->maps[normal_map_kind(m)].bump_scale;
    return SCB_OK;
}

/* A factor of 0 beside a map means the map alone. */
static float factor_beside(const mtl_material *m, int value, const image_map *map)
{
    float factor = unit(value_or(m, value, 0));
    return factor == 0 && map->ticket ? 1 : factor;
}

/* Exporters write every statement, so those of a layer that is off are left at their defaults. */
static void map_layers(const mtl_material *m, import_material *out)
{
    float(*parameters)[3] = out->parameters;
    float coat = factor_beside(m, MTL_PC, &out->maps[MATERIAL_SLOT(CLEARCOAT)]);
    parameters[SCB_PARAMETER_CLEARCOAT][0] = coat;
    if (coat > 0)
        parameters[SCB_PARAMETER_CLEARCOAT_ROUGHNESS][0] =
            factor_beside(m, MTL_PCR, &out->maps[MATERIAL_SLOT(CLEARCOAT_ROUGHNESS)]);
    if (brightest(m, MTL_PS) > 0)
        set_colour(parameters[SCB_PARAMETER_SHEEN_COLOUR], m, MTL_PS, 1);
    else if (out->maps[MATERIAL_SLOT(SHEEN_COLOUR)].ticket)
        set_white(parameters[SCB_PARAMETER_SHEEN_COLOUR]);
    if (brightest(m, MTL_PS) > 0 || out->maps[MATERIAL_SLOT(SHEEN_COLOUR)].ticket)
        parameters[SCB_PARAMETER_SHEEN_ROUGHNESS][0] = 0.5F;
    float *anisotropy = parameters[SCB_PARAMETER_ANISOTROPY];
    anisotropy[0] = unit(value_or(m, MTL_ANISO, 0));
    if (anisotropy[0] > 0)
        anisotropy[1] = 2 * (float)M_PI * fmodf(value_or(m, MTL_ANISOR, 0), 1);
}

static scb_status add_all(import_context *context, image_set *images, const mtl_set *set)
{
    /* A first pass asks for every image, so that they decode in parallel. */
    for (size_t i = 0; i < set->materials.count; i++)
        if (set->materials.items[i].maps)
            SCB_TRY(request_images(images, &set->materials.items[i],
                                   (image_map[MATERIAL_SLOT_COUNT]){0}));
    for (size_t i = 0; i < set->materials.count; i++) {
        const mtl_material *m = &set->materials.items[i];
        import_material material = import_default_material();
        material.record = material_of_none();
        if (find_map(m, MTL_MAP_KD))
            set_white(material.record.base_colour);
        SCB_TRY(request_images(images, m, material.maps));
        map_surface(m, &material.record);
        map_transparency(m, &material.record);
        map_layers(m, &material);
        SCB_TRY(adjust_for_images(images, m, material.maps, &material.record));
        SCB_TRY(import_add_material(context, images, m->name, &material, NULL));
    }
    return SCB_OK;
}

scb_status mtl_add_materials(import_context *context, const mtl_set *set)
{
    image_set *images = NULL;
    SCB_TRY(images_create(context, &images));
    scb_status status = add_all(context, images, set);
    images_destroy(images);
    return status;
}
