/* The shaders that exporters write, each as the names of its inputs. */
#include "import/fbx/surface.h"

#include <stdio.h>

/* A name is the last part of a property's, in any letter case. A texture is linked to the property
 * itself, or to one with "TEX_" before the name or "map" after it. */
typedef const char *input_names[FBX_INPUT_COUNT];

static const input_names classic = {[FBX_BASE] = "DiffuseFactor",
                                    [FBX_BASE_COLOUR] = "DiffuseColor",
                                    [FBX_SPECULAR] = "SpecularFactor",
                                    [FBX_SPECULAR_COLOUR] = "SpecularColor",
                                    [FBX_EMISSION] = "EmissiveFactor",
                                    [FBX_EMISSION_COLOUR] = "EmissiveColor",
                                    [FBX_OPACITY] = "TransparentColor TransparencyFactor",
                                    [FBX_NORMAL] = "Normal",
                                    [FBX_BUMP] = "Bump"};

static const input_names blender = {[FBX_BASE_COLOUR] = "DiffuseColor",
                                    [FBX_METALLIC] = "ReflectionFactor",
                                    [FBX_ROUGHNESS] = "ShininessExponent",
                                    [FBX_SPECULAR] = "SpecularFactor",
                                    [FBX_EMISSION] = "EmissiveFactor",
                                    [FBX_EMISSION_COLOUR] = "EmissiveColor",
                                    [FBX_OPACITY] = "TransparentColor TransparencyFactor",
                                    [FBX_NORMAL] = "Normal"};

/* Maya's and Arnold's Standard Surface, Stingray PBS, OpenPBR, and 3ds Max's Physical, PBR and
 * glTF materials. Where two of them have a name, it means the same. */
static const input_names physical = {
    [FBX_BASE] = "base base_weight baseWeight",
    [FBX_BASE_COLOUR] = "baseColor base_color color",
    [FBX_METALLIC] = "metalness metallic base_metalness baseMetalness",
    [FBX_ROUGHNESS] = "roughness specularRoughness specular_roughness glossiness",
    [FBX_SPECULAR] = "specular reflectivity specular_weight specularWeight",
    [FBX_SPECULAR_COLOUR] = "specularColor specular_color refl_color",
    [FBX_IOR] = "specularIOR specular_ior trans_ior indexOfRefraction",
    [FBX_ANISOTROPY] = "specularAnisotropy specular_anisotropy specular_roughness_anisotropy",
    [FBX_ANISOTROPY_TURNS] = "specularRotation specular_rotation anisoangle",
    [FBX_TRANSMISSION] = "transmission transparency transmission_weight transmissionWeight",
    [FBX_TRANSMISSION_COLOUR] = "transmissionColor transmission_color trans_color volumeColor",
    [FBX_TRANSMISSION_DEPTH] = "transmissionDepth transmission_depth trans_depth volumeDistance",
    [FBX_ABBE_NUMBER] =
        "transmissionDispersion transmission_dispersion transmission_dispersion_abbe_number",
    [FBX_DISPERSION_SCALE] = "transmission_dispersion_scale",
    [FBX_THICKNESS] = "volumeThickness",
    [FBX_THIN_WALLED] = "thinWalled thin_walled geometry_thin_walled",
    [FBX_SUBSURFACE] = "subsurface scattering subsurface_weight",
    [FBX_SHEEN] = "sheen fuzz_weight fuzzWeight",
    [FBX_SHEEN_COLOUR] = "sheenColor sheen_color fuzz_color fuzzColor",
    [FBX_SHEEN_ROUGHNESS] = "sheenRoughness sheen_roughness fuzz_roughness fuzzRoughness",
    [FBX_COAT] = "coat coating coat_weight coatWeight clearcoat",
    [FBX_COAT_COLOUR] = "coatColor coat_color",
    [FBX_COAT_ROUGHNESS] = "coatRoughness coat_roughness coat_rough clearcoatRoughness",
    [FBX_COAT_NORMAL] = "coatNormal coat_normal coat_bump clearcoatNormal geometry_coat_normal",
    [FBX_FILM] = "thin_film_weight",
    [FBX_FILM_NANOMETRES] = "thinFilmThickness thin_film_thickness",
    [FBX_FILM_IOR] = "thinFilmIOR thin_film_ior",
    [FBX_EMISSION] = "emission emission_weight emissive_intensity",
    [FBX_EMISSION_COLOUR] = "emissionColor emission_color emit_color emissive",
    [FBX_OPACITY] = "opacity cutout alpha geometry_opacity",
    [FBX_NORMAL] = "normal norm geometry_normal",
    [FBX_BUMP] = "bump normalCamera",
    [FBX_OCCLUSION] = "ao ambientOcclusion"};

