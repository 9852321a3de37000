/* Turns a PLY's body into columns. Nearly every file has lists as long as its first row's, which
 * says where each row goes and, in a binary file, where it lies. Where that guess fails, a pass
 * over the lengths comes first. */
#include "import/ply/rows.h"

#include <inttypes.h>

enum { ROWS_PER_BLOCK = 16384 };

/* Text whose first line that is not blank has a known number. */
typedef struct line_mark {
    const char *at;
    size_t line;
} line_mark;

typedef struct body {
    ply *p;
    ply_element *element;
    SCB_ARRAY(row_block) blocks;
    SCB_ARRAY(line_mark) marks;
    const char *at; /* Where the element starts. */
    const char *after;
    size_t line;
    bool by_line;
    row_pass pass;
} body;

#define EACH_PROPERTY(b)                                                                           \
    ply_property *property = (b)->element->properties.items;                                       \
    property < (b)->element->properties.items + (b)->element->properties.count;                    \
    property++

/* Blank lines do not count. */
static size_t count_lines(text_span text)
{
    size_t count = 0;
    uint64_t in_line = 0;
#ifdef __SSE2__
    for (const char *at = text.at; text.end - at >= 48; text.at = at += 48) {
        uint64_t ends = match_either(at, '\n', '\r') | match_either(at + 16, '\n', '\r') << 16 |
                        match_either(at + 32, '\n', '\r') << 32;
        uint64_t spaces = match_space(at) | match_space(at + 16) << 16 | match_space(at + 32) << 32;
        /* Any character that is no space starts a carry, which runs on to the line's end. */
        uint64_t sum = (ends ^ 0xffffffffffff) + (spaces ^ 0xffffffffffff) + in_line;
        count += (size_t)__builtin_popcountll(sum & ends);
        in_line = sum >> 48;
    }
#endif
    for (; text.at < text.end; text.at++) {
        count += in_line && is_line_end(*text.at);
        in_line = !is_line_end(*text.at) && (in_line || !is_space(*text.at));
    }
    return count + in_line;
}

static scb_status count_chunks(void *marks, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    for (line_mark *mark = (line_mark *)marks + first; first < end; first++, mark++)
        mark[1].line = count_lines((text_span){mark[0].at, mark[1].at});
    return SCB_OK;
}

static bool mark_lines(body *b)
{
    text_span text = b->p->body;
    text_spans chunks = {0};
    bool done = scan_split(text, scan_chunk_bytes(text), NULL, &chunks) &&
                SCB_RESERVE(&b->marks, chunks.count + 1);
    if (done) {
        line_mark *marks = b->marks.items;
        marks[0] = (line_mark){text.at, 0};
        for (size_t i = 0; i < chunks.count; i++)
            marks[i + 1].at = chunks.items[i].end;
        workspace_for(&b->p->space, count_chunks, marks, chunks.count, scan_chunks_per_block(text));
        for (size_t i = 0; i < chunks.count; i++)
            marks[i + 1].line += marks[i].line;
        b->marks.count = chunks.count + 1;
    }
    free(chunks.items);
    return done;
}

/* Text is cut at the marks. Other blocks start at a multiple of `stride` or, if it is 0, wherever
 * the previous one is found to end. */
static scb_status make_blocks(body *b, size_t stride)
{
    size_t count = b->element->count;
    b->blocks.count = 0;
    size_t mark = 0;
    for (row_block block = {.at = b->at}; block.first_row < count;) {
        size_t end = block.first_row + ROWS_PER_BLOCK;
        const char *next = stride && end < count ? b->at + end * stride : NULL;
        for (; b->by_line && mark < b->marks.count; mark++) {
            const line_mark *m = &b->marks.items[mark];
            next = m->at;
            end = mark + 1 < b->marks.count ? m->line - b->line : count;
            if (m->line > b->line + block.first_row)
                break;
        }
        block.row_count = (end < count ? end : count) - block.first_row;
        if (!SCB_PUSH(&b->blocks, block))
            return import_fail_memory(b->p->context);
        block = (row_block){.at = next, .first_row = end};
    }
    return SCB_OK;
}

static scb_status read_blocks(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const body *b = shared;
    for (row_block *block = b->blocks.items + first; block < b->blocks.items + end; block++) {
        if (!block->at)
            block->at = block[-1].after;
        SCB_TRY(ply_read_rows(b->p, b->element, b->pass, b->by_line, block, err));
    }
    return SCB_OK;
}

