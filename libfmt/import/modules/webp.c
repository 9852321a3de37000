#include "import/module.h"
#include "import/modules/image_module.h"

#include <stdio.h>
#include <webp/decode.h>

static bool read_webp(module_image *image)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return false;
    VP8StatusCode status = WebPGetFeatures(image->bytes, image->size_bytes, &config.input);
    if (status == VP8_STATUS_OK && image->texels) {
        config.output.colorspace = MODE_RGBA;
        config.output.is_external_memory = 1;
        config.output.u.RGBA = (WebPRGBABuffer){image->texels, (int)(4 * image->width),
                                                (size_t)(4 * image->width * image->height)};
        status = WebPDecode(image->bytes, image->size_bytes, &config);
    }
    image->width = config.input.width;
    image->height = config.input.height;
    image->is_out_of_memory = status == VP8_STATUS_OUT_OF_MEMORY;
    if (config.input.has_animation || status == VP8_STATUS_NOT_ENOUGH_DATA)
        snprintf(image->fault, sizeof image->fault, "it is %s",
                 config.input.has_animation ? "animated" : "truncated");
    return status == VP8_STATUS_OK;
}

MODULE_EXPORT const image_functions webp_module = {read_webp};
