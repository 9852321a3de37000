"""render's --time, --frames and --shutter, on a square that slides across a fixed view."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sceneblob as sb
from conftest import COMMAND, run
from gltf_files import Gltf

WIDTH = 64  # Pixels, for 8 units.


def sliding(folder, node):
    """A white square of side 2 is at x = -3 to -1. From 1 to 3 s it goes 4 to the right, or
    the camera 4 to the left."""
    gltf = Gltf(scenes=[{"nodes": [0, 1]}], materials=[{}],
                nodes=[{"mesh": 0}, {"camera": 0, "translation": [0, 0, 0]}])
    square = np.float32([[-3, -1, -5], [-1, -1, -5], [-1, 1, -5], [-3, 1, -5]])
    gltf.mesh(POSITION=square, indices=np.uint16([0, 1, 2, 0, 2, 3]), material=0)
    gltf.add("cameras", type="orthographic", orthographic=dict(xmag=4, ymag=0.5, znear=0, zfar=9))
    # The other node has keys too, so that both cases need the same kernels.
    samplers = [gltf.accessors({"input": np.float32([1, 3]),
                                "output": np.float32([[0, 0, 0], [shift * (i == node), 0, 0]])})
                for i, shift in enumerate((4, -4))]
    gltf.add("animations", samplers=samplers, channels=[
        {"sampler": i, "target": {"node": i, "path": "translation"}} for i in (0, 1)])
    run(COMMAND, "convert", gltf.save(folder / "a.glb"), "-o", folder / "a.sblob")
    return folder / "a.sblob"


def render(blob, name, *options, status=0):
    return run(COMMAND, "render", blob, "-o", blob.with_name(name), "--size", WIDTH, "--mode",
               "normals", *options, status=status)


def coverage(path):
    """Of each column. The square's normal is +z, and a miss adds nothing."""
    return np.frombuffer(path.read_bytes()[-12 * WIDTH * 8:], "<f4").reshape(8, WIDTH, 3)[4, :, 2]


def covered(*times):
    x = (np.arange(WIDTH) + 0.5) / 8 - 4
    return np.mean([abs(x + 2 - 2 * (time - 1)) < 1 for time in times], axis=0)


@pytest.mark.parametrize("node", [0, 1], ids=["mesh", "camera"])
def test_a_time_a_sequence_and_a_shutter(tmp_path, node):
    blob = sliding(tmp_path, node)
    render(blob, "f.pfm", "--frames", 4)
    for index in range(4):
        assert_allclose(coverage(tmp_path / f"f.{index:04}.pfm"), covered(1 + index / 2), atol=1e-5)
    render(blob, "g.pfm", "--time", 1.5, "--frames", 2, "--fps", 1, "--shutter", 0.5, "--samples",
           256)
    assert_allclose(coverage(tmp_path / "g.0001.pfm"), covered(*np.linspace(2.5, 3, 1000)),
                    atol=0.05)
    assert len(list(tmp_path.glob("*.pfm"))) == 6


def test_a_posed_scene_is_drawn_from_its_posed_camera(tmp_path):
    scene = sb.load(sliding(tmp_path, 1))
    scene.set_time(2)
    blurred = scene.render(WIDTH, mode="normals", linear=True, samples=64, shutter=1)
    assert_allclose(blurred[4, :, 2], covered(*np.linspace(2, 3, 1000)), atol=0.05)
    depths = scene.render(WIDTH, mode="depth", linear=True)[4, :, 0]
    assert_allclose(np.isfinite(depths), covered(2))


@pytest.mark.parametrize("options", [
    ("--shutter", 1), ("--animation", 0), ("--time", 1, "--fps", 9), ("--frames", 2, "--fps", 0),
    ("--time", 1, "--shutter", -1)])
def test_options_that_would_be_ignored(tmp_path, options):
    render(tmp_path / "a.sblob", "a.png", *options, status=2)
