"""Changed files that pass the checks make no kernel read out of bounds, or run for ever."""

import shutil

import pytest

from conftest import BUILD, run

MUTANT_COUNT = 60


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
def test_mutants_stay_in_bounds(tmp_path):
    log = tmp_path / "oclgrind.log"
    result = run("oclgrind", "--log", log, BUILD / "tests/programs/trace_mutants", MUTANT_COUNT)
    assert f"traced {MUTANT_COUNT} mutants on Oclgrind" in result.stdout
    assert log.read_text() == ""
