#include "bvh/build/collapse.h"

#include "base/array.h"
#include "bvh/build/parallel.h"

#include <math.h>

/* A node's decisions have three bits for each budget of 2 to 8 slots: how many go to its left
 * child, or 0 to make do with one slot less. */
static uint32_t decision_shift(uint32_t slots)
{
    return 3 * (slots - 2);
}

enum { HAS_NODE = 1, HAS_LEAF = 2, PARALLEL_DEPTH = 10, MIN_PARALLEL_REFS = 1 << 15 };

/* For each budget of slots: the least area of wide nodes in a subtree, and what the slots hold. */
typedef struct offer {
    float areas[SCB_BVH_WIDTH + 1];
    uint8_t kinds[SCB_BVH_WIDTH + 1];
    uint32_t max_slots; /* More would be of no use. */
} offer;

static uint32_t combine(const offer sides[2], float own_area, offer *out)
{
    uint32_t decisions = 0;
    uint32_t max_slots = sides[0].max_slots + sides[1].max_slots;
    if (max_slots > SCB_BVH_WIDTH)
        max_slots = SCB_BVH_WIDTH;
    for (uint32_t slots = 2; slots <= max_slots; slots++) {
        uint32_t first = slots > sides[1].max_slots ? slots - sides[1].max_slots : 1;
        uint32_t last = slots - 1 < sides[0].max_slots ? slots - 1 : sides[0].max_slots;
        uint32_t best = first;
        float least = INFINITY;
        for (uint32_t left = first; left <= last; left++) {
            float area = sides[0].areas[left] + sides[1].areas[slots - left];
            best = area < least ? left : best;
            least = area < least ? area : least;
        }
        out->areas[slots] = least;
        out->kinds[slots] = sides[0].kinds[best] | sides[1].kinds[slots - best];
        if (slots > SCB_BVH_MIXED_WIDTH && out->kinds[slots] == (HAS_NODE | HAS_LEAF))
            out->areas[slots] = out->areas[slots - 1];
        else
            decisions |= best << decision_shift(slots);
    }
    out->areas[1] = own_area + out->areas[max_slots];
    out->kinds[1] = HAS_NODE;
    out->max_slots = max_slots < SCB_BVH_WIDTH ? max_slots : SCB_BVH_WIDTH - 1;
    for (uint32_t slots = 2; slots < max_slots; slots++) {
        if (out->areas[slots - 1] < out->areas[slots]) {
            out->areas[slots] = out->areas[slots - 1];
            out->kinds[slots] = out->kinds[slots - 1];
            decisions &= ~(7U << decision_shift(slots));
        }
    }
    return decisions;
}

/* The two subtrees of a binary node. */
typedef struct branches {
    const scb_binary_tree *tree;
    uint32_t *decisions;
    uint32_t parent;
    uint32_t depth;
    offer *offers;
} branches;

static scb_range_fn plan_branches;

static void plan_subtree(const scb_binary_tree *tree, uint32_t node, uint32_t depth,
                         uint32_t *decisions, offer *out)
{
    if (!scb_is_inner(tree, node)) {
        out->areas[1] = 0;
        out->kinds[1] = HAS_LEAF;
        out->max_slots = 1;
        return;
    }
    offer sides[2];
    bool is_parallel = depth < PARALLEL_DEPTH && tree->ref_count >= MIN_PARALLEL_REFS;
    scb_for_blocks(2, is_parallel ? 1 : 2, plan_branches,
                   &(branches){tree, decisions, node, depth + 1, sides});
    /* The floor makes each node cost something, so that flat or tiny trees fill theirs too. */
    float area = scb_area(scb_box_of(&tree->boxes[node])) + 0x1p-120F;
    decisions[node - tree->capacity] = combine(sides, area, out);
}

static void plan_branches(void *context, uint32_t begin, uint32_t end)
{
    const branches *below = context;
    for (uint32_t side = begin; side < end; side++)
        plan_subtree(below->tree, scb_child(below->tree, below->parent, (int)side), below->depth,
                     below->decisions, &below->offers[side]);
}

