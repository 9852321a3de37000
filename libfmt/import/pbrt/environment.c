/* The image of an infinite light: pbrt-v3's is equirectangular like ours, and pbrt-v4's is a
 * square that is resampled. */
#include "import/pbrt/appearance.h"

#include "base/parallel.h"

#include <float.h>
#include <math.h>

const scb_affine pbrt_environment_axes = {{{0, 0, 1, 0}, {-1, 0, 0, 0}, {0, 1, 0, 0}}};

typedef struct picture {
    float *rgba;
    uint32_t width;
    uint32_t height;
} picture;

/* Beyond an edge of the octahedral square lies the same edge, running the other way. */
static const float *folded_texel(const picture *square, int x, int y)
{
    int last = (int)square->width - 1;
    if (x < 0 || x > last) {
        x = x < 0 ? 0 : last;
        y = last - y;
    }
    if (y < 0 || y > last) {
        y = y < 0 ? 0 : last;
        x = last - x;
    }
    return square->rgba + 4 * ((size_t)y * square->width + (size_t)x);
}

/* Clarberg's equal-area mapping (Journal of Graphics Tools 13(3), 2008). `turn` runs from 0 to 1
 * around the pole, starting at +x. */
static void sample_square(const picture *square, double z, double turn, float out[4])
{
    double radius = sqrt(1 - fabs(z));
    double from_x_axis = 1 - fabs(fmod(4 * turn, 2) - 1);
    double across = radius * (1 - from_x_axis);
    double down = radius * from_x_axis;
    double u = (z < 0 ? 1 - down : across) * (turn < 0.25 || turn > 0.75 ? 1 : -1);
    double v = (z < 0 ? 1 - across : down) * (turn < 0.5 ? 1 : -1);
    double x = (u + 1) / 2 * square->width - 0.5;
    double y = (v + 1) / 2 * square->width - 0.5;
    int left = (int)floor(x);
    int top = (int)floor(y);
    double sum[3] = {0};
    for (int corner = 0; corner < 4; corner++) {
        int column = left + corner % 2;
        int row = top + corner / 2;
        const float *texel = folded_texel(square, column, row);
        for (int i = 0; i < 3; i++)
            sum[i] += (1 - fabs(x - column)) * (1 - fabs(y - row)) * texel[i];
    }
    for (int i = 0; i < 3; i++)
        out[i] = (float)sum[i];
    out[3] = 1;
}

static scb_status unfold_rows(void *square_and_flat, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const picture *square = square_and_flat;
    const picture *flat = square + 1;
    for (size_t y = first; y < end; y++) {
        double z = cos(M_PI * ((double)y + 0.5) / flat->height);
        for (size_t x = 0; x < flat->width; x++)
            sample_square(square, z, ((double)x + 0.5) / flat->width,
                          flat->rgba + 4 * (y * flat->width + x));
    }
    return SCB_OK;
}

static bool unfold(picture *image, uint32_t thread_count)
{
    picture flat = {.width = 2 * image->width, .height = image->width};
    flat.rgba = scb_allocate((size_t)flat.width * flat.height, 4 * sizeof(float));
    if (!flat.rgba)
        return false;
    scb_parallel_for(unfold_rows, (picture[]){*image, flat}, flat.height, 16, thread_count, NULL);
    free(image->rgba);
    *image = flat;
    return true;
}

/* On a surface that faces the pole. */
static double illuminance(const picture *image)
{
    double sum = 0;
    for (size_t y = 0; y < (image->height + 1) / 2; y++) {
        double weight = sin(2 * M_PI * ((double)y + 0.5) / image->height) / 2;
        for (size_t x = 0; x < image->width; x++) {
            const float *rgb = image->rgba + 4 * (y * image->width + x);
            sum += weight * (0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2]);
        }
    }
    return sum * 2 * M_PI * M_PI / image->width / image->height;
}

scb_status pbrt_describe_environment(pbrt_reader *reader, const pbrt_parameters *list,
                                     scb_light *light)
{
    import_context *context = reader->context;
    light->kind = SCB_LIGHT_ENVIRONMENT;
    light->intensity = pbrt_emission(reader, list, "L", light->colour);
    const char *square_path = pbrt_string(list, "filename", NULL);
    image_source source = {.path = pbrt_string(list, "mapname", square_path)};
    picture image = {0};
    if (source.path)
        SCB_TRY(
            images_read_linear(reader->images, &source, &image.rgba, &image.width, &image.height));
    if (image.rgba && source.path == square_path && image.width == image.height &&
        !unfold(&image, context->options.thread_count)) {
        free(image.rgba);
        return import_fail_memory(context);
    }

    double wanted = pbrt_number(list, "illuminance", 0);
    double present = image.rgba && wanted > 0 ? illuminance(&image) : M_PI;
    if (wanted > 0 && present > 0)
        light->intensity = (float)fmin(light->intensity * wanted / present, FLT_MAX);
    scb_status status = images_add_environment(reader->images, source.path, image.rgba, image.width,
                                               image.height, light);
    free(image.rgba);
    return status;
}
