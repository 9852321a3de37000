/* Images and emitters (spec/appearance.md). */
#include "container/descent.h"
#include "texels/texels.h"
#include "verify/structure/rules.h"

static scb_status check_image(const scb_row_ref *at, const void *row)
{
    const scb_image *image = row;
    uint32_t width = image->width;
    uint32_t height = image->height;
    if (width == 0 || width > SCB_MAX_IMAGE_SIDE || height == 0 || height > SCB_MAX_IMAGE_SIDE ||
        image->level_count == 0 || image->level_count > scb_full_level_count(width, height))
        return scb_fail_row(at, "IMG-2", "%u x %u texels in %u levels are not allowed", width,
                            height, image->level_count);
    if (image->first_word % scb_word_alignment(image->format) != 0)
        return scb_fail_row(at, "IMG-4", "its blocks do not start at a multiple of 4 words");
    uint64_t word_count = 0;
    scb_level level = {NULL, image->format, width, height};
    for (uint32_t i = 0; i < image->level_count; i++, level = scb_halved(&level))
        word_count += scb_words_of(&level);
    return scb_check_range(at, "IMG-3", image->first_word, word_count, SCB_TABLE_TEXELS);
}

static scb_run emitters_of(const void *row)
{
    const scb_scene_record *scene = row;
    return (scb_run){scene->first_emitter, scene->emitter_count, scene->emitter_count, 0};
}

scb_status scb_check_appearance(const scb_tables *tables, scb_runs *emitters, scb_error *err)
{
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_IMAGES, check_image, err));
    return scb_gather_runs(tables, SCB_TABLE_SCENES, emitters_of, false, "SCN-3", emitters, err);
}

scb_status scb_check_emitters(const scb_tables *tables, const scb_run *run,
                              const scb_row_batch *rows, scb_error *err)
{
    const scb_mesh *meshes = tables->meshes.items;
    uint32_t root = tables->scenes.items[run->owner].list;
    uint32_t placement = SCB_NONE;
    uint32_t mesh = SCB_NONE;
    for (uint32_t i = 0; i < rows->count; i++) {
        const scb_row_ref at = {tables, SCB_TABLE_EMITTERS, rows->first_row + i, err};
        scb_emitter emitter = ((const scb_emitter *)rows->rows)[i];
        if (emitter.placement != placement) {
            placement = emitter.placement;
            mesh = scb_placed_mesh(tables, root, placement);
        }
        if (mesh == SCB_NONE || emitter.triangle >= meshes[mesh].triangle_count)
            return scb_fail_row(&at, "EMI-1", "scene %u has no triangle %u at placement %u",
                                run->owner, emitter.triangle, placement);
        if (emitter.alias >= run->limit)
            return scb_fail_row(&at, "EMI-2", "alias is %u, but its scene has %u emitters",
                                emitter.alias, run->limit);
    }
    return SCB_OK;
}
