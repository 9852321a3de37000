"""WebP, TIFF, OpenEXR, DDS, KTX2 and UDIM tiles, against Pillow or the values that were written."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from conftest import MODULES, ROOT, need
from device_scene import c
from gltf_files import Gltf, convert, data_uri, encode, load_images
from image_samples import BLOCKS, dds_file, exr_file, ktx2_file, random_blocks, tiled_tiff_file

CASES = ROOT / "tests/import/images"
TEXELS = np.random.default_rng(3).integers(1, 256, (21, 38, 4), np.uint8)
PICTURE = Image.fromarray(TEXELS)
HALVES = (TEXELS / 7).astype("f2")


def need_module(name):
    need((MODULES / f"{name}.so").exists(), name)


def by_pillow(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")).astype(int)


def assert_like_pillow(tmp_path, files):
    stored = load_images(tmp_path, files)
    assert stored.messages == ""
    for index, data in enumerate(files):
        assert_allclose(stored.map(index, 0), by_pillow(data), atol=0, err_msg=str(index))


def test_webp(tmp_path):
    need_module("webp")
    assert_like_pillow(tmp_path, [encode(PICTURE.convert(mode), "WEBP", lossless=lossless)
                                  for mode in ("RGB", "RGBA") for lossless in (False, True)])
    stored = convert(CASES / "required_webp.gltf", tmp_path / "a.sblob")
    assert stored.messages == "" and (stored.map(0, 0) == [255, 0, 0, 255]).all()


def test_tiff(tmp_path):
    need_module("tiff")
    assert_like_pillow(tmp_path, [encode(PICTURE.convert(mode), "TIFF", compression=compression)
                                  for mode in ("RGBA", "RGB", "LA", "L", "1")
                                  for compression in ("raw", "tiff_lzw")])
    assert_array_equal(convert(CASES / "m.obj", tmp_path / "a.sblob").map(0, 0),
                       by_pillow((CASES / "skin.tif").read_bytes()))


def test_tiled_deep_and_float_tiff(tmp_path):
    need_module("tiff")
    rgb, floats = TEXELS[..., :3], TEXELS[..., :3].astype("f4") / 7
    stored = load_images(tmp_path, [
        tiled_tiff_file(rgb.astype("u2") * 257, True), tiled_tiff_file(rgb[::-1], False, 4),
        tiled_tiff_file(floats, False), tiled_tiff_file(HALVES[..., :3], True)])
    for index, expected in enumerate([rgb, rgb, floats, HALVES[..., :3]]):
        assert_array_equal(stored.map(index, 0)[..., :3], expected)


def test_exr(tmp_path):
    need_module("openexr")
    planes = np.moveaxis(HALVES, 2, 0)
    floats = planes.astype("f4") / 3
    stored = load_images(tmp_path, [
        exr_file(dict(zip("RGBA", planes)), (-3, 5)), exr_file(dict(zip("RGB", floats))),
        exr_file(dict(Y=planes[0])), exr_file({f"paint.{k}": p for k, p in zip("RGB", planes)}),
        exr_file(dict(Y=planes[0]), (2, -1), (0, 0, 9, 9))])
    assert list(stored.images["format"][:4]) == [c.SCB_TEXELS_RGBA16F, c.SCB_TEXELS_RGB32F,
                                                 c.SCB_TEXELS_GREY16F, c.SCB_TEXELS_RGB16F]
    assert_array_equal(stored.map(0, 0), HALVES)
    assert_array_equal(stored.map(1, 0)[..., :3], np.dstack(floats[:3]))
    assert_array_equal(stored.map(2, 0)[..., :3], HALVES[..., [0, 0, 0]])
    assert_array_equal(stored.map(3, 0)[..., :3], HALVES[..., :3])
    assert_array_equal(stored.map(4, 0)[..., 1], np.pad(planes[0][1:11, :8], ((0, 0), (2, 0))))


@pytest.mark.parametrize("name", ["bc1", "bc2", "bc3", "bc4", "bc5", "bc7"])
def test_dds_blocks_pass_through_and_decode_as_in_pillow(tmp_path, name):
    blocks = random_blocks(name, 128 * 64)
    # Pillow has only the older names of some.
    code = dict(bc1=b"DXT1", bc2=b"DXT3", bc3=b"DXT5", bc4=b"ATI1").get(name, BLOCKS[name][0])
    data = dds_file(code, 510, 253, blocks)
    stored = load_images(tmp_path, [data], as_normals=True)
    assert stored.texels.tobytes().startswith(blocks)
    found, expected = stored.image(0), by_pillow(data)
    if name == "bc5":
        across = ((expected[..., :2] / 127.5 - 1) ** 2).sum(2)
        assert_allclose((found[..., 2] / 127.5 - 1) ** 2, np.maximum(1 - across, 0), atol=0.035)
        expected[..., 2] = found[..., 2]
    # Only BC7 is defined to the bit; in the others Pillow rounds down.
    assert_allclose(found, expected, atol=name != "bc7")


def test_bc6h_decodes_as_in_pillow(tmp_path):
    """Pillow gives only bytes, of values up to 1."""
    data = dds_file(95, 512, 512, random_blocks("bc6h", 128 * 128))
    found = load_images(tmp_path, [data]).image(0)
    assert 0.05 < ((found > 0.01) & (found < 1)).mean()
    assert_allclose(np.floor(255 * found.clip(0, 1)), by_pillow(data), atol=1)


def test_dds_keeps_its_levels_and_gets_those_that_it_lacks(tmp_path):
    top, second = random_blocks("bc1", 16), random_blocks("bc1", 4, seed=2)
    data = dds_file(b"DXT1", 16, 16, top + second, level_count=2)
    stored = load_images(tmp_path, [data])
    assert stored.images[0][["format", "level_count"]].item() == (c.SCB_TEXELS_BC1_SRGB, 5)
    assert stored.texels.tobytes().startswith(top + second) and stored.texels.nbytes == 23 * 8
    assert load_images(tmp_path, [data], "--max-texture-size", 8).texels.tobytes()[:32] == second
    again = convert(stored.path, tmp_path / "again.sblob", "--compress-textures")
    assert again.texels.tobytes()[:32] == second


def test_dds_and_ktx2_without_blocks(tmp_path):
    rgba = TEXELS.tobytes()
    files = [encode(PICTURE, "DDS"), dds_file(29, 38, 21, rgba), ktx2_file(43, 38, 21, rgba),
             dds_file(87, 38, 21, TEXELS[..., [2, 1, 0, 3]].tobytes()),
             dds_file(b"q\0\0\0", 38, 21, HALVES.tobytes()),
             dds_file(b"BC4S", 4, 4, bytes([127, 129, 8, 0, 0, 0, 0, 0])),
             ktx2_file(29, 1, 1, b"abc")]
    stored = load_images(tmp_path, files)
    for index, expected in enumerate([TEXELS] * 4 + [HALVES]):
        assert_array_equal(stored.map(index, 0), expected)
    assert_allclose(stored.map(5, 0)[0, :2, 0], [255, 0], atol=1)
    assert stored.map(6, 0).tobytes() == b"abc\xff"


def test_what_cannot_be_read_is_named(tmp_path):
    whole = [encode(PICTURE, "WEBP"), encode(PICTURE, "TIFF"), exr_file(dict(Y=HALVES[..., 0])),
             dds_file(b"DXT1", 32, 32, bytes(512)), ktx2_file(37, 38, 21, TEXELS.tobytes())]
    files = [data[:end] for data in whole for end in (9, -200)]
    files += [dds_file(b"DXT1", 4, 4, bytes(48), caps2=0xfe00), dds_file(96, 4, 4, bytes(16)),
              ktx2_file(0, 4, 4, bytes(16))]
    stored = load_images(tmp_path, files)
    assert len(stored.images) == 0 and len(stored.messages.splitlines()) == len(files)
    assert all(word in stored.messages for word in ("cube map", "DXGI format 96", "Basis"))


def test_gltf_extensions_and_their_fallbacks(tmp_path):
    files = [encode(TEXELS), ktx2_file(0, 4, 4, bytes(16)), dds_file(28, 1, 1, b"abcd")]
    gltf = Gltf(images=[{"uri": data_uri(data)} for data in files],
                textures=[dict(source=0, extensions={"KHR_texture_basisu": {"source": 1}}),
                          dict(source=0, extensions={"MSFT_texture_dds": {"source": 2}}),
                          dict(extensions={"KHR_texture_basisu": {"source": 1}})],
                materials=[{"normalTexture": {"index": i}} for i in range(3)],
                extensionsRequired=["KHR_texture_basisu"])
    stored = convert(gltf.save(tmp_path / "a.gltf"), tmp_path / "a.sblob")
    assert_array_equal(stored.map(0, 2), TEXELS)
    assert stored.map(1, 2).tobytes() == b"abcd" and stored.map(2, 2) is None
    assert stored.messages.count("\n") == 1 and "Basis Universal" in stored.messages


@pytest.mark.parametrize("token", ["<UDIM>", "<udim>", "<UVTILE>"])
def test_udim_tiles(tmp_path, token):
    tiles = {(1, 0): TEXELS[:4, :4], (2, 0): TEXELS[4:8, :4], (1, 2): TEXELS[:1, 9:10]}
    for (u, v), texels in tiles.items():
        name = f"u{u + 1}_v{v + 1}" if token == "<UVTILE>" else 1001 + u + 10 * v
        (tmp_path / f"skin.{name}.png").write_bytes(encode(texels.copy()))
    (tmp_path / "a.mtl").write_text(
        f"newmtl m\nmap_Kd skin.{token}.png\nmap_Ke glow.<UDIM>.png\n")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n")
    stored = convert(tmp_path / "a.obj", tmp_path / "a.sblob", "--depfile", tmp_path / "a.d")
    assert stored.messages.count("\n") == 1 and "glow.1001.png is missing" in stored.messages
    assert len((tmp_path / "a.d").read_text().split("skin.")) <= 7
    image, transform = stored.map(0, 0), stored.textures[0]["transform"]
    assert image.shape == (12, 8, 4)
    for (u, v), texels in tiles.items():
        for y, x in np.ndindex(4, 4):
            # Stored v is 1 minus the file's, which runs up the tile.
            at = transform @ [u + (x + 0.5) / 4, 1 - (v + 1 - (y + 0.5) / 4), 1] * [8, 12]
            assert_array_equal(image[int(at[1]), int(at[0])], texels[y % len(texels),
                                                                     x % len(texels)])
