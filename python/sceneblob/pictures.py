"""Rendering, and writing pictures."""

import base64
import html
import os
from ctypes import addressof
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _c as c
from . import _inputs
from ._device import Loaded
from ._library import Array, Handle, Path, address, encode, lib, view
from ._waiting import Messages, interruptibly
from .errors import ArgumentError, Error

if TYPE_CHECKING:
    from .scene import Scene


def render_options(is_linear: bool, denoise: bool, **given: Any) -> dict[str, Any]:
    """Members of scb_render_options, from those that are not None."""
    members = {name: value for name, value in given.items() if value is not None}
    for name in members.keys() & {"eye", "target", "up"}:
        members[name] = _inputs.vector(members[name], name)
    for name in members.keys() & {"width", "height", "samples", "bounces"}:
        members[name] = _inputs.count(members[name], name)
    flags = dict(eye=c.SCB_RENDER_EYE, target=c.SCB_RENDER_TARGET, bounces=c.SCB_RENDER_BOUNCES,
                 exposure_stops=c.SCB_RENDER_EXPOSURE)
    members["flags"] = (sum(flags.get(name, 0) for name in members) |
                        c.SCB_RENDER_LINEAR * bool(is_linear) |
                        c.SCB_RENDER_NO_DENOISE * (not denoise))
    return members


def render(gpu: Loaded, members: dict[str, Any]) -> tuple[Array, list[str]]:
    """An operation (see _device.py), on members of scb_render_options. Also gives the warnings."""
    messages, picture = Messages(), c.scb_picture()
    options = c.scb_render_options(warning=messages.callback, **members)
    free = lib.scb_free_picture
    owner = Handle(lambda _: free(picture), addressof(picture))
    interruptibly(options, lib.scb_cl_render, gpu.handle, options, owner)
    start, dtype = (picture.linear, "f4") if picture.linear else (picture.srgb, "u1")
    pixels = view(owner, start, picture.height * picture.width * 3, dtype, is_writable=True)
    return pixels.reshape(picture.height, picture.width, 3), messages.take()


def save_image(path: Path, pixels: ArrayLike) -> None:
    """Writes rows of grey or RGB pixels: uint8 to a .png, floats to an .exr or a .pfm."""
    array = np.asarray(pixels)
    extension = os.path.splitext(path)[1].lower()
    is_float = array.dtype.kind == "f"
    if extension not in ((".exr", ".pfm") if is_float else (".png",) if array.dtype == "B" else ()):
        raise ArgumentError(f"{os.fspath(path)}: a .png takes uint8, and an .exr or .pfm floats")
    if array.ndim == 2:
        array = np.dstack([array] * 3)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise ArgumentError(f"pixels must have the shape (height, width[, 3]), not {array.shape}")
    array = np.ascontiguousarray(array, np.float32 if is_float else np.uint8)
    picture = c.scb_picture(array.shape[1], array.shape[0])
    setattr(picture, "linear" if is_float else "srgb", address(array))
    lib.scb_save_picture(picture, encode(path))


def as_html(scene: "Scene") -> str:
    import tempfile

    try:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "scene.png")
            save_image(path, scene.render(400, samples=8))
            with open(path, "rb") as file:
                data = base64.b64encode(file.read()).decode()
        picture = f'<img src="data:image/png;base64,{data}" alt="The scene">'
    except Error as error:
        picture = f"<p>No picture: {html.escape(str(error))}</p>"
    rows = "".join(f"<tr><th>{name}</th><td>{html.escape(value)}</td></tr>"
                   for name, value in scene.summary().items())
    return f'<div style="display: flex; gap: 1em">{picture}<table>{rows}</table></div>'
