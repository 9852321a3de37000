"""A generated glTF file with every kind of animation."""

import numpy as np

from gltf_files import Gltf
from gltf_poses import unit

PATHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 2}
CLIPS = ("LINEAR", "STEP", "CUBICSPLINE")


def add_clip(gltf, name, kind, targets, random):
    """Four random keys, from 0.5 to 3 seconds, for each (node, path)."""
    times = gltf.accessor(np.float32([0.5, 1, 2.25, 3]), min=[0.5], max=[3])
    samplers, channels = [], []
    for node, path in targets:
        values = random.uniform(-1, 1, (12 if kind == "CUBICSPLINE" else 4, PATHS[path]))
        values = unit(values) if path == "rotation" else values
        values = (1 + values / 3 if path == "scale" else values).astype("f4")
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": times, "interpolation": kind,
                         "output": gltf.accessor(values.ravel() if path == "weights" else values)})
    gltf.add("animations", name=name, samplers=samplers, channels=channels)


def add_soft_mesh(gltf, random, count=30):
    """Loose triangles, with two morph targets and eight joints for each vertex."""
    def vectors(size=1):
        return random.uniform(-size, size, (count, 3)).astype("f4")

    weights = random.uniform(0.1, 1, (count, 8)) * (random.uniform(size=(count, 8)) < 0.4)
    weights[:, 5] += 0.5
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype("f4")
    joints = random.integers(0, 3, (count, 8), "u1")
    primitive = gltf.primitive(
        POSITION=vectors(), NORMAL=unit(vectors()),
        TANGENT=np.insert(unit(vectors()), 3, -1, axis=1), JOINTS_0=joints[:, :4],
        JOINTS_1=joints[:, 4:], WEIGHTS_0=weights[:, :4], WEIGHTS_1=weights[:, 4:])
    primitive["targets"] = [gltf.accessors({"POSITION": vectors(0.3), "NORMAL": vectors(0.2),
                                            "TANGENT": vectors(0.2)}),
                            gltf.accessors({"POSITION": vectors(0.3)})]
    return gltf.add("meshes", primitives=[primitive], weights=[0.25, 0],
                    extras={"targetNames": ["smile", "frown"]})


def puppet(path, offset=0):
    """A skinned and morphed mesh, the same mesh only morphed, rigid parts on the joints, a camera
    and a light. Each of CLIPS moves them by that interpolation, and "nod" only turns one joint."""
    random, gltf = np.random.default_rng(7), Gltf()
    soft = add_soft_mesh(gltf, random)
    rigid = gltf.mesh(NORMAL=np.float32([[0, 0, 1]] * 3), TANGENT=np.float32([[1, 0, 0, 1]] * 3))
    gltf.add("cameras", type="perspective", perspective={"yfov": 0.7, "znear": 0.1})
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    gltf["extensionsUsed"] = ["KHR_lights_punctual"]
    lamp = gltf.add("nodes", translation=[0, 1, 0],
                    extensions={"KHR_lights_punctual": {"light": 0}})
    hand = gltf.add("nodes", name="hand", mesh=rigid, translation=[0, 1, 0], scale=[1, -1.5, 1],
                    children=[lamp])
    elbow = gltf.add("nodes", name="elbow", translation=[1, 0, 0], rotation=[0, 0.6, 0, 0.8])
    arm = gltf.add("nodes", name="arm", children=[hand, elbow], translation=[0, 0, 1])
    skinned = gltf.add("nodes", name="skinned", mesh=soft, skin=0, translation=[5, 0, 0])
    morphed = gltf.add("nodes", name="morphed", mesh=soft, translation=[-3, 0, 0])
    eye = gltf.add("nodes", name="eye", camera=0, translation=[0, 0, 9])
    root = gltf.add("nodes", children=[arm, skinned, morphed, eye],
                    matrix=[0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, offset, 0, 0, 1])
    spinner = gltf.add("nodes", name="spinner", mesh=rigid, translation=[0, 4, 0])
    gltf.add("scenes", nodes=[root] + [spinner] * (offset == 0))
    inverse_binds = np.tile(np.eye(4, dtype="f4"), (3, 1, 1))
    inverse_binds[:, 3, :3] = random.uniform(-1, 1, (3, 3))
    gltf.add("skins", joints=[elbow, arm, hand], inverseBindMatrices=gltf.accessor(inverse_binds))
    targets = [(arm, "rotation"), (arm, "translation"), (hand, "rotation"), (elbow, "scale"),
               (skinned, "weights"), (morphed, "weights"), (skinned, "translation"),
               (eye, "translation"), (spinner, "rotation")]
    for kind in CLIPS:
        add_clip(gltf, kind, kind, targets, random)
    add_clip(gltf, "nod", "LINEAR", [(elbow, "rotation")], random)
    return gltf.save(path)
