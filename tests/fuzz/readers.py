"""Runs fuzz_readers and fuzz_images on seeds made from the project's own cases.

  make fuzzers
  python3 tests/fuzz/readers.py build/sanitize obj ply -max_total_time=900

Options that start with a dash go to libFuzzer. With no format named, it takes them all in turn.
"""

import io
import os
import subprocess
import sys
from pathlib import Path

from PIL import Image

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS / "support"))

import fbx_files  # noqa: E402
import image_samples  # noqa: E402
import reader_samples as samples  # noqa: E402

FORMATS = ["obj", "mtl", "ply", "stl", "off", "xyz", "dxf", "fbx", "gltf", "glb", "pbrt", "images"]
SCENE_SUFFIXES = [".obj", ".gltf", ".glb", ".gz", ".tsv"]


def bundle(main, named):
    """The layout that fuzz_readers.c describes."""
    return main + b"".join(b"\n#FILE %s\n%s" % (name.encode(), data)
                           for name, data in named.items())


def neighbours(path):
    """The files in and below its folder that a scene file seems to name."""
    text = path.read_bytes()
    files = {str(other.relative_to(path.parent)): other for other in path.parent.rglob("*.*")
             if other.suffix not in SCENE_SUFFIXES}
    return {name: files[name].read_bytes() for name in sorted(files) if name.encode() in text}


def made_seeds(kind):
    picture = io.BytesIO()
    Image.new("RGBA", (2, 2), (10, 20, 30, 0)).save(picture, "PNG")
    library = {"fuzz.mtl" if kind == "mtl" else "sample.mtl": samples.MTL.encode(),
               "mask.png": picture.getvalue()}
    corners = [[[0, 0, 0], [1, 0, 0], [0, 1.5, 0]], [[0, 1.5, 0], [1, 0, 0], [4500000.202, 1, 1]]]
    star = b"".join(b"v %d %d 0\n" % (i % 7 * (i % 2 + 1), i * i % 11) for i in range(24))
    return {
        "obj": [bundle(samples.OBJ.encode() + b"#" * 200, library),
                star + b"f " + b" ".join(b"%d" % (i + 1) for i in range(24)) + b"\n#MRGB ff102030"],
        "mtl": [bundle(b"", library)],
        "ply": [make(encoding) + b" " * 150 for encoding in samples.PLY_ORDERS
                for make in (samples.rich_ply, samples.painted_ply, samples.strips_ply)],
        "off": [samples.OFF.encode() + b"#" * 150, b"STC4OFF 1 1\n1 2 3 4 1 1 1 1 0 0\n3 0 0 0\n"],
        "xyz": [b"//X Y Z r g b a\n1 2 3 4 5 600 7\n",
                b"x,y,z\n1,2,3,0,0,1,255,9,9\n4,5,6,1,0,0,1,2,3\n", b"2\n1,5 2 3 7\n0 0 1e6 8\n"],
        "dxf": [samples.dxf(samples.DRAWING, code_bytes) for code_bytes in (0, 1, 2)],
        "fbx": [fbx_files.sample(form, picture.getvalue()) for form in fbx_files.FORMS],
        "stl": [samples.ascii_stl(corners), samples.binary_stl(corners, 1, b"COLOR=abcd")],
    }.get(kind, [])


def seeds(kind):
    if kind == "images":
        yield from image_samples.fuzz_seeds()
    yield from made_seeds(kind)
    for path in sorted((TESTS / "cases").rglob("*")) + sorted((TESTS / "fuzz/seeds").glob("*")):
        if path.suffix.lower() == f".{kind}":
            data = path.read_bytes()
            yield (bundle(b"", {"fuzz.mtl": data}) if kind == "mtl"
                   else bundle(data, neighbours(path)))


def fuzz(build, kind, options):
    work = build / "fuzz" / kind
    corpus = work / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(kind)):
        (corpus / f"seed-{number}").write_bytes(seed)
    program = "fuzz_images" if kind == "images" else "fuzz_readers"
    command = [build / "tests/fuzz" / program, corpus, f"-artifact_prefix={work}/",
               "-max_len=8192", "-timeout=60", "-print_final_stats=1", *options]
    print(f"fuzzing {kind}", flush=True)
    return subprocess.run(command, env={**os.environ, "SCB_FUZZ_FORMAT": kind}).returncode


if __name__ == "__main__":
    options = [word for word in sys.argv[2:] if word.startswith("-")]
    kinds = [word for word in sys.argv[2:] if word not in options] or FORMATS
    sys.exit(any(fuzz(Path(sys.argv[1]), kind, options) for kind in kinds))
