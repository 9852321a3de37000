/* Choosing the camera. */
#include "render/stages.h"

#include "base/units.h"

#include <sceneblob/materials.h>

#define OUTSIDE_FOV_DEGREES 30
#define AIMED_FOV_DEGREES 45
#define INSIDE_FOV_DEGREES 60
#define MARGIN 1.08

/* How many times more triangles a view must show to replace the one from the front. */
#define OTHER_SIDE_GAIN 1.8
#define INSIDE_GAIN 2.2
/* A view from within a room has this share of its pixels on a surface. */
#define ENCLOSED_SHARE 0.85
/* A room reaches this share of the extent's radius from the eye; a part of the scene does not. */
#define ROOM_REACH 0.5
/* The busy extent is framed instead of the whole if it is this many times smaller. */
#define ZOOM_RATIO 5

/* Unit axes. */
typedef struct basis {
    vector right;
    vector up;
    vector back;
} basis;

typedef struct search {
    tracer *tracer;
    basis ground; /* Level, facing the scene's front. */
    double aspect_ratio;
    scb_camera best;
    double best_score;
    bool is_final;
} search;

static basis look_along(vector back, vector up)
{
    back = vector_unit(back);
    vector right = vector_cross(up, back);
    if (vector_length(right) < 1e-6)
        right =
            vector_cross(fabs(back.at[2]) < 0.9 ? (vector){{0, 0, -1}} : (vector){{0, 1, 0}}, back);
    right = vector_unit(right);
    return (basis){right, vector_cross(back, right), back};
}

/* The front is towards +z, as in glTF, or towards -y if z is up. */
static basis ground_basis(vector up)
{
    vector front = fabs(up.at[2]) < 0.9 ? (vector){{0, 0, 1}} : (vector){{0, -1, 0}};
    return look_along(vector_add(front, -scb_dot(front.at, up.at), up), up);
}

static double fov_radians(const tracer *t, double default_degrees)
{
    return (t->options->fov_degrees > 0 ? t->options->fov_degrees : default_degrees) * M_PI / 180;
}

static scb_camera make_camera(vector eye, basis axes, double fov)
{
    scb_camera camera = {.kind = SCB_CAMERA_PERSPECTIVE, .height = (float)fov};
    const vector columns[4] = {axes.right, axes.up, axes.back, eye};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            camera.to_scene.rows[row][column] = (float)columns[column].at[row];
    return camera;
}

/* Half the box's width along a unit direction. */
static double radius_along(const box *b, vector direction)
{
    double radius = 0;
    for (int axis = 0; axis < 3; axis++)
        radius += fabs(direction.at[axis]) * b->radii.at[axis];
    return radius;
}

/* Backs away from `target` until the whole box is in the picture. */
static scb_camera frame_box(const search *s, const box *b, vector target, vector back)
{
    double fov = fov_radians(s->tracer, OUTSIDE_FOV_DEGREES);
    basis axes = look_along(back, s->ground.up);
    double distance = 0;
    for (int i = 0; i < 8; i++) {
        vector corner = vector_subtract(b->centre, target);
        for (int axis = 0; axis < 3; axis++)
            corner.at[axis] += (i >> axis & 1 ? 1 : -1) * b->radii.at[axis];
        double aside = fmax(fabs(scb_dot(corner.at, axes.right.at)) / s->aspect_ratio,
                            fabs(scb_dot(corner.at, axes.up.at)));
        distance = fmax(distance, scb_dot(corner.at, axes.back.at) + MARGIN * aside / tan(fov / 2));
    }
    return make_camera(vector_add(target, distance, axes.back), axes, fov);
}

/* Towards the viewer of a box's front, a little from above and the right, and more from the side
 * on which the box is broad. */
static vector three_quarter_view(const box *b, basis ground)
{
    double width = radius_along(b, ground.right), height = radius_along(b, ground.up);
    double depth = radius_along(b, ground.back);
    double floor = 0.1 * scb_dot(b->radii.at, b->radii.at);
    vector back = vector_scale(floor + width * height, ground.back);
    back = vector_add(back, 0.4 * (floor + depth * height), ground.right);
    return vector_add(back, 0.3 * (floor + width * depth), ground.up);
}

static int compare_ids(const void *a, const void *b)
{
    const survey_pixel *first = a, *second = b;
    if (first->placement != second->placement)
        return first->placement < second->placement ? -1 : 1;
    return (first->triangle > second->triangle) - (first->triangle < second->triangle);
}

