/* The calls that a renderer needs beyond traversal. Positions are relative to the scene's origin.
 */
#ifndef SCB_SHADING_CL
#define SCB_SHADING_CL

#include "shading/camera.cl"
#include "shading/light.cl"
#include "shading/material.cl"

#endif
