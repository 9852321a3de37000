/* The files beside an OBJ. The user did not name them, so one that lies there is replaced only if
 * it is exactly as we wrote it; otherwise ours takes a numbered name. */
#include "export/obj/obj.h"

#include "base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

/* A library's first line, which has the hash of the rest. */
typedef struct signature {
    char text[sizeof "# sceneblob 0123456789abcdef\n"];
} signature;

enum { SIGNATURE_BYTES = sizeof(signature) - 1 };

static signature sign(const void *bytes, size_t size_bytes)
{
    signature out;
    snprintf(out.text, sizeof out.text, "# sceneblob %016" PRIx64 "\n",
             (uint64_t)XXH3_64bits(bytes, size_bytes));
    return out;
}

/* With `png`, the file must be that image; without, a library that nobody has edited. */
static bool may_replace(const char *path, const scb_png *png)
{
    scb_mapped_file old;
    if (lstat(path, &(struct stat){0}) != 0)
        return true;
    if (scb_map_file(path, &old, NULL) != SCB_OK)
        return false;
    const char *bytes = old.bytes;
    bool is_ours =
        png ? old.size_bytes == png->count && memcmp(bytes, png->items, png->count) == 0
            : old.size_bytes >= SIGNATURE_BYTES &&
                  memcmp(bytes,
                         sign(bytes + SIGNATURE_BYTES, old.size_bytes - SIGNATURE_BYTES).text,
                         SIGNATURE_BYTES) == 0;
    scb_unmap_file(&old);
    return is_ours;
}

typedef struct side_file {
    obj_name name;
    char path[PATH_MAX + sizeof(obj_name)];
} side_file;

static side_file choose_file(const export_job *job, const char *suffix, const scb_png *png)
{
    const char *slash = strrchr(job->path, '/');
    int folder_length = slash ? (int)(slash - job->path) + 1 : 0;
    side_file file = {.name = obj_make_name(job->path + folder_length)};
    size_t length = strlen(file.name.text) - (scb_ends_with(file.name.text, ".obj") ? 4 : 0);
    char number[16] = "";
    for (unsigned next = 2;; next++) {
        snprintf(file.name.text + length, sizeof file.name.text - length, "%s%s.%s", suffix, number,
                 png ? "png" : "mtl");
        snprintf(file.path, sizeof file.path, "%.*s%s", folder_length, job->path, file.name.text);
        if (may_replace(file.path, png))
            return file;
        snprintf(number, sizeof number, "_%u", next);
    }
}

obj_name mtl_library_name(const export_job *job)
{
    return choose_file(job, "", NULL).name;
}

static side_file choose_image_file(const export_job *job, const scb_png *png)
{
    char suffix[24];
    snprintf(suffix, sizeof suffix, "-%012" PRIx64, XXH3_64bits(png->items, png->count) >> 16);
    return choose_file(job, suffix, png);
}

obj_name mtl_image_name(const export_job *job, const scb_png *png)
{
    return choose_image_file(job, png).name;
}

scb_status obj_write_side_files(const export_job *job, const char *library, size_t library_bytes,
                                const scb_png *pngs)
{
    SCB_TRY(export_check_strict(job));
    for (const scb_png *png = pngs; png < pngs + export_png_count(job); png++)
        if (png->count > 0)
            SCB_TRY(
                scb_write_file(choose_image_file(job, png).path, png->items, png->count, job->err));
    scb_output *output;
    SCB_TRY(scb_output_create(choose_file(job, "", NULL).path, &output, job->err));
    /* The commit reports a failure. */
    scb_output_write(output, sign(library, library_bytes).text, SIGNATURE_BYTES, NULL);
    scb_output_write(output, library, library_bytes, NULL);
    return scb_output_commit(output, job->err);
}
