/* Times tinyobjloader, whose API is C++: peer_tinyobjloader FILE */
#include <tiny_obj_loader.h>

#include <chrono>
#include <cstdio>

int main(int argc, char **argv)
{
    tinyobj::ObjReader reader;
    auto start = std::chrono::steady_clock::now();
    if (argc != 2 || !reader.ParseFromFile(argv[1])) {
        std::fprintf(stderr, "usage: peer_tinyobjloader FILE\n%s", reader.Error().c_str());
        return 1;
    }
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    size_t triangle_count = 0;
    for (const tinyobj::shape_t &shape : reader.GetShapes())
        triangle_count += shape.mesh.num_face_vertices.size();
    std::printf("{\"seconds\": %g, \"triangles\": %zu}\n", seconds.count(), triangle_count);
    return 0;
}
