/* An OBJ's points and lines. They keep their positions, colours and materials. */
#include "import/obj/chunk.h"

#include <inttypes.h>

static scb_status read_vertex(const obj_data *data, const import_file *file,
                              const obj_statement *statement, text_span word, uint32_t *out)
{
    import_context *context = data->space.context;
    int64_t index = 0;
    const char *after = parse_integer(word.at, word.end, &index);
    if (!after || (after < word.end && *after != '/'))
        return scan_reject(context, file, word, "a vertex index");
    if (index == 0 || index > data->vertex_count || index < -(int64_t)statement->vertex_count)
        return import_fail_at(context, file, word.at,
                              "vertex index %" PRId64 " is out of range: they run from 1 to %u",
                              index, data->vertex_count);
    *out = (uint32_t)(index < 0 ? statement->vertex_count + index : index - 1);
    return SCB_OK;
}

/* A segment is numbered by its first vertex, which may be the last of an earlier statement. */
static bool add_element(obj_elements *elements, uint32_t previous, uint32_t vertex,
                        uint32_t material)
{
    indexed_set *set = &elements->set;
    bool is_line = set->kind == SCB_MESH_SEGMENTS;
    if (is_line && previous == SCB_NONE)
        return true;
    if (!(is_line ? indexed_add_line(set, previous, vertex) : SCB_PUSH(&set->vertices, vertex)))
        return false;
    size_t count = elements->groups.count;
    return (count > 0 && elements->groups.items[count - 1].material == material) ||
           SCB_PUSH(&elements->groups,
                    (scb_group){(uint32_t)set->vertices.count - 1 - is_line, material});
}

scb_status obj_read_elements(const obj_data *data, const import_file *file,
                             const obj_statement *statement, text_span indices, uint32_t material,
                             obj_elements *elements)
{
    uint32_t previous = SCB_NONE, vertex = 0;
    for (const char *at = indices.at; next_word(&at, indices.end); previous = vertex) {
        text_span word = {at, at + 1};
        while (word.end < indices.end && !is_space(*word.end) && *word.end != '#' &&
               *word.end != '\\')
            word.end++;
        at = word.end;
        SCB_TRY(read_vertex(data, file, statement, word, &vertex));
        if (!add_element(elements, previous, vertex, material))
            return import_fail_memory(data->space.context);
    }
    return SCB_OK;
}

scb_status obj_add_elements(const obj_data *data, const import_file *file, const char *name,
                            obj_elements *elements, uint32_t *out_id)
{
    import_context *context = data->space.context;
    scb_round_input round = {.mesh = {.name = name,
                                      .vertex_count = data->vertex_count,
                                      .position_type = data->position_type,
                                      .positions = {data->positions, 0},
                                      .colours = {data->colours, 0},
                                      .groups = elements->groups.items,
                                      .group_count = (uint32_t)elements->groups.count},
                             .kind = elements->set.kind};
    if (elements->radius == 0)
        elements->radius = import_choose_radius(context, file, &round);
    round.radius = elements->radius;
    if (elements->set.kind == SCB_MESH_SPHERES && data->normal_count == data->vertex_count &&
        data->polygons.face_count == 0)
        round.mesh.normals.data = data->normals;
    workspace space = {.context = context};
    scb_status status =
        elements->set.vertices.count ? indexed_make_mesh(&elements->set, &space, &round) : SCB_OK;
    if (status == SCB_OK)
        status = import_add_round_mesh(context, file, round, out_id);
    workspace_free(&space);
    elements->set.vertices.count = elements->set.sizes.count = elements->groups.count = 0;
    return status;
}

void obj_free_elements(obj_elements *elements)
{
    indexed_free(&elements->set);
    free(elements->groups.items);
}
