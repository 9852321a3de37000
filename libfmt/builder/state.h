/* What the scene builder holds between calls, and what its files share. */
#ifndef SCB_BUILDER_STATE_H
#define SCB_BUILDER_STATE_H

#include "base/affine.h"
#include "base/error.h"
#include "base/hash_index.h"
#include "container/residuals.h"

#include <sceneblob/animation.h>
#include <sceneblob/materials.h>

/* From here out float32 steps by 8 mm or more. */
#define SCB_MAP_DISTANCE 65536

/* What is known of all that lies below a mesh or list. */
typedef struct scb_summary {
    scb_box box;       /* Relative to its origin. A mesh's is tight. */
    scb_box exact_box; /* A mesh's, with the residuals. It becomes `box` if they are kept. */
    uint64_t triangle_count;
    uint32_t depth;             /* Lists on the longest path down. */
    bool has_origin;            /* Itself, or something below it. */
    double largest_translation; /* Its box need not show it, since what lies below may cancel it. */
    bool is_root;               /* Of a scene. */
    bool is_placed;             /* By an instance. Set only when the builder finishes. */
    bool is_flattened;          /* Its own cameras and lights include all those below it. */
} scb_summary;

/* A camera or light, before the list that holds it is placed. */
typedef struct scb_camera_or_light {
    uint32_t list;
    uint32_t table; /* SCB_TABLE_CAMERAS or SCB_TABLE_LIGHTS. */
    union {
        scb_camera camera;
        scb_light light;
    } record;
    scb_lens lens;
    uint32_t extras;    /* In the strings, or 0. */
    scb_affine to_list; /* In the source's coordinates. */
    uint32_t carrier;   /* An instance that it moves with, or SCB_NONE. */
    scb_affine to_carrier;
} scb_camera_or_light;

static inline scb_transform *scb_to_scene_of(scb_camera_or_light *item)
{
    return item->table == SCB_TABLE_CAMERAS ? &item->record.camera.to_scene
                                            : &item->record.light.to_scene;
}

/* An open scene that was copied in. */
typedef struct scb_copied_scene {
    scb_scene *scene;                /* Retained. */
    uint32_t first[SCB_TABLE_COUNT]; /* Where its rows start in our tables, or SCB_NONE. */
} scb_copied_scene;

/* Arrays that the file does not keep. */
typedef struct scb_notes {
    SCB_ARRAY(scb_summary) meshes;
    SCB_ARRAY(scb_summary) lists;
    SCB_ARRAY(uint8_t) used; /* Whether a row of the positions is a triangle's corner. */
    SCB_ARRAY(scb_camera_or_light) cameras_and_lights;
    SCB_ARRAY(struct scb_name_pair) names;
    SCB_ARRAY(struct scb_table_piece) pieces;
    SCB_ARRAY(uint8_t) piece_data;
    SCB_ARRAY(scb_copied_scene) sources; /* Last, since it alone is needed to build the BVH. */
} scb_notes;

enum { SCB_NOTE_COUNT = sizeof(scb_notes) / sizeof(scb_rows) };

/* What animation looks up. It covers the first rows of three tables, and catches up on demand. */
typedef struct scb_rig_index {
    scb_dict placers;   /* From a list to the first instance that places it. */
    scb_dict nodes;     /* From an instance. */
    scb_dict deformers; /* From a mesh. */
    uint32_t instance_count, node_count, deformer_count;
} scb_rig_index;

struct scb_builder {
    scb_build_options options; /* With a thread count of at least 1. */
    char latest_warning[sizeof((scb_error *)0)->message];
    scb_tables tables;
    union {
        scb_notes notes;
        scb_rows note_arrays[SCB_NOTE_COUNT];
    };
    scb_hash_index runs;        /* To the first of a run of rows. */
    scb_hash_index geometries;  /* To a mesh. */
    scb_hash_index images;      /* To an image. */
    scb_hash_index user_tables; /* From a name. */
    struct scb_srgb *srgb;      /* Made for the first image. */
    scb_rig_index rig;
    const struct scb_posed_rig *pose; /* Unless NULL, that of the one scene to be copied. */
    uint32_t default_scene;
    bool finished;
};

#define SCB_COUNT_OF(builder, TABLE) ((uint32_t)(builder)->tables.of[SCB_TABLE_##TABLE].count)

