#include "support/shapes.h"

#include "support/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

shape shape_allocate(uint32_t vertex_count, uint32_t triangle_count)
{
    shape mesh = {calloc(vertex_count + 1, sizeof *mesh.positions),
                  calloc(triangle_count + 1, sizeof *mesh.triangles), vertex_count, triangle_count};
    if (!mesh.positions || !mesh.triangles)
        abort();
    return mesh;
}

void shape_free(shape *mesh)
{
    free(mesh->positions);
    free(mesh->triangles);
}

shape shape_soup(uint64_t *seed, uint32_t triangle_count)
{
    shape mesh = shape_allocate(3 * triangle_count, triangle_count);
    for (uint32_t i = 0; i < triangle_count; i++) {
        const double sizes[3] = {0, i % 16 < 3 ? 1 : 0.1,
                                 i % 16 == 0  ? 0.5
                                 : i % 16 < 3 ? 0.01
                                              : 0.1};
        for (int axis = 0; axis < 3; axis++) {
            double start = draw_between(seed, -1, 1);
            for (uint32_t corner = 0; corner < 3; corner++) {
                mesh.triangles[i][corner] = 3 * i + corner;
                mesh.positions[3 * i + corner][axis] =
                    (float)(start + sizes[corner] * draw_between(seed, -1, 1));
            }
        }
    }
    return mesh;
}

/* Which corner comes first varies, since the BVH must remember it. */
static void add_triangle(shape *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t number = mesh->triangle_count++, turn = (number + number / 6) % 3;
    mesh->triangles[number][turn] = a;
    mesh->triangles[number][(turn + 1) % 3] = b;
    mesh->triangles[number][(turn + 2) % 3] = c;
}

shape shape_ball(uint64_t *seed, uint32_t rings, uint32_t segments, double bumps)
{
    uint32_t top = rings * segments, bottom = top + 1;
    shape mesh = shape_allocate(top + 2, 2 * top);
    mesh.triangle_count = 0;
    mesh.positions[top][2] = 1;
    mesh.positions[bottom][2] = -1;
    for (uint32_t here = 0; here < top; here++) {
        uint32_t ring = here / segments, next = ring * segments + (here + 1) % segments;
        double down = M_PI * (ring + 1) / (rings + 1), around = 2 * M_PI * here / segments;
        double radius = 1 + draw_between(seed, -bumps, bumps);
        mesh.positions[here][0] = (float)(radius * sin(down) * cos(around));
        mesh.positions[here][1] = (float)(radius * sin(down) * sin(around));
        mesh.positions[here][2] = (float)(radius * cos(down));
        add_triangle(&mesh, here, next, ring == 0 ? top : next - segments);
        add_triangle(&mesh, next, here, ring + 1 == rings ? bottom : here + segments);
    }
    return mesh;
}

shape shape_cube(uint32_t cells)
{
    uint32_t row = cells + 1;
    shape mesh = shape_allocate(6 * row * row, 12 * cells * cells);
    mesh.triangle_count = 0;
    for (uint32_t here = 0; here < mesh.vertex_count; here++) {
        uint32_t side = here / (row * row), x = here % row, y = here / row % row, axis = side / 2;
        mesh.positions[here][axis] = side % 2 ? 1 : -1;
        mesh.positions[here][(axis + 1 + side % 2) % 3] = (float)(2.0 * x / cells - 1);
        mesh.positions[here][(axis + 2 - side % 2) % 3] = (float)(2.0 * y / cells - 1);
        if (x < cells && y < cells) {
            add_triangle(&mesh, here, here + row + 1, here + 1);
            add_triangle(&mesh, here, here + row, here + row + 1);
        }
    }
    return mesh;
}

void shape_move(shape *mesh, const double scale[3], const double shift[3])
{
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        for (int axis = 0; axis < 3; axis++)
            mesh->positions[i][axis] =
                (float)(mesh->positions[i][axis] * scale[axis] + shift[axis]);
}

shape shape_join(shape first, shape second)
{
    shape both = shape_allocate(first.vertex_count + second.vertex_count,
                                first.triangle_count + second.triangle_count);
    memcpy(both.positions, first.positions, first.vertex_count * sizeof *both.positions);
    memcpy(both.positions + first.vertex_count, second.positions,
           second.vertex_count * sizeof *both.positions);
    memcpy(both.triangles, first.triangles, first.triangle_count * sizeof *both.triangles);
    for (uint32_t i = 0; i < second.triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            both.triangles[first.triangle_count + i][corner] =
                first.vertex_count + second.triangles[i][corner];
    shape_free(&first);
    shape_free(&second);
    return both;
}
