/* UsdPreviewSurface, and MaterialX's Standard Surface and OpenPBR, as metallic-roughness. */
#include "import/usd/usd.h"

#include <stdio.h>

typedef struct surface {
    usd_reader *reader;
    const usd_prim *shader;
    usd_material *out;
} surface;

typedef struct input {
    const char *name;
    float fallback;
} input;

/* The inputs of one shading model. Those that it lacks have no name. */
typedef struct model {
    const char *id;
    input base, base_colour, opacity, metallic, roughness, ior, normal, occlusion;
    input emission, emission_colour, coat, coat_roughness, specular, specular_colour;
    input transmission, transmission_colour, sheen, sheen_colour, sheen_roughness, thin_walled;
    input subsurface, subsurface_colour, depth, abbe_number, dispersion_scale, coat_colour,
        coat_normal;
    input anisotropy, anisotropy_turns, film, film_thickness, film_ior;
    float nanometres_per_film_unit;
    input unread[6]; /* Reported unless they have their fallback, which has no effect. */
} model;

static const model models[] = {
    {"UsdPreviewSurface", .base = {NULL, 1}, .base_colour = {"diffuseColor", 0.18F},
     .opacity = {"opacity", 1}, .metallic = {"metallic", 0}, .roughness = {"roughness", 0.5F},
     .ior = {"ior", 1.5F}, .normal = {"normal", 0}, .occlusion = {"occlusion", 1},
     .emission = {NULL, 1}, .emission_colour = {"emissiveColor", 0}, .coat = {"clearcoat", 0},
     .coat_roughness = {"clearcoatRoughness", 0.01F}, .specular = {NULL, 1},
     .specular_colour = {NULL, 1}, .coat_colour = {NULL, 1}, .unread = {{"displacement", 0}}},
    {"ND_standard_surface",
     .base = {"base", 1},
     .base_colour = {"base_color", 0.8F},
     .opacity = {"opacity", 1},
     .metallic = {"metalness", 0},
     .roughness = {"specular_roughness", 0.2F},
     .ior = {"specular_IOR", 1.5F},
     .normal = {"normal", 0},
     .emission = {"emission", 0},
     .emission_colour = {"emission_color", 1},
     .coat = {"coat", 0},
     .coat_roughness = {"coat_roughness", 0.1F},
     .specular = {"specular", 1},
     .specular_colour = {"specular_color", 1},
     .transmission = {"transmission", 0},
     .transmission_colour = {"transmission_color", 1},
     .sheen = {"sheen", 0},
     .sheen_colour = {"sheen_color", 1},
     .sheen_roughness = {"sheen_roughness", 0.3F},
     .thin_walled = {"thin_walled", 0},
     .subsurface = {"subsurface", 0},
     .subsurface_colour = {"subsurface_color", 1},
     .depth = {"transmission_depth", 0},
     .abbe_number = {"transmission_dispersion", 0},
     .dispersion_scale = {NULL, 1},
     .coat_colour = {"coat_color", 1},
     .coat_normal = {"coat_normal", 0},
     .anisotropy = {"specular_anisotropy", 0},
     .anisotropy_turns = {"specular_rotation", 0},
     .film = {NULL, 1},
     .film_thickness = {"thin_film_thickness", 0},
     .film_ior = {"thin_film_IOR", 1.5F},
     .nanometres_per_film_unit = 1,
     .unread = {{"diffuse_roughness", 0},
                {"transmission_scatter", 0},
                {"transmission_extra_roughness", 0},
                {"coat_anisotropy", 0},
                {"coat_affect_color", 0},
                {"coat_affect_roughness", 0}}},
    {"ND_open_pbr_surface",
     .base = {"base_weight", 1},
     .base_colour = {"base_color", 0.8F},
     .opacity = {"geometry_opacity", 1},
     .metallic = {"base_metalness", 0},
     .roughness = {"specular_roughness", 0.3F},
     .ior = {"specular_ior", 1.5F},
     .normal = {"geometry_normal", 0},
     .emission = {"emission_luminance", 0},
     .emission_colour = {"emission_color", 1},
     .coat = {"coat_weight", 0},
     .coat_roughness = {"coat_roughness", 0},
     .specular = {"specular_weight", 1},
     .specular_colour = {"specular_color", 1},
     .transmission = {"transmission_weight", 0},
     .transmission_colour = {"transmission_color", 1},
     .sheen = {"fuzz_weight", 0},
     .sheen_colour = {"fuzz_color", 1},
     .sheen_roughness = {"fuzz_roughness", 0.5F},
     .thin_walled = {"geometry_thin_walled", 0},
     .subsurface = {"subsurface_weight", 0},
     .subsurface_colour = {"subsurface_color", 0.8F},
     .depth = {"transmission_depth", 0},
     .abbe_number = {"transmission_dispersion_abbe_number", 20},
     .dispersion_scale = {"transmission_dispersion_scale", 0},
     .coat_colour = {"coat_color", 1},
     .coat_normal = {"geometry_coat_normal", 0},
     .anisotropy = {"specular_roughness_anisotropy", 0},
     .film = {"thin_film_weight", 0},
     .film_thickness = {"thin_film_thickness", 0.5F},
     .film_ior = {"thin_film_ior", 1.4F},
     .nanometres_per_film_unit = 1000,
     .unread = {{"base_diffuse_roughness", 0},
                {"transmission_scatter", 0},
                {"coat_roughness_anisotropy", 0}}}};

