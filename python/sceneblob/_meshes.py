"""Deforming, replacing and adding meshes, as operations (see _device.py)."""

from ctypes import byref, c_uint32
from typing import Any, NamedTuple

import numpy as np

from . import _c as c
from . import _inputs
from ._device import Loaded
from ._library import address, lib
from .batches import check_context, is_device_array
from .errors import ArgumentError

# A numpy or pyopencl array, or None.
Rows = Any


class Geometry(NamedTuple):
    """Arrays that are all on the host, or all on the device."""

    positions: Rows
    normals: Rows = None
    triangles: Rows = None
    origin: Rows = 0  # What positions on the device are relative to.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy may go to another context or process, so its arrays are on the host."""
        if not is_device_array(self.positions):
            return Geometry, tuple(self)
        others = (rows if rows is None else rows.get() for rows in (self.normals, self.triangles))
        return Geometry, (self.positions.get() + np.array(self.origin, float), *others)

    @property
    def vertex_count(self) -> int:
        return len(self.positions)

    @property
    def triangle_count(self) -> int:
        return self.vertex_count // 3 if self.triangles is None else len(self.triangles)


def _copy_on_device(rows: Rows, name: str, types: tuple[str, ...]) -> Rows:
    if not is_device_array(rows):
        raise ArgumentError(f"the vertices are a pyopencl array, so the {name} must be one too")
    if rows.dtype not in types or rows.shape[-1:] != (3,):
        raise ArgumentError(f"the {name} must be {' or '.join(types)} of shape (..., 3)")
    return rows.reshape(rows.size // 3, 3).copy()


def _copy_on_host(rows: Rows, name: str) -> Rows:
    if name == "faces":
        rows = _inputs.ids(rows, name)
        if rows.size and rows.shape[-1:] != (3,):
            raise ArgumentError(f"faces must have the shape (n, 3), not {rows.shape}")
    else:
        rows = _inputs.vectors(rows, name)
    return np.array(rows.reshape(-1, 3), np.float32 if name == "normals" else None, order="C")


def take(vertices: Rows, normals: Rows, faces: Rows, origin: Rows) -> Geometry:
    """Checks and copies the arrays, which the scene keeps in case it is loaded again."""
    def copy(rows: Rows, name: str, *types: str) -> Rows:
        if rows is None and name != "vertices":
            return None
        return (_copy_on_device(rows, name, types) if is_device_array(vertices)
                else _copy_on_host(rows, name))

    geometry = Geometry(copy(vertices, "vertices", "float32"), copy(normals, "normals", "float32"),
                        copy(faces, "faces", "uint32", "int32"), origin)
    if normals is not None and len(geometry.normals) != geometry.vertex_count:
        raise ArgumentError(f"there are {geometry.vertex_count} vertices, "
                            f"but {len(geometry.normals)} normals")
    return geometry


def _describe(gpu: Loaded, geometry: Geometry, struct: Any) -> Any:
    """Points the struct's arrays at the geometry's."""
    for name, rows in zip(("positions", "normals", "triangles"), geometry):
        if rows is None or not rows.size:
            continue
        if is_device_array(rows):
            check_context(gpu, rows)
            rows.finish()
            getattr(struct, name).buffer = rows.data.int_ptr
        else:
            getattr(struct, name).data = address(rows)
    if not is_device_array(geometry.positions):
        struct.position_type = _inputs.FLOAT_TYPES[geometry.positions.dtype]
    return struct


def deform(gpu: Loaded, geometries: dict[int, Geometry]) -> None:
    on_device = {is_device_array(geometry.positions) for geometry in geometries.values()}
    if len(on_device) > 1:
        raise ArgumentError("the vertices of one call must be all pyopencl's, or none")
    kind = c.scb_cl_deformation if any(on_device) else c.scb_cl_host_deformation
    given, record = (kind * len(geometries))(), c.scb_mesh()
    for item, (mesh, geometry) in zip(given, geometries.items()):
        lib.scb_cl_get_mesh(gpu.handle, mesh, record)
        if geometry.vertex_count != record.vertex_count:
            raise ArgumentError(f"mesh {mesh} has {record.vertex_count} vertices, "
                                f"not {geometry.vertex_count}; replace_mesh takes any number")
        _describe(gpu, geometry, item).mesh = mesh
        if not any(on_device):
            item.vertex_count = record.vertex_count
    function = lib.scb_cl_deform_meshes if any(on_device) else lib.scb_cl_deform_meshes_host
    function(gpu.handle, given, len(given), None)


def store(gpu: Loaded, mesh: int | None, geometry: Geometry) -> int:
    """Replaces the mesh, or adds one. Gives its id."""
    if geometry.triangles is None and geometry.vertex_count % 3:
        raise ArgumentError(f"{geometry.vertex_count} vertices without faces are not whole "
                            "triangles")
    on_device = is_device_array(geometry.positions)
    given = _describe(gpu, geometry, (c.scb_cl_geometry if on_device else c.scb_mesh_input)(
        vertex_count=geometry.vertex_count, triangle_count=geometry.triangle_count))
    if mesh is not None:
        replace = lib.scb_cl_replace_mesh if on_device else lib.scb_cl_replace_mesh_host
        replace(gpu.handle, mesh, given, None)
        return mesh
    added = c_uint32()
    add = lib.scb_cl_add_mesh if on_device else lib.scb_cl_add_mesh_host
    add(gpu.handle, given, None, byref(added))
    return added.value
