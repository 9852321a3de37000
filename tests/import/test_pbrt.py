"""The pbrt reader: syntax, geometry and limits. Answers are worked out from pbrt's definitions."""

import gzip
import resource
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pbrt_files import TRIANGLE, fronts, read, world

PLY = ("ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
       "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
       "0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3\n")
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize("directives, expected", [
    ("Translate 1 2 3 Scale 2 2 2", [[1, 2, 3], [3, 2, 3], [1, 4, 3]]),
    ("Rotate 90 0 0 5", [[0, 0, 0], [0, 1, 0], [-1, 0, 0]]),
    ("Scale 9 9 9 Transform [0 1 0 0  0 0 1 0  1 0 0 0  5 6 7 1]",
     [[5, 6, 7], [5, 7, 7], [5, 6, 8]]),
    ("Scale 2 2 2 ConcatTransform [1 0 0 0  0 1 0 0  0 0 1 0  1 0 0 1]", 2 * CORNERS + [2, 0, 0]),
    ("LookAt 0 0 5  0 0 0  0 1 0", [[0, 0, 5], [-1, 0, 5], [0, 1, 5]]),
    ('Translate 0 0 1 CoordinateSystem "a" Identity CoordSysTransform "a"', CORNERS + [0, 0, 1]),
    ('Translate 0 0 1 CoordSysTransform "world"', CORNERS),
    ('Translate 0 0 1 Camera "perspective" WorldBegin CoordSysTransform "camera"',
     CORNERS - [0, 0, 1]),
    ("AttributeBegin Scale 2 2 2 AttributeEnd TransformBegin Scale 3 3 3 TransformEnd", CORNERS),
    ("ActiveTransform EndTime Translate 9 9 9 ActiveTransform All Scale 2 2 2", 2 * CORNERS),
])
def test_transforms(tmp_path, directives, expected):
    assert_allclose(world(read(tmp_path, f"WorldBegin {directives} {TRIANGLE}")), [expected],
                    atol=1e-6)


@pytest.mark.parametrize("respell", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text.replace(" ", "\t"),
    lambda text: text.upper(),
    lambda text: text.replace("1 2 3", "1, 2, 3"),
    lambda text: text.replace("[ ", "[").replace(" ]", "]#]\n").replace('" ', '"'),
])
def test_spellings(tmp_path, respell):
    text = f'# A "comment\nWorldBegin\nTranslate 1 2 3 # another\n{TRIANGLE}'
    assert_allclose(world(read(tmp_path, respell(text))), [CORNERS + [1, 2, 3]])


def test_objects_may_be_placed_before_they_are_defined(tmp_path):
    scene = read(tmp_path, f"""WorldBegin
        AttributeBegin Translate 10 0 0 ObjectInstance "thing" AttributeEnd
        Translate 0 0 1 ObjectBegin "thing" Scale 2 2 2 {TRIANGLE} ObjectEnd
        ObjectInstance "thing" """)
    assert_allclose(world(scene), [2 * CORNERS + [10, 0, 1], 2 * CORNERS + [0, 0, 2]])
    assert len(scene.meshes) == 1 and scene.placements()[0]["names"][0] == "thing"


