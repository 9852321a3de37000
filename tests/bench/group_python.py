"""The Python package, beside the C call and, on a CPU, beside Open3D."""

import json
import os
import sys
from pathlib import Path

import numpy as np

import workloads
from harness import Row

USES_DEVICE = True
PROGRAM = Path(__file__).with_name("time_python.py")
OPEN3D = Path(os.environ.get("SCB_OPEN3D_PYTHON", "/nonexistent"))
JOBS = ("cast", "occluded", "all_hits", "closest", "inside", "signed")
MILLION = 1_000_000
IMPORT = """import numpy, time
start = time.perf_counter()
import sceneblob
print(time.perf_counter() - start)"""


def write_inputs(bench, name, scale, count):
    vertices, faces = workloads.scan(np.random.default_rng(bench.seed), scale)
    rays = workloads.make_rays("scan", "random", bench.seed, int((count * 16 / 9)**0.5) + 2)[:count]
    rays[:, 7] = np.inf
    path = bench.work / f"python-{name}.npz"
    np.savez(path, vertices=vertices.astype("f4"), faces=faces.astype("u4"),
             rays=rays[:, [0, 1, 2, 4, 5, 6]].copy())
    return path, (vertices, faces, rays)


def arguments(bench, library, inputs, cases):
    python = ("env", f"PYTHONPATH={bench.build / 'python'}", sys.executable)
    return (*(python if library == "sceneblob" else ("env", "PYTHONPATH=", OPEN3D)), PROGRAM,
            library, inputs, bench.work / f"{library}.npz", *cases)


def measure(bench, library, inputs, cases):
    seconds = json.loads(bench.run(*arguments(bench, library, inputs, cases)))
    return seconds, dict(np.load(bench.work / f"{library}.npz"))


def beside_c(bench):
    inputs, (vertices, faces, rays) = write_inputs(bench, "c", 0.01 * bench.scale, MILLION)
    workloads.write_ply(bench.work / "python.ply", vertices, faces)
    np.save(bench.work / "python-rays.npy", rays)
    blob = bench.convert(bench.work / "python.ply", "--quality", "balanced")
    cases = ("1:2000", f"{MILLION}:{bench.repeat}")
    theirs = bench.measure("bench_host", blob, bench.work / "python-rays.npy",
                           *(f"separate:{case}" for case in cases))
    ours, answers = measure(bench, "sceneblob", inputs, [f"plain:{case}" for case in cases])
    bench.run(bench.command, "trace", blob, bench.work / "python-rays.npy", "-o",
              bench.work / "python-hits.npy")
    wrong = not np.array_equal(np.load(bench.work / "python-hits.npy")["t"],
                               answers[f"plain:{MILLION}"])
    one, million = (1e6 * run["seconds"] for run in theirs)
    yield Row("Python: one ray, beyond C", 1e6 * ours["plain:1"] - one, "us", f"C {one:.3g}",
              at_most=30)
    yield Row("Python: a million rays", 1e3 * ours[f"plain:{MILLION}"], "ms",
              f"C {million / 1e3:.3g}", million / 1e6 / ours[f"plain:{MILLION}"], 1 / 1.1,
              wrong=wrong, note="against the command's hits")


def share_differing(job, ours, theirs, points):
    if job == "closest":  # Of two that are equally near, either is right.
        ours, theirs = (np.linalg.norm(found - points[:len(found)], axis=1)
                        for found in (ours, theirs))
    return 1 - np.isclose(ours, theirs, 1e-4, 1e-5).mean()


def beside_open3d(bench, name, scale, count):
    inputs, (_, faces, rays) = write_inputs(bench, name, scale, count)
    cases = [f"{job}:{case}" for job in JOBS for case in ("1:300", f"{count}:{bench.repeat}")]
    (ours, answers), (theirs, expected) = (measure(bench, library, inputs, cases)
                                           for library in ("sceneblob", "open3d"))
    for case in ours:
        job, size = case.split(":")
        share = share_differing(job, answers[case], expected[case], rays[:, :3])
        yield Row(f"Python {job}, {size} on {len(faces)}", 1e3 * ours[case], "ms",
                  f"Open3D {1e3 * theirs[case]:.3g}", theirs[case] / ours[case],
                  2 if job == "signed" and size != "1" else 1, wrong=share > 1e-3,
                  note=f"{share:.2g} of the answers differ")
    for job in ("cast", "signed"):
        we, they = (bench.wall_seconds(*arguments(bench, library, inputs, [f"{job}:{count}:0"]))
                    for library in ("sceneblob", "open3d"))
        yield Row(f"Python process: {job}, {name}", we, "s", f"Open3D {they:.3g}", they / we,
                  2 if job == "signed" else 1)


def rows(bench):
    runs = [float(bench.run(sys.executable, "-c", IMPORT, PYTHONPATH=str(bench.build / "python")))
            for _ in range(5)]
    yield Row("Python: import, beyond numpy", 1e3 * min(runs), "ms", at_most=50)
    yield from beside_c(bench)
    if OPEN3D.exists() and not bench.on_gpu:
        yield from beside_open3d(bench, "small", 0.001, 10_000)
        yield from beside_open3d(bench, "large", 0.1 * bench.scale, 200_000)
