/* Writes the header that gives C and OpenCL C a file's typed tables. No byte of a name reaches it
 * but through scb_make_identifier. */
#include "base/array.h"
#include "base/error.h"
#include "scene/user_tables/identifier.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct writer {
    const scb_scene *scene;
    const scb_user_table *tables;
    const scb_user_field *fields;
    uint64_t table_count;
    scb_identifier *stems;   /* For each table: what its type and accessors start with. */
    scb_identifier *members; /* For each field. */
    scb_identifier *records; /* For each field that is a record: its type's stem. */
    scb_dict taken;
    scb_rows text;
    bool has_doubles;
    bool for_device;
    bool out_of_memory;
} writer;

__attribute__((format(printf, 2, 3))) static void print(writer *w, const char *format, ...)
{
    char line[1024];
    va_list values;
    va_start(values, format);
    size_t length = (size_t)vsnprintf(line, sizeof line, format, values);
    va_end(values);
    char *room = scb_append(&w->text, length, 1);
    if (room)
        memcpy(room, line, length);
    w->out_of_memory |= !room;
}

/* Prints `pattern` with the stem in place of each @. */
static void print_for(writer *w, const char *stem, const char *pattern)
{
    while (*pattern) {
        size_t length = strcspn(pattern, "@");
        print(w, "%.*s%s", (int)length, pattern, pattern[length] ? stem : "");
        pattern += length + (pattern[length] != 0);
    }
}

/* Scope 0 holds the stems. Each suffix is one word, so distinct stems give distinct names. */
static void claim(writer *w, uint64_t scope, scb_identifier *identifier)
{
    w->out_of_memory |= !scb_claim_identifier(&w->taken, scope, identifier);
}

static void name_fields(writer *w, const char *stem, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i += 1 + w->fields[i].nested_count) {
        w->members[i] = scb_make_identifier(scb_get_name(w->scene, w->fields[i].name));
        scb_avoid_keywords(&w->members[i]);
        claim(w, (uint64_t)first + 1, &w->members[i]);
        w->has_doubles |= w->fields[i].type == SCB_TYPE_F64;
        if (w->fields[i].type != SCB_TYPE_RECORD)
            continue;
        char joined[2 * sizeof(scb_identifier)];
        snprintf(joined, sizeof joined, "%s_%s", stem, w->members[i].text);
        w->records[i] = scb_make_identifier(joined);
        claim(w, 0, &w->records[i]);
        name_fields(w, w->records[i].text, i + 1, w->fields[i].nested_count);
    }
}

static void name_all(writer *w)
{
    for (uint64_t id = 0; id < w->table_count; id++) {
        w->stems[id] = scb_make_identifier(scb_get_name(w->scene, w->tables[id].name));
        claim(w, 0, &w->stems[id]);
    }
    for (uint64_t id = 0; id < w->table_count; id++)
        name_fields(w, w->stems[id].text, w->tables[id].first_field, w->tables[id].field_count);
}

static void print_member(writer *w, uint32_t index)
{
    /* A half is wrapped, so that its bits cannot be taken for its value. */
    static const char *const type_names[SCB_TYPE_COUNT][2] = {
        [SCB_TYPE_I8] = {"int8_t", "char"},
        [SCB_TYPE_U8] = {"uint8_t", "uchar"},
        [SCB_TYPE_I16] = {"int16_t", "short"},
        [SCB_TYPE_U16] = {"uint16_t", "ushort"},
        [SCB_TYPE_I32] = {"int32_t", "int"},
        [SCB_TYPE_U32] = {"uint32_t", "uint"},
        [SCB_TYPE_I64] = {"int64_t", "long"},
        [SCB_TYPE_U64] = {"uint64_t", "ulong"},
        [SCB_TYPE_F16] = {"struct { uint16_t half_bits; }", "struct { ushort half_bits; }"},
        [SCB_TYPE_F32] = {"float", "float"},
        [SCB_TYPE_F64] = {"double", "double"},
        [SCB_TYPE_BOOL] = {"uint8_t", "uchar"},
        [SCB_TYPE_CHAR] = {"char", "char"}};
    const scb_user_field *field = &w->fields[index];
    if (field->type == SCB_TYPE_RECORD)
        print(w, "    %s_row", w->records[index].text);
    else
        print(w, "    %s", type_names[field->type][w->for_device]);
    if (field->lanes > 1 && w->for_device)
        print(w, "%u", field->lanes);
    print(w, " %s", w->members[index].text);
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK && field->shape[i]; i++)
        print(w, "[%u]", field->shape[i]);
    if (field->lanes > 1 && !w->for_device)
        print(w, "[%u]", field->element_bytes / scb_type_bytes(field->type));
    print(w, ";%s\n", field->lanes == 3 && !w->for_device ? " /* The fourth is padding. */" : "");
}

