"""Writes FBX files, in both versions and both forms, from one description."""

import base64
import struct
import zlib

import numpy as np

TICKS = 46186158000
# Version, and the byte order of a binary file.
FORMS = [(7400, None), (7400, "<"), (7700, "<"), (7500, ">"), (6100, None), (6100, "<")]
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


class Name(tuple):
    """A class and a name."""


class Id(int):
    """Always 64 bits."""


class Letter(str):
    """Written bare."""


def record(name, *values, children=()):
    return name, values, list(children)


def text_value(value):
    if isinstance(value, Name):
        value = "::".join(value)
    elif isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    quoted = isinstance(value, str) and not isinstance(value, Letter)
    return '"%s"' % value.replace('"', "&quot;") if quoted else str(value)


def as_text(records, version):
    lines = []
    for name, values, children in records:
        if values and isinstance(values[0], np.ndarray):
            array = values[0].view("i4") if name == "KeyAttrDataFloat" else values[0]
            numbers = ",".join(map(repr, array.ravel().tolist()))
            lines.append(f"{name}: *{array.size} {{\n a: {numbers}\n}}" if version >= 7000
                         else f"{name}: {numbers}")
        else:
            body = f" {{\n{as_text(children, version)}}}" if children else ""
            lines.append(f"{name}: {', '.join(map(text_value, values))}{body}")
    return "".join(line + "\n" for line in lines)


def binary_value(value, order):
    if isinstance(value, np.ndarray):
        data = value.astype(value.dtype.newbyteorder(order)).tobytes()
        stored = zlib.compress(data, 1) if len(data) > 64 else data
        code = {"float64": b"d", "float32": b"f", "int32": b"i", "int64": b"l"}[value.dtype.name]
        return code + struct.pack(order + "3I", value.size, len(data) > 64, len(stored)) + stored
    if isinstance(value, Letter):
        return b"C" + value.encode()
    if isinstance(value, (int, float)):
        is_wide = isinstance(value, Id) or abs(value) >= 2**31
        code = "D" if isinstance(value, float) else "L" if is_wide else "I"
        return code.encode() + struct.pack(order + {"D": "d", "L": "q", "I": "i"}[code], value)
    value = "\0\1".join(value[::-1]) if isinstance(value, Name) else value
    code, data = (b"R", value) if isinstance(value, bytes) else (b"S", value.encode())
    return code + struct.pack(order + "I", len(data)) + data


def as_binary(records, version, order, offset):
    head, parts = struct.Struct(order + ("3QB" if version >= 7500 else "3IB")), []
    for name, values, children in records:
        if version < 7000 and values and isinstance(values[0], np.ndarray):
            values = values[0].ravel().tolist()
        data = b"".join(binary_value(value, order) for value in values)
        offset += head.size + len(name) + len(data)
        below = as_binary(children, version, order, offset) if children else b""
        offset += len(below)
        parts += [head.pack(offset, len(values), len(data), len(name)), name.encode(), data, below]
    return b"".join(parts) + bytes(head.size)


def layer(element, mapping, name="", **arrays):
    """The first array has the values, and any second one their indices."""
    return record(f"LayerElement{element}", 0, children=[
        record("Name", name), record("MappingInformationType", mapping),
        record("ReferenceInformationType", "IndexToDirect" if len(arrays) > 1 else "Direct"),
        *(record(key, array) for key, array in arrays.items())])


def polygons(points, faces):
    if isinstance(faces, np.ndarray):
        corners = np.c_[faces[:, :-1], ~faces[:, -1].astype("i4")]
    else:
        corners = [corner for face in faces for corner in (*face[:-1], ~face[-1])]
    return [record("Vertices", np.float64(points)), record("PolygonVertexIndex", np.int32(corners))]


