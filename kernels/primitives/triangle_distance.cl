/* A point against a quad's two triangles, whose corners are given as offsets from the point. */
#ifndef SCB_PRIMITIVES_TRIANGLE_DISTANCE_CL
#define SCB_PRIMITIVES_TRIANGLE_DISTANCE_CL

#include "primitives/triangle.cl"

/* Whether a plane separates all corners from a ball around the query point. For triangles that
 * are small beside their distance this is nearly exact, and far cheaper than the real test. */
SCB_INLINE bool scb_quad_is_beyond(const scb_quad *q, float radius)
{
    float4 along = q->x * (q->x.x + q->x.z) + q->y * (q->y.x + q->y.z) + q->z * (q->z.x + q->z.z);
    float least = SCB_SMALLEST_OF_4(along);
    return least > 0 && least > radius * sqrt(along.x + along.z);
}

/* The squared distance to triangle `which`, and its corners' weights at the closest point. Each
 * candidate is measured where its weights really put it, and the one on the face is found by
 * Gram-Schmidt, so that slivers are as accurate as other triangles. */
SCB_INLINE float scb_triangle_distance(const scb_quad *q, uint which, float3 *weights)
{
    float3 x = SCB_QUAD_TRIANGLE(q->x, which);
    float3 y = SCB_QUAD_TRIANGLE(q->y, which);
    float3 z = SCB_QUAD_TRIANGLE(q->z, which);
    float3 ex = x.yzx - x, ey = y.yzx - y, ez = z.yzx - z;
    float3 inverse_squares = 1 / max(ex * ex + ey * ey + ez * ez, FLT_MIN);
    float3 on_lines = -(x * ex + y * ey + z * ez) * inverse_squares;
    float3 s = min(max(on_lines, 0.0f), 1.0f);
    float3 px = x + s * ex, py = y + s * ey, pz = z + s * ez;
    float3 to_edges = px * px + py * py + pz * pz;
    float to_edge = min(to_edges.x, min(to_edges.y, to_edges.z));

    float3 a = (float3)(x.x, y.x, z.x);
    float3 ab = (float3)(ex.x, ey.x, ez.x);
    float3 ac = -(float3)(ex.z, ey.z, ez.z);
    float projection = dot(ac, ab) * inverse_squares.x;
    float3 height = ac - projection * ab;
    float v = -dot(a + on_lines.x * ab, height) / max(dot(height, height), FLT_MIN);
    float u = on_lines.x - v * projection;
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
