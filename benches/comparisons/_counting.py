"""A count in a fresh process, ours or Stanford's, for its time and its peak of memory."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from ._bench import Bench, Finished, run_program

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


def count_in_process(bench: Bench, corpus: Path, settings: dict[str, Any], repeats: int = 5) -> list[Counted]:
    """Some runs, the quickest first."""
    script = SCRIPT.format(corpus=str(corpus.resolve()), settings={**settings, "threads": bench.threads})
    runs = []
    for _ in range(repeats):
        finished = run_program([sys.executable, "-c", script], bench.scratch)
        seconds, *sizes = finished.log.split()
        runs.append(Counted(float(seconds), finished.seconds, finished.peak_bytes, *map(int, sizes)))
    return sorted(runs)


def count_with_stanford(bench: Bench, text: Path) -> list[Finished]:
    """With `min_count=5` and `window=10`. It leaves vocab.txt and cooccurrence.bin in the scratch folder."""
    vocabulary, cells = bench.scratch / "vocab.txt", bench.scratch / "cooccurrence.bin"
    words = [bench.stanford("vocab_count"), "-min-count", 5, "-verbose", 0]
    pairs = [bench.stanford("cooccur"), "-vocab-file", vocabulary, "-window-size", 10, "-verbose", 0]
    return [
        run_program(words, bench.scratch, text, vocabulary),
        run_program(pairs, bench.scratch, text, cells),
    ]