static float unit(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

static scb_status read_input(const surface *s, input from, usd_signal *out)
{
    return usd_read_signal(s->reader, s->shader, from.name, from.fallback, out);
}

static void leave_out_input(const surface *s, const char *name)
{
    char what[64];
    snprintf(what, sizeof what, "%s input", name);
    import_leave_out(s->reader->context, what, 1);
}

/* For an input that can have no map here. */
static float read_constant(const surface *s, input from)
{
    if (!from.name)
        return from.fallback;
    if (usd_follow(s->reader, s->shader, from.name))
        leave_out_input(s, from.name);
    return fmaxf((float)usd_number(s->reader, s->shader, from.name, from.fallback), 0);
}

static void read_constant_colour(const surface *s, input from, float out[3])
{
    out[0] = out[1] = out[2] = read_constant(s, from);
    usd_vector(s->reader, s->shader, from.name ? from.name : "", out, 3);
    for (int i = 0; i < 3; i++)
        out[i] = unit(out[i]);
}

/* The constants are four scales and four biases. */
static void scale_and_bias(float texel[4], const float second[4], const float *constants)
{
    (void)second;
    for (int i = 0; i < 4; i++)
        texel[i] = unit(texel[i] * constants[i] + constants[4 + i]);
}

/* One image of a material, as it is put together from the inputs that share it. */
typedef struct packing {
    image_request request;
    const usd_signal *first;
} packing;

static packing start_packing(image_space space)
{
    return (packing){.request = {.space = space, .conversion.constants = {1, 1, 1, 1}}};
}

/* Gives the factor of one channel. A bias cannot be a factor, so it goes into the texels. */
static float pack_factor(packing *p, const usd_signal *signal, int from, int channel)
{
    if (!signal->image.path)
        return fmaxf(signal->bias[from], 0);
    if (signal->bias[from] == 0)
        return fmaxf(signal->scale[from], 0);
    p->request.conversion.formula = scale_and_bias;
    p->request.conversion.constants[channel] = signal->scale[from];
    p->request.conversion.constants[4 + channel] = signal->bias[from];
    return 1;
}

static void note_source(const surface *s, packing *p, const usd_signal *signal)
{
    if (!p->first)
        p->first = signal;
    const scb_texture *a = &p->first->texture, *b = &signal->texture;
    bool agree = strcmp(p->first->uv_primvar, signal->uv_primvar) == 0;
    for (int i = 0; i < 6; i++)
        agree &= a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    import_leave_out(s->reader->context, "texture placement", !agree);
}

static float pack_number(const surface *s, packing *p, const usd_signal *signal, int channel)
{
    if (signal->image.path) {
        p->request.channels[channel] = (image_channel){signal->image, signal->part, 0};
        note_source(s, p, signal);
    }
    if (signal->image.path && signal->space == USD_SPACE_SRGB && channel < 3) {
        p->request.conversion.formula = scale_and_bias;
        p->request.conversion.is_srgb[0] = true;
    }
    return unit(pack_factor(p, signal, 0, channel));
}

static void pack_colour(const surface *s, packing *p, const usd_signal *signal, float out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = pack_factor(p, signal, i, i);
    if (!signal->image.path)
        return;
    p->request.source = signal->image;
    for (int i = 0; i < 3 && signal->is_one_channel; i++)
        p->request.channels[i] = (image_channel){signal->image, signal->part, 0};
    p->request.space = signal->space == USD_SPACE_RAW ? IMAGE_LINEAR : IMAGE_SRGB;
    p->request.conversion.is_srgb[0] = signal->space != USD_SPACE_RAW;
    note_source(s, p, signal);
}

static scb_status finish_packing(const surface *s, packing *p, int slot)
{
    if (!p->first)
        return SCB_OK;
    image_map *map = &s->out->whole.maps[slot];
    const char **uvs = s->out->needs.uvs, *wanted = p->first->uv_primvar;
    map->texture = p->first->texture;
    map->texture.uv_set = uvs[0] && strcmp(uvs[0], wanted) != 0;
    if (!uvs[map->texture.uv_set])
        uvs[map->texture.uv_set] = wanted;
    import_leave_out(s->reader->context, "surplus primvar",
                     strcmp(uvs[map->texture.uv_set], wanted) != 0);
    if (!p->request.conversion.formula)
        p->request.conversion = (image_conversion){0};
    return images_request(s->reader->images, &p->request, &map->ticket);
}

/* For inputs other than base colour and opacity, which alone can come from the mesh. */
static scb_status read_mapped(const surface *s, input from, usd_signal *out)
{
    SCB_TRY(read_input(s, from, out));
    if (out->primvar)
        leave_out_input(s, from.name);
    return SCB_OK;
}

static scb_status map_number(const surface *s, input from, int slot, int channel, float *out)
{
    usd_signal signal;
    packing p = start_packing(IMAGE_LINEAR);
    SCB_TRY(read_mapped(s, from, &signal));
    *out = pack_number(s, &p, &signal, channel);
    return finish_packing(s, &p, slot);
}

static scb_status map_colour(const surface *s, input from, int slot, float weight, float out[3])
{
    usd_signal signal;
    packing p = start_packing(IMAGE_SRGB);
    SCB_TRY(read_mapped(s, from, &signal));
    pack_colour(s, &p, &signal, out);
    for (int i = 0; i < 3; i++)
        out[i] *= weight;
    return finish_packing(s, &p, slot);
}

/* Light that scatters below a surface leaves it nearby, as if reflected in the subsurface colour.
 * So the two colours are mixed, or if one is an image, the one with the larger share is taken. A
 * thin wall lets half of that light through. A solid loses its glow, which is reported. */
static scb_status map_subsurface(const surface *s, const model *m, usd_signal *base, float *weight)
{
    usd_signal share, colour;
    SCB_TRY(read_input(s, m->subsurface, &share));
    bool varies = share.image.path || share.primvar;
    float amount = unit(share.bias[0]), base_weight = *weight;
    if (!varies && amount == 0)
        return SCB_OK;
    SCB_TRY(read_input(s, m->subsurface_colour, &colour));
    bool are_constant =
        !base->image.path && !base->primvar && !colour.image.path && !colour.primvar;
    bool are_alike = usd_follow(s->reader, s->shader, m->base_colour.name) ==
                     usd_follow(s->reader, s->shader, m->subsurface_colour.name);
    if (varies) {
        import_leave_out(s->reader->context, "subsurface colour", are_constant || !are_alike);
    } else if (are_constant) {
        *weight = 1;
        for (int i = 0; i < 3; i++)
            base->bias[i] = (1 - amount) * base_weight * base->bias[i] + amount * colour.bias[i];
    } else {
        import_leave_out(s->reader->context, "subsurface colour", amount < 1 && !are_alike);
        *weight = amount > 0.5F ? 1 : base_weight;
        *base = amount > 0.5F ? colour : *base;
    }
    if (read_constant(s, m->thin_walled) == 0) {
        import_leave_out(s->reader->context, "subsurface glow", 1);
        return SCB_OK;
    }
    float(*parameters)[3] = s->out->whole.parameters;
    SCB_TRY(map_number(s, m->subsurface, MATERIAL_SLOT(DIFFUSE_TRANSMISSION), 3,
                       parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION]));
    parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION][0] /= 2;
    return map_colour(s, m->subsurface_colour, MATERIAL_SLOT(DIFFUSE_TRANSMISSION_COLOUR), 1,
                      parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION_COLOUR]);
}

