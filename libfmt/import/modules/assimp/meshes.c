/* An aiMesh as interleaved vertices and triangles. */
#include "import/modules/assimp/describe.h"

#include "base/colour.h"
#include "import/polygon.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t reserve(assimp_mesh *layout, const void *attribute, uint32_t float_count)
{
    if (!attribute)
        return 0;
    layout->floats_per_vertex += float_count;
    return layout->floats_per_vertex - float_count;
}

static assimp_mesh lay_out(const struct aiMesh *mesh)
{
    assimp_mesh layout = {.material = mesh->mMaterialIndex, .floats_per_vertex = 3};
    bool framed = mesh->mNormals && mesh->mBitangents;
    layout.normal_offset = reserve(&layout, mesh->mNormals, 3);
    layout.tangent_offset = reserve(&layout, framed ? mesh->mTangents : NULL, 4);
    layout.uv_offsets[0] = reserve(&layout, mesh->mTextureCoords[0], 2);
    layout.uv_offsets[1] = reserve(&layout, mesh->mTextureCoords[1], 2);
    layout.colour_offset = reserve(&layout, mesh->mColors[0], 4);
    return layout;
}

static float bitangent_sign(const struct aiMesh *mesh, uint32_t vertex)
{
    struct aiVector3D n = mesh->mNormals[vertex];
    struct aiVector3D t = mesh->mTangents[vertex];
    struct aiVector3D b = mesh->mBitangents[vertex];
    float agreement = (n.y * t.z - n.z * t.y) * b.x + (n.z * t.x - n.x * t.z) * b.y +
                      (n.x * t.y - n.y * t.x) * b.z;
    return agreement < 0 ? -1 : 1;
}

static void write_vertex(const struct aiMesh *mesh, const assimp_mesh *layout, uint32_t vertex,
                         float *out)
{
    memcpy(out, &mesh->mVertices[vertex], 3 * sizeof *out);
    if (layout->normal_offset)
        memcpy(out + layout->normal_offset, &mesh->mNormals[vertex], 3 * sizeof *out);
    if (layout->tangent_offset) {
        memcpy(out + layout->tangent_offset, &mesh->mTangents[vertex], 3 * sizeof *out);
        out[layout->tangent_offset + 3] = bitangent_sign(mesh, vertex);
    }
    for (int set = 0; set < 2; set++)
        if (layout->uv_offsets[set]) {
            out[layout->uv_offsets[set]] = mesh->mTextureCoords[set][vertex].x;
            out[layout->uv_offsets[set] + 1] = 1 - mesh->mTextureCoords[set][vertex].y;
        }
    if (layout->colour_offset) {
        struct aiColor4D c = mesh->mColors[0][vertex];
        float linear[] = {(float)scb_srgb_to_linear(c.r), (float)scb_srgb_to_linear(c.g),
                          (float)scb_srgb_to_linear(c.b), c.a};
        memcpy(out + layout->colour_offset, linear, sizeof linear);
    }
}

/* Most importers give each corner a vertex of its own. With `merge`, equal ones become one again.
 * Fills `numbers` with each vertex's new number. */
static helper_part write_vertices(const struct aiMesh *mesh, const assimp_mesh *layout, bool merge,
                                  uint32_t *numbers)
{
    size_t width = layout->floats_per_vertex;
    size_t row_bytes = width * sizeof(float);
    size_t slot_count = 2 * (size_t)mesh->mNumVertices + 1;
    float *rows = helper_allocate(mesh->mNumVertices, row_bytes);
    uint32_t *slots = helper_allocate(slot_count, sizeof *slots);
    memset(slots, 0xff, slot_count * sizeof *slots);
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->mNumVertices; i++) {
        float *row = rows + count * width;
        write_vertex(mesh, layout, i, row);
        size_t slot = merge ? XXH3_64bits(row, row_bytes) % slot_count : i;
        while (slots[slot] != SCB_NONE && memcmp(rows + slots[slot] * width, row, row_bytes) != 0)
            slot = (slot + 1) % slot_count;
        if (slots[slot] == SCB_NONE)
            slots[slot] = count++;
        numbers[i] = slots[slot];
    }
    free(slots);
    return (helper_part){rows, count * row_bytes};
}