/* scb_append, for a typed array. */
#define SCB_APPEND(array, extra)                                                                   \
    (SCB_RESERVE(array, extra)                                                                     \
         ? ((array)->count += (extra), (array)->items + (array)->count - (extra))                  \
         : NULL)

static inline bool scb_places_list(const scb_instance *instance)
{
    return SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST;
}

/* Of the target, which must exist. */
static inline scb_summary *scb_summary_of(const scb_builder *builder, const scb_instance *instance)
{
    return scb_places_list(instance) ? &builder->notes.lists.items[instance->target]
                                     : &builder->notes.meshes.items[instance->target];
}

/* builder.c */

/* The arrays' lengths before a call, to which a failure returns them. */
typedef struct scb_checkpoint {
    uint64_t tables[SCB_TABLE_COUNT];
    uint64_t notes[SCB_NOTE_COUNT];
} scb_checkpoint;

scb_status scb_begin_call(const scb_builder *builder, scb_checkpoint *out, scb_error *err);
/* Returns `status`. On success *out_id, unless NULL, is the first row added to `table`. */
scb_status scb_end_call(scb_builder *builder, const scb_checkpoint *before, scb_status status,
                        uint32_t table, uint32_t *out_id);
/* Adds uninitialised rows to a table with 32-bit indices; `out` is the address of a pointer. */
scb_status scb_grow_table(scb_builder *builder, uint32_t table, uint64_t count, void *out,
                          scb_error *err);
/* The same for a table of residuals, which may lag behind: the new rows start at `first`. */
scb_status scb_grow_residuals(scb_builder *builder, uint32_t table, uint64_t first, uint64_t count,
                              void *out, scb_error *err);
scb_status scb_store_row(scb_builder *builder, uint32_t table, const void *row, scb_error *err);
void scb_builder_warn(scb_builder *builder, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 2, 3)));

static inline const char *scb_name_or_empty(const char *name)
{
    return name ? name : "";
}

static inline const char *scb_stored_name(const scb_builder *builder, uint32_t name)
{
    return builder->tables.strings.items + name;
}

#define SCB_MESH_FAIL(input, err, format, ...)                                                     \
    scb_fail(err, SCB_ERR_ARGUMENT, "mesh \"%s\": " format, scb_name_or_empty((input)->name),      \
             __VA_ARGS__)

/* round.c */

/* Checks all that tells a round mesh from one of triangles. */
scb_status scb_check_round_input(const scb_round_input *input, scb_error *err);
/* Stores the radii, and sets the record's `first_triangle`. */
scb_status scb_add_radii(scb_builder *builder, const scb_round_input *input, scb_mesh *record,
                         scb_error *err);
/* Stores each vertex's curve as its face. */
scb_status scb_add_curve_faces(scb_builder *builder, scb_mesh *record, scb_error *err);
/* Sets the two boxes of the summary. */
void scb_bound_round_mesh(const scb_builder *builder, const scb_mesh *mesh, scb_summary *summary);

/* sharing.c */

/* memcpy, on all threads. */
void scb_copy_bytes(const scb_builder *builder, void *out, const void *from, uint64_t size_bytes);
/* Copies `size` bytes of each of `count` rows. */
void scb_copy_strided(void *out, uint64_t out_stride, scb_array from, uint64_t count, size_t size);
/* Packs `count` strided rows from row `first` into `out`. */
void scb_pack_block(void *out, scb_array array, uint64_t first, uint64_t count, size_t size);
/* The same for all rows, on all threads. Returns their hash. */
uint64_t scb_pack_rows(const scb_builder *builder, void *out, scb_array from, uint64_t count,
                       size_t row_size);
/* Drops the last `count` rows if an earlier run equals them. */
scb_status scb_share_last_run(scb_builder *builder, uint32_t table, uint64_t count, uint64_t hash,
                              uint32_t *out_first, scb_error *err);
/* Appends rows, unless the table has an equal run. Absent rows give SCB_NONE. */
scb_status scb_add_run(scb_builder *builder, uint32_t table, scb_array from, uint64_t count,
                       uint32_t *out_first, scb_error *err);

/* names.c */

scb_status scb_add_name(scb_builder *builder, const char *name, uint32_t *out, scb_error *err);
/* Adds all of an open scene's names. Until the next such call, scb_copied_name finds them. */
scb_status scb_copy_names(scb_builder *builder, const scb_scene *scene, scb_error *err);
uint32_t scb_copied_name(const scb_builder *builder, uint32_t theirs);

