/* Times tinyobjloader, whose API is C++: peer_tinyobjloader FILE */
#include <omp.h>
#include <tiny_obj_loader.h>

#include <cstdio>

int main(int argc, char **argv)
{
    tinyobj::ObjReader reader;
    double start = omp_get_wtime();
    if (argc != 2 || !reader.ParseFromFile(argv[1])) {
        std::fprintf(stderr, "usage: peer_tinyobjloader FILE\n%s", reader.Error().c_str());
        return 1;
    }
    double seconds = omp_get_wtime() - start;
    size_t triangle_count = 0;
    for (const tinyobj::shape_t &shape : reader.GetShapes())
        triangle_count += shape.mesh.num_face_vertices.size();
    std::printf("{\"seconds\": %g, \"triangles\": %zu}\n", seconds, triangle_count);
    return 0;
}
