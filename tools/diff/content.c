#include "diff/content.h"

#include "dump/dump.h"

#include <inttypes.h>
#include <xxhash.h>

/* Tables whose row i is more of row i of another. Rows that they lack are zero. */
static const struct {
    uint32_t owner;
    uint32_t table;
} companions[] = {{SCB_TABLE_SCENES, SCB_TABLE_UNITS},
                  {SCB_TABLE_INSTANCES, SCB_TABLE_TRANSFORMS},
                  {SCB_TABLE_INSTANCES, SCB_TABLE_TRANSFORM_RESIDUALS},
                  {SCB_TABLE_POSITIONS, SCB_TABLE_POSITION_RESIDUALS}};
enum { COMPANION_COUNT = sizeof companions / sizeof *companions };

static bool is_derived(uint32_t table)
{
    return table == SCB_TABLE_EMITTERS || strncmp(scb_table_name(table), "bvh_", 4) == 0;
}

static bool is_part_of_others(uint32_t table)
{
    for (int i = 0; i < COMPANION_COUNT; i++)
        if (companions[i].table == table)
            return true;
    const scb_field_info *field;
    for (uint32_t other = 0; other < SCB_TABLE_COUNT; other++)
        for (uint32_t i = 0; (field = scb_table_field(other, i)); i++)
            if (field->role == SCB_FIELD_RANGE &&
                (field->table == table ||
                 (field->flags & SCB_FIELD_RADII_IF_ROUND && table == SCB_TABLE_RADII)))
                return true;
    return table == SCB_TABLE_STRINGS || table == SCB_TABLE_TEXTURES;
}

bool is_compared(uint32_t table)
{
    return table == SCB_TABLE_INSTANCES || table == SCB_TABLE_CAMERAS ||
           table == SCB_TABLE_LIGHTS || (!is_derived(table) && !is_part_of_others(table));
}

static const char *label_of(const content *c, uint64_t table, uint64_t row)
{
    bool exists = table < SCB_TABLE_COUNT && row < c->labels[table].count;
    return exists ? c->labels[table].items[row] : "";
}

/* A label without its number, to be freed. */
static char *make_stem(const content *c, uint32_t table, const char *row)
{
    const scb_field_info *first = scb_table_field(table, 0);
    const char *name = "", *detail = "";
    if (first->role == SCB_FIELD_NAME)
        name = scb_get_name(c->scene, (uint32_t)element_of(first, row, 0));
    else if (first->role == SCB_FIELD_ROW)
        name = label_of(c, first->table, element_of(first, row, 0));
    if (table == SCB_TABLE_MATERIAL_PARAMETERS) {
        uint32_t parameter = ((const scb_material_parameter *)row)->parameter;
        detail = scb_describe_parameter(parameter) ? scb_describe_parameter(parameter)->name : "";
    } else if (table == SCB_TABLE_EXTRAS) {
        const scb_extra *extra = (const scb_extra *)row;
        name = label_of(c, extra->table, extra->row);
        detail = scb_table_name(extra->table)         ? scb_table_name(extra->table)
                 : extra->table == SCB_EXTRAS_OF_FILE ? "file"
                                                      : "asset";
    }
    char *stem;
    return asprintf(&stem, *name && *detail ? "%s: %s" : "%s%s", name, detail) < 0 ? NULL : stem;
}

/* `uses` counts how often each stem has been tried. */
static char *make_label(const content *c, uint32_t table, const char *stem, scb_dict *uses)
{
    uint32_t number = scb_dict_get_name(uses, stem);
    number = number == SCB_NONE ? 0 : number;
    char *label = NULL;
    do {
        free(label);
        number++;
        int length = number == 1 && *stem ? asprintf(&label, "%s", stem)
                                          : asprintf(&label, "%s#%u", stem, number);
        if (length < 0)
            return NULL;
    } while (scb_dict_get_name(&c->rows[table], label) != SCB_NONE);
    if (scb_dict_set_name(uses, stem, number))
        return label;
    free(label);
    return NULL;
}

