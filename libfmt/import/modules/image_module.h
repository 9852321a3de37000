/* What the modules of image formats offer: openexr, tiff and webp. */
#ifndef SCB_IMPORT_MODULES_IMAGE_MODULE_H
#define SCB_IMPORT_MODULES_IMAGE_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct module_image {
    const uint8_t *bytes;
    size_t size_bytes;
    uint64_t max_texel_count; /* For a tile or a window, too. */
    int64_t width;
    int64_t height;
    bool is_float;
    void *texels; /* RGBA in bytes or floats, rows from the top. */
    bool is_out_of_memory;
    char fault[160];
} module_image;

/* Without `texels`, `read` sets the size and type. Called again with them, it fills them. */
typedef struct image_functions {
    bool (*read)(module_image *image);
} image_functions;

#endif
