"""Scenes in other processes."""

import multiprocessing
import os
import pickle

import numpy as np
import pytest

import sceneblob as sb
from package_scenes import DOWN, cube, heights, yard

INHERITED = {}


@pytest.mark.parametrize("name", ["a.sblob", "a.glb"])
def test_a_scene_with_a_file_pickles_by_path(tmp_path, monkeypatch, name):
    cube().save(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    scene = sb.load(name)
    monkeypatch.chdir("/")
    pickled = pickle.dumps(scene)
    assert len(pickled) < 1000 and heights(pickle.loads(pickled), [0.5]) == [1]

    sb.Scene.from_arrays(np.eye(3)).save(tmp_path / name)
    with pytest.raises(sb.FileError, match="changed since"):
        pickle.loads(pickled)
    assert heights(pickle.loads(pickle.dumps(scene)), [0.5]) == [1]


def test_hits_pickle():
    hits = pickle.loads(pickle.dumps(cube().cast_rays([0.5, 0.25, 2], DOWN)))
    assert hits.position.tolist() == [0.5, 0.25, 1]


def survey(scene):
    scene = scene or INHERITED["scene"]
    before = heights(scene, [0.5, 20.5])
    scene.move("truck", [30, 0, 0])
    with pytest.raises(sb.ArgumentError, match="not movable"):
        scene.move(scene.find("instances", "shed"), [0, 0, 0])
    normal = scene.cast_rays([30.5, 0.3, 9], DOWN).normal.tolist()
    return before, heights(scene, [30.5]), normal, os.getpid()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method, is_passed", [("spawn", True), ("fork", True), ("fork", False)])
def test_children_of_a_process_that_has_traced(method, is_passed):
    scene = INHERITED["scene"] = yard()
    scene.move("truck", [20, 0, 1])
    assert heights(scene, [20.5]) == [3]
    with multiprocessing.get_context(method).Pool(1) as pool:
        *found, pid = pool.apply_async(survey, [scene if is_passed else None]).get(200)
    assert found == [[1, 3], [2], [0, 0, 1]] and pid != os.getpid()
    assert heights(scene, [20.5, 30.5]) == [3, -np.inf]
