"""Whole calls on host arrays, long and short, and how long a first and a second run take."""

import time

import numpy as np

from harness import Row

USES_DEVICE = True
# Mrays/s on an H100, by the millions of rays in a call. Conversions and fields may cost a third.
TARGETS = {8: 550, 1: 400}
CASES = {"packed": 1, "separate": 1, "float64": 2 / 3, "fields": 2 / 3}
# Version 1.0.0 on an H100, for 2,073,600 random rays or their origins.
BEFORE = {("sponza", "all-hits"): 13.5, ("sponza", "closest"): 45.5,
          ("bathroom", "all-hits"): 23.9, ("bathroom", "closest"): 40.8,
          ("scan", "all-hits"): 34.0, ("scan", "closest"): 19.6,
          ("tangle", "all-hits"): 15.4, ("tangle", "closest"): 35.7}


def measure(bench, scene, cases, **environment):
    return bench.measure("bench_host", bench.convert(scene), bench.rays(scene, "random"),
                         *(":".join(map(str, case)) for case in cases), **environment)


def speed_row(work, result, **others):
    speed = result["count"] / result["seconds"] * 1e-6
    before = others.pop("before", None)
    if before:
        others |= {"peer": f"1.0.0 {before}", "ratio": speed / before, "at_least": 3}
    return Row(work, speed, "M/s", note=f"{result['differing']} differ from a device batch",
               wrong=result["differing"] > 0, **others)


def call_rows(bench, scene, count):
    cases = [(case, rows, bench.repeat) for rows in (count, count // 8) for case in CASES]
    for result in measure(bench, scene, cases):
        target = TARGETS.get(result["count"] // 10**6) if bench.on_gpu else None
        yield speed_row(f"{result['count']} rays, {result['case']}", result,
                        at_least=target and round(target * CASES[result["case"]]))
    short = [("separate", 1, 1000), ("separate", min(count, 1000), 300)]
    for device in ("gpu", "cpu") if bench.on_gpu else ("cpu",):
        for result in measure(bench, scene, short, SCENEBLOB_DEVICE=device):
            yield Row(f"a repeated call of {result['count']}, {device}", result["seconds"] * 1e3,
                      "ms", wrong=result["differing"] > 0)


def start_rows(bench, scene):
    """The drivers' own caches start empty too."""
    caches = {name: str(bench.work / "start-up" / name) for name in
              ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")} | {"SCENEBLOB_CACHE": ""}
    blob, pictures = bench.convert(scene), []
    for work, target in (("first render, cold caches", 3), ("second render", 1)):
        start = time.perf_counter()
        bench.run(bench.command, "render", blob, "-o", bench.work / "start.png", "--size", 64,
                  "--samples", 1, **caches)
        seconds = time.perf_counter() - start
        pictures.append((bench.work / "start.png").read_bytes())
        yield Row(work, seconds, "s", at_most=target, wrong=pictures[0] != pictures[-1])


def rows(bench):
    if not bench.scenes:
        return
    count = len(np.load(bench.rays(bench.scenes[0], "random"), mmap_mode="r"))
    yield from call_rows(bench, bench.scenes[0], count)
    for scene in bench.scenes:
        cases = [(case, count // 4, 3) for case in ("all-hits", "closest")]
        for result in measure(bench, scene, cases):
            before = BEFORE.get((scene, result["case"])) if bench.on_gpu else None
            yield speed_row(f"{result['case']} {scene}", result, before=before)
    yield from start_rows(bench, bench.scenes[0])
