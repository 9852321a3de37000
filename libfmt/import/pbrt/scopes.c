/* Directives that save, restore and set the graphics state. */
#include "import/pbrt/reader.h"

scb_status pbrt_save_state(pbrt_reader *reader)
{
    return SCB_PUSH(&reader->stack, reader->state) ? SCB_OK : import_fail_memory(reader->context);
}

static void pop_state(pbrt_reader *reader)
{
    /* pbrt carries on after a stray end, so published scenes have them. */
    if (reader->stack.count == 0)
        import_warn(reader->context, reader->directive.file, "an unmatched %.*s is ignored",
                    (int)reader->directive.length, reader->directive.text);
    else
        reader->state = reader->stack.items[--reader->stack.count];
}

/* pbrt-v3's names end with their block. pbrt-v4's last, but cannot be defined twice, so undoing
 * only redefinitions serves both. */
scb_status pbrt_define(pbrt_reader *reader, scb_dict *names, const char *name, uint32_t index)
{
    pbrt_shadowed old = {names, name, scb_dict_get_name(names, name)};
    if ((old.index != SCB_NONE && !SCB_PUSH(&reader->shadowed, old)) ||
        !scb_dict_set_name(names, name, index))
        return import_fail_memory(reader->context);
    reader->state.shadowed_count = reader->shadowed.count;
    return SCB_OK;
}

scb_status pbrt_restore_state(pbrt_reader *reader)
{
    pop_state(reader);
    while (reader->shadowed.count > reader->state.shadowed_count) {
        const pbrt_shadowed *old = &reader->shadowed.items[--reader->shadowed.count];
        if (!scb_dict_set_name(old->names, old->name, old->index))
            return import_fail_memory(reader->context);
    }
    return SCB_OK;
}

scb_status pbrt_restore_transform(pbrt_reader *reader)
{
    pbrt_state state = reader->state;
    pop_state(reader);
    state.transform = reader->state.transform;
    state.only_end_time = reader->state.only_end_time;
    state.only_one_time = reader->state.only_one_time;
    reader->state = state;
    return SCB_OK;
}

scb_status pbrt_attribute(pbrt_reader *reader)
{
    static const char *const targets[PBRT_NO_TARGET] = {"shape", "light", "material", "texture",
                                                        "medium"};
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->parameters.kind));
    for (size_t i = 0; i < PBRT_NO_TARGET; i++) {
        if (!pbrt_is_kind(&reader->parameters, targets[i]))
            continue;
        reader->parameters.inherited = reader->state.attributes[i];
        SCB_TRY(pbrt_read_parameters(&reader->lexer, &reader->parameters));
        if (reader->parameters.own.count == 0)
            return SCB_OK;
        return pbrt_keep(reader, &reader->state.attributes[i]);
    }
    return PBRT_FAIL(reader, "unknown Attribute target \"%s\"", reader->parameters.kind);
}

scb_status pbrt_reverse_orientation(pbrt_reader *reader)
{
    reader->state.reversed = !reader->state.reversed;
    return SCB_OK;
}

scb_status pbrt_world_begin(pbrt_reader *reader)
{
    reader->state.transform = SCB_IDENTITY;
    reader->state.only_end_time = reader->state.only_one_time = false;
    return pbrt_name_coordinates(reader, "world", &reader->state.transform);
}

scb_status pbrt_world_end(pbrt_reader *reader)
{
    reader->world_ended = true;
    return SCB_OK;
}
