/* PLY: one mesh, its textures, and a typed table for whatever else the file holds. */
#include "import/ply/ply.h"

#include "import/images/images.h"

#include <stdio.h>

/* How an element's rows become a table's. */
typedef struct table_target {
    uint32_t kind;
    uint32_t mesh;
    const uint32_t *sources; /* The element's row for each; NULL: the same. */
    size_t row_count;
} table_target;

static scb_status load(import_context *context, const import_file *file, ply_mesh *out)
{
    ply *p = malloc(sizeof *p);
    *out = (ply_mesh){.storage = p};
    if (!p)
        return import_fail_memory(context);
    *p = (ply){.context = context,
               .file = file,
               .space.context = context,
               .first_material = scb_builder_count(context->builder, SCB_TABLE_MATERIALS)};
    SCB_TRY(ply_read_header(p));
    SCB_TRY(ply_read_body(p));
    return ply_make_mesh(p, &out->input);
}

scb_status ply_load_mesh(import_context *context, const import_file *file, ply_mesh *out)
{
    scb_status status = load(context, file, out);
    /* They refer to the materials that only import_ply adds. */
    out->input.group_count = 0;
    return status;
}

void ply_free_mesh(ply_mesh *mesh)
{
    ply *p = mesh->storage;
    if (!p)
        return;
    for (size_t i = 0; i < p->elements.count; i++)
        free(p->elements.items[i].properties.items);
    images_destroy(p->images);
    indexed_free(&p->lines);
    workspace_free(&p->names);
    free(p->elements.items);
    free((void *)p->textures.items);
    workspace_free(&p->space);
    free(p);
    *mesh = (ply_mesh){0};
}

static scb_status add_materials(ply *p)
{
    image_ticket *tickets = NULL;
    SCB_TRY(WORKSPACE_NEW(&p->space, tickets, p->textures.count));
    SCB_TRY(images_create(p->context, &p->images));
    image_set *images = p->images;
    for (size_t i = 0; i < p->textures.count; i++)
        SCB_TRY(images_request(
            images, &(image_request){.source.path = p->textures.items[i], .space = IMAGE_SRGB},
            &tickets[i]));
    scb_material material;
    scb_default_material(&material);
    material.flags = SCB_MATERIAL_DOUBLE_SIDED;
    material.metallic = 0;
    for (size_t i = 0; i < p->textures.count; i++) {
        image_map maps[SCB_MAP_COUNT] = {[SCB_MAP_BASE_COLOUR].ticket = tickets[i]};
        scb_default_texture(0, &maps[SCB_MAP_BASE_COLOUR].texture);
        SCB_TRY(images_add_material(images, p->textures.items[i], &material, maps, NULL));
    }
    return SCB_OK;
}

/* A list is a ragged table with a run for each of the file's rows. */
static scb_status describe_list(workspace *space, const ply_property *list, size_t count,
                                scb_table_input *table)
{
    uint64_t *offsets = NULL;
    SCB_TRY(WORKSPACE_NEW(space, offsets, count + 1));
    for (size_t row = 0; row <= count; row++)
        offsets[row] = ply_row_start(list, row);
    table->kind = SCB_ROWS_RAGGED;
    table->first_owner = 0;
    table->offsets = offsets;
    table->run_count = (uint32_t)count;
    table->row_count = ply_row_start(list, count);
    if (!list->starts)
        SCB_TRY(workspace_gather(space, &table->rows, (size_t)list->length * list->bytes, NULL,
                                 count, 0));
    table->rows.stride_bytes = 0;
    return SCB_OK;
}

static scb_status add_table(const ply *p, const ply_element *element, const ply_property *property,
                            const table_target *target)
{
    char name[256];
    if (target->kind == SCB_ROWS_FREE)
        snprintf(name, sizeof name, "%.100s_%.100s", element->name, property->name);
    else
        snprintf(name, sizeof name, "%s", property->name);
    scb_field field = {.type = property->type};
    scb_table_input table = {.name = name,
                             .kind = target->kind,
                             .flags = SCB_ROWS_RENAME,
                             .fields = &field,
                             .field_count = 1,
                             .first_owner = target->mesh,
                             .rows = {property->data, property->stride},
                             .row_count = target->row_count};
    workspace space = {.context = p->context};
    scb_status status = SCB_OK;
    if (property->count_type)
        status = describe_list(&space, property, element->count, &table);
    else if (target->sources)
        status = workspace_gather(&space, &table.rows, property->bytes, target->sources,
                                  target->row_count, 0);
    if (status == SCB_OK)
        status = scb_builder_add_table(p->context->builder, &table, NULL, p->context->err);
    workspace_free(&space);
    return status;
}

static scb_status add_tables(const ply *p, const scb_mesh_input *mesh, uint32_t mesh_id)
{
    for (size_t i = 0; i < p->elements.count; i++) {
        const ply_element *element = &p->elements.items[i];
        table_target target = {SCB_ROWS_FREE, 0, NULL, element->count};
        if (mesh_id != SCB_NONE && element == ply_find_element(p, "vertex"))
            target =
                (table_target){SCB_ROWS_PER_VERTEX, mesh_id, p->vertex_sources, mesh->vertex_count};
        if (mesh->triangle_count > 0 && element == ply_find_element(p, "face"))
            target =
                (table_target){SCB_ROWS_PER_TRIANGLE, mesh_id, mesh->faces, mesh->triangle_count};
        for (size_t j = 0; element->count > 0 && j < element->properties.count; j++)
            if (!element->properties.items[j].used)
                SCB_TRY(add_table(p, element, &element->properties.items[j], &target));
    }
    return SCB_OK;
}

static uint64_t count_of(const ply *p, const char *element_name)
{
    const ply_element *element = ply_find_element(p, element_name);
    return element ? element->count : 0;
}

/* The file's first mesh, which takes the tables, is its faces, else its edges, else its points. */
static scb_status add_contents(ply *p, scb_mesh_input *mesh)
{
    import_context *context = p->context;
    const char *name = p->file->stem;
    scb_instance_input instances[2] = {{.name = name, .target = SCB_NONE}, {.name = name}};
    size_t count = 0;
    bool has_triangles = mesh->triangle_count > 0;
    if (has_triangles) {
        mesh->name = name;
        SCB_TRY(add_materials(p));
        SCB_TRY(
            scb_builder_add_mesh(context->builder, mesh, &instances[count++].target, context->err));
    }
    scb_round_input round = {0};
    if (import_takes_lines(context, has_triangles))
        SCB_TRY(ply_make_lines(p, &round));
    import_leave_out(context, "line", round.mesh.vertex_count ? 0 : count_of(p, "edge"));
    if (!has_triangles && !round.mesh.vertex_count)
        SCB_TRY(ply_make_points(p, &round));
    round.mesh.name = name;
    if (round.mesh.vertex_count)
        SCB_TRY(import_add_round_mesh(context, p->file, round, &instances[count++].target));
    if (!has_triangles) {
        p->vertex_sources = p->lines.vertices.items;
        import_leave_out(context, "point", count ? 0 : count_of(p, "vertex"));
    }
    SCB_TRY(add_tables(p, has_triangles ? mesh : &round.mesh, instances[0].target));
    return mesh_add_scene(context, p->file, instances, count);
}

scb_status import_ply(import_context *context, const import_file *file)
{
    ply_mesh mesh;
    scb_status status = load(context, file, &mesh);
    if (status == SCB_OK)
        status = add_contents(mesh.storage, &mesh.input);
    ply_free_mesh(&mesh);
    return status;
}
