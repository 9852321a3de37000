"""sceneblob render, against radiances that are known in closed form."""

import json
import struct

import numpy as np
import pytest
from PIL import Image

import shading_reference as ref
from conftest import BUILD, run
from device_scene import CAMERA, LIGHT, NONE, Builder, filled
from shading_reference import affine, unit

DOUBLE_SIDED, SOLID, UNLIT = 1, 2, 4
POINT, ENVIRONMENT = 0, 3
MATTE = dict(metallic=0, ior=1, flags=DOUBLE_SIDED)


def sphere(side=32):
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, side + 1), np.linspace(0, np.pi, side + 1))
    points = np.stack([np.sin(tilt) * np.cos(turn), np.cos(tilt), np.sin(tilt) * np.sin(turn)], -1)
    points = points.round(9).reshape(-1, 3)
    corners = np.arange(len(points)).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    triangles = corners + (0, 1, side + 2, 0, side + 2, side + 1)
    return dict(positions=points, normals=points, triangles=triangles.reshape(-1, 3))


def square(z=0, radius=1):
    return dict(positions=[(x * radius, y * radius, z) for y in (-1, 1) for x in (-1, 1)],
                triangles=[(0, 1, 3), (0, 3, 2)])


def make_scene(parts, lights=(), cameras=(), lens=None):
    """Each part is a mesh, the fields of its material or None, and a transform or None."""
    scene = Builder()
    root = scene.list(*(
        dict(target=scene.mesh(**mesh), material=scene.material(**fields) if fields else NONE,
             transform=np.eye(4) if transform is None else transform)
        for mesh, fields, transform in parts))
    for kind, intensity, position in lights:
        light = filled(LIGHT, kind=kind, colour=1, intensity=intensity, image=NONE)
        scene.fixture("light", root, light, affine(translation=position))
    for position in cameras:
        scene.fixture("camera", root, filled(CAMERA, height=0.5, aspect_ratio=2),
                      affine(translation=position), lens)
    return scene.finish(root)


@pytest.fixture
def render(sceneblob, tmp_path):
    """Gives the picture's bytes, and the report."""
    def draw(scene, *options, size="48x36"):
        path = scene.save(tmp_path / "scene.sblob")
        result = sceneblob("render", path, "-o", tmp_path / "out.png", "--size", size, "--json",
                           *options)
        return np.asarray(Image.open(tmp_path / "out.png")), json.loads(result.stdout)
    return draw


@pytest.fixture
def radiance(render):
    def draw(scene, *options, samples=64, **more):
        picture, _ = render(scene, "--exposure", 0, "--samples", samples, "--bounces", 256,
                            "--lighting", "scene", "--no-denoise", *options, **more)
        return ref.decode(ref.SRGB, picture)
    return draw


def read_pfm(data):
    kind, size, scale, floats = data.split(b"\n", 3)
    assert (kind, scale) == (b"PF", b"-1.0")
    return np.frombuffer(floats, "<f4").reshape(*map(int, size.split()[::-1]), 3)[::-1]


def read_exr(data):
    """Of uncompressed scan lines, by OpenEXR's "File Layout"."""
    assert data[:8] == b"v/1\1\2\0\0\0"
    header, rest = {}, data[8:]
    while rest[0]:
        name, _, rest = rest.split(b"\0", 2)
        end = 4 + struct.unpack_from("<i", rest)[0]
        header[name], rest = rest[4:end], rest[end:]
    assert header[b"channels"][::18] == b"BGR\0" and header[b"compression"] == b"\0"
    width, height = np.frombuffer(header[b"dataWindow"], "<i4")[2:] + 1
    lines = [np.frombuffer(data, "<f4", 3 * width, int(offset) + 8)
             for offset in np.frombuffer(rest, "<u8", height, 1)]
    return np.reshape(lines, (height, 3, width)).transpose(0, 2, 1)[..., ::-1]


