/* The sceneblob command: picks a subcommand. */
#include "cli.h"

#include <signal.h>
#include <string.h>

typedef struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} subcommand;

static const subcommand subcommands[] = {
    {"convert", command_convert, "Turn scene files into one .sblob"},
    {"dump", command_dump, "Show what a file holds"},
    {"diff", command_diff, "Show what changed between two files"},
    {"validate", command_validate, "Check a file against every rule of the format"},
    {"trace", command_trace, "Trace the rays of a .npy file"},
    {"render", command_render, "Draw a picture"},
    {"export", command_export, "Write a scene as GLB or OBJ, or a table as .npy"},
    {"header", command_header, "Write the C and OpenCL C header of a file's typed tables"},
    {"devices", command_devices, "List the OpenCL devices"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *stream)
{
    fputs("Usage: sceneblob COMMAND [OPTION]...\n\n"
          "Stores a 3D scene with its BVH in a file that OpenCL kernels use as it is.\n\n"
          "Commands:\n",
          stream);
    for (const subcommand *command = subcommands; command->name; command++)
        fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    fputs("\nOptions:\n"
          "  -h, --help  Show this help; after a command, that command's\n"
          "  --version   Show the version\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CLI_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "help") == 0 && argc == 3) {
        char help[] = "--help";
        return dispatch(3, (char *[]){argv[0], argv[2], help, NULL});
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return CLI_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        printf("sceneblob %s\n", scb_version());
        return CLI_SUCCESS;
    }
    for (const subcommand *command = subcommands; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command->run(argc - 1, argv + 1);
    return cli_usage_error(NULL, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
}

int main(int argc, char **argv)
{
    /* A file size limit then fails the write, which is reported and cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    cli_clear_progress();
    return status == CLI_SUCCESS ? cli_flush_output() : status;
}
