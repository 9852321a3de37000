/* What every kind of primitive shares: from a hit's ids to its mesh and material, and the
 * surface record that each kind fills. */
#ifndef SCB_PRIMITIVES_HIT_CL
#define SCB_PRIMITIVES_HIT_CL

#include "scene/hierarchy.cl"

/* The polygon of the source from which the triangle was cut. */
SCB_INLINE uint scb_triangle_face(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    uint face = triangle;
    if (mesh->first_face != SCB_NONE)
        SCB_READ_ROW(scene, SCB_TABLE_FACES, (ulong)mesh->first_face + triangle, &face);
    return face;
}

/* The mesh's own material for the triangle, or SCB_NONE. */
SCB_INLINE uint scb_triangle_material(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    if (mesh->group_count == 0)
        return SCB_NONE;
    uint low = 0, high = mesh->group_count - 1;
    SCB_FIND_LAST(i, low, high,
                  scb_get_group(scene, mesh->first_group + i).first_triangle <= triangle);
    return scb_get_group(scene, mesh->first_group + low).material;
}

/* The placed primitive that a hit names. */
typedef struct scb_hit_info {
    scb_placement_info placement;
    scb_mesh mesh;
    uint material; /* The override, else the mesh's own, else SCB_NONE. */
    uint face;
} scb_hit_info;

/* False for a miss, and for ids that name no primitive of the scene. */
SCB_INLINE bool scb_resolve_hit(scb_scene scene, const scb_hit *hit, scb_hit_info *info)
{
    if (!scb_get_placement(scene, hit->placement, &info->placement, 0, 0))
        return false;
    info->mesh = scb_get_mesh(scene, info->placement.mesh);
    if (hit->triangle >= info->mesh.triangle_count)
        return false;
    info->material = info->placement.material;
    if (info->material == SCB_NONE)
        info->material = scb_triangle_material(scene, &info->mesh, hit->triangle);
    info->face = scb_triangle_face(scene, &info->mesh, hit->triangle);
    return true;
}

/* All in scene space, whatever side the ray came from. The front is where the corners run
 * anticlockwise in the mesh's own space, so a mirrored solid keeps its outside. */
typedef struct scb_surface {
    float3 position;
    float3 geometric_normal; /* Unit, out of the front. */
    float3 shading_normal;   /* Unit: the vertices' normal, else the geometric one. */
    float4 tangent;          /* Unit, with the bitangent's sign; zero if the mesh gives none. */
    float4 colour;           /* The vertices' linear RGBA, else white. */
    float2 uv[2];
    float3 edges[2];       /* What 1 more of the hit's u and v adds to the position. */
    float2 uv_edges[2][2]; /* The same in each UV set. */
    float area;
    float curve_parameter; /* From 0 to 1 along a segment; 0 on other primitives. */
    /* A traversal may find the triangle up to error + error_slope * (length of the ray) away
     * from `position`, along the geometric normal. */
    float error;
    float error_slope;
    uint material; /* Or SCB_NONE. */
} scb_surface;

#endif
