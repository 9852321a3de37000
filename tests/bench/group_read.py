"""The readers alone on scan, beside assimp and tinyobjloader."""

import numpy as np

from glb import read_meshes
from harness import Row, make_file

# The target is twice the fastest peer. fast_obj and miniply are not packaged, so theirs is scaled
# by how far they were ahead of assimp on two cores: 7.6 s to 1.1 s, and 2.8 s to 0.4 s.
TIMES_ASSIMP = {"obj": 13.8, "ply": 14, "stl": 2, "glb": 2}


def write_lines(file, line, rows):
    for block in np.array_split(rows, 1 + len(rows) // 100_000):
        file.write(line * len(block) % tuple(block.ravel().tolist()))


def write_ascii_ply(path, points, faces):
    with path.open("w") as file:
        file.write(f"ply\nformat ascii 1.0\nelement vertex {len(points)}\nproperty float x\n"
                   f"property float y\nproperty float z\nelement face {len(faces)}\n"
                   "property list uchar int vertex_indices\nend_header\n")
        write_lines(file, "%.6f %.6f %.6f\n", points)
        write_lines(file, "3 %d %d %d\n", faces)


def write_ascii_stl(path, points, faces):
    facet = "facet normal 0 0 0\nouter loop\n" + "vertex %e %e %e\n" * 3 + "endloop\nendfacet\n"
    with path.open("w") as file:
        file.write("solid scan\n")
        write_lines(file, facet, points[faces])
        file.write("endsolid scan\n")


def write_off(path, points, faces):
    with path.open("w") as file:
        file.write(f"OFF\n{len(points)} {len(faces)} 0\n")
        write_lines(file, "%.6f %.6f %.6f\n", points)
        write_lines(file, "3 %d %d %d\n", faces)


def write_dxf(path, points, faces):
    face = "0\n3DFACE\n8\nscan\n" + "".join(f"{axis}{corner}\n%.6f\n" for corner in range(4)
                                            for axis in (1, 2, 3))
    with path.open("w") as file:
        file.write("0\nSECTION\n2\nENTITIES\n")
        write_lines(file, face, points[faces[:, [0, 1, 2, 2]]])
        file.write("0\nENDSEC\n0\nEOF\n")


def write_quads(path, points, faces):
    """A grid of quadrilaterals with as many triangles as the scan, and its heights."""
    side = int((len(faces) / 2)**0.5) + 1
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    first = (1 + x * side + y)[(x < side - 1) & (y < side - 1)]
    with path.open("w") as file:
        write_lines(file, "v %.6f %.6f %.6f\n",
                    np.c_[x / side, y / side, np.resize(points[:, 2], len(x)) / side])
        write_lines(file, "f %d %d %d %d\n", first[:, None] + [0, side, side + 1, 1])


def read(bench, path):
    return bench.best_of(3, "bench_reader", path, bench.cores, 1)


def bytes_per_second(bench, path):
    return path.stat().st_size / read(bench, path)["seconds"]


def ascii_rows(bench):
    """STL takes four times OBJ's bytes, so it is written from a smaller scan."""
    obj_speed = bytes_per_second(bench, bench.source("scan.obj"))
    for suffix, write, scale in (("ply", write_ascii_ply, bench.scale),
                                 ("stl", write_ascii_stl, bench.scale / 10)):
        points, faces = read_meshes(bench.source("scan.glb", scale))[0]
        path = make_file(bench.inputs / f"scale-{scale:g}/ascii.{suffix}", write, points, faces)
        speed = bytes_per_second(bench, path)
        yield Row(f"read ASCII {suffix.upper()}", speed / 1e6, "MB/s",
                  f"our OBJ {obj_speed / 1e6:.0f}", speed / obj_speed, at_least=1,
                  note="same triangle count",
                  wrong=read(bench, path)["triangles"] != len(faces))


def other_text_rows(bench):
    scale = bench.scale / 10
    points, faces = read_meshes(bench.source("scan.glb", scale))[0]
    for name, write, peer, triangles in (
            ("scan.off", write_off, "assimp", len(faces)),
            ("scan.dxf", write_dxf, "assimp", len(faces)),
            ("quads.obj", write_quads, "tinyobjloader", 2 * int((len(faces) / 2)**0.5)**2)):
        path = make_file(bench.inputs / f"scale-{scale:g}/{name}", write, points, faces)
        ours = read(bench, path)
        row = Row(f"read {name}", ours["seconds"], "s", note="same triangle count",
                  wrong=ours["triangles"] != triangles)
        if bench.has(f"peer_{peer}"):
            seconds = bench.best_of(1, f"peer_{peer}", path)["seconds"]
            row.peer, row.ratio = f"{peer} {seconds:.3g}", seconds / ours["seconds"]
            row.at_least = 2
        yield row


def rows(bench):
    if "scan" not in bench.scenes:
        return
    triangles = len(read_meshes(bench.source("scan.glb"))[0][1])
    for suffix, target in TIMES_ASSIMP.items():
        path = bench.source(f"scan.{suffix}")
        ours = read(bench, path)
        peers = {"assimp": target} | ({"tinyobjloader": 2} if suffix == "obj" else {})
        for name in [name for name in peers if bench.has(f"peer_{name}")] or [None]:
            row = Row(f"read scan.{suffix}", ours["seconds"], "s", note="same triangle count",
                      wrong=ours["triangles"] != triangles)
            if name:
                seconds = bench.best_of(1, f"peer_{name}", path)["seconds"]
                row.peer, row.ratio = f"{name} {seconds:.3g}", seconds / ours["seconds"]
                row.at_least = peers[name]
            yield row
    yield from ascii_rows(bench)
    yield from other_text_rows(bench)
