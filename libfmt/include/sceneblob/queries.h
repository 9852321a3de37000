/* Queries beyond the closest hit: all hits along a ray, the closest point, inside or outside, and
 * signed distance.
 *
 * The calls on points take the same descriptions as those on rays, with points in `rays`:
 * scb_point in a cl_mem, and on the host packed rows of x y z max_distance, or of x y z alone
 * with SCB_CL_NO_INTERVAL. */
#ifndef SCB_QUERIES_H
#define SCB_QUERIES_H

#include <sceneblob/opencl.h>
#include <sceneblob/query_records.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- All hits, ordered by t, then placement, then triangle ---- */

/* Enqueues the query. The batch's `results` receive a scb_hit_range for each ray, into `hits`,
 * a buffer of scb_hit in which the rays come in no particular order. `needed` receives one
 * uint64_t: the rows of `hits` that the batch takes. If `hits` has fewer, or that is more than
 * SCB_CL_MAX_BATCH_ROWS, the results are incomplete: run it again with more room or fewer rays. */
SCB_API scb_status scb_cl_all_hits(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_mem hits,
                                   cl_mem needed, cl_event *done, scb_error *err);

/* The hits of ray i are hits[offsets[i]] up to, but without, hits[offsets[i + 1]]. */
typedef struct scb_cl_hit_lists {
    scb_hit *hits;
    uint64_t *offsets;
} scb_cl_hit_lists;

/* Finds room for any number of hits. On failure there is nothing to free. */
SCB_API scb_status scb_cl_all_hits_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                        scb_cl_hit_lists *out, scb_error *err);
SCB_API void scb_cl_free_hit_lists(scb_cl_hit_lists *lists);

/* ---- The closest point ---- */

/* Enqueues the query. The batch's `results` receive a scb_closest for each point. */
SCB_API scb_status scb_cl_closest_point(scb_cl_scene *gpu, const scb_cl_batch *points,
                                        cl_event *done, scb_error *err);

/* scb_closest in the source's coordinates. */
typedef struct scb_cl_closest {
    scb_hit hit;
    uint32_t reserved;
    double position[3];
} scb_cl_closest;

SCB_API scb_status scb_cl_closest_point_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                             scb_cl_closest *results, scb_error *err);

/* ---- Inside or outside ---- */

enum {
    /* Inside is where the winding number is not zero, so overlapping solids unite. */
    SCB_INSIDE_NONZERO = 0,
    /* Inside is within an odd number of surfaces, whichever way their triangles face. */
    SCB_INSIDE_ODD = 1
};

/* Enqueues the query. The batch's `results` receive one byte, 0 or 1, for each point. */
SCB_API scb_status scb_cl_inside(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                                 cl_event *done, scb_error *err);
SCB_API scb_status scb_cl_inside_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                      uint32_t rule, uint8_t *inside, scb_error *err);

/* ---- The distance to the closest point, negative inside ---- */

/* Enqueues the query. The batch's `results` receive a float for each point. Beyond the point's
 * max_distance it is infinite, and still has its sign. */
SCB_API scb_status scb_cl_signed_distance(scb_cl_scene *gpu, const scb_cl_batch *points,
                                          uint32_t rule, cl_event *done, scb_error *err);
SCB_API scb_status scb_cl_signed_distance_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                               uint32_t rule, float *distances, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
