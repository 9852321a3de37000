"""The package agrees with Open3D on real meshes, wherever Open3D agrees with brute force."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import sceneblob as sb
from conftest import BUILD, ROOT, need, run

OPEN3D = Path(os.environ.get("SCB_OPEN3D_PYTHON", BUILD / "open3d/bin/python"))
COUNT = 3000


def dot(a, b):
    return np.sum(a * b, axis=-1)


def crossings(corners, origin, direction):
    a, ab, ac = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    p, q = np.cross(direction, ac), np.cross(origin - a, ab)
    with np.errstate(all="ignore"):
        u, v, t = np.array([dot(origin - a, p), dot(direction, q), dot(ac, q)]) / dot(ab, p)
        return t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0)]


def distance(corners, point):
    starts, edges = corners - point, np.roll(corners, -1, 1) - corners
    along = np.clip(-dot(starts, edges) / np.maximum(dot(edges, edges), 1e-300), 0, 1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    is_over = (dot(np.cross(starts, edges), normals[:, None]) > 0).all(axis=1)
    heights = abs(dot(starts[:, 0], normals))[is_over] / np.linalg.norm(normals[is_over], axis=1)
    return heights.min(initial=np.linalg.norm(starts + along[..., None] * edges, axis=2).min())


def brute_force(job, corners, ray):
    ts, nearest = crossings(corners, ray[:3], ray[3:]), distance(corners, ray[:3])
    return dict(cast=ts.min(initial=np.inf), occluded=len(ts) > 0, all_hits=len(ts),
                closest=nearest, inside=len(ts) % 2, signed=nearest * (-1) ** len(ts))[job]


@pytest.mark.parametrize("name, is_closed", [("spot/spot_quadrangulated.obj", True),
                                             ("spider/spider.obj", False)])
@pytest.mark.filterwarnings("ignore::sceneblob.SceneWarning")
def test_answers_agree(shared, tmp_path, name, is_closed):
    need(OPEN3D.exists(), "Open3D (make open3d)")
    meshes = sb.load(shared / "corpus/obj" / name, textures=False).meshes
    corners = np.concatenate([(m.positions + m.origin)[m.triangles] for m in meshes]).astype("f4")
    random, low, high = np.random.default_rng(5), corners.min((0, 1)), corners.max((0, 1))
    rays = np.c_[random.uniform(low, high, (COUNT, 3)), random.normal(size=(COUNT, 3))].astype("f4")
    np.savez(tmp_path / "in.npz", vertices=corners.reshape(-1, 3), rays=rays,
             faces=np.arange(corners.size // 3, dtype="u4").reshape(-1, 3))
    jobs = ["cast", "occluded", "all_hits", "closest", *["inside", "signed"] * is_closed]
    for python, library in (sys.executable, "sceneblob"), (OPEN3D, "open3d"):
        run(python, ROOT / "tests/bench/time_python.py", library, tmp_path / "in.npz",
            tmp_path / library, *(f"{job}:{COUNT}:0" for job in jobs))

    def is_close(a, b):
        return np.isclose(np.asarray(a, float), b, 1e-4, 1e-5 * (high - low).max())

    for job in jobs:
        ours, theirs = (np.load(tmp_path / f"{library}.npz")[f"{job}:{COUNT}"]
                        for library in ("sceneblob", "open3d"))
        if job == "closest":
            ours, theirs = (np.linalg.norm(found - rays[:, :3], axis=1) for found in (ours, theirs))
        differing = np.flatnonzero(~is_close(ours, theirs))
        assert len(differing) < COUNT / 20 and len(np.unique(ours)) > 1
        for row in [*range(5), *differing]:
            expected = brute_force(job, corners.astype(float), rays[row].astype(float))
            assert is_close(ours[row], expected), (job, row, theirs[row])
