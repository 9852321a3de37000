#include "import/modules/usd/motion.h"

#include <pxr/usd/usdGeom/mesh.h>
#include <pxr/usd/usdSkel/binding.h>
#include <pxr/usd/usdSkel/bindingAPI.h>
#include <pxr/usd/usdSkel/blendShapeQuery.h>
#include <pxr/usd/usdSkel/root.h>

using namespace pxr;
using std::string;

Motion::Motion(const UsdStageRefPtr &source, UsdTimeCode start)
    : stage(source), time(start), transforms(start),
      has_clock(std::isnormal(source->GetTimeCodesPerSecond()) &&
                source->GetTimeCodesPerSecond() > 0)
{
    helper_leave_out("invalid time rate", !has_clock);
}

void Motion::find_skins(const UsdPrim &prim)
{
    UsdSkelRoot root(prim);
    std::vector<UsdSkelBinding> bindings;
    auto active = UsdTraverseInstanceProxies(UsdPrimIsActive);
    if (root && skeletons.Populate(root, active))
        skeletons.ComputeSkelBindings(root, &bindings, active);
    for (const UsdSkelBinding &binding : bindings)
        if (UsdSkelSkeletonQuery skeleton = skeletons.GetSkelQuery(binding.GetSkeleton()))
            for (const UsdSkelSkinningQuery &query : binding.GetSkinningTargets())
                skins[query.GetPrim().GetPath()] = {binding.GetSkeleton().GetPrim(), skeleton,
                                                    query};
}

const Motion::Skin *Motion::skin_of(const UsdPrim &prim) const
{
    auto found = skins.find(prim.GetPath());
    return found == skins.end() ? nullptr : &found->second;
}

/* Times */

/* Each sample, and between them each frame, since a turn may pass 180 degrees. */
Motion::Times Motion::with_frames(Times samples) const
{
    constexpr double max_frames = 10000;
    if (samples.empty())
        return {};
    std::sort(samples.begin(), samples.end());
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
    double frame = std::max(stage->GetTimeCodesPerSecond() / stage->GetFramesPerSecond(),
                            (samples.back() - samples[0]) / max_frames);
    Times codes;
    for (size_t i = 0; i < samples.size(); i++) {
        double gap = i + 1 < samples.size() ? samples[i + 1] - samples[i] : 0;
        int steps = (int)std::fmin(std::fmax(std::round(gap / frame), 1), max_frames);
        for (int step = 0; step < steps; step++)
            codes.push_back(samples[i] + gap * step / steps);
    }
    return codes;
}

void Motion::emit_times(const string &name, Times codes) const
{
    for (double &code : codes)
        code = (code - stage->GetStartTimeCode()) / stage->GetTimeCodesPerSecond();
    emit_numbers<double>(name, codes.data(), codes.size());
}

Motion::Times Motion::joint_samples(const UsdSkelSkeletonQuery &skeleton) const
{
    Times samples;
    if (has_clock && skeleton.GetAnimQuery())
        skeleton.GetAnimQuery().GetJointTransformTimeSamples(&samples);
    return samples;
}

void Motion::add_transform_samples(const UsdPrim &prim, Times &samples) const
{
    Times own;
    if (UsdGeomXformable placed{prim}; placed && has_clock)
        placed.GetTimeSamples(&own);
    samples.insert(samples.end(), own.begin(), own.end());
}

/* Transforms */

void Motion::emit_track(const GfMatrix4d &first, const Times &codes,
                        const std::vector<GfMatrix4d> &keys) const
{
    if (first != GfMatrix4d(1))
        emit_numbers<double>("transform", &first, 1);
    if ((size_t)std::count(keys.begin(), keys.end(), first) == keys.size())
        return;
    emit_times("keyTimes", codes);
    emit_numbers<double>("keyTransforms", keys.data(), keys.size());
}

