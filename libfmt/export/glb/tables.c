/* Typed tables as custom attributes. glTF has room for a scalar or a vector of up to four, in 8-
 * or 16-bit integers or float32. Wider numbers go as float32 where that loses nothing. */
#include "export/glb/glb.h"

#include <math.h>
#include <sceneblob/tables.h>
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

/* The accessor, or SCB_NONE if glTF cannot hold the rows. */
static uint32_t add_rows(glb_writer *glb, const scb_table_view *table, uint64_t first,
                         uint32_t count, uint32_t target)
{
    uint32_t components = components_of(table);
    uint32_t type = components ? table->fields->type : SCB_TYPE_RECORD;
    uint32_t component_type = component_type_of(type);
    if (!component_type)
        return SCB_NONE;
    size_t size = scb_type_bytes(type);
    size_t stride = components * (component_type == GLTF_FLOAT ? sizeof(float) : size);
    stride = target ? (stride + 3) & ~(size_t)3 : stride;
    uint8_t *out = glb_allocate(glb, count, stride);
    for (size_t i = 0; out && i < count; i++) {
        const uint8_t *row = (const uint8_t *)table->rows + (first + i) * table->row_bytes;
        if (component_type != GLTF_FLOAT)
            memcpy(out + i * stride, row, components * size);
        for (size_t k = 0; component_type == GLTF_FLOAT && k < components; k++)
            if (!narrow(type, row + k * size, (float *)(out + i * stride) + k))
                return SCB_NONE;
    }
    uint32_t view = glb_add_view(glb, out, count * stride, target, target ? (uint32_t)stride : 0);
    return glb_add(glb, GLB_ACCESSORS, glb_accessor(glb, view, component_type, components, count));
}

static void add_attribute(glb_writer *glb, uint32_t id, const scb_table_view *table, uint64_t first,
                          uint32_t count, json_t *attributes)
{
    uint32_t target = table->kind == SCB_ROWS_PER_VERTEX ? GLTF_VERTEX_BUFFER : 0;
    glb_key key = glb_make_key('u', id, (uint32_t)first, (uint32_t)(first >> 32));
    uint32_t accessor = glb_recall(glb, key);
    if (accessor == SCB_NONE)
        accessor = glb_remember(glb, key, add_rows(glb, table, first, count, target));
    if (accessor == SCB_NONE) {
        glb->table_states[id] |= GLB_TABLE_REFUSED;
        return;
    }
    glb->table_states[id] |= GLB_TABLE_WRITTEN;
    char *valid = scb_to_utf8(table->name, strlen(table->name));
    json_t *name = valid ? json_sprintf("_%s", valid) : NULL;
    glb_set(glb, attributes, json_string_value(name), json_integer(accessor));
    json_decref(name);
    free(valid);
}

static bool get_table(const glb_writer *glb, uint32_t id, scb_table_view *out)
{
    export_job *job = glb->job;
    return id < job->counts[SCB_TABLE_USER_TABLES] && export_ok(job) &&
           export_check(job, scb_get_user_table(job->scene, id, out, job->err));
}

void glb_add_vertex_tables(glb_writer *glb, uint32_t mesh, json_t *attributes)
{
    scb_table_view table;
    for (uint32_t id = 0; get_table(glb, id, &table); id++)
        if (table.kind == SCB_ROWS_PER_VERTEX && table.runs[mesh].row_count > 0)
            add_attribute(glb, id, &table, table.runs[mesh].first_row,
                          glb->job->meshes[mesh].vertex_count, attributes);
}

void glb_add_instance_tables(glb_writer *glb, uint32_t first, uint32_t count, json_t *attributes)
{
    scb_table_view table;
    for (uint32_t id = 0; get_table(glb, id, &table); id++)
        if (table.kind == SCB_ROWS_PER_INSTANCE)
            add_attribute(glb, id, &table, first, count, attributes);
}

bool glb_has_instance_tables(const glb_writer *glb)
{
    scb_table_view table;
    for (uint32_t id = 0; get_table(glb, id, &table); id++)
        if (table.kind == SCB_ROWS_PER_INSTANCE && components_of(&table))
            return true;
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
    scb_table_view table;
    for (uint32_t id = 0; get_table(glb, id, &table); id++)
        if (glb->table_states[id] != GLB_TABLE_WRITTEN || loses_instance_rows(glb, &table))
            cli_warning("left out: %stable %s, which glTF cannot hold; --table writes it as .npy",
                        glb->table_states[id] & GLB_TABLE_WRITTEN ? "part of " : "", table.name);
}
