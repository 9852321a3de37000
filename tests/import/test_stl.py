"""The STL reader."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reader_checks import (linear, random_mesh, read, refusal, same_at_any_thread_count,
                           world_corners)
from reader_samples import ascii_stl, binary_stl

SQUARE = np.float32([[[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 0], [1, 0, 0], [1, 1, -0.5]]])
MESHLAB = b"COLOR=\x7f\x7f\x7f MATERIAL=" + b"\x7f\x7f\x7f " * 3


@pytest.mark.parametrize("make, count", [(binary_stl, 70000), (ascii_stl, 50000)])
def test_large_file_keeps_its_bits_and_shares_vertices(tmp_path, make, count):
    points, triangles = random_mesh(count // 2, count)
    stored = same_at_any_thread_count(tmp_path / "a.stl", make(points[triangles]))
    assert stored.corners(0).tobytes() == points[triangles].tobytes()
    assert stored.meshes[0]["vertex_count"] < 1.01 * len(points)


def test_solids_keep_their_names(tmp_path):
    stored = read(tmp_path / "parts.stl", ascii_stl(SQUARE, "left wing") + ascii_stl([], "empty") +
                  ascii_stl(SQUARE[:1] + 1, ""))
    assert [p["names"] for p in stored.placements()] == [("left wing",), ("parts",)]
    assert_array_equal(world_corners(stored), [*SQUARE, SQUARE[0] + 1])


def test_map_coordinates(tmp_path):
    corners = np.float64(SQUARE) * 0.004 + [500000.113, 4500000.202, 120]
    stored = read(tmp_path / "a.stl", ascii_stl(corners, number="%.3f"))
    assert_allclose(world_corners(stored), corners, rtol=0, atol=1e-7)


@pytest.mark.parametrize("header, attributes, colours", [
    (b"", [0x8000 | 31 << 10 | 10, 0x2020], [[1, 0, 10 / 31], [1, 1, 1]]),
    (b"COLOR=\x00\x33\xff\xff", [31 << 10 | 10, 0x8000], [[10 / 31, 0, 1], [0, 0.2, 1]]),
    (MESHLAB, [0x801f, 0x8000 | 31 << 10], [[1, 0, 0], [0, 0, 1]]),
])
def test_colours(tmp_path, header, attributes, colours):
    stored = read(tmp_path / "a.stl", binary_stl(SQUARE, attributes, header))
    assert_allclose(stored.corners(0, "colours")[..., :3],
                    linear(colours)[:, None].repeat(3, 1), 1e-5)


@pytest.mark.parametrize("contents", [
    ascii_stl(SQUARE).replace(b"\n", b"\r"), ascii_stl(SQUARE).replace(b"\n", b" "),
    ascii_stl(SQUARE).replace(b" ", b"\t\t").upper(), ascii_stl(SQUARE).replace(b"end", b"end "),
    ascii_stl(SQUARE).replace(b"0 0 1", b"-1.#IND nan -nan(ind)"),
    ascii_stl(SQUARE).replace(b"0 0 1\n", b"\n"), ascii_stl(SQUARE).decode().encode("utf-16"),
    binary_stl(SQUARE, 0x2020, b"solid part\nfacet normal"), binary_stl(SQUARE, 0, b"\xff\xfea\0"),
    ascii_stl(SQUARE).replace(b".", b","), ascii_stl(SQUARE, "a").replace(b"solid ", b"solid"),
    binary_stl(SQUARE, 0, MESHLAB), binary_stl(SQUARE) + bytes(100),
    binary_stl(SQUARE) + b"\n", bytes(84) + binary_stl(SQUARE)[84:],
], ids=len)
def test_spellings(tmp_path, contents):
    stored = read(tmp_path / "a.stl", contents)
    assert_array_equal(stored.corners(0), SQUARE)
    assert stored.array(0, "colours") is None and stored.messages == ""


@pytest.mark.parametrize("contents, words", [
    (b"", "empty"), (binary_stl(SQUARE)[:83], "truncated"),
    (binary_stl(SQUARE, 0, b"solid")[:-1], "holds 1 of its 2 triangles"),
    (ascii_stl(SQUARE)[:-40], "truncated"), (ascii_stl(SQUARE)[:-25], "truncated"),
    (ascii_stl(SQUARE).split(b"endsolid")[0], "truncated"),
    (bytes(84) + binary_stl(SQUARE)[84:-1], "truncated"),
    (ascii_stl(SQUARE).replace(b"endloop", b"vertex 1 1 1"), "line 7: 'vertex' stands where"),
    (b"<html>\n", "line 1: '<html>'"),
], ids=len)
def test_errors(tmp_path, contents, words):
    assert words in refusal(tmp_path / "a.stl", contents)


def test_a_count_that_is_too_low(tmp_path):
    contents = bytearray(binary_stl([*SQUARE, *SQUARE + 1]))
    contents[80] = 1
    stored = read(tmp_path / "a.stl", contents)
    assert len(stored.corners(0)) == 4 and "all 4 are read" in stored.messages
    assert "truncated" in refusal(tmp_path / "b.stl", contents[:-9])
