"""One invalid file, or several, for each rule of spec/."""

import json
import re

import numpy as np
import pytest

from conftest import ROOT
from spec_reader import INSTANCE_LEAF, NONE, TABLES, Head, Scene
from spec_writer import Draft, seal, seal_head
from specimens import cap_memory, specimen

RULE = r"(?!UTF)[A-Z]{3}-\d+"
WORLD = 3  # The list of the default scene.
CASES = []  # Each is a rule, and a function that makes a file.


def case(rule, source="nested", as_bytes=False):
    """Registers a function that changes a Draft, or with `as_bytes` a file and its Head."""
    def register(change):
        def make():
            data = specimen(source)
            if as_bytes:
                change(data, Head(bytes(data)))
                return data
            draft = Draft(data)
            change(draft)
            return draft.write()
        CASES.append(pytest.param(rule, make, id=f"{rule}-{len(CASES)}"))
    return register


def put(rule, table, row, field, value, source="nested"):
    """`row` may be a function of the Draft, and `value` one of the old value."""
    @case(rule, source)
    def change(draft):
        column = getattr(draft, table)[field] if field else getattr(draft, table)
        at = row(draft) if callable(row) else row
        column[at] = value(column[at]) if callable(value) else value


def a_round_leaf(draft, kind):
    return np.flatnonzero(draft.bvh_leaves["info"] & 0xeff == kind)[0]


def an_instanced_vertex(draft):
    return draft.meshes["first_vertex"][draft.bvh_trees["owner"][0]]


def replace(rule, table, make_rows):
    case(rule)(lambda draft: setattr(draft, table, make_rows(getattr(draft, table))))


def put_in_head(rule, part, row, field, value, source="nested"):
    @case(rule, source, as_bytes=True)
    def change(data, _):
        record = getattr(Head(data), part)
        record = record if row is None else record[row]
        record[field] = value(int(record[field])) if callable(value) else value
        if field != "checksum" or part != "header":
            seal_head(data)


def flip(rule, locate, source="nested", reseal=False):
    @case(rule, source, as_bytes=True)
    def change(data, head):
        data[int(locate(head))] ^= 6
        if reseal:
            seal(data)


def plus(step):
    return lambda value: value + step


def tree_of(draft, kind=1, owner=WORLD):
    return draft.bvh_trees[["kind", "owner"]].tolist().index((kind, owner))


def leaves_of(draft, tree):
    first, count = draft.bvh_trees[["first_leaf", "leaf_count"]][tree].tolist()
    return np.arange(first, first + count)


def an_instance_leaf(draft):
    """To a mesh's tree, from the world's."""
    rows = leaves_of(draft, tree_of(draft))
    leaves = draft.bvh_leaves[rows]
    return rows[(leaves["info"] == INSTANCE_LEAF) & (leaves["words"][:, 1] == 0)][0]


def instance_word(word):
    return lambda draft: (an_instance_leaf(draft), word)


def a_pair(draft):
    """Of the ground, in the world's tree."""
    rows = leaves_of(draft, tree_of(draft))
    info = draft.bvh_leaves["info"][rows]
    return rows[(info >> 13 == 1) & (info >> 4 & 255 > 0)][0]


def root_word(word):
    return lambda draft: (draft.bvh_trees[tree_of(draft)]["first_node"], word)


def second_level(draft):
    return np.flatnonzero(draft.bvh_spans["first_node"] == root_word(0)(draft)[0])[0] + 1


