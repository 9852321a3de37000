#include "depfile.h"

#include "cli.h"

#include <sceneblob/file.h>

#include <stdlib.h>
#include <string.h>

/* make takes these for syntax, and either it or ninja has no way to quote them. */
#define UNQUOTABLE "\n\r\t;=|"

static void put_path(FILE *stream, const char *path)
{
    size_t backslashes = 0;
    for (; *path; path++) {
        if (strchr(" #:", *path))
            for (size_t i = 0; i <= backslashes; i++)
                fputc('\\', stream);
        if (*path == '$')
            fputc('$', stream);
        fputc(*path, stream);
        backslashes = *path == '\\' ? backslashes + 1 : 0;
    }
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
            put_path(stream, sources[i]);
        }
    fputc('\n', stream);
    /* An empty rule for each lets make go on once the scene has dropped a file. */
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(sources[i], sources[i - 1]) != 0) {
            put_path(stream, sources[i]);
            fputs(":\n", stream);
        }
}

int depfile_write(const char *path, const char *target, char **sources, size_t source_count)
{
    for (size_t i = 0; i <= source_count; i++) {
        const char *name = i < source_count ? sources[i] : target;
        if (strpbrk(name, UNQUOTABLE) || name[strlen(name) - 1] == '\\')
            return cli_error("%s: a dependency file cannot hold the name '%s'", path, name);
    }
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
