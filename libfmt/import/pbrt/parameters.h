/* The lists of "type name" [ values ] that follow directives. */
#ifndef SCB_IMPORT_PBRT_PARAMETERS_H
#define SCB_IMPORT_PBRT_PARAMETERS_H

#include "import/pbrt/lexer.h"

/* Of one directive, with those that it inherits from Attribute. */
#define PBRT_MAX_PARAMETERS 256U
/* Of a spectrum or an Attribute's parameter, which are read again at each use. */
#define PBRT_MAX_SHARED_NUMBERS 10000U

typedef enum pbrt_value_type {
    PBRT_NUMBERS, /* Truth values too. */
    PBRT_RGB,
    PBRT_XYZ,
    PBRT_BLACKBODY,
    PBRT_SPECTRUM,
    PBRT_TEXT,
    PBRT_TEXTURE
} pbrt_value_type;

typedef struct pbrt_parameter {
    char *declaration;
    const char *name; /* Within the declaration. */
    pbrt_value_type type;
    SCB_ARRAY(double) numbers;
    SCB_ARRAY(char *) strings;
    /* The float and the colour texture that had this name when the list was kept. */
    uint32_t textures[2];
} pbrt_parameter;

typedef struct pbrt_parameters {
    char *kind; /* The quoted word before the list, such as "sphere". May be NULL. */
    SCB_ARRAY(pbrt_parameter) own;
    const struct pbrt_parameters *inherited;
} pbrt_parameters;

/* Appends to the list. Free it also after a failure. */
scb_status pbrt_read_parameters(pbrt_lexer *lexer, pbrt_parameters *list);
void pbrt_parameter_free(pbrt_parameter *parameter);
void pbrt_parameters_free(pbrt_parameters *list);

/* Bytes for a scb_dict, made of several parts. */
typedef SCB_ARRAY(char) pbrt_key;

/* Each appends to the key, or gives false if memory runs out. Only equal lists give equal bytes. */
bool pbrt_key_add(pbrt_key *key, const void *bytes, size_t size_bytes);
bool pbrt_key_add_list(pbrt_key *key, const pbrt_parameters *list);

/* In any letter case, as are the names below. */
bool pbrt_is_kind(const pbrt_parameters *list, const char *kind);

/* `list` and `name` may be NULL, which finds nothing. A parameter without values is absent. */
const pbrt_parameter *pbrt_find(const pbrt_parameters *list, const char *name);
double pbrt_number(const pbrt_parameters *list, const char *name, double fallback);
const char *pbrt_string(const pbrt_parameters *list, const char *name, const char *fallback);
/* NULL unless the parameter has exactly `count` numbers. */
const double *pbrt_numbers(const pbrt_parameters *list, const char *name, size_t count);

#endif
