/* sceneblob validate: every rule of the specification. */
#include "cli.h"
#include "table_io.h"

#include <sceneblob/scene.h>

static json_t *describe_failure(const scb_error *err)
{
    bool is_newer = err->status == SCB_ERR_UNSUPPORTED;
    json_t *offset = err->offset == SCB_NO_OFFSET ? NULL : json_integer((json_int_t)err->offset);
    return json_pack("{sb so* ss? so? so}", "valid", false, "needs_newer_library",
                     is_newer ? json_true() : NULL, "rule", err->rule[0] ? err->rule : NULL,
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
        {"threads", "N", "Threads to use (default: one for each core)",
         .integer = &open_options.thread_count, .max = CLI_MAX_THREADS},
        {0}};
    const cli_syntax syntax = {
        "FILE [OPTION]...",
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
    uint32_t ignored_layout = scene ? scb_ignored_bvh_layout(scene) : 0;
    scb_close(scene);

    if (status != SCB_OK) {
        if (json)
            cli_print_json(describe_failure(&err));
        return cli_report(path, &err);
    }
    if (json)
        return cli_print_json(json_pack("{sb so*}", "valid", true, "unchecked_bvh_layout",
                                        ignored_layout ? json_integer(ignored_layout) : NULL));
    cli_put_text(stdout, path);
    if (ignored_layout)
        printf(": valid, but its BVH was not checked: layout %u is unknown to this library, which "
               "builds another on opening\n",
               ignored_layout);
    else
        puts(": valid");
    return CLI_SUCCESS;
}
