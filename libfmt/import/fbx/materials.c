/* Maps a surface onto the metallic-roughness model and its parameters. */
#include "import/fbx/surface.h"

#include <float.h>

/* Where each input's texture goes: a whole image, or one channel of one. */
enum { WHOLE = -1 };
static const struct placement {
    fbx_input input;
    int slot;
    int channel;
    image_space space;
} placements[] = {{FBX_BASE_COLOUR, SCB_MAP_BASE_COLOUR, WHOLE, IMAGE_SRGB},
                  {FBX_OPACITY, SCB_MAP_BASE_COLOUR, 3, IMAGE_SRGB},
                  {FBX_ROUGHNESS, SCB_MAP_METALLIC_ROUGHNESS, 1, IMAGE_LINEAR},
                  {FBX_METALLIC, SCB_MAP_METALLIC_ROUGHNESS, 2, IMAGE_LINEAR},
                  {FBX_NORMAL, SCB_MAP_NORMAL, WHOLE, IMAGE_BUMP},
                  {FBX_BUMP, SCB_MAP_NORMAL, WHOLE, IMAGE_BUMP},
                  {FBX_EMISSION_COLOUR, SCB_MAP_EMISSION, WHOLE, IMAGE_SRGB},
                  {FBX_OCCLUSION, SCB_MAP_OCCLUSION, WHOLE, IMAGE_LINEAR},
                  {FBX_TRANSMISSION, SCB_MAP_TRANSMISSION, 0, IMAGE_LINEAR},
                  {FBX_COAT, MATERIAL_SLOT(CLEARCOAT), 0, IMAGE_LINEAR},
                  {FBX_COAT_ROUGHNESS, MATERIAL_SLOT(CLEARCOAT_ROUGHNESS), 1, IMAGE_LINEAR},
                  {FBX_COAT_NORMAL, MATERIAL_SLOT(CLEARCOAT_NORMAL), WHOLE, IMAGE_BUMP},
                  {FBX_SHEEN_COLOUR, MATERIAL_SLOT(SHEEN_COLOUR), WHOLE, IMAGE_SRGB},
                  {FBX_SHEEN_ROUGHNESS, MATERIAL_SLOT(SHEEN_ROUGHNESS), 3, IMAGE_LINEAR},
                  {FBX_SPECULAR, MATERIAL_SLOT(SPECULAR), 3, IMAGE_LINEAR},
                  {FBX_SPECULAR_COLOUR, MATERIAL_SLOT(SPECULAR_COLOUR), WHOLE, IMAGE_SRGB},
                  {FBX_THICKNESS, MATERIAL_SLOT(THICKNESS), 1, IMAGE_LINEAR},
                  {FBX_FILM, MATERIAL_SLOT(IRIDESCENCE), 0, IMAGE_LINEAR}};
enum { PLACEMENT_COUNT = sizeof placements / sizeof *placements };

typedef struct draft {
    fbx_object *object;
    const fbx_object *mesh; /* The first that has it. */
    fbx_surface surface;
    import_material material;
    uint64_t mapped_inputs; /* A bit for each. */
    bool is_solved;         /* Its colour, metalness and roughness come from a specular map. */
} draft;

static float unit(double value)
{
    return (float)fmin(fmax(value, 0), 1);
}

static float positive(double value)
{
    return (float)fmin(fmax(value, 0), FLT_MAX);
}

static bool lie_alike(const scb_texture *a, const scb_texture *b)
{
    bool alike = a->uv_set == b->uv_set && a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1];
    for (int i = 0; i < 6; i++)
        alike &= a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return alike;
}

