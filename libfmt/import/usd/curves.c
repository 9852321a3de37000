/* Points as spheres, and basis curves as round segments. */
#include "import/round.h"
#include "import/usd/usd.h"

/* Where a vertex or a Bezier control point lies, in the terms of each interpolation of primvars. */
typedef struct site {
    uint32_t curve;
    uint32_t controls[4];
    double weights[4];
    uint32_t ends[2]; /* Of its segment. */
    double along;
} site;

typedef enum basis { LINEAR, BEZIER, B_SPLINE, CATMULL_ROM } basis;

typedef struct curve_job {
    usd_reader *reader;
    const usd_prim *prim;
    workspace space;
    basis basis;
    bool is_periodic;
    bool is_pinned;
    SCB_ARRAY(site) sites;
    SCB_ARRAY(uint32_t) sizes;
    curve_set curves;
    uint32_t first_control; /* Of the next curve. */
    uint32_t first_end;
} curve_job;

/* The weights of a segment's control points in its point `step`. */
static void weigh(basis kind, uint32_t step, double out[4])
{
    for (uint32_t i = 0; i < 4; i++)
        out[i] = i == step;
    if (kind == B_SPLINE || kind == CATMULL_ROM)
        memcpy(out, (kind == B_SPLINE ? curve_bspline_basis : curve_catmull_rom_basis)[step],
               4 * sizeof *out);
}

static uint32_t steps_per_segment(const curve_job *job)
{
    return job->basis == LINEAR ? 1 : 3;
}

/* A pinned curve has one more control point at each end: the next but one, mirrored in the end. */
static void fold_phantom(double *weights, ptrdiff_t inward)
{
    weights[inward] += 2 * weights[0];
    weights[2 * inward] -= weights[0];
    weights[0] = 0;
}

static int64_t count_segments(const curve_job *job, int64_t size)
{
    int64_t stride = job->basis == BEZIER ? 3 : 1;
    if (job->is_periodic)
        return size / stride;
    if (job->basis == LINEAR || job->is_pinned)
        return size - 1;
    return size < 4 ? 0 : (size - 4) / stride + 1;
}

static site locate(const curve_job *job, uint32_t size, uint32_t segment, uint32_t step)
{
    uint32_t end_count = (uint32_t)count_segments(job, size) + !job->is_periodic;
    site at = {.ends = {job->first_end + segment, job->first_end + (segment + 1) % end_count},
               .along = (double)step / steps_per_segment(job)};
    weigh(job->basis, step, at.weights);
    uint64_t first = (uint64_t)segment * (job->basis == BEZIER ? 3 : 1) + size - job->is_pinned;
    for (uint32_t i = 0; i < 4; i++)
        at.controls[i] = job->first_control + (uint32_t)((first + i) % size);
    if (job->is_pinned && segment == 0)
        fold_phantom(at.weights, 1);
    if (job->is_pinned && segment + 2 == size)
        fold_phantom(at.weights + 3, -1);
    return at;
}

static scb_status add_curve(curve_job *job, uint32_t curve, uint32_t size)
{
    int64_t segment_count = count_segments(job, size);
    uint32_t steps = steps_per_segment(job);
    import_leave_out(job->reader->context, "incomplete curve", segment_count < 1);
    if (segment_count >= 1) {
        size_t count = (size_t)segment_count * steps + 1;
        if (!SCB_RESERVE(&job->sites, count) || !SCB_PUSH(&job->sizes, (uint32_t)count))
            return import_fail_memory(job->reader->context);
        for (size_t i = 0; i < count; i++) {
            size_t segment = (i - (i + 1 == count)) / steps;
            site at = locate(job, size, (uint32_t)segment, (uint32_t)(i - segment * steps));
            at.curve = curve;
            job->sites.items[job->sites.count++] = at;
        }
        job->first_end += (uint32_t)segment_count + !job->is_periodic;
    }
    job->first_control += size;
    return SCB_OK;
}

