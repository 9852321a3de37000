"""The formats that assimp reads, and what keeps assimp from harming the command."""

import gzip
import json
import os
import re
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, MODULES, run
from gltf_files import convert, encode
from numpy.testing import assert_allclose
from pbrt_files import fronts, world
from reader_checks import read

pytestmark = pytest.mark.skipif(not (MODULES / "assimp-helper").exists(), reason="needs assimp")

SAMPLES = Path(__file__).parent / "dae"
MODELS = Path("/usr/share/assimp/models")
OFF = "OFF\n4 2 0\n0 0 0\n1e-7 0 0\n0 1e-7 0\n1e-7 1e-7 0\n3 0 1 2\n3 2 1 3\n"
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="image"><init_from>{image}</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON><technique sid="t"><phong>
  <emission><color>0.5 0.25 0 1</color></emission>
  <diffuse><texture texture="image" texcoord="uv"/></diffuse>
  <shininess><float>30</float></shininess>
</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m" name="paint"><instance_effect url="#effect"/></material>
</library_materials>
<library_cameras><camera id="camera" name="c"><optics><technique_common><perspective>
  <xfov>90</xfov><aspect_ratio>2</aspect_ratio></perspective></technique_common></optics></camera>
</library_cameras>
<library_lights><light id="light"><technique_common><directional><color>4 2 1</color></directional>
</technique_common></light></library_lights>
<library_geometries><geometry id="ell"><mesh>
  <source id="p"><float_array id="a" count="18">2 0 0 2 1 0 1 1 0 1 2 0 0 2 0 0 0 0</float_array>
    <technique_common><accessor source="#a" count="6" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
  </source>
  <source id="uv"><float_array id="b" count="2">0.5 0.25</float_array>
    <technique_common><accessor source="#b" count="1" stride="2"><param name="S" type="float"/>
    <param name="T" type="float"/></accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <polylist count="1" material="slot"><input semantic="VERTEX" source="#v" offset="0"/>
    <input semantic="TEXCOORD" source="#uv" offset="1"/>
    <vcount>6</vcount><p>0 0 1 0 2 0 3 0 4 0 5 0</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene">
  <node id="n0" name="parent"><translate>0 0 5</translate>{shape}
    <node id="n1" name="child"><scale>2 2 2</scale>{shape}</node>
    <node id="n2" name="eye"><translate>1 0 0</translate><instance_camera url="#camera"/></node>
  </node>
  <node id="n3" name="sun"><rotate>0 1 0 90</rotate><instance_light url="#light"/></node>
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""
SHAPE = """<instance_geometry url="#ell"><bind_material><technique_common>
  <instance_material symbol="slot" target="#m"/></technique_common></bind_material>
</instance_geometry>"""
TEXELS = np.uint8([[[10, 20, 30, 255]], [[40, 50, 60, 255]]])


def collada(folder):
    (folder / "paint.png").write_bytes(encode(TEXELS))
    (folder / "scene.dae").write_text(COLLADA.format(image="paint.png", shape=SHAPE))
    return convert(folder / "scene.dae", folder / "scene.sblob", "--depfile", folder / "scene.d")


def test_hierarchy_instancing_axes_and_concave_polygons(tmp_path):
    scene = collada(tmp_path)
    assert len(scene.meshes) == 1 and scene.placements()[1]["names"] == ("parent", "child")
    assert scene.scenes[0]["bounds_min"].tolist() == [0, 0, 5]
    assert scene.scenes[0]["bounds_max"].tolist() == [4, 4, 5]
    assert np.abs(fronts(scene)).sum() / 2 == 3 + 12


def test_material_camera_and_light(tmp_path):
    scene = collada(tmp_path)
    material, camera, light = scene.materials[0], scene.cameras[0], scene.lights[0]
    assert scene.name(material) == "paint" and material["roughness"] == 0.5
    assert material["emission"].tolist() == [0.5, 0.25, 0]
    assert np.array_equal(scene.map(0, 0), TEXELS)
    assert scene.array(0, "uv0")[0].tolist() == [0.5, 0.75]
    assert "paint.png" in (tmp_path / "scene.d").read_text()
    assert_allclose(np.tan(camera["height"] / 2), 0.5, rtol=1e-6)
    assert camera["to_scene"].tolist() == [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 5]]
    assert_allclose(light["colour"] * light["intensity"], [4, 2, 1])
    assert_allclose(-light["to_scene"][:, 2], [-1, 0, 0], atol=1e-6)


