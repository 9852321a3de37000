"""Text files that are cut off, and whole ones that only lack their last line end."""

import numpy as np
import pytest

from reader_checks import read, refusal

SIDE = 12
POINTS = [f"{x} {y} 0" for y in range(SIDE) for x in range(SIDE)]
CELLS = [y * SIDE + x for y in range(SIDE - 1) for x in range(SIDE - 1)]
GRID = np.array([face for i in CELLS
                 for face in ([i, i + 1, i + SIDE], [i + 1, i + SIDE, i + SIDE + 1])])


def mesh_text(extension, faces):
    head = {"obj": "", "off": f"OFF\n{len(POINTS)} {len(faces)} 0\n",
            "ply": f"ply\nformat ascii 1.0\nelement vertex {len(POINTS)}\nproperty float x\n"
                   f"property float y\nproperty float z\nelement face {len(faces)}\n"
                   "property list uchar int vertex_indices\nend_header\n"}[extension]
    vertex, face, first = ("v ", "f ", 1) if extension == "obj" else ("", "3 ", 0)
    return head + "\n".join([vertex + point for point in POINTS] +
                            [face + " ".join(map(str, row + first)) for row in faces])


def ending_in(face):
    return np.roll(GRID, -1 - face, axis=0)


@pytest.mark.parametrize("extension", ["obj", "off", "ply"])
@pytest.mark.parametrize("face", [len(GRID) - 1, 190])
@pytest.mark.parametrize("lost", [1, 2])
def test_a_last_index_that_lost_digits(tmp_path, extension, face, lost):
    text = mesh_text(extension, ending_in(face))
    assert "truncated" in refusal(tmp_path / f"a.{extension}", text[:-lost])


@pytest.mark.parametrize("extension", ["obj", "off", "ply"])
@pytest.mark.parametrize("faces",
                         [GRID, ending_in(0), ending_in(0)[:, ::-1], ending_in(3)[:, ::-1]],
                         ids=["last", "corner", "unshared", "border"])
def test_only_the_line_end_is_missing(tmp_path, extension, faces):
    stored = read(tmp_path / f"a.{extension}", mesh_text(extension, faces))
    assert stored.meshes[0]["triangle_count"] == len(GRID) and stored.messages == ""


def test_an_obj_that_lost_whole_lines(tmp_path):
    def messages(text):
        return read(tmp_path / "a.obj", text).messages
    head = f"####\n# Vertices: {len(POINTS)}\n# Faces: {len(GRID)}\n"
    assert messages(head + mesh_text("obj", GRID) + "\n") == ""
    shorter = head + mesh_text("obj", GRID[::-1][:-9]) + "\n"
    assert "fewer faces" in messages(shorter)
    assert messages(shorter + "# End of File\n") == ""
    assert "may be truncated" in messages("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n")
