"""The OFF reader."""

import pytest
from numpy.testing import assert_allclose

from reader_checks import linear, read, refusal, source_faces, world_corners
from reader_samples import OFF

CORNERS = [[[0, 0, 0], [2, 0, 0], [2, 1, 0]], [[0, 0, 0], [2, 1, 0], [0, 1, 0]],
           [[0, 0, 0], [2, 0, 0], [0.5, 0.25, -1.25]]]


@pytest.mark.parametrize("text", [
    OFF, OFF.replace("\n", "\r"), "\ufeff" + OFF.replace("\n", " \r\n").lower(), OFF[4:],
    OFF.replace(".", ","), OFF.replace("\n# a square and a triangle\n", ""), OFF + "#" * 200,
    OFF.replace("OFF", "nOFF 3"), OFF.replace("255 0 0", "1.0 0 0 1"),
], ids=len)
def test_spellings(tmp_path, text):
    stored = read(tmp_path / "a.off", text)
    assert stored.corners(0).tolist() == CORNERS and source_faces(stored) == [0, 0, 1]
    assert stored.corners(0, "colours")[:, 0].tolist() == [[1, 0, 0, 1]] * 2 + [[1, 1, 1, 1]]
    assert stored.messages == ""


def test_vertex_attributes(tmp_path):
    rows = "".join(f"{point} 2  0 0 1  0 51 255 255  0.5 0.25\n"
                   for point in ("0 0 0", "2 0 0", "0 4 0"))
    stored = read(tmp_path / "a.off", f"STCN4OFF\n3 1 3\n{rows}3 0 1 2\n")
    assert stored.corners(0).tolist() == [[[0, 0, 0], [1, 0, 0], [0, 2, 0]]]
    assert_allclose([value for name in ("normals", "colours", "uv0")
                     for value in stored.array(0, name)[2]],
                    [0, 0, 1, 0, linear(0.2), 1, 1, 0.5, 0.75], rtol=1e-5)


def test_numbers_that_the_keyword_does_not_name_are_reported(tmp_path):
    text = "OFF\n3 1 0\n0 0 0 255 0 0\n1 0 0 255 0 0\n0 1 0 255 0 0\n3 0 1 2\n"
    assert "COFF" in read(tmp_path / "a.off", text).messages


def test_vertices_alone_are_a_point_cloud(tmp_path):
    stored = read(tmp_path / "a.off", "COFF\n2 0 0\n0 0 0 255 0 0\n1 2 3 0 0 255\n",
                  "--point-radius", 0.5, "--strict")
    assert stored.array(0, "positions").tolist() == [[0, 0, 0], [1, 2, 3]]
    assert stored.array(0, "colours").tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]


def test_map_coordinates_and_a_large_polygon(tmp_path):
    rows = "".join(f"{691000 + i} 5334000.2 {500 + i * i}\n" for i in range(12))
    stored = read(tmp_path / "a.off", f"OFF\n12 1 0\n{rows}12 {' '.join(map(str, range(12)))}\n")
    assert_allclose(world_corners(stored)[..., 1], [[5334000.2] * 3] * 10, rtol=0, atol=1e-5)


@pytest.mark.parametrize("old, new, words", [
    ("3 0 1 4\n", "3 0 1", "truncated"), ("3 0 1 4\n", "", "truncated"),
    ("0 1 4", "0 1 5", "line 12: '5'"), ("5 2 0", "5 1 0", "line 12: more follows"),
    ("5 2 0", "999999999 2 0", "truncated"), ("2 0 0", "2 0", "line 5: the line ends"),
    ("OFF", "OFF BINARY", "in text"), (OFF, "", "empty"),
], ids=len)
def test_errors(tmp_path, old, new, words):
    assert words in refusal(tmp_path / "a.off", OFF.replace(old, new))
