/* The stages of the OBJ reader. */
#ifndef SCB_IMPORT_OBJ_OBJ_H
#define SCB_IMPORT_OBJ_OBJ_H

#include "import/round.h"
#include "import/text/scan.h"

/* A corner's three indices, and the statements that they count. */
enum { OBJ_POSITION, OBJ_UV, OBJ_NORMAL, OBJ_INDEX_COUNT };

/* A line that is no vertex or face, and the face before which it stands. */
typedef struct obj_statement {
    text_span line;
    uint32_t face;
    uint32_t vertex_count; /* Before it. */
} obj_statement;

/* A file's vertices and faces as it numbers them, but from 0. */
typedef struct obj_data {
    workspace space;
    const void *positions;
    uint32_t position_type;
    uint32_t vertex_count;
    float (*colours)[4]; /* Each of these three is NULL if the file has none. */
    float (*uvs)[2];
    float (*normals)[3];
    uint32_t normal_count;
    polygon_list polygons;
    uint32_t *corner_uvs; /* SCB_NONE where a corner has none. */
    uint32_t *corner_normals;
    SCB_ARRAY(obj_statement) statements;
    uint32_t *mesh_vertices; /* obj_add_mesh's map from the file's vertices; SCB_NONE at rest. */
} obj_data;

scb_status obj_parse(import_context *context, const import_file *file, obj_data *data);

/* Fails if the file was cut off. `has_only_faces`: no point, line or curve uses vertices. */
scb_status obj_check_end(obj_data *data, const import_file *file, bool has_only_faces);

/* Faces that follow one another in a smoothing group, which is not 0. */
typedef struct obj_smoothing {
    uint32_t first_face;
    uint32_t end_face;
    uint32_t group;
} obj_smoothing;

/* Gives a normal to each of their corners that has none. */
scb_status obj_smooth(obj_data *data, const obj_smoothing *runs, size_t run_count);

/* Faces that follow one another, with one mesh and material. */
typedef struct obj_run {
    uint32_t mesh;
    uint32_t first_face;
    uint32_t face_count;
    uint32_t material;
} obj_run;

/* Adds runs that follow one another as one mesh. If they hold all of the file's faces, it uses
 * `data` up. */
scb_status obj_add_mesh(obj_data *data, const char *name, const obj_run *runs, size_t run_count,
                        uint32_t *out_id);

/* The points or the lines of one group, until they become a mesh. */
typedef struct obj_elements {
    indexed_set set;
    SCB_ARRAY(scb_group) groups;
    float radius; /* Of all the file's; 0 until it is needed. */
} obj_elements;

/* Takes the `indices` of a `p` or `l` statement. */
scb_status obj_read_elements(const obj_data *data, const import_file *file,
                             const obj_statement *statement, text_span indices, uint32_t material,
                             obj_elements *elements);
/* Adds them as a mesh, and empties them. If there are none, the mesh has every vertex as a point.
 */
scb_status obj_add_elements(const obj_data *data, const import_file *file, const char *name,
                            obj_elements *elements, uint32_t *out_id);
void obj_free_elements(obj_elements *elements);

#endif
