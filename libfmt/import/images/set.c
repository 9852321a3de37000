/* Shares equal files, requests and textures, and decodes the requests in batches. */
#include "import/images/picture.h"

#include "base/hash_index.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* Decoded texels that may wait for the builder, unless one request alone needs more. */
#define BATCH_BYTES_PER_THREAD ((uint64_t)64 << 20)
#define MAX_BATCH_BYTES ((uint64_t)1 << 30)

/* A request's sources: one for each channel, a conversion's second, and the main one. */
enum { SECOND = 4, MAIN = 5, PART_COUNT = 6 };

/* Sources are numbered from 1, and 0 is absent or unreadable. */
typedef struct source {
    char *name;
    import_file file;
    const uint8_t *bytes;
    size_t size_bytes;
    picture header;
    bool warned;
} source;

/* Has no padding, because its bytes are hashed. */
typedef struct recipe {
    image_formula *formula;
    float constants[IMAGE_CONSTANT_COUNT];
    uint32_t srgb_inputs; /* Bit 0: the first image. Bit 1: the second. */
    uint32_t sources[PART_COUNT];
    uint32_t space;
    uint32_t parts[4];
    float inverts[4];
} recipe;

typedef struct job {
    recipe recipe;
    picture made;
    char *faults[PART_COUNT]; /* Why a source could not be decoded, or NULL. */
    image_result result;
} job;

struct image_set {
    import_context *context;
    scb_dict known; /* From a key to a source, ticket or texture. */
    SCB_ARRAY(source) sources;
    SCB_ARRAY(job) jobs;
    size_t done_count;
    uint64_t texel_count;
};

/* A hash stands for the bytes, which may be a whole file's. */
typedef struct key {
    uint64_t kind;
    XXH128_hash_t hash;
} key;

enum { BY_CONTENTS, BY_ADDRESS, BY_PATH, BY_RECIPE, BY_TEXTURE };

static key make_key(uint64_t kind, const void *bytes, size_t size_bytes, uint64_t seed)
{
    return (key){kind, XXH3_128bits_withSeed(bytes, size_bytes, seed)};
}

static bool recall(const image_set *set, key name, uint32_t *out)
{
    uint32_t value = scb_dict_get(&set->known, &name, sizeof name);
    if (value != SCB_NONE)
        *out = value;
    return value != SCB_NONE;
}

static scb_status remember(image_set *set, key name, uint32_t value)
{
    bool stored = scb_dict_set(&set->known, &name, sizeof name, value);
    return stored ? SCB_OK : import_fail_memory(set->context);
}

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
        import_close(&set->sources.items[i].file);
    }
    free(set->sources.items);
    free(set->jobs.items);
    scb_dict_free(&set->known);
    free(set);
}

static picture_shrinking shrinking_of(const image_set *set, bool is_srgb)
{
    return (picture_shrinking){set->context->options.max_texture_size, is_srgb};
}

static void warn_unreadable(image_set *set, source *image, const char *reason)
{
    const char *input = set->context->input_path;
    if (!image->warned)
        import_warn(set->context, NULL, "%s%simage %s is left out: %s", input ? input : "",
                    input ? ": " : "", image->name, reason);
    image->warned = true;
}

/* Takes `file`, which is zeroed if the bytes are borrowed. */
static scb_status add_source(image_set *set, const image_source *given, import_file *file,
                             uint32_t *out)
{
    source image = {.file = *file,
                    .bytes = given->bytes ? given->bytes : (const void *)file->data,
                    .size_bytes = given->bytes ? given->size_bytes : file->size};
    key contents = make_key(BY_CONTENTS, image.bytes, image.size_bytes, 0);
    if (recall(set, contents, out)) {
        import_close(file);
        return SCB_OK;
    }
    image.name = scb_to_utf8(given->path, given->path ? strlen(given->path) : 0);
    scb_error fault;
    scb_status status = picture_decode(image.bytes, image.size_bytes, true,
                                       shrinking_of(set, false), &image.header, &fault);
    bool readable = status == SCB_OK;
    if (!image.name || status == SCB_ERR_MEMORY || !SCB_PUSH(&set->sources, image)) {
        free(image.name);
        import_close(file);
        return import_fail_memory(set->context);
    }
    if (!readable)
        warn_unreadable(set, &image, fault.message);
    *out = readable ? (uint32_t)set->sources.count : 0;
    return remember(set, contents, *out);
}

