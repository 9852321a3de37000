"""The queries through the trace command, on a scene in map coordinates."""

import numpy as np
import pytest

from device_scene import NONE, Builder
from query_reference import CUBE
from shading_reference import affine

FAR = np.array([500_000.25, 4_000_000.125, 100])


@pytest.fixture(scope="module")
def trace(sceneblob, tmp_path_factory):
    """The scene: a cube with materials, and 4 further along x a mirrored one with a user id."""
    folder, builder = tmp_path_factory.mktemp("queries"), Builder()
    materials = [builder.material(metallic=i / 2) for i in range(3)]
    cube = builder.mesh(**CUBE, faces=np.arange(12) // 2, groups=[(0, 0), (2, 1)])
    mirror = affine(np.diag([-1, 1, 1]), FAR + (4, 0, 0))
    builder.finish(builder.list(dict(target=cube, transform=affine(translation=FAR)),
                                dict(target=cube, transform=mirror, user_id=77,
                                     material=materials[2]), exact=True))
    builder.save(folder / "cubes.sblob")

    def run(rows, *options, status=0):
        np.save(folder / "in.npy", rows)
        result = sceneblob("trace", folder / "cubes.sblob", folder / "in.npy", "-o",
                           folder / "out.npy", *options, status=status)
        return result.stderr if status else np.load(folder / "out.npy")
    return run


RAYS = np.c_[FAR + [(-1000.001, 0, 0), (0, 9, 0), (0, 0.5, 0)], [(1, 0, 0)] * 3]


def test_all_hits_with_fields(trace):
    hits = trace(RAYS, "--all", "--fields", "all")
    assert list(hits["ray"]) == [0, 0, 0, 0, 2, 2, 2]
    assert np.allclose(hits["t"], [999.001, 1001.001, 1003.001, 1005.001, 1, 3, 5], 0, 1e-4)
    assert np.array_equal(hits["normal"][:4], [(-1, 0, 0), (1, 0, 0)] * 2)
    assert list(hits["face"][:4]) == [0, 1, 1, 0]
    assert list(hits["material"][:4]) == [0, 1, 2, 2]
    assert list(hits["user_id"][:4]) == [NONE, NONE, 77, 77]
    assert len(trace(RAYS[1:2], "--all", "--fields", "face")) == 0


def test_fields_of_closest_hits_and_misses(trace):
    hits = trace(RAYS, "--fields", "Face, normal")
    assert hits.dtype.names == ("t", "u", "v", "triangle", "placement", "normal", "face")
    assert list(hits["face"]) == [0, NONE, 1] and not hits["normal"][1].any()


def test_points_keep_their_shape_and_their_millimetres(trace):
    points = (FAR + [(1.001, 0.003, 0), (0.999, 0, 0), (4, 0, 0.5), (9, 0, 0)]).reshape(2, 2, 3)
    assert trace(points, "--inside").tolist() == [[False, True], [True, False]]
    assert trace(points, "--inside", "--even-odd").tolist() == [[False, True], [True, False]]
    assert np.allclose(trace(points, "--signed-distance"), [[0.001, -0.001], [-0.5, 4]], 0, 1e-5)
    found = trace(np.dstack([points, np.ones((2, 2))]), "--closest-point", "--fields", "user_id")
    assert np.allclose(found["t"], [[0.001, 0.001], [0.5, np.inf]], 0, 1e-5)
    assert np.allclose(found["position"][0, 0], FAR + (1, 0.003, 0), 0, 1e-5)
    assert found["user_id"].tolist() == [[NONE, NONE], [77, NONE]]


@pytest.mark.parametrize("options, status, message", [
    (["--all", "--any"], 2, "give one of"), (["--even-odd"], 2, "needs --inside"),
    (["--fields", "flavour"], 2, "not 'flavour'"), (["--any", "--fields", "all"], 2, "needs hits"),
    (["--inside"], 1, "points need (N, 3) or (N, 4)")])
def test_wrong_use_is_named(trace, options, status, message):
    assert message in trace(RAYS, *options, status=status)
