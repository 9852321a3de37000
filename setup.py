"""Builds the Python package: make compiles it, and its result is copied.

SCB_BUILD chooses make's build folder. CC, CFLAGS and MAKEFLAGS are passed on.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

VERSION = re.findall(r"^VERSION = (.*)", Path("mk/flags.mk").read_text(), re.MULTILINE)[0]


class BuildWithMake(build_py):
    def run(self) -> None:
        build = os.environ.get("SCB_BUILD", "build/pip")
        command = ["make", f"-j{os.cpu_count() or 1}", "python", f"BUILD={build}",
                   f"PYTHON={sys.executable}"]
        if subprocess.call(command, env={"CFLAGS": "-O2", **os.environ}) != 0:
            sys.exit("sceneblob did not compile. On Debian and Ubuntu, `make deps` in its source "
                     "folder installs the libraries that it needs; docs/install.md lists them.")
        package = Path(self.build_lib, "sceneblob")
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(Path(build, "python", "sceneblob"), package,
                        ignore=shutil.ignore_patterns("__pycache__"))
        super().run()


setup(version=VERSION, package_dir={"": "python"}, packages=["sceneblob"],
      py_modules=["sceneblob_command"], cmdclass={"build_py": BuildWithMake},
      # It has machine code, but none that depends on Python's version.
      options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}})
