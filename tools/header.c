/* sceneblob header: a file's typed tables as a header for C and OpenCL C. */
#include "cli.h"

#include <sceneblob/file.h>
#include <sceneblob/tables.h>

#include <string.h>

static int write_header(const char *path, const char *output)
{
    scb_error err;
    scb_scene *scene;
    if (scb_open(path, &(scb_open_options){.flags = SCB_OPEN_CHECK_ON_USE}, &scene, &err) != SCB_OK)
        return cli_report(path, &err);
    uint64_t table_count;
    if (!scb_get_table(scene, SCB_TABLE_USER_TABLES, &table_count))
        cli_warning("%s has no typed table", path);
    char *header;
    scb_status status = scb_make_header(scene, &header, &err);
    scb_close(scene);
    if (status != SCB_OK)
        return cli_report(path, &err);
    if (output)
        status = scb_write_file(output, header, strlen(header), &err);
    else
        fputs(header, stdout);
    scb_free_header(header);
    return status == SCB_OK ? CLI_SUCCESS : cli_report(output, &err);
}

int command_header(int argc, char **argv)
{
    const char *output = NULL;
    const cli_option options[] = {{"output", "FILE", "The file to write (default: standard output)",
                                   .text = &output, .letter = 'o'},
                                  {0}};
    const cli_syntax syntax = {
        "FILE [-o OUTPUT.h]",
        "Writes a struct and accessors for each typed table, in one header for C and OpenCL C.",
        options, 1, 1};
    int status = CLI_SUCCESS;
    if (!cli_parse(&syntax, &argc, argv, &status))
        return status;
    if (output && cli_same_file(argv[1], output))
        return cli_error("%s: refusing to overwrite the input", output);
    static const cli_file_kind kind = {"a header", ".h", .start = "/* Typed tables for C"};
    status = output ? cli_check_output_kind(output, &kind) : CLI_SUCCESS;
    return status == CLI_SUCCESS ? write_header(argv[1], output) : status;
}
