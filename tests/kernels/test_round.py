"""Spheres and round segments, against answers by hand and by search in double."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sceneblob as sb
from round_reference import Rounds

SHEARED = np.array([[0, -1.5, 0.3, 0.5], [-0.4, 0, 0.2, -1], [0.1, 0.2, 1, 2]])  # And mirrored.
TURNED = np.array([[0, -1.2, 1.6, 0.5], [2, 0, 0, -1], [0, 1.6, 1.2, 2]])
MAP = np.array([[1, 0, 0, 4e5 + 0.1], [0, 1, 0, 5e6 + 0.2], [0, 0, 1, 300]])
POSES = {"plain": np.eye(4)[:3], "turned": TURNED, "sheared": SHEARED}
SPHERES, CURVES = 1, 2  # Masks.


def model(seed=1):
    """Spheres, and curves whose segments range from long and thin to swallowed by a neighbour."""
    random = np.random.default_rng(seed)
    spheres = np.column_stack([random.uniform(-1, 1, (61, 3)), random.uniform(0.02, 0.2, 61)])
    steps = random.normal(0, 1, (8, 7, 3)) * random.choice([0.02, 0.1, 0.5], (8, 7, 1))
    radii = random.uniform(0.2, 1, (8, 7, 1)) * random.choice([0.02, 0.15], (8, 1, 1))
    curves = np.concatenate([steps.cumsum(1) + random.uniform(-0.5, 0.5, (8, 1, 3)), radii], 2)
    curves[0, 3], curves[1, -1, 3] = curves[0, 2], 0
    return spheres.astype("f4"), curves.astype("f4")


def build(pose, spheres, curves, **materials):
    """Every scene here has both kinds, movable, so that they share their programs."""
    builder = sb.Builder(quality="best")
    material = builder.add_material(**materials) if materials else None
    shades = np.linspace(0, 1, curves[..., 0].size)[:, None].repeat(3, 1)
    meshes = (builder.add_spheres(spheres[:, :3], spheres[:, 3], material=material),
              builder.add_curves(curves[..., :3], curves[..., 3], colours=shades,
                                 material=material))
    for mesh, mask in zip(meshes, (SPHERES, CURVES)):
        builder.add_instance(mesh, pose, mask=mask, movable=True)
    return builder.finish()


def reference(mask, spheres, curves):
    if mask == SPHERES:
        return Rounds(spheres)
    return Rounds(curves.reshape(-1, 4), np.arange(len(curves)).repeat(curves.shape[1]))


def place(pose, points):
    return points @ pose[:, :3].T + pose[:, 3]


def unplace(pose, points):
    return (points - pose[:, 3]) @ np.linalg.inv(pose[:, :3]).T


def rays_at(rounds, pose, count):
    """Half start in or near a primitive, and some run along a segment. They are exact in float."""
    random = np.random.default_rng(2)

    def near():
        chosen = random.integers(len(rounds.ids), size=count)
        a, b = rounds.a[chosen], rounds.b[chosen]
        at = a + random.uniform(0, 1, (count, 1)) * (b - a)
        return at[:, :3] + at[:, 3:] * random.normal(0, 0.5, (count, 3)), (b - a)[:, :3]

    origins, axes = near()
    origins[::2] = random.normal(0, 2, (count // 2, 3))
    directions = near()[0] - origins
    if rounds.is_joined:
        directions[1::8] = axes[1::8] + random.normal(0, 1e-5, (count // 8, 3))
    offset = pose[:, 3].round()
    return ((place(pose, origins) - offset).astype("f4") + offset,
            (directions @ pose[:, :3].T).astype("f4").astype(float))


def check_rays(scene, rounds, pose, mask, count=400):
    origins, directions = rays_at(rounds, pose, count)
    expected, margins = rounds.crossings(unplace(pose, origins),
                                         directions @ np.linalg.inv(pose[:, :3]).T)
    first = scene.cast_rays(origins, directions, mask=mask)
    every = scene.all_hits(origins, directions, mask=mask)
    assert_array_equal(scene.occluded(origins, directions, mask=mask), first.hit)
    assert first.hit.mean() > 0.6 and (margins > 1e-3).mean() > 0.95
    for ray in np.flatnonzero(margins > 1e-3):
        ahead = expected[ray][expected[ray] >= 0]
        near = dict(rtol=2e-5, atol=2e-5 / np.linalg.norm(directions[ray]), err_msg=str(ray))
        assert_allclose(every.t[every.ray == ray], ahead, **near)
        assert_allclose(first.t[ray], ahead[0] if len(ahead) else np.inf, **near)
    on_ray = origins[every.ray] + every.t[:, None] * directions[every.ray]
    assert_allclose(every.position, on_ray, rtol=0, atol=2e-5)
    return every


@pytest.mark.parametrize("mask", [SPHERES, CURVES])
@pytest.mark.parametrize("pose", POSES.values(), ids=POSES)
def test_rays_meet_the_outer_surface(pose, mask):
    rounds = reference(mask, *model())
    hits = check_rays(build(pose, *model()), rounds, pose, mask)
    own = np.arange(300), np.searchsorted(rounds.ids, hits.triangle[:300])
    points, step = hits.position[:300], 1e-5
    heights = [rounds.distances(unplace(pose, points + shift))[own]
               for shift in np.vstack([np.zeros(3), step * np.eye(3)])]
    assert_allclose(heights[0], 0, atol=2e-6)
    slopes = np.transpose(heights[1:] - heights[0])
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True)
    assert np.quantile(np.abs(hits.normal[:300] - slopes), 0.99) < 5e-3


@pytest.mark.parametrize("mask", [SPHERES, CURVES])
@pytest.mark.parametrize("pose", POSES.values(), ids=POSES)
def test_closest_points_and_inside(pose, mask):
    scene, rounds = build(pose, *model()), reference(mask, *model())
    points = rays_at(rounds, pose, 400)[0]
    signed = rounds.distances(unplace(pose, points))
    is_inside = signed.min(1) < 0
    assert_array_equal(scene.contains(points, mask=mask), is_inside)
    found = scene.closest_points(points, mask=mask)
    assert_allclose(np.linalg.norm(found.position - points, axis=1), found.distance,
                    atol=2e-4 if pose is SHEARED else 2e-5)
    assert_allclose(np.abs(rounds.distances(unplace(pose, found.position))).min(1), 0, atol=1e-5)
    assert_allclose(scene.signed_distance(points, mask=mask),
                    np.where(is_inside, -1, 1) * found.distance, rtol=1e-5)
    if pose is not SHEARED:
        scale = np.linalg.norm(pose[0, :3])
        assert_allclose(found.distance[~is_inside], scale * signed.min(1)[~is_inside], atol=1e-5)
    # No ray finds a surface that is nearer.
    around = np.random.default_rng(3).normal(0, 1, (500, 3))
    around /= np.linalg.norm(around, axis=1, keepdims=True)
    nearest = scene.cast_rays(points[:, None], around, mask=mask).t.min(1)
    assert (found.distance <= nearest + 2e-5).all()
    assert np.quantile((nearest / found.distance)[is_inside], 0.9) < 1.05


def test_map_coordinates():
    for mask in SPHERES, CURVES:
        spheres, curves = model()
        rounds, builder = reference(mask, spheres, curves), sb.Builder()
        builder.add_instance(builder.add_spheres(place(MAP, spheres[:, :3]), spheres[:, 3]),
                             mask=SPHERES)
        builder.add_instance(builder.add_curves(place(MAP, curves[..., :3]), curves[..., 3]),
                             mask=CURVES)
        builder.add_instance(builder.add_spheres([0.1, 0.2, 0.3], 1), mask=4)
        check_rays(builder.finish(), rounds, MAP, mask, 160)


def test_a_small_sphere_far_away():
    """At ten million radii, a float32 direction can aim only by the origin."""
    centre, radius = np.float32([6000, 8000, 0]) / 2, np.float32(5e-4)
    scene = build(POSES["plain"], np.array([[*centre, radius]], "f4"), model()[1])
    across = np.linspace(-2, 2, 41)[np.abs(np.abs(np.linspace(-2, 2, 41)) - 1) > 0.01]
    origins = (across[:, None] * radius * [0.8, -0.6, 0]).astype("f4")
    hits = scene.cast_rays(origins, [3, 4, 0], mask=SPHERES)
    assert_array_equal(hits.hit, np.abs(across) < 1)
    assert_allclose(hits.normal[hits.hit] @ [0.8, -0.6, 0], across[hits.hit], atol=1e-4)
    assert_array_equal(scene.all_hits(origins, [3, 4, 0], mask=SPHERES).counts, 2 * hits.hit)


def test_joints_neither_leak_nor_count_twice():
    """From points on a curve's axis towards every seam, and exactly along and across the axis."""
    path = np.array([[0, 0, 0], [1, 0, 0], [2, 0, 0], [2.01, 0, 0], [2.01, 1, 0], [3, 2, 1]])
    curves = np.column_stack([path, [0.25, 0.25, 0.25, 0.25, 0.125, 0.2]])[None].astype("f4")
    scene = build(POSES["plain"], model()[0], curves)
    grid = np.stack(np.meshgrid(*[np.arange(-4, 5) / 16] * 3), -1).reshape(-1, 3)
    targets = (path[:, None] + grid).reshape(-1, 3)
    for origin in [0.5, 0, 0], [1, 0, 0], [2, 0, 0], [2.01, 0.5, 0]:
        directions = (targets - origin)[(targets != origin).any(1)]
        assert (scene.all_hits(origin, directions, mask=CURVES).counts % 2 == 1).all()
    assert scene.all_hits([-1, 0, 0], [1, 0, 0], mask=CURVES).t == pytest.approx([0.75, 3.26])
    assert scene.all_hits([1, 0, 1], [0, 0, -1], mask=CURVES).t == pytest.approx([0.75, 1.25])
    assert scene.cast_rays([0.5, 0, 0], [1, 0, 0], mask=CURVES).t == pytest.approx(1.76)
    depths = scene.signed_distance(np.outer([0.5, 0.75, 1, 1.25], [1, 0, 0]), mask=CURVES)
    assert_allclose(depths, -0.25, rtol=1e-6)