static scb_status locate_curves(curve_job *job, size_t point_count)
{
    const usd_reader *reader = job->reader;
    if (usd_says(reader, job->prim, "basis", "bspline"))
        job->basis = B_SPLINE;
    else
        job->basis = usd_says(reader, job->prim, "basis", "catmullRom") ? CATMULL_ROM : BEZIER;
    if (usd_says(reader, job->prim, "type", "linear"))
        job->basis = LINEAR;
    job->is_periodic = usd_says(reader, job->prim, "wrap", "periodic");
    job->is_pinned = usd_says(reader, job->prim, "wrap", "pinned") && job->basis >= B_SPLINE;
    import_leave_out(reader->context, "ribbon orientation",
                     usd_find(reader, job->prim, "normals", USD_FLOATS).count > 0);
    usd_property sizes = usd_find(reader, job->prim, "curveVertexCounts", USD_INTEGERS);
    for (uint32_t curve = 0; curve < sizes.count; curve++) {
        uint32_t size = ((const uint32_t *)sizes.data)[curve];
        if (size > point_count - job->first_control) {
            import_leave_out(reader->context, "incomplete curve", sizes.count - curve);
            break;
        }
        SCB_TRY(add_curve(job, curve, size));
    }
    return SCB_OK;
}

static site site_of(const curve_job *job, uint32_t vertex)
{
    if (job->sites.count > 0)
        return job->sites.items[vertex];
    return (site){.controls = {vertex}, .weights = {1}, .ends = {vertex, vertex}};
}

/* False if the primvar has too few values. */
static bool sample(const usd_property *values, const usd_property *indices, site at, uint32_t width,
                   float *out)
{
    if (strcmp(values->text, "varying") == 0 || strcmp(values->text, "faceVarying") == 0)
        at = (site){.controls = {at.ends[0], at.ends[1]}, .weights = {1 - at.along, at.along}};
    else if (strcmp(values->text, "uniform") == 0)
        at = (site){.controls = {at.curve}, .weights = {1}};
    else if (values->count == 1 || strcmp(values->text, "constant") == 0)
        at = (site){.weights = {1}};
    double sum[3] = {0, 0, 0};
    for (int i = 0; i < 4; i++) {
        size_t row = at.controls[i];
        if (at.weights[i] == 0)
            continue;
        if (indices->count > 0)
            row = row < indices->count ? ((const uint32_t *)indices->data)[row] : SIZE_MAX;
        if (row >= values->count || values->width < width)
            return false;
        for (uint32_t k = 0; k < width; k++)
            sum[k] += at.weights[i] * ((const float *)values->data)[row * values->width + k];
    }
    for (uint32_t k = 0; k < width; k++)
        out[k] = (float)sum[k];
    return true;
}

/* Gives `stride` floats for each vertex. Those past `width` are 1. *out is NULL unless the primvar,
 * or else the attribute of that name, has a value for each. */
static scb_status resample(curve_job *job, const char *name, uint32_t width, uint32_t stride,
                           size_t vertex_count, float **out)
{
    usd_property values = usd_primvar(job->reader, job->prim, name, "", USD_FLOATS);
    usd_property indices = usd_primvar(job->reader, job->prim, name, ":indices", USD_INTEGERS);
    if (!values.name)
        values = usd_find(job->reader, job->prim, name, USD_FLOATS);
    *out = NULL;
    if (values.count == 0)
        return SCB_OK;
    SCB_TRY(WORKSPACE_NEW(&job->space, *out, stride * vertex_count));
    for (size_t i = 0; i < stride * vertex_count; i++)
        (*out)[i] = 1;
    for (size_t vertex = 0; vertex < vertex_count && *out; vertex++)
        if (!sample(&values, &indices, site_of(job, (uint32_t)vertex), width,
                    *out + stride * vertex))
            *out = NULL;
    import_leave_out(job->reader->context, "incomplete primvar", !*out);
    return SCB_OK;
}

