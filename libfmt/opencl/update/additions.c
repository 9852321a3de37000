/* Adding and removing instances. The host keeps the list of added ones, and after each change
 * writes their part of the table of paths anew. */
#include "builder/input.h"
#include "opencl/update/state.h"

#include <string.h>

/* ---- Adding ---- */

typedef struct addition {
    scb_instance *instances;
    scb_transform *transforms;
    scb_transform *residuals;
    uint32_t count;
    scb_added_instance *out;
    const scb_added_instance *ids; /* NULL: they get new ones. */
    uint32_t next_placement;       /* The least that a later addition may get. */
    /* Where they come from: host inputs, or else the two buffers. */
    const scb_instance_input *inputs;
    cl_mem instance_buffer;
    cl_mem transform_buffer;
} addition;

/* A tree's leaves say beforehand whether a material may cut holes in them. */
static bool allows_material(const scb_cl_motion *m, const scb_instance *instance)
{
    return instance->material == SCB_NONE ||
           m->tables->materials.items[instance->material].alpha_mode != SCB_ALPHA_MASK ||
           scb_motion_tree(m, instance)->allows_cutouts;
}

static scb_status check_instance(const scb_cl_motion *m, const scb_instance *instance, uint32_t row,
                                 scb_error *err)
{
    const scb_tables *tables = m->tables;
    bool of_list = SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST;
    const char *fault = NULL;
    if (instance->flags & ~(SCB_INSTANCE_OF_LIST | SCB_INSTANCE_MOVABLE))
        fault = "has unknown flags";
    else if (instance->target >= (of_list ? tables->lists.count : scb_motion_mesh_count(m)))
        fault = of_list ? "places a list that does not exist" : "places a mesh that does not exist";
    else if (instance->material != SCB_NONE && instance->material >= tables->materials.count)
        fault = "has a material that does not exist";
    else if (!allows_material(m, instance))
        fault = "overrides with an alpha mask, which no instance of its target in the file does";
    return fault ? scb_fail(err, SCB_ERR_ARGUMENT, "added instance %u %s", row, fault) : SCB_OK;
}

static uint32_t placement_count(const scb_cl_motion *m, const scb_instance *instance)
{
    return SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST
               ? m->tables->lists.items[instance->target].placement_count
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
        paths += scb_paths_through(m, scb_motion_instance(m, m->added[i].instance));
    for (uint32_t i = 0; i < a->count; i++) {
        paths += scb_paths_through(m, &a->instances[i]);
        placements += placement_count(m, &a->instances[i]);
    }
    if (placements >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT, "the 32-bit placement numbers are used up");
    return paths > m->spare_count ? refuse_for_room(m, err) : SCB_OK;
}

static scb_status take_inputs(scb_cl_scene *gpu, const addition *a, scb_error *err)
{
    for (uint32_t i = 0; i < a->count; i++) {
        /* Unlike the builder, this takes a transform that is not finite, as a move does. */
        scb_affine map;
        const char *fault = scb_read_instance_fields(&a->inputs[i], &a->instances[i], &map);
        if (fault)
            return scb_fail(err, SCB_ERR_ARGUMENT, "added instance %u %s", i, fault);
        SCB_TRY(check_instance(gpu->motion, &a->instances[i], i, err));
        scb_shift_by_origins(gpu, SCB_NONE, &a->instances[i], 1, &map);
        a->transforms[i] = scb_round_affine(&map);
        a->residuals[i] = scb_affine_residual(&map);
        if (scb_translates_far(gpu, &map))
            SCB_TRY(scb_start_far_motion(gpu, err));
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

/* Placements must rise, since kernels search them. */
static scb_status check_ids(const scb_cl_motion *m, const addition *a, scb_error *err)
{
    bool *is_taken = calloc(m->spare_count, sizeof *is_taken);
    if (!is_taken)
        return scb_fail_memory(err);
    uint32_t valid_count = 0;
    for (uint64_t unused = m->next_placement; valid_count < a->count; valid_count++) {
        scb_added_instance id = a->ids[valid_count];
        uint32_t slot = id.instance - m->file_instance_count;
        uint64_t end =
            (uint64_t)id.first_placement + placement_count(m, &a->instances[valid_count]);
        if (slot >= m->spare_count || is_taken[slot] ||
            m->spare[slot].flags & SCB_INSTANCE_MOVABLE || id.first_placement < unused ||
            end >= SCB_NONE)
            break;
        is_taken[slot] = true;
        unused = end;
    }
    free(is_taken);
    if (valid_count < a->count)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "restored instance %u needs a free spare row, and placement numbers above "
                        "all that were used",
                        valid_count);
    return SCB_OK;
}

/* Gives each instance a free row and placements, and lists it after the `added_count` entries of
 * `added`. Returns the next unused placement. */
static uint32_t number_instances(scb_cl_motion *m, const addition *a)
{
    uint32_t slot = 0, placement = m->next_placement;
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->ids) {
            slot = a->ids[i].instance - m->file_instance_count;
            placement = a->ids[i].first_placement;
        }
        while (m->spare[slot].flags & SCB_INSTANCE_MOVABLE)
            slot++;
        scb_instance *instance = &a->instances[i];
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
        if (gpu->motion->is_far)
            SCB_TRY(scb_cl_write(
                gpu, address[SCB_TABLE_TRANSFORM_RESIDUALS] + row * sizeof(scb_transform),
                &a->residuals[i], (end - i) * sizeof(scb_transform), err));
        SCB_TRY(scb_cl_write(gpu, address[SCB_TABLE_INSTANCES] + row * sizeof(scb_instance),
                             &a->instances[i], (end - i) * sizeof(scb_instance), err));
    }
    return SCB_OK;
}

