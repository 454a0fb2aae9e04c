"""Analogies beside gensim, and a sweep of α beside tiled float32 NumPy, on the standard model at d = 300."""

import time

import numpy as np
from scipy.stats import spearmanr

import alphaembed as ae
from alphaembed.geometry import fisher_matrix, fisher_power

from ._bench import Bench, best_of, report
from ._quality import SIMILARITY_SETS, similarity_set

ALPHAS = np.linspace(-30, 10, 181)
NUMPY_EVERY = 30
"""NumPy's 181 passes would take a quarter of an hour, so every 30th is timed, and the time is scaled."""


def run(bench: Bench) -> None:
    model = bench.standard_model(300)
    analogies(bench, ae.baseline(model))
    sweep(bench, model)


def analogies(bench: Bench, vectors: ae.Embeddings) -> None:
    from gensim.models import KeyedVectors

    questions, found = bench.data / "analogy/questions-words.txt", []

    def ours() -> None:
        fresh = ae.Embeddings(vectors.words, vectors.vectors)  # so that its index is built within the time
        found.append(ae.evaluate_analogies(fresh, questions, convention="gensim", threads=bench.threads))

    (seconds,) = best_of(3, ours)
    keyed = KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.vectors)
    start = time.perf_counter()
    accuracy, _ = keyed.evaluate_word_analogies(questions)
    theirs = time.perf_counter() - start
    task = f"{found[0].covered:,} analogies, {len(vectors):,} × {vectors.dim}"
    report(task, seconds, "gensim", theirs, f"accuracy {found[0].score:.5f} and {accuracy:.5f}")


def sweep(bench: Bench, model: ae.GloveModel) -> None:
    """E-ud-U+V-F on the six similarity sets."""
    sets = [ae.read_evaluation_set(similarity_set(bench, name)) for name in SIMILARITY_SETS]
    found = []
    (seconds,) = best_of(
        2, lambda: found.append(ae.sweep(model, sets, ALPHAS, threads=bench.threads).scores[0])
    )

    find = model.vocabulary.find
    pairs = [[(find(a), find(b), rating) for a, b, rating in dataset.pairs] for dataset in sets]
    pairs = [np.array([pair for pair in own if None not in pair]) for own in pairs]
    rows = np.unique(np.concatenate(pairs)[:, :2]).astype(int)
    u, v = (model.word_vectors + model.context_vectors)[rows], model.context_vectors
    q = model.frequencies / model.frequencies.sum()
    values = ((v - q @ v) @ fisher_power(fisher_matrix(v, q), -0.5)).astype(np.float32)
    start, scores = time.perf_counter(), []
    for alpha in ALPHAS[::NUMPY_EVERY]:
        w = tiled_numpy(u, v, values, np.log(q).astype(np.float32), float(1 - alpha) / 2)
        for own in pairs:
            a, b = w[np.searchsorted(rows, own[:, :2].T)]
            cosines = np.where(own[:, 0] == own[:, 1], 1, np.einsum("ij,ij->i", a, b))
            scores.append(spearmanr(cosines, own[:, 2]).statistic)
    timed = len(scores) // len(sets)
    theirs = (time.perf_counter() - start) * len(ALPHAS) / timed
    gap = np.abs(found[0][::NUMPY_EVERY].ravel() - scores).max()
    task = f"{len(ALPHAS)} α, {len(rows):,} of {len(v):,} × {model.dim}"
    report(task, seconds, "tiled NumPy", theirs, f"NumPy scaled from {timed} α; ρ differs by up to {gap:.0e}")


def tiled_numpy(
    u: np.ndarray, v: np.ndarray, values: np.ndarray, log_q: np.ndarray, beta: float
) -> np.ndarray:
    """Unit α-embeddings as a softmax average, in place on tiles of rows."""
    w = np.empty_like(u)
    for start in range(0, len(u), 256):
        z = (beta * u[start : start + 256]) @ v.T
        z += (1 - beta) * log_q
        z -= z.max(axis=1, keepdims=True)
        np.maximum(z, -60, out=z)  # Subnormal floats would slow NumPy down, and flatter us.
        w[start : start + 256] = np.exp(z, out=z) @ values
    return w / np.linalg.norm(w, axis=1, keepdims=True)
