/* The parameter lists that a pbrt reader keeps, and its release. */
#include "import/pbrt/appearance.h"
#include "import/pbrt/geometry.h"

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
        pbrt_parameters *list = malloc(sizeof *list);
        if (!list || !scb_dict_set(&reader->kept_keys, key->items, key->count, index) ||
            !SCB_PUSH(&reader->kept, list)) {
            free(list);
            return import_fail_memory(reader->context);
        }
        *list = reader->parameters;
        reader->parameters = (pbrt_parameters){0};
    }
    *out = reader->kept.items[index];
    return SCB_OK;
}

static void free_appearance(pbrt_reader *reader)
{
    images_destroy(reader->images);
    for (size_t i = 0; i < reader->made_images.count; i++)
        free(reader->made_images.items[i]);
    free(reader->made_images.items);
    free(reader->textures.items);
    scb_dict_free(&reader->texture_names[0]);
    scb_dict_free(&reader->texture_names[1]);
    for (size_t i = 0; i < reader->materials.count; i++)
        free(reader->materials.items[i].name);
    free(reader->materials.items);
    scb_dict_free(&reader->material_names);
    scb_dict_free(&reader->unnamed_material_keys);
    free(reader->bindings.items);
    scb_dict_free(&reader->binding_keys);
    free(reader->lights.items);
}

static void free_geometry(pbrt_reader *reader)
{
    for (size_t i = 0; i < reader->shapes.count; i++)
        free(reader->shapes.items[i].name);
    free(reader->shapes.items);
    scb_dict_free(&reader->quadric_keys);
    scb_dict_free(&reader->ply_keys);
    for (size_t i = 0; i < reader->objects.count; i++) {
        free(reader->objects.items[i].name);
        free(reader->objects.items[i].instances.items);
    }
    free(reader->objects.items);
    scb_dict_free(&reader->object_names);
    free(reader->world.instances.items);
}

void pbrt_reader_free(pbrt_reader *reader)
{
    free_appearance(reader);
    free_geometry(reader);
    for (size_t i = 0; i < reader->kept.count; i++) {
        pbrt_parameters_free(reader->kept.items[i]);
        free(reader->kept.items[i]);
    }
    free(reader->kept.items);
    scb_dict_free(&reader->kept_keys);
    free(reader->coordinate_systems.items);
    scb_dict_free(&reader->coordinate_system_names);
    free(reader->stack.items);
    free(reader->name);
    free(reader->key.items);
    pbrt_parameters_free(&reader->parameters);
    pbrt_lexer_free(&reader->lexer);
}