/* origin.c */

/* Chooses the origin for contents within `box`, which rounding to float32 moves by up to `error`.
 * Returns false, with an origin of zero, if they need none. */
bool scb_choose_origin(const scb_box *box, double error, double origin[3]);
/* Gives each scene its origin, pinned or chosen, and leaves all geometry where it is. */
scb_status scb_set_scene_origins(scb_builder *builder, scb_error *err);
/* Until now every float64 input has had residuals. Keeps, complete, the tables of them that a far
 * scene needs, and drops the others. */
scb_status scb_settle_residuals(scb_builder *builder, scb_error *err);

/* summary.c */

/* Adds an instance's target to the summary of its list, all but the box. */
static inline void scb_summary_add(scb_summary *list, const scb_summary *target)
{
    list->triangle_count += target->triangle_count;
    list->has_origin |= target->has_origin;
    list->depth = target->depth + 1 > list->depth ? target->depth + 1 : list->depth;
}

/* Makes the notes for the meshes and lists that were copied from `source`. */
scb_status scb_summarise_source(scb_builder *builder, const scb_copied_scene *source,
                                scb_error *err);

/* user_tables.c */

scb_status scb_copy_user_tables(scb_builder *builder, const scb_copied_scene *source,
                                scb_error *err);

/* compose.c */

/* Builds the BVH, with the trees of those sources that are still as they came. */
scb_status scb_build_with_donors(scb_builder *builder, scb_error *err);

/* image.c */

/* scb_mean_texel of a stored image. */
scb_status scb_image_mean(const scb_tables *tables, uint32_t image, double mean[4], scb_error *err);

/* means.c */

/* Multiplies the means of a source's textures, which were not copied, into its materials. */
scb_status scb_leave_means(scb_builder *builder, const scb_copied_scene *source, scb_error *err);
/* The same for one of the lights of `tables`. */
scb_status scb_leave_light_mean(const scb_tables *tables, scb_light *light, scb_error *err);

/* parameters.c */

/* Makes a caller's material, texture, camera or light ready to store in `table`: applies the
 * parameters, checks every field, and adds the name. `what` is the word for it in messages.
 * `side` takes what the record has no field for: a camera's scb_lens, or a material's
 * SCB_PARAMETER_COUNT rows. */
scb_status scb_complete_record(scb_builder *builder, uint32_t table, const char *what,
                               const char *name, const scb_parameters *parameters, void *record,
                               void *side, scb_error *err);

/* extras.c */

/* The text of the extras of a row of an open scene whose names were just copied, or 0. */
uint32_t scb_copied_extras(const scb_builder *builder, const scb_scene *scene, uint32_t table,
                           uint32_t row);
/* All but those of cameras and lights, which go with their scb_camera_or_light. */
scb_status scb_copy_extras(scb_builder *builder, const scb_copied_scene *source, scb_error *err);

/* rig.c */

/* Brings the index up to date, as the next three calls need. It must precede a call's changes. */
scb_status scb_index_rig(scb_builder *builder, scb_error *err);
/* Each gives SCB_NONE if there is none. */
uint32_t scb_find_rig_node(const scb_builder *builder, uint32_t instance);
uint32_t scb_find_deformer(const scb_builder *builder, uint32_t mesh);
/* Gives an instance's node, which it adds if need be, after those of the instances above it. */
scb_status scb_need_rig_node(scb_builder *builder, uint32_t instance, uint32_t *out,
                             scb_error *err);
void scb_free_rig_index(scb_rig_index *rig);

/* posed.c */

/* Puts the tables that were just copied in the builder's pose, and drops their animation. */
scb_status scb_freeze_pose(scb_builder *builder, scb_error *err);

/* The steps of scb_builder_finish, each in its own file. */
scb_status scb_check_references(const scb_builder *builder, scb_error *err);
scb_status scb_find_scene_bounds(scb_builder *builder, scb_error *err);
scb_status scb_place_cameras_and_lights(scb_builder *builder, scb_error *err);
scb_status scb_sort_extras(scb_builder *builder, scb_error *err);
scb_status scb_gather_user_tables(scb_builder *builder, scb_error *err);
scb_status scb_list_emitters(scb_builder *builder, scb_error *err);

/* deformable.c */

/* Makes each instance of a deformable mesh movable. */
void scb_make_deformable_movable(scb_builder *builder);

#endif
