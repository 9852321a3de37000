/* Leaves of spheres or of a segment, ready to test. `index` has the bits of the largest radius, and
 * the columns of `rows` are one of these:
 *     four centres, whose primitives the stored leaf names
 *     two ends, then the bits of the primitive, then those of the mesh, in each row
 * Segments have the second form, and so has a sphere of a mesh that was changed. */
#ifndef SCB_TRAVERSAL_ROUND_LEAF_CL
#define SCB_TRAVERSAL_ROUND_LEAF_CL

#include "primitives/round.cl"
#include "traversal/leaf_record.cl"

#define SCB_IS_ROUND_LEAF(leaf) (SCB_HAS_ROUND ? SCB_IS_ROUND_INFO((leaf).info) : false)
#define SCB_IS_SPHERE_LEAF(leaf)                                                                   \
    (SCB_HAS(SEGMENTS) ? SCB_HAS(SPHERES) && (SCB_LEAF_KIND((leaf).info) & 15) == SCB_SPHERE_LEAF  \
                       : true)

/* In `info`: a bit for each column that holds a primitive. SCB_LEAF_ONE_RADIUS says only that a
 * sphere's radius is in `index`. */
#define SCB_ROUND_COLUMNS(leaf) ((leaf).info >> 4 & 15)

SCB_INLINE scb_leaf scb_make_lone_leaf(const scb_round *shape, uint mesh, uint primitive, uint info,
                                       uint3 axes)
{
    float2 ids = as_float2((uint2)(primitive, mesh));
    float3 a = scb_permute(shape->start.rounded.xyz, axes.z),
           b = scb_permute(shape->end.rounded.xyz, axes.z);
    return (scb_leaf){{(float4)(a.x, b.x, ids), (float4)(a.y, b.y, ids), (float4)(a.z, b.z, ids)},
                      as_uint(max(shape->radii.x, shape->radii.y)),
                      info | 1 << 4 | SCB_LEAF_ONE_RADIUS,
                      0,
                      SCB_MASK_ALL};
}

/* A stored leaf's mesh stands for all that are alike, so it stays as it was if that one changes. */
SCB_INLINE scb_mesh scb_stored_mesh(scb_scene scene, uint row)
{
    scb_mesh mesh;
    SCB_READ(scene, scene->directory->stored_meshes_address + (ulong)row * sizeof mesh, &mesh);
    return mesh;
}

/* All but the placement and the mask. */
SCB_INLINE scb_leaf scb_gather_round_leaf(scb_scene scene, const scb_bvh_leaf *stored, uint3 axes)
{
    scb_mesh mesh = scb_stored_mesh(scene, stored->triangle);
    const uint4 ids =
        (uint4)(stored->words[0], stored->words[1], stored->words[2], stored->words[3]);
    if (!SCB_IS_SPHERE_LEAF(*stored)) {
        scb_round shape = scb_get_ends(scene, &mesh, ids.x, ids.x + 1);
        return scb_make_lone_leaf(&shape, stored->triangle, ids.x, stored->info, axes);
    }
    bool has_one_radius = stored->info & SCB_LEAF_ONE_RADIUS;
    float4 spheres[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        spheres[i] =
            (float4)(scb_permute(scb_round_centre(scene, &mesh, stored->words[i]).rounded.xyz,
                                 axes.z),
                     scb_vertex_radius(scene, &mesh, has_one_radius ? 0 : stored->words[i]));
#define SCB_ACROSS(k) (float4)(spheres[0].k, spheres[1].k, spheres[2].k, spheres[3].k)
    float4 radii = SCB_ACROSS(w);
    uint columns = 1 | (ids.y != ids.x) << 1 | (ids.z != ids.y) << 2 | (ids.w != ids.z) << 3;
    return (scb_leaf){{SCB_ACROSS(x), SCB_ACROSS(y), SCB_ACROSS(z)},
                      as_uint(max(scb_largest(radii.xyz), radii.w)),
                      stored->info | columns << 4};
#undef SCB_ACROSS
}

SCB_INLINE void scb_prefetch_round_leaf(scb_scene scene, const scb_bvh_leaf *stored)
{
    scb_mesh mesh = scb_stored_mesh(scene, stored->triangle);
    constant ulong *tables = scene->directory->table_address;
#pragma unroll
    for (int i = 0; i < (SCB_HAS(SPHERES) ? 4 : 1); i++) {
        ulong vertex = stored->words[i];
        scb_prefetch_row(scene, tables[SCB_TABLE_POSITIONS] + 12 * (mesh.first_vertex + vertex),
                         SCB_HAS(SEGMENTS) ? 24 : 12);
        if (!(stored->info & SCB_LEAF_ONE_RADIUS))
            scb_prefetch(
                scb_in_image(scene, tables[SCB_TABLE_RADII], 4 * (mesh.first_triangle + vertex)));
    }
}

/* The primitive in a column of leaf `index`, and its mesh. */
SCB_INLINE uint scb_round_primitive(scb_scene scene, uint index, const scb_leaf *leaf, uint column,
                                    scb_mesh *mesh)
{
    uint2 ids = as_uint2(leaf->rows[0].zw);
    bool is_stored = SCB_HAS(MOTION) ? index < scene->hot.leaf_count : true;
    if (SCB_IS_SPHERE_LEAF(*leaf) ? is_stored : false) {
        ulong address = scene->directory->table_address[SCB_TABLE_BVH_LEAVES] +
                        (ulong)index * sizeof(scb_bvh_leaf);
        ids = (uint2)(*(global const uint *)scb_in_image(scene, address, 4 * column),
                      *(global const uint *)scb_in_image(scene, address, 4 * 4));
    }
    *mesh = is_stored ? scb_stored_mesh(scene, ids.y) : scb_get_mesh(scene, ids.y);
    return ids.x;
}

#endif
