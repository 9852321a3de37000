/* A MaterialX document as a USD layer, with its materials below /MaterialX/Materials. OpenUSD's own
 * plug-in for this is absent from most builds. Each material refers to the whole of the document's
 * nodes, so that it stays connected to them when a scene refers to the materials alone. */
#include "import/modules/helper/process.h"
#include "import/modules/usd/shim.h"

#include <ctype.h>
#include <expat.h>
#include <stdio.h>

enum { MAX_DEPTH = 8 };

typedef enum scope { SKIPPED, DOCUMENT, GRAPH, NODE } scope;

typedef struct translation {
    FILE *nodes;
    FILE *materials;
    uint32_t depth;
    scope scopes[MAX_DEPTH]; /* Of the open elements. */
    char *prefixes[MAX_DEPTH];
    char *graph; /* The open one's name, or NULL. */
} translation;

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return fallback;
}

/* Writes `before`, and then `name` as an identifier. */
static void write_name(FILE *out, const char *before, const char *name)
{
    fprintf(out, "%s%s", before, isalpha((unsigned char)name[0]) || name[0] == '_' ? "" : "_");
    for (; *name; name++)
        fputc(isalnum((unsigned char)*name) ? *name : '_', out);
}

static void write_text(FILE *out, const char *text)
{
    for (; *text; text++)
        if (*text == '\\')
            fputc('/', out);
        else if (!strchr("\"@\r\n", *text))
            fputc(*text, out);
}

static const char *usd_type(const char *type)
{
    static const char *const types[][2] = {
        {"float", "float"},    {"integer", "int"},    {"boolean", "bool"},
        {"vector2", "float2"}, {"vector3", "float3"}, {"color3", "float3"},
        {"vector4", "float4"}, {"color4", "float4"},  {"filename", "asset"}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(type, types[i][0]) == 0)
            return types[i][1];
    return "string";
}

/* Commas or spaces lie between them, and one number can stand for all. */
static void write_numbers(FILE *out, int count, const char *text)
{
    double value = 0;
    fputs(count > 1 ? " = (" : " = ", out);
    for (int i = 0; i < count; i++) {
        text += strspn(text, ", ");
        const char *end = parse_double(text, text + strlen(text), &value);
        text = end ? end : text;
        fprintf(out, "%s%.9g", i ? ", " : "", value);
    }
    fputs(count > 1 ? ")" : "", out);
}

static void write_value(const translation *t, const char *type, const char *value)
{
    FILE *out = t->nodes;
    if (strcmp(type, "asset") == 0 || strcmp(type, "string") == 0) {
        bool is_asset = type[0] == 'a';
        fputs(is_asset ? " = @" : " = \"", out);
        write_text(out, is_asset ? t->prefixes[t->depth] : "");
        write_text(out, value);
        fputs(is_asset ? "@" : "\"", out);
    } else if (strcmp(type, "bool") == 0) {
        fprintf(out, " = %d", strcmp(value, "true") == 0);
    } else if (value[0]) {
        write_numbers(
            out, isdigit((unsigned char)type[strlen(type) - 1]) ? type[strlen(type) - 1] - '0' : 1,
            value);
    }
}

/* An input or an output, with its value or what it is connected to. */
static void write_port(const translation *t, const char *element, const char **attributes)
{
    FILE *out = t->nodes;
    const char *type = usd_type(attribute(attributes, "type", ""));
    const char *graph = attribute(attributes, "nodegraph", NULL);
    const char *node = attribute(attributes, "nodename", NULL);
    const char *interface = attribute(attributes, "interfacename", NULL);
    const char *space = attribute(attributes, "colorspace", NULL);
    fputs(type, out);
    write_name(out,
               element[0] == 'o' ? " outputs:" : " inputs:", attribute(attributes, "name", ""));
    if (graph || node || interface) {
        fputs(".connect = </Nodes", out);
        if (graph || t->graph)
            write_name(out, "/", graph ? graph : t->graph);
        if (node && !graph)
            write_name(out, "/", node);
        if (graph || node)
            write_name(out, ".outputs:", attribute(attributes, "output", "out"));
        else
            write_name(out, ".inputs:", interface);
        fputs(">", out);
    } else {
        write_value(t, type, attribute(attributes, "value", ""));
    }
    if (space && strcmp(type, "asset") == 0) {
        write_name(out, " (colorSpace = \"", space);
        fputs("\")", out);
    }
    fputs("\n", out);
}

