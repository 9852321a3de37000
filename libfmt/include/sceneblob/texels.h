/* Texels on the host: any SCB_TEXELS_* format to and from RGBA. An image's largest level is at row
 * `first_word` of SCB_TABLE_TEXELS, and each smaller one follows the one before. */
#ifndef SCB_TEXELS_H
#define SCB_TEXELS_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The one of SCB_TEXELS_RGBA8_SRGB, _RGBA8_LINEAR and _RGBA32F that holds a format's values.
 * SCB_NONE if the format is unknown. */
SCB_API uint32_t scb_plain_format(uint32_t format);

/* A multiple of 4. 0 if the format is unknown, or a side is longer than 65536. */
SCB_API uint64_t scb_level_bytes(uint32_t format, uint32_t width, uint32_t height);

/* Both turn one level between `format` and its plain format, in packed rows from the top. Nothing
 * needs alignment. A `thread_count` of 0 is one for each core. Encoding drops the channels that
 * the format lacks, and takes grey from red. */
SCB_API scb_status scb_decode_texels(uint32_t format, uint32_t width, uint32_t height,
                                     const void *texels, void *out_plain, uint32_t thread_count,
                                     scb_error *err);
SCB_API scb_status scb_encode_texels(uint32_t format, uint32_t width, uint32_t height,
                                     const void *plain, void *out_texels, uint32_t thread_count,
                                     scb_error *err);

/* The mean RGBA of one level, in linear light. A value that is negative or not finite counts as 0.
 */
SCB_API scb_status scb_mean_texel(uint32_t format, uint32_t width, uint32_t height,
                                  const void *texels, double out_mean[4], scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