static void print_padding(writer *w, uint32_t from, uint32_t to)
{
    if (to > from)
        print(w, "    %s scb_padding_%u[%u];\n", w->for_device ? "uchar" : "uint8_t", from,
              to - from);
}

static void print_struct(writer *w, const char *stem, uint32_t first, uint32_t count, uint32_t size)
{
    const scb_user_field *fields = w->fields;
    for (uint32_t i = first; i < first + count; i += 1 + fields[i].nested_count)
        if (fields[i].type == SCB_TYPE_RECORD)
            print_struct(w, w->records[i].text, i + 1, fields[i].nested_count,
                         fields[i].element_bytes);
    print(w, "\ntypedef struct %s_row {\n", stem);
    uint32_t end = 0;
    for (uint32_t i = first; i < first + count; i += 1 + fields[i].nested_count) {
        print_padding(w, end, fields[i].offset);
        print_member(w, i);
        end = fields[i].offset + scb_element_count(fields[i].shape) * fields[i].element_bytes;
    }
    print_padding(w, end, size);
    print(w, "} %s_row;\ntypedef char %s_layout[((sizeof(%s_row) == %u)", stem, stem, stem, size);
    /* OpenCL C has no offsetof. With no hidden padding, the size proves the offsets. */
    for (uint32_t i = first; !w->for_device && i < first + count; i += 1 + fields[i].nested_count)
        print(w, "\n    & (offsetof(%s_row, %s) == %u)", stem, w->members[i].text,
              fields[i].offset);
    print(w, ") ? 1 : -1];\n");
}

static void print_structs(writer *w, bool for_device)
{
    w->for_device = for_device;
    for (uint64_t id = 0; id < w->table_count; id++)
        print_struct(w, w->stems[id].text, w->tables[id].first_field, w->tables[id].field_count,
                     w->tables[id].row_bytes);
}

static void print_device_accessors(writer *w, uint32_t id)
{
    const char *stem = w->stems[id].text;
    uint32_t kind = w->tables[id].kind;
    print_for(w, stem, "\n#ifdef SCB_WRITE_@\n");
    print(w, "kernel void scb_writes_%u(int unused) {}\n", id);
    print_for(w, stem,
              "typedef global @_row *@_pointer;\n"
              "SCB_INLINE void @_set(scb_scene scene, ulong row, @_row value)\n"
              "{ SCB_SET_USER_ROW(scene, @_id, @_row, row, value); }\n"
              "#else\n"
              "typedef global const @_row *@_pointer;\n"
              "#endif\n"
              "SCB_INLINE ulong @_count(scb_scene scene)\n"
              "{ return scb_get_user_table(scene, @_id).row_count; }\n"
              "SCB_INLINE @_row @_get(scb_scene scene, ulong row)\n"
              "{ SCB_GET_USER_ROW(scene, @_id, @_row, row); }\n");
    if (kind == SCB_ROWS_RAGGED || scb_has_run_per_mesh(kind))
        print_for(w, stem,
                  "SCB_INLINE uint @_runs(scb_scene scene)\n"
                  "{ return (uint)scb_get_user_table(scene, @_id).run_count; }\n"
                  "SCB_INLINE scb_user_run @_run(scb_scene scene, uint index)\n"
                  "{ return scb_get_user_run(scene, @_id, index); }\n");
    bool has_corner = kind == SCB_ROWS_PER_VERTEX;
    if (scb_owner_table(kind) != SCB_NONE)
        print(w,
              "SCB_INLINE ulong %s_find(scb_scene scene, const scb_hit *hit%s)\n"
              "{ return scb_find_user_row(scene, %s_id, %u, hit, %s); }\n",
              stem, has_corner ? ", uint corner" : "", stem, kind, has_corner ? "corner" : "0");
}

