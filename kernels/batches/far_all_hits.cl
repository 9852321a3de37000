/* The kernels of all_hits.cl, for rows with residuals. */
#define SCB_ANCHORS
#define SCB_FAR_ROWS
#include "batches/all_hits.cl"
