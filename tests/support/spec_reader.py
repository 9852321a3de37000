"""A second reader and tracer, which follows spec/ and shares no code with the library.

It checks checksums, and trusts the structure.
"""

import ctypes
import ctypes.util
import zlib

import numpy as np

NONE = 0xFFFFFFFF
MAGIC = b"\x89SCB\r\n\x1a\n"
INSTANCE_LEAF = 15


def record(text):
    """'a b:f4:3' is the fields a, a u4, and b, three f4."""
    fields = []
    for word in text.split():
        name, kind, *shape = (word + ":u4").split(":")[:2] + word.split(":")[2:]
        fields.append((name, "<" + kind, tuple(map(int, shape))))
    return np.dtype(fields)


HEADER = record(
    "magic:u1:8 checksum:u8 major:u2 minor:u2 flags file_bytes:u8 image_bytes:u8 section_count "
    "chunk_count default_scene bvh_layout reserved:u8")
SECTION = record("type flags offset:u8 size_bytes:u8 row_count:u8 stride_bytes reserved")
PACKED_CHUNK = record("checksum:u8 offset:u8 size_bytes filter")
TABLES = {
    "scenes": record(
        "name list first_camera camera_count first_light light_count first_emitter emitter_count "
        "triangle_count:u8 bounds_min:f8:3 bounds_max:f8:3"),
    "lists": record("name first_instance instance_count placement_count origin:f8:3"),
    "instances": record("name target flags mask user_id material first_placement reserved"),
    "transforms": np.dtype(("<f4", (3, 4))),
    "meshes": record(
        "name first_vertex vertex_count first_triangle triangle_count first_group group_count "
        "first_face first_normal first_tangent first_uv:u4:2 first_colour flags origin:f8:3"),
    "groups": record("first_triangle material"),
    "strings": np.dtype("u1"),
    "positions": np.dtype(("<f4", 3)),
    "triangles": np.dtype(("<u4", 3)),
    "faces": np.dtype("<u4"),
    "normals": np.dtype(("<f4", 3)),
    "tangents": np.dtype(("<f4", 4)),
    "uvs": np.dtype(("<f4", 2)),
    "colours": np.dtype(("<f4", 4)),
    "materials": record(
        "name flags alpha_mode alpha_cutoff:f4 base_colour:f4:4 emission:f4:3 emission_strength:f4 "
        "metallic:f4 roughness:f4 transmission:f4 ior:f4 normal_scale:f4 occlusion_strength:f4 "
        "textures:u4:6"),
    "textures": record("image uv_set wrap:u4:2 filter reserved transform:f4:2:3"),
    "images": record("name format width height level_count reserved first_word:u8"),
    "texels": np.dtype("<u4"),
    "cameras": record(
        "name kind height:f4 aspect_ratio:f4 near_distance:f4 far_distance:f4 to_scene:f4:3:4"),
    "lights": record(
        "name kind colour:f4:3 intensity:f4 range:f4 inner_cone_radians:f4 outer_cone_radians:f4 "
        "image to_scene:f4:3:4"),
    "emitters": record("placement triangle probability:f4 threshold:f4 alias"),
    "user_tables": record(
        "name kind first_field field_count row_bytes run_count row_count:u8 rows_at:u8 runs_at:u8"),
    "user_fields": record("name type lanes offset element_bytes nested_count shape:u4:4"),
    "user_data": np.dtype("u1"),
    "bvh_roots": record("fixed_tree movable_tree"),
    "bvh_trees": record(
        "kind owner first_node node_count first_leaf leaf_count level_count stack_size "
        "bounds_min:f4:3 bounds_max:f4:3"),
    "bvh_spans": record("first_node next_child next_leaf"),
    "bvh_parts": record("placement mask mesh"),
    "bvh_transforms": np.dtype(("<f4", (3, 4))),
    "bvh_positions": np.dtype(("<f4", 3)),
    "bvh_nodes": record("frame:u4:3 first planes:u1:3:16"),
    "bvh_leaves": record("words:u4:4 triangle info"),
    "units": record("metres_per_unit:f8 up_axis reserved"),
    "material_parameters": record("material parameter texture value:f4:3"),
    "lenses": record("camera lens_radius:f4 focus_distance:f4 shift:f4:2"),
    "variants": record("name first_replacement replacement_count"),
    "replacements": record("material replacement"),
    "extras": record("table row json"),
    "position_residuals": np.dtype(("<f4", 3)),
    "transform_residuals": np.dtype(("<f4", (3, 4))),
    "bvh_position_residuals": np.dtype(("<f4", 3)),
    "bvh_transform_residuals": np.dtype(("<f4", (3, 4))),
    "clips": record("name first_channel channel_count reserved start:f8 end:f8"),
    "channels": record("node deformer property interpolation first_time key_count first_value"
                       " value_count"),
    "keys": np.dtype("<f8"),
    "rig_nodes": record("instance parent translation:f8:3 rotation:f8:4 scale:f8:3"),
    "deformers": record("mesh node flags first_joint joint_count first_target target_count"
                        " first_influence influences_per_vertex first_shape_row origin:f8:3"),
    "joints": record("node reserved inverse_bind:f8:3:4"),
    "morph_targets": record("name weight:f4"),
    "influences": record("joint weight:f4"),
    "shapes": np.dtype(("<f4", 3)),
    "attachments": record("camera light node reserved to_node:f8:3:4"),
    "radii": np.dtype("<f4"),
}
HIT = record("t:f8 u:f8 v:f8 triangle placement")

