#include "import/specular_glossiness.h"

#include <float.h>
#include <math.h>

#define DIELECTRIC_REFLECTANCE 0.04F
/* With this index nearly all light is reflected, so the specular colour alone decides. */
#define MIRROR_IOR 1000

static float largest(const float colour[3])
{
    float most = colour[0] > colour[1] ? colour[0] : colour[1];
    return most > colour[2] ? most : colour[2];
}

/* A base colour b and metalness m reflect b (1 - m) (1 - f) diffusely and b m + f (1 - m) as a
 * mirror, where f is a dielectric's 4%. Solves that for m by the largest channels, then turns
 * `colour` from the diffuse colour into b. */
static float solve_metalness(float colour[3], const float specular[3])
{
    const float f = DIELECTRIC_REFLECTANCE;
    float mirror = largest(specular);
    if (!(mirror > f))
        return 0;
    float gain = (1 - mirror) / (1 - f);
    float b = largest(colour) * gain + mirror - 2 * f;
    /* The quadratic's root, in the form that does not cancel. */
    float m = 2 * (mirror - f) / (sqrtf(b * b + 4 * f * (mirror - f)) + b);
    m = m < 1 - 4 * FLT_EPSILON ? m : 1;
    for (int i = 0; i < 3; i++) {
        float sum = colour[i] * gain + specular[i] - f * (1 - m);
        colour[i] = sum > 0 ? (sum < 1 ? sum : 1) : 0;
    }
    return m;
}

/* The constants are the diffuse factor, then the specular one. */
static float solve_texel(float texel[4], const float second[4], const float *constants)
{
    float specular[3];
    for (int i = 0; i < 3; i++) {
        texel[i] *= constants[i];
        specular[i] = second[i] * constants[4 + i];
    }
    return solve_metalness(texel, specular);
}

static void base_colour_texel(float texel[4], const float second[4], const float *constants)
{
    solve_texel(texel, second, constants);
}

static void metallic_roughness_texel(float texel[4], const float second[4], const float *constants)
{
    texel[2] = solve_texel(texel, second, constants);
    texel[1] = 1 - second[3] * constants[7];
    texel[0] = texel[3] = 1;
}

static scb_status solve_each_texel(image_set *images, const specular_glossiness *given,
                                   const scb_texture *sampling, import_material *out)
{
    image_request request = {.source = given->diffuse_map.source,
                             .space = IMAGE_SRGB,
                             .conversion = {.formula = base_colour_texel,
                                            .second = given->specular_map.source,
                                            .is_srgb = {true, true}}};
    memcpy(request.conversion.constants, given->diffuse, 3 * sizeof(float));
    memcpy(request.conversion.constants + 4, given->specular, sizeof given->specular);
    image_map *colour = &out->maps[SCB_MAP_BASE_COLOUR];
    image_map *finish = &out->maps[SCB_MAP_METALLIC_ROUGHNESS];
    colour->texture = finish->texture = *sampling;
    SCB_TRY(images_request(images, &request, &colour->ticket));
    request.space = IMAGE_LINEAR;
    request.conversion.formula = metallic_roughness_texel;
    scb_material *record = &out->record;
    record->base_colour[0] = record->base_colour[1] = record->base_colour[2] = 1;
    record->metallic = record->roughness = 1;
    return images_request(images, &request, &finish->ticket);
}

static scb_status request_srgb(image_set *images, const sampled_image *image, image_map *out)
{
    out->texture = image->sampling;
    return images_request(images, &(image_request){.source = image->source}, &out->ticket);
}

/* Maps that lie differently on the surface have no common texels, so the specular one stays. */
static scb_status keep_specular_map(image_set *images, const specular_glossiness *given,
                                    import_material *out)
{
    out->record.ior = MIRROR_IOR;
    memcpy(out->parameters[SCB_PARAMETER_SPECULAR_COLOUR], given->specular, 3 * sizeof(float));
    SCB_TRY(request_srgb(images, &given->specular_map, &out->maps[MATERIAL_SLOT(SPECULAR_COLOUR)]));
    if (given->specular[3] <= 0)
        return SCB_OK;
    image_request request = {.space = IMAGE_LINEAR};
    request.channels[1] =
        (image_channel){given->specular_map.source, IMAGE_ALPHA, given->specular[3]};
    image_map *finish = &out->maps[SCB_MAP_METALLIC_ROUGHNESS];
    finish->texture = given->specular_map.sampling;
    out->record.roughness = 1;
    return images_request(images, &request, &finish->ticket);
}

static bool lie_alike(const scb_texture *a, const scb_texture *b)
{
    bool alike = a->uv_set == b->uv_set && a->wrap[0] == b->wrap[0] && a->wrap[1] == b->wrap[1];
    for (int i = 0; i < 6; i++)
        alike = alike && a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return alike;
}

scb_status import_specular_glossiness(image_set *images, const specular_glossiness *given,
                                      import_material *out)
{
    const sampled_image *diffuse = &given->diffuse_map, *specular = &given->specular_map;
    bool has_diffuse, has_specular;
    SCB_TRY(images_can_read(images, &diffuse->source, &has_diffuse));
    SCB_TRY(images_can_read(images, &specular->source, &has_specular));
    scb_material *record = &out->record;
    memcpy(record->base_colour, given->diffuse, sizeof record->base_colour);
    record->metallic = 0;
    record->roughness = 1 - given->specular[3];
    if (has_diffuse && has_specular && !lie_alike(&diffuse->sampling, &specular->sampling))
        SCB_TRY(keep_specular_map(images, given, out));
    else if (has_specular)
        return solve_each_texel(images, given, &specular->sampling, out);
    else if (specular->source.path)
        record->metallic = 0; /* The factor of a map that is lost says nothing of metal. */
    else if (has_diffuse && largest(given->specular) > DIELECTRIC_REFLECTANCE)
        return solve_each_texel(images, given, &diffuse->sampling, out);
    else
        record->metallic = solve_metalness(record->base_colour, given->specular);
    return request_srgb(images, diffuse, &out->maps[SCB_MAP_BASE_COLOUR]);
}
