/* What surfaces.c and layers.c share while they describe one binding. */
#ifndef SCB_IMPORT_PBRT_RECIPE_H
#define SCB_IMPORT_PBRT_RECIPE_H

#include "import/pbrt/appearance.h"

#include <math.h>

typedef struct pbrt_recipe {
    pbrt_reader *reader;
    const struct model *model;
    const pbrt_parameters *material;
    const pbrt_parameters *overrides;
} pbrt_recipe;

/* Takes the first of two spellings that is present. */
static inline const pbrt_parameter *recipe_find(const pbrt_recipe *r, const char *name,
                                                const char *other_name)
{
    const pbrt_parameter *parameter = pbrt_find(r->overrides, name);
    if (!parameter)
        parameter = pbrt_find(r->material, name);
    return parameter || !other_name ? parameter : recipe_find(r, other_name, NULL);
}

static inline pbrt_texture recipe_scalar(const pbrt_recipe *r, const char *name,
                                         const char *other_name, double fallback)
{
    return pbrt_evaluate(r->reader, recipe_find(r, name, other_name), false, fallback);
}

/* Not-a-number gives 0. */
static inline float recipe_fraction(double value)
{
    return (float)fmin(fmax(value, 0), 1);
}

/* surfaces.c. A value of a roughness parameter, as our roughness. */
double recipe_roughness(const pbrt_recipe *r, double given);
/* Asks for a colour texture's image, if it has one, with `alpha` in its fourth channel. */
scb_status recipe_colour_map(const pbrt_recipe *r, const pbrt_texture *colour,
                             const pbrt_texture *alpha, image_map *out);

/* layers.c */
/* From the roughnesses along u and v. */
void recipe_set_roughness(double u, double v, import_material *out);
/* Adds what goes beyond metallic-roughness, and reports what has no counterpart. */
scb_status recipe_describe_layers(const pbrt_recipe *r, import_material *out);

#endif
