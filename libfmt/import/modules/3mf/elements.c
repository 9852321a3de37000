/* The XML of a package: the core specification, and the materials and production extensions.
 * Writers choose their own prefixes, so names count without them. */
#include "import/modules/3mf/package.h"
#include "import/text/scan_numbers.h"

/* Of <model>, <resources> and what those hold. */
enum { RESOURCE_DEPTH = 3 };

/* These two are loops, because calls cost more than names of a few letters. */
static const char *local_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c == ':')
            return c + 1;
    return name;
}

static bool is_same(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static const char *after_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

const char *text_of(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (is_same(local_name(attributes[0]), name))
            return after_spaces(attributes[1]);
    return "";
}

uint32_t index_of(const package *p, const char **attributes, const char *name)
{
    const char *text = text_of(attributes, name);
    if (!text[0])
        return SCB_NONE;
    int64_t value = 0;
    const char *end = parse_integer(text, text + strlen(text), &value);
    if (!end || *after_spaces(end) || value < 0 || value >= SCB_NONE)
        refuse(p, "%s is \"%.40s\", which is no index", name, text);
    return (uint32_t)value;
}

static void read_numbers(package *p, const char **attributes, const char *name, double *out,
                         int count, bool *needs_double)
{
    const char *text = text_of(attributes, name), *at = text, *end = text + strlen(text);
    for (int i = 0; i < count && at; i++) {
        at = scan_coordinate(at, end, &out[i], needs_double);
        at = at ? after_spaces(at) : NULL;
    }
    if (at != end)
        refuse(p, "%s is \"%.200s\", not %d number%s", name, text, count, count > 1 ? "s" : "");
}

bool parse_colour(const char *text, uint32_t *out)
{
    size_t digits = text[0] == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if (digits != 6 && digits != 8)
        return false;
    uint32_t value = (uint32_t)strtoul(text + 1, NULL, 16);
    *out = digits == 6 ? value << 8 | 0xff : value;
    return true;
}

static uint32_t colour_of(const package *p, const char *text)
{
    uint32_t rgba = 0;
    if (!parse_colour(text, &rgba))
        refuse(p, "\"%.40s\" is no colour", text);
    return rgba;
}

static void read_unit(package *p, const char *unit)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {{"", 1e-3},       {"micron", 1e-6}, {"millimeter", 1e-3}, {"centimeter", 1e-2},
                 {"inch", 0.0254}, {"foot", 0.3048}, {"meter", 1}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0) {
            p->parts.items[p->part].metres_per_unit = units[i].metres;
            return;
        }
    refuse(p, "\"%.40s\" is no unit", unit);
}

static component read_component(package *p, const char **attributes)
{
    const char *path = text_of(attributes, "path");
    const char *printable = text_of(attributes, "printable");
    component read = {.part = path[0] ? part_number(p, path) : p->part,
                      .object = index_of(p, attributes, "objectid"),
                      .is_printed = !is_same(printable, "0") && !is_same(printable, "false")};
    double given[12] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    if (text_of(attributes, "transform")[0])
        read_numbers(p, attributes, "transform", given, 12, &(bool){false});
    for (int i = 0; i < 12; i++)
        read.columns[i + i / 3] = given[i];
    return read;
}

/* Bambu Studio and PrusaSlicer have the same code under different names. */
static void read_paint(package *p, const char **attributes)
{
    const char *code = text_of(attributes, "paint_color");
    code = code[0] ? code : text_of(attributes, "mmu_segmentation");
    if (!code[0])
        return;
    mesh *m = &p->open->mesh;
    size_t size_bytes = strlen(code) + 1;
    extend_indices(&m->paint, m->corners.count / 3 - 1);
    helper_check(p->paint.count < SCB_NONE && SCB_PUSH(&m->paint, (uint32_t)p->paint.count) &&
                 SCB_RESERVE(&p->paint, size_bytes));
    memcpy(p->paint.items + p->paint.count, code, size_bytes);
    p->paint.count += size_bytes;
}

