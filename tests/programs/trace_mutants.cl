/* Uses a scene in every way that follows one of its indices. */
#include "sceneblob.cl"

/* Each image, whether or not a material uses it. */
static float sample_images(scb_scene scene, uint i)
{
    float sum = 0;
    for (uint image = 0; image < scb_row_count(scene, SCB_TABLE_IMAGES); image++) {
        scb_texture texture = {
            .image = image, .wrap = {i % 3, i % 2}, .transform = {{1, 0, 0}, {0, 1, 0}}};
        sum += scb_sample_texture_level(scene, &texture, (float2)(0.14f * i, 0.99f), 0.4f * i).x;
    }
    return sum;
}

kernel void probe(global const scb_ray *rays, global float *out, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint i = get_global_id(0);
    scb_ray ray = rays[i];
    float3 point = (float3)(ray.origin[0], ray.origin[1] - 5, ray.origin[2]);
    float sum = scb_occluded(scene, ray) + sample_images(scene, i);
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
    sum += scb_closest_point(scene, point, INFINITY, SCB_MASK_ALL, &closest);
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
    if (record.camera_count)
        sum += scb_get_lens(scene, record.first_camera + i % record.camera_count).focus_distance;
    out[i] = fabs(sum);
}
