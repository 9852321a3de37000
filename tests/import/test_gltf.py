"""The glTF reader: the values that it stores, and the files that it refuses."""

import ctypes
import ctypes.util
import json
import resource
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conftest import MODULES
from gltf_files import NONE, TRIANGLE, Gltf, convert, data_uri, encode

RANDOM = np.random.default_rng(7)
QUARTER_TURN = [0, 0, 0.5 ** 0.5, 0.5 ** 0.5]
RED = np.full((2, 2, 4), [255, 0, 0, 51], np.uint8)


@pytest.fixture
def load(tmp_path):
    def load(gltf, *options, name="scene.glb"):
        if "nodes" not in gltf:
            for mesh in range(len(gltf.get("meshes", ()))):
                gltf.add("nodes", mesh=mesh)
        return convert(gltf.save(tmp_path / name), tmp_path / "scene.sblob", *options)
    return load


@pytest.fixture
def table(sceneblob, tmp_path):
    def table(stored, name):
        sceneblob("export", stored.path, "--table", name, "-o", tmp_path / "table.npy")
        return np.load(tmp_path / "table.npy")
    return table


@pytest.mark.parametrize("name", ["scene.glb", "scene.gltf"])
def test_attributes_come_back_bit_for_bit(load, name):
    sizes = dict(POSITION=3, NORMAL=3, TANGENT=4, TEXCOORD_0=2, TEXCOORD_1=2, COLOR_0=4)
    arrays = {key: RANDOM.random((9, size), np.float32) for key, size in sizes.items()}
    indices = RANDOM.integers(0, 9, 21).astype(np.uint16)
    gltf = Gltf()
    gltf.mesh(indices=indices, **{key: gltf.accessor(a, stride=20) for key, a in arrays.items()})
    stored = load(gltf, name=name)
    for ours, key in zip(("positions", "normals", "tangents", "uv0", "uv1", "colours"), sizes):
        assert_array_equal(stored.array(0, ours), arrays[key])
    assert_array_equal(stored.array(0, "triangles").ravel(), indices)
    assert stored.messages == ""


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.uint16])
def test_quantized_values(load, kind, normalized):
    low, high = np.iinfo(kind).min, np.iinfo(kind).max
    values = np.array([[low, high, 0], [1, 2, 3], [low + 1, 7, high - 1]], kind)
    gltf = Gltf()
    gltf.mesh(POSITION=gltf.accessor(values, stride=8, normalized=normalized))
    expected = np.maximum(values / high, -1) if normalized else values
    assert_array_equal(load(gltf).array(0, "positions"), np.float32(expected))


@pytest.mark.parametrize("mode, expected", [(4, [[4, 3, 2]]),
                                            (5, [[4, 3, 2], [3, 1, 2], [2, 1, 0]]),
                                            (6, [[3, 2, 4], [2, 1, 4], [1, 0, 4]])])
def test_strips_and_fans_are_wound_as_specified(load, mode, expected):
    gltf = Gltf()
    gltf.mesh(POSITION=RANDOM.random((5, 3), np.float32), indices=np.uint8([4, 3, 2, 1, 0]),
              mode=mode)
    assert_array_equal(load(gltf).array(0, "triangles"), expected)


def test_sparse_values_replace_a_strided_base(load):
    gltf = Gltf()
    sparse = dict(count=1, indices=dict(bufferView=gltf.view(b"\2"), componentType=5121),
                  values=dict(bufferView=gltf.view(struct.pack("<3f", 7, 8, 9))))
    gltf.mesh(POSITION=gltf.accessor(TRIANGLE, stride=16, sparse=sparse))
    assert_array_equal(load(gltf).array(0, "positions"), [[0, 0, 0], [1, 0, 0], [7, 8, 9]])


