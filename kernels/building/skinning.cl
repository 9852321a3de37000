/* Poses the vertices of all deformers at once, one in each work item. */
#include "records/skinning.h"
#include "scene/access.cl"

kernel void scb_skin_vertices(global const scb_skinning_job *jobs, uint job_count,
                              global const float *shapes, global const scb_influence *influences,
                              global const scb_transform *joints, global const float *weights,
                              global scb_posed_vertex *out, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0), low = 0;
    for (uint high = job_count; high - low > 1;) {
        uint middle = low + (high - low) / 2;
        if (jobs[middle].first_output <= row)
            low = middle;
        else
            high = middle;
    }
    scb_skinning_job job = jobs[low];
    uint vertex = row - job.first_output;
    if (vertex >= job.vertex_count)
        return;
    scb_skinning_input input = {shapes, influences, joints, weights};
    scb_posed_vertex posed = scb_pose_vertex(&input, &job, vertex);
    if (job.deformer.flags & SCB_SHAPE_TANGENTS) {
        float stored[4];
        SCB_READ_ROW(scene, SCB_TABLE_TANGENTS, job.first_tangent + vertex, &stored);
        posed.tangent[3] = stored[3];
    }
    out[row] = posed;
}
