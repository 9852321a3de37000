/* Gives points and lines that have no width a radius. */
#include "import/round.h"

enum { SAMPLE_COUNT = 63, NEIGHBOUR_COUNT = 4 };

static void read_point(const scb_mesh_input *input, size_t vertex, double out[3])
{
    bool is_double = input->position_type == SCB_FLOAT64;
    size_t size = is_double ? sizeof(double[3]) : sizeof(float[3]);
    size_t stride = input->positions.stride_bytes ? input->positions.stride_bytes : size;
    const char *from = (const char *)input->positions.data + vertex * stride;
    if (is_double) {
        memcpy(out, from, sizeof(double[3]));
        return;
    }
    float narrow[3];
    memcpy(narrow, from, sizeof narrow);
    for (int k = 0; k < 3; k++)
        out[k] = narrow[k];
}

/* Some points of a cloud, and the squared distances to the nearest few of all the others. */
typedef struct samples {
    float coordinates[3][SAMPLE_COUNT + 1]; /* From `origin`. */
    float farthest[SAMPLE_COUNT + 1];       /* Of the nearest so far. */
    float nearest[SAMPLE_COUNT][NEIGHBOUR_COUNT];
    double origin[3];
} samples;

static void offer_neighbour(samples *s, int sample, float square)
{
    float *nearest = s->nearest[sample];
    int place = NEIGHBOUR_COUNT - 1;
    for (; place > 0 && nearest[place - 1] > square; place--)
        nearest[place] = nearest[place - 1];
    nearest[place] = square;
    s->farthest[sample] = nearest[NEIGHBOUR_COUNT - 1];
}

static void offer_point(samples *s, const double point[3])
{
    float x = (float)(point[0] - s->origin[0]), y = (float)(point[1] - s->origin[1]),
          z = (float)(point[2] - s->origin[2]);
    float squares[SAMPLE_COUNT + 1];
    int is_near = 0;
    for (int i = 0; i <= SAMPLE_COUNT; i++) {
        float dx = s->coordinates[0][i] - x, dy = s->coordinates[1][i] - y,
              dz = s->coordinates[2][i] - z;
        squares[i] = dx * dx + dy * dy + dz * dz;
        is_near |= squares[i] < s->farthest[i];
    }
    for (int i = 0; is_near && i < SAMPLE_COUNT; i++)
        if (squares[i] < s->farthest[i] && squares[i] > 0)
            offer_neighbour(s, i, squares[i]);
}

static int by_size(const void *a, const void *b)
{
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static size_t sampled_vertex(const scb_mesh_input *input, int sample)
{
    /* Steps of the golden ratio fall in with no pattern of rows. */
    return (size_t)(fmod(sample * 0.6180339887, 1) * input->vertex_count);
}

/* The median distance from a point to its fourth nearest neighbour, or 0 if it has no neighbours.
 * On a grid that is the grid's step. */
static double point_spacing(const scb_mesh_input *input)
{
    samples s = {0};
    double point[3];
    for (size_t i = 0; i == 0 || (i < input->vertex_count && !scb_vector_fits(s.origin)); i++)
        read_point(input, i, s.origin);
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        read_point(input, sampled_vertex(input, i), point);
        for (int k = 0; k < 3; k++)
            s.coordinates[k][i] = (float)(point[k] - s.origin[k]);
        for (int k = 0; k < NEIGHBOUR_COUNT; k++)
            s.farthest[i] = s.nearest[i][k] = INFINITY;
    }
    for (size_t i = 0; i < input->vertex_count; i++) {
        read_point(input, i, point);
        offer_point(&s, point);
    }
    size_t count = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int last = NEIGHBOUR_COUNT - 1;
        while (last > 0 && isinf(s.nearest[i][last]))
            last--;
        if (isfinite(s.nearest[i][last]))
            s.farthest[count++] = s.nearest[i][last];
    }
    qsort(s.farthest, count, sizeof *s.farthest, by_size);
    return count ? sqrtf(s.farthest[count / 2]) : 0;
}

static double extent_of(const scb_mesh_input *input)
{
    scb_box box = SCB_EMPTY_BOX;
    for (size_t i = 0; i < input->vertex_count; i++) {
        double point[3];
        read_point(input, i, point);
        if (scb_vector_fits(point))
            scb_box_add_point(&box, point);
    }
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent = scb_greater(box.max[k] - box.min[k], extent);
    return extent;
}

/* To two digits, so that the user can give the same again. */
static float rounded(double radius)
{
    double unit = pow(10, floor(log10(radius)) - 1);
    return (float)(round(radius / unit) * unit);
}

/* Spheres of three quarters of the spacing close a scanned surface. A handful of points are no
 * surface, so the radius stays small beside their extent. */
static float choose_radius(const scb_mesh_input *input)
{
    double extent = extent_of(input);
    double radius = input->flags & SCB_MESH_SPHERES
                        ? scb_lesser(0.75 * point_spacing(input), extent / 20)
                        : extent / 1000;
    return radius > 0 && isnormal((float)radius) ? rounded(radius) : 1;
}

float import_choose_radius(import_context *context, const import_file *file,
                           const scb_mesh_input *input)
{
    bool is_points = input->flags & SCB_MESH_SPHERES;
    float radius = is_points ? context->options.point_radius : context->options.line_radius;
    if (radius > 0 || input->vertex_count == 0)
        return radius;
    radius = choose_radius(input);
    import_note(context, file,
                is_points
                    ? "points get a radius of %g from their spacing; --point-radius sets another"
                    : "lines get a radius of %g from their extent; --line-radius sets another",
                (double)radius);
    return radius;
}

scb_status import_add_round_mesh(import_context *context, const import_file *file,
                                 scb_mesh_input input, uint32_t *out_mesh)
{
    if (!input.radii.data && input.radius == 0)
        input.radius = import_choose_radius(context, file, &input);
    return scb_builder_add_mesh(context->builder, &input, out_mesh, context->err);
}
