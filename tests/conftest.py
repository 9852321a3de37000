"""Where things are, and how the tests run the command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SCB_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("SCB_SHARED", ROOT.parent / "shared"))
COMMAND = BUILD / "sceneblob"
VERSION = re.search(r"^VERSION = (.*)", (ROOT / "mk/flags.mk").read_text(), re.M)[1]
MODULES = BUILD / f"sceneblob-{VERSION}"
# Never the user's own cache, also when pytest is run by hand.
os.environ["SCENEBLOB_CACHE"] = os.environ["SCENEBLOB_DEVICE_TEST"] = "off"
# The package as built, here and in the programs that the tests start.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")


def run(*arguments, status=0, **options):
    """Runs a program and checks its exit status, unless `status` is None."""
    options.setdefault("timeout", 300)
    result = subprocess.run(
        [str(argument) for argument in arguments],
        capture_output=True, encoding="utf-8", errors="replace", **options,
    )
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def need(is_present, name):
    """Skips a test that lacks an optional package, except in CI, where it fails."""
    if not is_present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is absent")


@pytest.fixture(scope="session")
def sceneblob():
    """sceneblob("dump", path, status=0) gives the finished process."""
    return lambda *arguments, **options: run(COMMAND, *arguments, **options)


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def shared():
    """The folder of reference scenes beside the checkout; without it the test is skipped."""
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED
