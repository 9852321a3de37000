/* The Shape directive. Quadrics and PLY files that come again share one mesh. */
#include "import/pbrt/appearance.h"
#include "import/pbrt/geometry.h"

#include <math.h>
#include <string.h>

#define PBRT_MAX_TESSELLATED_TRIANGLES 50000000U

/* A shape without a name is named after its kind. */
static scb_status add_shape(pbrt_reader *reader, pbrt_shape shape, uint32_t *out)
{
    *out = (uint32_t)reader->shapes.count;
    if (!shape.name)
        shape.name = workspace_adopt(&reader->space, strdup(reader->parameters.kind));
    bool added = shape.name && SCB_PUSH(&reader->shapes, shape);
    return added ? SCB_OK : import_fail_memory(reader->context);
}

/* Makes `key` lead to the shape that is added next. */
static scb_status share_next_shape(pbrt_reader *reader, scb_dict *keys, const void *key,
                                   size_t size_bytes)
{
    bool done = scb_dict_set(keys, key, size_bytes, (uint32_t)reader->shapes.count);
    return done ? SCB_OK : import_fail_memory(reader->context);
}

scb_status pbrt_count_tessellated(pbrt_reader *reader, double triangle_count)
{
    if (triangle_count + (double)reader->tessellated_triangle_count >
        PBRT_MAX_TESSELLATED_TRIANGLES)
        return import_fail_as(
            reader->context, SCB_ERR_LIMIT, reader->file,
            "subdivision surfaces, curves and quadrics of distinct shapes need more than "
            "the limit of %u triangles",
            PBRT_MAX_TESSELLATED_TRIANGLES);
    reader->tessellated_triangle_count += (uint64_t)triangle_count;
    return SCB_OK;
}

static scb_status find_quadric(pbrt_reader *reader, const pbrt_quadric *quadric, uint32_t *out)
{
    *out = scb_dict_get(&reader->quadric_keys, quadric, sizeof *quadric);
    if (*out != SCB_NONE)
        return SCB_OK;
    SCB_TRY(pbrt_count_tessellated(reader, pbrt_quadric_triangle_count(quadric)));
    SCB_TRY(share_next_shape(reader, &reader->quadric_keys, quadric, sizeof *quadric));
    return add_shape(reader, (pbrt_shape){.quadric = *quadric}, out);
}

static scb_status find_ply_mesh(pbrt_reader *reader, uint32_t *out)
{
    const char *path = pbrt_string(&reader->parameters, "filename", NULL);
    if (!path)
        return PBRT_FAIL(reader, "a plymesh needs a \"string filename\"");
    bool follow_normals = pbrt_sides_differ(reader);
    bool orientation[] = {reader->state.reversed, follow_normals, pbrt_needs_uvs(reader)};
    pbrt_key *key = &reader->key;
    key->count = 0;
    if (!pbrt_key_add(key, path, strlen(path)) ||
        !pbrt_key_add(key, orientation, sizeof orientation))
        return import_fail_memory(reader->context);
    *out = scb_dict_get(&reader->ply_keys, key->items, key->count);
    if (*out != SCB_NONE)
        return SCB_OK;
    SCB_TRY(share_next_shape(reader, &reader->ply_keys, key->items, key->count));
    if (pbrt_find(&reader->parameters, "displacement"))
        import_leave_out(reader->context, "displacement", 1);
    pbrt_shape shape = {0};
    SCB_TRY(pbrt_add_ply_mesh(reader, follow_normals, &shape));
    return add_shape(reader, shape, out);
}

/* Gives SCB_NONE for a shape that is left out. */
static scb_status find_mesh(pbrt_reader *reader, uint32_t *out)
{
    static const char *const left_out[] = {"nurbs", "heightfield", "hyperboloid"};
    const pbrt_parameters *list = &reader->parameters;
    if (pbrt_is_kind(list, "plymesh"))
        return find_ply_mesh(reader, out);
    if (pbrt_is_kind(list, "trianglemesh") || pbrt_is_kind(list, "bilinearmesh") ||
        pbrt_is_kind(list, "loopsubdiv")) {
        pbrt_shape shape = {0};
        SCB_TRY(pbrt_add_inline_mesh(reader, pbrt_sides_differ(reader), &shape));
        return add_shape(reader, shape, out);
    }
    *out = SCB_NONE;
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
        if (pbrt_is_kind(list, left_out[i])) {
            import_leave_out(reader->context, left_out[i], 1);
            return SCB_OK;
        }
    return PBRT_FAIL(reader, "unknown shape \"%s\"", list->kind);
}

/* The curve is read already, since finding the binding may take the directive's parameters. */
static scb_status join_strands(pbrt_reader *reader, const curve_set *curve)
{
    pbrt_strands *strands = &reader->strands;
    const scb_affine *transform = &reader->state.transform;
    uint32_t binding = 0;
    SCB_TRY(pbrt_current_binding(reader, 0, &binding));
    if (strands->curves.sizes.count == 0 || strands->binding != binding ||
        strands->object != reader->open_object ||
        memcmp((const char *)&strands->transform, (const char *)transform, sizeof *transform) !=
            0) {
        SCB_TRY(pbrt_finish_strands(reader));
        *strands = (pbrt_strands){.curves = {.has_radii = true, .has_uvs = true},
                                  .binding = binding,
                                  .object = reader->open_object,
                                  .transform = *transform};
        SCB_TRY(add_shape(reader, (pbrt_shape){.name = "curve"}, &strands->shape));
        SCB_TRY(pbrt_place_shape(reader, strands->shape, binding, &SCB_IDENTITY));
    }
    bool has_memory = curves_begin(&strands->curves);
    for (size_t i = 0; has_memory && i < curve->vertices.count; i++)
        has_memory = curves_add_vertex(&strands->curves, &curve->vertices.items[i]);
    return has_memory ? SCB_OK : import_fail_memory(reader->context);
}

static scb_status add_curve(pbrt_reader *reader)
{
    curve_set curve = {.has_radii = true};
    scb_status status = pbrt_read_curve(reader, &curve);
    if (status == SCB_OK)
        status = join_strands(reader, &curve);
    curves_free(&curve);
    return status;
}

scb_status pbrt_shape_directive(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_SHAPES));
    if (pbrt_is_kind(&reader->parameters, "curve"))
        return add_curve(reader);
    scb_affine size = SCB_IDENTITY;
    double area = 0;
    uint32_t shape = SCB_NONE;
    pbrt_quadric quadric = pbrt_describe_quadric(&reader->parameters, &size, &area);
    if (quadric.profile != PBRT_NO_PROFILE) {
        if (!isfinite(area + quadric.start + quadric.end + scb_determinant(&size)))
            return PBRT_FAIL(reader, "a %s has a size that is not finite", reader->parameters.kind);
        quadric.reversed = reader->state.reversed;
        SCB_TRY(find_quadric(reader, &quadric, &shape));
    } else {
        SCB_TRY(find_mesh(reader, &shape));
        if (shape == SCB_NONE)
            return SCB_OK;
        double scale = cbrt(scb_determinant(&reader->state.transform));
        area = reader->shapes.items[shape].mean_triangle_area * scale * scale;
    }
    uint32_t binding = 0;
    SCB_TRY(pbrt_current_binding(reader, area, &binding));
    return pbrt_place_shape(reader, shape, binding, &size);
}
