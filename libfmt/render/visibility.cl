/* What rays meet where materials blend, transmit or hide their backs. A batch stops at any surface,
 * so the rays that should have passed are traced again here, a candidate at a time. */

/* The chance that light passes straight through, were the glass smooth and grey. The studio's sun
 * also passes solid glass, which would otherwise cast a black shadow. */
static float clarity(const render_frame *frame, const scb_material *material)
{
    if ((material->flags & SCB_MATERIAL_SOLID) && !frame->studio)
        return 0;
    return material->transmission * dot(vload3(0, material->base_colour), (float3)(1.0f / 3));
}

enum {
    /* As in a rasteriser, the camera looks through the back of a single-sided surface. */
    PASSES_BACKS = 1,
    /* Paths find other lights behind a window by passing through it. They cannot hit a punctual
     * one, so its shadow rays pass instead. */
    PASSES_GLASS = 2
};

/* A ray that is looked at again. */
typedef struct seeker {
    scb_ray ray;
    uint slot;
    uint passes;
} seeker;

/* A number that is the same whenever a traversal offers the same triangle, and is spread evenly
 * over a pixel's samples. */
static float hit_fraction(const job *j, uint slot, const scb_hit *hit)
{
    uint stream = hash(hash(hit->placement) + hit->triangle) + 4 * j->wave.bounce + j->wave.seek;
    sampler random = sampler_of(j, slot, stream);
    return draw(&random).x;
}

typedef struct meeting {
    bool stops;
    bool is_culled;
    bool is_back;
    float4 plane; /* Facing the ray. */
    float error;  /* Of the plane's place. */
} meeting;

/* A blended surface stops any ray with a chance of its alpha. */
SCB_KERNEL_BODY meeting meet(scb_scene scene, const job *j, const seeker *s, const scb_hit *hit)
{
    scb_hit_info info;
    if (!scb_resolve_hit(scene, hit, &info))
        return (meeting){.stops = true};
    scb_surface surface;
    scb_hit_geometry(scene, hit, &info, &surface);
    scb_material material = scb_get_material(scene, info.material);
    float3 normal = surface.geometric_normal;
    meeting m = {.is_back = dot(normal, vload3(0, s->ray.direction)) > 0,
                 .plane = (float4)(-normal, dot(normal, surface.position)),
                 .error = surface.error + surface.error_slope * hit->t};
    m.is_culled = (s->passes & PASSES_BACKS) && m.is_back &&
                  !(material.flags & (SCB_MATERIAL_DOUBLE_SIDED | SCB_MATERIAL_SOLID));
    float chance = s->passes & PASSES_GLASS ? 1 - clarity(j->frame, &material) : 1;
    if (HAS_BLENDING && material.alpha_mode == SCB_ALPHA_BLEND)
        chance *= scb_hit_alpha(scene, hit, &info.mesh, &material);
    m.stops = !m.is_culled && (chance >= 1 || hit_fraction(j, s->slot, hit) < chance);
    return m;
}

/* The closest hit that stops the ray, or with `takes_any` the first that is found. */
SCB_INLINE survey_pixel trace_past(scb_scene scene, const job *j, const seeker *s, bool takes_any,
                                   scb_hit *hit)
{
    scb_hit candidate;
    scb_query query;
    bool is_back = false;
    *hit = (scb_hit){FLT_MAX, 0, 0, SCB_NONE, SCB_NONE};
    scb_query_begin(scene, &query, s->ray, SCB_MASK_ALL);
    while (!(takes_any && hit->triangle != SCB_NONE) && scb_query_next(scene, &query, &candidate)) {
        meeting m = meet(scene, j, s, &candidate);
        if (m.stops) {
            *hit = candidate;
            is_back = m.is_back;
            scb_query_shorten(&query, candidate.t);
        }
    }
    return (survey_pixel){hit->t, hit->placement, hit->triangle, scb_query_step_count(&query),
                          is_back};
}

/* The plane of a back face that the camera looks through on its way to `t`, or zero. The other face
 * of the same sheet is no window. */
static float4 find_cut(const meeting *first, scb_ray ray, float t)
{
    float3 point = vload3(0, ray.origin) + min(t, 1e30f) * vload3(0, ray.direction);
    bool is_window = first->is_culled && dot(first->plane, (float4)(point, 1)) < -4 * first->error;
    return is_window ? first->plane : (float4)0;
}

static seeker load_seeker(const job *j, uint row)
{
    if (j->wave.seek == SEEK_SHADOWS) {
        uint tag = j->shadow_lights[row].tag;
        return (seeker){scb_load_ray(j->shadow_rays, row), tag & PATH_SLOT_MASK,
                        tag & TO_PUNCTUAL_LIGHT ? PASSES_GLASS : 0};
    }
    if (j->wave.bounce == 0)
        return (seeker){scb_load_ray(j->rays, row), row, PASSES_BACKS};
    return (seeker){scb_load_ray(j->rays, row), j->paths[row].slot, 0};
}

SCB_KERNEL_BODY void see_row(scb_scene scene, const job *j, uint row)
{
    uint seek = j->wave.seek;
    global uchar *is_shadowed = (global uchar *)j->hits;
    seeker s = load_seeker(j, row);
    scb_hit hit = {0};
    meeting first = {.stops = false};
    if (seek == SEEK_SHADOWS) {
        first.stops = !is_shadowed[row];
    } else if (seek == SEEK_HITS) {
        hit = j->hits[row];
        first = meet(scene, j, &s, &hit);
    }
    if (!first.stops) {
        survey_pixel found = trace_past(scene, j, &s, seek == SEEK_SHADOWS, &hit);
        if (seek == SEEK_SHADOWS)
            is_shadowed[row] = hit.triangle != SCB_NONE;
        else if (seek == SEEK_HITS)
            j->hits[row] = hit;
        else
            ((global survey_pixel *)j->film)[j->wave.first_pixel + row] = found;
    }
    if (seek == SEEK_HITS && j->wave.bounce == 0)
        *(global float4 *)&j->cuts[row] = find_cut(&first, s.ray, hit.t);
}

/* One kernel serves all three needs, because a traversal is slow to compile. */
kernel void see_through(JOB_ARGS)
{
    const job *j = JOB;
    uint count = scb_queue_length(wave.seek == SEEK_SHADOWS ? shadow_queue(j) : ray_queue(j));
    FOR_ROWS (row, count)
        see_row(SCB_SCENE, j, row);
}
