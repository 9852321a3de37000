"""Users' own OpenCL kernels."""

import math
import operator
import re
from ctypes import byref, c_char_p, c_size_t, c_void_p, create_string_buffer, sizeof
from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

from . import _c as c
from . import _forked
from ._device import Loaded, check, create, device_handle
from ._library import Array, Handle, encode, lib
from ._waiting import wait_for
from .batches import check_context, is_device_array
from .errors import ArgumentError

if TYPE_CHECKING:
    from .scene import Scene

_SCALARS = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8",
                ulong="u8", half="f2", float="f4", double="f8")


def _with_header(scene: Handle, source: str) -> bytes:
    """The source, after the library and the structs of the scene's typed tables."""
    header = c_char_p()
    lib.scb_make_header(scene, byref(header))
    text = header.value or b""
    lib.scb_free_header(header)
    return b'#include "sceneblob.cl"\n' + text + b'\n#line 1 "kernel"\n' + (encode(source) or b"")


def _find_kernel(gpu: Loaded, source: str, name: str | None, options: str) -> Handle:
    key = source, name, options
    if key not in gpu.cache:
        program = device_handle(lib.clReleaseProgram)
        wait_for(lib.scb_cl_build_program, gpu.handle, _with_header(gpu.scene, source),
                 c.scb_cl_build_options(encode(options), b"kernel"), byref(program))
        listing = create_string_buffer(len(source) + 4096)
        check(lib.clGetProgramInfo(program, c.CL_PROGRAM_KERNEL_NAMES, len(listing), listing, None),
              "list the kernels")
        names = [found for found in listing.value.decode().split(";")
                 if found and not found.startswith("scb_")]
        if name not in names and (name or len(names) != 1):
            raise ArgumentError(f"name one of the source's kernels: {', '.join(names) or 'none'}")
        gpu.cache[key] = create(lib.clCreateKernel, lib.clReleaseKernel, "create the kernel",
                                program, encode(name or names[0]))
    return gpu.cache[key]


def build(gpu: Loaded, source: str, name: str | None, options: str) -> str:
    """Gives the kernel's name."""
    found = create_string_buffer(len(source) + 4096)
    check(lib.clGetKernelInfo(_find_kernel(gpu, source, name, options), c.CL_KERNEL_FUNCTION_NAME,
                              len(found), found, None), "name the kernel")
    return found.value.decode()


def _upload(gpu: Loaded, array: Array) -> Handle:
    context = c_void_p()
    check(lib.clGetCommandQueueInfo(gpu.queue, c.CL_QUEUE_CONTEXT, sizeof(context),
                                    byref(context), None), "use the queue")
    return create(lib.clCreateBuffer, lib.clReleaseMemObject, "copy an array to the device",
                  context, c.CL_MEM_COPY_HOST_PTR, array.nbytes, array)


def _set_arguments(gpu: Loaded, kernel: Handle, arguments: Sequence[Any]) -> dict[int, Handle]:
    """Gives the buffers that were made for numpy arrays, by position."""
    buffers = {}
    for index, argument in enumerate(arguments):
        if isinstance(argument, np.generic):
            value = argument.tobytes()
        elif is_device_array(argument):
            check_context(gpu, argument)
            argument.finish()
            value = bytes(c_void_p(argument.data.int_ptr if argument.size else None))
        elif argument.size:
            buffers[index] = _upload(gpu, argument)
            value = bytes(buffers[index])
        else:
            value = bytes(c_void_p())
        if lib.clSetKernelArg(kernel, index, len(value), value) != c.CL_SUCCESS:
            raise ArgumentError(f"the kernel's parameter {index} does not take this argument")
    lib.scb_cl_set_scene_args(gpu.handle, kernel, len(arguments))
    return buffers


def _group_shape(sizes: tuple[int, ...]) -> list[int]:
    """Small groups suit a traversal, and PoCL's own choice of thousands overflows its stack."""
    shape, room = [], 64
    for size in sizes:
        shape.append(next(side for side in range(room, 0, -1) if size % side == 0))
        room //= shape[-1]
    return shape