static void print_device_part(writer *w, uint64_t hash)
{
    if (w->has_doubles)
        print(w, "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#else\n"
                 "#error \"these tables hold float64, which this device lacks\"\n#endif\n");
    print_structs(w, true);
    print(w,
          "\n#ifdef SCB_FEATURES\n#ifndef SCB_USER_TABLES_CL\n#include "
          "\"sceneblob/user_tables.cl\"\n#endif\n\n"
          "/* scb_cl_set_scene_args holds the names of these empty kernels against the scene. */\n"
          "kernel void scb_schema_%016" PRIx64 "(int unused) {}\n",
          hash);
    for (uint32_t id = 0; id < w->table_count; id++)
        print_device_accessors(w, id);
    print(w, "#endif\n");
}

static void print_host_part(writer *w)
{
    print(w, "#include <stddef.h>\n#include <stdint.h>\n");
    print_structs(w, false);
    print(w, "\n/* With <sceneblob/tables.h> included first. NULL and 0 if the scene has other "
             "tables. */\n"
             "#ifdef SCB_TABLES_H\n");
    for (uint64_t id = 0; id < w->table_count; id++)
        print_for(
            w, w->stems[id].text,
            "static inline const @_row *@_rows(const scb_scene *scene, uint64_t *count)\n"
            "{ return (const @_row *)scb_get_user_rows(scene, SCB_SCHEMA_HASH, @_id, count); }\n");
    print(w, "#endif\n");
}

static void print_header(writer *w)
{
    uint64_t hash = scb_schema_hash(w->scene);
    print(w,
          "/* Typed tables for C and OpenCL C, made by `sceneblob header`. Do not edit. */\n"
          "#ifndef SCB_SCHEMA_%016" PRIX64 "_H\n#define SCB_SCHEMA_%016" PRIX64 "_H\n\n"
          "#define SCB_SCHEMA_HASH 0x%016" PRIx64 "U\n\n",
          hash, hash, hash);
    for (uint32_t id = 0; id < w->table_count; id++)
        print(w, "enum { %s_id = %u }; /* %s */\n", w->stems[id].text, id,
              scb_rows_kind_name(w->tables[id].kind));
    print(w, "\n#ifdef __OPENCL_VERSION__\n");
    print_device_part(w, hash);
    print(w, "\n#else\n");
    print_host_part(w);
    print(w, "\n#endif\n#endif\n%c", 0);
}

scb_status scb_make_header(const scb_scene *scene, char **out, scb_error *err)
{
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no scene, or no place for the header");
    writer w = {.scene = scene};
    uint64_t field_count;
    w.tables = scb_get_table(scene, SCB_TABLE_USER_TABLES, &w.table_count);
    w.fields = scb_get_table(scene, SCB_TABLE_USER_FIELDS, &field_count);
    w.stems = scb_allocate(w.table_count + 2 * field_count, sizeof *w.stems);
    w.out_of_memory = !w.stems;
    if (w.stems) {
        w.members = w.stems + w.table_count;
        w.records = w.members + field_count;
        name_all(&w);
        print_header(&w);
    }
    free(w.stems);
    scb_dict_free(&w.taken);
    *out = w.out_of_memory ? NULL : w.text.items;
    if (*out)
        return SCB_OK;
    free(w.text.items);
    return scb_fail_memory(err);
}

void scb_free_header(char *header)
{
    free(header);
}
