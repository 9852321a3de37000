/* Meshopt and Draco compression, each decoded in parallel. */
#include "import/gltf/gltf.h"
#include "import/module.h"
#include "import/modules/draco_module.h"
#include "import/modules/meshoptimizer_module.h"

/* The context of either decoder's loop. */
typedef struct decoding {
    const void *module;
    void *jobs;
} decoding;

/* The colour filter is newer than the meshoptimizer that distributions have. */
enum { COLOUR_FILTER = MESHOPT_FILTER_COUNT, FILTER_COUNT };

typedef struct meshopt_job {
    gltf_item item;
    gltf_bytes source;
    uint8_t *out;
    size_t count;
    size_t stride;
    size_t mode;
    size_t filter;
    int result;
} meshopt_job;

/* The position of `name`, or `count`. */
static size_t find_name(const char *name, const char *const *names, size_t count)
{
    size_t i = 0;
    while (i < count && strcmp(name, names[i]) != 0)
        i++;
    return i;
}

static bool is_decodable(const meshopt_job *job)
{
    size_t stride = job->stride;
    if (job->mode == MESHOPT_MODE_COUNT || job->filter == FILTER_COUNT)
        return false;
    if (job->mode != MESHOPT_ATTRIBUTES)
        return (stride == 2 || stride == 4) && job->filter == MESHOPT_NONE &&
               (job->mode == MESHOPT_INDICES || job->count % 3 == 0);
    if (job->filter == MESHOPT_OCTAHEDRAL || job->filter == COLOUR_FILTER)
        return stride == 4 || stride == 8;
    return job->filter == MESHOPT_QUATERNION ? stride == 8 : stride > 0 && stride % 4 == 0;
}

