/* Typed tables in the builder. Each call leaves a piece of a table, and the finish joins the
 * pieces; so calls only ever append, and a failed one is easily undone. */
#include "builder/user_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct scb_table_piece {
    uint32_t table;
    uint32_t first_owner;
    uint32_t run_count;
    uint64_t row_count;
    uint64_t rows_at; /* Bytes into notes.piece_data, which is laid out like the user data. */
    uint64_t runs_at; /* Likewise. They count from the piece's first row. */
} piece;

static uint64_t owners_end(const scb_builder *builder, uint32_t table, uint32_t kind)
{
    const piece *last = builder->notes.pieces.items + builder->notes.pieces.count - 1;
    while (last->table != table)
        last--;
    return last->first_owner + (scb_has_run_per_mesh(kind) ? last->run_count : last->row_count);
}

static bool can_join(const scb_builder *builder, uint32_t id, const scb_user_table *table,
                     uint32_t first_owner)
{
    const scb_user_table *earlier = &builder->tables.user_tables.items[id];
    const scb_user_field *fields = builder->tables.user_fields.items;
    return scb_owner_table(table->kind) != SCB_NONE && earlier->kind == table->kind &&
           earlier->field_count == table->field_count &&
           memcmp(fields + earlier->first_field, fields + table->first_field,
                  table->field_count * sizeof *fields) == 0 &&
           first_owner >= owners_end(builder, id, table->kind);
}

static uint64_t hash_name(uint32_t name)
{
    return XXH3_64bits(&name, sizeof name);
}

static uint32_t table_named(const scb_builder *builder, uint32_t name)
{
    const scb_user_table *tables = builder->tables.user_tables.items;
    uint32_t id = scb_index_find(&builder->user_tables, hash_name(name));
    return id < SCB_COUNT_OF(builder, USER_TABLES) && tables[id].name == name ? id : SCB_NONE;
}

/* Gives the piece a table: an earlier one that it can join, or `table`, whose fields are the last
 * that were added. */
static scb_status find_table(scb_builder *builder, const char *name, bool may_rename,
                             scb_user_table *table, piece *part, scb_error *err)
{
    char renamed[SCB_MAX_IDENTIFIER];
    SCB_TRY(scb_add_name(builder, name, &table->name, err));
    uint32_t number = 1;
    while ((part->table = table_named(builder, table->name)) != SCB_NONE) {
        if (can_join(builder, part->table, table, part->first_owner)) {
            builder->tables.user_fields.count = table->first_field;
            return SCB_OK;
        }
        if (!may_rename)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "there is already a table \"%s\", which these rows cannot join", name);
        snprintf(renamed, sizeof renamed, "%.100s_%u", name, ++number);
        SCB_TRY(scb_add_name(builder, renamed, &table->name, err));
    }
    part->table = SCB_COUNT_OF(builder, USER_TABLES);
    if (part->table == SCB_MAX_USER_TABLES)
        return scb_fail(err, SCB_ERR_LIMIT, "a file holds at most %u typed tables",
                        SCB_MAX_USER_TABLES);
    if (!scb_index_store(&builder->user_tables, hash_name(table->name), part->table))
        return scb_fail_memory(err);
    if (number > 1)
        scb_builder_warn(builder, "there is already a table \"%s\", so another is stored as \"%s\"",
                         name, renamed);
    return scb_store_row(builder, SCB_TABLE_USER_TABLES, table, err);
}

/* Makes room for the piece's rows and runs. */
static scb_status grow_notes(scb_builder *builder, piece *part, uint32_t row_bytes, char **rows,
                             scb_user_run **runs, scb_error *err)
{
    if (part->row_count > SIZE_MAX / 2 / row_bytes)
        return scb_fail_memory(err);
    uint64_t rows_bytes = part->row_count * row_bytes,
             runs_bytes = part->run_count * (uint64_t)sizeof **runs;
    uint64_t rows_room = scb_round_up(rows_bytes, SCB_USER_ALIGNMENT);
    uint64_t runs_room = scb_round_up(runs_bytes, SCB_USER_ALIGNMENT);
    part->rows_at = builder->notes.piece_data.count;
    part->runs_at = part->rows_at + rows_room;
    *rows = (char *)SCB_APPEND(&builder->notes.piece_data, rows_room + runs_room);
    if (!*rows)
        return scb_fail_memory(err);
    *runs = (scb_user_run *)(*rows + rows_room);
    memset(*rows + rows_bytes, 0, rows_room - rows_bytes);
    memset(*runs + part->run_count, 0, runs_room - runs_bytes);
    return SCB_OK;
}

