"""Inside tests and signed distances where surfaces are open, against the solids that were meant."""

import numpy as np
import pytest

from device_scene import FLOAT, Builder
from query_calls import Loaded
from query_reference import CUBE, World, skewed, soup, torus
from shading_reference import affine

# Pairs of triangles, facing -x, +x, -y, +y, -z and +z.
SIDES = np.array(CUBE["positions"], float)[CUBE["triangles"]].reshape(6, 2, 3, 3)
BOXES = {
    "closed": [SIDES],
    "no floor": [np.delete(SIDES, 4, 0)],
    "no roof": [SIDES[:5]],
    "a face doubled": [np.vstack([SIDES, SIDES[1:2]])],
    "a face doubled the other way": [np.vstack([SIDES, SIDES[1:2, :, ::-1]])],
    "a mesh for each face": list(SIDES),
    "no floor, and a mesh for each face": list(np.delete(SIDES, 4, 0)),
}
# Mirrored, low and wide, and tall; each stands on z = 0.
SIZES = np.array([(-2, 3, 2), (7, 6, 0.3), (1, 1, 6)])
CENTRES = np.c_[(-8, 4, -2), (0, 1, 9), SIZES[:, 2]]


def ground(kind):
    x, y = np.divmod(np.arange(121), 11)
    cells = np.flatnonzero((x < 10) & (y < 10))[:, None]
    triangles = (cells + [0, 11, 12, 0, 12, 1]).reshape(-1, 3)
    # A valley rises only outside the middle, where the solids are.
    heights = np.hypot(x - 5, y - 5).clip(2) * 8 - 16 if kind == "valley" else 0 * x
    return dict(positions=np.c_[20 * x - 100, 20 * y - 100, heights],
                triangles=triangles[:, ::-1] if kind == "facing down" else triangles)


def in_boxes(points, centres=CENTRES):
    return (np.abs((points[:, None] - centres) / SIZES).max(2) < 1).any(1)


def town_points(count=3000):
    rng = np.random.default_rng(1)
    which = rng.integers(0, 3, count)
    points = CENTRES[which] + SIZES[which] * rng.uniform(-1.5, 1.5, (count, 3))
    return points[(np.abs(np.abs((points - CENTRES[which]) / SIZES[which]) - 1) > 0.02).all(1)]


def town(meshes, ground_kind=None, turn=np.eye(4), **fields):
    builder = Builder()
    targets = [builder.mesh(**soup(corners)) for corners in meshes]
    instances = [dict(target=target, transform=turn @ affine(np.diag(size), centre), mask=1,
                      **fields) for size, centre in zip(SIZES, CENTRES) for target in targets]
    if ground_kind:
        instances.append(dict(target=builder.mesh(**ground(ground_kind)), transform=turn, mask=2))
    return Loaded(builder.finish(builder.list(*instances)))


@pytest.mark.parametrize("ground_kind", [None, "facing up", "facing down", "valley"])
@pytest.mark.parametrize("box", BOXES)
def test_faulty_solids_on_any_ground(box, ground_kind):
    points = town_points()
    if (box, ground_kind) == ("no roof", "valley"):
        points = points[points[:, 2] < 0.5]  # Just above a tray in a valley, either answer will do.
    if (box, ground_kind) == ("a face doubled the other way", "facing down"):
        points = points[in_boxes(points)]  # Before the gap, the back of the ground encloses too.
    for up in range(3):
        axes = np.roll(np.eye(3), up, 0)
        loaded = town(BOXES[box], ground_kind, affine(axes))
        assert np.array_equal(loaded.inside(points @ axes.T), in_boxes(points))
    assert np.array_equal(loaded.ask_points(points @ axes.T)["winding"] != 0, in_boxes(points))


def test_masks_and_moves_apply_to_open_solids():
    movable, points = 2, town_points()
    loaded = town(BOXES["no floor"], "facing up", flags=movable)
    assert np.array_equal(loaded.inside(points, mask=1), in_boxes(points))
    assert not loaded.inside(points, mask=2).any()
    centres = CENTRES + [(1, -1, 0), (0, 0, 0), (0.5, 0.5, 0)]
    loaded.move(range(3), [affine(np.diag(size), c) for size, c in zip(SIZES, centres)])
    assert np.array_equal(loaded.inside(points), in_boxes(points, centres))


def test_a_mask_can_open_a_solid_of_several_meshes():
    builder = Builder()
    loaded = Loaded(builder.finish(builder.list(
        *[dict(target=builder.mesh(**soup(side)), mask=1 << i) for i, side in enumerate(SIDES)])))
    points = np.random.default_rng(2).uniform(-0.8, 0.8, (200, 3))
    assert all(loaded.inside(points, mask=63 ^ 1 << side).all() for side in range(6))
    assert not loaded.inside(points, mask=1).any()


def test_faces_that_point_inwards_or_any_way():
    points = town_points()
    assert np.array_equal(town([SIDES[:, :, ::-1]], "facing up").inside(points), in_boxes(points))
    mixed = np.vstack([SIDES[:3], SIDES[3:, :, ::-1]])
    for ground_kind in (None, "facing up"):
        assert np.array_equal(town([mixed], ground_kind).inside(points, rule=1), in_boxes(points))


def test_scans_with_holes_agree_with_solid_angles():
    rng, builder = np.random.default_rng(3), Builder()
    ring = torus(24, 12)
    scan = builder.mesh(positions=ring["positions"],
                        triangles=ring["triangles"][rng.random(576) > 0.04])
    builder.finish(builder.list(*[dict(target=scan, transform=skewed(rng, 3)) for _ in range(4)]))
    world, loaded = World(builder), Loaded(builder)
    points = (rng.choice(world.corners[:, 0], 800) + rng.normal(0, 0.2, (800, 3))).astype(FLOAT)
    exact = np.array([world.solid_angle(point) for point in points])
    is_clear = np.abs(exact - 0.5) > 0.3
    assert is_clear.mean() > 0.9 and 0.2 < np.mean(exact > 0.5) < 0.8
    assert np.array_equal(loaded.inside(points)[is_clear], exact[is_clear] > 0.5)

    expected = np.where(loaded.inside(points), -1, 1)[:100] * [
        world.distance(point) for point in points[:100].astype(float)]
    assert np.allclose(loaded.signed_distance(points[:100]), expected, 0, 1e-5)
    assert np.allclose(loaded.ask_points(points[:100])["signed_distance"], expected, 0, 1e-5)


def test_a_distance_out_of_reach_keeps_its_sign():
    loaded = town(BOXES["closed"])
    points = np.array([(-8, 0, 2, 2), (-8, 0, 2, 1), (-8, 0, 7, 3), (-8, 0, 7, 1),
                       (np.nan, 0, 0, 9)], FLOAT)
    for found in (loaded.signed_distance(points), loaded.ask_points(points)["signed_distance"]):
        assert list(found) == [-2, -np.inf, 3, np.inf, np.inf]
