/* What moves: transforms, and UsdSkel's joints, skins and blend shapes. */
#ifndef SCB_IMPORT_MODULES_USD_MOTION_H
#define SCB_IMPORT_MODULES_USD_MOTION_H

#include "import/modules/usd/emit.h"

#include <pxr/usd/usdGeom/xformCache.h>
#include <pxr/usd/usdSkel/cache.h>
#include <pxr/usd/usdSkel/skeletonQuery.h>
#include <pxr/usd/usdSkel/skinningQuery.h>

class Motion
{
  public:
    /* The prims of each skeleton's joints. A copy of a skeleton needs joints of its own. */
    using Joints = std::map<pxr::SdfPath, Ids>;
    Joints joints;

    Motion(const pxr::UsdStageRefPtr &source, pxr::UsdTimeCode start);

    /* For each prim, in this order. The two that describe end other prims. */
    void find_skins(const pxr::UsdPrim &prim);
    Ids describe_root_joints(const pxr::UsdPrim &prim);
    void describe_parts(const pxr::UsdPrim &prim, Links &links);
    void emit_values(const pxr::UsdPrim &prim);

    void emit_world_transform(const pxr::UsdPrim &prim);
    /* Spheres and segments take no deformer, so skinned points and curves get their first pose. */
    void pose_round_points(const pxr::UsdPrim &prim, pxr::VtValue &points);

  private:
    using Times = std::vector<double>;
    struct Skin {
        pxr::UsdPrim skeleton_prim; /* In an instance, the query knows only the prototype's. */
        pxr::UsdSkelSkeletonQuery skeleton;
        pxr::UsdSkelSkinningQuery query;
    };

    pxr::UsdStageRefPtr stage;
    pxr::UsdTimeCode time;
    pxr::UsdGeomXformCache transforms;
    bool has_clock; /* Without one nothing moves, and OpenUSD may never list the samples. */
    pxr::UsdSkelCache skeletons;
    std::map<pxr::SdfPath, Skin> skins;

    const Skin *skin_of(const pxr::UsdPrim &prim) const;
    Times with_frames(Times samples) const;
    Times joint_samples(const pxr::UsdSkelSkeletonQuery &skeleton) const;
    void add_transform_samples(const pxr::UsdPrim &prim, Times &samples) const;
    void emit_times(const std::string &name, Times codes) const;
    void emit_track(const pxr::GfMatrix4d &first, const Times &codes,
                    const std::vector<pxr::GfMatrix4d> &keys) const;
    void emit_transform(const pxr::UsdPrim &prim);
    const Ids &describe_joints(const pxr::UsdPrim &prim, const pxr::UsdSkelSkeletonQuery &skeleton);
    void emit_skin(const Skin &skin);
    void emit_weights(const Skin &skin);
};

#endif
