#ifndef SCB_IMPORT_MODULES_3MF_JSON_LIST_H
#define SCB_IMPORT_MODULES_3MF_JSON_LIST_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void json_item_fn(void *user, size_t place, const char *text);

/* Passes on the strings of each member called `key`. False if the text, which is overwritten, is
 * not JSON. */
bool json_read_list(char *text, const char *key, json_item_fn *take, void *user);

#ifdef __cplusplus
}
#endif
#endif
