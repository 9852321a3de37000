/* EXT_meshopt_compression and KHR_draco_mesh_compression, each decoded in parallel. */
#include "import/gltf/gltf.h"
#include "import/module.h"
#include "import/modules/draco_module.h"
#include "import/modules/meshoptimizer_module.h"

/* The context of either decoder's loop. */
typedef struct decoding {
    const void *module;
    void *jobs;
} decoding;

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
    if (job->mode == MESHOPT_MODE_COUNT || job->filter == MESHOPT_FILTER_COUNT)
        return false;
    if (job->mode != MESHOPT_ATTRIBUTES)
        return (stride == 2 || stride == 4) && job->filter == MESHOPT_NONE &&
               (job->mode == MESHOPT_INDICES || job->count % 3 == 0);
    if (job->filter == MESHOPT_OCTAHEDRAL)
        return stride == 4 || stride == 8;
    return job->filter == MESHOPT_QUATERNION ? stride == 8 : stride > 0 && stride % 4 == 0;
}

static scb_status plan_meshopt(gltf_reader *reader, gltf_item item, meshopt_job *out)
{
    static const char *const modes[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
    static const char *const filters[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"};
    *out = (meshopt_job){
        .item = item,
        .count = gltf_integer(item, "count", 0),
        .stride = gltf_integer(item, "byteStride", 0),
        .mode = find_name(gltf_string(item, "mode", ""), modes, MESHOPT_MODE_COUNT),
        .filter = find_name(gltf_string(item, "filter", "NONE"), filters, MESHOPT_FILTER_COUNT)};
    if (!is_decodable(out))
        return gltf_fail(reader, item,
                         "its meshopt mode, filter, count and byteStride do not agree");
    SCB_TRY(gltf_get_range(reader, item, &out->source));
    SCB_TRY(gltf_charge(reader, item, out->count * out->stride));
    out->out = gltf_allocate(&reader->kept, out->count, out->stride);
    reader->views[item.index] = (gltf_bytes){out->out, out->count * out->stride};
    return out->out ? SCB_OK : scb_fail_memory(reader->err);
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
        if (job->result == 0 && job->filter != MESHOPT_NONE)
            meshopt->filters[job->filter](job->out, job->count, job->stride);
    }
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
        gltf_item item = gltf_extension(gltf_at(reader, GLTF_VIEWS, i), "EXT_meshopt_compression");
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
            return gltf_fail(reader, jobs[i].item, "its meshopt data is damaged");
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
