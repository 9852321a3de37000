#include "import/ply/rows.h"

#include "import/text/scan_numbers.h"

typedef struct cursor {
    const ply_element *element;
    row_block *block;
    scan_log log;
    const char *end;
    bool by_line;
    bool swap;
} cursor;

static const char *fail_truncated(const cursor *c)
{
    return scan_fail(&c->log, NULL, "the file ends early (truncated) in the %.60s data",
                     c->element->name);
}

static const char *fail_value(const cursor *c, const char *word, const char *expected)
{
    if (skip_space(word, c->end) == c->end)
        return fail_truncated(c);
    if (is_line_end(*word))
        return scan_fail(&c->log, word, "this %.60s has fewer values than the header declares",
                         c->element->name);
    return scan_fail_word(&c->log, word, c->end, expected);
}

SCAN_INLINE const char *next_value(const cursor *c, const char *at)
{
    if (c->end - at >= 2 && at[0] == ' ' && !is_space(at[1]))
        return at + 1;
    return c->by_line ? skip_blanks(at, c->end) : skip_space(at, c->end);
}

/* Programs that hold all their numbers as floats write "255.000000". */
static const char *read_odd_integer(const cursor *c, const char *word, int64_t *out)
{
    double value = 0;
    bool needs_double = false;
    const char *at = scan_any_coordinate(word, c->end, &value, &needs_double);
    if (!at || value != floor(value) || !(fabs(value) < 0x1p53))
        return fail_value(c, word, "a whole number");
    *out = (int64_t)value;
    return at;
}

SCAN_INLINE const char *read_integer(const cursor *c, const char *word, int64_t *out)
{
    const char *at = scan_integer(word, c->end, out);
    if (at && (at == c->end || is_space(*at)))
        return at;
    int64_t value = 0;
    at = read_odd_integer(c, word, &value);
    *out = value;
    return at;
}

SCAN_INLINE const char *decode_integers(const cursor *c, const ply_property *property,
                                        const char *at, size_t count, char *out)
{
    static const struct {
        int64_t low;
        int64_t high;
    } ranges[] = {[SCB_TYPE_I8] = {INT8_MIN, INT8_MAX},
                  [SCB_TYPE_U8] = {0, UINT8_MAX},
                  [SCB_TYPE_I16] = {INT16_MIN, INT16_MAX},
                  [SCB_TYPE_U16] = {0, UINT16_MAX},
                  [SCB_TYPE_I32] = {INT32_MIN, INT32_MAX},
                  [SCB_TYPE_U32] = {0, UINT32_MAX},
                  [SCB_TYPE_I64] = {-INT64_MAX + 1, INT64_MAX - 1},
                  [SCB_TYPE_U64] = {0, INT64_MAX - 1}};
    int64_t low = ranges[property->type].low;
    int64_t high = ranges[property->type].high;
    for (size_t bytes = property->bytes; count > 0; count--, out += bytes) {
        const char *word = next_value(c, at);
        int64_t value = 0;
        at = read_integer(c, word, &value);
        if (!at)
            return NULL;
        if (value < low || value > high)
            return fail_value(c, word, "a number that fits the property's type");
        if (bytes == 4)
            memcpy(out, &value, 4);
        else if (bytes == 1)
            memcpy(out, &value, 1);
        else
            memcpy(out, &value, bytes);
    }
    return at;
}

/* A shortcut for a list of three 32-bit integers; NULL if it does not apply. */
SCAN_INLINE const char *decode_triangle(const cursor *c, const ply_property *property,
                                        const char *at, size_t row)
{
    uint32_t values[3] = {0};
    if (property->length != 3 || property->starts || c->end - at < 2 || memcmp(at, "3 ", 2) != 0 ||
        (property->type != SCB_TYPE_I32 && property->type != SCB_TYPE_U32))
        return NULL;
    at = scan_plain_integers(at + 2, c->end, ' ', 3, values);
    /* A zero may stand for no digits. */
    if (!at || !values[0] || !values[1] || !values[2])
        return NULL;
    uint32_t *out = (uint32_t *)property->data + 3 * row;
    out[0] = values[0];
    out[1] = values[1];
    out[2] = values[2];
    return at;
}

SCAN_INLINE void store_real(const ply_property *property, double value, char *out)
{
    if (property->type == SCB_TYPE_F64)
        memcpy(out, &value, sizeof value);
    else
        memcpy(out, &(float){(float)value}, sizeof(float));
}

/* A shortcut for three real scalars in a row; NULL if it does not apply. */
SCAN_INLINE const char *decode_vector(const cursor *c, const ply_property *property, const char *at,
                                      size_t row)
{
    double values[3];
    bool needs_double = false;
    at = scan_plain_coordinates(next_value(c, at), c->end, 3, values, &needs_double);
    if (!at)
        return NULL;
    if (needs_double && property->is_text_position)
        c->block->needs_double = true;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        store_real(&property[i], values[i], property[i].data + row * property->stride);
    return at;
}

SCAN_INLINE const char *decode_reals(const cursor *c, const ply_property *property, const char *at,
                                     size_t count, char *out)
{
    for (; count > 0; count--, out += property->bytes) {
        const char *word = next_value(c, at);
        double value = 0;
        bool needs_double = false;
        at = scan_coordinate(word, c->end, &value, &needs_double);
        if (!at)
            return fail_value(c, word, "a number");
        if (needs_double && property->is_text_position)
            c->block->needs_double = true;
        store_real(property, value, out);
    }
    return at;
}

