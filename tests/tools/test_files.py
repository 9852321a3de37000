"""The user's files: which ones a scene may name, which ones an output may replace, and --strict."""

import os
import shutil
import unicodedata

import numpy as np
import pytest

from conftest import COMMAND, MODULES, run
from gltf_files import convert, encode
from reader_checks import read, refusal, write

OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
PICTURE = encode(np.full((2, 2, 3), 77, np.uint8))


def textured(folder, *names, options=()):
    write(folder / "a.mtl",
          "".join(f"newmtl m{i}\nmap_Kd {name}\n" for i, name in enumerate(names)))
    uses = "".join(f"usemtl m{i}\n{OBJ}" for i in range(len(names)))
    return read(folder / "a.obj", f"mtllib a.mtl\n{uses}", *options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("stored, named", [
    (unicodedata.normalize("NFD", "bäume/été.png"), "bäume/été.png"),
    ("été.png", unicodedata.normalize("NFD", "ÉTÉ.png")),
    ("my map.png", "file://{}/my%20map.png"), ("t.png", "file:///C:/work/t.png"),
    ("t.png", "file://localhost{}/t.png"), ("t.png", "maps\\t.png"), ("Textures/t.png", "t.png"),
])
def test_other_spellings_are_found(tmp_path, stored, named):
    write(tmp_path / stored, PICTURE)
    scene = textured(tmp_path, named.format(tmp_path))
    assert scene.map(0, 0)[0, 0, 0] == 77 and scene.messages == ""


def test_two_missing_names_do_not_share_an_image(tmp_path):
    write(tmp_path / "colour.png", PICTURE)
    scene = textured(tmp_path, "C:\\oak\\colour.png", "C:\\ash\\colour.png", "c:/OAK/colour.png")
    assert [scene.map(i, 0) is not None for i in range(3)] == [True, False, True]
    assert "ash\\colour.png is missing" in scene.messages


@pytest.mark.parametrize("name", ["../images/t.png", "{}/images/t.png", "file://{}/images/t.png",
                                  "link.png", ".hidden/t.png", "../textures2/t.png"])
def test_an_image_elsewhere_needs_its_folder_allowed(tmp_path, name):
    for folder in ("images", "scene/.hidden", "textures2"):
        write(tmp_path / folder / "t.png", PICTURE)
    (tmp_path / "scene/link.png").symlink_to("../images/t.png")
    name = name.format(tmp_path)
    scene = textured(tmp_path / "scene", name)
    assert len(scene.images) == 0
    folder = scene.messages.split("--allow-folder ")[1].split(";")[0]
    assert len(textured(tmp_path / "scene", name, options=["--allow-folder", folder]).images) == 1


def test_an_include_elsewhere_is_not_quoted(tmp_path):
    write(tmp_path / "notes", "private words")
    message = refusal(tmp_path / "scene/a.pbrt", 'WorldBegin\nInclude "../notes"\n')
    assert "private" not in message and "--allow-folder" in message


@pytest.mark.skipif(not (MODULES / "assimp-helper").exists(), reason="needs assimp")
def test_assimp_follows_the_same_rule(sceneblob, tmp_path):
    write(tmp_path / "other/part.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    scene = write(tmp_path / "scene/a.lws", "LWSC\n3\n\nLoadObjectLayer 1 ../other/part.off\n")
    arguments = ["convert", scene, "-o", tmp_path / "a.sblob", "--depfile", tmp_path / "a.d"]
    assert "--allow-folder" in sceneblob(*arguments, status=None).stderr
    sceneblob(*arguments, "--allow-folder", tmp_path / "other")
    assert "other/part.off" in (tmp_path / "a.d").read_text()


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("name", ["wood (1).png", "a;b.png", "a=b|c.png", "50%.png", "t[1].png",
                                  "a(b)", "a&", ".IGNORE", "$(error no).png", "include"])
def test_make_converts_again_once_a_missing_file_is_there(tmp_path, name):
    textured(tmp_path, name)
    write(tmp_path / "Makefile", f"b.sblob:\n\t{COMMAND} convert a.obj -o $@ --depfile b.d\n"
          "-include b.d\n")
    options = dict(cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    for _ in range(2):
        assert "is missing" in run("make", **options).stderr
    os.utime(write(tmp_path / name, PICTURE), (4e9, 4e9))
    assert "convert" in run("make", **options).stdout


@pytest.mark.parametrize("arguments", [
    "header a.sblob -o b.sblob", "header a.sblob -o a.obj", "header a.sblob -o scene.h",
    "convert a.obj -o c.sblob --depfile b.sblob", "convert a.sblob -o c.sblob --depfile a.obj",
    "trace a.sblob t.npy -o b.sblob", "trace a.sblob t.npy -o a.obj", "render a.sblob -o scene.png",
    "export a.sblob -o scene.glb", "export a.sblob -o mine.npy", "convert a.sblob -o a.txt",
])
def test_files_of_another_kind_are_kept(sceneblob, tmp_path, arguments):
    for name, rows in (("t", [1, 2, 3]), ("t.offsets", [0, 1, 3]), ("mine.offsets", [7])):
        np.save(tmp_path / name, rows)
    scene = read(tmp_path / "a.obj", OBJ, "--table", f"t={tmp_path}/t.npy").path
    for name in ("b.sblob", "scene.h", "scene.png", "scene.glb"):
        shutil.copy(scene, tmp_path / name)
    write(tmp_path / "a.txt", "notes")
    before = contents(tmp_path)
    assert "refusing to overwrite" in sceneblob(*arguments.split(), cwd=tmp_path, status=1).stderr
    assert contents(tmp_path) == before


def test_our_own_outputs_are_replaced_under_any_name(sceneblob, tmp_path):
    write(tmp_path / "a.obj", OBJ)
    for _ in range(2):
        sceneblob("convert", "a.obj", "-o", "scene", "--depfile", "rule", cwd=tmp_path)
        sceneblob("header", "scene", "-o", "tables.cl", cwd=tmp_path)


def test_export_replaces_only_a_library_that_it_wrote(sceneblob, tmp_path):
    write(tmp_path / "t.png", PICTURE)
    scene = textured(tmp_path, "t.png").path
    mine = write(tmp_path / "out/chair.mtl", "newmtl mine\n")
    chair = tmp_path / "out/chair.obj"
    for _ in range(2):
        sceneblob("export", scene, "-o", chair)
        assert "mtllib chair_2.mtl\n" in chair.read_text() and mine.read_text() == "newmtl mine\n"
    library, image = tmp_path / "out/chair_2.mtl", next(chair.parent.glob("*.png"))
    edited = {library: library.read_bytes() + b"Ns 5\n", image: b"painted"}
    for path, data in edited.items():
        path.write_bytes(data)
    sceneblob("export", scene, "-o", chair)
    assert {path: path.read_bytes() for path in edited} == edited
    assert convert(chair, tmp_path / "b.sblob").map(0, 0)[0, 0, 0] == 77


def test_offsets_are_never_silently_ignored(sceneblob, tmp_path):
    np.save(tmp_path / "t", [1, 2, 3])
    np.save(tmp_path / "t.offsets", [0, 1, 3])
    sceneblob("convert", "--table", "t=t.npy", "-o", "a.sblob", cwd=tmp_path)
    for _ in range(2):
        sceneblob("export", "a.sblob", "-o", "u.npy", cwd=tmp_path)
    assert np.load(tmp_path / "u.offsets.npy").tolist() == [0, 1, 3]
    free = ["convert", "--table", "t:free=t.npy", "-o", "a.sblob"]
    assert "offsets" in sceneblob(*free, cwd=tmp_path).stderr
    sceneblob(*free, "--strict", cwd=tmp_path, status=1)
    sceneblob("export", "a.sblob", "-o", "u.npy", cwd=tmp_path)
    assert not (tmp_path / "u.offsets.npy").exists()


@pytest.mark.parametrize("text, options", [
    ("mtllib gone.mtl\n", []), ("v 0 0 0\nv 1 1 1\nl 1 2\n", []), ("", ["--movable", "car"]),
    ("", ["t.sblob", "t.sblob"]),
])
def test_strict_fails_on_any_warning_and_writes_nothing(sceneblob, tmp_path, text, options):
    np.save(tmp_path / "t", [1])
    sceneblob("convert", "--table", "t=t.npy", "-o", "t.sblob", cwd=tmp_path)
    arguments = ["convert", write(tmp_path / "a.obj", OBJ), "-o", "a.sblob", "--depfile", "a.d"]
    sceneblob(*arguments, "--strict", cwd=tmp_path)
    write(tmp_path / "a.obj", text + OBJ + OBJ)
    before = contents(tmp_path)
    assert "--strict" in sceneblob(*arguments, *options, "--strict", cwd=tmp_path, status=1).stderr
    assert contents(tmp_path) == before
    assert "warning" in sceneblob(*arguments, *options, cwd=tmp_path).stderr


@pytest.mark.parametrize("name", ["b.obj", "b.glb"])
def test_a_strict_export_writes_nothing(sceneblob, tmp_path, name):
    write(tmp_path / "t.png", PICTURE)
    np.save(tmp_path / "t", [1])
    scene = textured(tmp_path, "t.png", options=["--table", f"t={tmp_path}/t.npy"]).path
    before = contents(tmp_path)
    result = sceneblob("export", scene, "-o", tmp_path / name, "--strict", status=1)
    assert "left out" in result.stderr and contents(tmp_path) == before
    sceneblob("export", textured(tmp_path, "t.png").path, "-o", tmp_path / name, "--strict")


@pytest.mark.parametrize("dtype, shape", [("i8", (3,)), (">i2", (1, 3)), ("f2", (3,))])
def test_a_query_may_be_one_row_of_any_numbers(sceneblob, tmp_path, dtype, shape):
    scene = read(tmp_path / "a.obj", OBJ).path
    np.save(tmp_path / "p", np.array([-3, 0, 4], dtype).reshape(shape))
    sceneblob("trace", scene, "p.npy", "--closest-point", "-o", "h.npy", cwd=tmp_path)
    answer = np.load(tmp_path / "h.npy")
    assert answer.shape == shape[:-1] and answer["t"] == pytest.approx(5)