/* 3ds Max's ClassIDa, or ClassIDb where that tells them apart. */
#define MAX_GLTF 0x38420192U
#define MAX_OPENPBR 0xf1551e33U
#define MAX_SPECULAR_GLOSSINESS 0x01dbad33U

/* Empty unless the name has parts. */
static text_span last_part(text_span name)
{
    const char *at = name.end;
    while (at != name.at && at[-1] != '|')
        at--;
    return (text_span){at == name.at ? name.end : at, name.end};
}

static fbx_input find_input(const input_names names, text_span name)
{
    fbx_input input = 0;
    while (input < FBX_INPUT_COUNT && !(names[input] && scan_is_one_of(name, names[input])))
        input++;
    return input;
}

static void set(fbx_surface *s, fbx_input input, double value)
{
    s->values[input][0] = s->values[input][1] = s->values[input][2] = value;
}

static void read_value(const fbx_graph *g, const fbx_record *property, double value[3])
{
    if (fbx_property_numbers(g, property, value, 3) == 1)
        value[1] = value[2] = value[0];
}

/* False if the material has none of the inputs. */
static bool read_physical_values(const fbx_graph *g, const fbx_object *material, fbx_surface *s)
{
    bool is_physical = false;
    fbx_surface read = *s;
    FBX_EACH_CHILD (property, material->properties) {
        text_span name = last_part(fbx_value_at(&g->document, property, 0).text);
        fbx_input input = name.at == name.end ? FBX_INPUT_COUNT : find_input(physical, name);
        if (input < FBX_INPUT_COUNT)
            read_value(g, property, read.values[input]);
        is_physical |= input == FBX_BASE_COLOUR && !scan_is(name, "color");
    }
    if (is_physical)
        *s = read;
    return is_physical;
}

/* 3ds Max has a switch for each map, and Stingray for each of its own. */
static bool is_switched_off(const fbx_graph *g, const fbx_link *link, text_span name)
{
    char on[128], use[128];
    int length = (int)(scan_length(link->property) % 100), stem = (int)(scan_length(name) % 100);
    snprintf(on, sizeof on, "%.*s_on", length, link->property.at);
    snprintf(use, sizeof use, "Maya|use_%.*s_map", stem, name.at);
    return fbx_number(g, link->target, on, 1) == 0 || fbx_number(g, link->target, use, 1) == 0;
}

static text_span texture_input_name(text_span name)
{
    if (fbx_starts_with(name, "TEX_"))
        name.at += strlen("TEX_");
    if (scan_length(name) > 3 && scan_is((text_span){name.end - 3, name.end}, "map"))
        name.end -= name.end[-4] == '_' ? 4 : 3;
    return name;
}

static void read_textures(fbx_reader *r, const fbx_object *material, const input_names names,
                          fbx_surface *s)
{
    for (const fbx_link *link = material->first_in; link; link = link->next_in) {
        if (link->source->kind != FBX_TEXTURE && link->source->kind != FBX_LAYERED_TEXTURE)
            continue;
        text_span name = link->property.at ? link->property : fbx_span("DiffuseColor");
        /* The classic inputs of a physical material only repeat its own. */
        bool has_parts = scan_length(last_part(name)) > 0;
        name = texture_input_name(has_parts ? last_part(name) : name);
        if ((names == physical && !has_parts) || fbx_starts_with(name, "mapM") ||
            scan_is_one_of(name, "global_diffuse_cube global_specular_cube brdf_lut") ||
            (has_parts && is_switched_off(&r->graph, link, name)))
            continue;
        fbx_input input = find_input(names, name);
        if (input == FBX_INPUT_COUNT)
            import_leave_out(r->context, "texture", 1);
        else if (!s->textures[input])
            s->textures[input] = link->source;
    }
}

