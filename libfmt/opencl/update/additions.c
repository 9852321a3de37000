/* Adding and removing instances. The host keeps the list of added ones, and after each change
 * writes their part of the table of paths anew. */
#include "builder/input.h"
#include "opencl/update/state.h"

#include <stdlib.h>
#include <string.h>

static uint64_t added_path_count(const scb_cl_motion *m, const scb_instance *instance)
{
    return 1 + (instance->flags & SCB_INSTANCE_OF_LIST ? m->paths_below[instance->target] : 0);
}

static scb_status write_added(scb_cl_scene *gpu, uint32_t count, scb_path_table *table,
                              scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = m->added[i].instance;
        SCB_TRY(scb_append_paths(m, table, row, scb_motion_instance(m, row), err));
    }
    SCB_TRY(scb_check_depth(table->first_row + table->count, table->stack_size, err));
    SCB_TRY(scb_cl_write(gpu, m->layout.paths + table->first_row * sizeof(scb_path), table->rows,
                         table->count * sizeof(scb_path), err));
    SCB_TRY(
        scb_cl_write(gpu, gpu->directory.added_address, m->added, count * sizeof *m->added, err));
    m->layout.path_count = table->first_row + table->count;
    m->stack_size = table->stack_size;
    return SCB_OK;
}

scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    scb_path_table table = {.rows = scb_allocate(m->spare_count, sizeof(scb_path)),
                            .first_row = m->file_path_count,
                            .stack_size = m->file_stack_size};
    scb_status status = table.rows ? write_added(gpu, count, &table, err) : scb_fail_memory(err);
    free(table.rows);
    return status;
}

/* ---- Adding ---- */

typedef struct addition {
    scb_instance *instances;
    scb_transform *transforms;
    uint32_t count;
    scb_added_instance *out;
    /* Where they come from: host inputs, or else the two buffers. */
    const scb_instance_input *inputs;
    cl_mem instance_buffer;
    cl_mem transform_buffer;
} addition;

/* A tree's leaves say beforehand whether a material may cut holes in them. */
static bool allows_material(const scb_cl_motion *m, const scb_instance *instance)
{
    const scb_material *materials = m->tables->of[SCB_TABLE_MATERIALS].items;
    if (instance->material == SCB_NONE ||
        materials[instance->material].alpha_mode != SCB_ALPHA_MASK)
        return true;
    return instance->flags & SCB_INSTANCE_OF_LIST
               ? m->plan.lists[instance->target].cutout_override
               : scb_shared_plan(&m->plan, instance->target)->all_cutout;
}

static scb_status check_instance(const scb_cl_motion *m, const scb_instance *instance, uint32_t row,
                                 scb_error *err)
{
    const scb_rows *of = m->tables->of;
    bool of_list = instance->flags & SCB_INSTANCE_OF_LIST;
    const char *fault = NULL;
    if (instance->flags & ~(SCB_INSTANCE_OF_LIST | SCB_INSTANCE_MOVABLE))
        fault = "has unknown flags";
    else if (instance->target >= of[of_list ? SCB_TABLE_LISTS : SCB_TABLE_MESHES].count)
        fault = of_list ? "places a list that does not exist" : "places a mesh that does not exist";
    else if (instance->material != SCB_NONE && instance->material >= of[SCB_TABLE_MATERIALS].count)
        fault = "has a material that does not exist";
    else if (!allows_material(m, instance))
        fault = "overrides with an alpha mask, which no instance of its target in the file does";
    return fault ? scb_fail(err, SCB_ERR_ARGUMENT, "added instance %u %s", row, fault) : SCB_OK;
}

static uint32_t placement_count(const scb_cl_motion *m, const scb_instance *instance)
{
    return instance->flags & SCB_INSTANCE_OF_LIST
               ? scb_motion_list(m, instance->target)->placement_count
               : 1;
}

static scb_status refuse_for_room(const scb_cl_motion *m, scb_error *err)
{
    return scb_fail(err, SCB_ERR_LIMIT,
                    "added instances, and the movable ones below them, need more than the %u "
                    "spare_instances that the scene was loaded with",
                    m->spare_count);
}

