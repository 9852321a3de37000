/* The specular-glossiness model as metallic-roughness. */
#ifndef SCB_IMPORT_SPECULAR_GLOSSINESS_H
#define SCB_IMPORT_SPECULAR_GLOSSINESS_H

#include "import/material.h"

/* An image and how it is sampled. Without a path it is absent. */
typedef struct sampled_image {
    image_source source;
    scb_texture sampling;
} sampled_image;

/* Maps are sRGB, and multiply the factors. Glossiness is the alpha of the specular colour. */
typedef struct specular_glossiness {
    float diffuse[4];
    float specular[4];
    sampled_image diffuse_map;
    sampled_image specular_map;
} specular_glossiness;

/* Sets the base colour, metalness and roughness, and asks for their images. */
scb_status import_specular_glossiness(image_set *images, const specular_glossiness *given,
                                      import_material *out);

#endif
