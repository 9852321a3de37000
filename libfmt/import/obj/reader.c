/* Wavefront OBJ: follows the statements between the faces, and builds the hierarchy. Each stretch
 * of faces in one group becomes a mesh, so meshes keep the file's order. A group that the file
 * comes back to is a list of its meshes, and an object with several groups a list of those. */
#include "import/obj/mtl.h"
#include "import/obj/obj.h"

#include <ctype.h>

typedef SCB_ARRAY(scb_instance_input) instance_array;

/* The faces of one name within one object. */
typedef struct named_group {
    char *name;
    uint32_t object;
    uint32_t first_piece;
    uint32_t last_piece;
} named_group;

/* A stretch of faces in one group, which becomes a mesh. */
typedef struct piece {
    uint32_t group;
    uint32_t next; /* Of the same group, or SCB_NONE. */
    uint32_t mesh_id;
} piece;

typedef struct reader {
    import_context *context;
    const import_file *file;
    obj_data data;
    mtl_set materials;
    workspace names;
    SCB_ARRAY(char *) objects; /* Their names. `o` always starts a new one. */
    SCB_ARRAY(named_group) groups;
    scb_dict groups_by_name; /* Of the current object. */
    SCB_ARRAY(piece) pieces;
    SCB_ARRAY(obj_run) runs; /* The `mesh` of each is a piece. */
    SCB_ARRAY(obj_smoothing) smooth_runs;
    obj_smoothing smoothing;
    obj_elements points;
    obj_elements lines;
    instance_array round_parts; /* They follow all faces in the scene. */
    instance_array roots;
    instance_array parts;
    instance_array group_parts;
    obj_run current; /* Its mesh is SCB_NONE until the group has a face. */
    text_span group;
    uint32_t first_material;
    uint32_t painted_count;
    bool has_other_elements; /* Points, lines, curves or surfaces. */
} reader;

/* ZBrush lists a mask and a colour for each vertex, as 8 hexadecimal digits, in comments. */
static bool read_polypaint(reader *r, text_span digits)
{
    obj_data *data = &r->data;
    if (!data->colours) {
        data->colours = workspace_allocate(&data->space, data->vertex_count, sizeof *data->colours);
        for (size_t i = 0; data->colours && i < data->vertex_count; i++)
            memcpy(data->colours[i], (float[]){1, 1, 1, 1}, sizeof *data->colours);
    }
    for (; data->colours && scan_length(digits) >= 8 && r->painted_count < data->vertex_count;
         digits.at += 8, r->painted_count++) {
        char text[7] = "";
        memcpy(text, digits.at + 2, 6);
        unsigned long bits = strtoul(text, NULL, 16);
        float *colour = data->colours[r->painted_count];
        for (int channel = 0; channel < 3; channel++)
            colour[channel] = (float)(bits >> (16 - 8 * channel) & 255);
        colour[3] = 255;
    }
    return data->colours;
}

/* The current group's number, or SCB_NONE if memory runs out. */
static uint32_t find_group(reader *r)
{
    char *name = workspace_text(&r->names, r->group.at, scan_length(r->group));
    uint32_t number = name ? scb_dict_get_name(&r->groups_by_name, name) : SCB_NONE;
    if (name && number == SCB_NONE &&
        scb_dict_set_name(&r->groups_by_name, name, (uint32_t)r->groups.count) &&
        SCB_PUSH(&r->groups,
                 (named_group){name, (uint32_t)r->objects.count - 1, SCB_NONE, SCB_NONE}))
        return (uint32_t)r->groups.count - 1;
    workspace_release(&r->names, name);
    return number;
}

/* The piece for the current group's next faces, or SCB_NONE if memory runs out. */
static uint32_t find_piece(reader *r)
{
    uint32_t number = find_group(r);
    uint32_t count = (uint32_t)r->pieces.count;
    if (count > 0 && r->pieces.items[count - 1].group == number)
        return count - 1;
    if (number == SCB_NONE || !SCB_PUSH(&r->pieces, (piece){.group = number, .next = SCB_NONE}))
        return SCB_NONE;
    named_group *group = &r->groups.items[number];
    if (group->first_piece == SCB_NONE)
        group->first_piece = count;
    else
        r->pieces.items[group->last_piece].next = count;
    group->last_piece = count;
    return count;
}