/* The images of a slot are sampled as the first of them is. */
static void place_image(fbx_reader *r, draft *d, const struct placement *place,
                        const sampled_image *image, image_request *request)
{
    image_map *map = &d->material.maps[place->slot];
    bool is_first = !request->source.path && !request->channels[1].source.path;
    if (!is_first && place->channel == WHOLE)
        return;
    if (is_first)
        map->texture = image->sampling;
    else if (!lie_alike(&map->texture, &image->sampling))
        import_leave_out(r->context, "texture placement", 1);
    d->mapped_inputs |= (uint64_t)1 << place->input;
    request->space = place->space;
    if (place->channel == WHOLE) {
        request->source = image->source;
        return;
    }
    image_channel channel = {image->source, IMAGE_GREY, 0};
    if (place->input == FBX_OPACITY)
        channel.part = request->source.path && strcmp(request->source.path, image->source.path) == 0
                           ? IMAGE_ALPHA
                           : IMAGE_OPACITY;
    if ((place->input == FBX_ROUGHNESS && d->surface.has_glossiness) ||
        (place->input == FBX_COAT_ROUGHNESS && d->surface.has_coat_glossiness))
        channel.invert = 1;
    request->channels[place->channel] = channel;
}

static specular_glossiness specular_factors(const fbx_surface *s)
{
    specular_glossiness given = {.diffuse[3] = 1,
                                 .specular[3] = 1 - unit(s->values[FBX_ROUGHNESS][0])};
    for (int i = 0; i < 3; i++) {
        given.diffuse[i] = s->textures[FBX_BASE_COLOUR] ? 1 : unit(s->values[FBX_BASE_COLOUR][i]);
        given.specular[i] = s->textures[FBX_SPECULAR] ? 1 : unit(s->values[FBX_SPECULAR][i]);
    }
    return given;
}

static scb_status solve_specular(fbx_reader *r, image_set *images, draft *d)
{
    fbx_surface *s = &d->surface;
    specular_glossiness given = specular_factors(s);
    d->is_solved = s->textures[FBX_SPECULAR] != NULL;
    if (d->is_solved) {
        SCB_TRY(fbx_read_texture(r, s->textures[FBX_BASE_COLOUR], d->mesh, &given.diffuse_map));
        SCB_TRY(fbx_read_texture(r, s->textures[FBX_SPECULAR], d->mesh, &given.specular_map));
        s->textures[FBX_BASE_COLOUR] = s->textures[FBX_SPECULAR] = NULL;
    }
    SCB_TRY(import_specular_glossiness(images, &given, &d->material));
    const scb_material *solved = &d->material.record;
    for (int i = 0; i < 3 && !s->textures[FBX_BASE_COLOUR]; i++)
        s->values[FBX_BASE_COLOUR][i] = solved->base_colour[i];
    s->values[FBX_METALLIC][0] = solved->metallic;
    s->values[FBX_ROUGHNESS][0] = solved->roughness;
    s->values[FBX_SPECULAR][0] = 1;
    return SCB_OK;
}

static scb_status request_images(fbx_reader *r, image_set *images, draft *d)
{
    d->material = import_default_material();
    fbx_read_surface(r, d->object, &d->surface);
    if (d->surface.has_specular_workflow)
        SCB_TRY(solve_specular(r, images, d));
    image_request request = {0};
    for (const struct placement *place = placements; place < placements + PLACEMENT_COUNT;
         place++) {
        if (d->is_solved && place->slot <= SCB_MAP_METALLIC_ROUGHNESS)
            continue;
        sampled_image image;
        SCB_TRY(fbx_read_texture(r, d->surface.textures[place->input], d->mesh, &image));
        if (image.source.path)
            place_image(r, d, place, &image, &request);
        else
            d->surface.textures[place->input] = NULL;
        if (place + 1 == placements + PLACEMENT_COUNT || place[1].slot != place->slot) {
            SCB_TRY(images_request(images, &request, &d->material.maps[place->slot].ticket));
            request = (image_request){0};
        }
    }
    for (int input = 0; input < FBX_INPUT_COUNT; input++)
        if (d->surface.textures[input] && !(d->mapped_inputs >> input & 1))
            import_leave_out(r->context, "texture", 1);
    return SCB_OK;
}

