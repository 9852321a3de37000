/* Joins UDIM tiles into one image, in which they lie as they do in UV space. So kernels and
 * exporters need know nothing of tiles, and filtering crosses their borders. */
#include "import/images/state.h"

#include "base/colour.h"
#include "base/parallel.h"
#include "base/sizes.h"

/* The recipe of one tile. A source without tiles serves in each. False if no set has this one. */
static bool recipe_of_tile(const image_set *set, const recipe *wanted, uint32_t tile, recipe *out)
{
    bool is_present = false;
    *out = *wanted;
    for (size_t part = 0; part < PART_COUNT; part++) {
        const source *image = source_at(set, wanted->sources[part]);
        if (image && image->tiles) {
            out->sources[part] = image->tiles[tile];
            is_present |= image->tiles[tile] != 0;
        }
    }
    return is_present;
}

static bool fits(const tile_grid *grid)
{
    uint64_t width = (uint64_t)grid->count[0] * grid->tile_size[0];
    uint64_t height = (uint64_t)grid->count[1] * grid->tile_size[1];
    return scb_larger(width, height) <= 2 * (uint64_t)IMAGE_MAX_SIDE &&
           width * height <= IMAGE_MAX_TEXELS;
}

tile_grid tiles_find_grid(image_set *set, const recipe *wanted)
{
    const source *named = NULL;
    for (size_t part = 0; part < PART_COUNT; part++)
        if (wanted->sources[part] && source_at(set, wanted->sources[part])->tiles)
            named = source_at(set, wanted->sources[part]);
    if (!named)
        return (tile_grid){0};
    const picture *largest = recipe_largest(set, wanted);
    tile_grid grid = {{UDIM_COUNT, UDIM_COUNT}, {0}, {largest->width, largest->height}};
    uint32_t end[2] = {0};
    for (uint32_t tile = 0; tile < UDIM_COUNT; tile++) {
        const uint32_t place[] = {tile % UDIM_COLUMNS, tile / UDIM_COLUMNS};
        for (int k = 0; k < 2 && recipe_of_tile(set, wanted, tile, &(recipe){0}); k++) {
            grid.first[k] = (uint32_t)scb_smaller(grid.first[k], place[k]);
            end[k] = (uint32_t)scb_larger(end[k], place[k] + 1);
            grid.count[k] = end[k] - grid.first[k];
        }
    }
    while (!fits(&grid))
        for (int k = 0; k < 2; k++)
            grid.tile_size[k] = (grid.tile_size[k] + 1) / 2;
    uint32_t asked = set->context->options.max_texture_size;
    if (grid.tile_size[0] < largest->width && !wanted->is_mean_only &&
        (asked == 0 || asked > grid.count[0] * grid.tile_size[0]))
        import_warn(set->context, NULL,
                    "the tiles of %s are shrunk to %u x %u, to fit the limit of one image",
                    named->name, grid.tile_size[0], grid.tile_size[1]);
    return grid;
}

typedef struct joining {
    const image_set *set;
    job *work;
    bool is_filled[UDIM_COUNT]; /* By place in the grid, from the top left. */
    double means[UDIM_COUNT][4];
} joining;

static uint8_t *row_of_place(const job *work, size_t place, size_t y)
{
    const tile_grid *grid = &work->grid;
    return picture_row(&work->made, place / grid->count[0] * grid->tile_size[1] + y) +
           place % grid->count[0] * grid->tile_size[0] * picture_texel_bytes(&work->made);
}

/* Gives a tile the grid's size and the whole picture's type. */
static bool conform(picture *tile, const job *work)
{
    const uint32_t *size = work->grid.tile_size;
    if (work->made.is_float && !picture_to_linear(tile, work->recipe.space == IMAGE_SRGB))
        return false;
    while (tile->width > 2 * size[0] && tile->height > 2 * size[1])
        if (!picture_resize(tile, tile->width / 2, tile->height / 2))
            return false;
    return picture_resize(tile, size[0], size[1]);
}