static scb_status check_offsets(const scb_table_input *input, scb_error *err)
{
    const uint64_t *offsets = input->offsets;
    bool good = offsets && offsets[0] == 0 && offsets[input->run_count] == input->row_count;
    for (uint32_t i = 0; good && i < input->run_count; i++)
        good = offsets[i] <= offsets[i + 1];
    if (good)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "table \"%s\": the offsets must rise from 0 to the number of rows, %" PRIu64,
                    input->name, input->row_count);
}

/* Checks that an attached table's rows fit its owners, and counts its runs. */
static scb_status match_owners(const scb_builder *builder, const scb_table_input *input,
                               piece *part, scb_error *err)
{
    uint32_t owner_count = scb_builder_count(builder, scb_owner_table(input->kind));
    uint64_t room = input->first_owner < owner_count ? owner_count - input->first_owner : 0;
    bool complete = input->flags & SCB_ROWS_COMPLETE, fits = input->row_count <= room;
    part->first_owner = input->first_owner;
    if (scb_has_run_per_mesh(input->kind)) {
        const scb_mesh *meshes = builder->tables.meshes.items;
        uint64_t mesh_count = room;
        for (room = 0; part->run_count < mesh_count && (complete || room < input->row_count);)
            room += scb_mesh_rows(&meshes[input->first_owner + part->run_count++], input->kind);
        fits = input->row_count == room;
    }
    if (input->first_owner <= owner_count && (complete ? input->row_count == room : fits))
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "table \"%s\" is %s and has %" PRIu64 " rows, but the scene calls for %" PRIu64,
                    input->name, scb_rows_kind_name(input->kind), input->row_count, room);
}

static scb_status check_input(const scb_builder *builder, const scb_table_input *input, piece *part,
                              scb_error *err)
{
    if (input->kind >= SCB_ROWS_KIND_COUNT || input->reserved ||
        input->flags & ~(uint32_t)(SCB_ROWS_RENAME | SCB_ROWS_COMPLETE))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "table \"%s\": unknown kind or flags, or `reserved` is not zero",
                        input->name);
    if (!input->fields || input->field_count == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\" has no field", input->name);
    if (input->kind != SCB_ROWS_RAGGED && (input->offsets || input->run_count))
        return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\" has offsets, but is not ragged",
                        input->name);
    if (scb_owner_table(input->kind) == SCB_NONE && input->first_owner)
        return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\" has a first owner, but is %s",
                        input->name, scb_rows_kind_name(input->kind));
    if (input->kind == SCB_ROWS_SINGLE && input->row_count != 1)
        return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\" is single, but has %" PRIu64 " rows",
                        input->name, input->row_count);
    if (input->kind == SCB_ROWS_RAGGED) {
        part->run_count = input->run_count;
        return check_offsets(input, err);
    }
    return scb_owner_table(input->kind) == SCB_NONE ? SCB_OK
                                                    : match_owners(builder, input, part, err);
}

static scb_status add_table(scb_builder *builder, const scb_table_input *input, uint32_t *out_id,
                            scb_error *err)
{
    if (!input || !input->name || !*input->name)
        return scb_fail(err, SCB_ERR_ARGUMENT, "a table needs a name");
    scb_user_table table = {.kind = input->kind};
    piece part = {.row_count = input->row_count};
    char *rows;
    scb_user_run *runs;
    SCB_TRY(check_input(builder, input, &part, err));
    SCB_TRY(scb_add_user_fields(builder, input, &table, err));
    SCB_TRY(grow_notes(builder, &part, table.row_bytes, &rows, &runs, err));
    scb_lay_out_rows(builder, input, &table, rows);
    const scb_mesh *meshes = builder->tables.meshes.items;
    for (uint64_t i = 0, first = 0; i < part.run_count; first += runs[i++].row_count)
        runs[i] =
            (scb_user_run){first, input->kind == SCB_ROWS_RAGGED
                                      ? input->offsets[i + 1] - first
                                      : scb_mesh_rows(&meshes[part.first_owner + i], input->kind)};
    SCB_TRY(find_table(builder, input->name, input->flags & SCB_ROWS_RENAME, &table, &part, err));
    if (!SCB_PUSH(&builder->notes.pieces, part))
        return scb_fail_memory(err);
    if (out_id)
        *out_id = part.table;
    return SCB_OK;
}

