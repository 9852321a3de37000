/* The per-ray and per-point calls, from a user's kernel. */
#include "sceneblob.cl"

#define KERNEL(name, question_type, answer_type)                                                   \
    SCB_KERNEL_BODY void name##_row(scb_scene, question_type, global answer_type *);               \
    kernel void name(global const question_type *questions, global answer_type *answers,           \
                     uint count, SCB_SCENE_ARGS)                                                   \
    {                                                                                              \
        size_t row = get_global_id(0);                                                             \
        if (row < count)                                                                           \
            name##_row(SCB_SCENE, questions[row], &answers[row]);                                  \
    }                                                                                              \
    SCB_KERNEL_BODY void name##_row(scb_scene scene, question_type question,                       \
                                    global answer_type *answer)

typedef struct along_ray {
    uint count;
    uint first_count;
    scb_hit first[3];
    scb_hit all[200];
} along_ray;

KERNEL(ask_ray, scb_ray, along_ray)
{
    scb_all_hits all;
    scb_all_hits_begin(&all, question, SCB_MASK_ALL);
    for (scb_hit hit; scb_all_hits_next(scene, &all, &hit);)
        answer->all[min(answer->count++, 199U)] = hit;

    scb_hit first[3];
    answer->first_count = scb_first_hits(scene, question, SCB_MASK_ALL, first, 3);
    for (uint i = 0; i < answer->first_count; i++)
        answer->first[i] = first[i];
}

typedef struct around_point {
    scb_closest closest;
    int winding;
    uint user_id;
    float signed_distance;
} around_point;

KERNEL(ask_point, scb_point, around_point)
{
    float3 point = vload3(0, question.position);
    scb_closest closest;
    scb_placement_info info;
    if (scb_closest_point(scene, point, question.max_distance, SCB_MASK_ALL, &closest) &&
        scb_get_placement(scene, closest.hit.placement, &info, 0, 0))
        answer->user_id = info.user_id;
    answer->closest = closest;
    answer->winding = scb_winding_number(scene, point, SCB_MASK_ALL);
    answer->signed_distance =
        scb_signed_distance(scene, point, question.max_distance, SCB_MASK_ALL);
}

/* The chance, seen from the point, of the emitter that it picks; 0 if it picks none. */
KERNEL(ask_light, scb_point, float)
{
    scb_light_sample sample;
    bool is_lit = scb_sample_emitters(scene, vload3(0, question.position), 0, 0.5f, &sample);
    *answer = is_lit ? sample.pdf : 0;
}
