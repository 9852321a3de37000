"""Poses on the host and on the device agree with an evaluation in numpy."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sceneblob as sb
from animated_files import CLIPS, puppet
from conftest import COMMAND, run
from gltf_files import Stored, convert
from gltf_poses import Document, rotation_matrix, unit

TIMES = (-1, 0.7, 1, 1.9, 2.6, 50)
KHRONOS = ["Fox/glTF-Binary/Fox.glb", "AnimatedMorphCube/glTF/AnimatedMorphCube.gltf",
           "RiggedSimple/glTF/RiggedSimple.gltf", "SimpleSkin/glTF-Embedded/SimpleSkin.gltf",
           "SimpleMorph/glTF-Embedded/SimpleMorph.gltf"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return puppet(tmp_path_factory.mktemp("puppet") / "puppet.glb")


def size_of(expected):
    return np.ptp(np.vstack(expected).reshape(-1, 3), axis=0).max()


def frozen(scene, folder, time, clip):
    scene.at_time(time, clip).save(folder / "frozen.sblob")
    return Stored(folder / "frozen.sblob")


def assert_stored(stored, expected):
    for placement, corners in zip(stored.placements(), expected, strict=True):
        assert_allclose(stored.world_corners(placement), corners, 0, 2e-6 * size_of(expected))


def aim_at(expected):
    """Rays that meet the centre of each triangle, unless it is a sliver, at t = 1."""
    corners, size = np.vstack(expected), size_of(expected)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    perimeters = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).sum(axis=1)
    is_wide = np.linalg.norm(normals, axis=1) > 1e-4 * size * perimeters
    directions = unit(normals[is_wide]) * size / 10
    return corners[is_wide].mean(axis=1) - directions, directions


def at_hits(expected, placement, triangle, u, v):
    starts = np.cumsum([0, *map(len, expected)])
    corners = np.vstack(expected)[starts[placement] + triangle]
    edges = corners[:, 1:] - corners[:, :1]
    return corners[:, 0] + u[:, None] * edges[:, 0] + v[:, None] * edges[:, 1]


def assert_hits(expected, origins, directions, t, *where):
    assert (t < 1 + 1e-3).all()
    assert_allclose(origins + t[:, None] * directions, at_hits(expected, *where), 0,
                    2e-5 * size_of(expected))


def assert_traced(scene, expected):
    rays = aim_at(expected)
    hits = scene.cast_rays(*rays, fields=["t", "placement", "triangle", "u", "v"])
    assert_hits(expected, *rays, hits.t, hits.placement, hits.triangle, hits.u, hits.v)


def assert_plays(path, folder, fractions=(0, 0.23, 0.5, 0.81, 1)):
    scene, document = sb.load(path), Document(path)
    assert len(scene.animations) == len(document.json["animations"])
    for clip, animation in enumerate(scene.animations):
        for time in np.interp(fractions, (0, 1), (animation.start, animation.end)):
            expected = document.corners(clip, time)
            assert_stored(frozen(scene, folder, time, clip), expected)
            scene.set_time(time, clip)
            assert_traced(scene, expected)


@pytest.mark.parametrize("name", KHRONOS)
def test_khronos_samples(name, shared, tmp_path):
    assert_plays(shared / "corpus/gltf" / name, tmp_path)


def test_every_interpolation_and_no_trace_of_the_last_pose(source, tmp_path):
    scene, document = sb.load(source, strict=True), Document(source)
    assert scene.animations[0] == sb.Animation("LINEAR", 0.5, 3)
    assert scene.names("morph_targets") == ["smile", "frown"] * 2
    assert_traced(scene, document.corners())
    for clip, name in enumerate((*CLIPS, "nod")):
        for time in TIMES:
            expected = document.corners(clip, time)
            assert_stored(frozen(scene, tmp_path, time, name), expected)
            scene.set_time(time, name)
            assert_traced(scene, expected)
    assert_traced(pickle.loads(pickle.dumps(scene)), expected)
    scene.set_time(None)
    assert_traced(scene, document.corners())


def test_a_copy_forgets_a_move_that_a_clip_overrode(source):
    scene = sb.load(source)
    animated = scene.records("rig_nodes")["instance"][scene.records("channels")["node"][0]]
    scene.move(animated, [100, 0, 0], local=True)
    scene.set_time(1.4)
    scene.move(scene.add_instances(animated, [50, 0, 0]), [60, 0, 0])
    assert_allclose(scene.to(None).pose(animated), scene.pose(animated), atol=1e-5)


def test_normals_and_tangents(source, tmp_path):
    scene, document = sb.load(source), Document(source)
    stored = frozen(scene, tmp_path, 1.4, 0)
    normals, tangents = (document.corners(0, 1.4, name) for name in ("NORMAL", "TANGENT"))
    for i, placement in enumerate(stored.placements()):
        linear, mesh = placement["world"][:3, :3], placement["mesh"]
        assert_allclose(unit(stored.corners(mesh, "normals") @ np.linalg.inv(linear)), normals[i],
                        atol=1e-4)
        found = stored.corners(mesh, "tangents")
        assert_allclose(unit(found[..., :3] @ linear.T), tangents[i], atol=1e-4)
        assert (found[..., 3] == (-1 if len(found) > 1 else 1)).all()
    rays = aim_at(document.corners(0, 1.4))
    scene.set_time(1.4)
    assert_allclose(scene.cast_rays(*rays).shading_normal,
                    sb.load(stored.path).cast_rays(*rays).shading_normal, atol=1e-3)


def test_cameras_and_lights_follow_their_nodes(source, tmp_path):
    nodes = Document(source).posed_nodes(2, 1.4)
    run(COMMAND, "convert", source, "-o", tmp_path / "a.sblob")
    scene = sb.load(tmp_path / "a.sblob", scale=3)
    stored = frozen(scene, tmp_path, 1.4, 2)
    for row, key in (stored.cameras[0], "camera"), (stored.lights[0], "extensions"):
        world = next(node["world"] for node in nodes.values() if key in node)
        assert_allclose(np.reshape(row["to_scene"].tolist(), (3, 4))[:, 3], 3 * world[:3, 3],
                        atol=1e-4)


def test_a_snapshot_of_a_pose_can_be_posed_again(source, tmp_path):
    (tmp_path / "first").mkdir()
    expected = frozen(sb.load(source), tmp_path / "first", 1.4, 2)
    scene = sb.load(source)
    scene.set_time(0.6, 2)
    stored = frozen(scene.snapshot(), tmp_path, 1.4, 2)
    for found, row in (stored.cameras[0], expected.cameras[0]), (stored.lights[0],
                                                                 expected.lights[0]):
        assert_allclose(np.ravel(found["to_scene"].tolist()), np.ravel(row["to_scene"].tolist()),
                        atol=1e-4)


def test_a_far_scene(tmp_path):
    assert_plays(puppet(tmp_path / "far.glb", offset=6e6 + 0.37), tmp_path, (0.4,))


def test_clips_survive_converting_and_composing(source, tmp_path):
    first = convert(source, tmp_path / "a.sblob", "--compress")
    again = convert(first.path, tmp_path / "b.sblob", "--scale", "2", "--up", "z")
    turn = 2 * rotation_matrix([-1, 0, 0, 1])
    expected = Document(source).corners(2, 1.4)
    turned = [corners @ turn.T for corners in expected]
    assert_stored(frozen(sb.load(again.path), tmp_path, 1.4, 2), turned)
    both = sb.load([first.path, again.path])
    assert_stored(frozen(both, tmp_path, 1.4, "CUBICSPLINE"), expected + turned)
    both.set_time(1.4, 6)
    assert_traced(both, Document(source).corners() + turned)


def test_the_commands_take_a_time(source, tmp_path):
    blob, expected = convert(source, tmp_path / "a.sblob").path, Document(source).corners(1, 2.5)
    pose = "--time", 2.5, "--animation", "STEP"
    rays = aim_at(expected)
    np.save(tmp_path / "rays.npy", np.hstack(rays))
    run(COMMAND, "trace", blob, tmp_path / "rays.npy", "-o", tmp_path / "hits.npy", *pose)
    hits = np.load(tmp_path / "hits.npy")
    assert_hits(expected, *rays, *(hits[name] for name in ("t", "placement", "triangle", "u", "v")))
    run(COMMAND, "export", blob, "-o", tmp_path / "still.glb", *pose)
    assert "animations" not in Document(tmp_path / "still.glb").json
    assert_stored(convert(tmp_path / "still.glb", tmp_path / "still.sblob"), expected)
    export = COMMAND, "export", blob, "-o", tmp_path / "b.obj", "--animation"
    assert "needs --time" in run(*export, "nod", status=2).stderr
    assert '2 "CUBICSPLINE", 3 "nod"' in run(*export, "4", "--time", 1, status=1).stderr


@pytest.mark.parametrize("damage, message", [
    (lambda clip: clip["channels"][0].update(sampler=99), "sampler does not exist"),
    (lambda clip: clip["samplers"][0].update(interpolation="SINE"), "interpolation is unknown"),
    (lambda clip: clip["samplers"][0].update(input=999), "the animation is left out"),
    (lambda clip: clip["samplers"][0].update(interpolation="CUBICSPLINE"), "do not fit"),
    (lambda clip: clip["channels"][0]["target"].update(path="pointer"), "1 animated property")])
def test_a_broken_clip_costs_only_itself(tmp_path, damage, message):
    path = puppet(tmp_path / "a.gltf")
    document = Document(path)
    damage(document.json["animations"][3])
    path.write_text(json.dumps(document.json))
    stored = convert(path, tmp_path / "a.sblob")
    assert message in stored.messages
    assert_stored(frozen(sb.load(stored.path), tmp_path, 2, 0), document.corners(0, 2))


def test_a_snapshot_keeps_its_pose_in_every_form(source, tmp_path):
    scene, expected = sb.load(source), Document(source).corners(0, 1.4)
    scene.set_time(1.4)
    kept = scene.snapshot()
    kept.save(tmp_path / "kept.sblob")
    assert_stored(Stored(tmp_path / "kept.sblob"), expected)
    assert_stored(frozen(kept, tmp_path, None, None), expected)
    kept.save(tmp_path / "kept.glb")
    assert_stored(convert(tmp_path / "kept.glb", tmp_path / "again.sblob"), expected)
    scene.move("spinner", (1, 2, 3))
    scene.save(tmp_path / "moved.glb")
    assert_allclose(sb.load(tmp_path / "moved.glb").pose("spinner")[:3, 3], (1, 2, 3))


def test_a_skinned_mesh_that_was_deformed_without_normals_can_be_saved(source, tmp_path):
    scene = sb.load(source)
    row = int(scene.records("deformers")[0]["mesh"])
    scene.deform(row, scene.meshes[row].positions * 2)
    scene.save(tmp_path / "a.sblob")
    run(COMMAND, "validate", tmp_path / "a.sblob")
    again = sb.load(tmp_path / "a.sblob")
    assert_allclose(again.meshes[row].positions, scene.meshes[row].positions * 2)
    again.set_time(1.4)
    assert_traced(again, Document(source).corners(0, 1.4))


def test_editing_a_posed_light_leaves_it_on_its_node(source):
    scene = sb.load(source)
    scene.set_time(1.4)
    expected = np.ravel(scene.snapshot().records("lights")[0]["to_scene"].tolist())
    for step in (lambda: scene.edit("lights", 0, intensity=3), lambda: scene.set_time(1.4)):
        step()
        light = scene.snapshot().records("lights")[0]
        assert_allclose(np.ravel(light["to_scene"].tolist()), expected, atol=1e-5)
        assert light["intensity"] == 3


def test_after_a_device_failure_the_scene_is_as_it_was(source, monkeypatch):
    def fail_halfway(gpu, *_):
        pose(gpu, 2.6, 1)
        raise sb.DeviceError("the device failed")

    scene, pose = sb.load(source), sb._animation.pose
    scene.set_time(1.4)
    with monkeypatch.context() as patch, pytest.raises(sb.DeviceError):
        patch.setattr(sb._animation, "pose", fail_halfway)
        scene.set_time(2.6, 1)
    assert_traced(scene, Document(source).corners(0, 1.4))


def test_a_pose_passes_over_a_removed_instance(source):
    scene = sb.load(source)
    scene.remove_instances("spinner")
    scene.set_time(1.4)
    assert_traced(scene, Document(source).corners(0, 1.4)[:-1])
