/* The kernels of motion.cl, for transforms with residuals. */
#define SCB_ANCHORS
#define SCB_FAR_MOTION
#include "building/motion.cl"
