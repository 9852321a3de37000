/* Names from a file as identifiers that are safe in C, C++ and OpenCL C. */
#ifndef SCB_SCENE_USER_TABLES_IDENTIFIER_H
#define SCB_SCENE_USER_TABLES_IDENTIFIER_H

#include "base/hash_index.h"
#include "container/user_schema.h"

typedef struct scb_identifier {
    char text[SCB_MAX_IDENTIFIER + 32];
} scb_identifier;

/* Keeps a name's ASCII letters and digits, with one underscore for each run of anything else. */
scb_identifier scb_make_identifier(const char *name);

/* Appends an underscore if a language or its standard headers may have taken the word. */
void scb_avoid_keywords(scb_identifier *identifier);

/* Numbers the identifier if `scope` already has it, and records it. False if memory ran out. */
bool scb_claim_identifier(scb_dict *taken, uint64_t scope, scb_identifier *identifier);

#endif
