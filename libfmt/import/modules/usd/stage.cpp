/* Has OpenUSD compose a stage, and writes its prims as they are (usd/records.h). */
#include "import/modules/usd/motion.h"

#include <pxr/usd/ar/asset.h>
#include <pxr/usd/ar/resolver.h>
#include <pxr/usd/usd/primRange.h>
#include <pxr/usd/usdGeom/gprim.h>
#include <pxr/usd/usdGeom/metrics.h>
#include <pxr/usd/usdGeom/pointInstancer.h>
#include <pxr/usd/usdGeom/primvarsAPI.h>
#include <pxr/usd/usdLux/blackbody.h>
#include <pxr/usd/usdShade/materialBindingAPI.h>
#include <pxr/usd/usdShade/udimUtils.h>

using namespace pxr;
using std::string;

namespace
{
template <typename Scalar, typename Element>
bool emit_array(const string &name, const VtValue &value, const string &text)
{
    VtValue cast = VtValue::Cast<VtArray<Element>>(value);
    if (!cast.IsEmpty())
        emit_numbers<Scalar>(name, cast.UncheckedGet<VtArray<Element>>().cdata(),
                             cast.GetArraySize(), text);
    return !cast.IsEmpty();
}

template <typename Element> bool emit_single(const string &name, const VtValue &value)
{
    VtValue cast = VtValue::Cast<Element>(value);
    if (!cast.IsEmpty())
        emit_numbers<double>(name, &cast.UncheckedGet<Element>(), 1);
    return !cast.IsEmpty();
}

bool emit_value(const string &name, const VtValue &value, const string &text = {})
{
    if (value.IsHolding<TfToken>() || value.IsHolding<string>()) {
        emit_string(name, TfStringify(value));
        return true;
    }
    if (!value.IsArrayValued())
        return emit_single<double>(name, value) || emit_single<GfVec2d>(name, value) ||
               emit_single<GfVec3d>(name, value) || emit_single<GfVec4d>(name, value);
    if (name == "points" && value.IsHolding<VtVec3dArray>())
        return emit_array<double, GfVec3d>(name, value, text);
    return emit_array<int, int>(name, value, text) ||
           emit_array<float, GfVec3f>(name, value, text) ||
           emit_array<float, GfVec2f>(name, value, text) ||
           emit_array<float, GfVec4f>(name, value, text) ||
           emit_array<float, float>(name, value, text);
}

class Walk
{
  public:
    explicit Walk(const UsdStageRefPtr &stage)
        : time(stage->HasAuthoredTimeCodeRange() ? UsdTimeCode(stage->GetStartTimeCode())
                                                 : UsdTimeCode::EarliestTime()),
          motion(stage, time)
    {
    }

    void describe_root(const UsdStageRefPtr &stage)
    {
        Links links = {{"children", describe_children(stage->GetPseudoRoot()), {}}};
        emit_value("metersPerUnit", VtValue(UsdGeomGetStageMetersPerUnit(stage)));
        emit_value("upAxis", VtValue(UsdGeomGetStageUpAxis(stage)));
        emit_prim("", "", links);
    }

  private:
    UsdTimeCode time;
    Motion motion;
    UsdShadeMaterialBindingAPI::BindingsCache bindings[2];
    UsdShadeMaterialBindingAPI::CollectionQueryCache collections;
    std::unordered_map<string, uint32_t> shared;
    std::set<string> packaged;

    /* A prim that leads back to itself gets a broken link. */
    uint32_t once(const string &key, const std::function<uint32_t()> &describe)
    {
        if (!shared.emplace(key, NO_PRIM).second)
            return shared[key];
        uint32_t id = describe();
        return shared[key] = id;
    }

    static string shared_path(const UsdPrim &prim)
    {
        return (prim.IsInstanceProxy() ? prim.GetPrimInPrototype() : prim).GetPath().GetString();
    }

