/* Shares equal requests and textures, and decodes the requests in batches. */
#include "import/images/state.h"

#include "base/mean_factors.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <string.h>

/* Decoded texels that may wait for the builder, unless one request alone needs more. */
#define BATCH_BYTES_PER_THREAD ((uint64_t)64 << 20)
#define MAX_BATCH_BYTES ((uint64_t)1 << 30)

scb_status images_create(import_context *context, image_set **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return import_fail_memory(context);
    (*out)->context = context;
    return SCB_OK;
}

void images_destroy(image_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->sources.count; i++) {
        free(set->sources.items[i].name);
        free(set->sources.items[i].tiles);
        free(set->sources.items[i].fault);
        import_close(&set->sources.items[i].file);
    }
    free(set->sources.items);
    free(set->jobs.items);
    scb_dict_free(&set->known);
    free(set);
}

scb_status images_can_read(image_set *set, const image_source *given, bool *out)
{
    uint32_t number = 0;
    SCB_TRY(sources_find(set, given, &number));
    *out = number != 0;
    return SCB_OK;
}

static scb_status find_part(image_set *set, const image_source *given, size_t part, recipe *wanted)
{
    wanted->is_mean_only |= given->is_dropped;
    return sources_find(set, given, &wanted->sources[part]);
}

/* What decoding and storing it will cost. */
static uint64_t texel_count_of(const image_set *set, const job *work)
{
    const picture *largest = recipe_largest(set, &work->recipe);
    uint64_t count = largest ? picture_texel_count(largest) : 0;
    return work->grid.count[0] ? count * work->grid.count[0] * work->grid.count[1] : count;
}

scb_status images_request(image_set *set, const image_request *request, image_ticket *out)
{
    *out = 0;
    const image_conversion *conversion = &request->conversion;
    recipe wanted = {.formula = conversion->formula,
                     .srgb_inputs = (uint16_t)(conversion->is_srgb[0] + 2 * conversion->is_srgb[1]),
                     .is_mean_only = set->context->options.no_textures,
                     .space = request->space};
    memcpy(wanted.constants, conversion->constants, sizeof wanted.constants);
    SCB_TRY(find_part(set, &conversion->second, PART_SECOND, &wanted));
    SCB_TRY(find_part(set, &request->source, PART_MAIN, &wanted));
    for (size_t i = 0; i < 4; i++) {
        SCB_TRY(find_part(set, &request->channels[i].source, i, &wanted));
        wanted.parts[i] = wanted.sources[i] ? request->channels[i].part : 0;
        wanted.inverts[i] = wanted.sources[i] ? request->channels[i].invert : 0;
    }
    key name = make_key(BY_RECIPE, &wanted, sizeof wanted, 0);
    if (!recipe_largest(set, &wanted) || recall(set, name, out))
        return SCB_OK;
    job work = {.recipe = wanted, .grid = tiles_find_grid(set, &wanted), .result.image = SCB_NONE};
    set->texel_count += texel_count_of(set, &work);
    for (size_t part = 0; part < PART_COUNT; part++) {
        const source *image = source_at(set, wanted.sources[part]);
        set->texel_count += image ? image->header.source_texel_count : 0;
    }
    if (set->texel_count > IMAGE_MAX_TOTAL_TEXELS && wanted.is_mean_only)
        return SCB_OK;
    if (set->texel_count > IMAGE_MAX_TOTAL_TEXELS)
        return import_fail_as(set->context, SCB_ERR_LIMIT, NULL,
                              "the images have more than the limit of %" PRIu64 " texels in all",
                              IMAGE_MAX_TOTAL_TEXELS);
    if (!SCB_PUSH(&set->jobs, work))
        return import_fail_memory(set->context);
    *out = (image_ticket)set->jobs.count;
    return remember(set, name, *out);
}

static scb_status run_job(void *shared, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end;
    const image_set *set = shared;
    job *work = &set->jobs.items[set->done_count + index];
    picture *made = &work->made;
    SCB_TRY(work->grid.count[0] ? tiles_make(set, work, err)
                                : recipe_make(set, &work->recipe, made, err));
    if (!made->texels)
        return SCB_OK;
    if (!work->recipe.is_mean_only) {
        picture_classify_alpha(made, &work->result);
        return SCB_OK;
    }
    work->result.image = IMAGE_MEAN_ONLY;
    return scb_mean_texel(picture_format(made, work->recipe.space), made->width, made->height,
                          made->texels, work->result.mean, err);
}

/* False if it could not be decoded. */
static bool report_faults(image_set *set, source *image)
{
    for (size_t i = 0; image->tiles && i < UDIM_COUNT; i++) {
        source *tile = source_at(set, image->tiles[i]);
        if (tile && tile->fault)
            sources_warn(set, tile, tile->fault);
    }
    if (image->fault)
        sources_warn(set, image, image->fault);
    return !image->fault;
}

