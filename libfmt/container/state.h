/* The inside of an open scene, and the steps of opening one. */
#ifndef SCB_CONTAINER_STATE_H
#define SCB_CONTAINER_STATE_H

#include "base/os.h"
#include "container/layout.h"
#include "verify/structure/check.h"

#include <pthread.h>
#include <stdatomic.h>

/* A section as opened. */
typedef struct scb_open_section {
    uint32_t table; /* SCB_NONE if this library does not use it. */
    uint32_t first_chunk;
    uint64_t padded_bytes;
    uint8_t *home; /* Where the host reads it; written only if it is the scene's own memory. */
    atomic_bool is_settled;
} scb_open_section;

/* A chunk is settled once its home holds its checked bytes. */
struct scb_scene {
    atomic_uint references;
    uint32_t thread_count;
    bool is_unchecked; /* Built here, or opened as trusted. */

    /* The source, which a built scene lacks: an open file or borrowed memory. */
    char *path;
    scb_os_file file;
    const uint8_t *borrowed;
    uint64_t source_bytes;

    const scb_file_header *header; /* The file's, followed by the rest of its head. */
    const uint8_t *image;
    bool is_in_place; /* The image is the source itself. */

    scb_open_section sections[SCB_MAX_SECTIONS];
    atomic_bool is_settled;      /* All of it. */
    atomic_bool *settled_chunks; /* NULL if it was from the start. */
    pthread_mutex_t settling;

    scb_tables tables;
    scb_check_index index;

    /* To be freed. A mapped file can change under us, so the head and the tables that the checks
     * rely on are read into memory of our own. */
    void *head_block;
    void *tables_block;
    void *image_block;
};

/* The parts of the head that follows `header` in memory. */
static inline scb_section *scb_head_sections(const scb_file_header *header)
{
    return (scb_section *)(header + 1);
}

static inline uint64_t *scb_head_checksums(const scb_file_header *header)
{
    return (uint64_t *)(scb_head_sections(header) + header->section_count);
}

static inline scb_packed_chunk *scb_head_packed_chunks(const scb_file_header *header)
{
    return (scb_packed_chunk *)((const char *)header + scb_image_head_bytes(header));
}

/* scene.c. NULL if memory runs out; scb_close frees the scene at any later step. */
scb_scene *scb_scene_create(uint32_t thread_count);
/* Sets `image` to uninitialised memory and returns it, or NULL. */
uint8_t *scb_scene_allocate_image(scb_scene *scene, uint64_t size_bytes);
/* Fills `sections`, `tables` and `addresses` from `header` and `image`. */
void scb_scene_locate_sections(scb_scene *scene);
/* Fewer threads than the scene's for so little work that starting them would cost more. */
uint32_t scb_threads_for_bytes(uint32_t thread_count, uint64_t size_bytes);

/* head.c. The first checks what must hold before the rest of the head is read. */
scb_status scb_check_header(const scb_file_header *header, uint64_t source_bytes, scb_error *err);
scb_status scb_check_head(const scb_file_header *header, bool is_trusted, scb_error *err);
/* The table that a section holds, or SCB_NONE. */
uint32_t scb_section_table(const scb_file_header *header, const scb_section *section);

/* chunks.c */
typedef struct scb_chunk {
    uint32_t number;
    uint32_t section;
    uint32_t stride_bytes;
    uint32_t row_count;
    uint64_t first_row;
    scb_extent extent;
} scb_chunk;

scb_chunk scb_find_chunk(const scb_scene *scene, uint32_t number);
scb_status scb_read_source(const scb_scene *scene, uint64_t offset, void *buffer, size_t size_bytes,
                           scb_error *err);
/* Settles the tables that are not bulk, leaving their structure unchecked. */
scb_status scb_settle_small_tables(scb_scene *scene, scb_error *err);
/* Settles one table, or with SCB_NONE every section. */
scb_status scb_settle(const scb_scene *scene, uint32_t table, scb_error *err);

#endif
