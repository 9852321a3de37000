/* The parameter lists that a pbrt reader keeps, and its release. */
#include "import/pbrt/appearance.h"

scb_status pbrt_read_kind(pbrt_reader *reader, pbrt_target target)
{
    reader->parameters.inherited = reader->state.attributes[target];
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->parameters.kind));
    return pbrt_read_parameters(&reader->lexer, &reader->parameters);
}

scb_status pbrt_keep(pbrt_reader *reader, const pbrt_parameters **out)
{
    pbrt_bind_textures(reader);
    pbrt_key *key = &reader->key;
    key->count = 0;
    if (!pbrt_key_add_list(key, &reader->parameters))
        return import_fail_memory(reader->context);
    uint32_t index = scb_dict_get(&reader->kept_keys, key->items, key->count);
    if (index == SCB_NONE) {
        index = (uint32_t)reader->kept.count;
        pbrt_parameters *list = workspace_allocate(&reader->space, 1, sizeof *list);
        if (!list || !scb_dict_set(&reader->kept_keys, key->items, key->count, index) ||
            !SCB_PUSH(&reader->kept, list))
            return import_fail_memory(reader->context);
        *list = reader->parameters;
        reader->parameters = (pbrt_parameters){0};
    }
    *out = reader->kept.items[index];
    return SCB_OK;
}

bool pbrt_keep_name(pbrt_reader *reader, const char **out)
{
    *out = workspace_adopt(&reader->space, reader->name);
    reader->name = NULL;
    return *out != NULL;
}

void pbrt_reader_free(pbrt_reader *reader)
{
    images_destroy(reader->images);
    curves_free(&reader->strands.curves);
    for (size_t i = 0; i < reader->objects.count; i++)
        free(reader->objects.items[i].instances.items);
    for (size_t i = 0; i < reader->kept.count; i++)
        pbrt_parameters_free(reader->kept.items[i]);
    void *arrays[] = {reader->textures.items,
                      reader->materials.items,
                      reader->bindings.items,
                      reader->lights.items,
                      reader->shapes.items,
                      reader->objects.items,
                      reader->world.instances.items,
                      (void *)reader->kept.items,
                      reader->stack.items,
                      reader->shadowed.items,
                      reader->coordinate_systems.items,
                      reader->key.items,
                      reader->name};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    scb_dict *dicts[] = {&reader->texture_names[0], &reader->texture_names[1],
                         &reader->material_names,   &reader->unnamed_material_keys,
                         &reader->binding_keys,     &reader->quadric_keys,
                         &reader->ply_keys,         &reader->object_names,
                         &reader->kept_keys,        &reader->coordinate_system_names};
    for (size_t i = 0; i < sizeof dicts / sizeof(scb_dict *); i++)
        scb_dict_free(dicts[i]);
    workspace_free(&reader->space);
    pbrt_parameters_free(&reader->parameters);
    pbrt_lexer_free(&reader->lexer);
}
