#include "import/fbx/fbx.h"

#include <sceneblob/animation.h>

#define RADIANS_PER_DEGREE (M_PI / 180)
#define MILLIMETRES_PER_INCH 25.4
/* The size of an orthographic view at a zoom of 1, from all writers but Blender. */
#define ORTHOGRAPHIC_SIZE 30

enum { FIXED_RATIO = 1, FIXED_WIDTH = 3, FIXED_HEIGHT = 4 };                   /* AspectRatioMode */
enum { FIT_VERTICAL = 1, FIT_HORIZONTAL = 2, FIT_FILL = 3, FIT_OVERSCAN = 4 }; /* GateFit */
enum { BOTH_ANGLES = 0, HORIZONTAL_ANGLE = 1, VERTICAL_ANGLE = 2 };            /* ApertureMode */
enum { POINT_LIGHT = 0, DIRECTIONAL_LIGHT = 1, SPOT_LIGHT = 2, AREA_LIGHT = 3 }; /* LightType */
enum { QUADRATIC_DECAY = 2 };

static const fbx_node *linked_node(const fbx_reader *r, const fbx_node *node, const char *property)
{
    FBX_EACH_LINK (link, node->model, FBX_MODEL)
        if (fbx_is(link->property, property) && link->source->row != SCB_NONE)
            return &r->nodes.items[link->source->row];
    return NULL;
}

bool fbx_find_aim(const fbx_reader *r, const fbx_node *node, const fbx_node *out[FBX_AIM_COUNT])
{
    if (!fbx_source(node->model, FBX_CAMERA) && !fbx_source(node->model, FBX_LIGHT))
        return false;
    out[FBX_AIM_OWN] = node;
    out[FBX_AIM_PARENT] = &r->nodes.items[node->parent];
    out[FBX_AIM_TARGET] = linked_node(r, node, "LookAtProperty");
    out[FBX_AIM_ABOVE] = linked_node(r, node, "UpVectorProperty");
    return out[FBX_AIM_TARGET];
}

static void offset_to(const scb_affine *from, const scb_affine *to, double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = to->rows[i][3] - from->rows[i][3];
}

bool fbx_aim(const fbx_reader *r, const fbx_node *const nodes[FBX_AIM_COUNT],
             const scb_affine *worlds, scb_affine *out)
{
    scb_affine saved[FBX_AIM_COUNT], from_world;
    for (int i = 0; !worlds && i < FBX_AIM_COUNT; i++)
        saved[i] = nodes[i] ? nodes[i]->pose.world : SCB_IDENTITY;
    worlds = worlds ? worlds : saved;
    if (!scb_invert_affine(&worlds[FBX_AIM_PARENT], &from_world))
        return false;
    double frame[3][3], up[3] = {r->up[0], r->up[1], r->up[2]};
    offset_to(&worlds[FBX_AIM_TARGET], &worlds[FBX_AIM_OWN], frame[2]);
    if (nodes[FBX_AIM_ABOVE])
        offset_to(&worlds[FBX_AIM_OWN], &worlds[FBX_AIM_ABOVE], up);
    scb_cross(up, frame[2], frame[0]);
    scb_cross(frame[2], frame[0], frame[1]);
    scb_affine aimed = worlds[FBX_AIM_OWN];
    for (int axis = 0; axis < 3; axis++) {
        double length = sqrt(scb_dot(frame[axis], frame[axis]));
        if (!isnormal(length))
            return false;
        for (int i = 0; i < 3; i++)
            aimed.rows[i][axis] = frame[axis][i] / length;
    }
    *out = scb_chain_affine(&from_world, &aimed);
    return true;
}

/* Into the parent's list, from a frame that looks down -z. `axes` turns that into the model's,
 * unless the model is aimed at another. */
static scb_affine place(const fbx_reader *r, const fbx_node *node, const scb_affine *axes)
{
    scb_affine map = scb_chain_affine(&node->pose.local, axes);
    const fbx_node *nodes[FBX_AIM_COUNT];
    if (fbx_find_aim(r, node, nodes))
        fbx_aim(r, nodes, NULL, &map);
    return map;
}

