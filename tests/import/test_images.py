"""Image decoding and composition, as the readers use it, against Pillow."""

import io
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from gltf_files import Gltf, convert, data_uri, encode, load_images

TEXELS = np.random.default_rng(3).integers(0, 256, (13, 22, 4), np.uint8)
PICTURE = Image.fromarray(TEXELS)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_file(width, height, depth, rows, extra=b""):
    header = struct.pack(">IIBBBBB", width, height, depth, 6, 0, 0, 0)
    return (b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + extra +
            png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))) +
            png_chunk(b"IEND", b""))


def test_formats_match_pillow(tmp_path):
    files = [encode(PICTURE.convert(mode)) for mode in ("RGBA", "RGB", "LA", "L", "1", "P")]
    files += [encode(PICTURE.convert(mode), "JPEG", progressive=progressive)
              for mode in ("RGB", "L", "CMYK") for progressive in (False, True)]
    files += [encode(PICTURE.convert(mode), "TGA", rle=rle)
              for mode in ("RGBA", "RGB", "L") for rle in (False, True)]
    files += [encode(PICTURE.convert(mode), "BMP") for mode in ("RGB", "L")]
    stored = load_images(tmp_path, files)
    assert stored.messages == ""
    for index, data in enumerate(files):
        image = Image.open(io.BytesIO(data))
        assert_allclose(stored.map(index, 0).astype(int), np.asarray(image.convert("RGBA")),
                        atol=image.format == "JPEG", err_msg=f"{image.format} {image.mode}")


@pytest.mark.parametrize("channel_count", [3, 4])
def test_each_png_filter_on_any_bytes(tmp_path, channel_count):
    rows = np.random.default_rng(4).integers(0, 256, (100, 1 + 99 * channel_count), np.uint8)
    rows[:, 0] = [4, 4, 3, 2, 1, 0, 4, 3, 4, 4] * 10
    rows[50:, 1:] %= 3  # Ties.
    header = struct.pack(">IIBBBBB", 99, 100, 8, 2 if channel_count == 3 else 6, 0, 0, 0)
    stream = zlib.compress(rows.tobytes())
    data = (b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", stream[:9]) +
            png_chunk(b"IDAT", stream[9:]) + png_chunk(b"IEND", b""))
    stored = load_images(tmp_path, [data, data[:500] + bytes([data[500] ^ 1]) + data[501:]])
    assert_array_equal(stored.map(0, 0), Image.open(io.BytesIO(data)).convert("RGBA"))
    assert stored.map(1, 0) is None and "damaged PNG" in stored.messages


def test_deep_png_ignores_gamma_and_tga_an_unused_alpha(tmp_path):
    deep = png_file(22, 13, 16, (TEXELS.astype(int) * 257).astype(">u2"),
                    png_chunk(b"gAMA", struct.pack(">I", 100000)))
    stored = load_images(tmp_path, [deep, encode(TEXELS * np.uint8([1, 1, 1, 0]), "TGA")])
    assert_array_equal(stored.map(0, 0), TEXELS)
    assert_array_equal(stored.map(1, 0), TEXELS | np.uint8([0, 0, 0, 255]))


