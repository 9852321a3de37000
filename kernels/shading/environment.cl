/* Environment lights: their radiance, and directions picked in proportion to it. */
#ifndef SCB_SHADING_ENVIRONMENT_CL
#define SCB_SHADING_ENVIRONMENT_CL

#include "shading/texture.cl"

/* Directions are picked by hierarchical sample warping: down the image's levels, from the single
 * texel to the first level that is no larger than this. So a file needs no table for it. */
#define SCB_ENVIRONMENT_CELLS 512U

/* The unit direction in the light's own space. */
SCB_INLINE float3 scb_to_light_space(const scb_light *light, float3 direction)
{
    scb_transform to_light = scb_linear_inverse(&light->to_scene);
    return scb_unit_or(scb_transform_vector(&to_light, direction), (float3)(0, 0, -1));
}

SCB_INLINE float2 scb_environment_uv(const scb_light *light, float3 direction)
{
    float3 in_light = scb_to_light_space(light, direction);
    return (float2)(0.5f + atan2(in_light.x, -in_light.z) * (0.5f * M_1_PI_F),
                    atan2(length(in_light.xz), in_light.y) * M_1_PI_F);
}

/* The radiance that a ray along `direction` meets. SCB_FILTER_NEAREST is what the sampling
 * follows and scb_sample_light gives; SCB_FILTER_LINEAR makes a smoother background. */
SCB_INLINE float3 scb_environment_radiance(scb_scene scene, const scb_light *light,
                                           float3 direction, uint filter)
{
    float3 radiance = vload3(0, light->colour) * light->intensity;
    if (light->image == SCB_NONE)
        return radiance;
    scb_image image = scb_get_image(scene, light->image);
    scb_image_level level = scb_get_level(&image, 0);
    uint2 wrap = (uint2)(SCB_WRAP_REPEAT, SCB_WRAP_CLAMP);
    return radiance *
           scb_filter_level(scene, &level, scb_environment_uv(light, direction), wrap, filter).xyz;
}

/* The first of `fine` texels along each axis whose centre lies in texel `parent` of `coarse`. */
SCB_INLINE uint2 scb_first_child(uint2 parent, uint2 coarse, uint2 fine)
{
    return (2 * parent * fine + coarse - 1) / (2 * coarse);
}

/* The reverse, `steps` levels up from a level of `size` texels. */
SCB_INLINE uint2 scb_ancestor(uint2 texel, uint2 size, uint steps)
{
    for (; steps > 0; steps--) {
        uint2 coarse = max(size / 2, (uint2)1);
        /* Halving an even size needs no division. */
        texel = all(size == 2 * coarse) ? texel / 2 : (2 * texel + 1) * coarse / (2 * size);
        size = coarse;
    }
    return texel;
}

/* Goes from *texel of `coarse` to one of its children in `level`, and returns that step's
 * probability. A `pick` in [0, 1) chooses, and is rescaled for reuse; NULL heads for `target`. */
SCB_INLINE float scb_environment_step(scb_scene scene, const scb_image_level *level, uint2 coarse,
                                      uint2 *texel, float *pick, uint2 target)
{
    uint2 first = scb_first_child(*texel, coarse, level->size);
    uint2 span = min(scb_first_child(*texel + 1, coarse, level->size) - first, (uint2)3);
    uint count = span.x * span.y;
    float weights[9];
    float sum = 0;
    for (uint i = 0; i < count; i++) {
        uint2 child = first + (uint2)(i % span.x, i / span.x);
        float latitude = ((float)child.y + 0.5f) / (float)level->size.y;
        /* A parabola stands in for the sine by which rows shrink towards the poles. */
        weights[i] = max(dot(scb_get_texel(scene, level, child).xyz, (float3)1), 0x1p-40f) *
                     latitude * (1 - latitude);
        sum += weights[i];
    }
    /* A little is shared equally: a texel may round to black above one that is not. */
    float probability = 1;
    for (uint i = 0; i < count; i++) {
        *texel = first + (uint2)(i % span.x, i / span.x);
        probability = mix(weights[i] / sum, 1 / (float)count, 1.0f / 128);
        if (pick ? *pick < probability || i + 1 == count : all(*texel == target))
            break;
        if (pick)
            *pick -= probability;
    }
    if (pick)
        *pick /= probability;
    return probability;
}

