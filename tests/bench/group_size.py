"""File sizes, plain and compressed."""

import gzip

from harness import THIRD_PARTY, Row

BYTES_A_TRIANGLE = {"sponza": 48, "bathroom": 48, "scan": 42}


def compression_rows(bench, scene, plain):
    packed = bench.convert(scene, "--compress")
    bench.run(bench.command, "validate", packed)
    ours = 100 * packed.stat().st_size / plain.stat().st_size
    peer = 100 * len(gzip.compress(plain.read_bytes(), 6)) / plain.stat().st_size
    yield Row(f"compressed {scene}", ours, "%", at_most=55, note="valid")
    yield Row(f"compressed {scene}, against gzip", ours, "%", f"gzip -6 {peer:.1f}", peer / ours,
              at_least=1)


def rows(bench):
    for scene in bench.scenes:
        blob = bench.convert(scene)
        bench.run(bench.command, "validate", blob)
        summary, size = bench.summary(blob), blob.stat().st_size
        if scene == "forest":
            yield Row("size of forest", size / summary["instances"], "B/instance", at_most=130,
                      note="valid")
        else:
            yield Row(f"size of {scene}", size / summary["triangles"], "B/triangle",
                      at_most=BYTES_A_TRIANGLE.get(scene), note="valid")
        if scene in THIRD_PARTY:
            yield from compression_rows(bench, scene, blob)
