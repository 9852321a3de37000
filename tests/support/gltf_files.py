"""Writes small glTF files, and reads back what the converter stored."""

import base64
import io
import json
import shutil
import struct

import numpy as np
import pytest
from PIL import Image

from conftest import COMMAND, ROOT, run
from device_scene import FLOAT, NONE, OF_LIST, UINT, call, library
import sceneblob

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125,
              "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


def encode(texels, kind="PNG", **options):
    file = io.BytesIO()
    image = texels if isinstance(texels, Image.Image) else Image.fromarray(texels)
    image.save(file, kind, **options)
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf(dict):
    """The JSON, with one buffer. Each method adds an element and gives its index."""

    def __init__(self, **members):
        super().__init__(asset={"version": "2.0"}, **members)
        self.binary = b""

    def add(self, array, **element):
        self.setdefault(array, []).append(element)
        return len(self[array]) - 1

    def view(self, data, **members):
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.binary),
                         byteLength=len(data), **members)
        self.binary += data + b"\0" * (-len(data) % 4)
        return index

    def accessor(self, values, stride=0, **members):
        rows = np.ascontiguousarray(values).reshape(len(values), -1)
        data = b"".join(row.tobytes().ljust(stride, b"\xee") for row in rows)
        view = self.view(data, **({"byteStride": stride} if stride else {}))
        return self.add("accessors", bufferView=view, componentType=COMPONENTS[rows.dtype.name],
                        count=len(rows), type=TYPES[rows.shape[1]], **members)

    def accessors(self, arrays):
        return {name: a if isinstance(a, int) else self.accessor(a) for name, a in arrays.items()}

    def primitive(self, **members):
        """Gives the object. Upper-case members are attributes; arrays become accessors."""
        names = [name for name in members if name.upper() == name]
        attributes = {"POSITION": TRIANGLE, **{name: members.pop(name) for name in names}}
        members |= self.accessors({"indices": members["indices"]} if "indices" in members else {})
        return {"attributes": self.accessors(attributes), **members}

    def mesh(self, **members):
        return self.add("meshes", primitives=[self.primitive(**members)])

    def copies(self, **arrays):
        """A node's extensions."""
        return {"EXT_mesh_gpu_instancing": {"attributes": self.accessors(arrays)}}

    def texture(self, data, **members):
        image = self.add("images", bufferView=self.view(data), mimeType="image/png")
        return self.add("textures", source=image, **members)

    def save(self, path):
        document = dict(self)
        if self.binary:
            uri = {} if path.suffix == ".glb" else {"uri": data_uri(self.binary)}
            document.setdefault("buffers", [{"byteLength": len(self.binary), **uri}])
        text = json.dumps(document).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            text = (struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.binary),
                                len(text), b"JSON") + text +
                    struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary)
        path.write_bytes(text)
        return path


def glb_json(path):
    data = path.read_bytes()
    return json.loads(data[20:20 + struct.unpack_from("<I", data, 12)[0]])


TABLES = ("scenes lists instances transforms meshes groups strings positions triangles faces "
          "normals tangents uvs colours materials textures images texels cameras lights").split()


