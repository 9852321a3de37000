#include "npy_dtype.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char type_letters[SCB_TYPE_COUNT + 1] = "ViuiuiuiufffbS";

typedef struct parser {
    const char *at;
    const char *end;
    const char *fault;
    npy_header *header;
} parser;

static bool fail(parser *p, const char *fault)
{
    if (!p->fault)
        p->fault = fault;
    return false;
}

static bool next_is(parser *p, char wanted)
{
    while (p->at < p->end && isspace((unsigned char)*p->at))
        p->at++;
    return p->at < p->end && *p->at == wanted;
}

static bool take(parser *p, const char *word)
{
    size_t length = strlen(word);
    if (!next_is(p, *word) || (size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0)
        return false;
    p->at += length;
    return true;
}

static bool keep(parser *p, void *block)
{
    if (block && SCB_PUSH(&p->header->blocks, block))
        return true;
    free(block);
    return fail(p, "out of memory");
}

/* Undoes Python's escapes in place. */
static void unescape(char *text)
{
    char *out = text;
    while (*text) {
        if (*text != '\\') {
            *out++ = *text++;
            continue;
        }
        char letter = text[1], digits[9] = {0};
        text += 2;
        size_t length = strnlen(text, letter == 'x'   ? 2
                                      : letter == 'u' ? 4
                                      : letter == 'U' ? 8
                                                      : 0);
        memcpy(digits, text, length);
        text += length;
        if (length)
            out += scb_encode_utf8((uint32_t)strtoul(digits, NULL, 16), out);
        else
            *out++ = (char)(letter == 'n'   ? '\n'
                            : letter == 'r' ? '\r'
                            : letter == 't' ? '\t'
                                            : letter);
    }
    *out = 0;
}

static bool parse_string(parser *p, const char **out)
{
    if (!next_is(p, '\'') && !next_is(p, '"'))
        return false;
    char quote = *p->at++;
    const char *start = p->at;
    for (bool escaped = false; p->at < p->end && *p->at && (escaped || *p->at != quote); p->at++)
        escaped = !escaped && *p->at == '\\';
    if (p->at == p->end || *p->at != quote)
        return false;
    char *text = strndup(start, (size_t)(p->at++ - start));
    if (!keep(p, text))
        return false;
    unescape(text);
    *out = text;
    return true;
}

static bool parse_shape(parser *p, uint64_t shape[NPY_MAX_RANK], uint32_t *rank)
{
    if (!take(p, "("))
        return false;
    for (*rank = 0; !take(p, ")"); take(p, ",")) {
        if (*rank == NPY_MAX_RANK)
            return fail(p, "the array has too many dimensions");
        const char *start = p->at;
        uint64_t size = 0;
        while (p->at < p->end && isdigit((unsigned char)*p->at) && size < UINT64_MAX / 16)
            size = 10 * size + (uint64_t)(*p->at++ - '0');
        if (p->at == start)
            return false;
        take(p, "L"); /* Python 2 wrote this. */
        shape[(*rank)++] = size;
    }
    return true;
}

static bool add_outer_dimension(parser *p, scb_field *field, uint64_t size)
{
    if (field->shape[SCB_MAX_FIELD_RANK - 1] || size == 0)
        return fail(p, "a field has an empty dimension, or more than 4");
    if (size > SCB_MAX_ROW_BYTES / npy_element_count(field))
        return fail(p, "an item is larger than 16 MiB");
    memmove(field->shape + 1, field->shape, sizeof field->shape - sizeof *field->shape);
    field->shape[0] = (uint32_t)size;
    return true;
}

/* A type such as '<f4'. Text and raw bytes become arrays, and complex numbers pairs. */
static bool parse_plain(parser *p, scb_field *field)
{
    const char *text;
    if (!parse_string(p, &text))
        return false;
    uint32_t order = *text == '>' ? NPY_BIG_ENDIAN : 0;
    text += *text && strchr("<>|=", *text);
    char letter = *text, *end;
    uint64_t size = strtoull(text + (letter != 0), &end, 10);
    uint64_t count = letter == 'c' ? 2 : letter == 'S' || letter == 'V' ? size : 1;
    int scalar = letter == 'c' ? 'f' : letter == 'V' ? 'u' : letter;
    for (uint32_t type = SCB_TYPE_I8; type < SCB_TYPE_COUNT && !*end; type++)
        if (type_letters[type] == scalar && scb_type_bytes(type) * count == size) {
            field->type = type | order;
            field->stride_bytes = scb_type_bytes(type);
            return (count == 1 && letter != 'S') || add_outer_dimension(p, field, count);
        }
    return fail(p, letter == 'O' ? "it holds Python objects, which have no fixed layout"
                   : letter == 'U'
                       ? "it holds Unicode text; save that as bytes (dtype S)"
                       : "its dtype is not made of numbers of up to 64 bits, bools or bytes");
}

static bool parse_type(parser *p, scb_field *field, uint32_t depth);

/* (name, type) or (name, type, shape), where the name may be (title, name). */
static bool parse_field(parser *p, scb_field *field, uint32_t depth)
{
    if (!take(p, "("))
        return false;
    bool titled = take(p, "(");
    if (!parse_string(p, &field->name) ||
        (titled && !(take(p, ",") && parse_string(p, &field->name) && take(p, ")"))) ||
        !take(p, ",") || !parse_type(p, field, depth))
        return false;
    uint64_t shape[NPY_MAX_RANK];
    uint32_t rank = 0;
    if (take(p, ",") && next_is(p, '(') && !parse_shape(p, shape, &rank))
        return false;
    while (rank > 0)
        if (!add_outer_dimension(p, field, shape[--rank]))
            return false;
    return take(p, ")");
}

static bool parse_record(parser *p, scb_field *record, uint32_t depth)
{
    SCB_ARRAY(scb_field) fields = {0};
    uint64_t size = 0;
    bool good = true;
    while (good && !take(p, "]")) {
        scb_field field = {.offset = (uint32_t)size};
        good = parse_field(p, &field, depth + 1);
        size += npy_element_count(&field) * field.stride_bytes;
        if (size > SCB_MAX_ROW_BYTES)
            good = fail(p, "an item is larger than 16 MiB");
        /* A field with no name is padding. */
        if (good && *field.name && !SCB_PUSH(&fields, field))
            good = fail(p, "out of memory");
        take(p, ",");
    }
    if (!fields.items)
        return good && fail(p, "a record has no field");
    record->fields = fields.items;
    record->field_count = (uint32_t)fields.count;
    record->stride_bytes = (uint32_t)size;
    return keep(p, fields.items) && good;
}

static bool parse_type(parser *p, scb_field *field, uint32_t depth)
{
    if (depth > SCB_MAX_FIELD_DEPTH)
        return fail(p, "its records nest more than 16 deep");
    return take(p, "[") ? parse_record(p, field, depth) : parse_plain(p, field);
}

static bool parse_descr(parser *p)
{
    scb_field *item = calloc(1, sizeof *item);
    if (!keep(p, item) || !parse_type(p, item, 0))
        return false;
    npy_array *array = &p->header->array;
    array->fields = p->header->fields = item->fields ? (scb_field *)item->fields : item;
    array->field_count = item->fields ? item->field_count : 1;
    array->item_bytes = (uint32_t)(npy_element_count(item) * item->stride_bytes);
    return true;
}

const char *npy_parse_header(const char *text, size_t size, npy_header *out)
{
    parser p = {text, text + size, NULL, out};
    bool good = take(&p, "{"), has_shape = false;
    while (good && !take(&p, "}")) {
        const char *key;
        good = parse_string(&p, &key) && take(&p, ":");
        if (good && strcmp(key, "descr") == 0)
            good = parse_descr(&p);
        else if (good && strcmp(key, "shape") == 0)
            good = has_shape = parse_shape(&p, out->array.shape, &out->array.rank);
        else if (good && strcmp(key, "fortran_order") == 0) {
            out->fortran_order = take(&p, "True");
            good = out->fortran_order || take(&p, "False");
        } else
            good = false;
        take(&p, ",");
    }
    if (!good || !has_shape || !out->fields)
        fail(&p, "its header is malformed");
    return p.fault;
}

static void print_name(FILE *stream, const char *name)
{
    fputc('\'', stream);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        fprintf(stream, *c < ' ' || *c == '\'' || *c == '\\' ? "\\x%02x" : "%c", *c);
    fputc('\'', stream);
}

static void print_shape(FILE *stream, const uint64_t *shape, uint32_t rank)
{
    fputc('(', stream);
    for (uint32_t i = 0; i < rank; i++)
        fprintf(stream, "%s%" PRIu64, i ? ", " : "", shape[i]);
    fputs(rank == 1 ? ",)" : ")", stream);
}

static void print_record(FILE *stream, const scb_field *fields, uint32_t count, uint64_t size);

/* Prints the type of a field's elements, appends its dimensions to `shape`, and returns its size.
 */
static uint64_t print_type(FILE *stream, const scb_field *field, uint64_t *shape, uint32_t *rank)
{
    uint32_t first = *rank;
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK && field->shape[i]; i++)
        shape[(*rank)++] = field->shape[i];
    if (field->lanes > 1)
        shape[(*rank)++] = field->lanes;
    uint64_t size = scb_type_bytes(field->type);
    if (field->type == SCB_TYPE_RECORD) {
        size = field->stride_bytes;
        print_record(stream, field->fields, field->field_count, size);
    } else {
        char order = size == 1 ? '|' : '<';
        if (field->type == SCB_TYPE_CHAR && *rank > first)
            size = shape[--*rank];
        fprintf(stream, "'%c%c%" PRIu64 "'", order, type_letters[field->type], size);
    }
    for (uint32_t i = first; i < *rank; i++)
        size *= shape[i];
    return size;
}