/* Blocks whose start is not yet known are read in turn. */
static scb_status run_pass(body *b, row_pass pass)
{
    size_t count = b->blocks.count;
    if (count == 0)
        return SCB_OK;
    size_t per_task = b->by_line ? scan_chunks_per_block(b->p->body) : 1;
    b->pass = pass;
    SCB_TRY(workspace_for(&b->p->space, read_blocks, b, count,
                          b->blocks.items[count - 1].at ? per_task : count));
    b->after = b->blocks.items[count - 1].after;
    return SCB_OK;
}

/* A row's size by the lists' `length`: exact in a binary file, the least possible in text. */
static size_t row_bytes(const body *b)
{
    size_t bytes = 0;
    for (EACH_PROPERTY(b))
        bytes +=
            b->p->encoding == PLY_ASCII
                ? 2 * ((size_t)property->length + (property->count_type != 0))
                : scb_type_bytes(property->count_type) + (size_t)property->length * property->bytes;
    return bytes;
}

static bool fits(const body *b)
{
    size_t room = (size_t)(b->p->body.end - b->at) + (b->p->encoding == PLY_ASCII);
    size_t needed = 0;
    return !__builtin_mul_overflow(b->element->count, row_bytes(b), &needed) && needed <= room;
}

static scb_status guess_lengths(body *b)
{
    size_t count = b->element->properties.count;
    uint32_t *starts = NULL;
    SCB_TRY(WORKSPACE_NEW(&b->p->space, starts, count + 1));
    for (size_t i = 0; i < count; i++)
        b->element->properties.items[i].starts = starts + i;
    row_block first = {.at = b->at, .row_count = 1};
    SCB_TRY(ply_read_rows(b->p, b->element, ROWS_MEASURE, b->by_line, &first, b->p->context->err));
    for (EACH_PROPERTY(b)) {
        if (property->count_type)
            property->length = property->starts[1];
        property->starts = NULL;
    }
    return SCB_OK;
}

static scb_status check_lengths(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const ply_property list = *(ply_property *)shared;
    size_t bytes = scb_type_bytes(list.count_type);
    bool ragged = false;
    for (size_t row = first; row < end; row++)
        ragged |= ply_binary_count(list.data - bytes + row * list.stride, list.count_type, bytes,
                                   false) != list.length;
    return ragged ? scb_fail(err, PLY_RAGGED, "lists differ in length") : SCB_OK;
}

/* Points the columns into the file, and checks the guessed lengths. */
static scb_status view_columns(body *b)
{
    size_t stride = row_bytes(b);
    const char *at = b->at;
    for (EACH_PROPERTY(b)) {
        property->data = (char *)at + scb_type_bytes(property->count_type);
        property->stride = stride;
        at = property->data + (size_t)property->length * property->bytes;
        if (property->count_type)
            SCB_TRY(workspace_for(&b->p->space, check_lengths, property, b->element->count,
                                  WORKSPACE_ROWS_PER_BLOCK));
    }
    b->after = b->at + b->element->count * stride;
    return SCB_OK;
}

/* Makes the positions doubles if their digits turned out to need that. True if it did. */
static bool widen_positions(const body *b)
{
    bool needs_double = b->p->context->options.keeps_digits;
    for (size_t i = 0; i < b->blocks.count; i++)
        needs_double |= b->blocks.items[i].needs_double;
    bool changed = false;
    for (EACH_PROPERTY(b))
        if (needs_double && property->is_text_position && property->type == SCB_TYPE_F32) {
            property->type = SCB_TYPE_F64;
            property->bytes = sizeof(double);
            changed = true;
        }
    return changed;
}

/* Scalars share rows, as in the file, so that x, y and z stay together. Lists are packed. */
static scb_status decode_columns(body *b)
{
    size_t stride = 0;
    for (EACH_PROPERTY(b))
        stride += property->count_type ? 0 : property->bytes;
    char *scalars = NULL;
    SCB_TRY(WORKSPACE_NEW_SIZED(&b->p->space, scalars, b->element->count, stride));
    char *next = scalars;
    for (EACH_PROPERTY(b)) {
        if (property->count_type) {
            property->stride = (size_t)property->length * property->bytes;
            SCB_TRY(WORKSPACE_NEW_SIZED(&b->p->space, property->data,
                                        ply_row_start(property, b->element->count),
                                        property->bytes));
        } else {
            property->stride = stride;
            property->data = next;
            next += property->bytes;
        }
    }
    scb_status status = run_pass(b, ROWS_DECODE);
    bool again = status == SCB_OK && widen_positions(b);
    if (status != SCB_OK || again) {
        workspace_release(&b->p->space, scalars);
        for (EACH_PROPERTY(b))
            if (property->count_type)
                workspace_release(&b->p->space, property->data);
    }
    return again ? decode_columns(b) : status;
}