static bool label_rows(content *c, uint32_t table)
{
    uint64_t count = row_count_of(c->scene, table);
    scb_dict uses = {0};
    bool has_memory = SCB_RESERVE(&c->labels[table], count);
    for (uint32_t row = 0; has_memory && row < count; row++) {
        char *stem = make_stem(c, table, row_of(c->scene, table, row));
        char *label = stem ? make_label(c, table, stem, &uses) : NULL;
        free(stem);
        c->labels[table].items[c->labels[table].count++] = label;
        has_memory = label && scb_dict_set_name(&c->rows[table], label, row);
    }
    scb_dict_free(&uses);
    return has_memory;
}

bool content_read(const scb_scene *scene, content *out)
{
    *out = (content){.scene = scene};
    bool has_memory = find_range_starts(scene, &out->starts);
    /* Owners come before the tables that add to them. */
    for (uint32_t table = 0; has_memory && table < SCB_TABLE_COUNT; table++)
        has_memory = !is_compared(table) || label_rows(out, table);
    return has_memory;
}

void content_free(content *c)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        for (size_t i = 0; i < c->labels[table].count; i++)
            free(c->labels[table].items[i]);
        free((void *)c->labels[table].items);
        scb_dict_free(&c->rows[table]);
    }
    free_range_starts(&c->starts);
    scb_dict_free(&c->digested);
    free(c->digests.items);
}

/* Zeros at the end are padding, or rows that a companion may lack. */
static uint64_t digest_bytes(const char *bytes, uint64_t size_bytes, uint64_t digest)
{
    while (size_bytes > 0 && bytes[size_bytes - 1] == 0)
        size_bytes--;
    return size_bytes ? XXH3_64bits_withSeed(bytes, size_bytes, digest) : digest;
}

static uint64_t digest_plain_rows(const content *c, uint32_t table, row_range range,
                                  uint64_t digest)
{
    uint64_t present = row_count_of(c->scene, table);
    if (range.first >= present)
        return digest;
    present = range.count < present - range.first ? range.count : present - range.first;
    digest = digest_bytes(row_of(c->scene, table, range.first), present * scb_table_stride(table),
                          digest);
    for (int i = 0; i < COMPANION_COUNT; i++)
        if (companions[i].owner == table)
            digest = digest_plain_rows(c, companions[i].table, range, digest);
    return digest;
}

static json_t *describe_reference(content *c, uint32_t table, uint64_t row)
{
    if (row >= row_count_of(c->scene, table))
        return json_null();
    if (!c->labels[table].count)
        return content_describe(c, table, (uint32_t)row);
    const char *label = label_of(c, table, row);
    return table_text_json(label, strlen(label));
}

static bool has_references(uint32_t table)
{
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        if (field->role >= SCB_FIELD_NAME && field->role <= SCB_FIELD_TARGET)
            return true;
    return false;
}

