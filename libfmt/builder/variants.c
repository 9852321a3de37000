/* Material variants. */
#include "builder/state.h"

#include <stdlib.h>
#include <string.h>

static int compare_replacements(const void *first, const void *second)
{
    const scb_replacement *a = first, *b = second;
    return (a->material > b->material) - (a->material < b->material);
}

static scb_status add_variant(scb_builder *builder, const char *name,
                              const scb_replacement *replacements, uint32_t count, scb_error *err)
{
    if (count && !replacements)
        return scb_fail(err, SCB_ERR_ARGUMENT, "variant \"%s\" has a count but no replacements",
                        scb_name_or_empty(name));
    scb_variant variant = {0, SCB_COUNT_OF(builder, REPLACEMENTS), count};
    scb_replacement *rows = NULL;
    if (count) {
        SCB_TRY(scb_grow_table(builder, SCB_TABLE_REPLACEMENTS, count, &rows, err));
        memcpy(rows, replacements, count * sizeof *rows);
        qsort(rows, count, sizeof *rows, compare_replacements);
    }
    uint32_t material_count = SCB_COUNT_OF(builder, MATERIALS);
    for (uint32_t i = 0; i < count; i++) {
        if (rows[i].material >= material_count || rows[i].replacement >= material_count)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "variant \"%s\" replaces material %u with %u, but there are only %u",
                            scb_name_or_empty(name), rows[i].material, rows[i].replacement,
                            material_count);
        if (i > 0 && rows[i].material == rows[i - 1].material)
            return scb_fail(err, SCB_ERR_ARGUMENT, "variant \"%s\" replaces material %u twice",
                            scb_name_or_empty(name), rows[i].material);
    }
    SCB_TRY(scb_add_name(builder, name, &variant.name, err));
    return scb_store_row(builder, SCB_TABLE_VARIANTS, &variant, err);
}

scb_status scb_builder_add_variant(scb_builder *builder, const char *name,
                                   const scb_replacement *replacements, uint32_t count,
                                   uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_variant(builder, name, replacements, count, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_VARIANTS, out_id);
}
