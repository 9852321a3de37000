/* A wavefront path tracer: light falls on a scene from +z and bounces, and this prints the share
 * that leaves again: wavefront FILE */
#include "sample.h"

enum { SIDE = 256, PATHS = SIDE * SIDE, BOUNCES = 8 };

/* A path's state lies in the same row as its ray: its throughput, and its number. */
static const char source[] =
    "#include \"sceneblob.cl\"\n"
    "uint hash(uint x) { x = (x ^ x >> 16) * 0x9e3779b1U; return (x ^ x >> 15) * 0x85ebca77U; }\n"
    "kernel void shade(global const scb_ray *rays, global const float4 *paths,\n"
    "                  global scb_ray *next_rays, global float4 *next_paths,\n"
    "                  global const scb_hit *hits, global uint *counts, global float4 *escaped,\n"
    "                  uint bounce, SCB_SCENE_ARGS)\n"
    "{\n"
    "    uint row = get_global_id(0);\n"
    "    if (row >= counts[bounce])\n"
    "        return;\n"
    "    float4 path = paths[row];\n"
    "    scb_hit hit = hits[row];\n"
    "    scb_surface surface;\n"
    "    if (!scb_get_surface(SCB_SCENE, &hit, &surface)) {\n"
    "        escaped[(uint)path.w] = path;\n"
    "        return;\n"
    "    }\n"
    "    scb_shading shading = scb_evaluate_material(SCB_SCENE, &surface, 0);\n"
    "    scb_bsdf bsdf = scb_make_bsdf(&surface, &shading, -vload3(0, rays[row].direction));\n"
    "    uint pick = hash(hash(path.w) + bounce);\n"
    "    float2 random = (float2)(hash(pick) >> 8, hash(~pick) >> 8) * 0x1p-24f;\n"
    "    scb_bsdf_sample sample;\n"
    "    if (!scb_sample_bsdf(&bsdf, pick, random, &sample))\n"
    "        return;\n"
    "    scb_queue next = {next_rays, &counts[bounce + 1], get_global_size(0)};\n"
    "    row = scb_append_ray(next, scb_next_ray(&surface, sample.direction));\n"
    "    next_paths[row] = (float4)(path.xyz * sample.weight, path.w);\n"
    "}\n";

static scb_ray first_rays[PATHS];
static cl_float4 first_paths[PATHS], escaped[PATHS];

static void aim_at(scb_cl_scene *gpu)
{
    scb_cl_info info;
    scb_cl_get_info(gpu, &info);
    const scb_scene_record *scenes = scb_get_table(scb_cl_get_scene(gpu), SCB_TABLE_SCENES, NULL);
    const double *low = scenes[info.scene_index].bounds_min,
                 *high = scenes[info.scene_index].bounds_max;
    for (int y = 0, i = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++, i++) {
            double share[3] = {(x + 0.5) / SIDE, (y + 0.5) / SIDE, 2};
            first_rays[i] = (scb_ray){.direction = {0, 0, -1}, .tmax = CL_FLT_MAX};
            for (int k = 0; k < 3; k++)
                first_rays[i].origin[k] =
                    (float)(low[k] + share[k] * (high[k] - low[k]) - info.origin[k]);
            first_paths[i] = (cl_float4){{1, 1, 1, (float)i}};
        }
    }
}

static cl_mem make_buffer(const session *s, size_t size_bytes, void *bytes)
{
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(s->context, bytes ? CL_MEM_COPY_HOST_PTR : 0, size_bytes, bytes, &code);
    check(code);
    return buffer;
}

int main(int argc, char **argv)
{
    scb_scene *scene;
    check(scb_open(argc > 1 ? argv[1] : "scene.sblob", NULL, &scene, &err));
    session s = start(scene, NULL, source, NULL);
    aim_at(s.gpu);
    cl_uint lengths[BOUNCES + 1] = {PATHS};
    enum { RAYS, STATES, NEXT_RAYS, NEXT_STATES, HITS, COUNTS, ESCAPED, BUFFER_COUNT };
    cl_mem buffers[BUFFER_COUNT] = {make_buffer(&s, sizeof first_rays, first_rays),
                                    make_buffer(&s, sizeof first_paths, first_paths),
                                    make_buffer(&s, sizeof first_rays, NULL),
                                    make_buffer(&s, sizeof first_paths, NULL),
                                    make_buffer(&s, PATHS * sizeof(scb_hit), NULL),
                                    make_buffer(&s, sizeof lengths, lengths),
                                    make_buffer(&s, sizeof escaped, escaped)};
    cl_kernel shade = clCreateKernel(s.program, "shade", NULL);
    check(scb_cl_set_scene_args(s.gpu, shade, BUFFER_COUNT + 1, &err));

    /* Nothing here waits for the device. The two queues swap places at each bounce. */
    for (cl_uint bounce = 0; bounce < BOUNCES; bounce++) {
        cl_uint swap = bounce % 2 * NEXT_RAYS;
        scb_cl_batch batch = {
            .rays = buffers[RAYS ^ swap], .results = buffers[HITS], .count = PATHS};
        check(scb_cl_intersect_counted(s.gpu, &batch, buffers[COUNTS], bounce, NULL, &err));
        for (cl_uint i = 0; i < BUFFER_COUNT; i++)
            check(clSetKernelArg(shade, i, sizeof(cl_mem), &buffers[i < HITS ? i ^ swap : i]));
        check(clSetKernelArg(shade, BUFFER_COUNT, sizeof bounce, &bounce));
        check(clEnqueueNDRangeKernel(s.queue, shade, 1, NULL, &(size_t){PATHS}, &(size_t){64}, 0,
                                     NULL, NULL));
    }

    check(clEnqueueReadBuffer(s.queue, buffers[COUNTS], CL_TRUE, 0, sizeof lengths, lengths, 0,
                              NULL, NULL));
    check(clEnqueueReadBuffer(s.queue, buffers[ESCAPED], CL_TRUE, 0, sizeof escaped, escaped, 0,
                              NULL, NULL));
    for (int bounce = 0; bounce < BOUNCES && lengths[bounce] > 0; bounce++)
        printf("bounce %d: %u rays\n", bounce, lengths[bounce]);
    double sum[3] = {0};
    for (int i = 0; i < 3 * PATHS; i++)
        sum[i % 3] += escaped[i / 3].s[i % 3];
    printf("escaped: %.2f %.2f %.2f\n", sum[0] / PATHS, sum[1] / PATHS, sum[2] / PATHS);

    for (int i = 0; i < BUFFER_COUNT; i++)
        check(clReleaseMemObject(buffers[i]));
    check(clReleaseKernel(shade));
    stop(&s);
    scb_close(scene);
    return 0;
}
