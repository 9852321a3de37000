"""The Python samples, and the examples of the manual."""

import os
import re
import runpy
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import sceneblob as sb
from conftest import ROOT, need, run

SAMPLES = ROOT / "samples"
# Makes every process of the cluster refuse an address beyond this machine.
LOOPBACK_ONLY = """
import sys
def check(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        if arguments[1][0] != "127.0.0.1":
            raise SystemExit(f"not loopback: {event} {arguments[1]}")
sys.addaudithook(check)
"""


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    run(sys.executable, SAMPLES / "example_scenes.py", folder)
    return folder


@pytest.fixture
def sample(scenes, monkeypatch):
    """Runs a sample, and gives its variables."""
    def start(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        return runpy.run_path(SAMPLES / name, run_name="__main__")

    monkeypatch.chdir(scenes)
    return start


def test_lidar(sample):
    found = sample("lidar.py", "street.glb", "sweep.png")
    hits, scene = found["hits"], found["scene"]
    assert_allclose(found["roof"], [12, -2, 2.3], 1e-6)
    # The lowest beam meets the road, and the car ahead has kept its distance.
    assert_allclose(hits.t[0, 512], 2.3 / np.sin(np.radians(17)), 1e-5)
    ahead = hits.position[hits.instance == scene.find("instances", "car1")]
    assert_allclose(ahead[:, 0].min(), 23 - 2.2, 1e-5)
    assert Image.open("sweep.png").size == (640, 320)


def test_sun_hours(sample):
    found = sample("sun_hours.py", "terrain.obj", "hours.png")
    assert found["hours"].shape == (200, 400) and found["hours"].min() == 0
    # A plain has the whole day, of 8 hours and 18 minutes, in steps of 20 minutes.
    plain = sb.Scene.from_arrays(np.array([[-9, -9, 0], [9, -9, 0], [0, 9, 0]]) + [65e4, 52e5, 0])
    whole_day = found["sun_hours"](plain, np.array([65e4]), np.array([52e5]))
    assert whole_day == found["hours"].max() == 8


def test_sun_hours_on_a_cluster(sample, tmp_path):
    need(find_spec("distributed"), "Dask")
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    path = f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"
    result = run(sys.executable, SAMPLES / "sun_hours_dask.py", "terrain.obj", "tiled.npy",
                 env={**os.environ, "PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)})
    assert "not loopback" not in result.stderr
    assert_array_equal(np.load("tiled.npy"),
                       sample("sun_hours.py", "terrain.obj", "a.png")["hours"])


def test_distance_grid(sample):
    found = sample("distance_grid.py", "scan.obj", "grid.npy", "slice.png")
    grid = np.load("grid.npy")
    radius = np.linalg.norm(np.meshgrid(found["x"], found["y"], found["z"], indexing="ij"), axis=0)
    assert (grid[radius < 0.75] < 0).all() and (grid[radius > 1.25] > 0).all()
    assert (abs(grid) >= abs(radius - 1) - 0.21).all()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_the_manual_run(scenes, monkeypatch, page):
    """A page's blocks are one program."""
    monkeypatch.chdir(scenes)
    variables = {}
    for code in re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S):
        if "pyopencl" not in code or find_spec("pyopencl"):
            exec(code, variables)
