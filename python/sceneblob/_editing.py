"""Editing records and texels, and taking a snapshot, as operations (see _device.py)."""

from ctypes import byref
from typing import Any

from . import _c as c
from ._device import Loaded
from ._library import Array, Handle, address, constant, lib
from ._waiting import wait_for
from .builder import describe_parameters
from .errors import ArgumentError
from .tables import records


def set_parameters(gpu: Loaded, table: str, row: int, values: dict[str, Any]) -> None:
    lib.scb_cl_set_parameters(gpu.handle, constant("SCB_TABLE_", table), row,
                              describe_parameters(values))


def set_texels(gpu: Loaded, image: int, texels: Array, x: int, y: int) -> None:
    images = records(gpu.scene, "images")
    if not 0 <= image < len(images):
        raise ArgumentError(f"there is no image {image}")
    plain = lib.scb_plain_format(int(images[image]["format"]))
    if (plain == c.SCB_TEXELS_RGBA32F) != (texels.dtype.kind == "f"):
        raise ArgumentError(f"image {image} takes "
                            f"{'floats' if plain == c.SCB_TEXELS_RGBA32F else 'uint8'}")
    lib.scb_cl_set_texels(gpu.handle, c.scb_cl_texels(image, plain, x, y, *texels.shape[1::-1],
                                                      address(texels)))


def snapshot(gpu: Loaded) -> Any:
    """Gives a Scene, since that can be pickled."""
    from .scene import Scene

    handle = Handle(lib.scb_close)
    wait_for(lib.scb_cl_snapshot, gpu.handle, None, byref(handle))
    return Scene(handle)
