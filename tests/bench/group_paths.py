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


def portable_row(bench, blobs, files):
    """The branch that AMD's and Intel's GPUs get."""
    results = [result | {"peer": peer} for name in blobs for peer, result in zip(
        TINYBVH[name], bench.trace(blobs[name], files[name], SCENEBLOB_TEST_PORTABLE="1"))]
    excess = sum(abs(result["hits"] - native["hits"]) for result, native in zip(
        results, (r for name in blobs for r in bench.measured["paths", name])))
    return Row(f"paths, portable, mean of {len(results)}",
               geometric_mean(r["batch"] for r in results), "Mrays/s", "tinybvh",
               geometric_mean(r["batch"] / r["peer"] for r in results), at_least=1.3,
               wrong=excess > 20 or any(r["differences"] > 1e-5 * r["rays"] for r in results),
               note=f"hit counts differ by {excess} in all")


def camera_row(bench, name, blob):
    size = f"{bench.width}x{bench.width * 9 // 16}"
    result, = bench.measure("bench_trace", blob, bench.repeat, "camera", size, "-")
    return Row(f"camera batch {name}", result["camera"], "Mrays/s",
               f"as rows {result['batch']:.0f}", result["camera"] / result["batch"],
               wrong=result["differences"] > 0, note=f"{result['differences']} differ")


def rows(bench):
    if not bench.on_gpu:
        return
    blobs = interiors(bench)
    files = ray_files(bench, blobs)
    cells = []
    for name, blob in blobs.items():
        results = bench.measured["paths", name] = bench.trace(blob, files[name])
        for kind, peer, result in zip(paths.KINDS, TINYBVH[name], results):
            cells.append(result | {"kind": kind, "peer": peer})
            yield Row(f"paths {name} {kind}", result["batch"], "Mrays/s", f"tinybvh {peer}",
                      result["batch"] / peer, at_least=1.3,
                      wrong=result["differences"] > 1e-5 * result["rays"],
                      note=f"per ray {result['per_ray']:.0f} ({result['per_ray'] / peer:.2f}); "
                           f"{result['hits']} hits, {result['differences']} differ per ray")
    if cells:
        yield from summaries(cells)
        yield portable_row(bench, blobs, files)
    for name in sorted(blobs.keys() - workloads.VIEWS.keys()):
        yield camera_row(bench, name, blobs[name])
