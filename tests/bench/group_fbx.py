"""The FBX reader alone, beside assimp: one large mesh and many small ones, in both forms."""

import sys
from pathlib import Path

import numpy as np

from harness import Row, make_file

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))

from fbx_files import Fbx, layer  # noqa: E402


def write(path, order, mesh_count, side):
    """Hilly grids of quadrilaterals, with normals and UVs as exporters write them."""
    fbx, rng = Fbx(7400, order), np.random.default_rng(1)
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    faces = (x * side + y)[(x < side - 1) & (y < side - 1)][:, None] + [0, side, side + 1, 1]
    for number in range(mesh_count):
        slopes = rng.normal(size=(len(x), 3)) * 0.1
        normals = slopes + [0, 0, 1]
        normals = np.float32(normals / np.linalg.norm(normals, axis=1, keepdims=True))
        fbx.mesh(f"part {number}", {"Lcl Translation": (float(number * side), 0.0, 0.0)}, None,
                 np.float32(np.c_[x, y, 0 * x] + slopes), faces, [
                     layer("Normal", "ByPolygonVertex", Normals=np.float64(normals[faces])),
                     layer("UV", "ByPolygonVertex", UV=np.c_[x, y] / side, UVIndex=np.int32(faces)),
                     ("Layer", (0,), [("LayerElement", (), [("Type", (f"LayerElement{kind}",), []),
                                                            ("TypedIndex", (0,), [])])
                                      for kind in ("Normal", "UV")])])
    path.write_bytes(fbx.contents())


def rows(bench):
    for form, order, share in ("binary", "<", 1), ("ascii", None, 0.25):
        size = bench.scale * share
        for name, mesh_count, side in (("large", 1, 2 + int(1000 * size**0.5)),
                                       ("parts", 1 + int(4000 * size), 16)):
            path = make_file(bench.inputs / f"scale-{bench.scale:g}/{name}-{form}.fbx", write,
                             order, mesh_count, side)
            ours = bench.best_of(3, "bench_reader", path, bench.cores, 1)
            row = Row(f"read {path.name}", ours["seconds"], "s", note="same triangle count",
                      wrong=ours["triangles"] != 2 * mesh_count * (side - 1)**2)
            if bench.has("peer_assimp"):
                seconds = bench.best_of(3, "peer_assimp", path)["seconds"]
                row.peer, row.ratio = f"assimp {seconds:.3g}", seconds / ours["seconds"]
                row.at_least = 3
            yield row