static scb_status survey_trial(tracer *t, render_frame frame, survey_pixel **out)
{
    frame.width = TRIAL_WIDTH;
    frame.height = TRIAL_HEIGHT;
    return tracer_survey(t, &frame, out);
}

/* What a trial picture shows. */
typedef struct census {
    double hits;
    double triangles;
    double fronts; /* Triangles that face the camera. */
    double reach;  /* The distance to the farthest. */
} census;

static census take_census(survey_pixel *pixels)
{
    census c = {0};
    qsort(pixels, TRIAL_PIXELS, sizeof *pixels, compare_ids);
    for (size_t i = 0; i < TRIAL_PIXELS && pixels[i].placement != SCB_NONE; i++) {
        bool is_new = i == 0 || compare_ids(&pixels[i - 1], &pixels[i]) != 0;
        c.hits++;
        c.triangles += is_new;
        c.fronts += is_new && !pixels[i].is_back;
        c.reach = fmax(c.reach, pixels[i].distance);
    }
    return c;
}

/* Scores a view by the number of triangles that it shows, and keeps the best. `room` is the box
 * that a view from within should look across, else NULL. */
static scb_status try_view(search *s, scb_camera camera, double gain, const box *room)
{
    if (s->is_final)
        return SCB_OK;
    survey_pixel *pixels = NULL;
    SCB_TRY(survey_trial(s->tracer, (render_frame){.camera = camera}, &pixels));
    census c = take_census(pixels);
    free(pixels);
    bool is_enclosed = c.hits > ENCLOSED_SHARE * TRIAL_PIXELS;
    if (room && !(is_enclosed && c.reach > ROOM_REACH * vector_length(room->radii)))
        return SCB_OK;
    /* From within a solid, there is nothing to see but the backs of its triangles. */
    double score = (is_enclosed ? c.fronts : c.triangles) / gain;
    if (score > s->best_score) {
        s->best = camera;
        s->best_score = score;
        /* Where most pixels show a triangle of their own, a count says no more than coverage. */
        s->is_final = gain == 1 && c.triangles > c.hits / 2 && c.hits > 0.05 * TRIAL_PIXELS;
    }
    return SCB_OK;
}

static basis turned(basis ground, int eighths)
{
    double angle = eighths * M_PI / 4;
    vector back = vector_scale(cos(angle), ground.back);
    return look_along(vector_add(back, sin(angle), ground.right), ground.up);
}

static scb_status try_outside(search *s, const box *b, double gain)
{
    /* A box that is open at the front and lit from within is black from any other side. */
    double straight_gain = s->tracer->record->emitter_count > 0 ? 0.8 : 0.99;
    for (int eighths = 0; eighths < 8; eighths += 2) {
        basis side = turned(s->ground, eighths);
        double side_gain = eighths == 0 ? gain : gain * OTHER_SIDE_GAIN;
        vector above = three_quarter_view(b, side);
        vector below = vector_add(above, -2 * scb_dot(above.at, side.up.at), side.up);
        SCB_TRY(try_view(s, frame_box(s, b, b->centre, above), side_gain, NULL));
        SCB_TRY(
            try_view(s, frame_box(s, b, b->centre, side.back), side_gain * straight_gain, NULL));
        SCB_TRY(try_view(s, frame_box(s, b, b->centre, below), gain * 2 * OTHER_SIDE_GAIN, NULL));
    }
    return SCB_OK;
}

/* Looks across the box from near each wall and corner. */
static scb_status try_inside(search *s, const box *b)
{
    for (int eighths = 0; eighths < 8; eighths++) {
        basis side = turned(s->ground, eighths);
        vector middle = vector_add(b->centre, -0.25 * radius_along(b, side.up), side.up);
        vector eye = middle;
        for (int axis = 0; axis < 3; axis++)
            eye.at[axis] += 0.65 * side.back.at[axis] * b->radii.at[axis];
        vector back = vector_subtract(eye, middle);
        basis axes = vector_length(back) > 0 ? look_along(back, side.up) : side;
        scb_camera camera = make_camera(eye, axes, fov_radians(s->tracer, INSIDE_FOV_DEGREES));
        SCB_TRY(try_view(s, camera, INSIDE_GAIN, b));
    }
    return SCB_OK;
}

