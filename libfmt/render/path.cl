/* The kernels: a path tracer with next-event estimation, and a survey of first hits. */

/* Russian roulette starts here. */
#define SURE_BOUNCES 2
/* How fast the texture footprint widens after a diffuse bounce, per unit of distance. */
#define DIFFUSE_SPREAD 0.05f

typedef struct path {
    scb_ray ray;
    scb_hit hit;
    sampler random;
    float3 throughput;
    float pdf; /* Of the ray's direction; 0 if no light sample competed with it. */
    float width;
    float spread;
    uint bounces;
    uint ray_count;
    bool has_subject;
    bool met_back_face; /* So the camera ray is traced again, the slower way. */
    float4 cut; /* The plane of a surface that the camera looked through, facing it; or zero. */
} path;

/* A point that scatters, with the frame of scatter.cl. */
typedef struct vertex {
    scb_surface surface;
    scb_shading shading;
    scb_transform to_scene;
    float3 view;    /* In that frame. */
    float3 outward; /* The geometric normal on the viewer's side. */
} vertex;

static scb_ray pixel_ray(const render_frame *frame, uint2 pixel, float2 within)
{
    float2 size = (float2)(frame->width, frame->height);
    return scb_camera_ray(&frame->camera, (convert_float2(pixel) + within) / size, size.x / size.y);
}

static path start_path(const render_frame *frame, uint2 pixel, uint sample)
{
    path p = {.random = start_sampler(pixel.y * frame->width + pixel.x, sample), .throughput = 1};
    p.ray = pixel_ray(frame, pixel, draw(&p.random));
    /* Half a pixel, because the samples of a pixel filter too. */
    float step = 0.5f * frame->camera.height / (float)frame->height;
    if (frame->camera.kind == SCB_CAMERA_ORTHOGRAPHIC)
        p.width = step;
    else
        p.spread = step;
    return p;
}

static void orient_vertex(vertex *v, float3 view)
{
    float3 normal = v->surface.geometric_normal;
    v->outward = dot(normal, view) < 0 ? -normal : normal;
    float3 z = dot(v->shading.normal, v->outward) < 0 ? -v->shading.normal : v->shading.normal;
    /* Near an outline the shading normal may face away; tilt it just into view. */
    z = normalize(z + view * max(0.01f - dot(z, view), 0.0f));
    float3 x = normalize(fabs(z.x) > fabs(z.z) ? (float3)(-z.y, z.x, 0) : (float3)(0, -z.z, z.y));
    float3 y = cross(z, x);
    v->to_scene = (scb_transform){{{x.x, y.x, z.x, 0}, {x.y, y.y, z.y, 0}, {x.z, y.z, z.z, 0}}};
    v->view = scb_transposed_vector(&v->to_scene, view);
}

/* The studio's light gets in wherever it would be kept from what the camera sees: a ray is taken
 * to be in the open once it has crossed the path's cut or gone the frame's sky_distance. */
static scb_ray open_to_studio(const render_frame *frame, const path *p, scb_ray ray)
{
    float4 origin = (float4)(vload3(0, ray.origin), 1);
    float approach = dot(p->cut.xyz, vload3(0, ray.direction));
    if (frame->studio && approach > 0)
        ray.tmax = min(ray.tmax, -0.99f * dot(p->cut, origin) / approach);
    ray.tmax = min(ray.tmax, frame->sky_distance);
    return ray;
}

static void add_to(global float *sum, float3 value)
{
    vstore3(vload3(0, sum) + value, 0, sum);
}

static bool is_mirror_or_glass(const scb_shading *shading)
{
    return shading->roughness < 0.15f && max(shading->metallic, shading->transmission) > 0.9f;
}

/* Adds light that the path has reached. Rare, bright indirect samples are dimmed: they would take
 * thousands more to average out. */
