#include "import/pbrt/parameters.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *word;
    pbrt_value_type type;
} value_types[] = {
    {"float", PBRT_NUMBERS},     {"integer", PBRT_NUMBERS},
    {"string", PBRT_TEXT},       {"rgb", PBRT_RGB},
    {"point3", PBRT_NUMBERS},    {"point2", PBRT_NUMBERS},
    {"point", PBRT_NUMBERS},     {"normal", PBRT_NUMBERS},
    {"normal3", PBRT_NUMBERS},   {"vector", PBRT_NUMBERS},
    {"vector2", PBRT_NUMBERS},   {"vector3", PBRT_NUMBERS},
    {"bool", PBRT_NUMBERS},      {"color", PBRT_RGB},
    {"xyz", PBRT_XYZ},           {"blackbody", PBRT_BLACKBODY},
    {"spectrum", PBRT_SPECTRUM}, {"texture", PBRT_TEXTURE},
};

static bool split_declaration(pbrt_parameter *parameter)
{
    char *rest = NULL;
    const char *type = strtok_r(parameter->declaration, " \t", &rest);
    parameter->name = type ? strtok_r(NULL, " \t", &rest) : NULL;
    for (size_t i = 0; parameter->name && i < sizeof value_types / sizeof *value_types; i++)
        if (strcasecmp(type, value_types[i].word) == 0) {
            parameter->type = value_types[i].type;
            return true;
        }
    return false;
}

/* pbrt-v3 quotes truth values and pbrt-v4 need not. */
static scb_status read_truth(pbrt_lexer *lexer, double *out)
{
    pbrt_token token;
    SCB_TRY(pbrt_next(lexer, &token));
    if (token.kind == PBRT_STRING)
        token.kind = PBRT_WORD;
    *out = pbrt_is_word(&token, "true");
    if (*out == 0 && !pbrt_is_word(&token, "false"))
        return pbrt_fail_expected(lexer, &token, "a number, true or false");
    return SCB_OK;
}

static scb_status read_value(pbrt_lexer *lexer, int first, pbrt_parameter *parameter)
{
    pbrt_value_type type = parameter->type;
    if (type == PBRT_TEXT || type == PBRT_TEXTURE || (type == PBRT_SPECTRUM && first == '"')) {
        if (!SCB_RESERVE(&parameter->strings, 1))
            return import_fail_memory(lexer->context);
        SCB_TRY(pbrt_read_string(lexer, &parameter->strings.items[parameter->strings.count]));
        parameter->strings.count++;
        return SCB_OK;
    }
    double number = 0;
    bool truth = first == '"' || tolower(first) == 't' || tolower(first) == 'f';
    SCB_TRY(truth ? read_truth(lexer, &number) : pbrt_read_number(lexer, &number));
    return SCB_PUSH(&parameter->numbers, number) ? SCB_OK : import_fail_memory(lexer->context);
}

static scb_status read_values(pbrt_lexer *lexer, pbrt_parameter *parameter)
{
    pbrt_token bracket;
    int first = pbrt_peek(lexer);
    if (first != '[')
        return read_value(lexer, first, parameter);
    SCB_TRY(pbrt_next(lexer, &bracket));
    while ((first = pbrt_peek(lexer)) != ']')
        SCB_TRY(read_value(lexer, first, parameter));
    return pbrt_next(lexer, &bracket);
}

scb_status pbrt_read_parameters(pbrt_lexer *lexer, pbrt_parameters *list)
{
    size_t inherited_count = 0;
    for (const pbrt_parameters *older = list->inherited; older; older = older->inherited)
        inherited_count += older->own.count;
    while (pbrt_peek(lexer) == '"') {
        const import_file *file = &lexer->source->file;
        const char *at = lexer->source->at;
        if (inherited_count + list->own.count >= PBRT_MAX_PARAMETERS)
            return import_fail_at(lexer->context, file, at, "more than %u parameters",
                                  PBRT_MAX_PARAMETERS);
        if (!SCB_PUSH(&list->own, (pbrt_parameter){0}))
            return import_fail_memory(lexer->context);
        pbrt_parameter *parameter = &list->own.items[list->own.count - 1];
        SCB_TRY(pbrt_read_string(lexer, &parameter->declaration));
        if (!split_declaration(parameter)) {
            pbrt_token found = {PBRT_STRING, file, at + 1, (size_t)(lexer->source->at - at) - 2};
            return pbrt_fail_expected(lexer, &found, "a parameter's type and name");
        }
        SCB_TRY(read_values(lexer, parameter));
        size_t count = parameter->numbers.count;
        if ((parameter->type == PBRT_RGB || parameter->type == PBRT_XYZ) && count != 3)
            return import_fail_at(lexer->context, file, at,
                                  "the colour \"%s\" has %zu numbers instead of 3", parameter->name,
                                  count);
        bool shared = parameter->type == PBRT_SPECTRUM || pbrt_is_kind(list, "shape");
        if (shared && count > PBRT_MAX_SHARED_NUMBERS)
            return import_fail_at(lexer->context, file, at, "\"%s\" has more than %u numbers",
                                  parameter->name, PBRT_MAX_SHARED_NUMBERS);
    }
    return SCB_OK;
}

