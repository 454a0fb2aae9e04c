"""α-embeddings beside PyTorch's attention, limits beside NumPy, and the memory at the paper's size."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import alphaembed as ae
from alphaembed import geometry
from alphaembed._arrays import blocks

from ._bench import Bench, best_of, report, run_program

WORDS = 20_000
PAPER_SIZE = """
import numpy as np, psutil, alphaembed as ae
u, v = np.random.default_rng(0).standard_normal((2, 67_336, 300), np.float32)
u *= 0.25
v *= 0.25
print(psutil.Process().memory_info().rss)
ae.alpha_embeddings(u, v, -4, metric="fisher", threads={threads})
"""


def run(bench: Bench) -> None:
    torch.set_num_threads(bench.threads)
    for dim in (100, 300):
        model = bench.standard_model(dim)
        u, v = model.word_vectors[:WORDS], model.context_vectors[:WORDS]
        counts = model.vocabulary.counts[:WORDS]
        for name, queries, q in (
            ("U, uniform", u, np.full(WORDS, 1 / WORDS)),
            ("U+V, data", u + v, counts / counts.sum()),
        ):
            for alpha in (0, -4, -19):
                one_alpha(bench, f"α = {alpha}, d = {dim}, {name}", queries, v, q, alpha)
            ours, theirs = best_of(
                3,
                partial(ae.limit_embeddings, queries, v, reference=q, threads=bench.threads),
                partial(numpy_argmax, queries, v, np.log(q).astype(np.float32)),
            )
            report(f"limit, d = {dim}, {name}", ours, "NumPy", theirs)

    finished = run_program([sys.executable, "-c", PAPER_SIZE.format(threads=bench.threads)], bench.scratch)
    print(f"67,336 × 300: {(finished.peak_bytes - int(finished.log)) / 1e6:.0f} MB beyond the inputs")


def one_alpha(bench: Bench, task: str, u: np.ndarray, v: np.ndarray, q: np.ndarray, alpha: float) -> None:
    """Our time is the whole call."""
    embed = partial(ae.alpha_embeddings, v=v, alpha=alpha, reference=q, threads=bench.threads)
    ours, theirs = best_of(3, partial(embed, u), torch_attention(u, v, q, alpha))

    exact = geometry.embedding(u[::100], v, alpha, q)
    error = np.linalg.norm(
        embed(u[::100]) - exact / np.linalg.norm(exact, axis=1, keepdims=True), axis=1
    ).max()
    report(
        task, ours, "PyTorch", theirs, f"error {error:.1e} of {1e-4 * max(1, abs(alpha) / 10):.1e} allowed"
    )


def torch_attention(u: np.ndarray, v: np.ndarray, q: np.ndarray, alpha: float) -> Callable[[], object]:
    """The sum alone, on inputs made beforehand."""
    beta, centred = (1 - alpha) / 2, geometry.centred_statistics(v, q)
    values = centred @ geometry.fisher_power(geometry.fisher_matrix(v, q), -1)
    inputs = [torch.tensor(x, dtype=torch.float32)[None, None] for x in (u, centred, values)]
    bias = torch.tensor((1 - beta) * np.log(q), dtype=torch.float32)[None, None, None] if np.ptp(q) else None
    return partial(torch.nn.functional.scaled_dot_product_attention, *inputs, attn_mask=bias, scale=beta)


def numpy_argmax(u: np.ndarray, v: np.ndarray, log_q: np.ndarray) -> np.ndarray:
    best, biased = np.empty(len(u), np.intp), np.ptp(log_q) > 0
    room = np.empty((500, len(v)), np.float32)
    for rows in blocks(len(u), 1, len(room)):
        scores = np.matmul(u[rows], v.T, out=room[: rows.stop - rows.start])
        if biased:
            scores -= log_q
        scores.argmax(axis=1, out=best[rows])
    return best
