/* What a mesh of spheres or segments has in place of triangles. */
#include "container/round.h"
#include "builder/reduce.h"

#include <xxhash.h>

static scb_status check_curves(const scb_round_input *input, scb_error *err)
{
    if (!input->curve_count)
        return input->mesh.vertex_count == 1
                   ? SCB_MESH_FAIL(&input->mesh, err, "a curve needs %d vertices", 2)
                   : SCB_OK;
    if (!input->curve_sizes)
        return SCB_MESH_FAIL(&input->mesh, err, "the sizes of %u curves are missing",
                             input->curve_count);
    uint64_t total = 0;
    for (uint32_t i = 0; i < input->curve_count; i++) {
        if (input->curve_sizes[i] < 2)
            return SCB_MESH_FAIL(&input->mesh, err, "curve %u has fewer than 2 vertices", i);
        total += input->curve_sizes[i];
    }
    if (total != input->mesh.vertex_count)
        return SCB_MESH_FAIL(&input->mesh, err,
                             "the curves have %llu vertices in all, but there are %u",
                             (unsigned long long)total, input->mesh.vertex_count);
    return SCB_OK;
}

static const char *find_contradiction(const scb_round_input *input)
{
    if (input->kind != SCB_MESH_SPHERES && input->kind != SCB_MESH_SEGMENTS)
        return "its kind must be SCB_MESH_SPHERES or SCB_MESH_SEGMENTS";
    if (input->kind == SCB_MESH_SPHERES && (input->curve_count || input->curve_sizes))
        return "curves need SCB_MESH_SEGMENTS";
    if (input->reserved)
        return "reserved must be 0";
    if (input->mesh.triangle_count || input->mesh.triangles.data || input->mesh.tangents.data)
        return "spheres and segments have no triangles or tangents";
    if (input->radii.data)
        return input->radius != 0 ? "it has both radii and one radius" : NULL;
    return input->mesh.vertex_count && !(input->radius > 0) ? "it needs radii, or a radius above 0"
                                                            : NULL;
}

scb_status scb_check_round_input(const scb_round_input *input, scb_error *err)
{
    if (!input)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no mesh");
    SCB_TRY(SCB_CHECK_SPARE(input, "scb_round_input", err));
    const char *contradiction = find_contradiction(input);
    if (contradiction)
        return SCB_MESH_FAIL(&input->mesh, err, "%s", contradiction);
    return input->kind == SCB_MESH_SEGMENTS ? check_curves(input, err) : SCB_OK;
}

scb_status scb_add_radii(scb_builder *builder, const scb_round_input *input, scb_mesh *record,
                         scb_error *err)
{
    size_t count = input->mesh.vertex_count;
    record->first_triangle = SCB_COUNT_OF(builder, RADII);
    if (!count)
        return SCB_OK;
    float *radii;
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_RADII, count, &radii, err));
    if (input->radii.data)
        scb_pack_block(radii, input->radii, 0, count, sizeof *radii);
    for (size_t i = 0; i < count; i++) {
        float radius = input->radii.data ? radii[i] : input->radius;
        if (!(radius >= 0 && isfinite(radius)))
            return SCB_MESH_FAIL(&input->mesh, err, "vertex %zu has a radius of %g", i,
                                 (double)radius);
        radii[i] = fabsf(radius);
    }
    size_t end = 0;
    for (uint32_t i = 0; input->kind == SCB_MESH_SEGMENTS && end < count; i++) {
        end += input->curve_count ? input->curve_sizes[i] : count;
        radii[end - 1] = -radii[end - 1];
    }
    return scb_share_last_run(builder, SCB_TABLE_RADII, count,
                              XXH3_64bits(radii, count * sizeof *radii), &record->first_triangle,
                              err);
}

scb_status scb_add_curve_faces(scb_builder *builder, scb_mesh *record, scb_error *err)
{
    size_t count = record->vertex_count;
    uint32_t *faces, curve = 0;
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_FACES, count, &faces, err));
    for (uint32_t i = 0; i < count; i++) {
        faces[i] = curve;
        curve += scb_round_end(&builder->tables, record, i) == i;
    }
    return scb_share_last_run(builder, SCB_TABLE_FACES, count,
                              XXH3_64bits(faces, count * sizeof *faces), &record->first_face, err);
}

typedef struct bounding {
    const scb_tables *tables;
    const scb_mesh *mesh;
    bool has_residuals;
} bounding;

static scb_status bound_spheres(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                scb_error *err)
{
    (void)err;
    const bounding job = *(const bounding *)context;
    const scb_tables *tables = job.tables;
    scb_box box = SCB_EMPTY_BOX;
    for (uint64_t i = first; i < end; i++) {
        double centre[3], radius = scb_radius_at(tables, job.mesh, i);
        scb_join_position((const float(*)[3])tables->positions.items,
                          job.has_residuals ? (const float(*)[3])tables->position_residuals.items
                                            : NULL,
                          job.mesh->first_vertex + i, centre);
        if (!isfinite(centre[0] + centre[1] + centre[2] + radius))
            continue;
        for (int k = 0; k < 3; k++) {
            box.min[k] = scb_lesser(centre[k] - radius, box.min[k]);
            box.max[k] = scb_greater(centre[k] + radius, box.max[k]);
        }
    }
    out->box = box;
    return SCB_OK;
}

void scb_bound_round_mesh(const scb_builder *builder, const scb_mesh *mesh, scb_summary *summary)
{
    bounding job = {&builder->tables, mesh, false};
    scb_totals totals;
    scb_reduce_rows(builder, bound_spheres, &job, mesh->vertex_count, &totals, NULL);
    summary->box = totals.box;
    job.has_residuals = mesh->first_vertex < builder->tables.position_residuals.count;
    if (job.has_residuals)
        scb_reduce_rows(builder, bound_spheres, &job, mesh->vertex_count, &totals, NULL);
    summary->exact_box = totals.box;
}
