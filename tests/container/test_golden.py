"""The files of each release in tests/golden, and a fresh set, open and give the recorded hits."""

import json

import numpy as np
import pytest

from conftest import ROOT
from make_golden import STORED_TABLES, observe, write_golden
from spec_reader import TABLES, Head, Scene
from specimens import assert_same_hits, trace

RELEASES = sorted(path.name for path in ROOT.glob("tests/golden/*") if path.is_dir())


@pytest.fixture(scope="module", params=RELEASES + ["fresh"])
def golden(request, tmp_path_factory):
    if request.param != "fresh":
        return ROOT / "tests/golden" / request.param
    folder = tmp_path_factory.mktemp("golden") / "fresh"
    write_golden(folder)
    return folder


@pytest.mark.parametrize("name", ["plain", "compressed", "unknown-bvh", "no-bvh"])
def test_it_opens_and_gives_the_recorded_hits(sceneblob, golden, name, tmp_path):
    path = golden / f"{name}.sblob"
    sceneblob("validate", path)
    hits = trace(path, np.load(golden / "rays.npy"), tmp_path)
    assert_same_hits(hits, np.load(golden / "hits.npy"))
    heaps = json.loads(sceneblob("dump", path, "--table", "heaps", "--json").stdout)
    assert [heap["mass"] for heap in heaps] == [1.5, 2.5, 4]


@pytest.mark.parametrize("name", ["far", "far-compressed", "far-unknown-bvh"])
@pytest.mark.parametrize("golden", RELEASES[1:] + ["fresh"], indirect=True)
def test_the_sections_of_1_1_keep_their_meaning(sceneblob, golden, name):
    path, recorded = golden / f"{name}.sblob", np.load(golden / "far.npz")
    sceneblob("validate", path)
    seen, stored = observe(path, recorded["rays"]), Scene(path.read_bytes())
    for table in STORED_TABLES:
        assert seen[table].tobytes() == getattr(stored, table).tobytes(), table
    for key in seen.keys() - STORED_TABLES:
        np.testing.assert_allclose(seen[key], recorded[key], rtol=0, atol=1e-4, err_msg=key)
    assert np.isfinite(seen["beads_t"]).mean() > 0.1
    assert (seen["world_t"] != seen["posed_t"]).any()


def test_every_type_of_section_is_covered(golden):
    name, count = {"1.0": ("plain", 32), "1.1": ("far", 53)}.get(golden.name, ("far", len(TABLES)))
    types = Head((golden / f"{name}.sblob").read_bytes()).sections["type"]
    assert types[:count].tolist() == list(range(count))


def test_converting_keeps_the_rebuilt_bvh(sceneblob, golden, tmp_path):
    sceneblob("convert", golden / "unknown-bvh.sblob", "-o", tmp_path / "a.sblob")
    report = json.loads(sceneblob("dump", tmp_path / "a.sblob", "--bvh", "--json").stdout)
    assert report["bvh_layout"] == 1 and report["bvh"]["leaves"] > 0