def test_primitives_join_into_groups(load):
    gltf = Gltf(materials=[{}, {}], animations=[{}])
    coloured = gltf.primitive(COLOR_0=gltf.accessor(np.uint8([[255, 0, 51]] * 3), normalized=True),
                              material=1)
    gltf.add("meshes", name="parts", primitives=[
        coloured, gltf.primitive(mode=0),
        {**coloured, "indices": gltf.accessor(np.uint8([2, 1, 0]))},
        gltf.primitive(POSITION=TRIANGLE + 1, NORMAL=TRIANGLE), gltf.primitive(mode=3)])
    stored = load(gltf)
    assert stored.name(stored.meshes[0]) == "parts"
    assert_array_equal(stored.array(0, "triangles"), [[0, 1, 2], [2, 1, 0], [3, 4, 5]])
    assert_array_equal(stored.array(0, "groups"), [[0, 1], [2, NONE]])
    assert_allclose(stored.array(0, "colours"), [[1, 0, 0.2, 1]] * 3 + [[1] * 4] * 3, 1e-7)
    assert_array_equal(stored.array(0, "normals"), [*0 * TRIANGLE, *TRIANGLE])
    assert stored.messages.count("\n") == 1
    assert "left out: 3 points, 2 lines" in stored.messages


def test_meshes_on_one_accessor_take_only_their_vertices(load):
    points = RANDOM.random((300, 3), np.float32)
    gltf = Gltf()
    shared = gltf.accessors({"POSITION": points, "TEXCOORD_0": points[:, :2]})
    picks = np.uint16([[7, 299, 3, 3, 299, 50], [50, 1, 2, 7, 8, 9]])
    for indices in picks:
        gltf.mesh(indices=indices, **shared)
    stored = load(gltf)
    assert list(stored.meshes["vertex_count"]) == [4, 6]
    for mesh, indices in enumerate(picks):
        assert_array_equal(stored.corners(mesh).reshape(-1, 3), points[indices])
        assert_array_equal(stored.corners(mesh, "uv0").reshape(-1, 2), points[indices, :2])


def test_hierarchy_scenes_and_extras(load):
    gltf = Gltf(scene=1, scenes=[{"name": "first", "nodes": [1]}, {"name": "é", "nodes": [0, 2]}])
    mesh = gltf.mesh()
    gltf.add("nodes", name="car", mesh=mesh, children=[3], translation=[1, 2, 3],
             rotation=QUARTER_TURN, scale=[2, 3, 4],
             extras=dict(sceneblob_mask=6, sceneblob_user_id=4000000000, sceneblob_movable=True))
    gltf.add("nodes", mesh=mesh, extensions={"KHR_node_visibility": {"visible": False}})
    gltf.add("nodes", name="other", mesh=mesh, extras={"mask": 0})
    gltf.add("nodes", name="wheel", mesh=mesh, extras={"sceneblob_mask": 3},
             matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 1])
    stored = load(gltf)
    assert [stored.name(scene) for scene in stored.scenes] == ["first", "é"]
    car, wheel, other = stored.placements()
    assert [(p["names"], p["mask"], p["user_id"], p["movable"]) for p in (car, wheel, other)] == [
        (("car",), 6, 4000000000, True), (("car", "wheel"), 2, 4000000000, True),
        (("other",), NONE, NONE, False)]
    assert_allclose(wheel["world"][:3], [[0, -3, 0, 1], [2, 0, 0, 4], [0, 0, -4, 3]], atol=1e-6)
    assert stored.placements(0)[0]["mask"] == 0


def test_copies_apply_before_their_node(load, table):
    gltf = Gltf()
    copies = gltf.copies(
        TRANSLATION=np.float32([[1, 0, 0], [0, 0, 5]]), SCALE=np.float32([[1, 1, 1], [2, 3, 4]]),
        ROTATION=gltf.accessor(np.int16([[0, 0, 0, 32767], [0, 0, 23170, 23170]]), normalized=True),
        _ID=np.uint16([11, 12]))
    gltf.add("nodes", mesh=gltf.mesh(), scale=[10, 10, 10], extensions=copies, children=[1])
    gltf.add("nodes", mesh=0, name="child")
    stored = load(gltf)
    first, second, child = stored.placements()
    assert_allclose(first["world"][:3, 3], [10, 0, 0])
    assert_allclose(second["world"][:3], [[0, -30, 0, 0], [20, 0, 0, 0], [0, 0, 40, 50]], atol=1e-5)
    assert child["names"] == ("child",)
    assert list(table(stored, "ID")) == [11, 12, 0, 0]


