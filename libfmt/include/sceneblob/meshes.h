/* Deforming, replacing and adding the meshes of a loaded scene. All instances, queries and shading
 * calls see the change. The rules at the top of motion.h hold for these calls too.
 *
 * A triangle is never hit while one of its corners is not finite, or lies beyond 1e15. The
 * same holds for spheres and segments, which deform with their vertices and keep their radii. */
#ifndef SCB_MESHES_H
#define SCB_MESHES_H

#include <sceneblob/motion.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rows in a device buffer. Offset and stride are multiples of 4. NULL buffer: absent. */
typedef struct scb_cl_array {
    cl_mem buffer;
    uint64_t offset_bytes;
    uint32_t stride_bytes; /* 0: tightly packed. OpenCL C's float3 takes 16. */
    uint32_t reserved;
} scb_cl_array;

/* NULL and {0} select the defaults. */
typedef struct scb_cl_update_options {
    const cl_event *wait_list; /* For buffers that another queue writes. */
    uint32_t wait_count;
    uint32_t reserved;
    /* Unless NULL, receives the kernels' time by device events. The queue needs profiling. */
    double *device_seconds;
    uint32_t *build_count; /* Unless NULL, receives how many meshes got a new BVH, not a refit. */
    uint64_t spare[8];
} scb_cl_update_options;

/* ---- Deforming ---- */

/* A row of each array for each vertex. A mesh that is given no normals, or no tangents, then has
 * none: the old ones would no longer fit it. */
typedef struct scb_cl_deformation {
    uint32_t mesh; /* Has SCB_MESH_DEFORMABLE, or was added. */
    uint32_t reserved;
    scb_cl_array positions; /* float[3], relative to the mesh's origin. */
    scb_cl_array normals;   /* float[3] */
    scb_cl_array tangents;  /* float[4] */
    uint64_t spare[8];
} scb_cl_deformation;

/* Refits each mesh's BVH, or builds it again if it has decayed. Put a frame's meshes in one call.
 */
SCB_API scb_status scb_cl_deform_meshes(scb_cl_scene *gpu, const scb_cl_deformation *deformations,
                                        uint32_t count, const scb_cl_update_options *options,
                                        scb_error *err);

/* The same from host arrays, in the source's coordinates. */
typedef struct scb_cl_host_deformation {
    uint32_t mesh;
    uint32_t vertex_count;  /* Must be the mesh's. */
    uint32_t position_type; /* SCB_FLOAT32 or SCB_FLOAT64. */
    uint32_t reserved;
    scb_array positions;
    scb_array normals;
    scb_array tangents;
    uint64_t spare[8];
} scb_cl_host_deformation;

SCB_API scb_status scb_cl_deform_meshes_host(scb_cl_scene *gpu,
                                             const scb_cl_host_deformation *deformations,
                                             uint32_t count, const scb_cl_update_options *options,
                                             scb_error *err);

/* ---- New geometry ---- */

typedef struct scb_cl_geometry {
    uint32_t vertex_count;
    uint32_t triangle_count;
    scb_cl_array positions; /* These three as in scb_cl_deformation. */
    scb_cl_array normals;
    scb_cl_array tangents;
    scb_cl_array triangles; /* uint32_t[3]. Absent: three vertices each, in order. */
    uint64_t reserved;
    uint64_t spare[16];
} scb_cl_geometry;

/* Gives a deformable or added mesh other vertices and triangles. It keeps its name, its origin and
 * the material of its first triangle, and loses its UVs, colours and faces. To outgrow the file's
 * mesh it needs `spare_vertices` and `spare_triangles` from scb_cl_load_with. */
SCB_API scb_status scb_cl_replace_mesh(scb_cl_scene *gpu, uint32_t mesh,
                                       const scb_cl_geometry *geometry,
                                       const scb_cl_update_options *options, scb_error *err);

/* Adds a deformable mesh with no name, material or origin, in that spare room. Its id follows the
 * file's meshes. scb_cl_add_instances places it. */
SCB_API scb_status scb_cl_add_mesh(scb_cl_scene *gpu, const scb_cl_geometry *geometry,
                                   const scb_cl_update_options *options, uint32_t *out_mesh,
                                   scb_error *err);

/* The same two from host arrays, in the source's coordinates. The input may have positions,
 * triangles, normals and tangents. */
SCB_API scb_status scb_cl_replace_mesh_host(scb_cl_scene *gpu, uint32_t mesh,
                                            const scb_mesh_input *geometry,
                                            const scb_cl_update_options *options, scb_error *err);
SCB_API scb_status scb_cl_add_mesh_host(scb_cl_scene *gpu, const scb_mesh_input *geometry,
                                        const scb_cl_update_options *options, uint32_t *out_mesh,
                                        scb_error *err);

/* A mesh's record as kernels now see it. Rows past the end of a table exist only on the device. */
SCB_API scb_status scb_cl_get_mesh(scb_cl_scene *gpu, uint32_t mesh, scb_mesh *out, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
