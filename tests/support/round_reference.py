"""Spheres and round segments in double, by searching along the axis for the sphere that counts."""

import numpy as np

STEPS = 70
RUN_RADII = 3


def lowest(function, low, high):
    """Where a convex function is least."""
    for _ in range(STEPS):
        left, right = low + 0.382 * (high - low), high - 0.382 * (high - low)
        falls = function(left) > function(right)
        low, high = np.where(falls, left, low), np.where(falls, high, right)
    return (low + high) / 2


def last_inside(gap, inside, outside):
    for _ in range(STEPS):
        middle = (inside + outside) / 2
        is_in = gap(middle) <= 0
        inside, outside = np.where(is_in, middle, inside), np.where(is_in, outside, middle)
    return inside


class Rounds:
    """Rows of x, y, z and radius: spheres, or with `curves`, each vertex's curve, segments."""

    def __init__(self, rows, curves=None):
        rows = np.asarray(rows, float)
        self.is_joined = curves is not None
        self.ids = np.flatnonzero(np.diff(curves) == 0) if self.is_joined else np.arange(len(rows))
        self.a, self.b = rows[self.ids], rows[self.ids + self.is_joined]

    def distances(self, points):
        """Signed, from each point to each primitive."""
        def distance(share):
            sphere = self.a + share[..., None] * (self.b - self.a)
            return np.linalg.norm(points[:, None] - sphere[..., :3], axis=-1) - sphere[..., 3]

        zeros = np.zeros((len(points), len(self.ids)))
        return distance(lowest(distance, zeros, zeros + 1))

    def spans(self, origins, directions):
        """For each pair that meets: the ray, the solid, the entry and the exit. Then for each
        ray, how narrowly it meets or misses a primitive, as a share of that one's radius."""
        lengths = np.linalg.norm(directions, axis=1)
        units = (directions / lengths[:, None])[:, None]
        ends = []
        for end in self.a, self.b:
            offset = end[:, :3] - origins[:, None]
            depth = np.sum(offset * units, -1, keepdims=True)
            radius = np.broadcast_to(end[:, 3:], depth.shape)
            ends.append(np.concatenate([offset - depth * units, radius, depth], -1))
        start, step = ends[0], ends[1] - ends[0]

        def parts(share):
            at = start + share[..., None] * step
            return np.linalg.norm(at[..., :3], axis=-1), at[..., 3], at[..., 4]

        def gap(share):
            return np.subtract(*parts(share)[:2])

        def end_of_chord(share, side):
            apart, radius, depth = parts(share)
            return side * depth - np.sqrt(np.maximum(radius**2 - apart**2, 0))

        zeros = np.zeros(start.shape[:2])
        solids = self.solids(parts(lowest(lambda share: parts(share)[0], zeros, zeros + 1))[0])
        nearest = lowest(gap, zeros, zeros + 1)
        gaps = gap(nearest)
        rays, met = np.nonzero(gaps <= 0)
        start, step, nearest = start[rays, met], step[rays, met], nearest[rays, met]
        low, high = (last_inside(gap, nearest, nearest * 0 + end) for end in (0, 1))
        entry, exit = (
            side * end_of_chord(lowest(lambda s: end_of_chord(s, side), low, high), side)
            / lengths[rays] for side in (1, -1))
        margins = np.abs(gaps / np.maximum(self.a[:, 3], self.b[:, 3])).min(axis=1)
        return rays, solids[rays, met], entry, exit, margins

    def solids(self, gaps):
        """From a line's or a point's distance to each axis: a number for each primitive, which
        those of one run of a curve share."""
        is_near = gaps <= RUN_RADII * np.maximum(self.a[:, 3], self.b[:, 3])
        joins = is_near[:, 1:] & is_near[:, :-1] & (np.diff(self.ids) == 1) & self.is_joined
        return np.pad(np.cumsum(~joins, axis=1), ((0, 0), (1, 0)))

    def crossings(self, origins, directions):
        """Each ray's sorted t on the outer surface, behind its origin too, and its margin."""
        *spans, margins = self.spans(origins, directions)
        merged, last = [[] for _ in origins], None
        for ray, solid, entry, exit in sorted(zip(*spans)):
            if last == (ray, solid) and entry <= merged[ray][-1]:
                merged[ray][-1] = max(merged[ray][-1], exit)
            else:
                merged[ray] += [entry, exit]
            last = ray, solid
        return [np.sort(ts) for ts in merged], margins
