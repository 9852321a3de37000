"""Posing skinned tubes in a scene, and tracing that scene beside its static twin."""

import base64
import json

import numpy as np

from group_motion import tracing_row
from harness import KINDS, Row, geometric_mean, hits_differ, make_file, mean_speed, speed_ratio

USES_DEVICE = True
TUBES, RINGS, SIDES, JOINTS = 12, 100, 100, 16


def tube():
    """A column of unit height, each of whose vertices has the two nearest joints."""
    height, angle = np.meshgrid(np.linspace(0, 1, RINGS + 1),
                                np.linspace(0, 2 * np.pi, SIDES + 1), indexing="ij")
    points = np.dstack([0.1 * np.cos(angle), height, 0.1 * np.sin(angle)]).reshape(-1, 3)
    corner = (np.arange(RINGS)[:, None] * (SIDES + 1) + np.arange(SIDES)).reshape(-1, 1)
    faces = corner + [0, SIDES + 1, 1, 1, SIDES + 1, SIDES + 2]
    fraction, joint = np.modf(points[:, 1:2] * (JOINTS - 1.001))
    return (points.astype("f4"), faces.astype("u4").reshape(-1, 1),
            (joint + [0, 1, 0, 0]).astype("u1"),
            (fraction * [-1, 1, 0, 0] + [1, 0, 0, 0]).astype("f4"))


def write_tubes(path, count, low, high, is_animated):
    random, step = np.random.default_rng(1), 1 / (JOINTS - 1)
    inverse_binds = np.tile(np.eye(4, dtype="f4").ravel(), (JOINTS, 1))
    inverse_binds[:, 13] = -step * np.arange(JOINTS)
    bends = np.float32([[0, 0, 0, 1], [0, 0, 0.06, 0.998], [0.06, 0, 0, 0.998]])
    arrays = [*tube(), inverse_binds, np.float32([[0], [1], [2]]), bends]
    gltf = dict(asset={"version": "2.0"}, nodes=[], skins=[], meshes=[])
    gltf["buffers"] = [dict(uri="data:;base64," + base64.b64encode(array.tobytes()).decode(),
                            byteLength=array.nbytes) for array in arrays]
    gltf["bufferViews"] = [dict(buffer=i, byteLength=a.nbytes) for i, a in enumerate(arrays)]
    gltf["accessors"] = [
        dict(bufferView=i, count=len(array), type={1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[
            array.shape[1]], componentType={"f": 5126, "I": 5125, "B": 5121}[array.dtype.char])
        for i, array in enumerate(arrays)]
    gltf["meshes"] = [{"primitives": [
        dict(attributes=dict(POSITION=0, JOINTS_0=2, WEIGHTS_0=3), indices=1)]}]
    channels = []
    for skin in range(count):
        joints = list(range(len(gltf["nodes"]), len(gltf["nodes"]) + JOINTS))
        gltf["nodes"] += [dict(translation=[0, step, 0], children=[i + 1] * (i != joints[-1]))
                          for i in joints] + [dict(mesh=0, skin=skin)]
        gltf["nodes"][joints[0]].update(
            translation=(low + (high - low) * random.uniform([0.2, 0.05, 0.2], [0.8, 0.3, 0.8]))
            .tolist(), scale=[(high[1] - low[1]) / 4] * 3)
        gltf["skins"].append(dict(joints=joints, inverseBindMatrices=4))
        channels += [dict(sampler=0, target=dict(node=i, path="rotation")) for i in joints]
    gltf["animations"] = [dict(samplers=[dict(input=5, output=6)], channels=channels)] * is_animated
    path.write_text(json.dumps(gltf))


def write_rays_at(path, low, high, count):
    """From all around a box, through it."""
    random = np.random.default_rng(1)
    directions = random.normal(size=(count, 3))
    directions *= np.linalg.norm(high - low) / np.linalg.norm(directions, axis=1)[:, None]
    origins = random.uniform(low, high, (count, 3)) - directions
    rays = np.hstack([origins, np.zeros((count, 1)), directions, np.full((count, 1), 2)])
    np.save(path, rays.astype("f4"))


def bounds_of(bench, blob):
    return (np.array(bench.summary(blob)["bounds"][key]) for key in ("min", "max"))


def convert_twins(bench, name, surroundings, count, low, high):
    blobs = [bench.work / f"{name}-tubes-{kind}.sblob" for kind in ("still", "animated")]
    for is_animated, blob in enumerate(blobs):
        tubes = make_file(blob.with_suffix(".gltf"), write_tubes, count, low, high, is_animated)
        bench.run(bench.command, "convert", *surroundings, tubes, "-o", blob, "--quality",
                  bench.quality)
    return blobs


def compare_twins(bench, work, blobs, ray_files, random_rays, count):
    twin, animated = (bench.trace(blob, ray_files) for blob in blobs)
    per_ray = geometric_mean(a["per_ray"] / b["per_ray"] for a, b in zip(animated, twin))
    yield Row(f"{work}, never posed", mean_speed(animated), "Mrays/s",
              f"static {mean_speed(twin):.4g}", speed_ratio(animated, twin), at_least=0.8,
              note=f"per-ray calls {per_ray:.2f}", wrong=hits_differ(animated, twin))
    pose, check = bench.measure("bench_pose", blobs[1], 30, random_rays)
    yield Row(f"pose {2 * count * RINGS * SIDES:,} triangles", pose["seconds"] * 1e3, "ms",
              note=f"the whole call; loading took {pose['load_seconds'] * 1e3:.3g} ms")
    yield tracing_row("random rays after that", [check], at_least=None)


def rows(bench):
    for town in (scene for scene in ("sponza", "tangle") if scene in bench.scenes):
        still = bench.convert(town)
        blobs = convert_twins(bench, town, [still], TUBES, *bounds_of(bench, still))
        yield from compare_twins(bench, f"{town} and {TUBES} tubes", blobs,
                                 [bench.rays(town, kind) for kind in KINDS],
                                 bench.rays(town, "random"), TUBES)
    blobs = convert_twins(bench, "lone", [], 1, np.zeros(3), np.ones(3))
    rays = make_file(bench.work / "lone.npy", write_rays_at, *bounds_of(bench, blobs[0]),
                     bench.width ** 2 * 9 // 16)
    yield from compare_twins(bench, "a lone tube", blobs, [rays], rays, 1)
