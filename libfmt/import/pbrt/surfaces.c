/* pbrt's materials as metallic-roughness ones. */
#include "import/pbrt/recipe.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MAX_MIX_DEPTH = 16 };

typedef enum substance { OPAQUE, METAL, GLASS } substance;

/* How "roughness" becomes the microfacets' alpha, whose root is our roughness. */
typedef enum remapping { MATTE, REMAP_V3, REMAP_V4, ALPHA, PERCEPTUAL } remapping;

typedef struct model {
    const char *kind;
    const char *colour_name;
    double colour;
    substance substance;
    remapping remapping;
    double roughness;
    double ior; /* 1: no specular reflection or refraction, whatever the parameters. */
} model;

static const model models[] = {
    {"diffuse", "reflectance", 0.5, OPAQUE, MATTE, 1, 1},
    {"coateddiffuse", "reflectance", 0.5, OPAQUE, REMAP_V4, 0, 1.5},
    {"conductor", "reflectance", 1, METAL, REMAP_V4, 0, 1.5},
    {"coatedconductor", "reflectance", 1, METAL, REMAP_V4, 0, 1.5},
    {"dielectric", NULL, 1, GLASS, REMAP_V4, 0, 1.5},
    {"thindielectric", NULL, 1, GLASS, REMAP_V4, 0, 1.5},
    {"diffusetransmission", "reflectance", 0.25, OPAQUE, MATTE, 1, 1},
    {"subsurface", "reflectance", 0.8, OPAQUE, REMAP_V4, 0, 1.33},
    {"hair", "reflectance", 0.2, OPAQUE, PERCEPTUAL, 0.5, 1.55},
    {"measured", NULL, 0.5, OPAQUE, PERCEPTUAL, 0.5, 1.5},
    {"interface", NULL, 1, GLASS, PERCEPTUAL, 0, 1},
    {"none", NULL, 1, GLASS, PERCEPTUAL, 0, 1},
    {"", NULL, 1, GLASS, PERCEPTUAL, 0, 1},
    {"matte", "Kd", 0.5, OPAQUE, MATTE, 1, 1},
    {"plastic", "Kd", 0.25, OPAQUE, REMAP_V3, 0.1, 1.5},
    {"substrate", "Kd", 0.5, OPAQUE, REMAP_V3, 0.1, 1.5},
    {"uber", "Kd", 0.25, OPAQUE, REMAP_V3, 0.1, 1.5},
    {"translucent", "Kd", 0.25, OPAQUE, REMAP_V3, 0.1, 1.5},
    {"kdsubsurface", "Kd", 0.5, OPAQUE, REMAP_V3, 0, 1.33},
    {"metal", NULL, 1, METAL, REMAP_V3, 0.01, 1.5},
    {"mirror", "Kr", 0.9, METAL, REMAP_V3, 0, 1.5},
    {"glass", "Kt", 1, GLASS, REMAP_V3, 0, 1.5},
    {"disney", "color", 0.5, OPAQUE, PERCEPTUAL, 0.5, 1.5},
    {"fourier", NULL, 0.5, OPAQUE, PERCEPTUAL, 0.5, 1.5},
};

static const model *find_model(const pbrt_parameters *material)
{
    for (size_t i = 0; i < sizeof models / sizeof *models; i++)
        if (pbrt_is_kind(material, models[i].kind))
            return &models[i];
    return NULL;
}

bool pbrt_is_glass(const pbrt_parameters *material)
{
    return pbrt_is_kind(material, "dielectric") || pbrt_is_kind(material, "glass");
}

