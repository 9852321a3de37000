/* sceneblob dump: shows what can be read of a file, then reports any damage. */
#include "cli.h"
#include "dump/dump.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_TEXT_LIMIT = 50, MAX_SECTIONS = 256 };

typedef struct request {
    bool json;
    bool tree;
    bool sections;
    bool bvh;
    bool has_scene;
    bool has_limit;
    const char *records;
    const char *table;
    uint32_t scene;
    uint32_t first;
    uint32_t limit;
} request;

/* The rows of a section or of a typed table. */
typedef struct row_source {
    const scb_scene *scene;
    uint32_t table; /* SCB_NONE: `view`. */
    const char *rows;
    uint64_t row_count;
    scb_table_view view;
} row_source;

static uint64_t row_limit(const request *asked)
{
    if (asked->has_limit)
        return asked->limit ? asked->limit : UINT64_MAX;
    return asked->json ? UINT64_MAX : DEFAULT_TEXT_LIMIT;
}

static uint32_t table_named(const char *name)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (strcmp(name, scb_table_name(table)) == 0)
            return table;
    return SCB_NONE;
}

static void find_head(dump_file *file)
{
    const scb_file_header *header = file->mapped.bytes;
    if (file->mapped.size_bytes < sizeof *header ||
        memcmp(header->magic + 1, &SCB_MAGIC[1], 3) != 0)
        return;
    size_t present = (file->mapped.size_bytes - sizeof *header) / sizeof(scb_section);
    present = present < MAX_SECTIONS ? present : MAX_SECTIONS;
    file->header = header;
    file->sections = (const scb_section *)(header + 1);
    file->section_count =
        header->section_count < present ? header->section_count : (uint32_t)present;
}

/* Row by row, since a table may be larger than its JSON could be in memory. */
static int print_rows(const row_source *source, const request *asked)
{
    uint64_t row = asked->first;
    fputs(asked->json ? "[" : "", stdout);
    for (; row < source->row_count && row - asked->first < row_limit(asked); row++) {
        json_t *value = source->table == SCB_NONE
                            ? table_row_json(source->scene, &source->view, row)
                            : dump_record(source->scene, source->table,
                                          source->rows + row * scb_table_stride(source->table));
        if (!value)
            return cli_error("out of memory");
        if (asked->json) {
            fputs(row == asked->first ? "\n  " : ",\n  ", stdout);
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        } else {
            printf("%" PRIu64 ": ", row);
            dump_print_value(value);
            putchar('\n');
        }
        json_decref(value);
    }
    if (asked->json)
        puts("\n]");
    else if (row < source->row_count)
        printf("(%" PRIu64 " more; --limit 0 shows all)\n", source->row_count - row);
    return CLI_SUCCESS;
}

static int show_records(const dump_file *file, const request *asked)
{
    row_source source = {.scene = file->scene, .table = table_named(asked->records)};
    source.rows = dump_rows(file, source.table, &source.row_count);
    return print_rows(&source, asked);
}

static int show_user_table(const dump_file *file, const request *asked, const char *path)
{
    row_source source = {.scene = file->scene, .table = SCB_NONE};
    uint32_t id = scb_find_user_table(file->scene, asked->table);
    if (id == SCB_NONE)
        return cli_error("%s has no table named %s", path, asked->table);
    if (scb_get_user_table(file->scene, id, &source.view, NULL) != SCB_OK)
        return CLI_FAILURE; /* The final check says why. */
    source.row_count = source.view.row_count;
    uint32_t run_count =
        !asked->json && source.view.kind == SCB_ROWS_RAGGED ? source.view.run_count : 0;
    for (uint32_t i = 0; i < run_count && i < row_limit(asked); i++)
        printf("run %u: %" PRIu64 " rows from %" PRIu64 "\n", i, source.view.runs[i].row_count,
               source.view.runs[i].first_row);
    return print_rows(&source, asked);
}

