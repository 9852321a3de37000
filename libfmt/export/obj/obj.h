/* What the OBJ and MTL writers share. */
#ifndef SCB_EXPORT_OBJ_OBJ_H
#define SCB_EXPORT_OBJ_OBJ_H

#include "export/job.h"
#include "export/text.h"

#define OBJ_MAX_NAME_BYTES 256

typedef struct obj_name {
    char text[OBJ_MAX_NAME_BYTES];
} obj_name;

/* One word that any reader takes whole: spaces, controls, '#' and '\' become '_'. */
obj_name obj_make_name(const char *text);

/* Gives a distinct name to each material and then, as one more, to having none. */
scb_status mtl_name_materials(const export_job *job, obj_name *names);
/* Writes the library and its images beside the OBJ. */
scb_status mtl_write(const export_job *job, const obj_name *names, bool with_none);

/* side_files.c. Names are without a folder. Images are named by their contents. */
obj_name mtl_library_name(const export_job *job);
obj_name mtl_image_name(const export_job *job, const scb_png *png);
scb_status obj_write_side_files(const export_job *job, const char *library, size_t library_bytes,
                                const scb_png *pngs);

/* Some lines of one placed mesh. */
typedef enum obj_lines { OBJ_TEXT, OBJ_POSITIONS, OBJ_UVS, OBJ_NORMALS, OBJ_FACES } obj_lines;

typedef struct obj_placement {
    const scb_mesh *mesh;
    scb_affine to_world;
    /* The numbers that the file gives to its first position, UV and normal. */
    uint64_t first_position;
    uint64_t first_uv;
    uint64_t first_normal;
} obj_placement;

/* No line of this kind is longer. */
size_t obj_line_bytes(obj_lines kind, const scb_mesh *mesh);
/* Returns the end of the text. Any thread may call it. */
char *obj_format(const export_job *job, const obj_placement *placed, obj_lines kind, size_t first,
                 size_t count, char *out);

#endif
