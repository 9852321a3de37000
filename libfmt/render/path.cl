/* The kernel that shades one bounce of a path tracer with next-event estimation. It reads the hits
 * of one queue, and fills the next and that of the shadow rays. */

/* Russian roulette starts here, for a path that has its subject. */
#define SURE_BOUNCES 2
/* How fast the texture footprint widens after a diffuse bounce, per unit of distance. */
#define DIFFUSE_SPREAD 0.05f
/* Smoother glass or metal shows an image of what lies beyond. */
#define SHARP_ROUGHNESS 0.15f

/* A path's flags. */
enum {
    HAS_SUBJECT = 1,
    IS_GRAINY = 2,    /* Chance has shaped it, so its light goes to the denoiser. */
    IS_BLURRED = 4,   /* It has met a surface that is not sharp. */
    IS_DISPERSED = 8, /* It keeps to one wavelength. */
    IS_IN_SOLID = 16  /* Its row of `absorptions` holds. */
};

typedef struct path {
    scb_ray ray;
    float3 throughput;
    float pdf;
    float width;
    float spread;
    uint slot;
    uint flags;
} path;

typedef struct shadow {
    scb_ray ray;
    float3 light;
    uint tag;
} shadow;

typedef struct vertex {
    scb_surface surface;
    scb_shading shading;
    bool is_sharp;
} vertex;

/* A camera's ray has no state yet, and its row is its slot. */
static path load_path(const job *j, uint row)
{
    path p = {.ray = scb_load_ray(j->rays, row), .throughput = (float3)1, .slot = row};
    if (j->wave.bounce > 0) {
        path_state state = j->paths[row];
        return (path){p.ray,        vload3(0, state.throughput),
                      state.pdf,    state.width,
                      state.spread, state.slot,
                      state.flags};
    }
    /* Half a pixel, because the samples of a pixel filter too. */
    float step = 0.5f * j->frame->camera.height / (float)j->frame->height;
    if (j->frame->camera.kind == SCB_CAMERA_ORTHOGRAPHIC)
        p.width = step;
    else
        p.spread = step;
    store(&j->scattered[row], 0, 0);
    store(&j->seen[row], 0, 0);
    return p;
}

static void store_path(const job *j, uint row, const path *p)
{
    scb_store_ray(j->next_rays, row, p->ray);
    j->next_paths[row] = (path_state){{p->throughput.x, p->throughput.y, p->throughput.z},
                                      p->pdf,
                                      p->width,
                                      p->spread,
                                      p->slot,
                                      p->flags};
}

/* What light that the path has reached adds to its pixel. Rare, bright indirect samples are dimmed:
 * they would take thousands more to average out. */
static float3 contribution(const job *j, const path *p, bool is_direct, float3 radiance)
{
    radiance *= p->throughput;
    if (any((as_uint3(radiance) & 0x7f800000U) == 0x7f800000U))
        return 0;
    if (!is_direct && scb_largest(radiance) > j->frame->brightest)
        radiance *= j->frame->brightest / scb_largest(radiance);
    return radiance;
}

static void gather(const job *j, const path *p, bool is_direct, float3 radiance)
{
    if (scb_largest(radiance) > 0)
        add_to(p->flags & IS_GRAINY ? &j->scattered[p->slot] : &j->seen[p->slot],
               contribution(j, p, is_direct, radiance));
}

/* The colour that glass and mirrors have given a path, without the weights that chance has. */
static float3 hue_of(const path *p)
{
    return p->flags & IS_DISPERSED ? (float3)1
                                   : p->throughput / max(scb_largest(p->throughput), FLT_MIN);
}

/* Notes what the path sees, as a guide for the denoiser. The distance is to the first surface. */
static void note_guide(const job *j, const path *p, float3 colour, float3 normal, float distance)
{
    uint distance_bits = j->wave.bounce == 0 ? as_uint(distance) : j->normals[p->slot].tag;
    store(&j->colours[p->slot], colour, 1);
    store(&j->normals[p->slot], normal, distance_bits);
}

