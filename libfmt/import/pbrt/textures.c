/* Textures, each reduced to a factor and at most one image. */
#include "import/pbrt/appearance.h"

#include <math.h>
#include <string.h>
#include <strings.h>

void pbrt_bind_textures(pbrt_reader *reader)
{
    for (size_t i = 0; i < reader->parameters.own.count; i++) {
        pbrt_parameter *parameter = &reader->parameters.own.items[i];
        if (parameter->type != PBRT_TEXTURE || parameter->strings.count == 0)
            continue;
        for (int colour = 0; colour < 2; colour++)
            parameter->textures[colour] =
                scb_dict_get_name(&reader->texture_names[colour], parameter->strings.items[0]);
    }
}

pbrt_texture pbrt_evaluate(pbrt_reader *reader, const pbrt_parameter *parameter, bool colour,
                           double fallback)
{
    pbrt_texture value = {.factor = {fallback, fallback, fallback}};
    if (!parameter || parameter->type != PBRT_TEXTURE) {
        pbrt_colour(reader, parameter, false, value.factor);
        return value;
    }
    const char *name = parameter->strings.items[0];
    uint32_t candidates[] = {parameter->textures[colour],
                             scb_dict_get_name(&reader->texture_names[colour], name),
                             scb_dict_get_name(&reader->texture_names[!colour], name)};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (candidates[i] != SCB_NONE)
            return reader->textures.items[candidates[i]];
    import_warn(reader->context, reader->file, "the texture \"%s\" is not defined", name);
    return value;
}

pbrt_texture pbrt_image_texture(const char *path)
{
    pbrt_texture value = {.factor = {1, 1, 1}, .source.path = path};
    scb_default_texture(SCB_NONE, &value.sampling);
    return value;
}

/* pbrt's v runs up the image, and the stored one runs down. */
static void map_uvs(const pbrt_parameters *list, double zoom, scb_texture *sampling)
{
    double u_scale = pbrt_number(list, "uscale", 1) * zoom;
    double v_scale = pbrt_number(list, "vscale", 1) * zoom;
    double u_shift = pbrt_number(list, "udelta", 0) * zoom;
    double v_shift = 1 - v_scale - pbrt_number(list, "vdelta", 0) * zoom;
    if (!isfinite((float)(fabs(u_scale) + fabs(v_scale) + fabs(u_shift) + fabs(v_shift))))
        return;
    float transform[2][3] = {{(float)u_scale, 0, (float)u_shift},
                             {0, (float)v_scale, (float)v_shift}};
    memcpy(sampling->transform, transform, sizeof transform);
}

static pbrt_texture image_map_texture(const pbrt_parameters *list)
{
    pbrt_texture value = pbrt_image_texture(pbrt_string(list, "filename", NULL));
    for (int i = 0; i < 3; i++)
        value.factor[i] = pbrt_number(list, "scale", 1);
    value.linear = strcasecmp(pbrt_string(list, "encoding", ""), "linear") == 0 ||
                   pbrt_number(list, "gamma", 2) == 0;
    value.inverted = pbrt_number(list, "invert", 0) != 0;
    if (strcasecmp(pbrt_string(list, "wrap", "repeat"), "repeat") != 0)
        value.sampling.wrap[0] = value.sampling.wrap[1] = SCB_WRAP_CLAMP;
    if (strcasecmp(pbrt_string(list, "filter", ""), "point") == 0)
        value.sampling.filter = SCB_FILTER_NEAREST;
    map_uvs(list, 1, &value.sampling);
    return value;
}

static bool is_black(const pbrt_texture *texture)
{
    return texture->factor[0] == 0 && texture->factor[1] == 0 && texture->factor[2] == 0;
}

/* a + share * (b - a), with the image of the first that has one. */
static pbrt_texture blend(pbrt_reader *reader, const pbrt_texture *a, const pbrt_texture *b,
                          double share)
{
    if (share == 0 || share == 1)
        return share == 0 ? *a : *b;
    if (a->source.path != b->source.path && !is_black(a) && !is_black(b))
        import_leave_out(reader->context, "texture layer", 1);
    pbrt_texture value = a->source.path ? *a : *b;
    for (int i = 0; i < 3; i++)
        value.factor[i] = a->factor[i] + share * (b->factor[i] - a->factor[i]);
    return value;
}

