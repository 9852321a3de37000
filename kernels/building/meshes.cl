/* Changing a mesh. An update stores its vertices and refits its tree. To build the tree, the host
 * first has the triangles paired and bounded, and hands their boxes to the builder of motion.cl. */
#include "building/mesh_rows.cl"
#include "building/refit.cl"
