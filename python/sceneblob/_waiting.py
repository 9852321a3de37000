"""Long calls: Ctrl-C ends the wait for them, and their warnings become Python's."""

import ctypes
import os
import sys
import threading
import warnings
from typing import Any, Callable, Generator

from . import _c as c
from ._library import pointer
from .errors import Error, SceneWarning


def warn(message: str) -> None:
    """Blames the first caller outside the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SceneWarning, level)


class Messages:
    """Collects what C warns of, since an exception could not pass through C's frames."""

    def __init__(self) -> None:
        heard: list[bytes] = []
        self._heard = heard
        self.callback = pointer(c.scb_warning_fn(lambda _, message: heard.append(message)))

    def take(self) -> list[str]:
        taken = [message.decode(errors="replace") for message in self._heard]
        self._heard.clear()
        return taken

    def warn(self) -> None:
        for message in self.take():
            warn(message)


def wait_for(function: Callable[..., object], *arguments: Any) -> None:
    """For a call that C cannot stop. It runs on a thread of its own, which keeps the arguments
    alive and finishes unseen if the wait is interrupted."""
    failures: list[Exception] = []

    def work() -> None:
        try:
            function(*arguments)
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join()
    if failures:
        raise failures.pop()


def _watch(caught: list[BaseException]) -> Generator[int, Any, None]:
    """Python runs signal handlers as a callback starts, which in a function is before any `try`.
    A generator resumes inside one."""
    try:
        while True:
            yield 0
    except GeneratorExit:
        return
    except BaseException as exception:
        caught.append(exception)
    while True:
        yield 1


def interruptibly(options: Any, function: Callable[..., object], *arguments: Any) -> None:
    """For a call that asks `options.interrupt` whether to stop."""
    caught: list[BaseException] = []
    watcher = _watch(caught)
    next(watcher)
    options.interrupt = pointer(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(watcher.send))
    try:
        function(*arguments)
    except Error:
        if not caught:
            raise
    if caught:
        raise caught.pop()
