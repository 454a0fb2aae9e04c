"""Limit embeddings beside NumPy's sgemm and argmax."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import alphaembed as ae
from alphaembed._arrays import blocks

from ._bench import Bench, best_of, report

WORDS = 20_000


def run(bench: Bench) -> None:
    for name, u, v, q in variants(bench):
        ours, theirs = best_of(
            3,
            partial(ae.limit_embeddings, u, v, reference=q, threads=bench.threads),
            partial(numpy_argmax, u, v, np.log(q).astype(np.float32)),
        )
        report(f"limit, {name}", ours, "NumPy", theirs)


def variants(bench: Bench) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """A name, queries, contexts and a reference, from the most frequent words of the standard models."""
    for dim in (100, 300):
        model = bench.standard_model(dim)
        u, v = model.word_vectors[:WORDS], model.context_vectors[:WORDS]
        counts = model.vocabulary.counts[:WORDS]
        yield f"d = {dim}, U, uniform", u, v, np.full(WORDS, 1 / WORDS)
        yield f"d = {dim}, U+V, data", u + v, v, counts / counts.sum()


def numpy_argmax(u: np.ndarray, v: np.ndarray, log_q: np.ndarray) -> np.ndarray:
    best, biased = np.empty(len(u), np.intp), np.ptp(log_q) > 0
    room = np.empty((500, len(v)), np.float32)
    for rows in blocks(len(u), 1, len(room)):
        scores = np.matmul(u[rows], v.T, out=room[: rows.stop - rows.start])
        if biased:
            scores -= log_q
        scores.argmax(axis=1, out=best[rows])
    return best
