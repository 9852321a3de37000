/* From hits to the fields that a host call asks for, in the order of their numbers. */
#include "records/batches.h"
#include "sceneblob/hit_fields.h"
#include "sceneblob/query_records.h"
#include "shading/surface.cl"

typedef struct scb_field_writer {
    global uint *array; /* The next field's, in this row's tile. */
    uint row;           /* In the tile. */
    uint tile_rows;
    uint has_records; /* The members of scb_hit share one array. */
    uint wanted;      /* A bit for each field. */
} scb_field_writer;

#define SCB_WANTS(writer, field) (((writer)->wanted >> SCB_HIT_##field & 1) != 0)

SCB_INLINE void scb_put_words(scb_field_writer *out, uint field, uint4 words, uint count)
{
    if (!(out->wanted >> field & 1))
        return;
    global uint *to = out->array + out->row * count;
    out->array += out->tile_rows * count;
    to[0] = words.x;
    if (count > 1)
        to[1] = words.y;
    if (count > 2)
        to[2] = words.z;
    if (count > 3)
        to[3] = words.w;
}

SCB_INLINE void scb_put_word(scb_field_writer *out, uint field, uint word)
{
    scb_put_words(out, field, (uint4)word, 1);
}

SCB_INLINE void scb_put_vector(scb_field_writer *out, uint field, float3 vector)
{
    scb_put_words(out, field, as_uint4((float4)(vector, 0)), 3);
}

SCB_INLINE void scb_put_members(scb_field_writer *out, scb_hit hit)
{
    if (out->has_records) {
        ((global scb_hit *)out->array)[out->row] = hit;
        out->array += out->tile_rows * (sizeof hit / sizeof *out->array);
        return;
    }
    scb_put_word(out, SCB_HIT_T, as_uint(hit.t));
    scb_put_word(out, SCB_HIT_U, as_uint(hit.u));
    scb_put_word(out, SCB_HIT_V, as_uint(hit.v));
    scb_put_word(out, SCB_HIT_TRIANGLE, hit.triangle);
    scb_put_word(out, SCB_HIT_PLACEMENT, hit.placement);
}

/* A position is two vectors that the host adds in double, so that a far instance's translation
 * does not round the place within it. `known` is a closest point's position, or NULL; it is
 * relative to the anchor. */
SCB_INLINE void scb_put_position(scb_scene scene, scb_field_writer *out, const scb_hit *hit,
                                 bool is_hit, const scb_hit_info *info, global const float *known)
{
    float3 base = NAN, offset = 0;
    if (is_hit && known) {
        base = vload3(0, known);
        offset = scb_anchor(scene);
    } else if (is_hit && SCB_IS_FAR) {
        scb_precise point = scb_precise_position(scene, hit, info);
        base = point.rounded.xyz;
        offset = point.residual.xyz;
    } else if (is_hit) {
        float3 corners[3];
        scb_triangle_corners(scene, &info->mesh, hit->triangle, corners);
        base = scb_column(&info->placement.to_scene, 3);
        offset = scb_transform_vector(&info->placement.to_scene,
                                      scb_is_round(&info->mesh)
                                          ? scb_round_position(scene, &info->mesh, hit).rounded.xyz
                                          : SCB_INTERPOLATE(corners, hit));
    }
    scb_put_vector(out, SCB_HIT_POSITION, base);
    scb_put_vector(out, SCB_HIT_POSITION, offset);
}

SCB_KERNEL_BODY void scb_put_fields(scb_scene scene, scb_field_writer *out,
                                    global const scb_hit *record, global const float *position)
{
    scb_hit hit = *record;
    scb_put_members(out, hit);

    scb_hit_info info;
    bool is_hit = scb_resolve_hit(scene, &hit, &info);
    bool wants_attributes =
        SCB_WANTS(out, SHADING_NORMAL) || SCB_WANTS(out, COLOUR) || SCB_WANTS(out, UV);
    scb_surface surface = {.material = SCB_NONE};
    if (is_hit && (wants_attributes || SCB_WANTS(out, NORMAL)))
        scb_hit_geometry(scene, &hit, &info, &surface);
    if (is_hit && wants_attributes)
        scb_vertex_attributes(scene, &hit, &info, &surface);
    uint3 vertices = SCB_NONE;
    if (is_hit && SCB_WANTS(out, VERTICES))
        vertices = scb_triangle_vertices(scene, &info.mesh, hit.triangle);

    if (SCB_WANTS(out, POSITION))
        scb_put_position(scene, out, &hit, is_hit, &info, position);
    scb_put_vector(out, SCB_HIT_NORMAL, surface.geometric_normal);
    scb_put_word(out, SCB_HIT_MATERIAL, is_hit ? info.material : SCB_NONE);
    scb_put_word(out, SCB_HIT_FACE, is_hit ? info.face : SCB_NONE);
    scb_put_word(out, SCB_HIT_USER_ID, is_hit ? info.placement.user_id : SCB_NONE);
    scb_put_word(out, SCB_HIT_INSTANCE, is_hit ? info.placement.instance : SCB_NONE);
    scb_put_word(out, SCB_HIT_MESH, is_hit ? info.placement.mesh : SCB_NONE);
    scb_put_words(out, SCB_HIT_VERTICES, (uint4)(vertices, 0), 3);
    scb_put_vector(out, SCB_HIT_SHADING_NORMAL, surface.shading_normal);
    scb_put_words(out, SCB_HIT_COLOUR, as_uint4(surface.colour), 4);
    scb_put_words(out, SCB_HIT_UV, as_uint4(surface.uv[0].xyxy), 2);
}

/* `records` are scb_hit or scb_closest, as their size tells. `points` are the far points that
 * closest points were found for, or NULL. */
kernel void scb_batch_fields(global const uchar *records, uint record_bytes, global uint *tiles,
                             uint row_bytes, uint count, uint wanted, uint has_records,
                             global const scb_far_point *points, SCB_SCENE_ARGS)
{
    ulong row = get_global_id(0);
    if (row >= count)
        return;
    global const scb_hit *hit = (global const scb_hit *)(records + row * record_bytes);
    bool is_closest = record_bytes == sizeof(scb_closest);
    scb_device_scene scene = *SCB_SCENE;
#ifdef SCB_ANCHORS
    if (points)
        scene.anchor = vload3(0, points[row].point.position);
#endif
    uint in_tile = row % SCB_FIELD_TILE_ROWS, tile_start = (uint)row - in_tile;
    scb_field_writer writer = {tiles + (ulong)tile_start * (row_bytes / 4), in_tile,
                               min(count - tile_start, SCB_FIELD_TILE_ROWS), has_records, wanted};
    scb_put_fields(&scene, &writer, hit,
                   is_closest ? ((global const scb_closest *)hit)->position : 0);
}
