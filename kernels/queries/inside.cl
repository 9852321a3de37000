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

/* What the two rays from a point along a line meet: x is the one that runs backwards. */
typedef struct scb_line_count {
    int2 exits;      /* The surfaces that each leaves, less those that it enters. */
    int2 most_exits; /* The highest that this was on the way. Above zero, the point is enclosed. */
    bool met_double; /* Two faces of one placement coincide, so the counts may be off. */
} scb_line_count;

/* One traversal serves both rays, and follows how many solids deep the line is.
 *
 * Rounding orders coincident faces at random. A doubled face must not enclose the point by that
 * chance, nor a ground hide the floor that lies on it. */
SCB_INLINE scb_line_count scb_count_along(scb_scene scene, scb_ray line, uint mask)
{
    scb_all_hits all;
    scb_all_hits_begin(&all, line, mask);
    int depth = 0, depth_at_point = 0;
    int2 least_depth = (int2)(0, INT_MAX);
    scb_hit last = {-FLT_MAX, 0, 0, SCB_NONE, SCB_NONE};
    bool is_mirrored = false, last_enters = false, met_double = false;
    for (scb_hit hit; scb_next_for_goal(scene, &all, SCB_GOAL_SIDES, &hit); last = hit) {
        if (hit.placement != last.placement)
            is_mirrored = scb_is_mirrored(scene, hit.placement);
        /* A mirror turns the normal inwards. */
        bool enters = SCB_IS_ENTRY(hit) != is_mirrored;
        bool coincides = last.t >= hit.t - 0x1p-14f * fabs(hit.t);
        if (coincides && hit.placement == last.placement) {
            met_double = true;
        } else {
            int between = coincides && last_enters && !enters ? depth - 2 : depth;
            least_depth =
                min(least_depth, hit.t < 0 ? (int2)(between, INT_MAX) : (int2)(INT_MAX, between));
        }
        depth += enters ? 1 : -1;
        depth_at_point = hit.t < 0 ? depth : depth_at_point;
        last_enters = enters;
    }
    least_depth.y = min(least_depth.y, depth);
    return (scb_line_count){depth_at_point - (int2)(0, depth), depth_at_point - least_depth,
                            met_double};
}

/* Each of these gives three lines, by rotating its axes. The first four lie in a coordinate plane:
 * whichever axis is up, level lines come early, and they see neither a ground nor a missing floor,
 * however low and wide the building. No slope is a simple ratio, so that points on a grid do not
 * aim at edges. */
constant float scb_voting_lines[][3] = {
    {1, 0.2871f, 0},       {-0.3719f, 1, 0},       {0.6353f, 1, 0},        {1, -0.5437f, 0},
    {1, 0.6917f, 0.4783f}, {1, -0.4561f, 0.7349f}, {1, 0.5189f, -0.7723f}, {1, -0.8111f, -0.4297f}};
enum { SCB_VOTING_LINE_COUNT = 24, SCB_FULL_VOTE = 8 };

typedef struct scb_poll {
    int inside;
    int outside;
    int winding; /* By a line that voted inside. */
} scb_poll;

SCB_INLINE void scb_vote_by_parity(scb_poll *poll, const scb_line_count *count, int weight)
{
    int2 is_odd = count->exits & 1;
    poll->inside += is_odd.x && is_odd.y ? weight : 0;
    poll->outside += is_odd.x || is_odd.y ? 0 : weight;
    poll->winding = 1;
}

/* Solids that face inwards make two kinds of line doubtful, which count for less. Within one, a
 * line looks as it does in a valley. Between two, it looks as it does in a house in a valley. */
SCB_INLINE void scb_vote_by_winding(scb_poll *poll, const scb_line_count *count, int weight)
{
    int winding = max(count->exits.x, count->exits.y);
    if (!all(count->most_exits > 0) && winding >= 0) {
        poll->outside += any(count->most_exits > 0) ? 0 : weight;
        return;
    }
    poll->inside += winding > 0 ? weight : winding < 0 ? weight / 2 : weight / 8;
    if (winding != 0 && count->exits.x == count->exits.y)
        poll->winding = winding;
    else if (poll->winding == 0)
        poll->winding = winding != 0 ? winding : 1;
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
    /* A closed scene's one ray is in the loop too, so that the traversal is compiled once. */
#pragma unroll 1
    for (uint i = 0; i < SCB_VOTING_LINE_COUNT && !scb_is_settled(&poll); i++) {
        float3 direction = is_closed ? scb_exit_direction(scene, point)
                                     : scb_permute(vload3(0, scb_voting_lines[i / 3]), i % 3);
        scb_ray line = scb_make_ray(point, direction, is_closed ? 0 : -FLT_MAX, FLT_MAX);
        scb_line_count count = scb_count_along(scene, line, mask);
        if (is_closed)
            return by_parity ? count.exits.y & 1 : count.exits.y;
        int weight = count.met_double ? SCB_FULL_VOTE / 4 : SCB_FULL_VOTE;
        if (by_parity)
            scb_vote_by_parity(&poll, &count, weight);
        else
            scb_vote_by_winding(&poll, &count, weight);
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
