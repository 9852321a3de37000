"""Textures, cameras and lights on the device."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shading_kernels
import shading_reference as ref
from device_scene import CAMERA, LIGHT, NONE, Builder, filled
from shading_kernels import ASK_CAMERA, ASK_EMITTERS, ASK_LIGHT, ASK_TEXTURE
from shading_reference import affine, dot, rotation, unit

kernels = shading_kernels.kernels

POINT, SPOT, DIRECTIONAL, ENVIRONMENT = range(4)


def random_numbers(rng, count):
    return dict(pick=rng.integers(2 ** 32, size=count), at=rng.random((count, 2), "f4"))


@pytest.fixture(scope="module")
def swatches():
    rng = np.random.default_rng(1)
    scene = Builder()
    images = [scene.image(ref.SRGB, rng.integers(0, 256, (19, 45, 4))),
              scene.image(ref.LINEAR, rng.integers(0, 256, (8, 1, 4))),
              scene.image(ref.FLOAT_TEXELS, rng.uniform(0, 4, (21, 16, 4)))]
    for image, wrap, is_nearest in itertools.product(images, ((0, 1), (1, 2), (2, 0)), (0, 1)):
        scene.texture(image, wrap=wrap, filter=is_nearest, transform=rng.uniform(-1, 1, (2, 3)))
    every_code = np.arange(256).repeat(4).reshape(1, 256, 4)
    scene.texture(scene.image(ref.SRGB, every_code), filter=1)
    return scene.finish(scene.list())


def test_wrap_modes_filters_and_levels(kernels, swatches):
    rng = np.random.default_rng(2)
    uv = rng.uniform(-3, 3, (200, 2)).astype("f4")
    for row, texture in enumerate(swatches.textures):
        # The stored levels of 8-bit images are rounded at each step.
        for level, tolerance in ((np.zeros(200), 2e-4), (rng.uniform(-1, 7, 200), 0.01)):
            found = kernels.take_samples(swatches, at=uv, kind=ASK_TEXTURE, row=row,
                                         point=level[:, None])["value"]
            assert_allclose(found, ref.sample_texture(swatches, row, uv, level), atol=tolerance)


def test_every_srgb_code(kernels, swatches):
    uv = np.column_stack([(np.arange(256) + 0.5) / 256, np.zeros(256)])
    found = kernels.take_samples(swatches, at=uv, kind=ASK_TEXTURE, row=len(swatches.textures) - 1)
    assert_allclose(found["value"], ref.decode(*swatches.images[-1])[0], rtol=5e-6)


def test_any_coordinate_and_level_is_safe(kernels, swatches):
    odd = (0, -1e-30, 1, 2.0 ** 31, -3e38, np.inf, -np.inf, np.nan)
    cases = np.array(list(itertools.product(range(len(swatches.textures)), odd, odd, odd)))
    found = kernels.take_samples(swatches, row=cases[:, 0], at=cases[:, 1:3], kind=ASK_TEXTURE,
                                 point=cases[:, 3:])["value"]
    ordinary = found[(abs(cases[:, 1:]) <= 1).all(1)]
    assert ((ordinary >= 0) & (ordinary <= 4)).all()


@pytest.mark.parametrize("is_orthographic", [False, True])
def test_camera_rays(kernels, is_orthographic):
    rng = np.random.default_rng(3)
    axes, eye = rotation(rng) * (-1, 1, 1), np.array([1, 2, 3])
    scene = Builder()
    root = scene.list()
    scene.fixture("camera", root, filled(CAMERA, kind=is_orthographic, height=0.9,
                                         near_distance=0.5, far_distance=7),
                  affine(axes * 3, eye))
    at = rng.random((50, 2))
    rays = kernels.take_samples(scene.finish(root), at=at, kind=ASK_CAMERA, point=1.5)["ray"]
    assert_allclose(np.linalg.norm(rays[:, 4:7], axis=1), 1, rtol=1e-6)
    for t, depth in ((rays[:, 3:4], 0.5), (rays[:, 7:8], 7)):
        height = 0.9 if is_orthographic else 2 * depth * np.tan(0.45)
        expected = np.column_stack([(at - 0.5) * (1.5 * height, -height), np.full(50, -depth)])
        assert_allclose((rays[:, :3] + t * rays[:, 4:7] - eye) @ axes, expected, atol=1e-4)


@pytest.mark.parametrize("kind", [POINT, SPOT, DIRECTIONAL])
def test_punctual_lights(kernels, kind):
    rng = np.random.default_rng(4)
    axes, lamp = rotation(rng), np.array([1, -2, 0.5])
    scene = Builder()
    root = scene.list()
    scene.fixture("light", root, filled(LIGHT, kind=kind, colour=(1, 0.5, 0.25), intensity=8,
                                        range=4, inner_cone_radians=0.5, outer_cone_radians=1.2,
                                        image=NONE),
                  affine(axes * 2, lamp))
    points = lamp + rng.uniform(-3, 3, (300, 3))
    found = kernels.take_samples(scene.finish(root), point=points, kind=ASK_LIGHT)
    distance, direction = np.linalg.norm(lamp - points, axis=1), unit(lamp - points)
    falloff = np.clip(1 - (distance / 4) ** 4, 0, 1) / distance ** 2
    if kind == SPOT:
        ramp = (direction @ axes[:, 2] - np.cos(1.2)) / (np.cos(0.5) - np.cos(1.2))
        falloff *= np.clip(ramp, 0, 1) ** 2
    if kind == DIRECTIONAL:
        falloff, direction = np.ones(300), np.tile(axes[:, 2], (300, 1))
    assert_allclose(found["value"][:, :3], np.outer(falloff, (8, 4, 2)), rtol=1e-3, atol=1e-5)
    assert_allclose(found["direction"][falloff > 0], direction[falloff > 0], atol=1e-5)


@pytest.mark.parametrize("size", [None, (16, 32), (23, 45), (6, 1030)])
def test_environment_samples_integrate_its_radiance(kernels, size):
    rng = np.random.default_rng(5)
    scene = Builder()
    texels = np.ones((1, 1, 4))
    if size:
        texels = rng.random((*size, 4)) ** 4
        texels[size[0] // 3, size[1] * 3 // 4] = 2 * texels.size
    axes = rotation(rng) * (1, 1, -1)
    root = scene.list()
    image = scene.image(ref.FLOAT_TEXELS, texels) if size else NONE
    sky = filled(LIGHT, kind=ENVIRONMENT, colour=1, intensity=2, image=image)
    scene.fixture("light", root, sky, affine(axes * 5))
    found = kernels.take_samples(scene.finish(root), **random_numbers(rng, 40000), kind=ASK_LIGHT)

    x, y, z = (found["direction"] @ axes).T
    uv = np.column_stack([0.5 + np.arctan2(x, -z) / (2 * np.pi), np.arccos(y.clip(-1, 1)) / np.pi])
    radiance = 2 * ref.filter_texels(texels, uv, (ref.REPEAT, ref.CLAMP), True)[:, 0]
    # A direction may round into the next texel.
    assert np.isclose(found["value"][:, 0], radiance, rtol=1e-5).mean() > 0.995
    assert np.isclose(found["pdf"], found["pdf_again"], rtol=1e-3).mean() > 0.995
    texel_areas = -np.diff(np.cos(np.linspace(0, np.pi, len(texels) + 1))) * 2 * np.pi
    total = 2 * texels[..., 0].mean(1) @ texel_areas
    estimates = found["value"][:, 0] / found["pdf"]
    assert abs(estimates.mean() - total) < 4 * estimates.std() / 200 + 1e-5 * total
    # Even sampling would give about the square root of the number of texels.
    assert estimates.std() < 0.1 * np.sqrt(texels.size / 4) * total, "the sun is not being found"


def test_any_environment_texel_is_safe(kernels):
    rng = np.random.default_rng(7)
    scene = Builder()
    root = scene.list()
    odd = rng.choice((0, 1, -5, 3e38, np.inf, np.nan), (13, 27, 4), p=[0.7, 0.26] + [0.01] * 4)
    sky = filled(LIGHT, kind=ENVIRONMENT, colour=1, intensity=1,
                 image=scene.image(ref.FLOAT_TEXELS, odd))
    scene.fixture("light", root, sky)
    found = kernels.take_samples(scene.finish(root), **random_numbers(rng, 200), kind=ASK_LIGHT)
    assert_allclose(np.linalg.norm(found["direction"][found["found"] == 1], axis=1), 1, rtol=1e-5)


def solid_angles(corners, point):
    """Van Oosterom and Strackee's formula; positive where the front faces the point."""
    a, b, c = unit(corners - point).transpose(1, 0, 2)
    return -2 * np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))