SCB_INLINE void shade_miss(scb_scene scene, const job *j, path *p)
{
    /* An open mesh has no far side, so its material's thickness stands for the way through. */
    if (SCB_HAS(LAYERS) && (p->flags & IS_IN_SOLID)) {
        float4 solid = load(&j->absorptions[p->slot]);
        p->throughput *= exp(-solid.w * solid.xyz);
    }
    float3 direction = vload3(0, p->ray.direction);
    if (j->frame->mode == MODE_PATH)
        gather(j, p, j->wave.bounce <= 1, background(scene, j->frame, direction, p->pdf));
    if (j->wave.bounce == 0)
        note_guide(j, p, 0, 0, 0);
    else if (!(p->flags & HAS_SUBJECT))
        note_guide(j, p, hue_of(p), -direction, 0);
}

/* Dims the path by the solid that its ray has crossed, and applies the dispersion. */
SCB_INLINE void apply_volume(const job *j, path *p, vertex *v, float distance)
{
    bool is_leaving = (v->shading.flags & SCB_MATERIAL_SOLID) &&
                      dot(v->surface.geometric_normal, vload3(0, p->ray.direction)) > 0;
    if (is_leaving)
        p->throughput *= exp(-distance * v->shading.absorption);
    else if (p->flags & IS_IN_SOLID)
        p->throughput *= exp(-distance * load(&j->absorptions[p->slot]).xyz);
    if (!(v->shading.dispersion > 0 && (v->shading.flags & SCB_MATERIAL_SOLID)))
        return;
    sampler random = sampler_of(j, p->slot, UINT_MAX);
    float wavelength = draw(&random).x;
    scb_disperse(&v->shading, wavelength);
    if (!(p->flags & IS_DISPERSED))
        p->throughput *= scb_dispersed_colour(wavelength);
    p->flags |= IS_DISPERSED | IS_GRAINY;
}

/* The denoiser divides light by this, so for a path it includes the white gloss of a slanted view,
 * which would otherwise bleed into other colours. */
static float3 guide_colour(const job *j, const path *p, const scb_shading *shading)
{
    if (shading->flags & SCB_MATERIAL_UNLIT)
        return shading->emission;
    if (j->frame->mode != MODE_PATH)
        return shading->base_colour;
    float grazing = scb_grazing(fabs(dot(shading->normal, vload3(0, p->ray.direction))));
    return mix(shading->base_colour, 1, grazing * max(1 - shading->roughness, shading->clearcoat));
}

/* A path tracer has many samples, so each reads one of the two mip levels that it would blend. */
SCB_INLINE scb_shading evaluate_material(scb_scene scene, const job *j, const path *p,
                                         const scb_surface *surface)
{
#ifdef SCB_CPU
    bool is_random = j->frame->mode == MODE_PATH;
#else
    bool is_random = SCATTERS;
#endif
    sampler random = sampler_of(j, p->slot, UINT_MAX - 1);
    float jitter = is_random ? exp2(to_fraction(random.reversed_index + random.seed) - 0.5f) : 1;
    return scb_evaluate_maps(scene, surface, p->width * jitter,
                             USED_MAPS | SCB_PARAMETER_MAPS | (is_random ? SCB_NEAREST_LEVEL : 0));
}

/* Evaluates the material at a hit, and takes in its glow. */
SCB_INLINE void arrive(scb_scene scene, const job *j, path *p, const scb_hit *hit, vertex *v)
{
    const render_frame *frame = j->frame;
    p->width += p->spread * hit->t;
    v->shading = evaluate_material(scene, j, p, &v->surface);
    v->shading.transmission = HAS_GLASS ? v->shading.transmission : 0;
    v->is_sharp = frame->mode == MODE_PATH && v->shading.roughness < SHARP_ROUGHNESS &&
                  max(v->shading.metallic, v->shading.transmission) > 0.9f;
    if (SCB_HAS(LAYERS) && frame->mode == MODE_PATH)
        apply_volume(j, p, v, hit->t);
    float pdf = HAS_EMITTERS && !frame->studio ? p->pdf : 0;
    gather(j, p, j->wave.bounce <= !frame->studio,
           scb_weighted_emission(scene, p->ray, hit, &v->surface, &v->shading, pdf));
    if (p->flags & HAS_SUBJECT)
        return;
    /* A sharp surface is noted too, in case the path ends before it finds a subject. */
    note_guide(j, p, guide_colour(j, p, &v->shading) * hue_of(p), v->shading.normal, hit->t);
    p->flags |= v->is_sharp ? 0 : HAS_SUBJECT | IS_GRAINY;
}

