"""The package's queries, against answers that are worked out by hand."""

import gc
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sceneblob as sb
from package_scenes import CUBE_FACES, CUBE_VERTICES, DOWN, cube, floor


@pytest.fixture(scope="module")
def box():
    return cube()


def test_one_ray_from_lists(box):
    hits = box.cast_rays([0.25, 0.5, 3], [0, 0, -2])
    assert (hits.shape, hits.t, bool(hits.hit), hits.material) == ((), 1, True, sb.NONE)
    assert hits.position.tolist() == [0.25, 0.5, 1] and hits.normal.tolist() == [0, 0, 1]
    assert hits.vertices.tolist() == CUBE_FACES[hits.triangle].tolist()


def test_a_miss(box):
    hits = box.cast_rays([5, 5, 5], [DOWN])
    assert hits.t == [np.inf] and hits.triangle == hits.instance == [sb.NONE] and not hits.hit
    assert np.isnan(hits.position).all() and not hits.normal.any()


SHAPES = [(), (1,), (5,), (4, 1), (4, 5), (3, 1, 1), (3, 1, 5), (3, 4, 1), (3, 4, 5), (0, 1, 1, 1)]
LAYOUTS = {
    "plain": lambda a: a, "float32": lambda a: a.astype("f4"), "float16": lambda a: a.astype("f2"),
    "integers": lambda a: a.astype("i2"), "swapped": lambda a: a.astype(">f8"),
    "fortran": lambda a: a.T.copy().T, "reversed": lambda a: np.flip(np.flip(a).copy()),
    "sparse": lambda a: np.repeat(a[..., None], 2, -1)[..., 0],
    "broadcast": lambda a: np.broadcast_to(a, (2, 1, 1, 1, 1, *a.shape)[-a.ndim - 1:])[0]}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_shapes_broadcast_in_any_layout(layout):
    ground, random = floor(), np.random.default_rng(1)
    for shape in SHAPES:
        for other in SHAPES:
            origins = random.integers(1, 9, (*shape, 3)).astype(float)
            directions = -random.integers(1, 9, (*other, 3)).astype(float)
            tmax = random.integers(1, 4, shape[-1:]) + 0.01
            t = origins[..., 2] / -directions[..., 2]
            hits = ground.cast_rays(layout(origins), layout(directions), tmax=tmax)
            assert hits.shape == t.shape and hits.position.shape == (*t.shape, 3)
            assert_allclose(hits.t, np.where(t < tmax, t, np.inf), 1e-5)
            assert_array_equal(ground.occluded(layout(origins), layout(directions), tmax=tmax),
                               t < tmax)


def test_components_that_are_broadcast(box):
    assert_allclose(box.cast_rays(np.broadcast_to([[2.], [3.]], (2, 3)), [-1, -1, -1]).t, [1, 2])


def test_all_hits(box):
    found = box.all_hits([[[0.25, 0.5, 3], [7, 7, 7], [0.25, 0.5, 0.5]]], DOWN)
    assert found.counts.tolist() == [[2, 0, 1]] and found.offsets.tolist() == [0, 2, 2, 3]
    assert found.ray.tolist() == [0, 0, 2] and found.t.tolist() == [2, 3, 0.5]
    assert found.normal[:, 2].tolist() == [1, -1, -1]
    assert box.all_hits([7, 7, 7], DOWN).position.shape == (0, 3)
    assert box.all_hits(np.zeros((0, 3)), DOWN).offsets.tolist() == [0]


def test_points(box):
    points = [[0.5, 0.4, 0.75], [2, 0.5, 0.25], [9, 0.5, 0.5]]
    closest = box.closest_points(points, max_distance=5)
    assert_allclose(closest.distance, [0.25, 1, np.inf])
    assert_allclose(closest.position[:2], [[0.5, 0.4, 1], [1, 0.5, 0.25]], 1e-6)
    assert closest.normal[:2].tolist() == [[0, 0, 1], [1, 0, 0]]
    assert box.contains(points).tolist() == box.contains(points, rule="odd").tolist() == [1, 0, 0]
    assert_allclose(box.signed_distance(points), [-0.25, 1, 8])


