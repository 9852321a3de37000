/* Copying to memory that this core will not read again soon. An ordinary store first fetches the
 * line that it overwrites, which doubles the traffic. */
#ifndef SCB_BASE_STREAM_H
#define SCB_BASE_STREAM_H

#include "base/sizes.h"

#include <stdbool.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

static inline void scb_stream_copy(void *to, const void *from, size_t size_bytes)
{
    enum { LINE_BYTES = 64 };
    size_t done = scb_smaller(-(uintptr_t)to % LINE_BYTES, size_bytes);
    memcpy(to, from, done);
    for (; size_bytes - done >= LINE_BYTES; done += LINE_BYTES)
#pragma GCC unroll 4
        for (size_t at = done; at < done + LINE_BYTES; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)((char *)to + at),
                             _mm_loadu_si128((const __m128i *)((const char *)from + at)));
    memcpy((char *)to + done, (const char *)from + done, size_bytes - done);
}

/* Call it after a thread's last copy, before another thread or a device reads the memory. */
static inline void scb_finish_streaming(void)
{
    _mm_sfence();
}

#else

static inline void scb_stream_copy(void *to, const void *from, size_t size_bytes)
{
    memcpy(to, from, size_bytes);
}

static inline void scb_finish_streaming(void)
{
}

#endif

static inline void scb_copy(void *to, const void *from, size_t size_bytes, bool is_streamed)
{
    if (is_streamed)
        scb_stream_copy(to, from, size_bytes);
    else
        memcpy(to, from, size_bytes);
}

#endif
