/* Drawing a scene into memory with a path tracer. Part of libsceneblob-io. It runs on OpenCL, but
 * the caller needs none of OpenCL's headers. */
#ifndef SCB_RENDER_H
#define SCB_RENDER_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What to show. The comments say what scb_picture's `linear` then holds. */
enum {
    SCB_RENDER_PATH = 0,      /* Radiance, before exposure. */
    SCB_RENDER_COLOUR = 1,    /* Base colour. */
    SCB_RENDER_NORMALS = 2,   /* The mean shading normal, to which a miss adds 0. */
    SCB_RENDER_DEPTH = 3,     /* Distance along the ray; infinity for a miss. */
    SCB_RENDER_INSTANCES = 4, /* The colour of each placement. */
    SCB_RENDER_COST = 5       /* Nodes and leaves visited. */
};

/* AUTO: the studio's sky and sun if the scene has no light of its own. */
enum { SCB_LIGHTING_AUTO = 0, SCB_LIGHTING_SCENE = 1, SCB_LIGHTING_STUDIO = 2 };

enum {
    SCB_RENDER_EYE = 1, /* Each of the first four says that the field of that name is given. */
    SCB_RENDER_TARGET = 2,
    SCB_RENDER_EXPOSURE = 4,
    SCB_RENDER_BOUNCES = 8,
    /* Keeps the grain of fewer than 128 samples. Together with the next flag, it also keeps the
     * rare bright samples that are otherwise dimmed, so that the picture can serve as a reference.
     */
    SCB_RENDER_NO_DENOISE = 16,
    SCB_RENDER_LINEAR = 32, /* Also gives float pixels. */
    /* Poses the scene at `time`. A loaded scene stays in the last pose that was drawn. */
    SCB_RENDER_TIME = 64
};

#define SCB_RENDER_MAX_SIDE 8192U
#define SCB_RENDER_MAX_SAMPLES 0x100000U
#define SCB_RENDER_MAX_BOUNCES 256U
#define SCB_RENDER_MAX_STOPS 100

/* Pixels are red, green and blue, in rows from the top with no padding. */
typedef struct scb_picture {
    uint32_t width;
    uint32_t height;
    uint8_t *srgb;
    float *linear; /* NULL without SCB_RENDER_LINEAR. */

    /* What was used, and what it took. */
    uint32_t samples;
    uint32_t lighting; /* SCB_LIGHTING_SCENE or SCB_LIGHTING_STUDIO. */
    double exposure_stops;
    uint64_t ray_count;    /* Shadow rays count. */
    double device_seconds; /* By device events; 0 on a queue without profiling. */
    char device[128];
    uint64_t spare[16];
} scb_picture;

/* Receives each picture of a sequence, until it returns. A failure ends the sequence. */
typedef scb_status scb_frame_fn(void *user, uint32_t index, const scb_picture *picture,
                                scb_error *err);

/* NULL and {0} select the defaults. Lighting, bounces, exposure and denoising are for
 * SCB_RENDER_PATH only, and samples for the first three modes. */
typedef struct scb_render_options {
    uint32_t flags;
    uint32_t mode;
    uint32_t lighting;
    uint32_t width;        /* 0: 800. Without a height, the longer side. */
    uint32_t height;       /* 0: by the camera's shape, else 4:3. */
    uint32_t samples;      /* Per pixel. 0: what suits the device. */
    uint32_t bounces;      /* Without its flag, 12. */
    uint32_t thread_count; /* For the work on the host. 0: one for each core. */
    const char *device;    /* "cpu", "gpu" or a position. NULL: the best GPU, else a CPU. */
    const char *scene;     /* A name or a position. NULL: the default scene. */
    /* A name, a position, or "auto" for a view that is chosen for you. NULL: the scene's first
     * camera if it sees anything and neither eye nor target is given, else as "auto". */
    const char *camera;
    double eye[3]; /* In the source's coordinates, as is the target. */
    double target[3];
    double up[3];          /* Zero: the scene's up axis, else its camera's, else +y. */
    double fov_degrees;    /* Vertical. 0: the camera's. */
    double exposure_stops; /* Radiance is multiplied by 2 ^ this. Without its flag, metered. */
    scb_warning_fn *warning;
    scb_progress_fn *progress;
    void *user;
    scb_interrupt_fn *interrupt; /* Asked before each wave of paths. Or NULL. */

    /* The rest needs SCB_RENDER_TIME. The first two are as in scb_pose. */
    double time;
    const char *animation;
    double shutter_seconds; /* The samples are spread over this long from a picture's time. */
    /* A sequence keeps the exposure of its first picture, and any view that was chosen for you. The
     * call's own picture is the last. */
    uint64_t frame_count; /* 0: one picture, and no call of `frame`. */
    double frame_seconds; /* From one picture to the next. */
    scb_frame_fn *frame;
    uint64_t spare[9];
} scb_render_options;

/* Opens a device, loads the scene and draws it. On failure *out is zeroed. */
SCB_API scb_status scb_render(const scb_scene *scene, const scb_render_options *options,
                              scb_picture *out, scb_error *err);

/* The same for a loaded scene (opencl.h), as it is now, on its queue. The scene keeps the
 * kernels for later calls. The options' `device` and
 * `scene` must be NULL. */
struct scb_cl_scene;
SCB_API scb_status scb_cl_render(struct scb_cl_scene *gpu, const scb_render_options *options,
                                 scb_picture *out, scb_error *err);

/* Writes the float pixels to a path that ends in .exr or .pfm, else the 8-bit ones as PNG. The file
 * appears whole or not at all. */
SCB_API scb_status scb_save_picture(const scb_picture *picture, const char *path, scb_error *err);

/* Frees the pixels and zeroes *picture; harmless if it is zero already. */
SCB_API void scb_free_picture(scb_picture *picture);

#ifdef __cplusplus
}
#endif
#endif
