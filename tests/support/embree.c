#include "support/embree.h"

#ifdef SCB_HAVE_EMBREE
#include "base/affine.h"
#include "support/crossing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct placed_mesh {
    scb_placement_info info;
    const scb_mesh *mesh;
    const float *positions;
    const uint32_t *triangles;
    const float *radii; /* In their place, for a round mesh. */
} placed_mesh;

static placed_mesh get_placed_mesh(const scb_scene *scene, uint32_t placement)
{
    placed_mesh out;
    if (scb_get_placement(scene, scb_default_scene(scene), placement, &out.info, NULL, 0, NULL))
        abort();
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    const float *positions = scb_get_table(scene, SCB_TABLE_POSITIONS, NULL);
    const uint32_t *triangles = scb_get_table(scene, SCB_TABLE_TRIANGLES, NULL);
    out.mesh = &meshes[out.info.mesh];
    out.positions = positions + 3 * (size_t)out.mesh->first_vertex;
    const float *radii = scb_get_table(scene, SCB_TABLE_RADII, NULL);
    bool is_round = SCB_MESH_IS_ROUND(*out.mesh);
    out.triangles = is_round ? triangles : triangles + 3 * (size_t)out.mesh->first_triangle;
    out.radii = is_round ? radii + out.mesh->first_triangle : radii;
    return out;
}

static void attach(RTCScene scene, RTCGeometry geometry, uint32_t id)
{
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, id);
    rtcReleaseGeometry(geometry);
}

static bool starts_segment(const placed_mesh *placed, uint32_t vertex)
{
    return placed->mesh->flags & SCB_MESH_SEGMENTS && vertex < placed->mesh->vertex_count &&
           !signbit(placed->radii[vertex]);
}

/* The end of a curve gets an index that Embree passes over, so that the numbers are ours. */
static void attach_round(RTCDevice device, RTCScene scene, const placed_mesh *placed, uint32_t id)
{
    uint32_t count = placed->mesh->vertex_count;
    bool is_curves = placed->mesh->flags & SCB_MESH_SEGMENTS;
    RTCGeometry geometry = rtcNewGeometry(device, is_curves ? RTC_GEOMETRY_TYPE_ROUND_LINEAR_CURVE
                                                            : RTC_GEOMETRY_TYPE_SPHERE_POINT);
    float(*spheres)[4] = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0,
                                                 RTC_FORMAT_FLOAT4, sizeof *spheres, count);
    uint32_t *starts = is_curves ? rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                                                           RTC_FORMAT_UINT, sizeof *starts, count)
                                 : NULL;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(spheres[i], placed->positions + 3 * (size_t)i, sizeof(float[3]));
        spheres[i][3] = fabsf(placed->radii[i]);
        if (starts)
            starts[i] = starts_segment(placed, i) ? i : count + 1;
    }
    attach(scene, geometry, id);
}

static void attach_mesh(RTCDevice device, RTCScene scene, const placed_mesh *placed, uint32_t id)
{
    if (SCB_MESH_IS_ROUND(*placed->mesh)) {
        attach_round(device, scene, placed, id);
        return;
    }
    const size_t row_bytes = 12;
    const scb_mesh *mesh = placed->mesh;
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    memcpy(rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                   row_bytes, mesh->vertex_count),
           placed->positions, row_bytes * mesh->vertex_count);
    memcpy(rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, row_bytes,
                                   mesh->triangle_count),
           placed->triangles, row_bytes * mesh->triangle_count);
    attach(scene, geometry, id);
}

static void attach_instance(RTCDevice device, RTCScene scene, RTCScene target,
                            const placed_mesh *placed, uint32_t id)
{
    float rows[3][4];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            rows[i][j] = (float)placed->info.to_world[i][j];
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(geometry, target);
    rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, rows);
    attach(scene, geometry, id);
}

static RTCScene new_scene(RTCDevice device, enum RTCSceneFlags flags, enum RTCBuildQuality quality)
{
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, flags);
    rtcSetSceneBuildQuality(scene, quality);
    return scene;
}

