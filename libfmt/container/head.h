/* The rules of a file's head (spec/container.md). */
#ifndef SCB_CONTAINER_HEAD_H
#define SCB_CONTAINER_HEAD_H

#include "container/layout.h"

/* What must hold before the rest of the head is read. */
scb_status scb_check_header(const scb_file_header *header, uint64_t source_bytes, scb_error *err);
scb_status scb_check_head(const scb_file_header *header, bool is_trusted, scb_error *err);

/* The table that a section holds, or SCB_NONE if it is unknown. */
uint32_t scb_section_table(const scb_file_header *header, const scb_section *section);

/* `err` holds a rule that an unknown value broke. If the file's `minor` is later than this
 * library's, the value may be valid there: makes `err` say so. Returns the status. */
scb_status scb_excuse_if_newer(uint32_t minor, scb_error *err);

#endif
