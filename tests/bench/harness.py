"""What every group of the benchmark uses: rows, programs, and inputs that are made once."""

import json
import os
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import workloads

SCENES = {"sponza": "sponza.glb", "bathroom": "bathroom.glb", "tangle": "tangle.ply",
          "scan": "scan.glb", "forest": "forest.glb"}
THIRD_PARTY = ("sponza", "bathroom")
KINDS = ("camera", "random", "shadow")
FULL_WIDTH = 3840


@dataclass
class Row:
    """One line of the table. A target applies to `ratio` if there is one, else to `value`."""

    work: str
    value: float
    unit: str
    peer: str = ""
    ratio: float | None = None  # Above 1: we are ahead.
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""
    wrong: bool = False  # A result failed its check, which fails the run.


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def make_file(path, write, *arguments):
    """Calls write(path, *arguments) unless the file exists. It appears whole or not at all."""
    if not path.exists():
        partial = path.parent / "partial" / path.name
        partial.parent.mkdir(parents=True, exist_ok=True)
        write(partial, *arguments)
        partial.rename(path)
    return path


def write_rays(path, scene, kind, seed, width):
    np.save(path, workloads.make_rays(scene, kind, seed, width))


class Bench:
    """The options, with `work` a folder for files that last as long as the run."""

    def __init__(self, options, work):
        self.build, self.data, self.work = options.build, options.data, work
        self.seed, self.scale, self.quality = options.seed, options.scale, options.quality
        self.inputs = options.inputs / f"seed-{self.seed}"
        self.command = self.build / "sceneblob"
        devices = json.loads(self.run(self.command, "devices", "--json"))
        self.device = next(device for device in devices if device["default"])
        self.on_gpu = self.device["type"] == "gpu"
        self.width = options.width or (FULL_WIDTH if self.on_gpu else FULL_WIDTH // 4)
        self.repeat = options.repeat or (7 if self.on_gpu else 3)
        self.cores = len(os.sched_getaffinity(0))
        self.scenes = [name for name in options.scenes
                       if name not in THIRD_PARTY or self.given(SCENES[name])]
        self.measured = {}

    def run(self, *arguments, **environment):
        """Gives a program's output, and stops the benchmark if it fails."""
        arguments = [str(argument) for argument in arguments]
        result = subprocess.run(arguments, capture_output=True, text=True,
                                env=os.environ | environment)
        if result.returncode != 0:
            command = " ".join(arguments)
            raise RuntimeError(f"{command}: status {result.returncode}\n{result.stderr}")
        return result.stdout

    def has(self, program):
        """Peers are built only where their packages are installed."""
        return (self.build / "tests/bench" / program).exists()

    def measure(self, program, *arguments, **environment):
        """Runs a program of this folder, and gives its JSON lines."""
        output = self.run(self.build / "tests/bench" / program, *arguments, **environment)
        return [json.loads(line) for line in output.splitlines()]

    def best_of(self, count, program, *arguments):
        """The line with the fewest `seconds` of several runs, measured once for all groups."""
        key = (program, *arguments)
        if key not in self.measured:
            runs = [self.measure(*key)[0] for _ in range(count)]
            self.measured[key] = min(runs, key=lambda run: run["seconds"])
        return self.measured[key]

    def wall_seconds(self, *arguments):
        start = time.perf_counter()
        self.run(*arguments)
        return time.perf_counter() - start

    def given(self, name):
        return next((folder / name for folder in self.data if (folder / name).exists()), None)

    def source_job(self, name, scale=None):
        scale = scale or self.scale
        given = self.given(name)
        if given and (Path(name).stem in THIRD_PARTY or (self.seed, scale) == (1, 1)):
            return (given, None)
        return (self.inputs / f"scale-{scale:g}" / name, workloads.write_scene, self.seed, scale)

    def rays_job(self, scene, kind):
        path = self.inputs / f"width-{self.width}" / f"{scene}-{kind}.npy"
        return (path, write_rays, scene, kind, self.seed, self.width)

    def make_files(self, jobs):
        """make_file for each tuple of arguments, in parallel."""
        with ProcessPoolExecutor(self.cores) as pool:
            return [future.result() for future in [pool.submit(make_file, *job) for job in jobs]]

    def source(self, name, scale=None):
        """A workload's file, such as "scan.obj"."""
        return make_file(*self.source_job(name, scale))

    def rays(self, scene, kind):
        return make_file(*self.rays_job(scene, kind))

    def convert(self, source, *options):
        """Gives the .sblob of a source file or of a workload's name."""
        source = self.source(SCENES[source]) if source in SCENES else source
        options = options if "--quality" in options else ("--quality", self.quality, *options)
        path = self.work / "-".join((source.parent.name, source.name, *options, ".sblob"))
        if not path.exists():
            self.run(self.command, "convert", source, "-o", path, *options)
        return path

    def summary(self, blob):
        return json.loads(self.run(self.command, "dump", blob, "--json"))

    def trace(self, blob, ray_files, hit_files=None, **environment):
        """Times each file of rays; those whose names end in "shadow" are any-hit queries."""
        return self.measure("bench_trace", blob, self.repeat, *queries(ray_files, hit_files),
                            **environment)

    def trace_workload(self, blob, scene):
        """The three kinds of rays, measured once for all groups."""
        if (blob, scene) not in self.measured:
            self.measured[blob, scene] = self.trace(blob, [self.rays(scene, k) for k in KINDS])
        return self.measured[blob, scene]


def queries(ray_files, hit_files=None):
    """The arguments of bench_trace and peer_embree."""
    for rays, hits in zip(ray_files, hit_files or ["-"] * len(ray_files)):
        yield from ("any" if rays.stem.endswith("shadow") else "closest", rays, hits)


def hits_differ(first, second, share=2e-5):
    """Whether two runs on the same surfaces differ by more than rays that graze an edge."""
    return any(abs(a["hits"] - b["hits"]) > 2 + share * a["rays"] for a, b in zip(first, second))


def speed_ratio(first, second):
    return geometric_mean(a["batch"] / b["batch"] for a, b in zip(first, second))


def mean_speed(results):
    return geometric_mean(result["batch"] for result in results)
