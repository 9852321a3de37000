/* What is wrong with a valid file: faulty meshes, and rows that nothing uses. */
#include "base/hash_index.h"
#include "dump/dump.h"
#include "dump/extents.h"

enum { FAULT_KIND_COUNT = 5 };

static const char *const fault_names[FAULT_KIND_COUNT] = {
    "open_edges", "non_manifold_edges", "inconsistent_edges", "degenerate_triangles",
    "unused_vertices"};
static const char *const total_names[FAULT_KIND_COUNT] = {
    "open_meshes", "non_manifold_meshes", "inconsistent_meshes", "degenerate_meshes",
    "loose_vertex_meshes"};

typedef struct survey {
    const scb_scene *scene;
    scb_dict seen; /* From a mesh's geometry, which many may share, to its faults. */
    SCB_ARRAY(scb_mesh_faults) faults;
} survey;

static const scb_mesh_faults *faults_of(survey *s, uint32_t id)
{
    const scb_mesh *mesh = (const scb_mesh *)row_of(s->scene, SCB_TABLE_MESHES, id);
    const uint32_t key[] = {mesh->first_triangle, mesh->triangle_count, SCB_MESH_KIND(*mesh)};
    uint32_t index = scb_dict_get(&s->seen, key, sizeof key);
    if (index != SCB_NONE)
        return &s->faults.items[index];
    scb_mesh_faults found;
    if (scb_inspect_mesh(s->scene, id, &found, NULL) != SCB_OK ||
        !scb_dict_set(&s->seen, key, sizeof key, (uint32_t)s->faults.count) ||
        !SCB_PUSH(&s->faults, found))
        return NULL;
    return &s->faults.items[s->faults.count - 1];
}

static json_t *describe_faults(const scb_scene *scene, uint32_t id, const uint64_t *counts)
{
    const scb_mesh *mesh = (const scb_mesh *)row_of(scene, SCB_TABLE_MESHES, id);
    json_t *line = json_pack("{so}", "id", dump_count(id));
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++)
        line = dump_set(line, fault_names[kind], dump_count(counts[kind]));
    return dump_set(line, "name", dump_name(scene, mesh->name));
}

static json_t *add_faulty_meshes(json_t *report, survey *s, uint64_t limit)
{
    uint64_t totals[FAULT_KIND_COUNT] = {0}, faulty_count = 0;
    json_t *list = json_array();
    for (uint32_t id = 0; list && id < row_count_of(s->scene, SCB_TABLE_MESHES); id++) {
        const scb_mesh_faults *found = faults_of(s, id);
        if (!found) {
            json_decref(list);
            return dump_set(report, "faulty_meshes", NULL);
        }
        const uint64_t counts[FAULT_KIND_COUNT] = {
            found->open_edges, found->non_manifold_edges, found->inconsistent_edges,
            found->degenerate_triangles, found->unused_vertices};
        bool is_faulty = false;
        for (int kind = 0; kind < FAULT_KIND_COUNT; kind++) {
            totals[kind] += counts[kind] > 0;
            is_faulty |= counts[kind] > 0;
        }
        if (is_faulty && faulty_count++ < limit)
            list = table_json_append(list, describe_faults(s->scene, id, counts));
    }
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++)
        report = dump_set(report, total_names[kind], dump_count(totals[kind]));
    report = dump_set(report, "faulty_mesh_count", dump_count(faulty_count));
    return dump_set(report, "faulty_meshes", list);
}

typedef struct usage {
    range_starts starts;
    bool *is_used[SCB_TABLE_COUNT]; /* NULL for a table that is not followed. */
} usage;

/* The tables on the way from a scene to its images. Their references cannot form a cycle. */
static const uint32_t followed[] = {SCB_TABLE_LISTS,  SCB_TABLE_INSTANCES, SCB_TABLE_MESHES,
                                    SCB_TABLE_GROUPS, SCB_TABLE_MATERIALS, SCB_TABLE_TEXTURES,
                                    SCB_TABLE_IMAGES};
enum { FOLLOWED_COUNT = sizeof followed / sizeof *followed };

static void use_references(usage *u, uint32_t table, const char *row);

