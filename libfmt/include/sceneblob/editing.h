/* Changing the materials, textures, cameras, lights and texels of a loaded scene, and saving a
 * scene that has changed. The rules at the top of motion.h hold for these calls too.
 *
 * Editing needs SCB_CL_LOAD_EDITABLE. The loaded scene then has its own copy of the file, and
 * scb_cl_get_scene shows the edits: read a record there, change it, and set it. */
#ifndef SCB_EDITING_H
#define SCB_EDITING_H

#include <sceneblob/motion.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each replaces a row of its table, all but the name. A `to_scene` is relative to the scene's
 * origin, and is that of the stored pose. Only a material that is an alpha mask in the file can be
 * one. */
SCB_API scb_status scb_cl_set_material(scb_cl_scene *gpu, uint32_t row,
                                       const scb_material *material, scb_error *err);
SCB_API scb_status scb_cl_set_texture(scb_cl_scene *gpu, uint32_t row, const scb_texture *texture,
                                      scb_error *err);
SCB_API scb_status scb_cl_set_camera(scb_cl_scene *gpu, uint32_t row, const scb_camera *camera,
                                     scb_error *err);
SCB_API scb_status scb_cl_set_light(scb_cl_scene *gpu, uint32_t row, const scb_light *light,
                                    scb_error *err);

/* Sets fields of a row of one of those four tables by name, as the builder does. A lens, or a
 * parameter of scb_describe_parameter, can change only where the file has one. */
SCB_API scb_status scb_cl_set_parameters(scb_cl_scene *gpu, uint32_t table, uint32_t row,
                                         const scb_parameters *parameters, scb_error *err);

/* A rectangle of an image's largest level. */
typedef struct scb_cl_texels {
    uint32_t image;
    uint32_t format; /* Must be the image's, as scb_cl_get_scene has it. */
    uint32_t x;
    uint32_t y; /* From the top. */
    uint32_t width;
    uint32_t height;
    const void *texels; /* Packed rows from the top. */
    uint64_t reserved;
    uint64_t spare[8];
} scb_cl_texels;

/* Also makes the smaller levels again. Needs SCB_CL_LOAD_EDITABLE_TEXELS. */
SCB_API scb_status scb_cl_set_texels(scb_cl_scene *gpu, const scb_cl_texels *texels,
                                     scb_error *err);

/* Builds a scene, to save or export, from the loaded one as it is now: with its moves, meshes,
 * edits and written tables. Ids and placement numbers of the file stay; a removed instance stays
 * with a mask of 0. Any load will do. Close *out with scb_close. */
SCB_API scb_status scb_cl_snapshot(scb_cl_scene *gpu, const scb_build_options *options,
                                   scb_scene **out, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
