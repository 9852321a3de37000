/* assimp's nodes as instances and lists, and the cameras and lights that they carry. */
#include "import/modules/assimp/describe.h"

#include <assimp/cimport.h>

#include <math.h>

static const struct aiMatrix4x4 identity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

static struct aiMatrix4x4 multiply(struct aiMatrix4x4 outer, struct aiMatrix4x4 inner)
{
    aiMultiplyMatrix4(&outer, &inner);
    return outer;
}

static void emit_placed(assimp_record *record, struct aiMatrix4x4 m)
{
    double rows[3][4] = {
        {m.a1, m.a2, m.a3, m.a4}, {m.b1, m.b2, m.b3, m.b4}, {m.c1, m.c2, m.c3, m.c4}};
    memcpy(record->transform, rows, sizeof rows);
    emit(record);
}

static void describe_list(const struct aiScene *scene, const struct aiNode *node,
                          struct aiMatrix4x4 transform);

static void describe_node(const struct aiScene *scene, const struct aiNode *node,
                          struct aiMatrix4x4 above)
{
    struct aiMatrix4x4 transform = multiply(above, node->mTransformation);
    assimp_record record = named_record(ASSIMP_INSTANCE, node->mName.data);
    record.instance.of_list = node->mNumChildren > 0 || node->mNumMeshes > 1;
    record.instance.mesh = node->mNumMeshes == 1 ? node->mMeshes[0] : SCB_NONE;
    if (record.instance.of_list)
        describe_list(scene, node, identity);
    emit_placed(&record, transform);
}

static void describe_list(const struct aiScene *scene, const struct aiNode *node,
                          struct aiMatrix4x4 transform)
{
    assimp_record list = named_record(ASSIMP_LIST, node->mName.data);
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        assimp_record record = named_record(ASSIMP_INSTANCE, node->mName.data);
        record.instance.mesh = node->mMeshes[i];
        emit_placed(&record, transform);
    }
    list.count = (uint64_t)node->mNumMeshes + node->mNumChildren;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        describe_node(scene, node->mChildren[i], transform);
    emit(&list);
}

void describe_nodes(const struct aiScene *scene)
{
    describe_list(scene, scene->mRootNode, scene->mRootNode->mTransformation);
}

/* assimp ties a camera or light to its node by name alone. */
typedef struct node_search {
    const char *name;
    bool allows_meshes;
    unsigned wanted; /* Of the nodes that match, children first, as assimp makes them. */
    unsigned count;
    struct aiMatrix4x4 transform;
} node_search;

static void search_below(const struct aiNode *node, struct aiMatrix4x4 above, node_search *search)
{
    struct aiMatrix4x4 transform = multiply(above, node->mTransformation);
    for (unsigned i = 0; i < node->mNumChildren; i++)
        search_below(node->mChildren[i], transform, search);
    if ((node->mNumMeshes > 0 && !search->allows_meshes) ||
        strcmp(node->mName.data, search->name) != 0)
        return;
    if (search->count++ <= search->wanted)
        search->transform = transform;
}

static node_search search_nodes(const struct aiScene *scene, const char *name, bool allows_meshes,
                                unsigned wanted)
{
    node_search search = {name, allows_meshes, wanted, 0, identity};
    search_below(scene->mRootNode, identity, &search);
    return search;
}

/* Cameras come before lights. */
static const char *viewpoint_name(const struct aiScene *scene, unsigned index)
{
    return index < scene->mNumCameras ? scene->mCameras[index]->mName.data
                                      : scene->mLights[index - scene->mNumCameras]->mName.data;
}

bool has_namesakes(const struct aiScene *scene)
{
    for (unsigned i = 0; i < scene->mNumCameras + scene->mNumLights; i++)
        if (search_nodes(scene, viewpoint_name(scene, i), true, 0).count > 1)
            return true;
    return false;
}

/* Namesakes pair off with their nodes in order. False if the numbers do not allow that. */
static bool find_transform(const struct aiScene *scene, unsigned index, struct aiMatrix4x4 *out)
{
    const char *name = viewpoint_name(scene, index);
    bool is_camera = index < scene->mNumCameras;
    unsigned end = scene->mNumCameras + (is_camera ? 0 : scene->mNumLights);
    unsigned earlier = 0, total = 0;
    for (unsigned i = is_camera ? 0 : scene->mNumCameras; i < end; i++)
        if (strcmp(viewpoint_name(scene, i), name) == 0) {
            earlier += i < index;
            total++;
        }
    node_search search = search_nodes(scene, name, false, earlier);
    if (search.count < total)
        search = search_nodes(scene, name, true, earlier);
    *out = search.transform;
    return search.count <= 1 || search.count == total;
}

static struct aiVector3D unit_cross(struct aiVector3D a, struct aiVector3D b)
{
    struct aiVector3D product;
    aiVector3CrossProduct(&product, &a, &b);
    aiVector3NormalizeSafe(&product);
    return product;
}

