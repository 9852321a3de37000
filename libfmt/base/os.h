/* Every call to the operating system. */
#ifndef SCB_BASE_OS_H
#define SCB_BASE_OS_H

#include <stddef.h>

/* A hint; it cannot fail. */
void scb_os_prefer_huge_pages(void *block, size_t size_bytes);

#endif
