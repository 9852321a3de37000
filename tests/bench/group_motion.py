"""Updates of movable instances, and tracing after them beside a fresh conversion."""

from harness import Row

USES_DEVICE = True
OPTIX_REBUILD_MS = 11  # Of forest's instances, on an H100.


def tracing_row(work, checks, at_least=None):
    worst = min(checks, key=lambda check: check["speed"] / check["fresh_speed"])
    differences = max(check["differences"] for check in checks)
    return Row(work, worst["speed"], "Mrays/s", f"fresh {worst['fresh_speed']:.4g}",
               worst["speed"] / worst["fresh_speed"], at_least=at_least,
               note=f"{differences} hits differ", wrong=differences > 2 + 1e-5 * worst["rays"])


def rows(bench):
    if "forest" in bench.scenes:
        blob = bench.convert("forest", "--movable", "*")
        update, check = bench.measure("bench_motion", "all", blob, bench.repeat,
                                      bench.rays("forest", "random"))
        is_target = bench.on_gpu and bench.scale == 1
        yield Row(f"move {update['count']} instances", update["kernels"] * 1e3, "ms",
                  f"OptiX {OPTIX_REBUILD_MS}" * is_target, at_most=10 if is_target else None,
                  note=f"whole call {update['call'] * 1e3:.3g} ms, "
                       f"from a host array {update['host_call'] * 1e3:.3g} ms")
        yield tracing_row("forest random after moving", [check])
    town = next((scene for scene in ("sponza", "tangle") if scene in bench.scenes), None)
    if town:
        *checks, update = bench.measure("bench_motion", "cars", bench.convert(town), bench.repeat,
                                        bench.rays(town, "random"))
        yield Row("move 1,000 cars, a frame", update["kernels"] * 1e3, "ms",
                  note=f"whole call from a host array {update['host_call'] * 1e3:.3g} ms")
        yield tracing_row(f"{town} and cars over 1,000 frames", checks, at_least=0.8)
