/* Triangles and quads whose indices are as long as those of an earlier one. */
#include "import/obj/runs.h"

/* Gives the number of corners, or 0 for an unusual line. */
static size_t find_layout(text_span line, const size_t *totals, face_layout *out)
{
    *out = (face_layout){.length = scan_length(line)};
    if (out->length > RUN_MAX_LINE_BYTES)
        return 0;
    uint8_t *lowest = (uint8_t *)out->lowest, *range = (uint8_t *)out->range;
    memset(out->range, UINT8_MAX, sizeof out->range);
    size_t corner = 0, kind = OBJ_POSITION, digit_count = 0;
    for (size_t i = 0; i < out->length; i++) {
        char c = line.at[i];
        bool is_digit = c >= '0' && c <= '9';
        lowest[i] = (uint8_t)(is_digit ? '0' : c);
        range[i] = is_digit ? 9 : 0;
        if (is_digit) {
            if (++digit_count > RUN_MAX_DIGITS || corner == RUN_MAX_CORNERS || totals[kind] == 0)
                return 0;
            out->ends[kind][corner] = i + 1;
            out->masks[kind][corner] = out->masks[kind][corner] >> 8 | 0x0fULL << 56;
            continue;
        }
        if (c == '/' && kind < OBJ_NORMAL) {
            kind++;
        } else if (is_space(c)) {
            corner += digit_count > 0 || kind != OBJ_POSITION;
            kind = OBJ_POSITION;
        } else if (i > 0) {
            return 0;
        }
        digit_count = 0;
    }
    return corner;
}

SCAN_INLINE bool has_layout(const face_layout *layout, const char *line)
{
    byte_vector wrong = {0};
    size_t i = 0;
    do {
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++, i++)
            wrong |=
                excess(load_bytes(line + i * sizeof wrong) - layout->lowest[i], layout->range[i]);
    } while (i * sizeof wrong < layout->length);
    return !is_any_set((byte_vector)(wrong != 0));
}

/* One kind of index at each corner, as written. */
SCAN_INLINE word_vector read_indices(const face_layout *layout, const char *line, int kind)
{
    const size_t *ends = layout->ends[kind];
    const char *masks = (const char *)layout->masks[kind], *from = line - RUN_MAX_DIGITS;
    return join_digits(load_halves(from + ends[0], from + ends[1]) & load_bytes(masks),
                       load_halves(from + ends[2], from + ends[3]) & load_bytes(masks + 16));
}

SCAN_INLINE const char *read_like_faces(const obj_parser *p, const face_layout *layout, size_t size,
                                        const char *at, const char *end, size_t *counts)
{
    if (layout->length == 0)
        return at;
    const word_vector used = {-1, -1, -1, size == 4 ? -1 : 0};
    size_t face = counts[KIND_FACE], corner = counts[CORNERS];
    for (; end - at >= RUN_MAX_LINE_BYTES && has_layout(layout, at); at += layout->length) {
        word_vector wrong = {0};
#pragma GCC unroll 3
        for (int kind = 0; kind < OBJ_INDEX_COUNT; kind++) {
            if (kind != OBJ_POSITION && !p->indices[kind])
                continue;
            word_vector indices = read_indices(layout, at, kind);
            wrong |= indices > (int32_t)p->all.counts[kind];
            if (kind == OBJ_POSITION)
                wrong |= (indices == 0) & used;
            indices -= 1;
            memcpy(p->indices[kind] + corner, &indices, size * sizeof(uint32_t));
        }
        if (is_any_set((byte_vector)wrong))
            break;
        if (p->starts)
            p->starts[face] = (uint32_t)corner;
        face++;
        corner += size;
    }
    counts[KIND_FACE] = face;
    counts[CORNERS] = corner;
    return at;
}

const char *obj_read_face_run(const obj_parser *shared, face_layouts *known, text_span line,
                              const char *end, size_t *counts)
{
    const obj_parser p = *shared; /* No store to the arrays can alias a copy. */
    face_layout layout;
    size_t size = find_layout(line, p.all.counts, &layout);
    if (size >= 3)
        *(size == 3 ? &known->triangles : &known->quads) = layout;
    const char *at = line.end;
    for (const char *before = NULL; at != before;) {
        before = at;
        at = read_like_faces(&p, &known->triangles, 3, at, end, counts);
        at = read_like_faces(&p, &known->quads, 4, at, end, counts);
    }
    return at;
}
