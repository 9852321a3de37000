"""The DXF reader."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from conftest import COMMAND, run
from reader_checks import read, refusal, world_corners
from reader_samples import DRAWING, DXF_FACE, dxf, dxf_points, dxf_section


def drawing(*entities, blocks=()):
    return dxf([*dxf_section("BLOCKS", *blocks), *dxf_section("ENTITIES", *entities)])


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return read(tmp_path_factory.mktemp("dxf") / "a.dxf", dxf(DRAWING))


def test_layers_colours_and_what_is_hidden(sample):
    found = [(*p["names"], sample.name(sample.materials[sample.triangle_materials(p)[0]]),
              p["mask"] != 0) for p in sample.placements()]
    assert found == [
        ("solid", "#ffffff", False), ("grid", "#ffffff", True), ("polyface", "#00ff00", True),
        ("mesh", "#ffffff", True),
        ("P", "0", "#0000ff", True), ("P", "0", "#ff0000", True), ("P", "Walls", "#ffbf7f", True),
        ("P", "0", "#00ff00", False), ("P", "0", "#00ff00", False), ("P", "Walls", "#ffbf7f", True),
        ("P", "0", "#ffff00", False), ("P", "0", "#336699", False),
        ("P", "Walls", "#ffbf7f", False)]
    assert len(sample.meshes) == 7
    assert "left out: 1 line, 1 paper-space object" in sample.messages
    report = run(COMMAND, "dump", sample.path, "--json").stdout
    assert '"metres_per_unit": 0.001' in report and '"+z"' in report


def test_each_kind_of_face(sample):
    square = np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]])
    assert world_corners(sample)[:7, :, :2].tolist() == [
        *(square * [-1, 1]).tolist(), *square.tolist(), [[0, 0], [1, 0], [0, 1]],
        [[1, 0], [1, 1], [0, 1]], [[0, 0], [2, 0], [0, 1]]]


@pytest.mark.parametrize("contents", [
    dxf(DRAWING, 1), dxf(DRAWING, 2), dxf(DRAWING).replace(b"\n", b"\r\n"),
    dxf(DRAWING).replace(b"\n", b"\r"), b"\xef\xbb\xbf999\na comment\n" + dxf(DRAWING).strip(),
    dxf(DRAWING).replace(b" 11\n3\n", b"11 \n 3,0\n"),
], ids=len)
def test_spellings(tmp_path, sample, contents):
    assert read(tmp_path / "a.dxf", contents).path.read_bytes() == sample.path.read_bytes()


@pytest.mark.parametrize("groups, corners", [
    ((*dxf_points((10, 20, 5)), 41, 3, 42, 3, 43, 3), [[10, 20, 5], [16, 20, 5], [10, 23, 5]]),
    ((10, 1, 50, 90, 41, -1), [[1, 0, 0], [1, -2, 0], [0, 0, 0]]),
    ((30, 4, 210, 1, 230, 0), [[4, 0, 0], [4, 2, 0], [4, 0, 1]]),
    ((50, 90, 41, 2, 70, 3, 71, 2, 44, 10, 45, 100), [[-100, 20, 0], [-100, 24, 0], [-101, 20, 0]]),
])
def test_an_insert_places_its_block(tmp_path, groups, corners):
    blocks = [("BLOCK", 2, "outer"), ("INSERT", 2, "P"), ("ENDBLK",),
              ("BLOCK", 2, "P", 10, 1), ("3DFACE", *DXF_FACE), ("ENDBLK",)]
    stored = read(tmp_path / "a.dxf", drawing(("INSERT", 2, "outer", *groups), blocks=blocks))
    assert len(stored.meshes) == 1 and world_corners(stored)[-1].tolist() == corners


def test_transparency_of_an_entity_or_its_layer(tmp_path):
    own, layer = 0x02000000 + 204, 0x02000000 + 51
    looks = [(), (62, 1), (440, own), (440, 0x020000ff)]
    scene = read(tmp_path / "a.dxf", dxf([
        *dxf_section("TABLES", ("LAYER", 2, "glass", 62, 5, 1001, "AcCmTransparency", 1071, layer)),
        *dxf_section("ENTITIES", *[("3DFACE", 8, "glass", *look, *DXF_FACE) for look in looks])
    ]), "--strict")
    assert_allclose(scene.materials[scene.triangle_materials(scene.placements()[0])]["base_colour"],
                    [[0, 0, 1, 0.2], [1, 0, 0, 0.2], [0, 0, 1, 0.8], [0, 0, 1, 1]], atol=1e-6)


def test_map_coordinates(tmp_path):
    corners = [[512345.12, 7012345.2, 3], [512348.12, 7012345.2, 3], [512348.12, 7012347.3, 5.1]]
    stored = read(tmp_path / "a.dxf", drawing(("3DFACE", *dxf_points(*corners))))
    assert_allclose(world_corners(stored), [corners], rtol=0, atol=1e-5)


@pytest.mark.parametrize("code_bytes", [0, 2])
def test_a_file_that_is_cut_off(tmp_path, code_bytes):
    contents = dxf(DRAWING, code_bytes)
    for size in range(0, len(contents) - 20, 97):
        refusal(tmp_path / "a.dxf", contents[:size])


@pytest.mark.parametrize("contents, words", [
    (drawing(("INSERT", 2, "a"), blocks=[("BLOCK", 2, "a"), ("INSERT", 2, "A")]), "holds itself"),
    (drawing(("INSERT", 2, "a", 70, 32767, 71, 32767, 44, 1, 45, 1), blocks=[("BLOCK", 2, "a")]),
     "past the limit"),
    (drawing(("POLYLINE", 70, 64), ("VERTEX", 70, 128, 71, 1)), "line 12: a face of this mesh"),
    (drawing(("POLYLINE", 70, 16, 71, 2, 72, 2)), "M times N"),
    (drawing(("3DFACE", 10, "x")), "line 14: 'x'"), (b"<html>\n", "a group code"),
], ids=len)
def test_errors(tmp_path, contents, words):
    assert words in refusal(tmp_path / "a.dxf", contents)
