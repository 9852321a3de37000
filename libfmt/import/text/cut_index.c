/* An index that has lost digits names some early vertex, which belongs to other faces and has no
 * edge to the corner's neighbours. The vertex that was meant has such an edge, or no face at all.
 */
#include "import/text/cut_index.h"

#include "import/text/scan.h"

enum { IS_USED = 1, IS_BESIDE = 2 };

/* Whether the file's last bytes are this number, as a word of their own. */
static bool ends_with_number(const import_file *file, uint64_t number)
{
    text_span text = scan_text(file);
    const char *at = text.end;
    while (at > text.at && at[-1] >= '0' && at[-1] <= '9')
        at--;
    int64_t value = 0;
    return at > text.at && is_space(at[-1]) && parse_integer(at, text.end, &value) &&
           (uint64_t)value == number;
}

/* Goes through all faces but the last. */
static void mark_vertices(const polygon_list *polygons, uint32_t before, uint32_t after,
                          uint8_t *marks)
{
    for (uint32_t face = 0; face + 1 < polygons->face_count; face++) {
        uint32_t first = polygon_start(polygons, face), end = polygon_start(polygons, face + 1);
        for (uint32_t i = first; i < end; i++) {
            uint32_t from = polygons->corners[i];
            uint32_t to = polygons->corners[i + 1 < end ? i + 1 : first];
            marks[from] |= IS_USED | (to == before || to == after ? IS_BESIDE : 0);
            marks[to] |= from == before || from == after ? IS_BESIDE : 0;
        }
    }
}

/* Whether more digits after `index` could name a vertex that fits the face. */
static bool has_fitting_completion(const uint8_t *marks, uint64_t index, uint64_t end_index,
                                   uint32_t first_index)
{
    for (uint64_t low = 10 * index, span = 10; low > 0 && low < end_index; low *= 10, span *= 10)
        for (uint64_t other = low; other < low + span && other < end_index; other++)
            if (marks[other - first_index] != IS_USED)
                return true;
    return false;
}

scb_status check_last_index(import_context *context, const import_file *file,
                            const polygon_list *polygons, uint32_t vertex_count,
                            uint32_t first_index)
{
    if (polygons->face_count < 2)
        return SCB_OK;
    uint32_t first = polygon_start(polygons, polygons->face_count - 1);
    uint32_t end = polygon_corner_count(polygons);
    if (end - first < 3)
        return SCB_OK;
    uint32_t last = polygons->corners[end - 1];
    uint64_t index = (uint64_t)last + first_index;
    if (!ends_with_number(file, index))
        return SCB_OK;
    uint8_t *marks = calloc(vertex_count, sizeof *marks);
    if (!marks)
        return import_fail_memory(context);
    mark_vertices(polygons, polygons->corners[end - 2], polygons->corners[first], marks);
    for (uint32_t i = first; i + 1 < end; i++)
        if (polygons->corners[i] != last)
            marks[polygons->corners[i]] = IS_USED; /* A face names no vertex twice. */
    bool is_cut =
        marks[last] == IS_USED &&
        has_fitting_completion(marks, index, (uint64_t)vertex_count + first_index, first_index);
    free(marks);
    if (!is_cut)
        return SCB_OK;
    return import_fail_at(context, file, scan_open_line(file).at,
                          "the file seems to end early (truncated): this line has no end, and its "
                          "last vertex does not fit the face; if it is whole, add a line end");
}