scb_status scb_builder_add_table(scb_builder *builder, const scb_table_input *table,
                                 uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_table(builder, table, out_id, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_USER_TABLES, NULL);
}

static void remove_pieces(scb_builder *builder, uint32_t id)
{
    piece *pieces = builder->notes.pieces.items;
    uint64_t kept_count = 0;
    for (uint64_t i = 0; i < builder->notes.pieces.count; i++)
        if (pieces[i].table != id) {
            pieces[i].table -= pieces[i].table > id;
            pieces[kept_count++] = pieces[i];
        }
    builder->notes.pieces.count = kept_count;
}

scb_status scb_builder_remove_table(scb_builder *builder, const char *name, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_user_table *tables = builder->tables.user_tables.items;
    uint32_t id = 0, count = SCB_COUNT_OF(builder, USER_TABLES);
    const char *strings = (const char *)builder->tables.strings.items;
    while (name && id < count && strcmp(strings + tables[id].name, name) != 0)
        id++;
    if (!name || id == count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table \"%s\"", name ? name : "");
    scb_hash_index renumbered = {0};
    for (uint32_t i = 0; i < count; i++)
        if (i != id && !scb_index_store(&renumbered, hash_name(tables[i].name), i - (i > id))) {
            free(renumbered.slots);
            return scb_fail_memory(err);
        }
    free(builder->user_tables.slots);
    builder->user_tables = renumbered;

    scb_user_table gone = tables[id];
    scb_user_field *fields = builder->tables.user_fields.items + gone.first_field;
    builder->tables.user_fields.count -= gone.field_count;
    memmove(fields, fields + gone.field_count,
            (builder->tables.user_fields.count - gone.first_field) * sizeof *fields);
    for (uint32_t i = id; i + 1 < count; i++) {
        tables[i] = tables[i + 1];
        tables[i].first_field -= gone.field_count;
    }
    builder->tables.user_tables.count--;
    remove_pieces(builder, id);
    return SCB_OK;
}

static scb_status copy_table(scb_builder *builder, const scb_copied_scene *source,
                             const scb_table_view *view, scb_error *err)
{
    scb_user_table table = {.kind = view->kind,
                            .first_field = SCB_COUNT_OF(builder, USER_FIELDS),
                            .field_count = view->field_count,
                            .row_bytes = view->row_bytes};
    for (uint32_t i = 0; i < view->field_count; i++) {
        scb_user_field field = view->fields[i];
        field.name = scb_copied_name(builder, field.name);
        SCB_TRY(scb_store_row(builder, SCB_TABLE_USER_FIELDS, &field, err));
    }
    uint32_t owners = scb_owner_table(view->kind);
    piece part = {.first_owner = owners == SCB_NONE ? 0 : source->first[owners],
                  .run_count = view->run_count,
                  .row_count = view->row_count};
    char *rows;
    scb_user_run *runs;
    SCB_TRY(grow_notes(builder, &part, table.row_bytes, &rows, &runs, err));
    scb_copy_bytes(builder, rows, view->rows, view->row_count * view->row_bytes);
    scb_copy_bytes(builder, runs, view->runs, view->run_count * sizeof *runs);
    SCB_TRY(find_table(builder, view->name, true, &table, &part, err));
    return SCB_PUSH(&builder->notes.pieces, part) ? SCB_OK : scb_fail_memory(err);
}

scb_status scb_copy_user_tables(scb_builder *builder, const scb_copied_scene *source,
                                scb_error *err)
{
    uint64_t count;
    scb_get_table(source->scene, SCB_TABLE_USER_TABLES, &count);
    for (uint32_t id = 0; id < count; id++) {
        scb_table_view view;
        SCB_TRY(scb_get_user_table(source->scene, id, &view, err));
        SCB_TRY(copy_table(builder, source, &view, err));
    }
    return SCB_OK;
}

