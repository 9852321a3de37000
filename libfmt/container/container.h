/* The bytes of a scene: one image, cut into sections and chunks, which comes from a file, from
 * borrowed memory or from tables. Nothing here looks inside a row that it reads. */
#ifndef SCB_CONTAINER_CONTAINER_H
#define SCB_CONTAINER_CONTAINER_H

#include "base/os.h"
#include "container/layout.h"

typedef struct scb_located_section {
    uint32_t table; /* SCB_NONE if this library does not use it. */
    uint32_t first_chunk;
    uint64_t padded_bytes;
} scb_located_section;

/* Zero it to start, and close it to end, also after a failure. */
typedef struct scb_container {
    bool is_trusted; /* Its checksums are not compared. */
    bool may_map_unguarded;

    /* The source, which an assembled container lacks: an open file or borrowed memory. */
    char *path;
    scb_os_file file;
    scb_mapped_file mapping; /* Of the file, if it is used in place. */
    bool is_guarded;
    const uint8_t *borrowed;
    uint64_t source_bytes;

    const scb_file_header *header; /* The file's, followed by the rest of its head. */
    const uint8_t *image;
    bool is_in_place; /* The image is the source itself, which is read-only and may change. */
    scb_located_section sections[SCB_MAX_SECTIONS];

    void *head_block; /* To be freed. */
    void *image_block;
} scb_container;

/* container.c. Makes a file the source. */
scb_status scb_open_source(scb_container *container, const char *path, scb_error *err);
scb_status scb_read_source(const scb_container *container, uint64_t offset, void *buffer,
                           size_t size_bytes, scb_error *err);
/* Reads and verifies the source's head, and sets `image`. Unless that is in place, it holds only
 * the head so far, and scb_fetch_chunk must fill in the rest. */
scb_status scb_read_head(scb_container *container, bool must_copy, uint64_t max_inflated_bytes,
                         scb_error *err);
/* Sets `image` to uninitialised memory and returns it, or NULL. */
uint8_t *scb_allocate_image(scb_container *container, uint64_t size_bytes);
/* Fills `sections` from `header`. */
void scb_locate_sections(scb_container *container);
/* The image's tables, which are valid only as far as the image is. */
scb_tables scb_image_tables(const scb_container *container);
void scb_close_container(scb_container *container);

/* chunks.c */
scb_chunk scb_find_chunk(const scb_container *container, uint32_t number);
/* Reads, copies or inflates a chunk from the source. */
scb_status scb_fetch_chunk(const scb_container *container, const scb_chunk *chunk, void *buffer,
                           scb_error *err);
/* Compares the checksum of `bytes`, and their padding. */
scb_status scb_check_chunk(const scb_container *container, const scb_chunk *chunk,
                           const uint8_t *bytes, scb_error *err);

/* assemble.c. Lays the tables out as an image. Of `header`, only `minor` (the lowest to write),
 * `default_scene` and `reserved` are read. With `consume`, frees and zeroes each table once it is
 * copied. */
scb_status scb_assemble_image(scb_container *container, scb_file_header header, scb_tables *tables,
                              bool consume, uint32_t thread_count, scb_error *err);

/* write.c. The image must be complete. */
scb_status scb_write_image(const scb_container *container, const char *path, bool compress,
                           uint32_t thread_count, scb_error *err);

#endif
