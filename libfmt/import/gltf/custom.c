/* Attributes whose names start with an underscore become typed tables, named without it. A scalar
 * or vector keeps its component type, unless it is normalized: then it holds the floats meant. */
#include "import/gltf/gltf.h"

#include <sceneblob/tables.h>

/* Where the values of one table's rows come from. */
typedef struct column {
    const char *name;
    gltf_accessor shape;
    bool as_floats;
    size_t row_bytes;
    uint8_t *rows;
} column;

static scb_status start_column(gltf_reader *reader, gltf_item item, column *table, size_t row_count)
{
    const gltf_accessor *shape = &table->shape;
    table->as_floats = table->as_floats || shape->normalized || shape->columns > 1;
    if (table->as_floats)
        table->shape.component_type = GLTF_FLOAT;
    table->row_bytes = (size_t)shape->columns * gltf_column_bytes(shape);
    SCB_TRY(gltf_charge(reader, item, row_count * table->row_bytes));
    table->rows = gltf_adopt(&reader->scratch, calloc(row_count + 1, table->row_bytes));
    return table->rows ? SCB_OK : scb_fail_memory(reader->err);
}

static void fill_column(const column *table, size_t first, const gltf_accessor *accessor,
                        const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t element = rows ? rows[i] : i;
        const void *values = accessor->data + element * accessor->stride_bytes;
        float floats[16];
        if (table->as_floats) {
            gltf_read_element(accessor, element, floats);
            values = floats;
        }
        memcpy(table->rows + (first + i) * table->row_bytes, values, table->row_bytes);
    }
}

static scb_status add_column(gltf_reader *reader, gltf_item item, const column *table,
                             uint32_t kind, uint32_t first_owner, uint32_t row_count)
{
    static const uint32_t types[] = {SCB_TYPE_I8,  SCB_TYPE_U8,  SCB_TYPE_I16, SCB_TYPE_U16,
                                     SCB_TYPE_I32, SCB_TYPE_U32, SCB_TYPE_F32};
    const gltf_accessor *shape = &table->shape;
    scb_field field = {.type = types[shape->component_type - GLTF_INT8]};
    if (shape->columns > 1)
        field.shape[0] = field.shape[1] = shape->columns;
    else if (shape->rows > 1)
        field.lanes = shape->rows;
    scb_table_input input = {.name = table->name[1] ? table->name + 1 : table->name,
                             .kind = kind,
                             .flags = SCB_ROWS_RENAME,
                             .fields = &field,
                             .field_count = 1,
                             .first_owner = first_owner,
                             .rows = {table->rows, table->row_bytes},
                             .row_count = row_count};
    if (row_count == 0)
        return SCB_OK;
    return gltf_blame(reader, item,
                      scb_builder_add_table(reader->context->builder, &input, NULL, reader->err));
}

static scb_status add_vertex_table(gltf_reader *reader, gltf_item item, const gltf_mesh *mesh,
                                   const gltf_attribute *first, uint32_t mesh_id,
                                   uint32_t vertex_count)
{
    column table = {.name = first->name, .shape = first->accessor};
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        const gltf_accessor *other = gltf_find_attribute(&mesh->primitives[i], table.name);
        if (other && (other->rows != table.shape.rows || other->columns != table.shape.columns)) {
            gltf_warn(reader, item, "%s is left out: its type differs between primitives",
                      table.name);
            return SCB_OK;
        }
        if (other && (other->component_type != table.shape.component_type || other->normalized))
            table.as_floats = true;
    }
    SCB_TRY(start_column(reader, item, &table, vertex_count));
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        const gltf_primitive *primitive = &mesh->primitives[i];
        const gltf_accessor *accessor = gltf_find_attribute(primitive, table.name);
        if (accessor)
            fill_column(&table, primitive->first_vertex, accessor, primitive->rows,
                        primitive->vertex_count);
    }
    return add_column(reader, item, &table, SCB_ROWS_PER_VERTEX, mesh_id, vertex_count);
}

scb_status gltf_add_vertex_tables(gltf_reader *reader, uint32_t index, const gltf_mesh *mesh,
                                  uint32_t mesh_id, uint32_t vertex_count)
{
    gltf_item item = gltf_at(reader, GLTF_MESHES, index);
    const char *added[GLTF_MAX_ATTRIBUTES];
    uint32_t added_count = 0;
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        for (uint32_t k = 0; k < mesh->primitives[i].attribute_count; k++) {
            const gltf_attribute *attribute = &mesh->primitives[i].attributes[k];
            bool is_new =
                attribute->name[0] == '_' && strcmp(attribute->name, GLTF_POSITION_RESIDUAL) != 0;
            for (uint32_t n = 0; is_new && n < added_count; n++)
                is_new = strcmp(added[n], attribute->name) != 0;
            if (!is_new)
                continue;
            if (added_count == GLTF_MAX_ATTRIBUTES)
                return gltf_fail_as(reader, SCB_ERR_LIMIT, item,
                                    "it has more than the limit of %u attributes", added_count);
            added[added_count++] = attribute->name;
            SCB_TRY(add_vertex_table(reader, item, mesh, attribute, mesh_id, vertex_count));
        }
    }
    return SCB_OK;
}

scb_status gltf_add_instance_tables(gltf_reader *reader, gltf_item attributes,
                                    uint32_t first_instance)
{
    uint32_t position = 0;
    for (const char *name; (name = gltf_next_key(attributes, &position));) {
        if (name[0] != '_')
            continue;
        gltf_accessor accessor;
        SCB_TRY(gltf_get_vectors(reader, attributes, name, 1, 16, &accessor));
        column table = {.name = name, .shape = accessor};
        SCB_TRY(start_column(reader, attributes, &table, accessor.count));
        fill_column(&table, 0, &accessor, NULL, accessor.count);
        SCB_TRY(add_column(reader, attributes, &table, SCB_ROWS_PER_INSTANCE, first_instance,
                           accessor.count));
    }
    return SCB_OK;
}
