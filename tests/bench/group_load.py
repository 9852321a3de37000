"""Opening, checking and uploading, and the time to the first ray; files are in the page cache."""

from statistics import median

import workloads
from glb import read_meshes
from harness import Row

USES_DEVICE = True


def probe_missed(rounds):
    return len({entry["t"] for entry in rounds}) != 1 or rounds[0]["t"] < 0


def upload_rows(bench):
    """Three sizes of scan make a file of over 1 GB. Each figure is a process's first load."""
    points, faces = read_meshes(bench.source("scan.glb"))[0]
    source = bench.work / "three-scans.glb"
    workloads.write_glb(source, [((points * size, faces), {}) for size in (1, 0.9, 0.8)])
    plain = bench.convert(source, "--quality", "fast")
    packed = bench.convert(source, "--quality", "fast", "--compress")
    source.unlink()
    gigabytes = plain.stat().st_size / 1e9
    for work, blob, mode, count, target in (
        (f"open, check and upload {gigabytes:.2f} GB", plain, "check-on-use", 3, 30),
        ("the same, checked by scb_open first", plain, "checked", 1, None),
        ("the same, from a compressed file", packed, "check-on-use", 3, 9),
    ):
        runs = [bench.measure("bench_load", blob, mode, 2) for _ in range(count)]
        first, second = (median(run[i]["loaded"] for run in runs) for i in range(2))
        yield Row(work, gigabytes / first, "GB/s", at_least=target,
                  note=f"second load {gigabytes / second:.1f}; probe ray hits",
                  wrong=probe_missed(sum(runs, [])))


def rows(bench):
    if "scan" not in bench.scenes:
        return
    blob = bench.convert("scan")
    if bench.on_gpu:
        yield from upload_rows(bench)
        rounds = bench.measure("bench_load", blob, "check-on-use", 6)[1:]
        yield Row("first ray on scan, GPU", median(r["first_ray"] for r in rounds) * 1e3, "ms",
                  note="probe ray hits", wrong=probe_missed(rounds))
    if bench.has("peer_assimp") and bench.has("peer_embree"):
        rounds = bench.measure("bench_load", blob, "checked", 6, SCENEBLOB_DEVICE="cpu")[1:]
        ours = median(entry["first_ray"] for entry in rounds)
        peer = (bench.best_of(2, "peer_assimp", bench.source("scan.glb"))["seconds"]
                + bench.best_of(1, "peer_embree", blob, "build", "medium")["seconds"])
        yield Row("first ray on scan, CPU", ours * 1e3, "ms", f"assimp+Embree {peer * 1e3:.0f}",
                  peer / ours, at_least=30, note="no copy; probe ray hits",
                  wrong=probe_missed(rounds) or not rounds[0]["in_place"])
    rounds = bench.measure("bench_load", blob, "trusted", 5)
    yield Row("trusted open of scan", median(entry["open"] for entry in rounds) * 1e3, "ms",
              at_most=1, note="probe ray hits", wrong=probe_missed(rounds))
