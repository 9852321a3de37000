/* Queries on arrays in host memory, of any length and any strides, in the source's coordinates.
 * The calls return when the results are there. Threads may share a loaded scene. */
#ifndef SCB_ARRAYS_H
#define SCB_ARRAYS_H

#include <sceneblob/hit_fields.h>
#include <sceneblob/queries.h>
#include <sceneblob/tables.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Query i reads row (i / repeat_count) % row_count. So a row_count of 1 is one row for all. To try
 * each of N origins with each of M directions, give the origins a repeat_count of M and the
 * directions a row_count of M. Strides may be negative, and nothing needs alignment. */
typedef struct scb_cl_input {
    const void *data;               /* NULL: absent. */
    int64_t stride_bytes;           /* From row to row. 0: packed. */
    int64_t component_stride_bytes; /* From x to y to z. 0: packed. */
    uint64_t row_count;             /* 0: as many as the queries need. */
    uint64_t repeat_count;          /* 0: 1. */
    uint32_t type;                  /* SCB_FLOAT32 or SCB_FLOAT64; 0 for masks and hits. */
    uint32_t reserved;
} scb_cl_input;

/* Rays, points or hits. An input that the call would ignore is an error. */
typedef struct scb_cl_arrays {
    uint64_t count;
    scb_cl_input origins;    /* Three numbers each: the rays' origins, or the points. */
    scb_cl_input directions; /* Three numbers each, of any length. */
    scb_cl_input tmin;       /* Absent: 0. */
    scb_cl_input tmax;       /* For points, the greatest distance. Absent: infinite. */
    scb_cl_input masks;      /* uint32_t. A query sees the instances that share a bit with it. */
    scb_cl_input hits;       /* scb_hit, for scb_cl_describe_hits alone. */
    uint32_t flags;          /* SCB_CL_USE_MASK, or 0. */
    uint32_t mask;
    uint32_t thread_count; /* That convert and copy rows. 0: as many as help. */
    uint32_t reserved;
    /* Unless NULL, receives the kernels' time by device events. Kernels then run one at a time and
     * apart from the transfers, so the call as a whole is slower. */
    double *device_seconds;
    scb_interrupt_fn *interrupt; /* Asked up to ten times a second. Or NULL. */
    void *user;
    uint64_t spare[16];
} scb_cl_arrays;

/* A row for each query. The components of a vector are packed. Needs no alignment. */
typedef struct scb_cl_output {
    void *data;           /* NULL: not wanted, and not computed. */
    int64_t stride_bytes; /* 0: packed. */
} scb_cl_output;

typedef struct scb_cl_hit_outputs {
    scb_cl_output fields[32]; /* By SCB_HIT_*. The rest are spare. */
} scb_cl_hit_outputs;

typedef struct scb_hit_field_info {
    const char *name; /* Such as "user_id". */
    uint32_t type;    /* SCB_TYPE_* */
    uint32_t component_count;
} scb_hit_field_info;

/* Describes an SCB_HIT_*. NULL past the last. */
SCB_API const scb_hit_field_info *scb_get_hit_field(uint32_t field);

/* The closest hit of each ray. */
SCB_API scb_status scb_cl_intersect_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                           const scb_cl_hit_outputs *out, scb_error *err);
/* One byte, 0 or 1, for each ray. */
SCB_API scb_status scb_cl_occluded_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                          const scb_cl_output *out, scb_error *err);
/* Release `out` with scb_cl_free_hit_lists; on failure there is nothing to free. Once you know how
 * many hits there are, scb_cl_describe_hits gives their other fields. */
SCB_API scb_status scb_cl_all_hits_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                          scb_cl_hit_lists *out, scb_error *err);

/* The nearest point of a surface, as a hit whose t is the distance. */
SCB_API scb_status scb_cl_closest_point_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                               const scb_cl_hit_outputs *out, scb_error *err);
/* One byte, 0 or 1, for each point. `rule` is an SCB_INSIDE_*. */
SCB_API scb_status scb_cl_inside_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                        uint32_t rule, const scb_cl_output *out, scb_error *err);
/* One float for each point: its distance, negative inside. */
SCB_API scb_status scb_cl_signed_distance_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                                 uint32_t rule, const scb_cl_output *out,
                                                 scb_error *err);

/* The fields of hits that were found earlier, with the instances where they are now. Ids that name
 * no triangle give the fields of a miss. */
SCB_API scb_status scb_cl_describe_hits(scb_cl_scene *gpu, const scb_cl_arrays *hits,
                                        const scb_cl_hit_outputs *out, scb_error *err);

/* The fields that lead from a hit to its row in a typed table, with bit i for SCB_HIT_* i. 0: its
 * rows do not belong to hits. */
SCB_API uint32_t scb_user_row_fields(const scb_table_view *table);
/* Copies each hit's row to `rows`, or zeros if it has none; for a per-vertex table, the rows of its
 * three corners. `hits` are the outputs of a query that included those fields. */
SCB_API scb_status scb_gather_user_rows(const scb_table_view *table, const scb_cl_hit_outputs *hits,
                                        uint64_t count, void *rows, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