static void read_triangle(package *p, const char **attributes)
{
    static const char *const corners[] = {"v1", "v2", "v3"}, *const indices[] = {"p1", "p2", "p3"};
    resource *object = p->open;
    mesh *m = &object->mesh;
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = index_of(p, attributes, corners[i]);
        if (vertex >= m->points.count / 3)
            refuse(p, "a triangle's %s is not one of the %zu vertices", corners[i],
                   m->points.count / 3);
        helper_check(SCB_PUSH(&m->corners, vertex));
    }
    uint32_t group = SCB_NONE, chosen[3] = {object->index, object->index, object->index};
    /* Most triangles have only their three corners. */
    if (attributes[6]) {
        group = index_of(p, attributes, "pid");
        for (int i = 0; i < 3; i++) {
            uint32_t index = index_of(p, attributes, indices[i]);
            chosen[i] = index == SCB_NONE ? chosen[0] : index;
        }
        read_paint(p, attributes);
    }
    if (group != SCB_NONE || object->group != SCB_NONE)
        apply_properties(p, group == SCB_NONE ? object->group : group, chosen);
}

static void read_setting_value(void *user, const char *text, int length)
{
    package *p = user;
    const char *at = skip_space(text, text + length);
    if (at == text + length)
        return;
    XML_SetCharacterDataHandler(p->parser, NULL);
    if (p->setting == PRINTED)
        helper_leave_out("extruder colour", *at >= '1' && *at <= '9');
    else if (*at == 'T' || *at == 't')
        p->open->role = p->setting;
}

