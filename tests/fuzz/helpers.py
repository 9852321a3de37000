"""Runs fuzz_helpers on seeds made from the project's own cases.

  make fuzzers
  python3 tests/fuzz/helpers.py build/sanitize -fork=1 -max_total_time=900

The options go to libFuzzer. Transcripts of USD files are among the seeds if the folder above the
one given has OpenUSD's helper.
"""

import subprocess
import sys
import zipfile
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "import"
OUTCOME_BYTES = 8


def seeds(build):
    for path in sorted(SAMPLES.glob("3mf/*.3mf")):
        with zipfile.ZipFile(path) as package:
            yield b"".join(b"\n#FILE %s\n%s" % (name.encode(), package.read(name))
                           for name in package.namelist() if not name.startswith("["))
    yield (SAMPLES / "usd/wood.mtlx").read_bytes()
    transcript = build / "fuzz/helpers/transcript"
    for helper in build.parent.glob("sceneblob-*/usd-helper"):
        for path in sorted(SAMPLES.glob("usd/*.usda")):
            subprocess.run(["sh", "-c", '"$0" "$1" 3> "$2"', helper, path, transcript], check=True)
            yield transcript.read_bytes()[OUTCOME_BYTES:]


if __name__ == "__main__":
    build = Path(sys.argv[1])
    corpus = build / "fuzz/helpers/corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(build)):
        (corpus / f"seed-{number}").write_bytes(seed)
    sys.exit(subprocess.run([build / "tests/fuzz/fuzz_helpers", corpus, "-timeout=60",
                             f"-artifact_prefix={corpus.parent}/", "-print_final_stats=1",
                             *sys.argv[2:]]).returncode)
