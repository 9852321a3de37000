/* Materials, textures, cameras and lights. Shared by host and device. Colours are linear. */
#ifndef SCB_APPEARANCE_RECORDS_H
#define SCB_APPEARANCE_RECORDS_H

#include "records.h"

enum { SCB_ALPHA_OPAQUE = 0, SCB_ALPHA_MASK = 1, SCB_ALPHA_BLEND = 2 };

#define SCB_MATERIAL_DOUBLE_SIDED 1U
/* Transmitted light refracts. Without it, the surface is a thin wall. */
#define SCB_MATERIAL_SOLID 2U
/* It shows its emission times the vertex colour, and reflects nothing. */
#define SCB_MATERIAL_UNLIT 4U

/* Texture slots. Channels are glTF's. */
enum {
    SCB_MAP_BASE_COLOUR = 0,        /* RGBA */
    SCB_MAP_METALLIC_ROUGHNESS = 1, /* Roughness in G, metalness in B. */
    SCB_MAP_NORMAL = 2,
    SCB_MAP_EMISSION = 3,
    SCB_MAP_OCCLUSION = 4,    /* R */
    SCB_MAP_TRANSMISSION = 5, /* R */
    SCB_MAP_COUNT = 6
};

/* glTF's metallic-roughness model. */
typedef struct scb_material {
    scb_u32 name;
    scb_u32 flags;
    scb_u32 alpha_mode;
    float alpha_cutoff;
    float base_colour[4];
    float emission[3];
    float emission_strength;
    float metallic;
    float roughness;
    float transmission;
    float ior;
    float normal_scale;
    float occlusion_strength;
    scb_u32 textures[SCB_MAP_COUNT]; /* Or SCB_NONE. */
} scb_material;
SCB_RECORD_SIZE(scb_material, 96);

/* What a material may have beyond its record, with the meanings of glTF's KHR_materials_*.
 * In order of id: PARAMETER(id, name, number of values, default, the channels that its texture
 * gives). New ones go at the end. */
#define SCB_EACH_PARAMETER(PARAMETER)                                                              \
    PARAMETER(CLEARCOAT, clearcoat, 1, (0, 0, 0), "r")                                             \
    PARAMETER(CLEARCOAT_ROUGHNESS, clearcoat_roughness, 1, (0, 0, 0), "g")                         \
    PARAMETER(CLEARCOAT_NORMAL, clearcoat_normal, 1, (1, 0, 0), "rgb")                             \
    PARAMETER(SHEEN_COLOUR, sheen_colour, 3, (0, 0, 0), "rgb")                                     \
    PARAMETER(SHEEN_ROUGHNESS, sheen_roughness, 1, (0, 0, 0), "a")                                 \
    PARAMETER(SPECULAR, specular, 1, (1, 0, 0), "a")                                               \
    PARAMETER(SPECULAR_COLOUR, specular_colour, 3, (1, 1, 1), "rgb")                               \
    PARAMETER(THICKNESS, thickness, 1, (0, 0, 0), "g")                                             \
    PARAMETER(ATTENUATION_COLOUR, attenuation_colour, 3, (1, 1, 1), "")                            \
    PARAMETER(ATTENUATION_DISTANCE, attenuation_distance, 1, (0, 0, 0), "")                        \
    PARAMETER(IRIDESCENCE, iridescence, 1, (0, 0, 0), "r")                                         \
    PARAMETER(IRIDESCENCE_IOR, iridescence_ior, 1, (1.3F, 0, 0), "")                               \
    PARAMETER(IRIDESCENCE_THICKNESS, iridescence_thickness, 2, (400, 100, 0), "g")                 \
    PARAMETER(ANISOTROPY, anisotropy, 2, (0, 0, 0), "rgb")                                         \
    PARAMETER(DISPERSION, dispersion, 1, (0, 0, 0), "")                                            \
    PARAMETER(DIFFUSE_TRANSMISSION, diffuse_transmission, 1, (0, 0, 0), "a")                       \
    PARAMETER(DIFFUSE_TRANSMISSION_COLOUR, diffuse_transmission_colour, 3, (1, 1, 1), "rgb")