/* False if the light's sample brings nothing. May blur the BSDF. */
SCB_INLINE bool aim_at_light(const job *j, const path *p, const vertex *v, scb_bsdf *bsdf,
                             scb_light_sample light, shadow *out)
{
    /* The shadow rays of an earlier surface have already passed through this glass. */
    if (HAS_GLASS && light.is_punctual && (p->flags & IS_BLURRED) && v->shading.transmission > 0 &&
        (j->frame->studio || !(v->shading.flags & SCB_MATERIAL_SOLID)) &&
        dot(light.direction, bsdf->outward) < 0)
        return false;
    /* No ray can hit the studio's sun, so a smooth surface gets its image as a highlight. */
    if (j->frame->studio)
        scb_blur_bsdf(bsdf, SUN_RADIUS);
    float pdf;
    float3 value = scb_evaluate_bsdf(bsdf, light.direction, &pdf);
    /* A sharp lobe rarely meets the light, and is then very bright. */
    bool is_direct = j->wave.bounce == 0 && !v->is_sharp;
    out->light = contribution(j, p, is_direct, value * scb_weighted_light(&light, pdf));
    out->ray = open_to_studio(j, p->slot, scb_shadow_ray(&v->surface, &light));
    out->tag = p->slot | (light.is_punctual ? TO_PUNCTUAL_LIGHT : 0);
    if (light.is_punctual && j->wave.bounce == 0 && pdf > 1)
        out->tag |= IS_HIGHLIGHT;
    return scb_largest(out->light) > 0;
}

/* Notes whether the path is now in a solid, and drops its guide if it went the less likely way. */
SCB_INLINE void leave_glass(const job *j, path *p, const vertex *v, float3 direction, float passing)
{
    float side = dot(direction, v->surface.geometric_normal);
    bool transmits = side * dot(vload3(0, p->ray.direction), v->surface.geometric_normal) > 0;
    if (SCB_HAS(LAYERS) && transmits && (v->shading.flags & SCB_MATERIAL_SOLID)) {
        p->flags = side < 0 ? p->flags | IS_IN_SOLID : p->flags & ~IS_IN_SOLID;
        store(&j->absorptions[p->slot], v->shading.absorption, as_uint(v->shading.thickness));
    }
    p->flags |= IS_GRAINY;
    if (!(p->flags & HAS_SUBJECT) && transmits != (passing > 0.5f)) {
        p->flags |= HAS_SUBJECT;
        store(&j->colours[p->slot], 0, 0);
        store(&j->normals[p->slot], 0, 0);
    }
}

/* Glass reflects a few samples in a hundred, and the pixels that got one would be specks. So a
 * pixel spends exactly a quarter or a half of its samples on the reflection. This moves a pick to
 * the right part of its range, and gives the weight that makes up for it. */
static float split_at_glass(float passing, uint *pick)
{
    float share = passing > 0.75f ? 0.75f : 0.5f;
    float fraction = to_fraction(~*pick);
    bool passes = fraction < share;
    float weight = passes ? passing / share : (1 - passing) / (1 - share);
    fraction = passes ? fraction * weight : passing + (fraction - share) * weight;
    *pick = ~convert_uint_sat(fraction * 0x1p32f);
    return weight;
}

