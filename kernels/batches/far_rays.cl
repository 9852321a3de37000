/* The kernels of rays.cl, for rows with residuals. */
#define SCB_ANCHORS
#define SCB_FAR_ROWS
#include "batches/rays.cl"
