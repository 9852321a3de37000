"""The FBX reader."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from conftest import COMMAND, ROOT, run
from fbx_files import FORMS, Fbx, layer, record, sample
from gltf_files import convert
from reader_checks import read, refusal, same_at_any_thread_count, source_faces, world_corners
from sceneblob import _c as c, load as load_scene

CASES = ROOT / "tests/cases/fbx"
NONE = 0xffffffff
HELD, LINEAR, FLAT = 0x2, 0x4, 0x408
every_form = pytest.mark.parametrize("form", FORMS, ids=str)


@pytest.fixture
def case(tmp_path):
    return lambda name: convert(CASES / f"{name}.fbx", tmp_path / "case.sblob")


@pytest.fixture
def load(tmp_path):
    return lambda fbx, *options: read(tmp_path / "a.fbx", fbx.contents(), *options)


def png(*colour):
    data = io.BytesIO()
    Image.new("RGBA", (2, 2), colour).save(data, "PNG")
    return data.getvalue()


def by_name(stored, table):
    return {stored.name(row): row for row in table}


def parameter(stored, name):
    rows = load_scene(stored.path).records("material_parameters")
    (value,) = rows["value"][rows["parameter"] == getattr(c, f"SCB_PARAMETER_{name}")]
    return value.tolist()


@pytest.mark.parametrize("name, low, high", [
    ("inherit_no_scale", (0, 0, 0), (1, 1, 0)), ("inherit_RrSs", (-1, 0, 0), (0, 3, 0)),
    ("rotation_inactive", (0, 0, 0), (1, 1, 0)), ("geometric_rotation_order", (0, 0, 0), (0, 1, 1)),
    ("version_6100", (0, 0, 0), (1, 1, 0))])
def test_bounds(case, name, low, high):
    stored = case(name)
    (corners,) = world_corners(stored)
    assert_allclose([corners.min(0), corners.max(0)], [low, high], atol=1e-6)
    assert not stored.messages.count("warning")


@pytest.mark.parametrize("name", ["instance_materials", "instance_materials_of_squares"])
def test_models_that_share_a_mesh_keep_their_materials(case, name):
    stored = case(name)
    colours = {p["names"]: stored.materials[stored.triangle_materials(p)[0]]["base_colour"].tolist()
               for p in stored.placements()}
    assert colours == {("a",): [1, 0, 0, 1], ("b",): [0, 0, 1, 1]}
    assert len(stored.positions) == stored.meshes[0]["vertex_count"]


def test_hidden_model(case):
    assert [p["mask"] for p in case("hidden").placements()] == [0]


@pytest.mark.parametrize("creator, child_mask", [("Maya", 0), ("Blender", NONE)])
def test_children_of_a_hidden_model(load, creator, child_mask):
    fbx = Fbx(creator=creator)
    fbx.mesh("child", parent=fbx.mesh("parent", {"Visibility": 0})[0])
    assert [p["mask"] for p in load(fbx).placements()] == [0, child_mask]


def test_hidden_layers_and_coarse_levels_of_detail(load):
    fbx = Fbx()
    hidden = fbx.add("CollectionExclusive", "", "DisplayLayer", {"Show": 0})
    fbx.link(fbx.mesh("layered")[0], hidden)
    group = fbx.attribute("group", "LodGroup", {})
    fbx.mesh("fine", parent=group)
    fbx.mesh("coarse", parent=group)
    assert [p["names"][-1] for p in load(fbx).placements() if p["mask"]] == ["fine"]


def test_standard_surface(case):
    (material,) = case("standard_surface").materials
    assert_allclose([*material["base_colour"], material["roughness"]], [1, 0, 0, 1, 0.4])


def test_blender_materials(case):
    stored = case("blender_pbr")
    materials = by_name(stored, stored.materials)
    assert materials["gold"]["metallic"] == 1 and materials["glow"]["emission_strength"] == 5
    assert materials["roughmap"]["textures"][c.SCB_MAP_METALLIC_ROUGHNESS] != NONE


def test_layers_of_a_standard_surface(load):
    fbx = Fbx()
    values = dict(baseColor=(1, 1, 1), coat=0.5, coatRoughness=0.25, sheen=0.5, transmission=1,
                  sheenColor=(1, 0, 1), transmissionColor=(0, 1, 0.5), transmissionDepth=2,
                  thinFilmThickness=300, specularIOR=1.25, subsurface=1)
    fbx.add("Material", "m", "", {f"Maya|{key}": value for key, value in values.items()},
            into=fbx.mesh("a")[0])
    stored = load(fbx)
    assert [parameter(stored, name)[0] for name in (
        "CLEARCOAT", "CLEARCOAT_ROUGHNESS", "ATTENUATION_DISTANCE", "IRIDESCENCE_THICKNESS")] == [
            0.5, 0.25, 2, 300]
    assert parameter(stored, "SHEEN_COLOUR") == [0.5, 0, 0.5]
    assert parameter(stored, "ATTENUATION_COLOUR") == [0, 1, 0.5]
    assert stored.materials[0]["ior"] == 1.25 and "1 subsurface layer" in stored.messages


def test_physical_material_with_glossiness(load):
    fbx = Fbx()
    values = dict(base_weight=0.5, base_color=(1, 0.5, 0), roughness=0.75, roughness_inv=1,
                  metalness=1)
    fbx.add("Material", "m", "", {f"3dsMax|Parameters|{key}": v for key, v in values.items()},
            into=fbx.mesh("a")[0])
    (material,) = load(fbx).materials
    assert [*material["base_colour"], material["roughness"], material["metallic"]] == [
        0.5, 0.25, 0, 1, 0.25, 1]


@every_form
def test_embedded_and_named_textures(load, tmp_path, form):
    fbx = Fbx(*form)
    material = fbx.add("Material", "m", "", {"DiffuseColor": (0, 0, 0)}, into=fbx.mesh("a")[0])
    fbx.texture("gone.png", material, "DiffuseColor", png(9, 8, 7, 255),
                {"Scaling": (2, 4, 1), "Translation": (0.5, 0.25, 0), "WrapModeV": 1})
    fbx.texture("maps\\glow.png", material, "EmissiveColor")
    fbx.texture("other.png", material, "AmbientColor")
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/glow.png").write_bytes(png(1, 2, 3, 255))
    stored = load(fbx)
    assert stored.map(0, c.SCB_MAP_BASE_COLOUR)[0, 0].tolist() == [9, 8, 7, 255]
    assert stored.map(0, c.SCB_MAP_EMISSION)[0, 0].tolist() == [1, 2, 3, 255]
    assert stored.materials[0]["base_colour"].tolist() == [1, 1, 1, 1]
    assert stored.textures[0]["transform"].tolist() == [[2, 0, 0.5], [0, 4, -3.25]]
    assert stored.textures[0]["wrap"].tolist() == [0, 1] and "1 texture" in stored.messages


def test_version_6_gives_textures_to_faces(load):
    fbx = Fbx(6100)
    model, _ = fbx.mesh("a", layers=[layer("Texture", "AllSame", TextureId=np.int32([1]))])
    fbx.add("Material", "m", into=model)
    for red in 1, 2:
        fbx.texture(f"{red}.png", model, None, png(red, 0, 0, 255))
    assert load(fbx).map(0, 0)[0, 0, 0] == 2


def test_cameras(case):
    assert case("ortho_camera").cameras[0]["kind"] == c.SCB_CAMERA_ORTHOGRAPHIC
    (camera,) = case("focal_camera").cameras
    assert_allclose(np.degrees(camera["height"]), 90, atol=1e-3)
    assert camera["to_scene"][:, 2].tolist() == [-1, 0, 0]


@every_form
def test_lights_and_aimed_cameras(load, form):
    fbx = Fbx(*form)
    fbx.attribute("spot", "Light", {"LightType": 2, "Intensity": 300, "OuterAngle": 90,
                                    "DecayType": 2}, {"Lcl Translation": (1, 2, 3)})
    fbx.attribute("off", "Light", {}, {"Visibility": 0})
    fbx.link(fbx.model("target", {"Lcl Translation": (0, 0, 5)}),
             fbx.attribute("eye", "Camera", {}), "LookAtProperty")
    stored = load(fbx)
    (light,) = stored.lights
    assert_allclose([light["intensity"], light["outer_cone_radians"]], [3, np.pi / 4])
    assert light["to_scene"][:, 2:].T.tolist() == [[0, 1, 0], [1, 2, 3]]
    assert stored.cameras[0]["to_scene"][:, 1:3].T.tolist() == [[0, 1, 0], [0, 0, -1]]


def test_an_aimed_camera_follows_its_target_through_a_clip(load):
    fbx = Fbx(settings={"TimeMode": 11})
    rig = fbx.model("rig")
    fbx.link(fbx.model("target", {"Lcl Translation": (0, 0, 5)}, rig),
             fbx.attribute("eye", "Camera", {}, {"Lcl Rotation": (10, 20, 30)}), "LookAtProperty")
    fbx.clip("pass", 1, ({}, (rig, "Lcl Translation", "X", {0: 0, 1: 10}, LINEAR)))
    stored = load(fbx, "--strict")
    camera, = load_scene(stored.path).at_time(0.5).records("cameras")
    half = 0.5**0.5
    assert_allclose(camera["to_scene"][:, 1:].T, [[0, 1, 0], [-half, 0, -half], [0, 0, 0]],
                    atol=1e-6)


def test_vertices_without_faces_are_reported(load):
    fbx = Fbx()
    fbx.mesh("a", faces=())
    assert "left out: 3 points" in load(fbx).messages


@every_form
def test_polygons_and_layers(load, form):
    fbx = Fbx(*form)
    points = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0, 0]]
    model, _ = fbx.mesh('say "hi"', points=points, faces=[(0, 1, 2, 3), (1, 4, 2)], layers=[
        layer("Normal", "ByPolygon", Normals=np.float64([0, 0, 1, 0, 1, 0])),
        layer("UV", "ByPolygonVertex", UV=np.float64([0, 0, 1, 0.25]),
              UVIndex=np.int32([0, 0, 0, 0, 1, 1, 1])),
        layer("Color", "ByVertice", Colors=np.float64([1, 0, 0, 1] * 5)),
        layer("Material", "ByPolygon", Materials=np.int32([1, 0]))])
    for name in "ab":
        fbx.add("Material", name, into=model)
    stored = load(fbx)
    (placement,) = stored.placements()
    assert placement["names"] == ('say "hi"',) and source_faces(stored) == [0, 0, 1]
    assert stored.triangle_materials(placement).tolist() == [1, 1, 0]
    assert stored.corners(0, "normals")[:, 0].tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 0]]
    assert stored.corners(0, "uv0")[:, 0].tolist() == [[0, 1], [0, 1], [1, 0.75]]
    assert (stored.corners(0, "colours") == [1, 0, 0, 1]).all()


@every_form
def test_map_coordinates_keep_their_millimetres(load, form):
    fbx = Fbx(*form)
    points = np.float64([[0, 0, 0], [0.002, 0, 0], [0, 0.003, 0]]) + [500000.113, 4500000.202, 120]
    fbx.mesh("a", points=points)
    assert_allclose(world_corners(load(fbx))[0], points, rtol=0, atol=1e-6)


@every_form
def test_pivots(load, form):
    fbx = Fbx(*form)
    fbx.mesh("a", {"RotationPivot": (1, 0, 0), "Lcl Rotation": (0, 0, 90),
                   "PreRotation": (90, 0, 0), "ScalingPivot": (0, 1, 0),
                   "Lcl Scaling": (1, 2, 1), "RotationOffset": (0, 5, 0)})
    assert_allclose(world_corners(load(fbx))[0], [[2, 5, -1], [2, 5, 0], [0, 5, -1]])


@every_form
@pytest.mark.parametrize("method, halfway", [("Linear", 0.5), ("DualQuaternion", 0.5**0.5)])
def test_skin_in_its_pose(load, form, method, halfway):
    fbx = Fbx(*form)
    joints = [(fbx.model("still"), np.eye(4), {1: 2}),
              (fbx.model("turned", {"Lcl Rotation": (0, 0, 90)}), np.eye(4), {1: 2, 2: 1})]
    fbx.skin(fbx.mesh("a", {"Lcl Translation": (0, 0, 7)})[1], joints, method)
    assert_allclose(world_corners(load(fbx))[0], [[0, 0, 7], [halfway, halfway, 0], [-1, 0, 0]],
                    atol=1e-6)


@pytest.mark.parametrize("percent, expected", [(0, [0, 0, 0]), (25, [0, 0, 0.5]), (75, [0, -1, 1]),
                                               (150, [0, -4, 1]), (-50, [0, 0, -1])])
def test_blend_shapes_between_shapes(load, percent, expected):
    fbx = Fbx()
    fbx.blend_channel(fbx.mesh("a")[1], percent, {50: [0, 0, 1], 100: [0, -2, 1]})
    assert_allclose(world_corners(load(fbx))[0, 0], expected)


def test_blend_shape_of_version_6(load):
    fbx = Fbx(6100)
    fbx.mesh("a", {"up": 50}, layers=[record("Shape", "up", children=[
        record("Indexes", np.int32([0])), record("Vertices", np.float64([0, 0, 4]))])])
    assert_allclose(world_corners(load(fbx))[0, 0], [0, 0, 2])


def posed(stored, time):
    """The corners of the first triangle."""
    path = stored.path.with_name("posed.obj")
    run(COMMAND, "export", stored.path, "-o", path, "--time", time)
    return world_corners(convert(path, path.with_suffix(".sblob")))[0]


@every_form
def test_clip_moves_a_skin(load, form):
    fbx = Fbx(*form, settings={"TimeMode": 11})
    bone = fbx.model("bone", {"RotationPivot": (1, 0, 0)})
    fbx.skin(fbx.mesh("a")[1], [(bone, np.eye(4), {0: 1})])
    fbx.clip("turn", 2, ({}, (bone, "Lcl Rotation", "Z", {0: 0, 2: 360}, LINEAR)))
    stored = load(fbx)
    assert "left out" not in stored.messages
    assert_allclose(posed(stored, 0.5), [[1, -1, 0], [1, 0, 0], [0, 1, 0]], atol=1e-5)


@pytest.mark.parametrize("application, shift, key, is_reported", [
    ("Maya", 0, 0, False), ("Maya", 7, 0, True), ("Maya", 0, 7, True), ("3ds Max", 7, 7, False)])
@pytest.mark.parametrize("version", [6100, 7400])
def test_a_skin_that_maya_would_move_twice(load, version, application, shift, key, is_reported):
    fbx = Fbx(version, application=application)
    group = fbx.model("group")
    geometry = fbx.mesh("a", {"Lcl Translation": (0, 0, shift)}, group)[1]
    fbx.skin(geometry, [(fbx.model("bone"), np.eye(4), {0: 1})])
    fbx.clip("a", 1, ({}, (group, "Lcl Translation", "X", {0: 0, 1: key}, LINEAR)))
    assert ("1 double transform" in load(fbx).messages) == is_reported


@pytest.mark.parametrize("flags, x", [(LINEAR, 1), (HELD, 0), (HELD | 0x100, 4), (FLAT, 0.625)])
def test_kinds_of_key(load, flags, x):
    fbx = Fbx(settings={"TimeMode": 11})
    fbx.clip("a", 1, ({}, (fbx.mesh("a")[0], "Lcl Translation", "X", {0: 0, 1: 4}, flags)))
    assert_allclose(posed(load(fbx), 0.25)[0], [x, 0, 0], atol=1e-5)


def test_layers_add_by_their_weights(load):
    fbx = Fbx()
    model = fbx.mesh("a")[0]
    fbx.clip("a", 1, ({}, (model, "Lcl Rotation", "X", {0: 0, 1: 90}, LINEAR)),
             ({"Weight": 75}, (model, "Lcl Rotation", "Z", {0: 120}, LINEAR)))
    assert_allclose(posed(load(fbx), 1), [[0, 0, 0], [0, 0, 1], [-1, 0, 0]], atol=1e-5)


def test_clip_keeps_the_shear_of_an_inherit_type(load):
    fbx = Fbx()
    child, _ = fbx.mesh("a", {"InheritType": 2}, fbx.model("parent", {"Lcl Scaling": (3, 1, 1)}))
    fbx.clip("a", 1, ({}, (child, "Lcl Rotation", "Z", {0: 0, 1: 30}, LINEAR)))
    assert_allclose(posed(load(fbx), 1)[1], [0.75**0.5, 0.5, 0], atol=1e-5)


def test_clip_moves_blend_shapes(load):
    fbx = Fbx()
    model, geometry = fbx.mesh("a")
    channel = fbx.blend_channel(geometry, 100, {50: [0, 0, 1], 100: [0, -2, 1]})
    fbx.clip("a", 2, ({}, (channel, "DeformPercent", "DeformPercent", {0: 0, 2: 100}, LINEAR),
                      (model, "Visibility", "Visibility", {0: 1, 1: 0}, HELD)))
    stored = load(fbx)
    assert "1 animated setting" in stored.messages
    assert_allclose(posed(stored, 1.5)[0], [0, -1, 1], atol=1e-5)


@every_form
def test_threads_and_units(tmp_path, form):
    stored = same_at_any_thread_count(tmp_path / "a.fbx", sample(form, png(1, 2, 3, 255)))
    (units,) = load_scene(stored.path).records("units")
    assert units["metres_per_unit"] == pytest.approx(0.0254) and units["up_axis"] == c.SCB_AXIS_Z


def test_text_as_editors_save_it(tmp_path):
    text = sample(FORMS[0], png(1, 2, 3, 255)).decode()
    clean = read(tmp_path / "a.fbx", text).path.read_bytes()
    for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                  text.replace("\n", "\r"), text.replace("\n", " ; a: {note}\n\n")):
        assert read(tmp_path / "a.fbx", saved).path.read_bytes() == clean


@every_form
def test_truncated_files_are_refused(tmp_path, form):
    contents = sample(form, png(1, 2, 3, 255))
    for eighths in 1, 4, 7:
        refusal(tmp_path / "a.fbx", contents[:len(contents) * eighths // 8])


@pytest.mark.parametrize("old, new, message", [
    ("0,1,-3", "0,1,-4", "vertex that does not exist"), ("*9", "*8", "line 15: an array of 8"),
    ("0,0,0,1", "0,0,x1,1", "a number"), ("7400", "5800", "version 5800"),
    ('"OO",1,0', '"OO",1,1', "cycle")])
def test_damaged_files(tmp_path, old, new, message):
    text = (CASES / "hidden.fbx").read_text()
    assert message in refusal(tmp_path / "a.fbx", text.replace(old, new))
