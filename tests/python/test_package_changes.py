"""Deforming, editing and saving through the package, the command's flag, and the cloth sample."""

import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sceneblob as sb
from conftest import BUILD, need, run
from package_scenes import CUBE_FACES, CUBE_VERTICES, DOWN, cube, heights

NOTHING = -np.inf
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0.0]])
HALVES = [[0, 1, 2], [0, 2, 3]]


def test_queries_and_shading_see_a_deformation():
    scene = cube(deformable=True)
    earlier = scene.cast_rays([0.5, 0.3, 9], DOWN)
    assert not scene.contains([0.5, 0.5, 2])
    scene.deform(0, CUBE_VERTICES * [1, 1, 3], normals=np.tile([0.6, 0, 0.8], (8, 1)))
    hit = scene.cast_rays([0.5, 0.3, 9], DOWN)
    assert_allclose([earlier.position[2], hit.position[2], *hit.shading_normal],
                    [1, 3, 0.6, 0, 0.8])
    assert_allclose(scene.signed_distance([[0.5, 0.5, 2], [0.5, 0.5, 5]]), [-0.5, 2])
    assert scene.all_hits([0.5, 0.5, 9], DOWN).t.tolist() == [6, 9]
    scene.deform(0, CUBE_VERTICES)
    assert_allclose(scene.cast_rays([0.5, 0.3, 9], DOWN).shading_normal, [0, 0, 1])
    with pytest.raises(sb.ArgumentError, match="8 vertices, not 4"):
        scene.deform(0, SQUARE)


def test_several_meshes_deform_in_one_call():
    builder = sb.Builder()
    for name in "ab":
        builder.add_mesh(CUBE_VERTICES, CUBE_FACES, name=name, deformable=True)
    scene = builder.finish()
    scene.deform(["b", 0], [CUBE_VERTICES + [2, 0, 1], CUBE_VERTICES + [4, 0, 2]])
    for either in scene, scene.to(None):
        assert heights(either, [0.5, 2.5, 4.5]) == [NOTHING, 2, 3]
        assert either.cast_rays([2.5, 0.3, 9], DOWN).mesh == 1


def test_a_far_mesh_deforms_about_its_origin(tmp_path):
    place = np.array([500000.123, 4500000.456, 0])
    builder = sb.Builder()
    builder.add_mesh(CUBE_VERTICES + place, CUBE_FACES, deformable=True)
    builder.add_mesh(CUBE_VERTICES / 3 + place + [70000, 0, 0], CUBE_FACES)
    scene = builder.finish()
    scene.deform(0, CUBE_VERTICES + place + [0.001, 0, 0])
    origins = place + [[-1, 0.1, 0.2], [69999, 0.1, 0.2]]
    for either in (scene, scene.snapshot()):
        hits = either.cast_rays(origins, [1, 0, 0])
        assert_allclose(hits.t, [1.001, 1], atol=1e-5)
        assert_allclose(hits.position[:, 0] - origins[:, 0], [1.001, 1], atol=1e-5)


def test_new_geometry_is_saved_and_pickled(sceneblob, tmp_path):
    builder = sb.Builder()
    red = builder.add_material("red")
    for x, deformable in ((0, True), (2, False)):
        builder.add_instance(builder.add_mesh(CUBE_VERTICES, CUBE_FACES, material=red,
                                              deformable=deformable), [x, 0, 0])
    scene = builder.finish()
    scene.replace_mesh(0, np.r_[CUBE_VERTICES, CUBE_VERTICES + [0, 0, 4]],
                       np.r_[CUBE_FACES, CUBE_FACES + 8])
    added = scene.add_mesh(SQUARE, HALVES)
    scene.place_mesh(added, [[10, 0, 2], [20, 0, 3]], user_id=[5, 6])
    scene.deform(added, SQUARE + [0, 0, 1])
    scene.save(tmp_path / "a.sblob")
    sceneblob("validate", tmp_path / "a.sblob")
    saved = sb.load(tmp_path / "a.sblob")
    assert saved.triangle_count == 24 + 12 + 4 and len(saved.records("positions")) == 16 + 8 + 4
    for each in (scene, saved, pickle.loads(pickle.dumps(scene))):
        xs = [0.5, 2.5, 10, 20]
        assert heights(each, xs + [5]) == [5, 1, 3, 4, NOTHING]
        hits = each.cast_rays([[x, 0.3, 9] for x in xs], DOWN)
        assert hits.mesh.tolist() == [0, 1, 2, 2] and hits.user_id[2:].tolist() == [5, 6]
        assert hits.material[:2].tolist() == [red, red]


def test_instances_that_came_and_went_leave_only_their_numbers():
    scene = sb.Scene.from_arrays(SQUARE, HALVES, deformable=True)
    sizes, alive = [], list(scene.place_mesh(0, [[10, 0, 1], [20, 0, 2]]))
    for turn in range(9):
        alive.append(scene.place_mesh(0, [10 * (turn % 3), 5, 3])[0])
        scene.move(alive[-1], [30 + 10 * (turn % 2), 0, turn])
        scene.remove_instances(alive.pop(0))
        sizes.append(len(pickle.dumps(scene)))
    assert len(set(sizes[3:])) == 1
    scene.remove_instances(scene.place_mesh(scene.add_mesh(SQUARE, HALVES)))
    for each in (pickle.loads(pickle.dumps(scene)), scene):
        alive[2:] = each.place_mesh(0, [50, 0, 0])
        hits = each.cast_rays([[x, 0.3, 9] for x in (40, 30, 50)], DOWN)
        assert_allclose(hits.t, [2, 1, 9], atol=1e-5)
        assert hits.instance.tolist() == alive and hits.placement.tolist() == [10, 11, 13]


