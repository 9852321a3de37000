"""annotate.py FILE: prints a small plain file field by field, as spec/example.md shows one."""

import sys
from pathlib import Path

import numpy as np

from spec_reader import TABLES, Head

BYTES_PER_LINE = 12


def spell(value):
    if isinstance(value, np.ndarray):
        return " ".join(spell(item) for item in value.flat)
    return f"{value:#x}" if value.dtype == "u4" and value >= 4096 else str(value)


def annotate_field(offset, name, value):
    data = value.tobytes()
    is_opaque = "checksum" in name or (value.dtype == "u1" and value.size > 1)
    note = name if is_opaque else f"{name} {spell(value)}".strip()
    for at in range(0, len(data), BYTES_PER_LINE):
        line = f"{offset + at:5}  {data[at:at + BYTES_PER_LINE].hex(' '):35}  {'' if at else note}"
        yield line.rstrip()


def annotate_row(offset, row):
    for name, (_, at) in (row.dtype.fields or {"": (None, 0)}).items():
        value = row[name] if name else row
        if any(value.tobytes()):
            yield from annotate_field(offset + at, name, value)


def annotate(data):
    head = Head(data)
    names = list(TABLES)
    yield "header"
    yield from annotate_row(0, head.header)
    for index, section in enumerate(head.sections):
        yield f"section of {names[section['type']]}"
        yield from annotate_row(64 + 40 * index, section)
    yield "checksums"
    for index, value in enumerate(head.checksums):
        offset = 64 + head.sections.nbytes + 8 * index
        yield from annotate_field(offset, f"checksum of chunk {index}", value)
    for kind, _, offset, _, count, stride, _ in head.sections.tolist():
        rows = np.frombuffer(data, TABLES[names[kind]], count, offset)
        for index, row in enumerate([rows] if stride == 1 else rows):
            yield names[kind] if stride == 1 else f"{names[kind]}[{index}]"
            yield from annotate_row(offset + index * stride, row)


if __name__ == "__main__":
    print("\n".join(annotate(Path(sys.argv[1]).read_bytes())))
