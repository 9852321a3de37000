/* Walks a scene and writes each placement as an OBJ object. Lines are queued in pieces, each with
 * room for its longest text, and a batch of pieces is formatted in parallel. */
#include "export/obj/obj.h"

#include <string.h>

#define MAX_ELEMENTS 0x1p32
#define BATCH_BYTES ((size_t)32 << 20)
#define PIECE_LINES 2048U
/* Shorter pieces are joined, to save calls to the system. */
#define SHORT_PIECE_BYTES 16384

typedef struct piece {
    obj_placement placed;
    obj_lines kind;
    uint32_t first;
    uint32_t count;
    char *text;
    char *end;
} piece;

typedef struct obj_writer {
    export_job *job;
    scb_output *output;
    char *batch;
    size_t batch_bytes;
    SCB_ARRAY(piece) pieces;
    obj_placement next;
    obj_name *material_names;
    uint32_t material;
    bool named_none;
    uint64_t placement_count;
} obj_writer;

static void write_text(obj_writer *obj, const char *text, const char *end)
{
    if (end > text && export_ok(obj->job))
        export_check(obj->job,
                     scb_output_write(obj->output, text, (size_t)(end - text), obj->job->err));
}

static void flush(obj_writer *obj)
{
    piece *pieces = obj->pieces.items;
#pragma omp parallel for schedule(guided)                                                          \
    num_threads(obj->job->thread_count) if (obj->batch_bytes > BATCH_BYTES / 32)
    for (size_t i = 0; i < obj->pieces.count; i++)
        if (pieces[i].kind != OBJ_TEXT)
            pieces[i].end = obj_format(obj->job, &pieces[i].placed, pieces[i].kind, pieces[i].first,
                                       pieces[i].count, pieces[i].text);
    char *text = obj->batch;
    char *end = text;
    for (size_t i = 0; i < obj->pieces.count; i++) {
        size_t size = (size_t)(pieces[i].end - pieces[i].text);
        if (size < SHORT_PIECE_BYTES) {
            memmove(end, pieces[i].text, size);
            end += size;
        } else {
            write_text(obj, text, end);
            text = pieces[i].text;
            end = pieces[i].end;
        }
    }
    write_text(obj, text, end);
    obj->pieces.count = obj->batch_bytes = 0;
}

/* Gives the piece `room_bytes` of the batch, or NULL. */
static piece *queue(obj_writer *obj, piece added, size_t room_bytes)
{
    if (room_bytes > BATCH_BYTES - obj->batch_bytes)
        flush(obj);
    added.text = added.end = obj->batch + obj->batch_bytes;
    obj->batch_bytes += room_bytes;
    if (!export_need(obj->job, SCB_PUSH(&obj->pieces, added)))
        return NULL;
    return &obj->pieces.items[obj->pieces.count - 1];
}

static void queue_statement(obj_writer *obj, const char *keyword, const char *name)
{
    piece *line = queue(obj, (piece){.kind = OBJ_TEXT}, strlen(keyword) + strlen(name) + 2);
    if (line)
        line->end = stpcpy(stpcpy(stpcpy(line->text, keyword), name), "\n");
}

static void queue_lines(obj_writer *obj, obj_lines kind, uint32_t first, uint32_t count)
{
    while (count > 0 && export_ok(obj->job)) {
        uint32_t taken = count < PIECE_LINES ? count : PIECE_LINES;
        queue(obj, (piece){.placed = obj->next, .kind = kind, .first = first, .count = taken},
              taken * obj_line_bytes(kind, obj->next.mesh));
        first += taken;
        count -= taken;
    }
}

static void queue_faces(obj_writer *obj, uint32_t override)
{
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(obj->job, obj->next.mesh, override, &next)).count;) {
        if (run.material != obj->material) {
            bool is_none = run.material == SCB_NONE;
            uint32_t row = is_none ? obj->job->counts[SCB_TABLE_MATERIALS] : run.material;
            queue_statement(obj, "usemtl ", obj->material_names[row].text);
            obj->named_none = obj->named_none || is_none;
        }
        obj->material = run.material;
        queue_lines(obj, OBJ_FACES, run.first, run.count);
    }
}

