/* Has the helper program read a file with assimp, so that no file can crash or hang the caller. */
#ifndef SCB_IMPORT_ASSIMP_TRANSCRIPT_H
#define SCB_IMPORT_ASSIMP_TRANSCRIPT_H

#include "import/assimp/records.h"
#include "import/import.h"

typedef struct assimp_transcript {
    char *data;
    size_t size_bytes;
    size_t position;
} assimp_transcript;

scb_status assimp_run(import_context *context, const import_file *file, assimp_transcript *out);
/* False at the end. The parts point into the transcript, and a zero follows each. */
bool assimp_next_record(assimp_transcript *transcript, assimp_record *out);
void assimp_transcript_free(assimp_transcript *transcript);

#endif
