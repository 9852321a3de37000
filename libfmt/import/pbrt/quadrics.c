/* Spheres, disks, cylinders, cones and paraboloids as triangles, with pbrt's normals and UVs. A
 * whole sphere that faces outwards stays a sphere, whose own UVs are pbrt's. */
#include "import/pbrt/geometry.h"

#include <math.h>

enum { SEGMENTS = 64, CURVED_BANDS = 32, MAX_VERTICES = (SEGMENTS + 1) * (CURVED_BANDS + 1) };

/* A circle of the surface, and the profile's outward normal there. */
typedef struct ring {
    double radius;
    double z;
    double normal_radial;
    double normal_z;
} ring;

typedef struct tessellation {
    float positions[MAX_VERTICES][3];
    float normals[MAX_VERTICES][3];
    float uvs[MAX_VERTICES][2];
    uint32_t triangles[2 * SEGMENTS * CURVED_BANDS][3];
} tessellation;

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

pbrt_quadric pbrt_describe_quadric(const pbrt_parameters *list, scb_affine *size, double *area)
{
    double radius = pbrt_number(list, "radius", 1);
    double sweep = clamp(pbrt_number(list, "phimax", 360), 0, 360) / 180 * M_PI;
    pbrt_quadric quadric = {.start = 0, .end = 1, .sweep = sweep};
    double base = 0;
    double height = radius;
    if (pbrt_is_kind(list, "sphere")) {
        double a = clamp(pbrt_number(list, "zmin", -radius) / radius, -1, 1);
        double b = clamp(pbrt_number(list, "zmax", radius) / radius, -1, 1);
        quadric = (pbrt_quadric){PBRT_SPHERE, 0, asin(fmin(a, b)), asin(fmax(a, b)), sweep};
        *area = sweep * radius * radius * fabs(b - a);
    } else if (pbrt_is_kind(list, "disk")) {
        double hole = clamp(pbrt_number(list, "innerradius", 0) / radius, 0, 1);
        quadric = (pbrt_quadric){PBRT_DISK, 0, 1, hole, sweep};
        base = pbrt_number(list, "height", 0);
        *area = sweep / 2 * radius * radius * (1 - hole * hole);
    } else if (pbrt_is_kind(list, "cylinder")) {
        quadric.profile = PBRT_CYLINDER;
        base = fmin(pbrt_number(list, "zmin", -1), pbrt_number(list, "zmax", 1));
        height = fabs(pbrt_number(list, "zmax", 1) - pbrt_number(list, "zmin", -1));
        *area = sweep * radius * height;
    } else if (pbrt_is_kind(list, "cone")) {
        quadric.profile = PBRT_CONE;
        height = pbrt_number(list, "height", 1);
    } else if (pbrt_is_kind(list, "paraboloid")) {
        quadric.profile = PBRT_PARABOLOID;
        height = pbrt_number(list, "zmax", 1);
        quadric.start = sqrt(clamp(pbrt_number(list, "zmin", 0) / height, 0, 1));
    } else {
        return quadric;
    }
    *size = scb_scaling(radius, radius, height);
    size->rows[2][3] = base;
    return quadric;
}

static uint32_t band_count(const pbrt_quadric *quadric)
{
    bool curved = quadric->profile == PBRT_SPHERE || quadric->profile == PBRT_PARABOLOID;
    return curved ? CURVED_BANDS : 1;
}

static bool stays_round(const pbrt_quadric *quadric)
{
    return quadric->profile == PBRT_SPHERE && !quadric->reversed && quadric->sweep >= 2 * M_PI &&
           quadric->end - quadric->start >= M_PI;
}

uint32_t pbrt_quadric_triangle_count(const pbrt_quadric *quadric)
{
    return stays_round(quadric) ? 0 : 2 * SEGMENTS * band_count(quadric);
}