def test_copies_whose_size_underflows_stay_in_their_boxes(load, sceneblob):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(POSITION=TRIANGLE * np.float32(1e-37)),
             extensions=gltf.copies(SCALE=np.full((8, 3), 1e-37, np.float32)))
    gltf.add("nodes", mesh=0, extras={"sceneblob_movable": True}, scale=[1e-12] * 3)
    sceneblob("validate", load(gltf).path)


def test_custom_attributes_become_tables(load, table):
    gltf = Gltf()
    heat = gltf.accessor(np.uint8([0, 51, 255]), stride=4, normalized=True)
    gltf.add("meshes", primitives=[gltf.primitive(_HEAT=heat),
                                   gltf.primitive(_FLOW=np.int16([[1, -2], [3, 4], [5, 6]]))])
    stored = load(gltf)
    assert_array_equal(table(stored, "HEAT"), np.float32([0, 0.2, 1, 0, 0, 0]))
    flow = table(stored, "FLOW")
    assert flow.dtype == np.int16 and flow.tolist() == [[0, 0]] * 3 + [[1, -2], [3, 4], [5, 6]]


def test_morph_weights_of_mesh_and_node(load):
    gltf = Gltf()
    targets = [gltf.accessors({"POSITION": np.float32([offset] * 3)})
               for offset in ([4, 0, 0], [0, 0, 8])]
    gltf.add("meshes", primitives=[gltf.primitive(targets=targets)], weights=[0.5, 0])
    gltf.add("nodes", mesh=0, weights=[1, 0.25])
    gltf.add("nodes", mesh=0)
    stored = load(gltf)
    own, default = stored.placements()
    assert_array_equal(stored.world_corners(own)[0], TRIANGLE + [4, 0, 2])
    assert_array_equal(stored.world_corners(default)[0], TRIANGLE + [2, 0, 0])
    assert default["mesh"] == 0


def test_skin_follows_its_joints_and_ignores_its_node(load):
    gltf = Gltf()
    mesh = gltf.mesh(NORMAL=np.float32([[1, 0, 0]] * 3), JOINTS_0=np.uint8([[0, 1, 9, 9]] * 3),
                     WEIGHTS_0=np.float32([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]]))
    binds = np.float32([np.eye(4)] * 2)
    binds[1, 3, 0] = -3
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=gltf.accessor(binds))
    gltf.add("nodes", mesh=mesh, skin=0, translation=[100, 0, 0])
    gltf.add("nodes", translation=[0, 0, 1], children=[2])
    gltf.add("nodes", rotation=QUARTER_TURN)
    stored = load(gltf)
    assert_allclose(stored.world_corners(stored.placements()[0])[0],
                    [[0, 0, 1], [0, -2, 1], [-0.5, -1, 1]], atol=1e-5)
    assert_allclose(stored.array(0, "normals")[1], [0, 1, 0], atol=1e-6)


