/* Joins triangles that share an edge, so that one leaf tests two for little more than one. */
#include "base/affine.h"
#include "bvh/build/triangles.h"

#include <string.h>

enum { EDGE_SLOTS = 8 * SCB_PRIMITIVE_BLOCK };

/* A pair's ratio is the area of its box over the sum of its triangles' boxes: 0.5 for the halves
 * of a rectangle. Above this one, testing two triangles together costs more than apart. */
#define USEFUL_RATIO 1.0F

typedef struct triangle {
    scb_vec corners[4]; /* The last repeats the first. */
    scb_aabb box;
} triangle;

static bool are_equal(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static uint16_t classify(const scb_source *source, uint32_t index)
{
    double a[3], b[3], c[3];
    scb_join_position(source->authored, source->authored_residuals, source->triangles[index][0], a);
    scb_join_position(source->authored, source->authored_residuals, source->triangles[index][1], b);
    scb_join_position(source->authored, source->authored_residuals, source->triangles[index][2], c);
    double size = scb_triangle_size(a, b, c);
    if (size != 0)
        return size <= DBL_MAX ? SCB_SINGLE : SCB_NO_LEAF;
    bool repeats = are_equal(a, b) || are_equal(b, c) || are_equal(c, a);
    return repeats ? SCB_NO_LEAF : SCB_UNDECIDED;
}

static inline triangle load_triangle(const scb_source *source, uint32_t index)
{
    scb_vec a = scb_load3(source->positions[source->triangles[index][0]]);
    scb_vec b = scb_load3(source->positions[source->triangles[index][1]]);
    scb_vec c = scb_load3(source->positions[source->triangles[index][2]]);
    return (triangle){{a, b, c, a}, scb_include(scb_include((scb_aabb){a, a}, b), c)};
}

/* Whether the corners a and c of a pair, which match in float32, also have equal residuals. */
static bool residuals_match(const scb_source *source, uint32_t first, scb_pairing pairing)
{
    if (!source->residuals)
        return true;
    const uint32_t *one = source->triangles[first], *two = source->triangles[first + pairing.delta];
    const float(*residuals)[3] = source->residuals;
    const uint32_t *turns = pairing.turns;
    return scb_all(scb_load3(residuals[one[turns[0]]]) == scb_load3(residuals[two[turns[1]]])) &&
           scb_all(scb_load3(residuals[one[(turns[0] + 2) % 3]]) ==
                   scb_load3(residuals[two[(turns[1] + 1) % 3]]));
}

/* Pairs two triangles if they are compact enough and run along one edge in opposite directions.
 * Corners match by position, so that seams and unindexed meshes pair too. */
static bool try_pair(const scb_source *source, uint32_t first, uint32_t delta, float max_ratio,
                     uint16_t *code)
{
    triangle one = load_triangle(source, first);
    triangle two = load_triangle(source, first + delta);
    if (scb_area(scb_union(one.box, two.box)) > max_ratio * (scb_area(one.box) + scb_area(two.box)))
        return false;
    for (uint32_t turn0 = 0; turn0 < 3; turn0++) {
        scb_vec a = one.corners[turn0];
        scb_vec c = one.corners[(turn0 + 2) % 3];
        for (uint32_t turn1 = 0; turn1 < 3; turn1++) {
            scb_pairing pairing = {{turn0, turn1}, delta};
            if (scb_all((a == two.corners[turn1]) & (c == two.corners[turn1 + 1])) &&
                residuals_match(source, first, pairing)) {
                code[0] = scb_pairing_code(pairing);
                code[delta] = SCB_NO_LEAF;
                return true;
            }
        }
    }
    return false;
}

uint64_t scb_hash_position(const float *position)
{
    /* Adding zero makes the two zeros one. */
    scb_ivec bits = (scb_ivec)(scb_load3(position) + 0.0F);
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = (hash ^ (uint32_t)bits[axis] ^ hash >> 29) * 0x9e3779b97f4a7c15U;
    return hash;
}

/* Finds neighbours through a table of edges. A collision costs a pair, never a wrong one. */
static uint32_t pair_by_edges(const scb_source *source, uint32_t first, uint32_t count,
                              float max_ratio, uint16_t *codes)
{
    uint16_t owners[EDGE_SLOTS];
    uint32_t slot_count = 8 * count;
    memset(owners, 0xff, slot_count * sizeof *owners);
    uint32_t pair_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (codes[i] != SCB_SINGLE)
            continue;
        uint32_t hashes[3];
        for (int corner = 0; corner < 3; corner++)
            hashes[corner] =
                (uint32_t)(scb_hash_position(
                               source->positions[source->triangles[first + i][corner]]) >>
                           32);
        for (int edge = 0; edge < 3 && codes[i] == SCB_SINGLE; edge++) {
            uint32_t hash = hashes[edge] + hashes[(edge + 1) % 3];
            uint16_t *owner = &owners[(uint64_t)hash * slot_count >> 32];
            uint32_t other = *owner;
            if (other < i && i - other <= SCB_MAX_DELTA && codes[other] == SCB_SINGLE &&
                try_pair(source, first + other, i - other, max_ratio, &codes[other]))
                pair_count++;
            else
                *owner = (uint16_t)i;
        }
    }
    return pair_count;
}

void scb_pair_triangles(const scb_source *source, uint32_t first, uint32_t count,
                        const scb_effort *effort, uint16_t *codes)
{
    uint32_t single_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        codes[i] = classify(source, first + i);
        single_count += codes[i] == SCB_SINGLE;
    }
    /* Most exporters write the halves of a quad one after the other. */
    uint32_t pair_count = 0;
    for (uint32_t i = 0; i + 1 < count; i++)
        if (codes[i] == SCB_SINGLE && codes[i + 1] == SCB_SINGLE)
            pair_count += try_pair(source, first + i, 1, effort->snug_ratio, &codes[i]);
    if (single_count - 2 * pair_count > count / 4)
        pair_count += pair_by_edges(source, first, count, effort->snug_ratio, codes);
    if (single_count - 2 * pair_count > 1)
        pair_by_edges(source, first, count, USEFUL_RATIO, codes);
}
