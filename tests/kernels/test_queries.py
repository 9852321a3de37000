"""All hits, closest points and inside tests, against brute force in double."""

from ctypes import c_void_p

import numpy as np
import pytest

from device_scene import FLOAT, HIT, NONE, OF_LIST, POINTER, UINT, Builder, call, filled
from query_calls import BATCH, CLOSEST, Loaded
from query_reference import CUBE, World, random_rays, skewed, soup, torus
from shading_reference import affine, rotation

# A few roundings of the scenes' largest coordinate, about 16.
SLACK = 2e-5
BVH_LEAVES = 31


def single(mesh, *transforms):
    builder = Builder()
    target = builder.mesh(**mesh)
    return builder.finish(builder.list(*[dict(target=target, transform=transform)
                                         for transform in transforms or [np.eye(4)]]))


@pytest.fixture(scope="module")
def solids():
    """Overlapping solids: baked, linked, and linked through a shared list, often mirrored."""
    rng, builder = np.random.default_rng(1), Builder()
    cube = builder.mesh(**CUBE)
    ring = builder.mesh(**torus(12, 7))
    mirrored = dict(target=builder.mesh(**torus(9, 5)), transform=np.diag([-2, 1, 1, 1]))
    shared = builder.list(*[dict(target=cube if i else ring, transform=skewed(rng, 3),
                                 mask=1 << i % 3) for i in range(34)], mirrored)
    builder.finish(builder.list(
        *[dict(target=shared, flags=OF_LIST, transform=skewed(rng, 7),
               mask=(7, 5, 3)[i % 3] * (i < 7)) for i in range(31)],
        *[dict(target=builder.mesh(**torus(8 + i, 6)), transform=skewed(rng, 5))
          for i in range(6)]))
    return World(builder), Loaded(builder)


def test_all_hits_match_brute_force(solids):
    world, loaded = solids
    rng = np.random.default_rng(2)
    rays, masks = random_rays(rng, 150, 10), rng.choice([1, 6, NONE], 150)
    found = loaded.all_hits(rays, masks=masks)
    for ray, hits, mask in zip(rays, found, masks):
        world.check_hits(ray, hits, SLACK, mask)
    assert sum(map(len, found)) > 500


def test_per_ray_calls_give_all_hits_and_the_first_ones(solids):
    world, loaded = solids
    rays = random_rays(np.random.default_rng(3), 100, 10)
    answers = loaded.ask_rays(rays)
    for ray, answer in zip(rays, answers):
        hits = answer["all"][:answer["count"]]
        world.check_hits(ray, hits, SLACK)
        assert np.array_equal(answer["first"][:answer["first_count"]][["placement", "triangle"]],
                              hits[:3][["placement", "triangle"]])
    assert answers["count"].max() > 20


def test_a_crossing_on_an_edge_or_vertex_counts_once():
    x, y = np.divmod(np.arange(81), 9)
    cells = np.flatnonzero((x < 8) & (y < 8))[:, None]
    sheet = dict(positions=np.c_[x, y, 0 * x],
                 triangles=(cells + [0, 9, 10, 0, 10, 1]).reshape(-1, 3))
    loaded = Loaded(single(sheet, *[affine(translation=(0, 0, z)) for z in range(3)]))
    aims = np.mgrid[3:5.1:0.5, 3:5.1:0.5, 0:1].reshape(3, -1).T
    for direction in ((0, 0, 1), (1, 0, 1), (0.5, -0.5, 1), (0.3, 0.7, -1)):
        rays = np.c_[aims - np.multiply(direction, 4), np.tile(direction, (len(aims), 1))]
        assert all(sorted(hits["placement"]) == [0, 1, 2] for hits in loaded.all_hits(rays))


