/* What the writers of all formats share. */
#ifndef SCB_EXPORT_JOB_H
#define SCB_EXPORT_JOB_H

#include "base/affine.h"
#include "base/error.h"
#include "io/material_slots.h"
#include "io/png.h"

#include <sceneblob/export.h>
#include <sceneblob/sceneblob.h>

typedef struct export_job {
    const scb_scene *scene;
    const char *path;
    scb_export_options options;
    uint32_t only_scene; /* Or SCB_NONE. */
    scb_error *err;
    scb_error *refusal; /* Under SCB_EXPORT_STRICT, the first warning. */

    uint32_t counts[SCB_TABLE_COUNT]; /* For the tables that 32-bit ids index. */
    const scb_scene_record *scenes;
    const scb_list *lists;
    const scb_instance *instances;
    const scb_transform *transforms;
    const scb_transform *transform_residuals; /* Or NULL. */
    const scb_mesh *meshes;
    const scb_group *groups;
    const float *positions;
    const float *position_residuals; /* Or NULL. */
    const uint32_t *triangles;
    const float *radii;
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

static inline scb_affine export_transform(const export_job *job, size_t instance)
{
    const scb_transform *residuals = job->transform_residuals;
    return scb_join_transform(&job->transforms[instance], residuals ? residuals + instance : NULL);
}

static inline bool export_has_residuals(const export_job *job)
{
    return job->position_residuals || job->transform_residuals;
}

/* Whether a primitive of a round mesh is a sphere or a segment, and not the end of a curve. */
static inline bool export_has_primitive(const export_job *job, const scb_mesh *mesh, size_t vertex)
{
    return mesh->flags & SCB_MESH_SPHERES ||
           (vertex + 1 < mesh->vertex_count && !signbit(job->radii[mesh->first_triangle + vertex]));
}

/* The writers, each with a row in export.c. */
scb_status export_glb(const export_job *job);
scb_status export_obj(const export_job *job);

void export_warn(const export_job *job, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 2, 3)));

/* Fails if SCB_EXPORT_STRICT has met a warning. Ask before putting any file in place. */
scb_status export_check_strict(const export_job *job);

/* Commits the output, or discards it if `status` is a failure. Returns the outcome. */
scb_status export_finish(const export_job *job, scb_output *output, scb_status status);

typedef struct triangle_run {
    uint32_t first;
    uint32_t count;
    uint32_t material;
} triangle_run;

/* The next run of a mesh's triangles that share a material, under an override or SCB_NONE. Past
 * the last run the count is 0. *next starts at 0. */
triangle_run export_run(const export_job *job, const scb_mesh *mesh, uint32_t override,
                        uint32_t *next);

/* Into 0 to 1, with NaN as 0. */
static inline float export_clamp(float value)
{
    return value > 0 ? fminf(value, 1) : 0;
}

/* The nearest float32, or 0 if that is not finite. */
static inline float export_finite(double value)
{
    return isfinite((float)value) ? (float)value : 0;
}

/* A material with its parameters. */
typedef struct export_material {
    scb_material record; /* Its `textures` are also the first of those below. */
    float parameters[SCB_PARAMETER_COUNT][3];
    uint32_t textures[MATERIAL_SLOT_COUNT];
} export_material;

/* SCB_NONE gives the look of a triangle that has no material. */
export_material export_get_material(const export_job *job, uint32_t id);

/* images.c. Neither glTF nor MTL says how an image is encoded: its map's slot implies sRGB or
 * linear. So each image may give two files, one for each. */

static inline size_t export_png_count(const export_job *job)
{
    return 2 * (size_t)job->counts[SCB_TABLE_IMAGES];
}

/* Which of those files a texture uses in a slot. */
size_t export_png_of(const export_job *job, uint32_t texture, uint32_t slot);
/* Encodes the files of the slots whose bit is in `slots`; the others stay empty. Free *out also
 * after a failure. */
scb_status export_encode_pngs(const export_job *job, uint64_t slots, scb_png **out);
void export_free_pngs(const export_job *job, scb_png *pngs);

#endif
