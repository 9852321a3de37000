/* Numbers names in the order in which they first appear. */
#ifndef SCB_IMPORT_OBJ_NAMES_H
#define SCB_IMPORT_OBJ_NAMES_H

#include "import/text/scan.h"

typedef struct name_entry {
    char *text;     /* UTF-8. */
    uint32_t scope; /* Equal texts in different scopes are different names. */
    uint32_t number;
} name_entry;

/* Zero it to start. */
typedef struct name_set {
    SCB_ARRAY(name_entry *) entries;
    void *tree;
} name_set;

/* The name's number, which is the set's count so far if it is new. SCB_NONE if memory runs out. */
uint32_t names_add(name_set *set, uint32_t scope, text_span text);
void names_free(name_set *set);

#endif