/* A mesh has a deformer instead. */
static bool follows_joints(const UsdSkelSkinningQuery &query)
{
    return query.HasJointInfluences() && query.IsRigidlyDeformed() &&
           !query.GetPrim().IsA<UsdGeomMesh>();
}

/* A prim that ignores its parent's transform, or follows joints, undoes all that lies above it. */
void Motion::emit_transform(const UsdPrim &prim)
{
    const Skin *skin = skin_of(prim);
    bool is_carried = skin && follows_joints(skin->query);
    bool is_detached = is_carried || transforms.GetResetXformStack(prim);
    auto evaluate = [&](UsdGeomXformCache &at) {
        bool resets = false;
        GfMatrix4d own = at.GetLocalTransformation(prim, &resets);
        VtMatrix4dArray maps;
        if (is_carried && skin->skeleton.ComputeSkinningTransforms(&maps, at.GetTime()) &&
            skin->query.ComputeSkinnedTransform(maps, &own, at.GetTime()))
            own *= at.GetLocalToWorldTransform(skin->skeleton_prim);
        return is_detached ? own * at.GetParentToWorldTransform(prim).GetInverse() : own;
    };
    Times samples = is_carried ? joint_samples(skin->skeleton) : Times();
    if (transforms.TransformMightBeTimeVarying(prim)) {
        add_transform_samples(prim, samples);
        helper_leave_out("animated value", samples.empty());
    }
    for (UsdPrim above = prim.GetParent(); is_detached && above; above = above.GetParent())
        add_transform_samples(above, samples);
    for (UsdPrim above = is_carried ? skin->skeleton_prim : UsdPrim(); above;
         above = above.GetParent())
        add_transform_samples(above, samples);
    Times codes = with_frames(samples);
    std::vector<GfMatrix4d> keys;
    UsdGeomXformCache later;
    for (double code : codes) {
        later.SetTime(code);
        keys.push_back(evaluate(later));
    }
    emit_track(evaluate(transforms), codes, keys);
}

void Motion::emit_world_transform(const UsdPrim &prim)
{
    GfMatrix4d to_world = transforms.GetLocalToWorldTransform(prim);
    emit_numbers<double>("toWorld", &to_world, 1);
}

/* Skeletons */

/* Joints are interpolated as a clip's keys are, so their samples suffice. A joint's parent comes
 * before it in a skeleton, and must follow it in the transcript. */
const Ids &Motion::describe_joints(const UsdPrim &prim, const UsdSkelSkeletonQuery &skeleton)
{
    auto [entry, is_new] = joints.try_emplace(prim.GetPath());
    Ids &ids = entry->second;
    VtTokenArray names = skeleton.GetJointOrder();
    VtMatrix4dArray first;
    if (!is_new || !skeleton.ComputeJointLocalTransforms(&first, time) ||
        first.size() != names.size())
        return ids;
    Times codes = joint_samples(skeleton);
    std::vector<VtMatrix4dArray> poses(codes.size());
    for (size_t key = 0; key < codes.size(); key++)
        if (!skeleton.ComputeJointLocalTransforms(&poses[key], codes[key]))
            poses[key] = first;
    std::vector<Ids> children(names.size());
    ids.resize(names.size());
    for (size_t joint = names.size(); joint-- > 0;) {
        std::vector<GfMatrix4d> keys(codes.size());
        for (size_t key = 0; key < codes.size(); key++)
            keys[key] = poses[key].AsConst()[joint];
        emit_track(first.AsConst()[joint], codes, keys);
        std::reverse(children[joint].begin(), children[joint].end());
        ids[joint] = emit_prim(TfGetBaseName(names.AsConst()[joint]), "Xform",
                               {{"children", children[joint], {}}});
        if (!skeleton.GetTopology().IsRoot(joint))
            children[(size_t)skeleton.GetTopology().GetParent(joint)].push_back(ids[joint]);
    }
    return ids;
}

