/* Material variants: adding them, and choosing one. */
#include "builder/state.h"

#include "base/sizes.h"

#include <stdio.h>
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

/* The variants from `first` on, and the name that is wanted among them. */
typedef struct choice {
    uint32_t first;
    const char *name;
} choice;

static scb_status fail_unknown(const scb_builder *builder, choice wanted, scb_error *err)
{
    char names[256] = "none";
    size_t length = 0;
    for (uint32_t i = wanted.first; i < SCB_COUNT_OF(builder, VARIANTS) && length < sizeof names;
         i++)
        length +=
            (size_t)snprintf(names + length, sizeof names - length, "%s\"%s\"", length ? ", " : "",
                             scb_stored_name(builder, builder->tables.variants.items[i].name));
    return scb_fail(err, SCB_ERR_ARGUMENT, "there is no variant \"%s\"; the scene has %s%s",
                    wanted.name, names, length < sizeof names ? "" : "...");
}

/* Fills in what each material becomes. Combined files may each have a variant of the name. */
static scb_status gather_replacements(const scb_builder *builder, choice wanted, uint32_t *becomes,
                                      scb_error *err)
{
    const scb_tables *tables = &builder->tables;
    for (uint32_t id = 0; id < tables->materials.count; id++)
        becomes[id] = id;
    bool is_found = false;
    uint64_t rows_left = tables->replacements.count;
    for (size_t id = wanted.first; id < tables->variants.count; id++) {
        const scb_variant *variant = &tables->variants.items[id];
        if (strcmp(scb_stored_name(builder, variant->name), wanted.name) != 0)
            continue;
        if (__builtin_sub_overflow(rows_left, variant->replacement_count, &rows_left))
            return scb_fail(err, SCB_ERR_UNSUPPORTED, "variants of one name share replacements");
        is_found = true;
        for (size_t i = 0; i < variant->replacement_count; i++) {
            scb_replacement row = tables->replacements.items[variant->first_replacement + i];
            becomes[row.material] = row.replacement;
        }
    }
    return is_found ? SCB_OK : fail_unknown(builder, wanted, err);
}

static void replace(scb_builder *builder, const uint32_t *becomes, uint32_t *material)
{
    /* It may be SCB_NONE, or a material that is yet to be added. */
    if (*material >= SCB_COUNT_OF(builder, MATERIALS))
        return;
    const scb_material *materials = builder->tables.materials.items;
    /* A BVH marks the leaves that can have holes. */
    if ((materials[*material].alpha_mode == SCB_ALPHA_MASK) !=
        (materials[becomes[*material]].alpha_mode == SCB_ALPHA_MASK))
        builder->options.flags |= SCB_BUILD_FRESH_BVH;
    *material = becomes[*material];
}

static void drop_variants(scb_tables *tables, uint32_t first)
{
    tables->variants.count = first;
    tables->replacements.count = 0;
    for (uint32_t id = 0; id < first; id++) {
        const scb_variant *kept = &tables->variants.items[id];
        tables->replacements.count = scb_larger(
            tables->replacements.count, (size_t)kept->first_replacement + kept->replacement_count);
    }
    size_t kept_count = 0;
    for (size_t i = 0; i < tables->extras.count; i++) {
        scb_extra extra = tables->extras.items[i];
        if (extra.table != SCB_TABLE_VARIANTS || extra.row < first)
            tables->extras.items[kept_count++] = extra;
    }
    tables->extras.count = kept_count;
}

scb_status scb_builder_choose_variant(scb_builder *builder, uint32_t first_variant,
                                      const char *name, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (!name)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the variant's name is NULL");
    scb_tables *tables = &builder->tables;
    uint32_t *becomes = scb_allocate(tables->materials.count, sizeof *becomes);
    if (!becomes)
        return scb_fail_memory(err);
    scb_status status = gather_replacements(builder, (choice){first_variant, name}, becomes, err);
    if (status == SCB_OK) {
        for (size_t i = 0; i < tables->groups.count; i++)
            replace(builder, becomes, &tables->groups.items[i].material);
        for (size_t i = 0; i < tables->instances.count; i++)
            replace(builder, becomes, &tables->instances.items[i].material);
        drop_variants(tables, first_variant);
    }
    free(becomes);
    return status;
}