/* With a depth, the colour of what is transmitted is the solid's absorption. */
static bool map_volume(const surface *s, const model *m)
{
    float(*parameters)[3] = s->out->whole.parameters;
    float abbe_number = read_constant(s, m->abbe_number), depth = read_constant(s, m->depth);
    if (abbe_number > 0)
        parameters[SCB_PARAMETER_DISPERSION][0] =
            20 * read_constant(s, m->dispersion_scale) / abbe_number;
    if (depth == 0)
        return false;
    parameters[SCB_PARAMETER_ATTENUATION_DISTANCE][0] = depth;
    read_constant_colour(s, m->transmission_colour, parameters[SCB_PARAMETER_ATTENUATION_COLOUR]);
    return true;
}

static scb_status map_base(const surface *s, const model *m)
{
    scb_material *record = &s->out->whole.record;
    /* One colour serves both reflection and transmission, so the stronger has it. */
    bool is_glass = record->transmission > 0.5F && !s->out->whole.maps[SCB_MAP_TRANSMISSION].ticket;
    bool absorbs = record->flags & SCB_MATERIAL_SOLID && map_volume(s, m);
    input tint = absorbs ? (input){NULL, 1} : m->transmission_colour;
    usd_signal colour, opacity;
    SCB_TRY(read_input(s, is_glass ? tint : m->base_colour, &colour));
    float weight = is_glass ? 1 : read_constant(s, m->base);
    if (!is_glass)
        SCB_TRY(map_subsurface(s, m, &colour, &weight));
    SCB_TRY(read_input(s, m->opacity, &opacity));
    packing p = start_packing(IMAGE_SRGB);
    pack_colour(s, &p, &colour, record->base_colour);
    record->base_colour[3] = pack_number(s, &p, &opacity, 3);
    for (int i = 0; i < 3; i++)
        record->base_colour[i] = unit(weight * record->base_colour[i]);
    s->out->needs.colour = colour.primvar;
    s->out->needs.opacity = opacity.primvar;
    float threshold = read_constant(s, (input){"opacityThreshold", 0});
    if (opacity.image.path || opacity.primvar || record->base_colour[3] < 1)
        record->alpha_mode = threshold > 0 ? SCB_ALPHA_MASK : SCB_ALPHA_BLEND;
    if (record->alpha_mode == SCB_ALPHA_MASK)
        record->alpha_cutoff = unit(threshold);
    return finish_packing(s, &p, SCB_MAP_BASE_COLOUR);
}

