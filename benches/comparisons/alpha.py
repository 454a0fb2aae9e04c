"""α-embeddings beside PyTorch's attention, and the memory at the paper's size."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import alphaembed as ae
from alphaembed import geometry

from ._bench import Bench, best_of, report, run_program
from .limit import variants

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
    for name, u, v, q in variants(bench):
        for alpha in (0, -4, -19):
            one_alpha(bench, f"α = {alpha}, {name}", u, v, q, alpha)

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
