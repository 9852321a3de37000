/* The device library. All coordinates on the device are relative to the scene's origin. */
#ifndef SCB_SCENEBLOB_CL
#define SCB_SCENEBLOB_CL

#include "sceneblob/closest.cl"
#include "sceneblob/inside.cl"
#include "sceneblob/shading.cl"
#include "sceneblob/trace.cl"

#endif
