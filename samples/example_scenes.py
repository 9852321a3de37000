"""Writes the scenes of the Python samples: street.glb, terrain.obj and scan.obj.

    example_scenes.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sceneblob as sb


def grid_faces(rows: int, columns: int) -> NDArray[np.int64]:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3)


def box(builder: sb.Builder, size: tuple[float, float, float]) -> int:
    corners = [[x, y, z] for z in (0, 1) for y in (-0.5, 0.5) for x in (-0.5, 0.5)]
    quads = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2],
                      [1, 3, 7, 5]])
    return builder.add_mesh(np.multiply(corners, size), quads[:, [[0, 1, 2], [0, 2, 3]]])


def street() -> sb.Scene:
    """Along x, with z up. Cars with y < 0 drive towards +x."""
    builder = sb.Builder()
    builder.add_instance(box(builder, (200, 200, 1)), [0, 0, -1], name="road")
    builder.add_instance(box(builder, (13, 8, 9)),
                         [[x, y, 0] for x in range(-63, 64, 18) for y in (-15, 15)], name="house")
    places = np.c_[[0, 11, -14, 25, 38, 52], [-2, -2, -5.5, 2, 5.5, 2], np.zeros(6)]
    builder.add_instance(box(builder, (4.4, 1.8, 1.5)), places, name=[f"car{i}" for i in range(6)])
    return builder.finish()


def terrain() -> sb.Scene:
    """Two square kilometres of hills in UTM: x is east, y is north and z is up."""
    east, north = np.meshgrid(np.linspace(0, 2000, 201), np.linspace(0, 1000, 101))
    waves = np.random.default_rng(3).normal(size=(24, 3))
    height = sum(70 / k * np.sin((east * a + north * b) * k**0.8 / 330 + 9 * phase)
                 for k, (a, b, phase) in enumerate(waves, 1))
    points = np.dstack([east, north, height]) + [650_000, 5_200_000, 1200]
    return sb.Scene.from_arrays(points, grid_faces(*east.shape))


def scan() -> sb.Scene:
    """A lumpy ball about the y axis, whose underside the scanner did not see."""
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, 129), np.linspace(0, 2.7, 65))
    radius = 1 + 0.2 * np.sin(5 * tilt) * np.sin(tilt) * np.cos(3 * turn)
    directions = [np.sin(tilt) * np.cos(turn), np.cos(tilt), np.sin(tilt) * np.sin(turn)]
    return sb.Scene.from_arrays(np.dstack(directions * radius), grid_faces(*turn.shape))


if __name__ == "__main__":
    for name, make in ("street.glb", street), ("terrain.obj", terrain), ("scan.obj", scan):
        make().export(Path(sys.argv[1], name))
