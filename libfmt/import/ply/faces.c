/* Makes polygons of a PLY's faces or triangle strips. */
#include "import/ply/ply.h"

typedef struct face_job {
    ply_property list;
    const import_file *file;
    uint32_t vertex_count;
    uint32_t *corners; /* NULL: only check. */
} face_job;

/* As the builder takes them. */
static bool is_triangle_array(const ply_property *list)
{
    return !list->starts && list->length == 3 &&
           (list->type == SCB_TYPE_I32 || list->type == SCB_TYPE_U32);
}

static bool triangles_are_in_range(const face_job *job, size_t first, size_t end)
{
    uint32_t highest = 0;
    for (size_t row = first; row < end; row++) {
        uint32_t corners[3];
        memcpy(corners, job->list.data + row * job->list.stride, sizeof corners);
        uint32_t higher = corners[0] > corners[1] ? corners[0] : corners[1];
        higher = higher > corners[2] ? higher : corners[2];
        highest = highest > higher ? highest : higher;
    }
    return highest < job->vertex_count;
}

static scb_status read_face_rows(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const face_job job = *(face_job *)shared;
    if (!job.corners && triangles_are_in_range(&job, first, end))
        return SCB_OK;
    const scan_log log = {job.file, err};
    for (size_t row = first; row < end; row++) {
        size_t length = ply_row_length(&job.list, row);
        if (length > POLYGON_MAX_CORNERS) {
            scan_fail(&log, NULL, "face %zu has %zu corners; the limit is %u", row, length,
                      POLYGON_MAX_CORNERS);
            err->status = SCB_ERR_LIMIT;
            return SCB_ERR_LIMIT;
        }
        for (size_t i = 0; i < length; i++) {
            double index = ply_item(&job.list, row, i);
            if (!(index >= 0 && index < job.vertex_count && index == (uint32_t)index)) {
                scan_fail(&log, NULL,
                          "face %zu: vertex index %.15g is out of range: there are %u vertices",
                          row, index, job.vertex_count);
                return SCB_ERR_INVALID;
            }
            if (job.corners)
                job.corners[ply_row_start(&job.list, row) + i] = (uint32_t)index;
        }
    }
    return SCB_OK;
}

scb_status ply_read_faces(ply *p, const ply_property *list, size_t count, uint32_t vertex_count,
                          bool may_view, polygon_list *out)
{
    *out = (polygon_list){.starts = list->starts, .face_count = (uint32_t)count};
    if (!list->starts && list->length != 3) {
        uint32_t *starts = NULL;
        SCB_TRY(WORKSPACE_NEW(&p->space, starts, count + 1));
        for (size_t row = 0; row <= count; row++)
            starts[row] = (uint32_t)ply_row_start(list, row);
        out->starts = starts;
    }
    if (!may_view || !is_triangle_array(list))
        SCB_TRY(WORKSPACE_NEW(&p->space, out->corners, ply_row_start(list, count)));
    face_job job = {*list, p->file, vertex_count, out->corners};
    return workspace_for(&p->space, read_face_rows, &job, count, WORKSPACE_ROWS_PER_BLOCK);
}

/* An index of -1 ends a strip. */
scb_status ply_read_strips(ply *p, const ply_property *list, size_t count, uint32_t vertex_count,
                           polygon_list *out)
{
    size_t most = ply_row_start(list, count);
    if (most > MESH_MAX_COUNT / 3)
        return import_fail_as(p->context, SCB_ERR_LIMIT, p->file,
                              "the strips have more than %u triangles", MESH_MAX_COUNT / 3);
    *out = (polygon_list){0};
    SCB_TRY(WORKSPACE_NEW(&p->space, out->corners, 3 * most));
    for (size_t row = 0; row < count; row++) {
        uint32_t recent[2] = {0};
        for (size_t i = 0, run = 0; i < ply_row_length(list, row); i++) {
            double index = ply_item(list, row, i);
            if (!(index >= -1 && index < vertex_count && index == floor(index)))
                return import_fail(p->context, p->file,
                                   "strip %zu: vertex index %.15g is out of range", row, index);
            run = index < 0 ? 0 : run + 1;
            uint32_t vertex = index < 0 ? 0 : (uint32_t)index;
            if (run >= 3)
                memcpy(out->corners + 3 * (size_t)out->face_count++,
                       (uint32_t[]){recent[1], recent[0], vertex}, 3 * sizeof *out->corners);
            /* Replacing the two in turn keeps every triangle's winding. */
            recent[run % 2] = vertex;
        }
    }
    return SCB_OK;
}
