/* OBJ has no counts and no end mark, so a file that was cut off is known by its last line, and by
 * vertices whose faces never came. */
#include "import/obj/obj.h"

#include "import/text/cut_index.h"

static size_t count_slashes(text_span word)
{
    size_t count = 0;
    for (const char *c = word.at; c < word.end; c++)
        count += *c == '/';
    return count;
}

static bool is_partial_face(text_span line)
{
    text_span word, first = {0}, last = {0};
    if (!scan_word(&line, &word) || !scan_is(word, "f"))
        return false;
    size_t count = 0;
    for (; scan_word(&line, &word); last = word) {
        if (memchr(word.at, '#', scan_length(word)))
            return false;
        if (count++ == 0)
            first = word;
    }
    return count < 3 || count_slashes(last) < count_slashes(first) ||
           (last.end[-1] == '/' && first.end[-1] != '/');
}

static scb_status count_unused_vertices(obj_data *data, uint32_t *out)
{
    bool *is_used = calloc((size_t)data->vertex_count + 1, sizeof *is_used);
    if (!is_used)
        return import_fail_memory(data->space.context);
    for (uint32_t i = polygon_corner_count(&data->polygons); i-- > 0;)
        is_used[data->polygons.corners[i]] = true;
    for (uint32_t i = 0; i < data->vertex_count; i++)
        *out += !is_used[i];
    free(is_used);
    return SCB_OK;
}

static bool uses_last_vertex(const obj_data *data)
{
    for (uint32_t i = polygon_corner_count(&data->polygons); i-- > 0;)
        if (data->polygons.corners[i] == data->vertex_count - 1)
            return true;
    return false;
}

/* MeshLab counts the faces in a comment at the top, and closes the file with another. */
static bool lacks_promised_faces(const obj_data *data, const import_file *file)
{
    enum { HEAD_BYTES = 512 };
    static const char label[] = "\n# Faces: ", closing[] = "# End of File";
    size_t size = file->size < HEAD_BYTES ? file->size : HEAD_BYTES;
    const char *end = file->data + file->size;
    const char *at = memmem(file->data, size, label, strlen(label));
    int64_t promised = 0;
    return at && parse_integer(at + strlen(label), end, &promised) &&
           promised > data->polygons.face_count &&
           !memmem(end - size, size, closing, strlen(closing));
}

/* What a cut at a line's end may leave to be seen, or NULL. */
static const char *sign_of_lost_lines(const obj_data *data, const import_file *file,
                                      bool misses_last)
{
    if (lacks_promised_faces(data, file))
        return "there are fewer faces than the first comments say";
    if (misses_last && data->polygons.face_count > 0)
        return "no face uses the last vertex";
    return misses_last && data->uvs ? "there are texture coordinates but no faces" : NULL;
}

scb_status obj_check_end(obj_data *data, const import_file *file, bool has_only_faces)
{
    import_context *context = data->space.context;
    text_span line = scan_open_line(file);
    bool misses_last = has_only_faces && data->vertex_count > 0 && !uses_last_vertex(data);
    if (line.at == line.end || *line.at == '#') {
        const char *sign = sign_of_lost_lines(data, file, misses_last);
        if (sign)
            import_warn(context, file, "%s; the file may be truncated", sign);
        return SCB_OK;
    }
    if (is_partial_face(line))
        return import_fail_at(context, file, line.at,
                              "the file ends early (truncated), within a face");
    uint32_t unused_count = 0;
    if (misses_last || (has_only_faces && file->size >= SCAN_MIN_CUT_BYTES))
        SCB_TRY(count_unused_vertices(data, &unused_count));
    if (unused_count > 0)
        return import_fail_at(context, file, line.at,
                              "the file seems to end early (truncated): this line has no end, and "
                              "%u vertices have no face; if it is whole, add a line end",
                              unused_count);
    if (*line.at == 'f')
        SCB_TRY(check_last_index(context, file, &data->polygons, data->vertex_count, 1));
    scan_warn_of_open_line(context, file);
    return SCB_OK;
}
