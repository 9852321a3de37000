/* Text from files. */
#ifndef SCB_BASE_TEXT_H
#define SCB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy to free(), or NULL if memory runs out. Text that is not UTF-8 is read as Latin-1. */
char *scb_to_utf8(const char *text, size_t length);

/* For text that may be part UTF-8: keeps its valid characters, and reads each other byte as
 * Latin-1. Writes up to 2 * length bytes, with no closing zero, and returns how many. */
size_t scb_repair_utf8(const char *text, size_t length, char *out);

/* Writes a code point up to 0x10ffff as 1 to 4 bytes, and returns how many. */
size_t scb_encode_utf8(uint32_t code, char *out);

/* The length of the valid UTF-8 character at `text`, or 0. `length` is at least 1. */
size_t scb_utf8_length(const char *text, size_t length);

/* In any letter case. */
bool scb_ends_with(const char *text, const char *suffix);

#endif
