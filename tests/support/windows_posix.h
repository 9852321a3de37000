/* The POSIX calls that the tests use and MinGW lacks. mk/emulated.mk includes this everywhere. */
#ifndef TESTS_SUPPORT_WINDOWS_POSIX_H
#define TESTS_SUPPORT_WINDOWS_POSIX_H

#ifdef _WIN32
#include <stddef.h>

char *mkdtemp(char *pattern);
int posix_memalign(void **out, size_t alignment, size_t size_bytes);
void *aligned_alloc(size_t alignment, size_t size_bytes);
#endif

#endif