static bool start_smoothing(reader *r, uint32_t face, text_span rest)
{
    obj_smoothing ended = r->smoothing;
    ended.end_face = face;
    text_span word;
    scan_word(&rest, &word);
    int64_t group = scan_is(word, "on");
    parse_integer(word.at, word.end, &group);
    r->smoothing = (obj_smoothing){.first_face = face, .group = (uint32_t)group};
    return ended.group == 0 || ended.first_face == face || SCB_PUSH(&r->smooth_runs, ended);
}

static bool end_run(reader *r, uint32_t face)
{
    obj_run *run = &r->current;
    run->face_count = face - run->first_face;
    if (run->face_count == 0)
        return true;
    if (run->mesh == SCB_NONE)
        run->mesh = find_piece(r);
    if (run->material != SCB_NONE)
        r->materials.materials.items[run->material - r->first_material].used = true;
    bool added = run->mesh != SCB_NONE && SCB_PUSH(&r->runs, *run);
    run->first_face = face;
    return added;
}

static bool start_object(reader *r, text_span name)
{
    r->group = (text_span){name.end, name.end};
    r->current.mesh = SCB_NONE;
    scb_dict_free(&r->groups_by_name);
    r->groups_by_name = (scb_dict){0};
    char *text = workspace_text(&r->names, name.at, scan_length(name));
    return text && SCB_PUSH(&r->objects, text);
}

static bool use_material(reader *r, text_span name)
{
    r->current.material = SCB_NONE;
    if (name.at == name.end || scan_is(name, "(null)"))
        return true;
    size_t known_count = r->materials.materials.count;
    uint32_t number = mtl_find(&r->materials, name);
    if (number == SCB_NONE)
        return false;
    if (number == known_count && r->materials.library_name_count > 0 && !r->materials.lost_library)
        import_warn(r->context, r->file, "material '%s' is not defined",
                    r->materials.materials.items[number].name);
    r->current.material = r->first_material + number;
    return true;
}

static scb_status read_elements(reader *r, const obj_statement *statement, text_span indices,
                                obj_elements *elements)
{
    r->has_other_elements = true;
    if (r->current.material != SCB_NONE)
        r->materials.materials.items[r->current.material - r->first_material].used = true;
    return obj_read_elements(&r->data, r->file, statement, indices, r->current.material, elements);
}

static scb_status add_elements(reader *r, obj_elements *elements)
{
    const char *name = workspace_text(&r->names, r->group.at, scan_length(r->group));
    if (!name)
        return import_fail_memory(r->context);
    name = name[0] ? name : r->objects.items[r->objects.count - 1];
    scb_instance_input part = {.name = name[0] ? name : r->file->stem};
    SCB_TRY(obj_add_elements(&r->data, r->file, part.name, elements, &part.target));
    return SCB_PUSH(&r->round_parts, part) ? SCB_OK : import_fail_memory(r->context);
}

/* At the end of a group. */
static scb_status end_elements(reader *r)
{
    if (r->points.set.vertices.count)
        SCB_TRY(add_elements(r, &r->points));
    return r->lines.set.vertices.count ? add_elements(r, &r->lines) : SCB_OK;
}

