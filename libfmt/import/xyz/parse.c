/* Reads lines of numbers in parallel chunks. The first line of data settles their form. */
#include "import/xyz/xyz.h"

#include <inttypes.h>

typedef struct chunk {
    text_span text;
    SCB_ARRAY(double) numbers;
    uint64_t stated_count;
    bool needs_double;
} chunk;

typedef struct parse_job {
    text_span names;       /* The header's line of them, or empty. */
    uint64_t stated_count; /* In the header. */
    const import_file *file;
    chunk *chunks;
    uint32_t column_count;
    bool commas_part; /* Otherwise they are decimal. */
} parse_job;

static bool parts_fields(char c, bool commas_part)
{
    return is_space(c) || c == ';' || (c == ',' && commas_part);
}

/* Takes the line's next field. False at its end. */
static bool next_field(text_span *line, bool commas_part, text_span *field)
{
    const char *at = line->at;
    while (at < line->end && parts_fields(*at, commas_part))
        at++;
    field->at = at;
    while (at < line->end && !parts_fields(*at, commas_part))
        at++;
    line->at = field->end = at;
    return field->at < field->end && *field->at != '#';
}

static uint32_t count_fields(text_span line, bool commas_part)
{
    uint32_t count = 0;
    for (text_span field; count <= XYZ_MAX_COLUMNS && next_field(&line, commas_part, &field);)
        count++;
    return count;
}

static bool is_comment(text_span line)
{
    return *line.at == '#' || (scan_length(line) >= 2 && memcmp(line.at, "//", 2) == 0);
}

/* PTS states how many points follow, at the start of each scan. Adds such a line to `sum`. */
static bool take_count(text_span line, uint64_t *sum)
{
    int64_t count;
    if (parse_integer(line.at, line.end, &count) != line.end)
        return false;
    *sum += (uint64_t)count;
    return true;
}

/* Commas are decimal if the line has three fields without them, and none ends in one. */
static bool commas_part_fields(text_span line)
{
    bool has_three = count_fields(line, false) >= 3;
    for (text_span field; next_field(&line, false, &field);)
        if (field.end[-1] == ',')
            return true;
    return !has_three;
}

static bool read_line(const parse_job *job, chunk *c, text_span line, const scan_log *log)
{
    if (!SCB_RESERVE(&c->numbers, job->column_count))
        return scan_fail_memory(log);
    uint32_t count = 0;
    const char *start = line.at;
    for (text_span field;
         next_field(&line, job->commas_part, &field) && count++ < job->column_count;) {
        bool is_wide = false;
        double *number = &c->numbers.items[c->numbers.count++];
        if (parse_coordinate(field.at, field.end, number, &is_wide) != field.end &&
            scan_any_coordinate(field.at, field.end, number, &is_wide) != field.end)
            return scan_fail_word(log, field.at, field.end, "a number");
        c->needs_double |= is_wide && count <= 3;
    }
    if (count != job->column_count)
        return scan_fail(log, start, "it has %s numbers than the first point's %u",
                         count < job->column_count ? "fewer" : "more", job->column_count);
    return true;
}

static scb_status read_chunks(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const parse_job *job = shared;
    const scan_log log = {job->file, err};
    for (chunk *c = job->chunks + first; c < job->chunks + end; c++)
        for (text_span text = c->text, line; scan_line(&text, &line);)
            if (!is_comment(line) && !take_count(line, &c->stated_count) &&
                !read_line(job, c, line, &log))
                return err->status;
    return SCB_OK;
}

/* Keeps a line of names that starts with x, y and z, also if it is a comment. */
static bool take_names(text_span line, text_span *names)
{
    while (line.at < line.end && (*line.at == '#' || *line.at == '/'))
        line.at++;
    text_span rest = line, field;
    for (const char *name = "x\0y\0z\0"; *name; name += 2)
        if (!next_field(&rest, true, &field) || !scan_is(scan_unquote(field), name))
            return false;
    *names = line;
    return true;
}

static void split_names(text_span line, xyz_rows *out)
{
    out->has_names = count_fields(line, true) == out->column_count;
    text_span field;
    for (uint32_t i = 0; out->has_names && next_field(&line, true, &field); i++)
        out->names[i] = scan_unquote(field);
}

/* Steps over comments, a count and a line of names, and gives the first line of data. */
static scb_status read_header(import_context *context, parse_job *job, text_span *text,
                              text_span *line)
{
    const import_file *file = job->file;
    job->names = (text_span){text->at, text->at};
    for (text_span rest = *text; scan_line(&rest, line); *text = rest) {
        if (take_names(*line, &job->names) || is_comment(*line) ||
            take_count(*line, &job->stated_count))
            continue;
        double number;
        if (parse_double(line->at, line->end, &number))
            return SCB_OK;
        return scan_reject(context, file, *line, "a point, or names that start with x, y and z");
    }
    return import_fail(context, file, "the file holds no point");
}

static scb_status join_chunks(workspace *space, const parse_job *job, size_t chunk_count,
                              xyz_rows *out)
{
    size_t count = 0;
    uint64_t stated_count = job->stated_count;
    for (size_t i = 0; i < chunk_count; i++) {
        count += job->chunks[i].numbers.count;
        stated_count += job->chunks[i].stated_count;
    }
    if (count / job->column_count > MESH_MAX_COUNT)
        return import_fail_as(space->context, SCB_ERR_LIMIT, job->file, "more than %u points",
                              MESH_MAX_COUNT);
    *out = (xyz_rows){.row_count = (uint32_t)(count / job->column_count),
                      .column_count = job->column_count};
    split_names(job->names, out);
    if (stated_count && stated_count != out->row_count)
        import_warn(space->context, job->file, "it states %" PRIu64 " points, but holds %u",
                    stated_count, out->row_count);
    SCB_TRY(WORKSPACE_NEW(space, out->numbers, count));
    double *next = out->numbers;
    for (chunk *c = job->chunks; c < job->chunks + chunk_count; c++) {
        if (c->numbers.count)
            memcpy(next, c->numbers.items, c->numbers.count * sizeof *next);
        next += c->numbers.count;
        out->needs_double |= c->needs_double;
        free(c->numbers.items);
        c->numbers.items = NULL;
    }
    return SCB_OK;
}

scb_status xyz_parse(workspace *space, const import_file *file, xyz_rows *out)
{
    import_context *context = space->context;
    text_span text = scan_text(file), line;
    parse_job job = {.file = file};
    SCB_TRY(read_header(context, &job, &text, &line));
    job.commas_part = commas_part_fields(line);
    job.column_count = count_fields(line, job.commas_part);
    if (job.column_count < 3 || job.column_count > XYZ_MAX_COLUMNS)
        return import_fail_at(context, file, line.at, "a point needs from 3 to %d numbers",
                              XYZ_MAX_COLUMNS);
    text_spans texts = {0};
    if (scan_split(text, scan_chunk_bytes(text), NULL, &texts))
        job.chunks = calloc(texts.count + 1, sizeof *job.chunks);
    for (size_t i = 0; job.chunks && i < texts.count; i++)
        job.chunks[i].text = texts.items[i];
    scb_status status = job.chunks ? workspace_for(space, read_chunks, &job, texts.count,
                                                   scan_chunks_per_block(text))
                                   : import_fail_memory(context);
    if (status == SCB_OK)
        status = join_chunks(space, &job, texts.count, out);
    if (status == SCB_OK)
        scan_warn_of_open_line(context, file);
    for (size_t i = 0; job.chunks && i < texts.count; i++)
        free(job.chunks[i].numbers.items);
    free(job.chunks);
    free(texts.items);
    return status;
}
