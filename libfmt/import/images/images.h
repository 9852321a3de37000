/* Images for the readers. Ask for all of them first, then add the materials that use them: a
 * call that needs a result decodes what is pending, in parallel. An image that is
 * missing, damaged or too large is a warning, and its material keeps its factors. */
#ifndef SCB_IMPORT_IMAGES_IMAGES_H
#define SCB_IMPORT_IMAGES_IMAGES_H

#include "import/import.h"

#include <stdbool.h>

#define IMAGE_MAX_SIDE 32768U
#define IMAGE_MAX_TEXELS (1U << 28)
#define IMAGE_MAX_TOTAL_TEXELS ((uint64_t)1 << 34)

typedef struct image_set image_set;

/* An image file, known by its contents. Zeroed: absent. A path with <UDIM> or <UVTILE> in it stands
 * for all its tiles, which become one image. */
typedef struct image_source {
    const char *path;  /* As the scene file wrote it. With `bytes`, only a name. Copied. */
    const char *from;  /* The file that named it; NULL: the input. Copied. */
    const void *bytes; /* Borrowed until images_destroy, or NULL to read `path`. */
    size_t size_bytes;
    const struct image_source *tiles; /* For a reader that finds the tiles itself. */
    uint32_t tile_count;
    uint32_t udim;   /* Of such a tile. */
    bool is_dropped; /* The reader cannot place it, so only its mean is kept. */
} image_source;

/* How to understand 8- and 16-bit texels. HDR and PFM are always linear floats. */
typedef enum image_space {
    IMAGE_SRGB,
    IMAGE_LINEAR,
    IMAGE_BUMP /* A normal map is kept; a grey image is a height field, and becomes one. */
} image_space;

typedef enum image_part {
    IMAGE_RED,
    IMAGE_GREEN,
    IMAGE_BLUE,
    IMAGE_ALPHA,
    IMAGE_GREY,   /* The mean of red, green and blue. */
    IMAGE_OPACITY /* Alpha if any texel is transparent, else grey. */
} image_part;

/* One channel taken from another image, which is resampled if the sizes differ. */
typedef struct image_channel {
    image_source source;
    image_part part;
    float invert; /* If not 0, the channel is 1 - invert * part. */
} image_channel;

enum { IMAGE_CONSTANT_COUNT = 12 };

/* Changes `texel`, given the texel of a second image at the same place. Both are linear RGBA. */
typedef void image_formula(float texel[4], const float second[4], const float *constants);

/* A last step for each texel. An image that is absent counts as white. */
typedef struct image_conversion {
    image_formula *formula; /* Or NULL. */
    image_source second;
    bool is_srgb[2]; /* Whether the bytes of the first and the second image are. */
    float constants[IMAGE_CONSTANT_COUNT];
} image_conversion;

/* `source`, or white without one, with red, green, blue and alpha replaced where `channels` have
 * a source. Sources that fail are left out; if all do, there is no image. */
typedef struct image_request {
    image_source source;
    image_space space;
    image_channel channels[4];
    image_conversion conversion; /* With one, `space` is that of the result. */
} image_request;

/* Stands for a request. 0 is no image. */
typedef uint32_t image_ticket;

/* An image that was read but is not stored, as under --no-textures. Treat it as present: adding the
 * material multiplies its mean into the factor. */
#define IMAGE_MEAN_ONLY (SCB_NONE - 1)

typedef struct image_result {
    double mean[4];   /* For IMAGE_MEAN_ONLY. */
    uint32_t image;   /* The builder's id, SCB_NONE or IMAGE_MEAN_ONLY. */
    bool transparent; /* Some alpha is below 1. */
    bool binary;      /* Nearly every alpha is close to 0 or 1, as in a cut-out. */
} image_result;

/* One texture slot of a material. Zeroed: empty. */
typedef struct image_map {
    image_ticket ticket;
    scb_texture texture; /* From scb_default_texture; its `image` is ignored. */
} image_map;

scb_status images_create(import_context *context, image_set **out);
void images_destroy(image_set *set);

/* Whether the file is there and has a header that is understood. If not, it gets its warning. */
scb_status images_can_read(image_set *set, const image_source *given, bool *out);

/* Equal requests get one ticket. */
scb_status images_request(image_set *set, const image_request *request, image_ticket *out);

scb_status images_get(image_set *set, image_ticket ticket, image_result *out);

/* Decodes one image for the caller: linear RGBA in rows from the top, to free(). Integer texels
 * are taken as sRGB. *rgba is NULL if the image cannot be read. */
scb_status images_read_linear(image_set *set, const image_source *given, float **rgba,
                              uint32_t *width, uint32_t *height);

/* Gives a light such texels as its image, or under --no-textures their mean. `rgba` may be NULL. */
scb_status images_add_environment(image_set *set, const char *name, const float *rgba,
                                  uint32_t width, uint32_t height, scb_light *light);

/* Gives the builder's id of a map's texture, or SCB_NONE if it has no image. */
scb_status images_add_texture(image_set *set, const image_map *map, uint32_t *out_id);

/* Sets a material's `textures`, and multiplies its factors by the means of images that are not
 * kept. */
scb_status images_apply_maps(image_set *set, const image_map maps[SCB_MAP_COUNT],
                             scb_material *material);

/* For a material with no parameters (see import/material.h):
 * scb_builder_add_material with `textures` made from those of `maps` that have an image. */
scb_status images_add_material(image_set *set, const char *name, const scb_material *material,
                               const image_map maps[SCB_MAP_COUNT], uint32_t *out_id);

#endif
