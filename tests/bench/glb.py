"""Reads back the workloads' GLB files, which hold only untransformed, tightly packed meshes."""

import json
import struct

import numpy as np


def read_meshes(path):
    """Gives (points, faces) for each mesh."""
    data = np.memmap(path, np.uint8, "r")
    (json_bytes,) = struct.unpack_from("<I", data, 12)
    document = json.loads(bytes(data[20:20 + json_bytes]))

    def read(accessor, dtype):
        view = document["bufferViews"][document["accessors"][accessor]["bufferView"]]
        start = 28 + json_bytes + view["byteOffset"]
        return np.frombuffer(data, dtype, view["byteLength"] // 4, start).reshape(-1, 3)

    primitives = [mesh["primitives"][0] for mesh in document["meshes"]]
    return [(read(primitive["attributes"]["POSITION"], "<f4"), read(primitive["indices"], "<u4"))
            for primitive in primitives]


def join_meshes(meshes):
    starts = np.cumsum([0] + [len(points) for points, _ in meshes])
    return (np.vstack([points for points, _ in meshes]),
            np.vstack([faces + start for (_, faces), start in zip(meshes, starts)]))