/* Replaces Bezier control points with the ends of straight segments. */
static scb_status flatten(curve_job *job, scb_round_input *round)
{
    const float *positions = round->mesh.positions.data, *radii = round->radii.data,
                *colours = round->mesh.colours.data;
    job->curves = (curve_set){.has_radii = radii, .has_colours = colours};
    bool is_whole = true;
    for (size_t curve = 0, first = 0; curve < job->sizes.count;
         first += job->sizes.items[curve++]) {
        is_whole = is_whole && curves_begin(&job->curves);
        for (size_t span = first; span + 1 < first + job->sizes.items[curve]; span += 3) {
            curve_vertex control[4] = {0};
            for (size_t i = 0; i < 4; i++) {
                mesh_read_vector((scb_array){positions, 3 * sizeof *positions}, SCB_FLOAT32,
                                 span + i, control[i].position);
                control[i].radius = radii ? radii[span + i] : 0;
                if (colours)
                    memcpy(control[i].colour, colours + 4 * (span + i), sizeof control[i].colour);
            }
            is_whole = is_whole && curves_add_bezier(&job->curves, control);
        }
    }
    *round = curves_as_mesh(&job->curves);
    return is_whole ? SCB_OK : import_fail_memory(job->reader->context);
}

static scb_status add_round_mesh(curve_job *job, uint32_t *out_mesh)
{
    usd_reader *reader = job->reader;
    usd_property points = usd_find(reader, job->prim, "points", USD_FLOATS);
    size_t count = points.width == 3 ? points.count : 0;
    bool are_curves = usd_is(job->prim, "BasisCurves");
    if (are_curves) {
        SCB_TRY(locate_curves(job, count));
        count = job->sites.count;
    }
    if (count > MESH_MAX_COUNT)
        return import_fail_as(reader->context, SCB_ERR_LIMIT, reader->file,
                              "%s has too many vertices", job->prim->name);
    if (count == 0)
        return SCB_OK;
    float *positions = NULL, *radii = NULL, *colours = NULL;
    SCB_TRY(resample(job, "points", 3, 3, count, &positions));
    if (!positions)
        return SCB_OK;
    SCB_TRY(resample(job, "widths", 1, 1, count, &radii));
    for (size_t i = 0; radii && i < count; i++)
        radii[i] = isfinite(radii[i]) && radii[i] > 0 ? radii[i] / 2 : 0;
    uint32_t index = SCB_NONE;
    SCB_TRY(usd_bind(reader, job->prim, usd_follow(reader, job->prim, "material"), &index));
    usd_needs needs = index == SCB_NONE ? (usd_needs){0} : reader->materials.items[index].needs;
    if (needs.colour)
        SCB_TRY(resample(job, needs.colour, 3, 4, count, &colours));
    import_leave_out(reader->context, "surplus primvar", needs.uvs[0] || needs.opacity);
    scb_round_input round = {.mesh = {.vertex_count = (uint32_t)count,
                                      .positions.data = positions,
                                      .colours.data = colours},
                             .kind = are_curves ? SCB_MESH_SEGMENTS : SCB_MESH_SPHERES,
                             .radii.data = radii,
                             .curve_count = (uint32_t)job->sizes.count,
                             .curve_sizes = job->sizes.items};
    if (job->basis != LINEAR)
        SCB_TRY(flatten(job, &round));
    round.mesh.name = job->prim->name;
    round.mesh.groups = &(scb_group){0, reader->first_material + index};
    round.mesh.group_count = index != SCB_NONE;
    return import_add_round_mesh(reader->context, reader->file, round, out_mesh);
}

scb_status usd_add_round_mesh(usd_reader *reader, const usd_prim *prim, uint32_t *out_mesh)
{
    curve_job job = {.reader = reader, .prim = prim, .space.context = reader->context};
    *out_mesh = SCB_NONE;
    scb_status status = add_round_mesh(&job, out_mesh);
    curves_free(&job.curves);
    free(job.sites.items);
    free(job.sizes.items);
    workspace_free(&job.space);
    return status;
}
