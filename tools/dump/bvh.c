/* Statistics of the BVH. */
#include "records/bvh.h"
#include "dump/dump.h"

#include <math.h>

typedef struct statistics {
    uint64_t size_bytes;
    uint64_t single_count;
    uint64_t pair_count;
    uint64_t link_count;
    uint32_t most_levels;
    uint32_t most_stack;
} statistics;

/* Expected steps of a ray that crosses a tree's bounds, if nothing stops it. */
typedef struct steps {
    double nodes;
    double leaves;
} steps;

static double half_area(const double sides[3])
{
    return sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
}

static steps estimate_steps(const scb_bvh_tree *tree, const scb_bvh_node *nodes)
{
    double whole[3];
    for (int axis = 0; axis < 3; axis++)
        whole[axis] = (double)tree->bounds_max[axis] - tree->bounds_min[axis];
    steps sum = {1, 0};
    for (uint32_t i = 0; half_area(whole) > 0 && i < tree->node_count; i++) {
        const scb_bvh_node *node = &nodes[tree->first_node + i];
        double cell = ldexp(1, (int)(node->frame[0] & 255) - 127);
        for (size_t slot = 0; slot < SCB_BVH_WIDTH; slot++) {
            double sides[3];
            for (int axis = 0; axis < 3; axis++) {
                int cells = node->planes[axis][2 * slot + 1] - node->planes[axis][2 * slot];
                sides[axis] = cell * cells < whole[axis] ? cell * cells : whole[axis];
            }
            double chance = half_area(sides) / half_area(whole);
            sum.nodes += node->frame[1] >> slot & 1 ? chance : 0;
            sum.leaves += node->frame[2] >> slot & 1 ? chance : 0;
        }
    }
    return sum;
}

static statistics gather(const scb_scene *scene)
{
    statistics found = {0};
    uint64_t count;
    for (uint32_t table = SCB_TABLE_BVH_ROOTS; table <= SCB_TABLE_BVH_LEAVES; table++) {
        scb_get_table(scene, table, &count);
        found.size_bytes += count * scb_table_stride(table);
    }
    const scb_bvh_tree *trees = scb_get_table(scene, SCB_TABLE_BVH_TREES, &count);
    for (uint64_t i = 0; i < count; i++) {
        if (trees[i].level_count > found.most_levels)
            found.most_levels = trees[i].level_count;
        if (trees[i].stack_size > found.most_stack)
            found.most_stack = trees[i].stack_size;
    }
    const scb_bvh_leaf *leaves = scb_get_table(scene, SCB_TABLE_BVH_LEAVES, &count);
    for (uint64_t i = 0; i < count; i++) {
        if (leaves[i].info == SCB_INSTANCE_LEAF)
            found.link_count++;
        else if (SCB_LEAF_DELTA(leaves[i].info))
            found.pair_count++;
        else
            found.single_count++;
    }
    return found;
}

static json_t *rounded(double value)
{
    value = round(value * 100) / 100;
    return table_scalar_json(SCB_TYPE_F64, (const char *)&value);
}

static json_t *rows_in(const scb_scene *scene, uint32_t table)
{
    uint64_t count;
    scb_get_table(scene, table, &count);
    return dump_count(count);
}

json_t *dump_bvh(const dump_file *file)
{
    const scb_scene *scene = file->scene;
    statistics found = gather(scene);
    uint64_t tree_count;
    uint64_t node_count;
    const scb_bvh_tree *trees = scb_get_table(scene, SCB_TABLE_BVH_TREES, &tree_count);
    const scb_bvh_node *nodes = scb_get_table(scene, SCB_TABLE_BVH_NODES, &node_count);
    const scb_bvh_roots *roots = scb_get_table(scene, SCB_TABLE_BVH_ROOTS, NULL);
    uint32_t root = roots[file->scene_index].fixed_tree;
    steps expected = nodes && root != SCB_NONE ? estimate_steps(&trees[root], nodes) : (steps){0};
    uint64_t leaf_count = found.single_count + found.pair_count + found.link_count;
    double children = (double)(node_count + leaf_count - tree_count);

    json_t *report = json_object();
    report = dump_set(report, "bytes", dump_count(found.size_bytes));
    report = dump_set(report, "trees", dump_count(tree_count));
    report = dump_set(report, "nodes", dump_count(node_count));
    report = dump_set(report, "leaves", dump_count(leaf_count));
    report = dump_set(report, "single_leaves", dump_count(found.single_count));
    report = dump_set(report, "pair_leaves", dump_count(found.pair_count));
    report = dump_set(report, "links", dump_count(found.link_count));
    report = dump_set(report, "parts", rows_in(scene, SCB_TABLE_BVH_PARTS));
    report = dump_set(report, "baked_vertices", rows_in(scene, SCB_TABLE_BVH_POSITIONS));
    report =
        dump_set(report, "children_a_node", rounded(nodes ? children / (double)node_count : 0));
    report = dump_set(report, "levels", dump_count(found.most_levels));
    report = dump_set(report, "stack_size", dump_count(found.most_stack));
    report = dump_set(report, "expected_nodes", rounded(expected.nodes));
    return dump_set(report, "expected_leaves", rounded(expected.leaves));
}