LEGS = {"coarse": [1, 0], "repeated": [1, 0, 0], "fine": np.linspace(1, 0, 41)}


def corner(pose, leg):
    """A curve of radius 0.25 that comes along x and leaves along y."""
    path = [[x, 0, 0, 0.25] for x in leg] + [[0, y, 0, 0.25] for y in leg[-2::-1]]
    return build(pose, model()[0], np.float32([path]))


@pytest.mark.parametrize("leg", LEGS.values(), ids=LEGS)
def test_a_corner_is_one_solid_however_it_is_cut(leg):
    """The line passes through both legs, but not through the sphere at the corner."""
    scene = corner(POSES["plain"], leg)
    assert scene.all_hits([0.2, 0.24, 1], [0, 0, -1], mask=CURVES).t == pytest.approx([0.85, 1.15])
    assert scene.cast_rays([0.5, 0.2, 0], [-1, 0.1, 0], mask=CURVES).t == pytest.approx(0.75)


@pytest.mark.parametrize("leg", LEGS.values(), ids=LEGS)
@pytest.mark.parametrize("pose", [np.eye(4)[:3], TURNED, np.diag([3, 3, 0.7, 0])[:3]],
                         ids=["plain", "turned", "flattened"])
def test_within_a_corner_the_seam_is_nearest(pose, leg):
    """The legs meet in half an ellipse, which is nearest to points near its plane."""
    random = np.random.default_rng(5)
    points = np.column_stack([random.uniform(0.02, 0.2, 60).repeat(2).reshape(-1, 2),
                              random.uniform(-0.1, 0.1, 60)])
    points[20:, 0] += random.uniform(-1e-4, 1e-4, 40)
    points[:5, 2] = 0
    angles = np.linspace(-np.pi / 2, np.pi / 2, 20001)
    seam = place(pose, 0.25 * np.column_stack([np.cos(angles), np.cos(angles), np.sin(angles)]))
    points = place(pose, points)
    expected = np.array([np.linalg.norm(seam - point, axis=1).min() for point in points])
    scene = corner(pose, leg)
    assert_allclose(scene.signed_distance(points, mask=CURVES), -expected, atol=5e-6)
    found = scene.closest_points(points, mask=CURVES).position
    assert_allclose(np.linalg.norm(found - points, axis=1), expected, atol=2e-5)
    assert_allclose(*unplace(pose, found)[:, :2].T, atol=1e-4)