static scb_status deliver(image_set *set, job *work)
{
    const picture *made = &work->made;
    scb_image_input input = {.format = picture_format(made, work->recipe.space),
                             .width = made->width,
                             .height = made->height,
                             .texels = made->texels};
    scb_image_options options = {.flags = SCB_IMAGE_COMPACT};
    for (size_t part = 0; part < PART_COUNT; part++) {
        source *image = source_at(set, work->recipe.sources[part]);
        if (image && report_faults(set, image))
            input.name = image->name;
    }
    if (!made->texels || work->recipe.is_mean_only)
        return SCB_OK;
    /* An sRGB format, where there is one, comes just before its linear one. */
    uint32_t block_format = made->blocks.format - (input.format == SCB_TEXELS_RGBA8_SRGB);
    if (made->blocks.bytes && scb_plain_format(block_format) == input.format) {
        input.format = block_format;
        input.texels = made->blocks.bytes;
        options.level_count = made->blocks.level_count;
    }
    return scb_builder_add_image_with(set->context->builder, &input, &options, &work->result.image,
                                      set->context->err);
}

static scb_status run_batch(image_set *set)
{
    job *jobs = set->jobs.items + set->done_count;
    uint32_t thread_count = set->context->options.thread_count;
    size_t count = 0;
    uint64_t size_bytes = 0;
    for (; set->done_count + count < set->jobs.count; count++) {
        const picture *size = recipe_largest(set, &jobs[count].recipe);
        size_bytes += size ? texel_count_of(set, &jobs[count]) * picture_texel_bytes(size) : 0;
        if (count > 0 &&
            (size_bytes > BATCH_BYTES_PER_THREAD * thread_count || size_bytes > MAX_BATCH_BYTES))
            break;
    }
    scb_status status = scb_parallel_for(run_job, set, count, 1,
                                         size_bytes > 65536 ? thread_count : 1, set->context->err);
    for (size_t i = 0; i < count; i++) {
        status = status == SCB_OK ? deliver(set, &jobs[i]) : status;
        free(jobs[i].made.texels);
    }
    set->done_count += count;
    return status;
}

scb_status images_get(image_set *set, image_ticket ticket, image_result *out)
{
    *out = (image_result){.image = SCB_NONE};
    while (set->done_count < ticket)
        SCB_TRY(run_batch(set));
    if (ticket)
        *out = set->jobs.items[ticket - 1].result;
    return SCB_OK;
}

scb_status images_read_linear(image_set *set, const image_source *given, float **rgba,
                              uint32_t *width, uint32_t *height)
{
    uint32_t number = 0;
    picture made = {0};
    *rgba = NULL;
    SCB_TRY(sources_find(set, given, &number));
    source *image = source_at(set, number);
    if (image && image->tiles)
        sources_warn(set, image, "a light cannot have tiles");
    if (!image || image->tiles)
        return SCB_OK;
    scb_error fault;
    scb_status status = picture_decode(image->bytes, image->size_bytes, false,
                                       shrinking_of(set, true), &made, &fault);
    if (status == SCB_ERR_MEMORY || (status == SCB_OK && !picture_to_linear(&made, true)))
        return import_fail_memory(set->context);
    if (status != SCB_OK)
        sources_warn(set, image, fault.message);
    *rgba = made.texels;
    *width = made.width;
    *height = made.height;
    return SCB_OK;
}

scb_status images_add_environment(image_set *set, const char *name, const float *rgba,
                                  uint32_t width, uint32_t height, scb_light *light)
{
    import_context *context = set->context;
    scb_image_input input = {.name = name,
                             .format = SCB_TEXELS_RGBA32F,
                             .width = width,
                             .height = height,
                             .texels = rgba};
    scb_image_options options = {.flags = SCB_IMAGE_COMPACT};
    if (!rgba)
        return SCB_OK;
    if (!context->options.no_textures)
        return scb_builder_add_image_with(context->builder, &input, &options, &light->image,
                                          context->err);
    double mean[4];
    SCB_TRY(scb_mean_texel(input.format, width, height, rgba, mean, context->err));
    scb_scale_colour(light->colour, mean);
    return SCB_OK;
}

scb_status images_add_texture(image_set *set, const image_map *map, uint32_t *out_id)
{
    image_result result;
    *out_id = SCB_NONE;
    SCB_TRY(images_get(set, map->ticket, &result));
    if (result.image == SCB_NONE || result.image == IMAGE_MEAN_ONLY)
        return SCB_OK;
    scb_texture texture = map->texture;
    texture.image = result.image;
    tiles_place(&set->jobs.items[map->ticket - 1].grid, &texture);
    key name = make_key(BY_TEXTURE, &texture, sizeof texture, 0);
    if (recall(set, name, out_id))
        return SCB_OK;
    SCB_TRY(scb_builder_add_texture(set->context->builder, &texture, out_id, set->context->err));
    return remember(set, name, *out_id);
}

scb_status images_apply_maps(image_set *set, const image_map maps[SCB_MAP_COUNT],
                             scb_material *material)
{
    for (uint32_t slot = 0; slot < SCB_MAP_COUNT; slot++) {
        image_result result;
        SCB_TRY(images_get(set, maps[slot].ticket, &result));
        if (result.image == IMAGE_MEAN_ONLY)
            scb_fold_map(material, slot, result.mean);
        SCB_TRY(images_add_texture(set, &maps[slot], &material->textures[slot]));
    }
    return SCB_OK;
}

scb_status images_add_material(image_set *set, const char *name, const scb_material *material,
                               const image_map maps[SCB_MAP_COUNT], uint32_t *out_id)
{
    scb_material textured = *material;
    SCB_TRY(images_apply_maps(set, maps, &textured));
    return scb_builder_add_material(set->context->builder, name, &textured, out_id,
                                    set->context->err);
}