xxhash = ctypes.CDLL(ctypes.util.find_library("xxhash"))
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def checksum(data):
    return xxhash.XXH3_64bits(bytes(data), ctypes.c_size_t(len(data)))


class Head:
    """Views of a file's head, which are writable if its bytes are."""

    def __init__(self, data):
        self.header = np.frombuffer(data, HEADER, 1)[0]
        chunk_count = int(self.header["chunk_count"])
        self.sections = np.frombuffer(data, SECTION, self.header["section_count"], 64)
        self.checksums = np.frombuffer(data, "<u8", chunk_count, 64 + self.sections.nbytes)
        self.image_head_bytes = -(-(64 + self.sections.nbytes + 8 * chunk_count) // 64) * 64
        packed_count = chunk_count if self.header["flags"] & 1 else 0
        self.packed = np.frombuffer(data, PACKED_CHUNK, packed_count, self.image_head_bytes)
        self.size_bytes = self.image_head_bytes + self.packed.nbytes

    def chunks(self):
        """Each chunk's start and end in the image, row count and stride."""
        ends = self.sections["offset"][1:].tolist() + [int(self.header["image_bytes"])]
        for (_, _, offset, _, count, stride, _), end in zip(self.sections.tolist(), ends):
            step = 2**20 // stride
            for first in range(0, count, step):
                start = offset + first * stride
                stop = start + step * stride if first + step < count else end
                yield start, stop, min(step, count - first), stride


def unfilter(stream, kind, row_count, stride):
    if kind == 0:
        return stream
    if kind >= 4:
        period, steps = 3 << kind - 4, np.frombuffer(stream, "u1")
        plain = np.empty_like(steps)
        for plane in (plain[first::period] for first in range(period)):
            plane[:], steps = np.cumsum(steps[:len(plane)], dtype="u1"), steps[len(plane):]
        return plain.tobytes()
    rows = np.frombuffer(stream, "u1").reshape(stride, row_count).T.copy()
    if kind == 2:
        codes = rows.view("<u4")
        rows = np.cumsum(np.where(codes & 1, ~(codes >> 1), codes >> 1), axis=0, dtype="<u4")
    elif kind == 3:
        rows = np.cumsum(rows, axis=0, dtype="u1")
    return rows.tobytes()


def read_image(data):
    head = Head(data)
    assert data[:8] == MAGIC and head.header["major"] == 1
    assert head.header["file_bytes"] == len(data)
    assert int(head.header["checksum"]) == checksum(data[16:head.size_bytes])
    image = bytearray(data)
    if len(head.packed):
        image = image[:head.image_head_bytes].ljust(head.header["image_bytes"], b"\0")
        for (start, _, count, stride), packed in zip(head.chunks(), head.packed.tolist()):
            stored_sum, offset, size, kind = packed
            stored = data[offset:offset + size]
            assert checksum(stored) == stored_sum
            stream = zlib.decompress(stored, -15)
            image[start:start + count * stride] = unfilter(stream, kind, count, stride)
        header = np.frombuffer(image, HEADER, 1)[0]
        header["flags"], header["file_bytes"] = 0, len(image)
        header["checksum"] = checksum(image[16:head.image_head_bytes])
    sums = [checksum(image[start:stop]) for start, stop, _, _ in head.chunks()]
    assert sums == head.checksums.tolist()
    return image


class Scene:
    """Each table is an attribute."""

    def __init__(self, data):
        self.image = read_image(data)
        head = Head(self.image)
        self.default_scene = int(head.header["default_scene"])
        found = {kind: (count, at) for kind, _, at, _, count, _, _ in head.sections.tolist()}
        for kind, (name, dtype) in enumerate(TABLES.items()):
            is_known = not name.startswith("bvh_") or head.header["bvh_layout"] == 1
            place = found[kind] if is_known and kind in found else (0, 0)
            setattr(self, name, np.frombuffer(self.image, dtype, *place))

    def exact(self, name):
        """The rows of a table of positions or transforms, with their residuals."""
        rows, residuals = getattr(self, name + "s"), getattr(self, name + "_residuals")
        return rows.astype(float) + (residuals if len(residuals) else 0)

    def name(self, offset):
        return bytes(self.strings[offset:]).split(b"\0")[0].decode()

    def placements(self, index, to_list=np.eye(4), mask=NONE):
        """The mesh, 4 x 4 transform and mask of each placement of a list, in order."""
        first, count = self.lists[["first_instance", "instance_count"]][index].tolist()
        for row in range(first, first + count):
            instance = self.instances[row]
            further = to_list @ np.vstack([self.transforms[row], [0, 0, 0, 1]])
            if instance["flags"] & 1:
                yield from self.placements(instance["target"], further, mask & instance["mask"])
            elif instance["target"] != NONE:
                yield self.meshes[instance["target"]], further, mask & instance["mask"]

    def corners(self, mesh):
        vertices = self.triangles[mesh["first_triangle"]:][:mesh["triangle_count"]]
        return self.positions[mesh["first_vertex"]:][vertices].astype(float)

    def children(self, row):
        """For each slot in use: whether it holds a leaf, that child's row, and its box."""
        frame, first, planes = self.bvh_nodes[row]
        exponent, node_slots, leaf_slots = (frame & 255).tolist()
        starts = frame.view("<f4").astype(float)
        boxes = starts[:, None] + 2.0**(exponent - 127) * planes.astype(float)
        in_slot_7 = int.from_bytes(planes[:2, 14:].tobytes(), "little")
        cursors = [int(first), in_slot_7 if node_slots else int(first)]
        for slot in range(8):
            is_leaf = leaf_slots >> slot & 1
            if is_leaf or node_slots >> slot & 1:
                yield is_leaf, cursors[is_leaf], boxes[:, 2 * slot], boxes[:, 2 * slot + 1]
                cursors[is_leaf] += 1

    def trace(self, rays, scene=None, mask=NONE):
        """Closest hits for rows of ox oy oz tmin dx dy dz tmax. Cut-outs count as solid."""
        scene = self.default_scene if scene is None else scene
        tracer = Tracer(self, rays)
        origins = rays[:, :3] - self.lists[self.scenes[scene]["list"]]["origin"]
        bundle = np.arange(len(rays)), origins, rays[:, 4:7].astype(float)
        with np.errstate(all="ignore"):
            for tree in self.bvh_roots[scene].tolist():
                if tree != NONE:
                    tracer.node(self.bvh_trees[tree]["first_node"], bundle, mask, 0)
        return tracer.hits


def meet_triangle(origins, directions, a, b, c):
    """t, and the weights of the three corners."""
    normal, offsets = np.cross(b - a, c - a), origins - a
    across, facing = np.cross(offsets, directions), -(directions @ normal)
    weight_b, weight_c = across @ (c - a) / facing, across @ (a - b) / facing
    return offsets @ normal / facing, np.array([1 - weight_b - weight_c, weight_b, weight_c])


class Tracer:
    """Takes a bundle of rays (their numbers, origins and directions) down the trees together."""

    def __init__(self, scene, rays):
        self.scene, self.rays = scene, rays
        self.positions = np.vstack([scene.exact("position"), scene.exact("bvh_position")])
        self.transforms = np.vstack([scene.exact("transform"), scene.exact("bvh_transform")])
        self.hits = np.full(len(rays), np.array((np.inf, 0, 0, NONE, NONE), HIT))

    def node(self, row, bundle, mask, placement):
        _, origins, directions = bundle
        for is_leaf, child, low, high in self.scene.children(row):
            one, other = (low - origins) / directions, (high - origins) / directions
            meets = np.fmin(one, other).max(axis=1) <= np.fmax(one, other).min(axis=1)
            if meets.any():
                visit = self.leaf if is_leaf else self.node
                visit(child, [part[meets] for part in bundle], mask, placement)

    def leaf(self, row, bundle, mask, placement):
        words, triangle, info = self.scene.bvh_leaves[row]
        if info == INSTANCE_LEAF:
            return self.instance(words.tolist(), bundle, mask, placement)
        part = self.scene.bvh_parts[info >> 13]
        if mask & part["mask"]:
            a, b, c, d = self.positions[words]
            placement += part["placement"]
            self.triangle((a, b, c), info & 3, (triangle, placement), bundle)
            if delta := info >> 4 & 255:
                self.triangle((a, c, d), info >> 2 & 3, (triangle + delta, placement), bundle)

    def instance(self, words, bundle, mask, placement):
        numbers, origins, directions = bundle
        if mask & words[3]:
            transform = self.transforms[words[0]]
            inverse = np.linalg.inv(transform[:, :3]).T
            bundle = numbers, (origins - transform[:, 3]) @ inverse, directions @ inverse
            root = self.scene.bvh_trees[words[1]]["first_node"]
            self.node(root, bundle, mask & words[3], placement + words[2])

    def triangle(self, corners, turn, ids, bundle):
        numbers, origins, directions = bundle
        t, weights = meet_triangle(origins, directions, *corners)
        weights = np.roll(weights, turn, axis=0)
        wins = (weights >= 0).all(axis=0) & (t < self.hits["t"][numbers])
        wins &= (t >= self.rays[numbers, 3]) & (t <= self.rays[numbers, 7])
        for field, values in zip(HIT.names, (t[wins], weights[1, wins], weights[2, wins], *ids)):
            self.hits[field][numbers[wins]] = values
