/* Vertices as "%.6f" and its like print them. With at most 8 digits, a quotient rounds to the same
 * float whether or not it is rounded to a double first. */
#include "import/obj/runs.h"

#include "base/sizes.h"

typedef float float_vector __attribute__((vector_size(16)));
typedef double double_vector __attribute__((vector_size(32)));

/* Up to 4 bytes that every line has. */
typedef struct affix {
    uint32_t bytes;
    uint32_t mask;
    size_t length;
} affix;

typedef struct vertex_layout {
    affix head; /* Before the first number. */
    affix tail; /* After the last. */
    size_t decimals;
} vertex_layout;

SCAN_INLINE uint32_t load_word(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static bool find_affix(const char *at, const char *end, affix *out)
{
    size_t length = (size_t)(end - at);
    if (length > sizeof out->bytes)
        return false;
    uint32_t mask = (uint32_t)((1ULL << 8 * length) - 1);
    *out = (affix){load_word(at) & mask, mask, length};
    return true;
}

SCAN_INLINE bool has_affix(const char *at, affix wanted)
{
    return (load_word(at) & wanted.mask) == wanted.bytes;
}

static bool find_layout(const char *line, int kind, vertex_layout *out)
{
    const char *end = line + RUN_MAX_LINE_BYTES / 2, *at = line;
    if (take_kind(&at, end) != kind)
        return false;
    const char *first = skip_blanks(at, end), *line_end = find_line_end(first, end);
    text_span numbers = scan_trim((text_span){first, line_end});
    for (out->decimals = 1; numbers.end[-1 - (ptrdiff_t)out->decimals] != '.'; out->decimals++)
        if (out->decimals == RUN_MAX_DIGITS - 1)
            return false;
    return line_end < end && find_affix(line, first, &out->head) &&
           find_affix(numbers.end, line_end + 1 + (line_end[0] == '\r' && line_end[1] == '\n'),
                      &out->tail);
}

/* Ones in the last `count` of 8 bytes. */
SCAN_INLINE const char *last_bytes(size_t count)
{
    static const uint64_t zeros_then_ones[] = {0, UINT64_MAX};
    return (const char *)zeros_then_ones + count;
}

/* The digits of two numbers that end at `stops`, as values and without their points. */
SCAN_INLINE byte_vector gather_digits(const char *const stops[2], const size_t digit_counts[2],
                                      byte_vector decimals)
{
    byte_vector after = load_halves(stops[0] - 8, stops[1] - 8);
    byte_vector before = load_halves(stops[0] - 9, stops[1] - 9);
    return ((before ^ ((before ^ after) & decimals)) - '0') &
           load_halves(last_bytes(digit_counts[0]), last_bytes(digit_counts[1]));
}

/* Gives `count` numbers as whole ones, and their sign bits. Returns the next line, or NULL. */
SCAN_INLINE const char *read_row(const vertex_layout *layout, const char *at, int count,
                                 word_vector *mantissas, word_vector *signs)
{
    static const word_vector sign_bits[8] = {{0},
                                             {INT32_MIN},
                                             {0, INT32_MIN},
                                             {INT32_MIN, INT32_MIN},
                                             {0, 0, INT32_MIN},
                                             {INT32_MIN, 0, INT32_MIN},
                                             {0, INT32_MIN, INT32_MIN},
                                             {INT32_MIN, INT32_MIN, INT32_MIN}};
    if (!has_affix(at, layout->head))
        return NULL;
    at += layout->head.length;
    uint64_t ends = bits_of((byte_vector)(load_bytes(at) <= ' ')) |
                    bits_of((byte_vector)(load_bytes(at + 16) <= ' ')) << 16 | 7ULL << 32;
    const char *stops[4], *word = at;
    size_t digit_counts[4], negatives = 0;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++, ends &= ends - 1) {
        const char *stop = stops[i] = stops[i + 1] = at + (unsigned)__builtin_ctzll(ends);
        size_t negative = *word == '-';
        size_t digits = digit_counts[i] = digit_counts[i + 1] =
            (size_t)(stop - word) - negative - 1;
        if (digits > RUN_MAX_DIGITS || digits < layout->decimals ||
            stop[-1 - (ptrdiff_t)layout->decimals] != '.' ||
            !(i + 1 < count ? *stop == ' ' : has_affix(stop, layout->tail)))
            return NULL;
        negatives += negative << i;
        word = stop + 1;
    }
    byte_vector decimals = load_halves(last_bytes(layout->decimals), last_bytes(layout->decimals));
    byte_vector first = gather_digits(stops, digit_counts, decimals);
    byte_vector second = count > 2 ? gather_digits(stops + 2, digit_counts + 2, decimals) : first;
    const byte_vector nines = (byte_vector){0} + 9;
    if (is_any_set((byte_vector)((excess(first, nines) | excess(second, nines)) != 0)))
        return NULL;
    *mantissas = join_digits(first, second);
    *signs = sign_bits[negatives];
    return stops[count - 1] + layout->tail.length;
}

