"""Points, lines and curves in each format that has them, and on their way out again."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sceneblob as sb
from conftest import COMMAND, run
from gltf_files import Gltf
from reader_checks import linear, read, refusal, same_at_any_thread_count

GRID = np.array([(x / 4, y / 4, 0) for x in range(30) for y in range(30)])
SQUARE = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
OBJ_SQUARE = "".join(f"v {line}\n" for line in SQUARE.splitlines())


def ply(properties, rows, elements=""):
    declared = "".join(f"property float {name}\n" for name in properties.split())
    return (f"ply\nformat ascii 1.0\nelement vertex 4\n{declared}{elements}end_header\n{rows}")


def convert(path, contents, *options):
    """Gives the scene, and what converting it said."""
    messages = read(path, contents, *options).messages
    return sb.load(next(path.parent.glob("*.sblob"))), messages


def lines_of(mesh):
    return [mesh.positions[i:i + 2, :2].tolist() for i in mesh.segments]


def text_of(rows, between=" "):
    return "".join(between.join(f"{value:g}" for value in row) + "\n" for row in rows)


@pytest.mark.parametrize("name, contents", [
    ("a.xyz", text_of(GRID)), ("a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in GRID))],
    ids=["xyz", "obj"])
def test_points_get_a_radius_from_their_spacing(tmp_path, name, contents):
    scene, messages = convert(tmp_path / name, contents, "--strict")
    assert "radius of 0.19 from their spacing" in messages
    assert_array_equal(scene.meshes[0].positions, GRID)
    assert (scene.meshes[0].radii == np.float32(0.19)).all()
    scene, messages = convert(tmp_path / name, contents, "--point-radius", 2)
    assert messages == "" and (scene.meshes[0].radii == 2).all()


@pytest.mark.parametrize("text", [
    text_of(GRID, ","), text_of(GRID, ", "), "X;Y;Z\r\n" + text_of(GRID, ";").replace(".", ","),
    "\ufeff// made by hand\n\n900\n" + text_of(GRID, "\t").replace(".", ",").replace("\n", "\r\n")],
    ids=range(4))
def test_spellings_of_xyz(tmp_path, text):
    assert_array_equal(convert(tmp_path / "a.xyz", text.encode())[0].meshes[0].positions, GRID)


def test_the_further_columns_of_xyz(tmp_path):
    rows = [[1, 2, 3, -7, 255, 0, 51, 0, 0.6, -0.8], [5400000.125, 2, 3, 9, 0, 0, 0, 1, 0, 0]]
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    scene, _ = convert(tmp_path / "a.pts", "2\n" + text, "--point-radius", 0.5)
    assert_allclose(scene.meshes[0].colours[0], [1, 0, linear(0.2), 1], 1e-6)
    assert_allclose(scene.meshes[0].normals, [row[7:] for row in rows])
    assert scene.tables["column_4"].rows.ravel().tolist() == [-7, 9]
    assert scene.bounds[1, 0] == 5400000.625


@pytest.mark.parametrize("header, white", [("//X,Y,Z,R,G,B,Kind", 255),
                                           ('"x" "y" "z" Red Green Blue Kind', 65535)])
def test_named_columns_of_xyz(tmp_path, header, white):
    text = f"{header}\n0 0 0 {white} 0 {white // 5} 7\n1 0 0 0 0 0 9\n"
    scene, messages = convert(tmp_path / "a.xyz", text, "--point-radius", 1)
    assert_allclose(scene.meshes[0].colours[0], [1, 0, linear(0.2), 1], 1e-6)
    assert messages == "" and scene.tables["Kind"].rows.ravel().tolist() == [7, 9]


def test_named_columns_are_not_guessed_to_be_colours(tmp_path):
    scene, _ = convert(tmp_path / "a.xyz", "x y z echo kind pass\n0 0 0 1 2 3\n1 0 0 2 2 4\n")
    assert scene.meshes[0].colours is None and sorted(scene.tables) == ["echo", "kind", "pass"]


@pytest.mark.parametrize("text, first", [("0 0 0 255 0 51 255\n1 0 0 3 4 5 255\n", 4),
                                         ("0 0 0 90 255 0 51\n1 0 0 80 3 4 5\n", 5)])
def test_a_colour_among_four_columns(tmp_path, text, first):
    scene, messages = convert(tmp_path / "a.xyz", text, "--strict")
    assert f"columns {first} to {first + 2} are taken as the colour" in messages
    assert_allclose(scene.meshes[0].colours[0], [1, 0, linear(0.2), 1], 1e-6)


def test_a_cut_pts_file_is_reported(tmp_path):
    assert "states 9 points, but holds 8" in convert(tmp_path / "a.pts",
                                                     f"4\n{SQUARE}5\n{SQUARE}")[1]


def test_a_stray_point_leaves_the_spacing_alone(tmp_path):
    text = "".join(f"{4e5 + x / 25:.2f} {5e6 + y / 25:.2f} 0\n" for x, y, _ in GRID)
    assert "radius of 0.0075 " in convert(tmp_path / "a.xyz", "0 0 0\n" + text)[1]


def test_a_large_cloud_is_the_same_at_any_thread_count(tmp_path):
    points = np.random.default_rng(1).normal(0, 1, (60000, 3)).round(2)
    same_at_any_thread_count(tmp_path / "a.xyz", text_of(points))


@pytest.mark.parametrize("name, contents, words", [
    ("a.xyz", "1 2 3\n4 5\n", "line 2: it has fewer numbers"),
    ("a.xyz", "1 2 3\n4 5 six\n", "line 2: 'six' stands where a number"),
    ("a.xyz", "id,x,y,z\n1,2,3,4\n", "names that start with x, y and z"),
    ("a.xyz", "\n", "holds no point"),
    ("a.obj", OBJ_SQUARE + "l 1 5\n", "line 5: vertex index 5 is out of range"),
    ("a.ply", ply("x y z radius", SQUARE.replace("\n", " -1\n")), "a radius of -1"),
    ("a.pbrt", 'Shape "curve" "point3 P" [0 0 0 1 1 1]', "do not make a bezier curve")])
def test_refusals(tmp_path, name, contents, words):
    assert words in refusal(tmp_path / name, contents)


def test_ply_points_and_edges(tmp_path):
    rows = "".join(f"{line} {i + 1} {10 * i}\n" for i, line in enumerate(SQUARE.splitlines()))
    scene, messages = convert(tmp_path / "a.ply", ply("x y z radius heat", rows))
    assert messages == "" and scene.meshes[0].radii.tolist() == [1, 2, 3, 4]
    assert scene.tables["heat"].kind == "per-vertex"
    edges = "element edge 3\nproperty int vertex1\nproperty int vertex2\n"
    rows += "0 1\n1 2\n3 0\n"
    scene, _ = convert(tmp_path / "a.ply", ply("x y z radius heat", rows, edges))
    assert lines_of(scene.meshes[0]) == [[[0, 0], [1, 0]], [[1, 0], [1, 1]], [[0, 1], [0, 0]]]
    assert scene.tables["heat"].rows.ravel().tolist() == [0, 10, 20, 30, 0]


def test_obj_points_and_lines_beside_faces(tmp_path):
    text = OBJ_SQUARE + "f 1 2 3 4\ng wire\nl 1 2\nusemtl red\nl 2/1 -2\nl 4 1\np 3 4\nv 9 9 9\n"
    scene, messages = convert(tmp_path / "a.obj", text)
    assert len(scene.meshes) == 1 and "left out: 3 lines, 2 points" in messages
    scene, _ = convert(tmp_path / "a.obj", text, "--point-radius", 0.25, "--line-radius", 0.125)
    points, lines = (next(mesh for mesh in scene.meshes if mesh.kind == kind)
                     for kind in ("spheres", "segments"))
    assert points.positions[:, :2].tolist() == [[1, 1], [0, 1]] and points.name == "wire"
    assert lines_of(lines) == [[[0, 0], [1, 0]], [[1, 0], [1, 1]], [[0, 1], [0, 0]]]
    assert (lines.radii == 0.125).all()
    assert [1, 0] in [list(group) for group in scene.records("groups").tolist()]


def test_gltf_modes(tmp_path):
    gltf, corners = Gltf(), np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    gltf.add("meshes", primitives=[gltf.primitive(POSITION=corners, mode=mode)
                                   for mode in range(4)])
    gltf.add("nodes", mesh=0, translation=[0, 0, 5])
    gltf.save(tmp_path / "a.gltf")
    scene = sb.load(tmp_path / "a.gltf", point_radius=0.5, line_radius=0.25)
    assert [mesh.kind for mesh in scene.meshes[1:]] == ["spheres"] + 3 * ["segments"]
    segments = [mesh.segments.tolist() for mesh in scene.meshes[2:]]
    assert segments == [[0, 2], [0, 1, 2, 3], [0, 1, 2]]
    assert scene.bounds.tolist() == [[-0.5, -0.5, 4.5], [1.5, 1.5, 5.5]]


@pytest.mark.parametrize("form, weights", [
    ("", lambda t: [(1 - t)**3, 3 * t * (1 - t)**2, 3 * t * t * (1 - t), t**3]),
    ('"string basis" "bspline"',
     lambda t: np.array([(1 - t)**3, 3 * t**3 - 6 * t * t + 4, 1 + 3 * (t + t * t - t**3),
                         t**3]) / 6),
    ('"integer degree" 2', lambda t: [(1 - t)**2, 2 * t * (1 - t), t * t]),
    ('"integer degree" 2 "string basis" "bspline"',
     lambda t: [(1 - t)**2 / 2, 0.5 + t - t * t, t * t / 2])], ids=range(4))
def test_pbrt_curves_stay_within_a_tenth_of_their_radius(tmp_path, form, weights):
    u = np.linspace(0, 1, 500)
    control = np.array([[0, 0, 0], [1, 2, 0], [2, -1, 1], [3, 0, 0]])[:len(weights(u))]
    shape = (f'Shape "curve" {form} "point3 P" [{" ".join(map(str, control.ravel()))}]'
             ' "float width0" 0.1 "float width1" 0.02\n')
    scene, _ = convert(tmp_path / "a.pbrt", 2 * shape + "Translate 1 0 0\n" + shape)
    assert [mesh.faces.max() for mesh in scene.meshes] == [1, 0]
    mesh = scene.meshes[1]
    along = np.transpose([np.interp(u, mesh.uvs[:, 0], axis) for axis in mesh.positions.T])
    strays = np.linalg.norm(along - np.transpose(weights(u)) @ control, axis=1)
    assert 0.001 < strays.max() < 0.005
    assert_allclose(mesh.radii, 0.05 - 0.04 * mesh.uvs[:, 0], atol=1e-7)


@pytest.mark.parametrize("suffix", ["glb", "obj"])
def test_export_writes_points_and_lines(sceneblob, tmp_path, suffix):
    builder = sb.Builder()
    builder.add_spheres(GRID[:3], 1)
    builder.add_curves(GRID[:5], 1, [3, 2])
    builder.finish().save(tmp_path / "a.sblob")
    result = sceneblob("export", tmp_path / "a.sblob", "-o", tmp_path / f"a.{suffix}")
    assert "the radii of spheres and segments" in result.stderr
    back = sb.load(tmp_path / f"a.{suffix}", point_radius=1, line_radius=1)
    points, lines = (mesh for mesh in back.meshes if mesh.kind != "triangles")
    assert_array_equal(points.positions, GRID[:3])
    assert lines_of(lines) == [GRID[i:i + 2, :2].tolist() for i in (0, 1, 3)]
    report = json.loads(sceneblob("dump", tmp_path / "a.sblob", "--json").stdout)
    assert [report[kind] for kind in ("triangles", "spheres", "segments")] == [0, 3, 3]
    sizes = sceneblob("dump", tmp_path / "a.sblob", "--sizes", "--json").stdout
    assert '"spheres":0,"segments":3' in "".join(sizes.split())


def test_any_number_of_chosen_radii_pass_strict(tmp_path):
    gltf = Gltf()
    for _ in range(50):
        gltf.add("nodes", mesh=gltf.add("meshes", primitives=[gltf.primitive(mode=0)]))
    run(COMMAND, "convert", gltf.save(tmp_path / "a.glb"), "-o", tmp_path / "a.sblob", "--strict")
