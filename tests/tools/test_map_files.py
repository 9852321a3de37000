"""Files in map coordinates keep their precision through convert, trace, export and render."""

import numpy as np
import pytest
from PIL import Image

from conftest import ROOT
from specimens import trace

CASES = ROOT / "tests/cases/coordinates"
DEM_RAY = [691002, 5334002.2, 520, 0, 0, -1]


@pytest.fixture
def cast(sceneblob, tmp_path):
    """Converts the inputs to a.sblob, and gives each ray's t."""
    def convert_and_trace(inputs, rays, *options):
        sceneblob("convert", *inputs, "-o", tmp_path / "a.sblob", "--strict", *options)
        sceneblob("validate", tmp_path / "a.sblob")
        return trace(tmp_path / "a.sblob", np.array(rays, float), tmp_path)["t"]
    return convert_and_trace


@pytest.mark.parametrize("options", [[], ["--origin", "0,0,0"], ["--compress"]])
def test_a_model_at_zero_and_a_terrain_are_both_precise(cast, options):
    rays = [DEM_RAY, [0, -3.21, 1, 0, 1, 0]]
    found = cast([CASES / "dem.obj", CASES / "cars.obj"], rays, *options)
    np.testing.assert_allclose(found, [17.8, 3.21], atol=1e-4)


def seam_rays():
    ends = np.array([[691100.857, 5334000.034, 500.730], [691101.176, 5334100.863, 503.541]])
    random = np.random.default_rng(1)
    targets = ends[0] + random.uniform(0.01, 0.99, (1000, 1)) * (ends[1] - ends[0])
    directions = random.uniform(-0.5, 0.5, (1000, 3)) - [0, 0, 1]
    return np.hstack([targets - 20 * directions, directions])


@pytest.mark.parametrize("through", [None, "b.obj", "b.glb"])
def test_tiles_do_not_leak(sceneblob, cast, tmp_path, through):
    found = cast([CASES / "west.obj", CASES / "east.obj"], seam_rays())
    if through:
        sceneblob("export", tmp_path / "a.sblob", "-o", tmp_path / through)
        found = cast([tmp_path / through], seam_rays())
    np.testing.assert_allclose(found, 20, atol=1e-4)


@pytest.mark.parametrize("through", ["b.obj", "b.glb"])
def test_one_wide_mesh_survives_export(sceneblob, cast, tmp_path, through):
    walls = [(100000.1, 2000000.1), (900000.7, 5334000.2)]
    (tmp_path / "walls.obj").write_text("".join(
        f"v {x} {y} 0\nv {x + 9:.1f} {y} 0\nv {x} {y} 9\nf -3 -2 -1\n" for x, y in walls))
    rays = [[x + 1, y - 10.2, 1, 0, 1, 0] for x, y in walls]
    np.testing.assert_allclose(cast([tmp_path / "walls.obj"], rays), 10.2, atol=1e-4)
    sceneblob("export", tmp_path / "a.sblob", "-o", tmp_path / through)
    np.testing.assert_allclose(cast([tmp_path / through], rays), 10.2, atol=1e-4)


def test_cesium_rtc_moves_the_scene(cast):
    centre = np.array([4000000.5, 1000000.25, 4800000])
    found = cast([CASES / "cesium-rtc.gltf"], [[*(centre + [5, -2.1, 5]), 0, 1, 0]])
    np.testing.assert_allclose(found, 2.1, atol=1e-4)


def test_a_file_of_version_1_0_is_as_precise_as_its_numbers(tmp_path):
    """Its BVH has a wall at y = 100000 + 0.123 baked as 100000.125."""
    rays = np.array([[1, 99990, 1, 0, 1, 0], [1, -10.2, 1, 0, 1, 0]])
    found = trace(CASES / "baked-1.0.sblob", rays, tmp_path)["t"]
    np.testing.assert_allclose(found, [10.123, 10.323], atol=1e-4)


def test_a_reader_that_would_round_map_coordinates_refuses(sceneblob, tmp_path):
    def convert(y, status):
        (tmp_path / "a.raw").write_text(f"0 {y} 0 10 {y} 0 0 {y} 10\n")
        return sceneblob("convert", tmp_path / "a.raw", "-o", tmp_path / "a.sblob", status=status)
    if "assimp" in convert(53340.2, None).stderr:
        pytest.skip("this build has no assimp")
    assert "rounds them by up to 0.25" in convert(5334000.2, 1).stderr


def test_a_view_far_from_the_origin_is_rendered_as_one_near_it(sceneblob, tmp_path):
    def render(origin):
        sceneblob("convert", CASES / "dem.obj", "-o", tmp_path / "a.sblob", "--origin", origin)
        sceneblob("render", tmp_path / "a.sblob", "-o", tmp_path / "a.png", "--size", "32x32",
                  "--samples", "4", "--eye", "691003,5333990.2,520",
                  "--target", "691003,5334003,503")
        return np.asarray(Image.open(tmp_path / "a.png"), float)
    near, far = render("691000,5334000,500"), render("0,0,0")
    assert near.std() > 10 and np.abs(near - far).mean() < 0.5


def test_a_stored_camera_far_from_the_origin_sees_as_one_near_it(sceneblob, tmp_path):
    def render(place):
        (tmp_path / "a.pbrt").write_text(
            f"LookAt {place} {place} 4  {place} {place} 0  0 1 0\n"
            'Camera "perspective" "float fov" 40\nWorldBegin\n'
            f'AttributeBegin Translate {-place} {-place} -9 Shape "sphere" AttributeEnd\n'
            f'Translate {place} {place} 0 Shape "sphere"\n'
            'Translate 0 0 -1 Shape "disk" "float radius" 3\n')
        sceneblob("convert", tmp_path / "a.pbrt", "-o", tmp_path / "a.sblob")
        sceneblob("render", tmp_path / "a.sblob", "-o", tmp_path / "a.png", "--size", "32x32",
                  "--samples", "4")
        return np.asarray(Image.open(tmp_path / "a.png"), float)
    near, far = render(2**12), render(2**22)
    assert near.std() > 10 and np.abs(near - far).mean() < 0.1
