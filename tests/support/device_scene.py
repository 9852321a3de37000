"""Builds scenes through the C API and runs kernels on them, from numpy arrays."""

import ctypes
import os
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

from conftest import BUILD

NONE = 0xFFFFFFFF
OF_LIST = 1
LEAF_CACHE_OFF = 2
CL_MEM_COPY_HOST_PTR = 32
FLOAT, UINT, POINTER = "<f4", "<u4", "<u8"


def record(**fields):
    return np.dtype([(name, kind) for name, kind in fields.items()], align=True)


ARRAY = (POINTER, 2)
MESH = record(name=POINTER, vertex_count=UINT, triangle_count=UINT, types=(UINT, 2),
              positions=ARRAY, triangles=ARRAY, normals=ARRAY, tangents=ARRAY, uv0=ARRAY, uv1=ARRAY,
              colours=ARRAY, faces=POINTER, groups=POINTER, group_count=UINT, spare=(POINTER, 16))
INSTANCE = record(name=POINTER, target=UINT, flags=UINT, mask=UINT, user_id=UINT, material=UINT,
                  reserved=UINT, transform=("<f8", (3, 4)), spare=(POINTER, 2))
IMAGE = record(name=POINTER, format=UINT, width=UINT, height=UINT, texels=POINTER,
               spare=(POINTER, 8))
TEXTURE = record(image=UINT, uv_set=UINT, wrap=(UINT, 2), filter=UINT, reserved=UINT,
                 transform=(FLOAT, (2, 3)))
MATERIAL = record(name=UINT, flags=UINT, alpha_mode=UINT, alpha_cutoff=FLOAT,
                  base_colour=(FLOAT, 4), emission=(FLOAT, 3), emission_strength=FLOAT,
                  metallic=FLOAT, roughness=FLOAT, transmission=FLOAT, ior=FLOAT,
                  normal_scale=FLOAT, occlusion_strength=FLOAT, textures=(UINT, 6))
CAMERA = record(name=UINT, kind=UINT, height=FLOAT, aspect_ratio=FLOAT, near=FLOAT, far=FLOAT,
                to_scene=(FLOAT, (3, 4)))
LIGHT = record(name=UINT, kind=UINT, colour=(FLOAT, 3), intensity=FLOAT, range=FLOAT, inner=FLOAT,
               outer=FLOAT, image=UINT, to_scene=(FLOAT, (3, 4)))
HIT = record(t=FLOAT, u=FLOAT, v=FLOAT, triangle=UINT, placement=UINT)
LOAD_OPTIONS = record(flags=UINT, scene_index=UINT, leaf_cache=UINT, extra_features=UINT,
                      thread_count=UINT, spare_instances=UINT, max_buffer_bytes=POINTER,
                      spare=(POINTER, 18))

library = ctypes.CDLL(str(BUILD / "libsceneblob.so"))


def call(name, *arguments):
    """Passes arrays by address and an scb_error last."""
    error = ctypes.create_string_buffer(1024)
    values = [c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments]
    status = getattr(library, name)(*values, error)
    assert status == 0, f"{name}: {ctypes.string_at(ctypes.addressof(error) + 24).decode()}"


def filled(kind, /, **fields):
    row = np.zeros((), kind)
    for name, value in fields.items():
        row[name] = value
    return row


@contextmanager
def named_values(parameters):
    """A dict, or None, as scb_parameters."""
    names = [name.encode() for name in parameters or ()]
    items = np.zeros(len(names), record(name=POINTER, count=UINT, values=("<f8", 12)))
    for item, name in zip(items, names):
        values = np.ravel(parameters[name.decode()])
        item["name"], item["count"] = ctypes.cast(name, c_void_p).value, len(values)
        item["values"][:len(values)] = values
    yield np.array([items.ctypes.data, len(items), *[0] * 8], POINTER)