flip("HDR-1", lambda head: 4)
case("HDR-1", as_bytes=True)(lambda data, _: data.clear())
put_in_head("HDR-2", "header", None, "major", 2)
put_in_head("HDR-3", "header", None, "flags", 4)
case("HDR-4", as_bytes=True)(lambda data, _: data.append(0))
flip("HDR-5", lambda head: 41)
flip("HDR-5", lambda head: 45)
flip("HDR-6", lambda head: 18)
put_in_head("HDR-7", "header", None, "image_bytes", plus(64))
put_in_head("HDR-7", "header", None, "image_bytes", plus(4096), "nested-compressed")
put_in_head("HDR-8", "header", None, "default_scene", 2)
put_in_head("SEC-1", "sections", 7, "row_count", plus(1))
put_in_head("SEC-1", "sections", 7, "row_count", plus(2**62))
put_in_head("SEC-1", "sections", 6, "stride_bytes", 0)
put_in_head("SEC-2", "sections", 7, "offset", plus(4))
put_in_head("SEC-2", "sections", 7, "offset", plus(-64))
put_in_head("SEC-2", "sections", 31, "offset", 2**64 - 64)
put_in_head("SEC-3", "sections", 10, "type", 7)
replace("SEC-4", "positions", lambda rows: rows[:, :2])
case("SEC-5")(lambda draft: draft.extra_sections.append((99, 1, np.ones(5))))
put_in_head("CHK-1", "header", None, "chunk_count", plus(-1))
flip("CHK-2", lambda head: head.sections[7]["offset"])
flip("CHK-3", lambda head: head.sections[1]["offset"] - np.uint64(1), reseal=True)
put_in_head("ZIP-1", "packed", 3, "offset", plus(1), "nested-compressed")
put_in_head("ZIP-1", "packed", -1, "size_bytes", plus(1), "nested-compressed")
flip("ZIP-2", lambda head: head.packed[7]["offset"], "nested-compressed")
flip("ZIP-3", lambda head: head.packed[7]["offset"], "nested-compressed", reseal=True)
put_in_head("ZIP-4", "packed", 7, "filter", 7, "nested-compressed")
put_in_head("ZIP-4", "packed", 6, "filter", 1, "nested-compressed")

put("STR-1", "strings", -1, None, 65)
replace("STR-1", "strings", lambda rows: rows[:0])
for named in "scenes lists instances meshes materials images cameras lights variants".split():
    put("STR-2", named, 0, "name", 10000)
put("PAR-1", "material_parameters", 0, "material", 2)
put("PAR-2", "material_parameters", 0, "texture", 1)
put("VAR-1", "variants", 0, "replacement_count", 2)
put("VAR-2", "replacements", 0, "material", 2)
put("VAR-2", "replacements", 0, "replacement", NONE)
put("EXT-1", "extras", 0, "json", 10000)
put("CAM-2", "lenses", 0, "camera", 1)
for broken in [("CLP-1", "clips", 0, "channel_count", 1), ("CLP-1", "clips", 0, "first_channel", 1),
               ("CHN-1", "channels", 0, "node", NONE), ("CHN-1", "channels", 0, "deformer", 0),
               ("CHN-1", "channels", 1, "deformer", 1), ("CHN-2", "channels", 0, "property", 4),
               ("CHN-2", "channels", 0, "interpolation", 3),
               ("CHN-3", "channels", 0, "key_count", 3), ("CHN-3", "channels", 1, "value_count", 2),
               ("CHN-3", "channels", 0, "first_time", NONE),
               ("RIG-1", "rig_nodes", 0, "instance", 99), ("RIG-2", "rig_nodes", 0, "parent", 1),
               ("RIG-2", "rig_nodes", 1, "instance", 2), ("DEF-1", "deformers", 0, "mesh", 7),
               ("DEF-1", "deformers", 0, "node", 2), ("DEF-2", "deformers", 0, "flags", 1),
               ("DEF-3", "deformers", 0, "node", NONE), ("DEF-4", "deformers", 0, "joint_count", 3),
               ("DEF-4", "deformers", 0, "influences_per_vertex", NONE),
               ("DEF-4", "deformers", 0, "first_shape_row", 1),
               ("DEF-4", "deformers", 0, "first_target", 1), ("DEF-5", "joints", 1, "node", 2),
               ("ATT-1", "attachments", 0, "camera", 0), ("ATT-1", "attachments", 0, "node", 2)]:
    put(*broken, source="far")
case("DEF-4", "far")(lambda draft: setattr(draft, "deformers", np.repeat(draft.deformers, 2)))
put("SCN-1", "scenes", 0, "list", 4)
for counted in "camera_count", "light_count", "emitter_count":
    put("SCN-2", "scenes", 1, counted, plus(1))
put("SCN-3", "scenes", 0, "emitter_count", 1)
put("LST-1", "lists", 1, "instance_count", 2)
put("LST-1", "lists", 1, "first_instance", NONE)
put("LST-2", "lists", WORLD, "placement_count", plus(1))
put("LST-2", "instances", 0, "first_placement", 1)
put("LST-2", "instances", 5, "first_placement", plus(1))
replace("INS-1", "transforms", lambda rows: rows[:-1])
case("RES-1", "far")(lambda draft: setattr(draft, "position_residuals", draft.positions[:-1]))
put("INS-2", "instances", 0, "flags", 4)
put("INS-3", "instances", 0, "target", 4)
put("INS-3", "instances", -1, "target", WORLD)
put("INS-4", "instances", 0, "material", 2)
for counted in "vertex_count", "triangle_count", "group_count":
    put("MSH-1", "meshes", 3, counted, NONE)
