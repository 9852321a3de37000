"""The path tracer's rays a second, shading and shadow rays included."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import workloads
from group_paths import interiors
from harness import FULL_WIDTH, Row

USES_DEVICE = True
DEMO = Path(__file__).resolve().parents[2] / "samples/demo_scene.py"
THUMBNAIL = (8, 4)
MAX_DIFFERENCE = 8  # Of 255, on average.
# Mrays/s of release 1.0.0 on an H100, at 1920 pixels and 32 samples.
BEFORE = {"sponza": 1710, "bathroom": 1649, "living-room": 1225, "kitchen": 1035,
          "staircase2": 1018}


def render(bench, blob, *options):
    """Gives the report, and the picture as a few pixels."""
    path = bench.work / "render.png"
    report = json.loads(bench.run(bench.command, "render", blob, "-o", path, "--json", *options))
    with Image.open(path) as picture:
        return report, np.asarray(picture.convert("RGB").resize(THUMBNAIL, Image.BOX), float)


def render_row(bench, name, blob, *view, before=None):
    report, timed = render(bench, blob, *view, "--size", bench.width // 2,
                           "--samples", 32 if bench.on_gpu else 4)
    _, small = render(bench, blob, *view, "--size", 128, "--samples", 32, "--device", "cpu")
    difference = np.abs(timed - small).mean()
    rays_a_path = report["rays"] / (report["width"] * report["height"] * report["samples"])
    return Row(f"path tracing {name}", report["mrays_per_second"], "Mrays/s",
               f"1.0.0 {before}" if before else "", before and report["mrays_per_second"] / before,
               at_least=before and 1.8,
               note=f"{rays_a_path:.1f} rays a path; {difference:.1f}/255 from a small CPU render",
               wrong=rays_a_path <= 1 or difference > MAX_DIFFERENCE)


def view_of(name):
    points = workloads.VIEWS[name][:2] if name in workloads.VIEWS else ()
    return [f"--{option}={x},{y},{z}" for option, (x, y, z) in zip(("eye", "target"), points)]


def rows(bench):
    bench.run(sys.executable, DEMO, bench.work / "demo.gltf")
    yield render_row(bench, "the demo", bench.convert(bench.work / "demo.gltf"))
    for scene in bench.scenes:
        if scene not in BEFORE:
            yield render_row(bench, scene, bench.convert(scene))
    is_comparable = bench.on_gpu and bench.width == FULL_WIDTH
    for name, blob in interiors(bench).items():
        yield render_row(bench, name, blob, *view_of(name),
                         before=BEFORE[name] if is_comparable else None)
