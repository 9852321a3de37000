/* The libraries that an OBJ names, and their materials by name. */
#include "import/obj/mtl.h"

enum { MAX_LIBRARIES = 256 };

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
    if (set->library_name_count++ == MAX_LIBRARIES)
        return import_fail_as(context, SCB_ERR_LIMIT, file,
                              "more than %d material libraries are named", MAX_LIBRARIES);
    bool noted = scb_dict_set(&set->library_names, name.at, scan_length(name), 0);
    char *path = noted ? copy_path(scan_unquote(name)) : NULL;
    if (!path)
        return import_fail_memory(context);
    import_file library;
    scb_status status = import_open_named(context, file, path, IMPORT_PARSED, &library);
    free(path);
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
