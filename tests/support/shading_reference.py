"""What the device's shading calls should answer, in double precision."""

from functools import reduce

import numpy as np

from device_scene import NONE

SRGB, LINEAR, FLOAT_TEXELS = range(3)
REPEAT, CLAMP, MIRROR = range(3)
BASE, METAL_ROUGH, NORMAL, EMISSION, OCCLUSION, TRANSMISSION = range(6)
OPAQUE, MASK, BLEND = range(3)


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def dot(a, b):
    return (a * b).sum(-1)


def rotation(rng):
    q = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return q * np.linalg.det(q)


def affine(linear=np.eye(3), translation=(0, 0, 0)):
    return np.vstack([np.column_stack([linear, translation]), [0, 0, 0, 1]])


def to_scene(path):
    return reduce(np.matmul, [instance["transform"] for instance in path])


def decode(texel_format, texels):
    if texel_format == FLOAT_TEXELS:
        return texels.astype(float)
    value = texels / 255
    if texel_format == SRGB:
        rgb = value[..., :3]
        value[..., :3] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return value


def halve(texels):
    """Each texel of the next level is the mean over its area."""
    for axis, size in enumerate(texels.shape[:2]):
        fine = np.repeat(texels, max(size // 2, 1), axis)
        texels = np.stack([part.mean(axis) for part in np.split(fine, max(size // 2, 1), axis)],
                          axis)
    return texels


def wrap_index(index, size, wrap):
    if wrap == MIRROR:
        return np.minimum(index % (2 * size), -(index + 1) % (2 * size))
    return index % size if wrap == REPEAT else np.clip(index, 0, size - 1)


def filter_texels(texels, uv, wrap, is_nearest):
    height, width = texels.shape[:2]

    def fetch(x, y):
        return texels[wrap_index(y, height, wrap[1]), wrap_index(x, width, wrap[0])]

    at = uv * (width, height) - (0 if is_nearest else 0.5)
    x, y = np.floor(at).astype(int).T
    if is_nearest:
        return fetch(x, y)
    a, b = (at % 1).T[..., None]
    return ((fetch(x, y) * (1 - a) + fetch(x + 1, y) * a) * (1 - b)
            + (fetch(x, y + 1) * (1 - a) + fetch(x + 1, y + 1) * a) * b)


def transform_uv(texture, uv):
    return uv @ texture["transform"][:, :2].T.astype(float) + texture["transform"][:, 2]


def sample_texture(scene, row, uv, level=0):
    texture = scene.textures[row]
    levels = [decode(*scene.images[texture["image"]])]
    while np.max(level) > 0 and levels[-1].shape[:2] != (1, 1):
        levels.append(halve(levels[-1]))
    level = np.clip(np.broadcast_to(level, len(uv)), 0, len(levels) - 1)[:, None]
    uv = transform_uv(texture, uv)
    return sum(np.maximum(1 - abs(level - i), 0)
               * filter_texels(texels, uv, texture["wrap"], texture["filter"] == 1)
               for i, texels in enumerate(levels))


class Surface:
    """Hits on one triangle of one placement."""

    def __init__(self, scene, path, triangle, u, v):
        self.scene, self.mesh = scene, scene.meshes[path[-1]["target"]]
        self.vertices = self.mesh["triangles"][triangle]
        self.weights = np.column_stack([1 - u.astype(float) - v, u, v])
        matrix = to_scene(path)
        self.linear, inverse = matrix[:3, :3], np.linalg.inv(matrix[:3, :3])
        own = self.at_corners("positions", 0)
        self.corners = own @ self.linear.T + matrix[:3, 3]
        self.position = self.weights @ self.corners
        self.area = np.linalg.norm(np.cross(*(self.corners[1:] - self.corners[0]))) / 2
        self.geometric_normal = unit(np.cross(*(own[1:] - own[0])) @ inverse)
        self.shading_normal = self.weights.sum(1, keepdims=True) * self.geometric_normal
        if "normals" in self.mesh:
            self.shading_normal = unit(self.weights @ self.at_corners("normals", 0) @ inverse)
        self.uv = [self.weights @ self.at_corners(f"uv{i}", np.zeros((3, 2))) for i in (0, 1)]
        self.colour = self.weights @ self.at_corners("colours", np.ones((3, 4)))
        own_materials = [m for first, m in self.mesh.get("groups", ()) if first <= triangle]
        overrides = [i["material"] for i in path if i["material"] != NONE]
        self.material = [*overrides, *own_materials[::-1], NONE][0]

    def at_corners(self, name, absent):
        return self.mesh[name][self.vertices].astype(float) if name in self.mesh else absent

    def texel(self, slot, footprint=0):
        row = self.scene.materials[self.material]["textures"][slot]
        if row == NONE:
            return np.ones((len(self.weights), 4))
        texture = self.scene.textures[row]
        texel_edges = self.uv_edges(texture) * self.scene.images[texture["image"]][1].shape[1::-1]
        texels = footprint ** 2 * abs(np.linalg.det(texel_edges)) / 2 / self.area
        return sample_texture(self.scene, row, self.uv[texture["uv_set"]],
                              np.log2(max(texels, 1)) / 2)

    def uv_edges(self, texture):
        uv = transform_uv(texture, self.at_corners(f"uv{texture['uv_set']}", np.zeros((3, 2))))
        return uv[1:] - uv[0]

    def alpha(self):
        factor = self.scene.materials[self.material]["base_colour"][3]
        return factor * self.colour[:, 3] * self.texel(BASE)[:, 3]

    def bent_normal(self):
        material, normal = self.scene.materials[self.material], self.shading_normal
        if material["textures"][NORMAL] == NONE:
            return normal
        if "tangents" in self.mesh:
            tangent = self.weights @ self.at_corners("tangents", 0)
            along = tangent[:, :3] @ self.linear.T
            handedness = np.sign(tangent[:, 3] * np.linalg.det(self.linear))
        else:
            uv_edges = self.uv_edges(self.scene.textures[material["textures"][NORMAL]])
            along, down = np.linalg.solve(uv_edges, self.corners[1:] - self.corners[0])
            handedness = np.sign(dot(np.cross(normal, along), -down))
        right = unit(along - normal * dot(normal, along)[:, None])
        up = np.cross(normal, right) * handedness[:, None]
        x, y, z = (2 * self.texel(NORMAL)[:, :3] - 1).T[..., None]
        return unit((right * x + up * y) * material["normal_scale"] + normal * z)
