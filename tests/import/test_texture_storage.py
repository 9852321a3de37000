"""How images are stored: compact, as blocks, plain, or as their mean alone."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import shading_reference as ref
import spec_reader
from device_scene import c, call, library
from gltf_files import Gltf, convert, data_uri, encode, load_images
from image_samples import BLOCKS, dds_file


def waves(seed, side=64):
    """Smooth channels that have nothing in common, and a little noise."""
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(30, 220, (3, 3, 3), np.uint8))
    rgb = np.asarray(coarse.resize((side + 3, side), Image.BICUBIC)).clip(2, 250)
    return np.dstack([rgb + rng.integers(0, 3, rgb.shape), np.full(rgb.shape[:2], 255)]).astype("B")


def psnr(a, b):
    return 10 * np.log10(255 ** 2 / np.mean((a.astype(float) - b)[..., :3] ** 2))


def pfm(rgb):
    return b"PF\n%d %d\n-1\n" % rgb.shape[1::-1] + rgb[::-1].astype("<f4").tobytes()


COLOUR = waves(1)
LEAF = np.dstack([COLOUR[..., :3], np.where(waves(2)[..., 0] > 120, 255, 0)]).astype("B")
ACROSS = (COLOUR[..., :2] / 255 - 0.5) + np.random.default_rng(1).normal(0, 0.05, (64, 67, 2))
NORMALS = np.dstack([ACROSS, np.sqrt(1 - (ACROSS ** 2).sum(2)), np.ones((64, 67))]) * 127.5 + 128
SKY = np.exp2(COLOUR[..., :3] / 32).astype("f2")
# Each with its compact format and its block format.
IMAGES = [(COLOUR, "RGB8_LINEAR", "BC7_SIMPLE_RGB_LINEAR"),
          (LEAF, "RGBA8_LINEAR", "BC7_SIMPLE_LINEAR"),
          (COLOUR[..., [0, 0, 0, 3]], "GREY8_LINEAR", "BC4_LINEAR"),
          (LEAF[..., [0, 0, 0, 3]], "GREY_ALPHA8_LINEAR", "BC7_SIMPLE_LINEAR"),
          (COLOUR[..., [3, 1, 2, 3]], "GB8_LINEAR", "BC5_GB"),
          (NORMALS.astype("B"), "RGB8_LINEAR", "BC5_NORMAL"),
          (SKY, "RGB16F", "BC6H"), (SKY.astype("f4") * 1001, "RGB32F", "RGB32F"),
          (-SKY[..., [0, 0, 0]], "GREY16F", "GREY16F")]
FILES = [pfm(texels) if texels.dtype.kind == "f" else encode(np.ascontiguousarray(texels))
         for texels, *_ in IMAGES]


def formats(column):
    return [getattr(c, f"SCB_TEXELS_{row[column]}") for row in IMAGES]


def test_compact_formats_lose_nothing(tmp_path, sceneblob):
    stored = load_images(tmp_path, FILES, as_normals=True)
    assert list(stored.images["format"]) == formats(1)
    plain = convert(tmp_path / "images.gltf", tmp_path / "plain.sblob", "--plain-textures")
    assert set(plain.images["format"]) == {1, 2}
    for index, (texels, name, _) in enumerate(IMAGES):
        assert_array_equal(stored.image(index)[..., :texels.shape[2]], texels)
        for level in range(7):
            assert_allclose(stored.image(index, level), plain.image(index, level),
                            rtol=2 ** -11 if "16F" in name else 1e-6)
    assert "grey_alpha8_linear" in sceneblob("dump", "--records", "images", stored.path).stdout


@pytest.mark.parametrize("options", [[], ["--compress-textures"]])
def test_converting_again_keeps_the_bytes(tmp_path, options):
    stored = load_images(tmp_path, FILES, *options)
    packed = convert(stored.path, tmp_path / "packed.sblob", "--compress", "--threads", 1, *options)
    assert_array_equal(packed.texels, stored.texels)
    assert_array_equal(spec_reader.Scene(packed.path.read_bytes()).texels, stored.texels)
    small = convert(stored.path, tmp_path / "small.sblob", "--max-texture-size", 20)
    plain = convert(stored.path, tmp_path / "plain.sblob", "--plain-textures")
    for index in range(len(FILES)):
        assert_array_equal(small.image(index), stored.image(index, 2))
        assert_array_equal(plain.image(index), stored.image(index))


@pytest.mark.parametrize("index, kind", [(0, 4), (6, 5), (7, 6)])
def test_three_channels_have_filters_of_their_own(tmp_path, index, kind):
    stored = load_images(tmp_path, [FILES[index]], "--compress")
    data = stored.path.read_bytes()
    assert kind in spec_reader.Head(data).packed["filter"]
    assert_array_equal(spec_reader.Scene(data).texels, stored.texels)


def test_compressed_textures_stay_close(tmp_path):
    stored = load_images(tmp_path, FILES, "--compress-textures", as_normals=True)
    assert list(stored.images["format"]) == formats(2)
    for index, (texels, *_) in enumerate(IMAGES):
        found = stored.image(index)
        if texels.dtype.kind == "f":
            assert np.abs(found[..., :3] / texels - 1).mean() < 0.04
        else:
            assert psnr(found, texels) > 38
            assert_array_equal(found[..., 3], texels[..., 3], "holes and solid texels are exact")


@pytest.mark.parametrize("name, kind, least", [
    ("bc1", "BC1_SRGB", 34), ("bc2", "BC2_SRGB", 34), ("bc3", "BC3_SRGB", 34),
    ("bc7", "BC7_SRGB", 38), ("bc7", "BC7_SIMPLE_RGB_SRGB", 38)])
def test_pillow_reads_what_the_encoders_write(name, kind, least):
    kind, texels = getattr(c, f"SCB_TEXELS_{kind}"), COLOUR if "RGB_" in kind else LEAF
    blocks = np.zeros(library.scb_level_bytes(kind, 67, 64), "B")
    call("scb_encode_texels", kind, 67, 64, texels, blocks, 0)
    code = dict(bc1=b"DXT1", bc2=b"DXT3", bc3=b"DXT5").get(name, BLOCKS[name][0])
    found = np.asarray(Image.open(io.BytesIO(dds_file(code, 67, 64, blocks))))
    is_solid = texels[..., 3] == 255
    assert psnr(found[is_solid], texels[is_solid]) > least
    assert_allclose(found[..., 3].astype(int), texels[..., 3], atol=texels is COLOUR)


def test_flat_colours_stay_flat_and_black_stays_black(tmp_path):
    patches = np.uint8([[[0, 0, 0], [255, 0, 0]], [[255, 255, 255], [10, 128, 201]]])
    texels = patches.repeat(8, 0).repeat(8, 1)
    found = load_images(tmp_path, [encode(texels)], "--compress-textures").image(0)[..., :3]
    assert_array_equal(found[:8], texels[:8])
    assert_allclose(found.astype(int), texels, atol=1)


@pytest.fixture
def painted(tmp_path):
    """One triangle, with the image in several slots."""
    use = {"index": 0}
    gltf = Gltf(images=[{"uri": data_uri(encode(LEAF))}], textures=[{"source": 0}])
    gltf.add("materials", alphaMode="BLEND", emissiveFactor=[1, 0.5, 2], emissiveTexture=use,
             pbrMetallicRoughness=dict(baseColorFactor=[0.5, 1, 1, 1], baseColorTexture=use,
                                       metallicRoughnessTexture=use),
             extensions={"KHR_materials_clearcoat": dict(clearcoatFactor=1, clearcoatTexture=use)})
    gltf.add("materials", alphaMode="MASK",
             pbrMetallicRoughness=dict(baseColorTexture={"index": 0, "texCoord": 2}))
    return gltf.save(tmp_path / "a.gltf")


@pytest.mark.parametrize("is_converted_first", [False, True])
def test_a_texture_that_is_left_out_leaves_its_mean(tmp_path, painted,
                                                    is_converted_first):
    source = convert(painted, tmp_path / "a.sblob").path if is_converted_first else painted
    stored = convert(source, tmp_path / "bare.sblob", "--no-textures")
    colour, data = (ref.decode(kind, LEAF).mean((0, 1)) for kind in (ref.SRGB, ref.LINEAR))
    blended, masked = stored.materials
    assert len(stored.images) == len(stored.textures) == 0 and stored.messages == ""
    assert_allclose(blended["base_colour"], colour * [0.5, 1, 1, 1], rtol=1e-6)
    assert_allclose(blended["emission"], colour[:3] * [1, 0.5, 2], rtol=1e-6)
    assert_allclose([blended["roughness"], blended["metallic"]], data[1:3], rtol=1e-6)
    assert_allclose(masked["base_colour"], [*colour[:3], 1], rtol=1e-6)
    coat = spec_reader.Scene(stored.path.read_bytes()).material_parameters[0]
    assert_allclose(coat["value"][0], data[0], rtol=1e-6)


def test_an_environment_leaves_its_mean(tmp_path):
    (tmp_path / "sky.pfm").write_bytes(pfm(SKY))
    (tmp_path / "a.pbrt").write_text('WorldBegin LightSource "infinite" "string mapname" "sky.pfm"')
    whole = convert(tmp_path / "a.pbrt", tmp_path / "a.sblob")
    assert whole.images[0]["format"] == c.SCB_TEXELS_RGB16F
    for source in tmp_path / "a.pbrt", whole.path:
        bare = convert(source, tmp_path / "bare.sblob", "--no-textures")
        assert len(bare.images) == 0
        assert_allclose(bare.lights[0]["colour"],
                        whole.lights[0]["colour"] * SKY.astype(float).mean((0, 1)), rtol=1e-6)


def test_blocks_are_exported_as_they_decode(tmp_path, painted, sceneblob):
    stored = convert(painted, tmp_path / "a.sblob", "--compress-textures")
    sceneblob("export", stored.path, "-o", tmp_path / "a.glb")
    assert_array_equal(convert(tmp_path / "a.glb", tmp_path / "b.sblob").map(0, 0),
                       stored.map(0, 0))
    sceneblob("convert", painted, "-o", tmp_path / "b.sblob", "--compress-textures",
              "--plain-textures", status=2)


def test_a_projected_pbrt_texture_leaves_its_mean(tmp_path):
    (tmp_path / "a.png").write_bytes(encode(COLOUR))
    (tmp_path / "a.pbrt").write_text("""WorldBegin
        Texture "t" "spectrum" "imagemap" "string filename" "a.png" "string mapping" "spherical"
        Material "diffuse" "texture reflectance" "t" Shape "disk" """)
    stored = convert(tmp_path / "a.pbrt", tmp_path / "a.sblob")
    assert len(stored.images) == 0 and "texture projection" in stored.messages
    assert_allclose(stored.materials[-1]["base_colour"], ref.decode(ref.SRGB, COLOUR).mean((0, 1)),
                    rtol=1e-5)
