/* The BSDF of a surface that faces +z, for test_bsdf.py. */
#include "sceneblob.cl"

typedef struct question {
    float view[3];
    float light[3];
    uint pick;
    float random[2];
    uint flags;
    float normal[3];
    float base_colour[3];
    float sheen_colour[3];
    float specular_colour[3];
    float metallic;
    float roughness;
    float transmission;
    float ior;
    float clearcoat;
    float clearcoat_roughness;
    float sheen_roughness;
    float specular;
    float iridescence;
    float iridescence_ior;
    float iridescence_thickness;
    float anisotropy;
    float dispersion;
    float diffuse_transmission;
    float wavelength;
} question;

typedef struct answer {
    float value[3];
    float pdf;
    uint scatters;
    float direction[3];
    float weight[3];
    float sample_pdf;
    float colour[3];
} answer;

SCB_KERNEL_BODY void ask(const question *q, global answer *a)
{
    scb_surface surface = {.geometric_normal = (float3)(0, 0, 1)};
    scb_shading shading = {.base_colour = vload3(0, q->base_colour),
                           .normal = vload3(0, q->normal),
                           .metallic = q->metallic,
                           .roughness = q->roughness,
                           .transmission = q->transmission,
                           .ior = q->ior,
                           .flags = q->flags,
                           .clearcoat_normal = (float3)(0, 0, 1),
                           .sheen_colour = vload3(0, q->sheen_colour),
                           .specular_colour = vload3(0, q->specular_colour),
                           .anisotropy_direction = (float3)(1, 0, 0),
                           .diffuse_transmission_colour = (float3)1,
                           .clearcoat = q->clearcoat,
                           .clearcoat_roughness = q->clearcoat_roughness,
                           .sheen_roughness = q->sheen_roughness,
                           .specular = q->specular,
                           .iridescence = q->iridescence,
                           .iridescence_ior = q->iridescence_ior,
                           .iridescence_thickness = q->iridescence_thickness,
                           .anisotropy = q->anisotropy,
                           .dispersion = q->dispersion,
                           .diffuse_transmission = q->diffuse_transmission};
    if (q->dispersion > 0)
        scb_disperse(&shading, q->wavelength);
    vstore3(scb_dispersed_colour(q->wavelength), 0, a->colour);
    scb_bsdf bsdf = scb_make_bsdf(&surface, &shading, vload3(0, q->view));
    float pdf;
    vstore3(scb_evaluate_bsdf(&bsdf, vload3(0, q->light), &pdf), 0, a->value);
    a->pdf = scb_bsdf_pdf(&bsdf, vload3(0, q->light));
    scb_bsdf_sample sample;
    a->scatters = scb_sample_bsdf(&bsdf, q->pick, vload2(0, q->random), &sample);
    vstore3(sample.direction, 0, a->direction);
    vstore3(sample.weight, 0, a->weight);
    a->sample_pdf = sample.pdf;
}

kernel void scatter(global const question *questions, global answer *answers, uint count,
                    SCB_SCENE_ARGS)
{
    if (get_global_id(0) >= count)
        return;
    question q = questions[get_global_id(0)];
    ask(&q, &answers[get_global_id(0)]);
}
