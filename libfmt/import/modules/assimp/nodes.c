/* assimp's nodes as instances and lists, and the cameras and lights that they carry. */
#include "import/modules/assimp/describe.h"

#include <assimp/cimport.h>
#include <assimp/version.h>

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

/* Gives the number of instances made. FBX pivots come as a chain of nodes that the source does not
 * have, so their transforms are handed down instead. */
static uint64_t describe_node(const struct aiScene *scene, const struct aiNode *node,
                              struct aiMatrix4x4 pivots)
{
    struct aiMatrix4x4 transform = multiply(pivots, node->mTransformation);
    if (node->mNumMeshes == 0 && strstr(node->mName.data, "_$AssimpFbx$_")) {
        uint64_t count = 0;
        for (unsigned i = 0; i < node->mNumChildren; i++)
            count += describe_node(scene, node->mChildren[i], transform);
        return count;
    }
    assimp_record record = named_record(ASSIMP_INSTANCE, node->mName.data);
    record.instance.of_list = node->mNumChildren > 0 || node->mNumMeshes > 1;
    record.instance.mesh = node->mNumMeshes == 1 ? node->mMeshes[0] : SCB_NONE;
    if (record.instance.of_list)
        describe_list(scene, node, identity);
    emit_placed(&record, transform);
    return 1;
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
    list.count = node->mNumMeshes;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        list.count += describe_node(scene, node->mChildren[i], transform);
    emit(&list);
}

void describe_nodes(const struct aiScene *scene)
{
    describe_list(scene, scene->mRootNode, scene->mRootNode->mTransformation);
}

/* A camera or light belongs to the node of the same name. */
static bool find_transform(const struct aiNode *node, const char *name, struct aiMatrix4x4 above,
                           struct aiMatrix4x4 *out)
{
    struct aiMatrix4x4 transform = multiply(above, node->mTransformation);
    if (node->mNumMeshes == 0 && strcmp(node->mName.data, name) == 0) {
        *out = transform;
        return true;
    }
    for (unsigned i = 0; i < node->mNumChildren; i++)
        if (find_transform(node->mChildren[i], name, transform, out))
            return true;
    return false;
}

static struct aiVector3D unit_cross(struct aiVector3D a, struct aiVector3D b)
{
    struct aiVector3D product;
    aiVector3CrossProduct(&product, &a, &b);
    aiVector3NormalizeSafe(&product);
    return product;
}

/* Places the record so that its -z is `ahead`. */
static void emit_aimed(const struct aiScene *scene, assimp_record *record, struct aiVector3D at,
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
    struct aiMatrix4x4 node = identity;
    find_transform(scene->mRootNode, record->parts[ASSIMP_NAME].data, identity, &node);
    emit_placed(record, multiply(node, frame));
}

/* assimp resets the direction of a 3DS camera or spot light that has a keyframe node. */
static bool has_lost_aim(const struct aiScene *scene, struct aiVector3D ahead)
{
    return is_from(scene, "Discreet 3DS") && ahead.x == 0 && ahead.y == 0 && ahead.z == 1;
}

static void describe_camera(const struct aiScene *scene, const struct aiCamera *camera)
{
    /* Whatever assimp's header says, its importers give the whole angle; FBX's did until 5.3. */
    bool halved =
        is_from(scene, "Autodesk FBX") && 100 * aiGetVersionMajor() + aiGetVersionMinor() >= 503;
    float half_angle = camera->mHorizontalFOV / (halved ? 1.0F : 2.0F);
    float aspect = camera->mAspect > 0 && isfinite(camera->mAspect) ? camera->mAspect : 0;
    assimp_record record = named_record(ASSIMP_CAMERA, camera->mName.data);
    record.camera.aspect_ratio = aspect;
    record.camera.height = 2 * atanf(tanf(half_angle) / (aspect > 0 ? aspect : 1));
    /* For a COLLADA lens that it cannot make out, assimp converts its default to radians twice. */
    bool unknown = fabs(camera->mHorizontalFOV - M_PI_4 * M_PI / 180) < 1e-7;
    if (record.camera.height > 0 && !unknown && !has_lost_aim(scene, camera->mLookAt))
        emit_aimed(scene, &record, camera->mPosition, camera->mLookAt, camera->mUp);
    else
        leave_out("camera", 1);
}

static void describe_light(const struct aiScene *scene, const struct aiLight *source)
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
        leave_out("light", 1);
        return;
    }
    if (!(light->intensity > 0) || !isfinite(light->intensity))
        return;
    for (int i = 0; i < 3; i++)
        light->colour[i] = fmaxf(rgb[i] / light->intensity, 0);
    emit_aimed(scene, &record, source->mPosition, source->mDirection, source->mUp);
}

void describe_viewpoints(const struct aiScene *scene)
{
    for (unsigned i = 0; i < scene->mNumCameras; i++)
        describe_camera(scene, scene->mCameras[i]);
    for (unsigned i = 0; i < scene->mNumLights; i++)
        describe_light(scene, scene->mLights[i]);
}