class Builder:
    """Keeps what it was given, as the reference for what the device answers."""

    def __init__(self):
        self.handle = c_void_p()
        call("scb_builder_create", None, byref(self.handle))
        self.meshes, self.lists, self.images, self.textures, self.materials = [], [], [], [], []

    def add(self, kind, rows, row, *arguments):
        call(f"scb_builder_add_{kind}", self.handle, *arguments, None)
        rows.append(row)
        return len(rows) - 1

    def mesh(self, **arrays):
        arrays = {name: np.ascontiguousarray(a, UINT if name in ("triangles", "faces", "groups")
                                             else FLOAT) for name, a in arrays.items()}
        mesh = filled(MESH, vertex_count=len(arrays["positions"]),
                      triangle_count=len(arrays["triangles"]),
                      group_count=len(arrays.get("groups", ())))
        for name, array in arrays.items():
            mesh[name].flat[0] = array.ctypes.data
        return self.add("mesh", self.meshes, arrays, mesh)

    def list(self, *instances, exact=False):
        """Each instance is a dict of a target and any other fields of scb_instance_input.
        Transforms are rounded to float32 unless `exact`."""
        defaults = dict(name=b"", flags=0, mask=NONE, user_id=NONE, material=NONE,
                        transform=np.eye(4))
        instances = [{**defaults, **instance} for instance in instances]
        rows = np.zeros(len(instances), INSTANCE)
        for i, (row, instance) in enumerate(zip(rows, instances)):
            instance["row"] = sum(map(len, self.lists)) + i
            if not exact:
                instance["transform"] = instance["transform"].astype(FLOAT).astype(float)
            for name in ("target", "mask", "user_id", "material"):
                row[name] = instance[name]
            row["name"] = ctypes.cast(instance["name"], c_void_p).value
            row["flags"] = instance["flags"] | 0xF00
            row["transform"] = instance["transform"][:3]
        return self.add("list", self.lists, instances, None, rows, len(rows))

    def image(self, texel_format, texels):
        texels = np.ascontiguousarray(texels, FLOAT if texel_format == 2 else "u1")
        image = filled(IMAGE, format=texel_format, width=texels.shape[1], height=texels.shape[0],
                       texels=texels.ctypes.data)
        return self.add("image", self.images, (texel_format, texels), image)

    def texture(self, image, **fields):
        texture = filled(TEXTURE, **{"image": image, "transform": np.eye(2, 3), **fields})
        return self.add("texture", self.textures, texture, texture)

    def material(self, maps=None, parameters=None, **fields):
        material = np.zeros((), MATERIAL)
        library.scb_default_material(c_void_p(material.ctypes.data))
        for name, value in fields.items():
            material[name] = value
        for slot, texture in (maps or {}).items():
            material["textures"][slot] = texture
        with named_values(parameters) as more:
            return self.add("material_with", self.materials, material, None, material, more)

    def fixture(self, kind, in_list, row, transform=np.eye(4), parameters=None):
        """Adds a camera or a light."""
        with named_values(parameters) as more:
            call(f"scb_builder_add_{kind}_with", self.handle, in_list, None, row, more,
                 np.ascontiguousarray(transform[:3], float))

    def finish(self, root):
        self.root, self.scene = root, c_void_p()
        call("scb_builder_add_scene", self.handle, None, root, 0, None)
        call("scb_builder_finish", self.handle, byref(self.scene))
        library.scb_builder_destroy(self.handle)
        return self

    def save(self, path):
        call("scb_save", self.scene, os.fsencode(path), None)
        return path

    def row_count(self, table):
        count = c_uint64()
        library.scb_get_table(self.scene, table, byref(count))
        return count.value

    def paths(self, in_list=None):
        """The instances on the way to each placement, in order."""
        for instance in self.lists[self.root if in_list is None else in_list]:
            if instance["flags"] & OF_LIST:
                yield from ([instance, *rest] for rest in self.paths(instance["target"]))
            elif instance["target"] != NONE:
                yield [instance]


def cl_create(name, *arguments):
    function, code = getattr(library, name), ctypes.c_int()
    function.restype = c_void_p
    handle = function(*arguments, byref(code))
    assert code.value == 0, f"{name}: {code.value}"
    return c_void_p(handle)


def cl_call(name, *arguments):
    code = getattr(library, name)(*arguments)
    assert code == 0, f"{name}: {code}"


class Device:
    """One source, which is built once for local scenes and once for far ones."""

    def __init__(self, source, compiler_options, features, max_buffer_bytes=0):
        device = np.zeros(128, POINTER)
        call("scb_cl_choose_device", os.environb.get(b"SCENEBLOB_DEVICE"), device)
        self.context, self.queue, self.programs = c_void_p(), c_void_p(), {}
        call("scb_cl_create_queue", c_void_p(int(device[0])), byref(self.context),
             byref(self.queue))
        self.load_options = filled(LOAD_OPTIONS, extra_features=features, leaf_cache=LEAF_CACHE_OFF,
                                   max_buffer_bytes=max_buffer_bytes)
        self.build_options = (ctypes.c_char_p * 11)(compiler_options.encode())
        self.source = source.encode()

    def run(self, builder, name, questions, answer_type):
        """Runs kernel `name`(questions, answers, count, SCB_SCENE_ARGS), one work-item a row."""
        gpu = c_void_p()
        call("scb_cl_load", builder.scene, self.queue, self.load_options, byref(gpu))
        answers = self.run_on(gpu, name, questions, answer_type)
        library.scb_cl_unload(gpu)
        return answers

    def run_on(self, gpu, name, questions, answer_type):
        library.scb_cl_compiler_options.restype = ctypes.c_char_p
        program = self.programs.setdefault(library.scb_cl_compiler_options(gpu), c_void_p())
        if not program:
            call("scb_cl_build_program", gpu, self.source, self.build_options, byref(program))
        answers = np.zeros(len(questions), answer_type)
        buffers = [cl_create("clCreateBuffer", self.context, c_uint64(CL_MEM_COPY_HOST_PTR),
                             c_size_t(array.nbytes), array.tobytes())
                   for array in (questions, answers)]
        kernel = cl_create("clCreateKernel", program, name.encode())
        for i, value in enumerate([*buffers, c_uint32(len(answers))]):
            cl_call("clSetKernelArg", kernel, i, c_size_t(ctypes.sizeof(value)), byref(value))
        call("scb_cl_set_scene_args", gpu, kernel, 3)
        sizes = [byref(c_size_t(size)) for size in (len(answers) // 32 * 32 + 32, 32)]
        cl_call("clEnqueueNDRangeKernel", self.queue, kernel, 1, None, *sizes, 0, None, None)
        cl_call("clEnqueueReadBuffer", self.queue, buffers[1], 1, c_size_t(0),
                c_size_t(answers.nbytes), c_void_p(answers.ctypes.data), 0, None, None)
        cl_call("clReleaseKernel", kernel)
        for buffer in buffers:
            cl_call("clReleaseMemObject", buffer)
        return answers
