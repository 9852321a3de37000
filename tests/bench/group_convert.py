"""The convert command as a whole process: time, peak memory, scaling, and what quality buys."""

import filecmp
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import Row, hits_differ, mean_speed, speed_ratio


def convert_seconds(bench, source, *options, count=2, output="timed.sblob"):
    path = bench.work / output
    times = []
    for _ in range(count):
        path.unlink(missing_ok=True)
        times.append(bench.wall_seconds(bench.command, "convert", source, "-o", path, *options))
    return min(times)


def peak_heap_bytes(bench, source):
    """Samples the anonymous memory, which leaves out the mapped input."""
    peak, output = 0, bench.work / "timed.sblob"
    with subprocess.Popen([bench.command, "convert", source, "-o", output]) as p:
        while p.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{p.pid}/status").read_text())
            peak = max(peak, int(found[1]) * 1024 if found else 0)
            time.sleep(0.002)
    if p.returncode != 0:
        raise RuntimeError(f"converting {source} failed")
    return peak


def time_row(bench, source, quality, embree_quality, target):
    ours = convert_seconds(bench, source, "--quality", quality)
    bench.run(bench.command, "validate", bench.work / "timed.sblob")
    row = Row(f"convert scan.glb, {quality}", ours, "s", note="valid")
    if bench.has("peer_assimp") and bench.has("peer_embree"):
        build = bench.best_of(1, "peer_embree", bench.convert("scan"), "build", embree_quality)
        peer = bench.best_of(2, "peer_assimp", source)["seconds"] + build["seconds"]
        row.peer, row.ratio, row.at_least = f"assimp+Embree {peer:.3g}", peer / ours, target
    return row


def scaling_rows(bench, source, seconds):
    alone = convert_seconds(bench, source, "--threads", "1", count=1, output="alone.sblob")
    same = filecmp.cmp(bench.work / "alone.sblob", bench.convert(source, "--quality", "balanced"),
                       shallow=False)
    yield Row(f"convert, {bench.cores} threads against one", alone / seconds, "times",
              at_least=bench.cores / 2, note="same bytes", wrong=not same)
    tenth = convert_seconds(bench, bench.source("scan.glb", bench.scale / 10), count=3)
    yield Row("convert, ten times the input", seconds / tenth, "times", at_most=13)


def quality_row(bench, scenes, quality, target):
    base, results = (
        [cell for scene in scenes
         for cell in bench.trace_workload(bench.convert(scene, "--quality", name), scene)]
        for name in ("balanced", quality))
    return Row(f"tracing at {quality}, mean of {len(results)}", mean_speed(results), "Mrays/s",
               f"balanced {mean_speed(base):.4g}", speed_ratio(results, base), at_least=target,
               note=f"{', '.join(scenes)}; same hit counts", wrong=hits_differ(results, base))


def rows(bench):
    if "scan" in bench.scenes:
        source = bench.source("scan.glb")
        yield time_row(bench, source, "fast", "medium", 2)
        balanced = time_row(bench, source, "balanced", "high", 1)
        yield balanced
        triangles = bench.summary(bench.convert("scan"))["triangles"]
        yield Row("convert scan.glb, peak memory", peak_heap_bytes(bench, source) / triangles,
                  "B/triangle", at_most=120)
        yield from scaling_rows(bench, source, balanced.value)
    if bench.scenes:
        yield quality_row(bench, bench.scenes, "fast", 0.75)
        yield quality_row(bench, bench.scenes, "best", 1.02)
    tiny = bench.work / "tiny.obj"
    tiny.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    times = [convert_seconds(bench, tiny, count=1) for _ in range(21)]
    yield Row("convert a tiny file", median(times) * 1e3, "ms", at_most=15, note="one triangle",
              wrong=bench.summary(bench.work / "timed.sblob")["triangles"] != 1)