def test_emitter_samples_integrate_their_radiance(kernels):
    rng = np.random.default_rng(6)
    scene = Builder()
    dim, bright = (scene.material(emission=(1, 1, 1), emission_strength=strength, flags=both_sides)
                   for strength, both_sides in ((1, 0), (6, 1)))
    corners = rng.normal(size=(120, 3, 3)) * rng.uniform(0.1, 0.6, (120, 1, 1))
    mesh = scene.mesh(positions=corners.reshape(-1, 3), triangles=np.arange(360).reshape(-1, 3),
                      groups=[(0, dim), (70, NONE), (80, bright)])
    transforms = [affine(rotation(rng) * (1, 2, mirror), (6, 3 * mirror, 0)) for mirror in (1, -1)]
    scene.finish(scene.list(*(dict(target=mesh, transform=t) for t in transforms)))
    strengths = np.repeat([1, 0, 6], [70, 10, 40])

    total = 0
    for transform, mirror in zip(transforms, (1, -1)):
        angles = mirror * solid_angles(corners @ transform[:3, :3].T + transform[:3, 3], 0)
        total += strengths @ np.where(strengths == 6, abs(angles), angles.clip(0))
    found = kernels.take_samples(scene, **random_numbers(rng, 90000), kind=ASK_EMITTERS)
    lit = found[found["found"] == 1]
    assert (lit["value"][:, 0] / lit["pdf"]).sum() / len(found) == pytest.approx(total, rel=0.015)

    # A ray that starts just before a sample finds it again, with the same density.
    lit = lit[:3000]
    rays = np.column_stack([lit["target"], np.zeros(3000), lit["direction"], np.ones(3000)])
    hits = kernels.trace(scene, rays)
    pdfs = kernels.describe(scene, **{name: hits[name] for name in ("u", "v", "triangle",
                                                                    "placement")})["emitter_pdf"]
    assert np.isclose(pdfs, lit["pdf"], rtol=1e-2).mean() > 0.97
    dark = kernels.describe(scene, triangle=np.arange(70, 80), placement=1, u=0.3, v=0.3)
    assert not dark["emitter_pdf"].any()
