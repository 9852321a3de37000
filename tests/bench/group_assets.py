"""Textured conversion, glTF files that are mostly JSON or base64, and export."""

import base64
import io
import json
import os
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from harness import Row, make_file

SIDE = 2048
QUAD = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])


def make_image(seed, kind):
    """Noise at several scales, which compresses about as a photograph does."""
    random = np.random.default_rng(seed)
    texels = np.zeros((SIDE, SIDE, 3), np.uint8)
    for side, strength in ((8, 150), (64, 70), (512, 28), (SIDE, 4)):
        noise = Image.fromarray(random.integers(0, strength, (side, side, 3), np.uint8))
        texels += np.asarray(noise.resize((SIDE, SIDE), Image.BILINEAR))
    file = io.BytesIO()
    Image.fromarray(texels).save(file, kind, quality=90, compress_level=3)
    return file.getvalue()


def quad_document(blobs, **members):
    """Views 0 and 1 are a quad's positions and UVs. Gives the JSON and its buffer."""
    blobs = [QUAD.tobytes(), QUAD[:, :2].tobytes(), *blobs]
    starts = np.cumsum([0] + [len(blob) for blob in blobs]).tolist()
    return dict(
        asset={"version": "2.0"}, scene=0, scenes=[{"nodes": list(range(len(members["nodes"])))}],
        buffers=[{"byteLength": starts[-1]}],
        bufferViews=[dict(buffer=0, byteOffset=start, byteLength=len(blob))
                     for start, blob in zip(starts, blobs)],
        accessors=[dict(bufferView=i, componentType=5126, count=4, type=kind)
                   for i, kind in enumerate(("VEC3", "VEC2"))], **members), b"".join(blobs)


def quad_mesh(**members):
    return {"primitives": [dict(attributes={"POSITION": 0, "TEXCOORD_0": 1}, mode=5, **members)]}


def write_textured(path, seed, count):
    """A quad for each image; half are PNG and half JPEG."""
    kinds = [("PNG", "JPEG")[i % 2] for i in range(count)]
    with ThreadPoolExecutor() as pool:
        files = list(pool.map(make_image, [(seed, i) for i in range(count)], kinds))
    document, binary = quad_document(
        files, nodes=[dict(mesh=i, translation=[i, 0, 0]) for i in range(count)],
        meshes=[quad_mesh(material=i) for i in range(count)],
        materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": i}}}
                   for i in range(count)],
        textures=[{"source": i} for i in range(count)],
        images=[dict(bufferView=2 + i, mimeType=f"image/{kinds[i].lower()}") for i in range(count)])
    text = json.dumps(document).encode()
    text, binary = text + b" " * (-len(text) % 4), binary + b"\0" * (-len(binary) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    path.write_bytes(head + text + struct.pack("<I4s", len(binary), b"BIN") + binary)


def write_embedded(path, seed, node_count, triangle_count):
    """Nodes with names and transforms, on a mesh in a data URI."""
    random = np.random.default_rng(seed)
    nodes = [dict(name=f"part {i}", mesh=0, translation=row[:3], rotation=row[3:])
             for i, row in enumerate(random.random((node_count, 7)).tolist())]
    document, binary = quad_document([random.random((triangle_count, 9), np.float32).tobytes()],
                                     nodes=nodes,
                                     meshes=[{"primitives": [{"attributes": {"POSITION": 2}}]}])
    document["accessors"].append(dict(bufferView=2, componentType=5126, count=3 * triangle_count,
                                      type="VEC3"))
    document["buffers"][0]["uri"] = ("data:application/octet-stream;base64," +
                                     base64.b64encode(binary).decode())
    path.write_text(json.dumps(document))


def embedded_images(path):
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20:20 + size])
    views = [document["bufferViews"][image["bufferView"]] for image in document["images"]]
    return [data[28 + size + view["byteOffset"]:][:view["byteLength"]] for view in views]