static void gather(const render_frame *frame, const path *p, bool is_direct, float3 radiance,
                   global film_pixel *out)
{
    radiance *= p->throughput;
    if (any((as_uint3(radiance) & 0x7f800000U) == 0x7f800000U))
        return;
    if (!is_direct && scb_largest(radiance) > frame->brightest)
        radiance *= frame->brightest / scb_largest(radiance);
    add_to(p->has_subject ? out->scattered : out->seen, radiance);
}

SCB_INLINE void gather_emission(scb_scene scene, const render_frame *frame, const path *p,
                                const vertex *v, global film_pixel *out)
{
    float3 radiance = scb_emitted(&v->surface, &v->shading, -vload3(0, p->ray.direction));
    if (scb_largest(radiance) <= 0)
        return;
    if (p->pdf > 0 && !frame->studio) {
        float pdf = scb_emitter_pdf(scene, vload3(0, p->ray.origin), &p->hit, &v->surface);
        radiance *= mis_weight(p->pdf, pdf / (float)max(source_count(scene), 1U));
    }
    gather(frame, p, p->bounces <= !frame->studio, radiance, out);
}

SCB_INLINE void gather_light_sample(scb_scene scene, const render_frame *frame, path *p,
                                    const vertex *v, const scatterer *s, uint pick,
                                    global film_pixel *out)
{
    scb_light_sample light;
    if (!pick_light(scene, frame, v->surface.position, pick, draw(&p->random), &light) ||
        dot(light.direction, v->outward) <= 0)
        return;
    float pdf;
    float3 value = scattering(s, scb_transposed_vector(&v->to_scene, light.direction), &pdf);
    if (pdf <= 0)
        return;
    value *= light.radiance * ((light.is_punctual ? 1 : mis_weight(light.pdf, pdf)) / light.pdf);
    p->ray_count++;
    scb_ray ray = open_to_studio(frame, p, scb_shadow_ray(&v->surface, &light));
    if (!is_shadowed(scene, ray, light.is_punctual))
        gather(frame, p, p->bounces == 0, value, out);
}

/* Picks the next direction, in the vertex's frame, and updates the throughput and pdf. */
SCB_INLINE float3 scatter(scb_scene scene, const render_frame *frame, path *p, vertex *v,
                          global film_pixel *out)
{
    scb_shading *shading = &v->shading;
    uint2 picks = draw_bits(&p->random);
    float lobe = to_fraction(picks.x);
    float2 random = draw(&p->random);
    float glass = shading->transmission * (1 - shading->metallic);
    if (lobe < glass) {
        bool is_inside = (shading->flags & SCB_MATERIAL_SOLID) &&
                         dot(v->outward, v->surface.geometric_normal) < 0;
        float ior = max(shading->ior, 1.0f);
        float3 direction =
            pick_glass_direction(shading, v->view, is_inside ? 1 / ior : ior, lobe / glass, random);
        if (direction.z < 0)
            p->throughput *= shading->base_colour;
        p->pdf = 0;
        return direction;
    }
    shading->metallic /= 1 - glass;
    scatterer s = opaque_scatterer(shading, v->view);
    gather_light_sample(scene, frame, p, v, &s, picks.y, out);
    float3 direction = pick_scattering(&s, (lobe - glass) / (1 - glass), random);
    float3 value = scattering(&s, direction, &p->pdf);
    p->throughput *= p->pdf > 0 ? value / p->pdf : (float3)0;
    return direction;
}

/* Makes the next ray. False if the path ends. */
SCB_INLINE bool bounce(scb_scene scene, const render_frame *frame, path *p, vertex *v,
                       global film_pixel *out)
{
    orient_vertex(v, -vload3(0, p->ray.direction));
    float3 chosen = scatter(scene, frame, p, v, out);
    float3 direction = normalize(scb_transform_vector(&v->to_scene, chosen));
    /* Where a shading normal sends the ray to the wrong side, fold it back. */
    float height = dot(direction, v->outward);
    if (height * chosen.z < 0)
        direction -= 2 * height * v->outward;

    float survival = scb_largest(p->throughput);
    if (p->bounces >= SURE_BOUNCES && survival < 1) {
        if (draw(&p->random).x >= survival)
            return false;
        p->throughput /= survival;
    }
    p->ray = scb_next_ray(&v->surface, direction);
    if (p->pdf > 0 && p->pdf < 1) {
        p->spread = DIFFUSE_SPREAD;
        p->ray = open_to_studio(frame, p, p->ray);
    }
    p->bounces++;
    return survival > 0;
}