/* Makes the latest camera or light move with its node. */
static scb_status attach(fbx_reader *r, const fbx_node *node)
{
    return r->samples.count > 0
               ? scb_builder_attach(r->context->builder, node->instance, r->context->err)
               : SCB_OK;
}

/* 0 if the file does not say. */
static double read_aspect(const fbx_graph *g, const fbx_object *camera)
{
    double width = fbx_number(g, camera, "AspectWidth", fbx_number(g, camera, "AspectW", 0));
    double height = fbx_number(g, camera, "AspectHeight", fbx_number(g, camera, "AspectH", 0));
    double mode = fbx_number(g, camera, "AspectRatioMode", 0), aspect = width / height;
    if (mode == FIXED_WIDTH || mode == FIXED_HEIGHT)
        aspect = mode == FIXED_WIDTH ? 1 / height : width;
    return aspect > 1e-6 && aspect < 1e6 ? aspect : 0;
}

/* The height of the picture at a distance of 1. `gate` is its height on the film, in inches. */
static double read_window(const fbx_graph *g, const fbx_object *camera, double aspect, double gate)
{
    double mode = fbx_number(g, camera, "ApertureMode", VERTICAL_ANGLE);
    if (mode > VERTICAL_ANGLE)
        return gate * MILLIMETRES_PER_INCH / fbx_number(g, camera, "FocalLength", 0);
    double degrees =
        fbx_number(g, camera, mode == BOTH_ANGLES ? "FieldOfViewY" : "FieldOfView", 40);
    return 2 * tan(degrees * RADIANS_PER_DEGREE / 2) / (mode == HORIZONTAL_ANGLE ? aspect : 1);
}

static double world_scale(const fbx_node *node)
{
    return cbrt(fabs(scb_determinant(&node->pose.world)));
}

static scb_status add_camera(fbx_reader *r, const fbx_node *node, const fbx_object *object,
                             const char *name, uint32_t list)
{
    static const scb_affine down_x = {{{0, 0, -1, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}}};
    const fbx_graph *g = &r->graph;
    double film_width =
        fbx_number(g, object, "FilmWidth", 0.816) * fbx_number(g, object, "FilmSqueezeRatio", 1);
    double film_height = fbx_number(g, object, "FilmHeight", 0.612);
    double stated = read_aspect(g, object), film_aspect = film_width / film_height;
    double aspect = stated > 0 ? stated : film_aspect, fit = fbx_number(g, object, "GateFit", 0);
    bool fits_width = fit == FIT_HORIZONTAL || (fit == FIT_FILL && aspect > film_aspect) ||
                      (fit == FIT_OVERSCAN && aspect < film_aspect);
    double gate = fits_width ? film_width / aspect : film_height;
    double near = fmax(fbx_number(g, object, "NearPlane", 0), 0);
    double far = fbx_number(g, object, "FarPlane", 0);
    scb_camera camera = {.height = (float)(2 * atan(read_window(g, object, aspect, gate) / 2)),
                         .aspect_ratio = (float)stated,
                         .near_distance = (float)near,
                         .far_distance = far > near && isfinite((float)far) ? (float)far : 0};
    if (fbx_number(g, object, "CameraProjectionType", 0) == 1) {
        double size = r->writer == FBX_BY_BLENDER ? world_scale(node) : ORTHOGRAPHIC_SIZE;
        camera.kind = SCB_CAMERA_ORTHOGRAPHIC;
        camera.height =
            (float)(size * fbx_number(g, object, "OrthoZoom", 1) / (fits_width ? aspect : 1));
    }
    scb_parameter shift = {"shift",
                           2,
                           {fbx_number(g, object, "FilmOffsetX", 0) / gate,
                            fbx_number(g, object, "FilmOffsetY", 0) / gate}};
    if (!(camera.height > 0) || !isfinite(camera.height) || !isfinite(camera.near_distance) ||
        !scb_vector_fits(shift.values)) {
        import_leave_out(r->context, "invalid camera", 1);
        return SCB_OK;
    }
    import_leave_out(r->context, "depth-of-field setting",
                     fbx_number(g, object, "UseDepthOfField", 0) != 0);
    import_leave_out(r->context, "camera roll",
                     linked_node(r, node, "LookAtProperty") &&
                         fbx_number(g, object, "Roll", 0) != 0);
    scb_affine map = place(r, node, &down_x);
    SCB_TRY(scb_builder_add_camera_with(r->context->builder, list, name, &camera,
                                        &(scb_parameters){.items = &shift, .count = 1}, map.rows[0],
                                        r->context->err));
    return attach(r, node);
}