def test_a_rough_curve_from_within():
    """Its surface is mostly caps, which bury each other. Rays close in on the nearest point."""
    random, turns = np.random.default_rng(6), np.linspace(0, 3, 30)
    curve = np.column_stack([np.cos(turns), np.sin(turns), turns / 4, np.full(30, 0.25)])
    curve = (curve + random.normal(0, 0.03, curve.shape)).astype("f4")[None]
    scene = build(SHEARED, model()[0], curve)
    points = place(SHEARED, curve[0, :, :3] + random.normal(0, 0.03, (30, 3)))
    found = scene.closest_points(points, mask=CURVES)
    heights = reference(CURVES, None, curve).distances(unplace(SHEARED, found.position))
    assert_allclose(heights.min(1), 0, atol=5e-6)
    best = np.zeros((30, 1, 3))
    for spread in 1, 0.1, 0.02, 0.004:
        around = best + random.normal(0, spread, (30, 500, 3))
        around /= np.linalg.norm(around, axis=2, keepdims=True)
        t = scene.cast_rays(points[:, None], around, mask=CURVES).t
        best = np.take_along_axis(around, t.argmin(1)[:, None, None], 1)
    assert (found.distance <= t.min(1) + 5e-6).all()
    assert np.quantile(t.min(1) / found.distance, 0.9) < 1.001


