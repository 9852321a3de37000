/* What a loaded scene keeps in order to change instances and meshes. The scene's lock guards it. */
#ifndef SCB_OPENCL_UPDATE_STATE_H
#define SCB_OPENCL_UPDATE_STATE_H

#include "base/affine.h"
#include "bvh/layout/roots.h"
#include "container/residuals.h"
#include "opencl/memory/regions.h"
#include "opencl/programs/programs.h"
#include "opencl/update/change.h"
#include "records/motion.h"

#include <sceneblob/meshes.h>

typedef struct scb_row_range {
    uint32_t first;
    uint32_t count;
} scb_row_range;

/* A mesh of a scene in which some can change. */
typedef struct scb_live_mesh {
    scb_mesh record; /* As kernels are to see it. */
    scb_target_tree tree;
    scb_target_tree sent_tree; /* The one that the device's paths lead to. */
    scb_row_range vertices;    /* Its room in the two pools. */
    scb_row_range triangles;
    uint32_t leaf_count; /* Of its tree in the pool; 0 if that must be built. */
    uint32_t level_count;
    uint32_t level_starts[SCB_MAX_MESH_LEVELS + 1];
    /* That of one of its instances, and the one that its leaves hold. If they are equal, the tree
     * can do without an instance leaf. */
    uint32_t some_placement;
    uint32_t leaf_placement;
    float least_cost; /* Since it was built. */
    uint32_t stamp;   /* Of the last call that named it. */
    bool can_change;
    bool has_cutouts;
} scb_live_mesh;

/* The room of all meshes that can change. A row of triangles comes with a leaf, and a share of a
 * node. */
typedef struct scb_mesh_pool {
    scb_live_mesh *meshes; /* NULL if none can. */
    uint32_t mesh_count;
    uint32_t mesh_capacity;
    uint64_t vertex_capacity;
    uint64_t triangle_capacity;
    uint64_t most_triangles; /* In one mesh. */
    uint32_t first_node;     /* Among the motion nodes and leaves. */
    uint32_t first_leaf;
    uint64_t records_address; /* Of the copy that takes the table's place. */
    uint64_t leaf_corners_address;
    uint64_t leaf_ids_address;
    scb_stage staged;
} scb_mesh_pool;

/* One call's changes to instances. Residuals need scb_start_far_motion before the steps start. */
typedef struct scb_moves {
    scb_cl_moves rows;
    cl_mem residuals;
    bool removes;
} scb_moves;

/* The first rows of the table of paths. */
typedef struct scb_path_summary {
    uint32_t count;
    uint32_t stack_size;  /* The most that a bottom-level tree takes. */
    bool has_stored_tree; /* One leads to a tree of the file. */
} scb_path_summary;

/* What is read back from the builder, where it lies at layout.counters. */
typedef struct scb_results {
    uint32_t counters[SCB_COUNTER_COUNT];
    float costs[]; /* Of the trees of a call's meshes, in the call's order. */
} scb_results;

typedef struct scb_cl_motion {
    const scb_tables *tables;
    uint32_t file_instance_count;
    uint32_t file_path_count;
    uint32_t spare_count;  /* Rows for added instances, and as many for their paths. */
    uint32_t *paths_below; /* For each list. */
    uint64_t work_offset;
    uint64_t instances_address; /* Of the copies that take the tables' place. */
    uint64_t transforms_address;
    uint64_t residuals_address; /* In use once `is_far`. */
    scb_motion_layout layout;
    scb_mesh_pool pool;

    /* The rest is filled at the first change, so that a scene that never moves costs no time. */
    bool started;
    cl_command_queue_properties queue_properties;
    const char *prepared_files[2]; /* Those whose kernels are built: for instances, for meshes. */
    scb_results *results;
    scb_path *paths; /* Room for the whole table. */
    bool has_origins;
    bool is_far; /* The device keeps residuals. */
    scb_target_tree *trees;
    uint32_t *leading;       /* The instances that a path goes through, list by list. */
    uint32_t *first_leading; /* For each list, and one more. */
    scb_path_summary file_paths;
    scb_path_summary all_paths; /* On the device, with those of added instances. */

    bool *is_removed;          /* For each instance of the file. */
    scb_instance *spare;       /* The added rows; a free one is not movable. */
    scb_added_instance *added; /* In rising order of placements. */
    uint32_t added_count;
    uint32_t next_placement;

    scb_stage staged_ids, staged_transforms, staged_residuals, staged_masks;
} scb_cl_motion;