def test_lights_of_one_name_keep_their_places(tmp_path):
    text = (SAMPLES / "namesake_lights.dae").read_text()
    decoy = '<node id="d" name="lamp"><translate>9 0 0</translate></node><node id="l1"'
    for variant in text, text.replace('<node id="l1"', decoy):
        scene = read(tmp_path / "a.dae", variant)
        assert scene.lights["to_scene"][:, 0, 3].tolist() == [1, 5]
        assert [scene.name(light) for light in scene.lights] == ["lamp", "lamp"]


def test_a_light_on_a_node_with_a_mesh(tmp_path):
    text = (SAMPLES / "namesake_lights.dae").read_text().replace('id="l5" name="lamp"', 'name="b"')
    scene = read(tmp_path / "a.dae", text.replace(
        "5 0 0</translate>", '5 0 0</translate><instance_geometry url="#g"/>'))
    assert scene.lights["to_scene"][:, 0, 3].tolist() == [1, 5]


@pytest.mark.parametrize("lens, height, aspect", [
    ("<xmag>3</xmag><aspect_ratio>1</aspect_ratio>", 6, 1), ("<ymag>200</ymag>", 400, 0),
    ("<xmag>3</xmag><aspect_ratio>2</aspect_ratio>", 3, 2), ("<xmag>4</xmag><ymag>1</ymag>", 2, 4)])
def test_orthographic_cameras(tmp_path, lens, height, aspect):
    text = (SAMPLES / "ortho_camera.dae").read_text()
    camera, = read(tmp_path / "a.dae", re.sub("<xmag>.*</aspect_ratio>", lens, text)).cameras
    assert (camera["kind"], camera["height"], camera["aspect_ratio"]) == (1, height, aspect)
    assert camera["to_scene"][2, 3] == 5


def test_a_missing_emission_map_gives_no_light(tmp_path):
    glowing = COLLADA.replace("<color>0.5 0.25 0 1</color>", '<texture texture="image"/>')
    (tmp_path / "a.dae").write_text(glowing.format(image="no.png", shape=SHAPE))
    scene = convert(tmp_path / "a.dae", tmp_path / "a.sblob")
    assert not scene.materials[0]["emission"].any() and "no.png is missing" in scene.messages


def test_an_unread_map_and_another_falloff_are_reported(tmp_path):
    text = COLLADA.replace("<shininess>", '<specular><texture texture="image"/></specular>'
                           "<shininess>").replace("directional", "point")
    scene = read(tmp_path / "a.dae", text.format(image="no.png", shape=SHAPE))
    assert "1 texture" in scene.messages and "1 light falloff" in scene.messages


def test_3mf_and_a_second_input(tmp_path):
    with zipfile.ZipFile(tmp_path / "part.3mf", "w") as package:
        package.writestr("_rels/.rels", """<Relationships><Relationship Id="a"
            Target="/3D/3dmodel.model"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
            </Relationships>""")
        package.writestr("3D/3dmodel.model", """<model><resources><object id="1" type="model"><mesh>
            <vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/>
            <vertex x="0" y="1" z="0"/></vertices>
            <triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object></resources>
            <build><item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 9"/></build></model>""")
    collada(tmp_path)
    scene = convert(tmp_path / "part.3mf", tmp_path / "both.sblob", tmp_path / "scene.dae")
    assert world(scene)[0].tolist() == [[0, 0, 9], [1, 0, 9], [0, 1, 9]]
    material = scene.triangle_materials(scene.placements()[1])[0]
    assert scene.name(scene.materials[material]) == "paint"


