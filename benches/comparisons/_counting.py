"""A count in a fresh process, for its time and its peak of memory."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from ._bench import Bench, run_program

SCRIPT = """
import time
import alphaembed as ae

start = time.perf_counter()
counts = ae.count_cooccurrences({corpus!r}, **{settings!r})
print(time.perf_counter() - start, counts.vocabulary.counts.sum(), len(counts.vocabulary), counts.nnz)
"""


class Counted(NamedTuple):
    seconds: float
    process_seconds: float
    peak_bytes: int
    tokens: int
    words: int
    cells: int


def count_in_process(bench: Bench, corpus: Path, settings: dict[str, Any], repeats: int = 3) -> Counted:
    """The quickest of some runs."""
    script = SCRIPT.format(corpus=str(corpus.resolve()), settings={**settings, "threads": bench.threads})
    runs = []
    for _ in range(repeats):
        finished = run_program([sys.executable, "-c", script], bench.scratch)
        seconds, *sizes = finished.log.split()
        runs.append(Counted(float(seconds), finished.seconds, finished.peak_bytes, *map(int, sizes)))
    return min(runs)