/* An instance's row as the file has it, or as it was added. */
static inline const scb_instance *scb_motion_instance(const scb_cl_motion *m, uint32_t instance)
{
    return instance < m->file_instance_count ? &m->tables->instances.items[instance]
                                             : &m->spare[instance - m->file_instance_count];
}

/* Of an instance's target, which must exist. */
static inline const scb_target_tree *scb_motion_tree(const scb_cl_motion *m,
                                                     const scb_instance *instance)
{
    if (m->pool.meshes && SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH)
        return &m->pool.meshes[instance->target].tree;
    return scb_tree_of_target(m->tables, m->trees, instance);
}

static inline uint64_t scb_motion_mesh_count(const scb_cl_motion *m)
{
    return m->pool.meshes ? m->pool.mesh_count : m->tables->meshes.count;
}

/* ---- room.c ---- */

/* A node has at least seven children, or two that are leaves, or else so many leaves below it that
 * it needs fewer nodes than either. So this many nodes, and one more, serve any tree. */
enum { SCB_NODES_PER_BLOCK = 7, SCB_LEAVES_PER_BLOCK = 12 };
static inline uint64_t scb_nodes_for(uint64_t leaf_count)
{
    return leaf_count * SCB_NODES_PER_BLOCK / SCB_LEAVES_PER_BLOCK;
}

/* Over more paths than this, the top level always has instance leaves. */
enum { SCB_MAX_GRAFTS = 1024 };

/* Fills the reserved room. From then on, kernels read instances and transforms there. */
scb_status scb_start_motion(scb_cl_scene *gpu, scb_error *err);

/* From now on, moves keep their residuals. */
scb_status scb_start_far_motion(scb_cl_scene *gpu, scb_error *err);

static inline bool scb_translates_far(const scb_cl_scene *gpu, const scb_affine *map)
{
    return fabs(map->rows[0][3]) >= gpu->far_distance ||
           fabs(map->rows[1][3]) >= gpu->far_distance || fabs(map->rows[2][3]) >= gpu->far_distance;
}

/* ---- paths.c ---- */

/* Fills paths_below; a count past the limit stays just past it. */
#define SCB_MAX_PATHS (1U << 28)
void scb_count_paths(scb_cl_motion *m);

/* The paths that end at an instance, or go through it. */
uint64_t scb_paths_through(const scb_cl_motion *m, const scb_instance *instance);

/* Sends the paths of the file's instances. */
scb_status scb_send_file_paths(scb_cl_scene *gpu, scb_error *err);

/* Sends the first `count` added instances and their paths, unless they are refused. */
scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err);

/* Sends all paths again, since a mesh's tree has moved. */
scb_status scb_resend_paths(scb_cl_scene *gpu, scb_error *err);

/* ---- build.c ---- */

/* The kernels of one change, which run in order. */
typedef struct scb_steps {
    scb_cl_chain chain;
    double *seconds;        /* Unless NULL, gains their time on the device. */
    bool has_loose_kernels; /* Some have no event in the chain, and may not have finished. */
} scb_steps;

/* Builds every kernel that a change to instances, or to meshes too, may come to need. `seconds`,
 * unless NULL, starts at 0. If this succeeds, end with scb_finish_steps. */
scb_status scb_start_steps(scb_cl_scene *gpu, bool changes_meshes, double *seconds, scb_steps *out,
                           scb_error *err);

/* Enqueues a kernel of building/motion.cl, or of building/meshes.cl. */
scb_status scb_motion_step(scb_steps *steps, const char *kernel, size_t item_count,
                           const scb_cl_argument *arguments, scb_error *err);
scb_status scb_mesh_step(scb_steps *steps, const char *kernel, size_t item_count,
                         const scb_cl_argument *arguments, scb_error *err);