def test_gzipped_input_and_close_vertices(tmp_path):
    (tmp_path / "tiny.RAW.gz").write_bytes(gzip.compress(b"0 0 0 1e-7 0 0 0 1e-7 0\n"))
    scene = convert(tmp_path / "tiny.RAW.gz", tmp_path / "tiny.sblob")
    assert_allclose(scene.corners(0), [[[0, 0, 0], [1e-7, 0, 0], [0, 1e-7, 0]]], rtol=1e-6)


def lightwave_scene(folder, part):
    (folder / "scene.lws").write_text(f"LWSC\n3\n\nLoadObjectLayer 1 {part}\n")
    return folder / "scene.lws"


def test_files_that_assimp_opens_reach_the_depfile(tmp_path):
    (tmp_path / "part.off").write_text(OFF)
    scene = convert(lightwave_scene(tmp_path, "PART.off"), tmp_path / "scene.sblob",
                    "--depfile", tmp_path / "scene.d")
    assert len(world(scene)) == 2 and "part.off" in (tmp_path / "scene.d").read_text()


def test_assimp_is_given_no_pipe_and_no_gltf(sceneblob, tmp_path):
    private = np.float32([1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 0.5]).tobytes()
    (tmp_path / "private").write_bytes(private)
    os.mkfifo(tmp_path / "pipe.off")
    (tmp_path / "part.gltf").write_text(json.dumps({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "private", "byteLength": 36}]}))
    for part in "pipe.off", "part.gltf":
        scene = convert(lightwave_scene(tmp_path, part), tmp_path / "scene.sblob")
        assert len(scene.positions) == 0 and part in scene.messages


@pytest.mark.parametrize("fate, message", [(signal.SIGSEGV, "assimp cannot read this file"),
                                           (signal.SIGXCPU, "time limit")])
def test_a_dead_child_gives_a_message(tmp_path, fate, message):
    """A stand-in for assimp's entry point dies as assimp might."""
    (tmp_path / "die.c").write_text(f"""#include <signal.h>
        #include <stdio.h>
        void aiImportFileExWithProperties(void)
        {{ fputs("noise", stderr); raise({fate.value}); }}""")
    run("cc", "-shared", "-fPIC", "die.c", "-o", "die.so", cwd=tmp_path)
    (tmp_path / "a.dae").write_text(COLLADA)
    errors = run(COMMAND, "convert", "a.dae", "-o", "a.sblob", cwd=tmp_path, status=1,
                 env={**os.environ, "LD_PRELOAD": "./die.so"}).stderr
    assert message in errors and "a.dae" in errors and "noise" not in errors


def test_without_the_module_the_message_names_the_package(tmp_path):
    assert not re.search("assimp|draco|meshopt|stdc", run("readelf", "-d", COMMAND).stdout)
    (tmp_path / "a.dae").write_text(COLLADA)
    errors = run(shutil.copy(COMMAND, tmp_path), "convert", "a.dae", "-o", "a.sblob", cwd=tmp_path,
                 status=1).stderr
    assert "libassimp-dev" in errors


@pytest.mark.parametrize("model", ["maya_pivots_7500_binary", "maya_child_pivots_7700_ascii"])
def test_fbx_pivots_give_the_shape_that_maya_exports_as_obj(shared, tmp_path, model):
    fbx = convert(shared / f"corpus/fbx/maya/{model}.fbx", tmp_path / "fbx.sblob")
    obj = convert(shared / f"corpus/obj/maya/{model.rsplit('_', 2)[0]}.obj", tmp_path / "obj.sblob")
    assert b"$AssimpFbx$" not in fbx.strings
    for side in "bounds_min", "bounds_max":
        assert_allclose(fbx.scenes[0][side], obj.scenes[0][side], atol=1e-5)


@pytest.mark.skipif(not MODELS.is_dir(), reason="needs assimp-testmodels")
@pytest.mark.parametrize("model", ["FBX/embedded_ascii/box_embedded_texture_fragmented.fbx",
                                   "MDL/MDL3 (3DGS A4)/minigun.MDL"])
def test_embedded_textures(tmp_path, model):
    scene = convert(MODELS / model, tmp_path / "model.sblob")
    assert scene.map(0, 0)[..., :3].std() > 5 and "missing" not in scene.messages
