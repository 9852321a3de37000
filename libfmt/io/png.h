/* The PNG writer. */
#ifndef SCB_IO_PNG_H
#define SCB_IO_PNG_H

#include "base/array.h"

#include <sceneblob/status.h>

typedef SCB_ARRAY(uint8_t) scb_png;

/* Rows from the top, of 3 or 4 bytes per pixel. An opaque alpha channel is left out. */
typedef struct scb_png_pixels {
    const uint8_t *bytes;
    uint32_t width;
    uint32_t height;
    uint32_t channel_count;
} scb_png_pixels;

/* Appends the file to *out, whose items are to be freed also after a failure. */
scb_status scb_encode_png(const scb_png_pixels *pixels, scb_png *out, scb_error *err);

#endif
