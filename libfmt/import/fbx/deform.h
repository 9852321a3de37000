/* The skin and blend shapes of a mesh, by the file's vertices. */
#ifndef SCB_IMPORT_FBX_DEFORM_H
#define SCB_IMPORT_FBX_DEFORM_H

#include "import/fbx/fbx.h"

scb_status fbx_read_skin(fbx_reader *r, fbx_mesh *mesh);
scb_status fbx_apply_skin(fbx_reader *r, fbx_mesh *mesh);

scb_status fbx_apply_shapes(fbx_reader *r, fbx_mesh *mesh);
/* A target's weight when its channel is at `percent`. */
double fbx_target_weight(const fbx_reader *r, const fbx_target *target, double percent);
/* Sets the arrays of `out`. */
scb_status fbx_spread_target(fbx_reader *r, fbx_mesh *mesh, const fbx_target *target,
                             scb_morph_target_input *out);

#endif
