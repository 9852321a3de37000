/* Which meshes can change, and the room that each has in the work region. */
#include "base/sizes.h"
#include "opencl/update/state.h"

enum { DEFAULT_SPARE_MESHES = 64, MAX_SPARE_MESHES = 1 << 24, MAX_MESH_TRIANGLES = 1 << 28 };

/* Whole blocks, which hold the one node more that a tree may need. */
static uint64_t triangle_rows_for(uint64_t triangle_count)
{
    return triangle_count ? scb_round_up(triangle_count + 2, SCB_LEAVES_PER_BLOCK) : 0;
}

static bool has_deformable_mesh(const scb_tables *tables)
{
    for (size_t i = 0; i < tables->meshes.count; i++)
        if (tables->meshes.items[i].flags & SCB_MESH_DEFORMABLE)
            return true;
    return false;
}

/* A fixed tree may hold the triangles of a mesh that has a fixed instance. */
static void find_changing_meshes(const scb_tables *tables, scb_live_mesh *meshes)
{
    for (size_t i = 0; i < tables->meshes.count; i++) {
        meshes[i].record = tables->meshes.items[i];
        meshes[i].can_change = meshes[i].record.flags & SCB_MESH_DEFORMABLE;
    }
    for (size_t i = 0; i < tables->instances.count; i++) {
        const scb_instance *instance = &tables->instances.items[i];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH &&
            !(instance->flags & SCB_INSTANCE_MOVABLE))
            meshes[instance->target].can_change = false;
    }
}

static scb_status check_capacity(const scb_mesh_pool *pool, const scb_tables *tables,
                                 scb_error *err)
{
    uint64_t file_vertices = scb_larger(tables->positions.count,
                                        scb_larger(tables->normals.count, tables->tangents.count));
    if (pool->most_triangles <= MAX_MESH_TRIANGLES &&
        file_vertices + pool->vertex_capacity < SCB_NONE &&
        tables->triangles.count + pool->triangle_capacity < SCB_NONE)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_LIMIT,
                    "deformable meshes and spare room need more than %d triangles in one mesh, or "
                    "2^32 rows in all; SCB_CL_LOAD_NO_MOTION loads the scene without",
                    MAX_MESH_TRIANGLES);
}

scb_status scb_plan_pool(scb_cl_motion *m, const scb_cl_room *room, scb_error *err)
{
    const scb_tables *tables = m->tables;
    uint64_t spare_meshes = room->spare_meshes;
    if (spare_meshes == 0 && room->spare_triangles)
        spare_meshes = DEFAULT_SPARE_MESHES;
    if (spare_meshes > MAX_SPARE_MESHES || tables->meshes.count + spare_meshes >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT, "spare_meshes may be at most %d", MAX_SPARE_MESHES);
    if (spare_meshes == 0 && !has_deformable_mesh(tables))
        return SCB_OK;
    scb_mesh_pool *pool = &m->pool;
    pool->mesh_count = (uint32_t)tables->meshes.count;
    pool->mesh_capacity = (uint32_t)(pool->mesh_count + spare_meshes);
    pool->meshes = calloc(pool->mesh_capacity, sizeof *pool->meshes);
    if (!pool->meshes)
        return scb_fail_memory(err);
    find_changing_meshes(tables, pool->meshes);
    for (scb_live_mesh *mesh = pool->meshes; mesh < pool->meshes + pool->mesh_count; mesh++) {
        if (!mesh->can_change)
            continue;
        uint64_t rows = triangle_rows_for(mesh->record.triangle_count);
        mesh->vertices =
            (scb_row_range){(uint32_t)pool->vertex_capacity, mesh->record.vertex_count};
        mesh->triangles = (scb_row_range){(uint32_t)pool->triangle_capacity, (uint32_t)rows};
        pool->vertex_capacity += mesh->record.vertex_count;
        pool->triangle_capacity += rows;
        pool->most_triangles = scb_larger(pool->most_triangles, mesh->record.triangle_count);
    }
    pool->vertex_capacity += room->spare_vertices;
    /* Rounding up to blocks takes nothing from what the caller asked for. */
    pool->triangle_capacity +=
        triangle_rows_for(room->spare_triangles) + spare_meshes * 2 * SCB_LEAVES_PER_BLOCK;
    pool->most_triangles += room->spare_triangles;
    return check_capacity(pool, tables, err);
}

