"""The queries beyond the closest hit; on a CPU, beside Embree's and checked against them."""

import numpy as np

from harness import Row, geometric_mean

USES_DEVICE = True
QUERIES = (("all hits", "Mrays/s"), ("closest point", "Mpoints/s"), ("inside", "Mpoints/s"))
CLOSED = ("scan",)


def measure(bench, program, scene, counts, **environment):
    path = bench.work / "answers"
    results = bench.measure(program, bench.convert(scene), min(bench.repeat, 3),
                            bench.rays(scene, "random"), *counts, path, **environment)
    return results, np.split(np.fromfile(path, "<f4"), np.cumsum([*counts, counts[1]]))


def count_differences(query, ours, theirs, reach):
    if query == "closest point":
        # Ours are distances of real points, so one that is nearer than the peer's is right.
        return np.sum(ours > theirs + 1e-6 * reach)
    return np.sum(ours != theirs)


def signed_distance_row(scene, ours, theirs, answers, has_peer):
    """The peer has no such query, so its time is that of a closest point and of one ray."""
    _, distances, inside, signed = answers
    wrong = not (np.array_equal(np.signbit(signed), inside != 0)
                 and np.allclose(np.abs(signed), distances, 1e-4, 1e-5 * distances.max()))
    speed, peer_speed = ours[3]["speed"], 1 / (1 / theirs[1]["speed"] + 1 / theirs[2]["speed"])
    return Row(f"signed distance {scene}", speed, "Mpoints/s",
               f"Embree {peer_speed:.3g}" * has_peer,
               speed / peer_speed if has_peer else None, wrong=wrong,
               note=f"host call {ours[3]['host_speed']:.3g}; inside alone {ours[2]['speed']:.3g}")


def rows(bench):
    has_peer = bench.has("peer_embree_queries") and not bench.on_gpu
    ratios = {query: [] for query, _ in QUERIES}
    for scene in bench.scenes:
        rays = np.load(bench.rays(scene, "random"), mmap_mode="r")
        counts, reach = [len(rays) // 4] * 2, np.abs(rays[:1000, :3]).max()
        ours, answers = measure(bench, "bench_queries", scene, counts)
        # Without Embree, the CPU device checks a sample.
        few = counts if has_peer else [min(counts[0], 20_000)] * 2
        theirs, expected = measure(bench, "peer_embree_queries" if has_peer else "bench_queries",
                                   scene, few, SCENEBLOB_DEVICE="cpu")
        for i, (query, unit) in enumerate(QUERIES):
            if query == "inside" and scene not in CLOSED:
                continue
            differing = count_differences(query, answers[i][:few[0]], expected[i], reach)
            speed, peer_speed = ours[i]["speed"], theirs[i]["speed"]
            ratios[query].append(speed / peer_speed)
            # A long ray through a forest grazes some edge quite often.
            allowed = 2 + (2e-3 * expected[0].sum() if query == "all hits" else 0)
            yield Row(f"{query} {scene}", speed, unit, f"Embree {peer_speed:.3g}" * has_peer,
                      speed / peer_speed if has_peer else None, wrong=differing > allowed,
                      note=f"host call {ours[i]['host_speed']:.3g}; mean {answers[i].mean():.3g}; "
                           f"{differing} of {few[0]} differ")
        yield signed_distance_row(scene, ours, theirs, answers, has_peer)
    for query, _ in QUERIES[:2] if has_peer else ():
        mean = geometric_mean(ratios[query])
        yield Row(f"{query}, mean of {len(ratios[query])}", mean, "x", "Embree", mean)