static scb_status make_tile(void *context, uint64_t place, uint64_t end, scb_error *err)
{
    (void)end;
    joining *all = context;
    const tile_grid *grid = &all->work->grid;
    uint32_t u = grid->first[0] + (uint32_t)place % grid->count[0];
    uint32_t v = grid->first[1] + grid->count[1] - 1 - (uint32_t)place / grid->count[0];
    recipe wanted;
    picture tile = {0};
    if (!recipe_of_tile(all->set, &all->work->recipe, u + UDIM_COLUMNS * v, &wanted))
        return SCB_OK;
    scb_status status = recipe_make(all->set, &wanted, &tile, err);
    if (status == SCB_OK && tile.texels && !conform(&tile, all->work))
        status = scb_fail_memory(err);
    if (status == SCB_OK && tile.texels) {
        for (size_t y = 0; y < tile.height; y++)
            memcpy(row_of_place(all->work, place, y), picture_row(&tile, y),
                   tile.width * picture_texel_bytes(&tile));
        all->is_filled[place] = true;
        status = scb_mean_texel(picture_format(&tile, wanted.space), tile.width, tile.height,
                                tile.texels, all->means[place], err);
    }
    free(tile.texels);
    return status;
}

/* A gap gets the mean of the tiles, which shows least where filtering reaches into it. */
static void fill_gaps(const joining *all, size_t place_count, size_t filled_count)
{
    const job *work = all->work;
    float mean[4] = {0};
    uint8_t bytes[4];
    for (size_t k = 0; k < 4; k++) {
        double sum = 0;
        for (size_t place = 0; place < place_count; place++)
            sum += all->means[place][k];
        mean[k] = (float)(sum / (double)filled_count);
        bool is_srgb = work->recipe.space == IMAGE_SRGB && k < 3;
        bytes[k] = (uint8_t)lrint(255 * fmin(is_srgb ? scb_linear_to_srgb(mean[k]) : mean[k], 1));
    }
    size_t size = picture_texel_bytes(&work->made);
    for (size_t place = 0; place < place_count; place++)
        for (size_t y = 0; !all->is_filled[place] && y < work->grid.tile_size[1]; y++) {
            uint8_t *row = row_of_place(work, place, y);
            for (size_t x = 0; x < work->grid.tile_size[0]; x++)
                memcpy(row + x * size, work->made.is_float ? (const void *)mean : bytes, size);
        }
}

scb_status tiles_make(const image_set *set, job *work, scb_error *err)
{
    const tile_grid *grid = &work->grid;
    const source *whole = source_at(set, work->recipe.sources[PART_MAIN]);
    work->made = (picture){.width = grid->count[0] * grid->tile_size[0],
                           .height = grid->count[1] * grid->tile_size[1],
                           .is_float = whole && whole->header.is_float};
    if (!picture_allocate(&work->made))
        return scb_fail_memory(err);
    joining all = {.set = set, .work = work};
    size_t place_count = (size_t)grid->count[0] * grid->count[1], filled_count = 0;
    SCB_TRY(
        scb_parallel_for(make_tile, &all, place_count, 1, set->context->options.thread_count, err));
    for (size_t place = 0; place < place_count; place++)
        filled_count += all.is_filled[place];
    if (filled_count > 0) {
        fill_gaps(&all, place_count, filled_count);
    } else {
        free(work->made.texels);
        work->made.texels = NULL;
    }
    return SCB_OK;
}

void tiles_place(const tile_grid *grid, scb_texture *texture)
{
    if (grid->count[0] == 0)
        return;
    /* Our v runs down from 1 at the foot of row 0, so the top of row r is at -r. */
    texture->transform[0][2] -= (float)grid->first[0];
    texture->transform[1][2] += (float)(grid->first[1] + grid->count[1] - 1);
    for (int k = 0; k < 2; k++) {
        texture->wrap[k] = SCB_WRAP_CLAMP;
        for (int i = 0; i < 3; i++)
            texture->transform[k][i] /= (float)grid->count[k];
    }
}
