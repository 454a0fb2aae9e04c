"""α-embeddings of any distributions over the dictionary, such as a word's observed contexts."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Float32, blocks, real
from .._running import Run
from .._settings import flag
from .embedder import MAX_BETA
from .settings import check_alpha
from .tangent import TangentSpace, log_reference, statistics


def embed_distributions(
    p: Any,
    v: ArrayLike,
    alpha: float,
    *,
    reference: ArrayLike | None = None,
    metric: str | float = "identity",
    normalize: bool = True,
    threads: int | None = None,
    progress: bool | None = None,
) -> Float32:
    """The α-embedding of each row of `p`, at a cost of O(cells · d).

    `p` is a SciPy sparse matrix or a dense array, with a distribution or counts over the rows of `v` in
    each row. It may have zeros only when α < 1. The other arguments are those of `alpha_embeddings`.
    """
    from scipy import sparse

    checked, run = statistics(v), Run(threads, progress)
    space = TangentSpace(checked, log_reference(reference, len(checked)), metric, run)
    p = p if sparse.issparse(p) else real("p", p)
    if p.ndim != 2 or p.shape[1] != space.n or p.dtype.kind not in "biuf":
        raise ValueError(
            f"p must be a real matrix with a column for each of v's {space.n} rows, not {p.shape}"
        )
    p = sparse.csr_array(p.astype(np.float64) if p.dtype == np.float16 else p)

    w = np.empty((p.shape[0], space.dim), np.float32)
    with run.bar("embedding", p.nnz, " cells"):
        for rows in blocks(len(w), max(space.dim, p.nnz // max(1, len(w))), 1 << 22):
            part = p[rows].astype(np.float64)
            if not (np.isfinite(part.data).all() and (part.data >= 0).all()):
                raise ValueError("p must be finite, and never negative")
            part.sum_duplicates()
            part.eliminate_zeros()
            name = partial(_row_name, rows.start)
            w[rows] = embed_rows(space, part, name, check_alpha("alpha", alpha), normalize, run)
    return w


def embed_rows(
    space: TangentSpace, rows: Any, name: Callable[[int], str], alpha: float, normalize: bool, run: Run
) -> Float32:
    """Embeds CSR `rows` of positive values. Errors call a row by its `name`."""
    beta, cells = (1 - alpha) / 2, np.diff(rows.indptr)
    if not cells.all():
        raise ValueError(f"{name(int(cells.argmin()))} is all zero, so it is no distribution")
    if beta <= 0 and cells.min() < space.n:
        raise ValueError(f"{name(int(cells.argmin()))} has a zero, which only α < 1 allows")
    csr = (
        rows.indptr.astype(np.int64),
        np.asarray(rows.indices, np.int32),
        np.asarray(rows.data, np.float64),
    )
    held = beta if math.isinf(beta) else max(-MAX_BETA, min(beta, MAX_BETA))
    sums, log_scales = _core.alpha.embed_distributions(run.runner, csr, space.log_q, held, space.values)
    return space.finish(sums, log_scales, flag("normalize", normalize))


def _row_name(first: int, row: int) -> str:
    return f"row {first + row} of p"
