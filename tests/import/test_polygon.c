/* Triangulation. Triangles that use the polygon's edges, and of which none is turned over, cover
 * it exactly; so their unsigned areas must add up to its area. */
#include "import/polygon.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef double point[2];

static point outline[POLYGON_MAX_CORNERS];
static double points[POLYGON_MAX_CORNERS][3];
static uint32_t triangles[POLYGON_MAX_CORNERS][3];

static double twice_area(const double *a, const double *b, const double *c)
{
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* Lays the outline on a plane that `view` chooses, from corner `view` on. */
static void triangulate(uint32_t count, uint32_t view)
{
    for (uint32_t i = 0; i < count; i++) {
        const double *at = outline[(i + view) % count];
        points[i][view % 3] = at[0] + 4096;
        points[i][(view + 1) % 3] = view % 2 ? at[1] : -at[1];
        points[i][(view + 2) % 3] = (at[0] - at[1]) / 4;
    }
    for (uint32_t i = 0; i < count; i++)
        triangles[i][0] = UINT32_MAX;
    assert_true(polygon_triangulate(points[0], count, triangles[0]));
    uint32_t edge_count = 0;
    for (uint32_t i = 0; i < count - 2; i++)
        for (int k = 0; k < 3; k++) {
            assert_true(triangles[i][k] < count);
            edge_count += triangles[i][(k + 1) % 3] == (triangles[i][k] + 1) % count;
        }
    assert_int_equal(edge_count, count);
}

static void check(uint32_t count, uint32_t view)
{
    triangulate(count, view);
    double area = 0;
    double covered = 0;
    for (uint32_t i = 0; i < count - 2; i++) {
        area += twice_area(outline[0], outline[i + 1], outline[i + 2]);
        covered += fabs(twice_area(outline[(triangles[i][0] + view) % count],
                                   outline[(triangles[i][1] + view) % count],
                                   outline[(triangles[i][2] + view) % count]));
    }
    if (fabs(covered - fabs(area)) > 1e-9 * fabs(area))
        fail_msg("%u corners, view %u: covered %.12g of %.12g", count, view, covered, area);
}

static void check_every_start(const void *corners, size_t size)
{
    uint32_t count = (uint32_t)(size / sizeof(point));
    memcpy(outline, corners, size);
    for (uint32_t view = 0; view < 6 * count; view++)
        check(count, view);
}

static void test_awkward_outlines(void **state)
{
    (void)state;
    static const point dart[] = {{0, 0}, {4, 2}, {0, 4}, {1, 2}};
    static const point repeats[] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {3, 0}, {3, 1}, {1, 1},
                                    {1, 1}, {1, 3}, {1, 4}, {1, 3}, {0, 3}, {0, 1}, {0, 0}};
    static const point two_holes[] = {{0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1},
                                      {0, 0}, {6, 0}, {6, 3}, {5, 2}, {5, 1}, {4, 1},
                                      {4, 2}, {5, 2}, {6, 3}, {0, 3}};
    check_every_start(dart, sizeof dart);
    check_every_start(repeats, sizeof repeats);
    check_every_start(two_holes, sizeof two_holes);
}

static void set_polar(uint32_t index, double radius, double angle)
{
    outline[index][0] = radius * cos(angle);
    outline[index][1] = radius * sin(angle);
}

static void test_random_stars_and_skylines(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (uint32_t round = 0; round < 2000; round++) {
        uint32_t count = 4 + 2 * (round % 30);
        for (uint32_t i = 0; i < count; i++)
            set_polar(i, 0.1 + erand48(seed), 2 * M_PI * i / count);
        check(count, round);
        /* On a grid, so that many corners line up. */
        for (uint32_t i = 0; i < count; i++) {
            outline[i][0] = floor(i / 2.0);
            outline[i][1] = i % 2 ? floor(1 + 4 * erand48(seed)) : outline[i ? i - 1 : 0][1];
        }
        outline[0][1] = outline[count - 1][1] = 0;
        check(count, round);
    }
}

static void test_largest_spiral(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < POLYGON_MAX_CORNERS / 2; i++) {
        set_polar(i, 4 + i * 0.01, i * 0.01);
        set_polar(POLYGON_MAX_CORNERS - 1 - i, 1 + i * 0.01, i * 0.01);
    }
    check(POLYGON_MAX_CORNERS, 777);
}

static void test_tangles_still_give_every_triangle(void **state)
{
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    for (uint32_t round = 0; round < 500; round++) {
        uint32_t count = round ? 3 + round % 40 : POLYGON_MAX_CORNERS;
        for (uint32_t i = 0; i < count; i++)
            set_polar(i, round % 7 == 6 && i % 3 == 0 ? NAN : erand48(seed), 7 * erand48(seed));
        triangulate(count, round);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_awkward_outlines),
                                       cmocka_unit_test(test_random_stars_and_skylines),
                                       cmocka_unit_test(test_largest_spiral),
                                       cmocka_unit_test(test_tangles_still_give_every_triangle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
