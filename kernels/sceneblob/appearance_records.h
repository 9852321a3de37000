/* Materials, textures, cameras and lights. Shared by host and device. Colours are linear. */
#ifndef SCB_APPEARANCE_RECORDS_H
#define SCB_APPEARANCE_RECORDS_H

#include "records.h"

enum { SCB_ALPHA_OPAQUE = 0, SCB_ALPHA_MASK = 1, SCB_ALPHA_BLEND = 2 };

#define SCB_MATERIAL_DOUBLE_SIDED 1U
#define SCB_MATERIAL_SOLID                                                                         \
    2U /* Transmitted light refracts. Without it, the surface is a thin wall. */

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

enum {
    SCB_TEXELS_RGBA8_SRGB = 0, /* Alpha is linear. */
    SCB_TEXELS_RGBA8_LINEAR = 1,
    SCB_TEXELS_RGBA32F = 2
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
