"""export: converting its output gives the scene back, and the Khronos validator accepts it."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conftest import BUILD, COMMAND, run
from device_scene import CAMERA, LIGHT, OF_LIST, Builder, filled
from gltf_files import NONE, TRIANGLE, Gltf, Stored, convert, glb_json, validate
from spec_writer import Draft
from specimens import specimen

MOVABLE = 2
DEFORMABLE = 1
# These add time, not traits.
LARGE = ("FlightHelmet", "MetalRoughSpheres", "living-room", "Lantern/glTF-")


def export(stored, name, *options):
    path = stored.path.with_name(name)
    return path, run(COMMAND, "export", stored.path, "-o", path, *options).stderr


def round_trip(stored, name):
    path, _ = export(stored, name)
    return convert(path, path.with_name("again.sblob"))


def solid_placements(stored, scene=None):
    """Neither glTF nor OBJ has empty meshes."""
    return [p for p in stored.placements(scene) if stored.meshes[p["mesh"]]["triangle_count"]]


def assert_same_materials(first, second):
    assert len(first.materials) == len(second.materials)
    for index, (a, b) in enumerate(zip(first.materials, second.materials)):
        assert first.name(a) == second.name(b)
        assert_allclose(np.hstack(b.tolist()[1:-1]), np.hstack(a.tolist()[1:-1]), 1e-6)
        for slot, (i, k) in enumerate(zip(a["textures"], b["textures"])):
            assert (i == NONE) == (k == NONE)
            if i != NONE:
                assert np.array_equal(first.map(index, slot), second.map(index, slot))
                assert_allclose(np.hstack([np.ravel(v) for v in second.textures[k].tolist()[1:]]),
                                np.hstack([np.ravel(v) for v in first.textures[i].tolist()[1:]]),
                                atol=1e-5)


def assert_same_placement(first, a, second, b):
    for name in ("positions", "triangles", "uv0", "uv1", "colours"):
        before, after = first.array(a["mesh"], name), second.array(b["mesh"], name)
        if name == "positions" and first.meshes[a["mesh"]]["flags"] & DEFORMABLE:
            # A skin is exported unposed, and posed again through float32 matrices.
            assert_allclose(after, before, 0, 1e-6 * np.abs(before).max())
        elif before is not None:
            assert np.array_equal(after, before)
    assert np.array_equal(second.triangle_materials(b), first.triangle_materials(a))
    assert all(a[key] == b[key] for key in ("names", "mask", "user_id", "movable"))
    error = np.abs(a["world"] - b["world"])[:3]
    assert error[:, :3].max() <= 2e-6 * np.abs(a["world"][:3, :3]).max()
    assert error[:, 3].max() <= 1e-5 * max(1, min(np.abs(a["world"]).max(), 100))


def assert_same_scenes(first, second):
    assert first.default == second.default
    assert [first.name(s) for s in first.scenes] == [second.name(s) for s in second.scenes]
    for scene in range(len(first.scenes)):
        for a, b in zip(solid_placements(first, scene), second.placements(scene), strict=True):
            assert_same_placement(first, a, second, b)
    assert_same_materials(first, second)
    punctual = first.lights[first.lights["kind"] != 3]
    for before, after in ((first.cameras, second.cameras), (punctual, second.lights)):
        assert_array_equal(after["kind"], before["kind"])
        assert_allclose(after["to_scene"], before["to_scene"], 1e-5, 1e-5)
    assert_array_equal(second.cameras["height"], first.cameras["height"])
    assert_allclose(second.lights["colour"] * second.lights["intensity"][:, None],
                    punctual["colour"] * punctual["intensity"][:, None], 1e-6)


def affine(linear, translation=(0, 0, 0)):
    return np.vstack([np.column_stack([linear, translation]), [0, 0, 0, 1]])


def random_transforms(random):
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    column = random.normal(size=3)
    linears = [turn, -turn, turn * random.uniform(-3, 3, 3), turn * [1e-3, 1, 1e3],
               turn * [0, 1, 2], turn * [0, 0, 2], 0 * turn, random.normal(size=(3, 3)),
               np.outer(column, turn[0]), np.diag([-1, 2, -3]), np.eye(3) + np.eye(3, k=1)]
    return [affine(linear, random.normal(size=3)) for linear in linears]


@pytest.fixture
def rich(tmp_path):
    """Shared lists, overrides, masks, ids, textures, cameras, lights, and many transforms."""
    random = np.random.default_rng(5)
    builder = Builder()
    image = builder.image(0, random.integers(0, 256, (5, 3, 4)))
    texture = builder.texture(image, uv_set=1, wrap=(1, 2), filter=1,
                              transform=[[0.6, 1.6, 0.25], [-0.8, 1.2, 0.5]])
    builder.material({0: texture, 3: builder.texture(image)}, alpha_mode=1, alpha_cutoff=0.25,
                     emission=(1, 0.5, 0), emission_strength=9)
    builder.material(flags=3, transmission=0.5, ior=1.33, base_colour=(0.1, 0.2, 0.3, 0.4))
    mesh = builder.mesh(positions=random.normal(size=(6, 3)), uv0=random.random((6, 2)),
                        triangles=[[0, 1, 2], [3, 4, 5], [0, 2, 4]], colours=random.random((6, 4)),
                        groups=[[0, 0], [1, NONE], [2, 1]])
    part = builder.list(dict(target=mesh), dict(target=NONE, name=b"empty"),
                        dict(target=mesh, name='a "quoted"\\\n\u2764'.encode(), mask=5, material=0))
    instances = [dict(target=mesh, transform=transform, user_id=i)
                 for _ in range(8) for i, transform in enumerate(random_transforms(random))]
    root = builder.list(
        *instances, dict(target=part, flags=OF_LIST | MOVABLE, mask=12, name=b"left"),
        dict(target=part, flags=OF_LIST, material=1, transform=random_transforms(random)[-1]))
    for kind in range(2):
        builder.fixture("camera", root, filled(CAMERA, kind=kind, height=0.5),
                        affine(np.diag([-1, 1, 1]), [1, 2, 3]))
    for kind in range(4):
        builder.fixture("light", root, filled(LIGHT, kind=kind, colour=(4, 2, 1), intensity=3,
                                              inner_cone_radians=0.5, outer_cone_radians=0.5,
                                              image=NONE))
    return Stored(builder.finish(root).save(tmp_path / "rich.sblob"))


def test_glb_gives_the_scene_back(rich):
    assert_same_scenes(rich, round_trip(rich, "rich.glb"))
    path, messages = export(rich, "rich.glb")
    assert "environment light" in messages
    validate(path)


def test_threads_in_any_locale_write_what_the_command_writes(rich, tmp_path):
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    folders = [tmp_path / str(i) for i in range(4)]
    for folder in folders:
        folder.mkdir()
    names = ("rich.glb", "rich.obj")
    result = run(BUILD / "tests/programs/use_output_calls", rich.path,
                 *(folder / name for folder in folders for name in names),
                 env={**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": "de_DE"})
    assert (result.stdout, result.stderr) == ("0,5\n", "")
    for name in names:
        export(rich, name)
    for folder in folders:
        written = {path.name: path.read_bytes() for path in folder.iterdir()}
        assert written == {path.name: path.read_bytes() for path in tmp_path.glob("rich*")
                           if path != rich.path}


def test_only_shear_takes_two_nodes(tmp_path):
    builder = Builder()
    mesh = builder.mesh(positions=TRIANGLE, triangles=[[0, 1, 2]])
    transforms = random_transforms(np.random.default_rng(1))
    root = builder.list(dict(target=mesh, name=b"scaled", transform=transforms[2]),
                        dict(target=mesh, name=b"sheared", transform=transforms[-1], mask=1))
    stored = Stored(builder.finish(root).save(tmp_path / "shear.sblob"))
    scaled, inner, sheared = glb_json(export(stored, "shear.glb")[0])["nodes"]
    assert (scaled["name"], scaled["mesh"], inner["mesh"]) == ("scaled", 0, 0)
    assert (sheared["children"], sheared["extras"]) == ([1], {"sceneblob_mask": 1})


def test_forbidden_values_are_mended(tmp_path):
    builder = Builder()
    builder.material({0: builder.texture(builder.image(2, np.full((2, 2, 4), 0.5)))},
                     base_colour=(2, 1, 1, 1), emission=(4, 2, 0))
    mesh = builder.mesh(positions=[*TRIANGLE, [np.nan, 0, 0]], triangles=[[0, 1, 2], [0, 1, 3]],
                        normals=[[0, 3, 0], [0, 1, 0], [0, 0, 0], [np.inf, 0, 0]],
                        tangents=[[2, 0, 0, 0.5]] * 4, colours=[[2, -1, np.nan, 1]] * 4,
                        groups=[[0, 0]])
    empty = builder.mesh(positions=np.zeros((0, 3)), triangles=np.zeros((0, 3)))
    root = builder.list(dict(target=mesh), dict(target=empty))
    again = round_trip(Stored(builder.finish(root).save(tmp_path / "odd.sblob")), "odd.glb")
    assert again.array(0, "triangles").tolist() == [[0, 1, 2], [0, 0, 0]]
    assert again.array(0, "normals")[:3].tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 1]]
    material = again.materials[0]
    assert list(material["emission"] * material["emission_strength"]) == [4, 2, 0]
    assert list(again.map(0, 0)[0, 0]) == [188, 188, 188, 128]
    validate(tmp_path / "odd.glb")


@pytest.mark.parametrize("name", ["out.glb", "out.obj"])
@pytest.mark.parametrize("encoding, colour, data", [(0, 128, 55), (1, 188, 128)])
def test_each_map_gets_the_curve_of_its_slot(tmp_path, name, encoding, colour, data):
    builder = Builder()
    texture = builder.texture(builder.image(encoding, np.full((2, 2, 4), 128)))
    builder.material({0: texture, 2: texture}, alpha_mode=2)
    mesh = builder.mesh(positions=TRIANGLE, uv0=np.eye(3, 2), triangles=[[0, 1, 2]],
                        groups=[[0, 0]])
    path = builder.finish(builder.list(dict(target=mesh))).save(tmp_path / "in.sblob")
    again = round_trip(Stored(path), name)
    assert list(again.map(0, 0)[0, 0]) == [colour] * 3 + [128]
    assert list(again.map(0, 2)[0, 0, :3]) == [data] * 3


def test_copies_and_custom_attributes_come_back(tmp_path):
    random = np.random.default_rng(2)
    gltf = Gltf()
    tables = dict(_KIND=np.uint8([[1, 2, 3]] * 3), _HEAT=np.float32([0.1, 0.2, 0.3]))
    copies = gltf.copies(TRANSLATION=random.random((1500, 3), np.float32),
                         ROTATION=random.random((1500, 4), np.float32) - np.float32(0.5),
                         _ID=np.arange(1500, dtype=np.uint16))
    gltf.add("nodes", name="trees", mesh=gltf.mesh(**tables), extensions=copies, scale=[1, 2, 3])
    first = convert(gltf.save(tmp_path / "source.glb"), tmp_path / "first.sblob")
    second = round_trip(first, "copies.glb")
    assert_same_scenes(first, second)
    assert len(glb_json(tmp_path / "copies.glb")["nodes"]) == 1
    for name in ("KIND", "HEAT", "ID"):
        before, after = (np.load(export(stored, "table.npy", "--table", name)[0])
                         for stored in (first, second))
        assert before.dtype == after.dtype and np.array_equal(before, after)
    validate(tmp_path / "copies.glb")


def read_obj(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    points = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    faces = [[int(corner.split("/")[0]) - 1 for corner in row[1:]] for row in rows if row[0] == "f"]
    return points[faces]


def test_obj_is_in_world_space_and_keeps_fronts(rich):
    written = read_obj(export(rich, "rich.obj")[0]).reshape(-1, 3, 3, 3)
    for placement, corners in zip(rich.placements(), written, strict=True):
        linear = placement["world"][:3, :3]
        determinant = np.linalg.det(linear)
        if abs(determinant) > 1e-5:
            expected = rich.world_corners(placement)
            assert_allclose(corners, expected[:, [0, 2, 1]] if determinant < 0 else expected,
                            5e-9, 1e-12)


@pytest.mark.parametrize("name", ["out.glb", "out.obj"])
def test_an_empty_group_loses_no_triangle(tmp_path, name):
    """The builder drops such groups, but the format allows them."""
    draft = Draft(specimen("nested"))
    draft.groups["first_triangle"] = 0
    (tmp_path / "in.sblob").write_bytes(draft.write())
    stored = Stored(tmp_path / "in.sblob")
    again = round_trip(stored, name)
    assert again.scenes["triangle_count"].max() == stored.scenes["triangle_count"].max()


def test_obj_keeps_attributes_and_materials(tmp_path):
    random = np.random.default_rng(4)
    builder = Builder()
    texels = random.integers(0, 256, (4, 4, 4))
    texture = builder.texture(builder.image(0, texels), transform=[[2, 0, 0.5], [0, 4, 0.25]])
    builder.material({0: texture}, base_colour=(0.1, 0.2, 0.3, 0.5), alpha_mode=2, metallic=0.25)
    builder.material(roughness=0.3, emission=(1, 0.5, 0), emission_strength=6)
    arrays = dict(positions=random.normal(size=(6, 3)) * [1e-12, 1, 1e7], uv0=random.random((6, 2)),
                  normals=[[0.6, 0.8, 0]] * 6, colours=[[0.25, 0.5, 0.75, 1]] * 6)
    mesh = builder.mesh(triangles=[[0, 1, 2], [3, 4, 5]], groups=[[0, 1], [1, 0]], **arrays)
    root = builder.list(dict(target=mesh), dict(target=mesh, transform=np.diag([2, 1, 1, 1])))
    first = Stored(builder.finish(root).save(tmp_path / "first.sblob"))
    second = round_trip(first, "my scene.obj")
    assert second.messages == ""
    for name, tolerance in (("positions", 0), ("normals", 0), ("uv0", 1e-7), ("colours", 1e-4)):
        assert_allclose(second.corners(0, name), first.corners(0, name), 0, tolerance)
    assert_allclose(second.array(1, "normals")[0], np.array([0.3, 0.8, 0]) / 0.73 ** 0.5, 1e-6)
    assert list(second.triangle_materials(second.placements()[0])) == [1, 0]
    for field in ("base_colour", "metallic", "roughness", "emission", "emission_strength",
                  "alpha_mode"):
        assert_array_equal(second.materials[field], first.materials[field])
    assert_array_equal(second.map(0, 0), texels)
    assert_array_equal(second.textures["transform"], first.textures["transform"])


def test_obj_gives_no_map_whose_factor_is_black(tmp_path):
    builder = Builder()
    texture = builder.texture(builder.image(0, np.full((2, 2, 4), 255)))
    builder.material({0: texture, 3: texture}, base_colour=(0, 0, 0, 1), emission=(0, 0, 0))
    mesh = builder.mesh(positions=np.eye(3), triangles=[[0, 1, 2]], groups=[[0, 0]])
    first = Stored(builder.finish(builder.list(dict(target=mesh))).save(tmp_path / "first.sblob"))
    material, = round_trip(first, "a.obj").materials
    assert not material["emission"].any() and not material["base_colour"][:3].any()


@pytest.mark.parametrize("name", ["map.glb", "map.obj"])
def test_map_coordinates_keep_their_millimetres(tmp_path, name):
    points = np.array([[0, 0, 0], [30.001, 0, 0], [0, 20.002, 1.003]]) + [512345.678, 5412345.43, 9]
    lines = [f"v {x:.3f} {y:.3f} {z:.3f}\n" for x, y, z in points]
    (tmp_path / "source.obj").write_text("".join(lines) + "f 1 2 3\n")
    again = round_trip(convert(tmp_path / "source.obj", tmp_path / "map.sblob"), name)
    assert_allclose(again.world_corners(again.placements()[0])[0], points, 0, 1e-5)


def test_one_scene_of_several(tmp_path):
    gltf = Gltf(scene=1, scenes=[{"nodes": [0]}, {"nodes": [1]}])
    for offset in (0, 5):
        gltf.add("nodes", mesh=gltf.mesh(POSITION=TRIANGLE + offset))
    stored = convert(gltf.save(tmp_path / "two.glb"), tmp_path / "two.sblob")
    assert_array_equal(read_obj(export(stored, "a.obj")[0]), [TRIANGLE + 5])
    assert_array_equal(read_obj(export(stored, "a.obj", "--scene", 0)[0]), [TRIANGLE])
    document = glb_json(export(stored, "a.glb", "--scene", 0)[0])
    assert [len(document[key]) for key in ("scenes", "nodes", "meshes")] == [1, 1, 1]


@pytest.mark.parametrize("name", ["out.glb", "out.obj"])
def test_too_large_an_expansion_leaves_the_old_output(sceneblob, tmp_path, name):
    builder = Builder()
    mesh = builder.mesh(positions=TRIANGLE, triangles=[[0, 1, 2]])
    level = builder.list(*[dict(target=mesh)] * 1000)
    for _ in range(2):
        level = builder.list(*[dict(target=level, flags=OF_LIST)] * 1000)
    builder.finish(level).save(tmp_path / "huge.sblob")
    (tmp_path / name).write_text("old")
    result = sceneblob("export", tmp_path / "huge.sblob", "-o", tmp_path / name, status=1)
    assert "past the limit" in result.stderr and (tmp_path / name).read_text() == "old"


@pytest.mark.parametrize("arguments, status, message", [
    (["-o", "a.fbx"], 2, ".glb, .obj or .npy"), (["-o", "a.obj", "--table", "t"], 2, ".npy"),
    (["-o", "a.glb", "--scene", 1], 1, "no scene 1"), (["-o", "no/a.obj"], 1, "no/a.obj"),
    (["-o", "a.npy", "--table", "absent"], 1, "absent")])
def test_wrong_arguments(sceneblob, rich, tmp_path, arguments, status, message):
    assert message in sceneblob("export", rich.path, *arguments, status=status, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rich.sblob"]


def test_corpus_round_trips(shared, tmp_path):
    rows = [line.split("\t") for line in (shared / "corpus/expected.tsv").read_text().splitlines()]
    names = [row[0] for row in rows[1:] if not any(word in row[0] for word in LARGE)]
    assert len(names) > 100
    for index, name in enumerate(names):
        first = convert(shared / "corpus" / name, tmp_path / "a.sblob", "--max-texture-size", 32)
        print(name)
        if (first.meshes["flags"] & 6).any():  # Spheres and segments lose their radii.
            continue
        if name.lower().endswith((".dae", ".fbx", ".3ds", ".3mf", ".blend", ".dxf")):
            first = round_trip(first, "upright.glb")  # It is now in metres and Y-up.
            first = convert(first.path, tmp_path / "a.sblob")
        assert_same_scenes(first, round_trip(first, f"{index}.glb"))
    validate(*tmp_path.glob("*.glb"))