static scb_status leave_out(reader *r, text_span word, text_span rest)
{
    r->has_other_elements |= scan_is_one_of(word, "p l curv surf");
    if (scan_is(word, "p")) {
        while (scan_word(&rest, &word) && *word.at != '#')
            import_leave_out(r->context, "point", *word.at != '\\');
    } else if (scan_is(word, "l")) {
        import_leave_out(r->context, "line", 1);
    } else if (scan_is_one_of(word, "curv surf")) {
        import_leave_out(r->context, scan_is(word, "curv") ? "curve" : "free-form surface", 1);
    } else if (!scan_is_one_of(word,
                               "mtllib vp cstype deg bmat step curv2 parm trim hole scrv sp end "
                               "con mg bevel c_interp d_interp lod ctech stech maplib usemap "
                               "shadow_obj trace_obj")) {
        /* A damaged vertex line would shift every later index, so it cannot be skipped. */
        bool damaged = strchr("vVfF", *word.at) &&
                       (scan_length(word) == 1 || !isalpha((unsigned char)word.at[1]));
        if (r->data.vertex_count == 0 || damaged)
            return scan_reject(r->context, r->file, word, "an OBJ statement");
        import_leave_out(r->context, "unknown statement", 1);
    }
    return SCB_OK;
}

static scb_status follow_statement(reader *r, const obj_statement *statement)
{
    text_span rest = statement->line;
    text_span word;
    scan_word(&rest, &word);
    rest = scan_trim(rest);
    bool done = true, has_faces = r->data.polygons.face_count > 0;
    if (scan_is(word, "p") && import_takes_points(r->context, has_faces))
        return read_elements(r, statement, rest, &r->points);
    if (scan_is(word, "l") && import_takes_lines(r->context, has_faces))
        return read_elements(r, statement, rest, &r->lines);
    if (scan_is(word, "o") || scan_is(word, "g"))
        SCB_TRY(end_elements(r));
    if (scan_is(word, "o")) {
        done = end_run(r, statement->face) && start_object(r, rest);
    } else if (scan_is(word, "g")) {
        done = end_run(r, statement->face);
        r->group = rest;
        r->current.mesh = SCB_NONE;
    } else if (scan_is(word, "usemtl")) {
        done = end_run(r, statement->face) && use_material(r, rest);
    } else if (scan_is(word, "s")) {
        done = start_smoothing(r, statement->face, rest);
    } else if (*word.at == '#') {
        done = read_polypaint(r, rest);
    } else {
        return leave_out(r, word, rest);
    }
    return done ? SCB_OK : import_fail_memory(r->context);
}

static scb_status follow_statements(reader *r)
{
    const obj_statement *statements = r->data.statements.items;
    /* A library may be named after its materials are used. */
    for (size_t i = 0; i < r->data.statements.count; i++) {
        text_span line = statements[i].line;
        text_span word;
        if (scan_word(&line, &word) && scan_is(word, "mtllib"))
            SCB_TRY(mtl_read_named(r->context, r->file, line, &r->materials));
    }
    if (r->materials.lost_library && r->materials.materials.count == 0)
        SCB_TRY(mtl_read_namesake(r->context, r->file, &r->materials));
    text_span nothing = {r->file->data, r->file->data};
    if (!start_object(r, nothing))
        return import_fail_memory(r->context);
    for (size_t i = 0; i < r->data.statements.count; i++)
        SCB_TRY(follow_statement(r, &statements[i]));
    if (r->painted_count > 0)
        mesh_decode_colours(&r->data.space, r->data.colours, r->painted_count, 255);
    SCB_TRY(end_elements(r));
    uint32_t face_count = r->data.polygons.face_count;
    bool done = end_run(r, face_count) && start_smoothing(r, face_count, nothing);
    return done ? SCB_OK : import_fail_memory(r->context);
}

/* Places the parts gathered so far. */
static scb_status add_object(reader *r, const char *name)
{
    scb_instance_input *parts = r->parts.items;
    size_t count = r->parts.count;
    r->parts.count = 0;
    if (name[0] && count > 1) {
        uint32_t list = 0;
        SCB_TRY(import_add_list(r->context, name, parts, (uint32_t)count, &list));
        parts[0] = (scb_instance_input){.target = list, .flags = SCB_INSTANCE_OF_LIST};
        count = 1;
    }
    if (name[0])
        parts[0].name = name;
    for (size_t i = 0; i < count; i++)
        if (!SCB_PUSH(&r->roots, parts[i]))
            return import_fail_memory(r->context);
    return SCB_OK;
}

static const char *name_of(const reader *r, const named_group *group)
{
    const char *name = group->name[0] ? group->name : r->objects.items[group->object];
    return name[0] ? name : r->file->stem;
}

