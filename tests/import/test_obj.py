"""The OBJ and MTL reader."""

import codecs
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gltf_files import NONE, encode
from reader_checks import (linear, random_mesh, read, refusal, same_at_any_thread_count,
                           source_faces, world_corners, write)
from reader_samples import MTL, OBJ

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
MASK, BLEND = 1, 2
TILES = np.uint8([[[10, 20, 30], [40, 50, 60]]])


def read_sample(folder, respell=str.encode):
    write(folder / "sample.mtl", respell(MTL))
    write(folder / "my tiles.png", encode(TILES))
    write(folder / "mask.png", encode(np.uint8([[[9, 0, 9], [9, 255, 9]]])))
    write(folder / "normal.png", encode(np.uint8([[[128, 128, 255]]])))
    return read(folder / "sample.obj", respell(OBJ))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return read_sample(tmp_path_factory.mktemp("obj"))


def material_of(folder, statements):
    write(folder / "a.mtl", f"newmtl a\n{statements}\n")
    return read(folder / "a.obj", f"mtllib a.mtl\nusemtl a\n{TRIANGLE}").materials[0]


def test_objects_and_groups(sample):
    placements = sample.placements()
    assert [p["names"] for p in placements] == [("car", "body"), ("car", "body"), ("car", "wheel"),
                                                ("sign",)]
    assert [p["mesh"] for p in placements] == [0, 2, 1, 3]
    assert [sample.triangle_materials(p).tolist() for p in placements] == [[0, 0], [1], [1], [4]]
    assert [source_faces(sample, mesh) for mesh in range(4)] == [[0, 0], [1], [2], [3]]
    assert "left out: 1 line, 3 points" in sample.messages
    assert "'undefined' is not defined" in sample.messages


def test_corners_keep_their_attributes(sample):
    points = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0.5, 0.25, -1.25]])
    assert_array_equal(sample.array(0, "positions"), points[:4])
    assert_array_equal(sample.corners(0), points[[[0, 1, 2], [0, 2, 3]]])
    assert_array_equal(sample.corners(2), points[[[2, 1, 4]]])
    assert_array_equal(sample.corners(1), points[[[0, 1, 4]]])
    assert sample.corners(0, "uv0").tolist() == [
        [[0, 1], [1, 0.75], [0.5, 1]], [[0, 1], [0.5, 1], [0, 1]]]
    assert sample.corners(2, "uv0").tolist() == [[[0, 1], [1, 0.75], [0, 0]]]
    assert sample.corners(2, "normals")[0, :2].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert sample.array(1, "uv0") is None
    assert_allclose(sample.corners(0, "colours")[0],
                    [[1, linear(0.5), 0, 1], [0, 0, 1, 0.25], [1, 1, 1, 1]], atol=1e-6)


def test_materials(sample):
    paint, glass, lamp, mirror, _ = sample.materials
    assert list(map(sample.name, sample.materials)) == "paint glass lamp mirror undefined".split()
    assert_allclose(paint["base_colour"], [0.2, 0.4, 0.8, 0.5])
    assert [paint[key] for key in ("alpha_mode", "roughness", "metallic", "ior", "normal_scale")
            ] == [BLEND, 0.5, 0, 1.25, 0.5]
    assert_allclose([*glass["base_colour"], glass["transmission"], glass["ior"]],
                    [0.5, 1, 1, 1, 1, 1.33], rtol=1e-6)
    assert_allclose(lamp["emission"] * lamp["emission_strength"], [10, 5, 0])
    assert [lamp["roughness"], lamp["metallic"], lamp["base_colour"][3]] == [0.25, 0.75, 0.75]
    assert_allclose([*mirror["base_colour"], mirror["metallic"]], [0.9, 0.8, 0.7, 1, 1])
    assert glass["roughness"] == mirror["roughness"] == 0


