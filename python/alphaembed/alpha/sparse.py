"""α-embeddings of any distributions over the dictionary, such as a word's observed contexts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Float32, real
from .._running import Run
from .._settings import flag
from ..cooccurrences import ranges
from .embedder import MAX_BETA
from .settings import check_alpha
from .tangent import TangentSpace, log_reference, statistics

BLOCK = 1 << 19
"""The cells and results that a thread takes at a time."""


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
    with run.bar("embedding", p.nnz, " cells"):
        return embed_rows(space, p, "row {} of p".format, alpha, normalize)


def embed_rows(
    space: TangentSpace, p: Any, name: Callable[[int], str], alpha: float, normalize: bool
) -> Float32:
    """Embeds the rows of anything with CSR arrays. Errors call a row by its `name`."""
    from scipy import sparse

    beta, normalize = (1 - check_alpha("alpha", alpha)) / 2, flag("normalize", normalize)
    held = beta if math.isinf(beta) else max(-MAX_BETA, min(beta, MAX_BETA))
    w, values = np.empty((len(p.indptr) - 1, space.dim), np.float32), space.values

    def embed(bounds: tuple[int, int]) -> None:
        rows = slice(*bounds)
        indptr = p.indptr[rows.start : rows.stop + 1]
        cells = slice(indptr[0], indptr[-1])
        csr = (
            p.data[cells].astype(np.float64),
            p.indices[cells].astype(np.int32),
            (indptr - indptr[0]).astype(np.int32),
        )
        part = sparse.csr_array(csr, (len(indptr) - 1, space.n))
        if not 0 <= (least := part.data.min(initial=1)) <= part.data.max(initial=1) < np.inf:
            raise ValueError("p must be finite, and never negative")
        part.sum_duplicates()
        if least == 0:
            part.eliminate_zeros()
        lengths = np.diff(part.indptr)
        if lengths.min() < (1 if beta > 0 else space.n):
            fault = (
                "has a zero, which only α < 1 allows"
                if lengths.min()
                else "is all zero, so it is no distribution"
            )
            raise ValueError(f"{name(rows.start + int(lengths.argmin()))} {fault}")
        csr = part.indptr.astype(np.int64), np.asarray(part.indices, np.int32), part.data
        sums, log_scales = _core.alpha.embed_distributions(space.run.runner, csr, space.log_q, held, values)
        w[rows] = space.finish(sums, log_scales, normalize)

    space.run.each(embed, ranges(p.indptr + space.dim * np.arange(len(p.indptr)), BLOCK))
    return w
