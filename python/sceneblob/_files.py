"""Where scenes come from: reading files, and reading them again in another process."""

import ctypes
import os
import zlib
from ctypes import byref
from typing import Any, NamedTuple, Sequence

from . import _c as c
from ._inputs import count, vector
from ._library import Handle, Path, constant, encode, lib, pointer, texts
from ._waiting import Messages, wait_for
from .errors import ArgumentError, FileError, MissingFileError


def build_options(messages: Messages, quality: str = "balanced", strict: bool = False,
                  textures: bool | str = True, max_texture_size: int = 0,
                  origin: Sequence[float] | None = None) -> Any:
    storage = {True: 0, False: c.SCB_BUILD_DROP_TEXTURES, "plain": c.SCB_BUILD_PLAIN_TEXTURES,
               "compressed": c.SCB_BUILD_COMPRESS_TEXTURES}
    if textures not in storage:
        raise ArgumentError('textures must be True, False, "compressed" or "plain"')
    flags = (c.SCB_BUILD_STRICT * bool(strict) | storage[textures] |
             c.SCB_BUILD_PIN_ORIGIN * (origin is not None))
    return c.scb_build_options(flags=flags, quality=constant("SCB_QUALITY_", quality),
                               warning=messages.callback,
                               max_texture_size=count(max_texture_size, "max_texture_size"),
                               origin=(0, 0, 0) if origin is None else vector(origin, "the origin"))


def as_list(items: Any) -> list[Any]:
    return [items] if isinstance(items, (str, bytes, os.PathLike)) else list(items)


def import_options(scale: float | None = None, up: str | None = None,
                   movable: str | Sequence[str] = (),
                   allowed_folders: Path | Sequence[Path] = (), point_radius: float | None = None,
                   line_radius: float | None = None, deformable: str | Sequence[str] = (),
                   variant: str | None = None) -> Any:
    options = c.scb_import_options(up=0 if up is None else constant("SCB_UP_", up),
                                   variant=encode(variant))
    for name, radius in ("point_radius", point_radius), ("line_radius", line_radius):
        if radius is not None:
            setattr(options, name, radius or -1)  # To C, 0 means none.
    if scale is not None:
        options.scale = scale or -1  # To C, 0 means none.
    if globs := as_list(movable):
        options.movable, options.movable_count = pointer(texts(globs)), len(globs)
    if globs := as_list(deformable):
        options.deformable, options.deformable_count = pointer(texts(globs)), len(globs)
    if folders := as_list(allowed_folders):
        options.allowed_folders = pointer(texts(folders))
        options.allowed_folder_count = len(folders)
    return options


def _stamp(path: bytes) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_blob(path: Path | bytes) -> bool:
    return os.fsencode(path).lower().endswith(b".sblob")


def _checksum(path: bytes) -> int:
    with open(path, "rb") as file:
        if is_blob(path):  # Its header has a checksum that covers all else.
            return zlib.crc32(file.read(ctypes.sizeof(c.scb_file_header)))
        checksum = 0
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        return checksum


class Source(NamedTuple):
    """How to read a scene again."""

    paths: list[bytes]
    building: dict[str, Any]  # For build_options.
    importing: dict[str, Any]  # For import_options.
    stamps: dict[bytes, object]  # Of every file that was read.


def saved_source(path: Path) -> Source | None:
    whole = os.path.abspath(os.fsencode(path))
    is_readable = is_blob(whole) and os.path.isfile(whole)
    return Source([whole], {}, {}, {whole: _stamp(whole)}) if is_readable else None


def read(paths: list[Any], building: dict[str, Any], importing: dict[str, Any],
         messages: Messages) -> tuple[Handle, Source]:
    """The options that are given must differ from the defaults."""
    for path in paths:
        if not os.path.lexists(path):
            raise MissingFileError(f"{os.fsdecode(path)}: No such file or directory")
    whole = [os.path.abspath(os.fsencode(path)) for path in paths]
    stamps: dict[bytes, object] = {path: _stamp(path) for path in whole}
    scene = Handle(lib.scb_close)
    if len(paths) == 1 and is_blob(whole[0]) and not building and not importing:
        lib.scb_open(encode(paths[0]), None, byref(scene))
    else:
        options = import_options(**importing)
        options.build = build_options(messages, **building)
        options.file_read = pointer(c.scb_path_fn(
            lambda _, path: stamps.setdefault(os.path.abspath(path), _stamp(path))))
        wait_for(lib.scb_import_files, texts(paths), len(paths), options, byref(scene))
    return scene, Source(whole, building, importing, stamps)


def pack(scene: Handle, source: Source | None) -> Source | bytes:
    """The source with checksums for stamps, if its files are unchanged. Else the scene's bytes."""
    if source and all(os.path.isfile(path) and _stamp(path) == stamp
                      for path, stamp in source.stamps.items()):
        return source._replace(stamps={path: _checksum(path) for path in source.stamps})
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "scene.sblob")
        lib.scb_save(scene, encode(path), None)
        with open(path, "rb") as file:
            return file.read()


def unpack(packed: Source | bytes) -> tuple[Handle, Source | None]:
    if isinstance(packed, bytes):
        # C may use the bytes in place, so the handle keeps them.
        scene = Handle(lambda handle, close=lib.scb_close, _=packed: close(handle))  # type: ignore
        lib.scb_open_memory(packed, len(packed), None, byref(scene))
        return scene, None
    scene, source = read(packed.paths, packed.building, packed.importing, Messages())
    for path, checksum in packed.stamps.items():
        if _checksum(path) != checksum:
            raise FileError(f"{os.fsdecode(path)} has changed since the scene was pickled")
    return scene, source
