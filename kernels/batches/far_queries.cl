/* The kernels of queries.cl, for rows with residuals. */
#define SCB_ANCHORS
#define SCB_FAR_ROWS
#include "batches/queries.cl"