RTCScene embree_make_scene(RTCDevice device, const scb_scene *scene, enum RTCSceneFlags flags,
                           enum RTCBuildQuality quality)
{
    uint64_t mesh_count;
    scb_get_table(scene, SCB_TABLE_MESHES, &mesh_count);
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    RTCScene *targets = calloc(mesh_count + 1, sizeof(RTCScene));
    if (!targets)
        abort();
    RTCScene top = new_scene(device, flags, quality);
    for (uint32_t i = 0; i < lists[scenes[scb_default_scene(scene)].list].placement_count; i++) {
        placed_mesh placed = get_placed_mesh(scene, i);
        RTCScene *target = &targets[placed.info.mesh];
        if (transform_amplification(placed.info.to_world) == 0) {
            attach_mesh(device, top, &placed, i);
            continue;
        }
        if (!*target) {
            *target = new_scene(device, flags, quality);
            attach_mesh(device, *target, &placed, 0);
            rtcCommitScene(*target);
        }
        attach_instance(device, top, *target, &placed, i);
    }
    for (uint64_t i = 0; i < mesh_count; i++)
        if (targets[i])
            rtcReleaseScene(targets[i]);
    free(targets);
    return top;
}

#if SCB_HAVE_EMBREE == 4
#define QUERY(call, scene, ray) call(scene, ray, NULL)
#else
#define QUERY(call, scene, ray)                                                                    \
    do {                                                                                           \
        struct RTCIntersectContext context;                                                        \
        rtcInitIntersectContext(&context);                                                         \
        call(scene, &context, ray);                                                                \
    } while (0)
#endif

struct RTCRay embree_convert_ray(const scb_ray *ray)
{
    return (struct RTCRay){.org_x = ray->origin[0],
                           .org_y = ray->origin[1],
                           .org_z = ray->origin[2],
                           .tnear = ray->tmin,
                           .dir_x = ray->direction[0],
                           .dir_y = ray->direction[1],
                           .dir_z = ray->direction[2],
                           .tfar = ray->tmax,
                           .mask = SCB_MASK_ALL};
}

scb_hit embree_intersect(RTCScene scene, const scb_ray *ray)
{
    struct RTCRayHit query = {embree_convert_ray(ray), {.geomID = SCB_NONE, .instID = {SCB_NONE}}};
    QUERY(rtcIntersect1, scene, &query);
    const struct RTCHit *hit = &query.hit;
    if (hit->geomID == SCB_NONE)
        return (scb_hit){INFINITY, 0, 0, SCB_NONE, SCB_NONE};
    return (scb_hit){query.ray.tfar, hit->u, hit->v, hit->primID,
                     hit->instID[0] == SCB_NONE ? hit->geomID : hit->instID[0]};
}

bool embree_occluded(RTCScene scene, const scb_ray *ray)
{
    struct RTCRay query = embree_convert_ray(ray);
    QUERY(rtcOccluded1, scene, &query);
    return query.tfar == -INFINITY;
}

static crossing cross_reported(const scb_scene *scene, const scb_ray *ray, const scb_hit *hit)
{
    if (hit->triangle == SCB_NONE)
        return (crossing){0};
    placed_mesh placed = get_placed_mesh(scene, hit->placement);
    placed_triangle triangle = place_triangle(placed.info.to_world, placed.positions,
                                              placed.triangles + 3 * (size_t)hit->triangle);
    triangle.amplification = placed.info.depth * transform_amplification(placed.info.to_world);
    return find_crossing(ray, &triangle);
}

/* How far the ray's point at `t` is outside a sphere or a segment of an untransformed mesh. */
static double height_above(const placed_mesh *placed, uint32_t primitive, const scb_ray *ray,
                           double t)
{
    size_t a = primitive, b = a + starts_segment(placed, primitive);
    double point[3], edge[3], radius = fabsf(placed->radii[a]),
                              taper = radius - fabsf(placed->radii[b]);
    for (size_t k = 0; k < 3; k++) {
        point[k] = ray->origin[k] + t * ray->direction[k] - placed->positions[3 * a + k];
        edge[k] = (double)placed->positions[3 * b + k] - placed->positions[3 * a + k];
    }
    double square = scb_dot(edge, edge), share = taper < 0, side[3];
    scb_cross(point, edge, side);
    if (square > taper * taper)
        share =
            (scb_dot(point, edge) - taper * sqrt(scb_dot(side, side) / (square - taper * taper))) /
            square;
    share = fmin(fmax(share, 0), 1);
    for (size_t k = 0; k < 3; k++)
        point[k] -= share * edge[k];
    return sqrt(scb_dot(point, point)) - (radius - share * taper);
}

