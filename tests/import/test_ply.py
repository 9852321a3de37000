"""The PLY reader."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conftest import COMMAND, run
from gltf_files import encode
from reader_checks import (linear, random_mesh, read, refusal, same_at_any_thread_count,
                           source_faces, world_corners, write)
from reader_samples import PLY_ORDERS, SQUARE, painted_ply, ply, rich_ply, strips_ply

FACES = "list uchar int vertex_indices"
XYZ = SQUARE[0]

every_encoding = pytest.mark.parametrize("encoding", PLY_ORDERS)


def table(stored, name):
    output = stored.path.with_name("table.npy")
    run(COMMAND, "export", stored.path, "--table", name, "-o", output)
    return np.load(output)


@every_encoding
def test_attributes_and_tables(tmp_path, encoding):
    write(tmp_path / "second.png", encode(np.uint8([[[1, 2, 3]]])))
    stored = read(tmp_path / "a.ply", rich_ply(encoding))
    sources = np.array([[0, 1, 2], [0, 2, 3], [2, 1, 0]])
    assert_array_equal(stored.corners(0),
                       np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.5]])[sources])
    assert stored.corners(0, "normals")[2].tolist() == [[-1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert stored.corners(0, "uv0")[::2].tolist() == [[[0, 1], [1, 1], [1, 0]],
                                                      [[1, 0], [0.5, 0.75], [0, 1]]]
    assert_allclose(stored.array(0, "colours")[0], [1, 0, linear(128 / 255), 1], 1e-5)
    assert source_faces(stored) == [0, 0, 2]
    assert stored.array(0, "groups").tolist() == [[0, 1], [2, 0]]
    assert stored.map(0, 0) is None and stored.map(1, 0).tolist() == [[[1, 2, 3, 255]]]
    assert "left out: 1 incomplete face, 1 line" in stored.messages
    assert_array_equal(table(stored, "confidence")[stored.array(0, "triangles")], sources + 0.5)
    labels = table(stored, "label")
    assert labels.dtype == np.int8 and labels.tolist() == [-7, -7, 9]
    assert table(stored, "views").tolist() == [1, 2, 3, 4]
    assert table(stored, "edge_to").tolist() == [1 << 40]


@every_encoding
def test_face_colours(tmp_path, encoding):
    colours = read(tmp_path / "a.ply", painted_ply(encoding)).corners(0, "colours")
    assert_allclose(colours, [[[1, 0, 0, 1]] * 3, [[0, linear(0.5), 1, 1]] * 3], 1e-5)


@every_encoding
def test_a_radius_or_a_time_is_no_channel(tmp_path, encoding):
    properties = f"{XYZ}, float r, float t, uchar red, uchar green, uchar blue, float u, float v"
    rows = [(*point, 0.125, 9, 255, 0, 0, 0.5, 0.25) for point in SQUARE[1]]
    stored = read(tmp_path / "a.ply",
                  ply(encoding, vertex=(properties, rows), face=(FACES, [([0, 1, 2],)])))
    assert stored.array(0, "colours").tolist() == [[1, 0, 0, 1]] * 4
    assert stored.array(0, "uv0").tolist() == [[0.5, 0.75]] * 4
    assert table(stored, "r").tolist() == [0.125] * 4 and table(stored, "t").tolist() == [9] * 4


@pytest.mark.parametrize("colour_type, red, alpha_type, alpha", [
    ("uchar", 255, "float", 0.2), ("float", 1, "uchar", 51), ("ushort", 65535, "uchar", 51),
    ("float", 255, "float", 0.2), ("float", 255, "float", 51)])
def test_alpha_has_its_own_range(tmp_path, colour_type, red, alpha_type, alpha):
    properties = ", ".join([XYZ, *(f"{colour_type} {name}" for name in ("red", "green", "blue")),
                            f"{alpha_type} alpha"])
    rows = [(*point, red, 0, 0, alpha) for point in SQUARE[1]]
    stored = read(tmp_path / "a.ply",
                  ply("ascii", vertex=(properties, rows), face=(FACES, [([0, 1, 2],)])))
    assert_allclose(stored.array(0, "colours"), [[1, 0, 0, 0.2]] * 4, 1e-6)


def test_a_strip_index_must_be_whole(tmp_path):
    contents = ply("ascii", vertex=SQUARE,
                   tristrips=("list int float vertex_indices", [([0, 1, 2.5],)]))
    assert "vertex index 2.5" in refusal(tmp_path / "a.ply", contents)


@every_encoding
def test_strips(tmp_path, encoding):
    triangles = read(tmp_path / "a.ply", strips_ply(encoding)).array(0, "triangles")
    assert triangles.tolist() == [[0, 1, 2], [2, 1, 3], [3, 2, 0]]


@every_encoding
@pytest.mark.parametrize("kind", ["int", "double"])
def test_other_types_and_orders(tmp_path, encoding, kind):
    rows = [(5, 7, 0.25, 65535, 0, 0, 0, 1, 90000001), (6, 7, 0.5, 0, 0, 0, 0, 0, 90000002),
            (5, 8, 1, 0, 0, 0, 0, 0, 90000003)]
    stored = read(tmp_path / "a.ply", ply(
        encoding, face=("list ushort uchar vertex_index", [([2, 0, 1],)]),
        vertex=("char z, uchar Y, float t, ushort red, ushort green, ushort blue, ushort alpha, "
                f"float s, {kind} x", rows)))
    assert_allclose(world_corners(stored), [[[90000003, 8, 5], [90000001, 7, 5], [90000002, 7, 6]]],
                    rtol=0, atol=1e-6)
    assert stored.array(0, "uv0").tolist() == [[1, 0.75], [0, 0.5], [0, 0]]
    assert stored.array(0, "colours")[0].tolist() == [1, 0, 0, 1]


@every_encoding
@pytest.mark.parametrize("last_face", [[0, 1, 2], [0, 0, 0, 0, 0]])
def test_large_file(tmp_path, encoding, last_face):
    points, triangles = random_mesh(20000, 40000)
    stored = same_at_any_thread_count(tmp_path / "a.ply", ply(
        encoding, vertex=(XYZ, points.tolist()),
        face=(FACES, [(row,) for row in triangles.tolist() + [last_face]])))
    assert stored.array(0, "positions").tobytes() == points.tobytes()
    assert_array_equal(stored.array(0, "triangles")[:40000], triangles)
    assert stored.meshes[0]["triangle_count"] == 40000 + len(last_face) - 2


def test_text_may_hold_more_digits_than_its_type(tmp_path):
    points = [(500000.113, 4500000.202, 1), (500000.125, 4500000.202, 1),
              (500000.113, 4500000.209, 1)]
    stored = read(tmp_path / "a.ply", ply("ascii", vertex=(XYZ, points),
                                          face=(FACES, [([0, 1, 2],)])))
    assert_allclose(world_corners(stored), [points], rtol=0, atol=1e-7)


@pytest.mark.parametrize("respell", [
    lambda head, body: (head + body).replace("\n", "\r\n"),
    lambda head, body: (head + body).replace("\n", "\r"),
    lambda head, body: "\ufeff" + (head + body).replace("\n", " \n\n\t").replace(" ", "\t "),
    lambda head, body: head.upper() + body.strip(),
    lambda head, body: head + body.replace(" ", "\n"),
    lambda head, body: head + body.replace("\n", " "),
    lambda head, body: head + body.replace("3 ", "3.000 "),
])
def test_spellings(tmp_path, respell):
    points, triangles = np.arange(150).reshape(50, 3) / 4, random_mesh(50, 90)[1]
    text = ply("ascii", vertex=(XYZ, points.tolist()),
               face=(FACES, [(row,) for row in triangles.tolist()])).decode()
    split = text.index("end_header\n") + len("end_header\n")
    stored = read(tmp_path / "a.ply", respell(text[:split], text[split:]))
    assert_array_equal(stored.corners(0), points[triangles])
    assert stored.messages == ""


@every_encoding
@pytest.mark.parametrize("face, words", [([0, 1, 4], "face 1: vertex index 4 is out of range"),
                                         ([0, -1, 2, 3], "face 1: vertex index -1 is"),
                                         ([0] * 100001, "the limit is 100000")], ids=len)
def test_bad_faces(tmp_path, encoding, face, words):
    contents = ply(encoding, vertex=SQUARE,
                   face=("list int int vertex_indices", [([0, 1, 2],), (face,)]))
    assert words in refusal(tmp_path / "a.ply", contents)


@every_encoding
def test_truncation(tmp_path, encoding):
    contents = rich_ply(encoding)
    for size in range(contents.index(b"end_header") + 11, len(contents) - 16, 13):
        assert "truncated" in refusal(tmp_path / "a.ply", contents[:size])


@pytest.mark.parametrize("old, new, words", [
    ("1 0 0\n", "1 0\n", "line 11: this vertex has fewer values"),
    ("1 0 0\n", "1 0 0 7\n", "line 11: this vertex has more values"),
    ("1 0 0\n", "1,5,0 0 0\n", "line 11: '1,5,0'"),
    ("3 0 1 2\n", "3 0 1 2\n3 0 2 3\n", "counts is too low"),
    ("3 0 1 2", "3 0 1.5 2", "line 14: '1.5' stands where a whole number"),
    ("float y", "real y", "line 5: 'real'"), ("float y", "float w", "no vertices with x, y and z"),
    ("vertex 4", "vertex -4", "line 3: '-4'"), ("ply\n", "solid\n", "not a PLY file"),
    ("vertex_indices", "corners", "no list named vertex_indices"),
])
def test_errors(tmp_path, old, new, words):
    text = ply("ascii", vertex=SQUARE, face=(FACES, [([0, 1, 2],)])).decode()
    assert words in refusal(tmp_path / "a.ply", text.replace(old, new, 1))


def test_decimal_commas(tmp_path):
    text = ply("ascii", vertex=SQUARE, face=(FACES, [([0, 1, 2],)])).decode()
    stored = read(tmp_path / "a.ply", text.replace("1 0 0\n", "1,5 -2,5e-1 0,000\n", 1))
    assert stored.corners(0)[0, 1].tolist() == [1.5, -0.25, 0]
