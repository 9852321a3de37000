/* Distances from a point to a node's boxes and to a leaf's triangles, under any affine transform.
 */
#ifndef SCB_DISTANCE_CL
#define SCB_DISTANCE_CL

#include "traversal/bvh.cl"

/* Maps a tree's space to offsets from the query point, so that a length there is a distance in the
 * scene. Rotating the offsets changes no length, and is used to make the matrix upper triangular.
 * For a scale followed by a rotation it comes out diagonal, and boxes stay tight. */
typedef struct scb_frame {
    float4 rows[3];
} scb_frame;

SCB_INLINE scb_frame scb_frame_around(float3 point)
{
    return (scb_frame){
        {(float4)(1, 0, 0, -point.x), (float4)(0, 1, 0, -point.y), (float4)(0, 0, 1, -point.z)}};
}

/* The Givens rotation of two rows that turns (a, b) into (length, 0). */
SCB_INLINE void scb_rotate_rows(float4 *upper, float4 *lower, float a, float b)
{
    float3 turn = scb_unit_or((float3)(a, b, 0), (float3)(1, 0, 0));
    float4 rotated = turn.x * *upper + turn.y * *lower;
    *lower = turn.x * *lower - turn.y * *upper;
    *upper = rotated;
}

/* The frame of a linked tree. It takes no inverse, so a nearly flat transform loses nothing. */
SCB_INLINE scb_frame scb_frame_within(const scb_frame *outer, const scb_transform *link)
{
    scb_frame f;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float4 row = outer->rows[i];
        f.rows[i] = row.x * vload4(0, link->rows[0]) + row.y * vload4(0, link->rows[1]) +
                    row.z * vload4(0, link->rows[2]);
        f.rows[i].w += row.w;
    }
    scb_rotate_rows(&f.rows[0], &f.rows[1], f.rows[0].x, f.rows[1].x);
    scb_rotate_rows(&f.rows[0], &f.rows[2], f.rows[0].x, f.rows[2].x);
    scb_rotate_rows(&f.rows[1], &f.rows[2], f.rows[1].y, f.rows[2].y);
    f.rows[1].x = f.rows[2].x = f.rows[2].y = 0;
    return f;
}

/* Row `i` of a frame's linear part times (x, y, z), for vectors of any width. */
#define SCB_FRAME_ROW(row, i, x_, y_, z_)                                                          \
    (!SCB_HAS(LINKS) ? ((i) == 0   ? (x_)                                                          \
                        : (i) == 1 ? (y_)                                                          \
                                   : (z_))                                                         \
     : (i) == 0      ? (row).x * (x_) + (row).y * (y_) + (row).z * (z_)                            \
     : (i) == 1      ? (row).y * (y_) + (row).z * (z_)                                             \
                     : (row).z * (z_))

/* For each slot, empty or not, no more than the squared distance to its box. */
SCB_INLINE float8 scb_box_distances(const scb_node *node, const scb_frame *frame)
{
    float3 corner = as_float3(node->head.xyz);
    float half_cell = scb_cell_size(node) / 2;
    float8 centres[3], radii[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float8 low = scb_planes(node, axis, 0);
        float8 high = scb_planes(node, axis, 8);
        centres[axis] = high + low;
        radii[axis] = high - low;
    }
    float8 sum = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float4 row = frame->rows[i];
        float start = SCB_FRAME_ROW(row, i, corner.x, corner.y, corner.z) + row.w;
        float8 centre = SCB_FRAME_ROW(row, i, centres[0], centres[1], centres[2]);
        float8 radius = SCB_FRAME_ROW(fabs(row), i, radii[0], radii[1], radii[2]);
        float8 gap = max(fabs(centre * half_cell + start) - radius * half_cell, 0.0f);
        sum += gap * gap;
    }
    return sum;
}

/* A leaf's corners a, b, c, d as offsets from the query point. */
typedef struct scb_offsets {
    float4 x;
    float4 y;
    float4 z;
} scb_offsets;

SCB_INLINE scb_offsets scb_leaf_offsets(const scb_leaf *leaf, const scb_frame *frame)
{
#define SCB_OFFSETS(i)                                                                             \
    SCB_FRAME_ROW(frame->rows[i], i, leaf->rows[0], leaf->rows[1], leaf->rows[2]) + frame->rows[i].w
    return (scb_offsets){SCB_OFFSETS(0), SCB_OFFSETS(1), SCB_OFFSETS(2)};
#undef SCB_OFFSETS
}

/* Whether a plane separates all corners from a ball around the query point. For triangles that
 * are small beside their distance this is nearly exact, and far cheaper than the real test. */
SCB_INLINE bool scb_is_out_of_reach(const scb_offsets *q, float reach)
{
    float4 along = q->x * (q->x.x + q->x.z) + q->y * (q->y.x + q->y.z) + q->z * (q->z.x + q->z.z);
    float least = min(min(along.x, along.y), min(along.z, along.w));
    return least > 0 && least > reach * sqrt(along.x + along.z);
}

/* The squared distance to a triangle, given as the offsets of its corners, and the corners'
 * weights at the closest point. Each candidate is measured where its weights really put it, and
 * the face's is found by orthogonalising, so a sliver's is as good as any. */
SCB_INLINE float scb_triangle_distance(float3 x, float3 y, float3 z, float3 *weights)
{
    float3 ex = x.yzx - x, ey = y.yzx - y, ez = z.yzx - z;
    float3 per_square = 1 / max(ex * ex + ey * ey + ez * ez, FLT_MIN);
    float3 on_lines = -(x * ex + y * ey + z * ez) * per_square;
    float3 s = min(max(on_lines, 0.0f), 1.0f);
    float3 px = x + s * ex, py = y + s * ey, pz = z + s * ez;
    float3 to_edges = px * px + py * py + pz * pz;
    float to_edge = min(to_edges.x, min(to_edges.y, to_edges.z));

    float3 a = (float3)(x.x, y.x, z.x);
    float3 ab = (float3)(ex.x, ey.x, ez.x);
    float3 ac = -(float3)(ex.z, ey.z, ez.z);
    float lean = dot(ac, ab) * per_square.x;
    float3 height = ac - lean * ab;
    float v = -dot(a + on_lines.x * ab, height) / max(dot(height, height), FLT_MIN);
    float u = on_lines.x - v * lean;
    float3 foot = a + u * ab + v * ac;
    float to_face = dot(foot, foot);
    bool on_face = (u >= 0) & (v >= 0) & (u + v <= 1) & (to_face * (1 - 0x1p-21f) <= to_edge);
    *weights = on_face                 ? (float3)(1 - (u + v), u, v)
               : to_edge == to_edges.x ? (float3)(1 - s.x, s.x, 0)
               : to_edge == to_edges.y ? (float3)(0, 1 - s.y, s.y)
                                       : (float3)(s.z, 0, 1 - s.z);
    return on_face ? to_face : to_edge;
}

#endif
