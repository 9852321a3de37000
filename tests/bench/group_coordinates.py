"""A tiled terrain in map coordinates, against the same terrain at zero."""

import numpy as np

from harness import Row, hits_differ

USES_DEVICE = True
UTM = np.array([691000.123, 5334000.457, 500.789])
TILES_ACROSS = 4
SPACING = 1.37
RAY_LENGTH = 100


def write_tiles(path, posts):
    """An OBJ with an object for each tile. Neighbours repeat their border posts."""
    side = (len(posts) - 1) // TILES_ACROSS
    corners = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    faces = (corners + (0, side + 1, side + 2, 0, side + 2, 1)).reshape(-1, 3) - (side + 1) ** 2
    with open(path, "w") as file:
        for x, y in side * np.array(list(np.ndindex(TILES_ACROSS, TILES_ACROSS))):
            file.write(f"o tile-{x}-{y}\n")
            tile = posts[x:x + side + 1, y:y + side + 1]
            np.savetxt(file, tile.reshape(-1, 3), "v %.3f %.3f %.3f")
            np.savetxt(file, faces, "f %d %d %d")


def rows(bench):
    rng = np.random.default_rng(bench.seed)
    side = TILES_ACROSS * max(int(100 * bench.scale ** 0.5), 2) + 1
    x, y = np.mgrid[:side, :side] * SPACING
    posts = np.stack([x, y, rng.uniform(-0.2, 0.2, x.shape)], -1).round(3)
    count = max(int(2 ** 20 * bench.scale), 1000)
    i, j = rng.integers(1, side - 2, (2, count))
    targets = posts[i, j] + rng.random((count, 1)) * (posts[i + 1, j] - posts[i, j])  # On edges.
    directions = rng.uniform(-0.5, 0.5, (count, 3)) - (0, 0, 1)
    rays = np.column_stack([targets - RAY_LENGTH * directions, np.zeros(count), directions,
                            np.full(count, np.inf)])
    blobs, results = [], []
    for name, shift in (("local", 0), ("utm", UTM)):
        write_tiles(bench.work / f"{name}.obj", posts + shift)
        blobs.append(bench.convert(bench.work / f"{name}.obj"))
        placed = rays.copy()
        placed[:, :3] += shift
        np.save(bench.work / "map-rays.npy", placed)
        placed[:, :3] -= bench.summary(blobs[-1])["origin"]
        np.save(bench.work / "device-rays.npy", placed.astype("<f4"))
        results += bench.trace(blobs[-1], [bench.work / "device-rays.npy"])
    local, far = results
    yield Row("terrain in UTM", far["batch"], "Mrays/s", f"at zero {local['batch']:.4g}",
              far["batch"] / local["batch"], wrong=hits_differ([far], [local], share=0))
    sizes = [blob.stat().st_size / 1e6 for blob in blobs]
    yield Row("its file", sizes[1], "MB", f"at zero {sizes[0]:.4g}", sizes[0] / sizes[1])
    bench.run(bench.command, "trace", blobs[1], bench.work / "map-rays.npy",
              "-o", bench.work / "map-hits.npy")
    error = np.abs(np.load(bench.work / "map-hits.npy")["t"] - RAY_LENGTH).max()
    yield Row("its largest error", 1000 * float(error), "mm", at_most=1)
