/* Which materials a file defines, and how each shape is bound to one. */
#include "import/pbrt/appearance.h"

#include <string.h>

/* Takes the directive's name, if it has one. */
static scb_status add_material(pbrt_reader *reader, uint32_t *out)
{
    *out = (uint32_t)reader->materials.count;
    pbrt_material material = {0};
    if (reader->name && !pbrt_keep_name(reader, &material.name))
        return import_fail_memory(reader->context);
    if (material.name)
        SCB_TRY(pbrt_define(reader, &reader->material_names, material.name, *out));
    return SCB_PUSH(&reader->materials, material) ? SCB_OK : import_fail_memory(reader->context);
}

/* NULL stands for pbrt's default material. */
static scb_status use_unnamed(pbrt_reader *reader, const pbrt_parameters *list)
{
    uintptr_t address = (uintptr_t)list;
    uint32_t index = scb_dict_get(&reader->unnamed_material_keys, &address, sizeof address);
    if (index == SCB_NONE) {
        SCB_TRY(add_material(reader, &index));
        if (!scb_dict_set(&reader->unnamed_material_keys, &address, sizeof address, index))
            return import_fail_memory(reader->context);
    }
    reader->materials.items[index].parameters = list;
    reader->state.material = index;
    return SCB_OK;
}

scb_status pbrt_material_directive(pbrt_reader *reader)
{
    const pbrt_parameters *list = NULL;
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_MATERIALS));
    SCB_TRY(pbrt_keep(reader, &list));
    return use_unnamed(reader, list);
}

scb_status pbrt_make_named_material(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_MATERIALS));
    const char *type = pbrt_string(&reader->parameters, "type", NULL);
    if (!type)
        return PBRT_FAIL(reader, "the material \"%s\" needs a \"string type\"",
                         reader->parameters.kind);
    reader->name = reader->parameters.kind;
    reader->parameters.kind = strdup(type);
    if (!reader->parameters.kind)
        return import_fail_memory(reader->context);
    uint32_t index = scb_dict_get_name(&reader->material_names, reader->name);
    if (index == SCB_NONE || reader->materials.items[index].parameters)
        SCB_TRY(add_material(reader, &index));
    return pbrt_keep(reader, &reader->materials.items[index].parameters);
}

scb_status pbrt_named_material(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    reader->state.material = scb_dict_get_name(&reader->material_names, reader->name);
    if (reader->state.material != SCB_NONE)
        return SCB_OK;
    return add_material(reader, &reader->state.material);
}

scb_status pbrt_area_light_source(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_LIGHTS));
    return pbrt_keep(reader, &reader->state.area_light);
}

bool pbrt_sides_differ(const pbrt_reader *reader)
{
    uint32_t material = reader->state.material;
    return reader->state.area_light ||
           (material != SCB_NONE && pbrt_is_glass(reader->materials.items[material].parameters));
}

/* A texture that is not defined yet may turn out to have an image. */
static bool has_image(const pbrt_reader *reader, const pbrt_parameters *list)
{
    for (; list; list = list->inherited)
        for (size_t i = 0; i < list->own.count; i++) {
            const pbrt_parameter *parameter = &list->own.items[i];
            if (parameter->type != PBRT_TEXTURE || parameter->strings.count == 0)
                continue;
            uint32_t index =
                scb_dict_get_name(&reader->texture_names[1], parameter->strings.items[0]);
            if (index == SCB_NONE)
                index = scb_dict_get_name(&reader->texture_names[0], parameter->strings.items[0]);
            if (index == SCB_NONE || reader->textures.items[index].source.path)
                return true;
        }
    return false;
}