static scb_status plan_meshopt(gltf_reader *reader, gltf_item item, meshopt_job *out)
{
    static const char *const modes[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
    static const char *const filters[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL",
                                          "COLOR"};
    *out = (meshopt_job){
        .item = item,
        .count = gltf_integer(item, "count", 0),
        .stride = gltf_integer(item, "byteStride", 0),
        .mode = find_name(gltf_string(item, "mode", ""), modes, MESHOPT_MODE_COUNT),
        .filter = find_name(gltf_string(item, "filter", "NONE"), filters, FILTER_COUNT)};
    if (!is_decodable(out))
        return gltf_fail(reader, item,
                         "its meshopt mode, filter, count and byteStride do not agree");
    SCB_TRY(gltf_get_range(reader, item, &out->source));
    SCB_TRY(gltf_charge(reader, item, out->count * out->stride));
    out->out = gltf_allocate(&reader->kept, out->count, out->stride);
    reader->views[item.index] = (gltf_bytes){out->out, out->count * out->stride};
    return out->out ? SCB_OK : scb_fail_memory(reader->err);
}

/* Luma, orange and green chroma, and an alpha whose highest set bit marks the precision. */
static void decode_colour(uint8_t *bytes, size_t component_bytes)
{
    int32_t full = component_bytes == 1 ? 0xff : 0xffff, in[4] = {0};
    for (size_t i = 0; i < 4; i++)
        memcpy(&in[i], bytes + i * component_bytes, component_bytes);
    int32_t orange = in[1] > full / 2 ? in[1] - full - 1 : in[1];
    int32_t green = in[2] > full / 2 ? in[2] - full - 1 : in[2];
    int32_t most = 1;
    while (most < in[3])
        most = 2 * most + 1;
    int32_t alpha = in[3] & most / 2;
    int32_t rgba[] = {in[0] + orange - green, in[0] + green, in[0] - orange - green,
                      2 * alpha + alpha % 2};
    for (size_t i = 0; i < 4; i++) {
        int64_t scaled = ((int64_t)rgba[i] * full + most / 2) / most;
        memcpy(bytes + i * component_bytes, &scaled, component_bytes);
    }
}

static scb_status decode_meshopt(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const decoding *work = context;
    const meshoptimizer_functions *meshopt = work->module;
    for (uint64_t i = first; i < end; i++) {
        meshopt_job *job = (meshopt_job *)work->jobs + i;
        job->result = meshopt->decoders[job->mode](job->out, job->count, job->stride,
                                                   job->source.data, job->source.size);
        if (job->result != 0 || job->filter == MESHOPT_NONE)
            continue;
        if (job->filter != COLOUR_FILTER)
            meshopt->filters[job->filter](job->out, job->count, job->stride);
        for (size_t k = 0; job->filter == COLOUR_FILTER && k < job->count; k++)
            decode_colour(job->out + k * job->stride, job->stride / 4);
    }
    return SCB_OK;
}

/* The first byte holds a codec's tag and its version. */
static scb_status excuse_meshopt(gltf_reader *reader, const meshopt_job *job)
{
    enum { ATTRIBUTE_TAG = 0xa0, UNKNOWN_HEADER = -1 };
    uint8_t header = job->source.size ? job->source.data[0] : 0;
    if (job->result != UNKNOWN_HEADER || job->mode != MESHOPT_ATTRIBUTES ||
        (header & 0xf0) != ATTRIBUTE_TAG)
        return gltf_fail(reader, job->item, "its meshopt data is damaged");
    if (!reader->has_meshopt_fallback)
        return gltf_fail_as(reader, SCB_ERR_UNSUPPORTED, job->item,
                            "it uses version %d of the meshopt vertex codec, which the installed "
                            "meshoptimizer lacks",
                            header & 0x0f);
    reader->views[job->item.index] = (gltf_bytes){0};
    return SCB_OK;
}

scb_status gltf_decode_meshopt(gltf_reader *reader)
{
    uint32_t view_count = gltf_count(reader, GLTF_VIEWS);
    meshopt_job *jobs = gltf_keep_zeroed(reader, view_count, sizeof *jobs);
    if (!jobs)
        return scb_fail_memory(reader->err);
    size_t count = 0;
    for (uint32_t i = 0; i < view_count; i++) {
        gltf_item view = gltf_at(reader, GLTF_VIEWS, i);
        gltf_item item = gltf_extension(view, "KHR_meshopt_compression");
        if (!item.json)
            item = gltf_extension(view, "EXT_meshopt_compression");
        if (item.json)
            SCB_TRY(plan_meshopt(reader, item, &jobs[count++]));
    }
    if (count == 0)
        return SCB_OK;
    const void *module = NULL;
    SCB_TRY(module_load("meshoptimizer", "libmeshoptimizer-dev", &module, reader->err));
    uint32_t thread_count =
        reader->expanded_bytes < 65536 ? 1 : reader->context->options.thread_count;
    scb_parallel_for(decode_meshopt, &(decoding){module, jobs}, count, 1, thread_count, NULL);
    for (size_t i = 0; i < count; i++)
        if (jobs[i].result != 0)
            SCB_TRY(excuse_meshopt(reader, &jobs[i]));
    return SCB_OK;
}

typedef struct draco_job {
    gltf_primitive *primitive;
    draco_mesh decoded;
} draco_job;

static scb_status plan_draco(gltf_reader *reader, gltf_primitive *primitive, draco_job *out)
{
    gltf_item ids =
        gltf_child(gltf_extension(primitive->item, "KHR_draco_mesh_compression"), "attributes");
    draco_mesh wanted = {.attribute_count = primitive->attribute_count};
    wanted.attributes = gltf_keep_zeroed(reader, wanted.attribute_count, sizeof(draco_attribute));
    if (!wanted.attributes)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < wanted.attribute_count; i++) {
        const gltf_attribute *attribute = &primitive->attributes[i];
        uint64_t id = gltf_integer(ids, attribute->name, 0);
        wanted.attributes[i].id = attribute->accessor.data ? UINT32_MAX : (uint32_t)id;
    }
    *out = (draco_job){primitive, wanted};
    return SCB_OK;
}

