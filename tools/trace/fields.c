/* --fields: what the scene knows about each hit, as further fields of its record. */
#include "base/error.h"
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

static void cross(const double a[3], const double b[3], double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Of length 1, on the side that is the front in the mesh, also when the instance is mirrored. */
static void find_normal(const scb_hit_info *info, float out[3])
{
    double edges[2][3], normal[3], across[3];
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < 2; i++)
            edges[i][axis] = info->corners[i + 1][axis] - info->corners[0][axis];
    cross(edges[0], edges[1], normal);
    const double(*m)[4] = info->placement.to_world;
    cross(m[1], m[2], across);
    double determinant = m[0][0] * across[0] + m[0][1] * across[1] + m[0][2] * across[2];
    double length = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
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
#pragma omp parallel for schedule(static) if (count > 4096)
    for (uint64_t row = 0; row < count; row++) {
        const void *record = (const char *)plain.data + row * plain.item_bytes;
        details found = find_details(job, info.scene_index, record);
        char *to = rows + row * output->item_bytes;
        memcpy(to, record, plain.item_bytes);
        to += plain.item_bytes;
        for (uint32_t i = 0; i < TRACE_DETAIL_COUNT; i++)
            if (chosen >> i & 1) {
                memcpy(to, (char *)&found + detail_fields[i].offset,
                       field_bytes(&detail_fields[i]));
                to += field_bytes(&detail_fields[i]);
            }
    }
    free((void *)plain.data);
    output->data = rows;
    return SCB_OK;
}