    /* The bytes of a packaged file. */
    static void emit_file(uint32_t kind, size_t number, const string &name, const string &resolved)
    {
        auto file = ArGetResolver().OpenAsset(ArResolvedPath(resolved));
        auto bytes = file ? file->GetBuffer() : nullptr;
        emit(kind, number, name, {bytes.get(), bytes ? file->GetSize() : 0}, resolved);
    }

    SdfLayerHandle layer_of(const UsdAttribute &attribute) const
    {
        for (const SdfPropertySpecHandle &spec : attribute.GetPropertyStack(time))
            if (spec->HasDefaultValue() || spec->HasField(SdfFieldKeys->TimeSamples))
                return spec->GetLayer();
        return {};
    }

    /* Gives the name of a set of packaged tiles, or nothing if the path is not of one. */
    string emit_tiles(const string &path, const SdfLayerHandle &layer)
    {
        auto tiles = UsdShadeUdimUtils::ResolveUdimTilePaths(path, layer);
        if (tiles.empty())
            return {};
        string name = tiles[0].first;
        name.replace(name.rfind(tiles[0].second), tiles[0].second.size(), "<UDIM>");
        if (packaged.insert(name).second)
            for (const auto &[resolved, number] : tiles)
                emit_file(USD_TILE, std::stoul(number), {}, resolved);
        return name;
    }

    void emit_asset(const string &name, const UsdAttribute &attribute, const SdfAssetPath &asset)
    {
        if (attribute.HasColorSpace())
            emit_string(name + ":colorSpace", attribute.GetColorSpace());
        /* Only what lies in a package resolves. The reader opens the others. */
        string resolved = asset.GetResolvedPath();
        SdfLayerHandle source = layer_of(attribute);
        if (UsdShadeUdimUtils::IsUdimIdentifier(asset.GetAssetPath())) {
            resolved = emit_tiles(asset.GetAssetPath(), source);
        } else if (!resolved.empty() && packaged.insert(resolved).second) {
            emit_file(USD_ASSET, 0, name, resolved);
            return;
        }
        const layer_file *layer = source ? find_layer(source->GetIdentifier().c_str()) : nullptr;
        emit(USD_ASSET, 0, name, {}, resolved.empty() ? asset.GetAssetPath() : resolved,
             layer ? layer->path : "");
    }

    void emit_attribute(const string &name, const UsdAttribute &attribute, const string &text = {})
    {
        VtValue value;
        if (!attribute.Get(&value, time))
            return;
        helper_leave_out("animated value", name != "extent" && attribute.ValueMightBeTimeVarying());
        if (name == "points")
            motion.pose_round_points(attribute.GetPrim(), value);
        if (value.IsHolding<SdfAssetPath>())
            emit_asset(name, attribute, value.UncheckedGet<SdfAssetPath>());
        else if (value != VtValue(UsdGeomTokens->inherited))
            emit_value(name, value, text);
    }

    /* Inputs are followed through node graphs and interfaces, to a value or another shader. */
    uint32_t describe_shader(const UsdShadeShader &shader)
    {
        return once("shader " + shared_path(shader.GetPrim()), [&] {
            Links links;
            std::vector<std::pair<string, UsdAttribute>> values;
            for (const UsdShadeInput &input : shader.GetInputs()) {
                UsdShadeAttributeVector sources = input.GetValueProducingAttributes();
                if (sources.empty())
                    continue;
                UsdShadeOutput output(sources[0]);
                if (UsdShadeOutput::IsOutput(sources[0]))
                    links.push_back({input.GetBaseName(),
                                     {describe_shader(UsdShadeShader(output.GetPrim()))},
                                     output.GetBaseName()});
                else
                    values.emplace_back(input.GetBaseName(), sources[0]);
            }
            for (const auto &[name, attribute] : values)
                emit_attribute(name, attribute);
            TfToken id;
            shader.GetShaderId(&id);
            return emit_prim(shader.GetPrim().GetName(), id, links);
        });
    }

    UsdShadeMaterial bound_material(const UsdPrim &prim, UsdRelationship *binding = nullptr)
    {
        UsdShadeMaterialBindingAPI api(prim);
        UsdShadeMaterial material =
            api.ComputeBoundMaterial(&bindings[0], &collections, UsdShadeTokens->preview, binding);
        return material ? material
                        : api.ComputeBoundMaterial(&bindings[1], &collections, UsdShadeTokens->full,
                                                   binding);
    }