/* Places the record so that its -z is `ahead`. */
static void emit_aimed(struct aiMatrix4x4 node, assimp_record *record, struct aiVector3D at,
                       struct aiVector3D ahead, struct aiVector3D up)
{
    const struct aiVector3D ups[] = {up, {0, 1, 0}, {0, 0, 1}};
    if (!(aiVector3Length(&ahead) > 0))
        ahead = (struct aiVector3D){0, 0, -1};
    struct aiVector3D x = {0, 0, 0};
    for (size_t i = 0; i < sizeof ups / sizeof *ups && !(aiVector3Length(&x) > 0); i++)
        x = unit_cross(ahead, ups[i]);
    struct aiVector3D y = unit_cross(x, ahead);
    struct aiVector3D z = unit_cross(x, y);
    struct aiMatrix4x4 frame = {x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y,
                                x.z, y.z, z.z, at.z, 0,   0,   0,   1};
    emit_placed(record, multiply(node, frame));
}

/* assimp resets the direction of a 3DS camera or spot light that has a keyframe node. */
static bool has_lost_aim(const struct aiScene *scene, struct aiVector3D ahead)
{
    return is_from(scene, "Discreet 3DS") && ahead.x == 0 && ahead.y == 0 && ahead.z == 1;
}

static scb_camera flat_camera(const flat_lens *lens)
{
    float width = lens->half_width, height = lens->half_height;
    float aspect = width > 0 && height > 0 ? width / height : lens->aspect_ratio;
    if (height == 0)
        height = aspect > 0 ? width / aspect : width;
    return (scb_camera){
        .kind = SCB_CAMERA_ORTHOGRAPHIC, .height = 2 * height, .aspect_ratio = aspect};
}

static void describe_camera(const struct aiScene *scene, const struct aiCamera *camera,
                            struct aiMatrix4x4 node, const flat_lens *flat)
{
    /* Whatever assimp's header says, its importers give the whole angle. */
    float half_angle = camera->mHorizontalFOV / 2;
    float aspect = camera->mAspect > 0 && isfinite(camera->mAspect) ? camera->mAspect : 0;
    assimp_record record = named_record(ASSIMP_CAMERA, camera->mName.data);
    record.camera.aspect_ratio = aspect;
    record.camera.height = 2 * atanf(tanf(half_angle) / (aspect > 0 ? aspect : 1));
    /* For a COLLADA lens that it cannot make out, assimp converts its default to radians twice. */
    bool unknown = fabs(camera->mHorizontalFOV - M_PI_4 * M_PI / 180) < 1e-7;
    if (flat)
        record.camera = flat_camera(flat);
    if (record.camera.height > 0 && (flat || !unknown) && !has_lost_aim(scene, camera->mLookAt))
        emit_aimed(node, &record, camera->mPosition, camera->mLookAt, camera->mUp);
    else
        helper_leave_out("camera", 1);
}

static void describe_light(const struct aiScene *scene, const struct aiLight *source,
                           struct aiMatrix4x4 node)
{
    assimp_record record = named_record(ASSIMP_LIGHT, source->mName.data);
    scb_light *light = &record.light;
    float rgb[] = {source->mColorDiffuse.r, source->mColorDiffuse.g, source->mColorDiffuse.b};
    *light = (scb_light){.kind = SCB_LIGHT_POINT, .image = SCB_NONE};
    light->intensity = fmaxf(fmaxf(rgb[0], rgb[1]), rgb[2]);
    if (source->mType == aiLightSource_DIRECTIONAL) {
        light->kind = SCB_LIGHT_DIRECTIONAL;
    } else if (source->mType == aiLightSource_SPOT && !has_lost_aim(scene, source->mDirection)) {
        light->kind = SCB_LIGHT_SPOT;
        light->outer_cone_radians = fminf(fmaxf(source->mAngleOuterCone / 2, 1e-3F), (float)M_PI);
        light->inner_cone_radians =
            fminf(fmaxf(source->mAngleInnerCone / 2, 0), light->outer_cone_radians);
    } else if (source->mType != aiLightSource_POINT) {
        helper_leave_out("light", 1);
        return;
    }
    if (!(light->intensity > 0) || !isfinite(light->intensity))
        return;
    helper_leave_out("light falloff",
                     light->kind != SCB_LIGHT_DIRECTIONAL && source->mAttenuationQuadratic == 0);
    for (int i = 0; i < 3; i++)
        light->colour[i] = fmaxf(rgb[i] / light->intensity, 0);
    emit_aimed(node, &record, source->mPosition, source->mDirection, source->mUp);
}

void describe_viewpoints(const struct aiScene *scene, const struct aiScene *by_id)
{
    const struct aiScene *named = by_id ? by_id : scene;
    for (unsigned i = 0; i < scene->mNumCameras + scene->mNumLights; i++) {
        struct aiMatrix4x4 node;
        if (!find_transform(named, i, &node))
            helper_leave_out(i < scene->mNumCameras ? "camera" : "light", 1);
        else if (i < scene->mNumCameras)
            describe_camera(scene, scene->mCameras[i], node,
                            find_flat_lens(viewpoint_name(named, i), by_id != NULL));
        else
            describe_light(scene, scene->mLights[i - scene->mNumCameras], node);
    }
}