static double mean(const double colour[3])
{
    return (colour[0] + colour[1] + colour[2]) / 3;
}

/* Exporters disagree on the transparency's colour and factor, but Opacity is their result. */
static double read_opacity(const fbx_reader *r, const fbx_object *material)
{
    const fbx_graph *g = &r->graph;
    double colour[3] = {1, 1, 1};
    if (r->writer != FBX_BY_BLENDER) {
        memset(colour, 0, sizeof colour);
        fbx_vector(g, material, "TransparentColor", colour);
    }
    const fbx_object own = {.properties = material->properties};
    return fbx_number(g, &own, "Opacity",
                      1 - mean(colour) * fbx_number(g, material, "TransparencyFactor", 0));
}

static void read_classic(fbx_reader *r, const fbx_object *material, fbx_surface *s)
{
    const fbx_graph *g = &r->graph;
    const char *const *names = r->has_principled_materials ? blender : classic;
    fbx_vector(g, material, "Diffuse", s->values[FBX_BASE_COLOUR]);
    for (fbx_input input = 0; input < FBX_OPACITY; input++)
        if (names[input])
            read_value(g, fbx_property(g, material, fbx_span(names[input])), s->values[input]);
    read_textures(r, material, names, s);
    set(s, FBX_OPACITY, read_opacity(r, material));
    set(s, FBX_NORMAL, r->has_principled_materials ? fbx_number(g, material, "BumpFactor", 1) : 1);
    set(s, FBX_BUMP, fbx_number(g, material, "BumpFactor", 1));
    double shininess = fmax(
        fbx_number(g, material, "ShininessExponent", fbx_number(g, material, "Shininess", 20)), 0);
    if (r->has_principled_materials) {
        /* It writes (10 - 10 roughness)^2, and half of a specular level whose normal is a half. */
        set(s, FBX_ROUGHNESS, 1 - sqrt(shininess) / 10);
        s->values[FBX_SPECULAR][0] *= 4;
        return;
    }
    /* A highlight's colour is far from a reflectance, so it only says whether there is one. */
    text_span model = fbx_child_value(&g->document, material->record, "ShadingModel").text;
    bool is_shiny = !scan_is(model, "lambert") &&
                    (s->textures[FBX_SPECULAR_COLOUR] || s->textures[FBX_SPECULAR] ||
                     s->values[FBX_SPECULAR][0] * mean(s->values[FBX_SPECULAR_COLOUR]) > 0);
    set(s, FBX_ROUGHNESS, is_shiny ? import_phong_roughness((float)shininess) : 1);
    set(s, FBX_SPECULAR, 1);
    set(s, FBX_SPECULAR_COLOUR, 1);
}

static void adjust_gltf(const fbx_graph *g, const fbx_object *material, fbx_surface *s)
{
    static const struct {
        const char *name;
        fbx_input input;
        double off;
    } switches[] = {{"3dsMax|extension|enableClearCoat", FBX_COAT, 0},
                    {"3dsMax|extension|enableSheen", FBX_SHEEN_COLOUR, 0},
                    {"3dsMax|extension|enableSpecular", FBX_SPECULAR, 1},
                    {"3dsMax|extension|enableSpecular", FBX_SPECULAR_COLOUR, 1},
                    {"3dsMax|extension|enableTransmission", FBX_TRANSMISSION, 0},
                    {"3dsMax|extension|enableVolume", FBX_THICKNESS, 0},
                    {"3dsMax|extension|enableVolume", FBX_TRANSMISSION_COLOUR, 1},
                    {"3dsMax|extension|enableIndexOfRefraction", FBX_IOR, 1.5}};
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
        if (fbx_number(g, material, switches[i].name, 1) == 0) {
            set(s, switches[i].input, switches[i].off);
            s->textures[switches[i].input] = NULL;
        }
    set(s, FBX_THIN_WALLED, s->values[FBX_THICKNESS][0] == 0);
    s->textures[FBX_EMISSION_COLOUR] = s->textures[FBX_EMISSION];
    s->textures[FBX_EMISSION] = NULL;
    s->is_unlit = fbx_number(g, material, "3dsMax|extension|unlit", 0) != 0;
    s->is_single_sided = fbx_number(g, material, "3dsMax|main|DoubleSided", 1) == 0;
    double mode = fbx_number(g, material, "3dsMax|main|alphaMode", 0);
    s->has_alpha_mode = mode == 1 || mode == 2 || mode == 3;
    s->alpha_mode = s->has_alpha_mode ? (uint32_t)mode - 1 : 0;
    s->alpha_cutoff = fbx_number(g, material, "3dsMax|main|alphaCutoff", 0.5);
}

