/* Accessors: typed elements in a view. Sparse ones are made dense on first use. */
#include "import/gltf/gltf.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

uint32_t gltf_component_bytes(uint32_t component_type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4};
    return component_type - GLTF_INT8 < sizeof sizes ? sizes[component_type - GLTF_INT8] : 0;
}

uint32_t gltf_column_bytes(const gltf_accessor *accessor)
{
    uint32_t size = accessor->rows * gltf_component_bytes(accessor->component_type);
    return accessor->columns > 1 ? (size + 3) & ~3U : size;
}

static uint32_t element_bytes(const gltf_accessor *accessor)
{
    return accessor->columns * gltf_column_bytes(accessor);
}

scb_status gltf_describe_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out)
{
    gltf_item item = gltf_at(reader, GLTF_ACCESSORS, index);
    const char *type = gltf_string(item, "type", "");
    *out = (gltf_accessor){.count = (uint32_t)gltf_integer(item, "count", SCB_NONE),
                           .component_type = (uint32_t)gltf_integer(item, "componentType", 0),
                           .normalized = gltf_flag(item, "normalized", false),
                           .rows = 1,
                           .columns = 1};
    bool is_matrix = strncmp(type, "MAT", 3) == 0;
    if ((is_matrix || strncmp(type, "VEC", 3) == 0) && type[3] >= '2' && type[3] <= '4' &&
        !type[4]) {
        out->rows = (uint32_t)(type[3] - '0');
        out->columns = is_matrix ? out->rows : 1;
    } else if (strcmp(type, "SCALAR") != 0) {
        return gltf_fail(reader, item, "unknown type \"%s\"", type);
    }
    if (!gltf_component_bytes(out->component_type))
        return gltf_fail(reader, item, "unknown componentType %u", out->component_type);
    if (out->count == SCB_NONE)
        return gltf_fail(reader, item, "\"count\" is missing");
    out->stride_bytes = element_bytes(out);
    return SCB_OK;
}

/* Points the accessor at the item's bufferView and byteOffset. */
static scb_status locate(gltf_reader *reader, gltf_item item, gltf_accessor *accessor)
{
    gltf_bytes view;
    uint64_t offset = gltf_integer(item, "byteOffset", 0);
    SCB_TRY(gltf_get_view(reader, item, &view));
    uint32_t index = gltf_index(item, "bufferView");
    uint32_t size = element_bytes(accessor);
    uint64_t stride = gltf_integer(gltf_at(reader, GLTF_VIEWS, index), "byteStride", 0);
    if (stride == 0)
        stride = size;
    if (stride < size)
        return gltf_fail(reader, item, "its elements of %u bytes exceed the byteStride of %" PRIu64,
                         size, stride);
    uint64_t end = offset + (accessor->count ? (accessor->count - 1) * stride + size : 0);
    if (end > view.size)
        return gltf_fail(reader, item,
                         "its %u elements end at byte %" PRIu64 ", past the %zu of bufferViews[%u]",
                         accessor->count, end, view.size, index);
    accessor->data = view.data + offset;
    accessor->stride_bytes = (uint32_t)stride;
    return SCB_OK;
}

static scb_status apply_sparse(gltf_reader *reader, gltf_item sparse, const gltf_accessor *accessor,
                               uint8_t *dense)
{
    gltf_item index_item = gltf_child(sparse, "indices");
    gltf_accessor values = *accessor;
    values.count = (uint32_t)gltf_integer(sparse, "count", 0);
    if (values.count > accessor->count)
        return gltf_fail(reader, sparse, "its sparse count exceeds its %u elements",
                         accessor->count);
    gltf_accessor indices = {.count = values.count, .rows = 1, .columns = 1};
    indices.component_type = (uint32_t)gltf_integer(index_item, "componentType", 0);
    if (!gltf_holds_indices(&indices))
        return gltf_fail(reader, sparse, "its sparse indices are not unsigned integers");
    SCB_TRY(locate(reader, index_item, &indices));
    SCB_TRY(locate(reader, gltf_child(sparse, "values"), &values));
    size_t size = element_bytes(accessor);
    for (size_t i = 0; indices.data && values.data && i < values.count; i++) {
        uint32_t element = gltf_read_index(&indices, i);
        if (element >= accessor->count)
            return gltf_fail(reader, sparse, "sparse index %u is out of range for %u elements",
                             element, accessor->count);
        memcpy(dense + element * size, values.data + i * values.stride_bytes, size);
    }
    return SCB_OK;
}

