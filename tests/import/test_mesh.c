/* mesh_from_polygons, with attributes of every domain at once. */
#include "import/mesh.h"
#include "support/testing.h"

static const float *row_of(scb_array array, uint32_t row)
{
    return (const float *)((const char *)array.data + row * array.stride_bytes);
}

static void test_every_corner_keeps_its_attributes(void **state)
{
    (void)state;
    static const float points[][3] = {{9, 9, 9}, {0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
    static const uint32_t point_indices[] = {1, 2, 3, 4};
    static const float uvs[][2] = {{0, 0}, {0.5F, 1}};
    static const uint32_t uv_indices[] = {0, 1, 0, 1, 0, 0, 0, 0, SCB_NONE};
    static const float colours[][4] = {{1, 0, 0, 1}, {0, 1, 0, 1}};
    static const uint32_t colour_indices[] = {1, 0, 0};
    static const float normals[][3] = {{0, 0, 1}, {0, 1, 0}, {1, 0, 0}, {0, 0, -1}};
    /* A quadrilateral, an incomplete face and a triangle. */
    static const uint32_t given[] = {0, 1, 2, 3, 0, 1, 2, 1, 0};
    static const uint32_t starts[] = {0, 4, 6, 9};
    uint32_t corners[9];
    memcpy(corners, given, sizeof corners);
    scb_group groups[] = {{0, 5}, {1, 6}, {2, 7}};
    polygon_mesh source = {.polygons = {corners, starts, 3},
                           .vertex_count = 4,
                           .positions = {{points, 0}, MESH_PER_VERTEX, point_indices},
                           .normals = {{normals, 0}, MESH_PER_VERTEX, NULL},
                           .uvs[1] = {{uvs, 0}, MESH_PER_CORNER, uv_indices},
                           .colours = {{colours, 0}, MESH_PER_FACE, colour_indices},
                           .groups = groups,
                           .group_count = 3};
    scb_error error;
    workspace space = {.context = &(import_context){.options.thread_count = 1, .err = &error}};
    scb_mesh_input mesh = {0};
    assert_int_equal(mesh_from_polygons(&space, &source, &mesh), SCB_OK);

    static const uint32_t faces[] = {0, 0, 2};
    static const uint32_t source_corners[] = {0, 1, 2, 0, 2, 3, 6, 7, 8};
    assert_int_equal(mesh.triangle_count, 3);
    assert_memory_equal(mesh.faces, faces, sizeof faces);
    assert_int_equal(mesh.group_count, 2);
    assert_memory_equal(mesh.groups, ((scb_group[]){{0, 5}, {2, 7}}), 2 * sizeof(scb_group));
    assert_null(mesh.uvs[0].data);
    for (size_t i = 0; i < 9; i++) {
        uint32_t vertex = ((const uint32_t *)mesh.triangles.data)[i];
        uint32_t corner = source_corners[i];
        uint32_t uv = uv_indices[corner] == SCB_NONE ? 0 : uv_indices[corner];
        assert_int_equal(source.vertex_sources[vertex], given[corner]);
        assert_memory_equal(row_of(mesh.positions, vertex), points[given[corner] + 1], 12);
        assert_memory_equal(row_of(mesh.normals, vertex), normals[given[corner]], 12);
        assert_memory_equal(row_of(mesh.uvs[1], vertex), uvs[uv], 8);
        assert_memory_equal(row_of(mesh.colours, vertex), colours[colour_indices[faces[i / 3]]],
                            16);
    }
    workspace_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_corner_keeps_its_attributes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
