/* AutoCAD's DXF. reader.c follows the sections, records.c reads each record's groups, faces.c turns
 * entities into faces of the current block, and scene.c places the blocks. */
#ifndef SCB_IMPORT_DXF_DXF_H
#define SCB_IMPORT_DXF_DXF_H

#include "base/hash_index.h"
#include "import/dxf/groups.h"
#include "import/mesh.h"

/* A colour is transparency, red, green and blue, from the top byte down; or one of these. */
#define DXF_BY_BLOCK 0xfffffffdU
#define DXF_BY_LAYER 0xfffffffeU

typedef enum dxf_kind {
    DXF_OTHER,
    DXF_VERTEX,
    DXF_3DFACE,
    DXF_SOLID,
    DXF_POLYLINE,
    DXF_MESH,
    DXF_INSERT,
    DXF_LAYER,
    DXF_BLOCK,
    DXF_SECTION
} dxf_kind;

/* What every entity has. */
typedef struct dxf_look {
    text_span layer;
    uint32_t colour;
    uint32_t transparency; /* 0 to 254, DXF_BY_BLOCK or DXF_BY_LAYER. */
    bool is_invisible;
} dxf_look;

/* The groups from one of code 0 up to the next. */
typedef struct dxf_record {
    text_span type;
    dxf_kind kind;
    text_span name;
    dxf_look look;
    bool is_off; /* Of a layer. */
    bool is_on_paper;
    bool has_fourth_point;
    double points[4][3];
    double reals[12];    /* Groups 39 to 50. */
    int32_t integers[5]; /* Groups 70 to 74; the first holds flags. */
    double extrusion[3];
} dxf_record;

#define DXF_REAL(record, code) ((record)->reals[(code)-39])
#define DXF_INTEGER(record, code) ((record)->integers[(code)-70])

typedef struct dxf_layer {
    const char *name;
    uint32_t colour; /* With its transparency. */
    bool is_off;
    bool is_frozen;
} dxf_layer;

/* Within a block, layer "0" stands for the layer of the block's insert. */
enum { DXF_LAYER_0 = 0, DXF_MODEL_SPACE = 0 };

/* Has no padding. */
typedef struct dxf_part_key {
    uint32_t block;
    uint32_t layer;
    uint32_t inherits; /* DXF_BY_BLOCK, DXF_BY_LAYER, or 0 if the faces have their colours. */
    uint32_t is_invisible;
} dxf_part_key;

/* The faces that become one mesh. */
typedef struct dxf_part {
    dxf_part_key key;
    SCB_ARRAY(double[3]) points;
    SCB_ARRAY(uint32_t) corners;
    SCB_ARRAY(uint32_t) starts;
    SCB_ARRAY(scb_group) groups; /* Of faces and colours. */
    uint32_t mesh;               /* SCB_NONE until the part is placed. */
} dxf_part;

typedef struct dxf_insert {
    uint32_t block;
    uint32_t layer;
    dxf_look look;
    scb_affine frame; /* Its origin is the insertion point. Cells lie along its x and y. */
    double scale[3];
    double spacing[2];
    uint32_t cell_counts[2];
} dxf_insert;

typedef struct dxf_block {
    const char *name;
    double base[3];
    SCB_ARRAY(uint32_t) parts;
    SCB_ARRAY(dxf_insert) inserts;
    bool is_defined;
    bool is_being_placed;
} dxf_block;

typedef struct dxf_polyface {
    dxf_look look;
    int32_t corners[4];
} dxf_polyface;

typedef struct dxf {
    import_context *context;
    dxf_groups groups;
    workspace names;
    SCB_ARRAY(char) key; /* Scratch space for a name in capitals. */
    SCB_ARRAY(dxf_layer) layers;
    SCB_ARRAY(dxf_block) blocks;
    SCB_ARRAY(dxf_part) parts;
    scb_dict layers_by_name;
    scb_dict blocks_by_name;
    scb_dict parts_by_key;
    uint32_t block; /* That receives entities. */
    /* The latest face's, since the next is likely to have the same. */
    text_span last_layer_name;
    uint32_t last_layer;
    uint32_t last_part;
    uint32_t *vertex_cache; /* Joins equal points that lie near each other in the file. */
    /* Of the polyline or MESH that is being read. */
    SCB_ARRAY(double[3]) points;
    SCB_ARRAY(int32_t) indices;
    SCB_ARRAY(dxf_polyface) polyfaces;
    int32_t unit_code;
} dxf;

/* records.c. Starts at a group of code 0, and stops at the next. */
scb_status dxf_read_record(dxf *d, dxf_record *out);

/* reader.c. Each gives the number for a name in any letter case, and adds one that is new. */
scb_status dxf_find_layer(dxf *d, text_span name, uint32_t *out);
scb_status dxf_find_block(dxf *d, text_span name, uint32_t *out);

/* faces.c. It also reads a polyline's vertices. */
scb_status dxf_add_entity(dxf *d, const dxf_record *entity);

/* scene.c */
scb_status dxf_add_scene(dxf *d);

#endif
