#include "import/folders.h"

#include "base/text.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>
#include <utf8proc.h>

import_path path_folder(const char *file)
{
    const char *slash = strrchr(file, '/');
    import_path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s", slash ? (int)(slash - file) + 1 : 0, file);
    return folder;
}

bool path_append(import_path *path, const char *text, size_t length)
{
    size_t used = strlen(path->text);
    if (length >= sizeof path->text - used)
        return false;
    memcpy(path->text + used, text, length);
    path->text[used + length] = 0;
    return true;
}

char *fold_name(const char *name)
{
    char *text = scb_to_utf8(name, strlen(name));
    utf8proc_uint8_t *folded = NULL;
    if (text)
        utf8proc_map((const utf8proc_uint8_t *)text, 0, &folded,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
    free(text);
    return (char *)folded;
}

static bool make_key(folder_cache *cache, const import_path *folder, const char *name,
                     import_path *out)
{
    char *folded = fold_name(name);
    cache->is_out_of_memory |= !folded;
    *out = *folder;
    bool fits = folded && path_append(out, folded, strlen(folded));
    free(folded);
    return fits;
}

static void add_entry(folder_cache *cache, const import_path *folder, const char *name)
{
    import_path key;
    if (!make_key(cache, folder, name, &key))
        return;
    uint32_t known = scb_dict_get_name(&cache->entries, key.text);
    if (known != SCB_NONE && strcmp(cache->spellings.items[known], name) < 0)
        return;
    char *spelling = strdup(name);
    if (!spelling || !SCB_PUSH(&cache->spellings, spelling)) {
        free(spelling);
        cache->is_out_of_memory = true;
        return;
    }
    cache->is_out_of_memory |=
        !scb_dict_set_name(&cache->entries, key.text, (uint32_t)cache->spellings.count - 1);
}

static void list_once(folder_cache *cache, const import_path *folder)
{
    if (scb_dict_get_name(&cache->entries, folder->text) != SCB_NONE)
        return;
    cache->is_out_of_memory |= !scb_dict_set_name(&cache->entries, folder->text, 0);
    DIR *entries = opendir(folder->text);
    if (!entries)
        return;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        add_entry(cache, folder, entry->d_name);
    closedir(entries);
}

static bool respell_last_part(folder_cache *cache, import_path *path)
{
    /* Resolved, since a scene could spell one folder in endless ways. */
    import_path folder = path_folder(path->text), resolved, key;
    if (!realpath(folder.text[0] ? folder.text : ".", resolved.text) ||
        !path_append(&resolved, "/", 1) ||
        !make_key(cache, &resolved, path->text + strlen(folder.text), &key))
        return false;
    list_once(cache, &resolved);
    uint32_t found = scb_dict_get_name(&cache->entries, key.text);
    if (found == SCB_NONE)
        return false;
    *path = folder;
    return path_append(path, cache->spellings.items[found], strlen(cache->spellings.items[found]));
}

static bool exists(const import_path *path)
{
    return access(path->text, F_OK) == 0;
}

bool folders_find(folder_cache *cache, const import_path *folder, const char *name,
                  import_path *out)
{
    *out = *folder;
    if (path_append(out, name, strlen(name)) && exists(out))
        return true;
    *out = *folder;
    while (*name) {
        size_t length = strcspn(name, "/\\");
        if (!path_append(out, name, length) ||
            (length > 0 && !exists(out) && !respell_last_part(cache, out)))
            return false;
        name += length;
        if (*name && !path_append(out, "/", 1))
            return false;
        name += strspn(name, "/\\");
    }
    return true;
}

void folders_free(folder_cache *cache)
{
    for (size_t i = 0; i < cache->spellings.count; i++)
        free(cache->spellings.items[i]);
    free((void *)cache->spellings.items);
    scb_dict_free(&cache->entries);
    *cache = (folder_cache){0};
}
