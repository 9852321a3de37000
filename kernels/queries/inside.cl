/* Inside or outside, from the surfaces that rays cross on their way out of the scene.
 *
 * Where all meshes are closed, every ray gives the same count, so one decides. Elsewhere the mean
 * count over all directions is the generalized winding number (Jacobson, Kavan and Sorkine 2013),
 * which an open ground shifts by a half. So whole lines through the point vote instead, as in ray
 * stabbing (Nooruddin and Turk 2003): a line whose two rays agree casts a vote, and one that leaves
 * through a hole or a ground on one side abstains. Nothing is stored, so geometry may move. */
#ifndef SCB_QUERIES_INSIDE_CL
#define SCB_QUERIES_INSIDE_CL

#include "queries/all_hits.cl"

/* Towards the nearest side of the scene. It is skewed so that points on a grid do not all aim at
 * edges, which take longer. */
SCB_INLINE float3 scb_exit_direction(scb_scene scene, float3 point)
{
    const float3 skew = (float3)(0.0719f, 0.1137f, 0.0931f);
    uint root = scene->directory->fixed_root;
    if (root == SCB_NONE)
        root = scene->directory->movable_root;
    if (root == SCB_NONE)
        return skew;
    scb_node node = scb_fetch_node(scene, root);
    float3 cells = (float3)(scb_rough_cell_count(&node, 0), scb_rough_cell_count(&node, 1),
                            scb_rough_cell_count(&node, 2));
    float3 radius = cells * (scb_cell_size(&node) / 2);
    float3 from_centre = point - scb_node_corner(&node) - radius;
    float3 beyond = fabs(from_centre) - radius;
    return copysign(beyond == scb_largest(beyond) ? (float3)1 : skew, from_centre);
}

SCB_INLINE bool scb_is_mirrored(scb_scene scene, uint placement)
{
    scb_placement_info info;
    scb_get_placement(scene, placement, &info, 0, 0);
    return scb_mirrors(&info.to_scene);
}

/* The surfaces that a ray leaves, less those that it enters. */
typedef struct scb_exits {
    int net;
    bool was_enclosed; /* The count was positive on the way, whatever the ray entered later. */
} scb_exits;

SCB_INLINE scb_exits scb_count_exits(scb_scene scene, float3 point, float3 direction, uint mask)
{
    scb_all_hits all;
    scb_all_hits_begin(&all, scb_make_ray(point, direction, 0, FLT_MAX), mask);
    scb_exits exits = {0, false};
    uint placement = SCB_NONE;
    bool is_mirrored = false;
    for (scb_hit hit; scb_next_for_goal(scene, &all, SCB_GOAL_SIDES, &hit);) {
        if (hit.placement != placement)
            is_mirrored = scb_is_mirrored(scene, hit.placement);
        placement = hit.placement;
        /* A mirror turns the normal inwards. */
        bool enters = SCB_IS_ENTRY(hit) != is_mirrored;
        exits.net += enters ? -1 : 1;
        exits.was_enclosed |= exits.net > 0;
    }
    return exits;
}

/* Each of these gives three lines, by rotating its axes. The first four lie in a coordinate plane:
 * whichever axis is up, level lines come early, and they see neither a ground nor a missing floor,
 * however low and wide the building. No slope is a simple ratio, so that points on a grid do not
 * aim at edges. */
constant float scb_voting_lines[][3] = {
    {1, 0.2871f, 0},       {-0.3719f, 1, 0},       {0.6353f, 1, 0},        {1, -0.5437f, 0},
    {1, 0.6917f, 0.4783f}, {1, -0.4561f, 0.7349f}, {1, 0.5189f, -0.7723f}, {1, -0.8111f, -0.4297f}};
enum { SCB_VOTING_LINE_COUNT = 24, SCB_FULL_VOTE = 2 };

typedef struct scb_poll {
    int inside;
    int outside;
    int winding; /* By a line that voted inside. */
} scb_poll;

SCB_INLINE void scb_vote_by_parity(scb_poll *poll, scb_exits a, scb_exits b)
{
    poll->inside += a.net & b.net & 1 ? SCB_FULL_VOTE : 0;
    poll->outside += (a.net | b.net) & 1 ? 0 : SCB_FULL_VOTE;
    poll->winding = 1;
}

SCB_INLINE void scb_vote_by_winding(scb_poll *poll, scb_exits a, scb_exits b)
{
    int winding = max(a.net, b.net);
    if (winding > 0 && a.was_enclosed && b.was_enclosed)
        poll->inside += SCB_FULL_VOTE;
    else if (winding < 0) /* A solid that is inside out, but a valley looks the same from within. */
        poll->inside += SCB_FULL_VOTE / 2;
    else {
        poll->outside += a.was_enclosed || b.was_enclosed ? 0 : SCB_FULL_VOTE;
        return;
    }
    if (poll->winding == 0 || a.net == b.net)
        poll->winding = winding;
}

/* Two full votes settle a poll that nobody contests, and each dissent asks for a wider lead. */
SCB_INLINE bool scb_is_settled(const scb_poll *poll)
{
    return max(poll->inside, poll->outside) >=
           2 * SCB_FULL_VOTE + 3 * min(poll->inside, poll->outside);
}

/* The winding number or, `by_parity`, its lowest bit. */
SCB_INLINE int scb_poll_lines(scb_scene scene, float3 point, uint mask, bool by_parity)
{
    bool is_closed = !(mask & ~scene->hot.closed_mask);
    scb_poll poll = {0, 0, 0};
    scb_exits forward = {0, false};
    /* One loop for all rays, so that the traversal is compiled once. */
#pragma unroll 1
    for (uint ray = 0; ray < 2 * SCB_VOTING_LINE_COUNT && !scb_is_settled(&poll); ray++) {
        uint line = ray / 2;
        float3 along = scb_permute(vload3(0, scb_voting_lines[line / 3]), line % 3);
        float3 direction = is_closed ? scb_exit_direction(scene, point) : ray % 2 ? -along : along;
        scb_exits exits = scb_count_exits(scene, point, direction, mask);
        if (is_closed)
            return by_parity ? exits.net & 1 : exits.net;
        if (ray % 2 == 0)
            forward = exits;
        else if (by_parity)
            scb_vote_by_parity(&poll, forward, exits);
        else
            scb_vote_by_winding(&poll, forward, exits);
    }
    return poll.inside > poll.outside ? poll.winding : 0;
}

/* How many solids enclose the point, those whose normals face inwards counting as -1. Mirroring
 * an instance does not turn it inside out. Cut-outs and SCB_FILTER do not apply. */
SCB_INLINE int scb_winding_number(scb_scene scene, float3 point, uint mask)
{
    return scb_poll_lines(scene, point, mask, false);
}

SCB_INLINE bool scb_is_inside(scb_scene scene, float3 point, uint mask)
{
    return scb_winding_number(scene, point, mask) != 0;
}

#endif
