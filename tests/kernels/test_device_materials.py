"""Material parameters and lenses, as a kernel sees them."""

import ctypes
from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_allclose

from device_scene import FLOAT, Device, call
from gltf_files import Gltf, convert, encode

LINKS, LAYERS = 1, 32
DEVICE_SOURCE = """#include "sceneblob.cl"
kernel void ask(global const float *questions, global float3 *answers, uint count, SCB_SCENE_ARGS)
{
    uint i = get_global_id(0);
    scb_scene scene = SCB_SCENE;
    scb_surface surface;
    scb_hit hit = {1, 0.25f, 0.25f, 0, i};
    if (i >= count || !scb_get_surface(scene, &hit, &surface))
        return;
    scb_shading s = scb_evaluate_material(scene, &surface, 0);
    scb_camera camera = scb_get_camera(scene, 0);
    scb_lens lens = scb_get_lens(scene, 0);
    scb_ray ray = scb_lens_ray(&camera, &lens, (float2)0.5f, 1, (float2)(questions[i], 0.25f));
    float3 found[] = {{s.clearcoat, s.specular, s.iridescence_thickness}, s.absorption,
                      s.anisotropy * s.anisotropy_direction, s.emission, vload3(0, ray.origin),
                      vload3(0, ray.direction)};
    for (uint k = 0; k < 6; k++)
        answers[6 * i + k] = found[k];
}"""


def test_parameters_and_lenses_on_the_device(tmp_path):
    gltf = Gltf(cameras=[dict(type="perspective", perspective=dict(yfov=np.pi / 2), extras=dict(
        sceneblob_lens_radius=0.5, sceneblob_focus_distance=4, sceneblob_shift=[0.25, 0]))])
    image = {"index": gltf.texture(encode(np.uint8([[[51, 102, 255, 204]]])))}
    layered = dict(
        clearcoat=dict(clearcoatFactor=0.5, clearcoatTexture=image),
        specular=dict(specularTexture=image), iridescence=dict(iridescenceThicknessTexture=image),
        volume=dict(attenuationColor=[1, 0.5, 0.25], attenuationDistance=2),
        anisotropy=dict(anisotropyStrength=0.5, anisotropyRotation=np.pi / 2))
    for extensions in {}, layered, {"unlit": {}}:
        material = gltf.add("materials", extensions={
            "KHR_materials_" + name: members for name, members in extensions.items()})
        gltf.add("nodes", mesh=gltf.mesh(material=material, COLOR_0=np.float32([[1, 0, 0]] * 3),
                                         TEXCOORD_0=np.float32([[0, 1], [1, 1], [0, 0]])))
    gltf.add("nodes", camera=0)
    gltf.save(tmp_path / "a.glb")
    scene = ctypes.c_void_p()
    call("scb_open", bytes(convert(tmp_path / "a.glb", tmp_path / "a.sblob").path), None,
         ctypes.byref(scene))
    found = Device(DEVICE_SOURCE, "", LINKS | LAYERS).run(
        SimpleNamespace(scene=scene), "ask", np.float32([0, 0.25, 1]),
        np.dtype([("values", FLOAT, (6, 4))]))["values"][..., :3]
    assert_allclose(found[:, 0], [[0, 1, 400], [0.1, 0.8, 220], [0, 0, 400]], rtol=1e-5)
    assert_allclose(found[1, 1:3], [np.log([1, 2, 4]) / 2, [0, 0.5, 0]], atol=1e-6)
    assert not found[0, 1:4].any() and found[2, 3].tolist() == [1, 0, 0]
    origins, directions = found[:, 4], found[:, 5]
    assert_allclose(origins, [[0, 0, 0], [0, 0.25, 0], [0, 0.5, 0]], atol=1e-6)
    assert_allclose(origins - 4 * directions / directions[:, 2:], [[2, 0, -4]] * 3, atol=1e-5)
