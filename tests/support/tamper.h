/* Changes to a file that its checksums do not give away. */
#ifndef TESTS_SUPPORT_TAMPER_H
#define TESTS_SUPPORT_TAMPER_H

#include <stddef.h>
#include <stdint.h>

/* Recomputes the file's size and every checksum that can be located. `bytes` is aligned to 8,
 * and may hold anything. */
void tamper_reseal(uint8_t *bytes, size_t size_bytes);

/* Changes one word, row or row count of a plain file, as `seed` picks. Sections are equally likely
 * whatever their size. */
void tamper_mutate(uint8_t *bytes, size_t size_bytes, uint64_t seed);

#endif
