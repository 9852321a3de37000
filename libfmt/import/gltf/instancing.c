/* EXT_mesh_gpu_instancing. */
#include "import/gltf/gltf.h"

gltf_item gltf_copy_attributes(gltf_reader *reader, gltf_item node)
{
    return gltf_child(reader, gltf_extension(reader, node, "EXT_mesh_gpu_instancing"),
                      "attributes");
}

uint32_t gltf_copy_count(gltf_reader *reader, gltf_item node)
{
    gltf_item attributes = gltf_copy_attributes(reader, node);
    uint32_t count = SCB_NONE;
    for (void *at = json_object_iter(attributes.json); at;
         at = json_object_iter_next(attributes.json, at)) {
        const char *name = json_object_iter_key(at);
        gltf_accessor accessor;
        if (!gltf_get_accessor(reader, gltf_required_index(reader, attributes, name, "accessors"),
                               &accessor))
            return 0;
        if (count != SCB_NONE && accessor.count != count)
            return gltf_fail(reader, node, "instance attribute %s has %u elements, the others %u",
                             name, accessor.count, count);
        count = accessor.count;
    }
    return count == SCB_NONE ? 1 : count;
}

uint32_t gltf_count_new_tables(gltf_reader *reader, gltf_item node)
{
    json_t *attributes = gltf_copy_attributes(reader, node).json;
    uint32_t count = 0;
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at))
        count +=
            json_object_iter_key(at)[0] == '_' && gltf_is_new(reader, json_object_iter_key(at));
    return count;
}

/* Keeps `out` as it is if the accessor is absent. */
static void read_doubles(const gltf_accessor *accessor, size_t element, double *out)
{
    float values[4] = {0};
    if (accessor->data)
        gltf_read_element(accessor, element, values);
    for (size_t i = 0; i < accessor->rows; i++)
        out[i] = values[i];
}

bool gltf_place_copies(gltf_reader *reader, gltf_item node, uint32_t mesh_id, uint32_t count,
                       scb_instance_input *out)
{
    gltf_item attributes = gltf_copy_attributes(reader, node);
    gltf_accessor translations;
    gltf_accessor rotations;
    gltf_accessor scales;
    if (!gltf_get_vectors(reader, attributes, "TRANSLATION", 3, 3, &translations) ||
        !gltf_get_vectors(reader, attributes, "ROTATION", 4, 4, &rotations) ||
        !gltf_get_vectors(reader, attributes, "SCALE", 3, 3, &scales))
        return false;
#pragma omp parallel for num_threads(gltf_threads_for(reader, count))
    for (size_t i = 0; i < count; i++) {
        double translation[3] = {0, 0, 0};
        double rotation[4] = {0, 0, 0, 1};
        double scale[3] = {1, 1, 1};
        read_doubles(&translations, i, translation);
        read_doubles(&rotations, i, rotation);
        read_doubles(&scales, i, scale);
        scb_affine transform = scb_affine_from_trs(translation, rotation, scale);
        out[i] = (scb_instance_input){.target = mesh_id};
        import_set_transform(&transform, &out[i]);
    }
    return true;
}