bool pbrt_needs_uvs(const pbrt_reader *reader)
{
    if (has_image(reader, &reader->parameters) || pbrt_find(reader->state.area_light, "filename"))
        return true;
    if (reader->state.material == SCB_NONE)
        return false;
    const pbrt_material *material = &reader->materials.items[reader->state.material];
    const pbrt_parameters *list = material->parameters;
    if ((material->name && !list) || pbrt_is_kind(list, "mix"))
        return reader->textures.count > 0;
    return has_image(reader, list) || pbrt_find(list, "normalmap") ||
           pbrt_number(list, "anisotropic", 0) != 0 ||
           pbrt_number(list, "uroughness", 0) != pbrt_number(list, "vroughness", 0) ||
           pbrt_number(list, "conductor.uroughness", 0) !=
               pbrt_number(list, "conductor.vroughness", 0);
}

static scb_status keep_overrides(pbrt_reader *reader, const pbrt_parameters **out)
{
    pbrt_parameters *list = &reader->parameters;
    size_t count = 0;
    for (size_t i = 0; i < list->own.count; i++) {
        if (pbrt_is_surface_parameter(list->own.items[i].name))
            list->own.items[count++] = list->own.items[i];
        else
            pbrt_parameter_free(&list->own.items[i]);
    }
    list->own.count = count;
    free(list->kind);
    list->kind = NULL;
    return count > 0 || pbrt_find(list, "alpha") ? pbrt_keep(reader, out) : SCB_OK;
}

scb_status pbrt_current_binding(pbrt_reader *reader, double area, uint32_t *out)
{
    if (reader->state.material == SCB_NONE)
        SCB_TRY(use_unnamed(reader, NULL));
    pbrt_binding binding = {.area_light = reader->state.area_light,
                            .material = reader->state.material};
    if (pbrt_find(binding.area_light, "power"))
        binding.area = area;
    SCB_TRY(keep_overrides(reader, &binding.overrides));
    *out = scb_dict_get(&reader->binding_keys, &binding, sizeof binding);
    if (*out != SCB_NONE)
        return SCB_OK;
    *out = (uint32_t)reader->bindings.count;
    if (!scb_dict_set(&reader->binding_keys, &binding, sizeof binding, *out) ||
        !SCB_PUSH(&reader->bindings, binding))
        return import_fail_memory(reader->context);
    return SCB_OK;
}

static bool is_variant(const pbrt_binding *binding)
{
    return binding->area_light || binding->overrides;
}

static scb_status add_surface(pbrt_reader *reader, uint32_t material,
                              const import_material *surface, uint32_t *out_id)
{
    const pbrt_material *source = &reader->materials.items[material];
    const char *kind = source->parameters ? source->parameters->kind : "default";
    return import_add_material(reader->context, reader->images, source->name ? source->name : kind,
                               surface, out_id);
}

/* The file's materials come first and in its order, then their variants. All are described before
 * any is added, so that the images decode in parallel. */
scb_status pbrt_finish_materials(pbrt_reader *reader)
{
    import_material *plain = NULL;
    SCB_TRY(WORKSPACE_NEW(&reader->space, plain, reader->materials.count + reader->bindings.count));
    import_material *variants = plain + reader->materials.count;
    for (uint32_t i = 0; i < reader->materials.count; i++) {
        const pbrt_material *material = &reader->materials.items[i];
        if (material->name && !material->parameters)
            import_warn(reader->context, reader->file, "the material \"%s\" is not defined",
                        material->name);
        SCB_TRY(pbrt_describe_surface(reader, &(pbrt_binding){.material = i}, &plain[i]));
    }
    for (size_t i = 0; i < reader->bindings.count; i++)
        if (is_variant(&reader->bindings.items[i]))
            SCB_TRY(pbrt_describe_surface(reader, &reader->bindings.items[i], &variants[i]));

    for (uint32_t i = 0; i < reader->materials.count; i++)
        SCB_TRY(add_surface(reader, i, &plain[i], &reader->materials.items[i].id));
    for (size_t i = 0; i < reader->bindings.count; i++) {
        pbrt_binding *binding = &reader->bindings.items[i];
        binding->id = reader->materials.items[binding->material].id;
        if (is_variant(binding))
            SCB_TRY(add_surface(reader, binding->material, &variants[i], &binding->id));
    }
    return SCB_OK;
}
