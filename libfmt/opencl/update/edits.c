/* Editing materials, textures, cameras and lights. An editable scene owns its image, on the host
 * and on the device, so an edit overwrites both and kernels pay nothing for it. */
#include "builder/input.h"
#include "opencl/update/editable.h"

#include <sceneblob/editing.h>
#include <sceneblob/materials.h>

#include <string.h>

/* A row, with what lies beside it in other tables. */
typedef struct edit {
    scb_cl_scene *gpu;
    uint32_t table;
    uint32_t row;
    const char *what;
    const char *name;
    union {
        uint32_t name;
        scb_material material;
        scb_texture texture;
        scb_camera camera;
        scb_light light;
    } record;
    union side {
        scb_lens lens;
        scb_material_parameter parameters[SCB_PARAMETER_COUNT];
    } side;
} edit;

static scb_status read_row(edit *e, scb_error *err)
{
    static const char *const words[SCB_TABLE_COUNT] = {[SCB_TABLE_MATERIALS] = "material",
                                                       [SCB_TABLE_TEXTURES] = "texture",
                                                       [SCB_TABLE_CAMERAS] = "camera",
                                                       [SCB_TABLE_LIGHTS] = "light"};
    const scb_scene *scene = e->gpu->scene;
    e->what = e->table < SCB_TABLE_COUNT ? words[e->table] : NULL;
    if (!e->what)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "only materials, textures, cameras and lights have parameters");
    const scb_rows *rows = &e->gpu->tables->of[e->table];
    if (e->row >= rows->count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no %s %u", e->what, e->row);
    size_t size = scb_table_stride(e->table);
    memcpy(&e->record, (const char *)rows->items + e->row * size, size);
    e->name = e->table == SCB_TABLE_TEXTURES ? "" : scb_get_name(scene, e->record.name);
    if (e->table == SCB_TABLE_CAMERAS)
        SCB_TRY(scb_get_lens(scene, e->row, &e->side.lens, err));
    for (uint32_t id = 0; e->table == SCB_TABLE_MATERIALS && id < SCB_PARAMETER_COUNT; id++)
        SCB_TRY(scb_get_material_parameter(scene, e->row, id, &e->side.parameters[id], err));
    return SCB_OK;
}

static scb_status refuse(const edit *e, const char *what, const char *fault, scb_error *err)
{
    return scb_fail(err, SCB_ERR_ARGUMENT, "%s %u (\"%s\"): %s %s", e->what, e->row, e->name, what,
                    fault);
}

/* Leaves and programs were made for what the file needs. */
static scb_status check_material(const edit *e, scb_error *err)
{
    const scb_material *material = &e->record.material;
    const scb_cl_editable *editable = e->gpu->editable;
    if (material->alpha_mode == SCB_ALPHA_MASK && !editable->is_mask_in_file[e->row])
        return refuse(e, "an alpha mask", "needs a material that is one in the file", err);
    if (material->flags & SCB_MATERIAL_UNLIT && !(e->gpu->features & SCB_FEATURE_LAYERS))
        return refuse(e, "SCB_MATERIAL_UNLIT", "needs SCB_FEATURE_LAYERS in extra_features", err);
    return SCB_OK;
}

/* The row of a side table that starts with the same `key_bytes` as `side_row`, or SCB_NONE. */
static uint32_t find_side_row(const scb_tables *tables, uint32_t table, const void *side_row,
                              size_t key_bytes)
{
    for (size_t row = 0; row < tables->of[table].count; row++)
        if (memcmp((const char *)tables->of[table].items + row * scb_table_stride(table), side_row,
                   key_bytes) == 0)
            return (uint32_t)row;
    return SCB_NONE;
}

/* Checks that each side row that differs from `before` has a place, or stores it there. */
static scb_status update_side(const edit *e, const union side *before, bool stores, scb_error *err)
{
    bool is_lens = e->table == SCB_TABLE_CAMERAS;
    uint32_t table = is_lens ? SCB_TABLE_LENSES : SCB_TABLE_MATERIAL_PARAMETERS;
    size_t size = scb_table_stride(table);
    for (uint32_t i = 0; i < (is_lens ? 1U : SCB_PARAMETER_COUNT); i++) {
        const char *now = (const char *)&e->side + i * size;
        if (memcmp(now, (const char *)before + i * size, size) == 0)
            continue;
        uint32_t row =
            find_side_row(e->gpu->tables, table, now, (is_lens ? 1 : 2) * sizeof(uint32_t));
        if (row == SCB_NONE)
            return refuse(e, is_lens ? "the lens" : scb_describe_parameter(i)->name,
                          "can change only if the file gives it a value other than the default",
                          err);
        if (stores)
            SCB_TRY(scb_overwrite_rows(e->gpu, table, row, now, 1, err));
    }
    return SCB_OK;
}

static scb_status apply(edit *e, const void *record, const scb_parameters *parameters,
                        scb_error *err)
{
    SCB_TRY(read_row(e, err));
    union side before = e->side;
    if (record) {
        uint32_t name = e->record.name;
        memcpy(&e->record, record, scb_table_stride(e->table));
        if (e->table != SCB_TABLE_TEXTURES)
            e->record.name = name;
    }
    SCB_TRY(scb_check_record(e->gpu->tables, e->table, e->what, e->name, parameters, &e->record,
                             &e->side, err));
    if (e->table == SCB_TABLE_MATERIALS)
        SCB_TRY(check_material(e, err));
    SCB_TRY(update_side(e, &before, false, err));
    SCB_TRY(update_side(e, &before, true, err));
    SCB_TRY(scb_overwrite_rows(e->gpu, e->table, e->row, &e->record, 1, err));
    bool may_be_carried = e->table == SCB_TABLE_CAMERAS || e->table == SCB_TABLE_LIGHTS;
    return e->gpu->pose && may_be_carried ? scb_pose_attachments(e->gpu, e->gpu->pose, err)
                                          : SCB_OK;
}

static scb_status set_row(scb_cl_scene *gpu, uint32_t table, uint32_t row, const void *record,
                          const scb_parameters *parameters, scb_error *err)
{
    if (!record && !parameters)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the record or the parameters are NULL");
    if (!gpu->editable)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "to edit a scene, load it with SCB_CL_LOAD_EDITABLE");
    SCB_TRY(scb_pause_scene(gpu, err));
    edit e = {.gpu = gpu, .table = table, .row = row};
    return scb_resume_scene(gpu, apply(&e, record, parameters, err));
}

scb_status scb_cl_set_material(scb_cl_scene *gpu, uint32_t row, const scb_material *material,
                               scb_error *err)
{
    return set_row(gpu, SCB_TABLE_MATERIALS, row, material, NULL, err);
}

scb_status scb_cl_set_texture(scb_cl_scene *gpu, uint32_t row, const scb_texture *texture,
                              scb_error *err)
{
    return set_row(gpu, SCB_TABLE_TEXTURES, row, texture, NULL, err);
}

scb_status scb_cl_set_camera(scb_cl_scene *gpu, uint32_t row, const scb_camera *camera,
                             scb_error *err)
{
    return set_row(gpu, SCB_TABLE_CAMERAS, row, camera, NULL, err);
}

scb_status scb_cl_set_light(scb_cl_scene *gpu, uint32_t row, const scb_light *light, scb_error *err)
{
    return set_row(gpu, SCB_TABLE_LIGHTS, row, light, NULL, err);
}

scb_status scb_cl_set_parameters(scb_cl_scene *gpu, uint32_t table, uint32_t row,
                                 const scb_parameters *parameters, scb_error *err)
{
    return set_row(gpu, table, row, NULL, parameters, err);
}
