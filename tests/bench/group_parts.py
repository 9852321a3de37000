"""Scenes of many parts, with and without rigid transforms, against the same as one mesh."""

import numpy as np

import workloads
from glb import join_meshes, read_meshes
from harness import SCENES, THIRD_PARTY, Row, hits_differ, mean_speed, speed_ratio

USES_DEVICE = True


def posed(mesh, rng):
    """The same surface, modelled around zero at a random angle and placed by a transform."""
    points, faces = mesh
    centre = points.mean(0)
    quaternion = workloads.unit(rng.normal(size=4))
    inverse_axis, offsets = -quaternion[:3], points.astype(float) - centre
    twist = 2 * np.cross(inverse_axis, offsets)
    local = offsets + quaternion[3] * twist + np.cross(inverse_axis, twist)
    return (local, faces), {"TRANSLATION": centre[None], "ROTATION": quaternion[None]}


def rows(bench):
    rng = np.random.default_rng(bench.seed)
    for scene in (name for name in bench.scenes if name in THIRD_PARTY):
        meshes = read_meshes(bench.source(SCENES[scene]))
        one_mesh, rigid = bench.work / f"{scene}-one.glb", bench.work / f"{scene}-rigid.glb"
        workloads.write_glb(one_mesh, [(join_meshes(meshes), {})])
        workloads.write_glb(rigid, [posed(mesh, rng) for mesh in meshes])
        base = bench.trace_workload(bench.convert(one_mesh), scene)
        for work, source in (("parts", scene), ("rigid parts", rigid)):
            results = bench.trace_workload(bench.convert(source), scene)
            yield Row(f"{scene} as {len(meshes)} {work}", mean_speed(results), "Mrays/s",
                      f"one mesh {mean_speed(base):.4g}", speed_ratio(results, base), at_least=0.9,
                      note="same hit counts", wrong=hits_differ(results, base))
