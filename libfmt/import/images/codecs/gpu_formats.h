/* What DDS and KTX2 share: levels of blocks or texels, laid out as a GPU takes them. */
#ifndef SCB_IMPORT_IMAGES_CODECS_GPU_FORMATS_H
#define SCB_IMPORT_IMAGES_CODECS_GPU_FORMATS_H

#include "import/images/codecs/codec.h"

typedef struct gpu_levels {
    uint32_t format; /* An SCB_TEXELS_* that is not sRGB, since a texture's use decides that. */
    bool is_signed;  /* BC4 and BC5 only. */
    uint32_t count;
    uint64_t offset; /* In the file. */
} gpu_levels;

/* The caller has checked the size. */
static inline uint32_t image_word(const image_decoding *job, size_t offset)
{
    uint32_t word;
    memcpy(&word, job->bytes + offset, sizeof word);
    return word;
}

/* Does the rest of an image_decoder's work, and notes blocks that may be stored as they are. */
scb_status image_decode_levels(image_decoding *job, uint32_t width, uint32_t height,
                               gpu_levels levels);

#endif
