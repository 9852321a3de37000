"""Checks users' arrays, and describes them to C where they lie."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _c as c
from ._library import NONE, Array, address
from .errors import ArgumentError

FLOAT_TYPES = {np.dtype(np.float32): c.SCB_FLOAT32, np.dtype(np.float64): c.SCB_FLOAT64}
_VECTORS = ("origins", "directions")


def reals(values: ArrayLike, name: str) -> Array:
    """As float32 or float64, copied only from another type."""
    array = np.asarray(values)
    if array.dtype in FLOAT_TYPES:
        return array
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    return array.astype(np.float64)


def vectors(values: ArrayLike, name: str, width: int = 3) -> Array:
    array = reals(values, name)
    if array.shape[-1:] != (width,):
        if array.shape == (0,):
            return array.reshape(0, width)
        raise ArgumentError(f"{name} must have the shape (..., {width}), not {array.shape}")
    return array


def vector(values: ArrayLike, name: str) -> tuple[float, ...]:
    """For a member of a struct, where ctypes would fill a short one with zeros."""
    array = reals(values, name)
    if array.shape != (3,):
        raise ArgumentError(f"{name} must be three numbers, not of the shape {array.shape}")
    return tuple(array.tolist())


def count(value: int, name: str) -> int:
    """For a member of a struct, where ctypes would wrap a negative one."""
    return int(ids(value, name))


def ids(values: ArrayLike, name: str) -> Array:
    """As uint32, which must hold them."""
    array = np.asarray(values)
    if array.size and array.dtype != np.uint32:
        if array.dtype.kind not in "iu":
            raise TypeError(f"{name} must be integers, not {array.dtype}")
        if array.min() < 0 or array.max() > NONE:
            raise ArgumentError(f"{name} must lie between 0 and {NONE}")
    return array.astype(np.uint32, copy=False)


def masks(values: ArrayLike) -> Array:
    """As uint32. A negative one, such as ~2, stands for its 32 bits."""
    array = np.asarray(values)
    if array.size and array.dtype.kind == "i" and -NONE - 1 <= array.min() < 0:
        array = np.where(array < 0, array + np.array([NONE + 1]), array).reshape(array.shape)
    return ids(array, "masks")


def matrices(values: ArrayLike, name: str) -> Array:
    """Affine matrices of 3 or 4 rows, or translations, as float64 of shape (..., 4, 4)."""
    array = reals(values, name)
    is_matrix = array.shape[-2:] in ((3, 4), (4, 4))
    if not is_matrix and array.shape[-1:] != (3,):
        raise ArgumentError(f"{name} must have the shape (..., 4, 4), (..., 3, 4) or, for "
                            f"translations, (..., 3), not {array.shape}")
    if array.shape[-2:] == (4, 4) and np.any(abs(array[..., 3, :] - (0, 0, 0, 1)) > 1e-6):
        raise ArgumentError(f"the last row of {name} must be 0 0 0 1; is it transposed?")
    result = np.zeros((*array.shape[:-2 if is_matrix else -1], 4, 4)) + np.eye(4)
    if is_matrix:
        result[..., :3, :] = array[..., :3, :]
    else:
        result[..., :3, 3] = array
    return result


def one_each(values: Array, owners: Array, row_shape: tuple[int, ...], name: str) -> Array:
    """A row for each owner, from that many or from one."""
    try:
        return np.broadcast_to(values, owners.shape + row_shape).reshape(-1, *row_shape)
    except ValueError:
        raise ArgumentError(f"the {name} do not fit instances of shape {owners.shape}") from None


def _find_rows(array: Array, shape: tuple[int, ...],
               row_shape: tuple[int, ...]) -> tuple[Array, int]:
    """The distinct rows of an array that is broadcast to `shape`, and how often each repeats before
    the next. They are copied only if no single stride reaches them all."""
    spread = np.broadcast_to(array, shape + row_shape)
    axes = [axis for axis, size in enumerate(shape) if size > 1 and spread.strides[axis]]
    first, end = (axes[0], axes[-1] + 1) if axes else (0, 0)
    index = tuple(slice(None) if first <= axis < end else slice(1) for axis in range(len(shape)))
    rows = spread[index].reshape(-1, *row_shape)
    # To C, a stride of 0 means packed.
    return rows.copy() if 0 in rows.strides else rows, math.prod(shape[end:])


class Queries:
    """Members of scb_cl_arrays that broadcast together."""

    def __init__(self, members: dict[str, Array]) -> None:
        self.members = members
        self.shape: tuple[int, ...] = ()
        for name, array in members.items():
            shape = array.shape[:-1] if name in _VECTORS else array.shape
            if shape and shape != self.shape:
                self.shape = self._broadcast(shape) if self.shape else shape
        self.count = math.prod(self.shape)

    def _broadcast(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        try:
            return np.broadcast_shapes(self.shape, shape)
        except ValueError:
            given = ", ".join(f"{name} {array.shape}" for name, array in self.members.items())
            raise ArgumentError(f"these shapes do not broadcast: {given}") from None

    def describe(self) -> Any:
        """A scb_cl_arrays, valid while this object lives."""
        count = self.count
        arrays = c.scb_cl_arrays(count)
        self._copies = []
        for name, array in self.members.items() if count else ():
            member, row_shape = getattr(arrays, name), (3,) if name in _VECTORS else ()
            row_count = array.size // 3 if row_shape else array.size
            if array.flags.c_contiguous and (row_count == count or row_count == 1):
                member.row_count = row_count
            else:
                if array.shape != (count, *row_shape) or 0 in array.strides:
                    array, member.repeat_count = _find_rows(array, self.shape, row_shape)
                    self._copies.append(array)
                member.row_count, member.stride_bytes = len(array), array.strides[0]
                member.component_stride_bytes = array.strides[1] if row_shape else 0
            member.data, member.type = address(array), FLOAT_TYPES.get(array.dtype, 0)
        return arrays


def _with_limits(members: dict[str, Array], tmin: ArrayLike | None, tmax: ArrayLike | None,
                 mask: ArrayLike | None) -> Queries:
    if tmin is not None:
        members["tmin"] = reals(tmin, "tmin")
    if tmax is not None:
        members["tmax"] = reals(tmax, "the greatest distance")
    if mask is not None:
        members["masks"] = masks(mask)
    return Queries(members)


def rays(origins: ArrayLike, directions: ArrayLike, tmin: ArrayLike | None, tmax: ArrayLike | None,
         mask: ArrayLike | None) -> Queries:
    return _with_limits({"origins": vectors(origins, "origins"),
                         "directions": vectors(directions, "directions")}, tmin, tmax, mask)


def points(positions: ArrayLike, max_distance: ArrayLike | None, mask: ArrayLike | None) -> Queries:
    return _with_limits({"origins": vectors(positions, "points")}, None, max_distance, mask)