SCAN_INLINE const char *skip_words(const cursor *c, const char *at, size_t count)
{
    for (; count > 0; count--) {
        const char *word = next_value(c, at);
        at = find_word_end(word, c->end);
        if (at == word)
            return fail_value(c, word, "a number");
    }
    return at;
}

SCAN_INLINE void copy_values(const cursor *c, size_t bytes, const char *at, size_t count, char *out)
{
    if (bytes == 4) {
        for (size_t i = 0; i < count; i++) {
            uint32_t word = 0;
            memcpy(&word, at + 4 * i, sizeof word);
            word = c->swap ? __builtin_bswap32(word) : word;
            memcpy(out + 4 * i, &word, sizeof word);
        }
        return;
    }
    size_t flip = c->swap ? bytes - 1 : 0;
    for (size_t i = 0; i < count * bytes; i++)
        out[i] = at[i ^ flip];
}

SCAN_INLINE const char *read_count(const cursor *c, const ply_property *property, const char *at,
                                   bool is_text, size_t *out)
{
    if (is_text) {
        const char *word = next_value(c, at);
        int64_t count = c->end - word >= 2 && word[1] == ' ' ? *word - '0' : -1;
        at = count >= 0 && count <= 9 ? word + 1 : read_integer(c, word, &count);
        *out = (size_t)count;
        return at && (count < 0 || count > MESH_MAX_COUNT) ? fail_value(c, word, "a list's length")
                                                           : at;
    }
    size_t bytes = property->count_type == SCB_TYPE_U8 ? 1 : scb_type_bytes(property->count_type);
    if ((size_t)(c->end - at) < bytes)
        return fail_truncated(c);
    double count = ply_binary_count(at, property->count_type, bytes, c->swap);
    if (count < 0 || count > MESH_MAX_COUNT)
        return scan_fail(&c->log, NULL, "a list in the %.60s data has a length of %g",
                         c->element->name, count);
    *out = (size_t)(int64_t)count;
    return at + bytes;
}

SCAN_INLINE const char *read_property(const cursor *c, const ply_property *property, const char *at,
                                      size_t row, row_pass pass, bool is_text)
{
    size_t count = 1;
    if (property->count_type) {
        at = read_count(c, property, at, is_text, &count);
        if (!at)
            return NULL;
        if (pass == ROWS_MEASURE) {
            property->starts[row + 1] = (uint32_t)count;
        } else if (count != ply_row_length(property, row)) {
            scb_fail(c->log.err, PLY_RAGGED, "lists differ in length");
            return NULL;
        }
    }
    if (!is_text) {
        if ((size_t)(c->end - at) < count * property->bytes)
            return fail_truncated(c);
        if (pass == ROWS_DECODE)
            copy_values(c, property->bytes, at, count, ply_row(property, row));
        return at + count * property->bytes;
    }
    if (pass == ROWS_MEASURE)
        return skip_words(c, at, count);
    if (property->type == SCB_TYPE_F32 || property->type == SCB_TYPE_F64)
        return decode_reals(c, property, at, count, ply_row(property, row));
    return decode_integers(c, property, at, count, ply_row(property, row));
}

SCAN_INLINE const char *read_rows(const cursor *c, row_pass pass, bool is_text)
{
    const ply_property *first = c->element->properties.items;
    const ply_property *last = first + c->element->properties.count;
    const char *at = c->block->at;
    size_t end_row = c->block->first_row + c->block->row_count;
    for (size_t row = c->block->first_row; row < end_row; row++) {
        if (is_text)
            at = next_line(at, c->end);
        for (const ply_property *property = first; property < last; property++) {
            const char *plain = NULL;
            if (is_text && pass == ROWS_DECODE)
                plain = property->starts_vector ? decode_vector(c, property, at, row)
                                                : decode_triangle(c, property, at, row);
            at = plain ? plain : read_property(c, property, at, row, pass, is_text);
            property += plain && property->starts_vector ? 2 : 0;
            if (!at)
                return NULL;
        }
        if (is_text && c->by_line && (at = skip_blanks(at, c->end)) < c->end && !is_line_end(*at))
            return scan_fail(&c->log, at, "this %.60s has more values than the header declares",
                             c->element->name);
    }
    return at;
}

scb_status ply_read_rows(const ply *p, const ply_element *element, row_pass pass, bool by_line,
                         row_block *block, scb_error *err)
{
    bool swap = p->encoding == PLY_BIG_ENDIAN;
    const cursor c = {element, block, {p->file, err}, p->body.end, by_line, swap};
    /* Constant arguments give each case a loop of its own. */
    if (p->encoding == PLY_ASCII)
        block->after = pass == ROWS_MEASURE ? read_rows(&c, ROWS_MEASURE, true)
                                            : read_rows(&c, ROWS_DECODE, true);
    else
        block->after = pass == ROWS_MEASURE ? read_rows(&c, ROWS_MEASURE, false)
                                            : read_rows(&c, ROWS_DECODE, false);
    return block->after ? SCB_OK : err->status;
}
