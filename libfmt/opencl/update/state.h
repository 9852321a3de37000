/* What a loaded scene keeps in order to move instances. The scene's lock guards it. */
#ifndef SCB_OPENCL_UPDATE_STATE_H
#define SCB_OPENCL_UPDATE_STATE_H

#include "base/array.h"
#include "bvh/build/plan.h"
#include "opencl/loaded.h"
#include "records/motion.h"

#include <sceneblob/motion.h>

typedef struct scb_cl_motion {
    const scb_tables *tables;
    uint32_t root_list;
    uint32_t file_instance_count;
    uint32_t file_path_count;
    uint32_t spare_count;  /* Rows for added instances, and as many for their paths. */
    uint32_t *paths_below; /* For each list. */
    uint64_t work_offset;
    uint64_t instances_address; /* Of the copies that take the tables' place. */
    uint64_t transforms_address;
    scb_motion_layout layout;

    /* The rest waits for the first change, so that a scene that never moves costs no time. */
    bool started;
    bool is_broken; /* A change failed halfway, so the movable tree is out of use. */
    bool has_origins;
    scb_plan plan;            /* Tells each target's tree. */
    uint32_t *leading;        /* The instances that a path goes through, list by list. */
    uint32_t *first_leading;  /* For each list, and one more. */
    uint32_t file_stack_size; /* The most that a tree linked by the file's paths takes. */
    uint32_t stack_size;      /* The same with the added instances. */

    scb_instance *spare;       /* The added rows; a free one is not movable. */
    scb_added_instance *added; /* In rising order of placements. */
    uint32_t added_count;
    uint32_t next_placement;

    cl_mem staging[3]; /* For host arrays of instances, transforms and masks. */
    uint64_t staging_bytes[3];
} scb_cl_motion;

static inline const scb_list *scb_motion_list(const scb_cl_motion *m, uint32_t list)
{
    return (const scb_list *)m->tables->of[SCB_TABLE_LISTS].items + list;
}

/* An instance's row as the file has it, or as it was added. */
static inline const scb_instance *scb_motion_instance(const scb_cl_motion *m, uint32_t instance)
{
    return instance < m->file_instance_count
               ? (const scb_instance *)m->tables->of[SCB_TABLE_INSTANCES].items + instance
               : &m->spare[instance - m->file_instance_count];
}

/* ---- room.c ---- */

/* Takes the scene's lock, waits for its queue, and runs `change` on the started state. */
typedef scb_status scb_change_fn(scb_cl_scene *gpu, const void *request, scb_error *err);
scb_status scb_run_change(scb_cl_scene *gpu, scb_change_fn *change, const void *request,
                          scb_error *err);

/* ---- paths.c ---- */

/* Fills paths_below; a count past the limit stays just past it. */
#define SCB_MAX_PATHS (1U << 28)
void scb_count_paths(scb_cl_motion *m);

/* Fills `plan`, `leading` and `first_leading`. */
scb_status scb_prepare_paths(scb_cl_motion *m, scb_error *err);

typedef struct scb_path_table {
    scb_path *rows;
    uint32_t first_row; /* Of the whole table, where these will lie. */
    uint32_t count;
    uint32_t stack_size;
} scb_path_table;

/* Appends the path that ends at an instance of the root list, and all below it. */
scb_status scb_append_paths(const scb_cl_motion *m, scb_path_table *table, uint32_t row,
                            const scb_instance *instance, scb_error *err);

/* ---- rebuild.c ---- */

#define SCB_ARGUMENTS(...) ((const scb_cl_argument[]){__VA_ARGS__, {0, NULL}})

/* Kernels that run one after the other, on any kind of queue. */
enum { SCB_MAX_CHAINED = 96 };
typedef struct scb_chain {
    scb_cl_scene *gpu;
    scb_status status; /* After a failure, nothing more is enqueued. */
    scb_error *err;
    uint32_t count;
    cl_event events[SCB_MAX_CHAINED];
} scb_chain;

/* Clears the counters. */
void scb_start_chain(scb_cl_scene *gpu, scb_chain *chain, scb_error *err);
/* The kernel's parameters are the layout, any SCB_ARGUMENTS, and the scene. */
void scb_chain_kernel(scb_chain *chain, const char *kernel, uint32_t item_count,
                      const scb_cl_argument *arguments);
/* Waits for the kernels, and adds their time to *seconds unless NULL. */
scb_status scb_finish_chain(scb_chain *chain, double *seconds);

/* An error unless a tree over so many paths fits the traversal's stack. */
scb_status scb_check_depth(uint32_t path_count, uint32_t linked_stack_size, scb_error *err);

/* Builds the movable tree from the device's instances, and makes the traversal use it. */
scb_status scb_rebuild(scb_cl_scene *gpu, double *seconds, scb_error *err);

/* ---- moves.c ---- */

/* Stores the changes, or refuses them all. */
scb_status scb_store_moves(scb_cl_scene *gpu, const scb_cl_moves *moves, bool removes,
                           scb_error *err);

/* Gives a buffer that holds the words until the next call for that `slot`; NULL for NULL. */
enum { SCB_STAGE_INSTANCES, SCB_STAGE_TRANSFORMS, SCB_STAGE_MASKS };
scb_status scb_stage_words(scb_cl_scene *gpu, int slot, const void *words, uint64_t count,
                           cl_mem *out, scb_error *err);

/* ---- additions.c ---- */

/* Sends the first `count` added instances and their paths, unless they are refused. */
scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err);

/* ---- lookup.c ---- */

/* From the source's coordinates to those between the origins of `list` and of the instance's
 * target. With no instance, it only rounds. */
scb_transform scb_stored_transform(const scb_tables *tables, uint32_t list,
                                   const scb_instance *instance, const double source[12]);

/* The list that holds an instance; `root_list` for an added one. */
uint32_t scb_list_of(const scb_tables *tables, uint32_t instance, uint32_t root_list);

/* The error for an instance of the file that is not marked movable. */
scb_status scb_refuse_fixed(const scb_scene *scene, uint32_t instance, scb_error *err);

#endif
