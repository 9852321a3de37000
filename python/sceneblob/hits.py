"""The results of queries."""

from typing import TYPE_CHECKING, Any, Iterable

import numpy as np

from . import _forked, _queries, tables
from ._inputs import Queries
from ._library import NONE, Array, lib

if TYPE_CHECKING:
    from .scene import Scene

_IN_RECORDS = {*(_queries.HIT.names or ()), *_queries.ALIASES}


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
        if name not in _queries.hit_fields() and not hasattr(type(self), name):
            raise AttributeError(f"hits have no field {name!r}")
        if self._records is None:
            raise AttributeError(f"{name!r} was not among the query's `fields`")
        if name not in _IN_RECORDS:
            self.compute([name])
            return self.__dict__[name]
        # The caller may write to a field, and all but t are needed to compute the others.
        values = self._records[name]
        return self.__dict__.setdefault(name, values if name == "t" else values.copy())

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *(() if self._records is None else _queries.hit_fields())}

    def compute(self, fields: Iterable[str]) -> None:
        """Computes several fields in one pass, which is faster than reading them one by one."""
        if self._records is None:
            return
        with _forked.lock:
            missing = tuple(name for name in fields
                            if name not in self.__dict__ and name not in _IN_RECORDS)
            if missing:
                self.__dict__.update(self._scene._run(
                    _queries.find_hits, "scb_cl_describe_hits", Queries({"hits": self._records}),
                    False, missing)[1])

    @property
    def hit(self) -> Array:
        """True where something was found."""
        return np.isfinite(self.t) if self._records is None else self._records["triangle"] != NONE

    def table(self, name: str) -> Array:
        """The hits' rows of a typed table, and zeros where there is none. A per-vertex table gives
        the rows of all three corners."""
        table = tables.find_table(self._scene._handle, name)
        wanted = lib.scb_user_row_fields(table)
        fields = {field: index for field, (index, _) in _queries.hit_fields().items()
                  if wanted >> index & 1}
        self.compute(fields)
        ids = {index: np.ascontiguousarray(getattr(self, field)) for field, index in fields.items()}
        return tables.gather(table, self._scene.tables[name], ids, self.shape)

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
