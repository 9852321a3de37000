#include "base/colour.h"
#include "import/mesh.h"

typedef struct colour_job {
    float (*colours)[4];
    float white;
    float from_byte[256];
} colour_job;

static float to_unit(float channel, float white)
{
    if (channel < white)
        return channel > 0 ? channel / white : 0;
    return 1;
}

static scb_status decode_rows(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const colour_job *job = shared;
    float white = job->white;
    for (size_t i = first; i < end; i++) {
        float *colour = job->colours[i];
        for (int channel = 0; channel < 3; channel++) {
            float unit = to_unit(colour[channel], white);
            int byte = (int)(unit * 255 + 0.25F);
            /* Most colours were bytes once, and were printed with six digits or more. */
            bool is_byte = fabsf(unit * 255 - (float)byte) < 2e-4F;
            colour[channel] = is_byte ? job->from_byte[byte] : scb_srgb_to_linear_float(unit);
        }
        colour[3] = to_unit(colour[3], white);
    }
    return SCB_OK;
}

void mesh_decode_colours(const workspace *space, float (*colours)[4], size_t count, float white)
{
    colour_job job = {.colours = colours, .white = white};
    for (int byte = 0; byte < 256; byte++)
        job.from_byte[byte] = scb_srgb_to_linear_float((float)byte / 255);
    workspace_for(space, decode_rows, &job, count, WORKSPACE_ROWS_PER_BLOCK);
}
