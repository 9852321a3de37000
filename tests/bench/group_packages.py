"""USD and 3MF, which helper programs read."""

import zipfile

import numpy as np

from glb import read_meshes
from harness import Row, make_file

INSTANCE_COUNT = 100000


def write_usda(path, points, faces):
    path.write_text(f"""#usda 1.0
        def Mesh "scan" {{
            uniform token subdivisionScheme = "none"
            point3f[] points = [{", ".join("(%.7g, %.7g, %.7g)" % tuple(p) for p in points)}]
            int[] faceVertexCounts = {[3] * len(faces)}
            int[] faceVertexIndices = {faces.ravel().tolist()}
        }}""")


def write_instancer(path, seed):
    places = np.random.default_rng(seed).uniform(0, 1000, (INSTANCE_COUNT, 3))
    path.write_text(f"""#usda 1.0
        def PointInstancer "field" {{
            rel prototypes = [<box>]
            int[] protoIndices = {[0] * INSTANCE_COUNT}
            point3f[] positions = [{", ".join("(%g, %g, %g)" % tuple(p) for p in places)}]
            def Cube "box" {{}}
        }}""")


def write_3mf(path, points, faces):
    vertices = "".join('<vertex x="%.7g" y="%.7g" z="%.7g"/>' % tuple(p) for p in points)
    triangles = "".join('<triangle v1="%d" v2="%d" v3="%d"/>' % tuple(f) for f in faces)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("_rels/.rels", """<Relationships><Relationship Id="a" Target="/3D/a.model"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
            </Relationships>""")
        package.writestr("3D/a.model", f"""<model><resources><object id="1"><mesh>
            <vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>
            </resources><build><item objectid="1"/></build></model>""")


def rows(bench):
    scale = bench.scale / 10
    points, faces = read_meshes(bench.source("scan.glb", scale))[0]
    for name, helper, triangles, write, *arguments in (
            ("scan.3mf", "3mf", len(faces), write_3mf, points, faces),
            ("scan.usda", "usd", len(faces), write_usda, points, faces),
            ("instancer.usda", "usd", 12, write_instancer, bench.seed)):
        if not any(bench.build.glob(f"sceneblob-*/{helper}-helper")):
            continue
        path = make_file(bench.inputs / f"scale-{scale:g}/{name}", write, *arguments)
        ours = bench.best_of(3, "bench_reader", path, bench.cores, 1)
        row = Row(f"read {name}", ours["seconds"], "s", note=f"{triangles:,} triangles",
                  wrong=ours["triangles"] != triangles)
        if helper == "3mf" and bench.has("peer_assimp"):
            seconds = bench.best_of(1, "peer_assimp", path)["seconds"]
            row.peer, row.ratio = f"assimp {seconds:.3g}", seconds / ours["seconds"]
        yield row
