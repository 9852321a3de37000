/* An open scene as the rest of the library sees it: one image, cut into chunks. Threads may
 * make all of these calls at once. */
#ifndef SCB_SCENE_IMAGE_H
#define SCB_SCENE_IMAGE_H

#include "container/tables.h"

/* 1 MiB of rows, and the padding after a section. */
enum { SCB_MAX_CHUNK_BYTES = (1 << 20) + 4096 };

/* Aligned to 4096. Its contents may be used only once scb_check has succeeded. */
const void *scb_image_bytes(const scb_scene *scene);
/* A multiple of 64. */
uint64_t scb_image_size(const scb_scene *scene);
/* Whether reading its chunks still means inflating them. */
bool scb_awaits_inflation(const scb_scene *scene);

/* A table's offset in the image, a multiple of 64; 0 for an empty table. */
uint64_t scb_table_address(const scb_scene *scene, uint32_t table);
/* Unlike scb_get_table, never sets off a check. */
uint64_t scb_table_rows(const scb_scene *scene, uint32_t table);

/* All tables at once, to be read only. Those with SCB_BULK may be used only once scb_check has
 * succeeded; the others are verified on opening. */
const scb_tables *scb_scene_tables(const scb_scene *scene);

/* Adds a reference, which scb_close drops; the last one frees the scene, on any thread. */
scb_scene *scb_retain(const scb_scene *scene);

/* Chunks tile the image in order, from the end of its head, which no kernel reads. */
uint32_t scb_chunk_count(const scb_scene *scene);

typedef struct scb_extent {
    uint64_t offset; /* A multiple of 4. */
    uint64_t size_bytes;
} scb_extent;

scb_extent scb_chunk_extent(const scb_scene *scene, uint32_t chunk);

/* Reads, inflates or copies a chunk into `buffer`, which is aligned to 64, and checks the
 * checksum and structure of those very bytes, unless the scene is trusted or they come from its
 * own checked memory. The chunk then counts as checked for SCB_OPEN_CHECK_ON_USE. */
scb_status scb_read_chunk(const scb_scene *scene, uint32_t chunk, void *buffer, scb_error *err);

#endif
