/* The head of a file, for programs that look inside one. spec/container.md has the rules. */
#ifndef SCB_FORMAT_H
#define SCB_FORMAT_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SCB_MAGIC "\x89SCB\r\n\x1a\n"
#define SCB_FORMAT_MAJOR 1U
#define SCB_FORMAT_MINOR 0U

#define SCB_FILE_COMPRESSED 1U

/* Followed by the sections, a checksum for each chunk and, if compressed, where each lies. */
typedef struct scb_file_header {
    uint8_t magic[8];
    uint64_t checksum; /* Of the rest of the head. */
    uint16_t major;
    uint16_t minor;
    uint32_t flags;
    uint64_t file_bytes;
    uint64_t image_bytes; /* The size of the plain file. */
    uint32_t section_count;
    uint32_t chunk_count;
    uint32_t default_scene;
    uint32_t bvh_layout; /* 0: no BVH. */
    uint64_t reserved;
} scb_file_header;
SCB_RECORD_SIZE(scb_file_header, 64);

#define SCB_SECTION_REQUIRED 1U /* A reader that does not know the type must refuse the file. */

typedef struct scb_section {
    uint32_t type; /* SCB_TABLE_*, or one that a later version defines. */
    uint32_t flags;
    uint64_t offset; /* In the image. */
    uint64_t size_bytes;
    uint64_t row_count;
    uint32_t stride_bytes;
    uint32_t reserved;
} scb_section;
SCB_RECORD_SIZE(scb_section, 40);

/* A table's name in the specification, such as "bvh_nodes"; NULL for an unknown one. */
SCB_API const char *scb_table_name(uint32_t table);
/* The bytes in one of its rows; 0 for an unknown table. */
SCB_API uint32_t scb_table_stride(uint32_t table);

#ifdef __cplusplus
}
#endif
#endif