@pytest.mark.parametrize("kind", ["mesh", "soup", "instances"])
def test_a_ray_on_an_outline_hits_once(kind):
    rng = np.random.default_rng(11)
    x, y = np.divmod(np.arange(25), 5)
    cells = np.flatnonzero((x < 4) & (y < 4))[:, None]
    posts = np.c_[x, y, rng.integers(0, 9, 25) / 4]
    triangles = (cells + [0, 5, 6, 0, 6, 1]).reshape(-1, 3)[2:]
    field = dict(positions=posts, triangles=triangles)
    if kind == "soup":
        field = soup([rng.permutation(corners) for corners in posts[triangles]])
    lifts = range(0, 120 if kind == "instances" else 1, 3)
    loaded = Loaded(single(field, *[affine(translation=(0, 0, z)) for z in lifts]))
    corners = posts[triangles]
    aims = np.vstack([corners, 0.75 * corners + 0.25 * np.roll(corners, 1, 1)]).reshape(-1, 3)
    rays = np.c_[aims[:, :2], np.tile((-1, 0, 0, 0, 1, np.inf), (len(aims), 1))]
    nearest = np.zeros(len(rays), HIT)
    loaded.ask("scb_cl_intersect_host", rays, nearest)
    assert np.allclose(nearest["t"], aims[:, 2] + 1, 0, 1e-6)
    assert all(list(hits["placement"]) == list(range(len(lifts))) for hits in loaded.all_hits(rays))
    assert (loaded.ask_rays(rays)["count"] == len(lifts)).all()


def test_a_seam_between_instances_counts_once():
    builder, movable = Builder(), 2
    tile = builder.mesh(positions=[(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)],
                        triangles=[(0, 1, 2), (0, 2, 3)])
    loaded = Loaded(builder.finish(builder.list(
        *[dict(target=tile, transform=affine(translation=(x, y, 0)), flags=movable * (x > 0))
          for x in range(3) for y in range(3)])))
    grid = np.mgrid[0:3.1:0.5, 0:3.1:0.5, -1:0].reshape(3, -1).T
    rays = np.c_[grid, np.tile((0, 0, 0, 1, 9), (len(grid), 1))]
    assert [len(hits) for hits in loaded.all_hits(rays)] == [1] * len(rays)
    answers = loaded.ask_rays(rays)
    assert (answers["count"] == 1).all() and (answers["first_count"] == 1).all()
    # The sign of v marks a hit on an edge, and must not reach the caller.
    assert not np.signbit(answers["all"]["v"]).any() and (answers["all"]["u"] >= 0).all()


