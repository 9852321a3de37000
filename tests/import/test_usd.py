"""USD, through OpenUSD's helper."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sceneblob
from conftest import COMMAND, MODULES, need, run
from gltf_files import NONE, Stored, convert, encode
from reader_checks import read, refusal, source_faces, world_corners, write

SAMPLES = Path(__file__).parent / "usd"
TEXELS = np.uint8([[[10, 20, 30, 255]], [[40, 50, 60, 0]]])
FACE = """point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
"""
PART = f'#usda 1.0\n(defaultPrim = "part")\ndef Mesh "part" {{\n{FACE}}}\n'


@pytest.fixture(scope="module", autouse=True)
def helper():
    need((MODULES / "usd-helper").exists(), "OpenUSD")


def named(scene, name):
    return [placement for placement in scene.placements() if name in placement["names"]]


def colour_of(scene, placement):
    materials = scene.triangle_materials(placement)
    return None if materials[0] == NONE else scene.materials[materials[0]]["base_colour"].tolist()


@pytest.fixture(scope="module")
def geometry(tmp_path_factory):
    return convert(SAMPLES / "geometry.usda", tmp_path_factory.mktemp("usd") / "a.sblob")


def test_instances_share_unless_they_inherit_another_look(geometry):
    a, b, bound, tinted = (named(geometry, name)[0] for name in ("a", "b", "bound", "tinted"))
    assert a["mesh"] == b["mesh"] and b["world"][0, 3] == 5 and b["names"] == ("b", "face")
    assert [colour_of(geometry, each) for each in (a, bound, tinted)] == [
        None, [1, 0, 0, 1], [0, 0.5, 0, 1]]


def test_visibility_purpose_and_units(geometry):
    assert [p["names"][0] for p in geometry.placements() if not p["mask"]] == [
        "invisible", "proxy", "scatter"]
    assert not named(geometry, "inactive") and not named(geometry, "Tile")
    assert np.array_equal(named(geometry, "reset")[0]["world"], np.eye(4))
    report = run(COMMAND, "dump", geometry.path, "--json").stdout
    assert '"metres_per_unit": 0.001' in report and '"+z"' in report


def test_a_point_instancer(geometry):
    shown, hidden = named(geometry, "scatter")
    assert shown["mesh"] == hidden["mesh"] and shown["mask"] and not hidden["mask"]
    assert geometry.world_corners(shown).tolist() == [[[2, 0, 1], [4, 0, 1], [2, 2, 1]]]


def test_primvars_follow_their_corners_past_holes_and_left_handed_faces(geometry):
    strip, = named(geometry, "strip")
    mesh, corners = strip["mesh"], geometry.world_corners(strip)
    assert source_faces(geometry, mesh) == [0, 0, 2]
    assert (np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] < 0).all()
    assert np.array_equal(geometry.corners(mesh, "uv0"), corners[..., :2] * [1, -1] + [0, 1])
    assert geometry.corners(mesh, "normals")[:, 0].tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, -1]]
    materials = geometry.materials[geometry.triangle_materials(strip)]
    shown = geometry.corners(mesh, "colours")[:, 0, :3] * materials["base_colour"][:, :3]
    assert shown.tolist() == [[0, 0, 1], [0, 0, 1], [1, 0, 0]]


def test_solids_are_closed_and_have_their_volumes(tmp_path):
    solids = {"Cube": (8, [1, 1, 1]), "Sphere": (4 / 3 * np.pi, [1, 1, 1]),
              "Cylinder": (4 * np.pi, [2, 1, 1]), "Cone": (4 / 3 * np.pi, [2, 1, 1]),
              "Capsule": (16 / 3 * np.pi, [3, 1, 1]), "Plane": (0, [0, 1, 3])}
    sizes = 'token axis = "X"\ndouble radius = 1\ndouble height = 4\ndouble width = 6'
    scene = read(tmp_path / "a.usda", "#usda 1.0\n" + "".join(
        f'def {kind} "{kind}" {{\n{sizes}\n}}\n' for kind in solids), "--strict")
    for kind, (volume, reach) in solids.items():
        corners = scene.world_corners(named(scene, kind)[0])
        assert_allclose(np.linalg.det(corners).sum() / 6, volume, rtol=0.01)
        assert_allclose([-corners.min((0, 1)), corners.max((0, 1))], [reach, reach], atol=1e-6)
        edges = {(*face[i], *face[i - 1]) for face in corners for i in range(3)}
        assert kind == "Plane" or edges == {(*edge[3:], *edge[:3]) for edge in edges}


def test_points_and_curves(tmp_path):
    hook = "point3f[] points = [(0, 0, 0), (0, 6, 0), (6, 6, 0), (6, 0, 0)]"
    kinds = [("linear", "bezier", "periodic"), ("cubic", "bezier", "nonperiodic"),
             ("cubic", "bspline", "pinned"), ("cubic", "catmullRom", "nonperiodic")]
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Points "dots" {{
            {hook}
            float[] widths = [1, 2, 3, 4]
        }}\n""" + "".join(f"""def BasisCurves "curve{i}" {{
            {hook}
            int[] curveVertexCounts = [4]
            token type = "{kind}"; token basis = "{basis}"; token wrap = "{wrap}"
            float[] widths = [2, 4, 6, 8] (interpolation = "varying")
        }}\n""" for i, (kind, basis, wrap) in enumerate(kinds)), "--strict")
    dots, loop, bezier, pinned, catmull = (scene.array(i, "positions")[:, :2] for i in range(5))
    assert loop.tolist() == [*dots.tolist(), [0, 0]]
    for curve, points in ((bezier, [[0, 0], [3, 4.5], [6, 0]]),
                          (pinned, [[0, 0], [1, 5], [5, 5], [6, 0]]),
                          (catmull, [[0, 6], [3, 6.75], [6, 6]])):
        assert_allclose(curve[[0, -1]], [points[0], points[-1]], atol=1e-6)
        dense = np.linspace(curve[:-1], curve[1:], 200).reshape(-1, 1, 2)
        assert np.linalg.norm(dense - points, axis=2).min(0).max() < 0.25
    radii = sceneblob.load(scene.path).records("radii").view("<f4")
    assert np.abs(radii[:9]).tolist() == [0.5, 1, 1.5, 2, 1, 2, 3, 4, 1]
    assert_allclose(np.abs(radii[9:9 + len(bezier)]), np.linspace(1, 2, len(bezier)), rtol=1e-6)


