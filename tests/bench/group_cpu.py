"""Tracing on the CPU device beside Embree in robust mode, compared ray by ray."""

from harness import FULL_WIDTH, KINDS, Row, geometric_mean, make_file, queries, write_rays


def cpu_rays(bench, scene, kind):
    """Where the default device is a GPU, its ray files are too long for a CPU."""
    if not bench.on_gpu:
        return bench.rays(scene, kind)
    path = bench.work / f"{scene}-{kind}.npy"
    return make_file(path, write_rays, scene, kind, bench.seed, FULL_WIDTH // 4)


def rows(bench):
    if not bench.has("peer_embree"):
        return
    cells = []
    for scene in bench.scenes:
        blob = bench.convert(scene)
        rays = [cpu_rays(bench, scene, kind) for kind in KINDS]
        hits = [bench.work / f"{kind}.hits" for kind in KINDS]
        ours = bench.trace(blob, rays, hits, SCENEBLOB_DEVICE="cpu")
        theirs = bench.measure("peer_embree", blob, bench.repeat, *queries(rays, hits))
        for kind, result, peer in zip(KINDS, ours, theirs):
            cells.append(result | peer)
            faults = peer["we_are_wrong"] + result["differences"]
            yield Row(f"CPU batch {scene} {kind}", result["batch"], "Mrays/s",
                      f"Embree {peer['speed']:.3g}", result["batch"] / peer["speed"],
                      at_least=0.8,
                      note=f"per ray {result['per_ray']:.3g}; {faults} wrong, {peer['excused']} "
                           f"excused, Embree wrong on {peer['embree_wrong']}",
                      wrong=faults > 0)
    if not cells:
        return
    embree = geometric_mean(cell["speed"] for cell in cells)
    for work, key, target in (("CPU batch", "batch", 1.3), ("CPU per-ray call", "per_ray", 0.8)):
        speed = geometric_mean(cell[key] for cell in cells)
        yield Row(f"{work}, mean of {len(cells)}", speed, "Mrays/s", f"Embree {embree:.3g}",
                  speed / embree, at_least=target)
    yield Row("ties and grazing rays excused", sum(cell["excused"] for cell in cells), "rays",
              note=f"of {sum(cell['rays'] for cell in cells)} compared with Embree")