static scb_status map_finish(const surface *s, const model *m)
{
    import_material *whole = &s->out->whole;
    float(*parameters)[3] = whole->parameters;
    bool states_reflectance = read_constant(s, (input){"useSpecularWorkflow", 0}) > 0;
    usd_signal roughness, metallic;
    SCB_TRY(read_mapped(s, m->roughness, &roughness));
    SCB_TRY(read_mapped(s, states_reflectance ? (input){0} : m->metallic, &metallic));
    packing p = start_packing(IMAGE_LINEAR);
    whole->record.roughness = pack_number(s, &p, &roughness, 1);
    whole->record.metallic = pack_number(s, &p, &metallic, 2);
    SCB_TRY(finish_packing(s, &p, SCB_MAP_METALLIC_ROUGHNESS));
    /* The specular colour multiplies what the default index of refraction reflects: 4%. */
    if (states_reflectance)
        return map_colour(s, (input){"specularColor", 0}, MATERIAL_SLOT(SPECULAR_COLOUR), 25,
                          parameters[SCB_PARAMETER_SPECULAR_COLOUR]);
    whole->record.ior = fmaxf(read_constant(s, m->ior), 1);
    SCB_TRY(
        map_number(s, m->specular, MATERIAL_SLOT(SPECULAR), 3, parameters[SCB_PARAMETER_SPECULAR]));
    return map_colour(s, m->specular_colour, MATERIAL_SLOT(SPECULAR_COLOUR), 1,
                      parameters[SCB_PARAMETER_SPECULAR_COLOUR]);
}

/* UsdUVTexture's scale and bias lead from texels to vectors. Without them, the usual is meant. */
static scb_status map_normal(const surface *s, input from, int slot, float *out_scale)
{
    usd_signal signal;
    SCB_TRY(read_mapped(s, from, &signal));
    if (!signal.image.path)
        return SCB_OK;
    packing p = start_packing(IMAGE_LINEAR);
    p.request.source = signal.image;
    p.first = &signal;
    for (int i = 0; i < 3; i++) {
        float scale = signal.scale[i], bias = signal.bias[i];
        if ((scale == 1 && bias == 0) || (scale == 2 && bias == -1))
            continue;
        p.request.conversion.formula = scale_and_bias;
        p.request.conversion.constants[i] = scale / 2;
        p.request.conversion.constants[4 + i] = (bias + 1) / 2;
    }
    *out_scale = signal.normal_scale;
    return finish_packing(s, &p, slot);
}

