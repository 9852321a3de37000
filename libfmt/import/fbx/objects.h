/* The objects of an FBX file, their properties and the links between them. */
#ifndef SCB_IMPORT_FBX_OBJECTS_H
#define SCB_IMPORT_FBX_OBJECTS_H

#include "base/hash_index.h"
#include "import/fbx/document.h"

typedef enum fbx_kind {
    FBX_OTHER,
    FBX_ROOT,
    FBX_MODEL,
    FBX_MESH,
    FBX_CAMERA,
    FBX_LIGHT,
    FBX_LOD_GROUP,
    FBX_NURBS,
    FBX_LINE,
    FBX_MATERIAL,
    FBX_TEXTURE,
    FBX_LAYERED_TEXTURE,
    FBX_VIDEO,
    FBX_SKIN,
    FBX_CLUSTER,
    FBX_BLEND_SHAPE,
    FBX_BLEND_CHANNEL,
    FBX_SHAPE,
    FBX_VERTEX_CACHE,
    FBX_CONSTRAINT,
    FBX_DISPLAY_LAYER,
    FBX_STACK,
    FBX_LAYER,
    FBX_CURVE_NODE,
    FBX_CURVE
} fbx_kind;

/* A link makes its source a part of its target, or of one of the target's properties. */
typedef struct fbx_link {
    struct fbx_object *source;
    struct fbx_object *target;
    text_span property;
    struct fbx_link *next_in; /* With the same target. */
    struct fbx_link *next_out;
} fbx_link;

typedef struct fbx_object {
    fbx_kind kind;
    uint32_t row; /* In the reader's array for its kind, or SCB_NONE. */
    text_span name;
    const fbx_record *record;
    const fbx_record *properties;
    const fbx_record *defaults;
    fbx_link *first_in; /* In the file's order. */
    fbx_link *last_in;
    fbx_link *first_out; /* Latest first. */
    /* Version 6 keeps a mesh, camera or light in its model's record. */
    struct fbx_object *embedded;
    struct fbx_track *first_track, *last_track; /* In the clip that is being read. */
} fbx_object;

/* Zero it, and set the document's first two fields and the workspace's context. */
typedef struct fbx_graph {
    fbx_document document;
    workspace space;
    SCB_ARRAY(fbx_object *) objects; /* The first is the root of the models. */
    scb_dict ids;
    scb_hash_index channels; /* Of version 6, by their shape's name and their mesh. */
    scb_hash_index properties;
    char *pool; /* Objects, links and names are cut from blocks of the workspace. */
    size_t pool_bytes;
} fbx_graph;

scb_status fbx_read_graph(fbx_graph *g);
void fbx_free_graph(fbx_graph *g);

/* Zeroed memory that lasts as long as the graph, or NULL. */
void *fbx_keep(fbx_graph *g, size_t size_bytes);
/* In UTF-8, or NULL if memory runs out. */
const char *fbx_text(fbx_graph *g, text_span text);

scb_status fbx_add_object(fbx_graph *g, fbx_kind kind, const fbx_record *record, fbx_object **out);
scb_status fbx_add_link(fbx_graph *g, fbx_object *source, fbx_object *target, text_span property);
fbx_object *fbx_find_object(const fbx_graph *g, fbx_value id);

/* The blend channel that version 6 names after its shape, or NULL. `mesh` may be NULL. */
fbx_object *fbx_find_channel(const fbx_graph *g, const fbx_object *mesh, text_span name);

static inline const fbx_link *fbx_seek(const fbx_link *link, fbx_kind kind)
{
    while (link && link->source->kind != kind)
        link = link->next_in;
    return link;
}

#define FBX_EACH_LINK(link, target, kind)                                                          \
    for (const fbx_link *(link) = fbx_seek((target)->first_in, kind); link;                        \
         (link) = fbx_seek((link)->next_in, kind))

/* The first, or NULL. */
static inline fbx_object *fbx_source(const fbx_object *target, fbx_kind kind)
{
    const fbx_link *link = fbx_seek(target->first_in, kind);
    return link ? link->source : NULL;
}

/* The object's own property, else its type's default, else NULL. */
const fbx_record *fbx_property(const fbx_graph *g, const fbx_object *object, text_span name);
/* Overwrites as many of `count` numbers as the property has, and returns how many. */
size_t fbx_property_numbers(const fbx_graph *g, const fbx_record *property, double *out,
                            size_t count);
double fbx_number(const fbx_graph *g, const fbx_object *object, const char *name, double fallback);
/* Leaves `out` alone if there is no such property. */
void fbx_vector(const fbx_graph *g, const fbx_object *object, const char *name, double out[3]);
text_span fbx_string(const fbx_graph *g, const fbx_object *object, const char *name);

#endif
