/* Reads pbrt-v3 and pbrt-v4 scenes: runs each directive, then finishes what was put off. */
#include "import/pbrt/appearance.h"
#include "import/pbrt/geometry.h"

#include <stdio.h>

static scb_status run_directives(pbrt_reader *reader);

static scb_status include_file(pbrt_reader *reader)
{
    return pbrt_enter_file(&reader->lexer, false);
}

/* Unlike an included file, an imported one leaves the graphics state as it was. */
static scb_status import_file_apart(pbrt_reader *reader)
{
    pbrt_state state = reader->state;
    SCB_TRY(pbrt_enter_file(&reader->lexer, true));
    SCB_TRY(run_directives(reader));
    pbrt_leave_file(&reader->lexer);
    reader->state = state;
    return SCB_OK;
}

/* Settings of the renderer, which a scene does not store. */
static scb_status skip_setting(pbrt_reader *reader)
{
    return pbrt_read_kind(reader, PBRT_NO_TARGET);
}

static scb_status skip_option(pbrt_reader *reader)
{
    return pbrt_read_parameters(&reader->lexer, &reader->parameters);
}

static scb_status skip_medium(pbrt_reader *reader)
{
    import_leave_out(reader->context, "named volume", 1);
    return pbrt_read_kind(reader, PBRT_FOR_MEDIA);
}

static scb_status skip_medium_interface(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    if (pbrt_peek(&reader->lexer) != '"')
        return SCB_OK;
    return pbrt_read_string(&reader->lexer, &reader->parameters.kind);
}

static scb_status colour_space(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->parameters.kind));
    if (!pbrt_is_kind(&reader->parameters, "srgb"))
        import_warn(reader->context, reader->directive.file, "colours in \"%s\" are read as sRGB",
                    reader->parameters.kind);
    return SCB_OK;
}

/* The commonest come first. */
static const struct {
    const char *word;
    pbrt_directive *run;
} directives[] = {
    {"AttributeBegin", pbrt_save_state},
    {"AttributeEnd", pbrt_restore_state},
    {"ObjectInstance", pbrt_object_instance},
    {"Shape", pbrt_shape_directive},
    {"Transform", pbrt_transform},
    {"ConcatTransform", pbrt_concat_transform},
    {"Translate", pbrt_translate},
    {"Rotate", pbrt_rotate},
    {"Scale", pbrt_scale},
    {"NamedMaterial", pbrt_named_material},
    {"Material", pbrt_material_directive},
    {"TransformBegin", pbrt_save_state},
    {"TransformEnd", pbrt_restore_transform},
    {"Accelerator", skip_setting},
    {"ActiveTransform", pbrt_active_transform},
    {"AreaLightSource", pbrt_area_light_source},
    {"Attribute", pbrt_attribute},
    {"Camera", pbrt_camera},
    {"ColorSpace", colour_space},
    {"CoordinateSystem", pbrt_coordinate_system},
    {"CoordSysTransform", pbrt_coord_sys_transform},
    {"Film", pbrt_film},
    {"Identity", pbrt_identity},
    {"Import", import_file_apart},
    {"Include", include_file},
    {"Integrator", skip_setting},
    {"LightSource", pbrt_light_source},
    {"LookAt", pbrt_look_at},
    {"MakeNamedMaterial", pbrt_make_named_material},
    {"MakeNamedMedium", skip_medium},
    {"MediumInterface", skip_medium_interface},
    {"ObjectBegin", pbrt_object_begin},
    {"ObjectEnd", pbrt_object_end},
    {"Option", skip_option},
    {"PixelFilter", skip_setting},
    {"Renderer", skip_setting},
    {"ReverseOrientation", pbrt_reverse_orientation},
    {"Sampler", skip_setting},
    {"SurfaceIntegrator", skip_setting},
    {"Texture", pbrt_texture_directive},
    {"TransformTimes", pbrt_transform_times},
    {"VolumeIntegrator", skip_setting},
    {"WorldBegin", pbrt_world_begin},
    {"WorldEnd", pbrt_world_end},
};

static scb_status run_directive(pbrt_reader *reader)
{
    pbrt_parameters_free(&reader->parameters);
    free(reader->name);
    reader->name = NULL;
    for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
        if (pbrt_is_word(&reader->directive, directives[i].word))
            return directives[i].run(reader);
    return pbrt_fail_expected(&reader->lexer, &reader->directive, "a pbrt directive");
}

static scb_status run_directives(pbrt_reader *reader)
{
    for (;;) {
        SCB_TRY(pbrt_next_directive(&reader->lexer, &reader->directive));
        if (reader->directive.kind == PBRT_END)
            return SCB_OK;
        if (reader->world_ended)
            return PBRT_FAIL(reader, "text follows WorldEnd; a file may hold only one world");
        SCB_TRY(run_directive(reader));
    }
}

static scb_status read_scene(pbrt_reader *reader)
{
    if (pbrt_peek(&reader->lexer) == EOF)
        return import_fail(reader->context, reader->file, "the file holds no pbrt directive");
    SCB_TRY(images_create(reader->context, &reader->images));
    SCB_TRY(run_directives(reader));
    /* pbrt-v3 forgives blocks that are open at WorldEnd. */
    if (reader->stack.count > 0 && !reader->world_ended)
        return PBRT_FAIL(reader, "the file ends early (truncated), inside an AttributeBegin, "
                                 "TransformBegin or ObjectBegin");
    SCB_TRY(pbrt_finish_materials(reader));
    SCB_TRY(pbrt_finish_strands(reader));
    SCB_TRY(pbrt_finish_quadrics(reader));
    SCB_TRY(pbrt_finish_objects(reader));
    SCB_TRY(pbrt_finish_lights(reader));
    SCB_TRY(pbrt_finish_camera(reader));
    return import_add_scene(reader->context, reader->file->stem, reader->world.list, true);
}

scb_status import_pbrt(import_context *context, const import_file *file)
{
    pbrt_reader reader = {
        .context = context,
        .file = file,
        .space.context = context,
        .state = {.transform = SCB_IDENTITY, .material = SCB_NONE},
        .open_object = SCB_NONE,
    };
    pbrt_lexer_start(&reader.lexer, context, file);
    scb_status status = read_scene(&reader);
    pbrt_reader_free(&reader);
    return status;
}
