/* The device library. All coordinates on the device are relative to the scene's origin. */
#ifndef SCB_SCENEBLOB_CL
#define SCB_SCENEBLOB_CL

#include "queries/closest.cl"
#include "queries/inside.cl"
#include "queries/intersect.cl"
#include "queries/queue.cl"
#include "queries/signed_distance.cl"
#include "shading/all_lights.cl"
#include "shading/bsdf.cl"
#include "shading/camera.cl"

#endif
