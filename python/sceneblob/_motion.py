"""Moving, masking, adding and removing instances, as operations (see _device.py)."""

from ctypes import byref, c_uint32
from typing import Any

import numpy as np

from . import _c as c
from . import tables
from ._device import Loaded
from ._library import NONE, Array, address, dtype_of, encode, lib


class Latest:
    """The value that each instance was given last."""

    def __init__(self, row: Any) -> None:
        self.rows = np.zeros(0, [("is_set", bool), ("value", row)])

    def record(self, instances: Array, values: Array) -> None:
        if (missing := int(instances.max(initial=0)) + 1 - len(self.rows)) > 0:
            self.rows = np.concatenate([self.rows, np.zeros(missing, self.rows.dtype)])
        self.rows["is_set"][instances], self.rows["value"][instances] = True, values

    def among(self, instances: Array) -> Array:
        """Those that have a value."""
        instances = instances[instances < len(self.rows)]
        return instances[self.rows["is_set"][instances]]

    def forget(self, instances: Array) -> None:
        self.rows["is_set"][self.among(instances)] = False


class Additions:
    """The added instances that are still there."""

    def __init__(self) -> None:
        self.inputs = np.zeros(0, dtype_of(c.scb_instance_input))
        self.ids = np.zeros(0, dtype_of(c.scb_added_instance))
        self.next_placement = 0

    def record(self, inputs: Array, ids: Array) -> None:
        self.inputs = np.concatenate([self.inputs, inputs])
        self.ids = np.concatenate([self.ids, ids])
        if len(ids):
            self.next_placement = int(ids[-1]["first_placement"] + ids[-1]["placement_count"])

    def forget(self, instances: Array) -> None:
        stays = ~np.isin(self.ids["instance"], instances)
        self.inputs, self.ids = self.inputs[stays], self.ids[stays]


def store(gpu: Loaded, member: str, instances: Array, values: Array) -> None:
    """Sets the "transforms" or the "masks"."""
    instances, values = np.ascontiguousarray(instances), np.ascontiguousarray(values)
    moves = c.scb_cl_host_moves(instances=address(instances), count=len(instances),
                                type=c.SCB_FLOAT64 * (member == "transforms"))
    setattr(moves, member, address(values))
    if len(instances):
        lib.scb_cl_move_instances_host(gpu.handle, moves)


def restore(gpu: Loaded, member: str, latest: Latest) -> None:
    instances = np.flatnonzero(latest.rows["is_set"]).astype(np.uint32)
    store(gpu, member, instances, latest.rows["value"][instances])


def _rows_by_name(gpu: Loaded) -> dict[str, int | None]:
    """An index, since C searches all instances for each name. None: C must choose."""
    if "names" not in gpu.cache:
        rows: dict[str, int | None] = {}
        if len(tables.records(gpu.scene, "scenes")) == 1:
            for row, text in enumerate(tables.records(gpu.scene, "instances")["name"].tolist()):
                name = tables.get_name(gpu.scene, text)
                rows[name] = None if name in rows else row
        gpu.cache["names"] = rows
    return gpu.cache["names"]


def find(gpu: Loaded, names: list[str]) -> list[int | None]:
    rows, found = _rows_by_name(gpu), c_uint32()
    for name in names:
        if rows.get(name) is None:
            lib.scb_cl_find_instance(gpu.handle, encode(name), byref(found))
            rows[name] = found.value
    return [rows[name] for name in names]


def target(gpu: Loaded, instance: int) -> tuple[int, int]:
    """What an instance places, and its flags."""
    record = c.scb_instance()
    lib.scb_cl_get_instance(gpu.handle, instance, record, None)
    return record.target, record.flags


def local_poses(gpu: Loaded, instances: Array) -> Array:
    poses = np.empty((len(instances), 3, 4))
    for instance, pose in zip(instances.tolist(), poses):
        lib.scb_cl_get_instance(gpu.handle, instance, c.scb_instance(), pose)
    return poses


def world_poses(gpu: Loaded, instances: Array) -> Array:
    poses = np.tile(np.eye(4), (len(instances), 1, 1))
    for instance, pose in zip(instances.tolist(), poses):
        lib.scb_cl_get_world_transform(gpu.handle, instance, pose)
    return poses


def move(gpu: Loaded, instances: Array, poses: Array, is_local: bool) -> Array:
    """Gives the transforms that were stored."""
    instances, transforms = np.ascontiguousarray(instances), np.array(poses[:, :3], order="C")
    if not is_local:
        lib.scb_cl_world_to_local(gpu.handle, instances, len(instances), transforms, transforms)
    store(gpu, "transforms", instances, transforms)
    return transforms


def add(gpu: Loaded, inputs: Array) -> Array:
    added = np.zeros(len(inputs), dtype_of(c.scb_added_instance))
    lib.scb_cl_add_instances_host(gpu.handle, inputs, len(inputs), added)
    return added


def restore_additions(gpu: Loaded, additions: Additions) -> None:
    lib.scb_cl_restore_instances_host(gpu.handle, additions.inputs, additions.ids,
                                      len(additions.ids), additions.next_placement)


def remove(gpu: Loaded, instances: Array) -> None:
    lib.scb_cl_remove_instances_host(gpu.handle, np.ascontiguousarray(instances), len(instances))


def path(gpu: Loaded, placement: int) -> list[int]:
    if placement == NONE:
        return []
    info, found = c.scb_placement_info(), np.empty(c.SCB_MAX_HIERARCHY_DEPTH, np.uint32)
    lib.scb_cl_get_placement(gpu.handle, placement, info, found, len(found))
    return found[:info.depth].tolist()
