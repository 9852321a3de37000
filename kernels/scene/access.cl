/* The scene as a kernel sees it, and reads from its tables. */
#ifndef SCB_SCENE_ACCESS_CL
#define SCB_SCENE_ACCESS_CL

#include "arch/arch.cl"
#include "records/directory.h"

/* The library has a second build of its batch kernels, for while no instance leaf is in use. */
#ifdef SCB_WITHOUT_LINKS
#define SCB_HAS(feature) ((SCB_FEATURES & ~SCB_FEATURE_LINKS & SCB_FEATURE_##feature) != 0)
#else
#define SCB_HAS(feature) ((SCB_FEATURES & SCB_FEATURE_##feature) != 0)
#endif
#define SCB_HAS_MOVABLE_ROOT ((SCB_FEATURES & (SCB_FEATURE_LINKS | SCB_FEATURE_MOTION)) != 0)
#define SCB_HAS_ROUND ((SCB_FEATURES & (SCB_FEATURE_SPHERES | SCB_FEATURE_SEGMENTS)) != 0)

/* Whether this program keeps residuals: the scene has some, or the program uses anchors. */
#ifdef SCB_ANCHORS
#define SCB_IS_FAR 1
#else
#define SCB_IS_FAR SCB_HAS(FAR)
#endif

#if SCB_HAS(PAGES)
#define SCB_BUFFER_COUNT SCB_MAX_PAGES
#define SCB_EIGHT_PAGES(f, n) f(n##0), f(n##1), f(n##2), f(n##3), f(n##4), f(n##5), f(n##6), f(n##7)
#define SCB_EACH_BUFFER(f)                                                                         \
    SCB_EIGHT_PAGES(f, 0), SCB_EIGHT_PAGES(f, 1), SCB_EIGHT_PAGES(f, 2), SCB_EIGHT_PAGES(f, 3),    \
        SCB_EIGHT_PAGES(f, 4), SCB_EIGHT_PAGES(f, 5), SCB_EIGHT_PAGES(f, 6), SCB_EIGHT_PAGES(f, 7)
#else
#define SCB_BUFFER_COUNT 2
#define SCB_EACH_BUFFER(f) f(0), f(1)
#endif
#define SCB_BUFFER_PARAMETER(n) global uchar *scb_buffer_##n
#define SCB_BUFFER_NAME(n) scb_buffer_##n

typedef struct scb_device_scene {
    constant scb_directory *directory;
    scb_hot_fields hot;
    global uchar *buffers[SCB_BUFFER_COUNT];
#ifdef SCB_ANCHORS
    float3 anchor;
#endif
} scb_device_scene;

/* The last parameters of a kernel, which scb_cl_set_scene_args fills. */
#define SCB_SCENE_ARGS                                                                             \
    constant scb_directory *scb_directory_, scb_hot_fields scb_hot_,                               \
        SCB_EACH_BUFFER(SCB_BUFFER_PARAMETER)
/* In such a kernel, the `scb_scene` that the library's calls take. */
#define SCB_SCENE                                                                                  \
    (&(const private scb_device_scene){                                                            \
        scb_directory_, scb_hot_, {SCB_EACH_BUFFER(SCB_BUFFER_NAME)}})
typedef const scb_device_scene *scb_scene;

/* The point to which rays, points and surfaces are relative. */
SCB_INLINE float3 scb_anchor(scb_scene scene)
{
#ifdef SCB_ANCHORS
    return scene->anchor;
#else
    return 0;
#endif
}

#ifdef SCB_ANCHORS
/* The scene with another anchor, which is relative to the origin. Its address is a scb_scene. */
SCB_INLINE scb_device_scene scb_anchor_scene(scb_scene scene, float3 anchor)
{
    scb_device_scene anchored = *scene;
    anchored.anchor = anchor;
    return anchored;
}
#endif

/* A pointer to `address`. A page may end at any multiple of 4096, so read only one naturally
 * aligned value through a pointer from this function or the next two. */
