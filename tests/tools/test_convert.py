"""The command's frame, convert's options, and the files that a scene may name."""

import gzip
import json
import os
import pty
import resource
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conftest import COMMAND, ROOT, run
from gltf_files import TRIANGLE, Gltf, Stored, convert, encode
from reader_checks import read, refusal, world_corners, write
from reader_samples import binary_stl

OBJ = "o wheel [1]\nv 1 2 3\nv 4 5 7\nv 0 1 0\nf 1 2 3\no door\nf 3 2 1\n"
CORNERS = np.array([[1, 2, 3], [4, 5, 7], [0, 1, 0]])[[[0, 1, 2], [2, 1, 0]]]
PICTURE = encode(np.full((8, 4, 3), 77, np.uint8))


def textured(folder, name, *options):
    write(folder / "a.mtl", f"newmtl a\nmap_Kd {name}\n")
    return read(folder / "a.obj", f"mtllib a.mtl\nusemtl a\n{OBJ}", *options)


def gltf_with_buffer(path, uri):
    document = Gltf(scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}],
                    buffers=[{"uri": uri, "byteLength": 36}])
    document.mesh()
    return write(path, json.dumps(document))


def test_help_and_version(sceneblob):
    assert sceneblob("--version").stdout.startswith("sceneblob 1.")
    listing = sceneblob("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    manual = (ROOT / "docs/command.md").read_text()
    for command in [line.split()[0] for line in listing.splitlines()]:
        assert sceneblob(command, "--help").stdout.startswith(f"Usage: sceneblob {command}")
    for word in sceneblob("help", "convert").stdout.split():
        assert not word.startswith("--") or word in manual


@pytest.mark.parametrize("arguments, words", [
    ("", "Usage"), ("frob", "unknown command 'frob'"), ("convert a.obj", "-o FILE is required"),
    ("convert -o b", "no input"), ("convert a -o", "needs a value"),
    ("convert a -o b --frob", "unknown option '--frob'"), ("convert a -o b.GLB", "'export'"),
    ("convert a -o b --quality good", "fast|balanced|best"),
    ("convert a -o b --threads -1", "0 to"),
    ("convert a -o b --scale 0,5", "'0,5'"), ("convert a -o b --scale 0", "positive"),
    ("convert a -o b --origin 1,2", "X,Y,Z"), ("convert a -o b --origin 1,2,nan", "X,Y,Z"),
    ("validate a b c --", "unexpected"), ("convert a -o -", "not '-'"),
    ("convert a -o b.sblob.gz", "--compress"),
])
def test_wrong_usage(sceneblob, arguments, words):
    result = sceneblob(*arguments.split(), status=2)
    assert words in result.stderr and result.stdout == ""


@pytest.mark.parametrize("arguments, message", [
    ("convert absent.obj -o no/a.sblob", "no/a.sblob: cannot write: No such file or directory"),
    ("convert absent.obj -o .", ".: cannot write: Is a directory"),
    ("trace absent absent -o a/b.npy", "a/b.npy: cannot write: Not a directory"),
    ("render absent -o no/a.png", "no/a.png: cannot write: No such file or directory"),
    ("export absent -o no/a.glb", "no/a.glb: cannot write: No such file or directory"),
    ("convert b -o b.sblob", "b: cannot open: No such file or directory"),
    ("validate a", "a: rule HDR-1 at byte 0: the file is empty"),
])
def test_failures_come_early_and_name_the_file_once(sceneblob, tmp_path, arguments, message):
    write(tmp_path / "a", "")
    result = sceneblob(*arguments.split(), cwd=tmp_path, status=1)
    assert result.stderr == f"sceneblob: error: {message}\n"


def test_names_cannot_drive_the_terminal(tmp_path):
    messages = read(tmp_path / "a.obj", b"mtllib \x1b[2J\xc2\x9b\xff.mtl\n" + OBJ.encode()).messages
    assert "\\x9b\\xff.mtl is missing" in messages and messages.strip().isprintable()


def test_progress_shows_only_on_a_terminal(sceneblob, tmp_path):
    arguments = ["convert", write(tmp_path / "a.obj", OBJ), "-o", tmp_path / "a.sblob"]
    assert sceneblob(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([COMMAND, *arguments], stderr=terminal, check=True)
    assert b"reading [" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("options, expected", [
    (["--scale", "0.5"], CORNERS / 2), (["--up", "z"], CORNERS[..., [0, 2, 1]] * [1, 1, -1]),
    (["--up=X", "--scale=2"], CORNERS[..., [1, 0, 2]] * [-2, 2, 2]),
])
def test_scale_and_up_leave_positions_alone(tmp_path, options, expected):
    stored = read(tmp_path / "a.obj", OBJ, *options)
    assert_array_equal(world_corners(stored), expected)
    assert_array_equal(stored.corners(0), CORNERS[:1])


def test_map_coordinates_survive_scale_and_up(tmp_path):
    source = ROOT / "tests/cases/obj/map-coordinates.obj"
    corners = world_corners(convert(source, tmp_path / "a.sblob", "--scale", 0.3048, "--up", "z"))
    assert_allclose(corners.min((0, 1)), np.array([500000.113, 120.303, -4500000.209]) * 0.3048,
                    rtol=0, atol=1e-6)


def test_origin(tmp_path):
    stored = read(tmp_path / "a.obj", OBJ, "--origin", "-100,2.5,1e3")
    assert stored.lists[stored.scenes[0]["list"]]["origin"].tolist() == [-100, 2.5, 1000]
    assert_allclose(world_corners(stored), CORNERS)


def test_several_inputs(sceneblob, tmp_path):
    textured(tmp_path, "none.png")
    two_scenes = Gltf(scene=1, scenes=[{"name": "spare"}, {"nodes": [0]}], nodes=[{"mesh": 0}])
    two_scenes.mesh()
    sceneblob("convert", "a.sblob",
              write(tmp_path / "b.STL.gz", gzip.compress(binary_stl(CORNERS))),
              two_scenes.save(tmp_path / "c.glb"), "a.obj", "-o", "all.sblob", "--scale", 2,
              "--movable", "b", "--compress", cwd=tmp_path)
    stored = Stored(tmp_path / "all.sblob")
    placements = stored.placements()
    assert [p["names"][0] for p in placements] == list("aabcaa")
    assert [p["movable"] for p in placements] == [False, False, True, False, False, False]
    assert [stored.triangle_materials(placements[i])[0] for i in (0, 5)] == [0, 1]
    assert_array_equal(world_corners(stored) / 2, [*CORNERS, *CORNERS, TRIANGLE, *CORNERS])
    assert stored.name(stored.scenes[1 - stored.default]) == "spare"


@pytest.mark.parametrize("glob, expected", [("w*", [True, False]), ("wheel [1]", [True, False]),
                                            ("*", [True, True]), ("car", [False, False])])
def test_movable(tmp_path, glob, expected):
    plain = read(tmp_path / "a.obj", OBJ).path
    for source in (tmp_path / "a.obj", plain):
        stored = convert(source, tmp_path / "b.sblob", "--movable", glob)
        assert [p["movable"] for p in stored.placements()] == expected
        assert ("matches no instance" in stored.messages) == (not any(expected))


def test_sblob_converts_onto_itself(sceneblob, tmp_path):
    path = read(tmp_path / "a.obj", OBJ).path
    before = path.read_bytes()
    sceneblob("convert", path, "-o", path, "--compress")
    assert path.stat().st_size < len(before)
    packed = write(tmp_path / "a.sblob.gz", gzip.compress(before))
    for source in (path, packed):
        sceneblob("convert", source, "-o", path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("options", ["-o a.mtl", "-o link", "-o b --depfile a.obj",
                                     "-o t.npy", "-o b --table t=t.npy --depfile t.npy",
                                     "-o b --depfile b"])
def test_inputs_are_not_overwritten(sceneblob, tmp_path, options):
    textured(tmp_path, "none.png")
    (tmp_path / "link").symlink_to("a.obj")
    np.save(tmp_path / "t.npy", np.arange(3))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert sceneblob("convert", "a.obj", *options.split(), cwd=tmp_path, status=None).returncode
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_texture_options(tmp_path):
    write(tmp_path / "t.png", PICTURE)
    assert textured(tmp_path, "t.png", "--max-texture-size", 5).map(0, 0).shape == (4, 2, 4)
    assert textured(tmp_path, "t.png", "--no-textures").map(0, 0) is None


def test_texture_options_apply_to_a_sblob(sceneblob, tmp_path):
    write(tmp_path / "t.png", PICTURE)
    source, output = textured(tmp_path, "t.png").path, tmp_path / "b.sblob"
    assert convert(source, output, "--max-texture-size", 5).map(0, 0).shape == (4, 2, 4)
    bare = convert(source, output, "--no-textures")
    assert bare.map(0, 0) is None and len(bare.images) == 0
    sceneblob("validate", output)


def test_an_instanced_sblob_converts_to_the_same_bytes(sceneblob, tmp_path):
    run(sys.executable, ROOT / "samples/demo_scene.py", tmp_path / "a.gltf")
    sceneblob("convert", "a.gltf", "-o", "a.sblob", cwd=tmp_path)
    sceneblob("convert", "a.sblob", "-o", "b.sblob", cwd=tmp_path)
    assert (tmp_path / "b.sblob").read_bytes() == (tmp_path / "a.sblob").read_bytes()
    sceneblob("convert", "a.sblob", "b.sblob", "-o", "both.sblob", cwd=tmp_path)
    sceneblob("validate", "both.sblob", cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_follows_the_depfile(tmp_path):
    picture = write(tmp_path / "my $1 map#2.png", PICTURE)
    textured(tmp_path, picture.name)
    write(tmp_path / "Makefile", f"b.sblob:\n\t{COMMAND} convert a.obj -o $@ --depfile b.d\n"
          "-include b.d\n")
    options = dict(cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    run("make", **options)
    run("make", "-q", **options)
    os.utime(picture, (2e9 + picture.stat().st_mtime,) * 2)
    run("make", "-q", status=1, **options)
    picture.unlink()
    assert "is missing" in run("make", **options).stderr


@pytest.mark.parametrize("name", ["../textures/Wood.png", "..\\TEXTURES\\wood.PNG",
                                  "{}/textures/Wood.png",
                                  "C:\\work\\maps\\oak.png", "../../../gone/maps/oak.png"])
def test_textures_are_found(tmp_path, name):
    write(tmp_path / "textures/Wood.png", PICTURE)
    write(tmp_path / "models/maps/oak.png", PICTURE)
    assert textured(tmp_path / "models", name.format(tmp_path)).map(0, 0)[0, 0, 0] == 77


@pytest.mark.parametrize("name, words", [("pipe", "regular"), ("folder", "directory"),
                                         ("ftp://{}/t.png", "URL"), ("notes.txt", "left out")])
def test_other_things_are_not_read_as_textures(tmp_path, name, words):
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path / "t.png", PICTURE)
    write(tmp_path / "folder/t.png", PICTURE)
    write(tmp_path / "notes.txt", "private " * 100)
    stored = textured(tmp_path, name.format(tmp_path))
    assert words in stored.messages and len(stored.images) == 0


@pytest.mark.parametrize("uri", ["../private.bin", "{}/private.bin", "link.bin", "notes.txt",
                                 ".hidden/a.bin", "../scene2/a.bin", "..\\PRIVATE.bin"])
def test_buffers_cannot_be_unrelated_files(tmp_path, uri):
    for name in ("private.bin", "scene/notes.txt", "scene/.hidden/a.bin", "scene2/a.bin"):
        write(tmp_path / name, TRIANGLE.tobytes())
    (tmp_path / "scene/link.bin").symlink_to("../private.bin")
    path = gltf_with_buffer(tmp_path / "scene/a.gltf", uri.format(tmp_path))
    folder = refusal(path, path.read_bytes()).split("--allow-folder ")[1].strip()
    allowed = convert(path, tmp_path / "a.sblob", "--allow-folder", folder)
    assert_array_equal(allowed.corners(0), [TRIANGLE])


def test_a_folder_of_links_to_a_scene(tmp_path):
    write(tmp_path / ".store/data/a.bin", TRIANGLE.tobytes())
    gltf_with_buffer(tmp_path / ".store/a.gltf", "data/a.bin")
    (tmp_path / "links").mkdir()
    for name in ("a.gltf", "data"):
        (tmp_path / "links" / name).symlink_to(f"../.store/{name}")
    stored = convert(tmp_path / "links/a.gltf", tmp_path / "a.sblob")
    assert_array_equal(stored.corners(0), [TRIANGLE])


def test_gzip(tmp_path):
    members = gzip.compress(OBJ[:20].encode()) + gzip.compress(OBJ[20:].encode())
    assert_array_equal(world_corners(read(tmp_path / "a.obj.gz", members)), CORNERS)
    assert "truncated" in refusal(tmp_path / "b.obj.gz", members[:-9])
    assert "damaged" in refusal(tmp_path / "b.obj.gz", members[:-8] + bytes(8))


def test_gzip_bomb_is_refused_in_little_memory(sceneblob, tmp_path):
    packer = zlib.compressobj(wbits=31)
    bomb = write(tmp_path / "a.obj.gz", (packer.compress(b" " * 2**22) + packer.flush()) * 2000)
    result = sceneblob("convert", bomb, "-o", tmp_path / "a.sblob", status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)))
    assert "limit for gzip" in result.stderr
