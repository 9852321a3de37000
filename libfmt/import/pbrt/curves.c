/* Curves of degree 2 or 3, as round segments, whichever way pbrt would turn their width. */
#include "import/pbrt/geometry.h"

#include <strings.h>

static const double quadratic_bezier[4][4] = {
    {1, 0, 0}, {1 / 3.0, 2 / 3.0, 0}, {0, 2 / 3.0, 1 / 3.0}, {0, 0, 1}};
static const double quadratic_bspline[4][4] = {
    {0.5, 0.5, 0}, {1 / 6.0, 5 / 6.0, 0}, {0, 5 / 6.0, 1 / 6.0}, {0, 0.5, 0.5}};
static const double cubic_bezier[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};

typedef struct spline {
    const double *points;
    size_t degree;
    size_t span_count;
    bool is_bezier;
    double widths[2];
} spline;

static scb_status describe(pbrt_reader *reader, spline *out)
{
    const pbrt_parameters *list = &reader->parameters;
    const pbrt_parameter *points = pbrt_find(list, "P");
    const char *basis = pbrt_string(list, "basis", "bezier");
    double degree = pbrt_number(list, "degree", 3), width = pbrt_number(list, "width", 1);
    *out = (spline){
        .degree = degree == 2 ? 2 : 3,
        .is_bezier = strcasecmp(basis, "bezier") == 0,
        .widths = {pbrt_number(list, "width0", width), pbrt_number(list, "width1", width)}};
    if ((degree != 2 && degree != 3) || (!out->is_bezier && strcasecmp(basis, "bspline") != 0))
        return PBRT_FAIL(reader,
                         "a curve's degree must be 2 or 3, and its basis bezier or bspline");
    size_t number_count = points ? points->numbers.count : 0, count = number_count / 3;
    if (!points || number_count % 3 != 0 || count <= out->degree ||
        (out->is_bezier && (count - 1) % out->degree != 0))
        return PBRT_FAIL(reader, "%zu numbers in \"P\" do not make a %s curve of degree %zu",
                         number_count, basis, out->degree);
    if (!(out->widths[0] >= 0 && out->widths[1] >= 0) ||
        !isfinite((float)(out->widths[0] + out->widths[1])))
        return PBRT_FAIL(reader, "a curve has a width that is negative or not finite");
    out->points = points->numbers.items;
    out->span_count = out->is_bezier ? (count - 1) / out->degree : count - out->degree;
    return SCB_OK;
}

/* The width is linear in u, so each control point takes that of the u on which it is centred. */
static curve_vertex control_point(const spline *s, size_t index)
{
    double degree = (double)s->degree;
    double u = (s->is_bezier ? (double)index / degree : (double)index - (degree - 1) / 2) /
               (double)s->span_count;
    const double *p = s->points + 3 * index;
    return (curve_vertex){.position = {p[0], p[1], p[2]},
                          .radius = (float)(((1 - u) * s->widths[0] + u * s->widths[1]) / 2),
                          .uv = {(float)u, 0.5F}};
}

scb_status pbrt_read_curve(pbrt_reader *reader, curve_set *curves)
{
    spline s;
    SCB_TRY(describe(reader, &s));
    if (strcasecmp(pbrt_string(&reader->parameters, "type", ""), "ribbon") == 0)
        import_leave_out(reader->context, "ribbon's orientation", 1);
    const double(*basis)[4] = s.degree == 2 ? (s.is_bezier ? quadratic_bezier : quadratic_bspline)
                                            : (s.is_bezier ? cubic_bezier : curve_bspline_basis);
    if (!curves_begin(curves))
        return import_fail_memory(reader->context);
    for (size_t span = 0; span < s.span_count; span++) {
        curve_vertex control[4] = {0};
        for (size_t i = 0; i <= s.degree; i++)
            control[i] = control_point(&s, (s.is_bezier ? span * s.degree : span) + i);
        size_t count = curves->vertices.count;
        if (!curves_add_span(curves, control, basis))
            return import_fail_memory(reader->context);
        SCB_TRY(pbrt_count_tessellated(reader, (double)(curves->vertices.count - count)));
    }
    return SCB_OK;
}

scb_status pbrt_finish_strands(pbrt_reader *reader)
{
    pbrt_strands *strands = &reader->strands;
    if (strands->curves.sizes.count == 0)
        return SCB_OK;
    pbrt_shape *shape = &reader->shapes.items[strands->shape];
    scb_round_input round = curves_as_mesh(&strands->curves);
    round.mesh.name = shape->name;
    scb_status status = import_add_round_mesh(reader->context, reader->file, round, &shape->mesh);
    curves_free(&strands->curves);
    return status;
}
