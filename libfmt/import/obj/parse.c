/* Reads an OBJ's vertices and faces in two parallel passes. The first counts them in each chunk,
 * so that the second writes to their final places and can check every index where it stands.
 * The second starts again if it meets something that needs another array. */
#include "import/obj/chunk.h"

#include <stdatomic.h>

typedef struct parse_job {
    obj_parser parser;
    const import_file *file;
    obj_chunk *chunks; /* With a spare, empty one at the end, which receives the totals. */
    size_t chunk_count;
    bool counted;
    atomic_uint lacks; /* NEEDS_* that were not foreseen, for which the pass is abandoned. */
} parse_job;

static scb_status scan_chunks(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    parse_job *job = shared;
    for (obj_chunk *c = job->chunks + first; c < job->chunks + end && !job->lacks; c++) {
        c->log = (scan_log){job->file, err};
        SCB_TRY(job->counted ? obj_read_chunk(&job->parser, c) : obj_count_chunk(c));
        if (job->counted && c->needs & ~job->parser.all.needs)
            job->lacks |= c->needs & ~job->parser.all.needs;
    }
    return SCB_OK;
}

static scb_status run_pass(parse_job *job)
{
    job->lacks = 0;
    return workspace_for(&job->parser.data->space, scan_chunks, job, job->chunk_count,
                         scan_chunks_per_block(scan_text(job->file)));
}

static scb_status sum_counts(import_context *context, parse_job *job)
{
    obj_chunk *all = &job->parser.all;
    for (obj_chunk *c = job->chunks; c <= job->chunks + job->chunk_count; c++) {
        all->needs |= c->needs;
        if (c->counts[CORNERS] != 3 * c->counts[KIND_FACE])
            all->needs |= NEEDS_STARTS;
        for (int counter = 0; counter < COUNTER_COUNT; counter++) {
            size_t own = c->counts[counter];
            c->counts[counter] = all->counts[counter];
            all->counts[counter] += own;
            if (all->counts[counter] > MESH_MAX_COUNT)
                return import_fail_as(context, SCB_ERR_LIMIT, job->file,
                                      "more than %u vertices or corners", MESH_MAX_COUNT);
        }
    }
    job->counted = true;
    return SCB_OK;
}

static scb_status meet_needs(obj_parser *p, unsigned needs)
{
    workspace *space = &p->data->space;
    const size_t *counts = p->all.counts;
    p->all.needs |= needs;
    if (needs & NEEDS_DOUBLES || !p->positions) {
        workspace_release(space, p->positions);
        p->data->position_type = needs & NEEDS_DOUBLES ? SCB_FLOAT64 : SCB_FLOAT32;
        SCB_TRY(WORKSPACE_NEW_SIZED(space, p->positions, counts[OBJ_POSITION],
                                    mesh_position_bytes(p->data->position_type)));
    }
    if (needs & NEEDS_COLOURS)
        SCB_TRY(WORKSPACE_NEW(space, p->data->colours, counts[OBJ_POSITION]));
    if (needs & NEEDS_STARTS) {
        SCB_TRY(WORKSPACE_NEW(space, p->starts, counts[KIND_FACE] + 1));
        p->starts[counts[KIND_FACE]] = (uint32_t)counts[CORNERS];
    }
    return SCB_OK;
}

static scb_status allocate_arrays(obj_parser *p)
{
    obj_data *data = p->data;
    workspace *space = &data->space;
    const size_t *counts = p->all.counts;
    SCB_TRY(meet_needs(p, p->all.needs));
    if (counts[OBJ_UV])
        SCB_TRY(WORKSPACE_NEW(space, data->uvs, counts[OBJ_UV]));
    if (counts[OBJ_NORMAL])
        SCB_TRY(WORKSPACE_NEW(space, data->normals, counts[OBJ_NORMAL]));
    for (int kind = 0; kind < OBJ_INDEX_COUNT; kind++)
        if (kind == OBJ_POSITION || counts[kind])
            SCB_TRY(WORKSPACE_NEW(space, p->indices[kind], counts[CORNERS]));
    data->vertex_count = (uint32_t)counts[OBJ_POSITION];
    data->normal_count = (uint32_t)counts[OBJ_NORMAL];
    data->corner_uvs = p->indices[OBJ_UV];
    data->corner_normals = p->indices[OBJ_NORMAL];
    return SCB_OK;
}

static scb_status join_results(import_context *context, parse_job *job)
{
    obj_chunk *all = &job->parser.all;
    obj_data *data = job->parser.data;
    for (const obj_chunk *c = job->chunks; c < job->chunks + job->chunk_count; c++) {
        all->lost_attribute_count += c->lost_attribute_count;
        all->brightest = fmaxf(all->brightest, c->brightest);
        for (size_t i = 0; i < c->statements.count; i++)
            if (!SCB_PUSH(&data->statements, c->statements.items[i]))
                return import_fail_memory(context);
    }
    if (all->lost_attribute_count > 0)
        import_warn(
            context, job->file,
            "%zu indices name texture coordinates or normals that do not exist, and are ignored",
            all->lost_attribute_count);
    /* Some scanners write bytes; others overshoot 1 a little. */
    if (data->colours)
        mesh_decode_colours(&data->space, data->colours, data->vertex_count,
                            all->brightest >= 2 ? 255 : 1);
    data->positions = job->parser.positions;
    data->polygons = (polygon_list){job->parser.indices[OBJ_POSITION], job->parser.starts,
                                    (uint32_t)all->counts[KIND_FACE]};
    return SCB_OK;
}

static scb_status read_chunks(import_context *context, parse_job *job)
{
    obj_parser *p = &job->parser;
    SCB_TRY(run_pass(job));
    SCB_TRY(sum_counts(context, job));
    SCB_TRY(allocate_arrays(p));
    scb_status status = run_pass(job);
    while (job->lacks) {
        SCB_TRY(meet_needs(p, job->lacks));
        status = run_pass(job);
    }
    return status == SCB_OK ? join_results(context, job) : status;
}

static bool is_complete(text_span line)
{
    return line.end[-1] != '\\';
}

scb_status obj_parse(import_context *context, const import_file *file, obj_data *data)
{
    text_span text = scan_text(file);
    text_spans texts = {0};
    parse_job job = {
        .parser = {.data = data, .all.needs = context->options.keeps_digits ? NEEDS_DOUBLES : 0},
        .file = file};
    if (scan_split(text, scan_chunk_bytes(text), is_complete, &texts))
        job.chunks = calloc(texts.count + 1, sizeof *job.chunks);
    for (; job.chunks && job.chunk_count < texts.count; job.chunk_count++)
        job.chunks[job.chunk_count].text = texts.items[job.chunk_count];
    scb_status status = job.chunks ? read_chunks(context, &job) : import_fail_memory(context);
    for (size_t i = 0; i < job.chunk_count; i++)
        free(job.chunks[i].statements.items);
    free(job.chunks);
    free(texts.items);
    return status;
}