/* Waits for the steps so far, and gives `status` unless only they fail. More may follow. */
scb_status scb_finish_steps(scb_steps *steps, scb_status status, scb_error *err);

scb_status scb_clear_counters(scb_steps *steps, scb_error *err);
/* Waits for the steps so far, and fills the counters and so many costs of gpu->motion->results. */
scb_status scb_read_results(scb_steps *steps, uint32_t cost_count, scb_error *err);

uint32_t scb_fewest_levels(uint32_t item_count);

/* Enqueues the build of a tree over items whose boxes were stored. */
scb_status scb_build_tree(scb_steps *steps, scb_motion_layout *layout, scb_error *err);

/* ---- top_level.c ---- */

/* An error unless a top-level tree over so many paths fits the traversal's stack. */
scb_status scb_check_depth(uint32_t path_count, uint32_t bottom_stack_size, scb_error *err);

/* Builds the movable tree from the device's instances, after the steps so far, and makes the
 * traversal use it. It ends as scb_read_results does. */
scb_status scb_build_top_level(scb_steps *steps, uint32_t cost_count, scb_error *err);

/* ---- pool.c ---- */

/* Decides which meshes can change, and sizes the pool. */
scb_status scb_plan_pool(scb_cl_motion *m, const scb_cl_room *room, scb_error *err);

/* Completes the meshes, once their trees are known. */
void scb_start_pool(scb_cl_scene *gpu);

/* Finds room for mesh `id`, which may be the next to add, to have these counts. */
scb_status scb_find_room(const scb_mesh_pool *pool, uint32_t id, uint32_t vertex_count,
                         uint32_t triangle_count, scb_live_mesh *mesh, scb_error *err);

scb_status scb_send_mesh(scb_cl_scene *gpu, uint32_t id, scb_error *err);

/* An error unless the mesh exists and can change. */
scb_status scb_check_can_change(const scb_cl_scene *gpu, uint32_t mesh, scb_error *err);

/* The address of a row of a mesh's table, in the image or in the pool. */
uint64_t scb_mesh_row_address(const scb_cl_scene *gpu, uint32_t table, uint64_t row);

/* ---- mesh_trees.c ---- */

/* Enqueues a refit of the mesh's tree, after building that if it has no leaves. Its cost will be in
 * row `slot` of the results. */
scb_status scb_fit_mesh(scb_steps *steps, uint32_t id, uint32_t slot, scb_error *err);

/* Takes the cost that a refit measured, and says whether the tree should be built again. */
bool scb_has_decayed(scb_live_mesh *mesh, float cost);

/* ---- meshes.c ---- */

/* The public calls, for a scene whose change has begun. `moves`, unless NULL, are made with the
 * deformations. `mesh` may be SCB_NONE, to add one. */
scb_status scb_deform(scb_cl_scene *gpu, const scb_cl_deformation *deformations, uint32_t count,
                      const scb_moves *moves, const scb_cl_update_options *options, scb_error *err);
scb_status scb_set_geometry(scb_cl_scene *gpu, uint32_t *mesh, const scb_cl_geometry *geometry,
                            const scb_cl_update_options *options, scb_error *err);

/* ---- moves.c ---- */

/* Host arrays as buffers, which stay valid until the next change. */
scb_status scb_stage_moves(scb_cl_scene *gpu, const scb_cl_host_moves *host, scb_moves *out,
                           scb_error *err);

/* The public call, for a scene whose change has begun. */
scb_status scb_move(scb_cl_scene *gpu, const scb_moves *moves, scb_error *err);

/* Stores the changes, or refuses them all. It must be a change's first write. */
scb_status scb_store_moves(scb_steps *steps, const scb_moves *moves, scb_error *err);

/* ---- lookup.c ---- */

/* Turns the transform of instance `id`, whose row is `instance`, from the source's coordinates to
 * those between the origins of its target and its list; with a `sign` of -1, the other way. */
void scb_shift_by_origins(const scb_cl_scene *gpu, uint32_t id, const scb_instance *instance,
                          double sign, scb_affine *map);

/* The error for an instance of the file that is not marked movable. */
scb_status scb_refuse_fixed(const scb_scene *scene, uint32_t instance, scb_error *err);

#endif
