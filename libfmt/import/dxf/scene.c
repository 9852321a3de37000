/* Blocks as lists. What a block's entities inherit from its insert cannot be an override on the
 * insert, which would cover them all. So a block has a list for each inheritance, of the same
 * meshes. */
#include "base/colour.h"
#include "import/dxf/dxf.h"

#include <stdio.h>

/* Arrays of inserts let a few bytes ask for any number of instances. */
enum { FREE_INSTANCES = 1 << 20, BYTES_PER_INSTANCE = 8, WHITE = 0xffffff };

/* Has no padding. */
typedef struct heritage {
    uint32_t block;
    uint32_t colour;
    uint32_t layer_colour;
    uint32_t is_layer_off;
} heritage;

typedef struct placer {
    dxf *d;
    scb_dict lists;                          /* By heritage. */
    scb_dict materials;                      /* By colour. */
    SCB_ARRAY(scb_instance_input) instances; /* A stack, for the lists in the making. */
    uint64_t instances_left;
} placer;

static scb_status find_material(placer *p, uint32_t colour, uint32_t *out)
{
    import_context *context = p->d->context;
    *out = scb_dict_get(&p->materials, &colour, sizeof colour);
    if (*out != SCB_NONE)
        return SCB_OK;
    scb_material material;
    scb_default_material(&material);
    material.flags = SCB_MATERIAL_DOUBLE_SIDED;
    material.metallic = 0;
    for (int i = 0; i < 3; i++)
        material.base_colour[i] = (float)scb_srgb_to_linear((colour >> (16 - 8 * i) & 255) / 255.0);
    material.base_colour[3] = 1 - (float)(colour >> 24) / 255;
    material.alpha_mode = colour >> 24 ? SCB_ALPHA_BLEND : SCB_ALPHA_OPAQUE;
    char name[16];
    snprintf(name, sizeof name, "#%06x", colour & WHITE);
    SCB_TRY(scb_builder_add_material(context->builder, name, &material, out, context->err));
    return scb_dict_set(&p->materials, &colour, sizeof colour, *out) ? SCB_OK
                                                                     : import_fail_memory(context);
}

static scb_status add_mesh(placer *p, dxf_part *part)
{
    import_context *context = p->d->context;
    polygon_mesh source = {
        .polygons = {part->corners.items, part->starts.items, (uint32_t)part->starts.count - 1},
        .vertex_count = (uint32_t)part->points.count,
        .position_type = SCB_FLOAT64,
        .positions.rows.data = part->points.items,
        .groups = part->groups.items,
        .group_count = part->key.inherits ? 0 : part->groups.count};
    bool all_triangles = true;
    for (size_t face = 0; face < part->starts.count; face++)
        all_triangles &= part->starts.items[face] == 3 * face;
    if (all_triangles)
        source.polygons.starts = NULL;
    for (scb_group *group = source.groups; group < source.groups + source.group_count; group++)
        SCB_TRY(find_material(p, group->material, &group->material));
    workspace space = {.context = context};
    scb_mesh_input mesh = {.name = p->d->layers.items[part->key.layer].name};
    scb_status status = mesh_from_polygons(&space, &source, &mesh);
    if (status == SCB_OK)
        status = scb_builder_add_mesh(context->builder, &mesh, &part->mesh, context->err);
    workspace_free(&space);
    return status;
}

static scb_status push_instance(placer *p, scb_instance_input instance, bool is_hidden)
{
    if (p->instances_left-- == 0)
        return import_fail_as(p->d->context, SCB_ERR_LIMIT, p->d->groups.file,
                              "the inserts expand past the limit of %d instances plus one for "
                              "every %d bytes",
                              FREE_INSTANCES, BYTES_PER_INSTANCE);
    instance.flags |= SCB_INPUT_MASK;
    instance.mask = is_hidden ? 0 : SCB_MASK_ALL;
    return SCB_PUSH(&p->instances, instance) ? SCB_OK : import_fail_memory(p->d->context);
}

static dxf_layer effective_layer(const placer *p, uint32_t layer, const heritage *from)
{
    dxf_layer own = p->d->layers.items[layer];
    if (layer != DXF_LAYER_0 || from->block == DXF_MODEL_SPACE)
        return own;
    return (dxf_layer){
        .name = own.name, .colour = from->layer_colour, .is_off = from->is_layer_off};
}

