"""The path tracer's rays a second, shading and shadow rays included."""

import json
import sys
from pathlib import Path

from harness import Row

USES_DEVICE = True
DEMO = Path(__file__).resolve().parents[2] / "samples/demo_scene.py"
# A picture of one flat colour, or of the sky alone, compresses to far less.
MIN_BYTES_A_PIXEL = 0.3


def render_row(bench, name, blob):
    picture = bench.work / "render.png"
    report = json.loads(bench.run(bench.command, "render", blob, "-o", picture, "--json", "--size",
                                  bench.width // 2, "--samples", 32 if bench.on_gpu else 4))
    pixels = report["width"] * report["height"]
    rays_a_path = report["rays"] / (pixels * report["samples"])
    return Row(f"path tracing {name}", report["mrays_per_second"], "Mrays/s",
               note=f"{rays_a_path:.1f} rays a path",
               wrong=rays_a_path <= 1 or picture.stat().st_size < MIN_BYTES_A_PIXEL * pixels)


def rows(bench):
    bench.run(sys.executable, DEMO, bench.work / "demo.gltf")
    yield render_row(bench, "the demo", bench.convert(bench.work / "demo.gltf"))
    for scene in bench.scenes:
        yield render_row(bench, scene, bench.convert(scene))