/* Up to this, a mantissa is a float, and float_loses_digits is false. */
static int32_t largest_plain_mantissa(double scale)
{
    double magnitude = 0x1p13;
    while (magnitude * scale > 0x1p24)
        magnitude /= 2;
    return (int32_t)(magnitude * scale);
}

SCAN_INLINE const char *read_floats(const vertex_layout layout, const char *at, const char *end,
                                    float (*rows)[3], size_t *count)
{
    const float scale = (float)powers_of_ten[layout.decimals];
    const int32_t largest = largest_plain_mantissa(scale);
    size_t row = *count;
    for (; end - at >= RUN_MAX_LINE_BYTES; row++) {
        word_vector mantissas, signs;
        const char *next = read_row(&layout, at, 3, &mantissas, &signs);
        if (!next || is_any_set((byte_vector)(mantissas > largest)))
            break;
        word_vector bits =
            (word_vector)(__builtin_convertvector(mantissas, float_vector) / scale) | signs;
        memcpy(rows[row], &bits, sizeof *rows);
        at = next;
    }
    *count = row;
    return at;
}

/* UVs, or positions that are known to need doubles. */
SCAN_INLINE const char *read_doubles(const vertex_layout layout, int kind, const char *at,
                                     const char *end, const obj_parser *p, size_t *count)
{
    const double scale = powers_of_ten[layout.decimals];
    size_t row = *count;
    for (; end - at >= RUN_MAX_LINE_BYTES; row++) {
        word_vector mantissas, signs;
        const char *next = read_row(&layout, at, kind == OBJ_UV ? 2 : 3, &mantissas, &signs);
        if (!next)
            break;
        float_vector units = (float_vector)((word_vector)((float_vector){0} + 1) | signs);
        double_vector values = __builtin_convertvector(mantissas, double_vector) / scale *
                               __builtin_convertvector(units, double_vector);
        if (kind == OBJ_UV)
            obj_set_uv(p->data->uvs[row], values[0], values[1]);
        else
            memcpy((double *)p->positions + 3 * row, (double[]){values[0], values[1], values[2]},
                   sizeof(double[3]));
        at = next;
    }
    *count = row;
    return at;
}

const char *obj_read_vertex_run(const obj_parser *p, int kind, const char *at, const char *end,
                                size_t *counts)
{
    vertex_layout layout;
    if ((kind == OBJ_POSITION && p->data->colours) || !find_layout(at, kind, &layout))
        return at;
    if (kind == OBJ_UV)
        return read_doubles(layout, OBJ_UV, at, end, p, &counts[kind]);
    if (kind == OBJ_POSITION && p->all.needs & NEEDS_DOUBLES)
        return read_doubles(layout, OBJ_POSITION, at, end, p, &counts[kind]);
    return read_floats(layout, at, end, kind == OBJ_NORMAL ? p->data->normals : p->positions,
                       &counts[kind]);
}
