/* A mesh's spheres and round segments, and what a hit's u and v mean on them (spec/scene.md).
 *
 * A segment is the hull of the spheres at its ends. A point of it is a point of the axis, a share
 * of the way along, plus the radius there times the normal. The normal has a longitude around the
 * axis and a latitude, which is the same all over the side and changes only on the caps. */
#ifndef SCB_PRIMITIVES_ROUND_CL
#define SCB_PRIMITIVES_ROUND_CL

#include "primitives/hit.cl"

SCB_INLINE bool scb_is_round(const scb_mesh *mesh)
{
    return SCB_HAS_ROUND ? SCB_MESH_IS_ROUND(*mesh) : false;
}

/* For a round mesh. */
SCB_INLINE bool scb_holds_spheres(const scb_mesh *mesh)
{
    return SCB_HAS(SEGMENTS) ? SCB_HAS(SPHERES) && mesh->flags & SCB_MESH_SPHERES : true;
}

SCB_INLINE uint scb_radius_bits(scb_scene scene, const scb_mesh *mesh, uint vertex)
{
    uint bits;
    SCB_READ_ROW(scene, SCB_TABLE_RADII, (ulong)mesh->first_triangle + vertex, &bits);
    return bits;
}

SCB_INLINE float scb_vertex_radius(scb_scene scene, const scb_mesh *mesh, uint vertex)
{
    return as_float(scb_radius_bits(scene, mesh, vertex) & ~SCB_SIGN_BIT);
}

/* Whether a segment starts at this vertex, which may be any number. */
SCB_INLINE bool scb_starts_segment(scb_scene scene, const scb_mesh *mesh, uint vertex)
{
    return !scb_holds_spheres(mesh) && vertex < mesh->vertex_count - 1 &&
           !(scb_radius_bits(scene, mesh, vertex) & SCB_SIGN_BIT);
}

/* A run is the consecutive segments whose axes come within this many of their radii of a ray's
 * line, or of a point. To that it is one solid, which closes any bend of up to 140 degrees. */
#define SCB_RUN_RADII 3.0f

/* A walk outwards from a segment, to either side in turn. */
typedef struct scb_walk {
    int offset;
    bool goes_back, goes_on;
} scb_walk;
#define SCB_NEW_WALK ((scb_walk){0, true, true})

/* False once both sides have ended. */
SCB_INLINE bool scb_walk_on(scb_walk *walk)
{
    if (walk->offset < 0)
        walk->offset = walk->goes_on ? -walk->offset : walk->offset - 1;
    else
        walk->offset = walk->goes_back ? -walk->offset - 1 : walk->offset + 1;
    return walk->goes_back | walk->goes_on;
}

/* Goes no further on the current side. */
SCB_INLINE void scb_end_side(scb_walk *walk)
{
    walk->goes_back &= walk->offset > 0;
    walk->goes_on &= walk->offset < 0;
}

SCB_INLINE scb_precise scb_round_centre(scb_scene scene, const scb_mesh *mesh, uint vertex)
{
    ulong row = (ulong)mesh->first_vertex + vertex;
    return scb_precise_point(
        scb_read_float3(scene, SCB_TABLE_POSITIONS, row),
        SCB_HAS(FAR) ? scb_read_residual(scene, SCB_TABLE_POSITION_RESIDUALS, row) : 0);
}

/* In the mesh's space. A sphere has the same two ends. */
typedef struct scb_round {
    scb_precise start;
    scb_precise end;
    float2 radii;
    bool is_sphere;
} scb_round;

SCB_INLINE scb_round scb_get_ends(scb_scene scene, const scb_mesh *mesh, uint first, uint second)
{
    return (scb_round){
        scb_round_centre(scene, mesh, first), scb_round_centre(scene, mesh, second),
        (float2)(scb_vertex_radius(scene, mesh, first), scb_vertex_radius(scene, mesh, second)),
        scb_holds_spheres(mesh)};
}

/* `primitive` must be below the mesh's triangle_count. */
SCB_INLINE scb_round scb_get_round(scb_scene scene, const scb_mesh *mesh, uint primitive)
{
    return scb_get_ends(scene, mesh, primitive,
                        primitive + scb_starts_segment(scene, mesh, primitive));
}

/* From the start to the end. Its sign picks the frame, so all callers must get the same bits. */
SCB_INLINE float3 scb_round_edge(scb_scene scene, const scb_round *shape)
{
    float4 edge = shape->end.rounded - shape->start.rounded;
    if (SCB_HAS(FAR))
        edge = scb_opaque(scene, edge) +
               scb_opaque(scene, shape->end.residual - shape->start.residual);
    return shape->is_sphere ? 0 : edge.xyz;
}

typedef struct scb_round_frame {
    float3 x, y, axis;
    float length;
    float2 side; /* The cosine and the sine of the side's latitude. */
} scb_round_frame;

