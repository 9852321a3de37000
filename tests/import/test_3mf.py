"""3MF packages."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from conftest import COMMAND, MODULES, need, run
from gltf_files import convert
from reader_checks import linear, read, refusal, world_corners

SAMPLES = Path(__file__).parent / "3mf"
ROOT_PART = "3D/3dmodel.model"


@pytest.fixture(scope="module", autouse=True)
def helper():
    need((MODULES / "3mf-helper").exists(), "libzip")


def edited(sample, *replacements, part=ROOT_PART):
    result = io.BytesIO()
    with zipfile.ZipFile(SAMPLES / sample) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            contents = old.read(name)
            for before, after in replacements if name == part else ():
                assert before.encode() in contents
                contents = contents.replace(before.encode(), after.encode())
            new.writestr(name, contents)
    return result.getvalue()


def triangle_colours(scene):
    return scene.materials[scene.triangle_materials(scene.placements()[0])]["base_colour"][:, :3]


@pytest.mark.parametrize("name, count, low, high", [
    ("production", 4, [0, 0, 0], [1, 1, 1]), ("production_partial", 8, [0, 0, 0], [6, 1, 1]),
    ("plate", 12, [100, 0, 0], [110, 20, 30])])
def test_parts_in_other_files(tmp_path, name, count, low, high):
    corners = world_corners(convert(SAMPLES / f"{name}.3mf", tmp_path / "a.sblob", "--strict"))
    assert len(corners) == count
    assert corners.min((0, 1)).tolist() == low and corners.max((0, 1)).tolist() == high


@pytest.mark.parametrize("name, colours", [
    ("colorgroup", [[1, 0, 0]] * 4), ("displaycolor", [[0.2159] * 3] * 4),
    ("part", [[1, 0, 0]] * 10 + [[0, 0, 1]] * 2)])
def test_colours(tmp_path, name, colours):
    scene = convert(SAMPLES / f"{name}.3mf", tmp_path / "a.sblob", "--strict")
    assert_allclose(triangle_colours(scene), colours, atol=1e-4)
    assert not scene.materials["metallic"].any()


def test_an_objects_colour_serves_triangles_without_one(tmp_path):
    scene = read(tmp_path / "a.3mf", edited("colorgroup.3mf", (' pid="1" p1="0"', "")))
    assert triangle_colours(scene).tolist() == [[1, 0, 0]] * 4


def test_colours_at_corners(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "colorgroup.3mf", ("</m:colorgroup>", '<m:color color="#008000"/></m:colorgroup>'),
        ('v3="1" pid="1" p1="0"', 'v3="1" pid="1" p1="0" p2="1" p3="0"')))
    shown = scene.corners(0, "colours")[..., :3] * triangle_colours(scene)[:, None]
    assert_allclose(shown[0], [[1, 0, 0], [0, linear(128 / 255), 0], [1, 0, 0]], atol=1e-6)
    assert (shown[1:] == [1, 0, 0]).all()


def test_a_texture(tmp_path):
    scene = convert(SAMPLES / "texture.3mf", tmp_path / "a.sblob", "--strict")
    assert len(scene.images) == 1 and (scene.map(0, 0)[..., :3] == [255, 0, 0]).all()
    assert (triangle_colours(scene) == 1).all()
    assert scene.corners(0, "uv0")[0].tolist() == [[0, 1], [1, 1], [0, 0]]


def test_copies_share_a_mesh_and_units_are_recorded(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "plate.3mf", ('"millimeter"', '"inch"'), ('<object id="2"', '<object name="Wheel" id="2"'),
        ("</build>", '<item objectid="2" transform="0 1 0 -1 0 0 0 0 1 0 0 5"/></build>')))
    first, second = scene.placements()
    assert len(scene.meshes) == 1 and second["names"] == ("Wheel",)
    # The part in the other file is still in millimetres.
    assert_allclose(second["world"][:3] * [25.4, 25.4, 25.4, 1],
                    [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 5]], rtol=1e-6)
    report = run(COMMAND, "dump", scene.path, "--json").stdout
    assert '"metres_per_unit": 0.0253999' in report and '"+z"' in report


def test_parts_may_use_the_same_ids(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "production_partial.3mf", ('id="3"', 'id="1"'),
        ('<vertex x="0" y="0" z="1"', '<vertex x="0" y="0" z="7"')))
    assert [scene.world_corners(p).max((0, 1)).tolist() for p in scene.placements()] == [
        [6, 1, 1], [1, 1, 7]]


def test_what_slicers_add(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "production_partial.3mf", ("<item ", '<item printable="1" '),
        ('v3="3" />', 'v3="3" slic3rpe:custom_seam="4"/>'),
        ("<model ", '<model xmlns:slic3rpe="http://schemas.slic3r.org/3mf/2017/06" '),
        ("<resources>", '<metadata name="slic3rpe:Version3mf">1</metadata>'
         '<metadata name="BambuStudio:3mfVersion">1</metadata><metadata name="Copyright"/>'
         '<metadata name="DesignerUserId">7</metadata><resources>')), "--strict")
    assert len(world_corners(scene)) == 8


def test_collapsed_triangles_decimal_commas_and_far_coordinates(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "part.3mf", ('v1="0" v2="1" v3="3"', 'v1="0" v2="1" v3="1"'), ('z="10"', 'z="10,5"'),
        ('y="0"', 'y="5334000.125"'), ('y="10"', 'y="5334010.125"')))
    corners = world_corners(scene)
    assert len(corners) == 12 and corners.max((0, 1)).tolist() == [10, 5334010.125, 10.5]


def test_what_is_not_read_is_reported(tmp_path):
    scene = read(tmp_path / "a.3mf", edited(
        "colorgroup.3mf", ('v3="1"', 'v3="1" paint_color="8"'),
        ("</mesh>", "<b:beamlattice/></mesh>"),
        (' pid="1"', ' pid="5"'), ("<object", '<m:multiproperties id="5" pids="1 1">'
                                   '<m:multi pindices="0 0"/></m:multiproperties><object')))
    assert "1 layered colour, 1 beam lattice, 1 slicer-painted triangle" in scene.messages
    assert triangle_colours(scene).tolist() == [[1, 0, 0]] * 4


def test_a_modifier_is_hidden(tmp_path):
    scene = read(tmp_path / "a.3mf", edited("production_partial.3mf", ('"model"', '"other"'),
                                            part="3D/Objects/a.model"), "--strict")
    assert [placement["mask"] != 0 for placement in scene.placements()] == [False, True]


def test_damaged_packages_are_refused(tmp_path):
    assert "zip" in refusal(tmp_path / "a.3mf", edited("part.3mf")[:400])
    assert "line 3" in refusal(tmp_path / "a.3mf", edited("part.3mf", ('v3="7"', 'v3="70"')))
    refusal(tmp_path / "a.3mf", edited("production.3mf", ("Objects/a.model", "Objects/b.model")))
    refusal(tmp_path / "a.3mf", edited(
        "production.3mf", ('p:path="/3D/Objects/a.model" objectid="1"', 'objectid="2"')))


def test_without_the_module_the_message_names_the_package(tmp_path):
    errors = run(shutil.copy(COMMAND, tmp_path), "convert", SAMPLES / "part.3mf", "-o", "a.sblob",
                 cwd=tmp_path, status=1).stderr
    assert "libzip-dev" in errors
