"""spec/ is true: its tables match the headers, and a reader that follows it gets the same hits."""

import json
import os
import re

import numpy as np
import pytest

from annotate import annotate
from conftest import ROOT, run
from spec_reader import HEADER, NONE, PACKED_CHUNK, SECTION, TABLES, Head, Scene, meet_triangle
from specimens import assert_same_hits, make_rays, specimen, specimen_rays, trace

SPEC = "\n".join(path.read_text() for path in sorted((ROOT / "spec").glob("*.md")))
STRUCTS = {"units": "units",
           "header": "file_header", "scenes": "scene_record", "meshes": "mesh", "lenses": "lens",
           "bvh_leaves": "bvh_leaf", "bvh_roots": "bvh_roots"}
C_TYPES = {"u8": "uint8_t", "u16": "uint16_t", "u32": "uint32_t", "u64": "uint64_t",
           "f32": "float", "f64": "double"}


def byte_tables():
    """Each record's name, size and fields: an offset, a type, array dimensions and a name."""
    for name, size, text in re.findall(r"^## (\w+): (\d+) bytes\n\n((?:\|.*\n)+)", SPEC, re.M):
        yield name, int(size), re.findall(r"^\| (\d+) \| (\w+)(\S*) \| (\w+) \|", text, re.M)


def test_the_byte_tables_match_the_headers(tmp_path):
    lines = ['#include "container/layout.h"', '#include "records/bvh.h"',
             "#include <sceneblob/animation_records.h>", "#include <sceneblob/user_records.h>"]
    for name, size, fields in byte_tables():
        struct = "scb_" + STRUCTS.get(name, name.removesuffix("s"))
        lines.append(f'_Static_assert(sizeof({struct}) == {size}, "{name}");')
        for offset, kind, shape, field in fields:
            member = "to_scene.rows" if field == "to_scene" else field
            same_type = f"_Generic(&(({struct} *)0)->{member}, {C_TYPES[kind]}(*){shape}: 1)"
            lines.append(f'_Static_assert(offsetof({struct}, {field}) == {offset} && {same_type},'
                         f' "{name}.{field}");')
    assert len(lines) > 150
    (tmp_path / "layout.c").write_text("\n".join(lines))
    folders = [f"-I{ROOT / folder}" for folder in ("libfmt", "libfmt/include", "kernels")]
    run(*os.environ.get("CC", "cc").split(), "-fsyntax-only", *folders, tmp_path / "layout.c")


def test_the_byte_tables_leave_no_gap_and_match_the_second_reader():
    records = {"header": HEADER, "section": SECTION, "packed_chunk": PACKED_CHUNK, **TABLES}
    records = {name: dtype for name, dtype in records.items() if dtype.names}
    for name, size, fields in byte_tables():
        if name != "transforms":
            dtype = records.pop(name)
            assert size == dtype.itemsize
            assert [(field, int(offset)) for offset, _, _, field in fields] == [
                (field, dtype.fields[field][1]) for field in dtype.names]
    assert not records


def test_the_section_types_are_the_librarys(sceneblob, tmp_path):
    (tmp_path / "a.sblob").write_bytes(specimen("far"))
    report = json.loads(sceneblob("dump", tmp_path / "a.sblob", "--sections", "--json").stdout)
    written = [(str(row["type"]), row["name"], str(row["stride"])) for row in report["sections"]]
    page = (ROOT / "spec/container.md").read_text()
    listed = re.findall(r"^\| (\d+) \| ([a-z_]+) \| (\d+) \|", page, re.M)
    assert written == listed and len(listed) == len(TABLES)


def test_the_example_is_a_valid_file_and_is_rightly_annotated(sceneblob, tmp_path):
    listing = (ROOT / "spec/example.md").read_text().split("```")[1].splitlines()[1:]
    data = bytearray(int(re.search(r"file_bytes (\d+)", "\n".join(listing))[1]))
    for line in listing:
        if found := re.match(r" *(\d+)  ((?:[0-9a-f]{2} ?)+)", line):
            part = bytes.fromhex(found[2])
            data[int(found[1]):int(found[1]) + len(part)] = part
    assert list(annotate(data)) == listing
    (tmp_path / "example.sblob").write_bytes(data)
    sceneblob("validate", tmp_path / "example.sblob")
    hits = Scene(data).trace(np.array([[x, 1.75, 0, 0, 0, 0, 1, 9] for x in (1.5, 5.5)]))
    assert hits.tolist() == [(2, 0.25, 0.5, 1, 0), (2, 0.25, 0.5, 1, 1)]


def test_a_compressed_file_holds_the_plain_one():
    compressed = specimen("nested-compressed")
    assert set(Head(compressed).packed["filter"]) == {0, 1, 2, 3}
    assert Scene(compressed).image == specimen("nested")


@pytest.mark.parametrize("mask", [NONE, 1])
def test_the_bvh_gives_the_hits_of_the_hierarchy(mask):
    scene, rays = Scene(specimen("tiny")), specimen_rays(2000).astype(float)
    nearest, ids = np.full(len(rays), np.inf), np.full((len(rays), 2), NONE)
    root = scene.scenes[scene.default_scene]["list"]
    for placement, (mesh, transform, own_mask) in enumerate(scene.placements(root)):
        for triangle, corners in enumerate(scene.corners(mesh) if own_mask & mask else []):
            placed = corners @ transform[:3, :3].T + transform[:3, 3]
            with np.errstate(all="ignore"):
                t, weights = meet_triangle(rays[:, :3], rays[:, 4:7], *placed)
            wins = (weights >= 0).all(axis=0) & (t >= 0) & (t < nearest)
            nearest[wins], ids[wins] = t[wins], (triangle, placement)
    hits = scene.trace(rays, mask=mask)
    assert np.array_equal(np.column_stack([hits["triangle"], hits["placement"]]), ids)
    np.testing.assert_allclose(hits["t"], nearest, atol=1e-5)
    names = {scene.name(offset) for offset in scene.instances["name"]}
    assert "ghost" in names and (6 in hits["placement"]) == (mask == NONE)


def test_the_second_reader_and_the_kernels_agree(tmp_path):
    data, rays = specimen("nested-compressed"), specimen_rays(3000)
    (tmp_path / "a.sblob").write_bytes(data)
    assert_same_hits(trace(tmp_path / "a.sblob", rays, tmp_path), Scene(data).trace(rays))


def test_they_agree_on_a_real_scene_of_many_chunks(sceneblob, shared, tmp_path):
    path = tmp_path / "sponza.sblob"
    sceneblob("convert", shared / "workloads/sponza.glb", "--compress", "-o", path)
    scene = Scene(path.read_bytes())
    assert path.stat().st_size < 0.55 * len(scene.image)
    rays = make_rays([-100, 10, -50], [100, 100, 50], 150, seed=2).astype("f4")
    found, expected = trace(path, rays, tmp_path), scene.trace(rays)
    # Sponza has coincident surfaces, so either may be named, but only at the same distance.
    np.testing.assert_allclose(found["t"], expected["t"], rtol=1e-5, atol=1e-5)
    assert_same_hits(found, expected, excused=8)
    sceneblob("validate", path)