def test_rays_along_the_faces_of_a_closed_mesh_cross_it_in_pairs():
    """Voxels, of which only the faces between full and empty ones are kept."""
    full = np.pad(np.random.default_rng(12).random((4, 4, 4)) < 0.5, 1)
    faces = np.array(CUBE["positions"])[CUBE["triangles"]].reshape(6, 6, 3)
    loaded = Loaded(single(soup([face + 2 * cell for cell in np.argwhere(full) for face in faces
                                 if not full[tuple(cell + face.sum(0) // 6)]])))
    grid = np.mgrid[0:11, 0:11, -1:0].reshape(3, -1).T
    for direction in ((0, 0, 1), (1, 0, 1)):
        rays = np.c_[grid, np.tile(direction, (len(grid), 1))].astype(float)
        counts = np.diff(loaded.hit_lists(rays)[0])
        assert not (counts % 2).any() and counts.max() >= 4


def test_split_triangles_count_once():
    rng = np.random.default_rng(4)
    middles, ways = rng.uniform(-6, 6, (150, 1, 3)), np.eye(3)[rng.choice(3, (150, 1))]
    long_ones = middles * (1 - ways) + ways * [[-6], [6], [6]] + rng.normal(0, 0.3, (150, 3, 3))
    dust = rng.uniform(-6, 6, (1500, 1, 3)) + rng.normal(0, 0.1, (1500, 3, 3))
    builder = single(soup(np.vstack([long_ones, dust])))
    assert builder.row_count(BVH_LEAVES) > 1650 + 100, "the BVH has split too little for this test"
    world, rays = World(builder), random_rays(rng, 200, 3)
    for ray, hits in zip(rays, Loaded(builder).all_hits(rays)):
        world.check_hits(ray, hits, SLACK)


@pytest.fixture(scope="module")
def layers():
    """3,000 triangles across the z axis, shuffled, a third of them in one place."""
    heights = np.random.default_rng(5).permutation(np.arange(3000).clip(1000))
    corners = np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)]) + heights[:, None, None] * (0, 0, 1)
    return Loaded(single(soup(corners)), 1 << 17), heights


def test_a_ray_has_no_cap(layers):
    loaded, heights = layers
    rays = np.array([(0, 0, 0, 0, 0, 0, 1, end) for end in (4e3, 999, 1000, 1063, 4e3)], FLOAT)
    for ray, hits in zip(rays, loaded.all_hits(rays)):
        expected = np.argsort(heights, kind="stable")[:np.sum(heights <= ray[7])]
        assert np.array_equal(hits["triangle"], expected)
    rays[:, 3] = 2850
    assert list(loaded.ask_rays(rays)["count"]) == [150, 0, 0, 0, 150]


def test_more_rays_than_a_gpu_holds_at_once():
    rng, count = np.random.default_rng(10), 200_000
    triangle = soup([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)])
    loaded = Loaded(single(triangle, *[affine(translation=(0, 0, z)) for z in range(1, 99)]), 0)
    counts = np.where(rng.random(count) < 0.002, 98, rng.integers(0, 3, count))
    rays = np.tile(np.array([0, 0, 0, 0, 0, 0, 1, 0.5], FLOAT), (count, 1))
    rays[:, 7] += counts
    offsets, hits = loaded.hit_lists(rays)
    assert np.array_equal(np.diff(offsets), counts)
    assert np.array_equal(hits["placement"], np.arange(len(hits)) - offsets[:-1].repeat(counts))


def test_a_batch_says_how_much_room_it_needs(layers):
    loaded, _ = layers
    rays = np.array([(0, 0, 0, 2999.5 - count, 0, 0, 1, 4000) for count in (7, 5, 0, 90)], FLOAT)
    batch = filled(BATCH, rays=loaded.upload(rays).value, first=1, count=3,
                   results=loaded.upload(np.zeros((4, 2), UINT)).value)
    needed, room = loaded.upload(np.ones(1, POINTER)), 10
    for fits in (False, True):
        hits = loaded.upload(np.zeros(room, HIT))
        call("scb_cl_all_hits", loaded.gpu, batch, hits, needed, None)
        room = int(loaded.download(needed, 1, POINTER)[0])
        ranges = loaded.download(c_void_p(int(batch["results"])), (4, 2), UINT)
        assert room >= 95 and (ranges[3, 0] != NONE) == fits
    assert list(ranges[:, 1]) == [0, 5, 0, 90]
    found = loaded.download(hits, room, HIT)
    assert list(found["t"][ranges[3, 0]:][:90]) == list(range(2910, 3000))


def test_closest_points_match_brute_force(solids):
    world, loaded = solids
    points = np.random.default_rng(6).normal(0, 7, (150, 3)).astype(FLOAT)
    world.check_closest(points, loaded.closest(points), SLACK)
    world.check_closest(points[:50], loaded.closest(points[:50], mask=2), SLACK, 2)
    world.check_closest(points[:50], loaded.ask_points(points[:50])["closest"], SLACK)


def test_a_long_batch_is_reordered_only_inside(solids):
    _, loaded = solids
    points = np.random.default_rng(9).uniform(-9, 9, (17_000, 4)).astype(FLOAT)
    points[::7, 0] = np.nan
    halves = np.array_split(points[5:], 2)
    batch = filled(BATCH, rays=loaded.upload(points).value, first=5, count=len(points) - 5,
                   results=loaded.upload(np.zeros(len(points), CLOSEST)).value)
    call("scb_cl_closest_point", loaded.gpu, batch, None)
    found = loaded.download(c_void_p(int(batch["results"])), len(points), CLOSEST)["hit"]
    assert np.array_equal(found[5:], np.concatenate([loaded.closest(h)["hit"] for h in halves]))
    assert np.array_equal(loaded.inside(points[5:]), np.hstack([loaded.inside(h) for h in halves]))


def test_the_greatest_distance_counts_and_bad_points_miss():
    loaded = Loaded(single(CUBE))
    points = np.array([(3, 0, 0, 2), (1, 1, 1, 0), (3, 0, 0, 1.999), (3, 0, 0, -5),
                       (0, 0, 0, np.nan), (np.nan, 0, 0, 9), (np.inf, 0, 0, np.inf)], FLOAT)
    batch = filled(BATCH, rays=loaded.upload(points).value, count=len(points),
                   results=loaded.upload(np.zeros(len(points), CLOSEST)).value)
    call("scb_cl_closest_point", loaded.gpu, batch, None)
    for found in (loaded.closest(points), loaded.ask_points(points)["closest"],
                  loaded.download(c_void_p(int(batch["results"])), len(points), CLOSEST)):
        assert list(found["hit"]["t"]) == [2, 0] + [np.inf] * 5
        assert (found["hit"]["triangle"][2:] == NONE).all()
        assert np.isnan(found["position"][2:]).all()
    assert not loaded.inside(points[5:]).any()
    batch["count"] = 8
    with pytest.raises(AssertionError, match="the buffer of points holds 7 rows"):
        call("scb_cl_inside", loaded.gpu, batch, 0, None)


@pytest.mark.parametrize("scale", [2.0**-20, 1, 2.0**20])
def test_closest_points_on_slivers_and_flattened_instances(scale):
    rng, builder = np.random.default_rng(7), Builder()
    along = np.stack([-np.ones(60), np.ones(60), rng.choice([1, 0.3, -1], 60)], 1)[..., None]
    widths = 10 ** rng.uniform(-6.5, -2, (60, 1, 1))
    slivers = (rng.uniform(-3, 3, (60, 1, 3)) + along * rng.normal(size=(60, 1, 3))
               + widths * rng.normal(size=(60, 3, 3)))
    ring = builder.mesh(**torus(40, 30))
    flat = [affine(scale * rotation(rng) @ np.diag([2, 1e-4, 0.05]) @ rotation(rng))
            for _ in range(3)]
    builder.finish(builder.list(dict(target=builder.mesh(**soup(slivers * scale))),
                                *[dict(target=ring, transform=transform) for transform in flat]))
    world = World(builder)
    on_surface = (rng.dirichlet((1, 1, 1), (90, 1)) @ world.corners[np.r_[:60, 100:7000:230]])[:, 0]
    points = on_surface + rng.normal(size=(90, 3)) * scale * 10 ** rng.uniform(-7, 0, (90, 1))
    points = points.astype(FLOAT)
    world.check_closest(points, Loaded(builder).closest(points), 2e-6 * scale)


def test_winding_numbers_match_solid_angles(solids):
    world, loaded = solids
    rng = np.random.default_rng(8)
    points = rng.choice(world.corners[:, 0], 300) + rng.normal(0, 0.4, (300, 3))
    expected = np.array([world.winding(point) for point in points])
    assert set(expected) >= {0, 1, 2, 3}
    assert np.array_equal(loaded.ask_points(points)["winding"], expected)
    assert np.array_equal(loaded.inside(points), expected != 0)
    assert np.array_equal(loaded.inside(points, rule=1), expected % 2 == 1)
    assert list(loaded.inside(points, mask=4)) == [world.winding(point, 4) != 0 for point in points]


def test_cavities_are_outside_and_cut_outs_do_not_open_a_solid():
    builder = Builder()
    invisible = builder.material(alpha_mode=1, alpha_cutoff=0.5, base_colour=(1, 1, 1, 0))
    cavity = builder.mesh(positions=CUBE["positions"], triangles=np.fliplr(CUBE["triangles"]))
    loaded = Loaded(builder.finish(builder.list(
        dict(target=builder.mesh(**CUBE), transform=np.diag([-2, 2, 2, 1]), material=invisible),
        dict(target=cavity))))
    grid = np.mgrid[-2.75:3:0.5, -2.75:3:0.5, -2.75:3:0.5].reshape(3, -1).T
    reach = np.abs(grid).max(1)
    assert np.array_equal(loaded.inside(grid), (reach > 1) & (reach < 2))
    assert list(loaded.all_hits(np.array([[-5.0, 0, 0, 1, 0, 0]]))[0]["t"]) == [4, 6]
    assert loaded.closest(np.array([[5.0, 0, 0]]))["hit"]["t"] == 3


def test_an_empty_scene_has_no_answers():
    builder = Builder()
    loaded, points = Loaded(builder.finish(builder.list())), np.zeros((2, 3))
    assert not loaded.inside(points).any() and np.isinf(loaded.closest(points)["hit"]["t"]).all()
    assert [len(hits) for hits in loaded.all_hits(np.ones((2, 6)))] == [0, 0]
