/* Chains indexed lines into curves, and gathers the vertices of points and lines. */
#include "import/round.h"

bool indexed_add_line(indexed_set *set, uint32_t from, uint32_t to)
{
    size_t count = set->vertices.count;
    bool continues = count > 0 && set->vertices.items[count - 1] == from;
    if (count >= MESH_MAX_COUNT ||
        (!continues && !(SCB_PUSH(&set->sizes, 1) && SCB_PUSH(&set->vertices, from))))
        return false;
    set->sizes.items[set->sizes.count - 1]++;
    return SCB_PUSH(&set->vertices, to);
}

scb_status indexed_make_mesh(const indexed_set *set, workspace *space, scb_round_input *round)
{
    scb_mesh_input *mesh = &round->mesh;
    const struct {
        scb_array *rows;
        size_t row_bytes;
    } arrays[] = {{&mesh->positions, mesh_position_bytes(mesh->position_type)},
                  {&round->radii, sizeof(float)},
                  {&mesh->normals, sizeof(float[3])},
                  {&mesh->uvs[0], sizeof(float[2])},
                  {&mesh->uvs[1], sizeof(float[2])},
                  {&mesh->colours, sizeof(float[4])}};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        if (arrays[i].rows->data)
            SCB_TRY(workspace_gather(space, arrays[i].rows, arrays[i].row_bytes,
                                     set->vertices.items, set->vertices.count, 0));
    round->kind = set->kind;
    mesh->vertex_count = (uint32_t)set->vertices.count;
    round->curve_count = (uint32_t)set->sizes.count;
    round->curve_sizes = set->sizes.count ? set->sizes.items : NULL;
    return SCB_OK;
}

void indexed_free(indexed_set *set)
{
    free(set->vertices.items);
    free(set->sizes.items);
    *set = (indexed_set){.kind = set->kind};
}
