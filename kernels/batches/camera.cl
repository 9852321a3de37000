/* The kernels of rays.cl, making their rays from a camera. */
#define SCB_CAMERA_ROWS
#include "batches/rays.cl"
