/* pbrt's colours, textures, materials and lights. */
#ifndef SCB_IMPORT_PBRT_APPEARANCE_H
#define SCB_IMPORT_PBRT_APPEARANCE_H

#include "import/material.h"
#include "import/pbrt/reader.h"

/* A factor, which an image may modulate. */
typedef struct pbrt_texture {
    double factor[3];
    image_source source;
    bool linear;
    bool inverted;
    scb_texture sampling;
} pbrt_texture;

typedef struct pbrt_material {
    const char *name;
    const pbrt_parameters *parameters; /* NULL while undefined. */
    uint32_t id;                       /* The builder's, at the end. */
} pbrt_material;

/* A material, with what one shape adds to it. It has no padding, since it is a key. */
typedef struct pbrt_binding {
    const pbrt_parameters *area_light;
    const pbrt_parameters *overrides; /* The shape's alpha, and pbrt-v3's material parameters. */
    double area;                      /* Of one primitive, for a light given by its power. */
    uint32_t material;
    uint32_t id;
} pbrt_binding;

/* spectra.c */
/* Linear sRGB. An emitter's spectrum is scaled as pbrt scales it. Leaves `rgb` as it was if the
 * parameter is NULL or no colour. */
void pbrt_colour(pbrt_reader *reader, const pbrt_parameter *parameter, bool emitter, double rgb[3]);
/* The reflectance of a metal, from "metal-Au-eta" and the like. False for other names. */
bool pbrt_named_metal(const char *spectrum, double rgb[3]);

/* textures.c */
pbrt_directive pbrt_texture_directive;
/* Notes which textures the directive's parameters mean now, since pbrt-v3 reuses names. */
void pbrt_bind_textures(pbrt_reader *reader);
/* The value of a number, colour or texture; a grey `fallback` if the parameter is NULL. */
pbrt_texture pbrt_evaluate(pbrt_reader *reader, const pbrt_parameter *parameter, bool colour,
                           double fallback);
pbrt_texture pbrt_image_texture(const char *path);

/* materials.c */
pbrt_directive pbrt_material_directive, pbrt_make_named_material, pbrt_named_material,
    pbrt_area_light_source;
/* The binding of the shape being read. It uses up the directive's parameters. */
scb_status pbrt_current_binding(pbrt_reader *reader, double area, uint32_t *out);
/* Whether the current binding tells a surface's front from its back. */
bool pbrt_sides_differ(const pbrt_reader *reader);
/* Whether the look of the shape being read depends on UVs. */
bool pbrt_needs_uvs(const pbrt_reader *reader);
scb_status pbrt_finish_materials(pbrt_reader *reader);

/* surfaces.c */
/* Maps a binding onto metallic-roughness, and asks for its images. */
scb_status pbrt_describe_surface(pbrt_reader *reader, const pbrt_binding *binding,
                                 import_material *out);
/* Whether a shape's parameter of this name bears on its binding. */
bool pbrt_is_surface_parameter(const char *name);
bool pbrt_is_glass(const pbrt_parameters *material);

/* lights.c */
pbrt_directive pbrt_light_source;
/* The product of the colour `name` and "scale", as a colour of at most 1 and its strength. */
float pbrt_emission(pbrt_reader *reader, const pbrt_parameters *list, const char *name,
                    float colour[3]);
scb_status pbrt_finish_lights(pbrt_reader *reader);

/* environment.c */
/* Sets the image of an infinite light, and scales it to its "illuminance". */
scb_status pbrt_describe_environment(pbrt_reader *reader, const pbrt_parameters *list,
                                     scb_light *light);
/* Turns our environment's axes into pbrt's, whose pole is +z. */
extern const scb_affine pbrt_environment_axes;

#endif
