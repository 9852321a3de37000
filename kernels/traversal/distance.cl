/* A point against a node's boxes and a leaf's points, under any affine transform. */
#ifndef SCB_TRAVERSAL_DISTANCE_CL
#define SCB_TRAVERSAL_DISTANCE_CL

#include "primitives/triangle_distance.cl"
#include "traversal/far_leaf.cl"

/* Maps a tree's space to offsets from the query point, so that a length there is a distance in the
 * scene. Rotating the offsets changes no length, and is used to make the matrix upper triangular.
 * For a scale followed by a rotation it comes out diagonal, and boxes stay tight. */
typedef struct scb_frame {
    float4 rows[3];
    float3 centre; /* With SCB_IS_FAR, a place near the query point that is subtracted first. */
} scb_frame;

SCB_INLINE scb_frame scb_frame_around(scb_scene scene, float3 point)
{
    float3 centre = 0;
    if (SCB_IS_FAR) {
        scb_precise precise = scb_from_anchor(scene, point);
        centre = precise.rounded.xyz;
        point = precise.residual.xyz;
    }
    return (scb_frame){
        {(float4)(1, 0, 0, -point.x), (float4)(0, 1, 0, -point.y), (float4)(0, 0, 1, -point.z)},
        centre};
}

/* The Givens rotation of two rows that turns (a, b) into (length, 0). */
SCB_INLINE void scb_rotate_rows(float4 *upper, float4 *lower, float a, float b)
{
    float3 rotation = scb_unit_or((float3)(a, b, 0), (float3)(1, 0, 0));
    float4 rotated = rotation.x * *upper + rotation.y * *lower;
    *lower = rotation.x * *lower - rotation.y * *upper;
    *upper = rotated;
}

/* The frame of an instance's tree. It needs no inverse, so a nearly flat transform is safe. */
SCB_INLINE scb_frame scb_frame_within(const scb_frame *outer, const scb_transform *transform)
{
    scb_frame f = {.centre = 0};
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float4 row = outer->rows[i];
        f.rows[i] = row.x * vload4(0, transform->rows[0]) + row.y * vload4(0, transform->rows[1]) +
                    row.z * vload4(0, transform->rows[2]);
        f.rows[i].w += row.w;
    }
    scb_rotate_rows(&f.rows[0], &f.rows[1], f.rows[0].x, f.rows[1].x);
    scb_rotate_rows(&f.rows[0], &f.rows[2], f.rows[0].x, f.rows[2].x);
    scb_rotate_rows(&f.rows[1], &f.rows[2], f.rows[1].y, f.rows[2].y);
    f.rows[1].x = f.rows[2].x = f.rows[2].y = 0;
    return f;
}

/* The frame of the tree of instance leaf `index`. */
SCB_INLINE scb_frame scb_frame_of_leaf(scb_scene scene, const scb_frame *outer, uint index,
                                       const scb_leaf *leaf)
{
    if (!SCB_IS_FAR) {
        scb_transform transform = scb_leaf_transform(scene, index);
        return scb_frame_within(outer, &transform);
    }
    scb_precise_transform transform = scb_precise_leaf_transform(scene, index);
    float3 shortfall;
    float3 centre =
        scb_guess_within(scene, leaf, &transform, scb_precise_point(outer->centre, 0), &shortfall);
    scb_transform between_centres = scb_with_translation(&transform.rounded, -shortfall);
    scb_frame frame = scb_frame_within(outer, &between_centres);
    frame.centre = centre;
    return frame;
}

/* Row `i` of a frame's linear part times (x, y, z), for vectors of any width. Without instance
 * leaves, that part is the identity. */
#define SCB_FRAME_ROW(row, i, x, y, z)                                                             \
    (SCB_HAS(LINKS) ? SCB_TRIANGULAR_ROW(row, i, x, y, z) : SCB_PICK(i, x, y, z))
#define SCB_TRIANGULAR_ROW(r, i, x, y, z)                                                          \
    SCB_PICK(i, (r).s0 *(x) + (r).s1 * (y) + (r).s2 * (z), (r).s1 * (y) + (r).s2 * (z),            \
             (r).s2 * (z))

/* For each slot, empty or not, no more than the squared distance to its box. */
SCB_INLINE float8 scb_box_distances(scb_scene scene, const scb_node *node, const scb_frame *frame)
{
    float3 corner = scb_node_corner(node);
    if (SCB_IS_FAR)
        corner = scb_opaque(scene, (float4)(corner - frame->centre, 0)).xyz;
    float half_cell = scb_cell_size(node) / 2;
    float8 centres[3], radii[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        scb_slot_intervals(node, axis, &centres[axis], &radii[axis]);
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

/* A leaf's four points as offsets from the query point. */
SCB_INLINE scb_quad scb_leaf_offsets(const scb_leaf *leaf, const scb_frame *frame)
{
#define SCB_OFFSETS(i)                                                                             \
    SCB_FRAME_ROW(frame->rows[i], i, leaf->rows[0], leaf->rows[1], leaf->rows[2]) + frame->rows[i].w
    return (scb_quad){SCB_OFFSETS(0), SCB_OFFSETS(1), SCB_OFFSETS(2)};
#undef SCB_OFFSETS
}

#endif
