/* What the accessors of a generated header (`sceneblob header`) stand on. */
#ifndef SCB_USER_TABLES_CL
#define SCB_USER_TABLES_CL

#include "triangle.cl"
#include "user_records.h"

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

/* A field of a row that exists, in place, such as SCB_FIELD(scene, cars, 7, wheels[2].radius). It
 * must be one scalar or vector, and may be assigned to or updated atomically in a written table. */
#define SCB_FIELD(scene, table, row, member)                                                       \
    (*(__typeof__(&((table##_pointer)0)->member))scb_at(                                           \
        scene, scb_get_user_table(scene, table##_id).rows_address +                                \
                   (ulong)(row) * sizeof(table##_row) + __builtin_offsetof(table##_row, member)))

/* Whether the bytes lie in one buffer, as all do unless the scene is paged. */
SCB_INLINE bool scb_is_in_one_page(scb_scene scene, ulong address, uint size_bytes)
{
    return !SCB_HAS(PAGES) ||
           (address ^ (address + size_bytes - 1)) >> scene->directory->page_shift == 0;
}

/* The body of a table's `get`. */
#define SCB_GET_USER_ROW(scene, id, type, row)                                                     \
    scb_loaded_table loaded = scb_get_user_table(scene, id);                                       \
    ulong address = loaded.rows_address + (row) * sizeof(type);                                    \
    bool exists = (row) < loaded.row_count;                                                        \
    if (exists && scb_is_in_one_page(scene, address, sizeof(type)))                                \
        return *(global const type *)scb_at(scene, address);                                       \
    type value;                                                                                    \
    for (uint i = 0; i < sizeof value; i++)                                                        \
        ((uchar *)&value)[i] = SCB_HAS(PAGES) && exists ? *scb_at(scene, address + i) : 0;         \
    return value

/* The body of a table's `set`. */
#define SCB_SET_USER_ROW(scene, id, type, row, value)                                              \
    scb_loaded_table loaded = scb_get_user_table(scene, id);                                       \
    ulong address = loaded.rows_address + (row) * sizeof(type);                                    \
    if ((row) >= loaded.row_count)                                                                 \
        return;                                                                                    \
    if (scb_is_in_one_page(scene, address, sizeof(type)))                                          \
        *(global type *)scb_at(scene, address) = (value);                                          \
    else                                                                                           \
        for (uint i = 0; i < sizeof(type); i++)                                                    \
        *scb_at(scene, address + i) = ((const uchar *)&(value))[i]

/* The row that belongs to a hit, or SCB_NO_ROW. `corner` picks the vertex. */
SCB_INLINE ulong scb_find_user_row(scb_scene scene, uint table, uint kind, const scb_hit *hit,
                                   uint corner)
{
    scb_hit_info info;
    if (!scb_resolve_hit(scene, hit, &info) || corner > 2)
        return SCB_NO_ROW;
    if (kind == SCB_ROWS_PER_MESH)
        return info.placement.mesh;
    if (kind == SCB_ROWS_PER_INSTANCE)
        return info.placement.instance;
    if (kind == SCB_ROWS_PER_MATERIAL)
        return info.material == SCB_NONE ? SCB_NO_ROW : info.material;
    uint row = hit->triangle;
    if (kind == SCB_ROWS_PER_VERTEX) {
        uint3 vertices = scb_triangle_vertices(scene, &info.mesh, hit->triangle);
        row = corner == 0 ? vertices.x : corner == 1 ? vertices.y : vertices.z;
    }
    scb_user_run run = scb_get_user_run(scene, table, info.placement.mesh);
    return row < run.row_count ? run.first_row + row : SCB_NO_ROW;
}

#endif
