/* The kernel of fields.cl, for scenes that need residuals. */
#define SCB_ANCHORS
#include "batches/fields.cl"
