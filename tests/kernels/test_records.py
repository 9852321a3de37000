"""A kernel reports every field of every shared record, and the host agrees.

The records are read from the headers, so a new one is covered as soon as it is declared. One text
reads them on both sides, compiled as C and as OpenCL C.
"""

import ctypes
import os
import re

import numpy as np

from conftest import BUILD, ROOT, run

HEADERS = sorted((ROOT / "kernels").glob("*/*.h"))

PRELUDE = """
#ifdef __OPENCL_VERSION__
#define BITS_float(x) as_uint(x)
#define BITS_scb_f64(x) (x)
#define ENTRY kernel void
#else
#define BITS_float(x) ((union { float value; scb_u32 bits; }){x}).bits
#define BITS_scb_f64(x) ((union { double value; scb_u64 bits; }){x}).bits
#define ENTRY void
#define global
#endif
#define ECHO(type, field, bits) \\
    *out++ = (scb_u64)((global const char *)&(field) - bytes); \\
    *out++ = sizeof(field); \\
    for (unsigned i = 0; i < sizeof(field) / sizeof(type); i++) \\
        *out++ = bits(((global const type *)&(field))[i]);
"""


def declared_records():
    """{record: [(type, field)]}"""
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in HEADERS), flags=re.S)
    records = {}
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
        if "*" in body:  # Pointers stay on the side that made them.
            continue
        records[name] = re.findall(r"(\w+) (\w+)(?:\[[^\]]+\])*;", body)
        assert len(records[name]) == body.count(";") and "," not in body, name
    assert set(re.findall(r"SCB_RECORD_SIZE\((scb_\w+)", text)) <= set(records)
    return records


def scalar_fields(records, name, prefix):
    for kind, field in records[name]:
        if kind in records:
            yield from scalar_fields(records, kind, f"{prefix}.{field}")
        else:
            yield kind, f"{prefix}.{field}"


def echo_source(records):
    lines = [f"#include <{path.parent.name}/{path.name}>" for path in HEADERS]
    lines += [PRELUDE, "ENTRY echo(global const char *bytes, global scb_u64 *out) {",
              "global scb_u64 *count = out++;"]
    for name in records:
        lines.append(f"*out++ = sizeof({name});")
        for kind, field in scalar_fields(records, name, f"((global const {name} *)bytes)[1]"):
            bits = f"BITS_{kind}" if kind in ("float", "scb_f64") else ""
            lines.append(f"ECHO({kind}, {field}, {bits})")
    return "\n".join([*lines, "*count = (scb_u64)(out - count);", "}"])


def checked(code):
    assert code == 0


def run_on_device(source, data, out):
    """Through ctypes alone, so that the test needs no optional package."""
    library, cl = ctypes.CDLL(str(BUILD / "libsceneblob.so")), ctypes.CDLL("libOpenCL.so.1")
    pointer, size = ctypes.c_void_p, ctypes.c_size_t

    def create(name, *arguments):
        getattr(cl, name).restype = pointer
        return pointer(getattr(cl, name)(*arguments, None))

    device, context, queue, text = (pointer * 128)(), pointer(), pointer(), ctypes.c_char_p()
    checked(library.scb_cl_choose_device(os.environb.get(b"SCENEBLOB_DEVICE"), device, None))
    checked(library.scb_cl_create_queue(pointer(device[0]), ctypes.byref(context),
                                        ctypes.byref(queue), None))
    checked(library.scb_cl_expand_source(source.encode(), None, ctypes.byref(text), None))
    program = create("clCreateProgramWithSource", context, 1, ctypes.byref(text), None)
    checked(cl.clBuildProgram(program, 0, None, None, None, None))
    kernel = create("clCreateKernel", program, b"echo")
    copy_host_pointer = ctypes.c_uint64(1 << 5)
    for index, array in enumerate((data, out)):
        buffer = create("clCreateBuffer", context, copy_host_pointer, size(array.nbytes),
                        pointer(array.ctypes.data))
        checked(cl.clSetKernelArg(kernel, index, size(ctypes.sizeof(buffer)), ctypes.byref(buffer)))
    checked(cl.clEnqueueTask(queue, kernel, 0, None, None))
    checked(cl.clEnqueueReadBuffer(queue, buffer, 1, size(0), size(out.nbytes),
                                   pointer(out.ctypes.data), 0, None, None))


def test_host_and_device_agree_on_every_field(tmp_path):
    records = declared_records()
    assert {"scb_ray", "scb_bvh_node", "scb_material", "scb_directory"} <= set(records)
    source = echo_source(records)
    (tmp_path / "echo.c").write_text(source)
    run(*os.environ.get("CC", "cc").split(), "-shared", "-fPIC", "-I", ROOT / "kernels",
        tmp_path / "echo.c", "-o", tmp_path / "echo.so")

    # No byte has all of its low seven bits set, so no float is a NaN that a copy could change.
    data = np.random.default_rng(1).integers(1, 127, 1 << 14, np.uint8)
    host, device = np.zeros((2, 1 << 14), np.uint64)
    echo = ctypes.CDLL(str(tmp_path / "echo.so")).echo
    echo(ctypes.c_void_p(data.ctypes.data), ctypes.c_void_p(host.ctypes.data))
    run_on_device(source.replace("<records/", "<sceneblob/private/records/"), data, device)
    assert host[0] > 3 * sum(map(len, records.values()))
    np.testing.assert_array_equal(device, host)
