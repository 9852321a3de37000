"""Converts pbrt text, and reads back its geometry."""

import numpy as np
from gltf_files import convert

TRIANGLE = 'Shape "trianglemesh" "point3 P" [ 0 0 0  1 0 0  0 1 0 ] "integer indices" [ 0 1 2 ]'


def read(folder, text, *options):
    (folder / "scene.pbrt").write_bytes(text.encode())
    return convert(folder / "scene.pbrt", folder / "scene.sblob", *options)


def world(scene):
    """The corners of every placed triangle."""
    return np.concatenate([scene.world_corners(placement) for placement in scene.placements()])


def fronts(scene):
    """Each triangle's normal, as long as twice its area."""
    corners = world(scene)
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