@pytest.fixture
def floats(sceneblob, tmp_path):
    def draw(scene, *options, size="48x36", name="out.pfm"):
        sceneblob("render", scene.save(tmp_path / "scene.sblob"), "-o", tmp_path / name,
                  "--size", size,
                  *options)
        return (read_pfm if name == "out.pfm" else read_exr)((tmp_path / name).read_bytes())
    return draw


def test_white_furnace(radiance):
    materials = [dict(roughness=roughness, **kind) for roughness in (0, 0.5, 1) for kind in (
        dict(metallic=0), dict(metallic=1), dict(metallic=0.5, transmission=0.5),
        dict(metallic=0, transmission=1, flags=SOLID),
        dict(alpha_mode=ref.BLEND, base_colour=(1, 1, 1, 0.5)))]
    parts = [(sphere(), fields, affine(translation=(i % 5 * 2 - 4, 2 - i // 5 * 2, 0)))
             for i, fields in enumerate(materials)]
    picture = radiance(make_scene(parts, [(ENVIRONMENT, 0.3, (0, 0, 0))]), "--eye", "0,0,100",
                       "--fov", np.degrees(0.06), size="50x30", samples=128)
    cells = picture.reshape(3, 10, 5, 10, 3).mean((1, 3, 4))
    assert cells == pytest.approx(np.full((3, 5), 0.3), rel=0.012)


def test_a_glowing_enclosure_sums_its_bounces(radiance):
    walls = dict(MATTE, base_colour=(0.25, 0.5, 0.75, 1), emission=(0.1, 0.1, 0.1))
    picture = radiance(make_scene([(sphere(8), walls, None)]), "--eye", "0,0,0.3", samples=32)
    assert picture.mean((0, 1)) == pytest.approx(0.1 / np.array([0.75, 0.5, 0.25]), rel=0.02)


@pytest.mark.parametrize("pane, passed", [
    (None, 1), (dict(MATTE), 0), (dict(MATTE, transmission=1), 1),
    (dict(MATTE, alpha_mode=ref.BLEND, base_colour=(0, 0, 0, 0.25)), 0.75)])
def test_a_point_light_shines_through_a_pane(radiance, pane, passed):
    parts = [(square(radius=5), dict(MATTE, base_colour=(0.5, 0.5, 0.5, 1)), None)]
    parts += [(square(1.5, 9), pane, None)] if pane else []
    picture = radiance(make_scene(parts, [(POINT, 8, (0, 0, 2))]), "--eye", "0,0,1",
                       "--target", "0,0,0", "--fov", 1, samples=16)
    assert picture.mean() == pytest.approx(passed * 0.5 / np.pi * 8 / 2 ** 2, rel=0.02)


def test_lights_of_all_kinds_add_up(floats):
    """A black lamp at a height of 1 covers 0.5541 of the floor's view, and the sky has the rest."""
    lamp = dict(MATTE, base_colour=(0, 0, 0, 1), emission=(2, 0, 0))
    scene = make_scene([(square(radius=5), dict(MATTE, base_colour=(0.5, 0.5, 0.5, 1)), None),
                        (square(1), lamp, None)],
                       [(POINT, 0.25, (0, 0, 0.5)), (ENVIRONMENT, 1, (0, 0, 0))])
    picture = floats(scene, "--eye", "0,0,0.9", "--target", "0,0,0", "--fov", 1, "--samples", 32)
    expected = 0.5 * (1 / np.pi + 1 - 0.5541 + 0.5541 * np.array([2, 0, 0]))
    assert picture.mean((0, 1)) == pytest.approx(expected, rel=0.01)


def test_a_solid_absorbs_by_its_thickness_and_disperses_without_tint(floats):
    parameters = dict(attenuation_colour=(1, 0.5, 0.1), attenuation_distance=4, specular=0,
                      dispersion=1)
    scene = make_scene([(sphere(), dict(metallic=0, roughness=0, transmission=1, flags=SOLID,
                                        parameters=parameters), None)],
                       [(ENVIRONMENT, 1, (0, 0, 0))])
    picture = floats(scene, "--eye", "0,0,9", "--fov", 0.1, "--samples", 16)
    assert picture.mean((0, 1)) == pytest.approx(np.sqrt([1, 0.5, 0.1]), rel=0.01)


def test_an_open_solid_absorbs_by_its_stated_thickness(floats):
    parameters = dict(attenuation_colour=(1, 0.5, 0), attenuation_distance=1, thickness=2,
                      specular=0)
    glass = dict(metallic=0, roughness=0, transmission=1, flags=SOLID, parameters=parameters)
    picture = floats(make_scene([(square(), glass, None)], [(ENVIRONMENT, 1, (0, 0, 0))]),
                     "--eye", "0,0,1")
    assert picture.mean((0, 1)) == pytest.approx([1, 0.25, 0], abs=0.001)


def test_an_unlit_surface_shows_its_vertex_colours(floats, render):
    unlit = dict(flags=UNLIT, base_colour=(0, 0, 0, 1), metallic=0, emission=(0.5, 1, 1))
    scene = make_scene([(dict(square(), colours=[(1, 0.25, 0, 1)] * 4), unlit, None)])
    for mode in ("path", "colour"):
        picture = floats(scene, "--eye", "0,0,1", "--mode", mode)
        assert picture == pytest.approx(np.broadcast_to((0.5, 0.25, 0), picture.shape), abs=1e-5)
    assert (render(scene, "--eye", "0,0,1")[0] == (188, 137, 0)).all()


def test_a_lens_blurs_what_is_out_of_focus_and_a_window_shifts_the_picture(floats):
    def middle_row(**lens):
        scene = make_scene([(square(), None, None)], cameras=[(0, 0, 10)], lens=lens)
        return floats(scene, "--mode", "colour", "--samples", 64, size="64x32")[16, :, 0] / 0.8

    def blurred(row):
        return np.sum((row > 0.02) & (row < 0.98))
    sharp = middle_row()
    assert blurred(middle_row(lens_radius=0.5, focus_distance=10)) == blurred(sharp) == 2
    # At twice the focus distance, each edge is as wide as the lens: 6.3 pixels.
    assert 10 <= blurred(middle_row(lens_radius=0.5, focus_distance=5)) <= 14
    assert middle_row(shift=(0.25, 0)) == pytest.approx(np.roll(sharp, -8), abs=0.03)


def test_float_files_hold_depth_and_normals(floats):
    turn = np.array([[np.cos(0.5), 0, np.sin(0.5)], [0, 1, 0], [-np.sin(0.5), 0, np.cos(0.5)]])
    scene = make_scene([(square(), None, affine(turn, (1, 1, 0)))])
    view = ("--eye", "0.5,0.5,7", "--target", "0.5,0.5,0")
    depth = floats(scene, *view, "--mode", "depth", size="31x21")
    assert depth[10, 15] == pytest.approx([7 - 0.5 * np.tan(0.5)] * 3, rel=1e-6)
    assert np.isfinite(depth[6, 15, 0]) and np.isinf(depth[14, 15, 0])
    normals = floats(scene, *view, "--mode", "normals", size="31x21")
    assert normals[10, 15] == pytest.approx([np.sin(0.5), 0, np.cos(0.5)], abs=1e-6)
    assert np.array_equal(floats(scene, *view, "--mode", "normals", size="31x21",
                                 name="a.EXR"), normals)


def glass_ball_over_a_floor():
    return make_scene([(square(-1, 30), None, None),
                       (sphere(), dict(metallic=0, roughness=0, transmission=1, flags=SOLID),
                        None)])


def test_each_run_gives_the_same_bits(floats):
    """The picture takes several waves on a small CPU, and samples past one wave's on any device."""
    scene = glass_ball_over_a_floor()
    first, second = (floats(scene, "--eye", "0,0,4", "--samples", 70) for _ in range(2))
    assert np.array_equal(first, second)


def test_glass_is_not_left_speckled(render):
    def specks(*options):
        picture = render(glass_ball_over_a_floor(), "--eye", "0,0,4", "--fov", 15, "--samples", 8,
                         *options)[0][..., 1].astype(float)
        return np.percentile(abs(np.diff(picture, 2)), 95)
    assert specks() < 4 and specks("--no-denoise") > 15


def test_denoising_comes_closer_to_the_clean_picture(render):
    scene = make_scene([(square(radius=9), None, None), (sphere(), None, None)])
    clean, grainy, smooth = (render(scene, "--eye", "0,0,4", *options)[0].astype(float)
                             for options in (["--samples", 128], ["--samples", 2, "--no-denoise"],
                                             ["--samples", 2]))
    assert abs(smooth - clean).mean() < 0.6 * abs(grainy - clean).mean()
    assert smooth.mean() == pytest.approx(clean.mean(), rel=0.02)


def test_the_library_gives_the_commands_pixels(render, tmp_path, monkeypatch):
    monkeypatch.delenv("SCENEBLOB_DEVICE", raising=False)
    picture, _ = render(make_scene([(square(radius=9), None, None), (sphere(), None, None)]),
                        size=48)
    outputs = [tmp_path / "a.raw", tmp_path / "b.raw"]
    assert run(BUILD / "tests/programs/use_output_calls", tmp_path / "scene.sblob",
               *outputs).stderr == ""
    assert [path.read_bytes() for path in outputs] == [picture.tobytes()] * 2


def test_options_that_a_mode_has_no_use_for_change_nothing(render):
    scene = make_scene([(sphere(), None, None)])
    assert np.array_equal(render(scene, "--mode", "depth")[0], render(
        scene, "--mode", "depth", "--samples", 9, "--bounces", 2, "--exposure", 1, "--no-denoise",
        "--lighting", "studio")[0])


def test_normals_depth_and_instances(render):
    scene = make_scene([(square(), None, affine(np.diag([-1, 1, 1]), (-1, 0, 0))),
                        (square(-3), None, affine(translation=(1, 0, 0)))], cameras=[(0, 0, 9)])
    pictures = {mode: render(scene, "--mode", mode, size=48)[0].astype(int)
                for mode in ("normals", "colour", "depth", "instances", "cost")}
    near, far, nothing = (12, 20), (12, 27), (0, 0)
    assert pictures["normals"].shape == (24, 48, 3)
    assert list(pictures["normals"][near]) == list(pictures["normals"][far]) == [128, 128, 255]
    assert list(pictures["colour"][near]) == [231] * 3
    assert pictures["depth"][near][0] > pictures["depth"][far][0] > pictures["depth"][nothing][0]
    assert len(np.unique(pictures["instances"].reshape(-1, 3), axis=0)) == 3
    assert pictures["cost"][near].sum() > pictures["cost"][nothing].sum()


def test_the_camera_sees_the_front_of_twin_faces(render):
    back = dict(square(), triangles=[(0, 3, 1), (0, 2, 3)])
    scene = make_scene([(back, dict(base_colour=(1, 0, 0, 1)), None),
                        (square(), dict(base_colour=(0, 1, 0, 1)), None)])
    for eye, colour in (("0.1,0.2,1", (0, 255, 0)), ("0.1,0.2,-1", (255, 0, 0))):
        assert (render(scene, "--mode", "colour", "--eye", eye)[0] == colour).all()


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-7, 0), (1e9, 0), (1, 5e6)])
def test_framing_and_exposure_suit_any_scale(render, scale, offset):
    scene = make_scene([(sphere(), None, affine(np.eye(3) * scale, (offset, 0, 0)))],
                       [(POINT, 1, np.array([1, 2, 5]) * scale + (offset, 0, 0))])
    covered = render(scene, "--mode", "instances")[0].any(2)
    assert covered.mean() > 0.15 and covered.sum() == covered[1:-1, 1:-1].sum()
    assert 90 < np.median(render(scene)[0][covered]) < 220


