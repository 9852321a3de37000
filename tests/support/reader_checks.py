"""Converts a file given as its contents, for the tests of the OBJ, PLY and STL readers."""

import numpy as np

from conftest import COMMAND, run
from gltf_files import convert


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def read(path, contents, *options):
    return convert(write(path, contents), path.with_suffix(".sblob"), *options)


def refusal(path, contents):
    output = path.with_suffix(".sblob")
    message = run(COMMAND, "convert", write(path, contents), "-o", output, status=1).stderr
    assert path.name in message and not output.exists()
    return message


def same_at_any_thread_count(path, contents):
    """Gives the scene."""
    alone = read(path, contents, "--threads", 1).path.read_bytes()
    stored = read(path, contents, "--threads", 3)
    assert stored.path.read_bytes() == alone
    return stored


def source_faces(stored, mesh=0):
    first, count = stored.meshes[mesh]["first_face"], stored.meshes[mesh]["triangle_count"]
    return stored.faces[first:first + count].tolist()


def world_corners(stored):
    return np.concatenate([stored.world_corners(placement) for placement in stored.placements()])


def linear(srgb):
    srgb = np.float64(srgb)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def random_mesh(vertex_count, triangle_count):
    """Coordinates of many magnitudes, and triangles whose corners lie near each other in order."""
    rng = np.random.default_rng(7)
    points = rng.normal(size=(vertex_count, 3)) * 10.0 ** rng.integers(-3, 4, (vertex_count, 1))
    firsts = np.arange(triangle_count)[:, None] * vertex_count // triangle_count
    return np.float32(points), (firsts + rng.integers(0, 9, (triangle_count, 3))) % vertex_count
