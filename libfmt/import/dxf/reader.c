/* Follows a DXF's sections, and keeps its layers and blocks by name. */
#include "import/dxf/dxf.h"

#include <ctype.h>

enum { LAYER_IS_FROZEN = 1, BLOCK_IS_EXTERNAL = 4, WHITE = 0xffffff };

/* Gives the number of a known name. A new one gets `count`, and *out_name its copy. */
static scb_status find_name(dxf *d, scb_dict *dict, text_span name, size_t count, uint32_t *out,
                            const char **out_name)
{
    size_t length = scan_length(name);
    if (!SCB_RESERVE(&d->key, length + 1))
        return import_fail_memory(d->context);
    for (size_t i = 0; i < length; i++)
        d->key.items[i] = (char)toupper((unsigned char)name.at[i]);
    *out = scb_dict_get(dict, d->key.items, length);
    if (*out != SCB_NONE)
        return SCB_OK;
    *out = (uint32_t)count;
    *out_name = workspace_text(&d->names, length ? name.at : "", length);
    return *out_name && scb_dict_set(dict, d->key.items, length, *out)
               ? SCB_OK
               : import_fail_memory(d->context);
}

scb_status dxf_find_layer(dxf *d, text_span name, uint32_t *out)
{
    size_t length = scan_length(name);
    *out = length > 0 ? d->last_layer : DXF_LAYER_0;
    if (length == 0 || (length == scan_length(d->last_layer_name) &&
                        memcmp(name.at, d->last_layer_name.at, length) == 0))
        return SCB_OK;
    dxf_layer added = {.colour = WHITE};
    SCB_TRY(find_name(d, &d->layers_by_name, name, d->layers.count, out, &added.name));
    d->last_layer_name = name;
    d->last_layer = *out;
    return !added.name || SCB_PUSH(&d->layers, added) ? SCB_OK : import_fail_memory(d->context);
}

scb_status dxf_find_block(dxf *d, text_span name, uint32_t *out)
{
    dxf_block added = {0};
    SCB_TRY(find_name(d, &d->blocks_by_name, name, d->blocks.count, out, &added.name));
    return !added.name || SCB_PUSH(&d->blocks, added) ? SCB_OK : import_fail_memory(d->context);
}

static scb_status define_layer(dxf *d, const dxf_record *record)
{
    uint32_t number = 0;
    SCB_TRY(dxf_find_layer(d, record->name, &number));
    dxf_layer *layer = &d->layers.items[number];
    layer->colour = record->look.colour < DXF_BY_BLOCK ? record->look.colour : WHITE;
    if (record->look.transparency < DXF_BY_BLOCK)
        layer->colour |= record->look.transparency << 24;
    layer->is_off = record->is_off;
    layer->is_frozen = DXF_INTEGER(record, 70) & LAYER_IS_FROZEN;
    return SCB_OK;
}

static scb_status open_block(dxf *d, const dxf_record *record)
{
    SCB_TRY(dxf_find_block(d, record->name, &d->block));
    dxf_block *block = &d->blocks.items[d->block];
    block->is_defined = true;
    memcpy(block->base, record->points[0], sizeof block->base);
    if (DXF_INTEGER(record, 70) & BLOCK_IS_EXTERNAL)
        import_leave_out(d->context, "external reference", 1);
    return SCB_OK;
}

static scb_status read_sections(dxf *d)
{
    bool has_entities = false; /* The current section. */
    bool is_model = false;
    bool is_model_whole = false;
    while (d->groups.code == 0 && !scan_is(d->groups.value, "EOF")) {
        dxf_record record;
        SCB_TRY(dxf_read_record(d, &record));
        if (record.kind == DXF_SECTION) {
            is_model = scan_is(record.name, "ENTITIES");
            has_entities = is_model || scan_is(record.name, "BLOCKS");
            d->block = DXF_MODEL_SPACE;
        } else if (record.kind == DXF_OTHER && scan_is(record.type, "ENDSEC")) {
            is_model_whole |= is_model;
            has_entities = false;
        } else if (record.kind == DXF_LAYER) {
            SCB_TRY(define_layer(d, &record));
        } else if (record.kind == DXF_BLOCK) {
            SCB_TRY(open_block(d, &record));
        } else if (record.kind == DXF_OTHER && scan_is(record.type, "ENDBLK")) {
            d->block = DXF_MODEL_SPACE;
        } else if (has_entities) {
            SCB_TRY(dxf_add_entity(d, &record));
        }
    }
    if (d->groups.code == DXF_END_OF_FILE && (!is_model_whole || has_entities))
        return import_fail(d->context, d->groups.file, "the file ends early (truncated)");
    return SCB_OK;
}

/* By $INSUNITS. The last four are the US survey foot, inch, yard and mile. */
static double metres_per_unit(int32_t code)
{
    static const double lengths[] = {0,
                                     0.0254,
                                     0.3048,
                                     1609.344,
                                     1e-3,
                                     1e-2,
                                     1,
                                     1e3,
                                     2.54e-8,
                                     2.54e-5,
                                     0.9144,
                                     1e-10,
                                     1e-9,
                                     1e-6,
                                     0.1,
                                     10,
                                     100,
                                     1e9,
                                     149597870700,
                                     9.4607304725808e15,
                                     3.085677581491367e16,
                                     1200.0 / 3937,
                                     100.0 / 3937,
                                     3600.0 / 3937,
                                     6336000.0 / 3937};
    return (uint32_t)code < sizeof lengths / sizeof *lengths ? lengths[code] : 0;
}

static text_span span_of(const char *text)
{
    return (text_span){text, text + strlen(text)};
}

static scb_status read_dxf(dxf *d)
{
    if (d->groups.file->size == 0)
        return import_fail(d->context, d->groups.file, "the file is empty");
    SCB_TRY(dxf_find_layer(d, span_of("0"), &(uint32_t){0}));
    SCB_TRY(dxf_find_block(d, span_of("*Model_Space"), &d->block));
    do /* Comments may come first. */
        SCB_TRY(dxf_next_group(&d->groups));
    while (d->groups.code > 0);
    SCB_TRY(read_sections(d));
    import_set_units(d->context, metres_per_unit(d->unit_code), SCB_AXIS_Z);
    return dxf_add_scene(d);
}

static void free_dxf(dxf *d)
{
    for (size_t i = 0; i < d->parts.count; i++) {
        dxf_part *part = &d->parts.items[i];
        free(part->points.items);
        free(part->corners.items);
        free(part->starts.items);
        free(part->groups.items);
    }
    for (size_t i = 0; i < d->blocks.count; i++) {
        free(d->blocks.items[i].parts.items);
        free(d->blocks.items[i].inserts.items);
    }
    void *arrays[] = {d->key.items,    d->layers.items,  d->blocks.items,    d->parts.items,
                      d->points.items, d->indices.items, d->polyfaces.items, d->vertex_cache};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    scb_dict_free(&d->layers_by_name);
    scb_dict_free(&d->blocks_by_name);
    scb_dict_free(&d->parts_by_key);
    workspace_free(&d->names);
}

scb_status import_dxf(import_context *context, const import_file *file)
{
    dxf d = {.context = context,
             .groups = dxf_start_groups(context, file),
             .names.context = context,
             .last_part = SCB_NONE};
    scb_status status = read_dxf(&d);
    free_dxf(&d);
    return status;
}