/* The basis is that of Duff and others (2017). */
SCB_INLINE scb_round_frame scb_frame_of_round(scb_scene scene, const scb_round *shape)
{
    float3 edge = scb_round_edge(scene, shape), z = scb_unit_or(edge, (float3)(0, 0, 1));
    float flip = edge.z < 0 && z.z < 0.5f ? -1 : 1;
    float a = -1 / (flip + z.z), b = z.x * z.y * a;
    float length = dot(edge, z), taper = shape->radii.x - shape->radii.y;
    float sine = fabs(taper) < length ? taper / length : taper < 0 ? -1 : 1;
    return (scb_round_frame){(float3)(1 + flip * z.x * z.x * a, flip * b, -flip * z.x),
                             (float3)(b, flip + z.y * z.y * a, -z.y), z, length,
                             (float2)(sqrt((1 - sine) * (1 + sine)), sine)};
}

/* The angles of (x, y) in half turns, from -1 to 1, and 0 for no direction. They are good to
 * 2 ^ -23, and take a fraction of the time and the registers of atan2pi. As vectors they take a CPU
 * no branch, which it would mispredict. */
SCB_INLINE float4 scb_half_turns(float4 y, float4 x)
{
    int4 is_upright = fabs(y) > fabs(x);
    float4 low = fabs(is_upright ? x : y), high = fabs(is_upright ? y : x);
    /* Beyond a sixteenth of a turn, the angle is measured from the diagonal. */
    int4 is_steep = low > 0.41421356f * high;
    float4 r = (is_steep ? low - high : low) / max(is_steep ? low + high : high, FLT_MIN),
           s = r * r;
    float4 series = (((s * (1 / 13.0f) - 1 / 11.0f) * s + 1 / 9.0f) * s - 1 / 7.0f) * s + 0.2f;
    float4 angle = fma(r * s, series * s - 1 / 3.0f, r) * M_1_PI_F;
    angle = is_steep ? angle + 0.25f : angle;
    angle = is_upright ? 0.5f - angle : angle;
    angle = x < 0 ? 1 - angle : angle;
    return y < 0 ? -angle : angle;
}

/* Of a normal of any length, the longitude in turns from 0 to 1, and in half turns how far its
 * latitude is above that whose cosine and sine are `base`. */
SCB_INLINE float2 scb_angles_of(float3 normal, float2 base)
{
    uint exponent = clamp(scb_largest_exponent(normal), SCB_POWER_BITS(-126), SCB_POWER_BITS(126));
    normal *= scb_inverse_power(exponent);
    float4 angles = scb_half_turns((float4)(normal.yz, base.y, 0),
                                   (float4)(normal.x, sqrt(dot(normal.xy, normal.xy)), base.x, 0));
    float2 turns = angles.xx / 2;
    return (float2)(fabs(turns < 0 ? turns + 1 : turns).x, angles.y - angles.z);
}

/* A hit's u and v, from the normal there, which may have any length. */
SCB_INLINE float2 scb_sphere_uv(float3 normal)
{
    float2 angles = scb_angles_of(normal, (float2)(1, 0));
    return (float2)(angles.x, 0.5f - angles.y);
}

/* The same for a point that lies `share` of the way along a segment. */
SCB_INLINE float2 scb_segment_uv(const scb_round_frame *frame, float share, float3 normal)
{
    float2 angles = scb_angles_of(
        (float3)(dot(normal, frame->x), dot(normal, frame->y), dot(normal, frame->axis)),
        frame->side);
    float u = share <= 0 ? min(angles.y, 0.0f) : share >= 1 ? 1 + max(angles.y, 0.0f) : share;
    return (float2)(u, angles.x);
}

/* What a hit's u and v say, in the mesh's space. */
typedef struct scb_round_point {
    float3 normal, east, north; /* Unit. North is along the axis, and east around it. */
    float3 offset;              /* From the start. */
    float radius;
    float ring_radius; /* The distance from the axis. */
} scb_round_point;

SCB_INLINE scb_round_point scb_locate_on_round(const scb_round *shape, const scb_round_frame *frame,
                                               const scb_hit *hit)
{
    float share = shape->is_sphere ? 0 : clamp(hit->u, 0.0f, 1.0f);
    float longitude = 2 * (shape->is_sphere ? hit->u : hit->v);
    float beyond = shape->is_sphere ? 0.5f - hit->v : hit->u - share;
    float2 side = shape->is_sphere ? (float2)(1, 0) : frame->side;
    float2 around = (float2)(cospi(longitude), sinpi(longitude));
    float2 up = side * cospi(beyond) + (float2)(-side.y, side.x) * sinpi(beyond);
    float3 outward = frame->x * around.x + frame->y * around.y;
    float3 normal = outward * up.x + frame->axis * up.y;
    float radius = mix(shape->radii.x, shape->radii.y, share);
    return (scb_round_point){normal,
                             frame->y * around.x - frame->x * around.y,
                             frame->axis * up.x - outward * up.y,
                             frame->axis * (share * frame->length) + normal * radius,
                             radius,
                             radius * fabs(up.x)};
}

/* A hit's point in the mesh's space. */
SCB_INLINE scb_precise scb_round_position(scb_scene scene, const scb_mesh *mesh, const scb_hit *hit)
{
    scb_round shape = scb_get_round(scene, mesh, hit->triangle);
    scb_round_frame frame = scb_frame_of_round(scene, &shape);
    float3 offset = scb_locate_on_round(&shape, &frame, hit).offset;
    return scb_precise_sum(scene, shape.start, scb_precise_point(offset, 0));
}

#endif