/* Becomes an image of two by two texels, as a PFM, whose rows run upwards as pbrt's v does. */
static scb_status checkerboard(pbrt_reader *reader, const pbrt_parameters *list, bool colour,
                               pbrt_texture *out)
{
    static const char header[] = "PF\n2 2\n-1\n";
    pbrt_texture checks[] = {pbrt_evaluate(reader, pbrt_find(list, "tex1"), colour, 1),
                             pbrt_evaluate(reader, pbrt_find(list, "tex2"), colour, 0)};
    if (checks[0].source.path || checks[1].source.path) {
        bool are_alike = checks[0].source.path == checks[1].source.path;
        for (int i = 0; i < 3; i++)
            are_alike = are_alike && checks[0].factor[i] == checks[1].factor[i];
        import_leave_out(reader->context, "textured checkerboard", !are_alike);
        *out = blend(reader, &checks[0], &checks[1], 0.5);
        return SCB_OK;
    }
    float texels[4][3];
    for (int texel = 0; texel < 4; texel++)
        for (int i = 0; i < 3; i++)
            texels[texel][i] = (float)checks[texel == 1 || texel == 2].factor[i];
    size_t size_bytes = sizeof header - 1 + sizeof texels;
    char *image = NULL;
    SCB_TRY(WORKSPACE_NEW(&reader->space, image, size_bytes));
    memcpy(image, header, sizeof header - 1);
    memcpy(image + sizeof header - 1, texels, sizeof texels);
    *out = pbrt_image_texture("checkerboard");
    out->source.bytes = image;
    out->source.size_bytes = size_bytes;
    out->sampling.filter = SCB_FILTER_NEAREST;
    map_uvs(list, 0.5, &out->sampling);
    return SCB_OK;
}

/* Of two images only the first is kept. */
static pbrt_texture combine(pbrt_reader *reader, const pbrt_parameters *list, bool colour)
{
    bool mix = !pbrt_is_kind(list, "scale");
    bool version_4 = !mix && (pbrt_find(list, "tex") || pbrt_find(list, "scale"));
    pbrt_texture a =
        pbrt_evaluate(reader, pbrt_find(list, version_4 ? "tex" : "tex1"), colour, mix ? 0 : 1);
    pbrt_texture b = pbrt_evaluate(reader, pbrt_find(list, version_4 ? "scale" : "tex2"),
                                   colour && !version_4, 1);
    pbrt_texture amount = pbrt_evaluate(reader, pbrt_find(list, "amount"), false, 0.5);
    if (amount.source.path || (!mix && a.source.path && b.source.path))
        import_leave_out(reader->context, "texture layer", 1);
    if (mix)
        return blend(reader, &a, &b, amount.source.path ? 0.5 : amount.factor[0]);
    pbrt_texture value = a.source.path ? a : b;
    for (int i = 0; i < 3; i++)
        value.factor[i] = a.factor[i] * b.factor[i];
    return value;
}

static scb_status describe(pbrt_reader *reader, const pbrt_parameters *list, bool colour,
                           pbrt_texture *out)
{
    bool uses_uvs = strcasecmp(pbrt_string(list, "mapping", "uv"), "uv") == 0 &&
                    pbrt_number(list, "dimension", 2) == 2;
    if (!uses_uvs)
        import_leave_out(reader->context, "texture projection", 1);
    if (pbrt_is_kind(list, "imagemap")) {
        *out = image_map_texture(list);
        out->source.is_dropped = !uses_uvs;
        import_leave_out(reader->context, "black texture border",
                         strcasecmp(pbrt_string(list, "wrap", ""), "black") == 0);
    } else if (pbrt_is_kind(list, "checkerboard") && uses_uvs) {
        return checkerboard(reader, list, colour, out);
    } else if (pbrt_is_kind(list, "constant")) {
        *out = pbrt_evaluate(reader, pbrt_find(list, "value"), colour, 1);
    } else if (pbrt_is_kind(list, "scale") || pbrt_find(list, "tex1") || pbrt_find(list, "tex2")) {
        import_leave_out(reader->context, "texture pattern",
                         uses_uvs && !pbrt_is_kind(list, "scale") && !pbrt_is_kind(list, "mix"));
        *out = combine(reader, list, colour);
    } else {
        import_leave_out(reader->context, "procedural or Ptex texture", 1);
        *out = pbrt_evaluate(reader, NULL, colour, 0.5);
    }
    return SCB_OK;
}

scb_status pbrt_texture_directive(pbrt_reader *reader)
{
    char *type = NULL;
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    SCB_TRY(pbrt_read_string(&reader->lexer, &type));
    bool colour = strcasecmp(type, "float") != 0;
    free(type);
    const pbrt_parameters *list = NULL;
    pbrt_texture value;
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_TEXTURES));
    SCB_TRY(pbrt_keep(reader, &list));
    SCB_TRY(describe(reader, list, colour, &value));
    const char *name = NULL;
    if (!pbrt_keep_name(reader, &name) || !SCB_PUSH(&reader->textures, value))
        return import_fail_memory(reader->context);
    return pbrt_define(reader, &reader->texture_names[colour], name,
                       (uint32_t)reader->textures.count - 1);
}
