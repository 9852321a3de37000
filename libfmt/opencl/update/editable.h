/* A loaded scene that has its own copy of the file. */
#ifndef SCB_OPENCL_UPDATE_EDITABLE_H
#define SCB_OPENCL_UPDATE_EDITABLE_H

#include "opencl/update/change.h"

typedef struct scb_cl_editable {
    bool has_plain_texels;  /* Each image is RGBA, and shares no texel. */
    bool is_mask_in_file[]; /* For each material. */
} scb_cl_editable;

/* Overwrites rows of a table, on the device and in the copy. */
scb_status scb_overwrite_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                              const void *rows, uint64_t count, scb_error *err);

#endif