/* Cura's settings lie in the object. Its colours do not, so a second extruder is only reported. */
static void open_setting(package *p, const char *name)
{
    static const struct {
        const char *name;
        role role;
    } known[] = {{"anti_overhang_mesh", MODIFIER},
                 {"cutting_mesh", MODIFIER},
                 {"infill_mesh", MODIFIER},
                 {"support_mesh", SUPPORT},
                 {"extruder_nr", PRINTED}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (is_same(local_name(name), known[i].name)) {
            p->setting = known[i].role;
            XML_SetCharacterDataHandler(p->parser, read_setting_value);
        }
}

static void read_object_member(package *p, const char *name, const char **attributes)
{
    mesh *m = &p->open->mesh;
    if (strcmp(name, "triangle") == 0) {
        read_triangle(p, attributes);
    } else if (strcmp(name, "vertex") == 0) {
        helper_check(SCB_RESERVE(&m->points, 3));
        for (int k = 0; k < 3; k++)
            read_numbers(p, attributes, (char[]){"xyz"[k], 0}, &m->points.items[m->points.count++],
                         1, &m->needs_double);
    } else if (strcmp(name, "component") == 0) {
        helper_check(SCB_PUSH(&p->components, read_component(p, attributes)));
        p->open->count++;
    } else if (strcmp(name, "metadata") == 0 || strcmp(name, "setting") == 0) {
        open_setting(p, text_of(attributes, name[0] == 'm' ? "name" : "key"));
    } else if (strcmp(name, "beamlattice") == 0) {
        helper_leave_out("beam lattice", 1);
    } else if (strcmp(name, "displacementmesh") == 0) {
        helper_leave_out("displacement", 1);
    } else if (strcmp(name, "booleanshape") == 0 || strcmp(name, "levelset") == 0) {
        helper_leave_out("computed shape", 1);
    }
}

/* Of a list such as "3 7". */
static uint32_t first_of(const char **attributes, const char *name)
{
    return (uint32_t)strtoul(text_of(attributes, name), NULL, 10);
}

static void read_property(package *p, const char **attributes)
{
    property read = {.material = SCB_NONE};
    double uv[2] = {0, 0};
    switch (p->open->kind) {
    case BASES:
        read.name = helper_copy(text_of(attributes, "name"));
        read.rgba = colour_of(p, text_of(attributes, "displaycolor"));
        break;
    case COLOURS:
        read.rgba = colour_of(p, text_of(attributes, "color"));
        break;
    case COORDINATES:
        read_numbers(p, attributes, "u", &uv[0], 1, &(bool){false});
        read_numbers(p, attributes, "v", &uv[1], 1, &(bool){false});
        read.uv[0] = (float)uv[0];
        read.uv[1] = (float)uv[1];
        break;
    case LAYERS:
        read.rgba = first_of(attributes, "pindices");
        break;
    default:
        return;
    }
    helper_check(SCB_PUSH(&p->properties, read));
    p->open->count++;
}

static const char *wrap_of(const char *style)
{
    if (strcmp(style, "mirror") == 0)
        return "mirror";
    if (strcmp(style, "clamp") == 0)
        return "clamp";
    return strcmp(style, "none") == 0 ? "black" : "repeat";
}

static void open_resource(package *p, const char *name, const char **attributes)
{
    static const char *const kinds[] = {
        [OBJECT] = "object",     [BASES] = "basematerials",        [COLOURS] = "colorgroup",
        [TEXTURE] = "texture2d", [COORDINATES] = "texture2dgroup", [LAYERS] = "multiproperties"};
    resource_kind kind = OTHER;
    for (resource_kind each = OBJECT; each <= LAYERS; each++)
        kind = strcmp(name, kinds[each]) == 0 ? each : kind;
    resource opened = {.kind = kind,
                       .name = helper_copy(text_of(attributes, kind == TEXTURE ? "path" : "name")),
                       .first = kind == OBJECT ? p->components.count : p->properties.count,
                       .material = SCB_NONE,
                       .group = kind == OBJECT
                                    ? index_of(p, attributes, "pid")
                                    : first_of(attributes, kind == LAYERS ? "pids" : "texid"),
                       .index = first_of(attributes, "pindex"),
                       .wrap = {wrap_of(text_of(attributes, "tilestyleu")),
                                wrap_of(text_of(attributes, "tilestylev"))},
                       .is_nearest = strcmp(text_of(attributes, "filter"), "nearest") == 0,
                       /* The specification keeps objects of this type out of the print. */
                       .is_hidden = strcmp(text_of(attributes, "type"), "other") == 0};
    uint32_t key[] = {p->part, index_of(p, attributes, "id")};
    if (key[1] != SCB_NONE && find_resource(p, key[0], key[1]))
        refuse(p, "two resources have the id %u", key[1]);
    helper_check(
        scb_dict_set(&p->resource_numbers, key, sizeof key, (uint32_t)p->resources.count) &&
        SCB_PUSH(&p->resources, opened));
    p->open = &p->resources.items[p->resources.count - 1];
    scb_dict_free(&p->mesh_materials);
    p->mesh_materials = (scb_dict){0};
    helper_leave_out("layered colour", kind == LAYERS && strchr(text_of(attributes, "pids"), ' '));
    helper_leave_out("mixed material", strcmp(name, "compositematerials") == 0);
    helper_leave_out("display property set", scb_ends_with(name, "displayproperties"));
}

void start_element(void *user, const char *element, const char **attributes)
{
    package *p = user;
    const char *name = local_name(element);
    p->depth++;
    if (p->open && p->open->kind == OBJECT) {
        read_object_member(p, name, attributes);
    } else if (p->open) {
        read_property(p, attributes);
    } else if (strcmp(name, "item") == 0) {
        /* Only the root's build counts. */
        if (p->part == ROOT_PART)
            helper_check(SCB_PUSH(&p->items, read_component(p, attributes)));
    } else if (p->depth == RESOURCE_DEPTH) {
        open_resource(p, name, attributes);
    } else if (strcmp(name, "model") == 0) {
        read_unit(p, text_of(attributes, "unit"));
    } else if (scb_ends_with(text_of(attributes, "Type"), "/3dmodel")) {
        part_number(p, text_of(attributes, "Target"));
    }
}

void end_element(void *user, const char *element)
{
    (void)element;
    package *p = user;
    XML_SetCharacterDataHandler(p->parser, NULL);
    if (p->depth-- == RESOURCE_DEPTH)
        p->open = NULL;
}