void scb_start_pool(scb_cl_scene *gpu)
{
    const scb_tables *tables = gpu->tables;
    scb_cl_motion *m = gpu->motion;
    for (uint32_t id = 0; id < m->pool.mesh_count; id++) {
        scb_live_mesh *mesh = &m->pool.meshes[id];
        mesh->tree = *scb_tree_of_target(tables, m->trees, &(scb_instance){.target = id});
        mesh->sent_tree = mesh->tree;
        mesh->has_cutouts = mesh->tree.allows_cutouts;
        for (uint32_t i = 0; mesh->can_change && i < mesh->record.group_count; i++) {
            uint32_t material = tables->groups.items[mesh->record.first_group + i].material;
            mesh->has_cutouts |= material != SCB_NONE &&
                                 tables->materials.items[material].alpha_mode == SCB_ALPHA_MASK;
        }
    }
}

static int by_first_row(const void *first, const void *second)
{
    const scb_row_range *a = first, *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

/* The first gap between the `taken` ranges that holds range->count rows. */
static bool find_gap(scb_row_range *taken, size_t count, uint64_t capacity, scb_row_range *range)
{
    qsort(taken, count, sizeof *taken, by_first_row);
    range->first = 0;
    for (size_t i = 0; i < count; i++) {
        if (taken[i].count == 0)
            continue;
        if (taken[i].first - range->first >= range->count)
            return true;
        range->first = taken[i].first + taken[i].count;
    }
    return capacity - range->first >= range->count;
}

scb_status scb_find_room(const scb_mesh_pool *pool, uint32_t id, uint32_t vertex_count,
                         uint32_t triangle_count, scb_live_mesh *mesh, scb_error *err)
{
    scb_row_range *vertices = scb_allocate(2 * (uint64_t)pool->mesh_count, sizeof *vertices);
    if (!vertices)
        return scb_fail_memory(err);
    scb_row_range *triangles = vertices + pool->mesh_count;
    size_t count = 0;
    for (uint32_t other = 0; other < pool->mesh_count; other++)
        if (other != id && pool->meshes[other].can_change) {
            vertices[count] = pool->meshes[other].vertices;
            triangles[count++] = pool->meshes[other].triangles;
        }
    mesh->vertices.count = vertex_count;
    mesh->triangles.count = (uint32_t)triangle_rows_for(triangle_count);
    const char *lack = NULL;
    if (triangle_count > pool->most_triangles ||
        !find_gap(triangles, count, pool->triangle_capacity, &mesh->triangles))
        lack = "spare_triangles";
    else if (!find_gap(vertices, count, pool->vertex_capacity, &mesh->vertices))
        lack = "spare_vertices";
    free(vertices);
    if (!lack)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_LIMIT,
                    "there is no room for a mesh of %u vertices and %u triangles: load the scene "
                    "with more %s",
                    vertex_count, triangle_count, lack);
}

scb_status scb_send_mesh(scb_cl_scene *gpu, uint32_t id, scb_error *err)
{
    const scb_mesh_pool *pool = &gpu->motion->pool;
    return scb_cl_write(gpu, pool->records_address + id * sizeof(scb_mesh),
                        &pool->meshes[id].record, sizeof(scb_mesh), err);
}

scb_status scb_check_can_change(const scb_cl_scene *gpu, uint32_t mesh, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    if (mesh >= scb_motion_mesh_count(m))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no mesh %u", mesh);
    if (m->pool.meshes && m->pool.meshes[mesh].can_change)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "mesh %u (\"%s\") is not deformable: build it with SCB_MESH_DEFORMABLE, or "
                    "name it to convert --deformable",
                    mesh, scb_get_name(gpu->scene, gpu->tables->meshes.items[mesh].name));
}

uint64_t scb_mesh_row_address(const scb_cl_scene *gpu, uint32_t table, uint64_t row)
{
    const scb_directory *directory = &gpu->directory;
    if (row < directory->table_rows[table])
        return directory->table_address[table] + row * scb_table_stride(table);
    return directory->added_rows_address[table - SCB_TABLE_POSITIONS] +
           (row - directory->table_rows[table]) * scb_table_stride(table);
}

scb_status scb_cl_get_mesh(scb_cl_scene *gpu, uint32_t mesh, scb_mesh *out, scb_error *err)
{
    SCB_TRY(scb_cl_check_whole(gpu, err));
    pthread_mutex_lock(&gpu->lock);
    const scb_mesh_pool *pool = gpu->has_changing_meshes ? &gpu->motion->pool : NULL;
    bool exists = mesh < (pool ? pool->mesh_count : gpu->tables->meshes.count);
    if (exists)
        *out = pool ? pool->meshes[mesh].record : gpu->tables->meshes.items[mesh];
    pthread_mutex_unlock(&gpu->lock);
    return exists ? SCB_OK : scb_fail(err, SCB_ERR_ARGUMENT, "there is no mesh %u", mesh);
}
