"""Cases that slow some tracers down: axis-parallel rays, and a teapot in a stadium."""

import numpy as np

import workloads
from glb import join_meshes
from harness import Row, hits_differ, mean_speed, speed_ratio

USES_DEVICE = True
ORDINARY_SPEED = 0.8
STADIUM_RADIUS = 1e5


def axis_rows(bench, scene, rng):
    """Random origins with directions along the axes, against the same with a slight tilt."""
    rays = np.load(bench.rays(scene, "random"))
    directions = np.vstack([np.eye(3), -np.eye(3)]).astype("<f4")  # Half have zeros of -0.0.
    rays[:, 4:7] = directions[rng.integers(6, size=len(rays))]
    files = [bench.work / "parallel.npy", bench.work / "tilted.npy"]
    np.save(files[0], rays)
    rays[:, 4:7] += rng.choice(np.float32([-1e-4, 1e-4]), (len(rays), 3))
    np.save(files[1], rays)
    parallel, tilted = bench.trace(bench.convert(scene), files)
    yield Row(f"axis-parallel rays, {scene}", parallel["batch"], "Mrays/s",
              f"tilted {tilted['batch']:.4g}", parallel["batch"] / tilted["batch"],
              at_least=ORDINARY_SPEED, note="like hit counts",
              wrong=hits_differ([parallel], [tilted], share=1e-3))


def stadium_rows(bench, rng):
    """A detailed object alone, and in one mesh with a coarse one 100,000 times its size."""
    teapot = workloads.scan(rng, 0.05 * bench.scale)
    ring, faces = workloads.scan(rng, 0.001)
    stadium = (ring + (0.02, 0.01, 0.03)) * STADIUM_RADIUS, faces
    files = [bench.work / "near-camera.npy", bench.work / "near-random.npy"]
    for path, kind in zip(files, ("camera", "random")):
        rays = np.load(bench.rays("scan", kind))
        rays[:, 7] = 100  # Short of the stadium, so that both scenes give the same hits.
        np.save(path, rays)
    results = []
    for name, mesh in (("teapot", teapot), ("stadium", join_meshes([teapot, stadium]))):
        workloads.write_glb(bench.work / f"{name}.glb", [(mesh, {})])
        results.append(bench.trace(bench.convert(bench.work / f"{name}.glb"), files))
    alone, within = results
    yield Row("teapot in a stadium", mean_speed(within), "Mrays/s",
              f"alone {mean_speed(alone):.4g}", speed_ratio(within, alone), at_least=ORDINARY_SPEED,
              note="same hit counts", wrong=hits_differ(within, alone, share=0))


def rows(bench):
    rng = np.random.default_rng(bench.seed)
    for scene in (name for name in bench.scenes if name in ("sponza", "scan")):
        yield from axis_rows(bench, scene, rng)
    yield from stadium_rows(bench, rng)