#define SCB_PARAMETER_ID(id, name, count, fallback, channels) SCB_PARAMETER_##id,
enum { SCB_EACH_PARAMETER(SCB_PARAMETER_ID) SCB_PARAMETER_COUNT };

/* One parameter of one material. Rows are sorted by material, then parameter, and a parameter
 * that has its default and no texture has no row. */
typedef struct scb_material_parameter {
    scb_u32 material;
    scb_u32 parameter; /* SCB_PARAMETER_* */
    scb_u32 texture;   /* Or SCB_NONE. */
    float value[3];
} scb_material_parameter;
SCB_RECORD_SIZE(scb_material_parameter, 24);

/* Another look for the same geometry: a set of materials that stand in for others. */
typedef struct scb_variant {
    scb_u32 name;
    scb_u32 first_replacement;
    scb_u32 replacement_count;
} scb_variant;
SCB_RECORD_SIZE(scb_variant, 12);

/* Under a variant, whatever has `material` has `replacement` instead. */
typedef struct scb_replacement {
    scb_u32 material;
    scb_u32 replacement;
} scb_replacement;
SCB_RECORD_SIZE(scb_replacement, 8);

/* Owners of extras that are no row of a table. Their `row` is 0. */
#define SCB_EXTRAS_OF_FILE 0xfffffffeU
#define SCB_EXTRAS_OF_ASSET 0xfffffffdU

/* An application's own JSON about a row, as in glTF's `extras`. Sorted by table, then row. */
typedef struct scb_extra {
    scb_u32 table;
    scb_u32 row;
    scb_u32 json; /* In the strings, as a name is. */
} scb_extra;
SCB_RECORD_SIZE(scb_extra, 12);

enum { SCB_WRAP_REPEAT = 0, SCB_WRAP_CLAMP = 1, SCB_WRAP_MIRROR = 2 };
enum { SCB_FILTER_LINEAR = 0, SCB_FILTER_NEAREST = 1 };

/* A way to sample an image. */
typedef struct scb_texture {
    scb_u32 image;
    scb_u32 uv_set;
    scb_u32 wrap[2];
    scb_u32 filter;
    scb_u32 reserved;
    float transform[2][3]; /* sampled[i] = dot(transform[i], (u, v, 1)) */
} scb_texture;
SCB_RECORD_SIZE(scb_texture, 48);

/* All formats give RGBA. Alpha is linear, and 1 where it is not stored. */
enum {
    /* The plain formats. */
    SCB_TEXELS_RGBA8_SRGB = 0,
    SCB_TEXELS_RGBA8_LINEAR = 1,
    SCB_TEXELS_RGBA32F = 2,

    /* Compact formats. GB is green and blue, as for roughness and metalness; red is 1. */
    SCB_TEXELS_GREY8_SRGB = 0x110,
    SCB_TEXELS_GREY8_LINEAR = 0x111,
    SCB_TEXELS_GREY_ALPHA8_SRGB = 0x120,
    SCB_TEXELS_GREY_ALPHA8_LINEAR = 0x121,
    SCB_TEXELS_GB8_LINEAR = 0x123,
    SCB_TEXELS_RGB8_SRGB = 0x130,
    SCB_TEXELS_RGB8_LINEAR = 0x131,
    SCB_TEXELS_GREY16F = 0x211,
    SCB_TEXELS_RGB16F = 0x231,
    SCB_TEXELS_RGBA16F = 0x241,
    SCB_TEXELS_GREY32F = 0x311,
    SCB_TEXELS_RGB32F = 0x331,