def test_too_few_widths_are_left_out(tmp_path):
    scene = read(tmp_path / "a.usda", """#usda 1.0
        def Points "dots" {
            point3f[] points = [(0, 0, 0), (0, 0.01, 0), (0.01, 0, 0)]
            float[] widths = [0.001, 0.001]
        }""", "--point-radius", 0.25)
    assert "1 incomplete primvar" in scene.messages
    assert sceneblob.load(scene.path).meshes[0].radii.tolist() == [0.25] * 3


def test_colours_along_a_curve(tmp_path):
    scene = convert(SAMPLES / "curves.usda", tmp_path / "a.sblob", "--strict")
    colours = scene.array(0, "colours")[:, :3]
    assert_allclose(colours[[0, len(colours) // 2, -1]], [[1, 0, 0], [0, 1, 0], [1, 0, 0]],
                    atol=1e-6)


def test_transforms_over_time(tmp_path):
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        (startTimeCode = 10; endTimeCode = 58; timeCodesPerSecond = 24)
        def Xform "still" {{
            def Cube "first" {{}}
            def Mesh "turning" {{
                {FACE}
                float xformOp:rotateZ.timeSamples = {{10: 0, 58: 360}}
                double3 xformOp:translate.timeSamples = {{10: (0, 0, 0), 58: (0, 0, 8)}}
                uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ"]
            }}
        }}""", "--strict")
    run(COMMAND, "export", scene.path, "-o", tmp_path / "b.obj", "--time", 0.5)
    posed = world_corners(convert(tmp_path / "b.obj", tmp_path / "b.sblob"))
    assert_allclose(posed[-1], [[0, 0, 2], [0, 1, 2], [-1, 0, 2]], atol=1e-6)
    assert np.abs(posed[:-1]).tolist() == np.ones((12, 3, 3)).tolist()


def at_time(scene, seconds):
    path = scene.path.with_name("posed.sblob")
    sceneblob.load(scene.path).at_time(seconds).save(path)
    return Stored(path)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("shear, is_reported", [(1e-4, False), (0.05, True)])
def test_an_animated_shear_leaves_the_nearest_pose(tmp_path, mirror, shear, is_reported):
    axes = f"(0, {mirror}, 0, 0), (-1, {shear}, 0, 0), (0, 0, 1, 0)"
    keys = ", ".join(f"{z}: ({axes}, (0, 0, {z}, 1))" for z in (0, 24))
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Mesh "face" {{
            {FACE}
            matrix4d xformOp:transform.timeSamples = {{{keys}}}
            uniform token[] xformOpOrder = ["xformOp:transform"]
        }}""")
    assert_allclose(world_corners(at_time(scene, 1))[0],
                    [[0, 0, 24], [0, mirror, 24], [-1, 0, 24]], atol=shear)
    assert ("animated shear" in scene.messages) == is_reported


@pytest.mark.parametrize("rate", [0, -1])
def test_without_a_valid_time_rate_nothing_moves(tmp_path, rate):
    shutil.copy(SAMPLES / "skin.usda", tmp_path)
    scene = read(tmp_path / "a.usda",
                 f"#usda 1.0\n(timeCodesPerSecond = {rate}; subLayers = [@skin.usda@])")
    assert "invalid time rate" in scene.messages and not sceneblob.load(scene.path).animations
    assert len(scene.placements()) == 4


def test_a_prim_that_resets_its_transform_stays_while_its_parent_moves(tmp_path):
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Xform "moving" {{
            double3 xformOp:translate.timeSamples = {{0: (0, 0, 1), 24: (0, 0, 8)}}
            uniform token[] xformOpOrder = ["xformOp:translate"]
            def Mesh "still" {{
                {FACE}
                uniform token[] xformOpOrder = ["!resetXformStack!"]
            }}
        }}""", "--strict")
    assert_allclose(world_corners(at_time(scene, 0.5))[..., 2], 0, atol=1e-6)


@pytest.mark.parametrize("seconds, lift", [(None, 1), (0.5, 1.75), (1, 3.5), (2, 8)])
def test_skins_and_blend_shapes(tmp_path, seconds, lift):
    scene = convert(SAMPLES / "skin.usda", tmp_path / "a.sblob", "--strict")
    scene = scene if seconds is None else at_time(scene, seconds)
    angle = np.pi / 4 * (2 - (seconds or 0))
    along = np.array([np.cos(angle), np.sin(angle), 0])
    across = np.cross([0, 0, 1], along)
    elbow = np.array([2, 0, 0])
    skin, ring = named(scene, "bending")
    assert_allclose(scene.world_corners(skin)[0],
                    [[0, 0, lift], elbow + 2 * along, elbow + (across + [0, 1, 0]) / 2], atol=1e-5)
    assert_allclose(scene.world_corners(ring).mean((0, 1)), elbow + 3 * along, atol=1e-5)
    z = 20 + 10 * (seconds or 0)
    assert_allclose(scene.world_corners(named(scene, "resting")[0])[0],
                    [[0, 0, z], [4, 0, z], [2, 1, z]], atol=1e-5)


def test_a_glb_keeps_the_skins(tmp_path):
    scene = convert(SAMPLES / "skin.usda", tmp_path / "a.sblob")
    run(COMMAND, "export", scene.path, "-o", tmp_path / "b.glb", "--strict")
    exported = at_time(convert(tmp_path / "b.glb", tmp_path / "b.sblob"), 0.5)
    assert_allclose(world_corners(exported), world_corners(at_time(scene, 0.5)) / 100, atol=1e-6)


def test_a_skin_turns_normals_and_may_use_dual_quaternions(tmp_path):
    text = (SAMPLES / "skin.usda").read_text().replace(
        'uniform token[] skel:blendShapes = ["lift"]',
        'token primvars:skel:skinningMethod = "dualQuaternion"')
    scene = read(tmp_path / "a.usda", text.replace("rel skel:blendShapeTargets = <lift>", ""))
    skin = named(scene, "bending")[0]
    half = 0.5**0.5
    assert_allclose(scene.world_corners(skin)[0, 2], [2 - half, half, 0], atol=1e-5)
    assert_allclose(scene.corners(skin["mesh"], "normals")[0],
                    [[1, 0, 0], [0, 1, 0], [half, half, 0]], atol=1e-5)
    assert "animated dual quaternion blend" in scene.messages


def test_many_small_blend_shapes_of_a_large_mesh_are_refused(tmp_path):
    names = [f"s{i}" for i in range(2000)]
    shapes = "".join(f'def BlendShape "{name}" {{\nuniform int[] pointIndices = [0]\n'
                     "uniform vector3f[] offsets = [(0, 0, 1)]\n}\n" for name in names)
    assert "blend shapes expand past the limit" in refusal(tmp_path / "a.usda", f"""#usda 1.0
        def SkelRoot "root" (apiSchemas = ["SkelBindingAPI"]) {{
            rel skel:skeleton = <bones>
            rel skel:animationSource = <talk>
            def Skeleton "bones" {{
                uniform token[] joints = ["jaw"]
            }}
            def SkelAnimation "talk" {{
                uniform token[] blendShapes = ["s0"]
                float[] blendShapeWeights.timeSamples = {{0: [0], 1: [1]}}
            }}
            def Mesh "face" (apiSchemas = ["SkelBindingAPI"]) {{
                {FACE.replace("(0, 1, 0)", "(0, 1, 0)" + ", (0, 0, 0)" * 50000)}
                uniform token[] skel:blendShapes = {names}
                rel skel:blendShapeTargets = [{", ".join(f"<{name}>" for name in names)}]
                {shapes}
            }}
        }}""")


def test_far_coordinates_keep_their_digits(tmp_path):
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Mesh "tile" {{
            {FACE}
            double3 xformOp:translate = (691000.123, 5334000.456, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }}""")
    assert_allclose(world_corners(scene)[0, 0], [691000.123, 5334000.456, 0], rtol=0, atol=1e-4)


