/* Finds how far a mesh's corners reach in a direction, without visiting most of them. */
#ifndef SCB_BUILDER_VERTEX_TREE_H
#define SCB_BUILDER_VERTEX_TREE_H

#include "base/affine.h"

typedef struct scb_vertex_tree scb_vertex_tree;

/* Holds the used, finite positions, of which there must be one. Release it with free(). NULL if
 * memory ran out. */
scb_vertex_tree *scb_make_vertex_tree(const float *positions, const uint8_t *used, uint32_t count);

/* The greater of `best` and the corners' dot products with `direction`. Adds its work to *steps. */
double scb_vertex_tree_reach(const scb_vertex_tree *tree, const double direction[3], double best,
                             uint64_t *steps);

#endif
