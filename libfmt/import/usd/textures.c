/* Follows a shader's input to its image or primvar, through USD's nodes and MaterialX's. */
#include "import/usd/usd.h"

#include <stdio.h>
#include <strings.h>

static void leave_out_node(usd_reader *reader, const usd_prim *node)
{
    char what[64];
    snprintf(what, sizeof what, "%.50s node", node->type[0] ? node->type : "custom shader");
    import_leave_out(reader->context, what, 1);
}

/* MaterialX has the preview nodes too, as ND_UsdUVTexture and so on. */
static bool is_node(const usd_prim *node, const char *start)
{
    return usd_starts(node->type + (usd_starts(node->type, "ND_") ? strlen("ND_") : 0), start);
}

/* The primvar that a node reads, or NULL. */
static const char *primvar_of(const usd_reader *reader, const usd_prim *node)
{
    if (is_node(node, "UsdPrimvarReader"))
        return usd_find(reader, node, "varname", USD_STRING).text;
    if (is_node(node, "geompropvalue"))
        return usd_find(reader, node, "geomprop", USD_STRING).text;
    if (is_node(node, "geomcolor"))
        return "displayColor";
    return is_node(node, "texcoord") ? "" : NULL;
}

static scb_affine uv_map(const float scale[2], double degrees, const float shift[2])
{
    double c = cos(degrees * M_PI / 180), s = sin(degrees * M_PI / 180);
    return (scb_affine){{{c * scale[0], -s * scale[1], 0, shift[0]},
                         {s * scale[0], c * scale[1], 0, shift[1]},
                         {0, 0, 1, 0}}};
}

static void read_coordinates(usd_reader *reader, const usd_prim *image, usd_signal *out)
{
    float scale[2] = {1, 1}, offset[2] = {0, 0};
    usd_vector(reader, image, "uvtiling", scale, 2);
    usd_vector(reader, image, "uvoffset", offset, 2);
    import_leave_out(reader->context, "real-world texture size",
                     usd_find(reader, image, "realworldtilesize", USD_DOUBLES).count > 0);
    scb_affine map = uv_map(scale, 0, (float[]){-offset[0], -offset[1]});
    const usd_prim *node =
        usd_follow(reader, image, is_node(image, "UsdUVTexture") ? "st" : "texcoord");
    for (; node && is_node(node, "UsdTransform2d"); node = usd_follow(reader, node, "in")) {
        float factor[2] = {1, 1}, shift[2] = {0, 0};
        usd_vector(reader, node, "scale", factor, 2);
        usd_vector(reader, node, "translation", shift, 2);
        scb_affine step = uv_map(factor, usd_number(reader, node, "rotation", 0), shift);
        map = scb_chain_affine(&map, &step);
    }
    out->uv_primvar = node ? primvar_of(reader, node) : "";
    if (!out->uv_primvar) {
        leave_out_node(reader, node);
        out->uv_primvar = "";
    }
    /* Here v runs down, both in the mesh and in the image. */
    const scb_affine flip = {{{1, 0, 0, 0}, {0, -1, 0, 1}, {0, 0, 1, 0}}};
    map = scb_chain_affine(&map, &flip);
    map = scb_chain_affine(&flip, &map);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            out->texture.transform[row][column] = (float)map.rows[row][column + column / 2];
}

static uint32_t read_wrap(usd_reader *reader, const usd_prim *image, const char *usd_name,
                          const char *materialx_name)
{
    const char *name = is_node(image, "UsdUVTexture") ? usd_name : materialx_name;
    bool has_border =
        usd_says(reader, image, name, "black") || usd_says(reader, image, name, "constant");
    import_leave_out(reader->context, "texture border", has_border);
    if (has_border || usd_says(reader, image, name, "clamp"))
        return SCB_WRAP_CLAMP;
    return usd_says(reader, image, name, "mirror") ? SCB_WRAP_MIRROR : SCB_WRAP_REPEAT;
}

static void read_colour_space(const usd_reader *reader, const usd_prim *image, usd_signal *out)
{
    const char *space = usd_find(reader, image, "file:colorSpace", USD_STRING).text;
    if (usd_says(reader, image, "sourceColorSpace", "sRGB"))
        out->space = USD_SPACE_SRGB;
    else if (usd_says(reader, image, "sourceColorSpace", "raw") || usd_starts(space, "lin_") ||
             strcasecmp(space, "raw") == 0)
        out->space = USD_SPACE_RAW;
}

/* The output is "rgb", "out", or the letter of one channel. */
static scb_status read_image(usd_reader *reader, const usd_prim *image, const char *output,
                             usd_signal *out)
{
    static const char channels[] = "rgba";
    const char *letter = strlen(output) == 1 ? strchr(channels, output[0]) : NULL;
    out->part = letter ? (image_part)(letter - channels) : IMAGE_RED;
    float scale[4] = {1, 1, 1, 1}, bias[4] = {0};
    float fallback[4] = {out->bias[0], out->bias[1], out->bias[2], out->bias[0]};
    usd_vector(reader, image, "scale", scale, 4);
    usd_vector(reader, image, "bias", bias, 4);
    usd_vector(reader, image, "fallback", fallback, 4);
    image_source source = usd_image(reader, image, "file");
    bool is_readable = false;
    if (source.path)
        SCB_TRY(images_can_read(reader->images, &source, &is_readable));
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t channel = letter ? out->part : i;
        out->scale[i] = scale[channel];
        out->bias[i] = is_readable ? bias[channel] : fallback[channel];
    }
    if (!is_readable)
        return SCB_OK;
    out->image = source;
    out->is_one_channel = letter || scb_ends_with(image->type, "_float");
    scb_default_texture(SCB_NONE, &out->texture);
    out->texture.wrap[0] = read_wrap(reader, image, "wrapS", "uaddressmode");
    out->texture.wrap[1] = read_wrap(reader, image, "wrapT", "vaddressmode");
    if (usd_says(reader, image, "filtertype", "closest"))
        out->texture.filter = SCB_FILTER_NEAREST;
    read_coordinates(reader, image, out);
    read_colour_space(reader, image, out);
    return SCB_OK;
}

scb_status usd_read_signal(usd_reader *reader, const usd_prim *shader, const char *input,
                           float fallback, usd_signal *out)
{
    *out = (usd_signal){.bias = {fallback, fallback, fallback}, .normal_scale = 1};
    if (!input) /* The shading model lacks it. */
        return SCB_OK;
    usd_vector(reader, shader, input, out->bias, 3);
    usd_property link = usd_find(reader, shader, input, USD_LINKS);
    const usd_prim *node = usd_target(reader, &link, 0);
    while (node &&
           (is_node(node, "normalmap") || is_node(node, "convert") || is_node(node, "dot"))) {
        out->normal_scale *= (float)usd_number(reader, node, "scale", 1);
        usd_vector(reader, node, "in", out->bias, 3);
        link = usd_find(reader, node, "in", USD_LINKS);
        node = usd_target(reader, &link, 0);
    }
    if (!node)
        return SCB_OK;
    if (is_node(node, "UsdUVTexture") || is_node(node, "image") || is_node(node, "tiledimage"))
        return read_image(reader, node, link.text, out);
    out->primvar = primvar_of(reader, node);
    if (out->primvar)
        usd_vector(reader, node, "fallback", out->bias, 3);
    else if (is_node(node, "constant"))
        usd_vector(reader, node, "value", out->bias, 3);
    else
        leave_out_node(reader, node);
    return SCB_OK;
}
