/* Parses a subcommand's options and prints its help, both from one table. */
#include "cli.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_OPTIONS = 48, FIRST_LONG_CODE = 256, HELP_COLUMN = 31 };

typedef struct getopt_tables {
    struct option longs[MAX_OPTIONS + 2];
    char shorts[2 * MAX_OPTIONS + 4];
    int count;
} getopt_tables;

static void print_option(const cli_option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s", option->name);
    if (!option->flag)
        width += printf(" %s", option->value);
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(const cli_syntax *syntax, const char *command)
{
    printf("Usage: sceneblob %s %s\n\n%s\n\nOptions:\n", command, syntax->usage,
           syntax->description);
    for (const cli_option *option = syntax->options; option && option->name; option++)
        print_option(option);
    bool flag = false;
    print_option(
        &(cli_option){.name = "help", .letter = 'h', .flag = &flag, .help = "Show this help"});
}

static bool read_choice(const cli_option *option, const char *text)
{
    const char *word = option->value;
    for (uint32_t position = 0;; position++) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(text, word, length) == 0) {
            *option->choice = position;
            return true;
        }
        if (!word[length])
            return false;
        word += length + 1;
    }
}

static bool read_numbers(const cli_option *option, const char *text)
{
    const char *comma = strchr(option->value, ',');
    for (double *number = option->numbers;; number++) {
        char *end = NULL;
        *number = strtod(text, &end);
        if (end == text || !isfinite(*number))
            return false;
        if (!comma)
            return *end == '\0';
        if (*end != ',')
            return false;
        text = end + 1;
        comma = strchr(comma + 1, ',');
    }
}

static int read_integer(const cli_option *option, const char *text, const char *command)
{
    uint32_t max = option->max ? option->max : UINT32_MAX;
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (*end || value < option->min || value > max)
        return cli_usage_error(command, "--%s takes a whole number from %u to %u, not '%s'",
                               option->name, option->min, max, text);
    *option->integer = (uint32_t)value;
    return CLI_SUCCESS;
}

static int read_value(const cli_option *option, const char *text, const char *command)
{
    if (option->given)
        *option->given = true;
    if (option->flag) {
        *option->flag = true;
    } else if (!*text) {
        return cli_usage_error(command, "--%s needs a value", option->name);
    } else if (option->letter == 'o' && strcmp(text, "-") == 0) {
        return cli_usage_error(command, "-o takes the name of a file, not '-'");
    } else if (option->text) {
        *option->text = text;
    } else if (option->repeated) {
        if (option->repeated->count == CLI_MAX_REPEATS)
            return cli_usage_error(command, "--%s may be given at most %d times", option->name,
                                   CLI_MAX_REPEATS);
        option->repeated->values[option->repeated->count++] = text;
    } else if (option->integer) {
        return read_integer(option, text, command);
    } else if (!(option->choice ? read_choice(option, text) : read_numbers(option, text))) {
        return cli_usage_error(command, "--%s takes %s, not '%s'", option->name, option->value,
                               text);
    }
    return CLI_SUCCESS;
}

static int option_code(const cli_option *option, int index)
{
    return option->letter ? option->letter : FIRST_LONG_CODE + index;
}

static void fill_tables(const cli_option *options, getopt_tables *tables)
{
    /* '-' hands over operands in order, whatever POSIXLY_CORRECT says; ':' silences getopt. */
    char *shorts = stpcpy(tables->shorts, "-:h");
    for (const cli_option *option = options; option && option->name; option++) {
        assert(tables->count < MAX_OPTIONS);
        tables->longs[tables->count] =
            (struct option){option->name, option->flag ? no_argument : required_argument, NULL,
                            option_code(option, tables->count)};
        tables->count++;
        if (option->letter)
            *shorts++ = option->letter;
        if (option->letter && !option->flag)
            *shorts++ = ':';
    }
    tables->longs[tables->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static int check_presence(const cli_syntax *syntax, const bool *seen, int argc, char **argv)
{
    if (argc - 1 < syntax->min_operands)
        return cli_usage_error(argv[0], "a file name is missing: sceneblob %s %s", argv[0],
                               syntax->usage);
    if (argc - 1 > syntax->max_operands)
        return cli_usage_error(argv[0], "unexpected argument '%s'", argv[syntax->max_operands + 1]);
    for (const cli_option *option = syntax->options; option && option->name; option++) {
        if (!option->required || seen[option - syntax->options])
            continue;
        if (option->letter)
            return cli_usage_error(argv[0], "-%c %s is required", option->letter, option->value);
        return cli_usage_error(argv[0], "--%s %s is required", option->name, option->value);
    }
    return CLI_SUCCESS;
}

bool cli_parse(const cli_syntax *syntax, int *argc, char **argv, int *exit_status)
{
    getopt_tables tables = {0};
    fill_tables(syntax->options, &tables);
    bool seen[MAX_OPTIONS] = {0};
    int kept = 1;
    *exit_status = CLI_SUCCESS;
    while (*exit_status == CLI_SUCCESS) {
        const char *argument = argv[optind];
        int code = getopt_long(*argc, argv, tables.shorts, tables.longs, NULL);
        int index = 0;
        while (index < tables.count && tables.longs[index].val != code)
            index++;
        if (code == -1) {
            while (optind < *argc)
                argv[kept++] = argv[optind++];
            *argc = kept;
            *exit_status = check_presence(syntax, seen, kept, argv);
            return *exit_status == CLI_SUCCESS;
        }
        if (code == 'h') {
            print_help(syntax, argv[0]);
            break;
        }
        if (code == 1) {
            argv[kept++] = optarg;
        } else if (index < tables.count) {
            seen[index] = true;
            *exit_status = read_value(&syntax->options[index], optarg, argv[0]);
        } else {
            *exit_status = cli_usage_error(
                argv[0], code == ':' ? "%s needs a value" : "unknown option '%s'", argument);
        }
    }
    return false;
}
