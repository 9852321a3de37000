"""Material parameters, lenses, variants and extras: from each format, to the device, and out."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from conftest import COMMAND, ROOT, run
from gltf_files import Gltf, convert, encode, glb_json
from pbrt_files import read, world
from spec_reader import Scene

CASES = ROOT / "tests/import/materials"
SPEC = (ROOT / "spec/appearance.md").read_text()
NAMES = [line.split()[1]
         for line in SPEC[SPEC.index("| clearcoat |"):].split("\n\n")[0].split("\n")]


@pytest.fixture
def case(tmp_path):
    return lambda name, *options: convert(CASES / name, tmp_path / "a.sblob", *options)


def load(gltf, folder, *options):
    gltf.save(folder / "in.glb")
    return convert(folder / "in.glb", folder / "a.sblob", *options)


def tables(stored):
    return Scene(stored.path.read_bytes())


def parameters(stored, material=0):
    rows = tables(stored).material_parameters
    return {NAMES[row["parameter"]]: row["value"] for row in rows[rows["material"] == material]}


def export(stored, name="out.glb"):
    path = stored.path.with_name(name)
    run(COMMAND, "export", stored.path, "-o", path)
    if name.endswith(".glb") and not run(
            "sh", "-c", "node -e 'require(`gltf-validator`)'", status=None).returncode:
        run("node", ROOT / "tests/support/validate_gltf.js", path)
    return path


def test_every_extension_comes_back(tmp_path):
    gltf = Gltf()
    image = {"index": gltf.texture(encode(np.uint8([[[9, 99, 199, 249]]]))), "texCoord": 0}
    extensions = {"KHR_materials_" + name: members for name, members in dict(
        transmission=dict(transmissionFactor=1),
        volume=dict(thicknessFactor=2, thicknessTexture=image, attenuationDistance=0.5,
                    attenuationColor=[1, 0.5, 0.25]),
        clearcoat=dict(clearcoatFactor=0.5, clearcoatTexture=image, clearcoatRoughnessFactor=0.25,
                       clearcoatRoughnessTexture=image,
                       clearcoatNormalTexture=image | {"scale": 2}),
        sheen=dict(sheenColorFactor=[1, 0, 0.5], sheenColorTexture=image, sheenRoughnessFactor=0.5,
                   sheenRoughnessTexture=image),
        specular=dict(specularFactor=0.5, specularTexture=image, specularColorFactor=[2, 1, 0],
                      specularColorTexture=image),
        iridescence=dict(iridescenceFactor=1, iridescenceTexture=image, iridescenceIor=1.5,
                         iridescenceThicknessMinimum=50, iridescenceThicknessMaximum=800,
                         iridescenceThicknessTexture=image),
        anisotropy=dict(anisotropyStrength=0.5, anisotropyRotation=1, anisotropyTexture=image),
        dispersion=dict(dispersion=0.25),
        diffuse_transmission=dict(
            diffuseTransmissionFactor=0.5, diffuseTransmissionTexture=image,
            diffuseTransmissionColorFactor=[0, 1, 0], diffuseTransmissionColorTexture=image)
    ).items()}
    gltf.add("nodes", mesh=gltf.mesh(material=gltf.add("materials", extensions=extensions)))
    stored = load(gltf, tmp_path)
    assert list(parameters(stored)) == NAMES and len(stored.images) == 2
    written = glb_json(export(stored))["materials"][0]["extensions"]
    for members in written.values():
        for value in members.values():
            if isinstance(value, dict):
                value["index"] = 0
    assert written == extensions


def test_variants_are_kept_and_chosen(tmp_path):
    def varied(*pairs):
        mappings = [dict(material=material, variants=[variant]) for variant, material in pairs]
        return gltf.primitive(material=0, extensions={"KHR_materials_variants": {
            "mappings": mappings}})

    def worn(stored):
        ids = stored.triangle_materials(stored.placements()[0])
        return "".join(stored.name(stored.materials[i]) for i in ids)

    gltf = Gltf(materials=[{"name": name} for name in "abc"], extensions={
        "KHR_materials_variants": {"variants": [{"name": "day"}, {"name": "night"}]}})
    primitives = [varied((0, 1), (1, 2)), gltf.primitive(material=0), varied((1, 1))]
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=primitives))
    stored = load(gltf, tmp_path)
    assert worn(stored) == "aaa"
    for source in tmp_path / "in.glb", stored.path, export(stored):
        for name, expected in ("day", "baa"), ("night", "cab"):
            assert worn(convert(source, tmp_path / "b.sblob", "--variant", name)) == expected
    result = run(COMMAND, "convert", stored.path, "-o", tmp_path / "b.sblob", "--variant", "dusk",
                 status=None)
    assert result.returncode and '"day", "night"' in result.stderr


def test_extras_keep_their_digits_and_their_owners(tmp_path):
    def extras(owner):
        return {"of": owner, "id": 2**63 + 1, "real": 1.0, "text": 'a "}, \\', "list": [[], {}]}

    gltf = Gltf(extras=[1, 2], cameras=[dict(
        type="perspective", perspective=dict(yfov=1, znear=1), extras=extras("cameras"))])
    gltf["asset"]["extras"] = "mine"
    gltf.add("materials", extras=extras("materials"))
    gltf.add("meshes", primitives=[gltf.primitive(material=0)], extras=extras("meshes"))
    gltf.add("nodes", mesh=0, camera=0, extras=extras("nodes") | {"sceneblob_mask": 3})
    gltf.add("scenes", nodes=[0], extras=extras("scenes"))
    stored = convert(load(gltf, tmp_path).path, tmp_path / "b.sblob", "--compress")
    written = glb_json(export(stored))
    for array in "cameras", "materials", "meshes", "nodes", "scenes":
        assert json.dumps(written[array][0]["extras"]) == json.dumps(gltf[array][0]["extras"])
    assert (written["extras"], written["asset"]["extras"]) == ([1, 2], "mine")


def test_meshes_of_one_geometry_keep_their_own_extras(tmp_path):
    gltf = Gltf()
    primitive = gltf.primitive()
    for i in range(2):
        gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive], extras={"part": i}))
    gltf.add("scenes", nodes=[0, 1])
    written = glb_json(export(load(gltf, tmp_path)))
    assert [mesh["extras"] for mesh in written["meshes"]] == [{"part": 0}, {"part": 1}]


def test_ordinary_gltf_files(case, sceneblob, tmp_path):
    assert parameters(case("required_clearcoat.gltf"))["clearcoat"][0] > 0
    assert parameters(case("attenuation.gltf"))["attenuation_colour"].argmax() == 0
    assert b'{"my_bsdf":"velvet"}' in case("material_extras.gltf").strings
    assert "minVersion" in sceneblob("convert", CASES / "min_version.gltf", "-o",
                                     tmp_path / "b.sblob", status=1).stderr
    unlit = glb_json(export(case("unlit_vertex_colour.gltf")))["materials"][0]
    assert unlit["extensions"] == {"KHR_materials_unlit": {}}
    assert unlit["pbrMetallicRoughness"]["baseColorFactor"] == [1, 1, 1, 1]
    gold = case("specgloss_gold_factor.gltf").materials[0]
    textured = case("specgloss_gold_texture.gltf")
    assert gold["metallic"] == 1 and textured.map(0, 1)[0, 0, 2] == 255
    assert_allclose((textured.map(0, 0)[0, 0] / 255) ** 2.2, gold["base_colour"], atol=0.02)


def test_both_names_of_meshopt(case):
    if not list(COMMAND.parent.glob("*/meshoptimizer.so")):
        pytest.skip("needs meshoptimizer")
    assert (case("khr_meshopt.gltf").corners(0) == case("ext_meshopt.gltf").corners(0)).all()


def test_glass_is_seen_in_an_mtl_and_comes_back(case, tmp_path):
    path = export(case("glass.gltf"), "out.obj")
    assert "d 0.25" in path.with_suffix(".mtl").read_text().splitlines()
    material = convert(path, tmp_path / "b.sblob").materials[0]
    assert (material["transmission"], material["base_colour"][3]) == (1, 1)


def test_layers_of_an_mtl(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl m\nPc 0.5\nPcr 0.25\nPs 1\naniso 0.5\nanisor 0.25\n")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n")
    stored = convert(tmp_path / "a.obj", tmp_path / "a.sblob")
    for found in map(parameters, (stored, convert(export(stored, "b.obj"), tmp_path / "b.sblob"))):
        assert_allclose([found[name] for name in ("clearcoat", "sheen_colour", "anisotropy")],
                        [[0.5, 0, 0], [1, 1, 1], [0.5, np.pi / 2, 0]], rtol=1e-6)


def test_pbrt_surfaces(case):
    stored = case("roughness_texture.pbrt")
    assert_allclose([stored.materials[0]["roughness"] * stored.map(0, 1)[0, 0, 1],
                     stored.materials[1]["roughness"]], 0.1 ** 0.5, rtol=1e-5)
    assert case("checker_of_images.pbrt").map(0, 0)[0, 0].tolist() == [255, 0, 0, 255]
    stored = case("default_uv.pbrt")
    assert (stored.corners(0, "uv0") == stored.corners(0)[..., :2] * [1, -1] + [0, 1]).all()
    assert case("v3_scoped_names.pbrt").materials[0]["base_colour"].tolist() == [1, 0, 0, 1]
    assert case("uber_kt.pbrt").materials[0]["transmission"] == 1
    found = parameters(case("difftrans.pbrt"))
    assert_allclose(found["diffuse_transmission"][0] * found["diffuse_transmission_colour"],
                    [0.1, 0.9, 0.1], rtol=1e-6)
    stored = case("aniso.pbrt")
    alpha, (strength, angle, _) = stored.materials[0]["roughness"] ** 2, parameters(stored)[
        "anisotropy"]
    assert_allclose([alpha, alpha + (1 - alpha) * strength**2, angle],
                    [0.001, 0.5, np.pi / 2], 1e-5)
    export(stored)
    assert "subsurface" in case("subsurface.pbrt").messages
    assert "animation" in case("motion_start.pbrt").messages


def test_pbrt_cameras_and_lights(case, tmp_path):
    assert case("v3_point_from.pbrt").lights[0]["to_scene"][:, 3].tolist() == [0, 0, 1]
    assert case("screenwindow.pbrt").cameras[0]["to_scene"][:2, 3].tolist() == [1, 1]
    stored = convert(export(case("dof.pbrt")), tmp_path / "b.sblob")
    assert tables(stored).lenses[["lens_radius", "focus_distance"]].tolist() == [(0.5, 2)]
    stored = read(tmp_path, 'Camera "perspective" "float screenwindow" [0 2 -1 1] WorldBegin')
    assert tables(stored).lenses["shift"].tolist() == [[0.5, 0]]
    nodes = glb_json(export(case("camera_export.pbrt")))["nodes"]
    assert np.abs(next(n for n in nodes if "camera" in n)["rotation"]).tolist() == [0, 1, 0, 0]


def test_lengths_follow_a_change_of_unit(case, tmp_path):
    glass, lens = convert(CASES / "attenuation.gltf", tmp_path / "glass.sblob"), case("dof.pbrt")
    scaled = convert(glass.path, tmp_path / "scaled.sblob", lens.path, "--scale", 0.25)
    before, after = (tables(stored).material_parameters for stored in (glass, scaled))
    is_distance = before["parameter"] == 9
    assert is_distance.sum() == 1
    assert_allclose(after["value"], before["value"] * np.where(is_distance, 0.25, 1)[:, None])
    assert tables(scaled).lenses[["lens_radius", "focus_distance"]].tolist() == [(0.125, 0.5)]


def loop_limit(points, faces, levels):
    """Loop's rules, vertex by vertex."""
    for level in range(levels + 1):
        across, rings = {}, [set() for _ in points]
        for a, b, c in (np.roll(face, k) for face in faces for k in range(3)):
            across.setdefault(frozenset((a, b)), []).append(c)
            rings[a] |= {b, c}
        moved = []
        for i, ring in enumerate(rings):
            rim = [k for k in ring if len(across[frozenset((i, k))]) == 1]
            beta = 3 / 16 if len(ring) == 3 else 3 / (8 * len(ring))
            weight = 1 / 8 if rim else beta
            if level == levels:
                weight = 1 / 5 if rim else 1 / (len(ring) + 3 / (8 * beta))
            moved.append(points[i] + weight * sum(points[k] - points[i] for k in rim or ring))
        if level == levels:
            return np.array(moved)[faces]
        middle = {edge: len(points) + i for i, edge in enumerate(across)}
        points = moved + [sum(points[k] for k in edge) / 2 if len(tips) == 1 else sum(
            3 * points[k] + points[t] for k, t in zip(edge, tips)) / 8
            for edge, tips in across.items()]
        faces = [piece for a, b, c in faces
                 for p, q, r in [[middle[frozenset(e)] for e in ((a, b), (b, c), (c, a))]]
                 for piece in ((a, p, r), (b, q, p), (c, r, q), (r, p, q))]


@pytest.mark.parametrize("face_count", [3, 4])
def test_loop_subdivision(tmp_path, face_count):
    points = np.random.default_rng(1).integers(-9, 9, (4, 3))
    faces = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])[:face_count]
    stored = read(tmp_path, f"""Shape "loopsubdiv" "integer levels" 2 "point3 P" {points.ravel()}
        "integer indices" {faces.ravel()}""")
    assert_allclose(world(stored), loop_limit(points.astype(float), faces, 2), atol=1e-5)
