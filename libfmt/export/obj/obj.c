/* Writes each placement of a scene as an OBJ object. Lines are queued in pieces, each with
 * room for its longest text, and a batch of pieces is formatted in parallel. */
#include "export/obj/obj.h"

#include "base/parallel.h"

#include <inttypes.h>
#include <string.h>

#define MAX_ELEMENTS 0x1p32
#define BATCH_BYTES ((size_t)32 << 20)
/* About how much of a batch a thread takes at a time. */
#define BLOCK_BYTES ((size_t)256 << 10)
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
    const export_job *job;
    scb_output *output;
    char *batch;
    size_t batch_bytes;
    SCB_ARRAY(piece) pieces;
    obj_placement next;
    obj_name *material_names;
    uint32_t material;
    bool named_none;
    uint64_t placement_count;
    uint64_t hidden_count;
} obj_writer;

static scb_status write_text(obj_writer *obj, const char *text, const char *end)
{
    return end > text ? scb_output_write(obj->output, text, (size_t)(end - text), obj->job->err)
                      : SCB_OK;
}

static scb_status format_pieces(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const obj_writer *obj = context;
    for (piece *p = obj->pieces.items + first; p < obj->pieces.items + end; p++)
        if (p->kind != OBJ_TEXT)
            p->end = obj_format(obj->job, &p->placed, p->kind, p->first, p->count, p->text);
    return SCB_OK;
}

static scb_status flush(obj_writer *obj)
{
    const piece *pieces = obj->pieces.items;
    size_t block_size = 1 + obj->pieces.count / (1 + obj->batch_bytes / BLOCK_BYTES);
    SCB_TRY(scb_parallel_for(format_pieces, obj, obj->pieces.count, block_size,
                             obj->job->options.thread_count, obj->job->err));
    char *text = obj->batch;
    char *end = text;
    for (size_t i = 0; i < obj->pieces.count; i++) {
        size_t size = (size_t)(pieces[i].end - pieces[i].text);
        if (size < SHORT_PIECE_BYTES) {
            memmove(end, pieces[i].text, size);
            end += size;
        } else {
            SCB_TRY(write_text(obj, text, end));
            text = pieces[i].text;
            end = pieces[i].end;
        }
    }
    obj->pieces.count = obj->batch_bytes = 0;
    return write_text(obj, text, end);
}

/* Gives the piece `room_bytes` of the batch. */
static scb_status queue(obj_writer *obj, piece added, size_t room_bytes)
{
    if (room_bytes > BATCH_BYTES - obj->batch_bytes)
        SCB_TRY(flush(obj));
    added.text = added.end = obj->batch + obj->batch_bytes;
    obj->batch_bytes += room_bytes;
    return SCB_PUSH(&obj->pieces, added) ? SCB_OK : scb_fail_memory(obj->job->err);
}

static scb_status queue_statement(obj_writer *obj, const char *keyword, const char *name)
{
    SCB_TRY(queue(obj, (piece){.kind = OBJ_TEXT}, strlen(keyword) + strlen(name) + 2));
    piece *line = &obj->pieces.items[obj->pieces.count - 1];
    line->end = stpcpy(stpcpy(stpcpy(line->text, keyword), name), "\n");
    return SCB_OK;
}

static scb_status queue_lines(obj_writer *obj, obj_lines kind, uint32_t first, uint32_t count)
{
    while (count > 0) {
        uint32_t taken = count < PIECE_LINES ? count : PIECE_LINES;
        piece lines = {.placed = obj->next, .kind = kind, .first = first, .count = taken};
        SCB_TRY(queue(obj, lines, taken * obj_line_bytes(kind, obj->next.mesh)));
        first += taken;
        count -= taken;
    }
    return SCB_OK;
}

static scb_status queue_faces(obj_writer *obj, uint32_t override)
{
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(obj->job, obj->next.mesh, override, &next)).count;) {
        if (run.material != obj->material) {
            bool is_none = run.material == SCB_NONE;
            uint32_t row = is_none ? obj->job->counts[SCB_TABLE_MATERIALS] : run.material;
            SCB_TRY(queue_statement(obj, "usemtl ", obj->material_names[row].text));
            obj->named_none = obj->named_none || is_none;
        }
        obj->material = run.material;
        SCB_TRY(queue_lines(obj, OBJ_FACES, run.first, run.count));
    }
    return SCB_OK;
}

static scb_status queue_mesh(obj_writer *obj, const scb_mesh *mesh, const scb_affine *to_world,
                             uint32_t name, uint32_t override)
{
    obj_name label = obj_make_name(scb_get_name(obj->job->scene, name ? name : mesh->name));
    if (!label.text[0])
        *decimal_write_integer(stpcpy(label.text, "placement_"), obj->placement_count) = 0;
    obj->placement_count++;
    if (mesh->triangle_count == 0)
        return SCB_OK;
    uint32_t uv_count = mesh->first_uv[0] == SCB_NONE ? 0 : mesh->vertex_count;
    uint32_t normal_count = mesh->first_normal == SCB_NONE ? 0 : mesh->vertex_count;
    obj->next.mesh = mesh;
    obj->next.to_world = *to_world;
    SCB_TRY(queue_statement(obj, "o ", label.text));
    SCB_TRY(queue_lines(obj, OBJ_POSITIONS, 0, mesh->vertex_count));
    SCB_TRY(queue_lines(obj, OBJ_UVS, 0, uv_count));
    SCB_TRY(queue_lines(obj, OBJ_NORMALS, 0, normal_count));
    SCB_TRY(queue_faces(obj, override));
    obj->next.first_position += mesh->vertex_count;
    obj->next.first_uv += uv_count;
    obj->next.first_normal += normal_count;
    return SCB_OK;
}