class Fbx:
    """Each method that adds an object gives its id. Properties come as a dict."""

    def __init__(self, version=7400, order=None, creator="tests", settings=None, application=""):
        self.version, self.order, self.creator = version, order, creator
        self.objects, self.links, self.takes = [], [], []
        self.root = Id(0) if version >= 7000 else Name(("Model", "Scene"))
        self.settings = self.properties(settings or {})
        self.facts = self.properties({"Original|ApplicationName": application})

    def properties(self, given):
        outer, inner, types = (("Properties70", "P", ("", "")) if self.version >= 7000
                               else ("Properties60", "Property", ("",)))
        return record(outer, children=[
            record(inner, name, *types, "A", *(value if isinstance(value, tuple) else [value]))
            for name, value in given.items()])

    def add(self, kind, name, subclass="", properties=None, children=(), into=None, at=None):
        head = [Name((kind, name)), subclass]
        head = [Id(1000 + len(self.objects)), *head] if self.version >= 7000 else head
        self.objects.append(record(kind, *head,
                                   children=[self.properties(properties or {}), *children]))
        if into is not None:
            self.link(head[0], into, at)
        return head[0]

    def link(self, source, target, at=None):
        self.links.append(record("C" if self.version >= 7000 else "Connect", "OP" if at else "OO",
                                 source, target, *([at] if at else [])))

    def model(self, name, properties=None, parent=None, subclass="Null", children=()):
        return self.add("Model", name, subclass, properties, children, parent or self.root)

    def mesh(self, name, properties=None, parent=None, points=TRIANGLE, faces=((0, 1, 2),),
             layers=()):
        """Gives the model and the geometry, which version 6 has as one."""
        contents = [*polygons(points, faces), *layers]
        if self.version < 7000:
            return (self.model(name, properties, parent, "Mesh", contents),) * 2
        model = self.model(name, properties, parent, "Mesh")
        return model, self.add("Geometry", name, "Mesh", None, contents, model)

    def attribute(self, name, subclass, own, properties=None):
        """A camera or light. Gives its model."""
        if self.version < 7000:
            return self.model(name, {**own, **(properties or {})}, None, subclass)
        model = self.model(name, properties, None, subclass)
        self.add("NodeAttribute", name, subclass, own, into=model)
        return model

    def texture(self, name, into, at, content=None, properties=None):
        names = [record("RelativeFilename", name)]
        texture = self.add("Texture", name, "", properties, names, into, at)
        if content:
            self.add("Video", name, "Clip", None, [*names, record("Content", content)], texture)

    def skin(self, geometry, joints, method="Linear"):
        """Each joint is its model, its inverse bind matrix, and a dict of weights."""
        skin = self.add("Deformer", "skin", "Skin", None, [record("SkinningType", method)],
                        geometry)
        for number, (model, inverse_bind, weights) in enumerate(joints):
            self.link(model, self.add("Deformer", f"cluster {number}", "Cluster", None, [
                record("Indexes", np.int32(list(weights))),
                record("Weights", np.float64(list(weights.values()))),
                record("Transform", np.float64(inverse_bind).T),
                record("TransformLink", np.linalg.inv(inverse_bind).T)], skin))

    def blend_channel(self, geometry, percent, shapes):
        """`shapes` leads from a percentage to the offset of vertex 0. Version 7 only."""
        channel = self.add("Deformer", "smile", "BlendShapeChannel", {"DeformPercent": percent},
                           [record("FullWeights", np.float64(list(shapes)))],
                           self.add("Deformer", "shapes", "BlendShape", into=geometry))
        for offset in shapes.values():
            self.add("Geometry", "shape", "Shape", None, [
                record("Indexes", np.int32([0])), record("Vertices", np.float64(offset))], channel)
        return channel

    def clip(self, name, seconds, *layers):
        """A layer is its properties, then curves: (target, property, axis, {time: value}, flags).
        Cubic keys are flat. Version 6 has one layer, of linear transforms."""
        if self.version < 7000:
            self.takes.append(record("Take", name, children=[
                record("LocalTime", 0, seconds * TICKS), *map(self.take_model, layers[0][1:])]))
            return
        stack = self.add("AnimationStack", name, "", {"LocalStop": seconds * TICKS})
        for properties, *curves in layers:
            into = self.add("AnimationLayer", "layer", "", properties, into=stack)
            for target, at, axis, keys, flags in curves:
                node = self.add("AnimationCurveNode", "node", into=into)
                self.link(node, target, at)
                self.add("AnimationCurve", "", "", None, [
                    record("KeyTime", np.int64([time * TICKS for time in keys])),
                    record("KeyValueFloat", np.float32(list(keys.values()))),
                    record("KeyAttrFlags", np.int32([flags])),
                    record("KeyAttrDataFloat", np.zeros(4, "f4")),
                    record("KeyAttrRefCount", np.int32([len(keys)]))], node, f"d|{axis}")

    @staticmethod
    def take_model(curve):
        target, at, axis, keys, _ = curve
        inner = record("Key", *(item for time, value in keys.items()
                                for item in (int(time * TICKS), float(value), Letter("L"))))
        for name in axis, at[len("Lcl ")], "Transform":
            inner = record("Channel", name, children=[inner])
        return record("Model", target, children=[inner])

    def contents(self):
        facts, is_old = [record("SceneInfo", children=[self.facts])], self.version < 7000
        records = [
            record("FBXHeaderExtension", children=[record("FBXVersion", self.version),
                                                   record("Creator", self.creator),
                                                   *([] if is_old else facts)]),
            record("GlobalSettings", children=[self.settings]),
            record("Objects", children=self.objects + (facts if is_old else [])),
            record("Connections", children=self.links),
            record("Takes", children=[record("Current", ""), *self.takes])]
        if not self.order:
            return ("; FBX project file\n" + as_text(records, self.version)).encode()
        return (b"Kaydara FBX Binary  \0\x1a" + bytes([self.order == ">"]) +
                struct.pack(self.order + "I", self.version) +
                as_binary(records, self.version, self.order, 27))


