"""A GLB keeps the clips: numpy finds the same poses in it, and the Khronos validator accepts it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sceneblob
from animated_files import puppet
from conftest import COMMAND, run
from gltf_files import Gltf, convert, validate
from gltf_poses import Document, rotation_matrix
from spec_writer import seal
from specimens import specimen


def export(folder, *arguments):
    run(COMMAND, "convert", *arguments, "-o", folder / "a.sblob")
    run(COMMAND, "export", folder / "a.sblob", "-o", folder / "out.glb")
    return folder / "out.glb"


def assert_same_clips(source, exported, turn=np.eye(3)):
    first, second = Document(source), Document(exported)
    names = [[clip.get("name") for clip in each.json["animations"]] for each in (first, second)]
    assert names[0] == names[1]
    for clip in range(len(names[0])):
        for time in None, 0.3, 0.7, 2.6:
            expected = np.vstack(first.corners(clip, time)) @ turn.T
            assert_allclose(np.vstack(second.corners(clip, time)), expected, 0,
                            1e-5 * np.ptp(expected.reshape(-1, 3), axis=0).max())


@pytest.mark.parametrize("offset", [0, 6e6 + 0.37])
def test_every_kind_of_animation(tmp_path, offset):
    source = puppet(tmp_path / "puppet.glb", offset)
    exported = export(tmp_path, source)
    assert_same_clips(source, exported)
    for key in "camera", "extensions":
        places = [next(node["world"] for node in Document(path).posed_nodes(2, 1.4).values()
                       if key in node) for path in (source, exported)]
        assert_allclose(places[1], places[0], 0, 1e-4)
    validate(exported)


def camera_places(path, time):
    return [node["world"] for node in Document(path).posed_nodes(0, time).values()
            if "camera" in node]


def test_an_edited_camera_moves_on_from_its_new_place(tmp_path):
    source = puppet(tmp_path / "puppet.glb")
    stored = convert(source, tmp_path / "puppet.sblob")
    change = np.array([[0, 0, 1, 3], [0, 1, 0, 4], [-1, 0, 0, 5], [0, 0, 0, 1]])
    before = np.float32(camera_places(source, None)[0][:3])
    after = np.float32((change @ camera_places(source, None)[0])[:3])
    camera = stored.cameras.tobytes()
    assert before.tobytes() in camera
    edited = stored.path.read_bytes().replace(
        camera, camera.replace(before.tobytes(), after.tobytes()))
    (tmp_path / "edited.sblob").write_bytes(seal(bytearray(edited)))
    run(COMMAND, "export", tmp_path / "edited.sblob", "-o", tmp_path / "out.glb")
    for time in None, 0.7, 2.6:
        assert_allclose(camera_places(tmp_path / "out.glb", time),
                        change @ camera_places(source, time), 0, 1e-4)
    assert_same_clips(source, tmp_path / "out.glb")
    validate(tmp_path / "out.glb")


def test_cameras_move_in_each_place_of_a_shared_list(tmp_path):
    source, builder = puppet(tmp_path / "puppet.glb"), sceneblob.Builder()
    poses = np.array([np.eye(4), [[0, 0, 1, 30], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]])
    builder.add_instance(builder.add_file(source), poses)
    builder.finish().save(tmp_path / "two.sblob")
    for time in None, 0.7:
        assert_allclose(camera_places(export(tmp_path, tmp_path / "two.sblob"), time),
                        poses @ camera_places(source, time), 0, 1e-4)


def test_round_trips_add_no_nodes_for_cameras_and_lights(tmp_path):
    gltf = Gltf(extensionsUsed=["KHR_lights_punctual"], scenes=[{"nodes": [0, 1, 2, 3]}],
                extensions={"KHR_lights_punctual": {"lights": [{"type": "point", "name": "bulb"}]}},
                cameras=[{"type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.1}}])
    lamp = {"extensions": {"KHR_lights_punctual": {"light": 0}}}
    gltf["nodes"] = [{"name": "mark", "mesh": gltf.mesh()}, {"name": "lamp", **lamp},
                     {"name": "eye", "camera": 0, "rotation": [0, 0.6, 0, 0.8]},
                     {"name": "far lamp", "translation": [1, 2, 3], **lamp}]
    exported = Document(export(tmp_path, gltf.save(tmp_path / "lit.glb"))).json
    assert [(node["name"], "camera" in node, "extensions" in node)
            for node in exported["nodes"]] == [("mark", False, False), ("lamp", False, True),
                                               ("eye", True, False), ("far lamp", False, True)]
    # The puppet's camera is itself animated, so the first export gives it a node below that.
    first = export(tmp_path, puppet(tmp_path / "puppet.glb")).rename(tmp_path / "first.glb")
    second = export(tmp_path, first)
    assert len(Document(second).json["nodes"]) == len(Document(first).json["nodes"])
    assert_allclose(camera_places(second, 0.7), camera_places(tmp_path / "puppet.glb", 0.7),
                    0, 1e-4)


def test_units_and_axes(tmp_path):
    source = puppet(tmp_path / "puppet.glb")
    exported = export(tmp_path, source, "--scale", "2", "--up", "z")
    assert_same_clips(source, exported, 2 * rotation_matrix([-1, 0, 0, 1]))
    validate(exported)


@pytest.mark.parametrize("name", ["Fox/glTF-Binary/Fox.glb",
                                  "AnimatedMorphCube/glTF/AnimatedMorphCube.gltf"])
def test_khronos_samples(name, shared, tmp_path):
    exported = export(tmp_path, shared / "corpus/gltf" / name)
    assert_same_clips(shared / "corpus/gltf" / name, exported)
    validate(exported)


def test_what_gltf_forbids_is_mended(tmp_path):
    """Negative and equal times, a joint that is listed twice, one with two roots, and a vertex
    that has no weight."""
    gltf = Gltf(scenes=[{"nodes": [0, 1, 2]}], nodes=[{"mesh": 0, "skin": 0}, {}, {}],
                skins=[{"joints": [1, 2, 1]}])
    gltf.mesh(JOINTS_0=np.uint8([[0, 0, 1, 0], [2, 0, 0, 0], [0, 0, 0, 0]]),
              WEIGHTS_0=np.float32([[1, 1, 2, 0], [3, 0, 0, 0], [0, 0, 0, 0]]))
    sampler = gltf.accessors({"input": np.float32([-1, 1, 1]),
                              "output": np.float32([[0, 0, 0], [0, 0, 8], [0, 0, 2]])})
    gltf.add("animations", samplers=[sampler],
             channels=[{"sampler": 0, "target": {"node": 1, "path": "translation"}}] * 2)
    exported = export(tmp_path, gltf.save(tmp_path / "odd.glb"))
    assert_allclose(Document(exported).corners(0, 1)[0][0], [[0, 0, 2], [1, 0, 4], [0, 1, 0]])
    assert convert(exported, tmp_path / "again.sblob").messages == ""
    validate(exported)


def test_a_rig_in_a_list_that_two_scenes_place(tmp_path):
    (tmp_path / "far.sblob").write_bytes(specimen("far"))
    exported = export(tmp_path, tmp_path / "far.sblob")
    assert len(Document(exported).json["animations"][0]["channels"]) == 2
    validate(exported)
