"""The path tracer's rays a second, shading and shadow rays included."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from harness import Row

USES_DEVICE = True
DEMO = Path(__file__).resolve().parents[2] / "samples/demo_scene.py"
THUMBNAIL = (8, 4)
MAX_DIFFERENCE = 8  # Of 255, on average.


def render(bench, blob, *options):
    """Gives the report, and the picture as a few pixels."""
    path = bench.work / "render.png"
    report = json.loads(bench.run(bench.command, "render", blob, "-o", path, "--json", *options))
    with Image.open(path) as picture:
        return report, np.asarray(picture.convert("RGB").resize(THUMBNAIL, Image.BOX), float)


def render_row(bench, name, blob):
    report, timed = render(bench, blob, "--size", bench.width // 2,
                           "--samples", 32 if bench.on_gpu else 4)
    _, small = render(bench, blob, "--size", 128, "--samples", 32, "--device", "cpu")
    difference = np.abs(timed - small).mean()
    rays_a_path = report["rays"] / (report["width"] * report["height"] * report["samples"])
    return Row(f"path tracing {name}", report["mrays_per_second"], "Mrays/s",
               note=f"{rays_a_path:.1f} rays a path; {difference:.1f}/255 from a small CPU render",
               wrong=rays_a_path <= 1 or difference > MAX_DIFFERENCE)


def rows(bench):
    bench.run(sys.executable, DEMO, bench.work / "demo.gltf")
    yield render_row(bench, "the demo", bench.convert(bench.work / "demo.gltf"))
    for scene in bench.scenes:
        yield render_row(bench, scene, bench.convert(scene))