    /* Blocks of 4 x 4 texels. BC4 is grey, and a normal's blue is what makes its length 1. */
    SCB_TEXELS_BC1_SRGB = 0x440,
    SCB_TEXELS_BC1_LINEAR = 0x441,
    SCB_TEXELS_BC2_SRGB = 0x540,
    SCB_TEXELS_BC2_LINEAR = 0x541,
    SCB_TEXELS_BC3_SRGB = 0x640,
    SCB_TEXELS_BC3_LINEAR = 0x641,
    SCB_TEXELS_BC4_SRGB = 0x710,
    SCB_TEXELS_BC4_LINEAR = 0x711,
    SCB_TEXELS_BC5_GB = 0x823,
    SCB_TEXELS_BC5_NORMAL = 0x831,
    SCB_TEXELS_BC6H = 0x931,
    SCB_TEXELS_BC7_SRGB = 0xa40,
    SCB_TEXELS_BC7_LINEAR = 0xa41,
    /* BC7 with no other modes than 5 and 6, which kernels read faster. */
    SCB_TEXELS_BC7_SIMPLE_RGB_SRGB = 0xb30,
    SCB_TEXELS_BC7_SIMPLE_RGB_LINEAR = 0xb31,
    SCB_TEXELS_BC7_SIMPLE_SRGB = 0xb40,
    SCB_TEXELS_BC7_SIMPLE_LINEAR = 0xb41
};

/* Levels follow one another, largest first, each in rows from the top. A level is half the one
 * before, rounded down, and at least 1. */
typedef struct scb_image {
    scb_u32 name;
    scb_u32 format;
    scb_u32 width;
    scb_u32 height;
    scb_u32 level_count;
    scb_u32 reserved;
    scb_u64 first_word; /* In the texel table. */
} scb_image;
SCB_RECORD_SIZE(scb_image, 32);

enum { SCB_CAMERA_PERSPECTIVE = 0, SCB_CAMERA_ORTHOGRAPHIC = 1 };

/* Looks down its -z, with +x to the right of the picture and +y up. `to_scene` may mirror. */
typedef struct scb_camera {
    scb_u32 name;
    scb_u32 kind;
    float height;       /* Perspective: vertical field of view in radians. Else scene units. */
    float aspect_ratio; /* Width over height; 0: not given. */
    float near_distance;
    float far_distance; /* 0: unbounded. */
    scb_transform to_scene;
} scb_camera;
SCB_RECORD_SIZE(scb_camera, 72);

/* A camera's thin lens and off-centre window. Rows are sorted by camera, and a centred pinhole,
 * whose values are all 0, has none. */
typedef struct scb_lens {
    scb_u32 camera;
    float lens_radius;    /* In scene units. */
    float focus_distance; /* Along the camera's -z, to the plane that is sharp. */
    float shift[2];       /* Of the window, right and up, in heights of the picture. */
} scb_lens;
SCB_RECORD_SIZE(scb_lens, 20);

enum {
    SCB_LIGHT_POINT = 0,
    SCB_LIGHT_SPOT = 1,
    SCB_LIGHT_DIRECTIONAL = 2,
    SCB_LIGHT_ENVIRONMENT = 3
};

/* Spot and directional lights shine down their -z. An environment's image is equirectangular:
 * its top row is the light's +y, its centre is -z, and +x lies three quarters across. */
typedef struct scb_light {
    scb_u32 name;
    scb_u32 kind;
    float colour[3];
    /* Times colour: radiant intensity (point, spot), irradiance (directional) or radiance
     * (environment), on the scale on which a material's emission is radiance. */
    float intensity;
    float range; /* 0: unbounded. */
    float inner_cone_radians;
    float outer_cone_radians;
    scb_u32 image; /* Environment only, or SCB_NONE. */
    scb_transform to_scene;
} scb_light;
SCB_RECORD_SIZE(scb_light, 88);

/* A placed emissive triangle and its slot of the scene's alias table. Emitters are sorted by
 * placement, then triangle. */
typedef struct scb_emitter {
    scb_u32 placement;
    scb_u32 triangle;
    float probability; /* Of picking this emitter: its share of the power. */
    float threshold;   /* The slot yields this emitter below it, else `alias`. */
    scb_u32 alias;     /* Counted from the scene's first emitter. */
} scb_emitter;
SCB_RECORD_SIZE(scb_emitter, 20);

#endif