/* Traces the path's ray and shades what it meets. False if the path ends. */
SCB_INLINE bool extend_path(scb_scene scene, const render_frame *frame, path *p,
                            global film_pixel *out)
{
    float3 direction = vload3(0, p->ray.direction);
    vertex v;
    if (p->met_back_face && p->bounces == 0)
        intersect_fronts(scene, p->ray, &p->hit);
    else
        scb_intersect(scene, p->ray, &p->hit);
    p->ray_count++;
    if (!scb_get_surface(scene, &p->hit, &v.surface)) {
        if (frame->mode == MODE_PATH)
            gather(frame, p, p->bounces <= 1, background(scene, frame, direction, p->pdf), out);
        return false;
    }
    if (p->bounces == 0 && !p->met_back_face && is_culled(scene, &v.surface, direction)) {
        p->met_back_face = true;
        float3 normal = v.surface.geometric_normal;
        p->cut = (float4)(-normal, dot(normal, v.surface.position));
        return true;
    }
    /* The other face of the same sheet is no window. */
    if (p->bounces == 0 && dot(p->cut, (float4)(v.surface.position, 1)) > -4 * v.surface.error)
        p->cut = 0;

    p->width += p->spread * p->hit.t;
    v.shading =
        scb_evaluate_maps(scene, &v.surface, p->width, SCB_ALL_MAPS & ~(1U << SCB_MAP_OCCLUSION));
    gather_emission(scene, frame, p, &v, out);
    if (!p->has_subject && (frame->mode != MODE_PATH || !is_mirror_or_glass(&v.shading))) {
        p->has_subject = true;
        add_to(out->colour, v.shading.base_colour * p->throughput);
        add_to(out->normal, v.shading.normal);
        out->distance += p->hit.t;
    }
    return frame->mode == MODE_PATH && p->bounces < frame->bounces &&
           bounce(scene, frame, p, &v, out);
}

/* One loop serves all of a pixel's paths, so that on a GPU a lane whose path ends starts the next
 * without waiting for its neighbours. */
SCB_KERNEL_BODY void add_samples(scb_scene scene, const render_frame *frame, uint2 pixel,
                                 global film_pixel *out)
{
    path p;
    bool is_alive = false;
    for (uint started = 0; is_alive || started < frame->sample_count;) {
        if (!is_alive)
            p = start_path(frame, pixel, frame->first_sample + started++);
        is_alive = extend_path(scene, frame, &p, out);
        if (!is_alive)
            out->ray_count += p.ray_count;
    }
}

kernel void trace_paths(render_frame frame, global film_pixel *film, SCB_SCENE_ARGS)
{
    uint2 pixel = (uint2)(get_global_id(0), get_global_id(1));
    if (pixel.x >= frame.width || pixel.y >= frame.height)
        return;
    film += pixel.y * frame.width + pixel.x;
    if (frame.first_sample == 0)
        *film = (film_pixel){{0}};
    add_samples(SCB_SCENE, &frame, pixel, film);
}

kernel void survey(render_frame frame, global survey_pixel *out, SCB_SCENE_ARGS)
{
    uint2 pixel = (uint2)(get_global_id(0), get_global_id(1));
    if (pixel.x >= frame.width || pixel.y >= frame.height)
        return;
    scb_hit hit;
    uint steps = intersect_fronts(SCB_SCENE, pixel_ray(&frame, pixel, 0.5f), &hit);
    out[pixel.y * frame.width + pixel.x] =
        (survey_pixel){hit.t, hit.placement, hit.triangle, steps};
}
