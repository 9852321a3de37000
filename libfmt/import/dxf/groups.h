/* A DXF file is a sequence of groups: a code, and a value whose type follows from the code. */
#ifndef SCB_IMPORT_DXF_GROUPS_H
#define SCB_IMPORT_DXF_GROUPS_H

#include "import/text/scan.h"

enum { DXF_END_OF_FILE = -1 };

typedef struct dxf_groups {
    import_context *context;
    const import_file *file;
    text_span rest;
    size_t code_bytes; /* 1 or 2; 0 in a text file. */
    /* The current group. */
    int code;
    text_span value; /* Trimmed text, or a binary number's bytes. */
} dxf_groups;

dxf_groups dxf_start_groups(import_context *context, const import_file *file);
/* After the last whole group, the code is DXF_END_OF_FILE. */
scb_status dxf_next_group(dxf_groups *groups);
/* The current value, whose code must be that of a number. */
scb_status dxf_real(const dxf_groups *groups, double *out);
scb_status dxf_integer(const dxf_groups *groups, int32_t *out);
/* An error at a place in the file, with its line or byte. */
scb_status dxf_fail(const dxf_groups *groups, const char *at, const char *reason);

#endif
