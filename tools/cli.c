/* Messages and the progress bar. */
#include "cli.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static struct {
    char stage[32];
    int percent;
    bool visible;
} bar;

/* C0 and C1 controls drive a terminal; the bidirectional ones reorder what it shows. */
static bool is_control(const unsigned char *c)
{
    if (c[0] == 0xe2)
        return (c[1] == 0x80 && c[2] >= 0xa8 && c[2] <= 0xae) ||
               (c[1] == 0x81 && c[2] >= 0xa6 && c[2] <= 0xa9);
    return c[0] < 0x20 || c[0] == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0);
}

void cli_put_text(FILE *stream, const char *text)
{
    const char *end = text + strlen(text);
    const char *unwritten = text;
    while (text < end) {
        size_t length = scb_utf8_length(text, (size_t)(end - text));
        if (length > 0 && !is_control((const unsigned char *)text)) {
            text += length;
            continue;
        }
        fwrite(unwritten, 1, (size_t)(text - unwritten), stream);
        fprintf(stream, "\\x%02x", (unsigned char)*text);
        unwritten = ++text;
    }
    fputs(unwritten, stream);
}

static void print_line(const char *label, const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    cli_clear_progress();
    fflush(stdout);
    fprintf(stderr, "sceneblob: %s", label);
    cli_put_text(stderr, message);
    fputc('\n', stderr);
}

int cli_usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'sceneblob %s%s--help'.\n", command ? command : "", command ? " " : "");
    return CLI_USAGE;
}

int cli_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("error: ", format, arguments);
    va_end(arguments);
    return CLI_FAILURE;
}

void cli_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

int cli_report(const char *path, const scb_error *err)
{
    char place[80] = "";
    if (err->rule[0] && err->offset != SCB_NO_OFFSET)
        snprintf(place, sizeof place, "rule %s at byte %" PRIu64 ": ", err->rule, err->offset);
    else if (err->rule[0])
        snprintf(place, sizeof place, "rule %s: ", err->rule);
    /* libfmt's messages start with the path. */
    size_t length = path ? strlen(path) : 0;
    if (path && strncmp(err->message, path, length) == 0 &&
        strncmp(err->message + length, ": ", 2) == 0)
        return cli_error("%s: %s%s", path, place, err->message + length + 2);
    if (!path || (length > 3 && strstr(err->message, path)))
        return cli_error("%s%s", place, err->message);
    return cli_error("%s: %s%s", path, place, err->message);
}

int cli_flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_error("cannot write to standard output: %s", strerror(errno));
    return CLI_SUCCESS;
}

int cli_print_json(json_t *value)
{
    if (!value)
        return cli_error("out of memory");
    int code = json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(value);
    putchar('\n');
    return code == 0 ? CLI_SUCCESS : cli_error("cannot write to standard output");
}

void cli_on_warning(void *user, const char *message)
{
    (void)user;
    cli_warning("%s", message);
}

void cli_clear_progress(void)
{
    if (bar.visible)
        fputs("\r\033[K", stderr);
    bar.visible = false;
}

void cli_on_progress(void *user, const char *stage, float fraction)
{
    (void)user;
    if (fraction >= 1) {
        cli_clear_progress();
        return;
    }
    int percent = fraction > 0 ? (int)(fraction * 100) : 0;
    if (bar.visible && percent == bar.percent && strcmp(stage, bar.stage) == 0)
        return;
    if (!isatty(STDERR_FILENO))
        return;
    char cells[BAR_WIDTH + 1] = "";
    memset(cells, '#', (size_t)(percent * BAR_WIDTH / 100));
    snprintf(bar.stage, sizeof bar.stage, "%s", stage);
    bar.percent = percent;
    bar.visible = true;
    fprintf(stderr, "\r%s [%-*s] %2d%%\033[K", bar.stage, BAR_WIDTH, cells, percent);
}