uint32_t *scb_plan_collapse(const scb_binary_tree *tree)
{
    uint32_t *decisions = scb_allocate(tree->capacity, sizeof *decisions);
    offer unused;
    if (decisions)
        plan_subtree(tree, tree->root, 0, decisions, &unused);
    return decisions;
}

static uint32_t gather(const scb_binary_tree *tree, const uint32_t *decisions, uint32_t node,
                       uint32_t slots, uint32_t *children)
{
    for (; slots > 1 && scb_is_inner(tree, node); slots--) {
        uint32_t left = decisions[node - tree->capacity] >> decision_shift(slots) & 7;
        if (left) {
            uint32_t count = gather(tree, decisions, scb_child(tree, node, 0), left, children);
            return count + gather(tree, decisions, scb_child(tree, node, 1), slots - left,
                                  children + count);
        }
    }
    *children = node;
    return 1;
}

/* How far each child lies in the direction that each slot stands for. */
static void score_slots(const scb_binary_tree *tree, const uint32_t *children, uint32_t count,
                        float scores[][SCB_BVH_WIDTH])
{
    scb_vec centres[SCB_BVH_WIDTH];
    scb_vec mean = scb_splat(0);
    for (uint32_t i = 0; i < count; i++) {
        centres[i] = scb_centre(scb_box_of(&tree->boxes[children[i]]));
        mean += centres[i] / (float)count;
    }
    for (uint32_t i = 0; i < count; i++) {
        scb_vec away = centres[i] - mean;
        for (uint32_t slot = 0; slot < SCB_BVH_WIDTH; slot++)
            scores[i][slot] = (slot & 1 ? away[0] : -away[0]) + (slot & 2 ? away[1] : -away[1]) +
                              (slot & 4 ? away[2] : -away[2]);
    }
}

/* Gives the first `count` children the slots that suit them, by swapping while that helps; the
 * others take what is left. */
static void assign_slots(const scb_binary_tree *tree, const uint32_t *children, uint32_t count,
                         uint32_t slot_count, uint32_t slots[SCB_BVH_WIDTH])
{
    enum { MAX_PASSES = 8 };
    float scores[SCB_BVH_WIDTH][SCB_BVH_WIDTH] = {{0}};
    score_slots(tree, children, count, scores);
    bool improved = true;
    for (int pass = 0; improved && pass < MAX_PASSES; pass++) {
        improved = false;
        for (uint32_t i = 0; i < count; i++) {
            for (uint32_t j = i + 1; j < slot_count; j++) {
                uint32_t a = slots[i];
                uint32_t b = slots[j];
                bool swap = scores[i][b] + scores[j][a] > scores[i][a] + scores[j][b];
                slots[i] = swap ? b : a;
                slots[j] = swap ? a : b;
                improved |= swap;
            }
        }
    }
}

void scb_choose_children(const scb_binary_tree *tree, const uint32_t *decisions, uint32_t node,
                         scb_wide_children *out)
{
    uint32_t found[SCB_BVH_WIDTH];
    uint32_t count = gather(tree, decisions, node, SCB_BVH_WIDTH, found);
    /* A ray tests all of a node's primitives at once, so only nodes and instances need an order. */
    uint32_t children[SCB_BVH_WIDTH] = {0};
    uint32_t ordered_count = 0;
    uint32_t unordered_start = count;
    uint32_t kinds = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool inner = scb_is_inner(tree, found[i]);
        kinds |= inner ? HAS_NODE : HAS_LEAF;
        bool ordered = inner || scb_is_instance_ref(&tree->boxes[found[i]]);
        children[ordered ? ordered_count++ : --unordered_start] = found[i];
    }
    uint32_t slots[SCB_BVH_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (ordered_count > 1)
        assign_slots(tree, children, ordered_count,
                     kinds == (HAS_NODE | HAS_LEAF) ? SCB_BVH_MIXED_WIDTH : SCB_BVH_WIDTH, slots);
    *out = (scb_wide_children){0};
    for (uint32_t i = 0; i < count; i++) {
        out->by_slot[slots[i]] = children[i];
        if (scb_is_inner(tree, children[i]))
            out->node_slots |= 1U << slots[i];
        else
            out->leaf_slots |= 1U << slots[i];
    }
}