Ids Motion::describe_root_joints(const UsdPrim &prim)
{
    UsdSkelSkeleton given(prim);
    UsdSkelSkeletonQuery skeleton = given ? skeletons.GetSkelQuery(given) : UsdSkelSkeletonQuery();
    if (!skeleton)
        return {};
    const Ids &all = describe_joints(prim, skeleton);
    Ids roots;
    for (size_t joint = 0; joint < all.size(); joint++)
        if (skeleton.GetTopology().IsRoot(joint))
            roots.push_back(all[joint]);
    return roots;
}

/* Skins and blend shapes */

/* From the skeleton's order of joints to the mesh's. */
template <typename Value>
static VtArray<Value> reorder(const UsdSkelSkinningQuery &query, const VtArray<Value> &values,
                              const Value &absent)
{
    VtArray<Value> result;
    return query.GetJointMapper() && query.GetJointMapper()->Remap(values, &result, 1, &absent)
               ? result
               : values;
}

/* Each in-between is a shape. So is each rest shape among them, which has no offsets. */
static Ids describe_shapes(const UsdSkelBlendShapeQuery &shapes)
{
    std::vector<VtIntArray> points = shapes.ComputeBlendShapePointIndices();
    std::vector<VtVec3fArray> offsets = shapes.ComputeSubShapePointOffsets();
    Ids ids;
    for (size_t i = 0; i < offsets.size(); i++) {
        if (offsets[i].empty())
            continue;
        size_t whole = shapes.GetBlendShapeIndex(i);
        emit_numbers<float>("offsets", offsets[i].cdata(), offsets[i].size());
        emit_numbers<int>("pointIndices", points[whole].cdata(), points[whole].size());
        string name = shapes.GetBlendShape(whole).GetPrim().GetName();
        if (UsdSkelInbetweenShape between = shapes.GetInbetween(i))
            name += ":" + between.GetAttr().GetBaseName().GetString();
        ids.push_back(emit_prim(name, "BlendShape"));
    }
    return ids;
}

void Motion::describe_parts(const UsdPrim &prim, Links &links)
{
    const Skin *skin = skin_of(prim);
    if (!skin || !prim.IsA<UsdGeomMesh>())
        return;
    if (skin->query.HasJointInfluences()) {
        const Ids &all = describe_joints(skin->skeleton_prim, skin->skeleton);
        VtUIntArray used = reorder(skin->query, VtUIntArray(all.begin(), all.end()), NO_PRIM);
        links.push_back({"joints", Ids(used.cbegin(), used.cend()), {}});
    }
    if (skin->query.HasBlendShapes() && skin->skeleton.GetAnimQuery())
        links.push_back(
            {"shapes", describe_shapes(UsdSkelBlendShapeQuery(UsdSkelBindingAPI(prim))), {}});
}

void Motion::emit_skin(const Skin &skin)
{
    const UsdSkelSkinningQuery &query = skin.query;
    VtValue points;
    VtMatrix4dArray binds, maps;
    VtIntArray indices;
    VtFloatArray weights;
    if (!UsdGeomMesh(query.GetPrim()).GetPointsAttr().Get(&points, time) ||
        !skin.skeleton.GetJointWorldBindTransforms(&binds) ||
        !skin.skeleton.ComputeSkinningTransforms(&maps, time) ||
        !query.ComputeVaryingJointInfluences(points.GetArraySize(), &indices, &weights, time))
        return;
    binds = reorder(query, binds, GfMatrix4d(1));
    maps = reorder(query, maps, GfMatrix4d(1));
    GfMatrix4d bound = query.GetGeomBindTransform(time);
    for (GfMatrix4d &bind : binds)
        bind = bound * bind.GetInverse();
    for (GfMatrix4d &map : maps)
        map = bound * map * transforms.GetLocalToWorldTransform(skin.skeleton_prim);
    emit_numbers<double>("inverseBinds", binds.cdata(), binds.size());
    emit_numbers<double>("jointMaps", maps.cdata(), maps.size());
    auto width = (size_t)query.GetNumInfluencesPerComponent();
    emit(USD_INTEGERS, width, "jointIndices", {indices.cdata(), indices.size() * sizeof(int)});
    emit(USD_FLOATS, width, "jointWeights", {weights.cdata(), weights.size() * sizeof(float)});
    emit_string("skinningMethod", query.GetSkinningMethod());
    emit_world_transform(query.GetPrim());
    helper_leave_out("animated value", query.GetJointWeightsPrimvar().ValueMightBeTimeVarying());
}