def test_textures(sample):
    assert sample.map(0, 0).tolist() == [[[10, 20, 30, 0], [40, 50, 60, 255]]]
    texture = sample.textures[sample.materials[0]["textures"][0]]
    assert texture["wrap"].tolist() == [1, 1]
    # The file's (0.5, 0.25) is scaled and moved to (1.25, 1.5); we hold 1 - v of both.
    assert_allclose(texture["transform"] @ [0.5, 0.75, 1], [1.25, -0.5])
    assert sample.map(0, 2).tolist() == [[[128, 128, 255, 255]]]


@pytest.mark.parametrize("statements, alpha", [
    ("d 1\nTr 1", 1), ("Tr 1", 1), ("Tr 0.5\nd 0.75", 0.75), ("d -halo 0.5", 0.5),
    ("illum 4\nTf 1 1 1", 1),
])
def test_opacity(tmp_path, statements, alpha):
    material = material_of(tmp_path, statements)
    assert (material["base_colour"][3], material["transmission"]) == (alpha, 0)
    assert material["alpha_mode"] == (BLEND if alpha < 1 else 0)


def test_black_factors_give_way_only_to_images_that_load(tmp_path):
    statements = "Kd 0 0 0\nmap_Kd maps\\A.PNG\nmap_Ke maps/a.png\nmap_Pm maps/a.png"
    missing = material_of(tmp_path, statements)
    assert missing["textures"].tolist() == [NONE] * 6
    assert [missing["base_colour"][0], missing["emission"][0], missing["metallic"]] == [0, 0, 0]
    write(tmp_path / "maps/a.png", encode(np.uint8([[[1, 2, 3, 0], [1, 2, 3, 255]]])))
    found = material_of(tmp_path, statements)
    assert [found["base_colour"][0], found["emission"][0], found["metallic"]] == [1, 1, 1]
    assert found["alpha_mode"] == MASK


@pytest.mark.parametrize("line", ["a b.mtl c.mtl", '"a b.mtl" c.mtl', "a\\ b.mtl c.mtl # both",
                                  "a b.mtl\nmtllib C.MTL\nmtllib a b.mtl"])
def test_library_names(tmp_path, line):
    write(tmp_path / "a b.mtl", "newmtl first\n")
    write(tmp_path / "c.mtl", "newmtl second\n")
    stored = read(tmp_path / "a.obj", f"usemtl second\n{TRIANGLE}mtllib {line}\n")
    assert list(map(stored.name, stored.materials)) == ["first", "second"]
    assert stored.array(0, "groups").tolist() == [[0, 1]] and stored.messages == ""


@pytest.mark.parametrize("respell", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("\n", " \t\n  ").encode(),
    lambda text: text.replace("\nv ", "\n\n# C:\\\nV\t").replace("\nf ", "\nF  ").encode(),
    lambda text: codecs.BOM_UTF8 + text.strip().encode(),
    lambda text: text.encode("utf-16"),
    lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text).encode(),
    lambda text: (text + "#" * 200 + "\n\x1a").encode(),
])
def test_spellings(tmp_path, sample, respell):
    assert read_sample(tmp_path, respell).path.read_bytes() == sample.path.read_bytes()


def test_latin_1_names_meet_utf_8_ones(tmp_path):
    write(tmp_path / "é.mtl", "newmtl other\nnewmtl grün\n")
    stored = read(tmp_path / "a.obj", f"mtllib é.mtl\no café\nusemtl grün\n{TRIANGLE}".encode("l1"))
    assert stored.name(stored.meshes[0]) == "café"
    assert stored.array(0, "groups").tolist() == [[0, 1]]


@pytest.mark.parametrize("text", ["v 0 0 0 255 128 0\nv 1 0 0 0 0 1\nv 0 1 0 nan nan nan\nf 1 2 3",
                                  TRIANGLE + "#MRGB ffff8000\n#MRGB 00000001ffffffff"])
