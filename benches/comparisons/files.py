"""Writing and reading 400,000 × 100 vectors, against gensim. Only our times include a flush to the disk."""

from functools import partial

import numpy as np
from gensim.models import KeyedVectors

import alphaembed as ae
from alphaembed.interop import export, to_gensim

from ._bench import Bench, best_of, report


def run(bench: Bench, rows: int = 400_000) -> None:
    values = np.random.default_rng(0).normal(0, 0.4, (rows, 100))
    vectors = ae.Embeddings([f"word{row}" for row in range(rows)], values)
    keyed = to_gensim(vectors)
    for kind, name in (("text", "vectors.txt"), ("binary", "vectors.bin")):
        ours, theirs, binary = bench.scratch / name, bench.scratch / f"gensim-{name}", kind == "binary"
        # Each reader takes the other's file.
        tasks = {
            "write": (
                partial(export, vectors, ours, threads=bench.threads),
                partial(keyed.save_word2vec_format, str(theirs), binary=binary),
            ),
            "read": (
                partial(ae.read_vectors, theirs, threads=bench.threads),
                partial(KeyedVectors.load_word2vec_format, str(ours), binary=binary),
            ),
        }
        for task, calls in tasks.items():
            our_time, their_time = best_of(1, *calls)
            report(f"{task} {rows:,} × 100, {kind}", our_time, "gensim", their_time)
        read = ae.read_vectors(theirs)
        if read.words != vectors.words or not np.array_equal(read.vectors, vectors.vectors):
            raise RuntimeError(f"{theirs} was misread")
        ours.unlink()
        theirs.unlink()