/* Makes the next ray. False if the path ends. */
SCB_INLINE bool scatter(const job *j, path *p, const vertex *v, const scb_bsdf *bsdf, uint pick,
                        float2 random)
{
    float passing = scb_passing_chance(bsdf);
    if (j->wave.bounce == 0 && v->is_sharp && passing > 0 && passing < 1)
        p->throughput *= split_at_glass(passing, &pick);
    scb_bsdf_sample sample;
    if (!scb_sample_bsdf(bsdf, pick, random, &sample))
        return false;
    p->throughput *= sample.weight;
    p->pdf = sample.pdf;
    p->flags |= v->is_sharp ? 0 : IS_BLURRED;
    if (v->shading.transmission > 0)
        leave_glass(j, p, v, sample.direction, passing);
    float survival = scb_largest(p->throughput);
    if (j->wave.bounce >= SURE_BOUNCES && (p->flags & HAS_SUBJECT) && survival < 1) {
        if (to_fraction(hash(pick)) >= survival)
            return false;
        p->throughput /= survival;
    }
    p->ray = scb_next_ray(&v->surface, sample.direction);
    if (p->pdf < 1) {
        p->spread = DIFFUSE_SPREAD;
        p->ray = open_to_studio(j, p->slot, p->ray);
    }
    return survival > 0;
}

enum { GOES_ON = 1, CASTS_SHADOW = 2 };

/* Returns which of *next and *s it has filled. */
SCB_KERNEL_BODY uint shade_row(scb_scene scene, const job *j, uint row, path *next, shadow *s)
{
    path p = load_path(j, row);
    scb_hit hit = j->hits[row];
    vertex v;
    if (!scb_get_surface(scene, &hit, &v.surface)) {
        shade_miss(scene, j, &p);
        return 0;
    }
    arrive(scene, j, &p, &hit, &v);
    if (!SCATTERS || j->frame->mode != MODE_PATH || j->wave.bounce >= j->frame->bounces)
        return 0;

    sampler random = sampler_of(j, p.slot, 1 + j->wave.bounce);
    uint2 picks = draw_bits(&random);
    float2 on_light = draw(&random);
    /* Sampling a light from a sharp surface finds only its highlight, which a blurred path would
     * turn into specks. */
    bool samples_light = !(v.is_sharp && (p.flags & IS_BLURRED));
    scb_light_sample light;
    bool casts =
        samples_light && pick_light(scene, j->frame, v.surface.position, picks.y, on_light, &light);
    /* Made only now, because both need many registers. */
    scb_bsdf bsdf = scb_make_bsdf(&v.surface, &v.shading, -vload3(0, p.ray.direction));
    *next = p;
    bool goes_on = scatter(j, next, &v, &bsdf, picks.x, draw(&random));
    next->pdf = samples_light ? next->pdf : 0;
    casts = casts && aim_at_light(j, &p, &v, &bsdf, light, s);
    return (goes_on ? GOES_ON : 0) | (casts ? CASTS_SHADOW : 0);
}

SCB_KERNEL_BODY void shade_block(scb_scene scene, const job *j, uint first, uint count)
{
    path paths[ROWS_PER_ITEM];
    shadow shadows[ROWS_PER_ITEM];
    uint path_rows = 0, shadow_rows = 0;
    FOR_ROWS_OF_BLOCK (row, first, count) {
        uint filled = shade_row(scene, j, row, &paths[path_rows % ROWS_PER_ITEM],
                                &shadows[shadow_rows % ROWS_PER_ITEM]);
        path_rows += (filled & GOES_ON) != 0;
        shadow_rows += (filled & CASTS_SHADOW) != 0;
    }
    /* A path adds at most one ray to each queue, so they cannot fill. */
    uint path_row = path_rows ? scb_claim_rows(next_queue(j), path_rows) : 0;
    uint shadow_row = shadow_rows ? scb_claim_rows(shadow_queue(j), shadow_rows) : 0;
    for (uint i = 0; i < ROWS_PER_ITEM && i < path_rows; i++)
        store_path(j, path_row + i, &paths[i]);
    for (uint i = 0; i < ROWS_PER_ITEM && i < shadow_rows; i++) {
        scb_store_ray(j->shadow_rays, shadow_row + i, shadows[i].ray);
        store(&j->shadow_lights[shadow_row + i], shadows[i].light, shadows[i].tag);
    }
}

kernel void shade(JOB_ARGS)
{
    const job *j = JOB;
    uint count = scb_queue_length(ray_queue(j));
    FOR_BLOCKS (first, count)
        shade_block(SCB_SCENE, j, first, count);
}
