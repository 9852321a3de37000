/* The device that a test program runs on ($SCENEBLOB_DEVICE), and the ways to trace there. */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "device.h"

#include <stdbool.h>

/* Enough rays for the kernels that a large GPU keeps for long batches, and for pinned transfers. */
enum { RIG_LONG_BATCH = 600000 };

typedef struct rig {
    device_session session;
    cl_program per_ray[SCB_FEATURE_ALL + 1]; /* By features, built on first use. */
} rig;

/* A cmocka group's fixture; each test's *state is the rig. */
int rig_set_up(void **state);
int rig_tear_down(void **state);

typedef enum route {
    ROUTE_BATCH,     /* The batch kernels, with every default. */
    ROUTE_FAST_MATH, /* The per-ray calls built with fast-math, without the leaf cache. */
    ROUTE_PAGED,     /* The same in portable code, with the leaf cache and the smallest pages. */
    ROUTE_COUNT
} route;

extern const char *const route_names[ROUTE_COUNT];

/* Unload it with scb_cl_unload. With $SCENEBLOB_TEST_PORTABLE, any device runs the portable GPU
 * branch. */
scb_cl_scene *rig_load(const rig *r, const scb_scene *scene, route way);

/* Closest hit and any hit, for rays relative to the origin of a scene loaded for that route. */
void rig_trace(rig *r, scb_cl_scene *gpu, route way, const scb_ray *rays, uint32_t count,
               uint32_t mask, scb_hit *hits, uint8_t *occluded);

/* A buffer that starts as a copy of `bytes`, or if that is NULL full of 0x55. */
cl_mem rig_buffer(const rig *r, const void *bytes, size_t size_bytes);
/* Reads a buffer's first bytes, and releases it. */
void rig_take(const rig *r, cl_mem buffer, void *bytes, size_t size_bytes);

/* Runs a kernel whose parameters are `buffers`, then SCB_SCENE_ARGS, and waits for it. */
void rig_run(const rig *r, scb_cl_scene *gpu, cl_program program, const char *kernel_name,
             const cl_mem *buffers, uint32_t buffer_count, size_t item_count);

#endif