void pbrt_parameter_free(pbrt_parameter *parameter)
{
    for (size_t i = 0; i < parameter->strings.count; i++)
        free(parameter->strings.items[i]);
    free(parameter->strings.items);
    free(parameter->numbers.items);
    free(parameter->declaration);
}

void pbrt_parameters_free(pbrt_parameters *list)
{
    for (size_t i = 0; i < list->own.count; i++)
        pbrt_parameter_free(&list->own.items[i]);
    free(list->own.items);
    free(list->kind);
    *list = (pbrt_parameters){0};
}

bool pbrt_key_add(pbrt_key *key, const void *bytes, size_t size_bytes)
{
    if (!SCB_RESERVE(key, sizeof size_bytes + size_bytes))
        return false;
    memcpy(key->items + key->count, &size_bytes, sizeof size_bytes);
    if (size_bytes > 0)
        memcpy(key->items + key->count + sizeof size_bytes, bytes, size_bytes);
    key->count += sizeof size_bytes + size_bytes;
    return true;
}

bool pbrt_key_add_list(pbrt_key *key, const pbrt_parameters *list)
{
    uintptr_t inherited = (uintptr_t)list->inherited;
    bool done = pbrt_key_add(key, &inherited, sizeof inherited) &&
                pbrt_key_add(key, list->kind, list->kind ? strlen(list->kind) : 0);
    for (size_t i = 0; done && i < list->own.count; i++) {
        const pbrt_parameter *given = &list->own.items[i];
        size_t header[] = {given->type, given->textures[0], given->textures[1],
                           given->strings.count};
        done = pbrt_key_add(key, header, sizeof header) &&
               pbrt_key_add(key, given->name, strlen(given->name)) &&
               pbrt_key_add(key, given->numbers.items, given->numbers.count * sizeof(double));
        for (size_t j = 0; done && j < given->strings.count; j++)
            done = pbrt_key_add(key, given->strings.items[j], strlen(given->strings.items[j]));
    }
    return done;
}

bool pbrt_is_kind(const pbrt_parameters *list, const char *kind)
{
    return list && list->kind && strcasecmp(list->kind, kind) == 0;
}

const pbrt_parameter *pbrt_find(const pbrt_parameters *list, const char *name)
{
    for (; list && name; list = list->inherited)
        for (size_t i = list->own.count; i-- > 0;) {
            const pbrt_parameter *parameter = &list->own.items[i];
            if (strcasecmp(parameter->name, name) == 0 &&
                (parameter->numbers.count > 0 || parameter->strings.count > 0))
                return parameter;
        }
    return NULL;
}

double pbrt_number(const pbrt_parameters *list, const char *name, double fallback)
{
    const pbrt_parameter *parameter = pbrt_find(list, name);
    return parameter && parameter->numbers.count > 0 ? parameter->numbers.items[0] : fallback;
}

const char *pbrt_string(const pbrt_parameters *list, const char *name, const char *fallback)
{
    const pbrt_parameter *parameter = pbrt_find(list, name);
    return parameter && parameter->strings.count > 0 ? parameter->strings.items[0] : fallback;
}

const double *pbrt_numbers(const pbrt_parameters *list, const char *name, size_t count)
{
    const pbrt_parameter *parameter = pbrt_find(list, name);
    return parameter && parameter->numbers.count == count ? parameter->numbers.items : NULL;
}
