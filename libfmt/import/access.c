/* Which files a scene may name, so that a downloaded one cannot pull in the user's own. */
#include "import/files.h"

#include <strings.h>

/* Folders beside the input's in which projects keep a scene's parts. "images" and the like are
 * absent: beside a download folder they are the user's. */
static const char *const sibling_folders[] = {"textures", "texture",      "tex",
                                              "maps",     "sourceimages", "materials",
                                              "meshes",   "geometry",     "spds"};

/* What follows a resolved folder in a resolved path, from its slash on; NULL if it lies elsewhere.
 */
static const char *part_below(const char *folder, size_t length, const import_path *resolved)
{
    length -= length == 1;
    bool is_inside = strncmp(resolved->text, folder, length) == 0 && resolved->text[length] == '/';
    return is_inside ? resolved->text + length : NULL;
}

static const char *part_in_sibling(const import_path *folder, const import_path *resolved)
{
    size_t parent_length = (size_t)(strrchr(folder->text, '/') - folder->text);
    const char *below = part_below(folder->text, parent_length ? parent_length : 1, resolved);
    for (size_t i = 0; below && i < sizeof sibling_folders / sizeof *sibling_folders; i++) {
        size_t length = strlen(sibling_folders[i]);
        if (strncasecmp(below + 1, sibling_folders[i], length) == 0 && below[1 + length] == '/')
            return below;
    }
    return NULL;
}

static const char *part_near(const char *input, const import_path *resolved)
{
    import_path named = path_folder(input), folder;
    if (!realpath(named.text[0] ? named.text : ".", folder.text))
        return NULL;
    const char *below = part_below(folder.text, strlen(folder.text), resolved);
    return below ? below : part_in_sibling(&folder, resolved);
}

static bool is_in_allowed_folder(const import_options *options, const import_path *resolved)
{
    import_path folder;
    for (uint32_t i = 0; i < options->allowed_folder_count; i++)
        if (realpath(options->allowed_folders[i], folder.text) &&
            part_below(folder.text, strlen(folder.text), resolved))
            return true;
    return false;
}

const char *files_reason_to_refuse(const import_options *options, const char *input,
                                   const import_path *resolved, import_use use)
{
    if (is_in_allowed_folder(options, resolved))
        return NULL;
    import_path real_input;
    const char *below = part_near(input, resolved);
    if (!below && realpath(input, real_input.text))
        below = part_near(real_input.text, resolved);
    if (!below)
        return "it lies outside the scene's folder";
    if (strstr(below, "/."))
        return "it is hidden";
    if (use == IMPORT_RAW && !scb_ends_with(below, ".bin") && !scb_ends_with(below, ".glbin") &&
        !scb_ends_with(below, ".glbuf"))
        return "it is not a .bin file";
    return NULL;
}