@pytest.fixture(scope="module", params=["usda", "usdz"])
def appearance(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("usd")
    files = {"a.usda": (SAMPLES / "appearance.usda").read_bytes(), "paint.png": encode(TEXELS)}
    with zipfile.ZipFile(folder / "a.usdz", "w") as package:
        for name, contents in files.items():
            if request.param == "usda":
                write(folder / name, contents)
            package.writestr(name, contents)
    return convert(folder / f"a.{request.param}", folder / "a.sblob")


def test_preview_surface(appearance):
    material, = appearance.materials
    assert material["base_colour"].tolist() == [0.5, 1, 1, 1] and material["flags"] == 1
    assert (material["alpha_mode"], material["alpha_cutoff"]) == (1, 0.25)
    assert (material["metallic"], material["roughness"], material["ior"]) == (0.75, 1, 1.25)
    assert (material["emission"] * material["emission_strength"]).tolist() == [4, 2, 0]
    assert np.array_equal(appearance.map(0, 0), TEXELS)
    assert appearance.map(0, 1)[:, 0, 1].tolist() == [245, 215]
    assert "clearcoat" in run(COMMAND, "dump", appearance.path, "--materials").stdout
    assert appearance.messages.endswith("left out: 1 displacement input, 2 light shapes\n")


def test_texture_coordinates(appearance):
    colour, data = appearance.textures[appearance.materials[0]["textures"][:2]]
    assert colour["wrap"].tolist() == [2, 0] and (colour["uv_set"], data["uv_set"]) == (0, 1)
    # (0.25, 0.5) is scaled to (0.5, 1.5), turned to (-1.5, 0.5) and moved to (-1, 0.5).
    assert_allclose(colour["transform"] @ [*appearance.array(0, "uv0")[0], 1], [-1, 0.5], atol=1e-6)
    assert appearance.array(0, "uv1").tolist() == [[0, 1], [1, 1], [0, 0]]


def test_cameras_and_lights(appearance):
    lens, plan = appearance.cameras
    assert_allclose([lens["height"], lens["aspect_ratio"]], [np.pi / 2, 2])
    assert lens["to_scene"][2, 3] == 5 and (plan["kind"], plan["height"]) == (1, 6)
    sun, bulb, panel, sky = appearance.lights
    assert appearance.lights["kind"].tolist() == [2, 0, 1, 3]
    assert_allclose(appearance.lights["intensity"], [4, 3 * np.pi * 2 ** 2, 4, 1], rtol=1e-6)
    assert panel["colour"].tolist() == [1, 0.5, 0]
    assert sky["image"] != NONE and sky["to_scene"].diagonal().tolist() == [-1, 1, -1]


@pytest.mark.parametrize("name", ["a.usda", "a.usdz"])
def test_udim_tiles(tmp_path, name):
    text = (SAMPLES / "appearance.usda").read_text().replace("./paint.png", "./maps/t.<UDIM>.png")
    files = {"a.usda": text, **{f"maps/t.{tile}.png": encode(np.uint8([[[grey, grey, 9, 255]]]))
                                for tile, grey in ((1001, 50), (1002, 200))}}
    with zipfile.ZipFile(tmp_path / "a.usdz", "w") as package:
        for member, contents in files.items():
            package.writestr(member, contents)
            if name == "a.usda":
                write(tmp_path / member, contents)
    scene = convert(tmp_path / name, tmp_path / "a.sblob")
    assert scene.map(0, 0)[..., 0].tolist() == [[50, 200]] and "maps/" not in scene.messages


def standard_surface(tmp_path, **inputs):
    """Gives the scene, and its material as dump shows it."""
    lines = "\n".join(f"float{3 if isinstance(value, tuple) else ''} inputs:{name} = {value}"
                      for name, value in inputs.items())
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Material "look" {{
            token outputs:mtlx:surface.connect = <shader.outputs:out>
            def Shader "shader" {{
                uniform token info:id = "ND_standard_surface_surfaceshader"
                token outputs:out
                {lines}
            }}
        }}
        def Cube "cube" {{
            rel material:binding = </look>
        }}""")
    return scene, run(COMMAND, "dump", scene.path, "--materials").stdout


def test_subsurface_scattering(tmp_path):
    inputs = dict(base=0.5, base_color=(1, 0, 0), subsurface=0.5, subsurface_color=(0, 1, 0))
    scene, shown = standard_surface(tmp_path, **inputs)
    assert scene.materials[0]["base_colour"].tolist() == [0.25, 0.5, 0, 1]
    assert scene.messages.endswith(": 1 subsurface glow\n") and "diffuse_transmission" not in shown
    scene, shown = standard_surface(tmp_path, **inputs, thin_walled=1)
    assert "diffuse_transmission=0.25" in shown and not scene.messages


def test_further_layers_of_a_standard_surface(tmp_path):
    scene, shown = standard_surface(
        tmp_path, transmission=1, transmission_color=(0.5, 0.25, 1), transmission_depth=3,
        transmission_dispersion=40, specular_anisotropy=0.75, thin_film_thickness=300, coat=0.5,
        coat_color=(1, 0, 1))
    assert scene.materials[0]["base_colour"].tolist() == [1, 0.5, 1, 1] and not scene.messages
    for value in ("attenuation_distance=3", "attenuation_colour=[0.5, 0.25, 1]", "dispersion=0.5",
                  "anisotropy=[0.75, 0]", "iridescence=1", "iridescence_thickness=[300, "):
        assert value in shown


def test_what_changes_the_picture_is_reported(tmp_path):
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def Mesh "lamp" (apiSchemas = ["MeshLightAPI"]) {{
            {FACE}
            color3f primvars:displayColor = (0, 1, 0)
            int[] primvars:skel:jointIndices = [0]
        }}
        def DistantLight "sun" {{
            float inputs:specular = 0
        }}
        def PxrEnvDayLight "sky" {{}}
        def Camera "eye" {{
            float4[] clippingPlanes = [(1, 0, 0, 0)]
        }}""")
    assert colour_of(scene, scene.placements()[0]) == [0, 1, 0, 1]
    for what in ("control meshes", "1 mesh light", "1 unbound skin", "1 light setting",
                 "1 unknown prim", "1 clipping plane"):
        assert what in scene.messages


