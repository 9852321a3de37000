"""Typed tables through the command: .npy in and out, dump, and the generated header."""

import json
import os
import shutil

import numpy as np
import pytest
from conftest import ROOT, run
from numpy.lib import recfunctions

SCALARS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "?", "S5"]
WHEEL = [("radius", "f4"), ("worn", "?"), ("bolts", "u2", (2, 3))]
CAR = np.dtype([("model", "S7"), ("mass", "f8"), ("wheels", WHEEL, 4), ("seats", "u1")])
SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"


def random_dtype(rng, depth=0):
    fields = []
    for i in range(rng.integers(1, 5)):
        nested = depth < 3 and rng.random() < 0.3
        element = random_dtype(rng, depth + 1) if nested else rng.choice(SCALARS)
        fields.append((f"f{i}", element, tuple(rng.integers(1, 4, rng.integers(0, 3)))))
    return np.dtype(fields)


def random_array(rng, dtype, shape):
    dtype = np.dtype(dtype)
    size = int(np.prod(shape, dtype=int)) * dtype.itemsize
    return np.frombuffer(rng.bytes(size), dtype).reshape(shape)


@pytest.fixture
def convert(sceneblob, tmp_path):
    """convert({"NAME:KIND": array}, *inputs) makes t.sblob, and gives the finished process."""
    def convert_tables(tables, *inputs, status=0):
        options = []
        for i, (name, array) in enumerate(tables.items()):
            np.save(tmp_path / f"{i}.npy", array)
            options += ["--table", f"{name}={i}.npy"]
        return sceneblob("convert", *inputs, *options, "-o", "t.sblob", cwd=tmp_path, status=status)
    return convert_tables


@pytest.fixture
def exported(sceneblob, tmp_path):
    def export_table(name):
        sceneblob("export", "t.sblob", "--table", name, "-o", "out.npy", cwd=tmp_path)
        return np.load(tmp_path / "out.npy", max_header_size=1 << 20)
    return export_table


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def test_arrays_come_back_bit_for_bit(convert, exported):
    rng = np.random.default_rng(1)
    tables = {f"r{i}": random_array(rng, random_dtype(rng), i) for i in range(30)}
    tables.update({f"p{i}": random_array(rng, t, (3, 2)) for i, t in enumerate(SCALARS)})
    tables.update(grid=random_array(rng, CAR, (2, 3, 2)), block=random_array(rng, CAR, ()),
                  long=random_array(rng, CAR, 70_000), column=np.arange(5))
    convert(tables)
    for name, array in tables.items():
        assert_same(exported(name), array)


def test_every_way_of_saving_gives_the_same_file(convert, tmp_path):
    cars = np.zeros((3, 2), CAR)
    cars["mass"] = [[1, 2], [3, 4], [5, 6]]
    cars["wheels"]["bolts"] = np.arange(144).reshape(3, 2, 4, 2, 3)
    aligned = recfunctions.repack_fields(CAR, align=True, recurse=True)
    files = set()
    for array in (cars, cars.astype(CAR.newbyteorder(">")), np.asfortranarray(cars),
                  cars.astype(aligned)):
        convert({"cars": array})
        files.add((tmp_path / "t.sblob").read_bytes())
    assert len(files) == 1


def test_ragged_table_keeps_its_offsets(convert, exported, tmp_path):
    np.save(tmp_path / "0.offsets.npy", np.array([0, 2, 2, 5], "i4"))
    convert({"stars:ragged": np.arange(5.0)})
    assert exported("stars").tolist() == [0, 1, 2, 3, 4]
    assert np.load(tmp_path / "out.offsets.npy").tolist() == [0, 2, 2, 5]
    np.save(tmp_path / "0.offsets.npy", np.array([0, 3, 2, 5]))
    assert "must rise" in convert({"stars:ragged": np.arange(5.0)}, status=1).stderr


