/* What the writers of nodes share. Each pushes its node on the stack of children. */
#ifndef SCB_EXPORT_GLB_NODE_H
#define SCB_EXPORT_GLB_NODE_H

#include "base/trs.h"
#include "export/glb/rig.h"

#define GLB_MAX_NODES 0x1p24

/* A node in the making. Its children and further members lie on the writer's two stacks. */
typedef struct glb_node {
    uint32_t name;
    scb_affine transform;
    uint32_t mesh;
    uint32_t deformer; /* Of the mesh, or SCB_NONE. */
    size_t first_child;
    size_t first_member;
    const scb_instance *instance; /* Or NULL. */
} glb_node;

/* node.c */

/* `outer`, unless NULL, is applied after `transform`. */
glb_node glb_start_node(const glb_writer *glb, uint32_t name, scb_affine transform,
                        const scb_affine *outer);
/* With an `inner` transform, the contents go into a node of their own, just before this one. */
scb_status glb_push_nodes(glb_writer *glb, glb_node made, const scb_trs *outer,
                          const scb_trs *inner);
/* Shear takes two nodes. */
scb_status glb_add_node(glb_writer *glb, glb_node made);
/* For a camera or light. */
scb_status glb_add_aimed_node(glb_writer *glb, glb_node made);
void glb_pop_children(glb_writer *glb, export_text *json, const char *key, size_t first);
bool glb_has_extras(const export_job *job, const scb_instance *instance);

/* rig_nodes.c */

scb_status glb_add_rig_node(glb_writer *glb, uint32_t id, glb_node made);
/* A node that only moves as the rig node does. */
scb_status glb_add_moving_node(glb_writer *glb, uint32_t id, glb_node made);

/* item_nodes.c */

/* Shares out the cameras and lights of the scene that is to be written. */
void glb_plan_items(glb_writer *glb);
/* For an instance that places nothing. The importer makes one of each camera's or light's node, so
 * it takes the next of `items` (or NULL) that has the same place. */
scb_status glb_add_empty_node(glb_writer *glb, glb_node made, glb_items *items);
/* These give a node to each item that is left. */
scb_status glb_add_items(glb_writer *glb, glb_items *items, const scb_affine *outer);
scb_status glb_add_root_items(glb_writer *glb, const scb_affine *to_gltf);

#endif
