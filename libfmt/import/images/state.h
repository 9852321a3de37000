/* What the files of the image set share. */
#ifndef SCB_IMPORT_IMAGES_STATE_H
#define SCB_IMPORT_IMAGES_STATE_H

#include "base/hash_index.h"
#include "import/images/picture.h"

#include <xxhash.h>

/* UDIM tile 1001 + u + 10 v covers the unit square at (u, v), with v running up. */
enum { FIRST_UDIM = 1001, UDIM_COLUMNS = 10, UDIM_COUNT = 100 };

/* A request's sources: one for each channel, a conversion's second, and the main one. */
enum { PART_SECOND = 4, PART_MAIN = 5, PART_COUNT = 6 };

/* A file, or a set of tiles. Sources are numbered from 1, and 0 is absent or unreadable. */
typedef struct source {
    char *name;
    import_file file;
    const uint8_t *bytes;
    size_t size_bytes;
    picture header;        /* Of a set, that of its largest tile. */
    uint32_t *tiles;       /* UDIM_COUNT sources, or NULL. */
    _Atomic(char *) fault; /* Why it could not be decoded. */
    bool warned;
} source;

/* Has no padding, because its bytes are hashed. */
typedef struct recipe {
    image_formula *formula;
    float constants[IMAGE_CONSTANT_COUNT];
    uint16_t srgb_inputs; /* Bit 0: the first image. Bit 1: the second. */
    uint16_t is_mean_only;
    uint32_t sources[PART_COUNT];
    uint32_t space;
    uint32_t parts[4];
    float inverts[4];
} recipe;

/* The rectangle of tiles that are joined into one image. Zeroed: there are no tiles. */
typedef struct tile_grid {
    uint32_t first[2];
    uint32_t count[2];
    uint32_t tile_size[2]; /* In texels. */
} tile_grid;

typedef struct job {
    recipe recipe;
    tile_grid grid;
    picture made;
    image_result result;
} job;

struct image_set {
    import_context *context;
    scb_dict known; /* From a key to a source, ticket or texture. */
    SCB_ARRAY(source) sources;
    SCB_ARRAY(job) jobs;
    size_t done_count;
    uint64_t texel_count;
};

/* A hash stands for the bytes, which may be a whole file's. */
typedef struct key {
    uint64_t kind;
    XXH128_hash_t hash;
} key;

enum { BY_CONTENTS, BY_ADDRESS, BY_PATH, BY_TILES, BY_RECIPE, BY_TEXTURE };

static inline key make_key(uint64_t kind, const void *bytes, size_t size_bytes, uint64_t seed)
{
    return (key){kind, XXH3_128bits_withSeed(bytes, size_bytes, seed)};
}

static inline bool recall(const image_set *set, key name, uint32_t *out)
{
    uint32_t value = scb_dict_get(&set->known, &name, sizeof name);
    if (value != SCB_NONE)
        *out = value;
    return value != SCB_NONE;
}

static inline scb_status remember(image_set *set, key name, uint32_t value)
{
    bool stored = scb_dict_set(&set->known, &name, sizeof name, value);
    return stored ? SCB_OK : import_fail_memory(set->context);
}

static inline source *source_at(const image_set *set, uint32_t number)
{
    return number ? &set->sources.items[number - 1] : NULL;
}

static inline picture_shrinking shrinking_of(const image_set *set, bool is_srgb)
{
    return (picture_shrinking){set->context->options.max_texture_size, is_srgb};
}

/* sources.c */

scb_status sources_find(image_set *set, const image_source *given, uint32_t *out);
/* Once for each source. */
void sources_warn(image_set *set, source *image, const char *reason);

/* recipe.c. Any thread may call. */

/* The header of the source with the most texels, whose size the result has; NULL without one. */
const picture *recipe_largest(const image_set *set, const recipe *wanted);
/* For sources that are files. If none can be decoded, *made gets no texels. */
scb_status recipe_make(const image_set *set, const recipe *wanted, picture *made, scb_error *err);

/* tiles.c */

tile_grid tiles_find_grid(image_set *set, const recipe *wanted);
/* recipe_make for each tile, into one picture. */
scb_status tiles_make(const image_set *set, job *work, scb_error *err);
/* Makes a texture find each tile in that picture. */
void tiles_place(const tile_grid *grid, scb_texture *texture);

#endif
