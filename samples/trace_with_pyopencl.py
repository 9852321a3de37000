#!/usr/bin/python3
"""Loads a scene into pyopencl's own context through ctypes, and traces it from a kernel.

    trace_with_pyopencl.py FILE.sblob [LIBRARY]

Prints the distance to the scene from its origin along each axis.
"""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_void_p

import numpy as np
import pyopencl as cl

SOURCE = b"""
#include "sceneblob.cl"
kernel void depth(global const scb_ray *rays, global float *out, SCB_SCENE_ARGS)
{
    scb_hit hit;
    size_t i = get_global_id(0);
    out[i] = scb_intersect(SCB_SCENE, rays[i], &hit) ? hit.t : INFINITY;
}
"""


class Error(ctypes.Structure):
    """scb_error"""

    _fields_ = [("status", ctypes.c_int32), ("rule", ctypes.c_char * 12),
                ("offset", ctypes.c_uint64), ("message", ctypes.c_char * 1000)]


def main(path: str, library_path: str = "libsceneblob.so.1") -> None:
    library = ctypes.CDLL(library_path)

    def call(name: str, *arguments: object) -> None:
        error = Error()
        if library[name](*arguments, byref(error)) != 0:
            sys.exit(error.message.decode())

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    scene, gpu, source = c_void_p(), c_void_p(), c_char_p()
    call("scb_open", os.fsencode(path), None, byref(scene))
    call("scb_cl_load", scene, c_void_p(queue.int_ptr), None, byref(gpu))
    library.scb_close(scene)

    # pyopencl builds the program, from the source and options that the library hands out.
    call("scb_cl_expand_source", SOURCE, b"depth.cl", byref(source))
    library.scb_cl_compiler_options.restype = c_char_p
    program = cl.Program(context, ctypes.string_at(source).decode())
    program.build(library.scb_cl_compiler_options(gpu).decode(), cache_dir=False)
    library.scb_cl_free_text(source)

    rays = np.zeros((6, 8), np.float32)
    rays[:, 4:7], rays[:, 7] = np.vstack([np.eye(3), -np.eye(3)]), np.inf
    depths = np.zeros(len(rays), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (rays, depths)]
    kernel = cl.Kernel(program, "depth")
    for index, buffer in enumerate(buffers):
        kernel.set_arg(index, buffer)
    call("scb_cl_set_scene_args", gpu, c_void_p(kernel.int_ptr), len(buffers))
    cl.enqueue_nd_range_kernel(queue, kernel, (len(rays),), None)
    cl.enqueue_copy(queue, depths, buffers[1])
    library.scb_cl_unload(gpu)
    for name, depth in zip(("+x", "+y", "+z", "-x", "-y", "-z"), depths):
        print(f"{name} {depth:g}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
