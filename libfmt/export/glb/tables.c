/* Typed tables as custom attributes. glTF has room for a scalar or a vector of up to four, in 8-
 * or 16-bit integers or float32. Wider numbers go as float32 where that loses nothing. */
#include "export/glb/glb.h"

#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

/* 0 if the table's row is not one scalar or short vector. */
static uint32_t components_of(const scb_table_view *table)
{
    const scb_user_field *field = table->fields;
    if (table->field_count != 1 || field->shape[1] || (field->shape[0] && field->lanes > 1))
        return 0;
    uint32_t count = field->shape[0] ? field->shape[0] : field->lanes;
    return count <= 4 ? count : 0;
}

static uint32_t component_type_of(uint32_t type)
{
    if (type >= SCB_TYPE_I8 && type <= SCB_TYPE_U16)
        return GLTF_INT8 + type - SCB_TYPE_I8;
    bool is_wide = type == SCB_TYPE_I32 || type == SCB_TYPE_U32 || type == SCB_TYPE_F32 ||
                   type == SCB_TYPE_F64;
    return is_wide ? GLTF_FLOAT : 0;
}

static bool narrow(uint32_t type, const void *value, float *out)
{
    double wide = type == SCB_TYPE_I32   ? (double)*(const int32_t *)value
                  : type == SCB_TYPE_U32 ? (double)*(const uint32_t *)value
                  : type == SCB_TYPE_F32 ? (double)*(const float *)value
                                         : *(const double *)value;
    *out = (float)wide;
    return isfinite(*out) && *out == wide;
}

/* Gives the accessor, or SCB_NONE if glTF cannot hold the rows. */
static scb_status add_rows(glb_writer *glb, const scb_table_view *table, uint64_t first,
                           uint32_t count, uint32_t *out)
{
    uint32_t components = components_of(table);
    uint32_t type = components ? table->fields->type : SCB_TYPE_RECORD;
    glb_accessor accessor = {component_type_of(type), components, count, .view = SCB_NONE};
    bool is_float = accessor.component_type == GLTF_FLOAT;
    *out = SCB_NONE;
    if (!accessor.component_type)
        return SCB_OK;
    uint32_t target = table->kind == SCB_ROWS_PER_VERTEX ? GLTF_VERTEX_BUFFER : 0;
    size_t size = scb_type_bytes(type);
    size_t stride = scb_round_up(components * (is_float ? sizeof(float) : size), target ? 4 : 1);
    uint8_t *rows = glb_allocate(glb, count, stride);
    if (!rows)
        return scb_fail_memory(glb->job->err);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *row = (const uint8_t *)table->rows + (first + i) * table->row_bytes;
        if (!is_float)
            memcpy(rows + i * stride, row, components * size);
        for (size_t k = 0; is_float && k < components; k++)
            if (!narrow(type, row + k * size, (float *)(rows + i * stride) + k))
                return SCB_OK;
    }
    glb_view view = {rows, count * stride, target, target ? (uint32_t)stride : 0};
    SCB_TRY(glb_add_view(glb, view, &accessor.view));
    glb_begin_accessor(glb, accessor);
    return glb_end(glb, GLB_ACCESSORS, out);
}

static scb_status add_attribute(glb_writer *glb, uint32_t id, uint64_t first, uint32_t count,
                                export_text *attributes)
{
    glb_table *table = &glb->tables[id];
    glb_key key = {GLB_KEY_ROWS, {id, first, count}};
    uint32_t accessor;
    if (!glb_recall(glb, key, &accessor)) {
        SCB_TRY(add_rows(glb, &table->view, first, count, &accessor));
        SCB_TRY(glb_remember(glb, key, accessor));
    }
    if (accessor == SCB_NONE) {
        table->is_refused = true;
        return SCB_OK;
    }
    table->is_written = true;
    char *name;
    if (asprintf(&name, "_%s", table->view.name) < 0)
        return scb_fail_memory(glb->job->err);
    json_put_string(attributes, NULL, name);
    free(name);
    text_put(attributes, ":");
    json_put_integer(attributes, NULL, accessor);
    return SCB_OK;
}

scb_status glb_add_vertex_tables(glb_writer *glb, uint32_t mesh, export_text *attributes)
{
    for (uint32_t id = 0; id < glb->job->counts[SCB_TABLE_USER_TABLES]; id++) {
        const scb_table_view *table = &glb->tables[id].view;
        if (table->kind == SCB_ROWS_PER_VERTEX && table->runs[mesh].row_count > 0)
            SCB_TRY(add_attribute(glb, id, table->runs[mesh].first_row,
                                  glb->job->meshes[mesh].vertex_count, attributes));
    }
    return SCB_OK;
}

scb_status glb_add_instance_tables(glb_writer *glb, uint32_t first, uint32_t count,
                                   export_text *attributes)
{
    for (uint32_t id = 0; id < glb->job->counts[SCB_TABLE_USER_TABLES]; id++)
        if (glb->tables[id].view.kind == SCB_ROWS_PER_INSTANCE)
            SCB_TRY(add_attribute(glb, id, first, count, attributes));
    return SCB_OK;
}

bool glb_has_instance_tables(const glb_writer *glb)
{
    for (uint32_t id = 0; id < glb->job->counts[SCB_TABLE_USER_TABLES]; id++) {
        const scb_table_view *table = &glb->tables[id].view;
        if (table->kind == SCB_ROWS_PER_INSTANCE && components_of(table))
            return true;
    }
    return false;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* An instance that is a node of its own has no attributes. */
static bool loses_instance_rows(const glb_writer *glb, const scb_table_view *table)
{
    for (size_t i = 0; table->kind == SCB_ROWS_PER_INSTANCE && i < table->row_count; i++) {
        if (glb->run_lengths[i])
            i += glb->run_lengths[i] - 1;
        else if (!is_zero((const uint8_t *)table->rows + i * table->row_bytes, table->row_bytes))
            return true;
    }
    return false;
}

void glb_report_tables(const glb_writer *glb)
{
    for (uint32_t id = 0; id < glb->job->counts[SCB_TABLE_USER_TABLES]; id++) {
        const glb_table *table = &glb->tables[id];
        if (!table->is_written || table->is_refused || loses_instance_rows(glb, &table->view))
            export_warn(glb->job,
                        "left out: %stable %s, which glTF cannot hold; `sceneblob export --table` "
                        "writes it as .npy",
                        table->is_written ? "part of " : "", table->view.name);
    }
}
