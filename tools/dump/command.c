/* sceneblob dump: shows what can be read of a file, then reports any damage. */
#include "cli.h"
#include "dump/dump.h"

#include <inttypes.h>

enum { DEFAULT_TEXT_LIMIT = 50, DEFAULT_LARGEST_COUNT = 10 };

typedef struct request {
    bool json;
    bool tree;
    bool sections;
    bool bvh;
    bool sizes;
    bool materials;
    bool problems;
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

/* Row by row, since a table may be larger than its JSON could be in memory. */
static int print_rows(const row_source *source, const request *asked)
{
    uint64_t row = asked->first;
    fputs(asked->json ? "[" : "", stdout);
    for (; row < source->row_count && row - asked->first < row_limit(asked); row++) {
        json_t *value =
            source->table == SCB_NONE
                ? table_row_json(source->scene, &source->view, row)
                : dump_record(source->scene, source->table,
                              source->rows + row * scb_table_stride(source->table), !asked->json);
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
        dump_print_more(source->row_count - row);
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

static bool asks_for_views(const request *asked)
{
    return asked->tree || asked->sections || asked->bvh || asked->sizes || asked->materials ||
           asked->problems;
}

static json_t *add_largest(json_t *report, const dump_file *file, const request *asked)
{
    uint64_t limit = asked->has_limit ? row_limit(asked) : DEFAULT_LARGEST_COUNT;
    report = dump_set(report, "largest_meshes", dump_largest(file->scene, SCB_TABLE_MESHES, limit));
    return dump_set(report, "largest_images", dump_largest(file->scene, SCB_TABLE_IMAGES, limit));
}

/* Damage is reported at the end, in place of these. */
static bool shows_problems(const dump_file *file, const request *asked)
{
    return asked->problems && file->scene && scb_check(file->scene, NULL) == SCB_OK;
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
    if (asked->sizes && file->scene)
        report = add_largest(report, file, asked);
    if (asked->materials && file->scene)
        report = dump_set(report, "material_list",
                          dump_materials(file->scene, asked->first, row_limit(asked)));
    if (shows_problems(file, asked))
        report = dump_set(report, "problems", dump_problems(file->scene, row_limit(asked)));
    return cli_print_json(report);
}

static bool print_and_free(json_t *report)
{
    dump_print_report(report);
    json_decref(report);
    return report;
}

static bool print_materials(const scb_scene *scene, const request *asked)
{
    json_t *list = dump_materials(scene, asked->first, row_limit(asked));
    uint64_t count, end = asked->first + json_array_size(list);
    scb_get_table(scene, SCB_TABLE_MATERIALS, &count);
    dump_print_materials(list);
    if (list && end < count)
        dump_print_more(count - end);
    json_decref(list);
    return list;
}

static bool print_sizes(const dump_file *file, const request *asked)
{
    json_t *report = dump_add_totals(json_object(), file);
    report = dump_set(report, "sizes", dump_sizes_by_kind(file));
    return print_and_free(add_largest(report, file, asked));
}

static bool print_problems(const scb_scene *scene, const request *asked)
{
    json_t *report = dump_problems(scene, row_limit(asked));
    dump_print_problems(report);
    json_decref(report);
    return report;
}

static int show_text(const dump_file *file, const request *asked)
{
    bool printed = true;
    if (!file->scene || !asks_for_views(asked))
        printed &= print_and_free(dump_summary(file));
    if (asked->sections || !file->scene)
        printed &= print_and_free(json_pack("{so}", "sections", dump_sections(file)));
    if (asked->bvh && file->scene)
        printed &= print_and_free(dump_bvh(file));
    if (asked->tree && file->scene)
        printed &= dump_print_tree(file, row_limit(asked));
    if (asked->sizes && file->scene)
        printed &= print_sizes(file, asked);
    if (asked->materials && file->scene)
        printed &= print_materials(file->scene, asked);
    if (shows_problems(file, asked))
        printed &= print_problems(file->scene, asked);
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
    dump_find_head(&file);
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
        {"sizes", NULL, "Bytes by kind, and the largest meshes and images", .flag = &asked.sizes},
        {"materials", NULL, "The materials, with their textures", .flag = &asked.materials},
        {"problems", NULL, "Open and faulty meshes, and unused data", .flag = &asked.problems},
        {"tree", NULL, "The hierarchy of lists and instances", .flag = &asked.tree},
        {"sections", NULL, "The sections, with offsets and alignment", .flag = &asked.sections},
        {"bvh", NULL, "Statistics of the BVH", .flag = &asked.bvh},
        {"records", "SECTION", "The rows of one section, such as meshes", .text = &asked.records},
        {"table", "NAME", "The rows of one typed table", .text = &asked.table},
        {"first", "N", "Start at row N", .integer = &asked.first},
        {"limit", "N", "At most N rows of each list; 0 for all (default: 50; JSON: all)",
         .integer = &asked.limit, .given = &asked.has_limit},
        {"scene", "N", "Describe scene N, not the default one", .integer = &asked.scene,
         .given = &asked.has_scene},
        {"json", NULL, "Print JSON", .flag = &asked.json},
        {0}};
    const cli_syntax syntax = {"FILE [OPTION]...",
                               "Shows what a file holds: a summary, or the views asked for.\n"
                               "A damaged file is shown as far as it can be read, with status 1.",
                               options, 1, 1};
    int exit_status;
    if (!cli_parse(&syntax, &argc, argv, &exit_status))
        return exit_status;
    if (!!asked.records + !!asked.table + asks_for_views(&asked) > 1)
        return cli_usage_error("dump", "--records and --table each go without other views");
    if (asked.records && table_named(asked.records) == SCB_NONE)
        return cli_usage_error("dump", "no section is called %s; --sections lists a file's",
                               asked.records);
    return dump(argv[1], &asked);
}
