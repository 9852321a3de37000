/* Finds the file that a scene file means. */
#include "import/context.h"
#include "import/files.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

typedef struct search {
    import_context *context;
    const char *input;
    import_path folder; /* Of the file that holds the name. */
    import_use use;

    import_path found;
    import_path resolved;
    /* The first file that was found but may not be read, and why. */
    import_path refused;
    const char *reason;
    bool is_taken; /* A file was passed over because it stands in for another name. */
} search;

static bool try_name(search *s, const import_path *folder, const char *name)
{
    if (!folders_find(&s->context->folders, folder, name, &s->found) ||
        !realpath(s->found.text, s->resolved.text))
        return false;
    const char *reason =
        files_reason_to_refuse(&s->context->options, s->input, &s->resolved, s->use);
    if (reason && !s->reason) {
        s->reason = reason;
        s->refused = s->resolved;
    }
    return !reason;
}

/* A file may stand in for one name only: "oak/colour.png" and "ash/colour.png" are two images. */
static bool claim(search *s, const char *name)
{
    char *folded = fold_name(name);
    if (!folded) {
        s->context->folders.is_out_of_memory = true;
        return false;
    }
    size_t length = 0;
    for (const char *c = folded; *c; c++)
        if (!strchr("/\\", *c))
            folded[length++] = *c;
        else if (length > 0 && folded[length - 1] != '/')
            folded[length++] = '/';
    uint32_t hash = (uint32_t)XXH3_64bits(folded, length) >> 1;
    free(folded);
    scb_dict *stand_ins = &s->context->stand_ins;
    uint32_t owner = scb_dict_get_name(stand_ins, s->resolved.text);
    if (owner == SCB_NONE)
        s->context->folders.is_out_of_memory |=
            !scb_dict_set_name(stand_ins, s->resolved.text, hash);
    s->is_taken |= owner != SCB_NONE && owner != hash;
    return owner == SCB_NONE || owner == hash;
}

static bool try_last_parts(search *s, const import_path *folder, const char *name)
{
    enum { MAX_PARTS = 8 };
    size_t slash_count = 0;
    for (const char *c = name; *c; c++)
        slash_count += *c == '/' || *c == '\\';
    for (const char *rest = name; slash_count > 0; slash_count--) {
        rest += strcspn(rest, "/\\") + 1;
        if (slash_count <= MAX_PARTS && strcspn(rest, "/\\") > 0 && try_name(s, folder, rest) &&
            claim(s, name))
            return true;
    }
    return false;
}

/* The name points outside the scene's folder, as it lay on the author's machine. */
static bool leaves_folder(const char *name)
{
    return name[0] == '/' || name[0] == '\\' || name[1] == ':' || strncmp(name, "..", 2) == 0;
}

/* Images are often gathered beside the scene, or in its "textures" folder, after it was saved. */
static bool try_gathered_image(search *s, const char *name)
{
    import_path folder = path_folder(s->input), rooted = {"/"};
    if (!path_append(&rooted, name, strlen(name)))
        return false;
    if (try_last_parts(s, &folder, rooted.text))
        return true;
    import_path textures;
    return folders_find(&s->context->folders, &folder, "textures/", &textures) &&
           try_last_parts(s, &textures, rooted.text);
}

static bool find(search *s, const char *name)
{
    if (!name[0] || strlen(name) >= PATH_MAX)
        return false;
    if (try_name(s, name[0] == '/' ? &(import_path){""} : &s->folder, name))
        return true;
    if ((s->use == IMPORT_IMAGE || leaves_folder(name)) && try_last_parts(s, &s->folder, name))
        return true;
    return s->use == IMPORT_IMAGE && try_gathered_image(s, name);
}

static bool is_url(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '+' || name[length] == '-')
        length++;
    /* One letter is a Windows drive. */
    return length > 1 && strncmp(name + length, "://", 3) == 0;
}

/* What follows the scheme and "localhost", or NULL if it is no file URL. Exporters also put a drive
 * or a relative name where the host belongs. */
static const char *path_of_file_url(const char *name)
{
    if (strncasecmp(name, "file://localhost/", strlen("file://localhost/")) == 0)
        return name + strlen("file://localhost");
    if (strncasecmp(name, "file://", strlen("file://")) == 0)
        return name + strlen("file://");
    return strncasecmp(name, "file:/", strlen("file:/")) == 0 ? name + strlen("file:") : NULL;
}

static bool find_percent_encoded(search *s, const char *name)
{
    import_path decoded = {""};
    for (size_t length = 0; *name && length + 1 < sizeof decoded.text; length++) {
        bool is_escape =
            name[0] == '%' && isxdigit((unsigned char)name[1]) && isxdigit((unsigned char)name[2]);
        decoded.text[length] =
            (char)(is_escape ? strtol((char[]){name[1], name[2], 0}, NULL, 16) : name[0]);
        name += is_escape ? 3 : 1;
    }
    return find(s, decoded.text);
}

/* Where the file would be looked for first. */
static void note_missing(const search *s, const char *name)
{
    import_path path = name[0] == '/' ? (import_path){""} : s->folder;
    char *appended = path.text + strlen(path.text);
    if (!path_append(&path, name, strlen(name)))
        return;
    for (char *c = strchr(appended, '\\'); c; c = strchr(c, '\\'))
        *c = '/';
    context_note_missing_file(s->context, path.text);
}

static scb_status explain_failure(const search *s, const import_file *parent, const char *name)
{
    if (s->reason)
        return import_fail_as(s->context, SCB_ERR_IO, parent,
                              "refusing to read %s, because %s; if it belongs to the scene, add "
                              "--allow-folder %s",
                              name, s->reason, path_folder(s->refused.text).text);
    return import_fail_as(s->context, SCB_ERR_IO, parent, "file %s is missing%s", name,
                          s->is_taken ? ", and its namesake already stands in for another" : "");
}

scb_status import_open_named(import_context *context, const import_file *parent, const char *name,
                             import_use use, import_file *out)
{
    *out = (import_file){0};
    if (!name[0])
        return import_fail_as(context, SCB_ERR_IO, parent, "a file name is empty");
    const char *url_path = path_of_file_url(name);
    if (!url_path && is_url(name))
        return import_fail_as(context, SCB_ERR_IO, parent,
                              "%s is a URL, and only local files are read", name);
    search s = {.context = context,
                .input = context->input_path ? context->input_path : parent->path,
                .folder = path_folder(parent->path),
                .use = use};
    const char *path = url_path ? url_path : name;
    bool is_found = find(&s, path) || (url_path && find_percent_encoded(&s, url_path));
    if (context->folders.is_out_of_memory)
        return import_fail_memory(context);
    if (is_found)
        return files_open(context, s.found.text, use, out);
    if (!s.reason)
        note_missing(&s, path);
    return explain_failure(&s, parent, name);
}
