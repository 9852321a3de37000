/* The tokens of a pbrt file and of the files that it includes, as one stream. */
#ifndef SCB_IMPORT_PBRT_LEXER_H
#define SCB_IMPORT_PBRT_LEXER_H

#include "base/hash_index.h"
#include "import/import.h"

#define PBRT_MAX_INCLUDE_DEPTH 64U

typedef enum pbrt_token_kind {
    PBRT_END,
    PBRT_WORD, /* A directive, number or truth value. */
    PBRT_STRING,
    PBRT_OPEN_BRACKET,
    PBRT_CLOSE_BRACKET
} pbrt_token_kind;

/* Valid until the next directive begins. A string's text lies between its quotes. */
typedef struct pbrt_token {
    pbrt_token_kind kind;
    const import_file *file;
    const char *text;
    size_t length;
} pbrt_token;

typedef struct pbrt_source {
    import_file file;
    const char *at;
    bool closed_off; /* Its end is a PBRT_END: the input itself, or an Import. */
    struct pbrt_source *next;
} pbrt_source;

typedef struct pbrt_lexer {
    import_context *context;
    pbrt_source root;
    pbrt_source *source;   /* `next` is the file that included it. */
    pbrt_source *finished; /* Still open, because tokens may point into them. */
    uint32_t depth;
    scb_dict included;
    bool expansion_checked;
} pbrt_lexer;

/* Borrows the file. */
void pbrt_lexer_start(pbrt_lexer *lexer, import_context *context, const import_file *file);
void pbrt_lexer_free(pbrt_lexer *lexer);

/* The first character of the next token, or EOF before a PBRT_END. */
int pbrt_peek(pbrt_lexer *lexer);
scb_status pbrt_next(pbrt_lexer *lexer, pbrt_token *out);
/* The same, and ends the life of earlier tokens. */
scb_status pbrt_next_directive(pbrt_lexer *lexer, pbrt_token *out);

scb_status pbrt_read_number(pbrt_lexer *lexer, double *out);
/* Gives UTF-8 with escapes resolved, to free(). */
scb_status pbrt_read_string(pbrt_lexer *lexer, char **out);

/* Reads a file's name, and carries on in that file. */
scb_status pbrt_enter_file(pbrt_lexer *lexer, bool closed_off);
/* Carries on after the PBRT_END of a closed-off file. */
void pbrt_leave_file(pbrt_lexer *lexer);

/* In any letter case. */
bool pbrt_is_word(const pbrt_token *token, const char *word);
/* Fails with "expected WHAT, found TOKEN". */
scb_status pbrt_fail_expected(pbrt_lexer *lexer, const pbrt_token *found, const char *what);

#endif
