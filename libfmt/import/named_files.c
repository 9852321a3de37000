/* Finds the file that a scene file means, and decides whether it may have it. */
#include "import/files.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct path {
    char text[PATH_MAX];
} path;

static bool exists(const path *p)
{
    return access(p->text, F_OK) == 0;
}

/* With its closing slash; empty for the working folder. */
static path folder_of(const char *file)
{
    const char *slash = strrchr(file, '/');
    path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s", slash ? (int)(slash - file) + 1 : 0, file);
    return folder;
}

static bool append(path *p, const char *text, size_t length)
{
    size_t used = strlen(p->text);
    if (length >= sizeof p->text - used)
        return false;
    memcpy(p->text + used, text, length);
    p->text[used + length] = 0;
    return true;
}

/* Respells the last part. Of several matches it takes the first in byte order. */
static bool mend_case(path *p)
{
    path folder = folder_of(p->text);
    char *part = p->text + strlen(folder.text);
    DIR *entries = opendir(folder.text[0] ? folder.text : ".");
    if (!entries)
        return false;
    bool found = false;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
        if (strcasecmp(entry->d_name, part) == 0 && (!found || strcmp(entry->d_name, part) < 0)) {
            memcpy(part, entry->d_name, strlen(part) + 1);
            found = true;
        }
    closedir(entries);
    return found;
}

static bool find_loosely(const path *folder, const char *name, path *out)
{
    *out = *folder;
    while (*name) {
        size_t length = strcspn(name, "/\\");
        if (!append(out, name, length) || (length > 0 && !exists(out) && !mend_case(out)))
            return false;
        name += length;
        if (*name && !append(out, "/", 1))
            return false;
        name += strspn(name, "/\\");
    }
    return true;
}

/* The name points outside the scene's folder, as it lay on the author's machine. */
static bool leaves_folder(const char *name)
{
    return name[0] == '/' || name[0] == '\\' || name[1] == ':' || strncmp(name, "..", 2) == 0;
}

static bool find(const import_file *parent, const char *name, path *out)
{
    path folder = folder_of(parent->path);
    const path *base = name[0] == '/' ? &(path){""} : &folder;
    *out = *base;
    if (!append(out, name, strlen(name)))
        return false;
    if (exists(out) || find_loosely(base, name, out))
        return true;
    if (!leaves_folder(name))
        return false;
    for (name = strpbrk(name, "/\\"); name; name = strpbrk(name, "/\\")) {
        name += strspn(name, "/\\");
        if (*name && find_loosely(&folder, name, out))
            return true;
    }
    return false;
}

/* An old Windows program wrote the name in Latin-1; the file's own name has become UTF-8. */
static bool find_in_utf8(const import_file *parent, const char *name, path *out)
{
    char *converted = scb_to_utf8(name, strlen(name));
    bool found = converted && strcmp(converted, name) != 0 && find(parent, converted, out);
    free(converted);
    return found;
}

/* What follows the folder in a resolved path, from its slash on; NULL if it lies elsewhere. */
static const char *part_below(const char *folder, const path *resolved)
{
    path root;
    if (!realpath(folder[0] ? folder : ".", root.text))
        return NULL;
    size_t length = root.text[1] ? strlen(root.text) : 0;
    bool inside = strncmp(resolved->text, root.text, length) == 0 && resolved->text[length] == '/';
    return inside ? resolved->text + length : NULL;
}

/* Judges where links lead, not where they lie. Returns the reason to refuse, or NULL. */
static const char *refuse_raw(const import_context *context, const char *input, const path *found)
{
    path resolved;
    if (!realpath(found->text, resolved.text))
        return "its path cannot be resolved";
    for (uint32_t i = 0; i < context->options.raw_folder_count; i++)
        if (part_below(context->options.raw_folders[i], &resolved))
            return NULL;
    path real_input;
    const char *below = part_below(folder_of(input).text, &resolved);
    if (!below && realpath(input, real_input.text))
        below = part_below(folder_of(real_input.text).text, &resolved);
    if (!below)
        return "it lies outside the scene's folder";
    if (strstr(below, "/."))
        return "it is hidden";
    if (!scb_ends_with(below, ".bin") && !scb_ends_with(below, ".glbin") &&
        !scb_ends_with(below, ".glbuf"))
        return "it is not a .bin file";
    return NULL;
}

static bool is_url(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '+' || name[length] == '-')
        length++;
    /* One letter is a Windows drive. */
    return length > 1 && strncmp(name + length, "://", 3) == 0;
}

scb_status import_open_named(import_context *context, const import_file *parent, const char *name,
                             import_use use, import_file *out)
{
    *out = (import_file){0};
    if (!name[0])
        return import_fail_as(context, SCB_ERR_IO, parent, "a file name is empty");
    if (is_url(name))
        return import_fail_as(context, SCB_ERR_IO, parent,
                              "%s is a URL, and only local files are read", name);
    path found;
    if (!find(parent, name, &found) && !find_in_utf8(parent, name, &found))
        return import_fail_as(context, SCB_ERR_IO, parent, "file %s is missing", name);
    const char *input = context->input_path ? context->input_path : parent->path;
    const char *reason = use == IMPORT_RAW ? refuse_raw(context, input, &found) : NULL;
    if (!reason)
        return files_open(context, found.text, use, out);
    path resolved;
    path folder = folder_of(realpath(found.text, resolved.text) ? resolved.text : found.text);
    return import_fail_as(context, SCB_ERR_IO, parent,
                          "refusing to copy the bytes of %s, because %s; if it belongs to the "
                          "scene, add --allow-folder %s",
                          name, reason, folder.text);
}