bool pbrt_is_surface_parameter(const char *name)
{
    static const char *const names[] = {
        "alpha",     "Kd",      "Kr",        "Kt",         "color",      "eta",
        "k",         "index",   "roughness", "uroughness", "vroughness", "metallic",
        "spectrans", "opacity", "bumpmap",   "Ks",         "reflect",    "transmit"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A mix becomes its larger part. */
static const pbrt_parameters *unmix(const pbrt_reader *reader, const pbrt_parameters *material)
{
    for (int depth = 0; depth < MAX_MIX_DEPTH && pbrt_is_kind(material, "mix"); depth++) {
        bool large = pbrt_number(material, "amount", 0.5) > 0.5;
        const pbrt_parameter *both = pbrt_find(material, "materials");
        const char *name = pbrt_string(material, large ? "namedmaterial1" : "namedmaterial2", "");
        if (both && both->strings.count == 2)
            name = both->strings.items[large];
        uint32_t index = scb_dict_get_name(&reader->material_names, name);
        material = index == SCB_NONE ? NULL : reader->materials.items[index].parameters;
    }
    return material;
}

static void metal_colour(const pbrt_recipe *r, double rgb[3])
{
    const pbrt_parameter *eta = recipe_find(r, "eta", "conductor.eta");
    const pbrt_parameter *k = recipe_find(r, "k", "conductor.k");
    if (!eta && !k) {
        pbrt_named_metal("metal-Cu-eta", rgb);
        return;
    }
    if (eta && eta->strings.count > 0 && pbrt_named_metal(eta->strings.items[0], rgb))
        return;
    double real[] = {0.20, 0.92, 1.10}; /* Copper. */
    double imaginary[] = {3.91, 2.45, 2.14};
    pbrt_colour(r->reader, eta, false, real);
    pbrt_colour(r->reader, k, false, imaginary);
    for (int i = 0; i < 3; i++) {
        double loss = imaginary[i] * imaginary[i];
        rgb[i] = ((real[i] - 1) * (real[i] - 1) + loss) / ((real[i] + 1) * (real[i] + 1) + loss);
    }
}

static scb_status use_image(const pbrt_recipe *r, const image_request *request,
                            const pbrt_texture *texture, image_map *map)
{
    map->texture = texture->sampling;
    return texture->source.path ? images_request(r->reader->images, request, &map->ticket) : SCB_OK;
}

scb_status recipe_colour_map(const pbrt_recipe *r, const pbrt_texture *colour,
                             const pbrt_texture *alpha, image_map *out)
{
    image_request request = {.source = colour->source,
                             .space = colour->linear ? IMAGE_LINEAR : IMAGE_SRGB};
    for (int i = 0; colour->inverted && i < 3; i++)
        request.channels[i] = (image_channel){colour->source, (image_part)i, 1};
    if (alpha)
        request.channels[3] = (image_channel){alpha->source, IMAGE_OPACITY, alpha->inverted};
    return use_image(r, &request, colour->source.path || !alpha ? colour : alpha, out);
}

static scb_status describe_colour(const pbrt_recipe *r, import_material *out)
{
    const pbrt_parameter *given = recipe_find(r, r->model->colour_name, NULL);
    pbrt_texture colour = pbrt_evaluate(r->reader, given, true, r->model->colour);
    if (r->model->substance == METAL && !given && !pbrt_is_kind(r->material, "mirror"))
        metal_colour(r, colour.factor);
    pbrt_texture alpha = recipe_scalar(r, "alpha", "opacity", 1);
    if (pbrt_is_kind(r->material, "hair") && !pbrt_find(r->overrides, "alpha"))
        alpha = recipe_scalar(r, NULL, NULL, 1); /* Hair's own "alpha" is an angle. */

    for (int i = 0; i < 3; i++)
        out->record.base_colour[i] = recipe_fraction(colour.factor[i]);
    out->record.base_colour[3] = recipe_fraction(alpha.factor[0]);
    if (alpha.source.path || alpha.factor[0] <= 0)
        out->record.alpha_mode = SCB_ALPHA_MASK;
    else if (alpha.factor[0] < 1)
        out->record.alpha_mode = SCB_ALPHA_BLEND;

    return recipe_colour_map(r, &colour, &alpha, &out->maps[SCB_MAP_BASE_COLOUR]);
}

static double remap_roughness(remapping remap, double roughness)
{
    if (remap == PERCEPTUAL || roughness <= 0)
        return roughness;
    if (remap == ALPHA)
        return sqrt(roughness);
    if (remap == REMAP_V4)
        return sqrt(sqrt(roughness));
    double x = log(fmax(roughness, 1e-3));
    return sqrt(1.62142 + x * (0.819955 + x * (0.1734 + x * (0.0171201 + x * 0.000640711))));
}

static remapping remapping_of(const pbrt_recipe *r)
{
    bool is_remapped = pbrt_number(r->material, "remaproughness", 1) != 0;
    return is_remapped || r->model->remapping == PERCEPTUAL ? r->model->remapping : ALPHA;
}

double recipe_roughness(const pbrt_recipe *r, double given)
{
    return recipe_fraction(remap_roughness(remapping_of(r), given));
}

enum { REMAPPING, ROUGHNESS_SCALE, INVERTS_ROUGHNESS, INVERTS_METAL };

static float grey_of(const float texel[4], bool inverted)
{
    float grey = (texel[0] + texel[1] + texel[2]) / 3;
    return inverted ? 1 - grey : grey;
}

/* The remapping is not linear, so a factor cannot do it. */
static void microfacet_texel(float texel[4], const float metal[4], const float *constants)
{
    double given = constants[ROUGHNESS_SCALE] * grey_of(texel, constants[INVERTS_ROUGHNESS] != 0);
    texel[1] = recipe_fraction(remap_roughness((remapping)constants[REMAPPING], given));
    texel[2] = grey_of(metal, constants[INVERTS_METAL] != 0);
    texel[0] = texel[3] = 1;
}

static scb_status describe_microfacets(const pbrt_recipe *r, import_material *out)
{
    out->record.metallic = 0;
    out->record.roughness = 1;
    if (r->model->remapping == MATTE)
        return SCB_OK;
    pbrt_texture both = recipe_scalar(r, "roughness", "conductor.roughness", r->model->roughness);
    pbrt_texture u = recipe_find(r, "uroughness", "conductor.uroughness")
                         ? recipe_scalar(r, "uroughness", "conductor.uroughness", 0)
                         : both;
    pbrt_texture v = recipe_find(r, "vroughness", "conductor.vroughness")
                         ? recipe_scalar(r, "vroughness", "conductor.vroughness", 0)
                         : both;
    pbrt_texture metal = recipe_scalar(r, "metallic", NULL, r->model->substance == METAL);
    const pbrt_texture *rough = u.source.path ? &u : &v;
    out->record.metallic = recipe_fraction(metal.factor[0]);
    if (rough->source.path) {
        import_leave_out(r->reader->context, "anisotropic roughness texture",
                         u.source.path != v.source.path || u.factor[0] != v.factor[0]);
        u.factor[0] = v.factor[0] = rough->factor[0];
    }
    recipe_set_roughness(recipe_roughness(r, u.factor[0]), recipe_roughness(r, v.factor[0]), out);

    image_request request = {
        .source = rough->source,
        .space = IMAGE_LINEAR,
        .conversion = {microfacet_texel,
                       metal.source,
                       {!rough->linear, !metal.linear},
                       {[REMAPPING] = (float)remapping_of(r),
                        [ROUGHNESS_SCALE] = (float)fmin(u.factor[0], v.factor[0]),
                        [INVERTS_ROUGHNESS] = rough->inverted,
                        [INVERTS_METAL] = metal.inverted}}};
    image_map *map = &out->maps[SCB_MAP_METALLIC_ROUGHNESS];
    SCB_TRY(use_image(r, &request, rough->source.path ? rough : &metal, map));
    if (map->ticket)
        out->record.roughness = 1;
    return SCB_OK;
}

static void describe_refraction(const pbrt_recipe *r, scb_material *out)
{
    double ior = r->model->ior;
    if (ior != 1 && r->model->substance != METAL)
        ior = recipe_scalar(r, "eta", "index", ior).factor[1];
    out->ior = (float)fmin(fmax(ior, 1), 100);
    out->transmission = recipe_fraction(
        recipe_scalar(r, "spectrans", NULL, r->model->substance == GLASS).factor[0]);
}

static scb_status describe_normals(const pbrt_recipe *r, import_material *out)
{
    pbrt_texture normals = pbrt_image_texture(pbrt_string(r->material, "normalmap", NULL));
    image_space space = normals.source.path ? IMAGE_LINEAR : IMAGE_BUMP;
    if (space == IMAGE_BUMP)
        normals = recipe_scalar(r, "displacement", "bumpmap", 0);
    image_request request = {.source = normals.source, .space = space};
    return use_image(r, &request, &normals, &out->maps[SCB_MAP_NORMAL]);
}

static scb_status describe_emission(const pbrt_recipe *r, const pbrt_binding *binding,
                                    import_material *out)
{
    bool two_sided = pbrt_number(binding->area_light, "twosided", 0) != 0;
    double strength = pbrt_emission(r->reader, binding->area_light, "L", out->record.emission);
    double power = pbrt_number(binding->area_light, "power", 0);
    if (power > 0 && binding->area > 0)
        strength *= power / (M_PI * binding->area * (two_sided ? 2 : 1));
    out->record.emission_strength = (float)fmin(strength, FLT_MAX);
    if (!two_sided)
        out->record.flags &= ~SCB_MATERIAL_DOUBLE_SIDED;
    pbrt_texture image = pbrt_image_texture(pbrt_string(binding->area_light, "filename", NULL));
    image_request request = {.source = image.source, .space = IMAGE_SRGB};
    return use_image(r, &request, &image, &out->maps[SCB_MAP_EMISSION]);
}

scb_status pbrt_describe_surface(pbrt_reader *reader, const pbrt_binding *binding,
                                 import_material *out)
{
    const pbrt_parameters *given = reader->materials.items[binding->material].parameters;
    const pbrt_parameters *material = unmix(reader, given);
    import_leave_out(reader->context, "lesser part of a mixed material", given != material);
    pbrt_recipe r = {reader, find_model(material), material, binding->overrides};
    if (material && !r.model)
        import_warn(reader->context, reader->file, "the material type \"%s\" is read as diffuse",
                    material->kind);
    /* Only pbrt-v3 lets a shape give its material's colour, and there the default is matte. */
    if (!r.model)
        r.model = find_model(
            &(pbrt_parameters){.kind = recipe_find(&r, "Kd", NULL) ? "matte" : "diffuse"});

    *out = import_default_material();
    out->record.flags =
        SCB_MATERIAL_DOUBLE_SIDED | (pbrt_is_glass(material) ? SCB_MATERIAL_SOLID : 0);
    describe_refraction(&r, &out->record);
    SCB_TRY(describe_colour(&r, out));
    SCB_TRY(describe_microfacets(&r, out));
    SCB_TRY(recipe_describe_layers(&r, out));
    SCB_TRY(describe_normals(&r, out));
    return binding->area_light ? describe_emission(&r, binding, out) : SCB_OK;
}
