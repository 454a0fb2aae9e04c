"""The standard run's counting and two epochs in a fresh process, with and without a memory budget."""

import json
import sys

from ._bench import Bench, run_program

SCRIPT = """
import json, pathlib, sys, time
import alphaembed as ae

files, settings, shared = json.loads(sys.argv[1])
start = time.perf_counter()
counts = ae.count_cooccurrences(map(pathlib.Path, files), **settings, **shared)
counted = time.perf_counter()
model = ae.train_glove(counts, dim=100, epochs=2, **shared)
print(f"{counts.nnz:,} cells, counting {counted - start:.1f} s, "
      f"training {time.perf_counter() - counted:.1f} s, loss {model.losses[-1]!r}")
"""


def run(bench: Bench) -> None:
    files = [str(bench.text(part).resolve()) for part in (1, 2, 3, 4)]
    for memory in (None, "1GB"):
        shared = {"memory": memory, "scratch": str(bench.scratch), "threads": bench.threads}
        arguments = json.dumps([files, bench.standard_settings(), shared])
        done = run_program([sys.executable, "-c", SCRIPT, arguments], bench.scratch)
        print(
            f"memory={memory}: {done.seconds:.1f} s, peak {done.peak_bytes / 1e9:.2f} GB; {done.log.strip()}"
        )
