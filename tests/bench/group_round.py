"""Hair as segments and a scan as points, against their triangles and against Embree."""

import numpy as np

import workloads
from group_cpu import cpu_rays
from harness import KINDS, SCENES, Row, make_file, mean_speed, queries, speed_ratio

USES_DEVICE = True


def write_hair(path, seed, scale):
    """The spines of `tangle`."""
    rng, count = np.random.default_rng(seed), int(10_000 * scale)
    spines = workloads.wander(rng, count, 51, 0.02) + rng.uniform(-0.6, 0.6, (count, 1, 3))
    starts = np.arange(count * 51).reshape(count, 51)[:, :-1].ravel()
    write_ply(path, spines.reshape(-1, 3), np.column_stack([starts, starts + 1]))


def write_cloud(path, seed, scale):
    """As many points as `scan` has triangles, in no order."""
    rng = np.random.default_rng(seed)
    points = workloads.scan(rng, 2 * scale)[0].astype("<f4")
    write_ply(path, points[rng.permutation(len(points))], np.zeros((0, 2)))


def write_ply(path, points, edges):
    header = (f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
              "property float x\nproperty float y\nproperty float z\n"
              f"element edge {len(edges)}\nproperty int vertex1\nproperty int vertex2\n"
              "end_header\n")
    path.write_bytes(header.encode() + points.astype("<f4").tobytes()
                     + edges.astype("<i4").tobytes())


def convert(bench, source, *options):
    """Gives the file and the seconds."""
    blob = bench.work / f"{source.stem}.sblob"
    return blob, bench.wall_seconds(bench.command, "convert", source, "-o", blob, "--quality",
                                    bench.quality, *options)


def embree_rows(bench, name, blob, scene):
    rays = [cpu_rays(bench, scene, kind) for kind in KINDS]
    hits = [bench.work / f"{kind}.hits" for kind in KINDS]
    ours = bench.trace(blob, rays, hits, SCENEBLOB_DEVICE="cpu")
    theirs = bench.measure("peer_embree", blob, bench.repeat, *queries(rays, hits))
    for kind, result, peer in zip(KINDS, ours, theirs):
        faults = peer["we_are_wrong"] + result["differences"]
        yield Row(f"CPU {name} {kind}", result["batch"], "Mrays/s", f"Embree {peer['speed']:.3g}",
                  result["batch"] / peer["speed"], at_least=1, wrong=faults > 0,
                  note=f"{faults} wrong, {peer['excused']} excused, Embree wrong on "
                       f"{peer['embree_wrong']}")


def speeds(results):
    return ", ".join(f"{kind} {result['batch']:.0f}" for kind, result in zip(KINDS, results))


def rows(bench):
    folder = bench.inputs / f"scale-{bench.scale:g}"
    jobs = [(folder / "hair.ply", write_hair, bench.seed, bench.scale),
            (folder / "cloud.ply", write_cloud, bench.seed, bench.scale),
            bench.source_job(SCENES["tangle"]), bench.source_job("scan.ply")]
    bench.make_files(jobs + [bench.rays_job(scene, kind) for scene in ("tangle", "scan")
                             for kind in KINDS])
    sources = [make_file(*job) for job in jobs]
    hair, tubes = convert(bench, sources[0], "--line-radius", 0.001)[0], bench.convert("tangle")
    (cloud, cloud_seconds), (_, scan_seconds) = (convert(bench, sources[i]) for i in (1, 3))
    sizes = [blob.stat().st_size / 1e6 for blob in (hair, tubes)]
    yield Row("tangle as segments", sizes[0], "MB", f"triangles {sizes[1]:.4g}",
              sizes[1] / sizes[0], at_least=3)
    yield Row("scan as points", cloud.stat().st_size / bench.summary(cloud)["spheres"], "B/point",
              at_most=32)
    yield Row("converting the points", cloud_seconds, "s", f"as many triangles {scan_seconds:.3g}",
              scan_seconds / cloud_seconds, at_least=0.5)
    if bench.on_gpu:
        ours, theirs = bench.trace_workload(hair, "tangle"), bench.trace_workload(tubes, "tangle")
        yield Row("tracing the segments", mean_speed(ours), "Mrays/s",
                  f"triangles {mean_speed(theirs):.0f}", speed_ratio(ours, theirs), at_least=1,
                  note=f"{speeds(ours)}; triangles: {speeds(theirs)}",
                  wrong=any(result["differences"] for result in ours))
        ours = bench.trace_workload(cloud, "scan")
        yield Row("tracing the points", mean_speed(ours), "Mrays/s", at_least=2000,
                  note=speeds(ours), wrong=any(result["differences"] for result in ours))
    if bench.has("peer_embree"):
        yield from embree_rows(bench, "segments", hair, "tangle")
        yield from embree_rows(bench, "points", cloud, "scan")
