/* What stands in for a texture that is left out: its mean, multiplied into the factor that it fed.
 * A normal or a direction has no such factor. */
#ifndef SCB_BASE_MEAN_FACTORS_H
#define SCB_BASE_MEAN_FACTORS_H

#include <sceneblob/materials.h>

#include <float.h>
#include <math.h>
#include <string.h>

static inline void scb_scale_colour(float colour[3], const double mean[4])
{
    for (int k = 0; k < 3; k++)
        colour[k] = (float)fmin(colour[k] * mean[k], FLT_MAX);
}

static inline void scb_fold_map(scb_material *material, uint32_t slot, const double mean[4])
{
    if (slot == SCB_MAP_BASE_COLOUR) {
        scb_scale_colour(material->base_colour, mean);
        /* A mask's mean could cut the whole surface away. */
        if (material->alpha_mode == SCB_ALPHA_BLEND)
            material->base_colour[3] *= (float)fmin(mean[3], 1);
    } else if (slot == SCB_MAP_METALLIC_ROUGHNESS) {
        material->roughness *= (float)fmin(mean[1], 1);
        material->metallic *= (float)fmin(mean[2], 1);
    } else if (slot == SCB_MAP_EMISSION) {
        scb_scale_colour(material->emission, mean);
    } else if (slot == SCB_MAP_TRANSMISSION) {
        material->transmission *= (float)fmin(mean[0], 1);
    }
}

static inline void scb_fold_parameter_map(float value[3], uint32_t parameter, const double mean[4])
{
    static const char letters[] = "rgba";
    const scb_parameter_info *info = scb_describe_parameter(parameter);
    if (!info || !info->channels[0] || parameter == SCB_PARAMETER_CLEARCOAT_NORMAL)
        return;
    float last = (float)fmin(mean[strchr(letters, strchr(info->channels, 0)[-1]) - letters], 1);
    if (parameter == SCB_PARAMETER_IRIDESCENCE_THICKNESS)
        value[0] = value[1] * (1 - last) + value[0] * last;
    else if (info->count == 3)
        scb_scale_colour(value, mean);
    else
        value[0] *= last;
}

#endif
