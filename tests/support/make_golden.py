"""make_golden.py FOLDER: writes files that every later version must still open and trace alike.

Run `make test-programs python` first, and put build/python on PYTHONPATH.
Each release's folder, such as tests/golden/1.0, is written once and never again.
"""

import sys
from pathlib import Path

import numpy as np

import sceneblob as sb
from spec_reader import TABLES, Head, Scene
from spec_writer import Draft
from specimens import make_rays, specimen, specimen_rays

RAY_COUNT = 400
STORED_TABLES = [name for name in TABLES if not name.startswith("bvh_")]
HIT_FIELDS = ["t", "position", "normal", "placement", "triangle", "face", "material", "user_id"]


def with_foreign_bvh(data):
    """As a later library might write it: another layout, in sections of other strides."""
    draft = Draft(data)
    draft.minor = Head(data).header["minor"]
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


def observe(path, rays):
    """What a user gets from the far specimen: its tables, a pose, and hits on each primitive."""
    world, beads = sb.load(path), sb.load(path, scene="beads")
    posed = world.at_time(1.2)
    seen = {name: world.records(name) for name in STORED_TABLES}
    seen["posed_positions"] = posed.meshes[world.records("deformers")["mesh"][0]].positions
    for name, scene in dict(world=world, posed=posed, beads=beads).items():
        hits = scene.cast_rays(rays[:, :3], rays[:, 4:7])
        seen |= {f"{name}_{field}": getattr(hits, field) for field in HIT_FIELDS}
    return seen


def write_far_files(folder):
    """These have every section of version 1.1. The second reader neither poses nor traces curves,
    so the answers are those of the library that wrote them."""
    far = specimen("far")
    (folder / "far.sblob").write_bytes(far)
    (folder / "far-compressed.sblob").write_bytes(specimen("far-compressed"))
    (folder / "far-unknown-bvh.sblob").write_bytes(with_foreign_bvh(far))
    rays = make_rays([-3, 0, -1], [3, 3, 3], RAY_COUNT, seed=2)
    seen = observe(folder / "far.sblob", rays)
    np.savez_compressed(folder / "far.npz", rays=rays,
                        **{key: seen[key] for key in sorted(seen.keys() - STORED_TABLES)})


def write_golden(folder):
    """The first four files hold one scene. Its hits are the second reader's, not the library's."""
    folder.mkdir(parents=True)
    plain = specimen("nested")
    (folder / "plain.sblob").write_bytes(plain)
    (folder / "compressed.sblob").write_bytes(specimen("nested-compressed"))
    (folder / "unknown-bvh.sblob").write_bytes(with_foreign_bvh(plain))
    (folder / "no-bvh.sblob").write_bytes(without_bvh(plain))
    rays = steady_rays(Scene(plain))
    np.save(folder / "rays.npy", rays)
    np.save(folder / "hits.npy", Scene(plain).trace(rays))
    write_far_files(folder)


if __name__ == "__main__":
    write_golden(Path(sys.argv[1]))
