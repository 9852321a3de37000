"""Tiles in text that share border vertices stay closed, however many digits their others have."""

import numpy as np
import pytest
import sceneblob as sb

WRITERS = {
    "obj": lambda rows: "".join(f"v {row}\n" for row in rows) + "f 1 2 3\nf 1 3 4\n",
    "off": lambda rows: "OFF\n4 1 0\n" + "\n".join(rows) + "\n4 0 1 2 3\n",
    "ply": lambda rows: "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\n"
    "property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n"
    "end_header\n" + "\n".join(rows) + "\n4 0 1 2 3\n",
    "stl": lambda rows: "solid a\n" + "".join(
        "facet normal 0 0 1\nouter loop\n" + "".join(f"vertex {rows[i]}\n" for i in corners)
        + "endloop\nendfacet\n" for corners in ((0, 1, 2), (0, 2, 3))) + "endsolid a\n",
}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("border", [10000.1, 7000.3])
def test_a_tile_of_short_numbers_meets_one_of_long_numbers(tmp_path, extension, border):
    paths = [tmp_path / f"{name}.{extension}" for name in ("west", "east")]
    for path, (low, high) in zip(paths, ((6000, border), (border, 11000.12345678))):
        rows = [f"{low} 0 0", f"{high} 0 0", f"{high} 9 0", f"{low} 9 0"]
        path.write_text(WRITERS[extension](rows))
    origins = np.column_stack([border + np.linspace(-1e-3, 1e-3, 200), [4] * 200, [1] * 200])
    assert sb.load(paths).occluded(origins, [0, 0, -1]).all()
