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

bool gltf_describe_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out)
{
    gltf_item item = gltf_at(reader, "accessors", index);
    const char *type = gltf_string(reader, item, "type", "");
    *out = (gltf_accessor){
        .count = (uint32_t)gltf_integer(reader, item, "count", SCB_NONE - 1, SCB_NONE),
        .component_type = (uint32_t)gltf_integer(reader, item, "componentType", UINT32_MAX, 0),
        .normalized = gltf_flag(reader, item, "normalized", false),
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
    return gltf_ok(reader);
}

/* Points the accessor at the item's bufferView and byteOffset. */
static bool locate(gltf_reader *reader, gltf_item item, gltf_accessor *accessor)
{
    gltf_bytes view;
    uint64_t offset = gltf_integer(reader, item, "byteOffset", (uint64_t)1 << 48, 0);
    if (!gltf_get_view(reader, item, &view))
        return false;
    uint32_t index = gltf_index(reader, item, "bufferView", "bufferViews");
    uint32_t size = element_bytes(accessor);
    uint64_t stride =
        gltf_integer(reader, gltf_at(reader, "bufferViews", index), "byteStride", 65536, 0);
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
    return gltf_ok(reader);
}

static bool apply_sparse(gltf_reader *reader, gltf_item sparse, const gltf_accessor *accessor,
                         uint8_t *dense)
{
    gltf_item index_item = gltf_child(reader, sparse, "indices");
    gltf_accessor values = *accessor;
    values.count = (uint32_t)gltf_integer(reader, sparse, "count", accessor->count, 0);
    gltf_accessor indices = {.count = values.count, .rows = 1, .columns = 1};
    indices.component_type =
        (uint32_t)gltf_integer(reader, index_item, "componentType", UINT32_MAX, 0);
    if (!gltf_holds_indices(&indices))
        return gltf_fail(reader, sparse, "its sparse indices are not unsigned integers");
    if (!locate(reader, index_item, &indices) ||
        !locate(reader, gltf_child(reader, sparse, "values"), &values))
        return false;
    size_t size = element_bytes(accessor);
    for (size_t i = 0; indices.data && values.data && i < values.count; i++) {
        uint32_t element = gltf_read_index(&indices, i);
        if (element >= accessor->count)
            return gltf_fail(reader, sparse, "sparse index %u is out of range for %u elements",
                             element, accessor->count);
        memcpy(dense + element * size, values.data + i * values.stride_bytes, size);
    }
    return true;
}

static bool make_dense(gltf_reader *reader, gltf_item sparse, gltf_accessor *accessor)
{
    size_t size = element_bytes(accessor);
    if (!gltf_charge(reader, sparse, (uint64_t)accessor->count * size))
        return false;
    uint8_t *dense = gltf_keep_zeroed(reader, accessor->count, size);
    if (!dense)
        return false;
    for (size_t i = 0; accessor->data && i < accessor->count; i++)
        memcpy(dense + i * size, accessor->data + i * accessor->stride_bytes, size);
    accessor->data = dense;
    accessor->stride_bytes = (uint32_t)size;
    return !sparse.json || apply_sparse(reader, sparse, accessor, dense);
}

bool gltf_get_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out)
{
    if (!gltf_ok(reader))
        return false;
    gltf_accessor *accessor = &reader->accessors[index];
    if (!accessor->data) {
        gltf_item item = gltf_at(reader, "accessors", index);
        gltf_item sparse = gltf_child(reader, item, "sparse");
        bool has_view = gltf_index(reader, item, "bufferView", "bufferViews") != SCB_NONE;
        if (!gltf_describe_accessor(reader, index, accessor) ||
            (has_view && !locate(reader, item, accessor)) ||
            ((!has_view || sparse.json) && !make_dense(reader, sparse, accessor)))
            return false;
    }
    *out = *accessor;
    return true;
}

bool gltf_get_vectors(gltf_reader *reader, gltf_item item, const char *key, uint32_t min,
                      uint32_t max, gltf_accessor *out)
{
    *out = (gltf_accessor){0};
    uint32_t index = gltf_index(reader, item, key, "accessors");
    if (index == SCB_NONE || !gltf_get_accessor(reader, index, out))
        return gltf_ok(reader);
    uint32_t components = out->rows * out->columns;
    if (components < min || components > max)
        return gltf_fail(reader, item, "%s has %u components, not %u", key, components, max);
    return true;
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

void gltf_read_floats(const gltf_reader *reader, const gltf_accessor *accessor,
                      const uint32_t *rows, uint32_t count, float *out, uint32_t out_stride)
{
#pragma omp parallel for num_threads(gltf_threads_for(reader, count))
    for (size_t i = 0; i < count; i++)
        read_column(accessor, accessor->data + (rows ? rows[i] : i) * accessor->stride_bytes,
                    out + i * out_stride);
}

bool gltf_holds_indices(const gltf_accessor *accessor)
{
    uint32_t type = accessor->component_type;
    return accessor->rows == 1 &&
           (type == GLTF_UINT8 || type == GLTF_UINT16 || type == GLTF_UINT32);
}
