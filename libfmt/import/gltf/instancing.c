/* EXT_mesh_gpu_instancing. */
#include "import/gltf/gltf.h"

gltf_item gltf_copy_attributes(gltf_item node)
{
    return gltf_child(gltf_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
}

scb_status gltf_plan_copies(gltf_reader *reader, gltf_item node, uint32_t *copy_count,
                            uint32_t *table_count)
{
    gltf_item attributes = gltf_copy_attributes(node);
    uint32_t count = SCB_NONE, position = 0;
    for (const char *name; (name = gltf_next_key(attributes, &position));) {
        gltf_accessor accessor;
        SCB_TRY(gltf_get_accessor(reader, gltf_index(attributes, name), &accessor));
        if (count != SCB_NONE && accessor.count != count)
            return gltf_fail(reader, node, "instance attribute %s has %u elements, the others %u",
                             name, accessor.count, count);
        count = accessor.count;
        bool is_new = false;
        if (name[0] == '_')
            SCB_TRY(gltf_note_seen(reader, name, &is_new));
        *table_count += is_new;
    }
    *copy_count = count == SCB_NONE ? 1 : count;
    return SCB_OK;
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

typedef struct copy_job {
    gltf_accessor translations;
    gltf_accessor rotations;
    gltf_accessor scales;
    uint32_t mesh_id;
    scb_instance_input *out;
} copy_job;

static scb_status place_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const copy_job job = *(const copy_job *)context;
    for (size_t i = first; i < end; i++) {
        double translation[3] = {0, 0, 0};
        double rotation[4] = {0, 0, 0, 1};
        double scale[3] = {1, 1, 1};
        read_doubles(&job.translations, i, translation);
        read_doubles(&job.rotations, i, rotation);
        read_doubles(&job.scales, i, scale);
        scb_affine transform = scb_affine_from_trs(translation, rotation, scale);
        job.out[i] = (scb_instance_input){.target = job.mesh_id};
        import_set_transform(&transform, &job.out[i]);
    }
    return SCB_OK;
}

scb_status gltf_place_copies(gltf_reader *reader, gltf_item node, uint32_t mesh_id, uint32_t count,
                             scb_instance_input *out)
{
    gltf_item attributes = gltf_copy_attributes(node);
    copy_job job = {.mesh_id = mesh_id, .out = out};
    SCB_TRY(gltf_get_vectors(reader, attributes, "TRANSLATION", 3, 3, &job.translations));
    SCB_TRY(gltf_get_vectors(reader, attributes, "ROTATION", 4, 4, &job.rotations));
    SCB_TRY(gltf_get_vectors(reader, attributes, "SCALE", 3, 3, &job.scales));
    return gltf_for_elements(reader, place_block, &job, count);
}