def test_materialx_files(tmp_path):
    write(tmp_path / "looks/images/wood.png", encode(TEXELS))
    write(tmp_path / "looks/wood.mtlx", (SAMPLES / "wood.mtlx").read_text())
    scene = read(tmp_path / "a.usda", f"""#usda 1.0
        def "looks" (references = @looks/wood.mtlx@</MaterialX/Materials>) {{}}
        def Mesh "face" {{
            {FACE}
            rel material:binding = </looks/wood>
        }}""", "--strict")
    material, = scene.materials
    assert scene.name(material) == "wood" and np.array_equal(scene.map(0, 0), TEXELS)
    assert_allclose([*material["base_colour"], material["roughness"]], [0.5, 0.5, 0.5, 1, 0.2])


def test_composition_and_the_depfile(tmp_path):
    write(tmp_path / "parts/Part.usda", "\ufeff" + PART.replace("\n", "\r\n"))
    write(tmp_path / "parts/set.usda", """#usda 1.0
        def "chair" (variantSets = "size"; variants = {string size = "none"}) {
            variantSet "size" = {
                "none" {}
                "one" (payload = @./part.usda@) {}
            }
        }""")
    scene = read(tmp_path / "a.usd", """#usda 1.0
        (subLayers = [@parts/set.usda@, @absent.usda@])
        over "chair" (variants = {string size = "one"}) {}""", "--depfile", tmp_path / "a.d")
    assert [placement["names"] for placement in scene.placements()] == [("chair",)]
    assert all(name in (tmp_path / "a.d").read_text() for name in ("set.usda", "Part.usda"))
    assert scene.messages.count("absent.usda") == 1 and "is missing" in scene.messages


