"""The format's tables and users' typed tables, as numpy arrays."""

import functools
import itertools
import math
from ctypes import byref, c_uint64
from typing import Any, Iterator, Mapping, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _c as c
from ._library import NONE, Array, Handle, address, constant, dtype_of, encode, lib, pointer, view
from .errors import ArgumentError


class Table(NamedTuple):
    """A typed table."""

    kind: str  # Such as "per-triangle".
    rows: Array
    runs: Array  # `first_row` and `row_count`: of each mesh, or of a ragged table's runs.


@functools.cache
def scalar_dtype(type_id: int) -> np.dtype[Any]:
    return np.dtype("S1" if type_id == c.SCB_TYPE_CHAR else lib.scb_type_name(type_id).decode())


def _record(fields: list[tuple[str, np.dtype[Any], int]], size_bytes: int) -> np.dtype[Any]:
    """From names, types and offsets. One field with no name is a plain value."""
    names, formats, offsets = zip(*fields)
    if names == ("",):
        return formats[0]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets,
                     "itemsize": size_bytes})


@functools.cache
def _format_dtype(table: int) -> np.dtype[Any]:
    fields = []
    for found in itertools.takewhile(bool, (lib.scb_table_field(table, index)
                                            for index in itertools.count())):
        field = found.contents
        scalar = scalar_dtype(field.type)
        count, columns = field.size_bytes // scalar.itemsize, field.column_count
        shape = (count // columns, columns) if columns else (count,) if count > 1 else ()
        fields.append((field.name.decode(), np.dtype((scalar, shape)), field.offset))
    stride = lib.scb_table_stride(table)
    return _record(fields, stride) if fields else np.dtype((np.uint8, (stride,)))


def records(scene: Handle, name: str) -> Array:
    table, count = constant("SCB_TABLE_", name), c_uint64()
    start = lib.scb_get_table(scene, table, byref(count))
    return view(scene, start, count.value, _format_dtype(table))


def get_name(scene: Handle, name: int) -> str:
    return lib.scb_get_name(scene, int(name)).decode()


def _stored_dtype(scene: Handle, fields: Array, size_bytes: int) -> np.dtype[Any]:
    members, index = [], 0
    while index < len(fields):
        field = fields[index]
        end = index + 1 + int(field["nested_count"])
        shape = [int(size) for size in field["shape"] if size]
        if field["type"] == c.SCB_TYPE_RECORD:
            element = _stored_dtype(scene, fields[index + 1:end], int(field["element_bytes"]))
        elif field["type"] == c.SCB_TYPE_CHAR and shape:
            element = np.dtype(f"S{shape.pop()}")
        else:
            element = scalar_dtype(int(field["type"]))
            # numpy has no padding between elements, so arrays of 3-vectors show a fourth lane.
            lanes = field["element_bytes"] // element.itemsize if shape else field["lanes"]
            shape += [int(lanes)] * int(lanes > 1)
        members.append((get_name(scene, field["name"]), np.dtype((element, tuple(shape))),
                        int(field["offset"])))
        index = end
    return _record(members, size_bytes)


def _padded(row: np.dtype[Any], size_bytes: int) -> np.dtype[Any]:
    return np.dtype({"names": ["row"], "formats": [row], "itemsize": size_bytes})


def typed_tables(scene: Handle) -> dict[str, Table]:
    found = {}
    for index in range(len(records(scene, "user_tables"))):
        table = c.scb_table_view()
        lib.scb_get_user_table(scene, index, table)
        fields = view(scene, table.fields, table.field_count, dtype_of(c.scb_user_field))
        dtype = _stored_dtype(scene, fields, table.row_bytes)
        padded = _padded(dtype, table.row_bytes)
        found[table.name.decode()] = Table(
            lib.scb_rows_kind_name(table.kind).decode(),
            view(scene, table.rows, table.row_count, padded)["row"],
            view(scene, table.runs, table.run_count, dtype_of(c.scb_user_run)))
    return found


def find_table(scene: Handle, name: str) -> Any:
    """A scb_table_view."""
    index, table = lib.scb_find_user_table(scene, encode(name)), c.scb_table_view()
    if index == NONE:
        raise ArgumentError(f"no table is named {name!r}")
    lib.scb_get_user_table(scene, index, table)
    return table


def gather(table: Any, typed: Table, ids: dict[int, Array], shape: tuple[int, ...]) -> Array:
    """The rows of hits, from the contiguous arrays of some SCB_HIT_*."""
    hits = c.scb_cl_hit_outputs()
    for field, values in ids.items():
        hits.fields[field].data = address(values)
    row = np.dtype((typed.rows.dtype, typed.rows.shape[1:]))
    corners = (3,) * (table.kind == c.SCB_ROWS_PER_VERTEX)
    rows = np.empty(shape + corners, _padded(row, table.row_bytes))
    lib.scb_gather_user_rows(table, hits, math.prod(shape), rows)
    return rows["row"]


def _describe_field(name: str, dtype: np.dtype[Any], offset: int) -> Any:
    base, shape = dtype.base, dtype.shape
    field = c.scb_field(encode(name), offset=offset, stride_bytes=base.itemsize)
    if base.names:
        members = _describe_fields(base)
        field.fields, field.field_count = pointer(members), len(members)
    elif base.kind == "S":
        field.type, field.stride_bytes, shape = c.SCB_TYPE_CHAR, 1, (*shape, base.itemsize)
    else:
        types = {scalar_dtype(id): id for id in range(c.SCB_TYPE_RECORD + 1, c.SCB_TYPE_COUNT)}
        if base not in types:
            raise TypeError(f"a table cannot hold {base}" + f" (the field {name!r})" * bool(name))
        field.type = types[base]
    if len(shape) > c.SCB_MAX_FIELD_RANK or 0 in shape:
        raise ArgumentError(f"a field cannot have the shape {shape}")
    field.shape[:len(shape)] = shape
    if not shape:
        field.stride_bytes = 0
    return field


def _describe_fields(dtype: np.dtype[Any]) -> Any:
    members: Any = dtype.fields
    fields = ([_describe_field(name, *members[name][:2]) for name in dtype.names] if dtype.names
              else [_describe_field("", dtype, 0)])
    return (c.scb_field * len(fields))(*fields)


def add_table(builder: Handle, name: str, rows: Array, kind: str,
              offsets: ArrayLike | None) -> None:
    rows = np.ascontiguousarray(rows, rows.dtype.newbyteorder("="))
    fields = _describe_fields(np.dtype((rows.dtype, rows.shape[1:])))
    table = c.scb_table_input(encode(name), constant("SCB_ROWS_", kind), fields=pointer(fields),
                              field_count=len(fields), row_count=len(rows))
    table.flags = c.SCB_ROWS_COMPLETE * kind.startswith("per")
    table.rows = address(rows), rows.itemsize * math.prod(rows.shape[1:])
    if offsets is not None:
        ends = np.ascontiguousarray(np.asarray(offsets).astype(np.int64, casting="same_kind"))
        if ends.ndim != 1 or not ends.size:
            raise ArgumentError("offsets must be a list that starts with 0")
        table.offsets, table.run_count = address(ends), len(ends) - 1
    lib.scb_builder_add_table(builder, table, None)


def owners(kind: str) -> str:
    """The table whose names key a typed table of this kind."""
    named = {"per-material": "materials", "per-mesh": "meshes", "per-instance": "instances"}
    if kind not in named:
        raise ArgumentError(f"the rows of a table that is {kind} have no names")
    return named[kind]


def rows_by_name(values: Mapping[str, Any], names: list[str], dtype: Any, kind: str) -> Array:
    """A row for each of `names`: its value, or zeros."""
    if unknown := set(values) - set(names):
        raise ArgumentError(f"none of the {owners(kind)} is named {min(unknown)!r}")
    given = np.array(list(values.values()), dtype)
    rows = np.zeros((len(given) + 1, *given.shape[1:]), given.dtype)
    rows[:-1] = given
    positions = {name: position for position, name in enumerate(values)}
    return rows[[positions.get(name, -1) for name in names]]


class Mesh:
    """A mesh's stored arrays. An attribute that it lacks is None."""

    def __init__(self, scene: Handle, row: Any) -> None:
        def part(table: str, first: int, count: int = row["vertex_count"]) -> Any:
            return None if first == NONE else records(scene, table)[first:int(first) + int(count)]

        self.name = get_name(scene, row["name"])
        self.origin: Array = row["origin"]
        self.positions: Array = part("positions", row["first_vertex"])  # Relative to the origin.
        self._residuals = part("position_residuals", row["first_vertex"])
        self.kind = ("spheres" if row["flags"] & c.SCB_MESH_SPHERES else
                     "segments" if row["flags"] & c.SCB_MESH_SEGMENTS else "triangles")
        is_round = self.kind != "triangles"
        self.triangles: Array = part("triangles", row["first_triangle"],
                                     0 if is_round else row["triangle_count"])
        self._radii = part("radii", row["first_triangle"] if is_round else NONE)
        self.faces: Array | None = part("faces", row["first_face"], row["triangle_count"])
        self.normals: Array | None = part("normals", row["first_normal"])
        self.uvs: Array | None = part("uvs", row["first_uv"][0])
        self.colours: Array | None = part("colours", row["first_colour"])

    @property
    def vertices(self) -> Array:
        """A copy of the positions in the source's coordinates, with all their precision."""
        vertices = self.positions.astype(float)
        vertices[:len(self._residuals)] += self._residuals
        return vertices + self.origin

    @property
    def radii(self) -> Array | None:
        """For each vertex of spheres or segments."""
        return None if self._radii is None else np.abs(self._radii)

    @property
    def segments(self) -> Array:
        """The vertices at which a segment starts, which are also the numbers that hits give."""
        return np.flatnonzero(~np.signbit(self._radii) if self.kind == "segments" else ())

    def __repr__(self) -> str:
        rows = dict(triangles=self.triangles, spheres=self.positions, segments=self.segments)
        return f"<Mesh {self.name!r}: {len(rows[self.kind]):,} {self.kind}>"


def meshes(scene: Handle) -> Iterator[Mesh]:
    return (Mesh(scene, row) for row in records(scene, "meshes"))
