/* The lasting records of a scene: hierarchy and geometry. Shared by host and device.
 *
 * A `name` is a byte offset into the strings table; 0 is the empty name.
 *
 * Each mesh and list has a float64 `origin`. Its float32 contents (positions, or the
 * translations of its instances' transforms) are relative to that origin, and the stored
 * transforms map between these relative spaces, so a device never needs an origin. In a far
 * scene, a position or transform is its row plus the same row of a table of residuals. */
#ifndef SCB_RECORDS_H
#define SCB_RECORDS_H

#include "types.h"

/* Table ids, which are also section types. */
enum {
    SCB_TABLE_SCENES = 0,               /* scb_scene_record */
    SCB_TABLE_LISTS = 1,                /* scb_list */
    SCB_TABLE_INSTANCES = 2,            /* scb_instance */
    SCB_TABLE_TRANSFORMS = 3,           /* scb_transform, one for each instance */
    SCB_TABLE_MESHES = 4,               /* scb_mesh */
    SCB_TABLE_GROUPS = 5,               /* scb_group */
    SCB_TABLE_STRINGS = 6,              /* UTF-8 bytes, each string closed by a zero */
    SCB_TABLE_POSITIONS = 7,            /* float[3] */
    SCB_TABLE_TRIANGLES = 8,            /* scb_u32[3], counted from the mesh's first vertex */
    SCB_TABLE_FACES = 9,                /* scb_u32, the source face of a triangle */
    SCB_TABLE_NORMALS = 10,             /* float[3] */
    SCB_TABLE_TANGENTS = 11,            /* float[4], the last being the bitangent's sign */
    SCB_TABLE_UVS = 12,                 /* float[2], (0, 0) at an image's top left */
    SCB_TABLE_COLOURS = 13,             /* float[4], linear RGBA */
    SCB_TABLE_MATERIALS = 14,           /* scb_material */
    SCB_TABLE_TEXTURES = 15,            /* scb_texture */
    SCB_TABLE_IMAGES = 16,              /* scb_image */
    SCB_TABLE_TEXELS = 17,              /* scb_u32 */
    SCB_TABLE_CAMERAS = 18,             /* scb_camera */
    SCB_TABLE_LIGHTS = 19,              /* scb_light */
    SCB_TABLE_EMITTERS = 20,            /* scb_emitter */
    SCB_TABLE_USER_TABLES = 21,         /* scb_user_table */
    SCB_TABLE_USER_FIELDS = 22,         /* scb_user_field */
    SCB_TABLE_USER_DATA = 23,           /* bytes */
    SCB_TABLE_BVH_ROOTS = 24,           /* scb_bvh_roots, one for each scene */
    SCB_TABLE_BVH_TREES = 25,           /* scb_bvh_tree */
    SCB_TABLE_BVH_SPANS = 26,           /* scb_bvh_span */
    SCB_TABLE_BVH_PARTS = 27,           /* scb_bvh_part */
    SCB_TABLE_BVH_TRANSFORMS = 28,      /* scb_transform, composed along a path */
    SCB_TABLE_BVH_POSITIONS = 29,       /* float[3], baked */
    SCB_TABLE_BVH_NODES = 30,           /* scb_bvh_node */
    SCB_TABLE_BVH_LEAVES = 31,          /* scb_bvh_leaf */
    SCB_TABLE_UNITS = 32,               /* scb_units, for the first scenes */
    SCB_TABLE_MATERIAL_PARAMETERS = 33, /* scb_material_parameter */
    SCB_TABLE_LENSES = 34,              /* scb_lens */
    SCB_TABLE_VARIANTS = 35,            /* scb_variant */
    SCB_TABLE_REPLACEMENTS = 36,        /* scb_replacement */
    SCB_TABLE_EXTRAS = 37,              /* scb_extra */
    /* What float32 lost of each row of the four tables that they are named after. */
    SCB_TABLE_POSITION_RESIDUALS = 38,
    SCB_TABLE_TRANSFORM_RESIDUALS = 39,
    SCB_TABLE_BVH_POSITION_RESIDUALS = 40,
    SCB_TABLE_BVH_TRANSFORM_RESIDUALS = 41,
    SCB_TABLE_CLIPS = 42,         /* scb_clip */
    SCB_TABLE_CHANNELS = 43,      /* scb_channel */
    SCB_TABLE_KEYS = 44,          /* double */
    SCB_TABLE_RIG_NODES = 45,     /* scb_rig_node */
    SCB_TABLE_DEFORMERS = 46,     /* scb_deformer */
    SCB_TABLE_JOINTS = 47,        /* scb_joint */
    SCB_TABLE_MORPH_TARGETS = 48, /* scb_morph_target */
    SCB_TABLE_INFLUENCES = 49,    /* scb_influence */
    SCB_TABLE_SHAPES = 50,        /* float[3] */
    SCB_TABLE_ATTACHMENTS = 51,   /* scb_attachment */
    SCB_TABLE_RADII = 52,         /* float; the sign bit marks the last vertex of a curve */
    SCB_TABLE_COUNT = 53
};