/* OBJ cannot hide anything, so what no ray can hit is left out. */
static void skip_hidden(obj_writer *obj, const scb_instance *instance)
{
    uint64_t count = SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH;
    if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
        count = obj->job->lists[instance->target].placement_count;
    obj->placement_count += count;
    obj->hidden_count += count;
}

/* `name` is that of the innermost named instance above the list, and `mask` that of the path. */
static scb_status queue_list(obj_writer *obj, const scb_list *list, const scb_affine *to_world,
                             uint32_t name, uint32_t override, uint32_t mask)
{
    const export_job *job = obj->job;
    for (uint32_t i = 0; list->placement_count && i < list->instance_count; i++) {
        const scb_instance *instance = &job->instances[list->first_instance + i];
        scb_affine local = export_transform(job, list->first_instance + i);
        scb_affine world = scb_chain_affine(to_world, &local);
        uint32_t inner_name = instance->name ? instance->name : name;
        uint32_t material = SCB_INHERIT_MATERIAL(override, *instance);
        if (!(mask & instance->mask))
            skip_hidden(obj, instance);
        else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
            SCB_TRY(queue_list(obj, &job->lists[instance->target], &world, inner_name, material,
                               mask & instance->mask));
        else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH)
            SCB_TRY(queue_mesh(obj, &job->meshes[instance->target], &world, inner_name, material));
    }
    return SCB_OK;
}

static scb_status check_expansion(const export_job *job, uint32_t root)
{
    double *sizes = calloc((size_t)root + 1, sizeof *sizes);
    if (!sizes)
        return scb_fail_memory(job->err);
    for (uint32_t id = 0; id <= root; id++) {
        const scb_list *list = &job->lists[id];
        for (uint32_t i = 0; list->placement_count && i < list->instance_count; i++) {
            const scb_instance *instance = &job->instances[list->first_instance + i];
            uint32_t target = instance->target;
            sizes[id]++;
            if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
                sizes[id] += sizes[target];
            else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH)
                sizes[id] +=
                    (double)job->meshes[target].vertex_count + job->meshes[target].triangle_count;
        }
    }
    double size = sizes[root];
    free(sizes);
    if (size <= MAX_ELEMENTS)
        return SCB_OK;
    return scb_fail(job->err, SCB_ERR_LIMIT,
                    "the scene expands to %.0f instances, vertices and triangles, past the limit "
                    "of %.0f for OBJ; GLB keeps meshes shared",
                    size, MAX_ELEMENTS);
}

static void warn_of_omissions(const export_job *job)
{
    uint32_t cameras = job->counts[SCB_TABLE_CAMERAS], lights = job->counts[SCB_TABLE_LIGHTS];
    uint32_t tables = job->counts[SCB_TABLE_USER_TABLES];
    if (cameras || lights || tables)
        export_warn(
            job, "left out, since OBJ cannot hold them: cameras (%u), lights (%u) and tables (%u)",
            cameras, lights, tables);
}

static scb_status write_scene(obj_writer *obj, const scb_list *root)
{
    const export_job *job = obj->job;
    bool has_materials = job->counts[SCB_TABLE_MATERIALS] > 0;
    if (!obj->batch || !obj->material_names)
        return scb_fail_memory(job->err);
    SCB_TRY(mtl_name_materials(job, obj->material_names));
    SCB_TRY(scb_output_create(job->path, &obj->output, job->err));
    SCB_TRY(queue_statement(obj, "# sceneblob ", scb_version()));
    if (has_materials)
        SCB_TRY(queue_statement(obj, "mtllib ", mtl_library_name(job).text));
    scb_affine to_world = scb_translation(root->origin[0], root->origin[1], root->origin[2]);
    SCB_TRY(queue_list(obj, root, &to_world, 0, SCB_NONE, SCB_MASK_ALL));
    if (obj->hidden_count > 0)
        export_warn(job, "left out: %" PRIu64 " hidden, since OBJ cannot hide an object",
                    obj->hidden_count);
    warn_of_omissions(job);
    SCB_TRY(flush(obj));
    return has_materials ? mtl_write(job, obj->material_names, obj->named_none) : SCB_OK;
}

scb_status export_obj(const export_job *job)
{
    uint32_t scene = job->only_scene == SCB_NONE ? scb_default_scene(job->scene) : job->only_scene;
    uint32_t root = job->scenes[scene].list;
    SCB_TRY(check_expansion(job, root));
    size_t name_count = (size_t)job->counts[SCB_TABLE_MATERIALS] + 1;
    obj_writer obj = {.job = job,
                      .batch = malloc(BATCH_BYTES),
                      .next = {.first_position = 1, .first_uv = 1, .first_normal = 1},
                      .material_names = scb_allocate(name_count, sizeof(obj_name)),
                      .material = SCB_NONE};
    scb_status status = write_scene(&obj, &job->lists[root]);
    free(obj.batch);
    free(obj.pieces.items);
    free(obj.material_names);
    return export_finish(job, obj.output, status);
}