def test_what_a_hit_says():
    curves = np.array([[[0, 0, 0, 0.5], [2, 0, 0, 0.5]], [[0, 4, 0, 0.5], [0, 4, 4, 0.5]]], "f4")
    scene = build(POSES["plain"], np.array([[9, 9, 9, 1], [0, -4, 0, 2]], "f4"), curves)
    scene = scene.with_table("mass", np.float32([1, 2, 3, 4, 5, 6]), "per-triangle")
    hits = scene.cast_rays([[-9, -4, 0], [-9, 4, 1], [9, 0, 0]], [[1, 0, 0], [1, 0, 0], [-1, 0, 0]])
    assert hits.t.tolist() == [7, 8.5, 6.5] and hits.triangle.tolist() == [1, 2, 0]
    assert hits.vertices.tolist() == [[1, 1, 1], [2, 3, 2], [0, 1, 0]]
    assert hits.face.tolist() == [1, 1, 0] and hits.table("mass").tolist() == [2, 5, 3]
    assert_allclose([hits.u, hits.uv[:, 0]], [[0.5, 0.25, 1.5], [0.5, 0.25, 1]], atol=1e-6)
    assert_allclose(hits.colour[:, 0], [1, 0.75, 1 / 3], atol=1e-6)
    assert scene.bounds.tolist() == [[-2, -6, -2], [10, 10, 10]]
    assert scene.meshes[1].segments.tolist() == [0, 2] and scene.meshes[1].radii.min() == 0.5


