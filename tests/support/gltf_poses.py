"""An evaluation of glTF's animation in numpy, written from its specification."""

import base64
import json

import numpy as np

from gltf_files import COMPONENTS, TYPES, glb_json

DTYPES = {code: name for name, code in COMPONENTS.items()}
WIDTHS = {name: width for width, name in TYPES.items()}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def rotation_matrix(quaternion):
    *axis, w = unit(np.array(quaternion, float))
    skew = np.cross(np.eye(3), axis)
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def interpolate(times, values, kind, time, is_rotation):
    if kind == "CUBICSPLINE":
        arriving, values, leaving = values.reshape(len(times), 3, -1).swapaxes(0, 1)
    values = values.reshape(len(times), -1)
    key = np.searchsorted(times, time, "right") - 1
    if key < 0 or key == len(times) - 1 or kind == "STEP":
        return values[max(key, 0)]
    span, first, second = times[key + 1] - times[key], values[key], values[key + 1]
    s = (time - times[key]) / span
    if kind == "CUBICSPLINE":  # As a Bezier curve.
        inner = first + leaving[key] * span / 3, second - arriving[key + 1] * span / 3
        return ((1 - s)**3 * first + 3 * (1 - s)**2 * s * inner[0] + 3 * (1 - s) * s**2 * inner[1] +
                s**3 * second)
    if not is_rotation:
        return (1 - s) * first + s * second
    first, second = unit(first), unit(second) * (-1 if first @ second < 0 else 1)
    across = second - first * (first @ second)
    angle = s * np.arctan2(np.linalg.norm(across), first @ second)
    return first * np.cos(angle) + unit(across) * np.sin(angle) if angle > 1e-12 else first


class Document:
    def __init__(self, path):
        if path.suffix == ".glb":
            data, self.json = path.read_bytes(), glb_json(path)
            self.buffers = [data[28 + int.from_bytes(data[12:16], "little"):]]
        else:
            self.json = json.loads(path.read_text())
            self.buffers = [base64.b64decode(uri.split(",")[1]) if uri.startswith("data:") else
                            (path.parent / uri).read_bytes()
                            for uri in (buffer["uri"] for buffer in self.json["buffers"])]

    def read(self, index):
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        dtype, width = np.dtype(DTYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        rows = np.ndarray((accessor["count"], width), dtype, self.buffers[view["buffer"]],
                          view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
                          (view.get("byteStride", width * dtype.itemsize), dtype.itemsize))
        return rows.astype(float) / (np.iinfo(dtype).max if accessor.get("normalized") else 1)

    def posed_nodes(self, clip, time):
        """The default scene's nodes by index, depth first, each with its `world` matrix."""
        nodes = [dict(node) for node in self.json["nodes"]]
        animation = self.json["animations"][clip] if time is not None else {"channels": []}
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            nodes[target["node"]][target["path"]] = interpolate(
                self.read(sampler["input"])[:, 0], self.read(sampler["output"]),
                sampler.get("interpolation"), time, target["path"] == "rotation")
        placed = {}

        def place(index, outer):
            node, local = nodes[index], np.eye(4)
            local[:3, :3] = rotation_matrix(node.get("rotation", [0, 0, 0, 1]))
            local[:3, :3] *= node.get("scale", 1)
            local[:3, 3] = node.get("translation", 0)
            node["world"] = outer @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node
                                     else local)
            placed[index] = node
            for child in node.get("children", []):
                place(child, node["world"])

        for root in self.json["scenes"][self.json.get("scene", 0)]["nodes"]:
            place(root, np.eye(4))
        return placed

    def vertex_matrices(self, nodes, node, attributes):
        if "skin" not in node:
            return node["world"][None]
        skin = self.json["skins"][node["skin"]]
        joints = np.array([nodes[joint]["world"] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            columns = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4)
            joints = joints @ columns.swapaxes(1, 2)
        indices, weights = (np.hstack([self.read(accessor) for name, accessor in attributes.items()
                                       if name.startswith(kind)]) for kind in ("JOINTS", "WEIGHTS"))
        weights = weights / weights.sum(axis=1, keepdims=True)
        return np.einsum("vi,virc->vrc", weights, joints[indices.astype(int)])

    def primitive_corners(self, nodes, node, primitive, name):
        weights = node.get("weights", self.json["meshes"][node["mesh"]].get("weights", []))
        values = self.read(primitive["attributes"][name])[:, :3]
        for weight, target in zip(weights, primitive.get("targets", [])):
            values = values + (weight * self.read(target[name]) if name in target else 0)
        matrices = self.vertex_matrices(nodes, node, primitive["attributes"])
        linear = matrices[:, :3, :3]
        linear = np.linalg.inv(linear).swapaxes(1, 2) if name == "NORMAL" else linear
        values = (linear @ values[..., None])[..., 0]
        values = values + matrices[:, :3, 3] if name == "POSITION" else unit(values)
        if "indices" in primitive:
            values = values[self.read(primitive["indices"])[:, 0].astype(int)]
        return values.reshape(-1, 3, 3)

    def corners(self, clip=0, time=None, name="POSITION"):
        """For each placement, an attribute at the corners of its triangles, in the world."""
        nodes = self.posed_nodes(clip, time)
        return [np.vstack([self.primitive_corners(nodes, node, primitive, name)
                           for primitive in self.json["meshes"][node["mesh"]]["primitives"]])
                for node in nodes.values() if "mesh" in node]