def test_material_factors_textures_and_samplers(load):
    gltf = Gltf(samplers=[dict(wrapS=33071, wrapT=33648, magFilter=9728)])
    plain, sampled = gltf.texture(encode(RED)), gltf.texture(encode(RED), sampler=0)
    transform = dict(offset=[0.25, 0.5], rotation=np.pi / 2, scale=[2, 3], texCoord=1)
    gltf.add("materials", name="plain")
    gltf.add("materials", name="rich", alphaMode="MASK", alphaCutoff=0.25, doubleSided=True,
             emissiveFactor=[1, 0.5, 0], emissiveTexture={"index": plain},
             normalTexture=dict(index=plain, scale=2),
             occlusionTexture=dict(index=plain, strength=0.5),
             pbrMetallicRoughness=dict(
                 baseColorFactor=[0.5, 0.25, 1, 0.75], metallicFactor=0.125, roughnessFactor=0.375,
                 baseColorTexture=dict(index=sampled,
                                       extensions={"KHR_texture_transform": transform})),
             extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 8},
                         "KHR_materials_transmission": {"transmissionFactor": 0.5},
                         "KHR_materials_volume": {"thicknessFactor": 1},
                         "KHR_materials_ior": {"ior": 1.25}})
    stored = load(gltf)
    assert [stored.name(material) for material in stored.materials] == ["plain", "rich"]
    plain, rich = (np.hstack(material.tolist()[1:-1]).tolist() for material in stored.materials)
    assert plain == [0, 0, 0.5, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1.5, 1, 1]
    assert rich == [3, 1, 0.25, 0.5, 0.25, 1, 0.75, 1, 0.5, 0, 8, 0.125, 0.375, 0.5, 1.25, 2, 0.5]
    base, finish, normal, emission, occlusion, _ = stored.materials[1]["textures"]
    assert finish == NONE and normal == occlusion and len(stored.images) == 2
    formats = stored.images["format"][stored.textures["image"][[base, normal, emission]]]
    assert list(formats) == [0, 1, 0]
    texture = stored.textures[base]
    assert (texture["uv_set"], *texture["wrap"], texture["filter"]) == (1, 1, 2, 1)
    assert_allclose(texture["transform"], [[0, 3, 0.25], [-2, 0, 0.5]], atol=1e-6)
    assert_array_equal(stored.map(1, 0), RED)


def test_specular_glossiness_and_unlit(load):
    gltf = Gltf()
    texture = {"index": gltf.texture(encode(RED))}
    for members in (dict(diffuseFactor=[0, 0, 0, 1], specularFactor=[1, 0.75, 0.25]),
                    dict(diffuseFactor=[0.5, 0.25, 0, 1], specularFactor=[0.04] * 3),
                    dict(specularGlossinessTexture=texture)):
        gltf.add("materials", extensions={
            "KHR_materials_pbrSpecularGlossiness": dict(glossinessFactor=0.75, **members)})
    gltf.add("materials", extensions={"KHR_materials_unlit": {}}, pbrMetallicRoughness=dict(
        baseColorFactor=[0.5, 0.25, 1, 0.5], baseColorTexture=texture))
    stored = load(gltf)
    assert_allclose(stored.materials["metallic"], [1, 0, 1, 0], atol=1e-6)
    assert_allclose(stored.materials["roughness"], [0.25, 0.25, 1, 1])
    assert_allclose(stored.materials["base_colour"][[0, 1, 3]],
                    [[1, 0.75, 0.25, 1], [0.5, 0.25, 0, 1], [0, 0, 0, 0.5]], atol=1e-6)
    assert stored.map(2, 1)[0, 0, 1] == round(255 - 0.75 * 51)
    assert list(stored.materials[3]["emission"]) == [0.5, 0.25, 1]
    assert_array_equal(stored.map(3, 3), RED)


def test_cameras_and_lights(load):
    lights = [dict(type="spot", color=[1, 0.5, 0], intensity=40, range=9, name="lamp",
                   spot=dict(innerConeAngle=0.25, outerConeAngle=0.5)), dict(type="directional")]
    gltf = Gltf(extensions={"KHR_lights_punctual": {"lights": lights}}, cameras=[
        dict(type="perspective", perspective=dict(yfov=0.75, aspectRatio=2, znear=0.125)),
        dict(type="orthographic", orthographic=dict(xmag=6, ymag=2, znear=0, zfar=50))])
    gltf.add("nodes", translation=[1, 2, 3], children=[1, 2])
    for index in range(2):
        gltf.add("nodes", name=f"node {index}", camera=index, translation=[index, 0, 0],
                 extensions={"KHR_lights_punctual": {"light": index}})
    stored = load(gltf)
    assert [row.tolist()[1:-1] for row in stored.cameras] == [
        (0, 0.75, 2, 0.125, 0), (1, 4, 3, 0, 50)]
    assert [np.hstack(row.tolist()[1:-2]).tolist() for row in stored.lights] == [
        [1, 1, 0.5, 0, 40, 9, 0.25, 0.5], [2, 1, 1, 1, 1, 0, 0, 0]]
    assert [stored.name(light) for light in stored.lights] == ["lamp", "node 1"]
    for rows in (stored.cameras, stored.lights):
        assert rows["to_scene"][:, :, 3].tolist() == [[1, 2, 3], [2, 2, 3]]


