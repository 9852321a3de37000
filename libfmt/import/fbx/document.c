#include "import/fbx/document.h"

enum { OLDEST_VERSION = 6000, NEWEST_VERSION = 7999, MIN_BYTES_FOR_THREADS = 1 << 16 };
enum { MAX_DEFERRED_BYTES = 1 << 16 };

scb_status fbx_open_record(fbx_document *d, text_span name)
{
    if (d->records.count >= INT32_MAX || d->values.count >= INT32_MAX)
        return import_fail_as(d->context, SCB_ERR_LIMIT, d->file, "too many records");
    fbx_record record = {name, 1, (uint32_t)d->values.count, 0, SCB_NONE};
    return SCB_PUSH(&d->records, record) ? SCB_OK : import_fail_memory(d->context);
}

void fbx_close_record(fbx_document *d, size_t index)
{
    d->records.items[index].size = (uint32_t)(d->records.count - index);
}

scb_status fbx_add_value(fbx_document *d, fbx_value value)
{
    fbx_record *record = &d->records.items[d->records.count - 1];
    if (record->value_count == FBX_MAX_VALUES)
        return SCB_OK;
    if (scan_length(value.text) == 1)
        value.number = *value.text.at;
    record->value_count++;
    return SCB_PUSH(&d->values, value) ? SCB_OK : import_fail_memory(d->context);
}

static bool is_of_layer(text_span name)
{
    static const char *const starts[] = {"Normals", "UV", "Tangents", "Binormals", "Color"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (*name.at == starts[i][0] && fbx_starts_with(name, starts[i]))
            return true;
    return false;
}

scb_status fbx_add_array(fbx_document *d, fbx_array array)
{
    fbx_record *record = &d->records.items[d->records.count - 1];
    record->array = (uint32_t)d->arrays.count;
    array.is_deferred =
        scan_length(array.source) <= MAX_DEFERRED_BYTES && is_of_layer(record->name);
    return SCB_PUSH(&d->arrays, array) ? SCB_OK : import_fail_memory(d->context);
}

fbx_type fbx_array_type(const fbx_document *d, text_span name)
{
#define ROW(text, type)                                                                            \
    {                                                                                              \
        text, sizeof(text) - 1, FBX_##type                                                         \
    }
    static const struct {
        const char *name;
        size_t length;
        fbx_type type;
    } known[] = {ROW("Vertices", DOUBLES),
                 ROW("PolygonVertexIndex", INTEGERS),
                 ROW("Normals", FLOATS),
                 ROW("NormalsIndex", INTEGERS),
                 ROW("Tangents", FLOATS),
                 ROW("TangentsIndex", INTEGERS),
                 ROW("Binormals", FLOATS),
                 ROW("BinormalsIndex", INTEGERS),
                 ROW("UV", FLOATS),
                 ROW("UVIndex", INTEGERS),
                 ROW("Colors", FLOATS),
                 ROW("ColorIndex", INTEGERS),
                 ROW("Materials", INTEGERS),
                 ROW("TextureId", INTEGERS),
                 ROW("Smoothing", INTEGERS),
                 ROW("Hole", INTEGERS),
                 ROW("Indexes", INTEGERS),
                 ROW("Weights", DOUBLES),
                 ROW("BlendWeights", DOUBLES),
                 ROW("FullWeights", DOUBLES),
                 ROW("Transform", DOUBLES),
                 ROW("TransformLink", DOUBLES),
                 ROW("Key", DOUBLES),
                 ROW("KeyTime", DOUBLES),
                 ROW("KeyValueFloat", DOUBLES),
                 ROW("KeyAttrFlags", INTEGERS),
                 ROW("KeyAttrRefCount", INTEGERS),
                 ROW("Content", BYTES)};
#undef ROW
    size_t length = scan_length(name);
    if (length < 2)
        return FBX_NO_ARRAY;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].length == length && known[i].name[0] == name.at[0] &&
            memcmp(known[i].name, name.at, length) == 0)
            return known[i].type;
    /* From version 7.2, text has these floats' bits. */
    if (fbx_is(name, "KeyAttrDataFloat"))
        return !d->is_binary && d->version >= 7200 ? FBX_INTEGERS : FBX_FLOATS;
    return FBX_NO_ARRAY;
}

