/* OpenEXR, TIFF and WebP, whose libraries load when a file needs them. */
#include "import/images/codecs/codec.h"
#include "import/module.h"
#include "import/modules/image_module.h"

static scb_status fail(const image_decoding *job, const char *format, const module_image *image)
{
    if (image->is_out_of_memory)
        return scb_fail_memory(job->err);
    return scb_fail(job->err, SCB_ERR_INVALID, "unreadable %s: %s", format,
                    image->fault[0] ? image->fault : "it is damaged");
}

static scb_status decode(image_decoding *job, const char *format, const char *name,
                         const char *package)
{
    const void *module = NULL;
    SCB_TRY(module_load(name, package, &module, job->err));
    const image_functions *functions = module;
    module_image image = {
        .bytes = job->bytes, .size_bytes = job->size, .max_texel_count = IMAGE_MAX_TEXELS};
    if (!functions->read(&image))
        return fail(job, format, &image);
    job->out->is_float = image.is_float;
    SCB_TRY(image_set_size(job, image.width, image.height));
    if (job->header_only)
        return SCB_OK;
    if (!picture_allocate(job->out))
        return scb_fail_memory(job->err);
    image.texels = job->out->texels;
    return functions->read(&image) ? SCB_OK : fail(job, format, &image);
}

scb_status image_decode_exr(image_decoding *job)
{
    return decode(job, "OpenEXR", "openexr", "libopenexr-dev");
}

scb_status image_decode_tiff(image_decoding *job)
{
    return decode(job, "TIFF", "tiff", "libtiff-dev");
}

scb_status image_decode_webp(image_decoding *job)
{
    return decode(job, "WebP", "webp", "libwebp-dev");
}
