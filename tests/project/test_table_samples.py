"""The samples for typed tables, composed worlds and C#."""

import os
import shutil

import numpy as np
import pytest
from conftest import ROOT, run


def test_cars_find_their_colour_groups(build):
    assert run(build / "samples/cars").stdout.splitlines() == [
        "roadster: warm", "van: neutral", "estate: cool", "taxi: warm"]


def test_galaxies_take_a_step(build):
    before, after = np.split(np.loadtxt(run(build / "samples/galaxies").stdout.splitlines()), 2)
    galaxy, mass, position, velocity = before[:, 0], before[:, 1], before[:, 2:5], before[:, 5:]
    way = position[None] - position[:, None]
    gap = np.hypot(np.linalg.norm(way, axis=2), 0.25)
    weight = (galaxy[None] == galaxy[:, None]) * mass[None] / gap**3
    velocity = velocity + 2 * 0.5 * (weight[..., None] * way).sum(1)
    assert np.bincount(galaxy.astype(int)).tolist() == [2, 7, 0, 3]
    assert np.allclose(after[:, 5:], velocity, atol=1e-4)
    assert np.allclose(after[:, 2:5], position + 0.5 * velocity, atol=1e-4)


def test_world_places_three_files_twice(build, sceneblob, tmp_path):
    """Each file is a level square 4 wide, above a triangle that sets its depth."""
    expected = []
    for name, depth, (x, y, z) in [("a", 1, (0, 0, 0)), ("b", 2, (500000.113, 120.3, 4500000.202)),
                                   ("c", 3, (-7, 9, 30))]:
        corners = [(0, 0, 0), (4, 0, 0), (4, 0, 4), (0, 0, 4), (0, -depth, 0)]
        lines = [f"v {x + i:.3f} {y + j:.3f} {z + k:.3f}" for i, j, k in corners]
        (tmp_path / "part.obj").write_text("\n".join(lines + ["f 1 2 3 4", "f 1 2 5"]))
        sceneblob("convert", "part.obj", "-o", name, cwd=tmp_path)
        for size in (1, 0.5):
            expected.append(f"plot {len(expected)}: height {size * depth / 8:.4f} in {name}")
    assert run(build / "samples/world", *"abc", cwd=tmp_path).stdout.splitlines() == expected


@pytest.mark.skipif(not shutil.which("mcs"), reason="needs mono-mcs")
def test_csharp_builds_and_traces(build, tmp_path):
    program = tmp_path / "Trace.exe"
    run("mcs", "-unsafe", "-warnaserror", f"-out:{program}", ROOT / "samples/Trace.cs")
    result = run("mono", program, env={**os.environ, "LD_LIBRARY_PATH": str(build)})
    assert result.stdout.splitlines() == [
        f"t {10 - i:.2f} triangle 1 placement {i} user id {7 + i % 2}" for i in range(4)] + ["miss"]
