"""From a hit to ids, geometry and material, and rays that leave a surface."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shading_kernels
import shading_reference as ref
from device_scene import NONE, OF_LIST, Builder
from shading_kernels import FILTERED_USER_ID, make_rays
from shading_reference import affine, dot, rotation, unit

kernels = shading_kernels.kernels

SQUARE = dict(positions=[(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)],
              triangles=[(0, 1, 2), (0, 2, 3)])


def barycentrics(rng, count):
    return rng.dirichlet((1, 1, 1), count)[:, 1:].astype("f4").T


def skewed(rng):
    """Sheared, non-uniform and, half of the time, mirrored."""
    scales = rng.uniform(0.5, 2, 3) * rng.choice((-1, 1))
    return affine(rotation(rng) * scales @ rotation(rng), rng.uniform(-3, 3, 3))


def rich_mesh(scene, rng, materials, omitted=()):
    count = 330
    arrays = dict(
        positions=rng.normal(size=(count, 3)), triangles=rng.permutation(count).reshape(-1, 3),
        normals=unit(rng.normal(0, 0.3, (count, 3)) + (0, 0, 1)),
        tangents=np.column_stack([rng.normal(0, 0.1, (count, 3)) + (1, 0, 0),
                                  np.full(count, rng.choice((-1, 1)))]),
        uv0=rng.uniform(-1, 2, (count, 2)), uv1=rng.uniform(-1, 2, (count, 2)),
        colours=rng.uniform(0, 1, (count, 4)), faces=np.arange(count // 3) // 2,
        groups=list(zip(range(0, count // 3, 17), itertools.cycle(materials))))
    return scene.mesh(**{name: a for name, a in arrays.items() if name not in omitted})


@pytest.fixture(scope="module")
def gallery():
    """Every attribute and texture slot, under nested, shared and empty lists."""
    rng = np.random.default_rng(1)
    scene = Builder()
    images = [scene.image(i % 2, rng.integers(0, 256, (16, 32 >> i, 4))) for i in range(2)]
    textures = [scene.texture(images[i % 2], uv_set=i // 2 % 2, wrap=(i % 3, (i + 1) % 3),
                              transform=rng.uniform(-1, 1, (2, 3))) for i in range(6)]
    materials = [
        scene.material({slot: textures[(slot + i) % 6] for slot in range(6) if (slot + i) % 4},
                       alpha_mode=(ref.OPAQUE, ref.BLEND)[i % 2], base_colour=rng.random(4),
                       emission=rng.random(3) * (i == 0), emission_strength=3, metallic=0.7,
                       roughness=0.6, transmission=0.5, normal_scale=0.8, occlusion_strength=0.4)
        for i in range(5)]
    meshes = [rich_mesh(scene, rng, [*materials, NONE], omitted) for omitted in (
        (), ("tangents",), ("tangents", "normals", "colours", "faces"),
        ("groups", "uv0", "uv1", "tangents"))]
    empty = scene.list()
    inner = scene.list(*(dict(target=mesh, transform=skewed(rng), mask=0xF7 + mesh,
                              user_id=(NONE, 5)[mesh % 2], name=(b"wheel", b"wheels")[mesh % 2],
                              material=materials[1] if mesh == 1 else NONE) for mesh in meshes))
    middle = scene.list(dict(target=NONE), dict(target=empty, flags=OF_LIST),
                        dict(target=inner, flags=OF_LIST, transform=skewed(rng), user_id=9),
                        dict(target=meshes[0], transform=skewed(rng)), dict(target=NONE))
    choices = [dict(target=NONE), dict(target=meshes[1], name=b"whe"),
               dict(target=middle, flags=OF_LIST, mask=0x3C), dict(target=inner, flags=OF_LIST),
               dict(target=meshes[0], material=materials[2])]
    return scene.finish(scene.list(*({**choices[rng.integers(5)], "transform": skewed(rng)}
                                     for _ in range(90))))


def describe_placements(kernels, scene, footprint=0):
    """Yields the path, triangle, reference and device's answers for hits on each placement."""
    rng = np.random.default_rng(2)
    paths = list(scene.paths())
    triangles = rng.integers(110, size=len(paths))
    u, v = barycentrics(rng, 4)
    answers = kernels.describe(
        scene, placement=np.arange(len(paths)).repeat(4), triangle=triangles.repeat(4),
        u=np.tile(u, len(paths)), v=np.tile(v, len(paths)), footprint=footprint)
    assert answers["found"].all()
    for path, triangle, found in zip(paths, triangles, answers.reshape(-1, 4)):
        yield path, triangle, ref.Surface(scene, path, triangle, u, v), found


