/* Points, lines and cubic curves, as meshes of spheres and of round segments. */
#ifndef SCB_IMPORT_ROUND_H
#define SCB_IMPORT_ROUND_H

#include "import/mesh.h"

/* Whether points or lines that have no width of their own are wanted. Beside triangles they are
 * usually construction aids, so they are taken only if the user gave a radius. */
static inline bool import_takes_points(const import_context *context, bool has_triangles)
{
    return !has_triangles || context->options.point_radius > 0;
}

static inline bool import_takes_lines(const import_context *context, bool has_triangles)
{
    return !has_triangles || context->options.line_radius > 0;
}

/* The user's radius for such a mesh, or else one that suits its vertices, which the user is told.
 */
float import_choose_radius(import_context *context, const import_file *file,
                           const scb_round_input *input);

/* scb_builder_add_round_mesh, with that radius for a mesh that has none. */
scb_status import_add_round_mesh(import_context *context, const import_file *file,
                                 scb_round_input input, uint32_t *out_mesh);

/* Points or lines that name a file's vertices. Zero it, and set `kind`. */
typedef struct indexed_set {
    uint32_t kind; /* SCB_MESH_SPHERES or SCB_MESH_SEGMENTS */
    SCB_ARRAY(uint32_t) vertices;
    SCB_ARRAY(uint32_t) sizes; /* Of the curves. */
} indexed_set;

/* A line that starts where the last one ended continues its curve. False if memory ran out. */
bool indexed_add_line(indexed_set *set, uint32_t from, uint32_t to);
/* Turns an input that has all the file's vertices into the set's mesh. The indices must be in
 * range. */
scb_status indexed_make_mesh(const indexed_set *set, workspace *space, scb_round_input *round);
void indexed_free(indexed_set *set);

typedef struct curve_vertex {
    double position[3];
    float radius;
    float uv[2]; /* By custom, u runs from 0 to 1 along the curve. */
    float colour[4];
} curve_vertex;

/* Gathers curves. Zero it, and say which of a vertex's fields count. */
typedef struct curve_set {
    bool has_radii, has_uvs, has_colours;
    SCB_ARRAY(curve_vertex) vertices;
    SCB_ARRAY(uint32_t) sizes;
} curve_set;

/* The next four are false if memory ran out. */
bool curves_begin(curve_set *curves);
/* Appends a vertex to the latest curve. */
bool curves_add_vertex(curve_set *curves, const curve_vertex *vertex);
/* Appends a cubic Bezier span, which starts where the latest curve ends, unless that is empty. All
 * fields follow the cubic. The segments stray from it by at most a tenth of its largest radius, or
 * without radii by a thousandth of its length, but there are no more than 64. */
bool curves_add_bezier(curve_set *curves, const curve_vertex control[4]);
/* The same for a span in another basis: row i of `to_bezier` weighs `control` into point i. */
bool curves_add_span(curve_set *curves, const curve_vertex control[4],
                     const double to_bezier[4][4]);
extern const double curve_bspline_basis[4][4], curve_catmull_rom_basis[4][4];

/* Borrows the set's arrays. The name and groups are for the caller to set. */
scb_round_input curves_as_mesh(const curve_set *curves);
void curves_free(curve_set *curves);

#endif