def decode_with_levels(file):
    levels = [Image.open(io.BytesIO(file)).convert("RGBA")]
    while levels[-1].width > 1:
        levels.append(levels[-1].reduce(2))
    return levels[0]


def textured_rows(bench):
    count = max(2, round(32 * bench.scale))
    source = make_file(bench.inputs / f"textured-{count}.glb", write_textured, bench.seed, count)
    blob, exported = bench.work / "textured.sblob", bench.work / "textured.glb"
    ours = min(bench.wall_seconds(bench.command, "convert", source, "-o", blob) for _ in range(2))
    export = bench.wall_seconds(bench.command, "export", blob, "-o", exported)
    files = embedded_images(source)
    with ThreadPoolExecutor(bench.cores) as pool:
        start = time.perf_counter()
        expected = list(pool.map(decode_with_levels, files))
        peer = time.perf_counter() - start
        found = list(pool.map(decode_with_levels, embedded_images(exported)))
    # Two builds of libjpeg may round differently.
    wrong = len(found) != count or any(
        np.abs(np.asarray(a, np.int16) - np.asarray(b)).max() > 2 for a, b in zip(expected, found))
    yield Row(f"convert {count} textures of {SIDE} x {SIDE}", ours, "s", f"Pillow {peer:.3g}",
              peer / ours, at_least=1.5, note="same texels; the peer writes no file", wrong=wrong)
    yield Row("export them to GLB", export, "s")
    yield Row("their file", blob.stat().st_size / 1e6, "MB")
    seconds = bench.wall_seconds(bench.command, "convert", source, "-o", blob,
                                 "--compress-textures")
    bench.run(bench.command, "export", blob, "-o", exported)
    first = np.asarray(decode_with_levels(embedded_images(exported)[0]), np.float32)
    psnr = 10 * np.log10(255 ** 2 / np.mean((first - np.asarray(expected[0]))[..., :3] ** 2))
    yield Row("convert them with --compress-textures", seconds, "s",
              note=f"{blob.stat().st_size / 1e6:.0f} MB; PSNR {psnr:.1f} dB", wrong=psnr < 38)


def reader_row(bench, work, node_count, triangle_count):
    source = make_file(bench.inputs / f"embedded-{node_count}-{triangle_count}.gltf",
                       write_embedded, bench.seed, node_count, triangle_count)
    ours = bench.best_of(1, "bench_reader", source)
    row = Row(work, ours["seconds"], "s", wrong=ours["triangles"] != triangle_count)
    if bench.has("peer_assimp"):
        peer = bench.best_of(2, "peer_assimp", source)["seconds"]
        row.peer, row.ratio = f"assimp {peer:.3g}", peer / max(ours["seconds"], 1e-4)
    return row


def export_row(bench, scene, suffix):
    blob, path = bench.convert(scene), bench.work / f"exported{suffix}"
    seconds = bench.wall_seconds(bench.command, "export", blob, "-o", path)
    bench.run(bench.command, "convert", path, "-o", bench.work / "again.sblob", "--quality", "fast")
    before, after = bench.summary(blob), bench.summary(bench.work / "again.sblob")
    same = before["triangles"] == after["triangles"] and all(
        np.allclose(before["bounds"][end], after["bounds"][end], 1e-6) for end in ("min", "max"))
    note = f"{os.path.getsize(path) / 1e6:.0f} MB; converts back"
    path.unlink()
    return Row(f"export {scene} to {suffix[1:].upper()}", seconds, "s", note=note, wrong=not same)


def rows(bench):
    yield from textured_rows(bench)
    yield reader_row(bench, "read .gltf, base64 triangles", 1, round(1e6 * bench.scale))
    yield reader_row(bench, "read .gltf, named nodes", round(1e5 * bench.scale), 1)
    for scene, suffix in (("scan", ".glb"), ("scan", ".obj"), ("forest", ".glb")):
        if scene in bench.scenes:
            yield export_row(bench, scene, suffix)
