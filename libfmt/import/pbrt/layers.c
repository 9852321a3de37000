/* What pbrt's materials have beyond metallic-roughness, as material parameters. */
#include "import/pbrt/recipe.h"

#include <strings.h>

#define DIELECTRIC_REFLECTANCE 0.04

static pbrt_texture colour_of(const pbrt_recipe *r, const char *name, double fallback)
{
    return pbrt_evaluate(r->reader, recipe_find(r, name, NULL), true, fallback);
}

/* For a parameter whose image has nowhere to go. */
static double constant_of(const pbrt_recipe *r, const char *name, const char *other_name,
                          double fallback)
{
    pbrt_texture value = recipe_scalar(r, name, other_name, fallback);
    import_leave_out(r->reader->context, "minor texture", value.source.path != NULL);
    return value.factor[0];
}

static double brightest(const pbrt_texture *colour)
{
    return recipe_fraction(fmax(colour->factor[0], fmax(colour->factor[1], colour->factor[2])));
}

static void set_colour(float *out, const pbrt_texture *colour, double gain)
{
    for (int i = 0; i < 3; i++)
        out[i] = recipe_fraction(colour->factor[i] * gain);
}

/* glTF's alphas are the roughness squared and, along the direction, that mixed with 1 by the
 * strength squared. */
void recipe_set_roughness(double u, double v, import_material *out)
{
    double least = fmin(u, v), most = fmax(u, v);
    out->record.roughness = (float)least;
    float *anisotropy = out->parameters[SCB_PARAMETER_ANISOTROPY];
    anisotropy[0] =
        most > least ? (float)sqrt((most * most - least * least) / (1 - least * least)) : 0;
    anisotropy[1] = v > u ? (float)M_PI_2 : 0;
}

/* Ks scales a dielectric's reflection, except in a substrate, where it is the reflectance itself.
 */
static scb_status describe_specular(const pbrt_recipe *r, import_material *out)
{
    bool is_substrate = pbrt_is_kind(r->material, "substrate");
    pbrt_texture specular = colour_of(r, "Ks", is_substrate ? 0.5 : 0.25);
    pbrt_texture mirror = colour_of(r, pbrt_is_kind(r->material, "uber") ? "Kr" : NULL, 0);
    if (brightest(&mirror) > 0 && brightest(&specular) > 0)
        import_leave_out(r->reader->context, "second specular lobe", 1);
    if (brightest(&mirror) > brightest(&specular)) {
        specular = mirror;
        recipe_set_roughness(0, 0, out);
    }
    double strength = brightest(&specular);
    out->parameters[SCB_PARAMETER_SPECULAR][0] = is_substrate && strength > 0 ? 1 : (float)strength;
    for (int i = 0; strength > 0 && i < 3; i++)
        out->parameters[SCB_PARAMETER_SPECULAR_COLOUR][i] =
            (float)(recipe_fraction(specular.factor[i]) /
                    (is_substrate ? DIELECTRIC_REFLECTANCE : strength));
    return recipe_colour_map(r, &specular, NULL, &out->maps[MATERIAL_SLOT(SPECULAR_COLOUR)]);
}

/* One base colour has to tint both what is scattered and what passes. */
static scb_status describe_clear_uber(const pbrt_recipe *r, import_material *out)
{
    pbrt_texture diffuse = colour_of(r, "Kd", 0.25), clear = colour_of(r, "Kt", 0);
    if (brightest(&clear) == 0)
        return SCB_OK;
    out->record.flags |= SCB_MATERIAL_SOLID;
    out->record.transmission =
        (float)(brightest(&clear) / (brightest(&clear) + brightest(&diffuse)));
    for (int i = 0; i < 3; i++)
        out->record.base_colour[i] = recipe_fraction(diffuse.factor[i] + clear.factor[i]);
    if (out->record.transmission >= 0.5F) /* pbrt's Kt is always smooth. */
        recipe_set_roughness(0, 0, out);
    if (brightest(&diffuse) == 0 && !out->maps[SCB_MAP_BASE_COLOUR].ticket)
        return recipe_colour_map(r, &clear, NULL, &out->maps[SCB_MAP_BASE_COLOUR]);
    import_leave_out(r->reader->context, "minor texture", clear.source.path != NULL);
    return SCB_OK;
}

