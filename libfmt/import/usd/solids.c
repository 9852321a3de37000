/* USD's basic solids as polygons. All but the plane are closed. */
#include "import/usd/usd.h"

enum { SEGMENTS = 64, QUARTER_BANDS = 16, MAX_RINGS = 2 * (QUARTER_BANDS + 1) };

/* A circle of a surface of revolution, and the profile's outward normal there. */
typedef struct ring {
    double radius;
    double height;
    double normal_radial;
    double normal_axial;
} ring;

typedef struct profile {
    ring rings[MAX_RINGS]; /* From the bottom. An edge is two rings in one place. */
    uint32_t count;
} profile;

/* Polygons with their own corners. The third coordinate goes along `axis`. */
typedef struct solid {
    uint32_t axis;
    uint32_t vertex_count;
    uint32_t face_count;
    float (*positions)[3];
    float (*normals)[3];
    float (*uvs)[2];
    uint32_t *corners;
    uint32_t *starts;
} solid;

static scb_status allocate_solid(workspace *space, size_t vertex_count, solid *out)
{
    SCB_TRY(WORKSPACE_NEW(space, out->positions, vertex_count));
    SCB_TRY(WORKSPACE_NEW(space, out->normals, vertex_count));
    SCB_TRY(WORKSPACE_NEW(space, out->uvs, vertex_count));
    SCB_TRY(WORKSPACE_NEW(space, out->corners, 4 * vertex_count));
    SCB_TRY(WORKSPACE_NEW(space, out->starts, vertex_count + 1));
    out->starts[0] = 0;
    return SCB_OK;
}

static void add_vertex(solid *s, const double position[3], const double normal[3], double u,
                       double v)
{
    for (uint32_t k = 0; k < 3; k++) {
        s->positions[s->vertex_count][(s->axis + 1 + k) % 3] = (float)(position[k] + 0.0);
        s->normals[s->vertex_count][(s->axis + 1 + k) % 3] = (float)normal[k];
    }
    s->uvs[s->vertex_count][0] = (float)u;
    s->uvs[s->vertex_count++][1] = (float)(1 - v);
}

/* Corners that are SCB_NONE are skipped. */
static void add_face(solid *s, const uint32_t corners[4])
{
    uint32_t end = s->starts[s->face_count];
    for (int i = 0; i < 4; i++)
        if (corners[i] != SCB_NONE)
            s->corners[end++] = corners[i];
    s->starts[++s->face_count] = end;
}

