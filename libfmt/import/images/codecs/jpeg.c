/* JPEG, through libjpeg-turbo. */
#include "import/images/codecs/codec.h"

#ifdef SCB_HAVE_JPEG
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* Each scan of a progressive file costs a pass over the image, however few bytes it has. */
#define MAX_JPEG_SCANS 100

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    scb_error *err;
} jpeg_reader;

static void on_jpeg_error(j_common_ptr jpeg)
{
    jpeg_reader *reader = (jpeg_reader *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    scb_fail(reader->err,
             jpeg->err->msg_code == JERR_OUT_OF_MEMORY ? SCB_ERR_MEMORY : SCB_ERR_INVALID,
             "unreadable JPEG: %s", message);
    longjmp(reader->escape, 1);
}

/* After these warnings the library would make up the missing texels. */
static void on_jpeg_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_jpeg_error(jpeg);
}

static void on_jpeg_progress(j_common_ptr jpeg)
{
    jpeg_reader *reader = (jpeg_reader *)jpeg;
    if (reader->jpeg.input_scan_number > MAX_JPEG_SCANS) {
        scb_fail(reader->err, SCB_ERR_LIMIT, "past the limit of %d JPEG scans", MAX_JPEG_SCANS);
        longjmp(reader->escape, 1);
    }
}

/* Adobe's programs, which write nearly all such files, store the inks inverted. */
static void inks_to_rgba(uint8_t *texels, size_t count)
{
    for (uint8_t *texel = texels; texel < texels + 4 * count; texel += 4) {
        for (int i = 0; i < 3; i++)
            texel[i] = (uint8_t)((texel[i] * texel[3] + 127) / 255);
        texel[3] = 255;
    }
}

static scb_status read_jpeg(image_decoding *job, jpeg_reader *reader)
{
    j_decompress_ptr jpeg = &reader->jpeg;
    if (setjmp(reader->escape))
        return job->err->status;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg_mem_src(jpeg, job->bytes, job->size);
    jpeg_read_header(jpeg, TRUE);
    /* For several scans, the library holds the whole image. */
    SCB_TRY(jpeg_has_multiple_scans(jpeg)
                ? image_set_size(job, jpeg->image_width, jpeg->image_height)
                : image_set_size_by_rows(job, jpeg->image_width, jpeg->image_height));
    if (job->header_only)
        return SCB_OK;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    if (!picture_allocate(job->out))
        return scb_fail_memory(job->err);
    for (size_t y = 0; y < jpeg->output_height; y++) {
        JSAMPROW row = image_row(job, y);
        jpeg_read_scanlines(jpeg, &row, 1);
        if (jpeg->out_color_space == JCS_CMYK)
            inks_to_rgba(row, jpeg->output_width);
        image_end_row(job, y);
    }
    return SCB_OK;
}

scb_status image_decode_jpeg(image_decoding *job)
{
    jpeg_reader reader = {.progress.progress_monitor = on_jpeg_progress, .err = job->err};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_jpeg_error;
    reader.errors.emit_message = on_jpeg_message;
    scb_status status = read_jpeg(job, &reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return status;
}
#else
scb_status image_decode_jpeg(image_decoding *job)
{
    return image_fail(job, "JPEG needs a build with the package libjpeg-dev");
}
#endif