static scb_status add_meshes(reader *r)
{
    const obj_run *runs = r->runs.items;
    for (size_t first = 0, end = 1; first < r->runs.count; first = end++) {
        while (end < r->runs.count && runs[end].mesh == runs[first].mesh)
            end++;
        piece *made = &r->pieces.items[runs[first].mesh];
        SCB_TRY(obj_add_mesh(&r->data, name_of(r, &r->groups.items[made->group]), runs + first,
                             end - first, &made->mesh_id));
    }
    return SCB_OK;
}

static scb_status add_group(reader *r, const named_group *group)
{
    instance_array *meshes = &r->group_parts;
    meshes->count = 0;
    for (uint32_t i = group->first_piece; i != SCB_NONE; i = r->pieces.items[i].next)
        if (!SCB_PUSH(meshes, (scb_instance_input){.target = r->pieces.items[i].mesh_id}))
            return import_fail_memory(r->context);
    scb_instance_input part = {.name = name_of(r, group),
                               .target = r->pieces.items[group->first_piece].mesh_id};
    if (meshes->count > 1) {
        part.flags = SCB_INSTANCE_OF_LIST;
        SCB_TRY(import_add_list(r->context, part.name, meshes->items, (uint32_t)meshes->count,
                                &part.target));
    }
    return SCB_PUSH(&r->parts, part) ? SCB_OK : import_fail_memory(r->context);
}

static scb_status add_objects(reader *r)
{
    const named_group *groups = r->groups.items;
    for (size_t i = 0; i < r->groups.count; i++) {
        SCB_TRY(add_group(r, &groups[i]));
        if (i + 1 == r->groups.count || groups[i + 1].object != groups[i].object)
            SCB_TRY(add_object(r, r->objects.items[groups[i].object]));
    }
    return SCB_OK;
}

static scb_status read_obj(reader *r)
{
    if (r->file->size == 0)
        return import_fail(r->context, r->file, "the file is empty");
    SCB_TRY(obj_parse(r->context, r->file, &r->data));
    SCB_TRY(follow_statements(r));
    SCB_TRY(obj_check_end(&r->data, r->file, !r->has_other_elements));
    SCB_TRY(obj_smooth(&r->data, r->smooth_runs.items, r->smooth_runs.count));
    mesh_report_short_faces(r->context, &r->data.polygons);
    if (r->data.polygons.face_count == 0 && r->data.vertex_count > 0 && !r->has_other_elements)
        SCB_TRY(add_elements(r, &r->points));
    SCB_TRY(add_meshes(r));
    workspace_free(&r->data.space);
    SCB_TRY(add_objects(r));
    for (size_t i = 0; i < r->round_parts.count; i++)
        if (!SCB_PUSH(&r->roots, r->round_parts.items[i]))
            return import_fail_memory(r->context);
    SCB_TRY(mtl_add_materials(r->context, &r->materials));
    return mesh_add_scene(r->context, r->file, r->roots.items, r->roots.count);
}

scb_status import_obj(import_context *context, const import_file *file)
{
    reader r = {.context = context,
                .file = file,
                .data.space.context = context,
                .current.material = SCB_NONE,
                .points.set.kind = SCB_MESH_SPHERES,
                .lines.set.kind = SCB_MESH_SEGMENTS,
                .first_material = scb_builder_count(context->builder, SCB_TABLE_MATERIALS)};
    scb_status status = read_obj(&r);
    workspace_free(&r.data.space);
    free(r.data.statements.items);
    mtl_free(&r.materials);
    workspace_free(&r.names);
    free((void *)r.objects.items);
    free(r.groups.items);
    scb_dict_free(&r.groups_by_name);
    free(r.pieces.items);
    free(r.runs.items);
    free(r.smooth_runs.items);
    free(r.group_parts.items);
    obj_free_elements(&r.points);
    obj_free_elements(&r.lines);
    free(r.round_parts.items);
    free(r.roots.items);
    free(r.parts.items);
    return status;
}
