/* Builder calls that must succeed, for tests of the builder itself. */
#ifndef TESTS_SUPPORT_BUILDING_H
#define TESTS_SUPPORT_BUILDING_H

#include "support/testing.h"

#include <sceneblob/sceneblob.h>

#include <math.h>

#define assert_near(value, wanted, tolerance)                                                      \
    do {                                                                                           \
        if (!(fabs((double)(value) - (wanted)) <= (tolerance)))                                    \
            fail_msg("%s is %.17g, not %.17g", #value, (double)(value), (double)(wanted));         \
    } while (0)

scb_builder *new_builder(const scb_build_options *options);
/* A square of two triangles in the plane of x and y, from float64 corners. */
uint32_t add_square(scb_builder *builder, const double corner[3], double side, uint32_t material);
scb_instance_input moved(uint32_t target, uint32_t flags, double x, double y, double z);
uint32_t add_list(scb_builder *builder, const scb_instance_input *instances, uint32_t count);
/* Makes `root` a scene, unless it is SCB_NONE, and destroys the builder. The result has passed all
 * the checks of opening and validating a file. */
scb_scene *finish_checked(scb_builder *builder, uint32_t root);

uint64_t count_rows(const scb_scene *scene, uint32_t table);
const scb_scene_record *first_scene(const scb_scene *scene);
const double *scene_origin(const scb_scene *scene);
/* The tables before `end_table` must have the same bytes. */
void assert_same_tables(const scb_scene *first, const scb_scene *second, uint32_t end_table);

#endif
