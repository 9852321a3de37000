/* Binary STL. */
#include "base/sizes.h"
#include "import/stl/stl.h"

enum { HEADER_BYTES = 84, FACET_BYTES = 50, FACETS_PER_CHUNK = 65536, HAS_COLOUR = 0x8000 };

/* Gives HAS_COLOUR and 5 bits a channel with red highest, as VisCAM writes it, or 0. */
static uint64_t facet_colour(const stl *s, const char *facet)
{
    uint16_t bits = 0;
    memcpy(&bits, facet + 48, sizeof bits);
    if (!s->default_colour)
        return bits & HAS_COLOUR ? bits : 0;
    /* Magics has red lowest, and gives the flag the opposite meaning. MeshLab writes Magics' header
     * and order, but VisCAM's flag. */
    if (((bits & HAS_COLOUR) != 0) != s->is_from_meshlab)
        return 0;
    return HAS_COLOUR | (bits & 31U) << 10 | (bits & 0x3e0U) | (bits >> 10 & 31U);
}

void stl_unpack_colour(const stl *s, const uint64_t *vertex, float out[4])
{
    uint64_t bits = vertex[1] >> 32;
    for (int channel = 0; channel < 3; channel++) {
        if (bits)
            out[channel] = (float)(bits >> (10 - 5 * channel) & 31) * 255 / 31;
        else
            out[channel] = s->default_colour ? (float)s->default_colour[channel] : 255;
    }
    out[3] = 255;
}

scb_status stl_read_binary(const stl *s, stl_chunk *c, text_span facets)
{
    stl_piece p = {0}; /* A local one stays in registers. */
    uint32_t *cache = c->cache;
    bool done = SCB_RESERVE(&p.corners, 3 * (scan_length(facets) / FACET_BYTES));
    for (const char *facet = facets.at; done && facet < facets.end; facet += FACET_BYTES) {
        done = SCB_RESERVE(&p.vertices, (size_t)3 * BINARY_WORDS);
        if (!done)
            break;
        uint64_t colour = facet_colour(s, facet);
        p.coloured |= colour != 0;
        for (size_t corner = 1; corner <= 3; corner++) {
            uint64_t xy = 0;
            uint32_t z = 0;
            memcpy(&xy, facet + 12 * corner, sizeof xy);
            memcpy(&z, facet + 12 * corner + 8, sizeof z);
            add_corner(&p, cache, (uint64_t[]){xy, z | colour << 32}, BINARY_WORDS);
        }
    }
    c->pieces.items[0] = p;
    return done ? SCB_OK : scb_fail_memory(c->log.err);
}

static uint32_t stated_count(const import_file *file)
{
    uint32_t count = 0;
    memcpy(&count, file->data + HEADER_BYTES - sizeof count, sizeof count);
    return count;
}

static bool is_padding(const char *bytes, size_t size)
{
    return size == 0 || memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* A facet starts with a unit normal, or with zeros. */
static bool looks_like_facet(const char *bytes)
{
    float normal[3];
    memcpy(normal, bytes, sizeof normal);
    double square = scb_dot(SCB_WIDEN_POINT(normal), SCB_WIDEN_POINT(normal));
    return square == 0 || fabs(square - 1) < 0.01;
}

/* Writers that stream cannot go back to fill in the count, and others count wrongly. */
static scb_status count_facets(const stl *s, size_t *out)
{
    const import_file *file = s->file;
    size_t count = *out = stated_count(file);
    size_t room = (file->size - HEADER_BYTES) / FACET_BYTES;
    if (count > room)
        return import_fail(s->context, file,
                           "the file ends early (truncated): it holds %zu of its %zu triangles",
                           room, count);
    const char *rest = file->data + HEADER_BYTES + count * FACET_BYTES;
    size_t rest_bytes = file->size - HEADER_BYTES - count * FACET_BYTES;
    if (count == room || is_padding(rest, rest_bytes))
        return SCB_OK;
    bool is_whole = rest_bytes % FACET_BYTES == 0;
    if (!is_whole && (count == 0 || looks_like_facet(rest)))
        return import_fail(s->context, file,
                           "the header counts %zu triangles, but the file holds %zu and then ends "
                           "early (truncated)",
                           count, room);
    if (!is_whole)
        import_warn(s->context, file, "%zu bytes follow the %zu triangles that the header counts",
                    rest_bytes, count);
    else if (count > 0)
        import_warn(s->context, file, "the header counts %zu triangles; all %zu are read", count,
                    room);
    *out = is_whole ? room : count;
    return SCB_OK;
}

scb_status stl_split_binary(stl *s)
{
    const import_file *file = s->file;
    if (file->size < HEADER_BYTES)
        return import_fail(s->context, file, "the file ends early (truncated), within its header");
    size_t count = 0;
    SCB_TRY(count_facets(s, &count));
    static const char meshlab_header[] = "COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f ";
    s->is_from_meshlab = memcmp(file->data, meshlab_header, sizeof meshlab_header - 1) == 0;
    const unsigned char *colour = memmem(file->data, HEADER_BYTES - 8, "COLOR=", 6);
    s->default_colour = colour ? colour + 6 : NULL;
    const char *facets = file->data + HEADER_BYTES;
    for (size_t first = 0; first < count; first += FACETS_PER_CHUNK) {
        size_t end = scb_smaller(first + FACETS_PER_CHUNK, count);
        if (!SCB_PUSH(&s->spans,
                      (text_span){facets + first * FACET_BYTES, facets + end * FACET_BYTES}))
            return import_fail_memory(s->context);
    }
    return SCB_OK;
}

/* Many binary files start with "solid" too, so that word decides nothing. */
bool stl_is_text(const import_file *file)
{
    if (file->size >= HEADER_BYTES &&
        file->size - HEADER_BYTES == (uint64_t)stated_count(file) * FACET_BYTES)
        return false;
    for (size_t i = 0; i < file->size && i < HEADER_BYTES + 4 * FACET_BYTES; i++)
        if ((unsigned char)file->data[i] < '\t')
            return false;
    return true;
}
