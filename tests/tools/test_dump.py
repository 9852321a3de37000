"""`sceneblob dump`, against the second reader."""

import json

import numpy as np
import pytest

from spec_reader import TABLES, Head, Scene
from spec_writer import Draft, seal_head
from specimens import cap_memory, specimen


@pytest.fixture
def dump(sceneblob, tmp_path):
    def run_on(data, *arguments, **options):
        (tmp_path / "a.sblob").write_bytes(data)
        return sceneblob("dump", tmp_path / "a.sblob", *arguments, **options)
    return run_on


@pytest.mark.parametrize("name", ["tiny", "tiny-compressed"])
def test_the_summary(dump, name):
    data = specimen(name)
    report = json.loads(dump(data, "--json").stdout)
    scene = Scene(data)
    placed = [scene.corners(mesh).reshape(-1, 3) @ to_world[:3, :3].T + to_world[:3, 3]
              for mesh, to_world, _ in scene.placements(3)]
    corners = np.vstack(placed)
    assert (report["triangles"], report["placements"]) == (len(corners) // 3, len(placed))
    assert (report["meshes"], report["instances"], report["name"]) == (4, 10, "world")
    assert (report["file_bytes"], report["plain_bytes"]) == (len(data), len(scene.image))
    np.testing.assert_allclose(report["bounds"]["min"], corners.min(axis=0), atol=1e-6)
    np.testing.assert_allclose(report["bounds"]["max"], corners.max(axis=0), atol=1e-6)
    assert ["triangles", "35"] in [line.split() for line in dump(data).stdout.splitlines()]


def test_another_scene(dump):
    assert json.loads(dump(specimen("tiny"), "--json", "--scene", 0).stdout)["triangles"] == 10
    assert "no scene 2" in dump(specimen("tiny"), "--scene", 2, status=1).stderr


@pytest.mark.parametrize("table", TABLES)
def test_the_records_of_each_section(dump, table):
    scene = Scene(specimen("far"))
    shown = json.loads(dump(specimen("far-compressed"), "--records", table, "--json").stdout)
    rows = getattr(scene, table)
    assert len(shown) == len(rows) > 0
    if not rows.dtype.names:
        assert np.array_equal(np.ravel(shown), rows.ravel())
    for field in rows.dtype.names or []:
        is_text = field in ("name", "json")
        expected = [scene.name(at) for at in rows[field]] if is_text else rows[field]
        assert np.array_equal(np.ravel([row[field] for row in shown]), np.ravel(expected))


def test_a_window_of_rows(dump):
    lines = dump(specimen("tiny"), "--records", "positions", "--first", 9, "--limit", 2).stdout
    assert lines == "9: [0, 0, 0]\n10: [1, 0, 0]\n(8 more; --limit 0 shows all)\n"


def test_typed_tables(dump):
    data = specimen("tiny")
    rows = json.loads(dump(data, "--table", "heaps", "--json").stdout)
    assert rows[2] == {"mass": 4, "tags": [5, 6]}
    text = dump(data, "--table", "heaps").stdout
    assert "run 1: 2 rows from 1\n" in text and "0: mass=1.5 tags=[1, 2]\n" in text
    assert "no table named piles" in dump(data, "--table", "piles", status=1).stderr


def test_the_tree_shows_a_shared_list_once(dump):
    lines = dump(specimen("nested"), "--tree").stdout.splitlines()
    assert sum("(as list 2 above)" in line for line in lines) == 32
    assert lines[4].startswith('    instance=0 name="wheel" mesh=1 mesh_name="spike"')
    tree = json.loads(dump(specimen("nested"), "--tree", "--json").stdout)["tree"]
    world = tree["lists"][tree["root"]]["instances"]
    assert len(world) == 40 and (world[5]["user_id"], world[6]["mask"]) == (7, 2)


def test_sections_and_bvh_statistics(dump):
    data = specimen("nested")
    report = json.loads(dump(data, "--sections", "--bvh", "--json").stdout)
    assert [row["offset"] for row in report["sections"]] == Head(data).sections["offset"].tolist()
    assert all(row["offset"] % row["alignment"] == 0 <= row["alignment"] - 64
               for row in report["sections"])
    scene, bvh = Scene(data), report["bvh"]
    assert (bvh["nodes"], bvh["leaves"]) == (len(scene.bvh_nodes), len(scene.bvh_leaves))
    assert bvh["links"] == np.count_nonzero(scene.bvh_leaves["info"] == 15)


def test_damage_in_the_bulk_leaves_the_summary(dump):
    data = specimen("tiny")
    data[Head(data).sections[7]["offset"]] ^= 1
    result = dump(data, "--json", status=1)
    assert json.loads(result.stdout)["triangles"] == 35
    assert "CHK-2" in result.stderr and "positions" in result.stderr


def test_a_file_that_is_cut_short_shows_what_is_left(dump):
    whole = specimen("far")
    data = whole[:int(Head(whole).sections[7]["offset"]) + 30]
    result = dump(data, "--json", status=1)
    assert len(json.loads(result.stdout)["sections"]) == len(TABLES)
    assert "cut short" in result.stderr
    rows = json.loads(dump(data, "--records", "positions", "--json", status=1).stdout)
    assert rows == Scene(whole).positions[:2].tolist()
    for size in 0, 5, 63, 64, 100, 1500:
        assert "rule HDR" in dump(whole[:size], status=1).stderr


def test_names_stay_text(dump):
    draft = Draft(specimen("tiny"))
    draft.strings[draft.meshes[0]["name"]:][:3] = list(b'\x1b"\n')
    draft.strings[draft.meshes[1]["name"]] = 0xFF
    for view in ["--tree"], ["--records", "meshes"]:
        assert "\\x1b" in dump(draft.write(), *view).stdout
        assert '\\u001B\\"\\n' in dump(draft.write(), *view, "--json").stdout


def test_a_claim_to_inflate_hugely_is_refused_before_any_allocation(dump):
    data = specimen("tiny-compressed")
    head = Head(data)
    extra_chunks = 4095
    last = head.sections[-1].copy()
    last["row_count"] = (extra_chunks + 1) * (2**20 // int(last["stride_bytes"]))
    last["size_bytes"] = last["row_count"] * np.uint64(last["stride_bytes"])
    header = head.header.copy()
    header["chunk_count"] += extra_chunks
    header["image_bytes"] = (int(last["offset"] + last["size_bytes"]) + 63) // 64 * 64
    sections = np.append(head.sections[:-1], last)
    # The longer head moves every section by a multiple of 128.
    sections["offset"] += 2**15
    header["image_bytes"] += np.uint64(2**15)
    header["file_bytes"] = head.image_head_bytes + 2**15 + 24 * int(header["chunk_count"])
    bomb = bytearray(header.tobytes() + sections.tobytes()).ljust(header["file_bytes"], b"\0")
    Head(bomb).packed["offset"] = len(bomb)
    result = dump(seal_head(bomb), status=1, preexec_fn=cap_memory)
    assert "would inflate to" in result.stderr


@pytest.mark.parametrize("arguments", [["--records", "teapots"], ["--records", "meshes", "--tree"]])
def test_wrong_usage(dump, arguments):
    assert dump(specimen("tiny"), *arguments, status=2).stdout == ""