def launch(gpu: Loaded, key: tuple[str, str | None, str], sizes: tuple[int, ...],
           arguments: Sequence[Any], written: set[int]) -> dict[int, Array]:
    """An operation (see _device.py). Gives the arrays at the `written` positions afterwards."""
    queue = gpu.queue
    with _forked.lock:  # A kernel's arguments are shared by all threads.
        kernel = _find_kernel(gpu, *key)
        buffers = _set_arguments(gpu, kernel, arguments)
        shape = c_size_t * len(sizes)
        check(lib.clEnqueueNDRangeKernel(queue, kernel, len(sizes), None, shape(*sizes),
                                         shape(*_group_shape(sizes)), 0, None, None),
              "run the kernel")
    results = {index: arguments[index] for index in written if index in buffers}
    if not results:
        return results
    wait_for(lambda: check(lib.clFinish(queue), "run the kernel"))
    for index, array in results.items():
        check(lib.clEnqueueReadBuffer(queue, buffers[index], 1, 0, array.nbytes, array, 0, None,
                                      None), "read an array back")
    return results


def _declared_types(source: str, name: str) -> list[np.dtype[Any] | None]:
    """The scalar type of each parameter, or of what it points to; None for any other type. Drivers
    know them only for a program that was just compiled, and not for one from the cache."""
    code = re.sub(r"//[^\n]*|/\*.*?\*/", " ", source, flags=re.DOTALL)
    found = re.findall(rf"\bvoid\s+{name}\s*\(([^()#]*)\)", code)
    # A vector counts only behind a pointer.
    scalar = re.compile(rf"\b({'|'.join(_SCALARS)})(\d+\b[^*]*\*|\b)")
    words = map(scalar.search, found[0].split(",") if len(found) == 1 else ())
    return [np.dtype(_SCALARS[word[1]]) if word else None for word in words]


def _as_number(value: int | float, declared: np.dtype[Any] | None, index: int) -> Any:
    kind = np.dtype("f4" if isinstance(value, float) else "i4") if declared is None else declared
    if kind.kind == "f":
        return kind.type(value)
    bits = 8 * kind.itemsize
    if isinstance(value, float) or not -2**(bits - 1) <= value < 2**bits:
        raise ArgumentError(f"the kernel's parameter {index}, of {kind}, cannot take {value}")
    return np.dtype(f"u{kind.itemsize}").type(value % 2**bits)


def _as_argument(value: Any, declared: np.dtype[Any] | None, index: int) -> Any:
    if isinstance(value, np.generic):
        if declared is None or value.dtype.kind not in "fiub":
            return value
        value = value.item()
    if isinstance(value, (int, float)):
        return _as_number(value, declared, index)
    if not (isinstance(value, np.ndarray) or is_device_array(value)) or value.dtype.hasobject:
        raise TypeError(f"a kernel takes numbers and arrays of them, not {value!r:.80}")
    given = value.dtype
    if declared is not None and given.kind in "fiub" and (
            not given.isnative or given.itemsize != declared.itemsize or
            (given.kind == "f") != (declared.kind == "f")):
        raise TypeError(f"the kernel's parameter {index} takes {declared}, not an array of {given}")
    return np.ascontiguousarray(value) if isinstance(value, np.ndarray) else value


class Kernel:
    """Call it with the number of work-items, or their shape, and then with the arguments that come
    before SCB_SCENE_ARGS.

    A numpy array is copied to the device, and back unless it is read-only. A pyopencl array is used
    where it is. An array must have its parameter's type, and a number is converted to it.
    """

    def __init__(self, scene: "Scene", source: str, name: str | None, options: str) -> None:
        self._scene, self._key = scene, (source, name, options)
        self._types = dict(enumerate(_declared_types(source, scene._run(build, *self._key))))

    def __call__(self, size: int | Sequence[int], *arguments: Any) -> None:
        sizes = tuple(map(operator.index, np.atleast_1d(size)))
        if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
            raise ArgumentError(f"work-items cannot have the shape {sizes}")
        if math.prod(sizes) == 0:
            return
        given = [_as_argument(argument, self._types.get(index), index)
                 for index, argument in enumerate(arguments)]
        written = {index for index, argument in enumerate(arguments)
                   if isinstance(argument, np.ndarray) and argument.flags.writeable}
        for index, array in self._scene._run(launch, self._key, sizes, given, written).items():
            if array is not arguments[index]:
                arguments[index][...] = array.reshape(arguments[index].shape)
        for argument in filter(is_device_array, arguments):
            import pyopencl

            argument.add_event(pyopencl.enqueue_marker(self._scene.batches.queue))