class Stored:
    """A copy of a .sblob's tables, each an attribute."""

    def __init__(self, path, messages=""):
        self.path, self.messages = path, messages
        scene = sceneblob.load(path)
        for name in TABLES:
            setattr(self, name, scene.records(name).copy())
        self.transforms = self.transforms.view(FLOAT).reshape(-1, 3, 4)
        self.groups = self.groups.view(UINT).reshape(-1, 2)
        self.default = scene.index
        self.strings = self.strings.tobytes()

    def name(self, row):
        return self.strings[row["name"]:self.strings.index(0, row["name"])].decode()

    def array(self, mesh, name):
        """One of a mesh's arrays, or None."""
        row = self.meshes[mesh]
        count = row[{"triangles": "triangle_count", "groups": "group_count"}.get(name,
                                                                                 "vertex_count")]
        table, first = (("uvs", row["first_uv"][int(name[2])]) if name.startswith("uv") else
                        (name,
                         row["first_vertex" if name == "positions" else f"first_{name[:-1]}"]))
        return None if first == NONE else getattr(self, table)[first:first + count]

    def corners(self, mesh, name="positions"):
        return self.array(mesh, name)[self.array(mesh, "triangles")]

    def image(self, index, level=0):
        """One level, as rows of RGBA."""
        row = self.images[index]
        kind, width, height, at = (int(row[key]) for key in ("format", "width", "height",
                                                             "first_word"))
        for _ in range(level):
            at += library.scb_level_bytes(kind, width, height) // 4
            width, height = max(width // 2, 1), max(height // 2, 1)
        rgba = np.zeros((height, width, 4), FLOAT if library.scb_plain_format(kind) == 2 else "u1")
        call("scb_decode_texels", kind, width, height, self.texels[at:], rgba, 1)
        return rgba

    def map(self, material, slot):
        texture = self.materials[material]["textures"][slot]
        return None if texture == NONE else self.image(self.textures[texture]["image"])

    def placements(self, scene=None):
        """For each, a dict of what its path adds up to."""
        root = self.scenes[self.default if scene is None else scene]["list"]
        world = np.eye(4)
        world[:3, 3] = self.lists[root]["origin"]
        return list(self.below(root, dict(world=world, names=(), mask=NONE, user_id=NONE,
                                          material=NONE, movable=False)))

    def below(self, in_list, outer):
        first = self.lists[in_list]["first_instance"]
        for i in range(first, first + self.lists[in_list]["instance_count"]):
            row = self.instances[i]
            inner = dict(
                mesh=row["target"], mask=outer["mask"] & row["mask"],
                world=outer["world"] @ np.vstack([self.transforms[i], [0, 0, 0, 1]]),
                names=outer["names"] + ((self.name(row),) if row["name"] else ()),
                user_id=outer["user_id"] if row["user_id"] == NONE else row["user_id"],
                material=row["material"] if outer["material"] == NONE else outer["material"],
                movable=outer["movable"] or bool(row["flags"] & 2))
            if row["flags"] & OF_LIST:
                yield from self.below(row["target"], inner)
            elif row["target"] != NONE:
                yield inner

    def world_corners(self, placement):
        world = placement["world"]
        return self.corners(placement["mesh"]) @ world[:3, :3].T + world[:3, 3]

    def triangle_materials(self, placement):
        count = self.meshes[placement["mesh"]]["triangle_count"]
        materials = np.full(count, placement["material"], UINT)
        if placement["material"] == NONE:
            for first, material in self.array(placement["mesh"], "groups"):
                materials[first:] = material
        return materials


def convert(source, output, *options):
    result = run(COMMAND, "convert", source, "-o", output, "--quality", "fast", *options)
    return Stored(output, result.stderr)


def validate(*paths):
    probe = ("node", "-e", "require('gltf-validator')")
    if not shutil.which("node") or run(*probe, status=None).returncode:
        pytest.skip("needs node, and NODE_PATH leading to the npm package gltf-validator")
    run("node", ROOT / "tests/support/validate_gltf.js", *paths)


def load_images(tmp_path, files, *options, as_normals=False):
    """A material for each file; None stands for one that does not exist."""
    gltf = Gltf()
    for index, data in enumerate(files):
        if data is not None:
            (tmp_path / f"{index}.image").write_bytes(data)
        texture = gltf.add("textures", source=gltf.add("images", uri=f"{index}.image"))
        colour = dict(baseColorFactor=[0.5, 1, 1, 1], baseColorTexture={"index": texture})
        gltf.add("materials", **(dict(normalTexture={"index": texture}) if as_normals else
                                 dict(pbrMetallicRoughness=colour)))
    return convert(gltf.save(tmp_path / "images.gltf"), tmp_path / "images.sblob", *options)
