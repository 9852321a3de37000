"""Queries on pyopencl's arrays, whose results stay on the device."""

import sys
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _c as c
from . import _forked
from ._device import Loaded
from ._library import constant, dtype_of, lib, pointer
from .errors import ArgumentError, DeviceError

if TYPE_CHECKING:
    from .scene import Scene

DeviceArray = Any  # pyopencl.array.Array
RAY, HIT, POINT, CLOSEST = map(dtype_of, (c.scb_ray, c.scb_hit, c.scb_point, c.scb_closest))


def is_device_array(value: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(value, module.Array)


def _queue(gpu: Loaded) -> Any:
    import pyopencl

    return pyopencl.CommandQueue.from_int_ptr(gpu.queue)


def check_context(gpu: Loaded, array: DeviceArray) -> None:
    if array.context != _queue(gpu).context:
        raise ArgumentError("the array is in another OpenCL context than the scene; make it with "
                            "scene.batches.queue, or use scene.to(array.queue)")
    if array.offset or not array.flags.c_contiguous:
        raise ArgumentError("a pyopencl array must be contiguous, and start where its buffer does")


def _shape_of(rows: DeviceArray, row: np.dtype[Any]) -> tuple[int, ...]:
    width = row.itemsize // 4
    if is_device_array(rows) and rows.dtype == row:
        return rows.shape
    if is_device_array(rows) and rows.dtype == np.float32 and rows.shape[-1:] == (width,):
        return rows.shape[:-1]
    raise ArgumentError(f"expected a pyopencl array of {row.names}, or rows of {width} float32")


class Batches:
    """Rays are rows of RAY or of 8 float32, and points are rows of POINT or of 4 float32. Both are
    relative to Scene.origin. The calls enqueue on the array's queue, and return."""

    def __init__(self, scene: "Scene") -> None:
        if _forked.driver_is_lost:
            raise DeviceError("pyopencl cannot work in a forked child of a process that used "
                              "OpenCL; pass numpy arrays, or use multiprocessing's spawn")
        self._scene = scene

    @property
    def _gpu(self) -> Loaded:
        return self._scene._loaded()

    @property
    def queue(self) -> Any:
        """The scene's queue, as a pyopencl.CommandQueue."""
        return _queue(self._gpu)

    def _enqueue(self, function: Any, rows: DeviceArray, row: np.dtype[Any], result: Any,
                 mask: int | None, *rule: int) -> DeviceArray:
        import pyopencl.array

        shape = _shape_of(rows, row)
        check_context(self._gpu, rows)
        queue = rows.queue or self.queue
        results = pyopencl.array.empty(queue, shape, result, allocator=rows.allocator)
        if not results.size:
            return results
        batch = c.scb_cl_batch(rays=rows.data.int_ptr, results=results.data.int_ptr,
                               count=min(results.size, c.SCB_NONE), queue=queue.int_ptr)
        if mask is not None:
            batch.flags, batch.mask = c.SCB_CL_USE_MASK, mask
        if events := [event.int_ptr for event in rows.events]:
            batch.wait_list = pointer((c_void_p * len(events))(*events))
            batch.wait_count = len(events)
        done = c_void_p()
        function(self._gpu.handle, batch, *rule, byref(done))
        results.add_event(pyopencl.Event.from_int_ptr(done.value, retain=False))
        return results

    def cast_rays(self, rays: DeviceArray, *, mask: int | None = None) -> DeviceArray:
        """Gives rows of HIT."""
        return self._enqueue(lib.scb_cl_intersect, rays, RAY, HIT, mask)

    def occluded(self, rays: DeviceArray, *, mask: int | None = None) -> DeviceArray:
        """Gives uint8, 0 or 1."""
        return self._enqueue(lib.scb_cl_occluded, rays, RAY, np.uint8, mask)

    def closest_points(self, points: DeviceArray, *, mask: int | None = None) -> DeviceArray:
        """Gives rows of CLOSEST."""
        return self._enqueue(lib.scb_cl_closest_point, points, POINT, CLOSEST, mask)

    def contains(self, points: DeviceArray, *, rule: str = "nonzero",
                 mask: int | None = None) -> DeviceArray:
        """Gives uint8, 0 or 1."""
        return self._enqueue(lib.scb_cl_inside, points, POINT, np.uint8, mask,
                             constant("SCB_INSIDE_", rule))

    def signed_distance(self, points: DeviceArray, *, rule: str = "nonzero",
                        mask: int | None = None) -> DeviceArray:
        """Gives float32."""
        return self._enqueue(lib.scb_cl_signed_distance, points, POINT, np.float32, mask,
                             constant("SCB_INSIDE_", rule))
