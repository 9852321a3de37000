/* What the GLB and OBJ writers share. The first failure is kept in the job's `status`. */
#ifndef SCB_EXPORT_EXPORT_H
#define SCB_EXPORT_EXPORT_H

#include "base/affine.h"
#include "base/array.h"
#include "base/text.h"
#include "cli.h"

#include <sceneblob/file.h>
#include <sceneblob/sceneblob.h>

typedef struct export_job {
    const scb_scene *scene;
    const char *path;
    uint32_t only_scene; /* Or SCB_NONE. */
    uint32_t thread_count;
    scb_status status;
    scb_error *err;

    uint32_t counts[SCB_TABLE_COUNT]; /* For the tables that 32-bit ids index. */
    const scb_scene_record *scenes;
    const scb_list *lists;
    const scb_instance *instances;
    const scb_transform *transforms;
    const scb_mesh *meshes;
    const scb_group *groups;
    const float *positions;
    const uint32_t *triangles;
    const float *normals;
    const float *tangents;
    const float *uvs;
    const float *colours;
    const scb_material *materials;
    const scb_texture *textures;
    const scb_image *images;
    const uint32_t *texels;
    const scb_camera *cameras;
    const scb_light *lights;
} export_job;

void export_glb(export_job *job);
void export_obj(export_job *job);

/* job.c. The calls that give a bool give false after any failure. */

export_job export_start(const scb_scene *scene, scb_error *err);
bool export_fail(export_job *job, scb_status status, const char *format, ...) CLI_PRINTF(3);
/* Takes the result of a call that filled the job's error. */
bool export_check(export_job *job, scb_status status);

static inline bool export_ok(const export_job *job)
{
    return job->status == SCB_OK;
}

/* Fails for lack of memory unless `allocated`. */
static inline bool export_need(export_job *job, bool allocated)
{
    if (!allocated)
        export_fail(job, SCB_ERR_MEMORY, "out of memory");
    return allocated && export_ok(job);
}

typedef struct triangle_run {
    uint32_t first;
    uint32_t count;
    uint32_t material;
} triangle_run;

/* A mesh's triangles by material, under an override or SCB_NONE. Each run starts where the last
 * ended; past the end the count is 0. `next` starts at 0. */
triangle_run export_run(const export_job *job, const scb_mesh *mesh, uint32_t override,
                        uint32_t *next);

float export_linear_to_srgb(float value);
/* Into 0 to 1, with NaN as 0. */
float export_clamp(float value);

/* png.c */

typedef SCB_ARRAY(uint8_t) png_file;

/* Encodes each image that a material uses, in parallel. Gives an element for each image, empty
 * for the unused, or NULL on failure. */
png_file *export_encode_images(export_job *job);
void export_free_images(const export_job *job, png_file *files);

/* decimal.c. Each returns the end of what it wrote, and may change DECIMAL_MAX_BYTES bytes. */

#define DECIMAL_MAX_BYTES 32

/* As "%.*g" does, for up to 17 digits. */
char *decimal_write(char *out, double value, int digits);
/* Enough digits to give the value back, as float32 if it is one and else as float64. */
char *decimal_write_exact(char *out, double value);
char *decimal_write_integer(char *out, uint64_t value);

#endif
