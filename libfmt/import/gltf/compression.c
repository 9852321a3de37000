/* EXT_meshopt_compression and KHR_draco_mesh_compression, each decoded in parallel. */
#include "import/gltf/gltf.h"
#include "import/module.h"
#include "import/modules/draco_module.h"
#include "import/modules/meshoptimizer_module.h"

static const void *load_module(gltf_reader *reader, const char *name, const char *package)
{
    const void *functions = NULL;
    if (gltf_ok(reader))
        gltf_check(reader, gltf_root(reader),
                   module_load(name, package, &functions, reader->context->err));
    return functions;
}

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

static bool plan_meshopt(gltf_reader *reader, gltf_item item, meshopt_job *out)
{
    static const char *const modes[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
    static const char *const filters[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"};
    *out = (meshopt_job){
        .item = item,
        .count = gltf_integer(reader, item, "count", UINT32_MAX, 0),
        .stride = gltf_integer(reader, item, "byteStride", 256, 0),
        .mode = find_name(gltf_string(reader, item, "mode", ""), modes, MESHOPT_MODE_COUNT),
        .filter =
            find_name(gltf_string(reader, item, "filter", "NONE"), filters, MESHOPT_FILTER_COUNT)};
    if (!is_decodable(out))
        return gltf_fail(reader, item,
                         "its meshopt mode, filter, count and byteStride do not agree");
    if (!gltf_get_range(reader, item, &out->source) ||
        !gltf_charge(reader, item, out->count * out->stride))
        return false;
    out->out = gltf_allocate(reader, &reader->kept, out->count, out->stride);
    reader->views[item.index] = (gltf_bytes){out->out, out->count * out->stride};
    return out->out != NULL;
}

bool gltf_decode_meshopt(gltf_reader *reader)
{
    uint32_t view_count = gltf_count(reader, "bufferViews");
    meshopt_job *jobs = gltf_keep_zeroed(reader, view_count, sizeof *jobs);
    size_t count = 0;
    for (uint32_t i = 0; gltf_ok(reader) && i < view_count; i++) {
        gltf_item item =
            gltf_extension(reader, gltf_at(reader, "bufferViews", i), "EXT_meshopt_compression");
        if (item.json)
            count += plan_meshopt(reader, item, &jobs[count]);
    }
    const meshoptimizer_functions *meshopt =
        count ? load_module(reader, "meshoptimizer", "libmeshoptimizer-dev") : NULL;
    if (!meshopt)
        return gltf_ok(reader);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(gltf_threads_for(reader, reader->expanded_bytes))
    for (size_t i = 0; i < count; i++) {
        meshopt_job *job = &jobs[i];
        job->result = meshopt->decoders[job->mode](job->out, job->count, job->stride,
                                                   job->source.data, job->source.size);
        if (job->result == 0 && job->filter != MESHOPT_NONE)
            meshopt->filters[job->filter](job->out, job->count, job->stride);
    }
    for (size_t i = 0; i < count; i++)
        if (jobs[i].result != 0)
            return gltf_fail(reader, jobs[i].item, "its meshopt data is damaged");
    return true;
}

typedef struct draco_job {
    gltf_primitive *primitive;
    draco_mesh decoded;
} draco_job;

static draco_job plan_draco(gltf_reader *reader, gltf_primitive *primitive)
{
    gltf_item ids =
        gltf_child(reader, gltf_extension(reader, primitive->item, "KHR_draco_mesh_compression"),
                   "attributes");
    draco_mesh wanted = {.attribute_count = primitive->attribute_count};
    wanted.attributes = gltf_keep_zeroed(reader, wanted.attribute_count, sizeof(draco_attribute));
    for (uint32_t i = 0; wanted.attributes && i < wanted.attribute_count; i++) {
        const gltf_attribute *attribute = &primitive->attributes[i];
        uint64_t id = gltf_integer(reader, ids, attribute->name, UINT32_MAX - 1, 0);
        wanted.attributes[i].id = attribute->accessor.data ? UINT32_MAX : (uint32_t)id;
    }
    return (draco_job){primitive, wanted};
}

/* The stream's own counts and types hold, since writers often record those from before it. */
static void adopt_draco(gltf_reader *reader, const draco_job *job)
{
    const draco_mesh *decoded = &job->decoded;
    gltf_primitive *primitive = job->primitive;
    if (decoded->error[0])
        gltf_fail(reader, primitive->item, "its Draco data cannot be decoded: %s", decoded->error);
    if (decoded->triangle_count > UINT32_MAX / 3)
        gltf_fail_as(reader, SCB_ERR_LIMIT, primitive->item, "it has too many triangles");
    primitive->mode = GLTF_TRIANGLES;
    primitive->indices =
        (gltf_accessor){.data = gltf_adopt(reader, &reader->kept, decoded->triangles),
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
            gltf_fail(reader, primitive->item, "the Draco data of %s does not fit its accessor",
                      primitive->attributes[i].name);
        accessor->data = gltf_adopt(reader, &reader->kept, attribute->values);
        accessor->count = decoded->vertex_count;
        accessor->component_type = attribute->component_type;
        accessor->stride_bytes = gltf_column_bytes(accessor);
    }
    gltf_check_primitive(reader, primitive);
}

bool gltf_decode_draco(gltf_reader *reader)
{
    SCB_ARRAY(draco_job) jobs = {0};
    for (uint32_t i = 0; gltf_ok(reader) && i < gltf_count(reader, "meshes"); i++) {
        gltf_mesh *mesh = &reader->meshes[i];
        for (uint32_t k = 0; k < mesh->primitive_count; k++)
            if (mesh->primitives[k].draco.data &&
                !SCB_PUSH(&jobs, plan_draco(reader, &mesh->primitives[k])))
                gltf_check(reader, gltf_root(reader), import_fail_memory(reader->context));
    }
    const draco_functions *draco = jobs.count ? load_module(reader, "draco", "libdraco-dev") : NULL;
    if (draco) {
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(reader->context->options.thread_count) if (jobs.count > 1)
        for (size_t i = 0; i < jobs.count; i++) {
            gltf_bytes bytes = jobs.items[i].primitive->draco;
            draco->decode(bytes.data, bytes.size, &jobs.items[i].decoded);
        }
        for (size_t i = 0; i < jobs.count; i++)
            adopt_draco(reader, &jobs.items[i]);
    }
    free(jobs.items);
    return gltf_ok(reader);
}
