/* Making a loaded scene's own copy of the file, and overwriting its rows and texels. */
#include "opencl/update/editable.h"

#include "builder/state.h"
#include "opencl/memory/regions.h"
#include "opencl/update/update.h"
#include "scene/image.h"
#include "scene/rewrite.h"

#include <sceneblob/editing.h>
#include <sceneblob/texels.h>

#include <string.h>

static uint32_t level_side(uint32_t side, uint32_t level)
{
    return side >> level ? side >> level : 1;
}

static uint64_t level_words(const scb_image *image, uint32_t level)
{
    return scb_level_bytes(image->format, level_side(image->width, level),
                           level_side(image->height, level)) /
           sizeof(uint32_t);
}

/* Appends all levels of an image to `texels` as RGBA, and makes the record say so. */
static scb_status widen_image(const scb_tables *old, scb_image *image, scb_rows *texels,
                              scb_error *err)
{
    scb_image stored = *image;
    const uint32_t *from = old->texels.items + stored.first_word;
    image->format = scb_plain_format(stored.format);
    image->first_word = texels->count;
    for (uint32_t level = 0; level < stored.level_count; from += level_words(&stored, level++)) {
        void *to = scb_append(texels, level_words(image, level), sizeof(uint32_t));
        if (!to)
            return scb_fail_memory(err);
        SCB_TRY(scb_decode_texels(stored.format, level_side(stored.width, level),
                                  level_side(stored.height, level), from, to, 0, err));
    }
    return SCB_OK;
}

static scb_status copy_with_plain_texels(const scb_scene *scene, uint64_t max_bytes,
                                         scb_scene **out, scb_error *err)
{
    const scb_tables *old = scb_scene_tables(scene);
    scb_tables tables = *old;
    tables.of[SCB_TABLE_TEXELS] = (scb_rows){0};
    tables.images.items = scb_allocate(old->images.count, sizeof(scb_image));
    scb_status status = tables.images.items ? SCB_OK : scb_fail_memory(err);
    for (size_t i = 0; status == SCB_OK && i < old->images.count; i++) {
        tables.images.items[i] = old->images.items[i];
        status = widen_image(old, &tables.images.items[i], &tables.of[SCB_TABLE_TEXELS], err);
        if (status == SCB_OK && tables.texels.count > max_bytes / sizeof(uint32_t))
            status = scb_fail(err, SCB_ERR_LIMIT, "as RGBA, the images do not fit on the device");
    }
    if (status == SCB_OK)
        status = scb_copy_scene(scene, &tables, out, err);
    free(tables.images.items);
    free(tables.texels.items);
    return status;
}

scb_status scb_cl_make_editable(scb_cl_scene *gpu, uint32_t flags, scb_error *err)
{
    const scb_tables *tables = scb_scene_tables(gpu->scene);
    scb_cl_editable *editable = gpu->editable =
        calloc(1, sizeof *editable + tables->materials.count);
    if (!editable)
        return scb_fail_memory(err);
    for (size_t i = 0; i < tables->materials.count; i++)
        editable->is_mask_in_file[i] = tables->materials.items[i].alpha_mode == SCB_ALPHA_MASK;
    editable->has_plain_texels = flags & SCB_CL_LOAD_EDITABLE_TEXELS;
    scb_scene *copy;
    SCB_TRY(scb_check(gpu->scene, err));
    SCB_TRY(editable->has_plain_texels
                ? copy_with_plain_texels(gpu->scene, gpu->device.memory_bytes, &copy, err)
                : scb_copy_scene(gpu->scene, tables, &copy, err));
    scb_close(gpu->scene);
    gpu->scene = copy;
    return SCB_OK;
}

scb_status scb_overwrite_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                              const void *rows, uint64_t count, scb_error *err)
{
    uint64_t size = scb_table_stride(table),
             address = gpu->tables->address[table] + first_row * size;
    gpu->has_written = true;
    SCB_TRY(scb_cl_write(gpu, address, rows, count * size, err));
    scb_overwrite_image(gpu->scene, address, rows, count * size);
    return SCB_OK;
}

static scb_status check_texels(const scb_tables *tables, const scb_cl_texels *given, scb_error *err)
{
    if (given->image >= tables->images.count || !given->texels)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no image %u, or no texels for it",
                        given->image);
    const scb_image *image = &tables->images.items[given->image];
    if (given->format != image->format)
        return scb_fail(err, SCB_ERR_ARGUMENT, "image %u has texels of format %u, not %u",
                        given->image, image->format, given->format);
    if ((uint64_t)given->x + given->width > image->width ||
        (uint64_t)given->y + given->height > image->height)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "%u x %u texels at (%u, %u) overrun image %u, which has %u x %u",
                        given->width, given->height, given->x, given->y, given->image, image->width,
                        image->height);
    return SCB_OK;
}

/* The builder makes the smaller levels, so they are those that a file would have. `top` has room
 * for the largest. */
static scb_status paint(scb_cl_scene *gpu, const scb_cl_texels *given, char *top,
                        scb_builder *builder, scb_error *err)
{
    const scb_image *image = &gpu->tables->images.items[given->image];
    size_t size = scb_level_bytes(image->format, 1, 1);
    memcpy(top, gpu->tables->texels.items + image->first_word,
           level_words(image, 0) * sizeof(uint32_t));
    for (size_t row = 0; row < given->height; row++)
        memcpy(top + ((given->y + row) * image->width + given->x) * size,
               (const char *)given->texels + row * given->width * size, given->width * size);
    scb_image_input input = {
        .format = image->format, .width = image->width, .height = image->height, .texels = top};
    SCB_TRY(scb_builder_add_image(builder, &input, NULL, err));
    uint64_t word_count = 0;
    for (uint32_t level = 0; level < image->level_count; level++)
        word_count += level_words(image, level);
    return scb_overwrite_rows(gpu, SCB_TABLE_TEXELS, image->first_word,
                              builder->tables.texels.items, word_count, err);
}

scb_status scb_cl_set_texels(scb_cl_scene *gpu, const scb_cl_texels *texels, scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_GIVEN(texels, "scb_cl_texels", err));
    if (!gpu->editable || !gpu->editable->has_plain_texels)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "to edit texels, load the scene with SCB_CL_LOAD_EDITABLE_TEXELS");
    SCB_TRY(check_texels(gpu->tables, texels, err));
    SCB_TRY(scb_pause_scene(gpu, err));
    scb_builder *builder = NULL;
    char *top =
        scb_allocate(level_words(&gpu->tables->images.items[texels->image], 0), sizeof(uint32_t));
    scb_status status = top ? scb_builder_create(NULL, &builder, err) : scb_fail_memory(err);
    if (status == SCB_OK)
        status = paint(gpu, texels, top, builder, err);
    scb_builder_destroy(builder);
    free(top);
    return scb_resume_scene(gpu, status);
}