static scb_status search_views(search *s, const box *whole, box busy)
{
    SCB_TRY(try_outside(s, whole, 1));
    SCB_TRY(try_inside(s, whole));
    SCB_TRY(try_inside(s, &busy));
    if (ZOOM_RATIO * vector_length(busy.radii) > vector_length(whole->radii))
        return SCB_OK;
    busy.radii = vector_add(busy.radii, 0.2, busy.radii);
    return try_outside(s, &busy, OTHER_SIDE_GAIN);
}

static scb_status aim_camera(tracer *t, vector up, render_frame *frame)
{
    bool has_eye = t->options->flags & SCB_RENDER_EYE;
    bool has_target = t->options->flags & SCB_RENDER_TARGET;
    box whole = {0}, busy = {0};
    if (!has_eye || !has_target)
        SCB_TRY(find_extents(t, &whole, &busy));
    vector origin = vector_of(t->info.origin);
    vector target =
        has_target ? vector_subtract(vector_of(t->options->target), origin) : whole.centre;
    search s = {t, ground_basis(up), .aspect_ratio = (double)frame->width / frame->height};
    if (has_eye) {
        vector eye = vector_subtract(vector_of(t->options->eye), origin);
        vector back = vector_subtract(eye, target);
        s.best = make_camera(eye, vector_length(back) > 0 ? look_along(back, up) : s.ground,
                             fov_radians(t, AIMED_FOV_DEGREES));
    } else {
        s.best = frame_box(&s, &whole, target, three_quarter_view(&whole, s.ground));
        if (!has_target)
            SCB_TRY(search_views(&s, &whole, busy));
    }
    t->camera = SCB_NONE;
    frame->camera = s.best;
    frame->lens = (scb_lens){0};
    return SCB_OK;
}

/* The axis that is nearest to the top of a camera's picture. */
static vector nearest_up_axis(const scb_camera *camera)
{
    vector top = vector_from_column(camera->to_scene.rows, 1);
    int nearest = 1;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(top.at[axis]) > fabs(top.at[nearest]))
            nearest = axis;
    vector up = {{0}};
    up.at[nearest] = top.at[nearest] < 0 ? -1 : 1;
    return up;
}

/* The axis that the scene states, else its camera's, else +y. */
static vector scene_up_axis(const tracer *t, const scb_camera *own)
{
    scb_units units;
    scb_get_units(t->scene, t->info.scene_index, &units);
    if (units.up_axis == SCB_AXIS_UNSTATED && own)
        return nearest_up_axis(own);
    scb_affine turn = scb_turn_to_y(units.up_axis);
    return vector_of(turn.rows[1]);
}

static scb_status sees_something(tracer *t, const render_frame *frame, bool *out)
{
    survey_pixel *pixels = NULL;
    SCB_TRY(survey_trial(t, *frame, &pixels));
    *out = false;
    for (size_t i = 0; i < TRIAL_PIXELS; i++)
        *out |= pixels[i].placement != SCB_NONE;
    free(pixels);
    return SCB_OK;
}

static scb_status use_camera(tracer *t, const scb_camera *own, render_frame *frame)
{
    frame->camera = *own;
    if (own->kind == SCB_CAMERA_PERSPECTIVE && t->options->fov_degrees > 0)
        frame->camera.height = (float)fov_radians(t, 0);
    const scb_camera *cameras = scb_get_table(t->scene, SCB_TABLE_CAMERAS, NULL);
    t->camera = (uint32_t)(own - cameras);
    SCB_TRY(tracer_follow_camera(t, frame));
    return scb_get_lens(t->scene, t->camera, &frame->lens, t->err);
}

scb_status choose_view(tracer *t, const scb_camera *own, render_frame *frame)
{
    const scb_render_options *options = t->options;
    vector up = vector_unit(vector_of(options->up));
    if (vector_length(up) == 0)
        up = scene_up_axis(t, own);
    for (int axis = 0; axis < 3; axis++)
        frame->up[axis] = (float)up.at[axis];
    bool uses_own = own;
    if (own)
        SCB_TRY(use_camera(t, own, frame));
    /* In a sequence, things may yet come into view. */
    if (own && !options->camera && !options->frame && t->record->triangle_count > 0)
        SCB_TRY(sees_something(t, frame, &uses_own));
    if (own && !uses_own && options->warning)
        options->warning(options->user,
                         "the scene's camera sees nothing, so another view is chosen");
    return uses_own ? SCB_OK : aim_camera(t, up, frame);
}