/* Lists nest at most this deep in the authored hierarchy. */
#define SCB_MAX_HIERARCHY_DEPTH 1024U

#define SCB_MASK_ALL 0xffffffffU

/* Points origin + t * direction with tmin <= t <= tmax. The direction may have any length. */
typedef struct scb_ray {
    float origin[3];
    float tmin;
    float direction[3];
    float tmax;
} scb_ray;
SCB_RECORD_SIZE(scb_ray, 32);

/* The point is (1 - u - v) * corner 0 + u * corner 1 + v * corner 2.
 * On a sphere, u is the longitude in turns, and v runs from 0 at +z to 1 at -z. On a segment, u
 * runs from 0 to 1 along it, and on beyond those over its two caps; v goes around it, in turns. A
 * miss has infinite t, zero u and v, and SCB_NONE for both ids. */
typedef struct scb_hit {
    float t;
    float u;
    float v;
    scb_u32 triangle;  /* In its mesh, in source order. */
    scb_u32 placement; /* Depth-first number among the scene's mesh placements. */
} scb_hit;
SCB_RECORD_SIZE(scb_hit, 20);

/* Affine, child to parent: parent[i] = dot(rows[i], (x, y, z, 1)). */
typedef struct scb_transform {
    float rows[3][4];
} scb_transform;
SCB_RECORD_SIZE(scb_transform, 48);

typedef struct scb_scene_record {
    scb_u32 name;
    scb_u32 list; /* The root. Its origin is the scene's. */
    scb_u32 first_camera;
    scb_u32 camera_count;
    scb_u32 first_light;
    scb_u32 light_count;
    scb_u32 first_emitter;
    scb_u32 emitter_count;
    scb_u64 triangle_count; /* Instances expanded, degenerate triangles counted. */
    /* Tight, in the source's coordinates, over the finite corners of placed triangles.
     * Empty: bounds_min > bounds_max. */
    scb_f64 bounds_min[3];
    scb_f64 bounds_max[3];
} scb_scene_record;
SCB_RECORD_SIZE(scb_scene_record, 88);

enum {
    SCB_AXIS_UNSTATED = 0,
    SCB_AXIS_X = 1,
    SCB_AXIS_Y = 2,
    SCB_AXIS_Z = 3,
    SCB_AXIS_MINUS_X = 4,
    SCB_AXIS_MINUS_Y = 5,
    SCB_AXIS_MINUS_Z = 6
};

/* What a scene's coordinates mean. Nothing that traces depends on it. */
typedef struct scb_units {
    scb_f64 metres_per_unit; /* 0: not stated. */
    scb_u32 up_axis;         /* SCB_AXIS_* */
    scb_u32 reserved;
} scb_units;
SCB_RECORD_SIZE(scb_units, 16);

