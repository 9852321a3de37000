/* What rays meet, where materials blend, transmit or hide their backs. The host defines
 * HAS_BLENDING and HAS_THIN_GLASS as 0 or 1, so that a scene pays only for what it has. */

static bool find_material(scb_scene scene, const scb_hit *hit, scb_hit_info *info,
                          scb_material *material)
{
    bool found = scb_resolve_hit(scene, hit, info);
    *material = scb_get_material(scene, found ? info->material : SCB_NONE);
    return found;
}

/* The traversal's filter: a blended surface stops a ray with a chance of its alpha. */
bool is_covered(scb_scene scene, const scb_hit *hit)
{
    scb_hit_info info;
    scb_material material;
    return !HAS_BLENDING || !find_material(scene, hit, &info, &material) ||
           material.alpha_mode != SCB_ALPHA_BLEND ||
           hit_fraction(hit) < scb_hit_alpha(scene, hit, &info.mesh, &material);
}

/* As in a rasteriser, the camera looks through the back of a single-sided surface. */
static bool is_culled(scb_scene scene, const scb_surface *surface, float3 direction)
{
    uint flags = scb_get_material(scene, surface->material).flags;
    return !(flags & (SCB_MATERIAL_DOUBLE_SIDED | SCB_MATERIAL_SOLID)) &&
           dot(surface->geometric_normal, direction) > 0;
}

/* The closest hit that is not culled. Returns the number of traversal steps. */
SCB_KERNEL_BODY uint intersect_fronts(scb_scene scene, scb_ray ray, scb_hit *hit)
{
    scb_hit candidate;
    scb_surface surface;
    scb_query query;
    *hit = (scb_hit){FLT_MAX, 0, 0, SCB_NONE, SCB_NONE};
    scb_query_begin(scene, &query, ray, SCB_MASK_ALL);
    while (scb_query_next(scene, &query, &candidate)) {
        if (scb_get_surface(scene, &candidate, &surface) &&
            !is_culled(scene, &surface, vload3(0, ray.direction))) {
            *hit = candidate;
            scb_query_shorten(&query, candidate.t);
        }
    }
    return scb_query_step_count(&query);
}

/* The chance that light passes straight through, were the glass smooth and grey. */
static float clarity(scb_scene scene, const scb_hit *hit)
{
    scb_hit_info info;
    scb_material material;
    find_material(scene, hit, &info, &material);
    if (material.flags & SCB_MATERIAL_SOLID)
        return 0;
    return material.transmission * dot(vload3(0, material.base_colour), (float3)(1.0f / 3));
}

/* Paths find other lights behind a window by passing through it. They cannot hit a punctual one,
 * so its shadow rays pass instead. */
SCB_INLINE bool is_shadowed(scb_scene scene, scb_ray ray, bool is_punctual)
{
    if (!HAS_THIN_GLASS)
        return scb_occluded(scene, ray);
    scb_hit candidate;
    scb_query query;
    scb_query_begin(scene, &query, ray, SCB_MASK_ALL);
    while (scb_query_next(scene, &query, &candidate))
        if (!is_punctual || 1 - hit_fraction(&candidate) > clarity(scene, &candidate))
            return true;
    return false;
}
