#ifndef SCB_IO_JSON_CHECK_H
#define SCB_IO_JSON_CHECK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the text is one JSON value that nests at most 500 deep. The text is overwritten. */
bool json_is_valid(char *text);

#ifdef __cplusplus
}
#endif
#endif
