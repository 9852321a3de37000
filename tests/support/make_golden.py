"""make_golden.py FOLDER: writes files that every later version must still open and trace alike.

Run `make test-programs` first. Each release's folder, such as tests/golden/1.0, is written once
and never again.
"""

import sys
from pathlib import Path

import numpy as np

from spec_reader import Scene
from spec_writer import Draft
from specimens import specimen, specimen_rays

RAY_COUNT = 400


def with_foreign_bvh(data):
    """As a later library might write it: another layout, in sections of other strides."""
    draft = Draft(data)
    draft.drop_bvh(layout=0x7FFFFFFF)
    noise = np.random.default_rng(3).integers(0, 256, (5, 80), "u1")
    draft.extra_sections = [(30, 0, noise), (31, 0, noise[:, :7])]
    return draft.write()


def without_bvh(data):
    draft = Draft(data)
    draft.drop_bvh(layout=0)
    return draft.write()


def steady_rays(scene):
    """Rays whose hits survive a nudge, so that no rounding can change them."""
    rays = specimen_rays(2 * RAY_COUNT)
    nudges = np.vstack([np.zeros(8), np.eye(3, 8), -np.eye(3, 8)]) * 1e-3
    hits = scene.trace((rays + nudges[:, None]).reshape(-1, 8))
    ids = hits[["triangle", "placement"]].reshape(len(nudges), -1)
    is_steady = (ids == ids[0]).all(axis=0)
    return rays[is_steady][:RAY_COUNT]


def write_golden(folder):
    """The files all hold one scene. The hits are the second reader's, not the library's."""
    folder.mkdir(parents=True)
    plain = specimen("nested")
    (folder / "plain.sblob").write_bytes(plain)
    (folder / "compressed.sblob").write_bytes(specimen("nested-compressed"))
    (folder / "unknown-bvh.sblob").write_bytes(with_foreign_bvh(plain))
    (folder / "no-bvh.sblob").write_bytes(without_bvh(plain))
    rays = steady_rays(Scene(plain))
    np.save(folder / "rays.npy", rays)
    np.save(folder / "hits.npy", Scene(plain).trace(rays))


if __name__ == "__main__":
    write_golden(Path(sys.argv[1]))
