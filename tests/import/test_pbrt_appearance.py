"""The pbrt reader: materials, textures, lights and the camera."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pbrt_files import TRIANGLE, read
from PIL import Image

DOUBLE_SIDED, SOLID = 1, 2
LUMINANCE = [0.2126, 0.7152, 0.0722]


def worn(scene, placement=0):
    return scene.materials[scene.placements()[placement]["material"]]


def write_pfm(path, rgb):
    header = f"PF\n{rgb.shape[1]} {rgb.shape[0]}\n-1\n"
    path.write_bytes(header.encode() + rgb[::-1].astype("<f4").tobytes())


@pytest.mark.parametrize("material, expected", [
    ('"diffuse" "rgb reflectance" [0.1 0.2 0.3]',
     dict(base_colour=[0.1, 0.2, 0.3, 1], roughness=1, metallic=0, ior=1, flags=DOUBLE_SIDED)),
    ('"diffuse" "spectrum reflectance" [300 0.4 800 0.4]', dict(base_colour=[0.4, 0.4, 0.4, 1])),
    ('"coateddiffuse" "float roughness" 0.0016', dict(roughness=0.2, ior=1.5)),
    ('"coateddiffuse" "float uroughness" 0.04 "float vroughness" 0.05 "bool remaproughness" false',
     dict(roughness=0.2)),
    ('"conductor" "rgb eta" [1 3 1] "rgb k" [0 0 2]',
     dict(base_colour=[0, 0.25, 0.5, 1], metallic=1, roughness=0)),
    ('"conductor" "spectrum eta" "metal-Au-eta" "spectrum k" "metal-Au-k"',
     dict(base_colour=[1, 0.77, 0.34, 1])),
    ('"metal" "spectrum eta" "three.spd" "float k" 0', dict(base_colour=[0.25, 0.25, 0.25, 1])),
    ('"dielectric" "spectrum eta" "glass-BK7"',
     dict(transmission=1, ior=1.52, flags=DOUBLE_SIDED | SOLID)),
    ('"thindielectric"', dict(transmission=1, flags=DOUBLE_SIDED)),
    ('"glass" "float index" 1.33 "color Kt" [1 0 0]', dict(ior=1.33, base_colour=[1, 0, 0, 1])),
    ('"plastic" "float roughness" 0.04 "bool remaproughness" "false"', dict(roughness=0.2)),
    ('"disney" "float metallic" 0.7 "float roughness" 0.3', dict(metallic=0.7, roughness=0.3)),
    ('"mix" "string materials" ["absent" "shiny"] "float amount" 0.8', dict(metallic=1)),
])
def test_materials(tmp_path, material, expected):
    (tmp_path / "three.spd").write_text("# nm, value\n400 3\n700 3\n")
    scene = read(tmp_path, f"""MakeNamedMaterial "shiny" "string type" "mirror"
                               Material {material} {TRIANGLE}""")
    for field, value in expected.items():
        assert_allclose(worn(scene)[field], value, atol=1e-6, err_msg=field)


def test_names_order_and_late_definitions(tmp_path):
    scene = read(tmp_path, f"""
        MakeNamedMaterial "unused" "string type" "diffuse"
        NamedMaterial "late" {TRIANGLE}
        MakeNamedMaterial "late" "string type" "diffuse" "texture reflectance" "later"
        Texture "grey" "spectrum" "constant" "rgb value" [0.8 0.8 0.8]
        Texture "later" "spectrum" "scale" "texture tex" "grey" "float scale" 0.5""")
    assert [scene.name(material) for material in scene.materials] == ["unused", "late"]
    assert_allclose(worn(scene)["base_colour"], [0.4, 0.4, 0.4, 1])


def test_version_3_reuses_texture_names_and_lets_shapes_override(tmp_path):
    blocks = [f"""AttributeBegin Texture "t" "color" "constant" "color value" [{red} 0 0]
        Material "matte" "texture Kd" "t" {TRIANGLE} AttributeEnd """ for red in (0.25, 0.75)]
    scene = read(tmp_path, "".join(blocks) + f'{TRIANGLE} "color Kd" [1 0 0] {TRIANGLE}')
    assert [worn(scene, i)["base_colour"][0] for i in range(4)] == [0.25, 0.75, 1, 0.5]


def test_image_with_alpha_and_mapping(tmp_path):
    Image.fromarray(np.uint8([[[200, 0, 0], [0, 200, 0]]])).save(tmp_path / "colour.png")
    Image.fromarray(np.uint8([[255, 0]])).save(tmp_path / "holes.png")
    scene = read(tmp_path, f"""
        Texture "c" "spectrum" "imagemap" "string filename" "colour.png" "float uscale" 2
            "float vscale" 3 "float udelta" 0.5 "float vdelta" 0.25
        Texture "a" "float" "imagemap" "string filename" "holes.png"
        Material "diffuse" "texture reflectance" "c"
        {TRIANGLE} "point2 uv" [0.1 0.2  1 0  0 1] "texture alpha" "a" {TRIANGLE}""")
    assert [worn(scene, i)["alpha_mode"] for i in range(2)] == [1, 0]
    texture = scene.textures[worn(scene)["textures"][0]]
    assert scene.image(texture["image"]).tolist() == [[[200, 0, 0, 255], [0, 200, 0, 0]]]
    assert_allclose(texture["transform"] @ [*scene.array(0, "uv0")[0], 1],
                    [2 * 0.1 + 0.5, 1 - (3 * 0.2 + 0.25)], atol=1e-6)


def test_checkerboard_starts_with_its_first_colour(tmp_path):
    scene = read(tmp_path, f"""Texture "c" "spectrum" "checkerboard" "float uscale" 4
        "float vscale" 4 Material "diffuse" "texture reflectance" "c" {TRIANGLE}""")
    texture = scene.textures[worn(scene)["textures"][0]]
    for u, v, white in [(0.1, 0.1, True), (0.3, 0.1, False), (0.3, 0.8, True), (0.6, 0.3, False)]:
        x, y = np.int32(2 * (texture["transform"] @ [u, 1 - v, 1] % 1))
        assert (scene.image(texture["image"])[y, x, 0] > 0) == white


@pytest.mark.parametrize("light, shape, radiance, flags", [
    ('"rgb L" [4 2 1] "float scale" 3', TRIANGLE, [12, 6, 3], 0),
    ('"float power" 8 "bool twosided" true', 'Shape "disk" "float radius" 2',
     [1 / np.pi ** 2] * 3, DOUBLE_SIDED),
    ('"float power" 2', f"Scale 2 2 2 {TRIANGLE}", [1 / np.pi] * 3, 0),
])
def test_area_lights(tmp_path, light, shape, radiance, flags):
    scene = read(tmp_path, f'AttributeBegin AreaLightSource "diffuse" {light} {shape} AttributeEnd '
                 + TRIANGLE)
    assert_allclose(worn(scene)["emission"] * worn(scene)["emission_strength"], radiance, rtol=1e-6)
    assert worn(scene)["flags"] == flags and not worn(scene, 1)["emission"].any()


def test_punctual_lights(tmp_path):
    point, spot, sun = read(tmp_path, """Translate 0 0 10
        LightSource "point" "point3 from" [1 2 3] "blackbody I" 2856 "float scale" 5
        LightSource "spot" "point3 to" [3 0 0] "float coneangle" 40 "rgb I" [2 4 8]
        LightSource "distant" "point3 from" [0 5 0] "point3 to" [0 0 0] "float illuminance" 7
    """).lights
    assert [point["kind"], spot["kind"], sun["kind"]] == [0, 1, 2]
    assert_allclose(point["to_scene"][:, 3], [1, 2, 13])
    # CIE illuminant A, a black body at 2856 K, has the chromaticity (0.4476, 0.4074).
    assert_allclose(point["colour"] * point["intensity"] / 5, [1.845, 0.826, 0.233], atol=0.02)
    assert_allclose(-spot["to_scene"][:, 2], [1, 0, 0])
    assert_allclose(np.degrees([spot["inner_cone_radians"], spot["outer_cone_radians"]]), [35, 40],
                    rtol=1e-6)
    assert_allclose(spot["colour"] * spot["intensity"], [2, 4, 8])
    assert_allclose([*-sun["to_scene"][:, 2], sun["intensity"]], [0, -1, 0, 7])


def centres(width, height):
    return np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)


def latitude_longitude_directions():
    u, v = centres(128, 64)
    ring, around = np.sin(np.pi * v), 2 * np.pi * u
    return np.dstack([ring * np.cos(around), ring * np.sin(around), np.cos(np.pi * v)])


def equal_area_directions():
    u, v = (2 * axis - 1 for axis in centres(64, 64))
    side = 1 - abs(u) - abs(v)
    r = 1 - abs(side)
    angle = ((abs(v) - abs(u)) / r + 1) * np.pi / 4
    ring = r * np.sqrt(2 - r * r)
    return np.dstack([np.copysign(np.cos(angle) * ring, u), np.copysign(np.sin(angle) * ring, v),
                      np.copysign(1 - r * r, side)])


@pytest.mark.parametrize("parameter, directions", [("mapname", latitude_longitude_directions),
                                                   ("filename", equal_area_directions)])
def test_environment_shows_each_direction_where_pbrt_does(tmp_path, parameter, directions):
    write_pfm(tmp_path / "sky.pfm", directions() + 1)
    scene = read(tmp_path, f"""LightSource "infinite" "string {parameter}" "sky.pfm"
                               "float illuminance" 10""")
    light = scene.lights[0]
    image = scene.image(light["image"])[..., :3]
    u, v = centres(image.shape[1], image.shape[0])
    ring, around = np.sin(np.pi * v), 2 * np.pi * (u - 0.5)
    local = np.dstack([ring * np.sin(around), np.cos(np.pi * v), -ring * np.cos(around)])
    assert_allclose(image - 1, local @ light["to_scene"][:, :3].T, atol=0.03)
    assert_allclose(light["intensity"] * np.pi * (1 + LUMINANCE[2] * 2 / 3), 10, rtol=0.01)


@pytest.mark.parametrize("width, height, half_height", [(200, 100, 1), (100, 200, 2)])
def test_camera(tmp_path, width, height, half_height):
    camera = read(tmp_path, f"""LookAt 1 2 3  1 2 4  0 1 0 Camera "perspective" "float fov" 90
        Film "rgb" "integer xresolution" {width} "integer yresolution" {height}
        WorldBegin""").cameras[0]
    assert_allclose(np.tan(camera["height"] / 2), half_height, rtol=1e-6)
    assert camera["aspect_ratio"] == width / height
    # Looking along +z, pbrt has +x on the right.
    assert camera["to_scene"].tolist() == [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, -1, 3]]


def test_orthographic_camera(tmp_path):
    camera = read(tmp_path, 'Camera "orthographic" "float screenwindow" [-6 6 -2 2]').cameras[0]
    assert (camera["kind"], camera["height"], camera["aspect_ratio"]) == (1, 4, 3)


@pytest.mark.parametrize("start, end, luminance", [
    ("", "", 1), ("", "WorldEnd", 5), ('Film "image"', "", 5)])
def test_only_version_4_normalises_an_emitted_spectrum(tmp_path, start, end, luminance):
    light, = read(tmp_path, f'{start} WorldBegin LightSource "point" "spectrum I" [300 5 900 5] '
                            f'{TRIANGLE} {end}').lights
    assert_allclose(light["intensity"] * light["colour"] @ LUMINANCE, luminance, rtol=0.01)
