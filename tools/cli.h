/* What the subcommands share: options, messages and progress. */
#ifndef SCB_TOOLS_CLI_H
#define SCB_TOOLS_CLI_H

#include <sceneblob/status.h>

#include <stdbool.h>
#include <stdio.h>

enum { CLI_SUCCESS = 0, CLI_FAILURE = 1, CLI_USAGE = 2 };

/* The subcommands, each with a row in main.c. argv[0] is its name; it returns the exit status. */
int command_convert(int argc, char **argv);
int command_devices(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_export(int argc, char **argv);
int command_header(int argc, char **argv);
int command_render(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_validate(int argc, char **argv);

#define CLI_MAX_REPEATS 256
#define CLI_MAX_THREADS 1024

typedef struct cli_repeated {
    const char *values[CLI_MAX_REPEATS];
    uint32_t count;
} cli_repeated;

/* Set exactly one of the targets. It keeps its value unless the option is given. */
typedef struct cli_option {
    const char *name;  /* Without dashes. NULL ends a table of options. */
    const char *value; /* What the help calls the value, such as "FILE". */
    const char *help;  /* One short line. */

    bool *flag;
    const char **text;
    cli_repeated *repeated;
    uint32_t *integer; /* From `min` to `max`; a `max` of 0 sets no bound. */
    uint32_t *choice;  /* The position of the word within `value`, such as "fast|best". */
    double *numbers;   /* Finite; as many as `value` has comma-separated parts, such as "X,Y,Z". */

    bool *given; /* Optional. */
    uint32_t min;
    uint32_t max;
    char letter; /* Optional short form. */
    bool required;
} cli_option;

/* The two options that choose a pose. */
// clang-format off
#define CLI_POSE_OPTIONS(time, has_time, animation)                                                \
    {"time", "SECONDS", "Pose an animated scene at this time", .numbers = (time),                  \
     .given = (has_time)},                                                                         \
    {"animation", "NAME|N", "The clip to play (default: the first)", .text = (animation)}
// clang-format on

typedef struct cli_syntax {
    const char *usage;       /* What follows the subcommand's name, such as "FILE -o OUT". */
    const char *description; /* Printed as it is, above the options. */
    const cli_option *options;
    int min_operands;
    int max_operands;
} cli_syntax;

/* Fills the options' targets and moves the operands to argv[1] .. argv[*argc - 1]. Returns false
 * when the subcommand should return *exit_status at once: after --help or a usage error. */
bool cli_parse(const cli_syntax *syntax, int *argc, char **argv, int *exit_status);

#define CLI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Each prints one terminal-safe line to stderr. The first returns CLI_USAGE, the next two
 * CLI_FAILURE. cli_report puts `path` (or NULL), the rule and the offset around the message. */
int cli_usage_error(const char *command, const char *format, ...) CLI_PRINTF(2);
int cli_error(const char *format, ...) CLI_PRINTF(1);
int cli_report(const char *path, const scb_error *err);
void cli_warning(const char *format, ...) CLI_PRINTF(1);
void cli_note(const char *format, ...) CLI_PRINTF(1);

/* Writes text from a file with control characters and broken UTF-8 as \xNN. */
void cli_put_text(FILE *stream, const char *text);

/* Reports any failure to write to stdout so far. Returns the exit status. */
int cli_flush_output(void);

/* Prints a jansson value to stdout and releases it; NULL means that memory ran out. Returns the
 * exit status. */
struct json_t;
int cli_print_json(struct json_t *value);

/* An scb_warning_fn and an scb_progress_fn; both ignore `user`. The bar shows only on a terminal,
 * and goes away at a fraction of 1 or before any message. */
void cli_on_warning(void *user, const char *message);
void cli_on_progress(void *user, const char *stage, float fraction);
void cli_clear_progress(void);

/* Whether both paths name one existing file: an output must not replace an input. */
bool cli_same_file(const char *first, const char *second);

/* What an output is. A file is of this kind if it has the extension, or else by what it holds. */
typedef struct cli_file_kind {
    const char *name; /* Such as "a header". */
    const char *extension;
    const char *start; /* This and the next may be NULL. */
    const char *first_line_end;
} cli_file_kind;

/* Reports, before a long job starts, an output that plainly cannot be written, or that would
 * replace a file of another kind. Returns the exit status. */
int cli_check_output_kind(const char *path, const cli_file_kind *kind);
/* The same for an output whose extension chose its format. */
int cli_check_output(const char *path);

#endif
