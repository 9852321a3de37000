"""The scenes of tests/support/specimen.c, rays for them, and a comparison of hits."""

import functools
import resource
import tempfile
from pathlib import Path

import numpy as np

from conftest import BUILD, COMMAND, run


@functools.cache
def all_specimens():
    with tempfile.TemporaryDirectory() as folder:
        run(BUILD / "tests/programs/write_specimens", folder)
        return {path.stem: path.read_bytes() for path in Path(folder).iterdir()}


def specimen(name):
    """The bytes of "tiny", "far" or "nested", each also with "-compressed"."""
    return bytearray(all_specimens()[name])


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


def make_rays(low, high, count, seed):
    """From around a box to points within it."""
    random = np.random.default_rng(seed)
    low, high = np.array(low), np.array(high)
    origins = low + (high - low) * random.uniform(-0.5, 1.5, (count, 3))
    goals = low + (high - low) * random.uniform(0, 1, (count, 3))
    return np.column_stack([origins, np.zeros(count), goals - origins, np.full(count, np.inf)])


def specimen_rays(count, seed=1):
    return make_rays([-3, 0, -3], [3, 2, 3], count, seed).astype("f4")


def trace(path, rays, folder):
    np.save(folder / "rays.npy", rays)
    run(COMMAND, "trace", path, folder / "rays.npy", "-o", folder / "hits.npy")
    return np.load(folder / "hits.npy")


def assert_same_hits(found, expected, excused=0):
    """`excused` rays may name another triangle, as they can where two meet or coincide."""
    same = (found["triangle"] == expected["triangle"])
    same &= found["placement"] == expected["placement"]
    assert np.count_nonzero(~same) <= excused, np.flatnonzero(~same)
    assert np.isfinite(expected["t"]).mean() > 0.2
    np.testing.assert_allclose(found["t"][same], expected["t"][same], rtol=1e-3, atol=1e-5)
    for field in "uv":
        np.testing.assert_allclose(found[field][same], expected[field][same], atol=5e-3)
