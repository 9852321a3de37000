"""The trace and devices commands, and the samples that trace from their own kernels."""

import json
import os
import sys

import numpy as np
import pytest

from conftest import BUILD, ROOT, run

NONE = 0xFFFFFFFF
LOW, HIGH = np.array([-1.0, -2, -3]), np.array([4.0, 5, 6])
FACES = ((1, 3, 4, 2), (5, 6, 8, 7), (1, 2, 6, 5), (3, 7, 8, 4), (1, 5, 7, 3), (2, 4, 8, 6))


def convert_box(sceneblob, folder, shift):
    corners = [np.where([i & 1, i & 2, i & 4], HIGH, LOW) + shift for i in range(8)]
    lines = ["v %.4f %.4f %.4f" % tuple(c) for c in corners] + ["f %d %d %d %d" % f for f in FACES]
    (folder / "box.obj").write_text("\n".join(lines))
    sceneblob("convert", folder / "box.obj", "-o", folder / "box.sblob")
    return folder / "box.sblob"


@pytest.fixture(scope="module")
def box(sceneblob, tmp_path_factory):
    return convert_box(sceneblob, tmp_path_factory.mktemp("box"), 0)


@pytest.fixture
def trace(sceneblob, tmp_path):
    """Gives the results, or for a failure the message."""
    def call(scene, rays, *options, status=0, **more):
        np.save(tmp_path / "rays.npy", rays)
        result = sceneblob("trace", scene, tmp_path / "rays.npy", "-o", tmp_path / "hits.npy",
                           *options, status=status, **more)
        return result.stderr if status else np.load(tmp_path / "hits.npy")
    return call


def rays_from_inside(count):
    """Rows of origin and direction, and the distance at which each leaves the box."""
    rng = np.random.default_rng(1)
    origins, directions = rng.uniform(LOW, HIGH, (count, 3)), rng.normal(size=(count, 3))
    exits = (np.where(directions > 0, HIGH, LOW) - origins) / directions
    return np.hstack([origins, directions]), exits.min(1)


def with_interval(rays, tmin, tmax):
    return np.insert(np.insert(rays, 6, tmax, 1), 3, tmin, 1)