def test_a_closed_room_is_seen_and_lit_from_within(render):
    rng = np.random.default_rng(1)
    furniture = [(sphere(6), None, affine(np.eye(3) * 0.1, 0.5 * unit(rng.normal(size=3))))
                 for _ in range(30)]
    scene = make_scene([(sphere(4), None, affine(np.eye(3) * 2)), *furniture])
    assert len(np.unique(render(scene, "--mode", "instances")[0].reshape(-1, 3), axis=0)) > 10
    assert 90 < np.median(render(scene)[0]) < 240


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_camera_stays_out_of_solids(render, mirror):
    """Three balls on a floor, whichever way their triangles face."""
    ball = sphere(24)
    ball = dict(positions=ball["positions"], triangles=ball["triangles"][:, ::mirror])
    scene = make_scene([(square(-1, 6), None, None),
                        *((ball, None, affine(translation=(x, 0, 0))) for x in (-2.5, 0, 2.5))])
    picture = render(scene, "--mode", "instances", "--up", "0,0,1")[0]
    assert len(np.unique(picture[picture.any(2)], axis=0)) == 4


def test_the_wavefront_sample_finds_the_albedo(tmp_path):
    parts = [(square(), dict(MATTE, base_colour=(0.2, 0.4, 0.6, 1)), None),
             (square(1), dict(MATTE, transmission=1, roughness=0, ior=1),
              affine(np.diag([0.5, 1, 1])))]
    lines = run(BUILD / "samples/wavefront", make_scene(parts).save(tmp_path / "a.sblob")).stdout
    assert lines.splitlines()[:2] == ["bounce 0: 65536 rays", "bounce 1: 65536 rays"]
    assert lines.splitlines()[-1] == "escaped: 0.20 0.40 0.60"


