"""Scenes from arrays and from other scenes."""

from ctypes import addressof, byref, c_uint32
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _c as c
from . import _files, _inputs
from ._device import Device
from ._library import (NONE, Array, Handle, Path, address, constant, dtype_of, encode, lib, pointer,
                       texts, view)
from ._waiting import Messages, wait_for
from .errors import ArgumentError

if TYPE_CHECKING:
    from .scene import Scene

_INSTANCE = dtype_of(c.scb_instance_input)


class Group:
    """A list of instances, which can itself be placed. Placing it closes it."""

    def __init__(self, name: str | None, list_id: int | None = None) -> None:
        self.name, self.list_id = name, list_id
        self._inputs: list[Array] = []
        self._names: list[Any] = []
        # The call that adds each camera and light, and its arguments after the list.
        self._cameras_and_lights: list[tuple[Any, ...]] = []


class _Attribute(NamedTuple):
    member: Any
    values: ArrayLike | None
    name: str
    width: int


def instance_inputs(target: ArrayLike, flags: int, pose: ArrayLike | None, mask: ArrayLike | None,
                    material: ArrayLike | None, user_id: ArrayLike | None,
                    shape: tuple[int, ...] = ()) -> Array:
    """An array of scb_instance_input, from values that broadcast."""
    poses = np.eye(4) if pose is None else _inputs.matrices(pose, "a pose")
    mask = None if mask is None else _inputs.masks(mask)
    members = {name: _inputs.ids(NONE if value is None else value, name) for name, value in
               dict(target=target, mask=mask, material=material, user_id=user_id).items()}
    inputs = np.zeros(np.broadcast_shapes(shape, poses.shape[:-2],
                                          *map(np.shape, members.values())),
                      _INSTANCE)
    for name, values in members.items():
        inputs[name] = values
    inputs["transform"] = poses[..., :3, :]
    inputs["flags"] = (flags | c.SCB_INPUT_TRANSFORM | c.SCB_INPUT_MASK | c.SCB_INPUT_USER_ID |
                       c.SCB_INPUT_MATERIAL)
    return inputs.reshape(-1)


def describe_parameters(values: dict[str, ArrayLike]) -> Any:
    items = (c.scb_parameter * len(values))()
    for item, (name, value) in zip(items, values.items()):
        numbers = _inputs.reals(value, name).ravel().tolist()
        if len(numbers) > len(item.values):
            raise ArgumentError(f"the parameter {name} cannot have {len(numbers)} values")
        item.name, item.count = encode(name), len(numbers)
        item.values[:len(numbers)] = numbers
    return c.scb_parameters(pointer(items) if values else None, len(values))


def rgba_texels(pixels: ArrayLike) -> Array:
    texels = np.asarray(pixels)
    is_float = texels.dtype.kind == "f"
    if texels.ndim != 3 or texels.shape[2] not in (3, 4) or not (is_float or texels.dtype == "B"):
        raise ArgumentError("pixels must be uint8 or floats of shape (height, width, 3 or 4)")
    if texels.shape[2] == 3:
        texels = np.insert(texels, 3, 1 if is_float else 255, axis=2)
    return np.ascontiguousarray(texels, np.float32 if is_float else np.uint8)


def _groups(material: ArrayLike, triangle_count: int) -> Array:
    """Rows of scb_group."""
    materials = _inputs.ids(material, "materials")
    if materials.shape not in ((), (triangle_count,)):
        raise ArgumentError(f"there are {triangle_count} faces, but {materials.size} materials")
    materials = materials.reshape(-1)[:triangle_count]
    starts = np.flatnonzero(np.diff(materials, prepend=-1))
    return np.stack([starts, materials[starts]], axis=1).astype(np.uint32)


def _attribute_rows(attribute: _Attribute, vertex_count: int) -> Array:
    rows = np.asarray(attribute.values)
    if attribute.name == "colours" and rows.dtype.kind != "f":
        raise TypeError("colours must be linear floats, where 1 is white")
    if attribute.name == "colours" and rows.shape[-1:] == (3,):
        rows = np.insert(rows, 3, 1, axis=-1)
    rows = _inputs.vectors(rows, attribute.name, attribute.width).reshape(-1, attribute.width)
    if len(rows) != vertex_count:
        raise ArgumentError(f"there are {vertex_count} vertices, but {len(rows)} {attribute.name}")
    return np.ascontiguousarray(rows, np.float32)


