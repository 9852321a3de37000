/* What the scene builder holds between calls, and what its files share. */
#ifndef SCB_BUILDER_STATE_H
#define SCB_BUILDER_STATE_H

#include "base/affine.h"
#include "base/error.h"
#include "base/hash_index.h"
#include "container/tables.h"

#include <sceneblob/builder.h>

/* What is known of all that lies below a mesh or list. */
typedef struct scb_summary {
    scb_box box; /* Relative to its origin. A mesh's is tight. */
    uint64_t triangle_count;
    uint32_t depth;      /* Lists on the longest path down. */
    bool has_origin;     /* It, or something below it. */
    bool is_root;        /* Of a scene. */
    bool fixtures_whole; /* Its own cameras and lights include all those below it. */
} scb_summary;

/* A camera or light, before the lists that hold it are placed. */
typedef struct scb_fixture {
    uint32_t list;
    uint32_t table; /* SCB_TABLE_CAMERAS or SCB_TABLE_LIGHTS. */
    union {
        scb_camera camera;
        scb_light light;
    } record;
    scb_affine to_list; /* In the source's coordinates. */
} scb_fixture;

/* An open scene that was copied in. */
typedef struct scb_copied_scene {
    scb_scene *scene;                /* Retained. */
    uint32_t first[SCB_TABLE_COUNT]; /* Where its rows start in each of our tables. */
} scb_copied_scene;

/* Arrays that the file does not keep. */
enum {
    SCB_NOTE_MESHES,       /* scb_summary */
    SCB_NOTE_LISTS,        /* scb_summary */
    SCB_NOTE_USED,         /* uint8_t: whether a row of the positions is a triangle's corner. */
    SCB_NOTE_TRANSLATIONS, /* double[3]: an instance's translation before it was rounded. */
    SCB_NOTE_FIXTURES,     /* scb_fixture */
    SCB_NOTE_NAMES,        /* Private to names.c. */
    SCB_NOTE_PIECES,       /* Private to user_tables.c, as is the next. */
    SCB_NOTE_PIECE_DATA,
    SCB_NOTE_SOURCES, /* scb_copied_scene */
    SCB_NOTE_COUNT
};

struct scb_builder {
    scb_build_options options; /* With a thread count of at least 1. */
    scb_tables tables;
    scb_rows notes[SCB_NOTE_COUNT];
    scb_hash_index runs;        /* To the first of a run of rows. */
    scb_hash_index geometries;  /* To a mesh. */
    scb_hash_index images;      /* To an image. */
    scb_hash_index user_tables; /* From a name. */
    struct scb_srgb *srgb;      /* Made for the first image. */
    uint32_t default_scene;     /* Or SCB_NONE. */
    bool finished;
};

#define SCB_ROWS_OF(builder, TABLE) ((builder)->tables.of[SCB_TABLE_##TABLE].items)
#define SCB_COUNT_OF(builder, TABLE) ((uint32_t)(builder)->tables.of[SCB_TABLE_##TABLE].count)
#define SCB_NOTES_OF(builder, NOTE) ((builder)->notes[SCB_NOTE_##NOTE].items)

static inline scb_summary *scb_summary_of(const scb_builder *builder, const scb_instance *instance)
{
    int note = instance->flags & SCB_INSTANCE_OF_LIST ? SCB_NOTE_LISTS : SCB_NOTE_MESHES;
    return (scb_summary *)builder->notes[note].items + instance->target;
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
scb_status scb_grow_table(scb_builder *builder, uint32_t table, uint64_t count, size_t row_size,
                          void *out, scb_error *err);
scb_status scb_store_row(scb_builder *builder, uint32_t table, const void *row, size_t row_size,
                         scb_error *err);
void scb_builder_warn(const scb_builder *builder, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 2, 3)));

static inline const char *scb_name_or_empty(const char *name)
{
    return name ? name : "";
}

static inline const char *scb_stored_name(const scb_builder *builder, uint32_t name)
{
    return (const char *)SCB_ROWS_OF(builder, STRINGS) + name;
}

/* sharing.c */

/* memcpy, on all threads. */
void scb_copy_bytes(const scb_builder *builder, void *out, const void *from, uint64_t size_bytes);
/* Copies `size` bytes of each of `count` rows. */
void scb_copy_strided(void *out, uint64_t out_stride, scb_array from, uint64_t count, size_t size);
/* Packs `count` strided rows from row `first` into `out`. */
void scb_pack_chunk(void *out, scb_array array, uint64_t first, uint64_t count, size_t size);
/* The same for all rows, on all threads. Returns their hash. */
uint64_t scb_pack_rows(const scb_builder *builder, void *out, scb_array from, uint64_t count,
                       size_t row_size);
/* Drops the last `count` rows if an earlier run equals them. */
scb_status scb_share_last_run(scb_builder *builder, uint32_t table, uint64_t count, size_t row_size,
                              uint64_t hash, uint32_t *out_first, scb_error *err);
/* Appends rows, unless the table has an equal run. Absent rows give SCB_NONE. */
scb_status scb_add_run(scb_builder *builder, uint32_t table, scb_array from, uint64_t count,
                       size_t row_size, uint32_t *out_first, scb_error *err);

/* names.c */

scb_status scb_add_name(scb_builder *builder, const char *name, uint32_t *out, scb_error *err);
/* Adds all of an open scene's names. Until the next such call, scb_copied_name finds them. */
scb_status scb_copy_names(scb_builder *builder, const scb_scene *scene, scb_error *err);
uint32_t scb_copied_name(const scb_builder *builder, uint32_t theirs);

/* origin.c */

/* Chooses the origin for contents within `box` that rounding to float32 moves by up to `error`.
 * Returns whether it is other than zero. */
bool scb_choose_origin(const scb_box *box, double error, double origin[3]);
/* Gives every scene's root the pinned origin, and leaves all geometry where it is. */
void scb_pin_origins(scb_builder *builder);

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

/* material.c */

bool scb_floats_are_finite(const void *record, size_t first_offset, size_t end_offset);

/* The steps of scb_builder_finish, each in its own file. */
scb_status scb_check_references(const scb_builder *builder, scb_error *err);
scb_status scb_find_scene_bounds(scb_builder *builder, scb_error *err);
scb_status scb_place_fixtures(scb_builder *builder, scb_error *err);
scb_status scb_gather_user_tables(scb_builder *builder, scb_error *err);
scb_status scb_list_emitters(scb_builder *builder, scb_error *err);

#endif
