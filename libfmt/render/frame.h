/* What the host tells the renderer's kernels, and what they answer. Valid in C and OpenCL C. */
#ifndef SCB_RENDER_FRAME_H
#define SCB_RENDER_FRAME_H

#include <sceneblob/appearance_records.h>

/* SCB_RENDER_PATH, for the kernels. In any other mode a path ends at its first surface. */
#define MODE_PATH 0

typedef struct render_frame {
    scb_camera camera;
    scb_u32 width;
    scb_u32 height;
    scb_u32 mode;
    scb_u32 bounces;
    scb_u32 first_sample;
    scb_u32 sample_count;
    scb_u32 environment; /* The row of the scene's first environment light, or SCB_NONE. */
    scb_u32 studio;      /* 1: a sky and a sun replace the scene's lights. */
    float up[3];
    float sun[3];
    /* A diffuse or shadow ray that travels this far has reached the studio's sky, which lights
     * rooms. */
    float sky_distance;
    float brightest; /* Limit on what one sample gets from indirect light. */
} render_frame;

/* Sums over a pixel's samples. A path's subject is the first surface that it meets, other than a
 * mirror or clear glass. */
typedef struct film_pixel {
    float seen[3];      /* Light that was met up to the subject. */
    float scattered[3]; /* Light that was met after it. */
    float colour[3];    /* The subject's, as are the next two. */
    float normal[3];
    float distance;
    scb_u32 ray_count;
} film_pixel;

/* What is seen through the centre of a pixel. */
typedef struct survey_pixel {
    float distance;
    scb_u32 placement; /* SCB_NONE: nothing. */
    scb_u32 triangle;
    scb_u32 steps; /* Nodes and leaves visited. */
} survey_pixel;

#endif
