"""Long runs of like lines in an OBJ, which have a reader of their own."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reader_checks import read, refusal, source_faces

COUNT = 6000


def grid(number="%.6f", corner="{0}", extent=8, head=" "):
    """Lines of vertices, and of quads with a few triangles, whose indices grow longer."""
    random = np.random.default_rng(1)
    lines = []
    for keyword, size in (("v", 3), ("vt", 2), ("vn", 3)):
        rows = random.uniform(-1, 1, (COUNT, size)) * (extent if keyword == "v" else 1)
        rows[::50, 0] = -0.0
        if keyword == "v" or "/" in corner:
            lines += [keyword + head + " ".join(number % x for x in row) for row in rows]
    for i in range(1, COUNT - 2):
        corners = (corner.format(k, COUNT + 1 - k) for k in range(i + (i % 23 == 0), i + 4))
        lines.append("f " + " ".join(corners))
    return lines


def convert(folder, lines, end="\n"):
    scene = read(folder / "a.obj", "".join(line + end for line in lines))
    return scene, (folder / "a.sblob").read_bytes()


@pytest.mark.parametrize("end", ["\n", " \r\n", "\r"])
@pytest.mark.parametrize("style", [
    {}, dict(corner="{0}/{1}/{0}", extent=30), dict(corner="{0}//{1}", number="%.4f", extent=2000),
    dict(corner="{0}/{1}", number="%.7f", head="  "), dict(number="%.1f", extent=3e6),
    dict(number="%.5g")])
def test_runs_give_what_lone_lines_give(tmp_path, style, end):
    lines = grid(**style)
    assert convert(tmp_path, lines, end)[1] == convert(tmp_path, lines, " # alone\n")[1]


def test_positions_are_the_nearest_floats(tmp_path):
    lines = grid(extent=15)
    expected = np.float32([[float(word) for word in line.split()[1:]] for line in lines[:COUNT]])
    assert_array_equal(convert(tmp_path, lines)[0].positions.view("u4"), expected.view("u4"))


@pytest.mark.parametrize("at, line, words", [
    (3000, "v 1.00x000 1.000000 1.000000", "'1.00x000' stands where a number"),
    (3000, "v 1.000000 1.000000", "ends where a number"),
    (9000, "f 3000 3001 3002 6001", "index 6001 is out of range"),
    (9000, "f 3000 0000 3002 3003", "index 0 is out of range")])
def test_a_fault_within_a_run_names_its_line(tmp_path, at, line, words):
    lines = grid()
    lines[at] = line
    message = refusal(tmp_path / "a.obj", "\n".join(lines) + "\n")
    assert words in message and str(at + 1) in message


@pytest.mark.parametrize("shift", [0, 7])
def test_what_a_run_hides_from_the_count(tmp_path, shift):
    """One vertex has a colour, and two faces have the corners of two triangles."""
    lines = grid()[:COUNT] + [f"f {i} {i + 1} {i + 2}" for i in range(1, COUNT - 1)]
    lines[3000 + shift] += " 1 0 0"
    lines[9000 + shift:9002 + shift] = ["f 1 2", "f 1 2 3 4"]
    scene = convert(tmp_path, lines)[0]
    assert scene.colours[3000 + shift].tolist() == [1, 0, 0, 1]
    faces = source_faces(scene, 0)[2999 + shift:][:4]
    assert faces == [face + shift for face in (2999, 3001, 3001, 3002)]