/* A value gives way to an image that could be read, unless it is that image's strength. */
static scb_status give_way_to_images(image_set *images, draft *d)
{
    for (const struct placement *place = placements; place < placements + PLACEMENT_COUNT;
         place++) {
        if (!(d->mapped_inputs >> place->input & 1))
            continue;
        image_result found;
        SCB_TRY(images_get(images, d->material.maps[place->slot].ticket, &found));
        double *value = d->surface.values[place->input];
        if (found.image == SCB_NONE)
            continue;
        if (place->slot == SCB_MAP_NORMAL)
            d->material.record.normal_scale = isfinite((float)value[0]) ? (float)value[0] : 1;
        if (place->space != IMAGE_BUMP && place->input != FBX_OCCLUSION &&
            place->input != FBX_THICKNESS)
            value[0] = value[1] = value[2] = 1;
        if (found.transparent && place->input == FBX_OPACITY)
            d->material.record.alpha_mode = found.binary ? SCB_ALPHA_MASK : SCB_ALPHA_BLEND;
    }
    return SCB_OK;
}

static void map_record(const fbx_surface *s, scb_material *out)
{
    const double(*v)[3] = s->values;
    double brightest = 0;
    for (int i = 0; i < 3; i++) {
        out->base_colour[i] = unit(v[FBX_BASE][0] * v[FBX_BASE_COLOUR][i]);
        brightest = fmax(brightest, v[FBX_EMISSION][0] * v[FBX_EMISSION_COLOUR][i]);
    }
    out->emission_strength = fmaxf(positive(brightest), 1);
    for (int i = 0; i < 3; i++)
        out->emission[i] =
            unit(v[FBX_EMISSION][0] * v[FBX_EMISSION_COLOUR][i] / out->emission_strength);
    out->flags = s->is_single_sided ? 0 : SCB_MATERIAL_DOUBLE_SIDED;
    out->base_colour[3] = unit(v[FBX_OPACITY][0]);
    if (out->base_colour[3] < 1)
        out->alpha_mode = SCB_ALPHA_BLEND;
    if (s->has_alpha_mode)
        out->alpha_mode = s->alpha_mode;
    out->alpha_cutoff = unit(s->alpha_cutoff);
    out->metallic = unit(v[FBX_METALLIC][0]);
    out->roughness = unit(v[FBX_ROUGHNESS][0]);
    out->transmission = unit(v[FBX_TRANSMISSION][0]);
    out->ior = fmaxf(positive(v[FBX_IOR][0]), 1);
    out->occlusion_strength = unit(v[FBX_OCCLUSION][0]);
}

/* Here the base colour tints what is transmitted, so it moves towards the tint that these shaders
 * give that light. With a depth, the tint is the solid's absorption. */
static void map_transmission(const fbx_surface *s, import_material *out)
{
    const double(*v)[3] = s->values;
    float(*p)[3] = out->parameters;
    float share = out->record.transmission * (1 - out->record.metallic);
    bool is_solid = v[FBX_THIN_WALLED][0] == 0;
    bool absorbs = is_solid && positive(v[FBX_TRANSMISSION_DEPTH][0]) > 0;
    for (int i = 0; i < 3; i++) {
        float tint = unit(v[FBX_TRANSMISSION_COLOUR][i]), *colour = &out->record.base_colour[i];
        if (!s->has_alpha_mode && !s->textures[FBX_TRANSMISSION])
            *colour += share * ((absorbs ? 1 : tint) - *colour);
        if (absorbs)
            p[SCB_PARAMETER_ATTENUATION_COLOUR][i] = tint;
    }
    if (!is_solid)
        return;
    out->record.flags |= SCB_MATERIAL_SOLID;
    p[SCB_PARAMETER_THICKNESS][0] = positive(v[FBX_THICKNESS][0]);
    p[SCB_PARAMETER_ATTENUATION_DISTANCE][0] = positive(v[FBX_TRANSMISSION_DEPTH][0]);
    if (v[FBX_ABBE_NUMBER][0] > 0)
        p[SCB_PARAMETER_DISPERSION][0] =
            positive(20 * v[FBX_DISPERSION_SCALE][0] / v[FBX_ABBE_NUMBER][0]);
}