static void print_record(FILE *stream, const scb_field *fields, uint32_t count, uint64_t size)
{
    uint64_t end = 0;
    fputc('[', stream);
    for (const scb_field *field = fields; field < fields + count; field++) {
        if (field->offset > end)
            fprintf(stream, "('', '|V%" PRIu64 "'), ", field->offset - end);
        fputc('(', stream);
        print_name(stream, field->name);
        fputs(", ", stream);
        uint64_t shape[SCB_MAX_FIELD_RANK + 1];
        uint32_t rank = 0;
        end = field->offset + print_type(stream, field, shape, &rank);
        if (rank) {
            fputs(", ", stream);
            print_shape(stream, shape, rank);
        }
        fputs("), ", stream);
    }
    if (size > end)
        fprintf(stream, "('', '|V%" PRIu64 "')", size - end);
    fputc(']', stream);
}

void npy_print_header(FILE *stream, const npy_array *array)
{
    uint64_t shape[NPY_MAX_RANK + SCB_MAX_FIELD_RANK + 1];
    uint32_t rank = array->rank;
    memcpy(shape, array->shape, sizeof array->shape);
    fputs("{'descr': ", stream);
    if (array->fields[0].name)
        print_record(stream, array->fields, array->field_count, array->item_bytes);
    else
        print_type(stream, array->fields, shape, &rank);
    fputs(", 'fortran_order': False, 'shape': ", stream);
    print_shape(stream, shape, rank);
    fputs(", }", stream);
}
