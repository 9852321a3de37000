/* The calls on packed rows of rays or points, as calls on arrays. */
#include "base/parallel.h"
#include "opencl/batches/batch.h"

#include <sceneblob/arrays.h>

static scb_status as_arrays(const scb_cl_host_rays *given, bool of_points, scb_cl_arrays *out,
                            scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(given, "scb_cl_host_rays", err));
    if (given->type != SCB_FLOAT32 && given->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "rays must be SCB_FLOAT32 or SCB_FLOAT64");
    SCB_TRY(
        scb_cl_check_flags(given->flags, SCB_CL_USE_MASK | SCB_CL_NO_INTERVAL, given->mask, err));
    *out = (scb_cl_arrays){.count = given->count,
                           .masks = {.data = given->masks},
                           .flags = given->flags & SCB_CL_USE_MASK,
                           .mask = given->mask,
                           .device_seconds = given->device_seconds};
    if (!given->rays)
        return given->count ? scb_fail(err, SCB_ERR_ARGUMENT, "the rays are NULL") : SCB_OK;

    /* A row is one or two vectors, each followed by an end of the interval if there is one. */
    bool has_interval = !(given->flags & SCB_CL_NO_INTERVAL);
    int64_t number_bytes = given->type == SCB_FLOAT64 ? sizeof(double) : sizeof(float);
    int64_t half_bytes = (has_interval ? 4 : 3) * number_bytes;
    scb_cl_input *vectors[] = {&out->origins, &out->directions};
    scb_cl_input *ends[] = {of_points ? &out->tmax : &out->tmin, &out->tmax};
    int64_t half_count = of_points ? 1 : 2;
    for (int64_t half = 0; half < half_count; half++) {
        const char *start = (const char *)given->rays + half * half_bytes;
        *vectors[half] = (scb_cl_input){
            .data = start, .stride_bytes = half_count * half_bytes, .type = given->type};
        if (has_interval) {
            *ends[half] = *vectors[half];
            ends[half]->data = start + 3 * number_bytes;
        }
    }
    return SCB_OK;
}

/* For records that start with an scb_hit, whose members are the first fields. */
static scb_cl_hit_outputs hit_members(void *records, size_t record_bytes)
{
    scb_cl_hit_outputs out = {0};
    for (size_t field = SCB_HIT_T; records && field <= SCB_HIT_PLACEMENT; field++)
        out.fields[field] =
            (scb_cl_output){(char *)records + field * sizeof(uint32_t), (int64_t)record_bytes};
    return out;
}

scb_status scb_cl_intersect_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays, scb_hit *hits,
                                 scb_error *err)
{
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(rays, false, &arrays, err));
    scb_cl_hit_outputs out = hit_members(hits, sizeof *hits);
    return scb_cl_intersect_arrays(gpu, &arrays, &out, err);
}

scb_status scb_cl_occluded_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays, uint8_t *occluded,
                                scb_error *err)
{
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(rays, false, &arrays, err));
    return scb_cl_occluded_arrays(gpu, &arrays, &(scb_cl_output){.data = occluded}, err);
}

scb_status scb_cl_all_hits_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                scb_cl_hit_lists *out, scb_error *err)
{
    *out = (scb_cl_hit_lists){0};
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(rays, false, &arrays, err));
    return scb_cl_all_hits_arrays(gpu, &arrays, out, err);
}

static scb_status clear_reserved(void *results, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    for (uint64_t i = first; i < end; i++)
        ((scb_cl_closest *)results)[i].reserved = 0;
    return SCB_OK;
}

scb_status scb_cl_closest_point_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                     scb_cl_closest *results, scb_error *err)
{
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(points, true, &arrays, err));
    scb_cl_hit_outputs out = hit_members(results, sizeof *results);
    if (results)
        out.fields[SCB_HIT_POSITION] = (scb_cl_output){results->position, sizeof *results};
    SCB_TRY(scb_cl_closest_point_arrays(gpu, &arrays, &out, err));
    return results ? scb_parallel_for(clear_reserved, results, points->count, 1 << 16, 0, err)
                   : SCB_OK;
}

scb_status scb_cl_inside_host(scb_cl_scene *gpu, const scb_cl_host_rays *points, uint32_t rule,
                              uint8_t *inside, scb_error *err)
{
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(points, true, &arrays, err));
    return scb_cl_inside_arrays(gpu, &arrays, rule, &(scb_cl_output){.data = inside}, err);
}

scb_status scb_cl_signed_distance_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                       uint32_t rule, float *distances, scb_error *err)
{
    scb_cl_arrays arrays;
    SCB_TRY(as_arrays(points, true, &arrays, err));
    return scb_cl_signed_distance_arrays(gpu, &arrays, rule, &(scb_cl_output){.data = distances},
                                         err);
}