def _round_input(kind: int, name: str | None, vertices: ArrayLike,
                 radii: ArrayLike) -> tuple[Any, tuple[Array, Array]]:
    """A scb_round_input, and the arrays that it borrows."""
    positions = np.ascontiguousarray(_inputs.vectors(vertices, "vertices"))
    given, shape = _inputs.reals(radii, "radii"), positions.shape[:-1]
    try:
        each = given if given.size == positions.size // 3 else np.broadcast_to(given, shape)
    except ValueError:
        raise ArgumentError(f"radii of the shape {given.shape} do not fit vertices of the shape "
                            f"{positions.shape}") from None
    each = np.ascontiguousarray(each, np.float32)
    round_input = c.scb_round_input(kind=kind, mesh=c.scb_mesh_input(
        encode(name), each.size, 0, _inputs.FLOAT_TYPES[positions.dtype]))
    round_input.mesh.positions.data, round_input.radii.data = address(positions), address(each)
    return round_input, (positions, each)


def _set_attributes(mesh: Any, primitive_count: int, material: ArrayLike | None,
                    normals: ArrayLike | None, uvs: ArrayLike | None,
                    colours: ArrayLike | None) -> list[Array]:
    """Fills in a scb_mesh_input, and gives the arrays that it borrows."""
    kept = []
    for attribute in (_Attribute(mesh.normals, normals, "normals", 3),
                      _Attribute(mesh.uvs[0], uvs, "uvs", 2),
                      _Attribute(mesh.colours, colours, "colours", 4)):
        if attribute.values is not None:
            kept.append(_attribute_rows(attribute, mesh.vertex_count))
            attribute.member.data = address(kept[-1])
    if material is not None and len(groups := _groups(material, primitive_count)):
        kept.append(groups)
        mesh.groups, mesh.group_count = address(groups), len(groups)
    return kept


