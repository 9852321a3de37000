/* sceneblob diff: what changed between two files. */
#include "cli.h"
#include "diff/content.h"
#include "dump/dump.h"

enum { SAME = 0, DIFFERENT = 1, TROUBLE = 2 };
enum { DEFAULT_LIMIT = 50 };

typedef struct comparison {
    content sides[2];
    bool json;
    uint64_t limit;
    uint64_t count;
    json_t *changes; /* Up to the limit. NULL if memory ran out. */
} comparison;

static void note(comparison *c, const char *change, uint32_t table, const char *label,
                 json_t *fields)
{
    if (c->count++ >= c->limit) {
        json_decref(fields);
        return;
    }
    c->changes = table_json_append(
        c->changes, json_pack("{ss ss so so}", "change", change, "table", scb_table_name(table),
                              "name", table_text_json(label, strlen(label)), "fields", fields));
}

/* For each field that differs, its two values. */
static json_t *differing_fields(json_t *old, json_t *new)
{
    json_t *fields = old && new ? json_object() : NULL;
    for (void *at = json_object_iter(old); fields && at; at = json_object_iter_next(old, at)) {
        const char *key = json_object_iter_key(at);
        json_t *before = json_object_iter_value(at), *after = json_object_get(new, key);
        if (!json_equal(before, after))
            fields = dump_set(fields, key, json_pack("[OO]", before, after));
    }
    json_decref(old);
    json_decref(new);
    return fields;
}

static void compare_table(comparison *c, uint32_t table)
{
    content *old = &c->sides[0], *new = &c->sides[1];
    for (uint32_t row = 0; c->changes && row < old->labels[table].count; row++) {
        const char *label = old->labels[table].items[row];
        uint32_t match = scb_dict_get_name(&new->rows[table], label);
        if (match == SCB_NONE) {
            note(c, "removed", table, label, json_object());
            continue;
        }
        json_t *fields = differing_fields(content_describe(old, table, row),
                                          content_describe(new, table, match));
        if (!fields)
            c->changes = table_json_append(c->changes, NULL);
        else if (json_object_size(fields) > 0)
            note(c, "changed", table, label, fields);
        else
            json_decref(fields);
    }
    for (uint32_t row = 0; c->changes && row < new->labels[table].count; row++)
        if (scb_dict_get_name(&old->rows[table], new->labels[table].items[row]) == SCB_NONE)
            note(c, "added", table, new->labels[table].items[row], json_object());
}

static bool holds_digest(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (holds_digest(json_array_get(value, i)))
            return true;
    return json_object_get(value, "digest");
}

static void print_change(json_t *change)
{
    printf("%s %s ", json_string_value(json_object_get(change, "change")),
           json_string_value(json_object_get(change, "table")));
    dump_print_value(json_object_get(change, "name"));
    putchar('\n');
    json_t *fields = json_object_get(change, "fields");
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at)) {
        json_t *values = json_object_iter_value(at);
        printf("  %s: ", json_object_iter_key(at));
        if (holds_digest(values)) {
            puts("other data");
            continue;
        }
        dump_print_value(json_array_get(values, 0));
        fputs(" -> ", stdout);
        dump_print_value(json_array_get(values, 1));
        putchar('\n');
    }
}

static int report(comparison *c)
{
    if (c->json)
        return cli_print_json(
            json_pack("{so sO}", "count", dump_count(c->count), "changes", c->changes));
    for (size_t i = 0; i < json_array_size(c->changes); i++)
        print_change(json_array_get(c->changes, i));
    dump_print_more(c->count - json_array_size(c->changes));
    return CLI_SUCCESS;
}

static int compare(comparison *c, scb_scene *const scenes[2])
{
    bool has_memory = content_read(scenes[0], &c->sides[0]);
    has_memory &= content_read(scenes[1], &c->sides[1]);
    c->changes = has_memory ? json_array() : NULL;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        compare_table(c, table);
    int status = c->changes ? report(c) : cli_error("out of memory");
    if (status == CLI_SUCCESS)
        status = cli_flush_output();
    json_decref(c->changes);
    content_free(&c->sides[0]);
    content_free(&c->sides[1]);
    if (status != CLI_SUCCESS)
        return TROUBLE;
    return c->count ? DIFFERENT : SAME;
}

/* Files that differ only in such a section must not be called the same. */
static bool knows_all_sections(const char *path)
{
    dump_file file = {0};
    scb_error err;
    if (scb_map_file(path, &file.mapped, &err) != SCB_OK) {
        cli_report(path, &err);
        return false;
    }
    dump_find_head(&file);
    bool knows_all = true;
    for (uint32_t i = 0; knows_all && i < file.section_count; i++) {
        const scb_section *section = &file.sections[i];
        knows_all = scb_table_name(section->type) || section->flags & SCB_SECTION_DERIVED;
        if (!knows_all)
            cli_error("%s: cannot compare the unknown section of type %u; all else is the same",
                      path, section->type);
    }
    scb_unmap_file(&file.mapped);
    return knows_all;
}

int command_diff(int argc, char **argv)
{
    comparison c = {0};
    uint32_t limit = 0;
    bool has_limit = false;
    const cli_option options[] = {{"limit", "N",
                                   "At most N changes; 0 for all (default: 50; JSON: all)",
                                   .integer = &limit, .given = &has_limit},
                                  {"json", NULL, "Print JSON", .flag = &c.json},
                                  {0}};
    const cli_syntax syntax = {
        "OLD.sblob NEW.sblob [OPTION]...",
        "Compares two files' contents by name, and ignores their BVHs and compression.\n"
        "The status is 0 if they are the same, 1 if they differ, and 2 for trouble.",
        options, 2, 2};
    int status;
    if (!cli_parse(&syntax, &argc, argv, &status))
        return status;
    if (!has_limit && !c.json)
        limit = DEFAULT_LIMIT;
    c.limit = limit ? limit : UINT64_MAX;

    scb_scene *scenes[2] = {0};
    scb_error err;
    for (int i = 0; i < 2 && (i == 0 || scenes[0]); i++)
        if (scb_open(argv[1 + i], NULL, &scenes[i], &err) != SCB_OK)
            cli_report(argv[1 + i], &err);
    status = scenes[1] ? compare(&c, scenes) : TROUBLE;
    if (status == SAME && !(knows_all_sections(argv[1]) && knows_all_sections(argv[2])))
        status = TROUBLE;
    scb_close(scenes[0]);
    scb_close(scenes[1]);
    return status;
}