def test_chosen_fields(box):
    hits = box.cast_rays([0.25, 0.5, 3], DOWN, fields=["t", "normal"])
    assert hits.t == 2 and hits.normal.tolist() == [0, 0, 1]
    with pytest.raises(AttributeError, match="not among"):
        hits.position
    assert box.cast_rays([0.25, 0.5, 3], [DOWN, [1, 0, 0]], fields="hit").hit.tolist() == [1, 0]
    with pytest.raises(AttributeError, match="'hit' was not among"):
        box.cast_rays([0.25, 0.5, 3], DOWN, fields="normal").hit


def test_map_coordinates():
    corner = np.array([500000.125, 5400000.375, 310])
    hits = sb.Scene.from_arrays(CUBE_VERTICES + corner, CUBE_FACES).cast_rays(
        corner + [0.001, 0.999, 100], DOWN)
    assert_allclose(hits.position - corner, [0.001, 0.999, 1], atol=1e-6)


@pytest.mark.parametrize("arguments, error, words", [
    (([0, 0], DOWN), ValueError, r"origins must have the shape \(..., 3\)"),
    ((np.zeros((2, 3)), np.ones((3, 3))), ValueError, "do not broadcast"),
    (([0, 0, 1j], DOWN), TypeError, "real numbers"),
    (([0, 0, 1], "down"), TypeError, "real numbers")])
def test_bad_rays(box, arguments, error, words):
    with pytest.raises(error, match=words):
        box.cast_rays(*arguments)


def test_results_outlive_their_scene():
    hits = cube().all_hits([0.25, 0.5, 3], DOWN)
    gc.collect()
    assert hits.position[:, 2].tolist() == [1, 0]


def test_only_dropped_results_give_up_their_memory(box):
    def cast(height):
        return box.cast_rays(np.broadcast_to([0.25, 0.5, height], (100_000, 3)), DOWN, fields="t").t

    part = cast(3)[5:]
    dropped = cast(4).ctypes.data
    assert cast(5).ctypes.data == dropped
    assert (cast(6) == 5).all() and (part == 2).all()


def test_threads_share_a_scene():
    ground, found = floor(), {}

    def work(height):
        found[height] = ground.cast_rays(np.full((5000, 3), height), DOWN).position

    threads = [threading.Thread(target=work, args=(height,)) for height in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for height in range(1, 5):
        assert_allclose(found[height], np.tile([height, height, 0], (5000, 1)), atol=1e-3)


@pytest.mark.parametrize("work", [
    lambda box, size: box.occluded(np.broadcast_to([0.25, 0.5, 3], (size**3, 3)), DOWN),
    lambda box, size: box.render(size, size, mode="normals", samples=size**2)],
    ids=["query", "render"])
def test_a_long_call_can_be_interrupted(box, work):
    """The large size would take minutes or days. Its results' pages are never touched."""
    before = work(box, 2)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            work(box, 1000)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert_array_equal(work(box, 2), before)


def test_fields_can_be_written_to(box):
    hits = box.cast_rays([[0.25, 0.5, 3], [7, 7, 7]], DOWN)
    hits.t[:], hits.u[:], hits.triangle[:] = 0, 0, 0
    assert hits.hit.tolist() == [True, False] and hits.position[0].tolist() == [0.25, 0.5, 1]


def test_pinhole_rays():
    origin, directions = sb.pinhole_rays([1, 2, 5], [1, 2, 0], 4, 2, fov_degrees=90)
    positions = floor().cast_rays(origin, directions).position
    assert_allclose(np.linalg.norm(directions, axis=-1), 1, 1e-6)
    assert_allclose(positions[0, :, 0], [-6.5, -1.5, 3.5, 8.5], atol=1e-3)
    assert_allclose(positions[:, 0, 1], [4.5, -0.5], atol=1e-3)


def test_lidar_rays():
    turned = [[0, -1, 0, 10], [1, 0, 0, 0], [0, 0, 1, 2]]
    hits = floor().cast_rays(*sb.lidar_rays(turned, [-45, 5], 4))
    assert_allclose(hits.position[0], [[10, 2, 0], [8, 0, 0], [10, -2, 0], [12, 0, 0]], atol=1e-3)
    assert_allclose(hits.t, [[8**0.5] * 4, [np.inf] * 4], 1e-6)
    rising = floor().cast_rays(*sb.lidar_rays([[0, 0, 1], [0, 0, 2], [0, 0, 3]], [-90], 3))
    assert_allclose(rising.t, [[1, 2, 3]], 1e-6)