static scb_status decode_array(const fbx_document *d, fbx_array *array, scb_error *err)
{
    return d->is_binary ? fbx_decode_binary(d, array, err) : fbx_decode_ascii(d, array, err);
}

typedef struct decoding {
    const fbx_document *d;
    fbx_array **order;
} decoding;

static scb_status decode_some(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const decoding *job = shared;
    for (size_t i = first; i < end; i++)
        SCB_TRY(decode_array(job->d, job->order[i], err));
    return SCB_OK;
}

/* An array is one thread's work, so those that are a large part of the whole start first. */
static scb_status decode_arrays(fbx_document *d)
{
    size_t count = d->arrays.count, bytes = 0, placed = 0;
    for (size_t i = 0; i < count; i++)
        bytes += d->arrays.items[i].is_deferred ? 0 : scan_length(d->arrays.items[i].source);
    decoding job = {d, (fbx_array **)scb_allocate(count, sizeof(fbx_array *))};
    if (!job.order)
        return import_fail_memory(d->context);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count; i++)
            if (!d->arrays.items[i].is_deferred &&
                (scan_length(d->arrays.items[i].source) > bytes / 4) == (pass == 0))
                job.order[placed++] = &d->arrays.items[i];
    uint32_t thread_count = bytes < MIN_BYTES_FOR_THREADS ? 1 : d->context->options.thread_count;
    scb_status status = scb_parallel_for(decode_some, &job, placed, 1 + placed / 256, thread_count,
                                         d->context->err);
    free((void *)job.order);
    return status;
}

scb_status fbx_parse(fbx_document *d)
{
    const import_file *file = d->file;
    d->is_binary = fbx_starts_with((text_span){file->data, file->data + file->size}, FBX_MAGIC);
    SCB_TRY(fbx_open_record(d, fbx_span("")));
    scb_status status = d->is_binary ? fbx_parse_binary(d) : fbx_parse_ascii(d);
    if (d->version != 0 && (d->version < OLDEST_VERSION || d->version > NEWEST_VERSION))
        return import_fail_as(d->context, SCB_ERR_UNSUPPORTED, file,
                              "FBX version %u is not read; save it as version 6.1 or 7.x",
                              d->version);
    SCB_TRY(status);
    fbx_close_record(d, 0);
    return decode_arrays(d);
}

void fbx_free_document(fbx_document *d)
{
    for (size_t i = 0; i < d->arrays.count; i++)
        free(d->arrays.items[i].items);
    free(d->arrays.items);
    free(d->values.items);
    free(d->records.items);
}

const fbx_record *fbx_child(const fbx_record *parent, const char *name)
{
    text_span wanted = fbx_span(name);
    FBX_EACH_CHILD (child, parent)
        if (fbx_same(child->name, wanted))
            return child;
    return NULL;
}

fbx_value fbx_child_value(const fbx_document *d, const fbx_record *parent, const char *name)
{
    return fbx_value_at(d, fbx_child(parent, name), 0);
}

fbx_array fbx_child_array(const fbx_document *d, const fbx_record *parent, const char *name)
{
    const fbx_record *child = fbx_child(parent, name);
    return child && child->array != SCB_NONE ? d->arrays.items[child->array] : (fbx_array){0};
}

scb_status fbx_layer_array(const fbx_document *d, const fbx_record *layer, const char *name,
                           workspace *space, fbx_array *out)
{
    *out = fbx_child_array(d, layer, name);
    if (!out->is_deferred)
        return SCB_OK;
    scb_status status = decode_array(d, out, space->context->err);
    return out->items && !workspace_adopt(space, out->items) ? import_fail_memory(space->context)
                                                             : status;
}