@pytest.mark.parametrize("uri, file", [("a%20b.bin", "a b.bin"), ("5%25.bin", "5%25.bin"),
                                       ("%C3%A9.bin", "é.bin"), ("A.BIN", "a.bin")])
def test_buffer_names(load, tmp_path, uri, file):
    gltf = Gltf(buffers=[{"uri": uri, "byteLength": 36}, {"uri": "unused.bin", "byteLength": 1}])
    gltf.mesh()
    (tmp_path / file).write_bytes(gltf.binary)
    assert_array_equal(load(gltf, name="scene.gltf").array(0, "positions"), TRIANGLE)


@pytest.mark.parametrize("count", [99, 100, 101])
@pytest.mark.parametrize("old, new", [("", ""), ("=", ""), ("/", "\\/"), ("+", "%2B"),
                                      ("Pw", "P\\r\\nw")])
def test_long_data_uris(tmp_path, count, old, new):
    points = np.random.default_rng(count).random((99, 3), np.float32)
    gltf = Gltf(buffers=[{"uri": "URI"}])
    gltf.mesh(POSITION=points)
    path = gltf.save(tmp_path / "scene.gltf")
    uri = data_uri(gltf.binary + b"\0" * count)
    path.write_text(path.read_text().replace("URI", uri.replace(old, new)))
    assert_array_equal(convert(path, tmp_path / "scene.sblob").array(0, "positions"), points)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_text_as_editors_save_it(tmp_path, encoding):
    gltf = Gltf()
    gltf.add("nodes", name="café", mesh=float(gltf.mesh()), children=None)
    gltf["buffers"] = [{"uri": data_uri(gltf.binary), "byteLength": 36}]
    text = json.dumps(gltf, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "scene.gltf").write_bytes(text.encode(encoding))
    stored = convert(tmp_path / "scene.gltf", tmp_path / "scene.sblob")
    assert stored.placements()[0]["names"] == ("café",)


def needs_module(name):
    return pytest.mark.skipif(not (MODULES / f"{name}.so").exists(), reason=f"needs {name}")


@needs_module("meshoptimizer")
def test_meshopt_streams_and_filter(load):
    encoder, size = ctypes.CDLL(ctypes.util.find_library("meshoptimizer")), ctypes.c_size_t
    encoder.meshopt_encodeIndexVersion(1)
    gltf = Gltf(buffers=[{}, {"byteLength": 999}])

    def compressed(values, function, sizes, described, **members):
        out = ctypes.create_string_buffer(999)
        length = encoder[function](out, size(999), values.tobytes(), *map(size, sizes))
        view = gltf.view(out.raw[:length])
        stream = dict(gltf["bufferViews"][view], count=len(values), byteStride=values[0].nbytes)
        gltf["bufferViews"][view].update(buffer=1,
                                         extensions={"EXT_meshopt_compression": stream | members})
        return gltf.add("accessors", bufferView=view, count=len(values), **described)

    mantissas, indices = RANDOM.integers(0, 1000, (5, 3)), np.uint32([0, 1, 2, 4, 3, 1])
    gltf.mesh(POSITION=compressed(np.uint32(mantissas | 0xFE000000), "meshopt_encodeVertexBuffer",
                                  (5, 12), dict(componentType=5126, type="VEC3"),
                                  mode="ATTRIBUTES", filter="EXPONENTIAL"),
              indices=compressed(indices, "meshopt_encodeIndexSequence", (6,),
                                 dict(componentType=5125, type="SCALAR"), mode="INDICES"))
    assert_array_equal(load(gltf).corners(0).reshape(6, 3), mantissas[indices] / 4)