static scb_status find_source(image_set *set, const image_source *given, uint32_t *out)
{
    *out = 0;
    if (!given->bytes && !given->path)
        return SCB_OK;
    const char *from = given->from ? given->from : set->context->input_path;
    import_file parent = {.path = (char *)(from ? from : "")};
    key place = given->bytes ? make_key(BY_ADDRESS, (const void *)&given->bytes,
                                        sizeof given->bytes, given->size_bytes)
                             : make_key(BY_PATH, given->path, strlen(given->path),
                                        XXH3_64bits(parent.path, strlen(parent.path)));
    if (recall(set, place, out))
        return SCB_OK;
    import_file file = {0};
    scb_status status =
        given->bytes ? SCB_OK
                     : import_open_named(set->context, &parent, given->path, IMPORT_IMAGE, &file);
    if (status == SCB_ERR_MEMORY)
        return status;
    if (status == SCB_OK)
        SCB_TRY(add_source(set, given, &file, out));
    else
        import_warn(set->context, NULL, "%s; the image is left out", set->context->err->message);
    return remember(set, place, *out);
}

static source *source_of(const image_set *set, const recipe *wanted, size_t part)
{
    return wanted->sources[part] ? &set->sources.items[wanted->sources[part] - 1] : NULL;
}

/* The source with the most texels, whose size the result has; NULL if there is none. */
static const picture *largest_header(const image_set *set, const recipe *wanted)
{
    const picture *largest = NULL;
    for (size_t part = PART_COUNT; part-- > 0;) {
        const source *image = source_of(set, wanted, part);
        if (image &&
            (!largest || picture_texel_count(&image->header) > picture_texel_count(largest)))
            largest = &image->header;
    }
    return largest;
}

scb_status images_can_read(image_set *set, const image_source *given, bool *out)
{
    uint32_t number = 0;
    if (!set->context->options.no_textures)
        SCB_TRY(find_source(set, given, &number));
    *out = number != 0;
    return SCB_OK;
}

scb_status images_request(image_set *set, const image_request *request, image_ticket *out)
{
    *out = 0;
    if (set->context->options.no_textures)
        return SCB_OK;
    const image_conversion *conversion = &request->conversion;
    recipe wanted = {.formula = conversion->formula,
                     .srgb_inputs = conversion->is_srgb[0] + 2U * conversion->is_srgb[1],
                     .space = request->space};
    memcpy(wanted.constants, conversion->constants, sizeof wanted.constants);
    SCB_TRY(find_source(set, &conversion->second, &wanted.sources[SECOND]));
    SCB_TRY(find_source(set, &request->source, &wanted.sources[MAIN]));
    for (size_t i = 0; i < 4; i++) {
        SCB_TRY(find_source(set, &request->channels[i].source, &wanted.sources[i]));
        wanted.parts[i] = wanted.sources[i] ? request->channels[i].part : 0;
        wanted.inverts[i] = wanted.sources[i] ? request->channels[i].invert : 0;
    }
    const picture *largest = largest_header(set, &wanted);
    key name = make_key(BY_RECIPE, &wanted, sizeof wanted, 0);
    if (!largest || recall(set, name, out))
        return SCB_OK;
    set->texel_count += picture_texel_count(largest);
    for (size_t part = 0; part < PART_COUNT; part++) {
        const source *image = source_of(set, &wanted, part);
        set->texel_count += image ? image->header.source_texel_count : 0;
    }
    if (set->texel_count > IMAGE_MAX_TOTAL_TEXELS)
        return import_fail_as(set->context, SCB_ERR_LIMIT, NULL,
                              "the images have more than the limit of %" PRIu64 " texels in all",
                              IMAGE_MAX_TOTAL_TEXELS);
    if (!SCB_PUSH(&set->jobs, (job){.recipe = wanted, .result.image = SCB_NONE}))
        return import_fail_memory(set->context);
    *out = (image_ticket)set->jobs.count;
    return remember(set, name, *out);
}

/* An absent or unreadable source gives no texels, and is no failure. */
static scb_status decode_part(const image_set *set, job *work, size_t part, picture *out,
                              scb_error *err)
{
    const source *image = source_of(set, &work->recipe, part);
    scb_status status =
        image ? picture_decode(image->bytes, image->size_bytes, false,
                               shrinking_of(set, part == MAIN && work->recipe.space == IMAGE_SRGB),
                               out, err)
              : SCB_OK;
    if (status == SCB_OK || status == SCB_ERR_MEMORY)
        return status;
    work->faults[part] = strdup(err->message);
    return work->faults[part] ? SCB_OK : scb_fail_memory(err);
}

static scb_status convert(const image_set *set, job *work, const picture *size, scb_error *err)
{
    const recipe *wanted = &work->recipe;
    image_conversion how = {.formula = wanted->formula,
                            .is_srgb = {wanted->srgb_inputs & 1, wanted->srgb_inputs & 2}};
    memcpy(how.constants, wanted->constants, sizeof how.constants);
    picture second = {0};
    SCB_TRY(decode_part(set, work, SECOND, &second, err));
    if (!work->made.texels && !second.texels)
        return SCB_OK;
    bool resized = picture_resize(&work->made, size->width, size->height) &&
                   (!second.texels || picture_resize(&second, size->width, size->height));
    if (resized)
        picture_convert(&work->made, &second, &how, wanted->space == IMAGE_SRGB);
    free(second.texels);
    return resized ? SCB_OK : scb_fail_memory(err);
}

