/* --fields: what the scene knows about each hit, as further fields of its record. */
#include "base/affine.h"
#include "base/error.h"
#include "base/parallel.h"
#include "trace/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct details {
    float normal[3];
    uint32_t material;
    uint32_t face;
    uint32_t user_id;
} details;

static const scb_field detail_fields[TRACE_DETAIL_COUNT] = {
    {.name = "normal", .type = SCB_TYPE_F32, .offset = offsetof(details, normal), .shape = {3}},
    {.name = "material", .type = SCB_TYPE_U32, .offset = offsetof(details, material)},
    {.name = "face", .type = SCB_TYPE_U32, .offset = offsetof(details, face)},
    {.name = "user_id", .type = SCB_TYPE_U32, .offset = offsetof(details, user_id)},
};

bool trace_parse_details(const char *list, uint32_t *chosen)
{
    *chosen = 0;
    if (strcasecmp(list, "all") == 0)
        *chosen = (1U << TRACE_DETAIL_COUNT) - 1;
    else
        for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
            size_t length = strcspn(list, ", ");
            uint32_t i = 0;
            while (i < TRACE_DETAIL_COUNT &&
                   (strlen(detail_fields[i].name) != length ||
                    strncasecmp(list, detail_fields[i].name, length) != 0))
                i++;
            if (i == TRACE_DETAIL_COUNT)
                return false;
            *chosen |= 1U << i;
            list += length;
        }
    return *chosen != 0;
}

/* Of length 1, on the side that is the front in the mesh, also when the instance is mirrored. */
static void find_normal(const scb_hit_info *info, float out[3])
{
    double edges[2][3], normal[3];
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < 2; i++)
            edges[i][axis] = info->corners[i + 1][axis] - info->corners[0][axis];
    scb_cross(edges[0], edges[1], normal);
    scb_affine to_world;
    memcpy(to_world.rows, info->placement.to_world, sizeof to_world.rows);
    double determinant = scb_determinant(&to_world), length = sqrt(scb_dot(normal, normal));
    for (int axis = 0; axis < 3; axis++)
        out[axis] = length > 0 ? (float)(normal[axis] / copysign(length, determinant)) : 0;
}

static details find_details(const trace_job *job, uint32_t scene_index, const scb_hit *hit)
{
    details found = {{0, 0, 0}, SCB_NONE, SCB_NONE, SCB_NONE};
    scb_hit_info info;
    if (hit->triangle == SCB_NONE ||
        scb_resolve_hit(job->scene, scene_index, hit, &info, NULL) != SCB_OK)
        return found;
    find_normal(&info, found.normal);
    found.material = info.material;
    found.face = info.face;
    found.user_id = info.placement.user_id;
    return found;
}

static uint32_t field_bytes(const scb_field *field)
{
    return 4 * (field->shape[0] ? field->shape[0] : 1);
}

typedef struct widening {
    const trace_job *job;
    const npy_array *plain;
    uint32_t scene_index;
    uint32_t chosen;
    char *rows;
} widening;

static scb_status widen_records(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const widening w = *(const widening *)context;
    char *to = w.rows + first * w.job->output.item_bytes;
    for (uint64_t row = first; row < end; row++) {
        const void *record = (const char *)w.plain->data + row * w.plain->item_bytes;
        details found = find_details(w.job, w.scene_index, record);
        memcpy(to, record, w.plain->item_bytes);
        to += w.plain->item_bytes;
        for (uint32_t i = 0; i < TRACE_DETAIL_COUNT; i++)
            if (w.chosen >> i & 1) {
                memcpy(to, (char *)&found + detail_fields[i].offset,
                       field_bytes(&detail_fields[i]));
                to += field_bytes(&detail_fields[i]);
            }
    }
    return SCB_OK;
}

scb_status trace_add_details(trace_job *job, uint32_t chosen, scb_error *err)
{
    SCB_TRY(scb_check(job->scene, err));
    const npy_array plain = job->output;
    npy_array *output = &job->output;
    memmove(job->fields, plain.fields, plain.field_count * sizeof *plain.fields);
    output->fields = job->fields;
    for (uint32_t i = 0; i < TRACE_DETAIL_COUNT; i++)
        if (chosen >> i & 1) {
            job->fields[output->field_count] = detail_fields[i];
            job->fields[output->field_count++].offset = output->item_bytes;
            output->item_bytes += field_bytes(&detail_fields[i]);
        }
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < plain.rank; axis++)
        count *= plain.shape[axis];
    char *rows = calloc(count + 1, output->item_bytes);
    if (!rows)
        return scb_fail_memory(err);
    scb_cl_info info;
    scb_cl_get_info(job->gpu, &info);
    widening work = {job, &plain, info.scene_index, chosen, rows};
    scb_status status = scb_parallel_for(widen_records, &work, count, 4096, 0, err);
    free((void *)plain.data);
    output->data = rows;
    return status;
}
