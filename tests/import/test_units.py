"""Length units and up axes: recorded, reconciled and exported. Also what is hidden."""

import json
import shutil

import numpy as np
import pytest

from conftest import COMMAND, MODULES, ROOT, run
from gltf_files import convert
from reader_checks import read, world_corners, write

pytestmark = pytest.mark.skipif(not (MODULES / "assimp-helper").exists(), reason="needs assimp")

CORNERS = np.array([[[0, 0, 0], [100, 0, 0], [0, 0, 200]]])
UPRIGHT = np.array([[[0, 0, 0], [1, 0, 0], [0, 2, 0]]])
OBJ = "v 0 0 0\nv 100 0 0\nv 0 0 200\nf 1 2 3\n"
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_lights><light id="l"><technique_common><point><color>1 1 1</color></point>
</technique_common></light></library_lights>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="9">0 0 0 100 0 0 0 0 200</float_array><technique_common>
<accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node>
<node id="lamp" name="lamp"><translate>0 0 300</translate><instance_light url="#l"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def units(stored):
    report = json.loads(run(COMMAND, "dump", stored.path, "--json").stdout)
    report = report.get("summary", report)
    return report["metres_per_unit"], report["up_axis"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    write(folder / "plain.obj", OBJ)
    stored = read(folder / "cm.dae", COLLADA)
    run(COMMAND, "export", stored.path, "-o", folder / "m.glb")
    return folder


@pytest.mark.parametrize("names, options, stated, corners", [
    ("plain.obj", [], (None, None), [CORNERS]),
    ("cm.dae", [], (0.01, "+z"), [CORNERS]),
    ("cm.sblob", ["--compress"], (0.01, "+z"), [CORNERS]),
    ("m.glb", [], (1, "+y"), [UPRIGHT]),
    ("plain.obj", ["--scale", 0.01, "--up", "z"], (1, "+y"), [UPRIGHT]),
    ("cm.dae", ["--scale", 0.01], (1, "+z"), [CORNERS / 100]),
    ("cm.dae", ["--scale", 1], (1, "+z"), [CORNERS]),
    ("cm.dae", ["--up", "y"], (0.01, "+y"), [CORNERS]),
    ("cm.dae m.glb", ["--scale", 1, "--up", "y"], (1, "+y"), [UPRIGHT] * 2),
    ("cm.dae m.glb", [], (0.01, "+z"), [CORNERS] * 2),
    ("m.glb cm.sblob", [], (1, "+y"), [UPRIGHT] * 2),
    ("plain.obj m.glb cm.dae", [], (1, "+y"), [CORNERS, UPRIGHT, UPRIGHT]),
    ("m.glb cm.dae plain.obj", ["--scale", 0.01, "--up", "z"], (1, "+y"), [UPRIGHT] * 3),
])
def test_inputs_are_recorded_and_reconciled(inputs, tmp_path, names, options, stated, corners):
    first, *others = [inputs / name for name in names.split()]
    stored = convert(first, tmp_path / "a.sblob", *others, *options)
    assert units(stored) == stated
    assert np.allclose(world_corners(stored), np.concatenate(corners), atol=1e-4)


def test_an_exported_light_keeps_its_place_and_effect(inputs, tmp_path):
    light, = convert(inputs / "m.glb", tmp_path / "a.sblob").lights
    assert np.allclose(light["to_scene"][:, 3], [0, 3, 0], atol=1e-6)
    assert light["intensity"] / 3**2 == pytest.approx(1 / 300**2)


def test_render_stands_the_scene_upright(inputs, tmp_path):
    def picture(name, *options):
        run(COMMAND, "render", inputs / "cm.sblob", "-o", tmp_path / name, "--size", "32x32",
            "--mode", "instances", *options)
        return (tmp_path / name).read_bytes()
    assert picture("a.png") == picture("z.png", "--up", "0,0,1")
    assert picture("a.png") != picture("y.png", "--up", "0,1,0")


@pytest.mark.parametrize("through_parent", [False, True])
def test_a_hidden_light_does_not_shine(tmp_path, through_parent):
    scene = json.loads((ROOT / "tests/import/hidden/light.gltf").read_text())
    if through_parent:
        extensions = scene["nodes"][1]["extensions"]
        scene["nodes"].append({"extensions": {"KHR_lights_punctual":
                                              extensions.pop("KHR_lights_punctual")}})
        scene["nodes"][1]["children"] = [2]
    assert len(read(tmp_path / "a.gltf", json.dumps(scene)).lights) == 0
    scene["nodes"][1]["extensions"]["KHR_node_visibility"]["visible"] = True
    assert len(read(tmp_path / "a.gltf", json.dumps(scene)).lights) == 1


def test_a_hidden_mesh_stays_hidden_in_exports(tmp_path):
    source = shutil.copy(ROOT / "tests/import/hidden/mesh.gltf", tmp_path)
    stored = convert(source, tmp_path / "a.sblob")
    assert "1 hidden" in run(COMMAND, "export", stored.path, "-o", tmp_path / "a.obj").stderr
    assert (tmp_path / "a.obj").read_text().count("\nf ") == 1
    run(COMMAND, "export", stored.path, "-o", tmp_path / "a.glb")
    assert (tmp_path / "a.glb").read_bytes().count(b'"KHR_node_visibility":{"visible":false}') == 1


@pytest.mark.parametrize("others, options", [([], ["--scale", 100]), (["cm.dae"], [])])
def test_a_scaled_light_keeps_its_reach_and_effect(inputs, tmp_path, others, options):
    lights = [dict(type="point", intensity=2, range=5), dict(type="directional", intensity=2)]
    source = write(tmp_path / "a.gltf", json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1]}],
        "extensions": {"KHR_lights_punctual": {"lights": lights}},
        "nodes": [{"extensions": {"KHR_lights_punctual": {"light": i}}} for i in (0, 1)]}))
    first, *rest = [inputs / name for name in others] + [source]
    point, sun = convert(first, tmp_path / "a.sblob", *rest, *options).lights[-2:]
    assert (point["range"], point["intensity"]) == pytest.approx((5 * 100, 2 * 100**2))
    assert sun["intensity"] == 2


def test_an_inputs_other_scenes_take_the_common_units_too(inputs, tmp_path):
    source = write(tmp_path / "a.gltf", json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{}, {"name": "other", "nodes": [0]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.5}}],
        "nodes": [{"camera": 0, "translation": [0, 2, 0]}]}))
    stored = convert(inputs / "cm.dae", tmp_path / "a.sblob", source)
    camera, = stored.cameras
    assert np.allclose(camera["to_scene"][:, 3], [0, 0, 200]) and camera["near_distance"] == 50
    report = json.loads(run(COMMAND, "dump", stored.path, "--scene", 0, "--json").stdout)
    assert (report["name"], report["metres_per_unit"], report["up_axis"]) == ("other", 0.01, "+z")
