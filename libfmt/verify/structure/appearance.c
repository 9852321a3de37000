/* Materials, textures, images, cameras, lights and emitters (spec/appearance.md). */
#include "container/descent.h"
#include "verify/structure/rules.h"

enum { MAX_IMAGE_SIDE = 1 << 16, FLOAT_TEXEL_WORDS = 4 };

static scb_status check_material(const scb_row_ref *at, const void *row)
{
    const scb_material *material = row;
    SCB_TRY(scb_check_name(at, material->name));
    SCB_TRY(scb_check_choice(at, "MAT-1", "alpha_mode", material->alpha_mode, SCB_ALPHA_BLEND));
    for (int map = 0; map < SCB_MAP_COUNT; map++)
        SCB_TRY(scb_check_optional(at, "MAT-2", "a texture", material->textures[map],
                                   SCB_TABLE_TEXTURES));
    return SCB_OK;
}

static scb_status check_texture(const scb_row_ref *at, const void *row)
{
    const scb_texture *texture = row;
    SCB_TRY(scb_check_reference(at, "TEX-1", "image", texture->image, SCB_TABLE_IMAGES));
    SCB_TRY(scb_check_choice(at, "TEX-2", "uv_set", texture->uv_set, 1));
    SCB_TRY(scb_check_choice(at, "TEX-2", "wrap[0]", texture->wrap[0], SCB_WRAP_MIRROR));
    SCB_TRY(scb_check_choice(at, "TEX-2", "wrap[1]", texture->wrap[1], SCB_WRAP_MIRROR));
    return scb_check_choice(at, "TEX-2", "filter", texture->filter, SCB_FILTER_NEAREST);
}

static scb_status check_image(const scb_row_ref *at, const void *row)
{
    const scb_image *image = row;
    SCB_TRY(scb_check_name(at, image->name));
    SCB_TRY(scb_check_choice(at, "IMG-1", "format", image->format, SCB_TEXELS_RGBA32F));
    uint32_t width = image->width;
    uint32_t height = image->height;
    if (width - 1 >= MAX_IMAGE_SIDE || height - 1 >= MAX_IMAGE_SIDE || image->level_count == 0 ||
        image->level_count > 32 - (uint32_t)__builtin_clz(width | height))
        return scb_fail_row(at, "IMG-2", "%u x %u texels in %u levels are not allowed", width,
                            height, image->level_count);
    uint64_t texel_count = 0;
    for (uint32_t level = 0; level < image->level_count; level++) {
        texel_count += (uint64_t)width * height;
        width = width > 1 ? width / 2 : 1;
        height = height > 1 ? height / 2 : 1;
    }
    uint32_t texel_words = image->format == SCB_TEXELS_RGBA32F ? FLOAT_TEXEL_WORDS : 1;
    return scb_check_range(at, "IMG-3", image->first_word, texel_count * texel_words,
                           SCB_TABLE_TEXELS);
}

static scb_status check_camera(const scb_row_ref *at, const void *row)
{
    const scb_camera *camera = row;
    SCB_TRY(scb_check_name(at, camera->name));
    return scb_check_choice(at, "CAM-1", "kind", camera->kind, SCB_CAMERA_ORTHOGRAPHIC);
}

static scb_status check_light(const scb_row_ref *at, const void *row)
{
    const scb_light *light = row;
    SCB_TRY(scb_check_name(at, light->name));
    SCB_TRY(scb_check_choice(at, "LIT-1", "kind", light->kind, SCB_LIGHT_ENVIRONMENT));
    return scb_check_optional(at, "LIT-2", "image", light->image, SCB_TABLE_IMAGES);
}

static scb_run emitters_of(const void *row)
{
    const scb_scene_record *scene = row;
    return (scb_run){scene->first_emitter, scene->emitter_count, scene->emitter_count, 0};
}

scb_status scb_check_appearance(const scb_tables *tables, scb_runs *emitters, scb_error *err)
{
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_MATERIALS, check_material, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_TEXTURES, check_texture, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_IMAGES, check_image, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_CAMERAS, check_camera, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_LIGHTS, check_light, err));
    return scb_gather_runs(tables, SCB_TABLE_SCENES, emitters_of, false, "SCN-3", emitters, err);
}

scb_status scb_check_emitters(const scb_tables *tables, const scb_run *run,
                              const scb_row_batch *rows, scb_error *err)
{
    const scb_scene_record *scenes = scb_rows_of(tables, SCB_TABLE_SCENES);
    const scb_mesh *meshes = scb_rows_of(tables, SCB_TABLE_MESHES);
    uint32_t placement = SCB_NONE;
    uint32_t mesh = SCB_NONE;
    for (uint32_t i = 0; i < rows->count; i++) {
        const scb_row_ref at = {tables, SCB_TABLE_EMITTERS, rows->first_row + i, err};
        scb_emitter emitter = ((const scb_emitter *)rows->rows)[i];
        if (emitter.placement != placement) {
            placement = emitter.placement;
            mesh = scb_placed_mesh(tables, scenes[run->owner].list, placement);
        }
        if (mesh == SCB_NONE || emitter.triangle >= meshes[mesh].triangle_count)
            return scb_fail_row(&at, "EMI-1", "scene %u has no triangle %u at placement %u",
                                run->owner, emitter.triangle, placement);
        if (emitter.alias >= run->limit)
            return scb_check_choice(&at, "EMI-2", "alias", emitter.alias, run->limit - 1);
    }
    return SCB_OK;
}
