/* Loop subdivision (Loop 1987), with the weights that pbrt uses. Each level's edges follow from
 * those of the level before, so only the control mesh's are searched for. */
#include "import/pbrt/geometry.h"

#include <math.h>

typedef struct edge {
    uint32_t ends[2];
    uint32_t face_count; /* Any but 2 makes it a boundary. */
} edge;

/* Side k runs from corner k to the next. */
typedef struct level {
    uint32_t point_count, edge_count, face_count;
    double (*points)[3];
    edge *edges;
    uint32_t (*corners)[3];
    uint32_t (*sides)[3];
} level;

/* A vertex's neighbours: [0] along inner edges, [1] along the boundary. */
typedef struct ring {
    double sums[2][3];
    uint32_t counts[2];
} ring;

static void add_scaled(double *sum, const double *point, double weight)
{
    for (int i = 0; i < 3; i++)
        sum[i] += weight * point[i];
}

static scb_status find_edges(workspace *space, level *mesh, scb_dict *known)
{
    SCB_TRY(WORKSPACE_NEW(space, mesh->edges, 3 * (size_t)mesh->face_count));
    SCB_TRY(WORKSPACE_NEW(space, mesh->sides, mesh->face_count));
    for (size_t i = 0; i < 3 * (size_t)mesh->face_count; i++) {
        uint32_t a = mesh->corners[i / 3][i % 3], b = mesh->corners[i / 3][(i + 1) % 3];
        edge fresh = {{a < b ? a : b, a < b ? b : a}, 0};
        uint32_t id = scb_dict_get(known, fresh.ends, sizeof fresh.ends);
        if (id == SCB_NONE) {
            mesh->edges[id = mesh->edge_count++] = fresh;
            if (!scb_dict_set(known, fresh.ends, sizeof fresh.ends, id))
                return import_fail_memory(space->context);
        }
        mesh->edges[id].face_count++;
        mesh->sides[i / 3][i % 3] = id;
    }
    return SCB_OK;
}

/* The share that each neighbour has in a vertex's next position, or in its limit. */
static double neighbour_weight(const ring *around, bool to_limit)
{
    if (around->counts[1] > 0)
        return around->counts[1] != 2 ? 0 : to_limit ? 1.0 / 5 : 1.0 / 8;
    double valence = around->counts[0];
    if (valence == 0)
        return 0;
    double beta = valence == 3 ? 3.0 / 16 : 3 / (8 * valence);
    return to_limit ? 1 / (valence + 3 / (8 * beta)) : beta;
}

/* `out` may be the mesh's own points. */
static scb_status move_points(workspace *space, const level *mesh, bool to_limit, double (*out)[3])
{
    ring *rings = calloc((size_t)mesh->point_count + 1, sizeof *rings);
    if (!rings)
        return import_fail_memory(space->context);
    for (const edge *e = mesh->edges; e < mesh->edges + mesh->edge_count; e++)
        for (int end = 0; end < 2; end++) {
            ring *around = &rings[e->ends[end]];
            add_scaled(around->sums[e->face_count != 2], mesh->points[e->ends[!end]], 1);
            around->counts[e->face_count != 2]++;
        }
    for (size_t i = 0; i < mesh->point_count; i++) {
        int kind = rings[i].counts[1] > 0;
        double weight = neighbour_weight(&rings[i], to_limit);
        for (int k = 0; k < 3; k++)
            out[i][k] = (1 - weight * rings[i].counts[kind]) * mesh->points[i][k] +
                        weight * rings[i].sums[kind][k];
    }
    free(rings);
    return SCB_OK;
}

/* Edge e gets a point at its middle, and becomes edges 2e and 2e + 1. */
static void split_edges(const level *mesh, const level *next)
{
    for (size_t id = 0; id < mesh->edge_count; id++) {
        const edge *e = &mesh->edges[id];
        uint32_t middle = mesh->point_count + (uint32_t)id;
        memset(next->points[middle], 0, sizeof *next->points);
        for (size_t end = 0; end < 2; end++) {
            add_scaled(next->points[middle], mesh->points[e->ends[end]],
                       e->face_count == 2 ? 3.0 / 8 : 0.5);
            next->edges[2 * id + end] = (edge){{e->ends[end], middle}, e->face_count};
        }
    }
}