for attribute in "face normal tangent uv colour".split():
    put("MSH-2", "meshes", 0, "first_" + attribute, 1)
put("MSH-3", "meshes", 2, "triangle_count", plus(-1))
put("MSH-4", "meshes", 2, "first_vertex", 0)
put("MSH-1", "meshes", -1, "first_triangle", 6, "far")
put("MSH-5", "meshes", -1, "flags", 6, "far")
put("MSH-5", "meshes", -1, "triangle_count", 4, "far")
put("MSH-6", "meshes", -1, "first_vertex", plus(-1), "far")
put("MSH-6", "meshes", -1, "first_vertex", plus(-5), "far")
put("GRP-1", "groups", 0, "first_triangle", 1)
put("GRP-1", "groups", 1, "first_triangle", 51)
put("GRP-2", "groups", 1, "material", 2)
put("TRI-1", "triangles", (-1, 2), None, 6)
put("TRI-1", "meshes", [1, 2], "vertex_count", 3)

put("MAT-1", "materials", 0, "alpha_mode", 3)
put("MAT-2", "materials", (0, 5), "textures", 1)
put("TEX-1", "textures", 0, "image", 2)
for choice, first_bad in ("uv_set", 2), ("wrap", 3), ("filter", 2):
    put("TEX-2", "textures", 0, choice, first_bad)
put("IMG-1", "images", 0, "format", 3)
put("IMG-2", "images", 0, "width", 0)
put("IMG-2", "images", 0, "level_count", 3)
put("IMG-1", "images", 0, "format", 0x140)
put("IMG-3", "images", 1, "first_word", plus(1))
put("IMG-3", "images", 3, "width", 900, "far")
put("IMG-4", "images", 2, "first_word", plus(2), "far")
put("CAM-1", "cameras", 0, "kind", 2)
put("LIT-1", "lights", 0, "kind", 4)
put("LIT-2", "lights", 1, "image", 2)
put("EMI-1", "emitters", -1, "triangle", 5)
put("EMI-1", "emitters", 0, "placement", NONE)
put("EMI-2", "emitters", 0, "alias", 7)
put("USR-1", "user_tables", 0, "kind", 8)
put("USR-2", "user_tables", 1, "field_count", 2)
put("USR-3", "user_fields", 1, "offset", 6)
put("USR-4", "user_tables", 1, "run_count", 3)
put("USR-5", "user_tables", 0, "rows_at", 64)
put("USR-6", "user_data", lambda draft: draft.user_tables[0]["runs_at"], None, 3)