def test_placements_resolve_to_their_paths(kernels, gallery):
    for path, triangle, surface, answers in describe_placements(kernels, gallery):
        found = answers[0]
        user_ids = [NONE] + [i["user_id"] for i in path if i["user_id"] != NONE]
        assert list(found["path"]) == ([i["row"] for i in path] + [NONE] * 2)[:3]
        assert (found["mesh"], found["instance"]) == (path[-1]["target"], path[-1]["row"])
        assert (found["depth"], found["user_id"]) == (len(path), user_ids[-1])
        assert found["mask"] == np.bitwise_and.reduce([i["mask"] for i in path])
        assert found["face"] == (triangle // 2 if "faces" in surface.mesh else triangle)
        assert found["material"] == surface.material
        assert found["is_named"] == (path[-1]["name"] == b"wheel")


def test_geometry_under_mirrored_and_sheared_transforms(kernels, gallery):
    for _, _, surface, found in describe_placements(kernels, gallery):
        for name in ("position", "shading_normal", "colour"):
            assert_allclose(found[name], getattr(surface, name), atol=2e-5, err_msg=name)
        assert_allclose(found["geometric_normal"][0], surface.geometric_normal, atol=2e-5)
        assert_allclose(found["uv"], np.stack(surface.uv, 1), atol=1e-6)
        assert_allclose(found["area"], surface.area, rtol=1e-4)


def test_materials_multiply_factors_textures_and_colours(kernels, gallery):
    for _, _, surface, found in describe_placements(kernels, gallery):
        if surface.material == NONE:
            assert_allclose(found["base_colour"], 0.8 * surface.colour[:, :3], atol=1e-6)
            continue
        material = gallery.materials[surface.material]
        expected = dict(
            base_colour=(material["base_colour"] * surface.colour * surface.texel(ref.BASE))[:, :3],
            alpha=surface.alpha() if material["alpha_mode"] == ref.BLEND else 1,
            emission=3 * material["emission"] * surface.texel(ref.EMISSION)[:, :3],
            roughness=0.6 * surface.texel(ref.METAL_ROUGH)[:, 1],
            metallic=0.7 * surface.texel(ref.METAL_ROUGH)[:, 2],
            transmission=0.5 * surface.texel(ref.TRANSMISSION)[:, 0],
            occlusion=1 + 0.4 * (surface.texel(ref.OCCLUSION)[:, 0] - 1))
        for name, value in expected.items():
            assert_allclose(found[name], value, atol=1e-4, err_msg=name)
        if "uv0" in surface.mesh:
            assert_allclose(found["normal"], surface.bent_normal(), atol=2e-3)


@pytest.mark.parametrize("footprint", [0.3, 2])
def test_a_footprint_chooses_the_level(kernels, gallery, footprint):
    for _, _, surface, found in describe_placements(kernels, gallery, footprint):
        if surface.material != NONE:
            assert_allclose(found["metallic"],
                            0.7 * surface.texel(ref.METAL_ROUGH, footprint)[:, 2], atol=0.015)


def test_any_hit_value_is_safe(kernels, gallery):
    placement_count = len(list(gallery.paths()))
    cases = np.array(list(itertools.product(
        (0, placement_count - 1, placement_count, NONE), (0, 109, 110, NONE),
        *[(0.3, -1e30, 3e38, np.inf, -np.inf, np.nan)] * 3))).T
    found = kernels.describe(gallery, placement=cases[0], triangle=cases[1], u=cases[2],
                             v=cases[3], footprint=cases[4])["found"]
    assert_array_equal(found, (cases[0] < placement_count) & (cases[1] < 110))


def test_cut_outs_and_a_filter_act_inside_both_queries(kernels):
    rng = np.random.default_rng(3)
    scene = Builder()
    texture = scene.texture(scene.image(ref.SRGB, rng.integers(0, 256, (40, 40, 4))), uv_set=1)
    leaf, pane = (scene.material({ref.BASE: texture}, alpha_mode=mode, alpha_cutoff=0.3,
                                 base_colour=(1, 1, 1, 0.9)) for mode in (ref.MASK, ref.BLEND))
    sheets = [scene.mesh(**SQUARE, uv1=rng.random((4, 2)), colours=rng.uniform(0.5, 1, (4, 4)),
                         groups=groups) for groups in ([(0, leaf)], [(0, pane), (1, leaf)])]
    layers = [dict(target=sheets[0]), dict(target=sheets[1], material=leaf),
              dict(target=sheets[1], user_id=FILTERED_USER_ID)]
    scene.finish(scene.list(*({**layer, "transform": affine(translation=(0, 0, i + 1))}
                              for i, layer in enumerate(layers))))

    x, y = rng.uniform(0.01, 0.99, (2, 4000)).astype("f4")
    expected, is_clear = np.full(len(x), NONE), abs(x - y) > 1e-5
    for placement, path in reversed(list(enumerate(scene.paths()))):
        for triangle, (u, v) in enumerate([(x - y, y), (x, y - x)]):
            surface = ref.Surface(scene, path, triangle, u, v)
            stops = (u >= 0) & (v >= 0) & ((u > 0.5) | (path[0]["user_id"] != FILTERED_USER_ID))
            if surface.material == leaf:
                stops &= surface.alpha() >= 0.3
                is_clear &= abs(surface.alpha() - 0.3) > 1e-4
            expected[stops] = placement
    found = kernels.trace(scene, make_rays(np.column_stack([x, y, 0 * x]), (0, 0, 1)))
    assert set(expected) == {0, 1, 2, NONE} and is_clear.mean() > 0.99
    assert_array_equal(found["placement"][is_clear], expected[is_clear])
    assert_array_equal(found["is_occluded"][is_clear], expected[is_clear] != NONE)


def scattered_triangles(rng, scale, offset, own_offset, stretch, is_shared):
    """Triangles from stout to needle-thin. A large mesh that is placed twice is reached through
    links; small ones that are placed once are baked."""
    count = 300
    a, along, across = rng.normal(size=(3, count, 3))
    thin = 10 ** rng.uniform(-3, 0, (count, 1))
    corners = np.stack([a, a + along, a + along * rng.random((count, 1)) + across * thin], 1)
    corners = corners * 0.02 + rng.uniform(-1, 1, (count, 1, 3)) + own_offset
    scene = Builder()
    mesh = scene.mesh(positions=corners.reshape(-1, 3),
                      triangles=np.arange(3 * count).reshape(-1, 3))

    def placed(size, distance):
        linear = rotation(rng) * (stretch, 1, rng.choice((-1, 1))) @ rotation(rng) * size
        return affine(linear, distance * size * rng.normal(size=3))

    inner = scene.list(*(dict(target=mesh, transform=placed(1, 3)) for _ in range(1 + is_shared)))
    return scene.finish(scene.list(*(
        dict(target=inner, flags=OF_LIST, transform=placed(scale, offset))
        for _ in range(1 + is_shared))))


@pytest.mark.parametrize("is_shared", [False, True])
def test_rays_leave_and_reach_a_surface_without_hitting_it(kernels, is_shared):
    rng = np.random.default_rng(4)
    count = 10000
    for scale, (offset, own_offset, stretch) in itertools.product(
            (2.0 ** -20, 1, 2.0 ** 20), [(0, 0, 1), (1000, 0, 1), (0, 300, 1), (10, 10, 8)]):
        scene = scattered_triangles(rng, scale, offset, own_offset, stretch, is_shared)
        u, v = barycentrics(rng, count)
        hits = dict(u=u, v=v, triangle=rng.integers(300, size=count),
                    placement=rng.integers(len(list(scene.paths())), size=count))
        found = kernels.describe(scene, **hits)
        normal, directions = found["geometric_normal"], unit(rng.normal(size=(count, 3)))
        grazing = 1 - 10 ** rng.uniform(-3, 0, (count, 1))
        directions = unit(directions - normal * dot(normal, directions)[:, None] * grazing)
        viewers = found["position"] + directions * scale * 10 ** rng.uniform(-1, 3, (count, 1))
        viewers = viewers.astype("f4")
        found = kernels.describe(scene, **hits, direction=directions, viewer=viewers)

        for rays in (found["next"], make_rays(viewers, found["target"] - viewers, 1)):
            again = kernels.trace(scene, rays)
            same = [again[name] == hits[name] for name in ("triangle", "placement")]
            assert not np.all(same, 0).any(), (scale, offset, own_offset, stretch)
        # The step is small: a few hundred roundings of the numbers involved.
        size = scale * stretch ** 3 * (5 + offset + own_offset)
        assert np.median(found["error"]) < 200 * 2.0 ** -24 * size
