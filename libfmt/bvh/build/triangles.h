/* Triangles as a kind of primitive. A leaf holds one, or two that share an edge. */
#ifndef SCB_BVH_BUILD_TRIANGLES_H
#define SCB_BVH_BUILD_TRIANGLES_H

#include "bvh/build/primitives.h"

extern const scb_primitive_kind scb_triangle_kind;

/* What a triangle's code says. The leaf's corners are a, b, c, d: (a, b, c) is the triangle itself,
 * and (a, c, d) the one `delta` later. A turn says which corner of a triangle a is. */
typedef struct scb_pairing {
    uint32_t turns[2];
    uint32_t delta; /* 0: there is no second triangle. */
} scb_pairing;

enum { SCB_SINGLE = 0, SCB_MAX_DELTA = 255 };

static inline uint16_t scb_pairing_code(scb_pairing pairing)
{
    return (uint16_t)(pairing.turns[0] | pairing.turns[1] << 2 | pairing.delta << 4);
}

static inline scb_pairing scb_pairing_of(uint32_t code)
{
    return (scb_pairing){{code & 3, code >> 2 & 3}, code >> 4};
}

/* The vertices of a, b, c and d, counted from the source's first. Without a second triangle, d is
 * b. */
static inline void scb_get_vertices(const scb_source *source, uint32_t triangle,
                                    scb_pairing pairing, uint32_t vertices[4])
{
    static const uint8_t modulo_3[5] = {0, 1, 2, 0, 1};
    const uint32_t(*pair)[3] = source->triangles + triangle;
    for (uint32_t corner = 0; corner < 3; corner++)
        vertices[corner] = pair[0][modulo_3[pairing.turns[0] + corner]];
    vertices[3] = pairing.delta ? pair[pairing.delta][modulo_3[pairing.turns[1] + 2]] : vertices[1];
}

/* pairs.c. The kind's `group`. It leaves flat triangles, of three distinct corners on a line,
 * undecided. */
void scb_pair_triangles(const scb_source *source, uint32_t first, uint32_t count,
                        const scb_effort *effort, uint16_t *codes);
/* Equal for equal positions. The high bits are the best mixed. */
uint64_t scb_hash_position(const float *position);

/* seams.c. The kind's `decide`. It keeps the flat triangles with a neighbour along each edge. */
bool scb_close_seams(const scb_source *source, uint32_t flat_count, uint16_t *codes);

#endif
