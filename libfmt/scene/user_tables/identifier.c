#include "scene/user_tables/identifier.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Each list is words between spaces. */
static const char keywords[] =
    " alignas alignof and and_eq asm auto bitand bitor break case catch class compl complex"
    " concept const const_cast constant consteval constexpr constinit continue co_await"
    " co_return co_yield decltype default delete do dynamic_cast else enum errno explicit export"
    " extern false for friend generic global goto i386 if imaginary inline kernel linux local"
    " mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq pipe private"
    " protected public read_only read_write register reinterpret_cast requires restrict return"
    " signed sizeof static static_assert static_cast stderr stdin stdout struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual uniform"
    " union unix unsigned using vec_step virtual void volatile while write_only xor xor_eq I EOF"
    " EDOM ERANGE INFINITY MAXFLOAT NAN NULL ";
static const char vector_types[] =
    " bool char uchar short ushort int uint long ulong half float double quad ";
static const char macro_starts[] = " CHAR CL CLK DBL EXIT FLT FP HALF HUGE LDBL M ";
static const char macro_ends[] = " MAX MIN t ";

static bool is_listed(const char *list, const char *word, size_t length)
{
    char spaced[sizeof(scb_identifier) + 2];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    return strstr(list, spaced);
}

scb_identifier scb_make_identifier(const char *name)
{
    char kept[SCB_MAX_IDENTIFIER + 1] = {0};
    size_t length = 0;
    for (size_t i = 0; i < SCB_MAX_IDENTIFIER && name[i]; i++)
        if (strchr("abcdefghijklmnopqrstuvwxyz" CAPITALS DIGITS, name[i]))
            kept[length++] = name[i];
        else if (length > 0 && kept[length - 1] != '_')
            kept[length++] = '_';
    if (length > 0 && kept[length - 1] == '_')
        kept[--length] = 0;
    bool needs_prefix =
        strspn(kept, DIGITS) > 0 || is_listed(" scb SCB cl ", kept, strcspn(kept, "_"));
    scb_identifier identifier;
    snprintf(identifier.text, sizeof identifier.text, "%s%s", needs_prefix ? "user_" : "",
             length ? kept : "value");
    return identifier;
}

void scb_avoid_keywords(scb_identifier *identifier)
{
    char *text = identifier->text;
    size_t length = strlen(text), letters = strcspn(text, DIGITS);
    const char *last_break = strrchr(text, '_');
    bool is_type = is_listed(vector_types, text, letters) &&
                   strspn(text + letters, DIGITS "x") == length - letters;
    bool is_macro = last_break && (is_listed(macro_starts, text, strcspn(text, "_")) ||
                                   is_listed(macro_ends, last_break + 1, strlen(last_break + 1)));
    if (is_type || is_macro || is_listed(keywords, text, length))
        memcpy(text + length, "_", 2);
}

typedef struct scoped_identifier {
    uint64_t scope;
    scb_identifier identifier;
} scoped_identifier;

static size_t key_bytes(const scoped_identifier *key)
{
    return sizeof key->scope + strlen(key->identifier.text);
}

bool scb_claim_identifier(scb_dict *taken, uint64_t scope, scb_identifier *identifier)
{
    const scoped_identifier plain = {scope, *identifier};
    scoped_identifier key = plain;
    size_t length = strlen(identifier->text);
    /* The plain word's entry remembers the last number that was tried. */
    uint32_t number = scb_dict_get(taken, &plain, key_bytes(&plain));
    if (number == SCB_NONE)
        number = 1;
    while (scb_dict_get(taken, &key, key_bytes(&key)) != SCB_NONE)
        snprintf(key.identifier.text + length, sizeof identifier->text - length, "_%u", ++number);
    *identifier = key.identifier;
    return scb_dict_set(taken, &key, key_bytes(&key), 1) &&
           scb_dict_set(taken, &plain, key_bytes(&plain), number);
}