static scb_status check_room(const scb_cl_motion *m, const addition *a, scb_error *err)
{
    uint64_t paths = 0, placements = m->next_placement;
    for (uint32_t i = 0; i < m->added_count; i++)
        paths += added_path_count(m, scb_motion_instance(m, m->added[i].instance));
    for (uint32_t i = 0; i < a->count; i++) {
        paths += added_path_count(m, &a->instances[i]);
        placements += placement_count(m, &a->instances[i]);
    }
    if (placements >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT, "the 32-bit placement numbers are used up");
    return paths > m->spare_count ? refuse_for_room(m, err) : SCB_OK;
}

static scb_status take_inputs(const scb_cl_motion *m, const addition *a, scb_error *err)
{
    for (uint32_t i = 0; i < a->count; i++) {
        const scb_instance_input *input = &a->inputs[i];
        a->instances[i] = scb_input_instance(input);
        SCB_TRY(check_instance(m, &a->instances[i], i, err));
        double source[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
        if (input->flags & SCB_INPUT_TRANSFORM)
            memcpy(source, input->transform, sizeof source);
        a->transforms[i] = scb_stored_transform(m->tables, m->root_list, &a->instances[i], source);
    }
    return SCB_OK;
}

static scb_status take_buffers(const scb_cl_scene *gpu, const addition *a, scb_error *err)
{
    SCB_TRY(
        scb_cl_check_rows(a->instance_buffer, a->count, sizeof(scb_instance), "instances", err));
    SCB_TRY(
        scb_cl_check_rows(a->transform_buffer, a->count, sizeof(scb_transform), "transforms", err));
    SCB_TRY(scb_cl_read_buffer(gpu, a->instance_buffer, 0, a->instances,
                               a->count * sizeof(scb_instance), err));
    for (uint32_t i = 0; i < a->count; i++)
        SCB_TRY(check_instance(gpu->motion, &a->instances[i], i, err));
    return scb_cl_read_buffer(gpu, a->transform_buffer, 0, a->transforms,
                              a->count * sizeof(scb_transform), err);
}

/* Gives each a free row and placements, after the entries that count. Returns the next placement.
 */
static uint32_t number_instances(scb_cl_motion *m, const addition *a)
{
    uint32_t slot = 0, placement = m->next_placement;
    for (uint32_t i = 0; i < a->count; i++) {
        while (m->spare[slot].flags & SCB_INSTANCE_MOVABLE)
            slot++;
        scb_instance *instance = &a->instances[i];
        instance->flags |= SCB_INSTANCE_MOVABLE;
        instance->name = instance->reserved = 0;
        instance->first_placement = placement;
        m->spare[slot] = *instance;
        m->added[m->added_count + i] = (scb_added_instance){
            m->file_instance_count + slot, placement, placement_count(m, instance)};
        placement += placement_count(m, instance);
    }
    return placement;
}

/* One write for each run of consecutive rows. */
static scb_status write_rows(scb_cl_scene *gpu, const addition *a, scb_error *err)
{
    const scb_added_instance *added = gpu->motion->added + gpu->motion->added_count;
    const uint64_t *address = gpu->directory.table_address;
    for (uint32_t i = 0, end = 0; i < a->count; i = end) {
        uint64_t row = added[i].instance;
        while (end < a->count && added[end].instance == row + (end - i))
            end++;
        SCB_TRY(scb_cl_write(gpu, address[SCB_TABLE_TRANSFORMS] + row * sizeof(scb_transform),
                             &a->transforms[i], (end - i) * sizeof(scb_transform), err));
        SCB_TRY(scb_cl_write(gpu, address[SCB_TABLE_INSTANCES] + row * sizeof(scb_instance),
                             &a->instances[i], (end - i) * sizeof(scb_instance), err));
    }
    return SCB_OK;
}

static scb_status add_taken(scb_cl_scene *gpu, const addition *a, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    SCB_TRY(a->inputs ? take_inputs(m, a, err) : take_buffers(gpu, a, err));
    SCB_TRY(check_room(m, a, err));
    uint32_t next_placement = number_instances(m, a);
    const scb_added_instance *added = m->added + m->added_count;
    scb_status status = scb_send_added(gpu, m->added_count + a->count, err);
    if (status == SCB_OK)
        status = write_rows(gpu, a, err);
    if (status != SCB_OK) {
        for (uint32_t i = 0; i < a->count; i++)
            m->spare[added[i].instance - m->file_instance_count].flags = 0;
        return status;
    }
    if (a->out)
        memcpy(a->out, added, a->count * sizeof *added);
    m->added_count += a->count;
    m->next_placement = next_placement;
    return scb_rebuild(gpu, NULL, err);
}

static scb_status add(scb_cl_scene *gpu, const void *request, scb_error *err)
{
    addition a = *(const addition *)request;
    if (a.count == 0)
        return SCB_OK;
    if (a.count > gpu->motion->spare_count)
        return refuse_for_room(gpu->motion, err);
    a.instances = scb_allocate(a.count, sizeof *a.instances);
    a.transforms = scb_allocate(a.count, sizeof *a.transforms);
    scb_status status =
        a.instances && a.transforms ? add_taken(gpu, &a, err) : scb_fail_memory(err);
    free(a.instances);
    free(a.transforms);
    return status;
}

scb_status scb_cl_add_instances_host(scb_cl_scene *gpu, const scb_instance_input *instances,
                                     uint32_t count, scb_added_instance *out, scb_error *err)
{
    addition request = {.count = count, .out = out, .inputs = instances};
    return scb_run_change(gpu, add, &request, err);
}

scb_status scb_cl_add_instances(scb_cl_scene *gpu, cl_mem instances, cl_mem transforms,
                                uint32_t count, scb_added_instance *out, scb_error *err)
{
    addition request = {
        .count = count, .out = out, .instance_buffer = instances, .transform_buffer = transforms};
    return scb_run_change(gpu, add, &request, err);
}

/* ---- Removing ---- */

typedef struct removal {
    const uint32_t *rows; /* Or NULL, and they are in the buffer. */
    cl_mem buffer;
    uint32_t count;
} removal;

static scb_status remove_rows(scb_cl_scene *gpu, const uint32_t *rows, uint32_t count,
                              scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    scb_cl_moves moves = {.count = count};
    SCB_TRY(scb_stage_words(gpu, SCB_STAGE_INSTANCES, rows, count, &moves.instances, err));
    SCB_TRY(scb_store_moves(gpu, &moves, true, err));
    for (uint32_t i = 0; i < count; i++)
        if (rows[i] >= m->file_instance_count)
            m->spare[rows[i] - m->file_instance_count].flags = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->added_count; i++)
        if (scb_motion_instance(m, m->added[i].instance)->flags)
            m->added[kept++] = m->added[i];
    m->added_count = kept;
    SCB_TRY(scb_send_added(gpu, kept, err));
    return scb_rebuild(gpu, NULL, err);
}

static scb_status remove_instances(scb_cl_scene *gpu, const void *request, scb_error *err)
{
    const removal *r = request;
    if (r->count == 0)
        return SCB_OK;
    if (r->rows)
        return remove_rows(gpu, r->rows, r->count, err);
    SCB_TRY(scb_cl_check_rows(r->buffer, r->count, sizeof(uint32_t), "instances", err));
    uint32_t *rows = scb_allocate(r->count, sizeof *rows);
    scb_status status =
        rows ? scb_cl_read_buffer(gpu, r->buffer, 0, rows, r->count * sizeof *rows, err)
             : scb_fail_memory(err);
    if (status == SCB_OK)
        status = remove_rows(gpu, rows, r->count, err);
    free(rows);
    return status;
}

scb_status scb_cl_remove_instances_host(scb_cl_scene *gpu, const uint32_t *instances,
                                        uint32_t count, scb_error *err)
{
    return scb_run_change(gpu, remove_instances, &(removal){instances, NULL, count}, err);
}

scb_status scb_cl_remove_instances(scb_cl_scene *gpu, cl_mem instances, uint32_t count,
                                   scb_error *err)
{
    return scb_run_change(gpu, remove_instances, &(removal){NULL, instances, count}, err);
}