def test_moved_spheres_are_saved():
    builder = sb.Builder()
    builder.add_mesh(SQUARE, HALVES)
    builder.add_spheres([[5, 0.3, 0], [8, 0.3, 0]], [1, 0.5], deformable=True)
    scene = builder.finish()
    scene.deform(1, [[5, 0.3, 2], [9, 0.3, 0]])
    for either in (scene, scene.snapshot()):
        assert_allclose(heights(either, [0, 5, 8, 9]), [0, 3, NOTHING, 0.5], atol=1e-4)
        assert either.cast_rays([5, 0.3, 9], DOWN).mesh == 1


def test_rows_for_vertices_forbid_replacing():
    scene = cube(deformable=True).with_table("heat", np.arange(8.0), "per-vertex")
    with pytest.raises(sb.ArgumentError, match='rows in table "heat"'):
        scene.replace_mesh(0, SQUARE, HALVES)
    scene.deform(0, CUBE_VERTICES * 2)
    assert heights(scene.snapshot(), [1.5]) == [2]


def test_pyopencl_arrays_stay_on_the_device():
    need(find_spec("pyopencl"), "pyopencl")
    from pyopencl.array import to_device

    scene = cube(deformable=True)
    queue = scene.batches.queue
    scene.replace_mesh(0, to_device(queue, SQUARE.astype("f4")),
                       to_device(queue, np.uint32(HALVES)))
    scene.deform(0, to_device(queue, (SQUARE + [0, 0, 7]).astype("f4")))
    assert heights(scene, [-0.5]) == heights(pickle.loads(pickle.dumps(scene)), [-0.5]) == [7]


def test_edited_lamps_light_a_floor_as_a_fresh_conversion_does():
    def room(left, right, size):
        builder = sb.Builder()
        builder.add_mesh(2 * SQUARE, HALVES, material=builder.add_material(metallic=0))
        for name, x, glow in (("left", -1, left), ("right", 1, right)):
            builder.add_mesh(size * SQUARE[::-1] + [x, 0, 1], HALVES, deformable=True,
                             material=builder.add_material(name, emission=[glow] * 3))
        return builder.finish()

    def brightness(scene):
        picture = scene.render(8, 8, samples=512, eye=(0, 0, 0.9), target=(0, 0, 0), up=(0, 1, 0),
                               fov_degrees=90, lighting="scene", exposure_stops=0, denoise=False,
                               linear=True)
        return [picture[:, :4].mean(), picture[:, 4:].mean()]

    # The right lamp is dark in the file, so only rays that hit it find it.
    scene = room(5, 0, 0.2)
    for mesh, name, x, glow in ((1, "left", -1, 1), (2, "right", 1, 3)):
        scene.edit("materials", name, emission=[glow] * 3)
        scene.deform(mesh, 0.8 * SQUARE[::-1] + [x, 0, 1])
    wanted = brightness(room(1, 3, 0.8))
    assert wanted[1] > 1.1 * wanted[0] > 0.2
    assert_allclose(brightness(scene), wanted, rtol=0.03)


def test_painting():
    builder = sb.Builder()
    builder.add_texture(np.zeros((2, 2, 3), "u1"))
    scene = builder.finish()
    scene.paint(0, np.uint8([[[1, 2, 3]]]), x=1, y=1)
    assert scene.snapshot().records("texels").view("u1").ravel()[12:16].tolist() == [1, 2, 3, 255]


def test_convert_marks_meshes_by_name(sceneblob, tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\no flag\nf 1 2 3\no pole\nf 3 2 1\n")
    result = sceneblob("convert", "a.obj", "-o", "a.sblob", "--deformable", "fl*", "--deformable",
                       "sail", cwd=tmp_path)
    assert "'sail' matches no mesh" in result.stderr
    scene = sb.load(tmp_path / "a.sblob")
    flags = scene.records("meshes")["flags"]
    assert dict(zip(scene.names("meshes"), flags)) == dict(flag=1, pole=0)
    with pytest.raises(sb.ArgumentError, match="not deformable"):
        scene.deform("pole", SQUARE[:3])


def test_the_cloth_comes_to_rest_on_the_ball():
    lines = run(BUILD / "samples/cloth").stdout.splitlines()
    assert float(lines[0].split()[3]) > 0.6 and lines[-1] == "frame 60: heights 0.50 and 0.40"


def test_cut_outs_follow_a_deformation_and_an_edit():
    builder = sb.Builder()
    leaf = builder.add_material("leaf", alpha_mode=1)
    alphas = np.c_[np.ones((4, 3)), [0, 1, 1, 0]]
    builder.add_mesh(SQUARE, HALVES, material=leaf, colours=alphas, deformable=True)
    scene = builder.finish()
    scene.deform(0, SQUARE + [5, 0, 1])
    assert heights(scene, [4.5, 5.5]) == [NOTHING, 1]
    scene.edit("materials", leaf, alpha_cutoff=0.1)
    assert heights(scene, [4.5, 5.5]) == [1, 1]