    Ids describe_material(const UsdPrim &prim)
    {
        UsdShadeMaterial material = bound_material(prim);
        if (!material)
            return {};
        return {once("material " + shared_path(material.GetPrim()), [&] {
            UsdShadeShader surface = material.ComputeSurfaceSource();
            if (!surface)
                surface = material.ComputeSurfaceSource(TfTokenVector{TfToken("mtlx")});
            Links links = {{"surface", {surface ? describe_shader(surface) : NO_PRIM}, {}}};
            UsdShadeShader displacement =
                material.ComputeDisplacementSource(TfTokenVector{TfToken("mtlx")});
            if (displacement && displacement.GetPrim() != surface.GetPrim())
                emit_value("isDisplaced", VtValue(true));
            return emit_prim(material.GetPrim().GetName(), "Material", links);
        })};
    }

    /* Instances share their contents if they agree in all that those inherit. */
    string instance_key(const UsdPrim &prim)
    {
        string key = "instance " + prim.GetPrototype().GetPath().GetString() + " " +
                     UsdGeomImageable(prim).ComputePurpose().GetString();
        UsdRelationship binding;
        if (UsdShadeMaterial material = bound_material(prim, &binding))
            key += " " + shared_path(material.GetPrim()) +
                   UsdShadeMaterialBindingAPI::GetMaterialBindingStrength(binding).GetString();
        for (const UsdGeomPrimvar &primvar : UsdGeomPrimvarsAPI(prim).FindInheritablePrimvars()) {
            VtValue value;
            primvar.ComputeFlattened(&value, time);
            key += " " + primvar.GetName().GetString() + TfStringify(value);
        }
        for (UsdPrim above = prim; above; above = above.GetParent())
            if (!above.GetAuthoredPropertiesInNamespace("material:binding:collection").empty() ||
                !above.GetAuthoredPropertiesInNamespace("skel").empty())
                return key + " " + prim.GetPath().GetString();
        return key;
    }

    /* A prim's own specifier counts, since prototypes of point instancers lie below an `over`. */
    Ids describe_children(const UsdPrim &prim)
    {
        Ids ids = motion.describe_root_joints(prim);
        for (const UsdPrim &child :
             prim.GetFilteredChildren(UsdTraverseInstanceProxies(UsdPrimIsActive)))
            if (child.GetSpecifier() == SdfSpecifierDef &&
                (child.IsA<UsdGeomImageable>() || !child.IsA<UsdTyped>()))
                ids.push_back(describe(child));
        return ids;
    }

    uint32_t describe_prototype(const UsdPrim &prim)
    {
        Motion::Joints outer = std::exchange(motion.joints, {});
        uint32_t id = describe(prim);
        motion.joints = std::move(outer);
        return id;
    }

    Links describe_parts(const UsdPrim &prim)
    {
        Links links;
        if (UsdGeomPointInstancer instancer{prim}) {
            SdfPathVector paths;
            instancer.GetPrototypesRel().GetForwardedTargets(&paths);
            Ids ids;
            for (const SdfPath &path : paths) {
                UsdPrim target = prim.GetStage()->GetPrimAtPath(path);
                ids.push_back(
                    target && target.IsActive()
                        ? once(path.GetString(), [&] { return describe_prototype(target); })
                        : NO_PRIM);
            }
            return {{"prototypes", ids, {}}};
        }
        if (prim.IsA<UsdGeomGprim>() || prim.IsA<UsdGeomSubset>())
            links.push_back({"material", describe_material(prim), {}});
        if (prim.IsA<UsdGeomGprim>()) {
            Ids ids;
            for (const auto &subset : UsdShadeMaterialBindingAPI(prim).GetMaterialBindSubsets())
                ids.push_back(describe(subset.GetPrim()));
            links.push_back({"subsets", ids, {}});
        }
        auto describe_contents = [&] {
            return emit_prim(prim.GetName(), "", {{"children", describe_children(prim), {}}});
        };
        if (prim.IsInstance())
            links.push_back({"prototype", {once(instance_key(prim), describe_contents)}, {}});
        else
            links.push_back({"children", describe_children(prim), {}});
        motion.describe_parts(prim, links);
        return links;
    }

