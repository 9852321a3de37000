/* Moving instances. An update stores the changes, and then builds the movable tree afresh: it
 * bounds each path, sorts the paths along a Morton curve, and splits that order from the top
 * (a linear BVH, after Lauterbach and others, 2009). */
#include "building/changes.cl"
#include "building/small_top_level.cl"
