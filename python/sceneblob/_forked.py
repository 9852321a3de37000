"""Serves a forked child of a process that has used OpenCL.

Drivers do not survive a fork: their threads are gone, and a call hangs or fails. So the child
starts a fresh interpreter, and has it run the operations on loaded scenes.
"""

import itertools
import os
import pickle
import sys
import threading
from typing import Any, Callable

from .errors import DeviceError

driver_is_started = False
driver_is_lost = False
# Guards the loading and changing of scenes.
lock = threading.RLock()
_helper: "Helper | None" = None
_START = "import sys; sys.path[:] = sys.argv[1:]; import sceneblob._forked as f; f.serve()"


def _after_fork() -> None:
    global driver_is_lost, lock, _helper
    driver_is_lost = driver_is_lost or driver_is_started or "pyopencl" in sys.modules
    if _helper:
        _helper.disconnect()
    lock, _helper = threading.RLock(), None


os.register_at_fork(after_in_child=_after_fork)


class Helper:
    """The fresh interpreter. It ends when its connection closes."""

    def __init__(self) -> None:
        import socket
        from multiprocessing.connection import Connection

        ours, theirs = socket.socketpair()
        with theirs:
            self.pid = os.posix_spawn(
                sys.executable, [sys.executable, "-c", _START, *map(str, sys.path)], os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)])
        self.connection = Connection(ours.detach())
        self.numbers = itertools.count()
        self.dropped: list[int] = []

    def disconnect(self) -> None:
        self.connection.close()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with lock:
            dropped = [self.dropped.pop() for _ in range(len(self.dropped))]
            request = pickle.dumps((dropped, function, arguments), pickle.HIGHEST_PROTOCOL)
            try:
                self.connection.send_bytes(request)
                has_failed, result = self.connection.recv()
            except BaseException as error:
                self.stop()
                if isinstance(error, (EOFError, ConnectionError)):
                    raise DeviceError("the helper process that runs OpenCL has ended") from None
                raise
        if has_failed:
            raise result
        return result

    def stop(self) -> None:
        """After a call that broke off. The next call starts another helper."""
        import signal

        global _helper
        _helper = None
        self.disconnect()
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


def helper() -> Helper:
    global _helper
    with lock:
        _helper = _helper or Helper()
        return _helper


class Remote:
    """Stands in for a Loaded."""

    def __init__(self, scene: object) -> None:
        self.helper = helper()
        self.number = next(self.helper.numbers)
        self.helper.call(_keep, self.number, pickle.dumps(scene, pickle.HIGHEST_PROTOCOL))

    def __del__(self) -> None:
        if hasattr(self, "number"):
            self.helper.dropped.append(self.number)

    def run(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        return self.helper.call(_run, self.number, operation, *arguments)


def is_usable(loaded: object) -> bool:
    if isinstance(loaded, Remote):
        return loaded.helper is _helper
    return loaded is not None and not driver_is_lost


# The rest runs in the helper.

_scenes: dict[int, Any] = {}


def _keep(number: int, pickled: bytes) -> None:
    _scenes[number] = pickle.loads(pickled)


def _run(number: int, operation: Callable[..., Any], *arguments: Any) -> Any:
    return _scenes[number]._run(operation, *arguments)


def serve() -> None:
    import signal
    from multiprocessing.connection import Connection

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    connection = Connection(0)
    try:
        while True:
            dropped, function, arguments = connection.recv()
            for number in dropped:
                _scenes.pop(number, None)
            try:
                reply = False, function(*arguments)
            except Exception as error:
                reply = True, error
            connection.send(reply)
    except (EOFError, ConnectionError):
        pass
