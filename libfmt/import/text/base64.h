#ifndef SCB_IMPORT_TEXT_BASE64_H
#define SCB_IMPORT_TEXT_BASE64_H

#include <stddef.h>
#include <stdint.h>

/* Writes up to 3 * length / 4 bytes, and returns their end. Skips padding and white space, and
 * gives NULL at any other stray character. */
uint8_t *base64_decode(const uint8_t *at, size_t length, uint8_t *out);

#endif