def test_byte_colours(tmp_path, text):
    assert_allclose(read(tmp_path / "a.obj", text).array(0, "colours"),
                    linear(np.array([[255, 128, 0, 255], [0, 0, 1, 255], [255] * 4]) / 255), 1e-5)


def test_floats_come_back_bit_for_bit(tmp_path):
    points, triangles = random_mesh(9000, 18000)
    forms = ["v %.9g %.9g %.9g\n", "v %.8e %.8E %+.9g\n", "v %r %r %r\r\n",
             "v %.9g %.9g \\\n%.9g\n"]
    text = "".join(forms[i % 4] % tuple(point) for i, point in enumerate(points.tolist()))
    text += "".join("f %d %d %d\n" % tuple(row + 1 if row[0] % 3 else row - 9000)
                    for row in triangles)
    stored = same_at_any_thread_count(tmp_path / "a.obj", text)
    assert stored.array(0, "positions").tobytes() == points.tobytes()
    assert_array_equal(stored.array(0, "triangles"), triangles)


def test_many_groups_with_shared_vertices_and_seams(tmp_path):
    points, triangles = random_mesh(3000, 20000)
    uv_rows, normal_rows = np.random.default_rng(1).integers(0, 40, (2, 20000, 3))
    groups = np.arange(20000) // 70 % 5
    text = "".join("v %.9g %.9g %.9g\n" % tuple(point) for point in points.tolist())
    text += "".join(f"vt {i} 1\nvn 0 {i} 1\n" for i in range(40))
    for group, row in zip(groups, np.stack([triangles, uv_rows, normal_rows], 2) + 1):
        text += f"g {group}\nf" + " %d/%d/%d" * 3 % tuple(row.ravel()) + "\n"
    stored = same_at_any_thread_count(tmp_path / "a.obj", text)
    positions, uvs, normals = (
        np.concatenate([stored.corners(mesh, name) for mesh in range(len(stored.meshes))])
        for name in ("positions", "uv0", "normals"))
    assert_array_equal(positions, points[triangles])
    assert_array_equal(uvs[..., 0], uv_rows)
    assert_array_equal(normals[..., 1], normal_rows)


def test_map_coordinates_bring_an_origin(tmp_path):
    def far(y):
        return read(tmp_path / "a.obj", "v 1 2 3\n" * 999 + f"v 0 {y} 0\nv 1 {y} 0\nv 0 {y} 1\n"
                    "f -3 -2 -1\n")
    assert not far("45000.500").meshes[0]["origin"].any()
    assert far("4500000").meshes[0]["origin"].any()
    assert_allclose(world_corners(far("4500000.202"))[..., 1], 4500000.202, rtol=0, atol=1e-6)


@pytest.mark.parametrize("line, words", [
    ("f 1 2 0", "index 0 is out of range"), ("f 1 2 -4", "index -4 is out of range"),
    ("f 1 2 4294967297", "index 4294967297 is"), ("v 1,2,3", "'1,2,3'"),
    ("f 1 2 3x", "'3x'"), ("f 1/1/1/1 2 3", "'1/1/1/1'"), ("v 1 2", "the line ends"),
    ("v 1 2 3.4.5", "'3.4.5'"), ("vt 1,000.5 1", "'1,000.5'"), ("v1 2 3", "'v1'"),
    ("v", "line 6"), ("f" + " 1" * 100001, "the limit is 100000"),
], ids=lambda value: value[:20])
def test_errors_name_the_line(tmp_path, line, words):
    message = refusal(tmp_path / "a.obj", f"{TRIANGLE}vt 0 0\r\n{line}\n" + "#" * 200)
    assert "line 6: " in message and words in message