static scb_status place_part(placer *p, dxf_part *part, const heritage *from)
{
    if (part->mesh == SCB_NONE)
        SCB_TRY(add_mesh(p, part));
    dxf_layer layer = effective_layer(p, part->key.layer, from);
    scb_instance_input instance = {.name = layer.name, .target = part->mesh};
    if (part->key.inherits) {
        instance.flags = SCB_INPUT_MATERIAL;
        SCB_TRY(find_material(p, part->key.inherits == DXF_BY_BLOCK ? from->colour : layer.colour,
                              &instance.material));
    }
    return push_instance(p, instance, part->key.is_invisible || layer.is_off || layer.is_frozen);
}

static scb_status find_list(placer *p, heritage key, uint32_t depth, uint32_t *out);

/* A frozen layer hides the whole insert; one that is off, only what inherits the layer. */
static scb_status place_insert(placer *p, const dxf_insert *insert, const heritage *from,
                               uint32_t depth)
{
    const dxf_block *block = &p->d->blocks.items[insert->block];
    if (!block->is_defined) {
        import_warn(p->d->context, p->d->groups.file, "block '%s' is not defined", block->name);
        return SCB_OK;
    }
    dxf_layer layer = effective_layer(p, insert->layer, from);
    heritage passed = {insert->block, insert->look.colour, layer.colour, layer.is_off};
    if (passed.colour >= DXF_BY_BLOCK)
        passed.colour = passed.colour == DXF_BY_BLOCK ? from->colour : layer.colour;
    scb_instance_input instance = {.name = block->name, .flags = SCB_INSTANCE_OF_LIST};
    SCB_TRY(find_list(p, passed, depth + 1, &instance.target));
    for (uint32_t row = 0; row < insert->cell_counts[1]; row++)
        for (uint32_t column = 0; column < insert->cell_counts[0]; column++) {
            const double cell[3] = {column * insert->spacing[0], row * insert->spacing[1], 0};
            scb_affine map = scb_scaling(insert->scale[0], insert->scale[1], insert->scale[2]);
            for (int axis = 0; axis < 3; axis++)
                map.rows[axis][3] = cell[axis] - insert->scale[axis] * block->base[axis];
            map = scb_chain_affine(&insert->frame, &map);
            import_set_transform(&map, &instance);
            SCB_TRY(push_instance(p, instance, insert->look.is_invisible || layer.is_frozen));
        }
    return SCB_OK;
}

/* Pushes the instances of a block's entities. */
static scb_status place_contents(placer *p, const heritage *key, uint32_t depth)
{
    dxf_block *block = &p->d->blocks.items[key->block];
    if (block->is_being_placed)
        return import_fail(p->d->context, p->d->groups.file, "block '%s' holds itself",
                           block->name);
    if (depth >= SCB_MAX_HIERARCHY_DEPTH)
        return import_fail_as(p->d->context, SCB_ERR_LIMIT, p->d->groups.file,
                              "blocks nest deeper than the limit of %u", SCB_MAX_HIERARCHY_DEPTH);
    block->is_being_placed = true;
    for (size_t i = 0; i < block->parts.count; i++)
        SCB_TRY(place_part(p, &p->d->parts.items[block->parts.items[i]], key));
    for (size_t i = 0; i < block->inserts.count; i++)
        SCB_TRY(place_insert(p, &block->inserts.items[i], key, depth));
    block->is_being_placed = false;
    return SCB_OK;
}

static scb_status find_list(placer *p, heritage key, uint32_t depth, uint32_t *out)
{
    *out = scb_dict_get(&p->lists, &key, sizeof key);
    if (*out != SCB_NONE)
        return SCB_OK;
    size_t first = p->instances.count;
    SCB_TRY(place_contents(p, &key, depth));
    SCB_TRY(import_add_list(p->d->context, p->d->blocks.items[key.block].name,
                            p->instances.items + first, (uint32_t)(p->instances.count - first),
                            out));
    p->instances.count = first;
    return scb_dict_set(&p->lists, &key, sizeof key, *out) ? SCB_OK
                                                           : import_fail_memory(p->d->context);
}

scb_status dxf_add_scene(dxf *d)
{
    placer p = {.d = d,
                .instances_left = FREE_INSTANCES + d->groups.file->size / BYTES_PER_INSTANCE};
    heritage top = {.block = DXF_MODEL_SPACE, .colour = WHITE};
    scb_status status =
        SCB_RESERVE(&p.instances, 1) ? place_contents(&p, &top, 0) : import_fail_memory(d->context);
    if (status == SCB_OK)
        status = mesh_add_scene(d->context, d->groups.file, p.instances.items, p.instances.count);
    scb_dict_free(&p.lists);
    scb_dict_free(&p.materials);
    free(p.instances.items);
    return status;
}
