"""Small OBJ, MTL, PLY and STL files that use every feature. The tests check what they convert to,
and the fuzzer starts from them."""

import struct

import numpy as np

OBJ = """\
mtllib sample.mtl
v 0 0 0 1 0.5 0
v 1 0 0 0 0 1 0.25
v 1 1 0
v 0 1 0 1.0
v 0.5 2.5e-01 -1.25
vt 0 0
vt 1 0.25
vt 0.5
vn 0 0 1
vn 0 1 0
o car
g body
usemtl paint
f 1/1/1 2/2/1 3/3/1 4/1/1
g wheel
usemtl glass
s 1
f -5//2 -4//2 -1//2 # a comment
g body
f 3/1/2 2/2/1 \\
  5
o sign
usemtl undefined
f 5/2 4/1 1/3
l 1 2
p 1 2 3
"""

MTL = """\
newmtl paint
Kd 0.2 0.4 0.8 # blue
Ks 0.5
Ns 30
Ni 1.25
d 0.5
Tr 0.9
map_Kd -o 0.25 0.5 0 -s 2 4 -clamp on my tiles.png
map_d -imfchan g mask.png
bump normal.png -bm 0.5
newmtl glass
illum 7
Tf 0.1 0.2 0.2
Ni 1.33
newmtl lamp
Ke 10 5 0
Pr 0.25
Pm 0.75
Tr 0.25
newmtl mirror
Kd 0.01 0.01 0.01
Ks 0.9 0.8 0.7
illum 5
map_Ks unused.png
"""

PLY_TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
             "int64": "q", "float": "f", "double": "d"}
PLY_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}


def ply(encoding, comments=(), **elements):
    """Each element is (properties, rows); properties are as in the header, parted by commas."""
    order = PLY_ORDERS[encoding]
    header = ["ply", f"format {encoding} 1.0", *(f"comment {text}" for text in comments)]
    body = []
    for name, (properties, rows) in elements.items():
        header.append(f"element {name} {len(rows)}")
        header += [f"property {text}" for text in properties.split(", ")]
        kinds = [text.split() for text in properties.split(", ")]
        for row in rows:
            codes, values = "", []
            for kind, value in zip(kinds, row):
                if kind[0] == "list":
                    codes += PLY_TYPES[kind[1]] + PLY_TYPES[kind[2]] * len(value)
                    values += [len(value), *value]
                else:
                    codes += PLY_TYPES[kind[0]]
                    values.append(value)
            body.append(struct.pack(order + codes, *values) if order
                        else (" ".join(map(str, values)) + "\n").encode())
    return ("\n".join(header) + "\nend_header\n").encode() + b"".join(body)


def rich_ply(encoding):
    return ply(
        encoding, ["TextureFile first.png", "TextureFile second.png"],
        vertex=("float x, float y, float z, short nx, float ny, double nz, uchar red, "
                "uchar green, uchar blue, float confidence, list uchar ushort views",
                [(0, 0, 0, 0, 0, 1, 255, 0, 128, 0.5, [1, 2]),
                 (1, 0, 0, 0, 1, 0, 0, 255, 0, 1.5, []),
                 (1, 1, 0, -1, 0, 0, 0, 0, 255, 2.5, [3]),
                 (0, 1, 0.5, 0, 0, 1, 0, 0, 0, 3.5, [4])]),
        face=("char label, list uchar uint vertex_indices, list int float texcoord, int texnumber",
              [(-7, [0, 1, 2, 3], [0, 0, 1, 0, 1, 1, 0, 1], 1), (8, [0, 1], [], 0),
               (9, [2, 1, 0], [1, 1, 0.5, 0.25, 0, 0], 0)]),
        edge=("int from, int64 to", [(0, 1 << 40)]))


SQUARE = ("float x, float y, float z", [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])


def painted_ply(encoding):
    return ply(encoding, vertex=SQUARE,
               face=("list uchar int vertex_indices, float red, float green, float blue",
                     [([0, 1, 2], 1, 0, 0), ([2, 1, 3], 0, 0.5, 1)]))


def strips_ply(encoding):
    return ply(encoding, vertex=SQUARE,
               tristrips=("list int int vertex_indices", [([0, 1, 2, 3, -1, 3, 2, 0],)]))


