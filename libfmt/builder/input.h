/* From a caller's description of an instance, material, texture, camera or light to its record. */
#ifndef SCB_BUILDER_INPUT_H
#define SCB_BUILDER_INPUT_H

#include "base/affine.h"
#include "base/error.h"
#include "container/tables.h"

#include <sceneblob/builder.h>

#include <string.h>

/* scb_complete_record (builder/state.h) against any tables, and without storing the name. */
scb_status scb_check_record(const scb_tables *tables, uint32_t table, const char *what,
                            const char *name, const scb_parameters *parameters, void *record,
                            void *side, scb_error *err);

/* Returns what is wrong with the input, or NULL. */
static inline const char *scb_read_instance_fields(const scb_instance_input *input,
                                                   scb_instance *out, scb_affine *map)
{
    enum {
        STORED_FLAGS = SCB_INSTANCE_OF_LIST | SCB_INSTANCE_MOVABLE,
        INPUT_FLAGS = SCB_INPUT_TRANSFORM | SCB_INPUT_MASK | SCB_INPUT_USER_ID | SCB_INPUT_MATERIAL
    };
    uint32_t flags = input->flags;
    *out = (scb_instance){
        .target = input->target,
        .flags = flags & (input->target == SCB_NONE ? SCB_INSTANCE_MOVABLE : STORED_FLAGS),
        .mask = flags & SCB_INPUT_MASK || input->mask ? input->mask : SCB_MASK_ALL,
        .user_id = flags & SCB_INPUT_USER_ID ? input->user_id : SCB_NONE,
        .material = flags & SCB_INPUT_MATERIAL ? input->material : SCB_NONE};
    memcpy(map, input->transform, sizeof *map);
    if (flags & ~(uint32_t)(STORED_FLAGS | INPUT_FLAGS) || input->reserved)
        return "has unknown flags, or a `reserved` that is not zero";
    if (input->user_id && input->user_id != out->user_id)
        return "has a user id without SCB_INPUT_USER_ID";
    if (input->material && input->material != out->material)
        return "has a material without SCB_INPUT_MATERIAL";
    if (flags & SCB_INPUT_TRANSFORM || !scb_is_zero(map->rows[0]) || !scb_is_zero(map->rows[1]) ||
        !scb_is_zero(map->rows[2]))
        return NULL;
    /* A transform with nothing but its last column is meant as a translation. */
    *map = scb_translation(map->rows[0][3], map->rows[1][3], map->rows[2][3]);
    return NULL;
}

/* Checks all of input number `index` but whether its target and material exist. Gives its record,
 * with no name, and its transform. */
static inline scb_status scb_read_instance_input(const scb_instance_input *input, uint32_t index,
                                                 scb_instance *out, scb_affine *map, scb_error *err)
{
    const char *fault = scb_read_instance_fields(input, out, map);
    if (!fault && !scb_affine_fits(map))
        fault = "has a transform that is not finite in float32";
    if (fault)
        return scb_fail(err, SCB_ERR_ARGUMENT, "instance %u (\"%s\") %s", index,
                        input->name ? input->name : "", fault);
    return SCB_OK;
}

#endif
