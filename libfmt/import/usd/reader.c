/* Reads USD layers and packages. */
#include "import/usd/usd.h"

#include <inttypes.h>

static scb_status make_scene(usd_reader *reader)
{
    import_context *context = reader->context;
    const usd_prim *root = &reader->prims.items[reader->prims.count - 1];
    reader->up_axis = usd_says(reader, root, "upAxis", "Z") ? SCB_AXIS_Z : SCB_AXIS_Y;
    SCB_TRY(images_create(context, &reader->images));
    for (size_t i = 0; i < reader->prims.count; i++)
        SCB_TRY(usd_place(reader, &reader->prims.items[i]));
    for (size_t i = 0; i < reader->materials.count; i++) {
        const usd_material *material = &reader->materials.items[i];
        SCB_TRY(
            import_add_material(context, reader->images, material->name, &material->whole, NULL));
    }
    SCB_TRY(usd_add_clip(reader));
    if (reader->subdivision_count > 0)
        import_note(context, reader->file,
                    "subdivision surfaces stay their control meshes (%" PRIu64 " of them)",
                    reader->subdivision_count);
    import_set_units(context, usd_number(reader, root, "metersPerUnit", 0), reader->up_axis);
    if (!(root->placed.flags & SCB_INSTANCE_OF_LIST))
        return mesh_add_scene(context, reader->file, NULL, 0);
    return import_add_scene(context, reader->file->stem, root->placed.target, true);
}

static scb_status replay(usd_reader *reader, helper_transcript *transcript,
                         const helper_program *program)
{
    for (helper_record record; helper_next_record(transcript, &record);) {
        if (record.kind == HELPER_FAILURE)
            return helper_fail(transcript, program, record.parts[0].data);
        SCB_TRY(usd_read_record(reader, &record));
    }
    return reader->prims.count > 0 ? make_scene(reader) : helper_fail(transcript, program, "");
}

scb_status usd_replay(helper_transcript *transcript, const helper_program *program)
{
    import_context *context = transcript->context;
    usd_reader reader = {
        .context = context,
        .file = transcript->file,
        .first_material = scb_builder_count(context->builder, SCB_TABLE_MATERIALS),
        .deformer_work_left = USD_FREE_WORK + (uint64_t)USD_WORK_PER_BYTE * transcript->size_bytes,
    };
    scb_status status = replay(&reader, transcript, program);
    images_destroy(reader.images);
    free(reader.prims.items);
    free(reader.properties.items);
    free(reader.tiles.items);
    free(reader.moving.items);
    for (size_t i = 0; i < reader.deformed.count; i++)
        workspace_free(&reader.deformed.items[i].body.space);
    free(reader.deformed.items);
    free(reader.surfaces.items);
    free(reader.materials.items);
    scb_dict_free(&reader.packaged);
    scb_dict_free(&reader.known_materials);
    return status;
}

scb_status usd_read_with(import_context *context, const import_file *file,
                         const helper_program *program)
{
    helper_transcript transcript = {0};
    SCB_TRY(helper_run(context, file, program, &transcript));
    scb_status status = usd_replay(&transcript, program);
    helper_transcript_free(&transcript);
    return status;
}

scb_status import_usd(import_context *context, const import_file *file)
{
    static const char *const settings[] = {
        /* A studio's resolvers would fetch what a scene names, past the rule for named files. */
        "PXR_AR_DISABLE_PLUGIN_URI_RESOLVERS=1", "PXR_AR_DISABLE_PLUGIN_RESOLVER=0", NULL};
    static const helper_program openusd = {
        "usd-helper", "OpenUSD", "openusd (from conda-forge; give make its folder as USD_PREFIX)",
        "USD", settings};
    return usd_read_with(context, file, &openusd);
}
