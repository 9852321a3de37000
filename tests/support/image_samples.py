"""Writes the image formats that Pillow cannot."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

# Block formats: the DXGI number, and the bytes of a block.
BLOCKS = dict(bc1=(71, 8), bc2=(74, 16), bc3=(77, 16), bc4=(80, 8), bc5=(83, 16), bc6h=(95, 16),
              bc7=(98, 16))


def dds_file(code, width, height, data, level_count=1, caps2=0):
    """`code` is four characters, or a DXGI format."""
    is_dxgi = isinstance(code, int)
    head = struct.pack("<4s7I44xII4s20xII12x", b"DDS ", 124, 0x21007, height, width, 0, 0,
                       level_count, 32, 4, b"DX10" if is_dxgi else code, 0x1000, caps2)
    return head + (struct.pack("<5I", code, 3, 0, 1, 0) if is_dxgi else b"") + bytes(data)


def random_blocks(name, count, seed=1):
    """Any bits, with each of BC7's modes equally often."""
    blocks = np.random.default_rng(seed).integers(0, 256, (count, BLOCKS[name][1]), np.uint8)
    if name == "bc7":
        blocks[:, 0] = (blocks[:, 0] | 1) << np.arange(count) % 8 & 255
    return blocks.tobytes()


def ktx2_file(vulkan_format, width, height, data):
    return struct.pack("<12s9I32x3Q", b"\xabKTX 20\xbb\r\n\x1a\n", vulkan_format, 1, width, height,
                       0, 0, 1, 1, 0, 104, len(data), len(data)) + data


def exr_file(channels, corner=(0, 0), display=None):
    """From a dict of float16 or float32 arrays, in scan lines that are not compressed."""
    names = sorted(channels)
    height, width = channels[names[0]].shape
    window = (*corner, corner[0] + width - 1, corner[1] + height - 1)
    listing = b"".join(name.encode() + struct.pack("<x4I", channels[name].itemsize // 2, 0, 1, 1)
                       for name in names)
    attributes = [("channels", "chlist", listing + b"\0"), ("compression", "compression", b"\0"),
                  ("dataWindow", "box2i", struct.pack("<4i", *window)),
                  ("displayWindow", "box2i", struct.pack("<4i", *(display or window))),
                  ("lineOrder", "lineOrder", b"\0"),
                  ("pixelAspectRatio", "float", struct.pack("<f", 1)),
                  ("screenWindowCenter", "v2f", bytes(8)),
                  ("screenWindowWidth", "float", struct.pack("<f", 1))]
    head = struct.pack("<II", 20000630, 2) + b"".join(
        f"{name}\0{kind}\0".encode() + struct.pack("<I", len(value)) + value
        for name, kind, value in attributes) + b"\0"
    rows = [b"".join(channels[name][y].tobytes() for name in names) for y in range(height)]
    offsets = len(head) + 8 * height + np.arange(height, dtype="<u8") * (8 + len(rows[0]))
    return head + offsets.tobytes() + b"".join(
        struct.pack("<iI", corner[1] + y, len(row)) + row for y, row in enumerate(rows))


def tiled_tiff_file(texels, is_planar, orientation=1):
    """Big-endian RGB in deflated tiles of 16 x 16."""
    height, width, _ = texels.shape
    padded = np.pad(texels, ((0, -height % 16), (0, -width % 16), (0, 0)))
    padded = padded.astype(texels.dtype.newbyteorder(">"))
    tiles = [zlib.compress(plane[y:y + 16, x:x + 16].tobytes())
             for plane in (np.moveaxis(padded, 2, 0) if is_planar else [padded])
             for y in range(0, height, 16) for x in range(0, width, 16)]
    sizes = [len(tile) for tile in tiles]
    lists = 8 + sum(sizes)
    tags = {256: width, 257: height, 258: 8 * texels.itemsize, 259: 8, 262: 2, 274: orientation,
            277: 3, 284: 1 + is_planar, 322: 16, 323: 16, 324: lists, 325: lists + 4 * len(tiles),
            339: 3 if texels.dtype.kind == "f" else 1}
    return (struct.pack(">2sHI", b"MM", 42, lists + 8 * len(tiles)) + b"".join(tiles) +
            np.array([np.cumsum([8] + sizes[:-1]), sizes], ">u4").tobytes() +
            struct.pack(">H", len(tags)) +
            b"".join(struct.pack(">HHII", tag, 4, len(tiles) if tag in (324, 325) else 1, value)
                     for tag, value in tags.items()) + bytes(4))


def fuzz_seeds():
    noise = np.random.default_rng(1).integers(0, 256, (17, 18, 4), np.uint8)
    for name, (dxgi, _) in BLOCKS.items():
        yield dds_file(dxgi, 17, 16, random_blocks(name, 28), level_count=3)
    for code in b"BC5S", b"q\0\0\0", 2, 28:
        yield dds_file(code, 6, 5, noise)
    for vulkan_format in 9, 37, 145:
        yield ktx2_file(vulkan_format, 18, 17, noise.tobytes())
    for kind, channel_count in ("DDS", 4), ("PNG", 3), ("PNG", 4):
        file = io.BytesIO()
        Image.fromarray(noise[..., :channel_count].copy()).save(file, kind)
        yield file.getvalue()
    yield b"PF\n16 16\n-1\n" + (noise[:16, :16, :3] / 9).astype("<f4").tobytes()
