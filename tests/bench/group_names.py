"""Finding the files that a scene names."""

from PIL import Image

from harness import Row

NAME_COUNT = 10000


def rows(bench):
    folder = bench.work / "names"
    folder.mkdir(exist_ok=True)
    for i in range(NAME_COUNT):
        Image.new("RGB", (1, 1), i).save(folder / f"Map{i}.png")
    uses = "".join(f"usemtl m{i}\nf 1 2 3\n" for i in range(NAME_COUNT))
    (folder / "a.obj").write_text(f"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{uses}")
    for case, name in (("right", "Map{}.png"), ("wrong", "MAP{}.PNG")):
        (folder / "a.mtl").write_text(
            "".join(f"newmtl m{i}\nmap_Kd {name.format(i)}\n" for i in range(NAME_COUNT)))
        seconds = bench.wall_seconds(bench.command, "convert", folder / "a.obj", "--strict",
                                     "-o", folder / "a.sblob")
        yield Row(f"convert with {NAME_COUNT:,} names in the {case} case", seconds, "s", at_most=1,
                  note="none is missing")