void Motion::emit_weights(const Skin &skin)
{
    const UsdSkelAnimQuery &animation = skin.skeleton.GetAnimQuery();
    UsdSkelBlendShapeQuery shapes{UsdSkelBindingAPI(skin.query.GetPrim())};
    std::vector<VtVec3fArray> offsets = shapes.ComputeSubShapePointOffsets();
    auto append_weights = [&](UsdTimeCode at, std::vector<double> &out) {
        VtFloatArray given, own, weights;
        VtUIntArray wholes, parts;
        std::vector<double> all(offsets.size());
        if (!offsets.empty() && animation.ComputeBlendShapeWeights(&given, at) &&
            skin.query.GetBlendShapeMapper()->Remap(given, &own))
            shapes.ComputeSubShapeWeights(own, &weights, &wholes, &parts);
        /* For a shape that is absent or inactive, OpenUSD names a part of another. */
        for (size_t i = 0; i < weights.size(); i++)
            if (parts[i] < all.size() && shapes.GetBlendShapeIndex(parts[i]) == wholes[i])
                all[parts[i]] = weights[i];
        for (size_t i = 0; i < all.size(); i++)
            if (!offsets[i].empty())
                out.push_back(all[i]);
    };
    std::vector<double> first, keys;
    Times codes;
    if (has_clock)
        animation.GetBlendShapeWeightTimeSamples(&codes);
    codes = with_frames(codes);
    append_weights(time, first);
    for (double code : codes)
        append_weights(code, keys);
    emit_numbers<double>("shapeWeights", first.data(), first.size());
    bool moves = false;
    for (size_t i = 0; i < keys.size(); i++)
        moves |= keys[i] != first[i % first.size()];
    if (!moves)
        return;
    emit_times("shapeTimes", codes);
    emit_numbers<double>("shapeKeys", keys.data(), keys.size());
}

void Motion::emit_values(const UsdPrim &prim)
{
    emit_transform(prim);
    const Skin *skin = skin_of(prim);
    if (!skin) {
        helper_leave_out("unbound skin",
                         prim.IsA<UsdGeomGprim>() &&
                             UsdSkelBindingAPI(prim).GetJointIndicesAttr().HasAuthoredValue());
    } else if (prim.IsA<UsdGeomMesh>()) {
        if (skin->query.HasJointInfluences())
            emit_skin(*skin);
        if (skin->query.HasBlendShapes() && skin->skeleton.GetAnimQuery())
            emit_weights(*skin);
    } else {
        helper_leave_out("skin motion", skin->query.HasBlendShapes() ||
                                            (!follows_joints(skin->query) &&
                                             joint_samples(skin->skeleton).size() > 1));
    }
}

void Motion::pose_round_points(const UsdPrim &prim, VtValue &points)
{
    const Skin *skin = skin_of(prim);
    if (!skin || prim.IsA<UsdGeomMesh>() || !skin->query.HasJointInfluences() ||
        follows_joints(skin->query))
        return;
    auto posed = points.GetWithDefault<VtVec3fArray>();
    VtMatrix4dArray maps;
    if (!skin->skeleton.ComputeSkinningTransforms(&maps, time) ||
        !skin->query.ComputeSkinnedPoints(maps, &posed, time))
        return;
    GfMatrix4d to_prim = transforms.GetLocalToWorldTransform(skin->skeleton_prim) *
                         transforms.GetLocalToWorldTransform(prim).GetInverse();
    for (GfVec3f &point : posed)
        point = GfVec3f(to_prim.Transform(GfVec3d(point)));
    points = posed;
}
