#include "bvh/layout/leaf.h"

#include "bvh/build/refs.h"

scb_bvh_leaf scb_encode_instance_leaf(const scb_tree_instance *instance)
{
    return (scb_bvh_leaf){.words = {[SCB_INSTANCE_LEAF_TRANSFORM] = instance->transform,
                                    [SCB_INSTANCE_LEAF_TREE] = instance->tree,
                                    [SCB_INSTANCE_LEAF_PLACEMENT] = instance->placement,
                                    [SCB_INSTANCE_LEAF_MASK] = instance->mask},
                          .info = SCB_INSTANCE_LEAF};
}

scb_bvh_leaf scb_encode_triangle_leaf(const scb_triangle_leaf *triangles)
{
    const uint32_t *vertices = triangles->vertices;
    const scb_pairing *pairing = &triangles->pairing;
    uint32_t info =
        SCB_LEAF_INFO(pairing->turns[0], pairing->turns[1], pairing->delta, triangles->part);
    return (scb_bvh_leaf){.words = {vertices[0], vertices[1], vertices[2], vertices[3]},
                          .triangle = triangles->triangle,
                          .info = info | (triangles->is_cutout ? SCB_LEAF_CUTOUT : 0)};
}

scb_bvh_leaf scb_encode_round_leaf(const scb_round_leaf *round)
{
    const uint32_t *ids = round->primitives;
    uint32_t kind = round->mesh_kind == SCB_MESH_SPHERES ? SCB_SPHERE_LEAF : SCB_SEGMENT_LEAF;
    return (scb_bvh_leaf){.words = {ids[0], ids[1], ids[2], ids[3]},
                          .triangle = round->mesh,
                          .info = kind | SCB_LEAF_INFO(0, 0, 0, round->part) |
                                  (round->is_cutout ? SCB_LEAF_CUTOUT : 0) |
                                  (round->has_one_radius ? SCB_LEAF_ONE_RADIUS : 0)};
}

static bool has_cutout(const scb_material *materials, const scb_source *source, uint32_t primitive)
{
    return source->all_cutout ||
           scb_is_cutout(materials,
                         scb_group_material(source->groups, source->group_count, primitive));
}

static scb_bvh_leaf make_round_leaf(const scb_primitives *primitives, uint32_t first_part,
                                    uint32_t index, uint32_t label)
{
    const scb_source *source = &primitives->sources.items[scb_label_source(label)];
    scb_round_leaf leaf = {.mesh = source->mesh,
                           .mesh_kind = SCB_MESH_KIND(source->tables->meshes.items[source->mesh]),
                           .part = first_part + scb_label_source(label),
                           .has_one_radius = source->has_one_radius};
    scb_get_round_ids(source, index, scb_label_code(label), leaf.primitives);
    for (int i = 0; primitives->materials && i < SCB_SPHERES_PER_LEAF; i++)
        leaf.is_cutout |= has_cutout(primitives->materials, source, leaf.primitives[i]);
    return scb_encode_round_leaf(&leaf);
}

scb_bvh_leaf scb_make_leaf(const scb_primitives *primitives, uint32_t first_part, uint32_t index,
                           uint32_t label)
{
    if (label == SCB_INSTANCE_LABEL)
        return scb_encode_instance_leaf(&primitives->instances.items[index]);
    const scb_source *source = &primitives->sources.items[scb_label_source(label)];
    if (!source->triangles)
        return make_round_leaf(primitives, first_part, index, label);
    scb_triangle_leaf leaf = {.triangle = index,
                              .pairing = scb_pairing_of(scb_label_code(label)),
                              .part = first_part + scb_label_source(label)};
    scb_get_vertices(source, index, leaf.pairing, leaf.vertices);
    for (int corner = 0; corner < 4; corner++)
        leaf.vertices[corner] += source->first_vertex;
    const scb_material *materials = primitives->materials;
    leaf.is_cutout = materials && (has_cutout(materials, source, index) ||
                                   has_cutout(materials, source, index + leaf.pairing.delta));
    return scb_encode_triangle_leaf(&leaf);
}

void scb_prefetch_leaf(const scb_primitives *primitives, uint32_t index, uint32_t label)
{
    if (label == SCB_INSTANCE_LABEL)
        __builtin_prefetch(&primitives->instances.items[index]);
    else if (primitives->sources.items[scb_label_source(label)].triangles)
        __builtin_prefetch(primitives->sources.items[scb_label_source(label)].triangles[index] + 2);
}
