#include "import/obj/names.h"

#include <search.h>

static int compare_entries(const void *a, const void *b)
{
    const name_entry *first = a;
    const name_entry *second = b;
    if (first->scope != second->scope)
        return first->scope < second->scope ? -1 : 1;
    return strcmp(first->text, second->text);
}

static void free_entry(void *entry)
{
    if (entry)
        free(((name_entry *)entry)->text);
    free(entry);
}

uint32_t names_add(name_set *set, uint32_t scope, text_span text)
{
    name_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return SCB_NONE;
    *entry =
        (name_entry){scb_to_utf8(text.at, scan_length(text)), scope, (uint32_t)set->entries.count};
    name_entry **node = entry->text && SCB_RESERVE(&set->entries, 1)
                            ? (name_entry **)tsearch(entry, &set->tree, compare_entries)
                            : NULL;
    uint32_t number = node ? (*node)->number : SCB_NONE;
    if (node && *node == entry)
        set->entries.items[set->entries.count++] = entry;
    else
        free_entry(entry);
    return number;
}

void names_free(name_set *set)
{
    tdestroy(set->tree, free_entry);
    free((void *)set->entries.items);
}
