"""The BSDF: its energy, its samples against its pdf, and its values against glTF's formulas."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from device_scene import FLOAT, UINT, Builder, Device, record
from shading_kernels import VECTOR, rows
from shading_reference import unit

SOLID = 2
DEFAULTS = dict(metallic=0, roughness=0.5, transmission=0, ior=1.5, clearcoat=0,
                clearcoat_roughness=0.4, sheen_roughness=0.5, specular=1, iridescence=0,
                iridescence_ior=1.3, iridescence_thickness=400, anisotropy=0, dispersion=0,
                diffuse_transmission=0, wavelength=0)
COLOURS = dict(base_colour=1, sheen_colour=0, specular_colour=1)
QUESTION = record(view=VECTOR, light=VECTOR, pick=UINT, random=(FLOAT, 2), flags=UINT,
                  normal=VECTOR,
                  **dict.fromkeys(COLOURS, VECTOR), **dict.fromkeys(DEFAULTS, FLOAT))
ANSWER = record(value=VECTOR, pdf=FLOAT, scatters=UINT, direction=VECTOR, weight=VECTOR,
                sample_pdf=FLOAT, colour=VECTOR)
UP, TILTED = (0, 0, 1), unit(np.array([0.3, -0.2, 1]))

# White materials, and by how much their albedo may miss 1.
WHITE = {
    "plastic": (dict(), 0.02),
    "metal": (dict(metallic=1), 0.02),
    "strong specular": (dict(specular_colour=10, specular=0.7), 0.02),
    "thin glass": (dict(transmission=1), 0.002),
    "solid glass": (dict(transmission=1, flags=SOLID), 0.002),
    "bumpy glass": (dict(transmission=1, flags=SOLID, normal=TILTED), 0.002),
    "coat": (dict(clearcoat=1), 0.03),
    "velvet": (dict(sheen_colour=1, sheen_roughness=0.3), 0.04),
    "felt": (dict(sheen_colour=1, sheen_roughness=0.9), 0.04),
    "brushed metal": (dict(metallic=1, anisotropy=0.7), 0.05),
    "paper": (dict(diffuse_transmission=0.4), 0.02),
    "everything": (dict(metallic=0.3, transmission=0.4, flags=SOLID, clearcoat=0.6,
                        sheen_colour=0.4,
                        anisotropy=0.4, diffuse_transmission=0.5), 0.03)}
COLOURED = {
    "bumpy paint": dict(base_colour=(0.8, 0.1, 0.3), clearcoat=1, normal=TILTED),
    "soap": dict(transmission=1, iridescence=1, base_colour=(1, 0.8, 0.6)),
    "tempered steel": dict(metallic=1, iridescence=1, base_colour=0.6)}


def towards(cosine, turn=0.6):
    sine = np.sqrt(1 - np.square(cosine))
    return np.stack(np.broadcast_arrays(sine * np.cos(turn), sine * np.sin(turn), cosine), -1)


@pytest.fixture(scope="module")
def ask():
    """Asks about each light, or takes that many well-spread samples."""
    device = Device((Path(__file__).parent / "bsdf.cl").read_text(), "-cl-fast-relaxed-math", 0)
    scene = Builder()
    scene.finish(scene.list())

    def run(view, lights=4096, **fields):
        lights = np.tile(UP, (lights, 1)) if isinstance(lights, int) else lights
        spread = (0.5 + np.arange(len(lights))[:, None] * 1.2207440846 ** -np.arange(1., 4)) % 1
        questions = {"light": lights, "view": view, "pick": spread[:, 0] * 2 ** 32, "normal": UP,
                     "random": np.minimum(spread[:, 1:], 1 - 2 ** -24),
                     **DEFAULTS, **COLOURS, **fields}
        return device.run(scene, "scatter", rows(QUESTION, questions), ANSWER)
    return run


@pytest.mark.parametrize("name", WHITE)
def test_a_white_material_keeps_all_energy(ask, name):
    fields, tolerance = WHITE[name]
    for roughness in (0, 0.3, 0.6, 1):
        views = towards(np.array([1, 0.7, 0.3, 0.1, -0.9, -0.4])).repeat(4096, 0)
        weights = ask(views, len(views), roughness=roughness, **fields)["weight"]
        assert_allclose(weights.reshape(-1, 4096, 3).mean(1), 1, atol=tolerance)


@pytest.mark.parametrize("cosine", [0.9, 0.35, -0.8])
@pytest.mark.parametrize("name", [*WHITE, *COLOURED])
def test_samples_follow_the_pdf_and_the_value(ask, name, cosine):
    fields = dict(COLOURED.get(name) or WHITE[name][0], roughness=0.7)
    side, cells = 180, 6
    middles = (np.arange(side) + 0.5) / side
    tilts = np.repeat(middles * np.pi, side)
    grid = ask(towards(cosine), towards(np.cos(tilts), np.tile(middles * 2 - 1, side) * np.pi),
               **fields)
    areas = np.sin(tilts) * 2 * np.pi ** 2 / side ** 2
    expected = (grid["pdf"] * areas).reshape(cells, side // cells, cells, -1).sum((1, 3))
    x, y, z = grid["direction"][grid["scatters"] == 1].T
    counts, _, _ = np.histogram2d(np.arccos(z.clip(-1, 1)), np.arctan2(y, x), cells,
                                  [(0, np.pi), (-np.pi, np.pi)])
    assert_allclose(counts / side ** 2, expected, rtol=0.04, atol=0.002)
    assert_allclose(grid["weight"].mean(0), areas @ grid["value"], atol=0.015)
    assert grid["weight"].mean(0).max() < 1.03

    samples = grid[grid["scatters"] == 1][:500]
    again = ask(towards(cosine), samples["direction"], **fields)
    assert_allclose(again["pdf"], samples["sample_pdf"], rtol=1e-4)
    assert_allclose(again["value"] / again["pdf"][:, None], samples["weight"], rtol=1e-4, atol=1e-7)


def ggx(view, lights, alphas, f0, f90=1):
    """The specular term of the glTF specification, times the cosine."""
    half, stretch = unit(view + lights), np.array([*alphas, 1])
    distribution = 1 / (np.pi * stretch.prod() * ((half / stretch) ** 2).sum(1) ** 2)
    visibility = 0.5 / (lights[:, 2] * np.linalg.norm(view * stretch)
                        + view[2] * np.linalg.norm(lights * stretch, axis=1))
    fresnel = f0 + np.outer((1 - half @ view) ** 5, f90 - np.full(3, f0))
    return fresnel * (distribution * visibility * lights[:, 2])[:, None]


def test_values_are_those_of_gltf(ask):
    rng = np.random.default_rng(1)
    view, lights = towards(0.6), towards(rng.uniform(0.02, 1, 200), rng.uniform(0, 7, 200))
    tint = np.array([2, 0.5, 0])
    half = unit(view + lights)
    sheen = (2 + 4) * (1 - half[:, 2] ** 2) ** 2 / (2 * np.pi) / (4 * (0.6 + 0.4 * lights[:, 2]))
    for fields, expected in [
            (dict(), ggx(view, lights, (0.25, 0.25), 0.04)),
            (dict(specular=0.5, specular_colour=tint),
             ggx(view, lights, (0.25, 0.25), 0.02 * tint, 0.5)),
            (dict(anisotropy=0.6), ggx(view, lights, (0.52, 0.25), 0.04)),
            (dict(specular=0, clearcoat=0.5), 0.5 * ggx(view, lights, (0.16, 0.16), 0.04)),
            (dict(specular=0, sheen_colour=tint / 2), np.outer(sheen * lights[:, 2], tint / 2)),
            (dict(specular=0, base_colour=tint / 2), np.outer(lights[:, 2] / np.pi, tint / 2))]:
        assert_allclose(ask(view, lights, **{"base_colour": 0, **fields})["value"], expected,
                        rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("cosine, flags, reflected, sine", [
    (1, SOLID, 0.04, 0), (0.5, SOLID, 0.0892, 0.5774), (0.5, 0, 0.0892, 0.866),
    (-0.9, SOLID, 0.0463, 0.6538), (-0.5, SOLID, 1, None)])
def test_smooth_glass_obeys_snell_and_fresnel(ask, cosine, flags, reflected, sine):
    directions = ask(towards(cosine, 0), transmission=1, roughness=0, flags=flags)["direction"]
    passed = directions[directions[:, 2] * cosine < 0]
    assert 1 - len(passed) / len(directions) == pytest.approx(reflected, abs=0.002)
    assert sine is None or np.median(passed[:, 0]) == pytest.approx(-sine, abs=0.001)


def test_a_film_a_quarter_wave_thick_cancels_green_and_half_a_wave_does_not(ask):
    def reflectance(waves):
        return ask(UP, roughness=0, base_colour=0, iridescence=1, iridescence_ior=1.5 ** 0.5,
                   iridescence_thickness=waves * 545 / 1.5 ** 0.5)["weight"].mean(0)
    assert_allclose(reflectance(0), 0.04, atol=0.001)
    red, green, blue = reflectance(0.25)
    assert green < 0.001 < red < blue
    assert reflectance(0.5)[1] == pytest.approx(0.04, abs=0.002)


def test_dispersion_has_its_abbe_number_and_averages_to_white(ask):
    def index(nanometres):
        directions = ask(towards(0.6, 0), transmission=1, roughness=0, flags=SOLID, dispersion=2,
                         wavelength=(670 - nanometres) / 250)["direction"]
        return -0.8 / np.median(directions[directions[:, 2] < 0, 0])
    assert index(587.56) == pytest.approx(1.5, abs=0.001)
    assert 0.5 / (index(486.13) - index(656.27)) == pytest.approx(10, rel=0.01)
    assert_allclose(ask(UP, 600, wavelength=(np.arange(600) + 0.5) / 600)["colour"].mean(0), 1,
                    atol=1e-3)