/* The stream's own counts and types hold, since writers often record those from before it. */
static scb_status use_draco(gltf_reader *reader, const draco_job *job)
{
    const draco_mesh *decoded = &job->decoded;
    gltf_primitive *primitive = job->primitive;
    if (decoded->error[0])
        return gltf_fail(reader, primitive->item, "its Draco data cannot be decoded: %s",
                         decoded->error);
    if (decoded->triangle_count > UINT32_MAX / 3)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, primitive->item, "it has too many triangles");
    primitive->mode = GLTF_TRIANGLES;
    primitive->indices = (gltf_accessor){.data = (const uint8_t *)decoded->triangles,
                                         .count = 3 * decoded->triangle_count,
                                         .stride_bytes = sizeof(uint32_t),
                                         .component_type = GLTF_UINT32,
                                         .rows = 1,
                                         .columns = 1};
    for (uint32_t i = 0; i < decoded->attribute_count; i++) {
        const draco_attribute *attribute = &decoded->attributes[i];
        gltf_accessor *accessor = &primitive->attributes[i].accessor;
        if (attribute->id == UINT32_MAX)
            continue;
        if (attribute->components != accessor->rows || accessor->columns != 1)
            return gltf_fail(reader, primitive->item,
                             "the Draco data of %s does not fit its accessor",
                             primitive->attributes[i].name);
        accessor->data = attribute->values;
        accessor->count = decoded->vertex_count;
        accessor->component_type = attribute->component_type;
        accessor->stride_bytes = gltf_column_bytes(accessor);
    }
    return gltf_check_primitive(reader, primitive);
}

static scb_status decode_draco(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const decoding *work = context;
    const draco_functions *draco = work->module;
    for (uint64_t i = first; i < end; i++) {
        draco_job *job = (draco_job *)work->jobs + i;
        draco->decode(job->primitive->draco.data, job->primitive->draco.size, &job->decoded);
    }
    return SCB_OK;
}

/* Hands the decoder's blocks to the reader. There is room for them, so this cannot fail. */
static void adopt_draco(gltf_reader *reader, const draco_mesh *decoded)
{
    gltf_adopt(&reader->kept, decoded->triangles);
    for (uint32_t i = 0; i < decoded->attribute_count; i++)
        gltf_adopt(&reader->kept, decoded->attributes[i].values);
}

scb_status gltf_decode_draco(gltf_reader *reader)
{
    size_t primitive_count = 0;
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES); i++)
        primitive_count += reader->meshes[i].primitive_count;
    draco_job *jobs = gltf_allocate(&reader->scratch, primitive_count, sizeof *jobs);
    if (!jobs)
        return scb_fail_memory(reader->err);
    size_t count = 0, block_count = 0;
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES); i++)
        for (uint32_t k = 0; k < reader->meshes[i].primitive_count; k++) {
            gltf_primitive *primitive = &reader->meshes[i].primitives[k];
            if (!primitive->draco.data)
                continue;
            SCB_TRY(plan_draco(reader, primitive, &jobs[count++]));
            block_count += 1 + primitive->attribute_count;
        }
    if (count == 0)
        return SCB_OK;
    const void *module = NULL;
    SCB_TRY(module_load("draco", "libdraco-dev", &module, reader->err));
    if (!SCB_RESERVE(&reader->kept, block_count))
        return scb_fail_memory(reader->err);
    scb_parallel_for(decode_draco, &(decoding){module, jobs}, count, 1,
                     reader->context->options.thread_count, NULL);
    for (size_t i = 0; i < count; i++)
        adopt_draco(reader, &jobs[i].decoded);
    for (size_t i = 0; i < count; i++)
        SCB_TRY(use_draco(reader, &jobs[i]));
    return SCB_OK;
}
