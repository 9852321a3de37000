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

/* Its members, which are properties or components, lie in the package's arrays. */
typedef struct resource {
    resource_kind kind;
    char *name; /* Or a texture's path. */
    size_t first;
    size_t count;
    uint32_t prim;       /* An object's, or a texture's material. SCB_NONE: not written yet. */
    uint32_t group;      /* The resource id of a group's texture, or of its first layer. */
    const char *wrap[2]; /* As USD has it. */
    bool is_nearest;
    bool is_hidden;
    bool is_open; /* An object whose components are being written. */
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
    double columns[16];
} component;

typedef struct subset {
    uint32_t material;
    SCB_ARRAY(uint32_t) faces;
} subset;

typedef SCB_ARRAY(float) float_array;

typedef struct mesh {
    uint32_t group; /* The object's own property. */
    uint32_t index;
    bool needs_double;
    uint64_t painted_count; /* Triangles with colours in a slicer's own code. */
    SCB_ARRAY(double) points;
    SCB_ARRAY(uint32_t) corners;
    float_array colours; /* Of the corners, up to the last face that has any. */
    float_array uvs;
    SCB_ARRAY(subset) subsets;
    scb_dict subset_of_material;
} mesh;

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
    uint32_t prim_count;

    /* Of the part that is being read. */
    XML_Parser parser;
    uint32_t part;
    resource *open; /* NULL outside a resource. */
    uint32_t depth;
    mesh mesh;
} package;

/* main.c */

/* Ends the process with this message, after the part and line if one is being read. */
_Noreturn void refuse(const package *p, const char *format, ...) IMPORT_PRINTF(2);
/* The number of a part, whether or not the package has it. */
uint32_t part_number(package *p, const char *path);
/* To free(). Empty if the package does not have it. */
helper_part read_whole_part(const package *p, const char *path);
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

/* elements.c: expat's handlers for a model part. */
void start_element(void *user, const char *element, const char **attributes);
void end_element(void *user, const char *element);

/* meshes.c */

/* Gives the latest triangle the properties `indices` of a group. */
void paint_triangle(package *p, uint32_t group, const uint32_t indices[3]);
/* Writes the open mesh and empties it. */
uint32_t emit_mesh(package *p, const char *name);

#endif