PROBE = """
kernel void probe(global const float *directions, global float *out, SCB_SCENE_ARGS)
{
    size_t i = get_global_id(0);
    float3 direction = normalize(vload3(2 * i, directions)), point = (float3)(0, 0, 9);
    float2 random = (float2)((i + 0.5f) / get_global_size(0), (uint)i * 2654435769U * 0x1p-32f);
    float sampled = 0, traced = 0, again = 0, along = 0;
    scb_light_sample light;
    uint pick = i * 3242174889U + (i * i >> 3) * 40503;
    if (scb_sample_emitters(SCB_SCENE, point, pick, random, &light) &&
        !scb_occluded(SCB_SCENE, scb_make_ray(point, light.target - point, 0, 1)))
        sampled = light.radiance.x / light.pdf;
    scb_hit hit, next;
    scb_surface surface;
    if (scb_intersect(SCB_SCENE, scb_make_ray(point, direction, 0, FLT_MAX), &hit) &&
        scb_get_surface(SCB_SCENE, &hit, &surface)) {
        float3 normal = surface.geometric_normal, aside = vload3(2 * i + 1, directions);
        aside -= normal * dot(aside, normal);
        traced = 1;
        along = fabs(dot(surface.tangent.xyz, normal)) + fabs(length(surface.tangent.xyz) - 1);
        for (int side = -1; side <= 1; side += 2) {
            scb_ray ray = scb_next_ray(&surface, aside + normal * (side > 0 ? 1e-3f : -0.3f));
            bool is_hit = scb_intersect(SCB_SCENE, ray, &next);
            bool is_same = next.triangle == hit.triangle && next.placement == hit.placement;
            scb_surface other;
            scb_get_surface(SCB_SCENE, &next, &other);
            bool enters = is_hit && dot(other.geometric_normal, vload3(0, ray.direction)) < 0;
            again += side > 0 ? is_same : !is_hit || (is_same && enters);
        }
    }
    vstore4((float4)(sampled, traced, again, along), i, out);
}
"""


@pytest.mark.parametrize("pose", [TURNED, SHEARED], ids=["turned", "sheared"])
def test_emission_and_the_next_ray(pose):
    """Sampling the emitters finds the solid angle that rays find, and no ray meets its start."""
    spheres, curves = model()
    curves[..., 3] *= 3
    scene = build(pose, spheres[:3], curves[:5], emission=(1, 1, 1))
    count, random = 1 << 17, np.random.default_rng(4)
    directions = random.normal(0, 1, (count, 2, 3)).astype("f4")
    heights, turns = random.uniform(-1, -0.6, count), random.uniform(0, 2 * np.pi, count)
    ring = np.sqrt(1 - heights**2)
    directions[:, 0] = np.column_stack([ring * np.cos(turns), ring * np.sin(turns), heights])
    out = np.zeros((count, 4), "f4")
    scene.kernel(PROBE)(count, directions, out)
    sampled, traced, again, along = out.T
    assert sampled.mean() == pytest.approx(traced.mean() * 2 * np.pi * 0.4, rel=0.05)
    assert traced.sum() > 1500 and again.sum() == 0 and along.max() < 1e-5


def test_moving_saving_and_composing(sceneblob, tmp_path):
    spheres, curves = model()
    build(POSES["plain"], spheres, curves).save(tmp_path / "a.sblob", compress=True)
    builder = sb.Builder()
    builder.add_instance(builder.add_spheres([9, 9, 9], 1), mask=4)
    builder.add_instance(builder.add_mesh(np.eye(3)), mask=4)
    builder.add_instance(builder.add_scene(sb.load(tmp_path / "a.sblob")), name="all", movable=True)
    builder.finish().save(tmp_path / "b.sblob")
    for name in "ab":
        sceneblob("validate", tmp_path / f"{name}.sblob")
    scene = sb.load(tmp_path / "b.sblob")
    scene.move("all", TURNED)
    for mask in SPHERES, CURVES:
        check_rays(scene, reference(mask, spheres, curves), TURNED, mask, 160)


@pytest.mark.parametrize("add, message", [
    (lambda b: b.add_spheres(np.eye(3), [1, -1, 1]), "vertex 1 has a radius of -1"),
    (lambda b: b.add_spheres(np.eye(3), np.nan), "vertex 0 has a radius of"),
    (lambda b: b.add_spheres(np.eye(3), [1, 1]), "do not fit"),
    (lambda b: b.add_curves(np.eye(3), 1, [2, 1]), "curve 1 has fewer than 2"),
    (lambda b: b.add_curves(np.eye(3), 1, [2, 2]), "4 vertices in all, but there are 3")])
def test_bad_input(add, message):
    with pytest.raises(ValueError, match=message):
        add(sb.Builder())
