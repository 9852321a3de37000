/* The calls that a renderer needs beyond traversal. Positions are relative to the scene's origin.
 */
#ifndef SCB_SHADING_CL
#define SCB_SHADING_CL

#include "camera.cl"
#include "light.cl"
#include "material.cl"

#endif