/* A share t of the light passes, so each colour is divided by its share. */
static scb_status describe_translucency(const pbrt_recipe *r, import_material *out)
{
    bool is_version_3 = pbrt_is_kind(r->material, "translucent");
    pbrt_texture back = colour_of(r, is_version_3 ? "Kd" : "reflectance", 0.25);
    pbrt_texture through = is_version_3 ? back : colour_of(r, "transmittance", 0.25);
    pbrt_texture reflect = colour_of(r, "reflect", 0.5), transmit = colour_of(r, "transmit", 0.5);
    import_leave_out(r->reader->context, "minor texture",
                     reflect.source.path || transmit.source.path);
    double scale = pbrt_number(r->material, "scale", 1);
    for (int i = 0; i < 3; i++) {
        back.factor[i] *= is_version_3 ? reflect.factor[i] : scale;
        through.factor[i] *= is_version_3 ? transmit.factor[i] : scale;
    }
    double total = brightest(&back) + brightest(&through);
    double share = total > 0 ? brightest(&through) / total : 0;
    set_colour(out->record.base_colour, &back, share < 1 ? 1 / (1 - share) : 0);
    if (share == 0)
        return SCB_OK;
    out->parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION][0] = (float)share;
    set_colour(out->parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION_COLOUR], &through, 1 / share);
    return recipe_colour_map(r, &through, NULL,
                             &out->maps[MATERIAL_SLOT(DIFFUSE_TRANSMISSION_COLOUR)]);
}

static void describe_coat(const pbrt_recipe *r, import_material *out)
{
    double u = constant_of(r, "interface.uroughness", "interface.roughness", 0);
    double v = recipe_scalar(r, "interface.vroughness", "interface.roughness", 0).factor[0];
    out->parameters[SCB_PARAMETER_CLEARCOAT][0] = 1;
    out->parameters[SCB_PARAMETER_CLEARCOAT_ROUGHNESS][0] = (float)recipe_roughness(r, (u + v) / 2);
}

/* After Burley, "Physically Based Shading at Disney", whose full coat is a quarter of a real one.
 */
static scb_status describe_disney(const pbrt_recipe *r, import_material *out)
{
    float(*parameters)[3] = out->parameters;
    double coat = recipe_fraction(constant_of(r, "clearcoat", NULL, 0));
    double gloss = recipe_fraction(constant_of(r, "clearcoatgloss", NULL, 1));
    parameters[SCB_PARAMETER_CLEARCOAT][0] = (float)(coat / 4);
    parameters[SCB_PARAMETER_CLEARCOAT_ROUGHNESS][0] =
        coat > 0 ? (float)sqrt(0.1 - 0.099 * gloss) : 0;
    pbrt_texture colour = colour_of(r, "color", 0.5);
    double sheen = constant_of(r, "sheen", NULL, 0),
           sheen_tint = constant_of(r, "sheentint", NULL, 0.5);
    double specular_tint = recipe_fraction(constant_of(r, "speculartint", NULL, 0));
    for (int i = 0; i < 3; i++) {
        double tint =
            brightest(&colour) > 0 ? recipe_fraction(colour.factor[i] / brightest(&colour)) : 1;
        parameters[SCB_PARAMETER_SHEEN_COLOUR][i] =
            recipe_fraction(sheen * (1 + sheen_tint * (tint - 1)));
        parameters[SCB_PARAMETER_SPECULAR_COLOUR][i] = (float)(1 + specular_tint * (tint - 1));
    }
    parameters[SCB_PARAMETER_SHEEN_ROUGHNESS][0] = sheen > 0 ? 0.3F : 0;
    double aspect = pow(1 - 0.9 * recipe_fraction(constant_of(r, "anisotropic", NULL, 0)), 0.25);
    double roughness = out->record.roughness;
    if (aspect < 1 && out->maps[SCB_MAP_METALLIC_ROUGHNESS].ticket)
        import_leave_out(r->reader->context, "anisotropic roughness texture", 1);
    else if (aspect < 1)
        recipe_set_roughness(fmin(roughness / aspect, 1), roughness * aspect, out);
    import_leave_out(r->reader->context, "minor texture",
                     recipe_scalar(r, "spectrans", NULL, 0).source.path != NULL);
    pbrt_texture distance = colour_of(r, "scatterdistance", 0);
    import_leave_out(r->reader->context, "subsurface scattering", brightest(&distance) > 0);
    if (pbrt_number(r->material, "thin", 0) == 0) {
        out->record.flags |= out->record.transmission > 0 ? SCB_MATERIAL_SOLID : 0;
        return SCB_OK;
    }
    parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION][0] =
        recipe_fraction(constant_of(r, "difftrans", NULL, 1) / 2);
    set_colour(parameters[SCB_PARAMETER_DIFFUSE_TRANSMISSION_COLOUR], &colour, 1);
    return recipe_colour_map(r, &colour, NULL,
                             &out->maps[MATERIAL_SLOT(DIFFUSE_TRANSMISSION_COLOUR)]);
}

