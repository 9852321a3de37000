/* The two encodings of STL. The format repeats each vertex about six times; a small cache joins the
 * repeats that lie near each other in the file, which more than halves the mesh. */
#ifndef SCB_IMPORT_STL_STL_H
#define SCB_IMPORT_STL_STL_H

#include "import/mesh.h"
#include "import/text/scan.h"

enum {
    CACHE_BITS = 16,
    BINARY_WORDS = 2, /* Three floats and a colour. */
    TEXT_WORDS = 3    /* Three doubles. */
};

/* The facets of one solid within one chunk. */
typedef struct stl_piece {
    SCB_ARRAY(uint64_t) vertices; /* Of BINARY_WORDS or TEXT_WORDS each. */
    SCB_ARRAY(uint32_t) corners;
    text_span name; /* Set if a solid starts here. */
    size_t first_vertex;
    size_t first_corner;
    uint32_t vertex_count;
    bool needs_double;
    bool coloured;
} stl_piece;

/* The whole facets that one thread reads. It starts with one piece, which is empty. */
typedef struct stl_chunk {
    SCB_ARRAY(stl_piece) pieces;
    uint32_t *cache;
    scan_log log;
    bool closed; /* The last keyword ends a solid. */
} stl_chunk;

typedef struct stl {
    import_context *context;
    const import_file *file;
    bool is_text;
    text_spans spans; /* The bytes of each chunk. */
    stl_chunk *chunks;
    workspace names;
    const unsigned char *default_colour; /* RGBA; Materialise Magics and MeshLab write it. */
    bool is_from_meshlab;
} stl;

bool stl_is_text(const import_file *file);
/* Each fills `spans`. */
scb_status stl_split_text(stl *s);
scb_status stl_split_binary(stl *s);
scb_status stl_read_text(stl_chunk *c, text_span text);
scb_status stl_read_binary(const stl *s, stl_chunk *c, text_span facets);
/* The sRGB colour of a binary vertex, from 0 to 255. */
void stl_unpack_colour(const stl *s, const uint64_t *vertex, float out[4]);

/* The piece must have room for the vertex and the corner. */
SCAN_INLINE void add_corner(stl_piece *p, uint32_t *cache, const uint64_t *vertex, size_t words)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++)
        hash = (hash ^ hash >> 29 ^ vertex[i]) * 0x9e3779b97f4a7c15;
    uint32_t *slot = &cache[hash >> (64 - CACHE_BITS)];
    if (*slot >= p->vertex_count ||
        memcmp(p->vertices.items + *slot * words, vertex, words * sizeof *vertex) != 0) {
        memcpy(p->vertices.items + p->vertices.count, vertex, words * sizeof *vertex);
        p->vertices.count += words;
        *slot = p->vertex_count++;
    }
    p->corners.items[p->corners.count++] = *slot;
}

#endif
