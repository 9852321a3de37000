/* sceneblob validate: every rule of the specification. */
#include "cli.h"
#include "table_io.h"

#include <sceneblob/scene.h>

static json_t *describe_failure(const scb_error *err)
{
    json_t *offset = err->offset == SCB_NO_OFFSET ? NULL : json_integer((json_int_t)err->offset);
    return json_pack("{sb ss? so? so}", "valid", false, "rule", err->rule[0] ? err->rule : NULL,
                     "offset", offset, "message",
                     table_text_json(err->message, sizeof err->message));
}

int command_validate(int argc, char **argv)
{
    bool json = false;
    bool quick = false;
    scb_open_options open_options = {0};
    const cli_option options[] = {
        {"quick", NULL, "Check only what opening checks: checksums and structure", .flag = &quick},
        {"json", NULL, "Print the verdict as JSON", .flag = &json},
        {"threads", "N", "Use N threads (default: one for each core)",
         .integer = &open_options.thread_count, .min = 1, .max = CLI_MAX_THREADS},
        {0}};
    const cli_syntax syntax = {
        "FILE",
        "Checks a file's checksums and structure, and proves that its BVH holds every triangle\n"
        "that can be hit, inside its boxes. Exits 1 with the first broken rule and its offset.",
        options, 1, 1};
    int exit_status;
    if (!cli_parse(&syntax, &argc, argv, &exit_status))
        return exit_status;

    const char *path = argv[1];
    scb_scene *scene;
    scb_error err;
    scb_status status = scb_open(path, &open_options, &scene, &err);
    if (status == SCB_OK && !quick)
        status = scb_validate(scene, &err);
    scb_close(scene);

    if (status != SCB_OK) {
        if (json)
            cli_print_json(describe_failure(&err));
        return cli_report(path, &err);
    }
    if (json)
        return cli_print_json(json_pack("{sb}", "valid", true));
    cli_put_text(stdout, path);
    puts(": valid");
    return CLI_SUCCESS;
}