/* The density over the image's unit square at *uv. With a `pick`, first moves *uv, which holds
 * two random numbers, to a point chosen by that density. */
SCB_KERNEL_BODY float scb_descend_environment(scb_scene scene, const scb_image *image, float *pick,
                                              float2 *uv)
{
    uint side = max(image->width, image->height);
    uint top = 31 - clz(side);
    if (image->level_count <= top)
        return 1;
    uint bottom = 0;
    while (side >> bottom > SCB_ENVIRONMENT_CELLS)
        bottom++;
    uint2 cells = scb_get_level(image, bottom).size;
    uint2 cell = min(convert_uint2(*uv * convert_float2(cells)), cells - 1);

    uint2 texel = 0;
    uint2 coarse = 1;
    float density = (float)(cells.x * cells.y);
    for (uint index = top; index-- > bottom;) {
        uint2 target = pick ? cell : scb_ancestor(cell, cells, index - bottom);
        scb_image_level level = scb_get_level(image, index);
        density *= scb_environment_step(scene, &level, coarse, &texel, pick, target);
        coarse = level.size;
    }
    if (pick)
        *uv = (convert_float2(texel) + *uv) / convert_float2(cells);
    return density;
}

/* Turns a density over the image into one over the scene's directions. `in_light` is the unit
 * direction in the light's space. */
SCB_INLINE float scb_environment_density(const scb_light *light, float3 in_light, float density)
{
    float stretch = length(scb_transform_vector(&light->to_scene, in_light));
    float jacobian = stretch * stretch * stretch / fabs(scb_determinant(&light->to_scene));
    return density * jacobian / (2 * M_PI_F * M_PI_F * max(length(in_light.xz), 0x1p-20f));
}

/* The density, per solid angle, with which scb_sample_light picks the unit `direction`. */
SCB_INLINE float scb_environment_pdf(scb_scene scene, const scb_light *light, float3 direction)
{
    if (light->image == SCB_NONE)
        return 0.25f * M_1_PI_F;
    scb_image image = scb_get_image(scene, light->image);
    float2 uv = scb_environment_uv(light, direction);
    return scb_environment_density(light, scb_to_light_space(light, direction),
                                   scb_descend_environment(scene, &image, 0, &uv));
}

/* Picks a unit direction, and gives its density per solid angle. */
SCB_INLINE float3 scb_pick_environment_direction(scb_scene scene, const scb_light *light, uint pick,
                                                 float2 random, float *pdf)
{
    if (light->image == SCB_NONE) {
        float height = 1 - 2 * random.y;
        float radius = sqrt(max(1 - height * height, 0.0f));
        float azimuth = 2 * M_PI_F * random.x;
        *pdf = 0.25f * M_1_PI_F;
        return (float3)(radius * cos(azimuth), height, radius * sin(azimuth));
    }
    scb_image image = scb_get_image(scene, light->image);
    float fraction = (float)(pick >> 8) * 0x1p-24f;
    float density = scb_descend_environment(scene, &image, &fraction, &random);
    float azimuth = 2 * M_PI_F * (random.x - 0.5f);
    float polar = M_PI_F * random.y;
    float3 in_light = (float3)(sin(polar) * sin(azimuth), cos(polar), -sin(polar) * cos(azimuth));
    *pdf = scb_environment_density(light, in_light, density);
    return scb_unit_or(scb_transform_vector(&light->to_scene, in_light), in_light);
}

#endif