    void emit_primvars(const UsdPrim &prim)
    {
        for (const UsdGeomPrimvar &primvar :
             UsdGeomPrimvarsAPI(prim).FindPrimvarsWithInheritance()) {
            if (TfStringStartsWith(primvar.GetPrimvarName(), "skel:"))
                continue;
            emit_attribute(primvar.GetName(), primvar.GetAttr(), primvar.GetInterpolation());
            if (primvar.IsIndexed())
                emit_attribute(primvar.GetName().GetString() + ":indices",
                               primvar.GetIndicesAttr());
        }
    }

    void emit_instances(const UsdGeomPointInstancer &instancer)
    {
        VtMatrix4dArray matrices;
        instancer.ComputeInstanceTransformsAtTime(&matrices, time, time,
                                                  UsdGeomPointInstancer::ExcludeProtoXform,
                                                  UsdGeomPointInstancer::IgnoreMask);
        emit_numbers<double>("transforms", matrices.cdata(), matrices.size());
        std::vector<bool> shown = instancer.ComputeMaskAtTime(time);
        std::vector<int> mask(shown.begin(), shown.end());
        emit_numbers<int>("mask", mask.data(), mask.size());
    }

    void emit_light(const UsdPrim &prim, const UsdAttribute &temperature)
    {
        float kelvin = 0;
        temperature.Get(&kelvin, time);
        emit_value("tint", VtValue(UsdLuxBlackbodyTemperatureAsRgb(kelvin)));
        motion.emit_world_transform(prim);
    }

    uint32_t describe(const UsdPrim &prim)
    {
        motion.find_skins(prim);
        Links links = describe_parts(prim);
        motion.emit_values(prim);
        /* A renderer's own kinds of light and geometry. */
        helper_leave_out("unknown prim",
                         !prim.IsA<UsdTyped>() && (TfStringContains(prim.GetTypeName(), "Light") ||
                                                   (!prim.GetTypeName().IsEmpty() &&
                                                    prim.HasAttribute(UsdGeomTokens->extent))));
        for (const UsdAttribute &attribute : prim.GetAttributes()) {
            const string &name = attribute.GetName();
            TfToken text;
            if ((name == "normals" || name == "widths") &&
                !attribute.GetMetadata(UsdGeomTokens->interpolation, &text))
                text = UsdGeomTokens->vertex;
            if (name == "inputs:colorTemperature")
                emit_light(prim, attribute);
            else if (!TfStringStartsWith(name, "xformOp") &&
                     !TfStringStartsWith(name, "primvars:") && name != "purpose")
                emit_attribute(name, attribute, text);
        }
        if (prim.IsA<UsdGeomBoundable>())
            emit_value("purpose", VtValue(UsdGeomImageable(prim).ComputePurpose()));
        if (prim.IsA<UsdGeomGprim>())
            emit_primvars(prim);
        if (UsdGeomPointInstancer instancer{prim})
            emit_instances(instancer);
        return emit_prim(prim.GetName(), prim.GetTypeName(), links);
    }
};
} // namespace

void describe_stage(const char *identifier)
{
    try {
        TfErrorMark errors;
        SdfLayerRefPtr layer = SdfLayer::FindOrOpen(identifier);
        if (!layer) {
            helper_emit_text(HELPER_FAILURE,
                             errors.IsClean() ? "" : errors.begin()->GetCommentary().c_str());
            return;
        }
        /* Never freed: taking a stage apart is slow, and the process is about to end. */
        auto *stage = new UsdStageRefPtr(UsdStage::Open(layer, UsdStage::LoadAll));
        (new Walk(*stage))->describe_root(*stage);
    } catch (const std::exception &error) {
        helper_emit_text(HELPER_FAILURE, error.what());
    }
}