static void write_material(const translation *t, const char *name)
{
    write_name(t->materials, "def Material \"", name);
    write_name(t->materials, "\" (references = </Nodes>) {\ntoken outputs:mtlx:surface.connect = <",
               name);
    fputs(".outputs:out>\n}\n", t->materials);
}

static scope open_node(translation *t, const char *element, const char **attributes)
{
    const char *name = attribute(attributes, "name", "");
    if (strcmp(element, "nodegraph") == 0 && !t->graph) {
        write_name(t->nodes, "def NodeGraph \"", name);
        fputs("\" {\n", t->nodes);
        t->graph = strdup(name);
        return GRAPH;
    }
    const char *type = attribute(attributes, "type", NULL);
    if (!type || strcmp(element, "nodedef") == 0)
        return SKIPPED;
    if (strcmp(type, "material") == 0 && !t->graph)
        write_material(t, name);
    write_name(t->nodes, "def Shader \"", name);
    write_name(t->nodes, "\" {\nuniform token info:id = \"ND_", element);
    write_name(t->nodes, "_", type);
    fputs("\"\ntoken outputs:out\n", t->nodes);
    return NODE;
}

static void start_element(void *user, const char *element, const char **attributes)
{
    translation *t = user;
    if (++t->depth >= MAX_DEPTH)
        return;
    scope outer = t->scopes[t->depth - 1], *own = &t->scopes[t->depth];
    const char *prefix = attribute(attributes, "fileprefix", t->prefixes[t->depth - 1]);
    free(t->prefixes[t->depth]);
    t->prefixes[t->depth] = strdup(prefix);
    if (!t->prefixes[t->depth])
        helper_exit(HELPER_OUT_OF_MEMORY);
    *own = t->depth == 1 ? DOCUMENT : SKIPPED;
    if (outer == SKIPPED)
        return;
    if (strcmp(element, "input") == 0 || strcmp(element, "output") == 0)
        write_port(t, element, attributes);
    else if (outer != NODE)
        *own = open_node(t, element, attributes);
}

static void end_element(void *user, const char *element)
{
    (void)element;
    translation *t = user;
    scope own = t->depth < MAX_DEPTH ? t->scopes[t->depth] : SKIPPED;
    if (own == GRAPH) {
        free(t->graph);
        t->graph = NULL;
    }
    if (own == GRAPH || own == NODE)
        fputs("}\n", t->nodes);
    t->depth--;
}

static bool parse(translation *t, const char *path, helper_part document)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser || document.size_bytes > INT_MAX)
        helper_exit(HELPER_OUT_OF_MEMORY);
    XML_SetUserData(parser, t);
    XML_SetElementHandler(parser, start_element, end_element);
    bool is_sound = XML_Parse(parser, document.data, (int)document.size_bytes, true);
    if (!is_sound) {
        scb_error err;
        scb_fail(&err, SCB_ERR_INVALID, "%s: line %lu: %s", path, XML_GetCurrentLineNumber(parser),
                 XML_ErrorString(XML_GetErrorCode(parser)));
        helper_emit_text(HELPER_WARNING, err.message);
    }
    XML_ParserFree(parser);
    return is_sound;
}

helper_part translate_materialx(const char *path, helper_part document)
{
    char *layer = NULL, *materials = NULL;
    size_t layer_bytes = 0, materials_bytes = 0;
    translation t = {.nodes = open_memstream(&layer, &layer_bytes),
                     .materials = open_memstream(&materials, &materials_bytes),
                     .prefixes = {""}};
    if (!t.nodes || !t.materials)
        helper_exit(HELPER_OUT_OF_MEMORY);
    fputs("#usda 1.0\n(defaultPrim = \"MaterialX\")\nclass NodeGraph \"Nodes\" {\n", t.nodes);
    bool is_sound = parse(&t, path, document);
    if (fclose(t.materials) != 0 ||
        fprintf(t.nodes, "}\ndef \"MaterialX\" {\ndef \"Materials\" {\n%s}\n}\n", materials) < 0 ||
        fclose(t.nodes) != 0)
        helper_exit(HELPER_OUT_OF_MEMORY);
    free(materials);
    free(t.graph);
    for (int depth = 1; depth < MAX_DEPTH; depth++)
        free(t.prefixes[depth]);
    return (helper_part){layer, is_sound ? layer_bytes : 0};
}