@needs_module("draco")
@pytest.mark.parametrize("packed", ["Lantern/glTF-Draco/Lantern.gltf",
                                    "Lantern/glTF-Quantized/Lantern.gltf"])
def test_packed_attributes_match_the_plain_model(shared, tmp_path, packed):
    def surface(name):
        stored = convert(shared / "corpus/gltf" / name, tmp_path / "lantern.sblob")
        sums = np.zeros(2)
        for placement in stored.placements():
            points = stored.corners(placement["mesh"]) * np.linalg.norm(placement["world"][:3, 0])
            areas = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
            normals = stored.corners(placement["mesh"], "normals").mean(1)
            sums += (areas * normals).sum(), np.linalg.norm(areas, axis=1).sum()
        return sums
    assert_allclose(surface(packed), surface("Lantern/glTF/Lantern.gltf"), rtol=0.01)


def chain(gltf, length):
    gltf["nodes"] = [{"children": [i + 1]} for i in range(length - 1)] + [{"mesh": 0}]


def test_deepest_hierarchy(load):
    gltf = Gltf()
    gltf.mesh()
    chain(gltf, 1024)
    assert load(gltf).scenes[0]["triangle_count"] == 1


def doubling(gltf):
    gltf["nodes"] = [{"children": [i + 1, i + 1]} for i in range(60)] + [{"mesh": 0}]


def without_data(gltf):
    gltf["accessors"][0] = dict(componentType=5126, type="VEC3", count=4000000000)


def many_copies(gltf):
    copies = gltf.copies(TRANSLATION=np.zeros((10000, 3), np.float32))
    gltf["nodes"] = [{"mesh": 0, "extensions": copies}] * 10000


def many_meshes(gltf):
    gltf.mesh(POSITION=np.zeros((30000, 3), np.float32))
    # A custom attribute keeps the meshes from being read as one.
    gltf["meshes"][1]["primitives"][0]["attributes"]["_HEAT"] = len(gltf["accessors"]) - 1
    gltf["meshes"] += gltf["meshes"][1:] * 30000


def many_tables(gltf):
    copies = gltf.copies(TRANSLATION=np.zeros((10000, 3), np.float32))
    gltf["nodes"] = [{"mesh": 0, "extensions": copies}] * 100
    gltf.add("nodes", mesh=0, extensions=gltf.copies(**{f"_{i}": 0 for i in range(1000)}))


def first(gltf):
    return gltf["meshes"][0]["primitives"][0]


def compress(gltf, **members):
    gltf["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": dict(
        buffer=0, byteLength=36, byteStride=12, count=3, mode="ATTRIBUTES") | members}


def with_draco(gltf):
    del gltf["accessors"][0]["bufferView"]
    first(gltf)["extensions"] = {
        "KHR_draco_mesh_compression": dict(bufferView=0, attributes={"POSITION": 0})}


