"""scb_import gives the command's bytes, in any locale, and its sample works."""

import os
from pathlib import Path

import pytest
from conftest import BUILD, COMMAND, ROOT, run

PROGRAM = BUILD / "tests/programs/import_files"
CASES = ROOT / "tests/cases"
INPUTS = [CASES / "obj/backslash-texture.obj", CASES / "gltf/percent-encoded-uris.gltf",
          CASES / "ply/gzipped.ply.gz", CASES / "stl/capital-keywords.stl",
          CASES / "pbrt/v3-spellings.pbrt", ROOT / "tests/fuzz/seeds/appearance.glb"]
OPTIONS = ["--quality=fast", "--max-texture-size=1", "--origin=1,2,3", "--scale=0.5", "--up=z",
           "--movable=*e*", "--movable=absent", "--allow-folder=."]


def import_like_the_command(folder, mode, inputs, **options):
    run(COMMAND, "convert", *inputs, *OPTIONS * (mode == "options"), "-o", "a.sblob", cwd=folder)
    lines = run(PROGRAM, mode, "b.sblob", *inputs, cwd=folder, **options).stdout.splitlines()
    assert (folder / "a.sblob").read_bytes() == (folder / "b.sblob").read_bytes()
    return lines


@pytest.mark.parametrize("mode", ["defaults", "options"])
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.name)
def test_one_file(tmp_path, path, mode):
    import_like_the_command(tmp_path, mode, [path])


def test_merging_and_callbacks(tmp_path):
    run(COMMAND, "convert", INPUTS[0], "-o", tmp_path / "earlier.sblob")
    lines = import_like_the_command(tmp_path, "options", INPUTS + ["earlier.sblob"])
    assert {f"file: {path}" for path in INPUTS + [INPUTS[0].with_suffix(".mtl")]} <= set(lines)
    assert lines.count("stage: reading") == len(INPUTS) + 1
    assert any(line.startswith("warning: ") and "'absent'" in line for line in lines)


@pytest.mark.skipif(not Path("/usr/share/i18n/locales/tr_TR").exists(), reason="needs locales")
def test_the_locale_does_not_matter_and_stays(tmp_path):
    """Turkish has a decimal comma, and its capital I is not that of i."""
    run("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR")
    (tmp_path / "a.obj").write_text("MTLLIB FILE.MTL\nv 0 0 0.1234567890123456789012345e-40\n"
                                    "v 1.5 0 0\nv 0 1 0\nusemtl paint\nf 1 2 3\n")
    (tmp_path / "file.mtl").write_text("newmtl paint\nNI 1.25\nKd 0.25 0.5 1\n")
    turkish = {**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": "tr_TR"}
    lines = import_like_the_command(tmp_path, "options", INPUTS + ["a.obj"], env=turkish)
    assert "file: file.mtl" in lines and lines[-1] == "afterwards: 0,5"


def test_sample_traces_a_glb(tmp_path):
    (tmp_path / "ramp.obj").write_text("v 0 0 0\nv 4 2 0\nv 0 0 4\nf 1 2 3\n")
    run(COMMAND, "convert", "ramp.obj", "-o", "ramp.sblob", cwd=tmp_path)
    run(COMMAND, "export", "ramp.sblob", "-o", "ramp.glb", cwd=tmp_path)
    for x, expected in (1, "0.500\n"), (9, "nothing\n"):
        assert run(BUILD / "samples/height", "ramp.glb", x, 1, cwd=tmp_path).stdout == expected