static scb_status run_job(void *shared, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end;
    const image_set *set = shared;
    job *work = &set->jobs.items[set->done_count + index];
    const recipe *wanted = &work->recipe;
    const picture *size = largest_header(set, wanted);
    picture *made = &work->made;
    SCB_TRY(decode_part(set, work, MAIN, made, err));
    for (size_t i = 0; i < 4 && size; i++) {
        picture part = {0};
        SCB_TRY(decode_part(set, work, i, &part, err));
        if (!part.texels)
            continue;
        image_channel how = {.part = (image_part)wanted->parts[i], .invert = wanted->inverts[i]};
        bool resized = picture_resize(made, size->width, size->height);
        if (resized)
            picture_set_channel(made, i, &part, &how);
        free(part.texels);
        if (!resized)
            return scb_fail_memory(err);
    }
    if (wanted->formula && size)
        SCB_TRY(convert(set, work, size, err));
    if (made->texels && wanted->space == IMAGE_BUMP && !picture_bump_to_normals(made))
        return scb_fail_memory(err);
    if (made->texels)
        picture_classify_alpha(made, &work->result);
    return SCB_OK;
}

static scb_status deliver(image_set *set, job *work)
{
    const picture *made = &work->made;
    scb_image_input input = {.width = made->width, .height = made->height, .texels = made->texels};
    for (size_t part = 0; part < PART_COUNT; part++) {
        source *image = source_of(set, &work->recipe, part);
        if (image && work->faults[part])
            warn_unreadable(set, image, work->faults[part]);
        else if (image)
            input.name = image->name;
    }
    if (!made->texels)
        return SCB_OK;
    input.format =
        work->recipe.space == IMAGE_SRGB ? SCB_TEXELS_RGBA8_SRGB : SCB_TEXELS_RGBA8_LINEAR;
    if (made->is_float)
        input.format = SCB_TEXELS_RGBA32F;
    return scb_builder_add_image(set->context->builder, &input, &work->result.image,
                                 set->context->err);
}

static scb_status run_batch(image_set *set)
{
    job *jobs = set->jobs.items + set->done_count;
    uint32_t thread_count = set->context->options.thread_count;
    size_t count = 0;
    uint64_t size_bytes = 0;
    for (; set->done_count + count < set->jobs.count; count++) {
        const picture *size = largest_header(set, &jobs[count].recipe);
        size_bytes += size ? picture_texel_count(size) * picture_texel_bytes(size) : 0;
        if (count > 0 &&
            (size_bytes > BATCH_BYTES_PER_THREAD * thread_count || size_bytes > MAX_BATCH_BYTES))
            break;
    }
    scb_status status = scb_parallel_for(run_job, set, count, 1,
                                         size_bytes > 65536 ? thread_count : 1, set->context->err);
    for (size_t i = 0; i < count; i++) {
        status = status == SCB_OK ? deliver(set, &jobs[i]) : status;
        free(jobs[i].made.texels);
        for (size_t part = 0; part < PART_COUNT; part++)
            free(jobs[i].faults[part]);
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
    if (!set->context->options.no_textures)
        SCB_TRY(find_source(set, given, &number));
    if (number == 0)
        return SCB_OK;
    source *image = &set->sources.items[number - 1];
    scb_error fault;
    scb_status status = picture_decode(image->bytes, image->size_bytes, false,
                                       shrinking_of(set, true), &made, &fault);
    if (status == SCB_ERR_MEMORY || (status == SCB_OK && !picture_to_linear(&made)))
        return import_fail_memory(set->context);
    if (status != SCB_OK)
        warn_unreadable(set, image, fault.message);
    *rgba = made.texels;
    *width = made.width;
    *height = made.height;
    return SCB_OK;
}

scb_status images_add_texture(image_set *set, const image_map *map, uint32_t *out_id)
{
    image_result result;
    *out_id = SCB_NONE;
    SCB_TRY(images_get(set, map->ticket, &result));
    if (result.image == SCB_NONE)
        return SCB_OK;
    scb_texture texture = map->texture;
    texture.image = result.image;
    key name = make_key(BY_TEXTURE, &texture, sizeof texture, 0);
    if (recall(set, name, out_id))
        return SCB_OK;
    SCB_TRY(scb_builder_add_texture(set->context->builder, &texture, out_id, set->context->err));
    return remember(set, name, *out_id);
}

scb_status images_add_material(image_set *set, const char *name, const scb_material *material,
                               const image_map maps[SCB_MAP_COUNT], uint32_t *out_id)
{
    scb_material textured = *material;
    for (size_t i = 0; i < SCB_MAP_COUNT; i++)
        SCB_TRY(images_add_texture(set, &maps[i], &textured.textures[i]));
    return scb_builder_add_material(set->context->builder, name, &textured, out_id,
                                    set->context->err);
}
