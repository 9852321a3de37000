"""Starts the command that the package carries. It lies outside the package, whose import of numpy
would slow every start."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "sceneblob", "lib", "sceneblob")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["sceneblob", *sys.argv[1:]])
