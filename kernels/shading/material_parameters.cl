/* The rows of the material_parameters table, applied at a point. A part of material.cl. */
#ifndef SCB_SHADING_MATERIAL_PARAMETERS_CL
#define SCB_SHADING_MATERIAL_PARAMETERS_CL

SCB_DEFINE_GETTER(scb_get_material_parameter, scb_material_parameter, SCB_TABLE_MATERIAL_PARAMETERS)

/* The texture's direction, turned by the parameter's angle. Without a texture it is the tangent. */
SCB_INLINE float3 scb_anisotropy_direction(scb_scene scene, const scb_surface *surface,
                                           const scb_material_parameter *row, uint normal_texture,
                                           float2 texel, float3 normal)
{
    bool has_texture = row->texture != SCB_NONE;
    float2 given = has_texture ? 2 * texel - 1 : (float2)(1, 0);
    float cosine = cos(row->value[1]), sine = sin(row->value[1]);
    float2 turned = (float2)(cosine * given.x - sine * given.y, sine * given.x + cosine * given.y);
    float4 tangent = scb_tangent_for(scene, surface, has_texture ? row->texture : normal_texture);
    float3 any = cross(normal, fabs(normal.x) < 0.5f ? (float3)(1, 0, 0) : (float3)(0, 1, 0));
    return scb_unit_or(scb_along_tangents(tangent, normal, turned), normalize(any));
}

/* For the parameters that need nothing but their own row. `texel` is white without a texture. */
SCB_INLINE void scb_apply_parameter(uint parameter, float3 value, float4 texel, scb_shading *out)
{
    switch (parameter) {
    case SCB_PARAMETER_CLEARCOAT:
        out->clearcoat = value.x * texel.x;
        break;
    case SCB_PARAMETER_CLEARCOAT_ROUGHNESS:
        out->clearcoat_roughness = value.x * texel.y;
        break;
    case SCB_PARAMETER_SHEEN_COLOUR:
        out->sheen_colour = value * texel.xyz;
        break;
    case SCB_PARAMETER_SHEEN_ROUGHNESS:
        out->sheen_roughness = value.x * texel.w;
        break;
    case SCB_PARAMETER_SPECULAR:
        out->specular = value.x * texel.w;
        break;
    case SCB_PARAMETER_SPECULAR_COLOUR:
        out->specular_colour = value * texel.xyz;
        break;
    case SCB_PARAMETER_THICKNESS:
        out->thickness = value.x * texel.y;
        break;
    case SCB_PARAMETER_IRIDESCENCE:
        out->iridescence = value.x * texel.x;
        break;
    case SCB_PARAMETER_IRIDESCENCE_IOR:
        out->iridescence_ior = value.x;
        break;
    case SCB_PARAMETER_IRIDESCENCE_THICKNESS:
        out->iridescence_thickness = mix(value.y, value.x, texel.y);
        break;
    case SCB_PARAMETER_ANISOTROPY:
        out->anisotropy = value.x * texel.z;
        break;
    case SCB_PARAMETER_DISPERSION:
        out->dispersion = value.x;
        break;
    case SCB_PARAMETER_DIFFUSE_TRANSMISSION:
        out->diffuse_transmission = value.x * texel.w;
        break;
    case SCB_PARAMETER_DIFFUSE_TRANSMISSION_COLOUR:
        out->diffuse_transmission_colour = value * texel.xyz;
        break;
    }
}

SCB_INLINE void scb_apply_parameters(scb_scene scene, const scb_surface *surface,
                                     uint normal_texture, float footprint, bool blends,
                                     scb_shading *out)
{
    /* `end` becomes the number of rows up to this material's last. */
    uint end = 0, limit = (uint)scb_row_count(scene, SCB_TABLE_MATERIAL_PARAMETERS);
    SCB_FIND_LAST(i, end, limit,
                  scb_get_material_parameter(scene, i - 1).material <= surface->material)
    float3 attenuation_colour = 1;
    float attenuation_distance = 0;
    while (end > 0) {
        scb_material_parameter row = scb_get_material_parameter(scene, --end);
        if (row.material != surface->material)
            break;
        float3 value = (float3)(row.value[0], row.value[1], row.value[2]);
        float4 texel = scb_sample_map(scene, surface, row.texture, footprint, blends);
        scb_apply_parameter(row.parameter, value, texel, out);
        if (row.parameter == SCB_PARAMETER_ATTENUATION_COLOUR)
            attenuation_colour = value;
        else if (row.parameter == SCB_PARAMETER_ATTENUATION_DISTANCE)
            attenuation_distance = value.x;
        else if (row.parameter == SCB_PARAMETER_CLEARCOAT_NORMAL && row.texture != SCB_NONE)
            out->clearcoat_normal =
                scb_apply_normal_map(scene, surface, row.texture, value.x, texel.xyz);
        else if (row.parameter == SCB_PARAMETER_ANISOTROPY && out->anisotropy != 0)
            out->anisotropy_direction = scb_anisotropy_direction(
                scene, surface, &row, normal_texture, texel.xy, out->normal);
    }
    if (attenuation_distance > 0)
        out->absorption =
            fmin(-log(clamp(attenuation_colour, FLT_MIN, 1.0f)) / attenuation_distance, FLT_MAX);
}

#endif
