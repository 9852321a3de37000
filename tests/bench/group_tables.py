"""Typed tables in and out of .npy, and a world composed of converted files."""

import time

import numpy as np

from harness import Row

RECORD = np.dtype([("kind", "u1"), ("position", "f4", 3), ("mass", "f8"), ("id", "u2")])


def numpy_seconds(source, target):
    """The same job by hand: the rows with a C struct's padding, in a file."""
    start = time.perf_counter()
    np.load(source, mmap_mode="r").astype(np.dtype(RECORD.descr, align=True)).tofile(target)
    return time.perf_counter() - start


def table_rows(bench):
    source, blob, back = (bench.work / name for name in ("rows.npy", "rows.sblob", "back.npy"))
    count = int(10_000_000 * bench.scale)
    data = np.random.default_rng(bench.seed).bytes(count * RECORD.itemsize)
    np.save(source, np.frombuffer(data, RECORD))
    into = min(bench.wall_seconds(bench.command, "convert", "--table", f"t={source}", "-o", blob)
               for _ in range(3))
    peer = min(numpy_seconds(source, back) for _ in range(3))
    out = min(bench.wall_seconds(bench.command, "export", blob, "-o", back) for _ in range(3))
    wrong = np.load(back).tobytes() != data
    yield Row("table from .npy", count / into / 1e6, "Mrows/s", f"numpy {count / peer / 1e6:.1f}",
              peer / into, wrong=wrong)
    yield Row("table to .npy", count / out / 1e6, "Mrows/s", note="same bytes", wrong=wrong)
    for path in (source, blob, back):
        path.unlink()


def compose_rows(bench):
    parts = [bench.convert(scene) for scene in bench.scenes if scene != "forest"]
    command = [bench.command, "convert", *parts, "-o", bench.work / "world.sblob"]
    fresh = bench.wall_seconds(*command, "--quality", bench.quality)
    reused = bench.wall_seconds(*command)
    bench.run(bench.command, "validate", command[-1])
    yield Row(f"compose {len(parts)} files", reused, "s", f"fresh BVH {fresh:.2f}", fresh / reused,
              note="valid")


def rows(bench):
    yield from table_rows(bench)
    if set(bench.scenes) - {"forest"}:
        yield from compose_rows(bench)
