/* Statistics of the BVH. */
#include "dump/dump.h"

#include <math.h>

static json_t *rounded(double value)
{
    value = round(value * 100) / 100;
    return table_scalar_json(SCB_TYPE_F64, (const char *)&value);
}

json_t *dump_bvh(const dump_file *file)
{
    /* The command reports any damage itself, after showing what is left. */
    scb_bvh_statistics found;
    scb_get_bvh_statistics(file->scene, file->scene_index, &found, NULL);
    /* Scripts read these keys, so they keep the names that they were released with. */
    json_t *report = json_object();
    report = dump_set(report, "bytes", dump_count(found.size_bytes));
    report = dump_set(report, "trees", dump_count(found.tree_count));
    report = dump_set(report, "nodes", dump_count(found.node_count));
    report = dump_set(report, "leaves", dump_count(found.leaf_count));
    report = dump_set(report, "single_leaves", dump_count(found.single_leaf_count));
    report = dump_set(report, "pair_leaves", dump_count(found.pair_leaf_count));
    report = dump_set(report, "links", dump_count(found.instance_leaf_count));
    report = dump_set(report, "parts", dump_count(found.part_count));
    report = dump_set(report, "baked_vertices", dump_count(found.baked_vertex_count));
    report = dump_set(report, "children_a_node", rounded(found.children_per_node));
    report = dump_set(report, "levels", dump_count(found.level_count));
    report = dump_set(report, "stack_size", dump_count(found.stack_size));
    report = dump_set(report, "expected_nodes", rounded(found.expected_nodes));
    return dump_set(report, "expected_leaves", rounded(found.expected_leaves));
}
