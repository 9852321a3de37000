/* Gathers the groups of one record. Those of records that give no faces are not parsed. */
#include "import/dxf/dxf.h"

enum { MAX_TRANSPARENCY = 254, ALPHA_BY_BLOCK = 0x01000000, HAS_OWN_ALPHA = 0x02000000 };

/* From 10 on, the AutoCAD colour index has 24 hues in 5 shades, each pure and pale; then greys. */
static uint32_t indexed_colour(uint32_t index)
{
    static const uint32_t named[] = {DXF_BY_BLOCK, 0xff0000, 0xffff00, 0x00ff00, 0x00ffff,
                                     0x0000ff,     0xff00ff, 0xffffff, 0x808080, 0xc0c0c0};
    static const uint32_t greys[] = {0x33, 0x5b, 0x84, 0xad, 0xd6, 0xff};
    static const uint32_t shades[] = {255, 165, 127, 76, 38};
    if (index < 10)
        return named[index];
    if (index >= 250)
        return index < 256 ? greys[index - 250] * 0x010101 : DXF_BY_LAYER;
    uint32_t hue = index / 10 - 1, colour = 0;
    for (uint32_t channel = 0; channel < 3; channel++) {
        /* A channel is full within 4 hues of its own, and fades over the next 4. */
        uint32_t turn = (hue + 24 - 8 * channel) % 24;
        uint32_t distance = turn < 12 ? turn : 24 - turn;
        uint32_t quarters = distance <= 4 ? 4 : distance < 8 ? 8 - distance : 0;
        uint32_t eighths = index % 2 ? 4 + quarters : 2 * quarters;
        colour = colour << 8 | shades[index % 10 / 2] * eighths / 8;
    }
    return colour;
}

static dxf_kind kind_of(text_span type)
{
    static const struct {
        const char *type;
        dxf_kind kind;
    } kinds[] = {{"VERTEX", DXF_VERTEX},  {"3DFACE", DXF_3DFACE}, {"POLYLINE", DXF_POLYLINE},
                 {"INSERT", DXF_INSERT},  {"SOLID", DXF_SOLID},   {"TRACE", DXF_SOLID},
                 {"MESH", DXF_MESH},      {"LAYER", DXF_LAYER},   {"BLOCK", DXF_BLOCK},
                 {"SECTION", DXF_SECTION}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (scan_is(type, kinds[i].type))
            return kinds[i].kind;
    return DXF_OTHER;
}

/* What a record's earlier groups say about its later ones. */
typedef struct progress {
    bool has_true_colour;
    int mesh_list; /* The code that opened a MESH's current list: 92 for vertices, 93 for faces. */
    bool is_unit_next;
    bool is_alpha_next; /* A layer has its transparency in extended data. */
} progress;

static scb_status read_look(dxf *d, dxf_record *record, progress *seen)
{
    int32_t value = 0;
    SCB_TRY(dxf_integer(&d->groups, &value));
    uint32_t bits = (uint32_t)value;
    int code = d->groups.code;
    if (code == 60)
        record->look.is_invisible = value != 0;
    if (code == 67)
        record->is_on_paper = value != 0;
    if (code == 62)
        record->is_off = value < 0;
    if (code == 62 && !seen->has_true_colour)
        record->look.colour = indexed_colour(value < 0 ? -bits : bits);
    if (code == 420) {
        record->look.colour = bits & 0xffffff;
        seen->has_true_colour = true;
    }
    if (code == 440 && bits & ALPHA_BY_BLOCK)
        record->look.transparency = DXF_BY_BLOCK;
    if ((code == 440 || code == 1071) && bits & HAS_OWN_ALPHA)
        record->look.transparency = bits & 255 ? 255 - (bits & 255) : MAX_TRANSPARENCY;
    return SCB_OK;
}

static scb_status read_mesh_group(dxf *d, progress *seen)
{
    int code = d->groups.code;
    if (code >= 92 && code <= 95 && code > seen->mesh_list)
        seen->mesh_list = code;
    if (seen->mesh_list == 92 && code == 10) {
        if (!SCB_RESERVE(&d->points, 1))
            return import_fail_memory(d->context);
        memset(d->points.items[d->points.count++], 0, sizeof *d->points.items);
    }
    if (seen->mesh_list == 92 && (code == 10 || code == 20 || code == 30) && d->points.count > 0)
        return dxf_real(&d->groups, &d->points.items[d->points.count - 1][code / 10 - 1]);
    int32_t value = 0;
    if (code == 90 || code == 91)
        SCB_TRY(dxf_integer(&d->groups, &value));
    if (code == 91 && seen->mesh_list == 0)
        import_leave_out(d->context, "subdivision setting", value > 0);
    if (code == 90 && seen->mesh_list == 93 && !SCB_PUSH(&d->indices, value))
        return import_fail_memory(d->context);
    return SCB_OK;
}

/* The header's variables all belong to the record that opens its section. */
static scb_status read_header_group(dxf *d, progress *seen)
{
    if (d->groups.code == 9)
        seen->is_unit_next = scan_is(d->groups.value, "$INSUNITS");
    return d->groups.code == 70 && seen->is_unit_next ? dxf_integer(&d->groups, &d->unit_code)
                                                      : SCB_OK;
}

static scb_status read_group(dxf *d, dxf_record *record, progress *seen)
{
    const dxf_groups *groups = &d->groups;
    int code = groups->code;
    if (code == 2 && !record->name.at)
        record->name = groups->value;
    if (code == 8)
        record->look.layer = groups->value;
    if (record->kind == DXF_SECTION)
        return read_header_group(d, seen);
    if (code == 1001 && record->kind == DXF_LAYER)
        seen->is_alpha_next = scan_is(groups->value, "AcCmTransparency");
    if (code == 60 || code == 62 || code == 67 || code == 420 || code == 440 ||
        (code == 1071 && seen->is_alpha_next))
        return read_look(d, record, seen);
    if (record->kind == DXF_MESH)
        return read_mesh_group(d, seen);
    if (code >= 10 && code < 40 && code % 10 < 4) {
        record->has_fourth_point |= code % 10 == 3;
        return dxf_real(groups, &record->points[code % 10][code / 10 - 1]);
    }
    if (code >= 39 && code <= 50)
        return dxf_real(groups, &DXF_REAL(record, code));
    if (code >= 70 && code <= 74)
        return dxf_integer(groups, &DXF_INTEGER(record, code));
    if (code == 210 || code == 220 || code == 230)
        return dxf_real(groups, &record->extrusion[code / 10 - 21]);
    return SCB_OK;
}

scb_status dxf_read_record(dxf *d, dxf_record *out)
{
    *out = (dxf_record){.type = d->groups.value,
                        .kind = kind_of(d->groups.value),
                        .look = {.colour = DXF_BY_LAYER, .transparency = DXF_BY_LAYER},
                        .extrusion = {0, 0, 1}};
    DXF_REAL(out, 41) = DXF_REAL(out, 42) = DXF_REAL(out, 43) = 1; /* An insert's scale. */
    if (out->kind != DXF_VERTEX)
        d->points.count = d->indices.count = d->polyfaces.count = 0;
    progress seen = {0};
    for (;;) {
        SCB_TRY(dxf_next_group(&d->groups));
        if (d->groups.code <= 0)
            return SCB_OK;
        if (out->kind != DXF_OTHER)
            SCB_TRY(read_group(d, out, &seen));
    }
}