static uint32_t class_id(const fbx_graph *g, const fbx_object *material, const char *name)
{
    double id = fbx_number(g, material, name, 0);
    return fabs(id) <= UINT32_MAX ? (uint32_t)(int64_t)id : 0;
}

static void adjust_physical(const fbx_graph *g, const fbx_object *material, fbx_surface *s)
{
    uint32_t class = class_id(g, material, "3dsMax|ClassIDa");
    s->has_glossiness = fbx_number(g, material, "3dsMax|Parameters|roughness_inv", 0) != 0 ||
                        fbx_number(g, material, "3dsMax|main|useGlossiness", 0) == 1;
    s->has_coat_glossiness =
        fbx_number(g, material, "3dsMax|Parameters|coat_roughness_inv", 0) != 0;
    if (s->has_glossiness)
        set(s, FBX_ROUGHNESS, 1 - s->values[FBX_ROUGHNESS][0]);
    if (s->has_coat_glossiness)
        set(s, FBX_COAT_ROUGHNESS, 1 - s->values[FBX_COAT_ROUGHNESS][0]);
    s->has_specular_workflow = class_id(g, material, "3dsMax|ClassIDb") == MAX_SPECULAR_GLOSSINESS;
    /* The Physical Material's is the ratio of the two roughnesses. */
    double ratio = fbx_number(g, material, "3dsMax|Parameters|anisotropy", 1);
    if (ratio > 0 && ratio != 1)
        set(s, FBX_ANISOTROPY, 1 - fmin(ratio, 1 / ratio));
    set(s, FBX_BUMP, fbx_number(g, material, "3dsMax|Parameters|bump_map_amt", 1));
    if (class == MAX_GLTF) {
        adjust_gltf(g, material, s);
        return;
    }
    set(s, FBX_NORMAL, fbx_number(g, material, "3dsMax|main|bump_map_amt", 1));
    set(s, FBX_COAT_NORMAL, 1);
    if (class == MAX_OPENPBR) {
        /* Its film is in micrometres, and its default luminance of 1000 nits is white. */
        s->values[FBX_FILM_NANOMETRES][0] *= 1000;
        s->values[FBX_EMISSION][0] *=
            fbx_number(g, material, "3dsMax|Parameters|emission_luminance", 1000) / 1000;
    }
}

void fbx_read_surface(fbx_reader *r, const fbx_object *material, fbx_surface *out)
{
    static const fbx_input ones[] = {FBX_BASE,
                                     FBX_SPECULAR,
                                     FBX_SPECULAR_COLOUR,
                                     FBX_TRANSMISSION_COLOUR,
                                     FBX_DISPERSION_SCALE,
                                     FBX_SHEEN,
                                     FBX_COAT_COLOUR,
                                     FBX_COAT_NORMAL,
                                     FBX_FILM,
                                     FBX_EMISSION,
                                     FBX_OPACITY,
                                     FBX_NORMAL,
                                     FBX_OCCLUSION};
    *out = (fbx_surface){.alpha_cutoff = 0.5};
    for (size_t i = 0; i < sizeof ones / sizeof *ones; i++)
        set(out, ones[i], 1);
    set(out, FBX_BASE_COLOUR, 0.8);
    set(out, FBX_ROUGHNESS, 0.5);
    set(out, FBX_IOR, 1.5);
    set(out, FBX_FILM_IOR, 1.5);
    if (!read_physical_values(&r->graph, material, out)) {
        read_classic(r, material, out);
        return;
    }
    read_textures(r, material, physical, out);
    adjust_physical(&r->graph, material, out);
    set(out, FBX_OPACITY, mean(out->values[FBX_OPACITY]));
}