def sample(form, picture):
    """Has some of everything."""
    fbx = Fbx(*form, settings={"UpAxis": 2, "UnitScaleFactor": 2.54, "TimeMode": 11})
    root = fbx.model("root", {"Lcl Scaling": (1, 2, 3)})
    bone = fbx.model("bone", {"InheritType": 2, "PreRotation": (0, 30, 0)}, root)
    model, geometry = fbx.mesh("skin", {"GeometricScaling": (2, 2, 2)}, layers=[
        layer("Normal", "ByVertice", Normals=np.float64([0, 0, 1] * 3)),
        layer("UV", "ByPolygonVertex", UV=np.float64([0, 0, 1, 1]), UVIndex=np.int32([0, 1, -1])),
        layer("Color", "AllSame", Colors=np.float64([1, 0, 0, 1])),
        layer("Material", "AllSame", Materials=np.int32([0]))])
    fbx.texture("a.png", fbx.add("Material", "paint", "", {"DiffuseColor": (1, 0, 0)}, into=model),
                "DiffuseColor", picture)
    fbx.add("Material", "metal", "", {"Maya|baseColor": (1, 1, 0), "Maya|coat": 1}, into=model)
    fbx.skin(geometry, [(bone, np.eye(4), {0: 1, 1: 0.5}), (root, np.eye(4), {1: 0.5})], "Blend")
    fbx.attribute("camera", "Camera", {"FieldOfView": 30})
    fbx.attribute("lamp", "Light", {"LightType": 2})
    curves = [(bone, "Lcl Rotation", "Z", {0: 0, 1: 90}, 0x108)]
    if form[0] >= 7000:
        channel = fbx.blend_channel(geometry, 70, {50: [0, 0, 1], 100: [0, 1, 1]})
        curves.append((channel, "DeformPercent", "DeformPercent", {0: 0, 1: 100}, 4))
    fbx.clip("wave", 1, ({}, *curves), ({"Weight": 50}, curves[0]))
    return fbx.contents()