SCB_INLINE global uchar *scb_at(scb_scene scene, ulong address)
{
#if SCB_HAS(PAGES)
    uint shift = scene->directory->page_shift;
    return scene->buffers[address >> shift] + (address & ((1UL << shift) - 1));
#else
    return address < SCB_WORK_ADDRESS ? scene->buffers[0] + address
                                      : scene->buffers[1] + (address - SCB_WORK_ADDRESS);
#endif
}

/* scb_at for `offset` bytes into a table that is known to be in the image. */
SCB_INLINE global const uchar *scb_in_image(scb_scene scene, ulong table_address, ulong offset)
{
    return SCB_HAS(PAGES) ? scb_at(scene, table_address + offset)
                          : scene->buffers[0] + table_address + offset;
}

/* The same for the work region. */
SCB_INLINE global uchar *scb_in_work(scb_scene scene, ulong table_address, ulong offset)
{
    return SCB_HAS(PAGES) ? scb_at(scene, table_address + offset)
                          : scene->buffers[1] + (table_address - SCB_WORK_ADDRESS) + offset;
}

/* Prefetches a row of the image. It may lie across two cache lines, but no more. */
SCB_INLINE void scb_prefetch_row(scb_scene scene, ulong address, uint row_bytes)
{
    scb_prefetch(scb_in_image(scene, address, 0));
    scb_prefetch(scb_in_image(scene, address, row_bytes - 1));
}

SCB_INLINE ulong scb_row_count(scb_scene scene, uint table)
{
    return scene->directory->table_rows[table];
}

/* Lets a record of any type be filled word by word. */
typedef uint __attribute__((may_alias)) scb_word;

/* scb_at for a standard table. Only motion moves any to the work region. */
SCB_INLINE global const uchar *scb_in_table(scb_scene scene, ulong address)
{
    return SCB_HAS(MOTION) ? scb_at(scene, address) : scb_in_image(scene, address, 0);
}

/* Copies *out, of any type, from the words at `address`.
 * A macro, so that the loop has a constant length when the compiler first meets it. */
#define SCB_READ(scene, address, out)                                                              \
    do {                                                                                           \
        ulong address_ = (address);                                                                \
        global const scb_word *words_ = (global const scb_word *)scb_in_table(scene, address_);    \
        _Pragma("unroll") for (uint i_ = 0; i_ < sizeof *(out) / 4; i_++)                          \
        {                                                                                          \
            scb_word *word_ = (scb_word *)((uchar *)(out) + 4 * i_);                               \
            *word_ = SCB_HAS(PAGES)                                                                \
                         ? *(global const scb_word *)scb_in_table(scene, address_ + 4 * i_)        \
                         : words_[i_];                                                             \
        }                                                                                          \
    } while (0)

/* `table` is a constant, so only the tables that changed meshes extend pay for the test. */
SCB_INLINE ulong scb_row_address(scb_scene scene, uint table, ulong row, ulong row_bytes)
{
    constant scb_directory *directory = scene->directory;
    bool can_grow = table >= SCB_TABLE_POSITIONS && table <= SCB_TABLE_TANGENTS;
    if (SCB_HAS(MOTION) && can_grow && row >= directory->table_rows[table])
        return directory->added_rows_address[table - SCB_TABLE_POSITIONS] +
               (row - directory->table_rows[table]) * row_bytes;
    return directory->table_address[table] + row * row_bytes;
}

/* Copies a row, which must exist, into *out, whose type is the table's record. */
#define SCB_READ_ROW(scene, table, row, out)                                                       \
    SCB_READ(scene, scb_row_address(scene, table, row, sizeof *(out)), out)

/* A row of a table of float[3]. */
SCB_INLINE float3 scb_read_float3(scb_scene scene, uint table, ulong row)
{
    float xyz[3];
    SCB_READ_ROW(scene, table, row, &xyz);
    return (float3)(xyz[0], xyz[1], xyz[2]);
}

#endif
