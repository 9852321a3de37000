/* Draco has no C API. */
#include "import/module.h"
#include "import/modules/draco_module.h"
#include "io/gltf_constants.h"

#include <draco/compression/decode.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace
{

void *allocate(size_t size_bytes)
{
    void *block = std::malloc(size_bytes + 1);
    if (!block)
        throw std::bad_alloc();
    return block;
}

uint32_t component_type_of(draco::DataType type)
{
    if (type >= draco::DT_INT8 && type <= draco::DT_UINT32)
        return GLTF_INT8 + static_cast<uint32_t>(type - draco::DT_INT8);
    if (type != draco::DT_FLOAT32)
        throw std::runtime_error("an attribute has a type that glTF lacks");
    return GLTF_FLOAT;
}

void copy_attribute(const draco::Mesh &mesh, draco_attribute *out)
{
    const draco::PointAttribute *attribute = mesh.GetAttributeByUniqueId(out->id);
    if (!attribute)
        throw std::runtime_error("an attribute is missing");
    out->component_type = component_type_of(attribute->data_type());
    out->components = attribute->num_components();
    size_t size = out->components * static_cast<size_t>(DataTypeLength(attribute->data_type()));
    out->values = allocate(size * mesh.num_points());
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point) {
        draco::AttributeValueIndex value = attribute->mapped_index(point);
        if (value.value() >= attribute->size())
            throw std::runtime_error("an attribute lacks a value");
        std::memcpy(static_cast<char *>(out->values) + size * point.value(),
                    attribute->GetAddress(value), size);
    }
}

void decode_or_throw(const void *bytes, size_t size_bytes, draco_mesh *out)
{
    draco::DecoderBuffer buffer;
    buffer.Init(static_cast<const char *>(bytes), size_bytes);
    auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (!result.ok())
        throw std::runtime_error(result.status().error_msg_string());
    const draco::Mesh &mesh = *result.value();
    out->vertex_count = mesh.num_points();
    out->triangle_count = mesh.num_faces();
    out->triangles = static_cast<uint32_t *>(allocate(3 * sizeof(uint32_t) * mesh.num_faces()));
    for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face)
        for (size_t k = 0; k < 3; k++)
            out->triangles[3 * size_t{face.value()} + k] = mesh.face(face)[k].value();
    for (uint32_t i = 0; i < out->attribute_count; i++)
        if (out->attributes[i].id != UINT32_MAX)
            copy_attribute(mesh, &out->attributes[i]);
}

void decode(const void *bytes, size_t size_bytes, draco_mesh *out)
{
    try {
        decode_or_throw(bytes, size_bytes, out);
    } catch (const std::bad_alloc &) {
        std::snprintf(out->error, sizeof out->error, "out of memory");
    } catch (const std::exception &error) {
        std::snprintf(out->error, sizeof out->error, "%s",
                      *error.what() ? error.what() : "damaged");
    }
}

} // namespace

extern "C" MODULE_EXPORT const draco_functions draco_module = {decode};
