/* Turns a PLY's body into columns. Nearly every file has lists as long as its first row's, which
 * says where each row goes and, in a binary file, where it lies. Where that guess fails, a pass
 * over the lengths comes first. */
#include "import/ply/rows.h"

#include <assert.h>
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
    bool ragged;
    bool needs_double;
} body;

#define EACH_PROPERTY(b)                                                                           \
    ply_property *property = (b)->element->properties.items;                                       \
    property < (b)->element->properties.items + (b)->element->properties.count;                    \
    property++

static uint32_t thread_count(const body *b)
{
    return scan_length(b->p->body) > SCAN_PARALLEL_BYTES ? b->p->space.thread_count : 1;
}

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

static bool mark_lines(body *b)
{
    text_spans chunks = {0};
    bool done = scan_split(b->p->body, scan_chunk_bytes(b->p->body), NULL, &chunks) &&
                SCB_RESERVE(&b->marks, chunks.count + 1);
    if (done) {
        line_mark *marks = b->marks.items;
        marks[0] = (line_mark){b->p->body.at, 0};
#pragma omp parallel for schedule(dynamic, 4) num_threads(thread_count(b))
        for (size_t i = 0; i < chunks.count; i++)
            marks[i + 1] = (line_mark){chunks.items[i].end, count_lines(chunks.items[i])};
        for (size_t i = 0; i < chunks.count; i++)
            marks[i + 1].line += marks[i].line;
        b->marks.count = chunks.count + 1;
    }
    free(chunks.items);
    return done;
}

/* Text is cut at the marks. Other blocks get their place from a stride or a walk. */
static bool make_blocks(body *b, size_t stride)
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
            return false;
        block = (row_block){.at = next, .first_row = end};
    }
    return true;
}

/* Blocks without a place follow the one before, so they are read in turn. */
static scb_status run_pass(body *b, row_pass pass)
{
    row_block *blocks = b->blocks.items;
    size_t count = b->blocks.count;
    bool in_turn = count > 1 && !blocks[1].at;
#pragma omp parallel for schedule(dynamic, 2) num_threads(in_turn ? 1 : thread_count(b))
    for (size_t i = 0; i < count; i++) {
        const char *after =
            blocks[i].at ? ply_read_rows(b->p, b->element, pass, b->by_line, &blocks[i]) : NULL;
        if (i + 1 == count)
            b->after = after;
        else if (in_turn)
            blocks[i + 1].at = after;
    }
    b->ragged = false;
    for (size_t i = 0; i < count && !b->ragged; i++) {
        SCB_TRY(scan_report(b->p->context, b->p->file, &blocks[i].problem));
        b->ragged = blocks[i].ragged;
        b->needs_double |= blocks[i].needs_double;
    }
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
    uint32_t *starts = workspace_allocate(&b->p->space, count + 1, sizeof *starts);
    if (!starts)
        return import_fail_memory(b->p->context);
    for (size_t i = 0; i < count; i++)
        b->element->properties.items[i].starts = starts + i;
    row_block first = {.at = b->at, .row_count = 1};
    bool read = ply_read_rows(b->p, b->element, ROWS_MEASURE, b->by_line, &first);
    for (EACH_PROPERTY(b)) {
        if (read && property->count_type)
            property->length = property->starts[1];
        property->starts = NULL;
    }
    return scan_report(b->p->context, b->p->file, &first.problem);
}

/* Points the columns into the file, and checks the guessed lengths. */
static void view_columns(body *b)
{
    size_t stride = row_bytes(b);
    size_t row_count = b->element->count;
    const char *at = b->at;
    assert(at);
    bool ragged = false;
    for (EACH_PROPERTY(b)) {
        uint32_t type = property->count_type;
        size_t bytes = scb_type_bytes(type);
        double length = property->length;
#pragma omp parallel for reduction(| : ragged) num_threads(thread_count(b))
        for (size_t row = 0; row < (type ? row_count : 0); row++)
            ragged |= ply_binary_count(at + row * stride, type, bytes, false) != length;
        property->data = (char *)at + bytes;
        property->stride = stride;
        at = property->data + (size_t)property->length * property->bytes;
    }
    b->ragged = ragged;
    b->after = b->at + row_count * stride;
}

/* True if that changes anything. */
static bool widen_positions(const body *b)
{
    bool changed = false;
    for (EACH_PROPERTY(b))
        if (property->is_text_position && property->type == SCB_TYPE_F32) {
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
    char *scalars = workspace_allocate(&b->p->space, b->element->count, stride);
    if (!scalars)
        return import_fail_memory(b->p->context);
    char *next = scalars;
    for (EACH_PROPERTY(b)) {
        property->stride =
            property->count_type ? (size_t)property->length * property->bytes : stride;
        property->data =
            property->count_type
                ? workspace_allocate(&b->p->space, ply_row_start(property, b->element->count),
                                     property->bytes)
                : next;
        if (!property->data)
            return import_fail_memory(b->p->context);
        next += property->count_type ? 0 : property->bytes;
    }
    scb_status status = run_pass(b, ROWS_DECODE);
    bool again = status == SCB_OK && b->needs_double && widen_positions(b);
    if (status != SCB_OK || b->ragged || again) {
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
        property->starts = workspace_allocate(&b->p->space, count + 1, sizeof *property->starts);
        if (!property->starts)
            return import_fail_memory(b->p->context);
        property->starts[0] = 0;
    }
    if (!make_blocks(b, 0))
        return import_fail_memory(b->p->context);
    SCB_TRY(run_pass(b, ROWS_MEASURE));
    for (EACH_PROPERTY(b))
        for (size_t row = 0; property->starts && row < count; row++) {
            property->starts[row + 1] += property->starts[row];
            if (property->starts[row + 1] > MESH_MAX_COUNT)
                return fail_limit(b);
        }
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
    SCB_TRY(guess_lengths(b));
    b->ragged = !fits(b);
    for (EACH_PROPERTY(b))
        b->ragged |= b->element->count * property->length > MESH_MAX_COUNT;
    if (!b->ragged && b->p->encoding == PLY_LITTLE_ENDIAN) {
        view_columns(b);
    } else if (!b->ragged) {
        if (!make_blocks(b, b->p->encoding == PLY_ASCII ? 0 : row_bytes(b)))
            return import_fail_memory(b->p->context);
        SCB_TRY(decode_columns(b));
    }
    return b->ragged ? read_ragged(b) : SCB_OK;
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
        if (b->ragged)
            return import_fail(b->p->context, b->p->file, "the file changed while it was read");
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

scb_status ply_read_body(ply *p)
{
    body b = {.p = p};
    bool is_text = p->encoding == PLY_ASCII;
    size_t spare_bytes = 0;
    scb_status status = is_text && !mark_lines(&b) ? import_fail_memory(p->context)
                                                   : read_elements(&b, is_text, &spare_bytes);
    if (status == SCB_ERR_INVALID && is_text && read_free_form(&b))
        status = SCB_OK;
    if (spare_bytes > 0)
        import_warn(p->context, p->file, "%zu bytes follow the data that the header declares",
                    spare_bytes);
    free(b.blocks.items);
    free(b.marks.items);
    return status;
}