/* Face f becomes faces 4f + k at its corners, and 4f + 3 in the middle. */
static void split_face(const level *mesh, const level *next, size_t face)
{
    const uint32_t *corners = mesh->corners[face], *sides = mesh->sides[face];
    for (size_t k = 0; k < 3; k++) {
        uint32_t corner = corners[k], ahead = sides[k], behind = sides[(k + 2) % 3];
        uint32_t front = mesh->point_count + ahead, back = mesh->point_count + behind;
        uint32_t inner = 2 * mesh->edge_count + (uint32_t)(3 * face + k);
        if (mesh->edges[ahead].face_count == 2)
            add_scaled(next->points[front], mesh->points[corners[(k + 2) % 3]], 1.0 / 8);
        next->edges[inner] = (edge){{front, back}, 2};
        const uint32_t new_corners[] = {corner, front, back};
        const uint32_t new_sides[] = {2 * ahead + (mesh->edges[ahead].ends[0] != corner), inner,
                                      2 * behind + (mesh->edges[behind].ends[0] != corner)};
        memcpy(next->corners[4 * face + k], new_corners, sizeof new_corners);
        memcpy(next->sides[4 * face + k], new_sides, sizeof new_sides);
        next->corners[4 * face + 3][k] = back;
        next->sides[4 * face + 3][k] = inner;
    }
}

static scb_status refine(workspace *space, level *mesh)
{
    level next = {.point_count = mesh->point_count + mesh->edge_count,
                  .edge_count = 2 * mesh->edge_count + 3 * mesh->face_count,
                  .face_count = 4 * mesh->face_count};
    SCB_TRY(WORKSPACE_NEW(space, next.points, next.point_count));
    SCB_TRY(WORKSPACE_NEW(space, next.edges, next.edge_count));
    SCB_TRY(WORKSPACE_NEW(space, next.corners, next.face_count));
    SCB_TRY(WORKSPACE_NEW(space, next.sides, next.face_count));
    SCB_TRY(move_points(space, mesh, false, next.points));
    split_edges(mesh, &next);
    for (size_t face = 0; face < mesh->face_count; face++)
        split_face(mesh, &next, face);
    const void *spent[] = {mesh->points, mesh->edges, mesh->corners, mesh->sides};
    for (size_t i = 0; i < sizeof spent / sizeof *spent; i++)
        workspace_release(space, spent[i]);
    *mesh = next;
    return SCB_OK;
}

/* The mean of the faces around each vertex, by area. */
static scb_status find_normals(workspace *space, const level *mesh, double sign, scb_array *out)
{
    double(*sums)[3] = NULL;
    float(*normals)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(space, sums, mesh->point_count));
    SCB_TRY(WORKSPACE_NEW(space, normals, mesh->point_count));
    memset(sums, 0, mesh->point_count * sizeof *sums);
    for (size_t face = 0; face < mesh->face_count; face++) {
        const uint32_t *corners = mesh->corners[face];
        double spans[2][3], normal[3];
        for (int i = 0; i < 6; i++)
            spans[i / 3][i % 3] =
                mesh->points[corners[1 + i / 3]][i % 3] - mesh->points[corners[0]][i % 3];
        scb_cross(spans[0], spans[1], normal);
        for (int k = 0; k < 3; k++)
            add_scaled(sums[corners[k]], normal, sign);
    }
    for (size_t i = 0; i < mesh->point_count; i++) {
        double length = sqrt(scb_dot(sums[i], sums[i]));
        for (int k = 0; k < 3; k++)
            normals[i][k] = isnormal(length) ? (float)(sums[i][k] / length) : 0;
    }
    *out = (scb_array){normals, sizeof *normals};
    return SCB_OK;
}

scb_status pbrt_subdivide(workspace *space, uint32_t level_count, bool faces_back,
                          scb_mesh_input *input)
{
    level mesh = {.point_count = input->vertex_count,
                  .face_count = input->triangle_count,
                  .corners = (uint32_t(*)[3])input->triangles.data};
    SCB_TRY(
        workspace_gather(space, &input->positions, sizeof *mesh.points, NULL, mesh.point_count, 0));
    mesh.points = (double(*)[3])input->positions.data;
    scb_dict known = {0};
    scb_status status = find_edges(space, &mesh, &known);
    scb_dict_free(&known);
    SCB_TRY(status);
    for (uint32_t i = 0; i < level_count; i++)
        SCB_TRY(refine(space, &mesh));
    SCB_TRY(move_points(space, &mesh, true, mesh.points));
    uint32_t *faces = NULL;
    SCB_TRY(WORKSPACE_NEW(space, faces, mesh.face_count));
    for (uint32_t i = 0; i < mesh.face_count; i++)
        faces[i] = i >> 2 * level_count;
    *input = (scb_mesh_input){.name = input->name,
                              .vertex_count = mesh.point_count,
                              .triangle_count = mesh.face_count,
                              .position_type = SCB_FLOAT64,
                              .positions = {mesh.points, sizeof *mesh.points},
                              .triangles = {mesh.corners, 0},
                              .faces = faces};
    return find_normals(space, &mesh, faces_back ? -1 : 1, &input->normals);
}