/* `side` is 1 or -1: the way that it faces along the axis. */
static void add_rectangle(solid *s, double width, double length, double height, double side)
{
    static const double square[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    uint32_t first = s->vertex_count;
    for (int i = 0; i < 4; i++) {
        double u = square[i][0], v = square[i][1];
        add_vertex(s, (double[]){side * (u - 0.5) * width, (v - 0.5) * length, height},
                   (double[]){0, 0, side}, u, v);
    }
    add_face(s, (uint32_t[]){first, first + 1, first + 2, first + 3});
}

static void revolve(solid *s, const profile *p)
{
    for (uint32_t row = 0; row < p->count; row++)
        for (uint32_t column = 0; column <= SEGMENTS; column++) {
            const ring *r = &p->rings[row];
            /* The seam repeats the first column bit for bit, so that it cannot leak. */
            double angle = 2 * M_PI * (column % SEGMENTS) / SEGMENTS;
            double x = cos(angle), y = sin(angle);
            add_vertex(s, (double[]){r->radius * x, r->radius * y, r->height},
                       (double[]){r->normal_radial * x, r->normal_radial * y, r->normal_axial},
                       (double)column / SEGMENTS, (double)row / (p->count - 1));
        }
    for (uint32_t row = 0; row + 1 < p->count; row++) {
        const ring *lower = &p->rings[row], *upper = lower + 1;
        if (lower->radius == upper->radius &&
            (lower->height == upper->height || lower->radius == 0))
            continue;
        for (uint32_t column = 0; column < SEGMENTS; column++) {
            uint32_t low = row * (SEGMENTS + 1) + column, high = low + SEGMENTS + 1;
            add_face(s, (uint32_t[]){low, lower->radius > 0 ? low + 1 : SCB_NONE, high + 1,
                                     upper->radius > 0 ? high : SCB_NONE});
        }
    }
}

static profile frustum(double bottom, double top, double height)
{
    double slope = atan2(bottom - top, height), radial = cos(slope), axial = sin(slope);
    return (profile){{{0, -height / 2, 0, -1},
                      {bottom, -height / 2, 0, -1},
                      {bottom, -height / 2, radial, axial},
                      {top, height / 2, radial, axial},
                      {top, height / 2, 0, 1},
                      {0, height / 2, 0, 1}},
                     6};
}

/* Two spheres, `height` apart, and the cone that touches both. */
static profile capsule(double bottom, double top, double height)
{
    profile p = {0};
    double seam = fabs(bottom - top) < height ? asin((bottom - top) / height) : 0;
    for (int half = 0; half < 2; half++)
        for (int i = 0; i <= QUARTER_BANDS; i++) {
            double from = half ? seam : -M_PI_2, to = half ? M_PI_2 : seam;
            double latitude = from + (to - from) * i / QUARTER_BANDS;
            double radial = i == half * QUARTER_BANDS ? 0 : cos(latitude);
            double radius = half ? top : bottom;
            if (half == 0 || i > 0 || height != 0)
                p.rings[p.count++] =
                    (ring){radius * radial, (half - 0.5) * height + radius * sin(latitude), radial,
                           sin(latitude)};
        }
    return p;
}

static profile read_profile(const usd_reader *reader, const usd_prim *prim)
{
    double radius = usd_number(reader, prim, "radius", 1);
    double bottom = fabs(usd_number(reader, prim, "radiusBottom", radius));
    double top = fabs(usd_number(reader, prim, "radiusTop", radius));
    double height = fabs(usd_number(reader, prim, "height", 0));
    if (usd_is(prim, "Sphere"))
        return capsule(bottom, top, 0);
    if (usd_is(prim, "Capsule") || usd_is(prim, "Capsule_1"))
        return capsule(bottom, top, height);
    if (usd_is(prim, "Cylinder") || usd_is(prim, "Cylinder_1"))
        return frustum(bottom, top, height);
    return usd_is(prim, "Cone") ? frustum(bottom, 0, height) : (profile){0};
}

static void add_flat_faces(const usd_reader *reader, const usd_prim *prim, solid *s)
{
    if (usd_is(prim, "Cube")) {
        double size = fabs(usd_number(reader, prim, "size", 2));
        for (s->axis = 0; s->axis < 3; s->axis++)
            for (int side = -1; side <= 1; side += 2)
                add_rectangle(s, size, size, side * size / 2, side);
        return;
    }
    double width = usd_number(reader, prim, "width", 2);
    double length = usd_number(reader, prim, "length", 2);
    /* The width lies along x, or along z if the plane faces x. */
    add_rectangle(s, s->axis == 2 ? width : length, s->axis == 2 ? length : width, 0, 1);
}

scb_status usd_tessellate(const usd_reader *reader, const usd_prim *prim, workspace *space,
                          polygon_mesh *out)
{
    enum { CUBE_VERTICES = 24 };
    bool is_flat = usd_is(prim, "Cube") || usd_is(prim, "Plane");
    profile outline = read_profile(reader, prim);
    if (!is_flat && outline.count == 0)
        return SCB_OK;
    solid s = {.axis = usd_says(reader, prim, "axis", "Y") ? 1 : 2};
    if (usd_says(reader, prim, "axis", "X"))
        s.axis = 0;
    SCB_TRY(allocate_solid(space, is_flat ? CUBE_VERTICES : outline.count * (SEGMENTS + 1), &s));
    if (is_flat)
        add_flat_faces(reader, prim, &s);
    else
        revolve(&s, &outline);
    *out = (polygon_mesh){.polygons = {s.corners, s.starts, s.face_count},
                          .vertex_count = s.vertex_count,
                          .positions.rows.data = s.positions,
                          .normals.rows.data = s.normals,
                          .uvs[0].rows.data = s.uvs};
    return SCB_OK;
}
