"""Every way to embed, on shapes that the kernels were not tuned to. The random vectors have no peaks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import sparse

import alphaembed as ae
from alphaembed import geometry

from ._bench import Bench, audit, command
from .alpha import torch_attention
from .limit import numpy_argmax

SHAPES = [(100, 100, 25), (1, 100_000, 50), (30_000, 30_000, 25), (20_000, 20_000, 50), (10_000, 10_000, 768)]
"""Queries, contexts and dimensions."""


def run(bench: Bench) -> None:
    torch.set_num_threads(bench.threads)

    def row(task: str, ours: Callable[..., object], peer: str, theirs: Callable[[], object]) -> None:
        audit(bench, task, lambda threads: ours(threads=threads), peer, theirs)

    for m, n, dim in SHAPES:
        u, v, q = random_model(m, n, dim)
        shape, embed = f"{m:,} × {n:,} × {dim}", partial(ae.alpha_embeddings, u, v, reference=q)
        if m * n <= 100_000:  # the Fisher matrix is most of the work
            row(f"α = −4, {shape}", partial(embed, -4), "NumPy", partial(geometry.embedding, u, v, -4, q))
            continue
        row(f"α = −4, {shape}", partial(embed, -4), "PyTorch", torch_attention(u, v, q, -4))
        log_q = np.log(q).astype(np.float32)
        row(f"limit, {shape}", partial(embed, -np.inf), "NumPy", partial(numpy_argmax, u, v, log_q))

    u, v, q = random_model(20_000, 20_000, 50)
    embed, attention = partial(ae.alpha_embeddings, u, v, reference=q), torch_attention(u, v, q, 0)
    row("normalize=False, 20,000² × 50", partial(embed, 0, normalize=False), "PyTorch", attention)
    row("32 α", partial(embed, np.linspace(-4, 3, 32)), "PyTorch, for one α", attention)
    row(
        "limit, k = 10", partial(ae.limit_embeddings, u, v, k=10), "PyTorch", partial(by_tiles, u, v, top_ten)
    )
    row("model_unigram", partial(ae.model_unigram, u, v), "PyTorch", partial(by_tiles, u, v, log_sum_exp))
    p = sparse.random_array((len(u), len(v)), density=0.02, format="csr", dtype=np.float32, rng=0)
    row("distributions, 8M cells", partial(ae.embed_distributions, p, v, 0), "SciPy", lambda: p.sqrt() @ v)

    model, counts = bench.standard_model(100), bench.standard_counts()
    u, v, q = model.word_vectors + model.context_vectors, model.context_vectors, model.frequencies
    observed = counts.to_scipy()
    row(
        "embed_observed, 161M cells",
        partial(model.embed_observed, counts, 0),
        "SciPy",
        lambda: observed.sqrt() @ v,
    )
    log_q = np.log(q).astype(np.float32)

    def embed_command(threads: int) -> None:
        source = (bench.cache / "standard-100.model").resolve()
        command(bench, "embed", source, "--alpha=-inf", "--threads", threads, "-o", "limit.vectors")

    row("alphaembed embed --alpha=-inf", embed_command, "NumPy", partial(numpy_argmax, u, v, log_q))


def random_model(m: int, n: int, dim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng, q = np.random.default_rng(0), 1 / np.arange(1, n + 1)
    u, v = (rng.standard_normal((rows, dim), np.float32) * dim**-0.25 for rows in (m, n))
    return u, v, q / q.sum()


def by_tiles(u: np.ndarray, v: np.ndarray, reduce: Callable[[torch.Tensor], object]) -> None:
    for queries in torch.from_numpy(u).split(128):
        reduce(queries @ torch.from_numpy(v).T)


top_ten = partial(torch.topk, k=10)
log_sum_exp = partial(torch.logsumexp, dim=1)
