/* Copying a caller's vertices and triangles into the work region. */
#ifndef SCB_BUILDING_MESH_ROWS_CL
#define SCB_BUILDING_MESH_ROWS_CL

#include "building/work.cl"

/* Leaves room for an instance's scale, below the SCB_FARTHEST at which the whole of it is lost. */
#define SCB_FARTHEST_VERTEX 1e15f

/* A bad position becomes NaN, which nothing hits or samples. A bad direction becomes "none". */
kernel void scb_store_vertices(scb_row_copy copy, global const float *source, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    ulong row = get_global_id(0);
    if (row >= copy.count)
        return;
    source += copy.first_word + row * copy.stride_words;
    bool has_sign = copy.table == SCB_TABLE_TANGENTS;
    float4 value = (float4)(source[0], source[1], source[2], has_sign ? source[3] : 0);
    if (!all(fabs(value) <= SCB_FARTHEST_VERTEX))
        value = copy.table == SCB_TABLE_POSITIONS ? NAN : 0;
    ulong first = row * (has_sign ? 4 : 3);
    SCB_WORK(float, copy.address, first) = value.x;
    SCB_WORK(float, copy.address, first + 1) = value.y;
    SCB_WORK(float, copy.address, first + 2) = value.z;
    if (has_sign)
        SCB_WORK(float, copy.address, first + 3) = value.w;
}

SCB_INLINE uint3 scb_given_triangle(scb_row_copy copy, global const uint *source, uint row)
{
    if (!source)
        return 3 * row + (uint3)(0, 1, 2);
    source += copy.first_word + (ulong)row * copy.stride_words;
    return (uint3)(source[0], source[1], source[2]);
}

kernel void scb_check_triangles(scb_motion_layout layout, scb_row_copy copy,
                                global const uint *source, uint vertex_count, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row < copy.count && any(scb_given_triangle(copy, source, row) >= vertex_count))
        atomic_max(&SCB_COUNTER(SCB_COUNTER_BAD_ROW), ~row);
}

kernel void scb_store_triangles(scb_row_copy copy, global const uint *source, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= copy.count)
        return;
    uint3 corners = scb_given_triangle(copy, source, row);
    SCB_WORK(uint, copy.address, 3 * (ulong)row) = corners.x;
    SCB_WORK(uint, copy.address, 3 * (ulong)row + 1) = corners.y;
    SCB_WORK(uint, copy.address, 3 * (ulong)row + 2) = corners.z;
}

#endif