static scb_status add_taken(scb_cl_scene *gpu, const addition *a, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    SCB_TRY(a->inputs ? take_inputs(gpu, a, err) : take_buffers(gpu, a, err));
    for (uint32_t i = 0; i < a->count; i++)
        a->instances[i].flags |= SCB_INSTANCE_MOVABLE;
    SCB_TRY(check_room(m, a, err));
    if (a->ids)
        SCB_TRY(check_ids(m, a, err));
    scb_steps steps;
    SCB_TRY(scb_start_steps(gpu, false, NULL, &steps, err));
    uint32_t next_placement = number_instances(m, a);
    const scb_added_instance *added = m->added + m->added_count;
    scb_status status = scb_send_added(gpu, m->added_count + a->count, err);
    if (status != SCB_OK) {
        for (uint32_t i = 0; i < a->count; i++)
            m->spare[added[i].instance - m->file_instance_count].flags = 0;
        return status;
    }
    SCB_TRY(write_rows(gpu, a, err));
    if (a->out)
        memcpy(a->out, added, a->count * sizeof *added);
    m->added_count += a->count;
    m->next_placement = next_placement;
    return scb_finish_steps(&steps, scb_build_top_level(&steps, 0, err), err);
}

static scb_status add(scb_cl_scene *gpu, addition a, scb_error *err)
{
    SCB_TRY(scb_begin_change(gpu, err));
    if (a.count > gpu->motion->spare_count)
        return scb_resume_scene(gpu, refuse_for_room(gpu->motion, err));
    a.instances = scb_allocate(a.count, sizeof *a.instances);
    a.transforms = scb_allocate(a.count, sizeof *a.transforms);
    a.residuals = calloc(a.count + (size_t)1, sizeof *a.residuals);
    scb_status status = a.instances && a.transforms && a.residuals ? SCB_OK : scb_fail_memory(err);
    if (status == SCB_OK && a.count > 0)
        status = add_taken(gpu, &a, err);
    if (status == SCB_OK && a.next_placement > gpu->motion->next_placement)
        gpu->motion->next_placement = a.next_placement;
    free(a.instances);
    free(a.transforms);
    free(a.residuals);
    return scb_resume_scene(gpu, status);
}

scb_status scb_cl_add_instances_host(scb_cl_scene *gpu, const scb_instance_input *instances,
                                     uint32_t count, scb_added_instance *out, scb_error *err)
{
    return add(gpu, (addition){.count = count, .out = out, .inputs = instances}, err);
}

scb_status scb_cl_add_instances(scb_cl_scene *gpu, cl_mem instances, cl_mem transforms,
                                uint32_t count, scb_added_instance *out, scb_error *err)
{
    addition request = {
        .count = count, .out = out, .instance_buffer = instances, .transform_buffer = transforms};
    return add(gpu, request, err);
}

scb_status scb_cl_restore_instances_host(scb_cl_scene *gpu, const scb_instance_input *instances,
                                         const scb_added_instance *ids, uint32_t count,
                                         uint32_t next_placement, scb_error *err)
{
    if (count > 0 && (!instances || !ids))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the instances or their ids are NULL");
    return add(
        gpu,
        (addition){
            .count = count, .ids = ids, .next_placement = next_placement, .inputs = instances},
        err);
}

/* ---- Removing ---- */

static scb_status forget_rows(scb_cl_scene *gpu, const uint32_t *rows, uint32_t count,
                              scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    for (uint32_t i = 0; i < count; i++)
        if (rows[i] >= m->file_instance_count)
            m->spare[rows[i] - m->file_instance_count].flags = 0;
        else
            m->is_removed[rows[i]] = true;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->added_count; i++)
        if (scb_motion_instance(m, m->added[i].instance)->flags)
            m->added[kept++] = m->added[i];
    m->added_count = kept;
    return scb_send_added(gpu, kept, err);
}

static scb_status remove_rows(scb_cl_scene *gpu, const uint32_t *rows, uint32_t count,
                              scb_error *err)
{
    if (count == 0)
        return SCB_OK;
    scb_moves moves = {.rows.count = count, .removes = true};
    SCB_TRY(
        scb_stage_words(gpu, &gpu->motion->staged_ids, rows, count, &moves.rows.instances, err));
    scb_steps steps;
    SCB_TRY(scb_start_steps(gpu, false, NULL, &steps, err));
    scb_status status = scb_store_moves(&steps, &moves, err);
    if (status == SCB_OK)
        status = forget_rows(gpu, rows, count, err);
    if (status == SCB_OK)
        status = scb_build_top_level(&steps, 0, err);
    return scb_finish_steps(&steps, status, err);
}

scb_status scb_cl_remove_instances_host(scb_cl_scene *gpu, const uint32_t *instances,
                                        uint32_t count, scb_error *err)
{
    if (count > 0 && !instances)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the instances are NULL");
    SCB_TRY(scb_begin_change(gpu, err));
    return scb_resume_scene(gpu, remove_rows(gpu, instances, count, err));
}

scb_status scb_cl_remove_instances(scb_cl_scene *gpu, cl_mem instances, uint32_t count,
                                   scb_error *err)
{
    SCB_TRY(scb_cl_check_rows(instances, count, sizeof(uint32_t), "instances", err));
    SCB_TRY(scb_begin_change(gpu, err));
    uint32_t *rows = scb_allocate(count, sizeof *rows);
    scb_status status = rows
                            ? scb_cl_read_buffer(gpu, instances, 0, rows, count * sizeof *rows, err)
                            : scb_fail_memory(err);
    if (status == SCB_OK)
        status = remove_rows(gpu, rows, count, err);
    free(rows);
    return scb_resume_scene(gpu, status);
}
