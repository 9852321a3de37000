/* Exporters write long runs of lines that differ only in their digits. Once one has been read in
 * full, these calls read those after it with no search for words. Each stops before a line that is
 * otherwise or has a fault, and leaves that to the caller. */
#ifndef SCB_IMPORT_OBJ_RUNS_H
#define SCB_IMPORT_OBJ_RUNS_H

#include "import/obj/chunk.h"
#include "import/text/vectors.h"

enum {
    RUN_MAX_DIGITS = 8, /* In a number. The calls look as many bytes behind `at`. */
    RUN_MAX_LINE_BYTES = 128,
    RUN_MAX_CORNERS = 4
};

typedef struct face_layout {
    /* Each byte of such a line is from `lowest` to `lowest + range`. */
    byte_vector lowest[RUN_MAX_LINE_BYTES / sizeof(byte_vector)];
    byte_vector range[RUN_MAX_LINE_BYTES / sizeof(byte_vector)];
    /* An index is the bits `masks` of the 8 bytes before its end. One that is absent is 0. */
    uint64_t masks[OBJ_INDEX_COUNT][RUN_MAX_CORNERS];
    size_t ends[OBJ_INDEX_COUNT][RUN_MAX_CORNERS];
    size_t length; /* With the line's end. */
} face_layout;

/* Zero it to start. */
typedef struct face_layouts {
    face_layout triangles;
    face_layout quads;
} face_layouts;

/* `line` is a face that has been read, and ends where the next line starts. */
const char *obj_read_face_run(const obj_parser *shared, face_layouts *known, text_span line,
                              const char *end, size_t *counts);

/* For a line that starts at `at`, and has numbers with as many decimals as each other. */
const char *obj_read_vertex_run(const obj_parser *p, int kind, const char *at, const char *end,
                                size_t *counts);

#endif
