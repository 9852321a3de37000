#!/usr/bin/python3
"""Write the rays of a path tracer for any converted scene.

  paths.py build/sceneblob SCENE.sblob FOLDER [--eye X Y Z --target X Y Z] [--width 3840]

FOLDER receives camera.npy, bounce1.npy, bounce3.npy (closest hit) and shadow.npy (any hit).
With no --eye, the view is the scene's first camera. Everything is seeded. Needs numpy.
"""

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from workloads import unit

KINDS = ("camera", "bounce1", "bounce3", "shadow")
SEED = 11  # The peer's figures were measured with it.
BLOCK_RAYS = 1 << 16


def make_in_blocks(count, fill):
    """Gives rays that fill(rays, rows) writes, for slices of rows that stay in the cache."""
    rays = np.zeros((count, 8), "<f4")
    blocks = [slice(first, min(first + BLOCK_RAYS, count)) for first in range(0, count, BLOCK_RAYS)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: fill(rays[rows], rows), blocks))
    return rays


def camera_rays(tool, scene, view, width):
    """In scanline order. `view` is the eye and its target."""
    if view is None:
        dump = subprocess.check_output([tool, "dump", scene, "--records", "cameras", "--json"])
        camera = json.loads(dump)[0]
        right, up, back, eye = np.array(camera["to_scene"]).reshape(3, 4).T
        forward, film_height = -back, 2 * np.tan(camera["height"] / 2)
    else:
        eye, target = np.array(view, float)
        forward = unit(target - eye)
        right = unit(np.cross(forward, (0, 1, 0)))
        up, film_height = np.cross(right, forward), 1.0
    height = width * 9 // 16

    def fill(rays, rows):
        y, x = np.divmod(np.arange(rows.start, rows.stop, dtype="f4")[:, None], width)
        offset = ((x + 0.5 - width / 2) * right.astype("f4")
                  + (height / 2 - y - 0.5) * up.astype("f4"))
        rays[:, :3], rays[:, 7] = eye, 1e30
        rays[:, 4:7] = unit(forward.astype("f4") + offset * (film_height / height))

    return make_in_blocks(width * height, fill)


def bounce(tool, scene, incoming, rng):
    """Diffuse bounces of the rays that hit, in order, and repeated to keep the count."""
    count = len(incoming)
    with tempfile.TemporaryDirectory() as folder:
        ray_file, hit_file = Path(folder, "rays.npy"), Path(folder, "hits.npy")
        np.save(ray_file, incoming)
        command = [tool, "trace", scene, ray_file, "-o", hit_file, "--fields", "normal"]
        with ThreadPoolExecutor(1) as pool:
            scatter = pool.submit(rng.standard_normal, (count, 3), "f4")
            subprocess.run(command, check=True, capture_output=True)
        hits = np.load(hit_file)
    sources = np.flatnonzero(np.isfinite(hits["t"]))
    sources = sources[np.arange(count) * len(sources) // count]
    t = hits["t"][sources, None]
    gap = np.float32(1e-4 * np.median(t))

    def fill(rays, rows):
        rays[:], normal = incoming[sources[rows]], hits["normal"][sources[rows]]
        normal *= -np.sign((normal * rays[:, 4:7]).sum(1, keepdims=True))
        rays[:, :3] += t[rows] * rays[:, 4:7] + normal * gap
        rays[:, 4:7] = unit(normal * 1.001 + unit(scatter.result()[rows]))

    return make_in_blocks(count, fill)


def shadow_rays(first, third, rng):
    """From the first hits to one of 64 points on the scene's surfaces."""
    lamps = third[rng.integers(0, len(third), 64), :3]
    choices = rng.integers(0, 64, len(third))

    def fill(rays, rows):
        rays[:] = first[rows]
        span = lamps[choices[rows]] - rays[:, :3] + 1e-6
        rays[:, 4:7], rays[:, 7] = unit(span), np.linalg.norm(span, axis=1)

    return make_in_blocks(len(first), fill)


def write_paths(folder, tool, scene, view=None, width=3840, seed=SEED):
    rng = np.random.default_rng(seed)
    camera = camera_rays(tool, scene, view, width)
    first = bounce(tool, scene, camera, rng)
    third = bounce(tool, scene, bounce(tool, scene, first, rng), rng)
    folder.mkdir(parents=True, exist_ok=True)
    for kind, rays in zip(KINDS, (camera, first, third, shadow_rays(first, third, rng))):
        np.save(folder / f"{kind}.npy", rays)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("tool", "scene", "folder"):
        parser.add_argument(name, type=Path)
    for name in ("--eye", "--target"):
        parser.add_argument(name, type=float, nargs=3)
    parser.add_argument("--width", type=int, default=3840)
    parser.add_argument("--seed", type=int, default=SEED)
    args = parser.parse_args()
    view = (args.eye, args.target) if args.eye else None
    write_paths(args.folder, args.tool, args.scene, view, args.width, args.seed)


if __name__ == "__main__":
    main()