static scb_status fail_limit(const body *b)
{
    return import_fail_as(b->p->context, SCB_ERR_LIMIT, b->p->file,
                          "the %s data has more than %u rows or list values", b->element->name,
                          MESH_MAX_COUNT);
}

static scb_status read_ragged(body *b)
{
    size_t count = b->element->count;
    for (EACH_PROPERTY(b)) {
        if (!property->count_type)
            continue;
        SCB_TRY(WORKSPACE_NEW(&b->p->space, property->starts, count + 1));
        property->starts[0] = 0;
    }
    SCB_TRY(make_blocks(b, 0));
    SCB_TRY(run_pass(b, ROWS_MEASURE));
    for (EACH_PROPERTY(b))
        for (size_t row = 0; property->starts && row < count; row++) {
            property->starts[row + 1] += property->starts[row];
            if (property->starts[row + 1] > MESH_MAX_COUNT)
                return fail_limit(b);
        }
    return decode_columns(b);
}

/* PLY_RAGGED unless every list is as long as in the first row. */
static scb_status read_regular(body *b)
{
    SCB_TRY(guess_lengths(b));
    for (EACH_PROPERTY(b))
        if (b->element->count * property->length > MESH_MAX_COUNT)
            return PLY_RAGGED;
    if (!fits(b))
        return PLY_RAGGED;
    if (b->p->encoding == PLY_LITTLE_ENDIAN)
        return view_columns(b);
    SCB_TRY(make_blocks(b, b->p->encoding == PLY_ASCII ? 0 : row_bytes(b)));
    return decode_columns(b);
}

static scb_status read_element(body *b)
{
    for (EACH_PROPERTY(b)) {
        property->length = property->count_type == 0;
        property->starts = NULL;
    }
    if (!fits(b))
        return import_fail(b->p->context, b->p->file,
                           "the file ends early (truncated): the %s count %" PRIu64
                           " is more than it can hold",
                           b->element->name, b->element->count);
    if (b->element->count > MESH_MAX_COUNT)
        return fail_limit(b);
    scb_status status = read_regular(b);
    if (status == PLY_RAGGED)
        status = read_ragged(b);
    if (status == PLY_RAGGED)
        return import_fail(b->p->context, b->p->file, "the file changed while it was read");
    return status;
}

static scb_status read_elements(body *b, bool by_line, size_t *spare_bytes)
{
    b->by_line = by_line;
    b->at = b->p->body.at;
    for (size_t i = 0; i < b->p->elements.count; i++) {
        b->element = &b->p->elements.items[i];
        if (b->element->count == 0 || b->element->properties.count == 0)
            continue;
        SCB_TRY(read_element(b));
        b->at = b->after;
        b->line += b->element->count;
    }
    *spare_bytes = scan_length(scan_trim((text_span){b->at, b->p->body.end}));
    return SCB_OK;
}

/* The format lets rows break anywhere. That reading cannot notice a missing value, so it counts
 * only if it uses the text up exactly. */
static bool read_free_form(body *b)
{
    scb_error line_error = *b->p->context->err;
    workspace_free(&b->p->space);
    size_t spare_bytes = 0;
    bool read = read_elements(b, false, &spare_bytes) == SCB_OK && spare_bytes == 0;
    *b->p->context->err = line_error;
    return read;
}

/* Rows that the header does not count would be lost, and where they start cannot be known. */
static scb_status check_spare_bytes(const body *b, size_t spare_bytes)
{
    const ply *p = b->p;
    bool may_be_rows = spare_bytes >= sizeof(uint16_t[3]);
    if (p->encoding == PLY_ASCII) {
        double number = 0;
        may_be_rows = parse_double(skip_space(b->at, p->body.end), p->body.end, &number);
    }
    if (may_be_rows)
        return import_fail(p->context, p->file,
                           "%zu bytes follow the data that the header declares, so one of its "
                           "counts is too low",
                           spare_bytes);
    if (spare_bytes > 0)
        import_warn(p->context, p->file, "%zu bytes follow the data that the header declares",
                    spare_bytes);
    else if (p->encoding == PLY_ASCII)
        scan_warn_of_open_line(p->context, p->file);
    return SCB_OK;
}

scb_status ply_read_body(ply *p)
{
    body b = {.p = p};
    bool is_text = p->encoding == PLY_ASCII;
    size_t spare_bytes = 0;
    scb_status status = is_text && !mark_lines(&b) ? import_fail_memory(p->context)
                                                   : read_elements(&b, is_text, &spare_bytes);
    if (status == SCB_ERR_INVALID && is_text && read_free_form(&b))
        status = SCB_OK;
    if (status == SCB_OK)
        status = check_spare_bytes(&b, spare_bytes);
    free(b.blocks.items);
    free(b.marks.items);
    return status;
}