static int show_json(const dump_file *file, const request *asked)
{
    json_t *report = dump_summary(file);
    if (asked->sections || !file->scene)
        report = dump_set(report, "sections", dump_sections(file));
    if (asked->bvh && file->scene)
        report = dump_set(report, "bvh", dump_bvh(file));
    if (asked->tree && file->scene)
        report = dump_set(report, "tree", dump_lists(file, row_limit(asked)));
    return cli_print_json(report);
}

static bool print_and_free(json_t *report)
{
    dump_print_report(report);
    json_decref(report);
    return report;
}

static int show_text(const dump_file *file, const request *asked)
{
    bool printed = true;
    if (!file->scene || !(asked->sections || asked->bvh || asked->tree))
        printed &= print_and_free(dump_summary(file));
    if (asked->sections || !file->scene)
        printed &= print_and_free(json_pack("{so}", "sections", dump_sections(file)));
    if (asked->bvh && file->scene)
        printed &= print_and_free(dump_bvh(file));
    if (asked->tree && file->scene)
        printed &= dump_print_tree(file, row_limit(asked));
    return printed ? CLI_SUCCESS : cli_error("out of memory");
}

static int show(dump_file *file, const request *asked, const char *path)
{
    if (file->scene) {
        uint64_t scene_count;
        scb_get_table(file->scene, SCB_TABLE_SCENES, &scene_count);
        file->scene_index = asked->has_scene ? asked->scene : scb_default_scene(file->scene);
        if (file->scene_index >= scene_count)
            return cli_error("%s has no scene %u: it has %" PRIu64 ", numbered from 0", path,
                             asked->scene, scene_count);
    }
    if (!file->header || (asked->table && !file->scene))
        return CLI_FAILURE;
    if (asked->records)
        return show_records(file, asked);
    if (asked->table)
        return show_user_table(file, asked, path);
    return asked->json ? show_json(file, asked) : show_text(file, asked);
}

static int dump(const char *path, const request *asked)
{
    dump_file file = {0};
    scb_error err;
    if (scb_map_file(path, &file.mapped, &err) != SCB_OK)
        return cli_report(path, &err);
    find_head(&file);
    scb_status status =
        scb_open_memory(file.mapped.bytes, file.mapped.size_bytes,
                        &(scb_open_options){.flags = SCB_OPEN_CHECK_ON_USE}, &file.scene, &err);
    int exit_status = show(&file, asked, path);
    if (status == SCB_OK)
        status = scb_check(file.scene, &err);
    scb_close(file.scene);
    scb_unmap_file(&file.mapped);
    return status == SCB_OK ? exit_status : cli_report(path, &err);
}

int command_dump(int argc, char **argv)
{
    request asked = {0};
    const cli_option options[] = {
        {"tree", NULL, "The hierarchy of lists and instances", .flag = &asked.tree},
        {"sections", NULL, "The sections, with offsets and alignment", .flag = &asked.sections},
        {"bvh", NULL, "Statistics of the BVH", .flag = &asked.bvh},
        {"records", "SECTION", "The rows of one section, such as meshes", .text = &asked.records},
        {"table", "NAME", "The rows of one typed table", .text = &asked.table},
        {"first", "N", "Start at row N", .integer = &asked.first},
        {"limit", "N", "At most N rows, or instances of a list; 0 for all (default: 50; JSON: all)",
         .integer = &asked.limit, .given = &asked.has_limit},
        {"scene", "N", "Describe scene N, not the default one", .integer = &asked.scene,
         .given = &asked.has_scene},
        {"json", NULL, "Print JSON", .flag = &asked.json},
        {0}};
    const cli_syntax syntax = {"FILE",
                               "Shows what a file holds: a summary, or the views asked for.\n"
                               "A damaged file is shown as far as it can be read, with status 1.",
                               options, 1, 1};
    int exit_status;
    if (!cli_parse(&syntax, &argc, argv, &exit_status))
        return exit_status;
    if (!!asked.records + !!asked.table + (asked.tree || asked.sections || asked.bvh) > 1)
        return cli_usage_error("dump", "--records and --table each go without other views");
    if (asked.records && table_named(asked.records) == SCB_NONE)
        return cli_usage_error("dump", "no section is called %s; --sections lists a file's",
                               asked.records);
    return dump(argv[1], &asked);
}