/* The file has whole angles, under names that changed with its version. */
static void read_cone(const fbx_graph *g, const fbx_object *object, scb_light *light)
{
    double outer = fbx_number(g, object, "OuterAngle", fbx_number(g, object, "Cone angle", 45));
    double inner = fbx_number(g, object, "InnerAngle", fbx_number(g, object, "HotSpot", 0));
    outer = fmin(fmax(outer, 0.1), 360);
    light->outer_cone_radians = (float)(outer * RADIANS_PER_DEGREE / 2);
    light->inner_cone_radians = (float)(fmin(fmax(inner, 0), outer) * RADIANS_PER_DEGREE / 2);
}

static scb_status add_light(fbx_reader *r, const fbx_node *node, const fbx_object *object,
                            const char *name, uint32_t list)
{
    static const scb_affine down_minus_y = {{{1, 0, 0, 0}, {0, 0, 1, 0}, {0, -1, 0, 0}}};
    const fbx_graph *g = &r->graph;
    double type = fbx_number(g, object, "LightType", POINT_LIGHT), colour[3] = {1, 1, 1};
    double intensity = fbx_number(g, object, "Intensity", 100) / 100;
    fbx_vector(g, object, "Color", colour);
    if (intensity == 0 || fbx_number(g, object, "CastLight", 1) == 0)
        return SCB_OK;
    scb_light light = {.kind = SCB_LIGHT_DIRECTIONAL, .image = SCB_NONE};
    if (type != DIRECTIONAL_LIGHT) {
        light.kind = type == POINT_LIGHT ? SCB_LIGHT_POINT : SCB_LIGHT_SPOT;
        /* Blender's are watts, and it puts the area of a sphere and a further pi below them. */
        if (r->has_principled_materials)
            intensity /= (type == AREA_LIGHT ? 1 : 4 * M_PI) * M_PI * pow(r->metres_per_unit, 2);
        else if (fbx_number(g, object, "DecayType", 0) != QUADRATIC_DECAY)
            import_leave_out(r->context, "light falloff", 1);
    }
    light.intensity = (float)intensity;
    if (type > AREA_LIGHT || !(intensity > 0) || !isfinite(light.intensity) ||
        !scb_vector_fits(colour)) {
        import_leave_out(r->context, "light", 1);
        return SCB_OK;
    }
    if (type == SPOT_LIGHT)
        read_cone(g, object, &light);
    if (type == AREA_LIGHT) {
        light.outer_cone_radians = (float)M_PI_2;
        import_leave_out(r->context, "light shape", 1);
    }
    for (int i = 0; i < 3; i++)
        light.colour[i] = (float)fmax(colour[i], 0);
    scb_affine map = place(r, node, &down_minus_y);
    SCB_TRY(scb_builder_add_light(r->context->builder, list, name, &light, map.rows[0],
                                  r->context->err));
    return attach(r, node);
}

scb_status fbx_add_cameras_and_lights(fbx_reader *r, const fbx_node *node, uint32_t list)
{
    const fbx_object *camera = fbx_source(node->model, FBX_CAMERA);
    const fbx_object *light = node->is_hidden ? NULL : fbx_source(node->model, FBX_LIGHT);
    const char *name = camera || light ? fbx_text(&r->graph, node->model->name) : "";
    if (!name)
        return import_fail_memory(r->context);
    if (camera)
        SCB_TRY(add_camera(r, node, camera, name, list));
    return light ? add_light(r, node, light, name, list) : SCB_OK;
}
