/* A helper's records, and the calls that end it if they fail. */
#include "import/modules/helper/process.h"

void *helper_allocate(size_t count, size_t item_bytes)
{
    void *block = scb_allocate(count, item_bytes);
    if (!block)
        helper_exit(HELPER_OUT_OF_MEMORY);
    return block;
}

char *helper_copy(const char *text)
{
    return memcpy(helper_allocate(strlen(text) + 1, 1), text, strlen(text) + 1);
}

void helper_finish(void)
{
    bool is_written = fflush(helper_stream()) == 0 && !ferror(helper_stream());
    helper_exit(is_written ? HELPER_FINISHED : HELPER_OUT_OF_MEMORY);
}

void helper_emit(const helper_record *record)
{
    static const char zeros[HELPER_PART_ALIGNMENT];
    FILE *transcript = helper_stream();
    helper_head head = {.kind = record->kind, .number = record->number};
    for (int i = 0; i < HELPER_PART_COUNT; i++)
        head.part_bytes[i] = record->parts[i].size_bytes;
    fwrite(&head, sizeof head, 1, transcript);
    for (int i = 0; i < HELPER_PART_COUNT; i++) {
        const helper_part *part = &record->parts[i];
        if (part->size_bytes == 0)
            continue;
        fwrite(part->data, 1, part->size_bytes, transcript);
        fwrite(zeros, 1, helper_padding(part->size_bytes), transcript);
    }
}

void helper_emit_text(uint32_t kind, const char *text)
{
    helper_emit(&(helper_record){.kind = kind, .parts = {{text, strlen(text)}}});
}

void helper_leave_out(const char *what, uint64_t count)
{
    uint32_t number = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
    if (number > 0)
        helper_emit(&(helper_record){HELPER_OMISSION, number, {{what, strlen(what)}}});
}
