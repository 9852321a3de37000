/* An FBX file as a tree of records, the same for its binary and ASCII forms. */
#ifndef SCB_IMPORT_FBX_DOCUMENT_H
#define SCB_IMPORT_FBX_DOCUMENT_H

#include "import/text/scan.h"
#include "import/workspace.h"

#define FBX_MAGIC "Kaydara FBX Binary"

enum { FBX_MAX_RECORD_DEPTH = 64, FBX_MAX_VALUES = 12 /* Only arrays need more. */ };

typedef struct fbx_value {
    text_span text;  /* NULL in a number. */
    double number;   /* A lone letter has its code here. */
    int64_t integer; /* Ids do not fit a double. */
} fbx_value;

/* Records lie in the file's order, so a record's descendants follow it. */
typedef struct fbx_record {
    text_span name;
    uint32_t size; /* In records, with its descendants. */
    uint32_t first_value;
    uint32_t value_count;
    uint32_t array; /* Or SCB_NONE. */
} fbx_record;

typedef enum fbx_type { FBX_NO_ARRAY, FBX_DOUBLES, FBX_FLOATS, FBX_INTEGERS, FBX_BYTES } fbx_type;

typedef enum fbx_encoding {
    FBX_PACKED,
    FBX_DEFLATED,
    FBX_TAGGED, /* Binary values, each after its type's code. */
    FBX_TEXT
} fbx_encoding;

typedef struct fbx_array {
    text_span source;
    fbx_encoding encoding;
    char code;     /* Of a packed or deflated element. */
    fbx_type type; /* Of `items`, whatever the file has. */
    bool has_count;
    bool is_deferred; /* It has no items; see fbx_layer_array. */
    size_t count;
    void *items;
} fbx_array;

/* Zero it and set the first two fields. */
typedef struct fbx_document {
    import_context *context;
    const import_file *file;
    uint32_t version;
    bool is_binary;
    bool is_big_endian;
    SCB_ARRAY(fbx_record) records; /* The first is the root. */
    SCB_ARRAY(fbx_value) values;
    SCB_ARRAY(fbx_array) arrays;
} fbx_document;

scb_status fbx_parse(fbx_document *d);
void fbx_free_document(fbx_document *d);

/* For the two parsers. */
scb_status fbx_parse_binary(fbx_document *d);
scb_status fbx_parse_ascii(fbx_document *d);
scb_status fbx_open_record(fbx_document *d, text_span name);
void fbx_close_record(fbx_document *d, size_t index);
/* Both add to the latest record. */
scb_status fbx_add_value(fbx_document *d, fbx_value value);
scb_status fbx_add_array(fbx_document *d, fbx_array array);
/* FBX_NO_ARRAY unless a record of this name holds an array that the reader uses. */
fbx_type fbx_array_type(const fbx_document *d, text_span name);
/* Each fills an array's items, on any thread. */
scb_status fbx_decode_binary(const fbx_document *d, fbx_array *array, scb_error *err);
scb_status fbx_decode_ascii(const fbx_document *d, fbx_array *array, scb_error *err);

static inline size_t fbx_item_bytes(fbx_type type)
{
    if (type == FBX_BYTES)
        return 1;
    return type == FBX_DOUBLES ? sizeof(double) : sizeof(float);
}

/* What does not fit becomes the largest integer, which no check of an index lets through. */
static inline int32_t fbx_to_integer(double number)
{
    return number >= INT32_MIN && number <= INT32_MAX ? (int32_t)number : INT32_MAX;
}

static inline void fbx_store(fbx_type type, void *items, size_t index, double number)
{
    if (type == FBX_DOUBLES)
        ((double *)items)[index] = number;
    else if (type == FBX_FLOATS)
        ((float *)items)[index] = (float)number;
    else
        ((int32_t *)items)[index] = fbx_to_integer(number);
}

/* Reading the tree. A NULL record is an empty one, and what is missing is zeroed. */

#define FBX_EACH_CHILD(child, parent)                                                              \
    for (const fbx_record *(child) = fbx_first_child(parent); child;                               \
         (child) = fbx_next_child(parent, child))

static inline const fbx_record *fbx_first_child(const fbx_record *parent)
{
    return parent && parent->size > 1 ? parent + 1 : NULL;
}

static inline const fbx_record *fbx_next_child(const fbx_record *parent, const fbx_record *child)
{
    return child + child->size < parent + parent->size ? child + child->size : NULL;
}

static inline text_span fbx_span(const char *text)
{
    return (text_span){text, text + strlen(text)};
}

static inline bool fbx_same(text_span a, text_span b)
{
    return scan_length(a) == scan_length(b) &&
           (a.at == a.end || memcmp(a.at, b.at, scan_length(a)) == 0);
}

static inline bool fbx_is(text_span text, const char *word)
{
    return fbx_same(text, fbx_span(word));
}

static inline bool fbx_starts_with(text_span text, const char *word)
{
    return scan_length(text) >= strlen(word) && memcmp(text.at, word, strlen(word)) == 0;
}

static inline fbx_value fbx_value_at(const fbx_document *d, const fbx_record *record, size_t index)
{
    return record && index < record->value_count ? d->values.items[record->first_value + index]
                                                 : (fbx_value){0};
}

const fbx_record *fbx_child(const fbx_record *parent, const char *name);
fbx_value fbx_child_value(const fbx_document *d, const fbx_record *parent, const char *name);
fbx_array fbx_child_array(const fbx_document *d, const fbx_record *parent, const char *name);
/* The same for the values or indices of a layer of vertex attributes, on any thread. A short one is
 * decoded only now, into the workspace, so that it is in the cache and its memory serves again. */
scb_status fbx_layer_array(const fbx_document *d, const fbx_record *layer, const char *name,
                           workspace *space, fbx_array *out);

#endif
