/* KHR_materials_variants. glTF maps each primitive, and a scene replaces whole materials, so where
 * primitives of one material vary differently, each way gets a twin of the material. */
#include "import/gltf/gltf.h"

#include <stdlib.h>

typedef struct planner {
    gltf_reader *reader;
    uint32_t variant_count;
    bool *is_taken;              /* For each material, whether some way of varying has it. */
    SCB_ARRAY(gltf_mapping) way; /* Of one primitive. */
    scb_dict ways;               /* From such a list to an index of `material_ids`. */
} planner;

static int compare_mappings(const void *first, const void *second)
{
    const gltf_mapping *a = first, *b = second;
    if (a->variant != b->variant)
        return a->variant < b->variant ? -1 : 1;
    return (a->replacement > b->replacement) - (a->replacement < b->replacement);
}

/* Leaves out the mappings that change nothing. */
static scb_status read_way(planner *p, const gltf_primitive *primitive)
{
    gltf_item extension = gltf_extension(primitive->item, GLTF_VARIANTS);
    p->way.count = 0;
    for (uint32_t i = 0; i < gltf_length(extension, "mappings"); i++) {
        gltf_item item = gltf_element(extension, "mappings", i);
        gltf_mapping mapping = {.material = primitive->material};
        SCB_TRY(gltf_required_index(p->reader, item, "material", &mapping.replacement));
        for (uint32_t k = 0; k < gltf_length(item, "variants"); k++) {
            const gltf_json *index = gltf_element(item, "variants", k).json;
            if (!gltf_is(index, GLTF_JSON_NUMBER) ||
                !(index->number >= 0 && index->number < p->variant_count))
                return gltf_fail(p->reader, item, "a mapping's variant is not one of the file's %u",
                                 p->variant_count);
            mapping.variant = (uint32_t)index->number;
            if (mapping.replacement != mapping.material && !SCB_PUSH(&p->way, mapping))
                return scb_fail_memory(p->reader->err);
        }
    }
    if (p->way.count > 1)
        qsort(p->way.items, p->way.count, sizeof *p->way.items, compare_mappings);
    return SCB_OK;
}

static scb_status add_way(planner *p, uint32_t material, uint32_t *out)
{
    gltf_reader *reader = p->reader;
    bool needs_twin = material == SCB_NONE || p->is_taken[material];
    *out =
        needs_twin ? gltf_count(reader, GLTF_MATERIALS) + (uint32_t)reader->twins.count : material;
    if (!needs_twin)
        p->is_taken[material] = true;
    bool has_memory =
        (!needs_twin || SCB_PUSH(&reader->twins, material)) &&
        scb_dict_set(&p->ways, p->way.items, p->way.count * sizeof *p->way.items, *out);
    for (size_t i = 0; has_memory && i < p->way.count; i++) {
        gltf_mapping mapping = p->way.items[i];
        mapping.material = *out;
        if (i == 0 || mapping.variant != p->way.items[i - 1].variant)
            has_memory = SCB_PUSH(&reader->mappings, mapping);
    }
    return has_memory ? SCB_OK : scb_fail_memory(reader->err);
}

/* Primitives that never vary keep their material, so they go first. */
static scb_status take_unvaried(planner *p, gltf_primitive *primitive)
{
    if (p->way.count == 0 && primitive->material != SCB_NONE)
        p->is_taken[primitive->material] = true;
    return SCB_OK;
}

static scb_status place_varied(planner *p, gltf_primitive *primitive)
{
    if (p->way.count == 0)
        return SCB_OK;
    uint32_t index = scb_dict_get(&p->ways, p->way.items, p->way.count * sizeof *p->way.items);
    if (index == SCB_NONE)
        SCB_TRY(add_way(p, primitive->material, &index));
    primitive->material = index;
    return SCB_OK;
}

static scb_status for_each_primitive(planner *p, scb_status (*visit)(planner *, gltf_primitive *))
{
    for (uint32_t i = 0; i < gltf_count(p->reader, GLTF_MESHES); i++) {
        const gltf_mesh *mesh = &p->reader->meshes[i];
        for (uint32_t k = 0; k < mesh->primitive_count; k++) {
            SCB_TRY(read_way(p, &mesh->primitives[k]));
            SCB_TRY(visit(p, &mesh->primitives[k]));
        }
    }
    return SCB_OK;
}

scb_status gltf_plan_variants(gltf_reader *reader)
{
    planner p = {.reader = reader,
                 .variant_count =
                     gltf_length(gltf_extension(reader->root, GLTF_VARIANTS), "variants")};
    if (p.variant_count == 0)
        return SCB_OK;
    p.is_taken = gltf_keep_zeroed(reader, gltf_count(reader, GLTF_MATERIALS), sizeof(bool));
    if (!p.is_taken)
        return scb_fail_memory(reader->err);
    scb_status status = for_each_primitive(&p, take_unvaried);
    if (status == SCB_OK)
        status = for_each_primitive(&p, place_varied);
    free(p.way.items);
    scb_dict_free(&p.ways);
    return status;
}

scb_status gltf_add_variants(gltf_reader *reader)
{
    gltf_item extension = gltf_extension(reader->root, GLTF_VARIANTS);
    const gltf_mapping *mappings = reader->mappings.items;
    size_t count = reader->mappings.count, next = 0;
    scb_replacement *rows = gltf_keep_zeroed(reader, count, sizeof *rows);
    if (!rows)
        return scb_fail_memory(reader->err);
    if (count > 1)
        qsort(reader->mappings.items, count, sizeof *mappings, compare_mappings);
    for (uint32_t variant = 0; variant < gltf_length(extension, "variants"); variant++) {
        uint32_t row_count = 0, id;
        for (; next < count && mappings[next].variant == variant; next++)
            rows[row_count++] = (scb_replacement){reader->material_ids[mappings[next].material],
                                                  reader->material_ids[mappings[next].replacement]};
        gltf_item item = gltf_element(extension, "variants", variant);
        SCB_TRY(scb_builder_add_variant(reader->context->builder, gltf_string(item, "name", NULL),
                                        rows, row_count, &id, reader->err));
        SCB_TRY(gltf_keep_extras(reader, item, SCB_TABLE_VARIANTS, id));
    }
    return SCB_OK;
}
