/* JSON values as text for a terminal. */
#include "base/text.h"
#include "cli.h"
#include "dump/dump.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 32, MAX_COLUMNS = 16, KEY_WIDTH = 20 };

/* The fewest digits that give the number back, as a float32 if it is one. */
static void format_real(double value, char text[NUMBER_BYTES])
{
    bool is_narrow = fabs(value) <= FLT_MAX && (float)value == value;
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*g", digits, value);
        if ((is_narrow ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
}

static void format_size(double size_bytes, char text[NUMBER_BYTES])
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; size_bytes >= 999.5; unit++)
        size_bytes /= 1000;
    snprintf(text, NUMBER_BYTES, "%.3g %s", size_bytes, units[unit]);
}

/* Empty for all but numbers. The value's `key` says whether it is a size. */
static void format_number(const char *key, json_t *value, char text[NUMBER_BYTES])
{
    text[0] = 0;
    if (json_is_integer(value) && scb_ends_with(key, "bytes"))
        format_size(json_number_value(value), text);
    else if (json_is_real(value))
        format_real(json_real_value(value), text);
    else if (json_is_integer(value))
        snprintf(text, NUMBER_BYTES, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
}

static void print_members(json_t *object)
{
    const char *separator = "";
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        fputs(separator, stdout);
        cli_put_text(stdout, json_object_iter_key(at));
        json_t *value = json_object_iter_value(at);
        fputs(json_is_object(value) ? "={" : "=", stdout);
        dump_print_value(value);
        fputs(json_is_object(value) ? "}" : "", stdout);
        separator = " ";
    }
}

void dump_print_value(json_t *value)
{
    if (json_is_object(value)) {
        print_members(value);
    } else if (json_is_array(value)) {
        putchar('[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "", stdout);
            dump_print_value(json_array_get(value, i));
        }
        putchar(']');
    } else if (json_is_string(value)) {
        putchar('"');
        cli_put_text(stdout, json_string_value(value));
        putchar('"');
    } else if (json_is_number(value)) {
        char text[NUMBER_BYTES];
        format_number("", value, text);
        fputs(text, stdout);
    } else {
        fputs(json_is_null(value) ? "none" : json_is_true(value) ? "yes" : "no", stdout);
    }
}

static void print_member(const char *key, json_t *value)
{
    char text[NUMBER_BYTES];
    format_number(key, value, text);
    if (json_is_number(value))
        fputs(text, stdout);
    else if (json_is_string(value))
        cli_put_text(stdout, json_string_value(value));
    else
        dump_print_value(value);
}

static int cell_width(const char *key, json_t *value)
{
    char text[NUMBER_BYTES];
    format_number(key, value, text);
    return (int)(json_is_string(value) ? json_string_length(value) : strlen(text));
}

static void print_cell(const char *key, json_t *value, int width, bool is_last)
{
    int padding = width - cell_width(key, value);
    printf("  %*s", json_is_number(value) ? padding : 0, "");
    print_member(key, value);
    printf("%*s", json_is_string(value) && !is_last ? padding : 0, "");
}

/* The rows have the first one's keys. Only the last column may hold more than a number or text. */
static void print_table(json_t *rows)
{
    json_t *first = json_array_get(rows, 0);
    const char *keys[MAX_COLUMNS];
    int widths[MAX_COLUMNS];
    int count = 0;
    for (void *at = json_object_iter(first); at && count < MAX_COLUMNS;
         at = json_object_iter_next(first, at)) {
        const char *key = keys[count] = json_object_iter_key(at);
        int width = (int)strlen(key);
        for (size_t row = 0; row < json_array_size(rows); row++) {
            int needed = cell_width(key, json_object_get(json_array_get(rows, row), key));
            width = needed > width ? needed : width;
        }
        bool is_last = !json_object_iter_next(first, at);
        if (json_is_number(json_object_iter_value(at)))
            printf("  %*s", width, key);
        else
            printf("  %-*s", is_last ? 0 : width, key);
        widths[count++] = width;
    }
    putchar('\n');
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (int i = 0; i < count; i++)
            print_cell(keys[i], json_object_get(json_array_get(rows, row), keys[i]), widths[i],
                       i + 1 == count);
        putchar('\n');
    }
}

void dump_print_report(json_t *report)
{
    for (void *at = json_object_iter(report); at; at = json_object_iter_next(report, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (json_is_object(json_array_get(value, 0))) {
            printf("%s\n", key);
            print_table(value);
        } else if (!json_is_array(value) || json_array_size(value)) {
            printf("%-*s ", KEY_WIDTH, key);
            print_member(key, value);
            putchar('\n');
        }
    }
}

void dump_print_more(uint64_t count)
{
    if (count > 0)
        printf("(%" PRIu64 " more; --limit 0 shows all)\n", count);
}
