/* pbrt's shapes and objects. */
#ifndef SCB_IMPORT_PBRT_GEOMETRY_H
#define SCB_IMPORT_PBRT_GEOMETRY_H

#include "import/pbrt/reader.h"

typedef enum pbrt_profile {
    PBRT_NO_PROFILE,
    PBRT_SPHERE,
    PBRT_DISK,
    PBRT_CYLINDER,
    PBRT_CONE,
    PBRT_PARABOLOID
} pbrt_profile;

/* A surface of revolution about z, of unit size. It runs along its profile from `start` to `end`,
 * and around for `sweep` radians. */
typedef struct pbrt_quadric {
    pbrt_profile profile;
    uint32_t reversed;
    double start;
    double end;
    double sweep;
} pbrt_quadric;

typedef struct pbrt_shape {
    const char *name;
    uint32_t mesh; /* A quadric gets its mesh at the end. */
    double mean_triangle_area;
    pbrt_quadric quadric;
} pbrt_shape;

/* objects.c */
pbrt_directive pbrt_object_begin, pbrt_object_end, pbrt_object_instance;
/* Adds to the open object or the world, under the current transform times `local`. */
scb_status pbrt_place_shape(pbrt_reader *reader, uint32_t shape, uint32_t binding,
                            const scb_affine *local);
scb_status pbrt_finish_objects(pbrt_reader *reader);

/* shapes.c */
pbrt_directive pbrt_shape_directive;
/* Counts triangles that a few bytes of the file ask for against their limit. */
scb_status pbrt_count_tessellated(pbrt_reader *reader, double triangle_count);

/* subdivision.c */
/* Replaces a mesh of packed doubles and 32-bit indices with its limit surface. The normals point
 * against the winding if `faces_back`. */
scb_status pbrt_subdivide(workspace *space, uint32_t level_count, bool faces_back,
                          scb_mesh_input *input);

/* meshes.c: each gives a shape its mesh. With `follow_normals`, triangles face as their normals. */
scb_status pbrt_add_inline_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape);
scb_status pbrt_add_ply_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape);

/* curves.c */
scb_status pbrt_read_curve(pbrt_reader *reader, curve_set *curves);
/* Gives the strands' shape its mesh, if there are any. */
scb_status pbrt_finish_strands(pbrt_reader *reader);

/* quadrics.c */
/* Gives PBRT_NO_PROFILE for other shapes. `size` makes the unit surface the one described. */
pbrt_quadric pbrt_describe_quadric(const pbrt_parameters *list, scb_affine *size, double *area);
uint32_t pbrt_quadric_triangle_count(const pbrt_quadric *quadric);
scb_status pbrt_finish_quadrics(pbrt_reader *reader);

#endif
