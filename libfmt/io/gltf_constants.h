/* Numbers and names of glTF 2.0, for its reader and its writer. */
#ifndef SCB_IO_GLTF_CONSTANTS_H
#define SCB_IO_GLTF_CONSTANTS_H

enum { GLB_MAGIC = 0x46546c67, GLB_CHUNK_JSON = 0x4e4f534a, GLB_CHUNK_BIN = 0x004e4942 };

enum {
    GLTF_INT8 = 5120,
    GLTF_UINT8 = 5121,
    GLTF_INT16 = 5122,
    GLTF_UINT16 = 5123,
    GLTF_INT32 = 5124,
    GLTF_UINT32 = 5125,
    GLTF_FLOAT = 5126
};

enum {
    GLTF_POINTS = 0,
    GLTF_LINES = 1,
    GLTF_LINE_LOOP = 2,
    GLTF_LINE_STRIP = 3,
    GLTF_TRIANGLES = 4,
    GLTF_TRIANGLE_STRIP = 5,
    GLTF_TRIANGLE_FAN = 6
};

enum { GLTF_NEAREST = 9728, GLTF_LINEAR = 9729 };
enum { GLTF_REPEAT = 10497, GLTF_CLAMP = 33071, GLTF_MIRROR = 33648 };
enum { GLTF_VERTEX_BUFFER = 34962, GLTF_INDEX_BUFFER = 34963 };

/* Keys of a node's extras. The prefix keeps another program's "mask" from hiding an object. */
#define GLTF_EXTRA_PREFIX "sceneblob_"
#define GLTF_EXTRA_MASK "sceneblob_mask"
#define GLTF_EXTRA_USER_ID "sceneblob_user_id"
#define GLTF_EXTRA_MOVABLE "sceneblob_movable"
/* Of a camera. */
#define GLTF_EXTRA_LENS_RADIUS "sceneblob_lens_radius"
#define GLTF_EXTRA_FOCUS_DISTANCE "sceneblob_focus_distance"
#define GLTF_EXTRA_SHIFT "sceneblob_shift"
/* Of a material or a map that only stands for the lack of one. */
#define GLTF_EXTRA_DEFAULT "sceneblob_default"

#define GLTF_VARIANTS "KHR_materials_variants"

/* A vertex attribute: what float32 lost of POSITION, which glTF allows no wider. */
#define GLTF_POSITION_RESIDUAL "_SCENEBLOB_POSITION_RESIDUAL"

/* In the order of SCB_CHANNEL_* and of SCB_KEYS_*. */
#define GLTF_CHANNEL_PATHS "translation", "rotation", "scale", "weights"
#define GLTF_INTERPOLATIONS "LINEAR", "STEP", "CUBICSPLINE"

#endif
