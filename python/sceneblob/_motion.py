"""Moving, masking, adding and removing instances, as operations (see _device.py)."""

from typing import Any, Iterator

import numpy as np

from . import _c as c
from . import tables
from ._device import Loaded
from ._library import NONE, Array, address, dtype_of, lib
from .errors import ArgumentError

_SEVERAL = -2


class Latest:
    """The value that each instance was given last."""

    def __init__(self, row: Any) -> None:
        self.rows = np.zeros(0, [("is_set", bool), ("value", row)])

    def record(self, instances: Array, values: Array) -> None:
        if (missing := int(instances.max(initial=0)) + 1 - len(self.rows)) > 0:
            self.rows = np.concatenate([self.rows, np.zeros(missing, self.rows.dtype)])
        self.rows["is_set"][instances], self.rows["value"][instances] = True, values

    def forget(self, instances: Array) -> None:
        self.rows["is_set"][instances[instances < len(self.rows)]] = False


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


def _parent_table(gpu: Loaded) -> Array:
    """The instance that places each one's list, or -1 for those of the root list."""
    if "parents" not in gpu.cache:
        rows, lists = tables.records(gpu.scene, "instances"), tables.records(gpu.scene, "lists")
        root = int(tables.records(gpu.scene, "scenes")[gpu.info.scene_index]["list"])
        parents, placers = np.full(len(rows) + 1, -1), {root: -1}
        # A list refers only to earlier ones.
        for index in range(root, -1, -1):
            if index in placers:
                first, count = map(int, lists[index][["first_instance", "instance_count"]].item())
                parents[first:first + count] = placers[index]
                is_list = rows["flags"][first:first + count] & c.SCB_INSTANCE_OF_LIST
                for row in first + np.flatnonzero(is_list):
                    target = int(rows["target"][row])
                    placers[target] = _SEVERAL if target in placers else row
        gpu.cache["parents"] = parents
    return gpu.cache["parents"]


def _parents(gpu: Loaded, instances: Array) -> Array:
    parents = _parent_table(gpu)
    found = parents[np.minimum(instances, len(parents) - 1)]  # Added ones take the last row.
    if np.any(found == _SEVERAL):
        raise ArgumentError(f"instance {instances[found == _SEVERAL][0]} appears in several "
                            "places, so it has no one pose in the world; pass local=True")
    return found


def _ancestors(gpu: Loaded, instance: int) -> Iterator[int]:
    while (instance := int(_parent_table(gpu)[instance])) >= 0:
        yield instance


def find(gpu: Loaded, names: list[str]) -> list[int]:
    """The instance of each name. Of a file and its only object, say, the outer one is meant."""
    if "names" not in gpu.cache:
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(tables.records(gpu.scene, "instances")["name"].tolist()):
            rows.setdefault(tables.get_name(gpu.scene, text), []).append(row)
        gpu.cache["names"] = rows
    found = []
    for name in names:
        matches = gpu.cache["names"].get(name, [])
        if len(matches) > 1:
            named = set(matches)
            matches = [row for row in matches if named.isdisjoint(_ancestors(gpu, row))]
        if len(matches) != 1:
            raise ArgumentError(f"several instances are named {name!r}; give an id, such as "
                                f"{matches[0]}" if matches else f"no instance is named {name!r}")
        found += matches
    return found


def local_pose(gpu: Loaded, instance: int) -> Array:
    pose = np.eye(4)
    lib.scb_cl_get_instance(gpu.handle, instance, c.scb_instance(), pose)
    return pose


def world_pose(gpu: Loaded, instance: int, coming: dict[int, Array]) -> Array:
    """`coming` has the world poses that some instances are about to get."""
    pose = np.eye(4)
    while instance >= 0 and instance not in coming:
        pose = local_pose(gpu, instance) @ pose
        instance = int(_parents(gpu, np.array([instance]))[0])
    return coming[instance] @ pose if instance >= 0 else pose


def move(gpu: Loaded, instances: Array, poses: Array, is_local: bool) -> Array:
    """Gives the transforms that were stored."""
    if not is_local and np.any((parents := _parents(gpu, instances)) >= 0):
        coming = dict(zip(instances.tolist(), poses))
        distinct, which = np.unique(parents, return_inverse=True)
        frames = np.array([world_pose(gpu, parent, coming) for parent in distinct.tolist()])
        try:
            poses = np.linalg.inv(frames)[which] @ poses
        except np.linalg.LinAlgError:
            raise ArgumentError("an instance lies below one whose transform is singular") from None
    store(gpu, "transforms", instances, poses[:, :3])
    return poses[:, :3]


def add(gpu: Loaded, inputs: Array) -> Array:
    added = np.zeros(len(inputs), dtype_of(c.scb_added_instance))
    lib.scb_cl_add_instances_host(gpu.handle, inputs, len(inputs), added)
    return added["instance"]


def remove(gpu: Loaded, instances: Array) -> None:
    lib.scb_cl_remove_instances_host(gpu.handle, np.ascontiguousarray(instances), len(instances))


def path(gpu: Loaded, placement: int) -> list[int]:
    if placement == NONE:
        return []
    info, found = c.scb_placement_info(), np.empty(c.SCB_MAX_HIERARCHY_DEPTH, np.uint32)
    lib.scb_cl_get_placement(gpu.handle, placement, info, found, len(found))
    return found[:info.depth].tolist()
