/* The helper program for 3MF packages. It writes their objects as prims (usd/records.h).
 *
 * It reads the XML itself, because lib3mf refuses a whole package for one collapsed triangle or one
 * metadata prefix that is not declared. */
#ifndef SCB_IMPORT_MODULES_3MF_PACKAGE_H
#define SCB_IMPORT_MODULES_3MF_PACKAGE_H

#include "import/modules/helper/process.h"
#include "import/usd/records.h"

#include <expat.h>
#include <zip.h>

typedef enum resource_kind {
    OTHER,
    OBJECT,
    BASES,
    COLOURS,
    TEXTURE,
    COORDINATES,
    LAYERS
} resource_kind;

/* What a slicer does with a mesh. */
typedef enum role {
    PRINTED,
    MODIFIER, /* Changes how others are printed. Support blockers and enforcers are among these. */
    NEGATIVE, /* Is cut out of others. */
    SUPPORT
} role;

typedef SCB_ARRAY(float) float_array;
typedef SCB_ARRAY(uint32_t) index_array;

/* The arrays after `corners` may end early, where all further triangles have no such value. */
typedef struct mesh {
    bool needs_double;
    SCB_ARRAY(double) points;
    index_array corners;
    float_array colours; /* Of the corners. */
    float_array uvs;
    index_array materials; /* A prim or SCB_NONE for each triangle. */
    index_array paint;     /* A place in the package's `paint` or SCB_NONE for each triangle. */
} mesh;

/* Its members, which are properties or components, lie in the package's arrays. */
typedef struct resource {
    resource_kind kind;
    char *name; /* Or a texture's path. */
    size_t first;
    size_t count;
    uint32_t material; /* A texture's. SCB_NONE: not written yet. */
    uint32_t group;    /* The resource id of an object's properties, a group's texture, or its first
                          layer. */
    uint32_t index;    /* An object's own property. */
    const char *wrap[2]; /* As USD has it. */
    bool is_nearest;
    bool is_hidden;
    bool is_open; /* An object whose components are being written. */
    role role;
    mesh mesh;
} resource;

typedef struct property {
    char *name;
    uint32_t rgba; /* sRGB, with red in the highest byte. For a layered one, its first index. */
    uint32_t material;
    float uv[2];
} property;

/* A component, or an item of the build. */
typedef struct component {
    uint32_t part;
    uint32_t object;
    bool is_printed;
    double columns[16];
} component;

/* A slicer's settings for an object, or for one of the volumes that make it up. */
typedef struct settings {
    const char *name;  /* Or NULL. */
    uint32_t filament; /* From 1. 0: that of the whole. */
    role role;
    uint32_t volume_count;   /* An object's volumes follow it. */
    uint32_t object;         /* Of a volume that is a component; otherwise SCB_NONE. */
    uint32_t first_triangle; /* Of a volume that is a stretch of the object's mesh. */
    uint32_t last_triangle;
} settings;

enum { RELATIONSHIPS_PART, ROOT_PART };

typedef struct part {
    char *path;
    double metres_per_unit; /* 0: not read yet. */
} part;

typedef struct package {
    zip_t *archive;
    SCB_ARRAY(part) parts;
    scb_dict part_numbers;
    SCB_ARRAY(resource) resources;
    scb_dict resource_numbers; /* By part and id. */
    SCB_ARRAY(property) properties;
    SCB_ARRAY(component) components;
    SCB_ARRAY(component) items;
    scb_dict colour_materials;
    scb_dict prototypes; /* From an object's part, its id and a filament to a prim. */
    uint32_t prim_count;

    SCB_ARRAY(settings) settings;
    scb_dict settings_of_object;
    index_array filaments; /* Their colours. */
    SCB_ARRAY(char) paint; /* The codes of painted triangles, each with a closing zero. */

    /* Of the part that is being read. */
    XML_Parser parser;
    const char *path;
    uint32_t part;
    resource *open; /* NULL outside a resource. */
    uint32_t depth;
    scb_dict mesh_materials; /* Those that the open object has used. */
    role setting;            /* What the open element gives that object if it says "True". */
    uint32_t open_settings;  /* The row of the open object of a slicer's settings, or SCB_NONE. */
} package;

/* main.c */

/* Ends the process with this message, after the part and line if one is being read. */
_Noreturn void refuse(const package *p, const char *format, ...) IMPORT_PRINTF(2);
/* The number of a part, whether or not the package has it. */
uint32_t part_number(package *p, const char *path);
/* To free(). A zero follows it. Empty if the package does not have it. */
helper_part read_whole_part(const package *p, const char *path);
/* False if the package does not have it. */
bool parse_xml(package *p, const char *path, XML_StartElementHandler start,
               XML_EndElementHandler end);
void parse_model(package *p, uint32_t number);
/* NULL if there is none. */
resource *find_resource(const package *p, uint32_t in_part, uint32_t id);
void emit_property(uint32_t kind, uint32_t width, const char *name, helper_part data,
                   const char *text);
uint32_t emit_prim(package *p, const char *name, const char *type);

static inline void emit_string(const char *name, const char *text)
{
    emit_property(USD_STRING, 0, name, (helper_part){0}, text);
}

static inline void emit_link(const char *name, uint32_t prim, const char *output)
{
    emit_property(USD_LINKS, 1, name, (helper_part){&prim, sizeof prim}, output);
}

#define ITEMS_OF(array) ((helper_part){(array).items, (array).count * sizeof *(array).items})

/* Brings an array up to `count` items, with SCB_NONE. */
void extend_indices(index_array *array, size_t count);

static inline uint32_t index_at(const index_array *array, size_t i)
{
    return i < array->count ? array->items[i] : SCB_NONE;
}

/* elements.c */

/* Expat's handlers for a model part. */
void start_element(void *user, const char *element, const char **attributes);
void end_element(void *user, const char *element);
/* An attribute, or else empty text or SCB_NONE. */
const char *text_of(const char **attributes, const char *name);
uint32_t index_of(const package *p, const char **attributes, const char *name);
/* Reads "#rrggbb" or "#rrggbbaa". */
bool parse_colour(const char *text, uint32_t *out);

/* settings.c */

void read_slicer_settings(package *p);
/* NULL if the object has none. */
const settings *find_settings(const package *p, uint32_t object);

/* materials.c */

/* Gives the latest triangle the properties `indices` of a group. */
void apply_properties(package *p, uint32_t group, const uint32_t indices[3]);
/* SCB_NONE if the package states no filament. */
uint32_t filament_material(package *p, uint32_t filament);

/* paint.c: divides painted triangles, and gives the pieces their filaments' materials. */
void apply_paint(package *p, mesh *m);

/* meshes.c: writes the triangles from `first` up to `end`. `filament` serves those with no colour.
 */
uint32_t emit_mesh(package *p, const mesh *whole, size_t first, size_t end, const char *name,
                   uint32_t filament);

/* objects.c: writes an instance for each item of the build, and links to them. */
void emit_build(package *p);

#endif