typedef struct face_census {
    size_t corner_count;
    size_t triangle_count;
    size_t polygon_count;
    uint32_t largest;
    const char *fault;
} face_census;

static face_census count_faces(const struct aiMesh *mesh)
{
    face_census census = {0};
    uint64_t small_counts[3] = {0};
    for (uint32_t i = 0; i < mesh->mNumFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        census.corner_count += face->mNumIndices;
        if (face->mNumIndices < 3) {
            small_counts[face->mNumIndices]++;
            continue;
        }
        census.polygon_count++;
        census.triangle_count += face->mNumIndices - 2;
        if (census.largest < face->mNumIndices)
            census.largest = face->mNumIndices;
        for (uint32_t corner = 0; corner < face->mNumIndices; corner++)
            if (face->mIndices[corner] >= mesh->mNumVertices)
                census.fault = "a vertex index is out of range";
    }
    if (census.largest > POLYGON_MAX_CORNERS)
        census.fault = "a polygon has more corners than the limit";
    helper_leave_out("point", mesh->mNumFaces > 0 ? small_counts[1] : mesh->mNumVertices);
    helper_leave_out("line", small_counts[2]);
    return census;
}

static bool write_triangles(const struct aiMesh *mesh, uint32_t largest, const uint32_t *numbers,
                            uint32_t *triangles, uint32_t *faces)
{
    double *points = helper_allocate(largest, 3 * sizeof *points);
    bool split = true;
    for (uint32_t i = 0; split && i < mesh->mNumFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        if (face->mNumIndices < 3)
            continue;
        for (size_t corner = 0; corner < face->mNumIndices; corner++) {
            struct aiVector3D point = mesh->mVertices[face->mIndices[corner]];
            memcpy(points + 3 * corner, (double[]){point.x, point.y, point.z}, 3 * sizeof *points);
        }
        split = polygon_triangulate(points, face->mNumIndices, triangles);
        for (uint32_t triangle = 0; split && triangle < face->mNumIndices - 2; triangle++) {
            for (int corner = 0; corner < 3; corner++, triangles++)
                *triangles = numbers[face->mIndices[*triangles]];
            *faces++ = i;
        }
    }
    free(points);
    return split;
}

void describe_mesh(const struct aiMesh *mesh)
{
    helper_leave_out("skin", mesh->mNumBones > 0);
    helper_leave_out("morph target", mesh->mNumAnimMeshes);
    face_census census = count_faces(mesh);
    assimp_record record = named_record(ASSIMP_MESH, mesh->mName.data);
    record.mesh = lay_out(mesh);
    uint32_t *numbers = helper_allocate(mesh->mNumVertices, sizeof *numbers);
    uint32_t *triangles = helper_allocate(census.triangle_count, 3 * sizeof *triangles);
    uint32_t *faces = helper_allocate(census.triangle_count, sizeof *faces);
    helper_part vertices =
        write_vertices(mesh, &record.mesh, census.corner_count <= mesh->mNumVertices, numbers);
    if (!census.fault && !write_triangles(mesh, census.largest, numbers, triangles, faces))
        census.fault = "out of memory";

    record.parts[ASSIMP_DATA] = vertices;
    record.parts[ASSIMP_TRIANGLES] =
        (helper_part){triangles, 3 * census.triangle_count * sizeof *triangles};
    if (census.largest > 3 || census.polygon_count < mesh->mNumFaces)
        record.parts[ASSIMP_FACES] = (helper_part){faces, census.triangle_count * sizeof *faces};
    if (census.fault)
        helper_emit_text(HELPER_FAILURE, census.fault);
    else
        emit(&record);
    free((void *)vertices.data);
    free(faces);
    free(triangles);
    free(numbers);
}
