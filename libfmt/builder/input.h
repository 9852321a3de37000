/* From a caller's description of an instance to its record. */
#ifndef SCB_BUILDER_INPUT_H
#define SCB_BUILDER_INPUT_H

#include <sceneblob/builder.h>

/* Keeps any unknown flags, for the caller to refuse. */
static inline scb_instance scb_input_instance(const scb_instance_input *input)
{
    enum {
        INPUT_FLAGS = SCB_INPUT_TRANSFORM | SCB_INPUT_MASK | SCB_INPUT_USER_ID | SCB_INPUT_MATERIAL
    };
    uint32_t flags = input->flags;
    return (scb_instance){.target = input->target,
                          .flags = flags & ~(uint32_t)INPUT_FLAGS,
                          .mask = flags & SCB_INPUT_MASK ? input->mask : SCB_MASK_ALL,
                          .user_id = flags & SCB_INPUT_USER_ID ? input->user_id : SCB_NONE,
                          .material = flags & SCB_INPUT_MATERIAL ? input->material : SCB_NONE};
}

#endif
