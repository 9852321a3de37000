"""Exceptions and warnings. Most kinds of Error are also the built-in exception that fits."""

from . import _c as c


class Error(Exception):
    """The base of all that the library raises."""

    rule = ""  # The rule of the specification that a file breaks, if any.
    offset: int | None = None  # Where in the file.


class ArgumentError(Error, ValueError):
    """The call is wrong."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class InvalidDataError(Error, ValueError):
    """The data breaks a rule of its format."""


class UnsupportedError(Error):
    """Valid, but beyond this version or build."""


class LimitError(Error):
    """Past a documented limit, or the device's."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or on the device."""


class DeviceError(Error, RuntimeError):
    """There is no OpenCL device, a kernel does not compile, or the driver failed."""


class SceneWarning(UserWarning):
    """Something was left out or approximated."""


_BY_STATUS = {
    c.SCB_ERR_ARGUMENT: ArgumentError, c.SCB_ERR_IO: FileError, c.SCB_ERR_INVALID: InvalidDataError,
    c.SCB_ERR_UNSUPPORTED: UnsupportedError, c.SCB_ERR_LIMIT: LimitError,
    c.SCB_ERR_MEMORY: OutOfMemoryError, c.SCB_ERR_OPENCL: DeviceError}


def exception_for(status: int, error: c.scb_error) -> Error:
    exception = _BY_STATUS.get(status, Error)(error.message.decode(errors="replace"))
    exception.rule = error.rule.decode()
    exception.offset = None if error.offset == c.SCB_NO_OFFSET else error.offset
    return exception
