"""3MF packages."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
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
    ("plate", 12, [100, 0, 0], [110, 20, 30]), ("prusa", 6, [0, 0, 0], [4, 4, 4]),
    ("bambu", 6, [0, 0, 0], [4, 4, 4])])
def test_parts_in_other_files_and_projects(tmp_path, name, count, low, high):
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


def test_an_object_of_another_type_is_hidden(tmp_path):
    scene = read(tmp_path / "a.3mf", edited("production_partial.3mf", ('"model"', '"other"'),
                                            part="3D/Objects/a.model"), "--strict")
    assert [placement["mask"] != 0 for placement in scene.placements()] == [False, True]


CORNERS = np.array([[0, 0, 0], [4, 0, 0], [0, 4, 0], [0, 0, 4]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
RED, GREEN, BLUE, WHITE = [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]
PRUSA_COLOURS = {"Metadata/Slic3r_PE.config": (
    '; extruder_colour = "";"";#0000FF\r\n; filament_colour = #FF0000;#00FF00;#123456\r\n')}
BAMBU_COLOURS = {"Metadata/project_settings.config": json.dumps({
    "default_filament_colour": ["#123456"], "filament_type": ["#123456"],
    "filament_colour": ["#FF0000", "#00FF0000", "#0000FF", *["#000000"] * 15, "#FFFFFF"]})}


def tetrahedra(count=1, paint=""):
    """A mesh of them, 10 apart along x. The first face gets the attribute `paint`."""
    points = np.concatenate([CORNERS + [10 * i, 0, 0] for i in range(count)])
    faces = np.concatenate([FACES + 4 * i for i in range(count)])
    return ("<mesh><vertices>" + "".join('<vertex x="%d" y="%d" z="%d"/>' % (*p,) for p in points)
            + "</vertices><triangles>"
            + "".join('<triangle v1="%d" v2="%d" v3="%d" %s/>' % (*face, paint * (i == 0))
                      for i, face in enumerate(faces)) + "</triangles></mesh>")


def package(objects, items, others):
    """`objects` has the contents of those with ids from 1."""
    result = io.BytesIO()
    with zipfile.ZipFile(SAMPLES / "part.3mf") as old, zipfile.ZipFile(result, "w") as new:
        new.writestr("_rels/.rels", old.read("_rels/.rels"))
        new.writestr(ROOT_PART, "<model><resources>" + "".join(
            f'<object id="{i + 1}">{each}</object>' for i, each in enumerate(objects))
            + f"</resources><build>{items}</build></model>")
        for name, contents in others.items():
            new.writestr(name, contents)
    return result.getvalue()


def settings(**values):
    return "".join(f'<metadata key="{key}" value="{value}"/>' for key, value in values.items())


def parts_of(scene):
    """The names, least x and colour of each mesh that is shown."""
    return [(p["names"], scene.world_corners(p)[..., 0].min(),
             scene.materials[scene.triangle_materials(p)[0]]["base_colour"].tolist())
            for p in scene.placements() if p["mask"]]


def test_prusa_slicers_volumes(tmp_path):
    volumes = [dict(name="body", volume_type="ModelPart", extruder=0), dict(modifier=1),
               dict(volume_type="SupportBlocker"), dict(name="lid", extruder=3),
               dict(volume_type="SupportEnforcer"), dict(volume_type="NegativeVolume"),
               dict(modifier=1, volume_type="ParameterModifier", extruder=1)]
    config = '<config><object id="1">' + settings(name="box", extruder=2) + "".join(
        f'<volume firstid="{4 * i}" lastid="{4 * i + 3}">{settings(**each)}<mesh/></volume>'
        for i, each in enumerate(volumes)) + "</object></config>"
    objects = [tetrahedra(len(volumes)), '<components><component objectid="1"/></components>']
    items = ('<item objectid="1" printable="1"/><item objectid="2" printable="0"/>'
             '<item objectid="2" transform="1 0 0 0 1 0 0 0 1 100 0 0"/>')
    files = {"Metadata/Slic3r_PE_model.config": config, **PRUSA_COLOURS}
    scene = read(tmp_path / "a.3mf", package(objects, items, files))
    assert parts_of(scene) == [
        (("box", name), x + shift, [*colour, 1]) for shift in (0, 100)
        for name, x, colour in (("body", 0, GREEN), ("lid", 30, BLUE))]
    assert scene.meshes["vertex_count"].tolist() == [4, 4]
    assert scene.messages.endswith("1 negative volume, 1 modifier colour, 1 unprinted object\n")
    scene = read(tmp_path / "a.3mf", package([tetrahedra(2)], '<item objectid="1"/>', files))
    assert len(world_corners(scene)) == 8 and "1 outdated volume list" in scene.messages


def test_bambu_studios_parts(tmp_path):
    parts = [("normal_part", dict(name="body")), ("modifier_part", dict(extruder=0)),
             ("support_blocker", {}), ("normal_part", dict(name="lid", extruder=2)),
             ("support_enforcer", {})]
    config = '<config><object id="2">' + settings(name="box", extruder=3) + "".join(
        f'<part id="1" subtype="{kind}">{settings(**values)}</part>' for kind, values in parts
    ) + f"</object><plate>{settings(name='plate', extruder=1)}</plate></config>"
    assembly = "<components>" + "".join(
        f'<component objectid="1" transform="1 0 0 0 1 0 0 0 1 {10 * i} 0 0"/>'
        for i in range(len(parts))) + "</components>"

    def saved(text):
        return package([tetrahedra(), assembly], '<item objectid="2"/>',
                       {"Metadata/model_settings.config": text, **BAMBU_COLOURS})
    scene = read(tmp_path / "a.3mf", saved(config), "--strict")
    assert parts_of(scene) == [(("box", "body"), 0, [*BLUE, 1]), (("box", "lid"), 30, [*GREEN, 1])]
    scene = read(tmp_path / "a.3mf", saved(config.replace("support_blocker", "negative_part")))
    assert len(scene.placements()) == 2 and scene.messages.endswith(": 1 negative volume\n")
    assert "model_settings.config: line 1" in refusal(tmp_path / "b.3mf", saved(config[:-3]))


def test_curas_settings(tmp_path):
    def current(name, value):
        return f'<metadatagroup><metadata name="cura:{name}">{value}</metadata></metadatagroup>'
    objects = [current("infill_mesh", False), current("infill_mesh", True),
               current("anti_overhang_mesh", True), current("extruder_nr", 0),
               '<settings><setting key="cutting_mesh">True</setting></settings>',
               current("support_mesh", True), current("extruder_nr", 1)]
    scene = read(tmp_path / "a.3mf", package([each + tetrahedra() for each in objects], "".join(
        f'<item objectid="{i}" transform="1 0 0 0 1 0 0 0 1 {i} 0 0"/>' for i in range(1, 8)), {}))
    assert [placement["world"][0, 3] for placement in scene.placements()] == [1, 4, 7]
    assert scene.messages.endswith("left out: 1 extruder colour, 1 support mesh\n")


# The painted face runs from (0, 0) to (0, 4) to (4, 0). Each colour has an area and a centroid.
@pytest.mark.parametrize("code, patches", [
    ("8", [(GREEN, 8, [4 / 3, 4 / 3])]), ("1FC", [(WHITE, 8, [4 / 3, 4 / 3])]),
    ("80C1", [(GREEN, 4, [2 / 3, 2]), (BLUE, 4, [2, 2 / 3])]),
    ("80C46", [(GREEN, 2, [2 / 3, 8 / 3]), (BLUE, 2, [2, 4 / 3])]),
    ("0" "80003" "00C3", [(GREEN, 0.5, [1 / 3, 7 / 3]), (BLUE, 2, [4 / 3, 4 / 3])])])
def test_paint(tmp_path, code, patches):
    scene = read(tmp_path / "a.3mf", package([tetrahedra(paint=f'paint_color="{code}"')],
                                             '<item objectid="1"/>', BAMBU_COLOURS), "--strict")
    corners, colours = world_corners(scene), triangle_colours(scene)
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1) / 2
    for colour, area, centroid in patches:
        chosen = (colours == colour).all(1)
        assert areas[chosen].sum() == area
        assert_allclose(areas[chosen] @ corners[chosen].mean(1) / area, [*centroid, 0])
    assert_allclose(areas[(colours == RED).all(1)].sum(),
                    24 + 8 * 3**0.5 - sum(area for _, area, _ in patches))
    edges = {(*face[i], *face[i - 1]) for face in corners for i in range(3)}
    assert edges == {(*edge[3:], *edge[:3]) for edge in edges} and areas.all()


def test_damaged_paint_is_reported(tmp_path):
    scene = read(tmp_path / "a.3mf", package([tetrahedra(paint='s:mmu_segmentation="83"')],
                                             '<item objectid="1"/>', PRUSA_COLOURS))
    assert (triangle_colours(scene) == RED).all() and "1 damaged paint code" in scene.messages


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