put("TRE-1", "bvh_trees", 0, "kind", 3)
put("TRE-1", "bvh_trees", 0, "owner", 4)
put("TRE-2", "bvh_trees", 1, "first_node", 0)
replace("TRE-2", "bvh_leaves", lambda rows: np.append(rows, rows[:1]))
put("TRE-3", "bvh_trees", 0, "stack_size", 0)
put("TRE-3", "bvh_trees", -1, "stack_size", 161)
replace("ROT-1", "bvh_roots", lambda rows: rows[:1])
put("ROT-2", "bvh_roots", 1, "fixed_tree", 0)
put("ROT-2", "bvh_roots", 1, "movable_tree", 99)
put("NOD-1", "bvh_nodes", root_word(0), "frame", lambda word: word | 255)
put("NOD-2", "bvh_nodes", root_word(2), "frame", lambda word: word | 255)
put("NOD-3", "bvh_nodes", lambda draft: root_word(0)(draft)[0], "first", plus(-1))
put("NOD-3", "bvh_nodes", 0, "first", 1)
put("SPN-1", "bvh_spans", 1, "first_node", 0)
put("SPN-2", "bvh_spans", 0, "next_leaf", 1)
replace("SPN-2", "bvh_spans", lambda rows: rows[:-1])
put("SPN-3", "bvh_trees", tree_of, "level_count", plus(-1))
put("SPN-3", "bvh_spans", second_level, "next_child", 0)
put("SPN-4", "bvh_spans", second_level, "next_leaf", plus(1))
put("SPN-4", "bvh_nodes", (0, 2), "frame", lambda word: word & (word - 1))
put("LEF-1", "bvh_leaves", 0, "info", lambda info: info | 12)
put("LEF-2", "bvh_leaves", (0, 3), "words", 52)
put("LEF-3", "bvh_leaves", 0, "info", plus(1 << 13))
put("LEF-3", "bvh_leaves", a_pair, "info", plus(5 << 13))
put("LEF-3", "bvh_parts", 1, "placement", 1)
put("LEF-3", "bvh_leaves", -1, None, ([0, 1, 2, 1], 0, 1 << 13))
put("LEF-4", "bvh_leaves", a_pair, "triangle", 49)
put("LEF-4", "bvh_leaves", a_pair, "triangle", NONE)
put("LEF-4", "bvh_leaves", lambda draft: (a_round_leaf(draft, 3), 2), "words", 5, "far")
put("LEF-4", "bvh_leaves", lambda draft: (a_round_leaf(draft, 7), 0), "words", 4, "far")
put("LEF-4", "bvh_leaves", lambda draft: a_round_leaf(draft, 7), "info", 0, "far")
put("LEF-5", "bvh_leaves", lambda draft: a_round_leaf(draft, 7), "info", 3, "far")
put("LEF-5", "bvh_leaves", lambda draft: a_round_leaf(draft, 3), "triangle", 0, "far")
put("LEF-5", "bvh_leaves", lambda draft: a_round_leaf(draft, 3), "triangle", NONE, "far")
put("VAL-4", "radii", 0, None, np.nan, "far")
put("VAL-4", "radii", 1, None, 0.125, "far")
put("VAL-6", "radii", 5, None, 3, "far")
put("VAL-6", "position_residuals", lambda draft: (an_instanced_vertex(draft), 1), None, 8, "far")
put("LNK-1", "bvh_leaves", instance_word(0), "words", 1000)
put("LNK-2", "bvh_leaves", instance_word(1), "words", 3)  # The world's own tree.
put("LNK-3", "bvh_trees", tree_of, "stack_size", plus(-1))
put("LNK-4", "bvh_leaves", instance_word(2), "words", 0)
put("LNK-4", "bvh_leaves", instance_word(2), "words", NONE)
put("PRT-1", "bvh_parts", 0, "mask", 1)
replace("PRT-1", "bvh_parts", lambda rows: rows[:0])
put("PRT-2", "bvh_parts", 1, "mesh", 4)

FLAT, GHOST = 40, 42  # Instances.
put("VAL-1", "bvh_roots", 1, "movable_tree", NONE)
put("VAL-1", "transforms", FLAT, None, np.eye(3, 4))
put("VAL-2", "instances", GHOST, "mask", 0)
put("VAL-2", "instances", GHOST, "flags", 2)
put("VAL-3", "bvh_parts", 1, "mask", 1)
put("VAL-3", "bvh_transforms", (0, 1, 3), None, lambda y: np.nextafter(y, np.float32(9)))
put("VAL-4", "bvh_positions", (0, 0), None, lambda x: np.nextafter(x, np.float32(9)))
put("VAL-4", "bvh_leaves", a_pair, "info", lambda info: info & ~3 | ((info & 3) + 1) % 3)
put("VAL-5", "triangles", (52, 0), None, 3)
put("VAL-6", "bvh_trees", (0, 0), "bounds_max", 0.9999)
put("VAL-7", "bvh_trees", (-1, 1), "bounds_max", 2.499)
put("VAL-8", "bvh_trees", (0, 0), "bounds_max", np.nan)
put("VAL-9", "bvh_leaves", lambda draft: np.argmax(draft.bvh_leaves["info"] & 1 << 12), "info",
    lambda info: info ^ 1 << 12)
put("VAL-9", "materials", 1, "alpha_mode", 1)
POLES, CART, LAST_ROW = 37, 38, -1  # Instances: a part, a movable list and a shared one.
for overridden in POLES, CART, LAST_ROW, GHOST:
    put("VAL-9", "instances", overridden, "material", 0)


@case("VAL-9")
def give_a_mesh_that_shares_a_tree_an_alpha_mask(draft):
    draft.groups = np.append(draft.groups, np.array((0, 0), TABLES["groups"]))
    draft.meshes[["first_group", "group_count"]][2] = len(draft.groups) - 1, 1


@case("VAL-6")
def shrink_a_leafs_box(draft):
    slot = (int(draft.bvh_nodes["frame"][0, 2]) & 255).bit_length() - 1
    draft.bvh_nodes["planes"][0, :, 2 * slot + 1] -= 2


