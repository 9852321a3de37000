#include "import/fbx/fbx.h"

enum { FREE_WORK = 1 << 22, WORK_PER_BYTE = 256 };

import_reader import_fbx;

scb_status fbx_charge(fbx_reader *r, uint64_t work)
{
    if (work > r->work_left)
        return import_fail_as(r->context, SCB_ERR_LIMIT, r->file,
                              "its shared parts expand past the limit of %d items plus %d for "
                              "each byte",
                              FREE_WORK, WORK_PER_BYTE);
    r->work_left -= work;
    return SCB_OK;
}

static bool mentions(text_span text, const char *word)
{
    return text.at && memmem(text.at, scan_length(text), word, strlen(word));
}

static void identify_writer(fbx_reader *r)
{
    static const char blender[] = "Blender (stable FBX IO) - ";
    const fbx_document *d = &r->graph.document;
    const fbx_record *header = fbx_child(d->records.items, "FBXHeaderExtension");
    text_span creator = fbx_child_value(d, header, "Creator").text;
    double version = 0;
    if (fbx_starts_with(creator, blender))
        parse_double(creator.at + strlen(blender), creator.end, &version);
    r->has_principled_materials = version >= 2.8;
    if (mentions(creator, "Blender") ||
        mentions(fbx_child_value(d, d->records.items, "Creator").text, "Blender"))
        r->writer = FBX_BY_BLENDER;
    /* Version 6 has these among its objects, and with one value fewer. */
    const fbx_record *facts = fbx_child(fbx_child(header, "SceneInfo"), "Properties70");
    size_t place = facts ? 4 : 3;
    if (!facts)
        facts = fbx_child(fbx_child(fbx_child(d->records.items, "Objects"), "SceneInfo"),
                          "Properties60");
    FBX_EACH_CHILD (fact, facts) {
        if (!fbx_is(fbx_value_at(d, fact, 0).text, "Original|ApplicationName"))
            continue;
        if (mentions(fbx_value_at(d, fact, place).text, "3ds Max"))
            r->writer = FBX_BY_MAX;
        r->is_by_maya = mentions(fbx_value_at(d, fact, place).text, "Maya");
    }
}

static void read_units(fbx_reader *r)
{
    const fbx_graph *g = &r->graph;
    const fbx_object *settings = g->objects.items[0];
    double centimetres = fbx_number(g, settings, "UnitScaleFactor", 0);
    double axis = fbx_number(g, settings, "UpAxis", -1);
    bool is_stated = axis == 0 || axis == 1 || axis == 2;
    bool is_negative = fbx_number(g, settings, "UpAxisSign", 1) < 0;
    uint32_t up = is_stated ? (uint32_t)axis : 1;
    r->up[up] = is_negative ? -1 : 1;
    r->metres_per_unit = centimetres > 0 && isfinite(centimetres) ? centimetres / 100 : 0.01;
    import_set_units(r->context, centimetres / 100,
                     is_stated ? (is_negative ? SCB_AXIS_MINUS_X : SCB_AXIS_X) + up : 0);
}

static void report_constraints(fbx_reader *r)
{
    for (size_t i = 0; i < r->graph.objects.count; i++)
        if (r->graph.objects.items[i]->kind == FBX_CONSTRAINT)
            import_leave_out(r->context, "constraint", 1);
}

static scb_status read_scene(fbx_reader *r)
{
    SCB_TRY(fbx_read_graph(&r->graph));
    identify_writer(r);
    read_units(r);
    SCB_TRY(fbx_read_nodes(r));
    SCB_TRY(fbx_link_face_textures(r));
    SCB_TRY(fbx_add_materials(r));
    SCB_TRY(fbx_read_meshes(r));
    SCB_TRY(fbx_sample_clips(r));
    SCB_TRY(fbx_finish_meshes(r));
    report_constraints(r);
    SCB_TRY(fbx_add_scene(r));
    return fbx_add_clips(r);
}

scb_status import_fbx(import_context *context, const import_file *file)
{
    fbx_reader r = {
        .graph = {.document = {.context = context, .file = file}, .space.context = context},
        .context = context,
        .file = file,
        .work_left = FREE_WORK + (uint64_t)WORK_PER_BYTE * file->size};
    scb_status status = read_scene(&r);
    for (size_t i = 0; i < r.meshes.count; i++) {
        workspace_free(&r.meshes.items[i].body.space);
        free(r.meshes.items[i].ids.items);
        free(r.meshes.items[i].targets.items);
    }
    free(r.samples.items);
    free(r.meshes.items);
    free(r.nodes.items);
    scb_dict_free(&r.dressed_meshes);
    scb_dict_free(&r.videos);
    fbx_free_graph(&r.graph);
    return status;
}
