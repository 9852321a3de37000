/* Drops a cloth on a ball with one kernel, and measures it from above with another. The cloth never
 * leaves the device. */
#include "sample.h"

#include <sceneblob/meshes.h>

#include <string.h>

enum { SIDE = 33, VERTEX_COUNT = SIDE * SIDE, TRIANGLE_COUNT = 2 * (SIDE - 1) * (SIDE - 1) };
enum { CLOTH = 0, FRAME_COUNT = 60, STEPS_PER_FRAME = 20 };

/* Springs to the four neighbours, gravity, a ball of radius 0.5 at the origin, and a floor. A step
 * is Verlet's: it writes the next position over the last. */
static const char source[] =
    "#include \"sceneblob.cl\"\n"
    "kernel void fall(global const float3 *now, global float3 *last)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    const int2 ways[4] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};\n"
    "    float3 next = now[i] + 0.99f * (now[i] - last[i]) - (float3)(0, 0, 2e-5f);\n"
    "    for (int k = 0; k < 4; k++) {\n"
    "        int2 other = clamp((int2)(i % SIDE, i / SIDE) + ways[k], 0, SIDE - 1);\n"
    "        float3 gap = now[other.y * SIDE + other.x] - now[i];\n"
    "        if (length(gap) > 0)\n"
    "            next += 0.2f * gap * (1 - 2.0f / (SIDE - 1) / length(gap));\n"
    "    }\n"
    "    next *= max(1.0f, 0.5f / length(next));\n"
    "    last[i] = (float3)(next.xy, max(next.z, -0.5f));\n"
    "}\n"
    "kernel void measure(global float *heights, SCB_SCENE_ARGS)\n"
    "{\n"
    "    float3 above = (float3)(0.3f * get_global_id(0), 0, 2);\n"
    "    scb_hit hit;\n"
    "    scb_intersect(SCB_SCENE, scb_make_ray(above, (float3)(0, 0, -1), 0, 9), &hit);\n"
    "    heights[get_global_id(0)] = 2 - hit.t;\n"
    "}\n";

static scb_scene *build_scene(cl_float3 *positions)
{
    static uint32_t triangles[TRIANGLE_COUNT][3];
    for (uint32_t i = 0, count = 0; i < VERTEX_COUNT; i++) {
        uint32_t x = i % SIDE, y = i / SIDE;
        positions[i] =
            (cl_float3){{2.0F * (float)x / (SIDE - 1) - 1, 2.0F * (float)y / (SIDE - 1) - 1, 1}};
        if (x + 1 < SIDE && y + 1 < SIDE) {
            memcpy(triangles[count++], (uint32_t[]){i, i + 1, i + SIDE + 1}, sizeof *triangles);
            memcpy(triangles[count++], (uint32_t[]){i, i + SIDE + 1, i + SIDE}, sizeof *triangles);
        }
    }
    const scb_mesh_input cloth = {.vertex_count = VERTEX_COUNT,
                                  .triangle_count = TRIANGLE_COUNT,
                                  .positions = {positions, sizeof *positions},
                                  .triangles = {triangles, 0}};
    scb_builder *builder;
    check(scb_builder_create(NULL, &builder, &err));
    check(scb_builder_add_mesh(builder, &cloth, NULL, &err));
    check(scb_builder_set_deformable(builder, 0, &err));
    return finish(builder);
}

int main(void)
{
    static cl_float3 positions[VERTEX_COUNT];
    float heights[2] = {0};
    scb_scene *scene = build_scene(positions);
    session s = start(scene, NULL, source, "-DSIDE=33");
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++)
        buffers[i] =
            clCreateBuffer(s.context, CL_MEM_COPY_HOST_PTR, sizeof positions, positions, NULL);
    cl_mem results = clCreateBuffer(s.context, CL_MEM_WRITE_ONLY, sizeof heights, NULL, NULL);
    cl_kernel fall = clCreateKernel(s.program, "fall", NULL);
    cl_kernel measure = clCreateKernel(s.program, "measure", NULL);
    check(clSetKernelArg(measure, 0, sizeof(cl_mem), &results));
    check(scb_cl_set_scene_args(s.gpu, measure, 1, &err));

    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        for (int step = 0; step < STEPS_PER_FRAME; step++) {
            check(clSetKernelArg(fall, 0, sizeof(cl_mem), &buffers[step % 2]));
            check(clSetKernelArg(fall, 1, sizeof(cl_mem), &buffers[1 - step % 2]));
            check(clEnqueueNDRangeKernel(s.queue, fall, 1, NULL, &(size_t){VERTEX_COUNT}, NULL, 0,
                                         NULL, NULL));
        }
        scb_cl_deformation cloth = {
            .mesh = CLOTH, .positions = {.buffer = buffers[0], .stride_bytes = sizeof(cl_float3)}};
        check(scb_cl_deform_meshes(s.gpu, &cloth, 1, NULL, &err));
        check(clEnqueueNDRangeKernel(s.queue, measure, 1, NULL, &(size_t){2}, NULL, 0, NULL, NULL));
        if (frame % 10 == 0) {
            check(clEnqueueReadBuffer(s.queue, results, CL_TRUE, 0, sizeof heights, heights, 0,
                                      NULL, NULL));
            printf("frame %d: heights %.2f and %.2f\n", frame, heights[0], heights[1]);
        }
    }

    check(clReleaseKernel(fall) || clReleaseKernel(measure) || clReleaseMemObject(results) ||
          clReleaseMemObject(buffers[0]) || clReleaseMemObject(buffers[1]));
    stop(&s);
    scb_close(scene);
    return 0;
}
