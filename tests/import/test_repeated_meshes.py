"""glTF meshes that differ only in their materials, as our own exports have them."""

import json

import numpy as np

from gltf_files import convert
from reader_checks import random_mesh, write


def test_one_large_mesh_in_many_colours(tmp_path):
    points, triangles = random_mesh(50000, 100000)
    data = points.tobytes() + np.uint32(triangles).tobytes()
    write(tmp_path / "a.bin", data)
    indices = {"bufferView": 0, "byteOffset": points.nbytes, "componentType": 5125,
               "count": triangles.size, "type": "SCALAR"}
    document = {
        "asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}], "materials": [{}] * 500,
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": len(points),
                       "type": "VEC3"}] + [indices] * 500,
        "meshes": [{"name": f"m{i}", "primitives": [
            {"attributes": {"POSITION": 0}, "indices": 1 + i, "material": i}]} for i in range(500)],
        "nodes": [{"mesh": i} for i in range(500)]}
    source = write(tmp_path / "a.gltf", json.dumps(document))
    stored = convert(source, tmp_path / "a.sblob", "--quality", "fast")
    assert len(stored.triangles) == len(triangles) and stored.name(stored.meshes[499]) == "m499"
    assert all(stored.array(i, "groups").tolist() == [[0, i]] for i in range(500))
    assert np.array_equal(stored.corners(499), points[triangles])