static void describe_dispersion(const pbrt_recipe *r, import_material *out)
{
    static const struct {
        const char *name;
        float abbe_number;
    } glasses[] = {{"glass-BK7", 64.2F},   {"glass-BAF10", 47.1F}, {"glass-FK51A", 84.5F},
                   {"glass-LASF9", 32.2F}, {"glass-F5", 32.3F},    {"glass-F10", 28.5F},
                   {"glass-F11", 25.7F}};
    const pbrt_parameter *eta = recipe_find(r, "eta", NULL);
    if (!eta || eta->type != PBRT_SPECTRUM)
        return;
    for (size_t i = 0; eta->strings.count > 0 && i < sizeof glasses / sizeof *glasses; i++)
        if (strcasecmp(eta->strings.items[0], glasses[i].name) == 0) {
            out->parameters[SCB_PARAMETER_DISPERSION][0] = 20 / glasses[i].abbe_number;
            return;
        }
    import_leave_out(r->reader->context, "spectral index of refraction", 1);
}

static void report_lost_models(const pbrt_recipe *r)
{
    static const char *const lost[][2] = {{"subsurface", "subsurface scattering"},
                                          {"kdsubsurface", "subsurface scattering"},
                                          {"hair", "hair scattering model"},
                                          {"measured", "measured BRDF"},
                                          {"fourier", "measured BRDF"}};
    for (size_t i = 0; i < sizeof lost / sizeof *lost; i++)
        import_leave_out(r->reader->context, lost[i][1], pbrt_is_kind(r->material, lost[i][0]));
    pbrt_texture albedo = colour_of(r, "albedo", 0);
    import_leave_out(r->reader->context, "scattering coat", brightest(&albedo) > 0);
}

scb_status recipe_describe_layers(const pbrt_recipe *r, import_material *out)
{
    const pbrt_parameters *list = r->material;
    report_lost_models(r);
    if (pbrt_is_kind(list, "plastic") || pbrt_is_kind(list, "substrate") ||
        pbrt_is_kind(list, "uber") || pbrt_is_kind(list, "translucent"))
        SCB_TRY(describe_specular(r, out));
    if (pbrt_is_kind(list, "coatedconductor"))
        describe_coat(r, out);
    if (pbrt_is_kind(list, "dielectric"))
        describe_dispersion(r, out);
    if (pbrt_is_kind(list, "uber"))
        return describe_clear_uber(r, out);
    if (pbrt_is_kind(list, "translucent") || pbrt_is_kind(list, "diffusetransmission"))
        return describe_translucency(r, out);
    return pbrt_is_kind(list, "disney") ? describe_disney(r, out) : SCB_OK;
}
