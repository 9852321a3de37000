"""Builds scenes through the C API and runs kernels on them, from numpy arrays. These are the plain
calls, through the package's declarations, for tests that need more than its classes give."""

import os
from ctypes import byref, c_size_t, c_uint32, c_void_p, cast, sizeof

import numpy as np

import conftest  # noqa: F401 (it puts the package on the path)
from sceneblob import Error, _c as c
from sceneblob._device import create
from sceneblob._library import dtype_of, lib as library
from sceneblob.builder import describe_parameters

NONE, OF_LIST = c.SCB_NONE, c.SCB_INSTANCE_OF_LIST
FLOAT, UINT, POINTER = "<f4", "<u4", "<u8"
INSTANCE, IMAGE, TEXTURE, MATERIAL, CAMERA, LIGHT, HIT, LOAD_OPTIONS = map(dtype_of, (
    c.scb_instance_input, c.scb_image_input, c.scb_texture, c.scb_material, c.scb_camera,
    c.scb_light, c.scb_hit, c.scb_cl_load_options))


def record(**fields):
    return np.dtype([(name, kind) for name, kind in fields.items()], align=True)


def call(name, *arguments):
    """Leave out the scb_error. Arrays and structs are passed by address."""
    try:
        return getattr(library, name)(*arguments)
    except Error as error:
        raise AssertionError(f"{name}: {error}") from None


def filled(kind, /, **fields):
    row = np.zeros((), kind)
    for name, value in fields.items():
        row[name] = value
    return row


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
        mesh = c.scb_mesh_input(vertex_count=len(arrays["positions"]),
                                triangle_count=len(arrays["triangles"]),
                                group_count=len(arrays.get("groups", ())))
        for name, array in arrays.items():
            if name in ("faces", "groups"):
                setattr(mesh, name, array.ctypes.data)
            else:
                member = mesh.uvs[int(name[2])] if name.startswith("uv") else getattr(mesh, name)
                member.data = array.ctypes.data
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
            row["name"] = cast(instance["name"], c_void_p).value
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
        library.scb_default_material(material)
        for name, value in fields.items():
            material[name] = value
        for slot, texture in (maps or {}).items():
            material["textures"][slot] = texture
        return self.add("material_with", self.materials, material, None, material,
                        describe_parameters(parameters or {}))

    def fixture(self, kind, in_list, row, transform=np.eye(4), parameters=None):
        """Adds a camera or a light."""
        call(f"scb_builder_add_{kind}_with", self.handle, in_list, None, row,
             describe_parameters(parameters or {}), np.ascontiguousarray(transform[:3], float))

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
        count = c_size_t()
        library.scb_get_table(self.scene, table, byref(count))
        return count.value

    def paths(self, in_list=None):
        """The instances on the way to each placement, in order."""
        for instance in self.lists[self.root if in_list is None else in_list]:
            if instance["flags"] & OF_LIST:
                yield from ([instance, *rest] for rest in self.paths(instance["target"]))
            elif instance["target"] != NONE:
                yield [instance]


def make_buffer(context, array):
    return create(library.clCreateBuffer, library.clReleaseMemObject, "make a buffer", context,
                  c.CL_MEM_COPY_HOST_PTR, array.nbytes, array.tobytes())


def cl_call(name, *arguments):
    code = call(name, *arguments)
    assert code == 0, f"{name}: {code}"


class Device:
    """One source, which is built once for local scenes and once for far ones."""

    def __init__(self, source, compiler_options, features, max_buffer_bytes=0):
        device = c.scb_cl_device()
        call("scb_cl_choose_device", os.environb.get(b"SCENEBLOB_DEVICE"), device)
        self.context, self.queue, self.programs = c_void_p(), c_void_p(), {}
        call("scb_cl_create_queue", device.id, byref(self.context), byref(self.queue))
        self.load_options = filled(LOAD_OPTIONS, extra_features=features,
                                   leaf_cache=c.SCB_LEAF_CACHE_OFF,
                                   max_buffer_bytes=max_buffer_bytes)
        self.build_options = c.scb_cl_build_options(compiler_options.encode())
        self.source = source.encode()

    def run(self, builder, name, questions, answer_type):
        """Runs kernel `name`(questions, answers, count, SCB_SCENE_ARGS), one work-item a row."""
        gpu = c_void_p()
        call("scb_cl_load", builder.scene, self.queue, self.load_options, byref(gpu))
        answers = self.run_on(gpu, name, questions, answer_type)
        library.scb_cl_unload(gpu)
        return answers

    def run_on(self, gpu, name, questions, answer_type):
        program = self.programs.setdefault(library.scb_cl_compiler_options(gpu), c_void_p())
        if not program:
            call("scb_cl_build_program", gpu, self.source, self.build_options, byref(program))
        answers = np.zeros(len(questions), answer_type)
        buffers = [make_buffer(self.context, array) for array in (questions, answers)]
        kernel = create(library.clCreateKernel, library.clReleaseKernel, "make a kernel",
                        program, name.encode())
        for i, value in enumerate([*buffers, c_uint32(len(answers))]):
            cl_call("clSetKernelArg", kernel, i, sizeof(value), byref(value))
        call("scb_cl_set_scene_args", gpu, kernel, 3)
        sizes = [byref(c_size_t(size)) for size in (len(answers) // 32 * 32 + 32, 32)]
        cl_call("clEnqueueNDRangeKernel", self.queue, kernel, 1, None, *sizes, 0, None, None)
        cl_call("clEnqueueReadBuffer", self.queue, buffers[1], 1, 0, answers.nbytes, answers, 0,
                None, None)
        return answers
