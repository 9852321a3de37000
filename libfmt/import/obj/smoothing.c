/* Normals from smoothing groups: at each vertex, the mean over the faces of one group, weighted by
 * their angles there (Thuermer and Wuethrich, 1998). Normals that the file gives come first. */
#include "base/hash_index.h"
#include "import/obj/obj.h"

typedef struct smoother {
    obj_data *data;
    /* The file's normals, then one for each vertex, then those of its further groups. */
    SCB_ARRAY(float[3]) normals;
    uint32_t *first_groups; /* Of each vertex, or 0. */
    scb_dict further;       /* From a vertex and a group to a normal. */
    SCB_ARRAY(double[3]) edges;
} smoother;

/* SCB_NONE if memory runs out. */
static uint32_t find_normal(smoother *s, uint32_t vertex, uint32_t group)
{
    if (s->first_groups[vertex] == 0)
        s->first_groups[vertex] = group;
    if (s->first_groups[vertex] == group)
        return s->data->normal_count + vertex;
    const uint32_t key[] = {vertex, group};
    uint32_t row = scb_dict_get(&s->further, key, sizeof key);
    if (row != SCB_NONE || s->normals.count >= SCB_NONE || !SCB_RESERVE(&s->normals, 1))
        return row;
    row = (uint32_t)s->normals.count++;
    memset(s->normals.items[row], 0, sizeof *s->normals.items);
    return scb_dict_set(&s->further, key, sizeof key, row) ? row : SCB_NONE;
}

static void normalise(double vector[3])
{
    double length = sqrt(scb_dot(vector, vector));
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = length > 0 && isfinite(length) ? vector[axis] / length : 0;
}

/* Gives the face's unit normal, and the direction from each corner to the next. */
static void measure_face(const obj_data *data, const uint32_t *corners, uint32_t size,
                         double (*edges)[3], double normal[3])
{
    scb_array points = {data->positions, mesh_position_bytes(data->position_type)};
    double first[3], from[3] = {0}; /* The others are relative to the first. */
    mesh_read_vector(points, data->position_type, corners[0], first);
    for (uint32_t i = 0; i < size; i++) {
        double to[3], area[3];
        mesh_read_vector(points, data->position_type, corners[i + 1 < size ? i + 1 : 0], to);
        for (int axis = 0; axis < 3; axis++)
            to[axis] -= first[axis];
        scb_cross(from, to, area);
        for (int axis = 0; axis < 3; axis++) {
            normal[axis] += area[axis];
            edges[i][axis] = to[axis] - from[axis];
            from[axis] = to[axis];
        }
        normalise(edges[i]);
    }
    normalise(normal);
}

static bool add_face(smoother *s, uint32_t face, uint32_t group)
{
    obj_data *data = s->data;
    uint32_t start = polygon_start(&data->polygons, face);
    uint32_t size = polygon_start(&data->polygons, face + 1) - start;
    if (size < 3)
        return true;
    if (!SCB_RESERVE(&s->edges, size))
        return false;
    double normal[3] = {0};
    measure_face(data, data->polygons.corners + start, size, s->edges.items, normal);
    for (uint32_t i = 0; i < size; i++) {
        uint32_t row = find_normal(s, data->polygons.corners[start + i], group);
        if (row == SCB_NONE)
            return false;
        float cosine = (float)-scb_dot(s->edges.items[i ? i - 1 : size - 1], s->edges.items[i]);
        float angle = fabsf(cosine) < 1 ? acosf(cosine) : cosine < 0 ? (float)M_PI : 0;
        for (int axis = 0; axis < 3; axis++)
            s->normals.items[row][axis] += angle * (float)normal[axis];
        if (data->corner_normals[start + i] == SCB_NONE)
            data->corner_normals[start + i] = row;
    }
    return true;
}

static bool lacks_normals(const obj_data *data, const obj_smoothing *run)
{
    uint32_t end = polygon_start(&data->polygons, run->end_face);
    bool lacks = false;
    for (uint32_t i = polygon_start(&data->polygons, run->first_face); i < end; i++)
        lacks |= !data->corner_normals || data->corner_normals[i] == SCB_NONE;
    return lacks;
}

static scb_status make_normals(smoother *s, const obj_smoothing *runs, size_t run_count)
{
    obj_data *data = s->data;
    uint32_t corner_count = polygon_corner_count(&data->polygons);
    if (!data->corner_normals) {
        SCB_TRY(WORKSPACE_NEW(&data->space, data->corner_normals, corner_count));
        memset(data->corner_normals, 0xff, corner_count * sizeof *data->corner_normals);
    }
    size_t count = (size_t)data->normal_count + data->vertex_count;
    s->first_groups = calloc((size_t)data->vertex_count + 1, sizeof *s->first_groups);
    if (!s->first_groups || !SCB_RESERVE(&s->normals, count))
        return import_fail_memory(data->space.context);
    s->normals.count = count;
    memset(s->normals.items, 0, count * sizeof *s->normals.items);
    if (data->normals)
        memcpy(s->normals.items, data->normals, data->normal_count * sizeof *data->normals);
    for (const obj_smoothing *run = runs; run < runs + run_count; run++)
        for (uint32_t face = run->first_face; face < run->end_face; face++)
            if (!add_face(s, face, run->group))
                return import_fail_memory(data->space.context);
    for (size_t row = data->normal_count; row < s->normals.count; row++) {
        float *sum = s->normals.items[row];
        double unit[3] = {sum[0], sum[1], sum[2]};
        normalise(unit);
        for (int axis = 0; axis < 3; axis++)
            sum[axis] = (float)unit[axis];
    }
    workspace_release(&data->space, data->normals);
    data->normals = workspace_adopt(&data->space, s->normals.items);
    s->normals.items = NULL;
    return data->normals ? SCB_OK : import_fail_memory(data->space.context);
}

scb_status obj_smooth(obj_data *data, const obj_smoothing *runs, size_t run_count)
{
    bool is_needed = false;
    for (size_t i = 0; i < run_count && !is_needed; i++)
        is_needed = lacks_normals(data, &runs[i]);
    smoother s = {.data = data};
    scb_status status = is_needed ? make_normals(&s, runs, run_count) : SCB_OK;
    free(s.normals.items);
    free(s.first_groups);
    free(s.edges.items);
    scb_dict_free(&s.further);
    return status;
}
