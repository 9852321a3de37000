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