/* A list refers only to lists with a lower index, which excludes cycles. */
typedef struct scb_list {
    scb_u32 name;
    scb_u32 first_instance;
    scb_u32 instance_count;
    scb_u32 placement_count; /* Mesh placements below this list. */
    scb_f64 origin[3];
} scb_list;
SCB_RECORD_SIZE(scb_list, 40);

#define SCB_INSTANCE_OF_LIST 1U /* The target is a list, not a mesh. */
#define SCB_INSTANCE_MOVABLE 2U

/* Along a path the masks are ANDed, the outermost material override wins, and the innermost
 * user id that is not SCB_NONE wins. */
typedef struct scb_instance {
    scb_u32 name;
    scb_u32 target; /* SCB_NONE: an empty node, which has no placement. */
    scb_u32 flags;
    scb_u32 mask;
    scb_u32 user_id;
    scb_u32 material;        /* Override, or SCB_NONE. */
    scb_u32 first_placement; /* Placements of the earlier instances of the same list. */
    scb_u32 reserved;
} scb_instance;
SCB_RECORD_SIZE(scb_instance, 32);

/* What an instance places. Every kind of primitive lies in a mesh. */
enum { SCB_TARGET_NONE = 0, SCB_TARGET_MESH = 1, SCB_TARGET_LIST = 2 };
#define SCB_TARGET_KIND(instance)                                                                  \
    ((instance).flags & SCB_INSTANCE_OF_LIST ? SCB_TARGET_LIST                                     \
     : (instance).target == SCB_NONE         ? SCB_TARGET_NONE                                     \
                                             : SCB_TARGET_MESH)

/* What holds below an instance, if `outer` held above it. The outermost material override wins, and
 * the innermost user id. */
#define SCB_INHERIT_MATERIAL(outer, instance) ((outer) != SCB_NONE ? (outer) : (instance).material)
#define SCB_INHERIT_USER_ID(outer, instance)                                                       \
    ((instance).user_id != SCB_NONE ? (instance).user_id : (outer))

#define SCB_MESH_DEFORMABLE 1U /* It may change after loading. All its instances are movable. */
#define SCB_MESH_SPHERES 2U    /* Primitive i is the sphere around vertex i. */
#define SCB_MESH_SEGMENTS 4U   /* Primitive i joins vertices i and i + 1, unless i ends a curve. */

/* A round mesh has no triangles. Its `triangle_count` is its `vertex_count`, and `first_triangle`
 * is its first row of the radii. Wherever a triangle is numbered, its primitives are. */
#define SCB_MESH_KIND(mesh) ((mesh).flags & (SCB_MESH_SPHERES | SCB_MESH_SEGMENTS))
#define SCB_MESH_IS_ROUND(mesh) (SCB_MESH_KIND(mesh) != 0)

/* Attribute fields give the mesh's first row in that table, or SCB_NONE.
 * A zero normal or tangent means that the vertex has none. */
typedef struct scb_mesh {
    scb_u32 name;
    scb_u32 first_vertex;
    scb_u32 vertex_count;
    scb_u32 first_triangle;
    scb_u32 triangle_count;
    scb_u32 first_group;
    scb_u32 group_count; /* 0: no triangle has a material. */
    scb_u32 first_face;  /* SCB_NONE: each triangle is its own face. */
    scb_u32 first_normal;
    scb_u32 first_tangent;
    scb_u32 first_uv[2];
    scb_u32 first_colour;
    scb_u32 flags;
    scb_f64 origin[3];
} scb_mesh;
SCB_RECORD_SIZE(scb_mesh, 80);

/* A run of a mesh's triangles that share a material; it ends where the next begins.
 * A mesh's first group starts at triangle 0. */
typedef struct scb_group {
    scb_u32 first_triangle;
    scb_u32 material; /* Or SCB_NONE. */
} scb_group;
SCB_RECORD_SIZE(scb_group, 8);

#endif
