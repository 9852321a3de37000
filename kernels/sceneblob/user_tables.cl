/* The functions behind the accessors of a generated header (`sceneblob header`). */
#ifndef SCB_USER_TABLES_CL
#define SCB_USER_TABLES_CL

#include "primitives/triangle.cl"
#include "sceneblob/user_records.h"

SCB_INLINE scb_loaded_table scb_get_user_table(scb_scene scene, uint table)
{
    return *(global const scb_loaded_table *)scb_in_work(
        scene, scene->directory->user_tables_address, table * sizeof(scb_loaded_table));
}

/* Empty if there is no such run. */
SCB_INLINE scb_user_run scb_get_user_run(scb_scene scene, uint table, uint index)
{
    scb_loaded_table loaded = scb_get_user_table(scene, table);
    scb_user_run run = {0, 0};
    if (index < loaded.run_count)
        run = *(global const scb_user_run *)scb_in_image(scene, loaded.runs_address,
                                                         (ulong)index * sizeof run);
    return run;
}

/* scb_at for `offset` bytes into a table's rows. Unpaged, a loop finds the table only once. */
SCB_INLINE global uchar *scb_in_user_rows(scb_scene scene, uint table, ulong offset)
{
    ulong address = scb_get_user_table(scene, table).rows_address;
    return SCB_HAS(PAGES) ? scb_at(scene, address + offset) : scb_at(scene, address) + offset;
}

/* A field of a row that exists, in place, such as SCB_FIELD(scene, cars, 7, wheels[2].radius). It
 * must be one scalar or vector, and may be assigned to or updated atomically in a written table. */
#define SCB_FIELD(scene, table, row, member)                                                       \
    (*(__typeof__(&((table##_pointer)0)->member))scb_in_user_rows(                                 \
        scene, table##_id,                                                                         \
        (ulong)(row) * sizeof(table##_row) + SCB_OFFSET_OF(table##_row, member)))

/* Like scb_in_user_rows, but a row that does not exist reads as zeros. Choosing between two
 * addresses takes no branch, so a loop can have many rows in flight. */
SCB_INLINE global const uchar *scb_in_user_row(scb_scene scene, uint table, ulong row,
                                               uint row_bytes, uint offset)
{
    scb_loaded_table loaded = scb_get_user_table(scene, table);
    ulong zeros = scene->directory->zero_row_address, distance = row * row_bytes;
    bool exists = row < loaded.row_count;
    if (SCB_HAS(PAGES))
        return scb_at(scene, (exists ? loaded.rows_address + distance : zeros) + offset);
    global uchar *present = scb_at(scene, loaded.rows_address) + distance;
    global uchar *absent = scb_in_work(scene, zeros, 0);
    return (exists ? present : absent) + offset;
}

/* The bodies of a table's `get` and `set`. A page may end within a row, but only at a multiple of
 * its alignment. */
#if SCB_HAS(PAGES)
#define SCB_GET_USER_ROW(scene, id, type, row)                                                     \
    type value;                                                                                    \
    for (uint at = 0; at < sizeof value; at += __alignof__(type))                                  \
        for (uint i = 0; i < __alignof__(type); i++)                                               \
            ((uchar *)&value)[at + i] = scb_in_user_row(scene, id, row, sizeof value, at)[i];      \
    return value
#define SCB_SET_USER_ROW(scene, id, type, row, value)                                              \
    if ((row) < scb_get_user_table(scene, id).row_count)                                           \
        for (uint at = 0; at < sizeof(type); at += __alignof__(type))                              \
            for (uint i = 0; i < __alignof__(type); i++)                                           \
    scb_in_user_rows(scene, id, (row) * sizeof(type) + at)[i] = ((const uchar *)&(value))[at + i]
#else
#define SCB_GET_USER_ROW(scene, id, type, row)                                                     \
    return *(global const type *)scb_in_user_row(scene, id, row, sizeof(type), 0)
#define SCB_SET_USER_ROW(scene, id, type, row, value)                                              \
    if ((row) < scb_get_user_table(scene, id).row_count)                                           \
    *(global type *)scb_in_user_rows(scene, id, (row) * sizeof(type)) = (value)
#endif

/* The row that belongs to a hit, or SCB_NO_ROW. `corner` picks the vertex. */
SCB_INLINE ulong scb_find_user_row(scb_scene scene, uint table, uint kind, const scb_hit *hit,
                                   uint corner)
{
    scb_hit_info info;
    if (!scb_resolve_hit(scene, hit, &info) || corner > 2)
        return SCB_NO_ROW;
    if (kind == SCB_ROWS_PER_MESH || kind == SCB_ROWS_PER_INSTANCE) {
        uint owner = kind == SCB_ROWS_PER_MESH ? info.placement.mesh : info.placement.instance;
        /* One that was added after loading has no row. */
        return owner < scb_get_user_table(scene, table).row_count ? owner : SCB_NO_ROW;
    }
    if (kind == SCB_ROWS_PER_MATERIAL)
        return info.material == SCB_NONE ? SCB_NO_ROW : info.material;
    uint row = hit->triangle;
    if (kind == SCB_ROWS_PER_VERTEX) {
        uint3 vertices = scb_triangle_vertices(scene, &info.mesh, hit->triangle);
        row = SCB_PICK(corner, vertices.x, vertices.y, vertices.z);
    }
    scb_user_run run = scb_get_user_run(scene, table, info.placement.mesh);
    return row < run.row_count ? run.first_row + row : SCB_NO_ROW;
}

#endif
