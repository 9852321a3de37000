"""The results of queries."""

from typing import TYPE_CHECKING, Any, Iterable

import numpy as np

from . import _forked, _queries, tables
from ._inputs import Queries
from ._library import NONE, Array
from .errors import ArgumentError

if TYPE_CHECKING:
    from .scene import Scene


class Hits:
    """Each field is an array in the shape of the queries, and is computed when first read.

    For a miss, `t` is infinite, `position` is NaN, ids are NONE and the rest is zero.
    """

    t: Array  # In units of the direction's length. For closest points, the distance.
    u: Array  # The point is (1 - u - v) * corner 0 + u * corner 1 + v * corner 2.
    v: Array
    triangle: Array  # In its mesh.
    placement: Array  # Scene.path gives the instances that lead to it.
    position: Array  # float64, in the source's coordinates.
    normal: Array  # The triangle's own, out of its front.
    shading_normal: Array
    material: Array
    face: Array  # The source's polygon.
    user_id: Array
    instance: Array  # The innermost.
    mesh: Array
    vertices: Array  # The triangle's corners, counted from the mesh's first vertex.
    colour: Array  # The vertices' linear RGBA, else white.
    uv: Array

    def __init__(self, scene: "Scene", shape: tuple[int, ...], records: Array | None,
                 values: dict[str, Array]) -> None:
        self.shape, self._scene, self._records = shape, scene, records
        self.__dict__.update(values)

    def __getattr__(self, name: str) -> Array:
        if name not in _queries.hit_fields():
            raise AttributeError(f"hits have no field {name!r}")
        if self._records is None:
            raise AttributeError(f"{name!r} was not among the query's `fields`")
        self.compute([name])
        return self.__dict__[name]

    def compute(self, fields: Iterable[str]) -> None:
        """Computes several fields in one pass, which is faster than reading them one by one."""
        if self._records is None:
            return
        with _forked.lock:
            missing = {name for name in fields if name not in self.__dict__}
            members = missing.intersection(_queries.HIT.names or ())
            # The caller may write to a field, and all but t are needed to compute the others.
            self.__dict__.update({name: self._records[name] if name == "t"
                                  else self._records[name].copy() for name in members})
            if missing - members:
                self.__dict__.update(self._scene._run(
                    _queries.find_hits, "scb_cl_describe_hits", Queries(hits=self._records), False,
                    tuple(missing - members))[1])

    @property
    def hit(self) -> Array:
        """True where something was found."""
        return np.isfinite(self.t) if self._records is None else self._records["triangle"] != NONE

    def table(self, name: str) -> Array:
        """The hits' rows of a typed table, and zeros where there is none. A per-vertex table gives
        the rows of all three corners."""
        table = self._scene.tables[name]
        owner = table.kind.removeprefix("per-")
        if owner == table.kind:
            raise ArgumentError(f"the table {name!r} is {table.kind}, so a hit has no row in it")
        if owner not in ("triangle", "vertex"):
            return tables.take(table.rows, getattr(self, owner))
        run = tables.take(table.runs, self.mesh)
        within = self.triangle if owner == "triangle" else self.vertices
        if owner == "vertex":
            run = run[..., None]
        exists = (within != NONE) & (within < run["row_count"])
        return tables.take(table.rows, np.where(exists, run["first_row"].astype(int) + within, -1))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._scene._watch(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape}>"


class ClosestPoints(Hits):
    @property
    def distance(self) -> Array:
        return self.t


class AllHits(Hits):
    """The hits of all rays in one row, each ray's in order of `t`."""

    offsets: Array  # Those of ray i, counted in C order, are offsets[i]:offsets[i + 1].
    counts: Array  # In the shape of the rays.

    @property
    def ray(self) -> Array:
        """Each hit's ray, counted in C order."""
        return np.repeat(np.arange(self.counts.size), self.counts.ravel())
