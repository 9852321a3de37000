/* Kernels that report what the device's shading calls answer. The records are mirrored in
 * shading_kernels.py. */
#define SCB_FILTER passes_filter
#include "sceneblob.cl"

#define FILTERED_USER_ID 666

bool passes_filter(scb_scene scene, const scb_hit *hit)
{
    scb_hit_info info;
    return !scb_resolve_hit(scene, hit, &info) || info.placement.user_id != FILTERED_USER_ID ||
           hit->u > 0.5f;
}

typedef struct hit_question {
    scb_hit hit;
    float footprint;
    float direction[3]; /* Of the next ray. */
    float viewer[3];
} hit_question;

typedef struct hit_answer {
    uint found, mesh, instance, mask, user_id, depth, path[3], face, material, is_named;
    float position[3], geometric_normal[3], shading_normal[3], uv[2][2], colour[4], area, error;
    float base_colour[3], emission[3], normal[3], alpha, metallic, roughness, transmission;
    float occlusion, emitter_pdf, target[3];
    scb_ray next;
} hit_answer;

SCB_INLINE void describe_ids(scb_scene scene, const scb_hit *hit, global hit_answer *a)
{
    scb_placement_info placement;
    uint path[3] = {SCB_NONE, SCB_NONE, SCB_NONE};
    scb_get_placement(scene, hit->placement, &placement, path, 3);
    scb_mesh mesh = scb_get_mesh(scene, placement.mesh);
    a->mesh = placement.mesh;
    a->instance = placement.instance;
    a->mask = placement.mask;
    a->user_id = placement.user_id;
    a->depth = placement.depth;
    vstore3(vload3(0, path), 0, a->path);
    a->face = scb_triangle_face(scene, &mesh, hit->triangle);
    a->is_named = scb_name_equals(scene, scb_get_instance(scene, placement.instance).name, "wheel");
}

SCB_KERNEL_BODY void answer_describe(scb_scene scene, hit_question q, global hit_answer *a)
{
    scb_surface surface;
    a->found = scb_get_surface(scene, &q.hit, &surface);
    if (!a->found)
        return;
    describe_ids(scene, &q.hit, a);
    a->material = surface.material;
    vstore3(surface.position, 0, a->position);
    vstore3(surface.geometric_normal, 0, a->geometric_normal);
    vstore3(surface.shading_normal, 0, a->shading_normal);
    vstore4((float4)(surface.uv[0], surface.uv[1]), 0, a->uv[0]);
    vstore4(surface.colour, 0, a->colour);
    a->area = surface.area;
    a->error = surface.error;
    a->next = scb_next_ray(&surface, vload3(0, q.direction));
    vstore3(scb_safe_target(&surface, vload3(0, q.viewer)), 0, a->target);
    a->emitter_pdf = scb_emitter_pdf(scene, vload3(0, q.viewer), &q.hit, &surface);

    scb_shading shading = scb_evaluate_material(scene, &surface, q.footprint);
    vstore3(shading.base_colour, 0, a->base_colour);
    vstore3(shading.emission, 0, a->emission);
    vstore3(shading.normal, 0, a->normal);
    a->alpha = shading.alpha;
    a->metallic = shading.metallic;
    a->roughness = shading.roughness;
    a->transmission = shading.transmission;
    a->occlusion = shading.occlusion;
}

enum { ASK_TEXTURE, ASK_CAMERA, ASK_LIGHT, ASK_EMITTERS };

typedef struct sample_question {
    uint kind, row, pick;
    float at[2];
    float point[3]; /* For a texture, x is the level; for a camera, the aspect ratio. */
} sample_question;

typedef struct sample_answer {
    uint found;
    float value[4], direction[3], target[3], pdf, pdf_again;
    scb_ray ray;
} sample_answer;

SCB_INLINE void sample_light(scb_scene scene, const sample_question *q, global sample_answer *a)
{
    scb_light_sample sample;
    if (q->kind == ASK_LIGHT) {
        scb_light light = scb_get_light(scene, q->row);
        a->found = scb_sample_light(scene, &light, vload3(0, q->point), q->pick, vload2(0, q->at),
                                    &sample);
        if (light.kind == SCB_LIGHT_ENVIRONMENT)
            a->pdf_again = scb_environment_pdf(scene, &light, sample.direction);
    } else {
        a->found =
            scb_sample_emitters(scene, vload3(0, q->point), q->pick, vload2(0, q->at), &sample);
    }
    if (!a->found)
        return;
    vstore3(sample.radiance, 0, a->value);
    vstore3(sample.direction, 0, a->direction);
    vstore3(sample.target, 0, a->target);
    a->pdf = sample.pdf;
}

SCB_KERNEL_BODY void answer_take_samples(scb_scene scene, sample_question q,
                                         global sample_answer *a)
{
    if (q.kind == ASK_TEXTURE) {
        scb_texture texture = scb_get_texture(scene, q.row);
        vstore4(scb_sample_texture_level(scene, &texture, vload2(0, q.at), q.point[0]), 0,
                a->value);
    } else if (q.kind == ASK_CAMERA) {
        scb_camera camera = scb_get_camera(scene, q.row);
        a->ray = scb_camera_ray(&camera, vload2(0, q.at), q.point[0]);
    } else {
        sample_light(scene, &q, a);
    }
}

typedef struct ray_answer {
    scb_hit hit;
    uint is_occluded;
} ray_answer;

SCB_KERNEL_BODY void answer_trace(scb_scene scene, scb_ray ray, global ray_answer *a)
{
    scb_hit hit;
    scb_intersect(scene, ray, &hit);
    *a = (ray_answer){hit, scb_occluded(scene, ray)};
}

#define KERNEL(name, question, answer)                                                             \
    kernel void name(global const question *questions, global answer *answers, uint count,         \
                     SCB_SCENE_ARGS)                                                               \
    {                                                                                              \
        size_t i = get_global_id(0);                                                               \
        if (i < count)                                                                             \
            answer_##name(SCB_SCENE, questions[i], &answers[i]);                                   \
    }

KERNEL(describe, hit_question, hit_answer)
KERNEL(take_samples, sample_question, sample_answer)
KERNEL(trace, scb_ray, ray_answer)