def chain_lists(draft, depth):
    """Makes the hierarchy one path through `depth` lists."""
    draft.drop_bvh(0)
    draft.scenes["emitter_count"] = 0
    draft.lists = np.zeros(depth, TABLES["lists"])
    draft.lists["first_instance"] = np.arange(depth)
    draft.lists["instance_count"] = draft.lists["placement_count"] = 1
    draft.instances = np.array(
        [(0, max(i - 1, 0), i > 0, NONE, NONE, NONE, 0, 0) for i in range(depth)],
        TABLES["instances"])
    draft.transforms = np.tile(np.eye(3, 4, dtype="f4"), (depth, 1, 1))
    draft.scenes["list"] = depth - 1


case("LST-3")(lambda draft: chain_lists(draft, 1025))


@pytest.mark.parametrize("rule, make", CASES)
def test_a_broken_rule_is_named(sceneblob, tmp_path, rule, make):
    path, data = tmp_path / "broken.sblob", make()
    path.write_bytes(data)
    result = sceneblob("validate", "--json", path, status=1)
    verdict = json.loads(result.stdout)
    assert (verdict["valid"], verdict["rule"]) == (False, rule), verdict
    assert verdict["offset"] <= len(data)
    assert f"rule {rule} at byte {verdict['offset']}" in result.stderr
    assert path.name in result.stderr
    views = ["--tree", "--sections", "--bvh"]
    sceneblob("dump", path, *views, status=0 if rule.startswith("VAL") else 1)


def rules_in(folder, pattern, around):
    texts = [path.read_text() for path in (ROOT / folder).rglob(pattern)]
    return set(re.findall(around.format(f"({RULE})"), "".join(texts)))


def test_the_specification_the_code_and_the_cases_have_the_same_rules():
    specified = rules_in("spec", "*.md", r"\n\| {} \|")
    assert specified == rules_in("libfmt", "*.c", '"{}"')
    assert specified == {param.values[0] for param in CASES}


def test_the_offset_is_the_rows(sceneblob, tmp_path):
    draft = Draft(specimen("nested"))
    draft.triangles[17, 1] = NONE
    data = draft.write()
    (tmp_path / "a.sblob").write_bytes(data)
    result = sceneblob("validate", "--json", tmp_path / "a.sblob", status=1)
    at = json.loads(result.stdout)["offset"]
    assert data[at:at + 12] == draft.triangles[17].tobytes()


def test_a_rebuild_that_would_explode_is_refused(sceneblob, tmp_path):
    draft = Draft(specimen("tiny"))
    chain_lists(draft, 27)
    for name in "instances", "transforms":
        setattr(draft, name, np.repeat(getattr(draft, name), 2, axis=0))
    draft.instances["flags"][:2] = 2
    draft.instances["first_placement"][1::2] = 2 ** np.arange(27)
    draft.lists["first_instance"] *= 2
    draft.lists["instance_count"] = 2
    draft.lists["placement_count"] = 2 ** np.arange(1, 28)
    (tmp_path / "a.sblob").write_bytes(draft.write())
    result = sceneblob("validate", tmp_path / "a.sblob", status=1, preexec_fn=cap_memory)
    assert "expand to more than" in result.stderr


def add_what_a_later_version_might(draft):
    draft.minor = 7
    draft.extra_sections.append((1000, 2, np.ones((3, 7), "u1")))
    draft.instances["reserved"] = 5


@pytest.mark.parametrize("change", [
    lambda draft: None, add_what_a_later_version_might, lambda draft: chain_lists(draft, 1024)])
def test_what_the_rules_allow_is_valid(sceneblob, tmp_path, change):
    draft = Draft(specimen("nested"))
    change(draft)
    data = draft.write()
    assert Scene(data).name(draft.meshes[0]["name"]) == "ground"
    (tmp_path / "a.sblob").write_bytes(data)
    assert json.loads(sceneblob("validate", "--json", tmp_path / "a.sblob").stdout)["valid"]


def test_an_unknown_section_is_still_checked(sceneblob, tmp_path):
    draft = Draft(specimen("tiny"))
    add_what_a_later_version_might(draft)
    data = draft.write()
    data[Head(data).sections[-1]["offset"]] ^= 1
    (tmp_path / "a.sblob").write_bytes(data)
    assert "CHK-2" in sceneblob("validate", tmp_path / "a.sblob", status=1).stderr
