/* Object definitions, and the instances in them and in the world. */
#include "import/pbrt/appearance.h"
#include "import/pbrt/geometry.h"

#include <string.h>

static scb_status add_object(pbrt_reader *reader, uint32_t *out)
{
    *out = (uint32_t)reader->objects.count;
    pbrt_object object = {0};
    if (!pbrt_keep_name(reader, &object.name) ||
        !scb_dict_set_name(&reader->object_names, object.name, *out) ||
        !SCB_PUSH(&reader->objects, object))
        return import_fail_memory(reader->context);
    return SCB_OK;
}

scb_status pbrt_object_begin(pbrt_reader *reader)
{
    if (reader->open_object != SCB_NONE)
        return PBRT_FAIL(reader, "ObjectBegin inside another object's definition");
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    uint32_t index = scb_dict_get_name(&reader->object_names, reader->name);
    if (index == SCB_NONE || reader->objects.items[index].defined)
        SCB_TRY(add_object(reader, &index));
    reader->objects.items[index].defined = true;
    reader->open_object = index;
    return pbrt_save_state(reader);
}

scb_status pbrt_object_end(pbrt_reader *reader)
{
    if (reader->open_object == SCB_NONE)
        return PBRT_FAIL(reader, "ObjectEnd without an ObjectBegin");
    reader->open_object = SCB_NONE;
    return pbrt_restore_state(reader);
}

static scb_status place(pbrt_reader *reader, scb_instance_input instance,
                        const scb_affine *transform)
{
    pbrt_object *owner = reader->open_object == SCB_NONE
                             ? &reader->world
                             : &reader->objects.items[reader->open_object];
    import_set_transform(transform, &instance);
    return SCB_PUSH(&owner->instances, instance) ? SCB_OK : import_fail_memory(reader->context);
}

scb_status pbrt_object_instance(pbrt_reader *reader)
{
    if (reader->open_object != SCB_NONE)
        return PBRT_FAIL(reader, "ObjectInstance inside an object's definition");
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    uint32_t index = scb_dict_get_name(&reader->object_names, reader->name);
    if (index == SCB_NONE)
        SCB_TRY(add_object(reader, &index));
    scb_instance_input instance = {
        .name = reader->objects.items[index].name, .target = index, .flags = SCB_INSTANCE_OF_LIST};
    return place(reader, instance, &reader->state.transform);
}

scb_status pbrt_place_shape(pbrt_reader *reader, uint32_t shape, uint32_t binding,
                            const scb_affine *local)
{
    scb_instance_input instance = {.name = reader->shapes.items[shape].name,
                                   .target = shape,
                                   .flags = SCB_INPUT_MATERIAL,
                                   .material = binding};
    scb_affine transform = scb_chain_affine(&reader->state.transform, local);
    return place(reader, instance, &transform);
}

static scb_status add_list(pbrt_reader *reader, const char *name, pbrt_object *object)
{
    if (object->instances.count >= SCB_NONE)
        return import_fail_as(reader->context, SCB_ERR_LIMIT, reader->file, "too many instances");
    for (size_t i = 0; i < object->instances.count; i++) {
        scb_instance_input *instance = &object->instances.items[i];
        if (instance->flags & SCB_INSTANCE_OF_LIST) {
            instance->target = reader->objects.items[instance->target].list;
        } else {
            instance->target = reader->shapes.items[instance->target].mesh;
            instance->material = reader->bindings.items[instance->material].id;
        }
    }
    return import_add_list(reader->context, name, object->instances.items,
                           (uint32_t)object->instances.count, &object->list);
}

scb_status pbrt_finish_objects(pbrt_reader *reader)
{
    for (size_t i = 0; i < reader->objects.count; i++) {
        pbrt_object *object = &reader->objects.items[i];
        if (!object->defined)
            return import_fail(reader->context, reader->file,
                               "ObjectInstance \"%s\" names no ObjectBegin", object->name);
        SCB_TRY(add_list(reader, object->name, object));
    }
    return add_list(reader, reader->file->stem, &reader->world);
}