def test_named_files_stay_in_the_scenes_folder(tmp_path):
    outside = tmp_path / "private"
    write(outside / "one.usda", PART)
    write(outside / "paint.png", encode(TEXELS))
    with zipfile.ZipFile(outside / "two.usdz", "w") as package:
        package.writestr("part.usda", PART)
        package.writestr("paint.png", encode(TEXELS))
    (tmp_path / "scene").mkdir()
    os.symlink(outside / "one.usda", tmp_path / "scene/link.usda")
    text = f"""#usda 1.0
        (subLayers = [@../private/one.usda@])
        def "a" (references = @{outside}/one.usda@) {{}}
        def "b" (payload = @../private/two.usdz[part.usda]@) {{}}
        def "c" (references = @link.usda@) {{}}
        def DomeLight "d" {{ asset inputs:texture:file = @../private/paint.png@
        }}
        def DomeLight "e" {{ asset inputs:texture:file = @../private/two.usdz[paint.png]@
        }}"""
    scene = read(tmp_path / "scene/a.usda", text)
    assert not scene.placements() and len(scene.images) == 0 and "--allow-folder" in scene.messages
    scene = read(tmp_path / "scene/a.usda", text, "--allow-folder", outside, "--strict")
    assert len(scene.placements()) == 4 and (scene.lights["image"] != NONE).all()


def test_lines_that_end_in_cr(tmp_path):
    assert len(read(tmp_path / "a.usda", PART.replace("\n", "\r")).placements()) == 1


def test_bad_input_is_named(tmp_path):
    assert "empty" in refusal(tmp_path / "a.usda", "")
    assert "a.usda:3" in refusal(tmp_path / "a.usda", '#usda 1.0\ndef "a" {\n???\n}')
    assert "OpenUSD cannot read" in refusal(tmp_path / "a.usdc", b"PXR-USDC" + bytes(range(200)))
    scene = read(tmp_path / "a.usda", PART.replace("[0, 1, 2]", "[0, 1, 3]")
                 + 'def Volume "fog" {}\ndef "loop" (references = </loop>) {}')
    assert "mesh part is left out" in scene.messages and "1 volume" in scene.messages
    assert "ycle" in scene.messages and "0x" not in scene.messages


def test_without_the_module_the_message_names_the_package(tmp_path):
    errors = run(shutil.copy(COMMAND, tmp_path), "convert", SAMPLES / "geometry.usda", "-o",
                 "a.sblob", cwd=tmp_path, status=1).stderr
    assert "openusd" in errors and "USD_PREFIX" in errors
