"""A scene: what it holds, what can be asked of it, and how it changes on the device."""

import copy
import functools
import os
import weakref
from types import MappingProxyType
from typing import Any, Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _c as c
from . import (_animation, _device, _editing, _files, _forked, _inputs, _meshes, _motion, _queries,
               pictures)
from . import tables as _tables
from ._animation import Animation
from ._device import Device, DeviceInfo
from ._library import NONE, Array, Handle, Path, constant, encode, lib
from ._waiting import Messages, wait_for, warn
from .batches import Batches
from .builder import Builder, instance_inputs, rgba_texels
from .errors import ArgumentError, DeviceError, LimitError
from .hits import AllHits, ClosestPoints, Hits
from .kernels import Kernel

# A name or an id, or several of either.
Instances = str | int | Iterable[str | int] | Array
_GEOMETRIC_FIELDS = ("position", "normal", "shading_normal")


class Scene:
    """Comes from load, Scene.from_arrays or Builder.finish. It goes to its device on first use.
    Threads may share it, and it can be pickled."""

    def __init__(self, handle: Handle, source: _files.Source | None = None,
                 index: int | None = None, device: Device = None, spare_instances: int = 0) -> None:
        self._handle, self._source = handle, source
        self.index: int = lib.scb_default_scene(handle) if index is None else index
        self._device = device
        self._load_options = dict(flags=0,
                                  spare_instances=_inputs.count(spare_instances, "spare_instances"))
        self._gpu: Any = None
        # The operations that lead from the file's state to the present one: see _remember.
        self._changes: dict[object, tuple[Any, ...]] = {}
        self._hits: weakref.WeakSet[Hits] = weakref.WeakSet()

    @staticmethod
    def from_arrays(vertices: ArrayLike, faces: ArrayLike | None = None, *,
                    normals: ArrayLike | None = None, uvs: ArrayLike | None = None,
                    colours: ArrayLike | None = None, quality: str = "balanced",
                    up: str | None = None, deformable: bool = False,
                    device: Device = None) -> "Scene":
        """A scene of one mesh. Builder makes others."""
        builder = Builder(quality=quality)
        builder.add_mesh(vertices, faces, normals=normals, uvs=uvs, colours=colours,
                         deformable=deformable)
        return builder.finish(up=up, device=device)

    # ---- The device ----

    def _loaded(self) -> Any:
        if not _forked.is_usable(self._gpu):
            with _forked.lock:
                if not _forked.is_usable(self._gpu):
                    self._gpu = _forked.Remote(self) if _forked.driver_is_lost else self._load()
        return self._gpu

    def _load(self) -> _device.Loaded:
        gpu = _device.Loaded(self._handle, self.index, self._device, **self._load_options)
        for change in self._changes.values():
            gpu.run(*change)
        return gpu

    def _load_again(self, **options: int) -> None:
        """With other members of scb_cl_load_options or scb_cl_room. Hold the lock."""
        before, gpu = self._load_options, self._gpu
        self._load_options, self._gpu = before | options, None
        try:
            self._loaded()
        except BaseException:
            self._load_options, self._gpu = before, gpu
            raise

    def _run(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        gpu = self._gpu
        if type(gpu) is _device.Loaded and not _forked.driver_is_lost:  # Spares short calls.
            return operation(gpu, *arguments)
        return self._loaded().run(operation, *arguments)

    def _watch(self, hits: Hits) -> None:
        with _forked.lock:
            self._hits.add(hits)

    def _change(self, fields: Iterable[str], operation: Callable[..., Any], *arguments: Any) -> Any:
        """Runs an operation that changes the scene. Earlier hits first compute the `fields` that it
        would spoil. Hold the lock from here until the change is remembered."""
        for hits in list(self._hits):
            hits.compute(fields)
        try:
            return self._run(operation, *arguments)
        except DeviceError:
            # It may be half changed. The next call loads it again, with the earlier changes.
            self._gpu = None
            raise

    def _remember(self, key: object, *change: Any) -> None:
        """Records an operation and its arguments, to be run wherever the scene is loaded again.
        It replaces any earlier one with the same key."""
        self._changes.pop(key, None)
        self._changes[key] = change

    def _derive(self, handle: Handle, source: _files.Source | None, device: Device) -> "Scene":
        scene = Scene(handle, source, self.index, device)
        with _forked.lock:
            scene._load_options = self._load_options
            scene._changes = copy.deepcopy(self._changes)
        return scene

    def to(self, device: Device) -> "Scene":
        """A copy for "cpu", "gpu", a position in devices() or a pyopencl.CommandQueue. The two
        share their tables, and move independently."""
        return self._derive(self._handle, self._source, device)

    def __copy__(self) -> "Scene":
        return self.to(self._device)

    def __getstate__(self) -> tuple[Any, ...]:
        device = None if _device.is_queue(self._device) else self._device
        with _forked.lock:
            changes = copy.deepcopy(self._changes)
        return (_files.pack(self._handle, self._source), self.index, device, self._load_options,
                changes)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        packed, index, device, load_options, changes = state
        Scene.__init__(self, *_files.unpack(packed), index, device)
        self._load_options, self._changes = load_options, changes

    @property
    def device(self) -> DeviceInfo:
        return self._run(_device.describe_device)

    @property
    def batches(self) -> Batches:
        """The queries on pyopencl's arrays."""
        return Batches(self)

    def kernel(self, source: str, name: str | None = None, *, options: str = "") -> Kernel:
        """Compiles OpenCL C, which sees the device library and the scene's typed tables."""
        return Kernel(self, source, name, options)

    # ---- Queries ----

    def _find_hits(self, kind: Any, function: str, queries: _inputs.Queries,
                   fields: Iterable[str] | None, eager: tuple[str, ...] = ()) -> Any:
        if fields is not None:
            eager = (fields,) if isinstance(fields, str) else tuple(fields)
        hits = kind(self, queries.shape,
                    *self._run(_queries.find_hits, function, queries, fields is None, eager))
        if fields is None:
            self._watch(hits)
        return hits

    def cast_rays(self, origins: ArrayLike, directions: ArrayLike, *, tmin: ArrayLike | None = None,
                  tmax: ArrayLike | None = None, mask: ArrayLike | None = None,
                  fields: Iterable[str] | None = None) -> Hits:
        """The closest hit of each ray, origin + t * direction with tmin <= t <= tmax. All arguments
        broadcast. A ray sees the instances that share a bit with its mask. With `fields`, only
        those are computed, in the same pass."""
        return self._find_hits(Hits, "scb_cl_intersect_arrays",
                               _inputs.rays(origins, directions, tmin, tmax, mask), fields)

    def occluded(self, origins: ArrayLike, directions: ArrayLike, *, tmin: ArrayLike | None = None,
                 tmax: ArrayLike | None = None, mask: ArrayLike | None = None) -> Array:
        """Whether each ray hits anything."""
        return self._run(_queries.find_values, "scb_cl_occluded_arrays",
                         _inputs.rays(origins, directions, tmin, tmax, mask), np.bool_)

    def all_hits(self, origins: ArrayLike, directions: ArrayLike, *, tmin: ArrayLike | None = None,
                 tmax: ArrayLike | None = None, mask: ArrayLike | None = None) -> AllHits:
        """Every hit along each ray."""
        queries = _inputs.rays(origins, directions, tmin, tmax, mask)
        records, offsets = self._run(_queries.find_all_hits, queries)
        counts = (offsets[1:] - offsets[:-1]).reshape(queries.shape)
        hits = AllHits(self, records.shape, records, dict(offsets=offsets, counts=counts))
        self._watch(hits)
        return hits

    def closest_points(self, points: ArrayLike, *, max_distance: ArrayLike | None = None,
                       mask: ArrayLike | None = None,
                       fields: Iterable[str] | None = None) -> ClosestPoints:
        """The nearest point of any surface, or a miss if it is beyond max_distance."""
        return self._find_hits(ClosestPoints, "scb_cl_closest_point_arrays",
                               _inputs.points(points, max_distance, mask), fields, ("position",))

    def contains(self, points: ArrayLike, *, rule: str = "nonzero",
                 mask: ArrayLike | None = None) -> Array:
        """Whether each point is inside: by "nonzero", where the winding number is not zero, and by
        "odd", within an odd number of surfaces."""
        return self._run(_queries.find_values, "scb_cl_inside_arrays",
                         _inputs.points(points, None, mask), np.bool_,
                         constant("SCB_INSIDE_", rule))

    def signed_distance(self, points: ArrayLike, *, max_distance: ArrayLike | None = None,
                        rule: str = "nonzero", mask: ArrayLike | None = None) -> Array:
        """The distance to the nearest surface, negative inside; infinite beyond max_distance."""
        return self._run(_queries.find_values, "scb_cl_signed_distance_arrays",
                         _inputs.points(points, max_distance, mask), np.float32,
                         constant("SCB_INSIDE_", rule))

    # ---- Instances ----

    def _instance_ids(self, instances: Instances) -> Array:
        if isinstance(instances, np.ndarray) and instances.dtype.kind not in "UO":
            return _inputs.ids(instances, "instances")
        is_one = isinstance(instances, (str, np.ndarray)) or not isinstance(instances, Iterable)
        given = np.array(instances if is_one else [*instances], object)  # type: ignore[misc]
        items = given.ravel().tolist()
        names = [item for item in items if isinstance(item, str)]
        found = iter(self._run(_motion.find, names) if names else ())
        return _inputs.ids([next(found) if isinstance(item, str) else item for item in items],
                           "instances").reshape(given.shape)

    def _remember_latest(self, member: str, instances: Array, values: Array) -> None:
        latest = (self._changes[member][-1] if member in self._changes
                  else _motion.Latest((values.dtype, values.shape[1:])))
        latest.record(instances, values)
        self._remember(member, _motion.restore, member, latest)

    def move(self, instances: Instances, poses: ArrayLike, *, local: bool = False) -> None:
        """Gives movable instances their poses in the world, or if `local` in their parents. A pose
        is a matrix of 4 columns or a translation. One call for many is much faster than many."""
        ids = self._instance_ids(instances)
        matrices = _inputs.one_each(_inputs.matrices(poses, "poses"), ids, (4, 4), "poses")
        with _forked.lock:
            stored = self._change(_GEOMETRIC_FIELDS, _motion.move, ids.ravel(), matrices, local)
            self._remember_latest("transforms", ids.ravel(), stored)

    def set_mask(self, instances: Instances, mask: ArrayLike) -> None:
        """Of movable instances. A mask of 0 hides."""
        ids = self._instance_ids(instances)
        masks = _inputs.one_each(_inputs.masks(mask), ids, (), "masks")
        with _forked.lock:
            self._change((), _motion.store, "masks", ids.ravel(), masks)
            self._remember_latest("masks", ids.ravel(), masks)

    def add_instances(self, like: str | int, poses: ArrayLike, *, mask: ArrayLike | None = None,
                      material: ArrayLike | None = None, user_id: ArrayLike | None = None) -> Array:
        """Places what the movable instance `like` places, again at each pose. Gives the new ids."""
        target, flags = self._run(_motion.target, int(self._instance_ids(like)))
        return self._add_instances(instance_inputs(target, flags, poses, mask, material, user_id))

    def _add_instances(self, inputs: Array) -> Array:
        with _forked.lock:
            added = self._change((), _motion.add, inputs)
            additions = (self._changes["added"][-1] if "added" in self._changes
                         else _motion.Additions())
            additions.record(inputs, added)
            # They may place any mesh added so far, and the moves may name any of them.
            self._remember("added", _motion.restore_additions, additions)
            for member in self._changes.keys() & {"transforms", "masks"}:
                self._remember(member, *self._changes[member])
        return added["instance"]

    def remove_instances(self, instances: Instances) -> None:
        """Removes movable instances for good."""
        ids = self._instance_ids(instances).flatten()
        with _forked.lock:
            self._change(_queries.hit_fields(), _motion.remove, ids)
            if len(stored := ids[ids < len(self.records("instances"))]):
                self._remember(object(), _motion.remove, stored)
            for member in self._changes.keys() & {"transforms", "masks", "added"}:
                self._changes[member][-1].forget(ids)

    def pose(self, instances: Instances) -> Array:
        """Each instance's present 4 x 4 matrix into the world."""
        ids = self._instance_ids(instances)
        return self._run(_motion.world_poses, ids.ravel()).reshape(*ids.shape, 4, 4)

    def path(self, placement: int | Array) -> list[int]:
        """The instances that lead to a hit's placement, outermost first."""
        return self._run(_motion.path, int(placement))

    # ---- Animation ----

    @property
    def animations(self) -> list[Animation]:
        """The file's clips."""
        return [Animation(name, float(clip["start"]), float(clip["end"]))
                for name, clip in zip(self.names("clips"), self.records("clips"))]

    def set_time(self, time: float | None, animation: str | int | None = None) -> None:
        """Poses the scene on its device, at a time in seconds of a clip, by default the first. A
        time of None gives the stored pose."""
        with _forked.lock:
            flags = self._load_options["flags"] | c.SCB_CL_LOAD_NO_BAKING
            self._load_options = self._load_options | dict(flags=flags)
            self._change(_GEOMETRIC_FIELDS, _animation.pose, time, animation)
            self._remember("time", _animation.pose, time, animation)
            if "transforms" in self._changes:  # The clips may have overridden some moves.
                latest = self._changes["transforms"][-1]
                moved = latest.among(self.records("rig_nodes")["instance"])
                latest.record(moved, self._run(_motion.local_poses, moved))

    def at_time(self, time: float, animation: str | int | None = None) -> "Scene":
        """A static copy of the file's scene in that pose, with the same ids. It builds a BVH."""
        return Scene(_animation.freeze(self._handle, time, animation), None, self.index,
                     self._device, self._load_options["spare_instances"])

    # ---- Meshes. The arrays may all be pyopencl's, relative to the mesh's origin. ----

    def _row(self, table: str, row: str | int) -> int:
        return self.find(table, row) if isinstance(row, str) else int(_inputs.ids(row, table))

    def _mesh_origin(self, row: int) -> Array:
        meshes = self.records("meshes")
        return np.array(meshes[row]["origin"] if row < len(meshes) else (0.0, 0.0, 0.0))

    def deform(self, meshes: str | int | Sequence[str | int], vertices: Any, *,
               normals: Any = None) -> None:
        """Moves the vertices of a deformable mesh. Without `normals`, it is shaded flat. A list of
        meshes takes lists of arrays, and is faster than a call for each."""
        if not isinstance(meshes, (list, tuple)):
            return self.deform([meshes], [vertices], normals=[normals])  # type: ignore[list-item]
        normals = [None] * len(meshes) if normals is None else normals
        rows = [self._row("meshes", mesh) for mesh in meshes]
        if not len(set(rows)) == len(rows) == len(vertices) == len(normals):
            raise ArgumentError("give different meshes, and one array for each")
        geometries = {row: _meshes.take(vertices[i], normals[i], None, self._mesh_origin(row))
                      for i, row in enumerate(rows)}
        with _forked.lock:
            self._change(_GEOMETRIC_FIELDS, _meshes.deform, geometries)
            for row, geometry in geometries.items():
                self._remember(("vertices", row), _meshes.deform, {row: geometry})

    def _store_mesh(self, mesh: int | None, geometry: _meshes.Geometry) -> int:
        """Loads the scene again if it has too little room."""
        fields = () if mesh is None else _queries.hit_fields()
        room = self._load_options
        try:
            if mesh is not None or "spare_meshes" in room:
                return self._change(fields, _meshes.store, mesh, geometry)
        except LimitError:
            pass
        needed = dict(spare_vertices=geometry.vertex_count, spare_triangles=geometry.triangle_count,
                      spare_meshes=32)
        self._load_again(**{name: min(2 * (room.get(name, 0) + count), NONE)
                            for name, count in needed.items()})
        return self._change(fields, _meshes.store, mesh, geometry)

    def replace_mesh(self, mesh: str | int, vertices: ArrayLike, faces: ArrayLike | None = None, *,
                     normals: ArrayLike | None = None) -> None:
        """Gives a deformable mesh any other vertices and faces."""
        row = self._row("meshes", mesh)
        geometry = _meshes.take(vertices, normals, faces, self._mesh_origin(row))
        with _forked.lock:
            self._store_mesh(row, geometry)
            self._changes.pop(("vertices", row), None)
            self._remember(("faces", row), _meshes.store, row, geometry)

    def add_mesh(self, vertices: ArrayLike, faces: ArrayLike | None = None, *,
                 normals: ArrayLike | None = None) -> int:
        """Adds a deformable mesh, for place_mesh to show. Gives its id."""
        geometry = _meshes.take(vertices, normals, faces, 0)
        with _forked.lock:
            row = self._store_mesh(None, geometry)
            self._remember(object(), _meshes.store, None, geometry)
        return row

    def place_mesh(self, mesh: str | int, poses: ArrayLike | None = None, *,
                   mask: ArrayLike | None = None, material: ArrayLike | None = None,
                   user_id: ArrayLike | None = None) -> Array:
        """Adds a movable instance of a mesh at each pose. Gives the new ids."""
        return self._add_instances(instance_inputs(self._row("meshes", mesh), 0, poses, mask,
                                                   material, user_id))

    # ---- Editing. The first edit loads the scene again. ----

    def _edit(self, flag: int, key: object, *change: Any) -> None:
        with _forked.lock:
            if not self._load_options["flags"] & flag:
                self._load_again(flags=self._load_options["flags"] | flag)
            self._change((), *change)
            self._remember(key, *change)

    def edit(self, table: str, row: str | int, **parameters: ArrayLike) -> None:
        """Sets fields of one of the "materials", "textures", "lights" or "cameras" by name, such as
        roughness=0.3."""
        row = self._row(table, row)
        values = {name: np.array(value) for name, value in parameters.items()}
        key = table, row, *((name, value.size) for name, value in values.items())
        self._edit(c.SCB_CL_LOAD_EDITABLE, key, _editing.set_parameters, table, row, values)

    def paint(self, image: str | int, pixels: ArrayLike, *, x: int = 0, y: int = 0) -> None:
        """Sets a rectangle of an image, from rows of RGB or RGBA as Builder.add_texture takes."""
        row, texels = self._row("images", image), rgba_texels(pixels).copy()
        self._edit(c.SCB_CL_LOAD_EDITABLE_TEXELS, ("images", row, x, y, texels.shape),
                   _editing.set_texels, row, texels, x, y)

    def snapshot(self) -> "Scene":
        """The scene as it is now, with all changes in its records and its BVH."""
        if not self._changes:
            return copy.copy(self)
        return Scene(self._run(_editing.snapshot)._handle, device=self._device,
                     spare_instances=self._load_options["spare_instances"])

    # ---- Contents ----

    def records(self, table: str) -> Array:
        """A table of the file, such as "instances" or "positions", as a read-only view."""
        return _tables.records(self._handle, table)

    def names(self, table: str) -> list[str]:
        """The name of each row of "instances", "meshes", "materials" and so on."""
        rows = self.records(table)
        if "name" not in (rows.dtype.names or ()):
            raise ArgumentError(f"{table} have no names")
        return [_tables.get_name(self._handle, name) for name in rows["name"].tolist()]

    def find(self, table: str, name: str) -> int:
        """The first row of a table that has this name."""
        row = lib.scb_find_by_name(self._handle, constant("SCB_TABLE_", table), encode(name), 0)
        if row == NONE:
            raise ArgumentError(f"none of the {table} is named {name!r}")
        return row

    def extras(self, table: str, row: int) -> Any:
        """The application's own JSON about a row, parsed, or None."""
        import json

        text = lib.scb_get_extras(self._handle, constant("SCB_TABLE_", table), int(row))
        return None if text is None else json.loads(text)

    @functools.cached_property
    def meshes(self) -> tuple[_tables.Mesh, ...]:
        return tuple(_tables.meshes(self._handle))

    @functools.cached_property
    def tables(self) -> Mapping[str, _tables.Table]:
        """The typed tables, by name."""
        return MappingProxyType(_tables.typed_tables(self._handle))

    @property
    def bounds(self) -> Array:
        """The least and the greatest corner, before any move."""
        record = self.records("scenes")[self.index]
        return np.array([record["bounds_min"], record["bounds_max"]])

    @property
    def origin(self) -> Array:
        """Kernels and pyopencl arrays have the source's coordinates minus this."""
        return self.records("lists")[self.records("scenes")[self.index]["list"]]["origin"]

    @property
    def triangle_count(self) -> int:
        """With instances expanded."""
        return int(self.records("scenes")[self.index]["triangle_count"])

    def with_table(self, name: str, rows: ArrayLike | Mapping[str, Any], kind: str | None = None, *,
                   dtype: DTypeLike = None, offsets: ArrayLike | None = None) -> "Scene":
        """A copy that has this typed table, in place of any of the same name. It keeps the BVH.

        `kind` is "free", "single", "ragged" (with `offsets`), or "per-" and one of mesh, instance,
        material, triangle and vertex. A mapping gives rows by their owners' names, by default the
        materials'; the other owners get zeros.
        """
        builder = Builder()
        lib.scb_builder_add_open_scenes(builder._handle, self._handle)
        if name in self.tables:
            lib.scb_builder_remove_table(builder._handle, encode(name))
        if isinstance(rows, Mapping):
            kind = kind or "per-material"
            array = _tables.rows_by_name(rows, self.names(_tables.owners(kind)), dtype, kind)
        else:
            array = np.asarray(rows, dtype)
            kind = kind or (self.tables[name].kind if name in self.tables else
                            "ragged" if offsets is not None else "free" if array.ndim else "single")
        _tables.add_table(builder._handle, name, array, kind, offsets)
        return self._derive(builder._build(), None, self._device)

    # ---- Output ----

    def save(self, path: Path, *, compress: bool = False) -> None:
        """Writes a .sblob, or exports if the name ends in .glb or .obj."""
        if lib.scb_can_export(encode(path)) and not compress:
            return self.export(path)
        # Under any other name, a blob would mislead, and might replace the scene's source.
        if os.path.splitext(path)[1] and not _files.is_blob(path):
            raise ArgumentError(f"{os.fspath(path)}: a scene is saved as .sblob, or exported "
                                "uncompressed as .glb or .obj")
        if self._changes:
            return self.snapshot().save(path, compress=compress)
        options = c.scb_save_options(flags=c.SCB_SAVE_COMPRESS * bool(compress))
        wait_for(lib.scb_save, self._handle, encode(path), options)
        self._source = _files.saved_source(path) or self._source

    def export(self, path: Path, *, strict: bool = False) -> None:
        """Writes a .glb or an .obj. If `strict`, a warning is an error and nothing is written."""
        if self._changes:
            return self.snapshot().export(path, strict=strict)
        messages = Messages()
        options = c.scb_export_options(c.SCB_EXPORT_STRICT * bool(strict),
                                       warning=messages.callback)
        if self.index != lib.scb_default_scene(self._handle):
            options.flags |= c.SCB_EXPORT_SCENE_INDEX
            options.scene_index = self.index
        wait_for(lib.scb_export, self._handle, encode(path), options)
        messages.warn()

    def render(self, width: int = 0, height: int = 0, *, mode: str = "path", samples: int = 0,
               camera: str | int | None = None, eye: Sequence[float] | None = None,
               target: Sequence[float] | None = None, up: Sequence[float] | None = None,
               fov_degrees: float = 0, lighting: str = "auto", bounces: int | None = None,
               exposure_stops: float | None = None, denoise: bool = True,
               linear: bool = False, shutter: float = 0) -> Array:
        """A picture of shape (height, width, 3): sRGB uint8, or if `linear` float32. The options
        are those of `sceneblob render`, and what is 0 or None is chosen for you. The shutter opens
        at the time of set_time."""
        members = pictures.render_options(
            linear, denoise, width=width, height=height, samples=samples, fov_degrees=fov_degrees,
            mode=constant("SCB_RENDER_", mode), lighting=constant("SCB_LIGHTING_", lighting),
            camera=None if camera is None else encode(str(camera)), eye=eye, target=target, up=up,
            bounces=bounces, exposure_stops=exposure_stops)
        if shutter:
            _, time, animation = self._changes.get("time", (None, None, None))
            pixels, messages = self._run(_animation.render_blurred, members, time, animation,
                                         shutter)
        else:
            pixels, messages = self._run(pictures.render, members)
        for message in messages:
            warn(message)
        return pixels

    def summary(self) -> dict[str, str]:
        low, high = (" ".join(f"{value:.9g}" for value in corner) for corner in self.bounds)
        counts = {table: f"{len(self.records(table)):,}" for table in
                  ("meshes", "instances", "materials", "images", "cameras", "lights")}
        kind = "primitives" if len(self.records("radii")) else "triangles"
        return {kind: f"{self.triangle_count:,}", **counts, "bounds": f"{low} to {high}",
                "tables": ", ".join(self.tables) or "none"}

    def __repr__(self) -> str:
        counts = (f"{count} {name}" for name, count in list(self.summary().items())[:3])
        return f"<Scene: {', '.join(counts)}>"

    def _repr_html_(self) -> str:
        return pictures.as_html(self)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def load(paths: Path | Iterable[Path], *, device: Device = None, scene: str | int | None = None,
         spare_instances: int = 0, movable: str | Sequence[str] = (),
         deformable: str | Sequence[str] = (), scale: float | None = None,
         up: str | None = None, allowed_folders: Path | Sequence[Path] = (),
         quality: str | None = None, strict: bool = False, textures: bool | str = True,
         max_texture_size: int = 0, origin: Sequence[float] | None = None,
         variant: str | None = None, point_radius: float | None = None,
         line_radius: float | None = None) -> Scene:
    """Reads a file of any format, or combines several. One .sblob is opened as it is.

    `scene` picks one of a file's scenes. The options from `movable` on are those of
    `sceneblob convert`.
    """
    folders = [os.path.abspath(folder) for folder in _files.as_list(allowed_folders)]
    importing = _given(movable=_files.as_list(movable) or None, scale=scale, up=up,
                       allowed_folders=folders or None, point_radius=point_radius,
                       line_radius=line_radius, deformable=_files.as_list(deformable) or None,
                       variant=variant)
    building = _given(quality=quality, strict=strict or None,
                      textures=None if textures is True else textures,
                      max_texture_size=max_texture_size or None, origin=origin)
    messages = Messages()
    loaded = Scene(*_files.read(_files.as_list(paths), building, importing, messages),
                   device=device, spare_instances=spare_instances)
    messages.warn()
    if scene is not None:
        loaded.index = loaded.find("scenes", scene) if isinstance(scene, str) else scene
        if not 0 <= loaded.index < len(loaded.records("scenes")):
            raise ArgumentError(f"there is no scene {scene}")
    return loaded