static ring ring_at(const pbrt_quadric *quadric, double v)
{
    double s = (1 - v) * quadric->start + v * quadric->end;
    switch (quadric->profile) {
    case PBRT_SPHERE: {
        double radius = fabs(s) < M_PI_2 ? cos(s) : 0; /* Exactly one point at a pole. */
        return (ring){radius, sin(s), radius, sin(s)};
    }
    case PBRT_DISK:
        return (ring){s, 0, 0, 1};
    case PBRT_CONE:
        return (ring){1 - s, s, M_SQRT1_2, M_SQRT1_2};
    case PBRT_PARABOLOID:
        return (ring){s, s * s, 2 * s / hypot(2 * s, 1), -1 / hypot(2 * s, 1)};
    default:
        return (ring){1, s, 1, 0};
    }
}

static void make_ring(const pbrt_quadric *quadric, uint32_t row, tessellation *out)
{
    double v = (double)row / band_count(quadric);
    ring circle = ring_at(quadric, v);
    double side = quadric->reversed ? -1 : 1;
    for (uint32_t column = 0; column <= SEGMENTS; column++) {
        double u = (double)column / SEGMENTS;
        /* A full turn ends on its first vertex, bit for bit, so that the seam cannot leak. */
        double angle = fmod(u * quadric->sweep, 2 * M_PI);
        double direction[] = {cos(angle), sin(angle)};
        uint32_t vertex = row * (SEGMENTS + 1) + column;
        for (int axis = 0; axis < 2; axis++) {
            out->positions[vertex][axis] = (float)(circle.radius * direction[axis] + 0.0);
            out->normals[vertex][axis] = (float)(side * circle.normal_radial * direction[axis]);
        }
        out->positions[vertex][2] = (float)circle.z;
        out->normals[vertex][2] = (float)(side * circle.normal_z);
        out->uvs[vertex][0] = (float)u;
        out->uvs[vertex][1] = (float)(1 - v);
    }
}

static uint32_t make_triangles(const pbrt_quadric *quadric, tessellation *out)
{
    uint32_t count = 0;
    uint32_t bands = band_count(quadric);
    for (uint32_t quad = 0; quad < bands * SEGMENTS; quad++) {
        uint32_t band = quad / SEGMENTS;
        uint32_t low = quad + band;
        uint32_t high = low + SEGMENTS + 1;
        uint32_t halves[2][3] = {{low, low + 1, high + 1}, {low, high + 1, high}};
        for (uint32_t half = 0; half < 2; half++) {
            if (ring_at(quadric, (double)(band + half) / bands).radius == 0)
                continue;
            uint32_t *corners = out->triangles[count++];
            corners[0] = halves[half][0];
            corners[1] = halves[half][quadric->reversed ? 2 : 1];
            corners[2] = halves[half][quadric->reversed ? 1 : 2];
        }
    }
    return count;
}

static scb_status add_quadric(pbrt_reader *reader, pbrt_shape *shape, tessellation *scratch)
{
    if (stays_round(&shape->quadric)) {
        static const float centre[3];
        scb_round_input sphere = {
            .mesh = {.name = shape->name, .vertex_count = 1, .positions = {centre, 0}},
            .kind = SCB_MESH_SPHERES,
            .radius = 1};
        return scb_builder_add_round_mesh(reader->context->builder, &sphere, &shape->mesh,
                                          reader->context->err);
    }
    uint32_t ring_count = band_count(&shape->quadric) + 1;
    for (uint32_t row = 0; row < ring_count; row++)
        make_ring(&shape->quadric, row, scratch);
    scb_mesh_input mesh = {
        .name = shape->name,
        .vertex_count = ring_count * (SEGMENTS + 1),
        .triangle_count = make_triangles(&shape->quadric, scratch),
        .positions = {scratch->positions, 0},
        .triangles = {scratch->triangles, 0},
        .normals = {scratch->normals, 0},
        .uvs = {{scratch->uvs, 0}},
    };
    return scb_builder_add_mesh(reader->context->builder, &mesh, &shape->mesh,
                                reader->context->err);
}

scb_status pbrt_finish_quadrics(pbrt_reader *reader)
{
    tessellation *scratch = NULL;
    SCB_TRY(WORKSPACE_NEW(&reader->space, scratch, 1));
    for (size_t i = 0; i < reader->shapes.count; i++)
        if (reader->shapes.items[i].quadric.profile != PBRT_NO_PROFILE)
            SCB_TRY(add_quadric(reader, &reader->shapes.items[i], scratch));
    return SCB_OK;
}
