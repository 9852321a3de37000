"""Loading, building, saving and moving through the package, and its typed tables."""

import gc
import gzip
import os
import sys
import warnings
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import sceneblob as sb
from conftest import need, run
from gltf_files import Gltf
from package_scenes import CUBE_FACES, CUBE_VERTICES, DOWN, cube, heights, yard

NOTHING = -np.inf
TRIANGLE = "v 0 0 {0}\nv 1 0 {0}\nv 0 1 {0}\nf 1 2 3\n"


def test_a_list_of_files(tmp_path):
    for height in (1, 2):
        (tmp_path / f"é{height}.obj").write_text(TRIANGLE.format(height))
    scene = sb.load(sorted(tmp_path.iterdir()), movable="é2", scale=2)
    assert heights(scene, [0.5]) == [4]
    top = scene.cast_rays([0.5, 0.3, 9], DOWN)
    assert scene.names("instances")[scene.path(top.placement)[0]] == "é2"
    scene.set_mask("é2", 0)
    assert heights(scene, [0.5]) == [2]


@pytest.mark.parametrize("name", ["a.sblob", "a.glb", "a.obj"])
def test_saving_and_loading(tmp_path, name):
    cube().save(tmp_path / name)
    assert heights(sb.load(tmp_path / name), [0.5, 2]) == [1, NOTHING]


def test_a_blob_is_opened_and_not_converted(tmp_path):
    cube().save(tmp_path / "a.sblob")
    scene = sb.load(str(tmp_path / "a.sblob"))
    assert scene.triangle_count == 12 and scene.bounds.tolist() == [[0, 0, 0], [1, 1, 1]]
    offset = (tmp_path / "a.sblob").read_bytes().index(scene.records("positions").tobytes())
    assert scene.records("positions").ctypes.data % 4096 == offset % 4096


def test_a_gzipped_blob(tmp_path):
    cube().save(tmp_path / "a.sblob")
    (tmp_path / "a.sblob.gz").write_bytes(gzip.compress((tmp_path / "a.sblob").read_bytes()))
    assert sb.load(tmp_path / "a.sblob.gz").triangle_count == 12


def test_textures_variants_and_extras(tmp_path):
    builder = sb.Builder()
    texture = builder.add_texture(np.uint8([[[255, 0, 0]]]))
    red = builder.add_material(clearcoat=0.5, textures=[texture])
    builder.add_mesh(CUBE_VERTICES, CUBE_FACES, material=red, uvs=CUBE_VERTICES[:, :2])
    scene = builder.finish()
    assert scene.records("materials")["textures"][0, 0] == 0
    assert scene.records("texels").tolist() == [0xFF0000FF]
    assert scene.records("material_parameters")["value"][0, 0] == 0.5

    scene.export(tmp_path / "a.glb")
    with pytest.raises(sb.Error, match="winter"):
        sb.load(tmp_path / "a.glb", variant="winter")
    (tmp_path / "a.gltf").write_text('{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], '
                                     '"nodes": [{"name": "a", "extras": {"mass": 3}}]}')
    with warnings.catch_warnings(record=True):
        noted = sb.load(tmp_path / "a.gltf")
    assert noted.extras("instances", noted.find("instances", "a")) == {"mass": 3}


def test_views_are_read_only_and_keep_their_scene():
    mesh = cube(colours=CUBE_VERTICES).meshes[0]
    gc.collect()
    assert_array_equal(mesh.positions + mesh.origin, CUBE_VERTICES)
    assert_array_equal(mesh.triangles, CUBE_FACES)
    assert mesh.colours[6].tolist() == [0, 1, 1, 1] and mesh.normals is None
    with pytest.raises(ValueError):
        mesh.positions.flags.writeable = True


