#include "depfile.h"

#include "cli.h"

#include <sceneblob/file.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Whether make takes part of the name for syntax that it or ninja has no way to quote: a pattern,
 * an archive member, a home folder, a special target and so on. */
static bool is_unquotable(const char *path)
{
    for (const char *c = path; *c; c++)
        if (iscntrl((unsigned char)*c) || strchr(";=|%*?[\\", *c))
            return true;
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return !path[0] || strchr(")& ", path[strlen(path) - 1]) || path[0] == '~' ||
           (path[0] == '.' && !strchr(path, '/')) || strncmp(path, "-l", 2) == 0;
}

static void put_path(FILE *stream, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #:", *path))
            fputc('\\', stream);
        if (*path == '$')
            fputc('$', stream);
        fputc(*path, stream);
    }
}

/* A file that does not exist keeps the target out of date, which is slow but never wrong. */
static void put_source(FILE *stream, const char *path)
{
    put_path(stream, is_unquotable(path) ? "sceneblob-cannot-name-this-file" : path);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void put_rules(FILE *stream, const char *target, char **sources, size_t count)
{
    put_path(stream, target);
    fputc(':', stream);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(sources[i], sources[i - 1]) != 0) {
            fputs(" \\\n  ", stream);
            put_source(stream, sources[i]);
        }
    fputc('\n', stream);
    /* An empty rule for each lets make go on once the scene has dropped a file, or lacks one. */
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(sources[i], sources[i - 1]) != 0) {
            put_source(stream, sources[i]);
            fputs(":\n", stream);
        }
}

int depfile_write(const char *path, const char *target, char **sources, size_t source_count)
{
    if (strpbrk(target, "\n\r\t;=|\\"))
        return cli_error("%s: a dependency file cannot have the target '%s'", path, target);
    qsort((void *)sources, source_count, sizeof *sources, compare_paths);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return cli_error("out of memory");
    put_rules(stream, target, sources, source_count);
    bool whole = !ferror(stream);
    int status = CLI_SUCCESS;
    scb_error err;
    if (fclose(stream) != 0 || !whole)
        status = cli_error("out of memory");
    else if (scb_write_file(path, text, size, &err) != SCB_OK)
        status = cli_report(path, &err);
    free(text);
    return status;
}
