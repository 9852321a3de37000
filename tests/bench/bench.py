#!/usr/bin/python3
"""Measures sceneblob beside its peers, checks the results, and prints one table.

A missed target is marked; a wrong result also fails the run. SCENEBLOB_DEVICE picks the device.
"""

import argparse
import importlib
import sys
import tempfile
import time
from pathlib import Path

from harness import SCENES, Bench

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parent.parent
# A group is a file group_NAME.py whose rows(bench) yields harness.Row. Those that set
# USES_DEVICE are what "device" selects.
FIRST = ("paths", "trace", "cpu", "parts", "corners", "load", "size", "convert", "read")
FOUND = sorted(path.stem.removeprefix("group_") for path in FOLDER.glob("group_*.py"))


def import_groups():
    for name in dict.fromkeys([*FIRST, *FOUND]):
        try:
            yield name, importlib.import_module(f"group_{name}")
        except ModuleNotFoundError as error:
            print(f"The group '{name}' is left out: it needs the Python module {error.name}.")


GROUPS = dict(import_groups())


def parse_options():
    listing = "".join(f"\n  {name:9} {group.__doc__.splitlines()[0]}"
                      for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"groups:{listing}\n  device    Those that time the chosen device.")
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help="default: all")
    add("--scenes", type=lambda text: text.split(","), default=list(SCENES), metavar="A,B")
    add("--scale", type=float, default=1, help="multiplies the size of the generated scenes")
    add("--seed", type=int, default=1, help="of the generated scenes and the rays")
    add("--width", type=int, help="gives width x 9/16 width rays (default: GPU 3840, CPU 960)")
    add("--repeat", type=int, help="timed runs of each kernel (default: GPU 7, CPU 3)")
    add("--quality", choices=("fast", "balanced", "best"), default="balanced")
    add("--build", type=Path, default=ROOT / "build", help="holds sceneblob and tests/bench/")
    add("--data", type=Path, action="append", default=[ROOT.parent / "shared/workloads"],
        help="a folder of sponza.glb, bathroom.glb or full-size generated scenes")
    add("--inputs", type=Path, help="keeps generated files between runs (default: BUILD/inputs)")
    options = parser.parse_args()
    for name in set(options.groups) - {*GROUPS, "device"} | set(options.scenes) - set(SCENES):
        parser.error(f"there is no group or scene '{name}'")
    options.build = options.build.resolve()
    options.inputs = options.inputs or options.build / "inputs"
    return options


def print_line(work, ours, peer, ratio, target, note):
    print(f"{work:38} {ours:>16}  {peer:20} {ratio:>6}  {target:14} {note}".rstrip(), flush=True)


def print_row(row):
    judged = row.value if row.ratio is None else row.ratio
    target = ""
    if row.at_least is not None:
        target = f">= {row.at_least:g} {'ok' if judged >= row.at_least else 'MISSED'}"
    elif row.at_most is not None:
        target = f"<= {row.at_most:g} {'ok' if judged <= row.at_most else 'MISSED'}"
    value = f"{row.value:.0f}" if row.value >= 1000 else f"{row.value:.3g}"
    print_line(row.work, f"{value} {row.unit}", row.peer,
               "" if row.ratio is None else f"{row.ratio:.2f}", target,
               f"WRONG RESULT {row.note}" if row.wrong else row.note)


def main():
    options = parse_options()
    chosen = {name: group for name, group in GROUPS.items()
              if not options.groups or name in options.groups
              or ("device" in options.groups and getattr(group, "USES_DEVICE", False))}
    options.inputs.mkdir(parents=True, exist_ok=True)
    failures = 0
    with tempfile.TemporaryDirectory(dir=options.inputs) as work:
        bench = Bench(options, Path(work))
        print(f"{bench.device['name']}; {bench.cores} cores; seed {bench.seed}, scale "
              f"{bench.scale:g}, {bench.width * (bench.width * 9 // 16)} rays, {bench.quality}")
        for name in set(options.scenes) - set(bench.scenes):
            print(f"{SCENES[name]} is absent (see --data), so its rows are left out")
        print_line("Work", "Ours", "Peer", "Ratio", "Target", "Checked")
        for name, group in chosen.items():
            start = time.perf_counter()
            try:
                for row in group.rows(bench):
                    print_row(row)
                    failures += row.wrong
            except RuntimeError as error:
                print(f"FAILED: {error}")
                failures += 1
            print(f"-- {name} took {time.perf_counter() - start:.0f} s", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
