/* What loading needs of the code that changes a loaded scene. */
#ifndef SCB_OPENCL_UPDATE_UPDATE_H
#define SCB_OPENCL_UPDATE_UPDATE_H

#include "opencl/core/loaded.h"

/* Swaps gpu->scene for a copy that edits may overwrite, as the SCB_CL_LOAD_* `flags` ask. */
scb_status scb_cl_make_editable(scb_cl_scene *gpu, uint32_t flags, scb_error *err);

scb_status scb_cl_reserve_motion(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                 const scb_cl_room *room, scb_error *err);
/* Fills in the directory's addresses, once the regions exist. */
void scb_cl_place_motion(scb_cl_scene *gpu);
void scb_cl_release_motion(scb_cl_scene *gpu);

/* Builds the tree for an animated scene's stored pose, if it gets one. These two follow those for
 * motion, and sending releases the host's copy. */
scb_status scb_cl_reserve_baked(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                scb_error *err);
scb_status scb_cl_send_baked(scb_cl_scene *gpu, scb_error *err);
void scb_cl_release_baked(scb_cl_scene *gpu);

void scb_cl_release_pose(scb_cl_scene *gpu);

#endif
