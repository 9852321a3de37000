/* PNG, through libpng. */
#include "import/images/codecs/codec.h"

#include <png.h>

static void on_png_error(png_structp png, const char *message)
{
    scb_error *err = png_get_error_ptr(png);
    if (err->status != SCB_ERR_MEMORY)
        scb_fail(err, SCB_ERR_INVALID, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_png_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

/* The library reports a lack of memory as it does damage. */
static png_voidp on_png_allocate(png_structp png, png_alloc_size_t size)
{
    void *block = malloc(size);
    if (!block)
        scb_fail_memory(png_get_mem_ptr(png));
    return block;
}

static void on_png_read(png_structp png, png_bytep out, size_t size)
{
    image_decoding *job = png_get_io_ptr(png);
    if (size > job->size - job->at)
        png_error(png, "truncated");
    memcpy(out, job->bytes + job->at, size);
    job->at += size;
}

static scb_status read_png(image_decoding *job, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)))
        return job->err->status;
    png_set_read_fn(png, job, on_png_read);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    SCB_TRY(png_get_interlace_type(png, info) == PNG_INTERLACE_NONE
                ? image_set_size_by_rows(job, width, height)
                : image_set_size(job, width, height));
    if (job->header_only)
        return SCB_OK;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    int pass_count = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!picture_allocate(job->out))
        return scb_fail_memory(job->err);
    for (int pass = 0; pass < pass_count; pass++)
        for (size_t y = 0; y < height; y++) {
            png_read_row(png, image_row(job, y), NULL);
            image_end_row(job, y);
        }
    return SCB_OK;
}

scb_status image_decode_png(image_decoding *job)
{
    job->err->status = SCB_OK;
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, job->err, on_png_error,
                                               on_png_warning, job->err, on_png_allocate, NULL);
    png_infop info = png_create_info_struct(png);
    scb_status status = info ? read_png(job, png, info) : scb_fail_memory(job->err);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