def test_attached_table_must_match_its_owners(convert, exported, tmp_path):
    (tmp_path / "square.obj").write_text(SQUARE)
    for kind, count in {"mesh": 1, "instance": 1, "triangle": 2, "vertex": 4}.items():
        convert({f"heat:per-{kind}": np.arange(count)}, "square.obj")
        assert exported("heat").tolist() == list(range(count))
        for wrong in (count - 1, count + 1):
            result = convert({f"heat:per-{kind}": np.arange(wrong)}, "square.obj", status=1)
            assert f"calls for {count}" in result.stderr
    assert "per-vertex" in convert({"heat:nonsense": np.arange(2)}, status=2).stderr


@pytest.mark.parametrize("array, cause", [
    (np.array([{}, {}]), "Python objects"), (np.array(["text"]), "Unicode"),
    (np.zeros(2, "M8[s]"), "dtype"), (np.zeros((2, 0)), "a row must"),
    (np.zeros(1, [("a", "f4", (1, 1, 1, 1, 1))]), "more than 4")])
def test_unfit_arrays_name_their_cause(convert, array, cause):
    message = convert({"t": array}, status=1).stderr
    assert cause in message and "0.npy" in message


def test_truncated_npy_is_refused(sceneblob, tmp_path):
    np.save(tmp_path / "whole.npy", np.zeros(1, CAR))
    whole = (tmp_path / "whole.npy").read_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / "cut.npy").write_bytes(whole[:length])
        result = sceneblob("convert", "--table", "t=cut.npy", "-o", "t", cwd=tmp_path, status=1)
        assert "cut.npy" in result.stderr


def test_dump_shows_rows_by_field_name(convert, sceneblob, tmp_path):
    row = (b"van", -3, 2**64 - 1, np.nan, [(1.5, True)] * 2)
    dtype = [("model", "S7"), ("gear", "i2"), ("id", "u8"), ("fuel", "f4"),
             ("wheels", [("radius", "f2"), ("worn", "?")], 2)]
    convert({"cars": np.array([row], dtype)})
    result = sceneblob("dump", "t.sblob", "--table", "cars", "--json", cwd=tmp_path)
    expected = {"model": "van", "gear": -3, "id": str(2**64 - 1), "fuel": "nan",
                "wheels": [{"radius": 1.5, "worn": True}] * 2}
    assert json.dumps(expected) in json.dumps(json.loads(result.stdout))


def compile_header(sceneblob, folder):
    """The header's own assertions hold its layout against each compiler's."""
    sceneblob("header", "t.sblob", "-o", "t.h", cwd=folder)
    flags = ["-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/kernels", f"-I{ROOT}/libfmt/include"]
    (folder / "alone.c").write_text('#include "t.h"\n')
    (folder / "both.c").write_text("".join(
        f"#include <{name}.h>\n" for name in ("errno", "math", "stdio", "sceneblob/tables"))
        + '#include "t.h"\n#include "t.h"\n')
    for source in ("alone.c", "both.c"):
        run(os.environ.get("CC", "cc"), *flags, "-Wpedantic", source, cwd=folder)
    if shutil.which("clang"):
        run("clang", "-xc++", *flags, "both.c", cwd=folder)
        for features in ([], ["-DSCB_FEATURES=0"], ["-DSCB_FEATURES=8"]):
            run("clang", "-xcl", "-cl-std=CL1.2", *flags, *features, "alone.c", cwd=folder)
    return (folder / "t.h").read_text(encoding="ascii")


def test_header_compiles_for_any_schema(convert, sceneblob, tmp_path):
    rng = np.random.default_rng(2)
    convert({f"r{i}": random_array(rng, random_dtype(rng), 1) for i in range(30)})
    assert "r29_get" in compile_header(sceneblob, tmp_path)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_odd_names_stay_text(convert, exported, sceneblob, tmp_path):
    names = ["int", "global", "float4", "class", "NAN", "M_PI", "size_t", "errno", "a b", "a-b",
             "a_b_2", "2d", "_", "*/ oops /*", 'x"\\', "it's", "\n#error", "größe", "材料", "x" * 300,
             "x" * 301, "scb_padding_1", "SCB_NONE", "cl_khr_fp64"]
    array = random_array(np.random.default_rng(3), [(n, [(n, "u1")]) for n in names], 2)
    convert({name: array for name in names})
    assert "a_b_2_2;" in compile_header(sceneblob, tmp_path)
    assert_same(exported("*/ oops /*"), array)
