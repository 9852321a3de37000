"""Small scenes for the tests of the Python package."""

import numpy as np

import conftest  # noqa: F401 (it puts the package on the path)
import sceneblob as sb

DOWN = [0, 0, -1]
CUBE_VERTICES = np.array([[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)], float)
CUBE_FACES = np.array([[0, 2, 1], [1, 2, 3], [4, 5, 6], [5, 7, 6], [0, 1, 4], [1, 5, 4],
                       [2, 6, 3], [3, 6, 7], [0, 4, 2], [2, 4, 6], [1, 3, 5], [3, 7, 5]])


def cube(**options):
    return sb.Scene.from_arrays(CUBE_VERTICES, CUBE_FACES, **options)


def floor():
    return sb.Scene.from_arrays([[-500, -500, 0], [500, -500, 0], [0, 500, 0]])


def yard():
    """Cubes: a "shed" at x = 0 with a glass top, and a movable "truck" at x = 10, scaled by 2, that
    holds a "body" and a movable "crate" on top of that."""
    builder = sb.Builder()
    brick, glass = builder.add_material("brick"), builder.add_material("glass", transmission=1)
    mesh = builder.add_mesh(CUBE_VERTICES, CUBE_FACES, name="cube",
                            material=[brick] * 2 + [glass] * 2 + [brick] * 8)
    truck = builder.add_group()
    builder.add_instance(mesh, name="body", parent=truck, material=brick)
    builder.add_instance(mesh, [0, 0, 1], name="crate", parent=truck, movable=True, user_id=7)
    builder.add_instance(mesh, name="shed", mask=1)
    builder.add_instance(truck, np.c_[2 * np.eye(3), [10, 0, 0]], name="truck", movable=True)
    return builder.finish(up="z")


def heights(scene, xs, **options):
    """Of the top surface at each x, or -inf."""
    return (100 - scene.cast_rays([[x, 0.3, 100] for x in xs], DOWN, **options).t).tolist()
