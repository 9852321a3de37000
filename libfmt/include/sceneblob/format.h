/* The head of a file and the fields of its tables, for programs that look inside one.
 * spec/container.md has the rules. */
#ifndef SCB_FORMAT_H
#define SCB_FORMAT_H

#include <sceneblob/scene.h>
#include <sceneblob/user_records.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SCB_MAGIC "\x89SCB\r\n\x1a\n"
#define SCB_FORMAT_MAJOR 1U
#define SCB_FORMAT_MINOR 1U /* The latest known. A file states the lowest that it needs. */

#define SCB_FILE_COMPRESSED 1U
#define SCB_FILE_NEW_VALUES 2U /* It holds values that version 1.0 would take for damage. */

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

/* What a program that does not know a section's type must do. With no flag, a reader skips the
 * section, and a program that changes the other tables refuses the file. */
#define SCB_SECTION_REQUIRED 1U     /* Refuse the file. */
#define SCB_SECTION_SAFE_TO_COPY 2U /* Keep the section, however the others change. */
#define SCB_SECTION_DERIVED 4U      /* Drop the section when another changes. */

/* Types from here up are for applications; the format will never define one. */
#define SCB_FIRST_PRIVATE_SECTION 0x80000000U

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

/* What each element of a field means. */
enum {
    SCB_FIELD_VALUE = 0,  /* Only itself. */
    SCB_FIELD_NAME = 1,   /* A text, which scb_get_name gives. */
    SCB_FIELD_ROW = 2,    /* A row of `table`. */
    SCB_FIELD_RANGE = 3,  /* The first of several rows of `table`. */
    SCB_FIELD_TARGET = 4, /* An instance's mesh or list, as SCB_TARGET_KIND says. */
    SCB_FIELD_ENUM = 5,   /* One of `values`. */
    SCB_FIELD_FLAGS = 6   /* Any of `values`, ORed. */
};

enum {
    SCB_FIELD_OPTIONAL = 1,        /* It may be SCB_NONE. */
    SCB_FIELD_UNUSED_IF_EMPTY = 2, /* A range whose start means nothing when its count is 0. */
    SCB_FIELD_RADII_IF_ROUND = 4   /* In a round mesh, the range is of the radii. */
};

typedef struct scb_named_value {
    const char *name;
    uint32_t value;
    uint32_t minor; /* The version of the format that added it. */
} scb_named_value;

/* A field of a table's rows. Later versions may add members at the end. */
typedef struct scb_field_info {
    const char *name; /* Empty for the one field of a row of plain values. */
    uint32_t type;    /* SCB_TYPE_* of each element. */
    uint32_t offset;
    uint32_t size_bytes;   /* Of all the elements. */
    uint32_t column_count; /* Of a matrix, which is stored row by row; otherwise 0. */
    uint32_t role;         /* SCB_FIELD_VALUE and so on. */
    uint32_t flags;
    uint32_t table; /* Of a name, row or range. */
    /* Of a range: the offset of its uint32_t count, or SCB_NONE if the count is not stored. */
    uint32_t count_offset;
    const scb_named_value *values; /* An enum's are in order from 0, with no gaps. */
    uint32_t value_count;
    const char *rule; /* The rule that requires just what this description says, or NULL. */
} scb_field_info;

/* The table to which a field refers in this row. */
#define SCB_FIELD_TABLE(field, row)                                                                \
    ((field)->flags & SCB_FIELD_RADII_IF_ROUND && SCB_MESH_IS_ROUND(*(const scb_mesh *)(row))      \
         ? (uint32_t)SCB_TABLE_RADII                                                               \
         : (field)->table)

/* A table's fields in order, from index 0. NULL after the last, and for an unknown table. */
SCB_API const scb_field_info *scb_table_field(uint32_t table, uint32_t index);

#ifdef __cplusplus
}
#endif
#endif
