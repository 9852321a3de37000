"""Building and refitting meshes on the device, and tracing a sheet as it deforms."""

from group_motion import tracing_row
from harness import Row

USES_DEVICE = True
OPTIX_BUILD_MS = 29  # Of scan, on an H100.


def embree_seconds(bench, blob):
    """Of a build of low quality, which is a Morton builder too, and of a refit."""
    if bench.on_gpu or not bench.has("peer_embree"):
        return None, None
    return (bench.best_of(3, "peer_embree", blob, "build", quality)["seconds"]
            for quality in ("low", "refit"))


def update_row(work, update, embree, at_most, peer=""):
    return Row(work, update["call"] * 1e3, "ms", f"Embree {embree * 1e3:.4g}" if embree else peer,
               embree and embree / update["call"], at_most=at_most,
               note=f"kernels {update['kernels'] * 1e3:.3g} ms")


def rows(bench):
    is_target = bench.on_gpu and bench.scale == 1
    if "scan" in bench.scenes:
        blob = bench.convert("scan")
        build, refit, check = bench.measure("bench_meshes", "build", blob, bench.repeat,
                                            bench.rays("scan", "random"))
        embree_build, embree_refit = embree_seconds(bench, blob)
        yield update_row("build scan from a cl_mem", build, embree_build, 14 if is_target else None,
                         f"OptiX {OPTIX_BUILD_MS}" * is_target)
        yield update_row("refit scan", refit, embree_refit, 3 if is_target else None)
        yield tracing_row("scan random after that", [check], at_least=0.75)
    room = next((name for name in ("bathroom", "sponza", "tangle") if name in bench.scenes), None)
    if room:
        *checks, update = bench.measure("bench_meshes", "sheet", bench.convert(room), 1000,
                                        bench.rays(room, "random"))
        yield Row(f"deform 20,000 triangles in {room}", update["call"] * 1e3, "ms",
                  at_most=0.3 if bench.on_gpu else None,
                  note=f"mean {update['mean_call'] * 1e3:.3g} ms, with {update['builds']} builds")
        yield tracing_row("the sheet over 1,000 frames", checks, at_least=0.8)
