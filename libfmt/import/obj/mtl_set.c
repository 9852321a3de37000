/* The libraries that an OBJ names, and their materials by name. */
#include "import/obj/mtl.h"

#include <stdio.h>

/* One file has endless names, so the bytes are limited too. */
enum { MAX_LIBRARIES = 65536, MAX_LIBRARY_BYTES = 1 << 30 };

/* Some exporters put a backslash before each space. */
static char *copy_path(text_span name)
{
    char *path = strndup(name.at, scan_length(name));
    size_t length = 0;
    for (const char *c = path; c && *c; c++)
        if (c[0] != '\\' || c[1] != ' ')
            path[length++] = *c;
    if (path)
        path[length] = 0;
    return path;
}

/* SCB_ERR_IO if the file cannot be opened. */
static scb_status read_library(import_context *context, const import_file *file, text_span name,
                               mtl_set *set)
{
    if (scb_dict_get(&set->library_names, name.at, scan_length(name)) != SCB_NONE)
        return SCB_OK;
    if (set->library_name_count++ == MAX_LIBRARIES || set->library_bytes > MAX_LIBRARY_BYTES)
        return import_fail_as(context, SCB_ERR_LIMIT, file,
                              "the material libraries are past the limit of %d, or 1 GiB in all",
                              MAX_LIBRARIES);
    bool noted = scb_dict_set(&set->library_names, name.at, scan_length(name), 0);
    char *path = noted ? copy_path(scan_unquote(name)) : NULL;
    if (!path)
        return import_fail_memory(context);
    import_file library;
    scb_status status = import_open_named(context, file, path, IMPORT_PARSED, &library);
    free(path);
    set->library_bytes += library.size;
    if (status == SCB_OK)
        status = mtl_read(context, &library, set);
    import_close(&library);
    return status;
}

/* Spaces may separate names or lie within one, so a name runs to the next ".mtl" or quote. */
static bool ends_name(text_span word)
{
    return word.end[-1] == '"' ||
           (scan_length(word) >= 4 && scan_is((text_span){word.end - 4, word.end}, ".mtl"));
}

scb_status mtl_read_named(import_context *context, const import_file *file, text_span names,
                          mtl_set *set)
{
    for (text_span word; scan_word(&names, &word) && !scan_is(word, "#");) {
        text_span name = word;
        while (!ends_name(word) && scan_word(&names, &word))
            name.end = word.end;
        scb_status status = read_library(context, file, name, set);
        if (status == SCB_ERR_IO) {
            import_warn(context, NULL, "%s", context->err->message);
            set->lost_library = true;
        } else {
            SCB_TRY(status);
        }
    }
    return SCB_OK;
}

scb_status mtl_read_namesake(import_context *context, const import_file *file, mtl_set *set)
{
    char name[1024];
    int length = snprintf(name, sizeof name, "%.1000s.mtl", file->stem);
    size_t known_count = set->materials.count;
    scb_status status = read_library(context, file, (text_span){name, name + length}, set);
    if (set->materials.count > known_count) {
        import_warn(context, file, "%s is read in place of the missing library", name);
        set->lost_library = false;
    }
    return status == SCB_ERR_IO ? SCB_OK : status;
}

uint32_t mtl_find(mtl_set *set, text_span name)
{
    char *text = workspace_text(&set->space, name.at, scan_length(name));
    uint32_t number = text ? scb_dict_get_name(&set->by_name, text) : SCB_NONE;
    if (text && number == SCB_NONE &&
        scb_dict_set_name(&set->by_name, text, (uint32_t)set->materials.count) &&
        SCB_PUSH(&set->materials, (mtl_material){.name = text}))
        return (uint32_t)set->materials.count - 1;
    workspace_release(&set->space, text);
    return number;
}

void mtl_free(mtl_set *set)
{
    workspace_free(&set->space);
    free(set->materials.items);
    scb_dict_free(&set->by_name);
    scb_dict_free(&set->library_names);
}