def test_float_formats(tmp_path):
    values = TEXELS[..., :3] / np.float32(4)
    rgbe = np.dstack([TEXELS[:, :5, :3], np.full((13, 5), 134, np.uint8)])
    stored = load_images(tmp_path, [
        b"PF\n22 13\n-1.0\n" + values[::-1].tobytes(),
        b"Pf\r\n22 13\r\n2\r\n" + values[::-1, :, 0].astype(">f4").tobytes(),
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 13 +X 5\n" + rgbe.tobytes()])
    assert_array_equal(stored.map(0, 0), np.dstack([values, np.ones((13, 22))]))
    assert_array_equal(stored.map(1, 0)[..., :3], 2 * values[..., [0, 0, 0]])
    assert_array_equal(stored.map(2, 0)[..., :3], values[:, :5])


def test_bad_images_warn_and_leave_the_factors(tmp_path):
    cut = [encode(PICTURE.convert("RGB"), kind)[:-200] for kind in ("PNG", "JPEG", "TGA", "BMP")]
    files = [None, b"", b"some private text, which is no image", *cut,
             b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 16\n\2\2\0\x10", b"PF\n9 9\n-1\n",
             png_file(30000, 30000, 8, [])]
    stored = load_images(tmp_path, files)
    assert len(stored.images) == 0 and (stored.materials["base_colour"][:, 0] == 0.5).all()
    lines = stored.messages.splitlines()
    assert len(lines) == len(files)
    for index in range(len(files)):
        assert any(f" {index}.image " in line for line in lines)
    assert "30000 x 30000 is past the limit" in stored.messages


def test_identical_images_are_shared_and_options_hold(tmp_path):
    files = [encode(TEXELS), encode(TEXELS), encode(TEXELS[::-1].copy())]
    stored = load_images(tmp_path, files)
    assert (len(stored.images), len(stored.textures)) == (2, 2)
    one_thread = load_images(tmp_path, files, "--threads", 1)
    assert_array_equal(one_thread.texels, stored.texels)
    assert load_images(tmp_path, files, "--max-texture-size", 8).map(0, 0).shape == (3, 5, 4)
    bare = load_images(tmp_path, [*files, None], "--no-textures")
    assert len(bare.images) == 0 and bare.messages == ""


def test_data_uri_image(tmp_path):
    gltf = Gltf(images=[{"uri": data_uri(encode(TEXELS))}], textures=[{"source": 0}],
                materials=[{"normalTexture": {"index": 0}}])
    stored = convert(gltf.save(tmp_path / "a.gltf"), tmp_path / "a.sblob")
    assert_array_equal(stored.map(0, 2), TEXELS)


@pytest.fixture
def load_mtl(tmp_path):
    def load_mtl(**maps):
        for statement, texels in maps.items():
            if texels is not None:
                (tmp_path / f"{statement}.png").write_bytes(encode(np.ascontiguousarray(texels)))
        (tmp_path / "a.mtl").write_text("newmtl m\n" + "".join(f"{s} {s}.png\n" for s in maps))
        (tmp_path / "a.obj").write_text(
            "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n")
        return convert(tmp_path / "a.obj", tmp_path / "a.sblob")
    return load_mtl


def test_separate_maps_are_composed(load_mtl):
    stored = load_mtl(map_Kd=TEXELS[..., :3], map_d=TEXELS[..., 3], map_Pr=TEXELS[..., 0],
                      map_Pm=None)
    assert_array_equal(stored.map(0, 0), TEXELS)
    assert_array_equal(stored.map(0, 1)[..., 1], TEXELS[..., 0])
    assert (stored.map(0, 1)[..., 2] == 255).all()


def test_the_smaller_map_is_resampled(load_mtl):
    small = TEXELS[:4, :6, :3].copy()
    stored = load_mtl(map_Kd=small, map_d=TEXELS)
    expected = np.asarray(Image.fromarray(small).resize((22, 13), Image.BILINEAR))
    assert_allclose(stored.map(0, 0)[..., :3].astype(int), expected, atol=1)
    assert_array_equal(stored.map(0, 0)[..., 3], TEXELS[..., 3])


def test_height_fields_become_normals_and_normal_maps_stay(load_mtl):
    rows, columns = np.mgrid[:4, :256]
    normal = load_mtl(bump=np.uint8(columns % 4 * 40 + rows * 20)).map(0, 2)[1, 1, :3] / 127.5 - 1
    expected = np.array([-40 / 255, 20 / 255, 1])
    assert_allclose(normal, expected / np.linalg.norm(expected), atol=0.005)
    flat = np.full((4, 4, 4), [120, 140, 250, 255], np.uint8)
    assert_array_equal(load_mtl(bump=flat).map(0, 2), flat)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_an_image_past_the_limit_is_shrunk_as_it_is_read(tmp_path, kind):
    stripes = np.zeros((16, 40000), np.uint8)
    stripes[::2, :20000] = stripes[:, 30000:] = 255
    file = io.BytesIO()
    Image.fromarray(stripes).save(file, kind, quality=100)
    assert "past the limit" in load_images(tmp_path, [file.getvalue()]).messages
    image = load_images(tmp_path, [file.getvalue()], "--max-texture-size", 5000).image(0)
    assert image.shape == (2, 5000, 4)
    assert_allclose(image[1, [0, 3000, 4999]], [[188] * 3 + [255], [0, 0, 0, 255], [255] * 4],
                    atol=1)