static scb_status map_coat(const surface *s, const model *m)
{
    float(*parameters)[3] = s->out->whole.parameters;
    float *coat = parameters[SCB_PARAMETER_CLEARCOAT], tint[3];
    SCB_TRY(map_number(s, m->coat, MATERIAL_SLOT(CLEARCOAT), 0, coat));
    if (*coat == 0)
        return SCB_OK;
    /* A coloured coat tints what lies below it. */
    read_constant_colour(s, m->coat_colour, tint);
    for (int i = 0; i < 3; i++)
        s->out->whole.record.base_colour[i] *= 1 - *coat * (1 - tint[i]);
    SCB_TRY(map_normal(s, m->coat_normal, MATERIAL_SLOT(CLEARCOAT_NORMAL),
                       parameters[SCB_PARAMETER_CLEARCOAT_NORMAL]));
    return map_number(s, m->coat_roughness, MATERIAL_SLOT(CLEARCOAT_ROUGHNESS), 1,
                      parameters[SCB_PARAMETER_CLEARCOAT_ROUGHNESS]);
}

/* A layer that is off keeps its defaults, so that the material needs no parameters. */
static scb_status map_layers(const surface *s, const model *m)
{
    float(*parameters)[3] = s->out->whole.parameters;
    parameters[SCB_PARAMETER_ANISOTROPY][0] = unit(read_constant(s, m->anisotropy));
    if (parameters[SCB_PARAMETER_ANISOTROPY][0] > 0)
        parameters[SCB_PARAMETER_ANISOTROPY][1] =
            unit(read_constant(s, m->anisotropy_turns)) * (float)(2 * M_PI);
    float film = unit(read_constant(s, m->film));
    float nanometres =
        film > 0 ? read_constant(s, m->film_thickness) * m->nanometres_per_film_unit : 0;
    if (nanometres > 0) {
        parameters[SCB_PARAMETER_IRIDESCENCE][0] = film;
        parameters[SCB_PARAMETER_IRIDESCENCE_IOR][0] = fmaxf(read_constant(s, m->film_ior), 1);
        parameters[SCB_PARAMETER_IRIDESCENCE_THICKNESS][0] = nanometres;
    }
    float sheen = read_constant(s, m->sheen);
    if (sheen == 0)
        return SCB_OK;
    SCB_TRY(map_colour(s, m->sheen_colour, MATERIAL_SLOT(SHEEN_COLOUR), unit(sheen),
                       parameters[SCB_PARAMETER_SHEEN_COLOUR]));
    return map_number(s, m->sheen_roughness, MATERIAL_SLOT(SHEEN_ROUGHNESS), 3,
                      parameters[SCB_PARAMETER_SHEEN_ROUGHNESS]);
}

static scb_status map_emission(const surface *s, const model *m)
{
    scb_material *record = &s->out->whole.record;
    float weight = read_constant(s, m->emission), *colour = record->emission;
    if (weight > 0)
        SCB_TRY(map_colour(s, m->emission_colour, SCB_MAP_EMISSION, weight, colour));
    record->emission_strength = fmaxf(fmaxf(colour[0], colour[1]), fmaxf(colour[2], 1));
    for (int i = 0; i < 3; i++)
        colour[i] /= record->emission_strength;
    return SCB_OK;
}

static void report_unread(const surface *s, const model *m)
{
    for (size_t i = 0; i < sizeof m->unread / sizeof *m->unread && m->unread[i].name; i++) {
        input each = m->unread[i];
        float usual = each.fallback, values[3] = {usual, usual, usual};
        usd_vector(s->reader, s->shader, each.name, values, 3);
        if (usd_follow(s->reader, s->shader, each.name) || values[0] != usual ||
            values[1] != usual || values[2] != usual)
            leave_out_input(s, each.name);
    }
}

static scb_status map_surface(const surface *s, const model *m)
{
    scb_material *record = &s->out->whole.record;
    SCB_TRY(map_number(s, m->transmission, SCB_MAP_TRANSMISSION, 0, &record->transmission));
    if (record->transmission > 0 && read_constant(s, m->thin_walled) == 0)
        record->flags |= SCB_MATERIAL_SOLID;
    SCB_TRY(map_base(s, m));
    SCB_TRY(map_finish(s, m));
    SCB_TRY(map_normal(s, m->normal, SCB_MAP_NORMAL, &record->normal_scale));
    SCB_TRY(map_coat(s, m));
    SCB_TRY(map_emission(s, m));
    SCB_TRY(map_layers(s, m));
    SCB_TRY(map_number(s, m->occlusion, SCB_MAP_OCCLUSION, 0, &(float){0}));
    report_unread(s, m);
    return SCB_OK;
}

scb_status usd_read_surface(usd_reader *reader, const usd_prim *shader, usd_material *out,
                            bool *is_known)
{
    *is_known = true;
    for (size_t i = 0; i < sizeof models / sizeof *models; i++)
        if (strstr(shader->type, models[i].id))
            return map_surface(&(surface){reader, shader, out}, &models[i]);
    *is_known = false;
    return SCB_OK;
}
