"""Clips: their times, and posing a scene by them."""

from ctypes import byref
from dataclasses import dataclass
from typing import Any

from . import _c as c
from . import pictures
from ._device import Loaded
from ._library import Array, Handle, encode, lib
from ._waiting import wait_for
from .errors import ArgumentError


@dataclass(frozen=True)
class Animation:
    """A clip. Its start and end are the times of its first and last key, in seconds."""

    name: str
    start: float
    end: float


def _name(animation: str | int | None) -> bytes | None:
    return None if animation is None else encode(str(animation))


def describe_pose(time: float | None, animation: str | int | None) -> Any:
    if time is None:
        return None
    return c.scb_pose(time=time, animation=_name(animation))


def pose(gpu: Loaded, time: float | None, animation: str | int | None) -> None:
    lib.scb_cl_pose(gpu.handle, describe_pose(time, animation))


def freeze(scene: Handle, time: float, animation: str | int | None) -> Handle:
    posed = Handle(lib.scb_close)
    wait_for(lambda: lib.scb_pose_scene(scene, describe_pose(time, animation), None, byref(posed)))
    return posed


def render_blurred(gpu: Loaded, members: dict[str, Any], time: float | None,
                   animation: str | int | None, shutter: float) -> tuple[Array, list[str]]:
    """Leaves the scene at the time when the shutter opened."""
    if time is None:
        raise ArgumentError("a shutter needs a time: call set_time first")
    try:
        return pictures.render(gpu, members | dict(
            flags=members["flags"] | c.SCB_RENDER_TIME, time=time, shutter_seconds=shutter,
            animation=_name(animation)))
    finally:
        pose(gpu, time, animation)
