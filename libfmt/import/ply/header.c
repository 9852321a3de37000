#include "import/ply/ply.h"

enum { MAX_ELEMENTS = 64, MAX_PROPERTIES = 1024, MAX_TEXTURES = 4096 };

static text_span span_of(const char *text)
{
    return (text_span){text, strchr(text, 0)};
}

ply_element *ply_find_element(const ply *p, const char *names)
{
    for (size_t i = 0; i < p->elements.count; i++)
        if (scan_is_one_of(span_of(p->elements.items[i].name), names))
            return &p->elements.items[i];
    return NULL;
}

ply_property *ply_find_property(const ply_element *element, const char *names)
{
    for (size_t i = 0; element && i < element->properties.count; i++)
        if (scan_is_one_of(span_of(element->properties.items[i].name), names))
            return &element->properties.items[i];
    return NULL;
}

static scb_status fail_word(const ply *p, text_span word, const char *expected)
{
    return scan_reject(p->context, p->file, word, expected);
}

static scb_status read_type(const ply *p, text_span word, uint32_t *out)
{
    static const char *const names[SCB_TYPE_COUNT] = {
        [SCB_TYPE_I8] = "char int8",      [SCB_TYPE_U8] = "uchar uint8",
        [SCB_TYPE_I16] = "short int16",   [SCB_TYPE_U16] = "ushort uint16",
        [SCB_TYPE_I32] = "int int32",     [SCB_TYPE_U32] = "uint uint32",
        [SCB_TYPE_I64] = "int64",         [SCB_TYPE_U64] = "uint64",
        [SCB_TYPE_F32] = "float float32", [SCB_TYPE_F64] = "double float64"};
    for (*out = 0; *out < SCB_TYPE_COUNT; ++*out)
        if (names[*out] && scan_is_one_of(word, names[*out]))
            return SCB_OK;
    return fail_word(p, word, "a property type");
}

static scb_status read_format(ply *p, text_span line)
{
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    text_span word;
    scan_word(&line, &word);
    for (p->encoding = PLY_ASCII; p->encoding <= PLY_BIG_ENDIAN; p->encoding++)
        if (scan_is(word, names[p->encoding]))
            return SCB_OK;
    return fail_word(p, word, "ascii, binary_little_endian or binary_big_endian");
}

static scb_status read_element(ply *p, text_span line)
{
    text_span name;
    text_span word;
    scan_word(&line, &name);
    scan_word(&line, &word);
    int64_t count = 0;
    if (parse_integer(word.at, word.end, &count) != word.end || count < 0)
        return fail_word(p, word, "a count");
    if (p->elements.count == MAX_ELEMENTS)
        return import_fail_as(p->context, SCB_ERR_LIMIT, p->file, "more than %d elements",
                              MAX_ELEMENTS);
    ply_element element = {.name = workspace_text(&p->names, name.at, scan_length(name)),
                           .count = (uint64_t)count};
    return element.name && SCB_PUSH(&p->elements, element) ? SCB_OK
                                                           : import_fail_memory(p->context);
}

static void mark_vector(ply_property *first)
{
    first->starts_vector = true;
    for (int i = 0; i < 3; i++)
        first->starts_vector &= (first[i].type == SCB_TYPE_F32 || first[i].type == SCB_TYPE_F64) &&
                                !first[i].count_type &&
                                first[i].is_text_position == first->is_text_position;
}

static scb_status read_property(ply *p, text_span line)
{
    if (p->elements.count == 0)
        return import_fail_at(p->context, p->file, line.at,
                              "a property precedes the first element");
    ply_element *element = &p->elements.items[p->elements.count - 1];
    if (element->properties.count == MAX_PROPERTIES)
        return import_fail_as(p->context, SCB_ERR_LIMIT, p->file,
                              "an element has more than %d properties", MAX_PROPERTIES);
    ply_property property = {.length = 1};
    text_span word;
    scan_word(&line, &word);
    if (scan_is(word, "list")) {
        scan_word(&line, &word);
        SCB_TRY(read_type(p, word, &property.count_type));
        scan_word(&line, &word);
    }
    SCB_TRY(read_type(p, word, &property.type));
    text_span name = scan_trim(line);
    if (name.at == name.end)
        return fail_word(p, name, "a property name");
    property.is_text_position = p->encoding == PLY_ASCII && !property.count_type &&
                                element == ply_find_element(p, "vertex") &&
                                scan_is_one_of(name, "x y z");
    if (property.is_text_position)
        property.type = SCB_TYPE_F32;
    property.bytes = scb_type_bytes(property.type);
    property.name = workspace_text(&p->names, name.at, scan_length(name));
    if (!property.name || !SCB_PUSH(&element->properties, property))
        return import_fail_memory(p->context);
    if (element->properties.count >= 3)
        mark_vector(&element->properties.items[element->properties.count - 3]);
    return SCB_OK;
}

/* MeshLab and most photogrammetry programs name their images so. */
static scb_status read_comment(ply *p, text_span line)
{
    text_span word;
    if (!scan_word(&line, &word) || !scan_is(word, "TextureFile"))
        return SCB_OK;
    if (p->textures.count == MAX_TEXTURES)
        return import_fail_as(p->context, SCB_ERR_LIMIT, p->file, "more than %d textures",
                              MAX_TEXTURES);
    text_span name = scan_unquote(scan_trim(line));
    char *path = workspace_adopt(&p->names, strndup(name.at, scan_length(name)));
    return path && SCB_PUSH(&p->textures, path) ? SCB_OK : import_fail_memory(p->context);
}

/* Binary data may begin with what looks like a line end. After a CR, an LF belongs to the header
 * unless the first line ended in a lone CR. */
static const char *skip_line_end(const char *at, const char *end, bool lone_returns)
{
    at = find_line_end(at, end);
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n' && !lone_returns)
        return at + 2;
    return at + (at < end);
}

scb_status ply_read_header(ply *p)
{
    text_span text = scan_text(p->file);
    text_span line;
    if (!scan_line(&text, &line) || !scan_is(line, "ply"))
        return import_fail(p->context, p->file, "not a PLY file: its first line is not 'ply'");
    bool lone_returns = scan_length(text) >= 2 && text.at[0] == '\r' && text.at[1] != '\n';
    bool has_format = false;
    while (scan_line(&text, &line)) {
        text_span word;
        scan_word(&line, &word);
        if (scan_is(word, "format") && !has_format) {
            SCB_TRY(read_format(p, line));
            has_format = true;
        } else if (!has_format && scan_is_one_of(word, "element end_header")) {
            return fail_word(p, word, "'format'");
        } else if (scan_is(word, "element")) {
            SCB_TRY(read_element(p, line));
        } else if (scan_is(word, "property")) {
            SCB_TRY(read_property(p, line));
        } else if (scan_is(word, "comment")) {
            SCB_TRY(read_comment(p, line));
        } else if (scan_is(word, "end_header")) {
            p->body = (text_span){skip_line_end(word.end, text.end, lone_returns), text.end};
            return SCB_OK;
        } else if (!scan_is(word, "obj_info") && *word.at != '#' && p->elements.count > 0) {
            /* Before the elements, Blender and others leave remarks without "comment". */
            return fail_word(p, word, "'element', 'property' or 'end_header'");
        }
    }
    return import_fail(p->context, p->file, "the file ends early (truncated), before 'end_header'");
}