@pytest.mark.parametrize("pinned_at_zero", [False, True])
def test_float32_map_coordinates_keep_float64_rays_exact(sceneblob, trace, tmp_path,
                                                         pinned_at_zero):
    shift = np.array([500000.0, 5400000, 100])
    scene = convert_box(sceneblob, tmp_path, shift)
    if pinned_at_zero:  # As version 1.0 stored it.
        sceneblob("convert", scene, "-o", scene, "--origin", "0,0,0")
    assert any(json.loads(sceneblob("dump", scene, "--json").stdout)["origin"]) != pinned_at_zero
    rays, exits = rays_from_inside(300)
    hits = trace(scene, rays + [*shift, 0, 0, 0], "--fields", "face")
    np.testing.assert_allclose(hits["t"], exits, 1e-4, 1e-4)
    assert np.all(hits["placement"] == 0) and np.all(hits["face"] == hits["triangle"] // 2)


def test_hits_and_misses_are_records(trace, box):
    rays, exits = rays_from_inside(300)
    reach = np.arange(300) % 2 == 0
    rays = with_interval(rays, 0, exits * np.where(reach, 1.1, 0.9)).astype("<f4")
    hits = trace(box, rays)
    assert hits.dtype == np.dtype([("t", "<f4"), ("u", "<f4"), ("v", "<f4"), ("triangle", "<u4"),
                                   ("placement", "<u4")])
    np.testing.assert_allclose(hits["t"], np.where(reach, exits, np.inf), 1e-5, 1e-5)
    assert (hits["placement"] == np.where(reach, 0, NONE)).all()
    assert set(hits["triangle"]) == {*range(12), NONE}
    occluded = trace(box, rays, "--any", "--leaf-cache", "off")
    assert occluded.dtype == bool and (occluded == reach).all()


def test_rays_may_be_saved_in_any_order_and_keep_their_shape(trace, box):
    rays, exits = rays_from_inside(12)
    hits = trace(box, np.asfortranarray(rays.reshape(3, 4, 6).astype(">f8")))
    np.testing.assert_allclose(hits["t"], exits.reshape(3, 4), 1e-5, 1e-5)
    assert trace(box, np.zeros((0, 8), "<f4")).shape == (0,)


def test_map_coordinates_are_right_to_a_fraction_of_a_millimetre(sceneblob, trace, tmp_path):
    site = np.array([512345.678, 5412345.678, 321.5])
    rays, exits = rays_from_inside(100)
    rays[:, :3] += site
    hits = trace(convert_box(sceneblob, tmp_path, site), rays)
    np.testing.assert_allclose(hits["t"], exits, 0, 2e-5)


def test_mask_and_scene_choose_what_is_seen(sceneblob, trace, box, tmp_path):
    rays, _ = rays_from_inside(4)
    assert not trace(box, rays, "--any", "--mask", "0").any()
    assert trace(box, rays, "--any", "--mask", "0x80000000").all()

    sceneblob("export", box, "-o", tmp_path / "box.glb")
    glb = (tmp_path / "box.glb").read_bytes()
    json_end = 20 + int.from_bytes(glb[12:16], "little")
    document = json.loads(glb[20:json_end])
    document["scenes"].append({"nodes": []})
    document["scene"], document["buffers"][0]["uri"] = 1, "box.bin"
    (tmp_path / "box.bin").write_bytes(glb[json_end + 8:])
    (tmp_path / "two.gltf").write_text(json.dumps(document))
    sceneblob("convert", tmp_path / "two.gltf", "-o", tmp_path / "two.sblob")
    assert not trace(tmp_path / "two.sblob", rays, "--any").any()
    assert trace(tmp_path / "two.sblob", rays, "--any", "--scene", "0").all()
    assert "no scene 2" in trace(tmp_path / "two.sblob", rays, "--scene", "2", status=1)


def test_repeat_reports_the_device_and_timings(sceneblob, box, tmp_path):
    np.save(tmp_path / "rays.npy", rays_from_inside(1000)[0])
    result = sceneblob("trace", box, tmp_path / "rays.npy", "--repeat", "3", "--json")
    report = json.loads(result.stdout)
    defaults = [d for d in json.loads(sceneblob("devices", "--json").stdout) if d["default"]]
    assert [report["device"]] == [device["name"] for device in defaults]
    assert report["load_seconds"] > 0 and report["mrays_per_second"] > 0
    assert f"{report['device']}  (default)" in sceneblob("devices").stdout


@pytest.mark.parametrize("rays, options, status, words", [
    (np.zeros((4, 7)), (), 1, "rays.npy: the shape is (4, 7)"),
    (np.zeros(7), (), 1, "(N, 8) or (N, 6)"),
    (np.zeros((4, 8), bool), (), 1, "a float or an integer"),
    (np.zeros((4, 8)), ("--mask", "-1"), 2, "--mask"),
    (np.zeros((4, 8)), ("--mask", "0x100000000"), 2, "--mask"),
    (np.zeros((4, 8)), ("--repeat", "0"), 2, "--repeat"),
    (np.zeros((4, 8)), ("--device", "fast"), 2, "cpu, gpu or a number"),
    (np.zeros((4, 8)), ("--device", "99"), 1, "no OpenCL device 99"),
])
def test_bad_input_is_named_and_spares_the_old_output(trace, box, tmp_path, rays, options, status,
                                                      words):
    (tmp_path / "hits.npy").write_text("old")
    assert words in trace(box, rays, *options, status=status)
    assert (tmp_path / "hits.npy").read_text() == "old"


def test_a_damaged_scene_is_not_traced(trace, box, tmp_path):
    damaged = bytearray(box.read_bytes())
    damaged[-100] ^= 1
    (tmp_path / "damaged.sblob").write_bytes(damaged)
    assert "checksum" in trace(tmp_path / "damaged.sblob", np.zeros((1, 8)), status=1)


def test_an_input_is_never_overwritten(sceneblob, box, tmp_path):
    np.save(tmp_path / "rays.npy", np.zeros((1, 8)))
    for output in (box, tmp_path / "rays.npy"):
        assert "overwrite" in sceneblob("trace", box, tmp_path / "rays.npy", "-o", output,
                                        status=1).stderr


def test_without_a_driver_the_message_says_what_to_install(sceneblob, trace, box, tmp_path):
    (tmp_path / "vendors").mkdir()
    bare = os.environ | {"OCL_ICD_VENDORS": f"{tmp_path}/vendors/"}
    bare.pop("OCL_ICD_FILENAMES", None)
    assert "pocl-opencl-icd" in sceneblob("devices", status=1, env=bare).stderr
    assert "pocl-opencl-icd" in trace(box, np.zeros((1, 8)), status=1, env=bare)
    sceneblob("validate", convert_box(lambda *a: sceneblob(*a, env=bare), tmp_path, 0), env=bare)


def test_the_depth_sample_is_short_and_draws_the_scene(sceneblob, tmp_path):
    assert len((ROOT / "samples/depth.c").read_text().splitlines()) < 80
    (tmp_path / "ramp.obj").write_text("v 0 0 1\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    sceneblob("convert", tmp_path / "ramp.obj", "-o", tmp_path / "ramp.sblob")
    picture = run(BUILD / "samples/depth", tmp_path / "ramp.sblob").stdout.splitlines()
    shades = "".join(shade * 8 for shade in "@#*+=-:.")
    assert picture == [shades[:2 * y + 1].ljust(64) for y in range(32)]
    assert "absent.sblob" in run(BUILD / "samples/depth", "absent.sblob", status=1).stderr


def test_the_python_sample_measures_the_box(box):
    pytest.importorskip("pyopencl")
    output = run(sys.executable, ROOT / "samples/trace_with_pyopencl.py", box,
                 BUILD / "libsceneblob.so").stdout
    assert output.split() == "+x 4 +y 5 +z 6 -x 1 -y 2 -z 3".split()