BROKEN = [
    (lambda g: g.update(asset={"version": "1.0"}), "version 1.0"),
    (lambda g: g.update(extensionsRequired=["X_odd"]), "required extension X_odd"),
    (lambda g: g.update(extensionsRequired=["EXT_texture_avif"]), "--no-textures"),
    (lambda g: g.update(nodes=[{"mesh": 5}]), 'nodes[0]: "mesh" refers to meshes[5]'),
    (lambda g: g.update(nodes=[{"children": [0]}]), "cycle"),
    (lambda g: g.update(nodes=[{"scale": [1, 1]}]), '"scale" is not an array of 3'),
    (lambda g: g.update(nodes=[{"translation": [1e300, 0, 0]}]), "finite"),
    (lambda g: g.update(nodes=[3]), "nodes[0] is not an object"),
    (lambda g: g["accessors"][0].update(count=4), "accessors[0]: its 4 elements end at byte 48"),
    (lambda g: g["accessors"][0].update(count=-1), '"count" is not a whole number'),
    (lambda g: g["accessors"][0].update(type="VEC2"), "POSITION has 2 components"),
    (lambda g: g["bufferViews"][0].update(byteOffset=2 ** 40), "overrun"),
    (lambda g: g["bufferViews"][0].update(byteStride=4), "byteStride"),
    (lambda g: g.update(buffers=[{"uri": "data:;base64,A*AA"}]), "base64"),
    (lambda g: g.update(buffers=[{"uri": "data:;base64,AAAA", "byteLength": 36}]), "truncated"),
    (lambda g: first(g).update(indices=g.accessor(np.uint8([0, 1, 3]))), "index 3"),
    (lambda g: first(g).update(indices=g.accessor(np.uint32([0, 1, 3]))), "meshes[0]"),
    (lambda g: first(g).update(indices=0), "not unsigned integers"),
    (lambda g: g.mesh(NORMAL=TRIANGLE[:2]), "NORMAL has 2 elements"),
    (lambda g: compress(g, byteStride=6), "do not agree"),
    (lambda g: compress(g, count=4000000000), "limit"),
    (compress, "meshopt"), (with_draco, "raco"),
    (lambda g: chain(g, 1025), "limit of 1024"), (doubling, "more than"),
    (without_data, "limit"), (many_copies, "limit"), (many_meshes, "limit"),
    (many_tables, "limit")]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("damage, message", BROKEN)
def test_broken_files_name_their_cause(sceneblob, tmp_path, damage, message):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh())
    damage(gltf)
    result = sceneblob("convert", gltf.save(tmp_path / "bad.glb"), "-o", tmp_path / "out.sblob",
                       "--threads", 2, status=1, preexec_fn=cap_memory)
    assert "bad.glb: " in result.stderr and message in result.stderr
    assert not (tmp_path / "out.sblob").exists()


@pytest.mark.parametrize("size", [4, 19, 20, 100, -40, -1])
def test_truncated_glb(sceneblob, tmp_path, size):
    gltf = Gltf()
    gltf.mesh()
    path = gltf.save(tmp_path / "cut.glb")
    path.write_bytes(path.read_bytes()[:size])
    assert "truncated" in sceneblob("convert", path, "-o", tmp_path / "out.sblob", status=1).stderr


@pytest.mark.parametrize("text, message", [
    ('{"asset":\n{"version" "2.0"}}', "line 2, column 12: bad JSON"),
    ('{"a": 9e308}', "too large"), ("[" * 100000, "nest too deeply"), ("[]", "not glTF 2.0")],
    ids=["syntax", "overflow", "depth", "array"])
def test_bad_json(sceneblob, tmp_path, text, message):
    (tmp_path / "a.gltf").write_text(text)
    assert message in sceneblob("convert", "a.gltf", "-o", "a.sblob", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("filler_count", [0, 100])
def test_last_key_counts_and_leftovers_are_not_verified(tmp_path, filler_count):
    gltf = Gltf()
    gltf.add("nodes", translation=[1, 0, 0], **{f"k{i}": i for i in range(filler_count)},
             again=[2, 7, 1], mesh=gltf.mesh(), extensions=[], extras="text")
    gltf.add("accessors", bufferView=-1)
    gltf.add("textures", source="none")
    path = gltf.save(tmp_path / "a.glb")
    data = path.read_bytes().replace(b'"translation"', b'"scale"      ')
    path.write_bytes(data.replace(b'"again"', b'"scale"'))
    scene = convert(path, tmp_path / "a.sblob")
    assert_allclose(scene.scenes[0]["bounds_max"], np.max(TRIANGLE, axis=0) * [2, 7, 1], atol=1e-5)
