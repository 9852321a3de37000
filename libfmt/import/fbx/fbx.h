/* The FBX reader: from the graph of objects to the builder. */
#ifndef SCB_IMPORT_FBX_FBX_H
#define SCB_IMPORT_FBX_FBX_H

#include "import/fbx/objects.h"
#include "import/mesh.h"

typedef enum fbx_writer { FBX_BY_OTHER, FBX_BY_BLENDER, FBX_BY_MAX } fbx_writer;

/* How a node takes on its parent's scale. The values are the file's. */
typedef enum fbx_inheritance {
    FBX_SCALE_OWN_AXES = 0, /* RrSs */
    FBX_SCALE_WHOLE = 1,    /* RSrs: plain matrix products. */
    FBX_SKIP_SCALE = 2      /* Rrs: Maya's segment scale compensation. */
} fbx_inheritance;

/* The three properties that place a node. The rotation is Euler angles in degrees. */
typedef struct fbx_motion {
    double translation[3];
    double rotation[3];
    double scale[3];
} fbx_motion;

/* A node at one moment. */
typedef struct fbx_pose {
    scb_affine local;
    scb_affine world;
    double scale[3];           /* What its children count as its scale. */
    double inherited_scale[3]; /* The part of that which comes from its ancestors. */
} fbx_pose;

typedef struct fbx_node {
    fbx_object *model;
    uint32_t parent;      /* An earlier node; SCB_NONE in node 0, the root. */
    uint32_t first_child; /* The others follow it. */
    uint32_t child_count;
    uint32_t depth;
    fbx_inheritance inheritance;
    uint32_t rotation_order;
    fbx_motion motion;
    /* local = translation * before * rotation * between * scale * after */
    scb_affine before, between, after;
    scb_affine geometric; /* Places its mesh, but not its children. */
    fbx_pose pose;        /* As saved. */
    bool is_hidden;
    bool shows_something; /* It or a descendant is not hidden. */
    uint32_t list;        /* Or SCB_NONE. */
} fbx_node;

/* What the file has and a mesh cannot hold. */
typedef enum fbx_loss {
    FBX_LOST_LAYER,
    FBX_LOST_SMOOTHING,
    FBX_LOST_SUBDIVISION,
    FBX_LOST_HOLE,
    FBX_LOST_CACHE,
    FBX_LOST_DEFORMER,
    FBX_LOST_FACE,
    FBX_LOSS_COUNT
} fbx_loss;

typedef struct fbx_mesh {
    const fbx_object *object;
    uint32_t first_node;
    workspace space;
    scb_mesh_input input; /* Its groups have slots: places among a model's materials. */
    uint32_t source_vertex_count;
    const uint32_t *vertex_sources;
    uint64_t losses[FBX_LOSS_COUNT];
    uint32_t id; /* Of the first mesh made from it, or SCB_NONE. */
} fbx_mesh;

typedef struct fbx_reader {
    fbx_graph graph;
    import_context *context;
    const import_file *file;
    fbx_writer writer;
    bool has_principled_materials; /* Blender's, from 2.8. */
    double metres_per_unit;
    double up[3];
    SCB_ARRAY(fbx_node) nodes;
    SCB_ARRAY(fbx_mesh) meshes;
    scb_dict dressed_meshes; /* From a mesh's row and its materials to the builder's id. */
    scb_dict videos;         /* From a file name to an object that embeds it. */
    uint64_t work_left;
} fbx_reader;

/* Sharing lets a few bytes ask for much work. A unit is about one vertex or link. */
scb_status fbx_charge(fbx_reader *r, uint64_t work);

scb_status fbx_read_nodes(fbx_reader *r);
/* `parent` is the parent's pose at the same moment. */
fbx_pose fbx_pose_node(const fbx_node *node, const fbx_motion *motion, const fbx_pose *parent);
/* `order` is a RotationOrder. */
scb_affine fbx_rotation(const double degrees[3], uint32_t order);

/* Sets the row of each material that a mesh uses to the builder's id. */
scb_status fbx_add_materials(fbx_reader *r);
/* Links the textures that version 6 gives to faces to the materials of those faces. */
scb_status fbx_link_face_textures(fbx_reader *r);

/* Makes the meshes that nodes use, in parallel. */
scb_status fbx_read_meshes(fbx_reader *r);
/* The builder's mesh with a model's materials, or SCB_NONE if it has no triangle. */
scb_status fbx_dress_mesh(fbx_reader *r, const fbx_object *model, fbx_mesh *mesh, uint32_t *out_id);
/* Applies blend shapes and skin, as they were saved. */
scb_status fbx_deform_mesh(fbx_reader *r, fbx_mesh *mesh);

/* Adds a node's cameras and lights to its parent's list. */
scb_status fbx_add_cameras_and_lights(fbx_reader *r, const fbx_node *node, uint32_t list);
scb_status fbx_add_scene(fbx_reader *r);

#endif