static void queue_mesh(obj_writer *obj, const scb_mesh *mesh, const scb_affine *to_world,
                       uint32_t name, uint32_t override)
{
    obj_name label = obj_make_name(scb_get_name(obj->job->scene, name ? name : mesh->name));
    if (!label.text[0])
        *decimal_write_integer(stpcpy(label.text, "placement_"), obj->placement_count) = 0;
    obj->placement_count++;
    if (mesh->triangle_count == 0)
        return;
    uint32_t uv_count = mesh->first_uv[0] == SCB_NONE ? 0 : mesh->vertex_count;
    uint32_t normal_count = mesh->first_normal == SCB_NONE ? 0 : mesh->vertex_count;
    obj->next.mesh = mesh;
    obj->next.to_world = *to_world;
    queue_statement(obj, "o ", label.text);
    queue_lines(obj, OBJ_POSITIONS, 0, mesh->vertex_count);
    queue_lines(obj, OBJ_UVS, 0, uv_count);
    queue_lines(obj, OBJ_NORMALS, 0, normal_count);
    queue_faces(obj, override);
    obj->next.first_position += mesh->vertex_count;
    obj->next.first_uv += uv_count;
    obj->next.first_normal += normal_count;
}

/* `name` is that of the innermost instance above that has one. */
static void queue_list(obj_writer *obj, const scb_list *list, const scb_affine *to_world,
                       uint32_t name, uint32_t override)
{
    const export_job *job = obj->job;
    for (uint32_t i = 0; list->placement_count && i < list->instance_count && export_ok(job); i++) {
        const scb_instance *instance = &job->instances[list->first_instance + i];
        if (instance->target == SCB_NONE)
            continue;
        scb_affine local = scb_widen_transform(&job->transforms[list->first_instance + i]);
        scb_affine world = scb_chain_affine(to_world, &local);
        uint32_t inner_name = instance->name ? instance->name : name;
        uint32_t material = override != SCB_NONE ? override : instance->material;
        if (instance->flags & SCB_INSTANCE_OF_LIST)
            queue_list(obj, &job->lists[instance->target], &world, inner_name, material);
        else
            queue_mesh(obj, &job->meshes[instance->target], &world, inner_name, material);
    }
}

static bool check_expansion(export_job *job, uint32_t root)
{
    double *sizes = calloc((size_t)root + 1, sizeof *sizes);
    for (uint32_t id = 0; sizes && id <= root; id++) {
        const scb_list *list = &job->lists[id];
        for (uint32_t i = 0; list->placement_count && i < list->instance_count; i++) {
            const scb_instance *instance = &job->instances[list->first_instance + i];
            uint32_t target = instance->target;
            sizes[id]++;
            if (target != SCB_NONE && (instance->flags & SCB_INSTANCE_OF_LIST))
                sizes[id] += sizes[target];
            else if (target != SCB_NONE)
                sizes[id] +=
                    (double)job->meshes[target].vertex_count + job->meshes[target].triangle_count;
        }
    }
    if (export_need(job, sizes != NULL) && sizes[root] > MAX_ELEMENTS)
        export_fail(
            job, SCB_ERR_LIMIT,
            "the scene expands to %.4g instances, vertices and triangles, past the limit of "
            "%.0f for OBJ; GLB keeps meshes shared",
            sizes[root], MAX_ELEMENTS);
    free(sizes);
    return export_ok(job);
}

static void write_scene(obj_writer *obj, const scb_list *root)
{
    export_job *job = obj->job;
    bool has_materials = job->counts[SCB_TABLE_MATERIALS] > 0;
    queue_statement(obj, "# sceneblob ", scb_version());
    if (has_materials)
        queue_statement(obj, "mtllib ", mtl_library_name(job).text);
    scb_affine to_world = scb_translation(root->origin[0], root->origin[1], root->origin[2]);
    queue_list(obj, root, &to_world, 0, SCB_NONE);
    flush(obj);
    if (has_materials && export_ok(job))
        mtl_write(job, obj->material_names, obj->named_none);
    if (export_ok(job))
        export_check(job, scb_output_commit(obj->output, job->err));
    else
        scb_output_discard(obj->output);
}

void export_obj(export_job *job)
{
    uint32_t scene = job->only_scene == SCB_NONE ? scb_default_scene(job->scene) : job->only_scene;
    uint32_t root = job->scenes[scene].list;
    if (!check_expansion(job, root))
        return;
    obj_writer obj = {.job = job,
                      .batch = malloc(BATCH_BYTES),
                      .next = {.first_position = 1, .first_uv = 1, .first_normal = 1},
                      .material_names = mtl_name_materials(job),
                      .material = SCB_NONE};
    if (export_need(job, obj.batch && obj.material_names) &&
        export_check(job, scb_output_create(job->path, &obj.output, job->err)))
        write_scene(&obj, &job->lists[root]);
    free(obj.batch);
    free(obj.pieces.items);
    free(obj.material_names);
}