/* A layer that is off keeps its defaults, so that the material needs no parameters. */
static void map_layers(const fbx_surface *s, float (*p)[3])
{
    const double(*v)[3] = s->values;
    p[SCB_PARAMETER_SPECULAR][0] = unit(v[FBX_SPECULAR][0]);
    for (int i = 0; i < 3; i++) {
        p[SCB_PARAMETER_SPECULAR_COLOUR][i] =
            positive(v[FBX_SPECULAR_COLOUR][i] * fmax(v[FBX_SPECULAR][0], 1));
        p[SCB_PARAMETER_SHEEN_COLOUR][i] = unit(v[FBX_SHEEN][0] * v[FBX_SHEEN_COLOUR][i]);
        if (p[SCB_PARAMETER_SHEEN_COLOUR][i] > 0)
            p[SCB_PARAMETER_SHEEN_ROUGHNESS][0] = unit(v[FBX_SHEEN_ROUGHNESS][0]);
    }
    if (v[FBX_COAT][0] > 0) {
        p[SCB_PARAMETER_CLEARCOAT][0] = unit(v[FBX_COAT][0]);
        p[SCB_PARAMETER_CLEARCOAT_ROUGHNESS][0] = unit(v[FBX_COAT_ROUGHNESS][0]);
        p[SCB_PARAMETER_CLEARCOAT_NORMAL][0] = positive(v[FBX_COAT_NORMAL][0]);
    }
    if (v[FBX_ANISOTROPY][0] > 0) {
        p[SCB_PARAMETER_ANISOTROPY][0] = unit(v[FBX_ANISOTROPY][0]);
        p[SCB_PARAMETER_ANISOTROPY][1] = unit(v[FBX_ANISOTROPY_TURNS][0]) * (float)(2 * M_PI);
    }
    if (v[FBX_FILM][0] > 0 && v[FBX_FILM_NANOMETRES][0] > 0) {
        p[SCB_PARAMETER_IRIDESCENCE][0] = unit(v[FBX_FILM][0]);
        p[SCB_PARAMETER_IRIDESCENCE_IOR][0] = fmaxf(positive(v[FBX_FILM_IOR][0]), 1);
        p[SCB_PARAMETER_IRIDESCENCE_THICKNESS][0] = positive(v[FBX_FILM_NANOMETRES][0]);
    }
}

static scb_status add_material(fbx_reader *r, image_set *images, draft *d)
{
    const fbx_surface *s = &d->surface;
    import_material *material = &d->material;
    SCB_TRY(give_way_to_images(images, d));
    map_record(s, &material->record);
    if (material->record.transmission > 0)
        map_transmission(s, material);
    map_layers(s, material->parameters);
    /* A coloured coat tints what lies below it. */
    for (int i = 0; i < 3; i++)
        material->record.base_colour[i] *=
            1 - unit(s->values[FBX_COAT][0]) * (1 - unit(s->values[FBX_COAT_COLOUR][i]));
    if (s->is_unlit)
        import_make_unlit(material);
    import_leave_out(r->context, "subsurface layer", s->values[FBX_SUBSURFACE][0] > 0);
    const char *name = fbx_text(&r->graph, d->object->name);
    return name ? import_add_material(r->context, images, name, material, &d->object->row)
                : import_fail_memory(r->context);
}

typedef SCB_ARRAY(draft) draft_list;

static scb_status add_all(fbx_reader *r, image_set *images, draft_list *drafts)
{
    SCB_TRY(fbx_index_videos(r));
    for (size_t i = 0; i < r->nodes.count; i++) {
        const fbx_object *model = r->nodes.items[i].model, *mesh = fbx_source(model, FBX_MESH);
        FBX_EACH_LINK (link, model, FBX_MATERIAL) {
            if (link->source->row != SCB_NONE)
                continue;
            link->source->row = 0; /* Seen. */
            if (!SCB_PUSH(drafts, (draft){.object = link->source, .mesh = mesh}))
                return import_fail_memory(r->context);
            SCB_TRY(request_images(r, images, &drafts->items[drafts->count - 1]));
        }
    }
    for (size_t i = 0; i < drafts->count; i++)
        SCB_TRY(add_material(r, images, &drafts->items[i]));
    return SCB_OK;
}

scb_status fbx_add_materials(fbx_reader *r)
{
    image_set *images = NULL;
    SCB_TRY(images_create(r->context, &images));
    draft_list drafts = {0};
    scb_status status = add_all(r, images, &drafts);
    free(drafts.items);
    images_destroy(images);
    return status;
}
