/* A material in the terms that the shaders of Blender, Maya and 3ds Max have in common. */
#ifndef SCB_IMPORT_FBX_SURFACE_H
#define SCB_IMPORT_FBX_SURFACE_H

#include "import/fbx/fbx.h"
#include "import/specular_glossiness.h"

typedef enum fbx_input {
    FBX_BASE,
    FBX_BASE_COLOUR,
    FBX_METALLIC,
    FBX_ROUGHNESS,
    FBX_SPECULAR,
    FBX_SPECULAR_COLOUR,
    FBX_IOR,
    FBX_ANISOTROPY,
    FBX_ANISOTROPY_TURNS,
    FBX_TRANSMISSION,
    FBX_TRANSMISSION_COLOUR,
    FBX_TRANSMISSION_DEPTH,
    FBX_ABBE_NUMBER,
    FBX_DISPERSION_SCALE,
    FBX_THICKNESS,
    FBX_THIN_WALLED,
    FBX_SUBSURFACE,
    FBX_SHEEN,
    FBX_SHEEN_COLOUR,
    FBX_SHEEN_ROUGHNESS,
    FBX_COAT,
    FBX_COAT_COLOUR,
    FBX_COAT_ROUGHNESS,
    FBX_COAT_NORMAL,
    FBX_FILM,
    FBX_FILM_NANOMETRES,
    FBX_FILM_IOR,
    FBX_EMISSION,
    FBX_EMISSION_COLOUR,
    FBX_OPACITY,
    FBX_NORMAL,
    FBX_BUMP,
    FBX_OCCLUSION,
    FBX_INPUT_COUNT
} fbx_input;

typedef struct fbx_surface {
    double values[FBX_INPUT_COUNT][3];
    const fbx_object *textures[FBX_INPUT_COUNT]; /* Each takes the place of its value. */
    bool has_glossiness;      /* The roughness texture is inverted. The value is not. */
    bool has_coat_glossiness; /* Likewise. */
    bool has_specular_workflow;
    bool is_unlit;
    bool is_single_sided;
    bool has_alpha_mode;
    uint32_t alpha_mode;
    double alpha_cutoff;
} fbx_surface;

void fbx_read_surface(fbx_reader *r, const fbx_object *material, fbx_surface *out);

/* Gives each video the content of any that has the same file name. */
scb_status fbx_index_videos(fbx_reader *r);
/* The image is absent if `texture` is NULL or has none. `mesh` has the UV sets that it may name. */
scb_status fbx_read_texture(fbx_reader *r, const fbx_object *texture, const fbx_object *mesh,
                            sampled_image *out);

#endif
