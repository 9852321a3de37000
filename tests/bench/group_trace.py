"""Batch and per-ray tracing on a GPU, against the best peer's figures on an H100."""

from harness import FULL_WIDTH, KINDS, SCENES, THIRD_PARTY, Row, geometric_mean

USES_DEVICE = True

# Measured on an H100 with tinybvh 1.6.7 and OptiX 9.0: Mrays/s for each kind of ray.
BEST_PEER = {
    "sponza": ("tinybvh", (4376, 2039, 2432)),
    "bathroom": ("tinybvh", (6737, 2697, 5010)),
    "tangle": ("tinybvh", (699, 254, 291)),
    "scan": ("tinybvh", (3863, 1155, 1736)),
    "forest": ("OptiX", (204, 115, 59)),
}
# The rays that hit, by OptiX, and how many of them graze closely enough to go either way.
HITS = {
    "sponza": ((8_244_789, 8_159_214, 6_613_498), 20),
    "bathroom": ((8_012_249, 8_083_785, 1_887_278), 20),
    "tangle": ((5_233_449, 4_382_402, 7_051_470), 200),
    "scan": ((4_183_675, 4_524_045, 6_878_378), 20),
    "forest": ((5_363_400, 6_626_256, 8_292_589), 200),
}


def check(bench, scene, index, result):
    """Gives a note, and whether the results are wrong."""
    note, wrong = f"{result['hits']} hits", False
    if (bench.seed, bench.width) == (1, FULL_WIDTH) and (bench.scale == 1 or scene in THIRD_PARTY):
        counts, tolerance = HITS[scene]
        excess = result["hits"] - counts[index]
        note, wrong = f"hits {excess:+}", abs(excess) > tolerance
    if result["differences"]:
        note += f", {result['differences']} differ per ray"
    return note, wrong or result["differences"] > 1e-5 * result["rays"]


def rows(bench):
    if not bench.on_gpu:
        return
    bench.make_files([bench.source_job(SCENES[scene]) for scene in bench.scenes]
                     + [bench.rays_job(scene, kind) for scene in bench.scenes for kind in KINDS])
    cells = []
    for scene in bench.scenes:
        peer, speeds = BEST_PEER[scene]
        for index, result in enumerate(bench.trace_workload(bench.convert(scene), scene)):
            note, wrong = check(bench, scene, index, result)
            batch, per_ray = result["batch"] / speeds[index], result["per_ray"] / speeds[index]
            cells.append(result | {"kind": KINDS[index], "batch ratio": batch,
                                   "per_ray ratio": per_ray})
            yield Row(f"batch {scene} {KINDS[index]}", result["batch"], "Mrays/s",
                      f"{peer} {speeds[index]}", batch, at_least=1.1, wrong=wrong,
                      note=f"per ray {result['per_ray']:.0f} ({per_ray:.2f}); {note}")
    random = [cell for cell in cells if cell["kind"] == "random"]
    for work, chosen, key, target in (("batch", cells, "batch", 3.0),
                                      ("batch, random rays", random, "batch", 2.3),
                                      ("per-ray call", cells, "per_ray", 1.4)):
        if chosen:
            yield Row(f"{work}, mean of {len(chosen)}", geometric_mean(c[key] for c in chosen),
                      "Mrays/s", "best", geometric_mean(c[f"{key} ratio"] for c in chosen),
                      at_least=target)
    if cells:
        yield Row("host arrays, transfers included", geometric_mean(c["host"] for c in cells),
                  "Mrays/s", note="same hits as the batch")
