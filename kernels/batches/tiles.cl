/* The pixels of a camera batch: their order, and their rays. */
#ifndef SCB_BATCHES_TILES_CL
#define SCB_BATCHES_TILES_CL

#include "records/batches.h"
#include "shading/camera.cl"

enum { SCB_TILE_HEIGHT = 4 };

/* The pixel that is traced as number `index`. Bands of a few lines are taken column by column, so
 * that any run of rays is a tile, and no picture needs padding. */
SCB_INLINE uint scb_tiled_pixel(const scb_picture *picture, uint index)
{
    uint top = index / picture->width / SCB_TILE_HEIGHT * SCB_TILE_HEIGHT;
    uint in_band = index - top * picture->width;
    uint band_height = picture->height - top;
    uint x = band_height >= SCB_TILE_HEIGHT ? in_band / SCB_TILE_HEIGHT : in_band / band_height;
    uint y = top + in_band - x * min(band_height, (uint)SCB_TILE_HEIGHT);
    return y * picture->width + x;
}

/* `samples` is that of scb_cl_view. */
SCB_INLINE scb_ray scb_pixel_ray(const scb_picture *picture, const scb_camera_frame *frame,
                                 global const float4 *samples, uint pixel)
{
    float4 sample = samples ? samples[pixel] : (float4)(0.5f, 0.5f, 0, 0);
    float2 size = (float2)(picture->width, picture->height);
    float2 corner = (float2)(pixel % picture->width, pixel / picture->width);
    float2 per_pixel = (float2)(scb_reciprocal(size.x), scb_reciprocal(size.y));
    return scb_frame_ray(&picture->camera, frame, &picture->lens, (corner + sample.xy) * per_pixel,
                         size.x * per_pixel.y, sample.zw);
}

#endif
