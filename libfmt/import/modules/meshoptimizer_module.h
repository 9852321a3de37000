/* The decoders behind EXT_meshopt_compression. */
#ifndef SCB_IMPORT_MODULES_MESHOPTIMIZER_MODULE_H
#define SCB_IMPORT_MODULES_MESHOPTIMIZER_MODULE_H

#include <stddef.h>

/* Returns 0 on success. The library asserts that `count` and `stride` suit the mode. */
typedef int meshopt_decoder(void *out, size_t count, size_t stride, const unsigned char *bytes,
                            size_t size_bytes);
typedef void meshopt_filter(void *values, size_t count, size_t stride);

enum { MESHOPT_ATTRIBUTES, MESHOPT_TRIANGLES, MESHOPT_INDICES, MESHOPT_MODE_COUNT };
enum {
    MESHOPT_NONE,
    MESHOPT_OCTAHEDRAL,
    MESHOPT_QUATERNION,
    MESHOPT_EXPONENTIAL,
    MESHOPT_FILTER_COUNT
};

typedef struct meshoptimizer_functions {
    meshopt_decoder *decoders[MESHOPT_MODE_COUNT];
    meshopt_filter *filters[MESHOPT_FILTER_COUNT];
} meshoptimizer_functions;

#endif