def binary_stl(corners, attributes=0, header=b""):
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)),
                                     ("attribute", "<u2")])
    facets["corners"], facets["attribute"] = corners, attributes
    return header.ljust(80) + struct.pack("<I", len(facets)) + facets.tobytes()


def ascii_stl(corners, name="part", number="%.8e"):
    facet = ("facet normal 0 0 1\n outer loop\n" + f"  vertex {number} {number} {number}\n" * 3 +
             " endloop\nendfacet\n")
    values = np.ravel(corners).tolist()
    return (f"solid {name}\n" + facet * len(corners) % tuple(values) +
            f"endsolid {name}\n").encode()


OFF = """OFF
# a square and a triangle
5 2 0
0 0 0
2 0 0
2 1 0

0 1 0 # a corner
0.5 0.25 -1.25
4 0 1 2 3 255 0 0
# faces
3 0 1 4
"""


def dxf(records, code_bytes=0):
    """A record is a type, then codes and values in turn. With `code_bytes`, the file is binary."""
    parts = [b"AutoCAD Binary DXF\r\n\x1a\0"] if code_bytes else []
    for record in [*records, ("EOF",)]:
        for code, value in zip((0, *record[1::2]), record[::2]):
            if not code_bytes:
                parts.append(f"{code:3}\n{value}\n".encode())
                continue
            parts.append(b"\xff" + struct.pack("<H", code) if code_bytes == 1 and code > 254
                         else code.to_bytes(code_bytes, "little"))
            layout = "<h" if 60 <= code < 80 else "<i" if 90 <= code < 100 or code > 400 else "<d"
            parts.append(value.encode() + b"\0" if isinstance(value, str)
                         else struct.pack(layout, value))
    return b"".join(parts)


def dxf_points(*points):
    return tuple(item for i, point in enumerate(points) for axis, value in enumerate(point)
                 for item in (10 * (axis + 1) + i, value))


def dxf_section(name, *records):
    return [("SECTION", 2, name), *records, ("ENDSEC",)]


DXF_FACE = dxf_points((1, 0, 0), (3, 0, 0), (1, 1, 0), (1, 1, 0))
DXF_SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
DRAWING = [
    ("SECTION", 2, "HEADER", 9, "$ATTMODE", 70, 1, 9, "$INSUNITS", 70, 4, 9, "$DIMBLK", 1, ""),
    ("ENDSEC",),
    *dxf_section("TABLES", ("LAYER", 2, "Walls", 62, 5), ("LAYER", 2, "off", 62, -3),
                 ("LAYER", 2, "frozen", 70, 1, 62, 2)),
    *dxf_section("BLOCKS", ("BLOCK", 2, "P", 10, 1), ("3DFACE", 8, "0", *DXF_FACE),
                 ("3DFACE", 8, "0", 62, 0, *DXF_FACE), ("3DFACE", 8, "walls", 62, 31, *DXF_FACE),
                 ("ENDBLK",)),
    *dxf_section(
        "ENTITIES", ("INSERT", 8, "WALLS", 2, "p", 62, 1), ("INSERT", 8, "off", 2, "P"),
        ("INSERT", 8, "frozen", 2, "P", 420, 0x336699), ("LINE",), ("3DFACE", 67, 1, *DXF_FACE),
        ("SOLID", 8, "solid", 60, 1, *dxf_points(*DXF_SQUARE), 230, -1),
        ("POLYLINE", 8, "grid", 70, 16, 71, 2, 72, 2),
        *[("VERTEX", 70, 64, *dxf_points(point)) for point in DXF_SQUARE], ("SEQEND",),
        ("POLYLINE", 8, "polyface", 70, 64), ("VERTEX", 70, 128, 71, 1, 72, -2, 73, 3, 62, 3),
        *[("VERTEX", 70, 192, *dxf_points(point)) for point in DXF_SQUARE], ("SEQEND",),
        ("MESH", 8, "mesh", 91, 0, 92, 4, *sum(map(dxf_points, DXF_SQUARE), ()), 93, 4,
         90, 3, 90, 1, 90, 3, 90, 2, 94, 1, 90, 0, 90, 1, 95, 0, 90, 0))]
