"""Uses the package that pip put in the venv SCB_VENV, away from the checkout. .ci/run runs this."""

import os
from pathlib import Path

from conftest import MODULES, VERSION, run

VENV = Path(os.environ["SCB_VENV"])
SCRIPT = """
import importlib.metadata, pathlib, sceneblob as sb
folder = pathlib.Path(sb.__file__).parent
print(folder, sb.__version__, importlib.metadata.version("sceneblob"), sep="\\n")
print((folder / "py.typed").exists(), *sorted(path.name for path in folder.glob("lib/*/*")))
for name in "a.sblob", "a.obj", *["a.raw"] * len(list(folder.glob("lib/*/assimp*"))):
    assert sb.load(name).cast_rays([0.25, 0.25, 3], [0, 0, -1]).t == 2
"""


def test_the_package_and_its_command_work(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 1\nv 1 0 1\nv 0 1 1\nf 1 2 3\n")
    (tmp_path / "a.raw").write_text("0 0 1 1 0 1 0 1 1\n")
    outside = dict(cwd=tmp_path, env={**os.environ, "PYTHONPATH": "", "LD_LIBRARY_PATH": ""})
    run(VENV / "bin/sceneblob", "convert", "a.obj", "-o", "a.sblob", **outside)
    folder, *versions, files = run(VENV / "bin/python", "-c", SCRIPT, **outside).stdout.splitlines()
    assert Path(folder).is_relative_to(VENV) and versions == [VERSION] * 2
    has_types, *modules = files.split()
    assert has_types == "True" and modules
    if MODULES.is_dir():
        # Only a build that was pointed at OpenUSD has that module.
        assert set(modules) | {"usd-helper"} == {"usd-helper", *os.listdir(MODULES)}