class Builder:
    """Collects meshes, materials and instances, copying what it is given. Without any instance, the
    scene has each mesh once."""

    def __init__(self, *, quality: str = "balanced", origin: Sequence[float] | None = None) -> None:
        self._messages, self._root = Messages(), Group(None)
        self._handle = Handle(lib.scb_builder_destroy)
        lib.scb_builder_create(_files.build_options(self._messages, quality, origin=origin),
                               byref(self._handle))

    def _add(self, function: Any, *arguments: Any) -> int:
        added = c_uint32()
        function(self._handle, *arguments, byref(added))
        self._messages.warn()
        return added.value

    def add_texture(self, pixels: ArrayLike, *, srgb: bool = True, name: str | None = None,
                    **parameters: ArrayLike) -> int:
        """From rows of RGB or RGBA, the top one first: uint8, or linear floats."""
        texels = rgba_texels(pixels)
        kind = (c.SCB_TEXELS_RGBA32F if texels.dtype.kind == "f" else
                c.SCB_TEXELS_RGBA8_SRGB if srgb else c.SCB_TEXELS_RGBA8_LINEAR)
        image = c.scb_image_input(encode(name), kind, *texels.shape[1::-1], address(texels))
        texture = c.scb_texture()
        lib.scb_default_texture(self._add(lib.scb_builder_add_image, image), texture)
        return self._add(lib.scb_builder_add_texture_with, texture, describe_parameters(parameters))

    def add_material(self, name: str | None = None, **parameters: ArrayLike) -> int:
        """Takes any parameter by name, such as base_colour=(1, 0, 0), roughness=0.3."""
        return self._add(lib.scb_builder_add_material_with, encode(name), None,
                         describe_parameters(parameters))

    def add_mesh(self, vertices: ArrayLike, faces: ArrayLike | None = None, *,
                 name: str | None = None, material: ArrayLike | None = None,
                 normals: ArrayLike | None = None, uvs: ArrayLike | None = None,
                 colours: ArrayLike | None = None, deformable: bool = False) -> int:
        """`faces` has three vertex numbers for each triangle; without it, each three vertices are
        one. `material` is one id, or one for each face."""
        positions = np.ascontiguousarray(_inputs.vectors(vertices, "vertices")).reshape(-1, 3)
        mesh = c.scb_mesh_input(encode(name), len(positions), len(positions) // 3,
                                _inputs.FLOAT_TYPES[positions.dtype])
        mesh.positions.data = address(positions)
        if faces is not None:
            triangles = np.ascontiguousarray(_inputs.ids(faces, "faces"))
            if triangles.size and triangles.shape[-1] != 3:
                raise ArgumentError(f"faces must have the shape (n, 3), not {triangles.shape}")
            mesh.triangles.data, mesh.triangle_count = address(triangles), triangles.size // 3
        elif len(positions) % 3:
            raise ArgumentError(f"{len(positions)} vertices without faces are not whole triangles")
        kept = _set_attributes(mesh, mesh.triangle_count, material, normals, uvs, colours)
        return self._add_mesh(lib.scb_builder_add_mesh, mesh, deformable, kept)

    def add_spheres(self, centres: ArrayLike, radii: ArrayLike, *, name: str | None = None,
                    material: ArrayLike | None = None, normals: ArrayLike | None = None,
                    uvs: ArrayLike | None = None, colours: ArrayLike | None = None,
                    deformable: bool = False) -> int:
        """A mesh of spheres. `radii` and `material` are one for all, or one for each."""
        spheres, _arrays = _round_input(c.SCB_MESH_SPHERES, name, centres, radii)
        kept = _set_attributes(spheres.mesh, spheres.mesh.vertex_count, material, normals, uvs,
                               colours)
        return self._add_mesh(lib.scb_builder_add_round_mesh, spheres, deformable, kept)

    def add_curves(self, vertices: ArrayLike, radii: ArrayLike, sizes: ArrayLike | None = None, *,
                   name: str | None = None, material: ArrayLike | None = None,
                   uvs: ArrayLike | None = None, colours: ArrayLike | None = None,
                   deformable: bool = False) -> int:
        """A mesh of round segments, from vertices of the shape (curves, length, 3), or of the
        shape (n, 3) with the number in each curve as `sizes`. `radii` broadcast over the vertices.
        `material` is one id, or one for each curve."""
        curves, (positions, _radii) = _round_input(c.SCB_MESH_SEGMENTS, name, vertices, radii)
        if sizes is None:
            sizes = np.full(positions.shape[:-2], positions.shape[-2:-1] or 1)
        counts = np.ascontiguousarray(_inputs.ids(sizes, "sizes")).reshape(-1)
        curves.curve_sizes, curves.curve_count = address(counts), len(counts)
        if material is not None and np.ndim(material):
            if np.size(material) != len(counts):
                raise ArgumentError(f"there are {len(counts)} curves, but {np.size(material)} "
                                    "materials")
            material = np.repeat(material, counts)
        kept = _set_attributes(curves.mesh, curves.mesh.vertex_count, material, None, uvs, colours)
        return self._add_mesh(lib.scb_builder_add_round_mesh, curves, deformable, kept)

    def _add_mesh(self, function: Any, described: Any, deformable: bool, _kept: object) -> int:
        """`_kept` holds the arrays that the description borrows."""
        mesh = self._add(function, described)
        if deformable:
            lib.scb_builder_set_deformable(self._handle, mesh)
        return mesh

    def add_group(self, name: str | None = None) -> Group:
        """An empty group, to be the `parent` of some instances and then the target of others."""
        return Group(name)

    def add_file(self, path: Path, **options: Any) -> Group:
        """A file's scene, to be placed. Takes load's options from movable to allowed_folders."""
        return Group(None, self._add(lib.scb_import_list, encode(path),
                                     _files.import_options(**options)))

    def add_scene(self, scene: "Scene") -> Group:
        """A scene as it is now, to be placed."""
        scene = scene.snapshot()
        return Group(None, self._add(lib.scb_builder_add_open_scene, scene._handle, scene.index))

    def add_instance(self, target: int | Group, pose: ArrayLike | None = None, *,
                     name: str | Sequence[str] | None = None, parent: Group | None = None,
                     movable: bool = False, mask: ArrayLike | None = None,
                     material: ArrayLike | None = None, user_id: ArrayLike | None = None) -> None:
        """Places a mesh or a group in `parent`, or in the scene. A pose is a matrix of 4 columns or
        a translation. Several poses, names, masks, materials or ids give several instances."""
        parent = parent or self._root
        if parent.list_id is not None or parent is target:
            raise ArgumentError("a group takes no more instances once it is placed")
        flags = c.SCB_INSTANCE_MOVABLE * bool(movable)
        if isinstance(target, Group):
            target, flags = self._close(target), flags | c.SCB_INSTANCE_OF_LIST
        names = [name] if name is None or isinstance(name, str) else list(name)
        inputs = instance_inputs(target, flags, pose, mask, material, user_id, (len(names),))
        parent._names.append(texts(names))
        starts = view(None, addressof(parent._names[-1]), len(names), np.uintp)
        inputs["name"] = np.resize(starts, len(inputs))
        parent._inputs.append(inputs)

    def _add_when_closed(self, function: Any, record: Any, pose: ArrayLike | None, name: str | None,
                         parent: Group | None, parameters: dict[str, ArrayLike]) -> None:
        parent = parent or self._root
        if parent.list_id is not None:
            raise ArgumentError("a group takes no more cameras or lights once it is placed")
        matrix = np.eye(4) if pose is None else _inputs.matrices(pose, "a pose")
        if matrix.size != 16:
            raise ArgumentError("a camera or a light has one pose")
        parent._cameras_and_lights.append((function, encode(name), record,
                                           describe_parameters(parameters), matrix))

    def add_light(self, kind: str, pose: ArrayLike | None = None, *, name: str | None = None,
                  parent: Group | None = None, **parameters: ArrayLike) -> None:
        """A "point", "spot" or "directional" light, which shines along its -z, or an "environment".
        It is white and of intensity 1, unless parameters such as colour=(1, 0.8, 0.6) differ."""
        light = c.scb_light(kind=constant("SCB_LIGHT_", kind), colour=(1, 1, 1), intensity=1,
                            outer_cone_radians=np.pi / 4 * (kind == "spot"), image=NONE)
        self._add_when_closed(lib.scb_builder_add_light_with, light, pose, name, parent, parameters)

    def add_camera(self, pose: ArrayLike | None = None, *, fov_degrees: float = 60,
                   name: str | None = None, parent: Group | None = None,
                   **parameters: ArrayLike) -> None:
        """A camera that looks along its -z, with +y up. The field of view is vertical."""
        camera = c.scb_camera(kind=c.SCB_CAMERA_PERSPECTIVE, height=np.radians(fov_degrees))
        self._add_when_closed(lib.scb_builder_add_camera_with, camera, pose, name, parent,
                              parameters)

    def _close(self, group: Group) -> int:
        if group.list_id is None:
            inputs = np.concatenate([np.zeros(0, _INSTANCE), *group._inputs], dtype=_INSTANCE)
            group.list_id = self._add(lib.scb_builder_add_list, encode(group.name), inputs,
                                      len(inputs))
            group._inputs, group._names = [], []
            for function, *arguments in group._cameras_and_lights:
                function(self._handle, group.list_id, *arguments)
        return group.list_id

    def _build(self) -> Handle:
        built = Handle(lib.scb_close)
        wait_for(lambda: lib.scb_builder_finish(self._handle, byref(built)))
        self._messages.warn()
        return built

    def finish(self, *, up: str | None = None, metres_per_unit: float | None = None,
               device: Device = None, spare_instances: int = 0) -> "Scene":
        """Builds the BVH. `up` ("z", "-y"...) and the unit are recorded, for pictures and exports;
        coordinates stay as they are."""
        from .scene import Scene

        if not self._root._inputs:
            if lib.scb_builder_count(self._handle, c.SCB_TABLE_LISTS):
                raise ArgumentError("nothing is placed in the scene: call add_instance")
            for mesh in range(lib.scb_builder_count(self._handle, c.SCB_TABLE_MESHES)):
                self.add_instance(mesh)
        axis = constant("SCB_AXIS_", up.replace("-", "minus_")) if up else 0
        index = self._add(lib.scb_builder_add_scene, None, self._close(self._root), 0)
        lib.scb_builder_set_units(self._handle, index, metres_per_unit or 0, axis)
        return Scene(self._build(), device=device, spare_instances=spare_instances)