def test_includes_share_state_and_imports_do_not(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/outer.pbrt").write_text('Include "parts/step.pbrt.gz"')
    (tmp_path / "parts/step.pbrt.gz").write_bytes(
        gzip.compress(f"Translate 1 0 0 {TRIANGLE}".encode()))
    scene = read(tmp_path, f'Include "parts/outer.pbrt" Import "parts/outer.pbrt" {TRIANGLE}',
                 "--depfile", tmp_path / "scene.d")
    assert list(world(scene)[:, 0, 0]) == [1, 2, 1]
    assert "step.pbrt.gz" in (tmp_path / "scene.d").read_text()


def test_a_ply_file_is_one_mesh_however_often_it_is_named(tmp_path):
    (tmp_path / "tile.ply").write_text(PLY)
    shape = 'Shape "plymesh" "string filename" "tile.ply"'
    scene = read(tmp_path, f'{shape} Material "conductor" {shape} ReverseOrientation {shape}')
    assert [p["mesh"] for p in scene.placements()] == [0, 0, 1]
    assert [p["material"] for p in scene.placements()] == [0, 1, 1]
    assert list(fronts(scene)[:, 2]) == [1, 1, 1, 1, -1, -1]


def test_bilinear_patches(tmp_path):
    scene = read(tmp_path, """Shape "bilinearmesh" "point3 P" [0 0 0  2 0 0  0 1 0  2 1 0]
        "point2 uv" [0 0  1 0  0 1  1 1] """)
    assert fronts(scene).tolist() == [[0, 0, 2], [0, 0, 2]]
    assert scene.array(0, "uv0").tolist() == [[0, 1], [1, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize("state, normal, front, stored_normal", [
    ("", -1, 1, -1),
    ("ReverseOrientation", 1, -1, -1),
    ('AreaLightSource "diffuse"', -1, -1, -1),
    ('Material "dielectric" ReverseOrientation', -1, 1, 1),
])
def test_orientation(tmp_path, state, normal, front, stored_normal):
    scene = read(tmp_path, f'{state} {TRIANGLE} "normal N" [{f"0 0 {normal} " * 3}]')
    assert fronts(scene)[0, 2] == front and scene.array(0, "normals")[0, 2] == stored_normal


@pytest.mark.parametrize("shape, area, low, high", [
    ('"sphere" "float radius" 2 "float zmin" -1', 12 * np.pi, [-2, -2, -1], [2, 2, 2]),
    ('"sphere" "float zmin" 0 "float phimax" 90', np.pi / 2, [0, 0, 0], [1, 1, 1]),
    ('"disk" "float height" 3 "float radius" 2 "float innerradius" 1', 3 * np.pi, [-2, -2, 3],
     [2, 2, 3]),
    ('"cylinder" "float zmin" 1 "float zmax" 4', 6 * np.pi, [-1, -1, 1], [1, 1, 4]),
    ('"cone" "float radius" 3 "float height" 4', 15 * np.pi, [-3, -3, 0], [3, 3, 4]),
    ('"paraboloid"', np.pi / 6 * (5 ** 1.5 - 1), [-1, -1, 0], [1, 1, 1]),
])
@pytest.mark.parametrize("state", ["", "ReverseOrientation"])
def test_quadrics(tmp_path, state, shape, area, low, high):
    scene = read(tmp_path, f"{state} Shape {shape}")
    assert_allclose(np.linalg.norm(fronts(scene), axis=1).sum() / 2, area, rtol=0.003)
    assert_allclose([scene.scenes[0]["bounds_min"], scene.scenes[0]["bounds_max"]], [low, high],
                    atol=1e-6)
    outward = np.sum(fronts(scene) * (world(scene).mean(axis=1) - [0, 0, 0.5]), axis=1)
    along_normals = np.sum(fronts(scene) * scene.corners(0, "normals").sum(axis=1), axis=1)
    assert np.all(outward < 0 if state else outward > 0) and np.all(along_normals > 0)


def test_whole_spheres_are_one_round_mesh(tmp_path):
    scene = read(tmp_path, 'Shape "sphere" "float radius" 0.3 Shape "sphere" "float radius" 7')
    assert scene.meshes[["flags", "vertex_count"]].tolist() == [(2, 1)]
    assert scene.scenes[0]["bounds_max"].tolist() == [7, 7, 7]


def test_reversed_spheres_share_one_closed_mesh(tmp_path):
    scene = read(tmp_path, 'ReverseOrientation Shape "sphere" Shape "sphere" "float radius" 7')
    edges = Counter((a.tobytes(), b.tobytes()) for corners in scene.corners(0)
                    for a, b in zip(corners, np.roll(corners, 1, axis=0)))
    assert len(scene.meshes) == 1
    assert all(count == 1 and edges[b, a] == 1 for (a, b), count in list(edges.items()))


def test_map_coordinates_keep_their_millimetres(tmp_path):
    scene = read(tmp_path, """Shape "trianglemesh" "point3 P"
        [500000.001 4500000.001 0  500000.004 4500000.001 0  500000.001 4500000.003 0]""")
    assert_allclose(scene.scenes[0]["bounds_max"], [500000.004, 4500000.003, 0], rtol=0, atol=1e-6)


def refusal(sceneblob, folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
    return sceneblob("convert", folder / "scene.pbrt", "-o", folder / "out.sblob", status=1,
                     preexec_fn=cap).stderr


@pytest.mark.parametrize("text, message", [
    ("# nothing", "no pbrt directive"),
    ("WorldBegin\nShap", "line 2: expected a pbrt directive, found 'Shap'"),
    ("Translate 0,5 1 2", "expected a number, found '0,5'"),
    ('Shape "sphere\n"', "line 1: a string has no closing quote"),
    ('Shape "trianglemesh" "point3 P" [ 0 0', "ends early"),
    (f"AttributeBegin {TRIANGLE}", "ends early"),
    ('Shape "sphere" "radius" 1', "a parameter's type and name, found the string 'radius'"),
    ('Shape "sphere" "float radius" nan', "not finite"),
    ('Shape "teapot"', 'unknown shape "teapot"'),
    ('Material "matte" "rgb Kd" [1 1]', "2 numbers instead of 3"),
    ("\n\n" + TRIANGLE.replace("0 1 2", "0 1 3"), "line 3: vertex index 3 is out of range"),
    (TRIANGLE.replace("0 1 2", "0 1"), "not 3 for each face"),
    ('Shape "plymesh" "string filename" "absent.ply"', "absent.ply is missing"),
    ('ObjectInstance "ghost"', '"ghost" names no ObjectBegin'),
    ('ObjectBegin "a" ObjectInstance "a" ObjectEnd', "inside an object's definition"),
    ("LookAt 0 0 0  0 1 0  0 1 0", "parallel"),
    ("Transform [1 0 0 5  0 1 0 0  0 0 1 0  0 0 0 1]", "not affine"),
    ('Import "./scene.pbrt"', "cycle"),
    ('Shape "sphere"' + ' "float a" 1' * 257, "more than 256 parameters"),
    ('LightSource "infinite"' * 17, "more than 16 infinite lights"),
    (f'Attribute "shape" "point3 P" [{"0 " * 10002}]', "more than 10000 numbers"),
    ('LightSource "point" "point3 from" [0 inf 0]', "scene.pbrt"),
    ("".join(f'Shape "sphere" "float phimax" {1 + i / 100}\n' for i in range(13000)), "limit"),
], ids=lambda value: value[:24])
def test_bad_files_get_their_cause(sceneblob, tmp_path, text, message):
    (tmp_path / "scene.pbrt").write_text(text)
    assert message in refusal(sceneblob, tmp_path)


@pytest.mark.parametrize("depth, copies, last, message", [
    (70, 1, "", "more than 64 deep"),
    (40, 2, TRIANGLE, "expand past the limit"),
    (4, 10, "#" * 200000, "expand past the limit"),
], ids=["depth", "count", "bytes"])
def test_include_limits(sceneblob, tmp_path, depth, copies, last, message):
    for level in range(depth):
        (tmp_path / f"{level or 'scene'}.pbrt").write_text(f'Include "{level + 1}.pbrt"\n' * copies)
    (tmp_path / f"{depth}.pbrt").write_text(last)
    assert message in refusal(sceneblob, tmp_path)