static void use_rows(usage *u, uint32_t table, row_range range)
{
    if (!u->is_used[table] || range.first >= row_count_of(u->starts.scene, table))
        return;
    /* Two ranges are equal or share no row, so the first row speaks for all. */
    if (range.count == 0 || u->is_used[table][range.first])
        return;
    for (uint64_t id = range.first; id < range.first + range.count; id++) {
        u->is_used[table][id] = true;
        use_references(u, table, row_of(u->starts.scene, table, id));
    }
}

static void use_references(usage *u, uint32_t table, const char *row)
{
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        for (uint32_t k = 0; k < element_count(field); k++) {
            if (field->role == SCB_FIELD_RANGE)
                use_rows(u, SCB_FIELD_TABLE(field, row), range_of(&u->starts, field, row, k));
            else if (field->role == SCB_FIELD_ROW || field->role == SCB_FIELD_TARGET)
                use_rows(u, table_referred_to(field, row),
                         (row_range){element_of(field, row, k), 1});
        }
}

static void use_all(usage *u)
{
    static const uint32_t roots[] = {SCB_TABLE_SCENES, SCB_TABLE_LIGHTS, SCB_TABLE_REPLACEMENTS};
    const scb_scene *scene = u->starts.scene;
    for (size_t i = 0; i < sizeof roots / sizeof *roots; i++)
        for (uint64_t id = 0; id < row_count_of(scene, roots[i]); id++)
            use_references(u, roots[i], row_of(scene, roots[i], id));
    uint64_t count;
    const scb_material_parameter *rows =
        scb_get_table(scene, SCB_TABLE_MATERIAL_PARAMETERS, &count);
    for (uint64_t i = 0; i < count; i++)
        if (u->is_used[SCB_TABLE_MATERIALS][rows[i].material])
            use_rows(u, SCB_TABLE_TEXTURES, (row_range){rows[i].texture, 1});
}

static json_t *describe_unused(const scb_scene *scene, uint32_t table, uint64_t id)
{
    json_t *name = dump_readable_member(scene, table, row_of(scene, table, id), "name");
    return json_pack("{ss so so}", "table", scb_table_name(table), "id", dump_count(id), "name",
                     name);
}

/* Instances and groups are unused only along with their list or mesh, so they are not listed. */
static json_t *add_unused_rows(json_t *report, const usage *u, uint64_t limit)
{
    const scb_scene *scene = u->starts.scene;
    uint64_t count = 0;
    json_t *list = json_array();
    for (const uint32_t *table = followed; table < followed + FOLLOWED_COUNT; table++) {
        if (*table == SCB_TABLE_INSTANCES || *table == SCB_TABLE_GROUPS)
            continue;
        for (uint64_t id = 0; id < row_count_of(scene, *table); id++)
            if (!u->is_used[*table][id] && count++ < limit)
                list = table_json_append(list, describe_unused(scene, *table, id));
    }
    report = dump_set(report, "unused_row_count", dump_count(count));
    return dump_set(report, "unused_rows", list);
}

static json_t *add_unused(json_t *report, const scb_scene *scene, uint64_t limit)
{
    usage u = {0};
    bool has_memory = find_range_starts(scene, &u.starts);
    for (int i = 0; i < FOLLOWED_COUNT; i++) {
        u.is_used[followed[i]] = calloc(row_count_of(scene, followed[i]) + 1, sizeof(bool));
        has_memory &= u.is_used[followed[i]] != NULL;
    }
    if (has_memory)
        use_all(&u);
    report =
        has_memory ? add_unused_rows(report, &u, limit) : dump_set(report, "unused_rows", NULL);
    for (int i = 0; i < FOLLOWED_COUNT; i++)
        free(u.is_used[followed[i]]);
    free_range_starts(&u.starts);
    return report;
}

json_t *dump_problems(const scb_scene *scene, uint64_t limit)
{
    survey s = {.scene = scene};
    json_t *report = add_faulty_meshes(json_object(), &s, limit);
    scb_dict_free(&s.seen);
    free(s.faults.items);
    return add_unused(report, scene, limit);
}

/* The rows that a list of the report lacks. */
static uint64_t count_left_off(json_t *report, const char *count_key, const char *list_key)
{
    return (uint64_t)json_integer_value(json_object_get(report, count_key)) -
           json_array_size(json_object_get(report, list_key));
}

void dump_print_problems(json_t *report)
{
    dump_print_report(report);
    dump_print_more(count_left_off(report, "faulty_mesh_count", "faulty_meshes") +
                    count_left_off(report, "unused_row_count", "unused_rows"));
}
