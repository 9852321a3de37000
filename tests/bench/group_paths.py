"""A path tracer's rays in five interiors, against tinybvh's figures on an H100."""

from concurrent.futures import ThreadPoolExecutor

import paths
import workloads
from harness import Row, geometric_mean

USES_DEVICE = True

# Mrays/s of tinybvh 1.6.7 on an H100, for each of paths.KINDS.
TINYBVH = {
    "sponza": (4379, 1741, 1461, 2433),
    "bathroom": (6764, 2515, 2057, 3314),
    "living-room": (8472, 3176, 2510, 4214),
    "kitchen": (6678, 2661, 2249, 3506),
    "staircase2": (14785, 5255, 4081, 7689),
}


def interiors(bench):
    """The converted file of each scene that --data holds."""
    sources = {name: bench.given(f"{name}.glb") or bench.given(f"{name}.sblob") for name in TINYBVH}
    found = {name: source for name, source in sources.items() if source}
    with ThreadPoolExecutor(bench.cores) as pool:
        return dict(zip(found, pool.map(bench.convert, found.values())))


def ray_files(bench, blobs):
    """For each scene of interiors(), a file for each of paths.KINDS."""
    folders = bench.make_files([
        (bench.inputs / f"width-{bench.width}" / f"{name}-paths", paths.write_paths, bench.command,
         blob, workloads.VIEWS[name][:2] if name in workloads.VIEWS else None, bench.width,
         paths.SEED + bench.seed - 1) for name, blob in blobs.items()])
    return {name: [folder / f"{kind}.npy" for kind in paths.KINDS]
            for name, folder in zip(blobs, folders)}


def summaries(cells):
    camera = [cell for cell in cells if cell["kind"] == "camera"]
    for work, chosen, key, target in (("paths", cells, "batch", 2.2),
                                      ("paths, camera rays", camera, "batch", 1.7),
                                      ("paths, per-ray call", cells, "per_ray", 1.5)):
        yield Row(f"{work}, mean of {len(chosen)}", geometric_mean(c[key] for c in chosen),
                  "Mrays/s", "tinybvh", geometric_mean(c[key] / c["peer"] for c in chosen),
                  at_least=target)
    worst = min(cells, key=lambda cell: cell["per_ray"] / cell["peer"])
    yield Row("paths, per-ray call, worst cell", worst["per_ray"], "Mrays/s",
              f"tinybvh {worst['peer']}", worst["per_ray"] / worst["peer"], at_least=1.1)


def rows(bench):
    if not bench.on_gpu:
        return
    blobs = interiors(bench)
    cells = []
    for name, files in ray_files(bench, blobs).items():
        for kind, peer, result in zip(paths.KINDS, TINYBVH[name], bench.trace(blobs[name], files)):
            cells.append(result | {"kind": kind, "peer": peer})
            yield Row(f"paths {name} {kind}", result["batch"], "Mrays/s", f"tinybvh {peer}",
                      result["batch"] / peer, at_least=1.3,
                      wrong=result["differences"] > 1e-5 * result["rays"],
                      note=f"per ray {result['per_ray']:.0f} ({result['per_ray'] / peer:.2f}); "
                           f"{result['hits']} hits, {result['differences']} differ per ray")
    if cells:
        yield from summaries(cells)