static scb_status make_dense(gltf_reader *reader, gltf_item sparse, gltf_accessor *accessor)
{
    size_t size = element_bytes(accessor);
    SCB_TRY(gltf_charge(reader, sparse, (uint64_t)accessor->count * size));
    uint8_t *dense = gltf_keep_zeroed(reader, accessor->count, size);
    if (!dense)
        return scb_fail_memory(reader->err);
    for (size_t i = 0; accessor->data && i < accessor->count; i++)
        memcpy(dense + i * size, accessor->data + i * accessor->stride_bytes, size);
    accessor->data = dense;
    accessor->stride_bytes = (uint32_t)size;
    return sparse.json ? apply_sparse(reader, sparse, accessor, dense) : SCB_OK;
}

scb_status gltf_get_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out)
{
    gltf_accessor *accessor = &reader->accessors[index];
    if (!accessor->data) {
        gltf_item item = gltf_at(reader, GLTF_ACCESSORS, index);
        gltf_item sparse = gltf_child(item, "sparse");
        bool has_view = gltf_index(item, "bufferView") != SCB_NONE;
        SCB_TRY(gltf_describe_accessor(reader, index, accessor));
        if (has_view)
            SCB_TRY(locate(reader, item, accessor));
        if (!has_view || sparse.json)
            SCB_TRY(make_dense(reader, sparse, accessor));
    }
    *out = *accessor;
    return SCB_OK;
}

scb_status gltf_get_vectors(gltf_reader *reader, gltf_item item, const char *key, uint32_t min,
                            uint32_t max, gltf_accessor *out)
{
    *out = (gltf_accessor){0};
    uint32_t index = gltf_index(item, key);
    if (index == SCB_NONE)
        return SCB_OK;
    SCB_TRY(gltf_get_accessor(reader, index, out));
    uint32_t components = out->rows * out->columns;
    if (components < min || components > max)
        return gltf_fail(reader, item, "%s has %u components, not %u", key, components, max);
    return SCB_OK;
}

#define READ_INTEGERS(type, largest)                                                               \
    for (uint32_t i = 0; i < accessor->rows; i++) {                                                \
        type value;                                                                                \
        memcpy(&value, bytes + i * sizeof value, sizeof value);                                    \
        float number = accessor->normalized ? (float)value / (float)(largest) : (float)value;      \
        out[i] = accessor->normalized && number < -1 ? -1 : number;                                \
    }

static inline void read_column(const gltf_accessor *accessor, const uint8_t *bytes, float *out)
{
    switch (accessor->component_type) {
    case GLTF_INT8:
        READ_INTEGERS(int8_t, INT8_MAX)
        break;
    case GLTF_UINT8:
        READ_INTEGERS(uint8_t, UINT8_MAX)
        break;
    case GLTF_INT16:
        READ_INTEGERS(int16_t, INT16_MAX)
        break;
    case GLTF_UINT16:
        READ_INTEGERS(uint16_t, UINT16_MAX)
        break;
    case GLTF_INT32:
        READ_INTEGERS(int32_t, INT32_MAX)
        break;
    case GLTF_UINT32:
        READ_INTEGERS(uint32_t, UINT32_MAX)
        break;
    default:
        for (size_t i = 0; i < accessor->rows; i++)
            memcpy(out + i, bytes + i * sizeof(float), sizeof(float));
    }
}

void gltf_read_element(const gltf_accessor *accessor, size_t element, float *out)
{
    const uint8_t *bytes = accessor->data + element * accessor->stride_bytes;
    read_column(accessor, bytes, out);
    for (size_t column = 1; column < accessor->columns; column++)
        read_column(accessor, bytes + column * gltf_column_bytes(accessor),
                    out + column * accessor->rows);
}

typedef struct float_job {
    gltf_accessor accessor;
    const uint32_t *rows;
    float *out;
    uint32_t out_stride;
} float_job;

static scb_status read_float_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const float_job job = *(const float_job *)context;
    for (size_t i = first; i < end; i++) {
        size_t element = job.rows ? job.rows[i] : i;
        read_column(&job.accessor, job.accessor.data + element * job.accessor.stride_bytes,
                    job.out + i * job.out_stride);
    }
    return SCB_OK;
}

void gltf_read_floats(const gltf_reader *reader, const gltf_accessor *accessor,
                      const uint32_t *rows, uint32_t count, float *out, uint32_t out_stride)
{
    gltf_for_elements(reader, read_float_block, &(float_job){*accessor, rows, out, out_stride},
                      count);
}

bool gltf_holds_indices(const gltf_accessor *accessor)
{
    uint32_t type = accessor->component_type;
    return accessor->rows == 1 &&
           (type == GLTF_UINT8 || type == GLTF_UINT16 || type == GLTF_UINT32);
}
