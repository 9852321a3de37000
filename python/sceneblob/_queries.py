"""The queries on host arrays, as operations on a loaded scene (see _device.py)."""

import functools
import itertools
from ctypes import addressof
from typing import Any

import numpy as np

from . import _c as c
from ._device import Loaded
from ._inputs import Queries
from ._library import Array, Handle, address, dtype_of, lib, view
from ._waiting import interruptibly
from .errors import ArgumentError
from .tables import scalar_dtype

HIT = dtype_of(c.scb_hit)
# Fewer queries are over before anybody could interrupt them.
_MANY = 1024


@functools.cache
def hit_fields() -> dict[str, tuple[int, np.dtype[Any]]]:
    """The SCB_HIT_* and the type of each field, by name."""
    found = itertools.takewhile(bool, map(lib.scb_get_hit_field, itertools.count()))
    return {info.name.decode(): (index, np.dtype((scalar_dtype(info.type), (info.component_count,)
                                                  if info.component_count > 1 else ())))
            for index, info in enumerate(field.contents for field in found)}


@functools.cache
def _members() -> list[tuple[int, int]]:
    return [(hit_fields()[name][0], getattr(c.scb_hit, name).offset) for name in HIT.names or ()]


def _call(function: str, gpu: Loaded, queries: Queries, *rest: Any) -> None:
    arrays = queries.describe()
    if arrays.count < _MANY:
        getattr(lib, function)(gpu.handle, arrays, *rest)
    else:
        interruptibly(arrays, getattr(lib, function), gpu.handle, arrays, *rest)


def find_hits(gpu: Loaded, function: str, queries: Queries, wants_records: bool,
              fields: tuple[str, ...]) -> tuple[Array | None, dict[str, Array]]:
    """Gives scb_hit records if they are wanted, and an array for each of `fields`."""
    outputs, records, values = c.scb_cl_hit_outputs(), None, {}
    columns = outputs.fields
    if wants_records:
        records = np.empty(queries.shape, HIT)
        start = address(records)
        for index, offset in _members():
            columns[index] = start + offset, HIT.itemsize
    for name in fields:
        if name not in hit_fields():
            raise ArgumentError(f"hits have no field {name!r}, only: {', '.join(hit_fields())}")
        index, dtype = hit_fields()[name]
        values[name] = np.empty(queries.shape, dtype)
        columns[index] = address(values[name]), 0
    _call(function, gpu, queries, outputs)
    return records, values


def find_values(gpu: Loaded, function: str, queries: Queries, dtype: type, *rule: int) -> Array:
    values: Array = np.empty(queries.shape, dtype)
    _call(function, gpu, queries, *rule, c.scb_cl_output(address(values)))
    return values


def find_all_hits(gpu: Loaded, queries: Queries) -> tuple[Array, Array]:
    """The hits and their offsets, in the memory that C found for them."""
    lists = c.scb_cl_hit_lists()
    owner = Handle(lambda _, free=lib.scb_cl_free_hit_lists: free(lists),  # type: ignore[misc]
                   addressof(lists))
    _call("scb_cl_all_hits_arrays", gpu, queries, lists)
    offsets = view(owner, lists.offsets, int(np.prod(queries.shape)) + 1, np.int64)
    return view(owner, lists.hits, int(offsets[-1]), HIT, is_writable=True), offsets
