"""Writes files that the library would not, for tests of what it makes of them."""

import numpy as np

from spec_reader import HEADER, MAGIC, SECTION, TABLES, Head, Scene, checksum


class Draft:
    """A file's tables, as attributes to change or replace."""

    def __init__(self, data):
        scene = Scene(data)
        for name in TABLES:
            setattr(self, name, getattr(scene, name).copy())
        self.default_scene, self.bvh_layout, self.minor = scene.default_scene, 1, 0
        self.section_flags = dict(Head(scene.image).sections[["type", "flags"]].tolist())
        self.extra_sections = []  # Each is a type, flags and rows.

    def drop_bvh(self, layout):
        self.bvh_layout = layout
        for name in TABLES:
            if name.startswith("bvh_"):
                setattr(self, name, [])

    def write(self):
        """A plain file. Each table must fit one chunk."""
        tables = [(kind, self.section_flags.get(kind, 0), getattr(self, name))
                  for kind, name in enumerate(TABLES)]
        tables = [table for table in tables + self.extra_sections if len(table[2])]
        data = bytearray(-(-(64 + 48 * len(tables)) // 64) * 64)
        sections = []
        for kind, flags, rows in tables:
            data += bytes(-len(data) % (128 if sections else 64))
            stride = rows.nbytes // len(rows)
            sections.append((kind, flags, len(data), rows.nbytes, len(rows), stride, 0))
            data += rows.tobytes()
        data += bytes(-len(data) % 64)
        header = (list(MAGIC), 0, 1, self.minor, 0, len(data), len(data), len(tables), len(tables),
                  self.default_scene, self.bvh_layout, 0)
        head = np.array(header, HEADER).tobytes() + np.array(sections, SECTION).tobytes()
        data[:len(head)] = head
        return seal(data)


def seal_head(data):
    head = Head(data)
    head.header["checksum"] = checksum(data[16:head.size_bytes])
    return data


def seal(data):
    """Recomputes the checksums of a plain or compressed file, in place."""
    head = Head(data)
    for packed in head.packed:
        packed["checksum"] = checksum(data[packed["offset"]:][:packed["size_bytes"]])
    if not len(head.packed):
        head.checksums[:] = [checksum(data[start:stop]) for start, stop, _, _ in head.chunks()]
    return seal_head(data)
