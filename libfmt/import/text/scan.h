/* Scanning large text files of lines and words, in chunks that threads take one each.
 * LF and CR each end a line, and all other control characters count as blanks. */
#ifndef SCB_IMPORT_TEXT_SCAN_H
#define SCB_IMPORT_TEXT_SCAN_H

#include "import/import.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SCAN_INLINE static inline __attribute__((always_inline))

typedef struct text_span {
    const char *at;
    const char *end;
} text_span;

typedef SCB_ARRAY(text_span) text_spans;

/* Where one thread's scanners report. A scanner fails by filling `err` and returning NULL. */
typedef struct scan_log {
    const import_file *file;
    scb_error *err;
} scan_log;

/* SCB_ERR_INVALID, with the line that holds `at`; `at` is NULL in binary data. */
const char *scan_fail(const scan_log *log, const char *at, const char *format, ...)
    IMPORT_PRINTF(3);
const char *scan_fail_memory(const scan_log *log);
/* For a word at `at` that is not the `expected` one, such as "a number". */
const char *scan_fail_word(const scan_log *log, const char *at, const char *end,
                           const char *expected);
/* The same, on the reader's own thread. */
scb_status scan_reject(import_context *context, const import_file *file, text_span word,
                       const char *expected);

/* The file's text, after any byte order mark. */
text_span scan_text(const import_file *file);
text_span scan_trim(text_span text);
text_span scan_unquote(text_span text);
/* Take the next word, or the next line that is not blank, trimmed. False at the end. */
bool scan_word(text_span *text, text_span *word);
bool scan_line(text_span *text, text_span *line);
/* In any letter case. `keywords` are parted by spaces. */
bool scan_is(text_span word, const char *keyword);
bool scan_is_one_of(text_span word, const char *keywords);

/* Cuts the text into chunks of about `chunk_bytes`, each ending with a line that `may_end`
 * accepts (NULL accepts all). False if memory runs out. */
bool scan_split(text_span text, size_t chunk_bytes, bool (*may_end)(text_span line),
                text_spans *chunks);
/* Small enough to keep many threads busy, and the same for any number of them. */
size_t scan_chunk_bytes(text_span text);
/* A block size for a parallel loop over such chunks. A short text is one block. */
size_t scan_chunks_per_block(text_span text);

/* A smaller file is written in one piece, and may be typed by hand. */
#define SCAN_MIN_CUT_BYTES 4096U

/* The file's last line if no line end follows it, trimmed; otherwise empty. */
text_span scan_open_line(const import_file *file);
/* For a format without an end mark, whose last number may have lost digits. */
void scan_warn_of_open_line(import_context *context, const import_file *file);

/* parse_coordinate, for a number that must fill its word. It may have a decimal comma. */
const char *scan_any_coordinate(const char *at, const char *end, double *out, bool *needs_double);

SCAN_INLINE size_t scan_length(text_span text)
{
    return (size_t)(text.end - text.at);
}

SCAN_INLINE bool is_space(char c)
{
    return (unsigned char)c <= ' ';
}

SCAN_INLINE bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

SCAN_INLINE const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_space(*at) && !is_line_end(*at))
        at++;
    return at;
}

/* Blanks and line ends. */
SCAN_INLINE const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* skip_space, where a single line end is likely. */
SCAN_INLINE const char *next_line(const char *at, const char *end)
{
    if (end - at >= 2 && *at == '\n' && !is_space(at[1]))
        return at + 1;
    return skip_space(at, end);
}

#ifdef __SSE2__
/* A bit for each of the 16 bytes at `at` that is `a` or `b`. */
SCAN_INLINE uint64_t match_either(const char *at, char a, char b)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
                                                    _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b))));
}

SCAN_INLINE uint64_t match_range(const char *at, char first, char last)
{
    __m128i bytes = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(first));
    __m128i capped = _mm_min_epu8(bytes, _mm_set1_epi8((char)(last - first)));
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(capped, bytes));
}

SCAN_INLINE uint64_t match_space(const char *at)
{
    return match_range(at, 0, ' ');
}

SCAN_INLINE uint64_t match_digit(const char *at)
{
    return match_range(at, '0', '9');
}
#endif

SCAN_INLINE const char *find_line_end(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= 32; at += 32) {
        uint64_t ends = match_either(at, '\n', '\r') | match_either(at + 16, '\n', '\r') << 16;
        if (ends)
            return at + __builtin_ctzll(ends);
    }
#endif
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

SCAN_INLINE const char *find_word_end(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= 16; at += 16)
        if (match_space(at))
            return at + __builtin_ctzll(match_space(at));
#endif
    while (at < end && !is_space(*at))
        at++;
    return at;
}

#endif
