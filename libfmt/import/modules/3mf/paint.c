/* The colours that PrusaSlicer, Bambu Studio and OrcaSlicer paint on a triangle.
 *
 * The code is a tree in hexadecimal digits, read from the last. A digit's low two bits count the
 * sides that are halved. With none, its high bits are the filament, where 3 means "3 plus what
 * follows". Otherwise they are the corner that the division starts from, and the pieces follow,
 * last first. */
#include "import/modules/3mf/package.h"

enum { MAX_DIVISIONS = 32, DAMAGED = -1 };

typedef struct triangle {
    uint32_t corners[3];
} triangle;

typedef struct painter {
    package *package;
    mesh *mesh;
    scb_dict midpoints;  /* From an edge's two vertices, the lower first. */
    index_array corners; /* Of the pieces. */
    index_array materials;
    /* Of the triangle that is being painted. */
    const char *code;
    size_t digits_left;
    uint32_t unpainted; /* Its material. */
} painter;

static int take_digit(painter *job)
{
    static const char digits[] = "0123456789ABCDEF";
    const char *found = job->digits_left ? strchr(digits, job->code[--job->digits_left]) : NULL;
    return found ? (int)(found - digits) : DAMAGED;
}

static uint32_t find_midpoint(const painter *job, uint32_t a, uint32_t b)
{
    return scb_dict_get(&job->midpoints, (uint32_t[]){a < b ? a : b, a < b ? b : a}, 2 * sizeof a);
}

static uint32_t add_midpoint(painter *job, uint32_t a, uint32_t b)
{
    uint32_t vertex = find_midpoint(job, a, b);
    if (vertex != SCB_NONE)
        return vertex;
    mesh *m = job->mesh;
    vertex = (uint32_t)(m->points.count / 3);
    helper_check(SCB_RESERVE(&m->points, 3) &&
                 scb_dict_set(&job->midpoints, (uint32_t[]){a < b ? a : b, a < b ? b : a},
                              2 * sizeof a, vertex));
    double *points = m->points.items;
    for (size_t k = 0; k < 3; k++)
        points[m->points.count++] = (points[3 * (size_t)a + k] + points[3 * (size_t)b + k]) / 2;
    return vertex;
}

static void add_piece(index_array *corners, index_array *materials, triangle piece,
                      uint32_t material)
{
    for (int i = 0; i < 3; i++)
        helper_check(SCB_PUSH(corners, piece.corners[i]));
    helper_check(SCB_PUSH(materials, material));
}

/* Gives `sides` + 1 pieces. */
static void divide(painter *job, triangle whole, int sides, int first_corner, triangle out[4])
{
    uint32_t a = whole.corners[first_corner], b = whole.corners[(first_corner + 1) % 3],
             c = whole.corners[(first_corner + 2) % 3];
    uint32_t bc = sides != 2 ? add_midpoint(job, b, c) : SCB_NONE;
    if (sides == 1) {
        out[0] = (triangle){{a, b, bc}};
        out[1] = (triangle){{bc, c, a}};
        return;
    }
    uint32_t ab = add_midpoint(job, a, b), ca = add_midpoint(job, c, a);
    out[0] = (triangle){{a, ab, ca}};
    out[1] = (triangle){{ab, b, sides == 2 ? ca : bc}};
    out[2] = (triangle){{sides == 2 ? b : bc, c, ca}};
    out[3] = (triangle){{ab, bc, ca}};
}

static bool paint_whole(painter *job, triangle piece, uint32_t filament)
{
    for (int more = filament == 3 ? 15 : 0; more == 15; filament += (uint32_t)more)
        if ((more = take_digit(job)) == DAMAGED)
            return false;
    add_piece(&job->corners, &job->materials, piece,
              filament ? filament_material(job->package, filament) : job->unpainted);
    return true;
}

/* False if the code is damaged. */
static bool paint(painter *job, triangle whole, int depth)
{
    int digit = take_digit(job);
    if (digit == DAMAGED || depth > MAX_DIVISIONS)
        return false;
    int sides = digit % 4, detail = digit / 4;
    if (sides == 0)
        return paint_whole(job, whole, (uint32_t)detail);
    triangle pieces[4];
    divide(job, whole, sides, detail % 3, pieces);
    for (int i = sides; i >= 0; i--)
        if (!paint(job, pieces[i], depth + 1))
            return false;
    return true;
}

/* Divides a piece wherever a neighbour has halved one of its sides, so that no crack opens. */
static void add_closed_piece(const painter *job, triangle piece, uint32_t material, int depth)
{
    for (int i = 0; i < 3 && depth < 3 * MAX_DIVISIONS; i++) {
        uint32_t a = piece.corners[i], b = piece.corners[(i + 1) % 3],
                 c = piece.corners[(i + 2) % 3];
        uint32_t middle = find_midpoint(job, a, b);
        if (middle == SCB_NONE)
            continue;
        add_closed_piece(job, (triangle){{a, middle, c}}, material, depth + 1);
        add_closed_piece(job, (triangle){{middle, b, c}}, material, depth + 1);
        return;
    }
    add_piece(&job->mesh->corners, &job->mesh->materials, piece, material);
}

static triangle triangle_at(const index_array *corners, size_t face)
{
    const uint32_t *first = corners->items + 3 * face;
    return (triangle){{first[0], first[1], first[2]}};
}

/* False if it has a code that is damaged, and so stays as it was. */
static bool paint_face(painter *job, size_t face)
{
    const mesh *m = job->mesh;
    uint32_t place = index_at(&m->paint, face);
    size_t piece_count = job->materials.count;
    job->code = place == SCB_NONE ? "0" : job->package->paint.items + place;
    job->digits_left = strlen(job->code);
    job->unpainted = index_at(&m->materials, face);
    if (paint(job, triangle_at(&m->corners, face), 0))
        return true;
    job->materials.count = piece_count;
    job->corners.count = 3 * piece_count;
    add_piece(&job->corners, &job->materials, triangle_at(&m->corners, face), job->unpainted);
    return false;
}

void apply_paint(package *p, mesh *m)
{
    uint64_t count = 0;
    for (size_t face = 0; face < m->paint.count; face++)
        count += m->paint.items[face] != SCB_NONE;
    /* No slicer writes both paint and values at corners. */
    if (count == 0 || p->filaments.count == 0 || m->colours.count > 0 || m->uvs.count > 0) {
        helper_leave_out("slicer-painted triangle", count);
        return;
    }
    painter job = {.package = p, .mesh = m};
    uint64_t damaged_count = 0;
    for (size_t face = 0; face < m->corners.count / 3; face++)
        damaged_count += !paint_face(&job, face);
    helper_leave_out("damaged paint code", damaged_count);
    m->corners.count = m->materials.count = 0;
    for (size_t i = 0; i < job.materials.count; i++)
        add_closed_piece(&job, triangle_at(&job.corners, i), job.materials.items[i], 0);
    free(job.corners.items);
    free(job.materials.items);
    scb_dict_free(&job.midpoints);
}
