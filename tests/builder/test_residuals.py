"""The builder keeps a residual within one step of its float32, and survives one that is not."""

import numpy as np
import pytest

import sceneblob as sb
from spec_writer import Draft
from specimens import specimen


def assert_sound(sceneblob, scene, path):
    positions, residuals = scene.records("positions"), scene.records("position_residuals")
    assert (abs(residuals) <= np.spacing(abs(positions[:len(residuals)]))).all()
    scene.save(path)
    sceneblob("validate", path)


@pytest.mark.parametrize("centre", [6378137.1, 1e12 / 3, 1e27 / 3])
def test_a_lone_far_sphere(sceneblob, tmp_path, centre):
    builder = sb.Builder()
    builder.add_spheres([[centre, 0.1, 0]], 1)
    assert_sound(sceneblob, builder.finish(), tmp_path / "a.sblob")


def test_vertices_around_an_earth_centred_origin(sceneblob, tmp_path):
    random = np.random.default_rng(1)
    offsets = random.uniform(-100, 100, (300, 3)) * 10.0 ** random.integers(-10, 1, (300, 3))
    vertices = np.r_[offsets, [[100, 100, 100], [-100, -100, -100], [0, 0, 100]]] + 6378112
    scene = sb.Scene.from_arrays(vertices)
    stored = scene.records("positions").astype(float) + scene.records("position_residuals")
    assert abs(stored + scene.records("meshes")["origin"] - vertices).max() < 6378112 * 2.0**-47
    assert_sound(sceneblob, scene, tmp_path / "a.sblob")


@pytest.mark.parametrize("table", ["position_residuals", "transform_residuals"])
def test_a_bvh_is_rebuilt_or_refused_whatever_the_residuals(tmp_path, table):
    for row in range(len(getattr(Draft(specimen("far")), table))):
        for value in np.nan, np.inf, -3e38:
            draft = Draft(specimen("far"))
            draft.minor = 1
            draft.drop_bvh(layout=0)
            getattr(draft, table)[row].flat[row % 3] = value
            (tmp_path / "a.sblob").write_bytes(draft.write())
            try:
                assert sb.load(tmp_path / "a.sblob").triangle_count > 0
            except sb.LimitError as error:
                assert "from its origin" in str(error)
