/* Gives points and lines that have no width a radius. */
#include "import/round.h"

enum { SAMPLE_COUNT = 63, NEIGHBOUR_COUNT = 4, SLICE_COUNT = 16 };

static void read_point(const scb_mesh_input *input, size_t vertex, double out[3])
{
    scb_array rows = input->positions;
    rows.stride_bytes =
        rows.stride_bytes ? rows.stride_bytes : mesh_position_bytes(input->position_type);
    mesh_read_vector(rows, input->position_type, vertex, out);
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

/* Sorts the values. 0 if there are none. */
static float median(float *values, size_t count)
{
    qsort(values, count, sizeof *values, by_size);
    return count ? values[count / 2] : 0;
}

static size_t sampled_vertex(const scb_mesh_input *input, int sample)
{
    /* Steps of the golden ratio fall in with no pattern of rows. */
    return (size_t)(fmod(sample * 0.6180339887, 1) * input->vertex_count);
}

/* Each slice of the vertices is measured by itself, so the threads cannot show. */
typedef struct survey {
    const scb_mesh_input *input;
    bool is_points;
    samples slices[SLICE_COUNT];
    scb_box boxes[SLICE_COUNT];
} survey;

/* The origin is a median, since scans hold stray points at zero, from where float32 is too coarse.
 */
static void pick_samples(const scb_mesh_input *input, samples *s)
{
    *s = (samples){0};
    double points[SAMPLE_COUNT][3];
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        read_point(input, sampled_vertex(input, i), points[i]);
        for (int k = 0; k < NEIGHBOUR_COUNT; k++)
            s->farthest[i] = s->nearest[i][k] = INFINITY;
    }
    for (int k = 0; k < 3; k++) {
        float finite[SAMPLE_COUNT];
        size_t count = 0;
        for (int i = 0; i < SAMPLE_COUNT; i++)
            if (scb_vector_fits(points[i]))
                finite[count++] = (float)points[i][k];
        s->origin[k] = median(finite, count);
        for (int i = 0; i < SAMPLE_COUNT; i++)
            s->coordinates[k][i] = (float)(points[i][k] - s->origin[k]);
    }
}

static scb_status survey_slices(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    survey *job = shared;
    uint64_t count = job->input->vertex_count;
    for (uint64_t slice = first; slice < end; slice++) {
        samples found;
        scb_box box = SCB_EMPTY_BOX;
        pick_samples(job->input, &found);
        for (uint64_t i = count * slice / SLICE_COUNT; i < count * (slice + 1) / SLICE_COUNT; i++) {
            double point[3];
            read_point(job->input, i, point);
            if (scb_vector_fits(point))
                scb_box_add_point(&box, point);
            if (job->is_points)
                offer_point(&found, point);
        }
        job->slices[slice] = found;
        job->boxes[slice] = box;
    }
    return SCB_OK;
}

/* Gathers all in the first slice. */
static void merge_slices(survey *job)
{
    for (int slice = 1; slice < SLICE_COUNT; slice++) {
        scb_merge_boxes(job->boxes, &job->boxes[slice]);
        for (int i = 0; i < SAMPLE_COUNT; i++)
            for (int k = 0; k < NEIGHBOUR_COUNT; k++)
                if (job->slices[slice].nearest[i][k] < job->slices->farthest[i])
                    offer_neighbour(job->slices, i, job->slices[slice].nearest[i][k]);
    }
}

/* The median distance from a point to its fourth nearest neighbour, or 0 if it has no neighbours.
 * On a grid that is the grid's step. */
static double point_spacing(const samples *s)
{
    float squares[SAMPLE_COUNT];
    size_t count = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int last = NEIGHBOUR_COUNT - 1;
        while (last > 0 && isinf(s->nearest[i][last]))
            last--;
        if (isfinite(s->nearest[i][last]))
            squares[count++] = s->nearest[i][last];
    }
    return sqrtf(median(squares, count));
}

/* To two digits, so that the user can give the same again. */
static float rounded(double radius)
{
    double unit = pow(10, floor(log10(radius)) - 1);
    return (float)(round(radius / unit) * unit);
}

/* Spheres of three quarters of the spacing close a scanned surface. A handful of points are no
 * surface, so the radius stays small beside their extent. */
static float choose_radius(import_context *context, const scb_round_input *input)
{
    survey job = {.input = &input->mesh, .is_points = input->kind == SCB_MESH_SPHERES};
    scb_parallel_for(survey_slices, &job, SLICE_COUNT,
                     input->mesh.vertex_count > WORKSPACE_ROWS_PER_BLOCK ? 1 : SLICE_COUNT,
                     context->options.thread_count, NULL);
    merge_slices(&job);
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent = scb_greater(job.boxes->max[k] - job.boxes->min[k], extent);
    double radius =
        job.is_points ? scb_lesser(0.75 * point_spacing(job.slices), extent / 20) : extent / 1000;
    return radius > 0 && isnormal((float)radius) ? rounded(radius) : 1;
}

float import_choose_radius(import_context *context, const import_file *file,
                           const scb_round_input *input)
{
    bool is_points = input->kind == SCB_MESH_SPHERES;
    float radius = is_points ? context->options.point_radius : context->options.line_radius;
    if (radius > 0 || input->mesh.vertex_count == 0)
        return radius;
    radius = choose_radius(context, input);
    import_note(context, file,
                is_points
                    ? "points get a radius of %g from their spacing; --point-radius sets another"
                    : "lines get a radius of %g from their extent; --line-radius sets another",
                (double)radius);
    return radius;
}

scb_status import_add_round_mesh(import_context *context, const import_file *file,
                                 scb_round_input input, uint32_t *out_mesh)
{
    if (!input.radii.data && input.radius == 0)
        input.radius = import_choose_radius(context, file, &input);
    return scb_builder_add_round_mesh(context->builder, &input, out_mesh, context->err);
}
