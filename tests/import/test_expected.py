"""Every file of tests/cases and of the shared corpus converts to its recorded answer."""

import csv
import json

import numpy as np
import pytest

from conftest import ROOT, SHARED
from gltf_files import Stored

CASES = ROOT / "tests/cases"
CORPUS = SHARED / "corpus"

# What the message must say, beside the file's name.
CAUSES = {
    "bad-face.obj": ["line 15", "index 99", "out of range"],
    "cut-short.ply": ["truncated", "face"],
    "huge.ply": ["vertex count 2000000000"],
    "itself.pbrt": ["includes itself"],
    "lost-buffer.gltf": ["not-here.bin", "missing"],
    "needs-more.gltf": ["EXAMPLE_packed_geometry", "support"],
    "two-nodes.gltf": ["cycle"],
    "windows-path.pbrt": ["line 5", "escape"],
}


def rows_of(folder):
    if not folder.is_dir():
        return []
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        return [pytest.param(folder / row["path"], row, id=f"{folder.name}/{row['path']}")
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


def total_area(stored):
    area = 0
    for placement in stored.placements():
        corners = stored.corners(placement["mesh"]) @ placement["world"][:3, :3].T
        sides = corners[:, 1:] - corners[:, :1]
        area += np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2
    return area


@pytest.mark.parametrize("path, row", rows_of(CASES) + rows_of(CORPUS))
def test_row(sceneblob, tmp_path, path, row):
    output = tmp_path / "out.sblob"
    result = sceneblob("convert", path, "-o", output, "--max-texture-size", 64, status=None)
    if result.returncode == 1 and "install" in result.stderr:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    sceneblob("validate", output)
    summary = json.loads(sceneblob("dump", output, "--json").stdout)
    round_count = summary.get("spheres", 0) + summary.get("segments", 0)
    assert round_count > 0 if row["triangles"] == "-" else (
        summary["triangles"] == int(row["triangles"]))
    if summary["triangles"] + round_count == 0:
        assert summary["bounds"] is None
    elif row["min_x"] != "-":
        expected = np.float64([[row[f"{end}_{axis}"] for axis in "xyz"] for end in ("min", "max")])
        tolerance = 1e-5 * np.ptp(expected, axis=0).max()
        np.testing.assert_allclose([summary["bounds"]["min"], summary["bounds"]["max"]], expected,
                                   rtol=0, atol=tolerance)
    if "area" in row:
        assert total_area(Stored(output)) == pytest.approx(float(row["area"]), rel=1e-5)


@pytest.mark.parametrize("path, row", rows_of(CASES / "broken"))
def test_broken(sceneblob, tmp_path, path, row):
    output = tmp_path / "out.sblob"
    output.write_bytes(b"earlier")
    result = sceneblob("convert", path, "-o", output, status=1)
    for words in [path.name, *CAUSES[path.name]]:
        assert words in result.stderr, row["cause"]
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == [output] and output.read_bytes() == b"earlier"
