/* Choosing the light and the exposure. */
#include "render/stages.h"

#include <float.h>

#define TRIAL_SAMPLES 16

/* With a median radiance below this, emissive triangles are taken for details that glow, such as
 * a lantern's panes, rather than for the scene's lamps. */
#define GLOW_RADIANCE 0.02F
/* A view whose surfaces get less than this from the studio is of a room that keeps it out. */
#define SHADED_RADIANCE 0.25F
#define ROOM_BOUNCES 2

/* What the surfaces in a trial picture look like. */
typedef struct reading {
    float median;
    float bright; /* Nine tenths are darker. */
    float colour; /* Medians, as is the next. */
    float distance;
    float coverage;
} reading;

static scb_status take_reading(tracer *t, render_frame frame, reading *out)
{
    film_pixel *film = NULL;
    frame.width = TRIAL_WIDTH;
    frame.height = TRIAL_HEIGHT;
    frame.sample_count = TRIAL_SAMPLES;
    SCB_TRY(tracer_render(t, &frame, &film));
    float values[TRIAL_PIXELS] = {0}, colours[TRIAL_PIXELS] = {0}, distances[TRIAL_PIXELS];
    size_t count = 0;
    for (const film_pixel *pixel = film; pixel < film + TRIAL_PIXELS; pixel++) {
        if (!(pixel->distance > 0))
            continue;
        for (int k = 0; k < 3; k++) {
            values[count] =
                fmaxf(values[count], (pixel->seen[k] + pixel->scattered[k]) / TRIAL_SAMPLES);
            colours[count] = fmaxf(colours[count], pixel->colour[k] / TRIAL_SAMPLES);
        }
        distances[count++] = pixel->distance / TRIAL_SAMPLES;
    }
    free(film);
    *out = (reading){percentile(values, count, 0.5), percentile(values, count, 0.9),
                     percentile(colours, count, 0.5), percentile(distances, count, 0.5),
                     (float)count / TRIAL_PIXELS};
    return SCB_OK;
}

static double exposure_for(const reading *r)
{
    if (!(r->bright > 0))
        return 1;
    /* Middle grey for the median, unless that would burn out the bright parts. */
    return fmin(0.22 / fmaxf(r->median, r->bright / 8), 0.9 / r->bright);
}

static void use_scene_lights(const tracer *t, render_frame *frame)
{
    const scb_light *lights = scb_get_table(t->scene, SCB_TABLE_LIGHTS, NULL);
    for (uint32_t i = t->record->light_count; i-- > 0;)
        if (lights[t->record->first_light + i].kind == SCB_LIGHT_ENVIRONMENT)
            frame->environment = t->record->first_light + i;
}

/* The sun shines over the viewer's left shoulder. */
static scb_status use_studio(tracer *t, render_frame *frame, double *exposure)
{
    vector sun = {{frame->up[0], frame->up[1], frame->up[2]}};
    sun = vector_add(sun, -0.6, vector_unit(vector_from_column(frame->camera.to_scene.rows, 0)));
    sun = vector_add(sun, 0.8, vector_unit(vector_from_column(frame->camera.to_scene.rows, 2)));
    sun = vector_unit(sun);
    for (int axis = 0; axis < 3; axis++)
        frame->sun[axis] = (float)sun.at[axis];
    frame->studio = 1;
    *exposure = 1;

    reading lit;
    SCB_TRY(take_reading(t, *frame, &lit));
    if (lit.coverage > 0.5F && lit.median < SHADED_RADIANCE * lit.colour) {
        frame->sky_distance = 0.4F * lit.distance;
        /* Light that bounces on would leave a white room without any shade. */
        frame->bounces = frame->bounces < ROOM_BOUNCES ? frame->bounces : ROOM_BOUNCES;
    }
    return SCB_OK;
}

scb_status choose_lighting(tracer *t, render_frame *frame, double *exposure)
{
    uint32_t lighting = t->options->lighting;
    frame->environment = SCB_NONE;
    frame->sky_distance = FLT_MAX;
    frame->brightest = FLT_MAX;
    bool has_lights = t->record->light_count > 0;
    bool has_lamps = t->record->emitter_count > 0 && t->traits.has_lamps;
    if (lighting == SCB_LIGHTING_STUDIO ||
        (lighting == SCB_LIGHTING_AUTO && !has_lights && !has_lamps))
        return use_studio(t, frame, exposure);

    use_scene_lights(t, frame);
    reading r;
    SCB_TRY(take_reading(t, *frame, &r));
    *exposure = exposure_for(&r);
    bool is_lit = has_lights ? r.bright > 0 || r.coverage == 0 : r.median >= GLOW_RADIANCE;
    return is_lit || lighting == SCB_LIGHTING_SCENE ? SCB_OK : use_studio(t, frame, exposure);
}
