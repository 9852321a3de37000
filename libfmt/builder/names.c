/* The strings table: valid UTF-8, each text once. */
#include "builder/state.h"

#include "base/text.h"

#include <string.h>
#include <xxhash.h>

scb_status scb_add_name(scb_builder *builder, const char *name, uint32_t *out, scb_error *err)
{
    *out = 0;
    if (!name || !*name)
        return SCB_OK;
    size_t length = strlen(name), room = 2 * length + 1;
    char *text;
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_STRINGS, room, &text, err));
    size_t size = scb_repair_utf8(name, length, text);
    text[size++] = 0;
    builder->tables.strings.count -= room - size;
    return scb_share_last_run(builder, SCB_TABLE_STRINGS, size, XXH3_64bits(text, size), out, err);
}

/* Where a text starts in an open scene's strings, and in ours. */
typedef struct scb_name_pair {
    uint32_t theirs;
    uint32_t ours;
} name_pair;

/* Going in order gives an empty builder the very same table. */
scb_status scb_copy_names(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    uint64_t size;
    const char *strings = scb_get_table(scene, SCB_TABLE_STRINGS, &size);
    builder->notes.names.count = 0;
    for (uint64_t at = 0; at < size && at <= UINT32_MAX; at += strlen(strings + at) + 1) {
        name_pair *pair = SCB_APPEND(&builder->notes.names, 1);
        if (!pair)
            return scb_fail_memory(err);
        pair->theirs = (uint32_t)at;
        SCB_TRY(scb_add_name(builder, strings + at, &pair->ours, err));
    }
    return SCB_OK;
}

uint32_t scb_copied_name(const scb_builder *builder, uint32_t theirs)
{
    const name_pair *pairs = builder->notes.names.items;
    uint64_t low = 0, high = builder->notes.names.count - 1;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (pairs[middle].theirs <= theirs)
            low = middle;
        else
            high = middle - 1;
    }
    /* Another writer's name may be the tail of a longer text. */
    return pairs[low].ours + (theirs - pairs[low].theirs);
}