static bool has_row_per_owner(uint32_t kind)
{
    return scb_owner_table(kind) != SCB_NONE && !scb_has_run_per_mesh(kind);
}

/* Gives each table its counts and its place, and returns the size of the user data. */
static uint64_t place_tables(scb_builder *builder)
{
    scb_user_table *tables = builder->tables.user_tables.items;
    const piece *pieces = builder->notes.pieces.items;
    for (uint64_t i = 0; i < builder->notes.pieces.count; i++) {
        tables[pieces[i].table].row_count += pieces[i].row_count;
        tables[pieces[i].table].run_count = pieces[i].run_count;
    }
    uint64_t end = 0;
    for (scb_user_table *table = tables; table < tables + SCB_COUNT_OF(builder, USER_TABLES);
         table++) {
        if (scb_has_run_per_mesh(table->kind))
            table->run_count = SCB_COUNT_OF(builder, MESHES);
        else if (has_row_per_owner(table->kind))
            table->row_count = scb_builder_count(builder, scb_owner_table(table->kind));
        table->rows_at = end;
        table->runs_at =
            scb_round_up(end + table->row_count * table->row_bytes, SCB_USER_ALIGNMENT);
        end = scb_round_up(table->runs_at + table->run_count * (uint64_t)sizeof(scb_user_run),
                           SCB_USER_ALIGNMENT);
    }
    return end;
}

/* True in the usual case, where each table came whole in one call. */
static bool pieces_are_in_place(const scb_builder *builder)
{
    const scb_user_table *tables = builder->tables.user_tables.items;
    const piece *pieces = builder->notes.pieces.items;
    bool in_place = builder->notes.pieces.count == SCB_COUNT_OF(builder, USER_TABLES);
    for (uint32_t i = 0; in_place && i < SCB_COUNT_OF(builder, USER_TABLES); i++)
        in_place = pieces[i].rows_at == tables[i].rows_at &&
                   pieces[i].row_count == tables[i].row_count &&
                   pieces[i].run_count == tables[i].run_count;
    return in_place;
}

/* `rows_done` counts each table's rows so far. */
static void join_pieces(const scb_builder *builder, char *data, uint64_t *rows_done)
{
    const piece *pieces = builder->notes.pieces.items;
    const uint8_t *loose = builder->notes.piece_data.items;
    for (const piece *part = pieces; part < pieces + builder->notes.pieces.count; part++) {
        const scb_user_table *table = builder->tables.user_tables.items + part->table;
        uint64_t first =
            has_row_per_owner(table->kind) ? part->first_owner : rows_done[part->table];
        scb_copy_bytes(builder, data + table->rows_at + first * table->row_bytes,
                       loose + part->rows_at, part->row_count * table->row_bytes);
        const scb_user_run *from = (const scb_user_run *)(loose + part->runs_at);
        scb_user_run *runs = (scb_user_run *)(data + table->runs_at);
        for (uint32_t run = 0; run < part->run_count; run++)
            runs[part->first_owner + run] =
                (scb_user_run){first + from[run].first_row, from[run].row_count};
        rows_done[part->table] += part->row_count;
    }
}

scb_status scb_gather_user_tables(scb_builder *builder, scb_error *err)
{
    if (SCB_COUNT_OF(builder, USER_TABLES) == 0)
        return SCB_OK;
    uint64_t size = place_tables(builder);
    scb_rows *data = &builder->tables.of[SCB_TABLE_USER_DATA];
    if (pieces_are_in_place(builder)) {
        *data = (scb_rows){builder->notes.piece_data.items, size, size};
        builder->notes.piece_data.items = NULL;
        return SCB_OK;
    }
    *data = (scb_rows){calloc(size + 1, 1), size, size};
    uint64_t *rows_done = calloc(SCB_COUNT_OF(builder, USER_TABLES), sizeof *rows_done);
    bool allocated = data->items && rows_done;
    if (allocated)
        join_pieces(builder, data->items, rows_done);
    free(rows_done);
    return allocated ? SCB_OK : scb_fail_memory(err);
}
