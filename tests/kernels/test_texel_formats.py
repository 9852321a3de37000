"""Kernels read each compact and block format as the host does, which Pillow checks elsewhere."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shading_reference as ref
from device_scene import FLOAT, Builder, Device, c, call, library

SOURCE = """
#include "sceneblob.cl"
kernel void sample(global const float4 *questions, global float4 *answers, uint count,
                   SCB_SCENE_ARGS)
{
    uint i = get_global_id(0);
    if (i >= count)
        return;
    scb_scene scene = SCB_SCENE;
    scb_texture texture = scb_get_texture(scene, (uint)questions[i].w);
    answers[i] = scb_sample_levels(scene, &texture, questions[i].xy, fabs(questions[i].z),
                                   questions[i].z >= 0);
}
"""
FORMATS = sorted(getattr(c, name) for name in dir(c) if name.startswith("SCB_TEXELS_"))
SIZES = [(45, 19), (22, 9), (11, 4)]


def random_level(rng, kind, width, height):
    """Its bytes, and their linear RGBA."""
    plain = library.scb_plain_format(kind)
    data = rng.integers(0, 256, library.scb_level_bytes(kind, width, height), "B")
    rgba = np.zeros((height, width, 4), FLOAT if plain == ref.FLOAT_TEXELS else "B")
    if kind >> 8 == c.SCB_TEXELS_BC7_SRGB >> 8:
        data[::16] = (data[::16] | 1) << np.arange(len(data) // 16) % 9 & 255
    if plain == ref.FLOAT_TEXELS and kind != c.SCB_TEXELS_BC6H:
        call("scb_encode_texels", kind, width, height, rng.random(rgba.shape, FLOAT), data, 1)
    call("scb_decode_texels", kind, width, height, data, rgba, 1)
    return data, ref.decode(plain, rgba)


@cache
def swatches():
    rng, scene, expected = np.random.default_rng(1), Builder(), []
    for kind in FORMATS:
        data, levels = zip(*(random_level(rng, kind, *size) for size in SIZES))
        data = np.concatenate(data)
        image = c.scb_image_input(None, kind, *SIZES[0], data.ctypes.data)
        row = scene.add("image_with", scene.images, None, image,
                        c.scb_image_options(level_count=len(SIZES)))
        for is_nearest in 0, 1:
            scene.texture(row, wrap=(ref.REPEAT, ref.CLAMP), filter=is_nearest)
            expected.append((kind, is_nearest, levels))
    return scene.finish(scene.list()), expected


@pytest.mark.parametrize("max_buffer_bytes", [0, 8192], ids=["plain", "paged"])
def test_every_format_filter_and_level(max_buffer_bytes):
    scene, expected = swatches()
    uv = np.random.default_rng(2).uniform(-0.2, 1.2, (300, 2)).astype(FLOAT)
    questions = np.float32([[*at, level, row] for row in range(len(expected))
                            for level in range(len(SIZES)) for at in uv]).reshape(-1, 4)
    device = Device(SOURCE, "", 0, max_buffer_bytes)
    answers = device.run(scene, "sample", questions, (FLOAT, 4))
    assert len(FORMATS) == 32
    for (kind, is_nearest, levels), found in zip(expected, answers.reshape(-1, len(SIZES), 300, 4)):
        # The host rounds a normal's blue to a byte.
        tolerance = 3e-3 if kind == c.SCB_TEXELS_BC5_NORMAL else 2e-5
        for texels, values in zip(levels, found):
            assert_allclose(values, ref.filter_texels(texels, uv, (ref.REPEAT, ref.CLAMP),
                                                      is_nearest),
                            atol=tolerance * texels.max() * (not is_nearest or tolerance > 1e-3),
                            rtol=1e-5, err_msg=hex(kind))


def test_levels_are_blended_or_the_nearer_is_taken():
    scene, expected = swatches()
    questions = np.float32([[0.3, 0.6, level, row] for level in (1, 2, 1.25, -1.4, -1.6)
                            for row in range(len(expected))])
    answers = Device(SOURCE, "", 0, 0).run(scene, "sample", questions, (FLOAT, 4))
    fine, coarse, blend, lower, upper = answers.reshape(5, -1, 4)
    assert_allclose(blend, 0.75 * fine + 0.25 * coarse, rtol=1e-5)
    assert_array_equal([lower, upper], [fine, coarse])
