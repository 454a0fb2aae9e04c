"""Two streamed epochs on the standard counts, and on ten times their words and cells (26 GB of disk)."""

import sys
from pathlib import Path

import numpy as np

import alphaembed as ae
from alphaembed._disk import DiskArray

from ._bench import Bench, run_program

COPIES = 10


def run(bench: Bench) -> None:
    counts, path, times = bench.standard_counts(), bench.scratch / "scale.counts", []
    for copies, memory in ((1, "1GB"), (COPIES, "4GB")):
        respelled(counts, copies, bench.scratch).save(path)
        command = [sys.executable, "-m", "alphaembed", "train", path, "-o", "scale.model", "--epochs", 2]
        done = run_program(
            [*command, "--memory", memory, "--scratch", ".", "--threads", bench.threads], bench.scratch
        )
        path.unlink()
        cells = copies * counts.nnz
        times.append(done.seconds / cells)
        print(
            f"{cells:,} cells, memory={memory}: {done.seconds:.1f} s, peak {done.peak_bytes / 1e9:.2f} GB, "
            f"{times[-1] / times[0]:.2f}× the first run's time per cell"
        )


def respelled(counts: ae.Cooccurrences, copies: int, folder: Path) -> ae.Cooccurrences:
    """The counts of `copies` corpora that differ only in having no word in common."""
    n = len(counts.vocabulary)
    indices, data = DiskArray.scratch(np.int32, folder), DiskArray.scratch(np.float32, folder)
    for copy in range(copies):
        for rows in counts.chunks():
            indices.append(rows.indices + copy * n)
            data.append(rows.data)
    indptr = np.concatenate([[0], np.cumsum(np.tile(np.diff(counts.indptr), copies))])
    vocabulary = ae.Vocabulary(range(copies * n), np.tile(counts.vocabulary.counts, copies))
    return ae.Cooccurrences(vocabulary, indptr, indices, data)