@pytest.mark.parametrize("contents, words", [
    (b"", "empty"), (b"\x64\x86\x03\x00\x7f", "an OBJ statement"),
    (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
], ids=lambda value: str(value)[:20])
def test_files_that_are_no_scene(tmp_path, contents, words):
    assert words in refusal(tmp_path / "a.obj", contents)


def test_a_bad_number_in_a_library_costs_only_its_line(tmp_path):
    write(tmp_path / "a.mtl", "newmtl a\nKd 0,5 0,25 1\nd half\nNi 1.25\n")
    stored = read(tmp_path / "a.obj", f"mtllib a.mtl\nusemtl a\n{TRIANGLE}")
    material = stored.materials[0]
    assert [*material["base_colour"], material["ior"]] == [0.5, 0.25, 1, 1, 1.25]
    assert "'half' is no number" in stored.messages


def test_a_bad_normal_or_uv_index_keeps_the_face(tmp_path):
    stored = read(tmp_path / "a.obj", f"vn 0 0 1\nvt 0 0\n{TRIANGLE}f 1/1/1 3/-7/1 2/1/2\n")
    assert stored.corners(0, "normals")[1].tolist() == [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
    assert "2 indices name" in stored.messages


def test_many_libraries(tmp_path):
    for i in range(300):
        write(tmp_path / f"{i}.mtl", f"newmtl m{i}\n")
    names = "".join(f"mtllib {i}.mtl\n" for i in range(300))
    stored = read(tmp_path / "a.obj", f"{names}usemtl m299\n{TRIANGLE}")
    assert stored.array(0, "groups").tolist() == [[0, 299]] and stored.messages == ""


def test_a_renamed_pair(tmp_path):
    write(tmp_path / "chair.mtl", "newmtl a\nKd 1 0 0\n")
    stored = read(tmp_path / "chair.obj", f"mtllib untitled.mtl\nusemtl a\n{TRIANGLE}")
    assert stored.materials[0]["base_colour"].tolist() == [1, 0, 0, 1]
    assert "chair.mtl is read in place" in stored.messages


@pytest.mark.parametrize("first, second, normals", [
    ("1", "1", [[0, 0.5**0.5, 0.5**0.5]] * 2), ("on", "on", [[0, 0.5**0.5, 0.5**0.5]] * 2),
    ("1", "2", [[0, 0, 1], [0, 1, 0]]), ("4", "off", [[0, 0, 1], [0, 0, 0]]), ("0", "off", None),
])
def test_smoothing_groups(tmp_path, first, second, normals):
    """The faces meet at right angles along the x axis. The second is larger, in its own mesh."""
    stored = read(tmp_path / "a.obj", f"s {first}\n{TRIANGLE}v 0 0 9\ng b\ns {second}\nf 1 4 2\n")
    found = [stored.array(mesh, "normals") for mesh in (0, 1)]
    if normals is None:
        assert found == [None, None]
    else:
        assert_allclose([[0, 0, 0] if rows is None else rows[0] for rows in found], normals,
                        atol=1e-6)


def test_a_table_follows_the_faces_of_a_repeated_group(tmp_path):
    groups = "abab"
    text = "".join(f"g {name}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n"
                   for z, name in enumerate(groups))
    stored = read(tmp_path / "a.obj", text)
    assert [stored.corners(mesh)[0, 0, 2] for mesh in range(4)] == [0, 1, 2, 3]
    assert [source_faces(stored, mesh) for mesh in (1, 2, 3)] == [[1], [2], [3]]
    assert [p["names"] for p in stored.placements()] == [("a",), ("a",), ("b",), ("b",)]


def test_a_file_that_is_cut_off(tmp_path):
    text = "".join(f"v {i} {i % 2} 0.25\n" for i in range(20)) + "vn 0 0 1\n"
    text += "".join(f"f {i}//1 {i + 1}//1 {i + 2}//1\n" for i in range(1, 19))
    for size in [*range(5, len(text) - 1, 11), *range(len(text) - 12, len(text) - 1)]:
        if text[size - 1] != "\n":
            assert "line" in refusal(tmp_path / "a.obj", text[:size])
    assert "may be truncated" in read(tmp_path / "a.obj", text[:text.rindex("f")]).messages
    assert read(tmp_path / "a.obj", text[:-1]).messages == ""
