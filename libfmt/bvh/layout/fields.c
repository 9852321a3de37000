#include "bvh/layout/fields.h"

#include "records/bvh.h"

#define ASSERT_STRIDE(id, name, row, traits, minor, stride_bytes)                                  \
    _Static_assert(sizeof(row) == (stride_bytes), "SCB_EACH_TABLE has another stride");
SCB_EACH_TABLE(SCB_SKIP_TABLE, ASSERT_STRIDE)

#define RECORD scb_bvh_roots
static const scb_field_info bvh_roots[] = {
    {SCB_MEMBER(fixed_tree), SCB_IS_ROW(BVH_TREES), SCB_OR_NONE},
    {SCB_MEMBER(movable_tree), SCB_IS_ROW(BVH_TREES), SCB_OR_NONE},
    {0}};
#undef RECORD

#define RECORD scb_bvh_tree
static const scb_field_info bvh_trees[] = {
    {SCB_MEMBER(kind), SCB_IS_ENUM({"mesh", SCB_TREE_MESH, 0}, {"list", SCB_TREE_LIST, 0},
                                   {"movable", SCB_TREE_MOVABLE, 0})},
    {SCB_MEMBER(owner)},
    {SCB_MEMBER(first_node), SCB_IS_RANGE(BVH_NODES, node_count)},
    {SCB_MEMBER(node_count)},
    {SCB_MEMBER(first_leaf), SCB_IS_RANGE(BVH_LEAVES, leaf_count)},
    {SCB_MEMBER(leaf_count)},
    {SCB_MEMBER(level_count)},
    {SCB_MEMBER(stack_size)},
    {SCB_MEMBER(bounds_min)},
    {SCB_MEMBER(bounds_max)},
    {0}};
#undef RECORD

#define RECORD scb_bvh_span
static const scb_field_info bvh_spans[] = {{SCB_MEMBER(first_node), SCB_IS_START(BVH_NODES)},
                                           {SCB_MEMBER(next_child)},
                                           {SCB_MEMBER(next_leaf)},
                                           {0}};
#undef RECORD

#define RECORD scb_bvh_part
static const scb_field_info bvh_parts[] = {{SCB_MEMBER(placement)},
                                           {SCB_MEMBER(mask)},
                                           {SCB_MEMBER(mesh), SCB_IS_ROW(MESHES), SCB_OR_NONE},
                                           {0}};
#undef RECORD

#define RECORD scb_bvh_node
static const scb_field_info bvh_nodes[] = {
    {SCB_MEMBER(frame)}, {SCB_MEMBER(first)}, {SCB_MEMBER(planes)}, {0}};
#undef RECORD

#define RECORD scb_bvh_leaf
static const scb_field_info bvh_leaves[] = {
    {SCB_MEMBER(words)}, {SCB_MEMBER(triangle)}, {SCB_MEMBER(info)}, {0}};
#undef RECORD

const scb_field_info *scb_bvh_fields_of(uint32_t table)
{
#define FIELDS(id, name, ...) [SCB_TABLE_##id] = (name),
    static const scb_field_info *const fields[SCB_TABLE_COUNT] = {
        SCB_EACH_TABLE(SCB_SKIP_TABLE, FIELDS)};
    return table < SCB_TABLE_COUNT ? fields[table] : NULL;
}
