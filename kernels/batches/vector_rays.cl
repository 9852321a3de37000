/* Sixteen rays in a CPU's vectors, and which of them may hit a box or a quad. */
#ifndef SCB_BATCHES_VECTOR_RAYS_CL
#define SCB_BATCHES_VECTOR_RAYS_CL

#include "traversal/state.cl"

enum { SCB_PACKET_RAYS = 16 };

/* A lane for each ray. Those that are traced together share an octant and their main axis. */
typedef struct scb_vector_packet {
    float origin[3][SCB_PACKET_RAYS];
    float residual[3][SCB_PACKET_RAYS]; /* Of the origin, in a far scene. */
    float slope[3][SCB_PACKET_RAYS];
    float shear[2][SCB_PACKET_RAYS];
    float near[SCB_PACKET_RAYS];
    float far[SCB_PACKET_RAYS];
    int order[SCB_PACKET_RAYS]; /* Equal for rays that can be traced together. */
} __attribute__((aligned(64))) scb_vector_packet;

#define SCB_LANES(array) (*(const float16 *)(array))

/* What a packet found in the slots of a node. */
typedef struct scb_packet_boxes {
    float16 entry[SCB_BVH_WIDTH]; /* The distance at which each ray enters the box. */
    uint lanes[SCB_BVH_WIDTH];    /* The rays that may touch it. */
} scb_packet_boxes;

SCB_INLINE void scb_fill_lane(scb_vector_packet *packet, uint lane, const scb_traversal *state)
{
    packet->origin[0][lane] = state->origin.x;
    packet->origin[1][lane] = state->origin.y;
    packet->origin[2][lane] = state->origin.z;
#if SCB_IS_FAR
    packet->residual[0][lane] = state->origin_residual.x;
    packet->residual[1][lane] = state->origin_residual.y;
    packet->residual[2][lane] = state->origin_residual.z;
#endif
    packet->slope[0][lane] = state->box_ray.slopes.s0;
    packet->slope[1][lane] = state->box_ray.slopes.s1;
    packet->slope[2][lane] = state->box_ray.slopes.s2;
    packet->shear[0][lane] = state->shear.x;
    packet->shear[1][lane] = state->shear.y;
    packet->near[lane] = state->tmin * state->scale;
    packet->far[lane] = state->hit.t * state->scale;
    packet->order[lane] = (int)(state->slot_order ^ state->near_half);
}

/* Of `lanes`, those that can be traced with the lowest. */
SCB_INLINE uint scb_like_lanes(const scb_vector_packet *packet, uint lanes)
{
    return lanes &
           scb_wide_mask(*(const int16 *)packet->order == packet->order[scb_lowest_bit(lanes)]);
}

/* Whether `lanes` go too many ways to be worth a try. */
SCB_INLINE bool scb_is_scattered(const scb_vector_packet *packet, uint lanes)
{
    for (int way = 0; way < 2 && lanes; way++)
        lanes &= ~scb_like_lanes(packet, lanes);
    return scb_bit_count(lanes) > SCB_PACKET_RAYS / 4;
}

/* scb_test_boxes for each of `lanes`, with the same margin. Gives the slots that any may touch. */
SCB_INLINE uint scb_test_packet_boxes(const scb_vector_packet *packet, uint lanes, uint3 near_side,
                                      const scb_node *node, scb_packet_boxes *boxes)
{
    const float3 low = scb_node_corner(node);
    const float cell = scb_cell_size(node);
    float16 corner[3] = {low.x - SCB_LANES(packet->origin[0]), low.y - SCB_LANES(packet->origin[1]),
                         low.z - SCB_LANES(packet->origin[2])};
    for (int axis = 0; SCB_IS_FAR && axis < 3; axis++)
        corner[axis] -= SCB_LANES(packet->residual[axis]);
    float16 extent = fabs(corner[0]) + fabs(corner[1]) + (fabs(corner[2]) + 256 * cell);
    float16 step[3], near_offset[3], far_offset[3];
    /* Volatile, because a plane is spread over a vector faster from memory than from a register. */
    volatile union {
        float8 all;
        float of[SCB_BVH_WIDTH];
    } near_planes[3], far_planes[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        uint side = SCB_PICK(axis, near_side.x, near_side.y, near_side.z);
        float16 slope = SCB_LANES(packet->slope[axis]);
        float16 margin = extent * (fabs(slope) * SCB_BOX_MARGIN);
        step[axis] = cell * slope;
        near_offset[axis] = corner[axis] * slope - margin;
        far_offset[axis] = corner[axis] * slope + margin;
        near_planes[axis].all = scb_planes(node, axis, side);
        far_planes[axis].all = scb_planes(node, axis, side ^ SCB_HIGH_PLANES);
    }
    const float16 near = SCB_LANES(packet->near), far = SCB_LANES(packet->far);
    uint slots = 0;
#pragma unroll
    for (int slot = 0; slot < SCB_BVH_WIDTH; slot++) {
        float16 entry = near, exit = far;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            float16 in = near_planes[axis].of[slot] * step[axis] + near_offset[axis];
            float16 out = far_planes[axis].of[slot] * step[axis] + far_offset[axis];
            entry = SCB_MAX(in, entry);
            exit = SCB_MIN(out, exit);
        }
        boxes->entry[slot] = entry;
        boxes->lanes[slot] = lanes & scb_wide_mask(entry <= exit);
        slots |= (uint)(boxes->lanes[slot] != 0) << slot;
    }
    return slots;
}

/* The rays for which scb_may_hit_quad holds, by the same roundings. */
SCB_INLINE uint scb_packet_may_hit_quad(const scb_vector_packet *packet, uint3 axes,
                                        const float4 *rows)
{
    float16 x[4], y[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float *corner = (const float *)rows + i;
        float16 z = corner[8] - SCB_LANES(packet->origin[axes.z]);
        x[i] = fma(-SCB_LANES(packet->shear[0]), z, corner[0] - SCB_LANES(packet->origin[axes.x]));
        y[i] = fma(-SCB_LANES(packet->shear[1]), z, corner[4] - SCB_LANES(packet->origin[axes.y]));
    }
#define SCB_SIDE(a, b, sign) (x[a] * y[b] sign y[a] * x[b])
#define SCB_INSIDE(a, b, c, sign)                                                                  \
    (SCB_SIDE(a, b, sign) & SCB_SIDE(b, c, sign) & SCB_SIDE(c, a, sign))
    return scb_wide_mask(SCB_INSIDE(0, 1, 2, >=) | SCB_INSIDE(0, 1, 2, <=) |
                         SCB_INSIDE(0, 2, 3, >=) | SCB_INSIDE(0, 2, 3, <=));
#undef SCB_INSIDE
#undef SCB_SIDE
}

#endif
