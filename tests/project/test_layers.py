"""The layers that CONTRIBUTING.md draws: each includes and calls only what lies below it."""

import re
from collections import defaultdict

from conftest import BUILD, ROOT, run

# Lowest first. A file belongs to the longest of these that its path starts with.
CORE = ["libfmt/base", "libfmt/container", "libfmt/texels",
        "libfmt/bvh/build", "libfmt/bvh/layout", "libfmt/bvh",
        "libfmt/verify/structure", "libfmt/verify/geometry", "libfmt/verify", "libfmt/scene",
        "libfmt/builder", "libfmt/opencl/core", "libfmt/opencl/memory", "libfmt/opencl/programs",
        "libfmt/opencl/batches", "libfmt/opencl/host", "libfmt/opencl/update", "libfmt/opencl"]
# These see the layers below only through the public headers and base/.
CLIENTS = {"libfmt/io": [], "libfmt/import": ["libfmt/io"], "libfmt/export": ["libfmt/io"],
           "libfmt/render": ["libfmt/io"], "tools": [], "samples": []}
PUBLIC = ["libfmt/include", "kernels/sceneblob"]
KERNELS = ["kernels/records", "kernels/arch", "kernels/scene", "kernels/primitives",
           "kernels/shading", "kernels/traversal", "kernels/queries", "kernels/batches",
           "kernels/building"]
SEARCHED = ["libfmt/include", "libfmt", "kernels", "tools"]


def sources(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path.relative_to(ROOT) for path in paths
                  if path.suffix in (".c", ".h", ".cpp", ".cl"))


def layer_of(path):
    layers = [name for name in (*CORE, *CLIENTS, *PUBLIC, *KERNELS) if path.is_relative_to(name)]
    assert layers or str(path) == "kernels/sceneblob.cl", f"{path} lies in no layer"
    return max(layers, key=len, default="kernels/sceneblob")


def included_by(path):
    for name in re.findall(r'^\s*#\s*include ["<](.+?)[">]', (ROOT / path).read_text(), re.M):
        for folder in (path.parent, *SEARCHED):
            if (ROOT / folder / name).is_file():
                yield (ROOT / folder / name).resolve().relative_to(ROOT)
                break


def may_use(layer, other):
    if layer == other or other in PUBLIC:
        return True
    if layer in CLIENTS:
        return other in CLIENTS[layer] or (other == "libfmt/base" and layer != "samples")
    if layer in CORE and other == "kernels/records":
        return True
    order = CORE if layer in CORE else KERNELS
    return layer in order and other in order[:order.index(layer)]


def test_includes_point_downwards():
    # The device library's entry points gather its parts.
    paths = [path for path in sources("libfmt", "kernels", "tools", "samples")
             if layer_of(path) not in PUBLIC or path.suffix == ".h"]
    assert len(paths) > 200
    assert [f"{path} includes {other}" for path in paths for other in included_by(path)
            if not may_use(layer_of(path), layer_of(other))] == []


def test_calls_point_downwards():
    """A public header declares calls of any layer, so includes alone cannot show this."""
    defined, wanted = {}, defaultdict(set)
    for path in sources(*CORE):
        if path.suffix == ".c":
            listing = run("nm", "-gP", BUILD / "obj" / path.with_suffix(".o")).stdout
            for line in listing.splitlines():
                symbol, kind = line.split()[:2]
                if kind == "U":
                    wanted[path].add(symbol)
                elif symbol.startswith("scb_"):
                    defined[symbol] = layer_of(path)
    assert "scb_open" in defined
    assert [f"{path} calls {symbol}" for path, symbols in wanted.items() for symbol in symbols
            if symbol in defined and not may_use(layer_of(path), defined[symbol])] == []


def test_only_the_layout_knows_the_bytes_of_nodes_and_leaves():
    assert [str(path) for path in sources("libfmt", "tools")
            if layer_of(path) != "libfmt/bvh/layout"
            and "kernels/records/bvh.h" in map(str, included_by(path))] == []


def test_only_arch_has_assembly_or_builtins():
    assert [str(path) for path in sources("kernels", "libfmt/render")
            if path.suffix == ".cl" and layer_of(path) != "kernels/arch"
            and re.search(r"\b(__asm__|asm|__builtin_\w+)\b", (ROOT / path).read_text())] == []
