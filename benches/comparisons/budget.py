"""Counting and two epochs within a budget: the standard run, and ten times its text (40 GB of disk)."""

import os
import random
import sys
from pathlib import Path

from ._bench import Bench, run_program

RESPELLED = b"bgkpv"
"""Letters that half of the words have, and few of the stop words."""

SCRIPT = """
import time
import alphaembed as ae

start = time.perf_counter()
counts = ae.count_cooccurrences({corpus!r}, **{settings!r}, **{shared!r})
counted = time.perf_counter()
model = ae.train_glove(counts, dim=100, epochs=2, **{shared!r})
print(counted - start, time.perf_counter() - counted)
print(counts.vocabulary.counts.sum(), counts.nnz, model.losses[-1])
"""


def run(bench: Bench) -> None:
    lines = [line for part in (1, 2, 3, 4) for line in bench.text(part).read_bytes().splitlines(True)]
    corpus = bench.scratch / "corpus.txt"
    corpus.write_bytes(b"".join(lines))
    for memory in (None, "1GB") * 2:
        measure(bench, corpus, memory)

    # Each copy swaps some letters, so that the words and the cells grow as well as the tokens.
    shuffler = random.Random(0)
    with corpus.open("wb") as file:
        for _ in range(10):
            letters = bytes(shuffler.sample(RESPELLED, len(RESPELLED)))
            table = bytes.maketrans(RESPELLED + RESPELLED.upper(), letters + letters.upper())
            file.writelines(line.translate(table) for line in shuffler.sample(lines, len(lines)))
    measure(bench, corpus, "4GB")
    corpus.unlink()


def measure(bench: Bench, corpus: Path, memory: str | None) -> None:
    os.sync()  # so that writing the corpus is not timed
    shared = {"memory": memory, "scratch": ".", "threads": bench.threads}
    script = SCRIPT.format(corpus=corpus.name, settings=bench.standard_settings(), shared=shared)
    done = run_program([sys.executable, "-c", script], bench.scratch)
    counting, training, tokens, cells, loss = map(float, done.log.split())
    print(
        f"memory={memory}: {done.seconds:.1f} s, peak {done.peak_bytes / 1e9:.2f} GB; "
        f"{tokens:,.0f} tokens at {1e9 * counting / tokens:.1f} ns, "
        f"{cells:,.0f} cells at {1e9 * training / cells:.1f} ns; loss {loss!r}",
        flush=True,
    )
