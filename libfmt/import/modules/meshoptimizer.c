#include "import/module.h"
#include "import/modules/meshoptimizer_module.h"

#include <meshoptimizer.h>

MODULE_EXPORT const meshoptimizer_functions meshoptimizer_module = {
    {meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence},
    {NULL, meshopt_decodeFilterOct, meshopt_decodeFilterQuat, meshopt_decodeFilterExp}};
