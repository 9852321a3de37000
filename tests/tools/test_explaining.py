"""dump's sizes, materials and problems, and diff."""

import json
import subprocess

import numpy as np
import pytest

from conftest import COMMAND, run
from gltf_files import Gltf, data_uri, encode
from spec_reader import TABLES, Scene
from spec_writer import Draft
from specimens import specimen

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\n"


def convert(source, output, *options):
    run(COMMAND, "convert", source, "-o", output, *options)
    return output


def from_obj(folder, name, text, *options):
    (folder / "a.obj").write_text(text)
    return convert(folder / "a.obj", folder / name, *options)


def dump(path, *views):
    return json.loads(run(COMMAND, "dump", path, "--json", *views).stdout)


def changes(old, new):
    result = run(COMMAND, "diff", old, new, "--json", status=None)
    found = json.loads(result.stdout)["changes"]
    assert result.returncode == bool(found)
    return {(row["change"], row["table"], row["name"]): row["fields"] for row in found}


@pytest.fixture
def painted(tmp_path):
    """A triangle whose material has a 64 x 32 texture."""
    texels = np.random.default_rng(1).integers(0, 256, (32, 64, 4), np.uint8)
    used = {"name": "paint", "alphaMode": "MASK",
            "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
            "extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 0.5}}}
    gltf = Gltf(materials=[used], textures=[{"source": 0}], nodes=[{"mesh": 0}],
                scenes=[{"nodes": [0]}],
                images=[{"name": "noise", "uri": data_uri(encode(texels))}])
    gltf.mesh(material=0)
    return convert(gltf.save(tmp_path / "a.glb"), tmp_path / "painted.sblob")


def test_sizes(painted):
    report = dump(painted, "--sizes", "--sections")
    assert sum(row["bytes"] for row in report["sizes"]) == sum(
        row["bytes"] for row in report["sections"])
    assert report["sizes"][0]["kind"] == "images"
    texel_count = sum(max(64 >> level, 1) * max(32 >> level, 1) for level in range(7))
    assert [(row["name"], row["bytes"]) for row in report["largest_images"]] == [
        ("noise", 4 * texel_count)]
    assert report["gpu_bytes"] == report["plain_bytes"] + 64
    text = run(COMMAND, "dump", painted, "--sizes").stdout
    assert "10.9 kB" in text and "gpu_bytes" in text


def test_materials_and_enums_go_by_name(painted):
    material, = dump(painted, "--materials")["material_list"]
    assert (material["alpha_mode"], material["clearcoat"]) == ("mask", 0.5)
    assert material["textures"]["base_colour"]["name"] == "noise" and "ior" not in material
    assert 'format="rgba8_srgb"' in run(COMMAND, "dump", painted, "--records", "images").stdout
    assert dump(painted, "--records", "images")[0]["format"] == 0


@pytest.mark.parametrize("rest, expected", [
    ("f 3 1 4", {}),
    ("v 0 0 -0\nf 3 5 4", {}),
    ("", dict(open_edges=3)),
    ("f 4 1 3", dict(inconsistent_edges=3)),
    ("f 3 1 4\nv 1 1 -1\nf 1 2 5", dict(non_manifold_edges=1, open_edges=2)),
    ("f 3 1 4\nf 1 1 2", dict(degenerate_triangles=1)),
])
def test_faulty_meshes(tmp_path, rest, expected):
    path = from_obj(tmp_path, "a.sblob", f"{TETRAHEDRON}{rest}\n")
    problems = dump(path, "--problems")["problems"]
    found = {key: count for mesh in problems["faulty_meshes"] for key, count in mesh.items()
             if count and key != "name"}
    assert found == expected
    assert problems["open_meshes"] == ("open_edges" in expected)


def test_unused_rows(painted, tmp_path):
    def unused(path):
        return [tuple(row.values()) for row in dump(path, "--problems")["problems"]["unused_rows"]]

    assert unused(painted) == []
    draft = Draft(bytearray(painted.read_bytes()))
    draft.groups["material"] = 0xFFFFFFFF
    (tmp_path / "b.sblob").write_bytes(draft.write())
    assert unused(tmp_path / "b.sblob") == [
        ("materials", 0, "paint"), ("textures", 0, None), ("images", 0, "noise")]
    text = run(COMMAND, "dump", tmp_path / "b.sblob", "--problems", "--limit", 1).stdout
    assert "(2 more" in text


def test_curves_with_damaged_radii_are_still_listed(tmp_path):
    path = from_obj(tmp_path, "a.sblob", "v 0 0 0\nv 1 0 0\nl 1 2\n")
    offset, = [row["offset"] for row in dump(path, "--sections")["sections"]
               if row["name"] == "radii"]
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
    result = run(COMMAND, "dump", path, "--tree", "--sizes", status=1)
    assert "segments" in result.stdout and "radii" in result.stderr


def test_a_mesh_keeps_its_json_fields_of_1_0(painted):
    assert dump(painted, "--records", "meshes")[0]["reserved"] == 0


def test_diff_ignores_the_bvh_and_compression(tmp_path):
    (tmp_path / "a.sblob").write_bytes(specimen("nested"))
    other = convert(tmp_path / "a.sblob", tmp_path / "b.sblob", "--quality", "fast", "--compress")
    assert run(COMMAND, "diff", tmp_path / "a.sblob", other).stdout == ""


def test_diff_names_a_meshs_new_material(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl red\nnewmtl blue\n")
    old, new = (from_obj(tmp_path, f"{name}.sblob", f"mtllib a.mtl\nusemtl {name}\n{TETRAHEDRON}")
                for name in ("red", "blue"))
    assert run(COMMAND, "diff", old, new, status=1).stdout.endswith(
        '[first_triangle=0 material="red"] -> [first_triangle=0 material="blue"]\n')


def test_diff_matches_by_name(tmp_path):
    def scene(name, order, red=1, height=1):
        (tmp_path / "a.mtl").write_text(f"newmtl red\nKd {red} 0 0\nnewmtl blue\nKd 0 0 1\n")
        parts = "".join(f"o {part}\nusemtl {part}\nf 1 2 3\n" for part in order)
        return from_obj(tmp_path, name, f"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 {height} 0\n{parts}")

    first = scene("a.sblob", ["red", "blue"])
    assert changes(first, scene("b.sblob", ["red", "blue"], red=0.5)) == {
        ("changed", "materials", "red"): {"base_colour": [[1, 0, 0, 1], [0.5, 0, 0, 1]]}}
    assert not any(table == "materials" for _, table, _ in
                   changes(first, scene("b.sblob", ["blue", "red"])))
    assert ("removed", "meshes", "blue") in changes(first, scene("b.sblob", ["red"]))
    assert ("added", "meshes", "blue") in changes(tmp_path / "b.sblob", first)
    text = run(COMMAND, "diff", first, scene("b.sblob", ["red", "blue"], height=2), status=1).stdout
    assert 'changed meshes "red"\n  positions: other data\n' in text


@pytest.mark.parametrize("table", [name for name in TABLES if not name.startswith("bvh_")
                                   and name not in ("emitters", "strings")])
def test_diff_sees_a_change_in_every_table(tmp_path, table):
    """Bits are flipped in turn, since many make the file invalid."""
    data = specimen("far")
    (tmp_path / "a.sblob").write_bytes(data)
    for byte in range(min(getattr(Scene(data), table).nbytes, 96)):
        draft = Draft(data)
        getattr(draft, table).view(np.uint8).reshape(-1)[byte] ^= 1
        (tmp_path / "b.sblob").write_bytes(draft.write())
        if run(COMMAND, "diff", tmp_path / "a.sblob", tmp_path / "b.sblob",
               status=None).returncode == 1:
            return
    pytest.fail("no change was seen")


def test_diff_exits_with_2_for_trouble(painted, tmp_path):
    assert "missing" in run(COMMAND, "diff", painted, tmp_path / "missing", status=2).stderr
    run(COMMAND, "diff", painted, status=2)
    other = from_obj(tmp_path, "b.sblob", TETRAHEDRON)
    with open("/dev/full", "w") as full:
        assert subprocess.run([COMMAND, "diff", painted, other], stdout=full).returncode == 2
