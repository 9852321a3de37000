/* What the host tells the renderer's kernels, and what they answer. Valid in C and OpenCL C. */
#ifndef SCB_RENDER_FRAME_H
#define SCB_RENDER_FRAME_H

#include <sceneblob/appearance_records.h>

/* SCB_RENDER_*, for the kernels. In any other mode than this a path ends at its first surface. */
#define MODE_PATH 0
/* From this mode on, a pixel shows the one ray through its centre. */
#define MODE_SURVEY 3

typedef struct render_frame {
    scb_camera camera;
    scb_lens lens;
    scb_u32 width;
    scb_u32 height;
    scb_u32 mode;
    scb_u32 bounces;
    scb_u32 sample_count;
    scb_u32 environment; /* The row of the scene's first environment light, or SCB_NONE. */
    scb_u32 studio;      /* 1: a sky and a sun replace the scene's lights. */
    scb_u32 culls;       /* 1: some material is single-sided. */
    float up[3];
    float sun[3];
    /* A diffuse or shadow ray that travels this far has reached the studio's sky, which lights
     * rooms. */
    float sky_distance;
    float brightest; /* Limit on what one sample gets from indirect light. */
} render_frame;

/* What see_through is run for. */
enum { SEEK_SURVEY, SEEK_HITS, SEEK_SHADOWS };

/* Paths that advance together: some samples of some pixels. A path's slot is its place in the wave.
 * A pixel's samples are neighbours, which makes the first rays of a warp nearly the same. */
typedef struct render_wave {
    scb_u32 first_pixel;
    scb_u32 pixel_count;
    scb_u32 first_sample;
    scb_u32 sample_count;
    scb_u32 bounce;
    scb_u32 seek;
} render_wave;

/* The buffers, in the order of the kernels' parameters: BUFFER(name, type of a row). All but the
 * last two have a row for each path. */
#define EACH_WAVE_BUFFER(BUFFER)                                                                   \
    BUFFER(rays, scb_ray) /* This bounce's queue, */                                               \
    BUFFER(paths, path_state)                                                                      \
    BUFFER(next_rays, scb_ray) /* and the next one's. */                                           \
    BUFFER(next_paths, path_state)                                                                 \
    BUFFER(shadow_rays, scb_ray)                                                                   \
    BUFFER(shadow_lights, tagged_vector) /* What each brings if it arrives, and its slot. */       \
    BUFFER(hits, scb_hit)                /* Later in a bounce, a byte for each shadow ray. */      \
    BUFFER(seen, tagged_vector)          /* From here by slot: a path's share of a film_pixel, */  \
    BUFFER(scattered, tagged_vector)                                                               \
    BUFFER(colours, tagged_vector) /* tagged with its guide_count, */                              \
    BUFFER(normals, tagged_vector) /* and with its distance. */                                    \
    BUFFER(cuts, tagged_vector)    /* The plane of a back face that the camera looked through. */  \
    BUFFER(absorptions, tagged_vector) /* And thickness, of the solid that it is in. */            \
    BUFFER(counts, scb_u32)                                                                        \
    BUFFER(film, film_pixel)

/* Rows of `counts`: the length of each queue of each bounce. */
#define RAY_COUNT(bounce) (2 * (bounce))
#define SHADOW_COUNT(bounce) (2 * (bounce) + 1)

/* Rows that a work-item takes at a time. On a CPU, whose cores pay dearly for sharing a queue's
 * counter, it claims their new rows at once. */
#define CPU_ROWS_PER_ITEM 64

/* A device moves one of these in a single instruction. */
typedef struct __attribute__((aligned(16))) tagged_vector {
    float value[3];
    scb_u32 tag;
} tagged_vector;

/* A slot has this many bits, and flags take those above. */
#define PATH_SLOT_BITS 26

/* What travels with a ray. */
typedef struct __attribute__((aligned(16))) path_state {
    float throughput[3];
    float pdf; /* Of the ray's direction; 0 if no light sample competed with it. */
    float width;
    float spread;
    scb_u32 slot;
    scb_u32 flags;
} path_state;

/* Sums over a pixel's samples. A path's subject is the first surface that it meets, other than a
 * mirror or clear glass. */
typedef struct film_pixel {
    float seen[3];      /* Light that came straight to the camera, or by mirrors. */
    float scattered[3]; /* All other light, which is grainy. */
    float colour[3];    /* The subject's, as are the next two. */
    float normal[3];
    float distance;
    /* Samples that the last three are sums over. One that glass sent the less likely way is left
     * out, so that they stay free of noise and the denoiser can remove its speck. */
    scb_u32 guide_count;
} film_pixel;

/* What is seen through the centre of a pixel. */
typedef struct survey_pixel {
    float distance;
    scb_u32 placement; /* SCB_NONE: nothing. */
    scb_u32 triangle;
    scb_u32 steps; /* Nodes and leaves visited. */
    scb_u32 is_back;
} survey_pixel;

#endif
