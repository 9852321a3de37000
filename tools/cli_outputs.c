/* Which files an output may replace. */
#include "cli.h"

#include "base/text.h"

#include <sceneblob/file.h>
#include <sceneblob/format.h>

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cli_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool starts_with(const char *head, const char *start)
{
    return strncmp(head, start, strlen(start)) == 0;
}

static bool is_of_kind(const char *path, const cli_file_kind *kind)
{
    char head[PATH_MAX] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = 0;
        fclose(file);
    }
    if (kind && kind->start && starts_with(head, kind->start))
        return true;
    if (starts_with(head, SCB_MAGIC))
        return false;
    if (!kind || scb_ends_with(path, kind->extension))
        return true;
    head[strcspn(head, "\n")] = 0;
    return kind->first_line_end && scb_ends_with(head, kind->first_line_end);
}

int cli_check_output_kind(const char *path, const cli_file_kind *kind)
{
    struct stat old;
    if (stat(path, &old) != 0) {
        char copy[PATH_MAX];
        snprintf(copy, sizeof copy, "%s", path);
        if (errno != ENOENT || access(dirname(copy), W_OK) != 0)
            return cli_error("%s: cannot write: %s", path, strerror(errno));
        return CLI_SUCCESS;
    }
    if (S_ISDIR(old.st_mode))
        return cli_error("%s: cannot write: %s", path, strerror(EISDIR));
    /* The shell's file is appended to. */
    bool is_descriptor = strcmp(path, "/dev/stdout") == 0 || starts_with(path, "/dev/fd/");
    if (!S_ISREG(old.st_mode) || old.st_size == 0 || is_descriptor || is_of_kind(path, kind))
        return CLI_SUCCESS;
    return kind ? cli_error("%s: refusing to overwrite a file that is not %s", path, kind->name)
                : cli_error("%s: refusing to overwrite a scene", path);
}

int cli_check_output(const char *path)
{
    return cli_check_output_kind(path, NULL);
}
