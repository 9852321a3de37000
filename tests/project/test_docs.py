"""Keeps the manual true: its examples are built and run, and its links lead somewhere.

A block marked c or opencl is an excerpt of the tree's own code, a whole C program, or OpenCL C.
"""

import os
import re
import shlex
import shutil
import sys

import pytest
from conftest import BUILD, COMMAND, ROOT, run

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("spec/*.md")])
GAP = "/* ... */"


def blocks(*languages):
    found = []
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            if block[1] in languages:
                found.append(pytest.param(block[2], id=f"{page.relative_to(ROOT)}:{line}"))
    return found


def squeeze(code):
    return " ".join(code.split())


@pytest.fixture(scope="module")
def sources():
    return [
        squeeze(path.read_text())
        for folder in ("kernels", "libfmt/include", "samples", "tests", "tools")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cl", ".py", ".cs")
    ]


@pytest.fixture(scope="module")
def demo_scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run(sys.executable, ROOT / "samples/demo_scene.py", folder / "scene.gltf")
    run(COMMAND, "convert", "scene.gltf", "-o", "scene.sblob", cwd=folder)
    return folder / "scene.sblob"


def is_excerpt(code, sources):
    pattern = re.compile(".*".join(re.escape(squeeze(piece)) for piece in code.split(GAP)))
    return any(pattern.search(source) for source in sources)


def compile_program(source, program):
    run(*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-Wall", "-Wextra", "-Werror",
        f"-I{ROOT}/libfmt/include", f"-I{ROOT}/kernels", source, "-o", program,
        f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lsceneblob-io", "-lsceneblob", "-lOpenCL", "-lm")
    return program


@pytest.mark.parametrize("code", blocks("c", "opencl"))
def test_example_works(code, sources, demo_scene, tmp_path):
    if is_excerpt(code, sources):
        return
    shutil.copy(demo_scene, tmp_path / "scene.sblob")
    if re.search(r"\bmain\(", code):
        (tmp_path / "example.c").write_text(code)
        run(compile_program(tmp_path / "example.c", tmp_path / "example"), "scene.sblob",
            cwd=tmp_path)
        return
    if '#include "sceneblob.cl"' not in code:
        code = '#include "sceneblob.cl"\n' + code
    (tmp_path / "example.cl").write_text(code)
    run(BUILD / "tests/programs/build_kernel", "scene.sblob", "example.cl", cwd=tmp_path)


@pytest.mark.parametrize("script", blocks("sh", "console", ""))
def test_commands_use_real_options(script):
    for line in script.replace("\\\n", " ").splitlines():
        call = re.match(r"(?:\$ )?(?:build/)?sceneblob ([a-z]+) ([^#|>]*)", line)
        if call:
            known = re.findall(r"--?[\w-]+", run(COMMAND, call[1], "--help").stdout)
            assert set(re.findall(r"(?<!\S)--?[a-z][\w-]*", call[2])) <= set(known), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^):#]+)[)#]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([^):#]*)#([^)]+)\)", prose):
        text = (page.parent / target if target else page).read_text()
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]
