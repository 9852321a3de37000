"""Shapes, and the queries' answers by brute force in double."""

import numpy as np

from device_scene import NONE
from shading_reference import affine, rotation, to_scene, unit

CUBE = dict(
    positions=[(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)],
    triangles=[(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1), (2, 3, 7),
               (2, 7, 6), (0, 2, 6), (0, 6, 4), (1, 5, 7), (1, 7, 3)])


def torus(rings, sides):
    i, j = np.divmod(np.arange(rings * sides), sides)
    u, v = i * 2 * np.pi / rings, j * 2 * np.pi / sides
    radius = 1 + 0.45 * np.cos(v)
    i1, j1 = (i + 1) % rings, (j + 1) % sides
    quads = np.stack([i * sides + j, i * sides + j1, i1 * sides + j1, i1 * sides + j], 1)
    return dict(positions=np.stack([radius * np.cos(u), 0.45 * np.sin(v), radius * np.sin(u)], 1),
                triangles=quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def soup(corners):
    return dict(positions=np.reshape(corners, (-1, 3)),
                triangles=np.arange(np.size(corners) // 3).reshape(-1, 3))


def skewed(rng, spread):
    """A transform with shear and non-uniform scale, mirrored half of the time."""
    scales = np.diag(rng.uniform(0.4, 1.6, 3) * (rng.choice([-1, 1]), 1, 1))
    transform = affine(rotation(rng) @ scales @ rotation(rng), rng.uniform(-spread, spread, 3))
    return transform.astype("<f4").astype(float)


def random_rays(rng, count, spread):
    """Unnormalised, and half of them with an interval that cuts the scene."""
    origins = rng.uniform(-spread, spread, (count, 3))
    directions = rng.uniform(-spread, spread, (count, 3)) * 0.7 - origins
    ends = np.where(rng.random((count, 1)) < 0.5, (0, np.inf), (-0.3, 0.8))
    return np.c_[origins, ends[:, 0], directions, ends[:, 1]].astype("<f4")


def dot(a, b):
    return np.einsum("...i,...i", a, b)


class World:
    """Every triangle that can be hit, as placed. `paths` maps placements to their instances."""

    def __init__(self, builder, paths=None):
        corners, ids, masks, signs = [], [], [], []
        self.paths = dict(enumerate(builder.paths())) if paths is None else paths
        for placement, path in self.paths.items():
            mask = np.bitwise_and.reduce([instance["mask"] for instance in path])
            if not mask or not all(np.isfinite(i["transform"]).all() and
                                   np.linalg.matrix_rank(i["transform"][:3, :3]) == 3
                                   for i in path):
                continue
            mesh, matrix = builder.meshes[path[-1]["target"]], to_scene(path)
            count = len(mesh["triangles"])
            placed = mesh["positions"] @ matrix[:3, :3].T + matrix[:3, 3]
            corners.append(placed[mesh["triangles"]])
            ids.append(placement << 32 | np.arange(count))
            masks.append(np.full(count, mask))
            signs.append(np.full(count, np.sign(np.linalg.det(matrix))))
        self.corners, self.ids, self.masks, self.signs = map(np.concatenate,
                                                             (corners, ids, masks, signs))

    def rows_of(self, hits):
        ids = hits["placement"].astype(int) << 32 | hits["triangle"]
        rows = np.searchsorted(self.ids, ids).clip(0, len(self.ids) - 1)
        assert np.array_equal(self.ids[rows], ids), "a hit names what cannot be hit"
        return rows

    def point_of(self, hits):
        a, b, c = np.moveaxis(self.corners[self.rows_of(hits)], -2, 0)
        return a + hits["u"][..., None] * (b - a) + hits["v"][..., None] * (c - a)

    def check_hits(self, ray, hits, slack, mask=NONE):
        """A crossing within `slack` of an edge or of the interval's ends may go either way."""
        origin, direction = ray[:3].astype(float), ray[4:7].astype(float)
        order = [tuple(hit) for hit in hits[["t", "placement", "triangle"]]]
        assert order == sorted(set(order))
        speed = np.linalg.norm(direction)
        side = unit(np.cross(direction, (0.36, 0.48, 0.8)))
        axes = np.stack([side, np.cross(direction / speed, side), direction / speed], 1)
        x, y, z = np.moveaxis((self.corners - origin) @ axes, -1, 0)
        (x1, y1), (x2, y2) = ((x[:, k], y[:, k]) for k in ([1, 2, 0], [2, 0, 1]))
        areas = x1 * y2 - y1 * x2
        with np.errstate(all="ignore"):
            total = areas.sum(1)
            margin = (areas * np.sign(total)[:, None] / np.hypot(x2 - x1, y2 - y1)).min(1)
            t = dot(areas, z) / total / speed
            margin = np.minimum(margin, np.minimum(t - ray[3], ray[7] - t) * speed / 100)
        found = np.zeros(len(t), bool)
        found[self.rows_of(hits)] = True
        is_seen = self.masks & mask != 0
        assert found[(margin > slack) & is_seen].all(), "a hit is missing"
        assert ((margin > -slack) & is_seen)[found].all(), "a hit is wrong"
        on_ray = origin + hits["t"][:, None] * direction
        assert np.allclose(self.point_of(hits), on_ray, rtol=0, atol=30 * slack)

    def distance(self, point, mask=NONE):
        corners = self.corners[self.masks & mask != 0] - point
        edges = np.roll(corners, -1, 1) - corners
        shares = (-dot(corners, edges) / dot(edges, edges)).clip(0, 1)
        to_edges = np.linalg.norm(corners + shares[..., None] * edges, axis=-1).min()
        normals = unit(np.cross(edges[:, 0], edges[:, 1]))
        is_above = (dot(np.cross(corners, edges), normals[:, None]) >= 0).all(1)
        return np.abs(dot(corners[:, 0], normals))[is_above].min(initial=to_edges)

    def check_closest(self, points, found, slack, mask=NONE):
        expected = [self.distance(point, mask) for point in points.astype(float)]
        hits = found["hit"]
        assert np.allclose(hits["t"], expected, rtol=0, atol=slack)
        assert np.allclose(self.point_of(hits), found["position"], rtol=0, atol=slack)
        assert np.allclose(np.linalg.norm(self.point_of(hits) - points, axis=1), expected, rtol=0,
                           atol=slack)
        assert (self.masks[self.rows_of(hits)] & mask).all()

    def winding(self, point, mask=NONE):
        return round(self.solid_angle(point, mask))

    def solid_angle(self, point, mask=NONE):
        """In whole spheres (Van Oosterom and Strackee), so that no ray is involved."""
        a, b, c = np.moveaxis(unit(self.corners - point), 1, 0)
        angles = np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))
        return (angles * self.signs)[self.masks & mask != 0].sum() / (2 * np.pi)