def test_errors_and_warnings(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.glb"):
        sb.load(tmp_path / "absent.glb")
    path = tmp_path / "a.obj"
    path.write_text("mtllib gone.mtl\nusemtl red\n" + TRIANGLE.format(0))
    with pytest.warns(sb.SceneWarning, match="gone.mtl") as heard:
        sb.load(path)
    assert heard[0].filename == __file__
    with pytest.raises(sb.InvalidDataError, match="gone.mtl"):
        sb.load(path, strict=True)
    with pytest.raises(ValueError, match="none of: .*fast"):
        sb.load(path, quality="good")
    with pytest.raises(ValueError, match="saved as .sblob"):
        cube().save(tmp_path / "a.dae")
    for faces, words in ([[0, 1, 8]], "8"), ([[0, 1, -1]], "between 0"), ([[0, 1, 2, 3]], "shape"):
        with pytest.raises(ValueError, match=words):
            sb.Scene.from_arrays(CUBE_VERTICES, faces)


def test_a_missing_driver_says_what_to_install(tmp_path):
    script = "import sceneblob as s; s.Scene.from_arrays([[0, 0, 0]] * 3).contains([0, 0, 0])"
    hidden = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    message = run(sys.executable, "-c", script, env=hidden, status=1).stderr
    assert "DeviceError" in message and "pocl-opencl-icd" in message


def test_instances_materials_and_masks():
    scene = yard()
    hits = scene.cast_rays([[0.5, 0.3, 9], [11, 0.3, 9], [11, 0.3, 1]], DOWN)
    assert np.take(scene.names("instances"), hits.instance).tolist() == ["shed", "crate", "body"]
    assert np.take(scene.names("materials"), hits.material).tolist() == ["glass", "glass", "brick"]
    assert hits.user_id.tolist() == [sb.NONE, 7, sb.NONE]
    assert heights(scene, [0.5, 0.5, 11], mask=[1, 2, 2]) == [1, NOTHING, 4]


def test_composing(tmp_path):
    (tmp_path / "a.obj").write_text(TRIANGLE.format(1))
    builder = sb.Builder()
    builder.add_instance(builder.add_file(tmp_path / "a.obj"), [[0, 0, 1], [5, 0, 2]],
                         name=["near", "far"])
    builder.add_instance(builder.add_scene(yard()), [20, 0, 0])
    scene = builder.finish()
    assert heights(scene, [0.1, 5.1, 20.5, 31]) == [2, 3, 1, 4]
    assert scene.pose("far")[:3, 3].tolist() == [5, 0, 2]


def test_poses_are_in_the_world():
    scene = yard()
    scene.move("crate", [20, 0, 5])
    assert heights(scene, [11, 20.5, 21.5]) == [2, 6, NOTHING]
    scene.move("truck", np.c_[2 * np.eye(3), [30, 0, 0]])
    assert_allclose(scene.pose("crate"), [[1, 0, 0, 40], [0, 1, 0, 0], [0, 0, 1, 5], [0, 0, 0, 1]])
    scene.move(["crate", "truck"], [[50, 0, 1], [60, 0, 2]])
    assert heights(scene, [50.5, 60.5]) == [2, 3]
    scene.move("crate", [0, 0, 3], local=True)
    assert heights(scene, [50.5, 60.5]) == [NOTHING, 6]
    with pytest.raises(ValueError, match="shed"):
        scene.move("shed", [0, 0, 0])


def test_names_come_in_any_collection():
    scene = yard()
    crate = scene.find("instances", "crate")
    for names in np.array(["truck", "crate"], object), {"truck": 0, "crate": 0}, ("truck", crate):
        assert scene.pose(names)[:, :3, 3].tolist() == [[10, 0, 0], [10, 0, 2]]
    assert heights(scene, [0.5, 10.5], mask=~1) == [NOTHING, 4]


@pytest.mark.parametrize("call, words", [
    (lambda: sb.Builder(origin=[1, 2]), "three numbers"),
    (lambda: cube().render(4, eye=[1, 2]), "three numbers"),
    (lambda: cube().render(4, samples=-1), "samples must lie between"),
    (lambda: sb.Builder().finish(spare_instances=-1), "spare_instances must lie between")])
def test_what_a_struct_would_pad_or_wrap_is_refused(call, words):
    with pytest.raises(sb.ArgumentError, match=words):
        call()


def test_names_and_poses_in_shared_groups():
    builder = sb.Builder()
    mesh = builder.add_mesh(CUBE_VERTICES, CUBE_FACES)
    axle, cart = builder.add_group(), builder.add_group()
    builder.add_instance(mesh, name="wheel", parent=axle, movable=True)
    builder.add_instance(axle, [[0, 0, 0], [2, 0, 0]], name="axle", parent=cart)
    builder.add_instance(mesh, [0, 0, 1], name="cart", parent=cart, movable=True)
    quarter_turn = [[0, -1, 0, 10], [1, 0, 0, 0], [0, 0, 1, 0]]
    builder.add_instance(cart, quarter_turn, name="cart", movable=True)
    scene = builder.finish()
    inner = scene.names("instances").index("cart")
    assert_array_equal(scene.pose("cart")[:3], quarter_turn)
    assert_array_equal(scene.pose(inner)[:3, 3], [10, 0, 1])
    scene.move(inner, [20, 0, 3])
    assert heights(scene, [20.5]) == [4]
    copy = scene.add_instances(inner, [30, 0, 0])[0]
    scene.move(scene.add_instances(copy, [40, 0, 0]), [50, 0, 5])
    assert heights(scene, [30.5, 40.5, 50.5]) == [1, NOTHING, 6]
    scene.move("cart", np.zeros((3, 4)))
    for name, words in (("wheel", "several places"), ("axle", "several instances"),
                        ("horse", "no instance"), (inner, "singular"), (9999, "no instance")):
        with pytest.raises(sb.ArgumentError, match=words):
            scene.move(name, [0, 0, 0])


def test_cameras_and_lights():
    builder = sb.Builder()
    builder.add_mesh([[-9, -9, 0], [9, -9, 0], [0, 9, 0]],
                     material=builder.add_material(metallic=0, specular=0))
    builder.add_camera([0, 0, 3], fov_degrees=1, name="above")
    builder.add_light("point", [0, 0, 2], intensity=4 * np.pi, colour=(1, 0.5, 0))
    pixels = builder.finish(up="z").render(2, 2, camera="above", samples=4, linear=True,
                                           denoise=False, exposure_stops=0)
    assert_allclose(pixels.mean((0, 1)), [1, 0.5, 0], atol=0.01)


def test_far_vertices_keep_their_precision():
    vertices = CUBE_VERTICES * 70000.123 + [500000.001, 4500000.002, 0]
    assert_allclose(sb.Scene.from_arrays(vertices, CUBE_FACES).meshes[0].vertices, vertices,
                    rtol=0, atol=1e-6)


def test_hits_keep_the_moment_of_their_query():
    scene = yard()
    hits = scene.cast_rays([11, 0.5, 9], DOWN)
    scene.move("truck", [50, 0, 0])
    scene.remove_instances("truck")
    assert_allclose(hits.position, [11, 0.5, 4])
    assert hits.user_id == 7


def test_changes_follow_a_copy(tmp_path):
    scene = yard()
    first, second = scene.add_instances("truck", [[20, 0, 0], [30, 0, 0]])
    scene.move([first, second], [[20, 0, 1], [30, 0, 2]])
    scene.remove_instances(first)
    other = scene.to(None)
    scene.set_mask("truck", 0)
    assert heights(scene, [11, 20.5, 30.5]) == [NOTHING, NOTHING, 4]
    assert heights(other, [11, 20.5, 30.5]) == [4, NOTHING, 4]
    scene.save(tmp_path / "a.sblob")
    assert heights(sb.load(tmp_path / "a.sblob"), [11, 20.5, 30.5]) == [NOTHING, NOTHING, 4]


def test_structured_tables(tmp_path):
    rows = np.zeros(3, [("id", ">i2"), ("name", "S5"), ("axes", "f8", (2, 3)), ("is_on", "?"),
                        ("paint", [("rgb", "u1", 3), ("gloss", "f2")], 2)])
    rows["id"], rows["name"], rows["axes"], rows["paint"]["gloss"] = [1, 2, 3], b"van", 0.5, 2
    scene = cube().with_table("a", [1.5]).with_table("cars", rows[::-1], offsets=[0, 1, 3])
    scene = scene.with_table("gain", np.float32(2)).with_table("a", np.arange(6).reshape(2, 3))
    scene.save(tmp_path / "a.sblob", compress=True)
    tables = sb.load(tmp_path / "a.sblob").tables
    assert {name: table.kind for name, table in tables.items()} == dict(
        cars="ragged", gain="single", a="free")
    assert_array_equal(tables["cars"].rows.astype(rows.dtype), rows[::-1])
    assert tables["cars"].runs["row_count"].tolist() == [1, 2]
    assert tables["a"].rows.tolist() == [[0, 1, 2], [3, 4, 5]] and tables["gain"].rows == [2]


def test_the_rows_of_hits():
    scene = yard().with_table("radio", {"glass": (0.5, 3)}, dtype=[("loss", "f4"), ("band", "i4")])
    scene = scene.with_table("heat", np.arange(12) + 100, "per-triangle")
    scene = scene.with_table("corner", CUBE_VERTICES, "per-vertex")
    scene = scene.with_table("mass", {"crate": 5}, "per-instance")
    hits = scene.cast_rays([[0.1, 0.1, 9], [10.2, 0.2, 9], [10.2, 0.2, 1], [50, 0, 0]], DOWN)
    assert hits.table("radio").tolist() == [(0.5, 3), (0.5, 3), (0, 0), (0, 0)]
    assert hits.table("heat").tolist() == [102, 102, 100, 0]
    assert hits.table("mass").tolist() == [0, 5, 0, 0]
    assert_array_equal(hits.table("corner")[[0, 3]], [CUBE_VERTICES[[4, 5, 6]], np.zeros((3, 3))])
    assert scene.cast_rays([0.1, 0.1, 9], DOWN, fields=["mesh", "triangle"]).table("heat") == 102
    origins = np.tile([[0.1, 0.1, 9], [50, 0, 0]], (20000, 1, 1))
    many = scene.cast_rays(origins, DOWN).table("corner")
    assert_array_equal(many, np.broadcast_to(hits.table("corner")[[0, 3]], (20000, 2, 3, 3)))
    with pytest.raises(ValueError, match="is free, so a hit has no row"):
        scene.with_table("list", [1, 2]).cast_rays([0, 0, 9], DOWN).table("list")
    with pytest.raises(ValueError, match="'steel'"):
        scene.with_table("radio", {"steel": 1})
    with pytest.raises(ValueError, match="calls for 12"):
        scene.with_table("heat", np.arange(11))


KERNEL = """
kernel void warm(global const float *xs, global float *out, float gain, SCB_SCENE_ARGS)
{
    size_t i = get_global_id(0);
    scb_hit hit;
    scb_ray ray = scb_make_ray((float3)(xs[i], 0.1f, 9), (float3)(0, 0, -1), 0, INFINITY);
    if (scb_intersect(SCB_SCENE, ray, &hit))
        out[i] = gain * heat_get(SCB_SCENE, heat_find(SCB_SCENE, &hit)).value;
}"""


@pytest.fixture(scope="module")
def warm_cube():
    return cube().with_table("heat", np.arange(12, dtype="f4"), "per-triangle")


def test_a_kernel(warm_cube):
    out = np.full((3, 2), -1, "f4")
    warm_cube.kernel(KERNEL)(3, np.float32([0.1, 0.95, 2]), out[:, 1], 10.0)
    assert out.tolist() == [[-1, 20], [-1, 30], [-1, -1]]
    for gain in 5, np.float64(5):
        warm_cube.kernel(KERNEL)(1, np.float32([0.1]), out[0], gain)
        assert out[0, 0] == 10
    with pytest.raises(TypeError, match="parameter 0 takes float32, not an array of float64"):
        warm_cube.kernel(KERNEL)(1, np.zeros(1), out, 1.0)
    with pytest.raises(sb.DeviceError, match="kernel:2:.*oops"):
        warm_cube.kernel("\nkernel void a(SCB_SCENE_ARGS) { oops; }")


def test_pyopencl(warm_cube):
    need(find_spec("pyopencl"), "pyopencl")
    import pyopencl as cl
    from pyopencl.array import to_device

    queue = cl.CommandQueue(cl.Context([warm_cube.batches.queue.device]))
    scene, rays = warm_cube.to(queue), np.zeros(2, sb.RAY)
    rays["origin"], rays["direction"], rays["tmax"] = [[0.1, 0.1, 3], [2, 0, 0]], DOWN, np.inf
    rays, points = to_device(queue, rays), to_device(queue, np.float32([[0.5, 0.4, 0.75, 9]]))
    assert scene.batches.cast_rays(rays).get()["t"].tolist() == [2, np.inf]
    assert scene.batches.occluded(rays).get().tolist() == [1, 0]
    assert scene.batches.closest_points(points).get()["hit"]["t"] == [0.25]
    assert scene.batches.contains(points).get() == [1]
    assert scene.batches.signed_distance(points).get() == [-0.25]
    out = to_device(queue, np.zeros(1, "f4"))
    scene.kernel(KERNEL, "warm")(1, to_device(queue, np.float32([0.1])), out, 2.0)
    assert out.get() == [4]
    with pytest.raises(ValueError, match="another OpenCL context"):
        warm_cube.batches.cast_rays(rays)


def test_pictures(tmp_path):
    scene = cube().with_table("<b>", [1])
    view = dict(eye=(0.5, 0.5, 4), target=(0.5, 0.5, 0))
    assert_allclose(scene.render(9, 7, mode="depth", linear=True, **view)[3, 4], 3, 1e-5)
    pixels = scene.render(9, 7, mode="normals", **view)
    sb.save_image(tmp_path / "a.png", pixels)
    assert pixels[3, 4].tolist() == [128, 128, 255]
    assert_array_equal(Image.open(tmp_path / "a.png"), pixels)
    page = scene._repr_html_()
    assert "data:image/png;base64,iVBOR" in page and "&lt;b&gt;" in page and "<td>12</td>" in page


def test_import_options_concern_only_their_own_file(tmp_path):
    names = "plain", "day", "night"
    gltf = Gltf(materials=[{"name": name} for name in names], extensions={
        "KHR_materials_variants": {"variants": [{"name": name} for name in names[1:]]}})
    mappings = [dict(material=i + 1, variants=[i]) for i in (0, 1)]
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[gltf.primitive(
        material=0, extensions={"KHR_materials_variants": {"mappings": mappings}})]))
    path = gltf.save(tmp_path / "a.glb")
    builder = sb.Builder()
    for options in {}, dict(variant="day"), dict(variant="night", deformable="*"):
        builder.add_instance(builder.add_file(path, **options))
    scene = builder.finish()
    meshes = scene.records("meshes")
    assert scene.records("groups")["material"][meshes["first_group"]].tolist() == [0, 3 + 1, 6 + 2]
    assert len(scene.records("variants")) == len(scene.records("replacements")) == 2
    assert meshes["flags"].tolist() == [0, 0, 1]
