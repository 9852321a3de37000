"""Calling the C libraries, and seeing their memory as numpy arrays."""

import ctypes
import functools
import os
from typing import Any, Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c as c
from .errors import ArgumentError, Error, exception_for

Array = NDArray[Any]
Path = str | os.PathLike[str]
NONE: int = c.SCB_NONE


def address(array: Array) -> int:
    return array.ctypes.data


class _Pointer:
    """A parameter that also takes a struct or a numpy array, by its address."""

    @staticmethod
    def from_param(value: Any) -> Any:
        if isinstance(value, c.Struct):
            return ctypes.byref(value)
        return ctypes.c_void_p.from_param(address(value) if isinstance(value, np.ndarray)
                                          else value)


@functools.cache
def _open_libraries() -> ctypes.CDLL:
    """libsceneblob-io, through which libsceneblob and OpenCL are found too."""
    try:
        return ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libsceneblob-io.so"))
    except OSError as error:
        advice = ("your GPU's OpenCL driver, or PoCL (the package pocl-opencl-icd)"
                  if "OpenCL" in str(error) else "the package that has it")
        raise Error(f"{error}: install {advice}") from None


class _Library:
    """Has every function of the headers. One that ends in a scb_error takes none, and raises."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in c.FUNCTIONS:
            raise AttributeError(f"the headers declare no function {name}")
        result, parameters, can_fail = c.FUNCTIONS[name]()
        function = _open_libraries()[name]
        function.restype = result
        function.argtypes = [_Pointer if kind is ctypes.c_void_p else kind for kind in parameters]

        def checked(*arguments: Any) -> None:
            error = c.scb_error()
            if status := function(*arguments, error):
                raise exception_for(status, error)

        setattr(self, name, checked if can_fail else function)
        return getattr(self, name)


lib = _Library()


@functools.cache
def bare(name: str) -> Callable[..., int]:
    """A function that returns a status, for calls so short that converting arguments would show.
    Pass handles, byref() of structs, and numbers that fit an int."""
    return _open_libraries()[name]


class Handle(ctypes.c_void_p):
    """A C object that is released with its last reference. Pass byref(handle) to receive it."""

    def __init__(self, release: Callable[[Any], object], value: int | None = None) -> None:
        super().__init__(value)
        self._release = release

    def __del__(self) -> None:
        if self.value:
            self._release(self.value)


def constant(prefix: str, word: str) -> int:
    """constant("SCB_QUALITY_", "fast") is SCB_QUALITY_FAST."""
    try:
        return getattr(c, prefix + word.upper().replace("-", "_"))
    except AttributeError:
        known = [name.removeprefix(prefix).lower() for name in vars(c) if name.startswith(prefix)]
        raise ArgumentError(f"{word!r} is none of: {', '.join(known)}") from None


def encode(text: Path | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise ArgumentError(f"{text!r} holds a zero character")
    return encoded


def texts(items: list[Any]) -> Any:
    """A C array of strings, closed by NULL."""
    return (ctypes.c_char_p * (len(items) + 1))(*map(encode, items))


def pointer(value: Any) -> ctypes.c_void_p:
    """For a member of a struct, which then keeps the ctypes array or callback alive."""
    return ctypes.cast(value, ctypes.c_void_p)


@functools.cache
def dtype_of(kind: Any) -> np.dtype[Any]:
    """A C type as numpy has it. A transform is its matrix, and a pointer is an integer."""
    if kind is c.scb_transform:
        return dtype_of(kind._fields_[0][1])
    if issubclass(kind, ctypes.Array):
        element = dtype_of(kind._type_)
        return np.dtype((element.base, (kind._length_, *element.shape)))
    if issubclass(kind, ctypes.Structure):
        return np.dtype([(name, dtype_of(member)) for name, member in kind._fields_], align=True)
    return np.dtype(np.uintp if kind in (ctypes.c_void_p, ctypes.c_char_p) else kind)


class _Memory:
    def __init__(self, owner: object, start: int, size_bytes: int, is_writable: bool) -> None:
        self.owner = owner
        self.__array_interface__ = dict(version=3, typestr="|u1", shape=(size_bytes,),
                                        data=(start, not is_writable))


def view(owner: object, start: int | None, count: int, dtype: DTypeLike,
         is_writable: bool = False) -> Array:
    """Rows in C's memory, as an array that keeps their owner alive."""
    dtype = np.dtype(dtype)
    memory = _Memory(owner, start, count * dtype.itemsize, is_writable) if start and count else None
    return np.ndarray((count,), dtype, b"" if memory is None else np.asarray(memory).data)
