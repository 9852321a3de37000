/* The strings table: valid UTF-8, each text once. */
#include "builder/state.h"

#include <string.h>
#include <xxhash.h>

/* The length of the well-formed UTF-8 sequence at `text`, or 0. */
static size_t sequence_length(const unsigned char *text)
{
    unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

/* Copies a name with its zero, reading each byte that is not UTF-8 as Latin-1. */
static size_t copy_as_utf8(unsigned char *out, const unsigned char *text)
{
    size_t size = 0;
    while (*text) {
        size_t length = sequence_length(text);
        if (length == 0) {
            out[size++] = (unsigned char)(0xc0 | *text >> 6);
            out[size++] = (unsigned char)(0x80 | (*text++ & 0x3f));
        }
        while (length--)
            out[size++] = *text++;
    }
    out[size] = 0;
    return size + 1;
}

scb_status scb_add_name(scb_builder *builder, const char *name, uint32_t *out, scb_error *err)
{
    *out = 0;
    if (!name || !*name)
        return SCB_OK;
    size_t room = 2 * strlen(name) + 1;
    unsigned char *text;
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_STRINGS, room, 1, &text, err));
    size_t size = copy_as_utf8(text, (const unsigned char *)name);
    builder->tables.of[SCB_TABLE_STRINGS].count -= room - size;
    return scb_share_last_run(builder, SCB_TABLE_STRINGS, size, 1, XXH3_64bits(text, size), out,
                              err);
}

/* Where a text starts in an open scene's strings, and in ours. */
typedef struct name_pair {
    uint32_t theirs;
    uint32_t ours;
} name_pair;

/* Going in order gives an empty builder the very same table. */
scb_status scb_copy_names(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    uint64_t size;
    const char *strings = scb_get_table(scene, SCB_TABLE_STRINGS, &size);
    scb_rows *pairs = &builder->notes[SCB_NOTE_NAMES];
    pairs->count = 0;
    for (uint64_t at = 0; at < size && at <= UINT32_MAX; at += strlen(strings + at) + 1) {
        name_pair *pair = scb_append(pairs, 1, sizeof *pair);
        if (!pair)
            return scb_fail_memory(err);
        pair->theirs = (uint32_t)at;
        SCB_TRY(scb_add_name(builder, strings + at, &pair->ours, err));
    }
    return SCB_OK;
}

uint32_t scb_copied_name(const scb_builder *builder, uint32_t theirs)
{
    const name_pair *pairs = SCB_NOTES_OF(builder, NAMES);
    uint64_t low = 0, high = builder->notes[SCB_NOTE_NAMES].count - 1;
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
