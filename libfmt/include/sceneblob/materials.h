/* What a scene has beside its frozen records: material parameters, lenses, variants and extras. */
#ifndef SCB_MATERIALS_H
#define SCB_MATERIALS_H

#include <sceneblob/builder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add members at the end. */
typedef struct scb_parameter_info {
    const char *name;         /* For scb_builder_add_material_with: "sheen_colour". */
    const char *texture_name; /* Likewise: "sheen_colour_texture". */
    const char *channels;     /* Those that its texture gives; empty if it can have none. */
    uint32_t count;           /* Of its values. */
    float default_value[3];
} scb_parameter_info;

/* Describes an SCB_PARAMETER_*. NULL from SCB_PARAMETER_COUNT on. */
SCB_API const scb_parameter_info *scb_describe_parameter(uint32_t parameter);

/* Gives the default, with no texture, if the material does not have the parameter. */
SCB_API scb_status scb_get_material_parameter(const scb_scene *scene, uint32_t material,
                                              uint32_t parameter, scb_material_parameter *out,
                                              scb_error *err);

/* Gives zeros for a centred pinhole. scb_builder_add_camera_with sets the members by name. */
SCB_API scb_status scb_get_lens(const scb_scene *scene, uint32_t camera, scb_lens *out,
                                scb_error *err);

/* The JSON text that goes with a row of an SCB_TABLE_*, or with row 0 of an SCB_EXTRAS_OF_*.
 * NULL if there is none. Valid until scb_close. It is as untrusted as the file. */
SCB_API const char *scb_get_extras(const scb_scene *scene, uint32_t table, uint32_t row);

/* Attaches JSON text to a list, instance, mesh, material, texture, image or variant that was added,
 * or to the file, in place of any that it had. A scene's extras are its root list's. A camera or
 * light has no id yet: `row` must be SCB_NONE, which stands for the one that was added last. */
SCB_API scb_status scb_builder_set_extras(scb_builder *builder, uint32_t table, uint32_t row,
                                          const char *json, scb_error *err);

/* The materials must have been added, and none may be replaced twice. */
SCB_API scb_status scb_builder_add_variant(scb_builder *builder, const char *name,
                                           const scb_replacement *replacements, uint32_t count,
                                           uint32_t *out_id, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
