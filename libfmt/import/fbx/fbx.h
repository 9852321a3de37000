/* The FBX reader: from the graph of objects to the builder. */
#ifndef SCB_IMPORT_FBX_FBX_H
#define SCB_IMPORT_FBX_FBX_H

#include "import/deformation.h"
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
    double cancelled_scale[3]; /* What `local` takes out of its parent's. */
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
    bool is_moved;        /* By a clip. */
    bool shows_something; /* It or a descendant is not hidden. */
    uint32_t list;        /* Or SCB_NONE. */
    uint32_t instance;
    /* Clips hold no shear, so a node whose inherit type would need it is two instances. */
    bool is_split;
    uint32_t outer_instance;
} fbx_node;

/* What the file has and a mesh cannot hold. */
typedef enum fbx_loss {
    FBX_LOST_LAYER,
    FBX_LOST_SMOOTHING,
    FBX_LOST_SUBDIVISION,
    FBX_LOST_HOLE,
    FBX_LOST_CACHE,
    FBX_LOST_DEFORMER,
    FBX_LOST_DOUBLE_TRANSFORM,
    FBX_LOST_FACE,
    FBX_LOST_POINT,
    FBX_LOSS_COUNT
} fbx_loss;

/* One shape of a blend channel. */
typedef struct fbx_target {
    const fbx_object *channel;
    const fbx_object *shape;
    size_t place, shape_count; /* Among the channel's shapes. */
    double percent;            /* The channel's, as saved. */
} fbx_target;

typedef struct fbx_mesh {
    const fbx_object *object;
    uint32_t first_node;
    deformable_mesh body; /* Its groups have slots: places among a model's materials. */
    uint64_t losses[FBX_LOSS_COUNT];
    SCB_ARRAY(uint32_t) ids; /* In the builder: one for each set of materials. */
    uint32_t instance;       /* Places it for its first node. */
    uint32_t *joints;        /* The node of each of the skin's. */
    SCB_ARRAY(fbx_target) targets;
    bool has_moving_shapes;
} fbx_mesh;

/* A node's transform, or else a mesh's weights, through one clip. */
typedef struct fbx_samples {
    const fbx_object *stack;
    uint32_t node, mesh;
    size_t width; /* Values at each time. */
    size_t count;
    double *times, *values;
} fbx_samples;

typedef struct fbx_reader {
    fbx_graph graph;
    import_context *context;
    const import_file *file;
    fbx_writer writer;
    bool has_principled_materials; /* Blender's, from 2.8. */
    bool is_by_maya;
    double metres_per_unit;
    double up[3];
    SCB_ARRAY(fbx_node) nodes;
    SCB_ARRAY(fbx_mesh) meshes;
    scb_dict dressed_meshes; /* From a mesh's row and its materials to the builder's id. */
    scb_dict videos;         /* From a file name to an object that embeds it. */
    double ticks_per_second;
    SCB_ARRAY(fbx_samples) samples; /* Clip after clip. */
    uint64_t work_left;
} fbx_reader;

/* Sharing lets a few bytes ask for much work. A unit is about one vertex or link. */
scb_status fbx_charge(fbx_reader *r, uint64_t work);
enum { FBX_WORK_PER_KEY = 8 };

scb_status fbx_read_nodes(fbx_reader *r);
/* `parent` is the parent's pose at the same moment. */
fbx_pose fbx_pose_node(const fbx_node *node, const fbx_motion *motion, const fbx_pose *parent);
/* `order` is a RotationOrder. */
scb_affine fbx_rotation(const double degrees[3], uint32_t order);
void fbx_euler_angles(const scb_affine *rotation, uint32_t order, double degrees[3]);
/* Moves a local transform's translation and cancelled scale from `inner` to `outer`. */
void fbx_split_transform(const double cancelled_scale[3], scb_affine *outer, scb_affine *inner);

/* Sets the row of each material that a mesh uses to the builder's id. */
scb_status fbx_add_materials(fbx_reader *r);
/* Links the textures that version 6 gives to faces to the materials of those faces. */
scb_status fbx_link_face_textures(fbx_reader *r);

/* Makes the meshes that nodes use, in parallel. */
scb_status fbx_read_meshes(fbx_reader *r);
/* Deforms them, and reports what they lose. */
scb_status fbx_finish_meshes(fbx_reader *r);
/* The builder's mesh with a model's materials, or SCB_NONE if it has no triangle. */
scb_status fbx_dress_mesh(fbx_reader *r, const fbx_object *model, fbx_mesh *mesh, uint32_t *out_id);
/* Applies blend shapes and skin, as they were saved. */
scb_status fbx_deform_mesh(fbx_reader *r, fbx_mesh *mesh);
scb_status fbx_list_targets(fbx_reader *r, fbx_mesh *mesh);
scb_status fbx_add_deformers(fbx_reader *r, fbx_mesh *mesh);

/* Sampling comes before meshes are deformed, and adding after the scene. */
scb_status fbx_sample_clips(fbx_reader *r);
scb_status fbx_add_clips(fbx_reader *r);

/* The nodes that aim a camera or light. The last may be NULL. */
enum { FBX_AIM_OWN, FBX_AIM_PARENT, FBX_AIM_TARGET, FBX_AIM_ABOVE, FBX_AIM_COUNT };
/* False unless the node has a camera or light, and looks at another node. */
bool fbx_find_aim(const fbx_reader *r, const fbx_node *node, const fbx_node *out[FBX_AIM_COUNT]);
/* Gives the frame that looks down -z at the target, in the parent's space, unless there is none.
 * `worlds` has the transform of each node; NULL: as saved. */
bool fbx_aim(const fbx_reader *r, const fbx_node *const nodes[FBX_AIM_COUNT],
             const scb_affine *worlds, scb_affine *out);

/* Adds a node's cameras and lights to its parent's list. */
scb_status fbx_add_cameras_and_lights(fbx_reader *r, const fbx_node *node, uint32_t list);
scb_status fbx_add_scene(fbx_reader *r);

#endif
