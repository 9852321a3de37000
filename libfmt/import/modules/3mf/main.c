/* A package's parts. */
#include "import/modules/3mf/package.h"

#include <stdarg.h>
#include <stdio.h>

void refuse(const package *p, const char *format, ...)
{
    char message[600];
    int length = 0;
    if (p->parser)
        length = snprintf(message, sizeof message, "%.200s: line %lu: ", p->path,
                          XML_GetCurrentLineNumber(p->parser));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    helper_emit_text(HELPER_FAILURE, message);
    helper_finish();
}

void emit_property(uint32_t kind, uint32_t width, const char *name, helper_part data,
                   const char *text)
{
    helper_emit(&(helper_record){kind, width, {{name, strlen(name)}, data, {text, strlen(text)}}});
}

uint32_t emit_prim(package *p, const char *name, const char *type)
{
    emit_property(USD_PRIM, 0, name, (helper_part){0}, type);
    return p->prim_count++;
}

uint32_t part_number(package *p, const char *path)
{
    path += path[0] == '/';
    uint32_t number = scb_dict_get_name(&p->part_numbers, path);
    if (number != SCB_NONE)
        return number;
    number = (uint32_t)p->parts.count;
    helper_check(SCB_PUSH(&p->parts, (part){helper_copy(path), 0}) &&
                 scb_dict_set_name(&p->part_numbers, path, number));
    return number;
}

resource *find_resource(const package *p, uint32_t in_part, uint32_t id)
{
    uint32_t number = scb_dict_get(&p->resource_numbers, (uint32_t[]){in_part, id}, 2 * sizeof id);
    return number == SCB_NONE ? NULL : &p->resources.items[number];
}

void extend_indices(index_array *array, size_t count)
{
    while (array->count < count)
        helper_check(SCB_PUSH(array, SCB_NONE));
}

enum { PIECE_BYTES = 1 << 16 };

static size_t read_piece(const package *p, zip_file_t *file, void *out)
{
    zip_int64_t size_bytes = zip_fread(file, out, PIECE_BYTES);
    if (size_bytes < 0)
        refuse(p, "%s", zip_file_strerror(file));
    return (size_t)size_bytes;
}

helper_part read_whole_part(const package *p, const char *path)
{
    SCB_ARRAY(char) bytes = {0};
    zip_file_t *file = zip_fopen(p->archive, path + (path[0] == '/'), ZIP_FL_NOCASE);
    for (size_t added = file != NULL; added > 0; bytes.count += added) {
        helper_check(SCB_RESERVE(&bytes, PIECE_BYTES));
        added = read_piece(p, file, bytes.items + bytes.count);
    }
    if (file) {
        bytes.items[bytes.count] = '\0';
        zip_fclose(file);
    }
    return ITEMS_OF(bytes);
}

bool parse_xml(package *p, const char *path, XML_StartElementHandler start,
               XML_EndElementHandler end)
{
    zip_file_t *file = zip_fopen(p->archive, path, ZIP_FL_NOCASE);
    if (!file)
        return false;
    p->path = path;
    p->parser = XML_ParserCreate(NULL);
    helper_check(p->parser);
    XML_SetUserData(p->parser, p);
    XML_SetElementHandler(p->parser, start, end);
    for (size_t size_bytes = 1; size_bytes > 0;) {
        void *piece = XML_GetBuffer(p->parser, PIECE_BYTES);
        helper_check(piece);
        size_bytes = read_piece(p, file, piece);
        if (!XML_ParseBuffer(p->parser, (int)size_bytes, size_bytes == 0))
            refuse(p, "%s", XML_ErrorString(XML_GetErrorCode(p->parser)));
    }
    XML_ParserFree(p->parser);
    p->parser = NULL;
    zip_fclose(file);
    return true;
}

void parse_model(package *p, uint32_t number)
{
    const char *path = p->parts.items[number].path;
    p->part = number;
    p->parts.items[number].metres_per_unit = 0.001;
    if (!parse_xml(p, path, start_element, end_element))
        refuse(p, "%s: %s", path, zip_strerror(p->archive));
}

void helper_describe(const import_file *input)
{
    /* The limits suit a file's text, which is several times as long as the package. */
    enum { USUAL_EXPANSION = 4 };
    helper_raise_limits(USUAL_EXPANSION * input->size);
    package p = {0};
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(input->data, input->size, 0, &error);
    p.archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!p.archive)
        refuse(&p, "%s", zip_error_strerror(&error));
    helper_check(SCB_PUSH(&p.parts, (part){"_rels/.rels", 0}));
    parse_model(&p, RELATIONSHIPS_PART);
    if (p.parts.count <= ROOT_PART)
        refuse(&p, "%s names no model", p.parts.items[RELATIONSHIPS_PART].path);
    parse_model(&p, ROOT_PART);
    read_slicer_settings(&p);
    emit_build(&p);
    emit_property(USD_DOUBLES, 1, "metersPerUnit",
                  (helper_part){&p.parts.items[ROOT_PART].metres_per_unit, sizeof(double)}, "");
    emit_string("upAxis", "Z");
    emit_prim(&p, "", "");
}