static bool digest_rows(content *c, uint32_t table, row_range range, uint64_t *digest)
{
    bool is_plain = !has_references(table);
    *digest = is_plain ? digest_plain_rows(c, table, range, 0) : 0;
    for (uint64_t i = 0; !is_plain && i < range.count; i++) {
        json_t *row = describe_reference(c, table, range.first + i);
        char *text = row ? json_dumps(row, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
        json_decref(row);
        if (!text)
            return false;
        *digest = digest_bytes(text, strlen(text), *digest);
        free(text);
    }
    return true;
}

static json_t *describe_digest(uint64_t digest)
{
    return json_pack("{so}", "digest", json_sprintf("%016" PRIx64, digest));
}

static json_t *describe_rows(content *c, uint32_t table, row_range range)
{
    json_t *list = json_array();
    for (uint64_t i = 0; i < range.count; i++)
        list = table_json_append(list, describe_reference(c, table, range.first + i));
    return list;
}

/* A few rows that name things, such as a mesh's material groups, are spelled out. */
static json_t *describe_range(content *c, uint32_t table, row_range range)
{
    enum { MAX_SPELLED_ROWS = 8 };
    if (range.count == 0)
        return json_null();
    if (range.count <= MAX_SPELLED_ROWS && has_references(table))
        return describe_rows(c, table, range);
    const uint64_t key[] = {table, range.first, range.count};
    uint32_t known = scb_dict_get(&c->digested, key, sizeof key);
    if (known != SCB_NONE)
        return describe_digest(c->digests.items[known]);
    uint64_t digest;
    if (!digest_rows(c, table, range, &digest) ||
        !scb_dict_set(&c->digested, key, sizeof key, (uint32_t)c->digests.count) ||
        !SCB_PUSH(&c->digests, digest))
        return NULL;
    return describe_digest(digest);
}

static json_t *describe_element(content *c, const scb_field_info *field, const char *row,
                                uint32_t element)
{
    /* Without a skin, a deformer's influences start where those of the next one do. */
    if (field->role == SCB_FIELD_RANGE && field->table == SCB_TABLE_INFLUENCES &&
        ((const scb_deformer *)row)->influences_per_vertex == 0)
        return json_null();
    if (field->role == SCB_FIELD_RANGE)
        return describe_range(c, SCB_FIELD_TABLE(field, row),
                              range_of(&c->starts, field, row, element));
    return describe_reference(c, table_referred_to(field, row), element_of(field, row, element));
}

static json_t *describe_field(content *c, const scb_field_info *field, const char *row)
{
    if (field->role < SCB_FIELD_ROW || field->role > SCB_FIELD_TARGET)
        return dump_readable_field(c->scene, field, row);
    if (element_count(field) == 1)
        return describe_element(c, field, row, 0);
    json_t *list = json_array();
    for (uint32_t k = 0; k < element_count(field); k++)
        list = table_json_append(list, describe_element(c, field, row, k));
    return list;
}

/* Whether the field follows from others, or is compared in another way. */
static bool is_skipped(uint32_t table, const scb_field_info *field)
{
    static const char *const derived[] = {"first_placement", "placement_count", "first_emitter",
                                          "emitter_count",   "rows_at",         "runs_at"};
    for (size_t i = 0; i < sizeof derived / sizeof *derived; i++)
        if (strcmp(field->name, derived[i]) == 0)
            return true;
    return table == SCB_TABLE_EXTRAS && strcmp(field->name, "row") == 0;
}

static json_t *add_fields(json_t *object, content *c, uint32_t table, const char *row)
{
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++) {
        if (is_skipped(table, field))
            continue;
        /* A range goes by the name of what it holds, if no other field of the row holds that. */
        const char *key = *field->name ? field->name : scb_table_name(table);
        if (field->role == SCB_FIELD_RANGE &&
            !json_object_get(object, scb_table_name(field->table)))
            key = scb_table_name(field->table);
        object = dump_set(object, key, describe_field(c, field, row));
    }
    return object;
}

static json_t *add_user_rows(json_t *object, const content *c, uint32_t id)
{
    scb_table_view view;
    if (scb_get_user_table(c->scene, id, &view, NULL) != SCB_OK)
        return dump_set(object, "rows", NULL);
    uint64_t digest = digest_bytes(view.rows, view.row_count * view.row_bytes, 0);
    digest = digest_bytes((const char *)view.runs, view.run_count * sizeof *view.runs, digest);
    return dump_set(object, "rows", describe_digest(digest));
}

json_t *content_describe(content *c, uint32_t table, uint32_t row)
{
    static const double
        zeros[sizeof(scb_transform) / sizeof(double)]; /* As long as any companion's row. */
    json_t *object = add_fields(json_object(), c, table, row_of(c->scene, table, row));
    for (int i = 0; i < COMPANION_COUNT; i++) {
        uint32_t other = companions[i].table;
        if (companions[i].owner == table)
            object = add_fields(object, c, other,
                                row < row_count_of(c->scene, other) ? row_of(c->scene, other, row)
                                                                    : (const char *)zeros);
    }
    if (table == SCB_TABLE_SCENES)
        object = dump_set(object, "is_default", json_boolean(row == scb_default_scene(c->scene)));
    return table == SCB_TABLE_USER_TABLES ? add_user_rows(object, c, row) : object;
}
