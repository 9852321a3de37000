/* The topology of a mesh. Each edge is filed under its lower vertex, so sorting stays local. */
#include "base/error.h"
#include "base/hash_index.h"
#include "container/residuals.h"
#include "scene/image.h"

#include <sceneblob/inspect.h>

typedef struct inspection {
    const scb_tables *tables;
    const scb_mesh *mesh;
    uint32_t *welded; /* For each vertex in use, the first that was met at its position. */
    uint64_t *ends;   /* For each vertex, where its edges end. */
    uint64_t *edges;  /* Twice the higher vertex, plus 1 if the edge runs towards it. */
    scb_mesh_faults faults;
} inspection;

static const uint32_t *corners_of(const inspection *in, uint32_t triangle)
{
    return in->tables->triangles.items[in->mesh->first_triangle + triangle];
}

static bool weld_vertex(inspection *in, scb_dict *seen, uint32_t vertex, const double position[3])
{
    /* Adding zero turns -0 into 0. */
    const double key[3] = {position[0] + 0.0, position[1] + 0.0, position[2] + 0.0};
    in->faults.unused_vertices--;
    in->welded[vertex] = scb_dict_get(seen, key, sizeof key);
    if (in->welded[vertex] != SCB_NONE)
        return true;
    in->welded[vertex] = vertex;
    return scb_dict_set(seen, key, sizeof key, vertex);
}

static bool weld_vertices(inspection *in)
{
    scb_dict seen = {0};
    bool has_memory = true;
    in->faults.unused_vertices = in->mesh->vertex_count;
    memset(in->welded, 0xff, in->mesh->vertex_count * sizeof *in->welded);
    for (uint32_t triangle = 0; triangle < in->mesh->triangle_count && has_memory; triangle++) {
        const uint32_t *corners = corners_of(in, triangle);
        double points[3][3];
        for (int k = 0; k < 3; k++) {
            scb_exact_position(in->tables, in->mesh->first_vertex + corners[k], points[k]);
            if (in->welded[corners[k]] == SCB_NONE)
                has_memory &= weld_vertex(in, &seen, corners[k], points[k]);
        }
        double size = scb_triangle_size(points[0], points[1], points[2]);
        in->faults.degenerate_triangles += size == 0 || !isfinite(size);
    }
    scb_dict_free(&seen);
    return has_memory;
}

/* Advances each vertex's end over its edges, and stores them if there is room. A triangle that has
 * collapsed to a line or a point joins nothing. */
static void file_edges(inspection *in)
{
    for (uint32_t triangle = 0; triangle < in->mesh->triangle_count; triangle++) {
        const uint32_t *corners = corners_of(in, triangle);
        const uint32_t v[3] = {in->welded[corners[0]], in->welded[corners[1]],
                               in->welded[corners[2]]};
        if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0])
            continue;
        for (int k = 0; k < 3; k++) {
            uint64_t from = v[k], to = v[(k + 1) % 3];
            uint64_t at = in->ends[from < to ? from : to]++;
            if (in->edges)
                in->edges[at] = from < to ? 2 * to + 1 : 2 * from;
        }
    }
}

static int compare_edges(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void judge_edges(uint64_t *edges, size_t count, scb_mesh_faults *faults)
{
    qsort(edges, count, sizeof *edges, compare_edges);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && edges[end] / 2 == edges[first] / 2)
            end++;
        faults->open_edges += end - first == 1;
        faults->inconsistent_edges += end - first == 2 && edges[first] == edges[first + 1];
        faults->non_manifold_edges += end - first > 2;
    }
}

static bool inspect(inspection *in)
{
    if (!in->welded || !in->ends || !weld_vertices(in))
        return false;
    file_edges(in);
    uint64_t edge_count = 0;
    for (uint32_t vertex = 0; vertex < in->mesh->vertex_count; vertex++) {
        uint64_t own_count = in->ends[vertex];
        in->ends[vertex] = edge_count;
        edge_count += own_count;
    }
    in->edges = scb_allocate(edge_count, sizeof *in->edges);
    if (!in->edges)
        return false;
    file_edges(in);
    for (uint64_t vertex = 0, first = 0; vertex < in->mesh->vertex_count; vertex++) {
        judge_edges(in->edges + first, in->ends[vertex] - first, &in->faults);
        first = in->ends[vertex];
    }
    return true;
}

scb_status scb_inspect_mesh(const scb_scene *scene, uint32_t mesh, scb_mesh_faults *out,
                            scb_error *err)
{
    *out = (scb_mesh_faults){0};
    inspection in = {.tables = scb_scene_tables(scene)};
    if (mesh >= in.tables->meshes.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no mesh %u", mesh);
    SCB_TRY(scb_check(scene, err));
    in.mesh = &in.tables->meshes.items[mesh];
    if (in.mesh->triangle_count == 0 || SCB_MESH_IS_ROUND(*in.mesh))
        return SCB_OK;
    in.welded = scb_allocate(in.mesh->vertex_count, sizeof *in.welded);
    in.ends = calloc(in.mesh->vertex_count, sizeof *in.ends);
    bool has_memory = inspect(&in);
    free(in.welded);
    free(in.ends);
    free(in.edges);
    if (!has_memory)
        return scb_fail_memory(err);
    *out = in.faults;
    return SCB_OK;
}
