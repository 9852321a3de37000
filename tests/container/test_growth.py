"""Files from later versions and other programs: nothing is lost, and nothing is called damage."""

import json

import numpy as np
import pytest

from conftest import ROOT
from spec_reader import Head, Scene
from spec_writer import Draft, seal_head
from specimens import specimen

REQUIRED, SAFE_TO_COPY, DERIVED = 1, 2, 4
PRIVATE = 2**31
ROWS = np.arange(21, dtype="u1").reshape(3, 7)
LATER_MINOR = 9


def write(path, *sections, minor=0, bvh_layout=1):
    draft = Draft(specimen("tiny"))
    draft.minor, draft.bvh_layout = minor, bvh_layout
    draft.extra_sections += sections
    path.write_bytes(draft.write())
    return path


def unknown_sections(path):
    """{type: (flags, stride, bytes)}"""
    image = bytes(Scene(path.read_bytes()).image)
    return {int(row["type"]): (row["flags"], row["stride_bytes"],
                               image[row["offset"]:][:row["size_bytes"]])
            for row in Head(image).sections if row["type"] >= 1000}


@pytest.mark.parametrize("options", [[], ["--compress"], ["--scale", "2"]])
@pytest.mark.parametrize("bvh_layout", [1, 77])
def test_converting_copies_what_is_safe_and_drops_what_is_derived(sceneblob, tmp_path, options,
                                                                  bvh_layout):
    path = write(tmp_path / "a.sblob", (PRIVATE + 5, SAFE_TO_COPY, ROWS), (1000, DERIVED, ROWS),
                 (1001, SAFE_TO_COPY, ROWS[:1]), bvh_layout=bvh_layout)
    sceneblob("convert", path, "-o", path, *options)
    sceneblob("validate", path)
    assert unknown_sections(path) == {PRIVATE + 5: (SAFE_TO_COPY, 7, ROWS.tobytes()),
                                      1001: (SAFE_TO_COPY, 7, ROWS[0].tobytes())}


@pytest.mark.parametrize("bvh_layout", [1, 77])
@pytest.mark.parametrize("sections, minor, needs", [
    ([(1000, 0, ROWS)], 0, "needs a newer library"),
    ([(PRIVATE, 0, ROWS)], 0, "needs the program that added it"),
    ([], LATER_MINOR, "needs a newer library")])
def test_converting_refuses_to_lose_anything(sceneblob, tmp_path, sections, minor, needs,
                                             bvh_layout):
    path = write(tmp_path / "a.sblob", *sections, minor=minor, bvh_layout=bvh_layout)
    before = path.read_bytes()
    message = sceneblob("convert", path, "-o", path, status=1).stderr
    assert needs in message and path.name in message
    assert path.read_bytes() == before


def test_inputs_may_share_a_section_but_not_disagree(sceneblob, tmp_path):
    first, same, other = (write(tmp_path / f"{i}.sblob", (PRIVATE, SAFE_TO_COPY, rows))
                          for i, rows in enumerate([ROWS, ROWS, ROWS + 1]))
    merged = tmp_path / "merged.sblob"
    sceneblob("convert", first, same, "-o", merged)
    assert unknown_sections(merged) == unknown_sections(first)
    assert "cannot be merged" in sceneblob("convert", first, other, "-o", merged, status=1).stderr


def test_tracing_far_from_the_origin_skips_what_converting_refuses(sceneblob, tmp_path):
    source, path = tmp_path / "far.obj", tmp_path / "far.sblob"
    source.write_text("v 500000 0 0\nv 500004 0 0\nv 500000 4 0\nf 1 2 3\n")
    sceneblob("convert", source, "-o", path, "--origin", "0,0,0")
    draft = Draft(path.read_bytes())
    draft.minor = LATER_MINOR
    draft.extra_sections.append((1000, 0, ROWS))
    path.write_bytes(draft.write())
    np.save(tmp_path / "rays.npy", np.array([[500001.01, 1, 2, 0, 0, -1]]))
    sceneblob("trace", path, tmp_path / "rays.npy", "-o", tmp_path / "hits.npy")
    hit = np.load(tmp_path / "hits.npy")[0]
    assert (hit["t"], hit["u"]) == pytest.approx((2, 0.2525), abs=1e-5)


def test_a_scene_with_nothing_new_is_written_as_version_1_0(sceneblob, tmp_path):
    sceneblob("convert", ROOT / "tests/golden/1.0/plain.sblob", "-o", tmp_path / "a.sblob")
    header = Head((tmp_path / "a.sblob").read_bytes()).header
    assert (header["minor"], header["flags"]) == (0, 0)


def assert_verdict(sceneblob, path, rule, is_newer):
    verdict = json.loads(sceneblob("validate", "--json", path, status=1).stdout)
    assert (verdict["rule"], verdict.get("needs_newer_library", False)) == (rule, is_newer)
    assert ("newer library" in verdict["message"]) == is_newer


@pytest.mark.parametrize("minor", [0, LATER_MINOR])
@pytest.mark.parametrize("rule, table, field", [
    ("INS-2", "instances", "flags"), ("MAT-1", "materials", "alpha_mode"),
    ("TEX-2", "textures", "wrap"), ("TEX-2", "textures", "uv_set"), ("IMG-1", "images", "format"),
    ("CAM-1", "cameras", "kind"), ("LIT-1", "lights", "kind"), ("USR-1", "user_tables", "kind"),
    ("USR-3", "user_fields", "type")])
def test_an_unknown_value_is_damage_only_in_a_known_version(sceneblob, tmp_path, rule, table, field,
                                                            minor):
    draft = Draft(specimen("tiny"))
    draft.minor = minor
    getattr(draft, table)[field][0] = 64
    (tmp_path / "a.sblob").write_bytes(draft.write())
    assert_verdict(sceneblob, tmp_path / "a.sblob", rule, minor == LATER_MINOR)


def test_a_bad_reference_is_damage_in_any_version(sceneblob, tmp_path):
    draft = Draft(specimen("tiny"))
    draft.minor = LATER_MINOR
    draft.textures["image"][0] = 64
    (tmp_path / "a.sblob").write_bytes(draft.write())
    assert_verdict(sceneblob, tmp_path / "a.sblob", "TEX-1", False)


@pytest.mark.parametrize("rule, part, field, value", [
    ("HDR-2", "header", "major", 2), ("HDR-3", "header", "flags", 9),
    ("ZIP-4", "packed", "filter", 9)])
def test_a_newer_head_needs_a_newer_library(sceneblob, tmp_path, rule, part, field, value):
    data = specimen("tiny-compressed")
    Head(data).header["minor"] = LATER_MINOR
    getattr(Head(data), part)[field] = value
    (tmp_path / "a.sblob").write_bytes(seal_head(data))
    assert_verdict(sceneblob, tmp_path / "a.sblob", rule, True)


def test_a_required_section_needs_a_newer_library(sceneblob, tmp_path):
    assert_verdict(sceneblob, write(tmp_path / "a.sblob", (1000, REQUIRED, ROWS)), "SEC-5", True)


@pytest.mark.parametrize("bvh_layout, said", [(1, {}), (77, {"unchecked_bvh_layout": 77})])
def test_validate_says_when_it_could_not_check_the_bvh(sceneblob, tmp_path, bvh_layout, said):
    path = write(tmp_path / "a.sblob", bvh_layout=bvh_layout)
    assert json.loads(sceneblob("validate", "--json", path).stdout) == {"valid": True, **said}
    assert ("BVH was not checked" in sceneblob("validate", path).stdout) == bool(said)
