/* Uses a scene in every way that follows one of its indices. */
#include "sceneblob.cl"

kernel void probe(global float *out, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint i = get_global_id(0);
    /* Down onto the things that the specimens place. */
    const float2 goals[] = {(float2)(-3.5f, -3.6f), (float2)(-1.6f, 1.2f), (float2)(-0.6f, 0.2f),
                            (float2)(1.7f, -1.6f),  (float2)(2.3f, 2.1f),  (float2)(0.5f, 0.1f),
                            (float2)(3.0f, 3.0f),   (float2)(0.03f, 0.01f)};
    float2 goal = goals[i % 8];
    scb_ray ray = {{goal.x, 6, goal.y}, 0, {0.001f * i, -1, 0}, INFINITY};
    float sum = scb_occluded(scene, ray);
    scb_hit hit;
    scb_surface surface;
    if (scb_intersect(scene, ray, &hit)) {
        /* The checks promise more than safety: each hit names a real triangle. */
        if (!scb_get_surface(scene, &hit, &surface)) {
            out[i] = -1;
            return;
        }
        sum += scb_evaluate_material(scene, &surface, 0.3f * i).base_colour.x;
    }

    scb_closest closest;
    sum += scb_closest_point(scene, (float3)(goal.x, 1, goal.y), INFINITY, SCB_MASK_ALL, &closest);
    scb_all_hits all;
    for (scb_all_hits_begin(&all, ray, SCB_MASK_ALL); scb_all_hits_next(scene, &all, &hit);)
        sum += 1;

    scb_scene_record record = scb_get_scene(scene);
    scb_light_sample sample;
    uint pick = i * 0x2545f491U;
    if (scb_sample_emitters(scene, (float3)(0, 5, 0), pick, (float2)(0.3f), &sample))
        sum += sample.pdf;
    if (record.light_count) {
        scb_light light = scb_get_light(scene, record.first_light + i % record.light_count);
        if (scb_sample_light(scene, &light, (float3)(0), pick, (float2)(0.7f), &sample))
            sum += sample.pdf;
    }
    out[i] = fabs(sum);
}
