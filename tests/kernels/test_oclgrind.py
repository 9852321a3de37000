"""Changed files that pass the checks make no kernel read out of bounds, or run for ever."""

import re
import shutil

import pytest

from conftest import BUILD, run

MUTANT_COUNT = 27  # One for each table that they favour.
# Oclgrind 21.10 does not know an intrinsic that LLVM leaves where it inlines a returned struct.
NO_INLINING = "-w -Dalways_inline=noinline -Dinline=__attribute__((noinline))"

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")


def simulate(count, log):
    return run("oclgrind", "--build-options", NO_INLINING, "--log", log,
               BUILD / "tests/programs/trace_mutants", count)


def test_mutants_stay_in_bounds(tmp_path):
    result = simulate(MUTANT_COUNT, tmp_path / "log")
    assert f"traced {MUTANT_COUNT} mutants on Oclgrind" in result.stdout
    assert (tmp_path / "log").read_text() == ""
    counts = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", result.stdout)}
    assert min(counts[name] for name in ("paged", "far", "baked", "posed", "hits")) >= 4
    changed = set(re.findall(r"(\w+)=[1-9]", result.stdout))
    assert not {"clips", "channels", "keys", "rig_nodes", "deformers", "joints", "shapes",
                "morph_targets", "influences", "attachments", "radii", "images", "texels",
                "material_parameters", "position_residuals", "transform_residuals"} - changed


def test_portable_warps_find_the_right_hits_without_a_race(tmp_path):
    result = run("oclgrind", "--data-races", "--build-options", NO_INLINING, "--log",
                 tmp_path / "log", BUILD / "tests/opencl/test_camera", "warps_*")
    assert "On Oclgrind" in result.stdout and "OK ] warps_" in result.stdout
    assert (tmp_path / "log").read_text() == ""


def test_an_unchecked_file_would_be_noticed(tmp_path):
    simulate(0, tmp_path / "log")
    assert "Invalid read" in (tmp_path / "log").read_text()
