"""Devices, and scenes that are loaded on them.

An operation is a module's function whose first parameter is a Loaded, and whose other arguments and
result can be pickled. Scene._run runs one, in this process or, after a fork, in a helper.
"""

import os
import sys
from ctypes import byref, c_int32, c_uint32, c_void_p
from typing import Any, Callable, NamedTuple

from . import _c as c
from . import _forked
from ._blocks import Blocks
from ._library import Handle, encode, lib
from .errors import DeviceError

# "cpu", "gpu", a position in devices(), a pyopencl.CommandQueue, or None for the best device.
Device = Any

_queues: dict[int, c_void_p] = {}


class DeviceInfo(NamedTuple):
    name: str
    platform: str
    driver: str
    is_gpu: bool
    memory_bytes: int


def _describe(device: Any) -> DeviceInfo:
    return DeviceInfo(device.name.decode(), device.platform.decode(), device.driver.decode(),
                      bool(device.type & c.CL_DEVICE_TYPE_GPU), device.memory_bytes)


def devices() -> list[DeviceInfo]:
    """The OpenCL devices. Finding none is an error that says what to install."""
    if _forked.driver_is_lost:
        return _forked.helper().call(devices)
    _forked.driver_is_started = True
    count = c_uint32()
    lib.scb_cl_list_devices(None, 0, byref(count))
    found = (c.scb_cl_device * count.value)()
    lib.scb_cl_list_devices(found, len(found), byref(count))
    return [_describe(device) for device in found]


def is_queue(device: Device) -> bool:
    return hasattr(device, "int_ptr")


def open_queue(device: Device) -> c_void_p:
    """The scenes of one device share a queue, which lasts as long as the process."""
    _forked.driver_is_started = True
    if is_queue(device):
        if not isinstance(device, sys.modules["pyopencl"].CommandQueue):
            raise TypeError(f"a device from pyopencl must be a CommandQueue, not {device!r}")
        return c_void_p(device.int_ptr)
    chosen = c.scb_cl_device()
    choice = os.environ.get("SCENEBLOB_DEVICE", "") if device is None else str(device)
    lib.scb_cl_choose_device(encode(choice), chosen)
    if chosen.id not in _queues:
        context, queue = c_void_p(), c_void_p()
        lib.scb_cl_create_queue(chosen.id, byref(context), byref(queue))
        _queues[chosen.id] = queue
    return _queues[chosen.id]


def check(code: int, action: str) -> None:
    if code != c.CL_SUCCESS:
        raise DeviceError(f"cannot {action}: OpenCL error {code}")


def device_handle(release: Callable[[Any], object], value: int | None = None) -> Handle:
    """A forked child leaves its parent's objects alone: releasing them could hang."""
    owner, current = os.getpid(), os.getpid
    return Handle(lambda handle: current() == owner and release(handle), value)


def create(function: Any, release: Any, action: str, *arguments: Any) -> Handle:
    """Calls one of OpenCL's clCreate functions."""
    code = c_int32()
    created = device_handle(release, function(*arguments, byref(code)))
    check(code.value, action)
    return created


class Loaded:
    """A scb_cl_scene of this process."""

    def __init__(self, scene: Handle, scene_index: int, device: Device, flags: int = 0,
                 spare_instances: int = 0, **room: int) -> None:
        options = c.scb_cl_load_options(flags=flags | c.SCB_CL_LOAD_SCENE_INDEX,
                                        scene_index=scene_index, spare_instances=spare_instances)
        self.handle = device_handle(lib.scb_cl_unload)
        lib.scb_cl_load_with(scene, open_queue(device), options, c.scb_cl_room(**room),
                             byref(self.handle))
        self.queue: int = lib.scb_cl_get_queue(self.handle)
        self.scene, self.info = scene, c.scb_cl_info()
        lib.scb_cl_get_info(self.handle, self.info)
        self.blocks = Blocks()
        self.cache: dict[object, Any] = {}  # For what operations keep between calls.

    def run(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        return operation(self, *arguments)


def describe_device(gpu: Loaded) -> DeviceInfo:
    return _describe(lib.scb_cl_get_device(gpu.handle).contents)