#define ROUND_TOLERANCE 2e-6 /* For scenes of about unit size. */

/* Whether the hit is on its primitive, and in neither neighbour. */
static bool is_on_outside(const scb_scene *scene, const scb_ray *ray, const scb_hit *hit)
{
    placed_mesh placed = get_placed_mesh(scene, hit->placement);
    bool is_outside = fabs(height_above(&placed, hit->triangle, ray, hit->t)) < ROUND_TOLERANCE;
    for (uint32_t other = hit->triangle - 1; other != hit->triangle + 3; other += 2)
        is_outside &= !starts_segment(&placed, other) ||
                      !(height_above(&placed, other, ray, hit->t) < -ROUND_TOLERANCE);
    return is_outside;
}

/* Whether the ray goes well into the hit's primitive, and does not start on it. */
static bool is_certain(const scb_scene *scene, const scb_ray *ray, const scb_hit *hit)
{
    placed_mesh placed = get_placed_mesh(scene, hit->placement);
    double depth = 0;
    for (int power = -20; power < 0; power++)
        for (int side = -1; side <= 1; side += 2)
            depth =
                fmin(depth, height_above(&placed, hit->triangle, ray, hit->t + ldexp(side, power)));
    return depth < -ROUND_TOLERANCE &&
           fabs(height_above(&placed, hit->triangle, ray, ray->tmin)) > ROUND_TOLERANCE;
}

static embree_verdict judge_round(const scb_scene *scene, const scb_ray *ray, const scb_hit *ours,
                                  const scb_hit *theirs)
{
    if (ours->triangle != SCB_NONE && !is_on_outside(scene, ray, ours))
        return EMBREE_IS_RIGHT;
    if (ours->t == theirs->t || fabsf(ours->t - theirs->t) < 2e-5F)
        return EMBREE_SAME;
    const scb_hit *nearer = ours->t < theirs->t ? ours : theirs;
    if (!is_on_outside(scene, ray, nearer))
        return EMBREE_IS_WRONG;
    if (!is_certain(scene, ray, nearer) ||
        (ours->triangle == theirs->triangle && ours->placement == theirs->placement &&
         is_on_outside(scene, ray, theirs) && fabsf(ours->t - theirs->t) < 1e-4F))
        return EMBREE_EXCUSED;
    return nearer == ours ? EMBREE_IS_WRONG : EMBREE_IS_RIGHT;
}

embree_verdict embree_judge(const scb_scene *scene, const scb_ray *ray, const scb_hit *ours,
                            const scb_hit *theirs)
{
    uint64_t radius_count;
    scb_get_table(scene, SCB_TABLE_RADII, &radius_count);
    if (radius_count > 0)
        return judge_round(scene, ray, ours, theirs);
    crossing our_crossing = cross_reported(scene, ray, ours);
    if (ours->triangle != SCB_NONE && !crossing_allows(&our_crossing, ray, ours))
        return EMBREE_IS_RIGHT;
    if (ours->triangle == theirs->triangle && ours->placement == theirs->placement)
        return EMBREE_SAME;
    crossing their_crossing = cross_reported(scene, ray, theirs);
    if (their_crossing.certain && their_crossing.t_high < ours->t)
        return EMBREE_IS_RIGHT;
    if ((theirs->triangle != SCB_NONE && !their_crossing.possible) ||
        (our_crossing.certain && our_crossing.t_high < theirs->t))
        return EMBREE_IS_WRONG;
    return EMBREE_EXCUSED;
}
#endif