def test_a_model_on_a_vast_plane_is_framed(render):
    scene = make_scene([(sphere(), None, None), (square(-1, 1000), None, None)])
    picture = render(scene, "--mode", "instances", "--up", "0,0,1")[0]
    assert 0.1 < (picture == picture[18, 24]).all(2).mean() < 0.7


def test_a_camera_that_sees_nothing_is_passed_over_unless_named(render):
    scene = make_scene([(square(), None, None)], cameras=[(0, 0, -5)])
    assert render(scene, "--mode", "instances")[0].any()
    assert not render(scene, "--mode", "instances", "--camera", 0)[0].any()


def test_an_empty_scene_shows_the_sky(render):
    picture, report = render(make_scene([]), "--samples", 3)
    assert picture.min() > 90 and report["lighting"] == "studio"
    assert report["rays"] == 48 * 36 * 3 and report["mrays_per_second"] > 0


@pytest.mark.parametrize("options, status, message", [
    (["--size", "0x9"], 2, "--size"), (["--size", "9x"], 2, "--size"), (["--fov", 180], 2, "--fov"),
    (["--up", "0,0,0"], 2, "--up"), (["--eye", "1,1,1", "--target", "1,1,1"], 2, "must differ"),
    (["-o", "scene.gltf"], 2, ".png"), (["--device", "toaster"], 2, "toaster"),
    (["--scene", "attic"], 1, "no scene 'attic'"), (["--camera", 0], 1, "no camera '0'")])
def test_a_refused_run_keeps_the_old_picture(sceneblob, tmp_path, options, status, message):
    output = tmp_path / "out.png"
    output.write_bytes(b"old")
    path = make_scene([]).save(tmp_path / "scene.sblob")
    assert message in sceneblob("render", path, "-o", output, *options, status=status).stderr
    assert output.read_bytes() == b"old"
