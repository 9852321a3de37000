"""Writes the demo scene as glTF: a knot and some marbles on a field of hexagonal columns."""

import base64
import cmath
import json
import math
import random
import struct
import sys
from typing import Any, Callable, Sequence

Vector = Sequence[float]
gltf: dict[str, Any] = {"asset": {"version": "2.0"}, "scene": 0}


def add(kind: str, item: dict[str, Any]) -> int:
    gltf.setdefault(kind, []).append(item)
    return len(gltf[kind]) - 1


def accessor(rows: Sequence[Vector], is_index: bool = False) -> int:
    values = [value for row in rows for value in row]
    data = struct.pack(f"<{len(values)}{'I' if is_index else 'f'}", *values)
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    buffer = add("buffers", {"byteLength": len(data), "uri": uri})
    item: dict[str, Any] = {
        "bufferView": add("bufferViews", {"buffer": buffer, "byteLength": len(data)}),
        "componentType": 5125, "type": "SCALAR", "count": len(values)}
    if not is_index:
        axes = list(zip(*struct.iter_unpack("<3f", data)))
        item.update(componentType=5126, type="VEC3", count=len(rows),
                    min=list(map(min, axes)), max=list(map(max, axes)))
    return add("accessors", item)


def unit(v: Vector) -> Vector:
    return [x / math.hypot(*v) for x in v]


def cross(a: Vector, b: Vector) -> Vector:
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def grid(point: Callable[[float, float], tuple[Vector, Vector]], across: int, down: int,
         is_smooth: bool = True) -> dict[str, Any]:
    """A surface whose position and normal are point(u, v), with u and v from 0 to 1."""
    vertices = [point(i / across, j / down) for j in range(down + 1) for i in range(across + 1)]
    attributes = {"POSITION": accessor([vertex[0] for vertex in vertices])}
    if is_smooth:
        attributes["NORMAL"] = accessor([vertex[1] for vertex in vertices])
    corners = [j * (across + 1) + i for j in range(down) for i in range(across)]
    quads = [(k, k + 1, k + across + 2, k, k + across + 2, k + across + 1) for k in corners]
    return {"attributes": attributes, "indices": accessor(quads, is_index=True)}


def sphere(u: float, v: float) -> tuple[Vector, Vector]:
    ring = cmath.rect(math.sin(math.pi * v), math.tau * u)
    position = (ring.real, math.cos(math.pi * v), ring.imag)
    return position, position


def column(u: float, v: float) -> tuple[Vector, Vector]:
    radius, height = [(0, 0), (0.88, 0), (0.96, -0.08), (0.96, -6)][round(3 * v)]
    ring = cmath.rect(radius, math.tau * u)
    return (ring.real, height, ring.imag), ()


def knot(u: float, v: float) -> tuple[Vector, Vector]:
    def curve(t: float) -> Vector:
        ring = cmath.rect(1 + 0.42 * math.cos(5 * t), 2 * t)
        return ring.imag, ring.real, 0.42 * math.sin(5 * t)

    centre = curve(math.tau * u)
    along = unit([b - a for a, b in zip(centre, curve(math.tau * u + 1e-4))])
    side = unit(cross(along, (0, 0, 1)))
    turn = cmath.rect(1, -math.tau * v)
    normal = [turn.real * a + turn.imag * b for a, b in zip(side, cross(along, side))]
    return [c + 0.24 * n for c, n in zip(centre, normal)], normal


def mesh(name: str, shape: dict[str, Any], colour: Vector, metallic: float, roughness: float,
         **more: Any) -> int:
    factors = {"baseColorFactor": [*colour, 1], "metallicFactor": metallic,
               "roughnessFactor": roughness}
    material = add("materials", {"name": name, "pbrMetallicRoughness": factors, **more})
    return add("meshes", {"name": name, "primitives": [{**shape, "material": material}]})


def place(name: str, mesh_index: int, position: Vector, size: float) -> int:
    return add("nodes", {"name": name, "mesh": mesh_index, "translation": position,
                         "scale": [size] * 3})


def ground_height(x: float, z: float) -> float:
    """A level clearing, in a bowl with ripples."""
    beyond = max(math.hypot(x, z - 1.5) - 4.2, 0)
    return 2.6 * math.tanh(beyond / 8) * (1 + 0.3 * math.sin(0.9 * x + 1) * math.cos(0.7 * z))


def columns() -> int:
    shape = grid(column, 6, 3, is_smooth=False)
    shades = [(0.78, 0.76, 0.72), (0.45, 0.62, 0.62), (0.16, 0.42, 0.48), (0.05, 0.24, 0.36),
              (0.02, 0.1, 0.22)]
    stones = [mesh(f"stone {i}", shape, shade, 0, 0.35) for i, shade in enumerate(shades)]
    ember = mesh("ember", shape, (0.9, 0.25, 0.03), 0, 0.4, emissiveFactor=[1, 0.3, 0.03])
    chance = random.Random(1).random
    children = []
    for i in range(-48, 49):
        for j in range(-60, 22):
            x, z = 0.375 * i, 0.433 * (j + i % 2 / 2)
            height = ground_height(x, z)
            shade = min(int(3 * math.sqrt(height) + 1.1 * chance()), len(stones) - 1)
            kind = ember if height > 0.2 and chance() < 0.025 else stones[shade]
            height += (0.03 + 0.3 * min(height, 1)) * chance()
            children.append(place(f"column {i} {j}", kind, (x, height, z), 0.25))
    return add("nodes", {"name": "columns", "children": children})


def main(path: str) -> None:
    ball = grid(sphere, 64, 32)
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1},
             "KHR_materials_volume": {"thicknessFactor": 2}}
    marbles = [("glass", mesh("glass", ball, (1, 1, 1), 0, 0, extensions=glass), -2.5, 1.5, 0.85),
               ("steel", mesh("steel", ball, (0.9, 0.9, 0.92), 1, 0.04), 2.6, 0.9, 0.8),
               ("red", mesh("lacquer", ball, (0.7, 0.02, 0.015), 0, 0.08), 1.45, 2.5, 0.42)]
    gold = mesh("gold", grid(knot, 400, 24), (1, 0.68, 0.24), 1, 0.2)
    camera = add("cameras", {"type": "perspective",
                             "perspective": {"yfov": 0.5, "aspectRatio": 2, "znear": 0.1}})
    nodes = [columns(), place("knot", gold, (0, 1.56, 0), 1.1),
             *(place(name, kind, (x, size + 0.03, z), size) for name, kind, x, z, size in marbles),
             add("nodes", {"name": "camera", "camera": camera, "translation": [0, 4.1, 9.6],
                           "rotation": [-math.sin(0.14), 0, 0, math.cos(0.14)]})]
    add("scenes", {"name": "demo", "nodes": nodes})
    gltf["extensionsUsed"] = list(glass)
    with open(path, "w", encoding="utf-8") as file:
        json.dump(gltf, file)


if __name__ == "__main__":
    main(sys.argv[1])
