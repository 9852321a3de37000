"""The queries on host arrays, as operations on a loaded scene (see _device.py)."""

import functools
import itertools
import struct
from ctypes import addressof, byref, c_char, sizeof
from typing import Any

import numpy as np

from . import _c as c
from ._device import Loaded
from ._inputs import Queries
from ._library import Array, Handle, bare, dtype_of, lib, view
from ._waiting import interruptibly
from .errors import ArgumentError, exception_for
from .tables import scalar_dtype

HIT = dtype_of(c.scb_hit)
# C takes up to this many queries in one piece, so it would never ask whether to stop.
_FEW = 1 << 15
_LARGE = 1 << 18  # In bytes.
# Attributes of Hits, and the fields that they come from.
ALIASES = {"distance": "t", "hit": "t"}
# These fill in scb_cl_output several times as fast as ctypes does.
_set_data = struct.Struct("P").pack_into
_set_members = struct.Struct("Pq" * len(HIT.names or ())).pack_into


@functools.cache
def hit_fields() -> dict[str, tuple[int, np.dtype[Any]]]:
    """The SCB_HIT_* and the type of each field, by name."""
    found = itertools.takewhile(bool, map(lib.scb_get_hit_field, itertools.count()))
    return {info.name.decode(): (index, np.dtype((scalar_dtype(info.type), (info.component_count,)
                                                  if info.component_count > 1 else ())))
            for index, info in enumerate(field.contents for field in found)}


@functools.lru_cache
def _plan_fields(names: tuple[str, ...]) -> list[tuple[str, int, np.dtype[Any]]]:
    """The name, the place in scb_cl_hit_outputs and the type of each field."""
    plan = []
    for name in dict.fromkeys(ALIASES.get(name, name) for name in names):
        if name not in hit_fields():
            raise ArgumentError(f"hits have no field {name!r}, only: {', '.join(hit_fields())}")
        index, dtype = hit_fields()[name]
        plan.append((name, index * sizeof(c.scb_cl_output), dtype))
    return plan


def _allocate(gpu: Loaded, queries: Queries, dtype: np.dtype[Any]) -> tuple[Array, int]:
    """A result and its address, which ctypes finds three times as fast as numpy does."""
    size_bytes = queries.count * dtype.itemsize
    memory: Any = gpu.blocks.lend(size_bytes) if size_bytes >= _LARGE else bytearray(size_bytes)
    return (np.ndarray(queries.shape, dtype, memory),
            addressof(c_char.from_buffer(memory)) if size_bytes else 0)


def _call(function: str, gpu: Loaded, queries: Queries, *rest: Any) -> None:
    arrays = queries.describe()
    if queries.count > _FEW:
        return interruptibly(arrays, getattr(lib, function), gpu.handle, arrays, *rest)
    error = c.scb_error()
    if status := bare(function)(gpu.handle, byref(arrays), *rest, byref(error)):
        raise exception_for(status, error)


def find_hits(gpu: Loaded, function: str, queries: Queries, wants_records: bool,
              fields: tuple[str, ...]) -> tuple[Array | None, dict[str, Array]]:
    """Gives scb_hit records if they are wanted, and an array for each of `fields`."""
    if not (wants_records or fields):
        raise ArgumentError("`fields` is empty")
    outputs, records, values = c.scb_cl_hit_outputs(), None, {}
    if wants_records:
        (records, t), size = _allocate(gpu, queries, HIT), HIT.itemsize
        if t:
            _set_members(outputs, 0, t, size, t + 4, size, t + 8, size, t + 12, size, t + 16, size)
    for name, offset, dtype in _plan_fields(fields):
        values[name], start = _allocate(gpu, queries, dtype)
        _set_data(outputs, offset, start)
    _call(function, gpu, queries, byref(outputs))
    return records, values


def find_values(gpu: Loaded, function: str, queries: Queries, dtype: type, *rule: int) -> Array:
    values, start = _allocate(gpu, queries, np.dtype(dtype))
    _call(function, gpu, queries, *rule, byref(c.scb_cl_output(start)))
    return values


def find_all_hits(gpu: Loaded, queries: Queries) -> tuple[Array, Array]:
    """The hits and their offsets, in the memory that C found for them."""
    lists = c.scb_cl_hit_lists()
    owner = Handle(lambda _, free=lib.scb_cl_free_hit_lists: free(lists),  # type: ignore[misc]
                   addressof(lists))
    _call("scb_cl_all_hits_arrays", gpu, queries, byref(lists))
    offsets = view(owner, lists.offsets, queries.count + 1, np.int64)
    return view(owner, lists.hits, int(offsets[-1]), HIT, is_writable=True), offsets
