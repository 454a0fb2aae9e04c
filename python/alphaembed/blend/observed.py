"""Observed α-embeddings at α = 0, up to a scale: Σ_χ √X_wχ · weight_χ · vector_χ."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Float32, Float64
from .._linear import sparse_product
from .._running import Run
from ..cooccurrences import Rows
from ..vocabulary import Vocabulary

CONTEXT_POWER = -0.2


def context_weights(vocabulary: Vocabulary, frequencies: Float64 | None = None) -> Float64:
    """Frequent contexts say less about a word. Without counts, all weigh the same."""
    known = vocabulary.counts if frequencies is None else frequencies
    if known is None:
        return np.ones(len(vocabulary))
    return np.asarray(np.where(known > 0, known, 1) ** CONTEXT_POWER)


def root_sums(
    chunks: Iterable[tuple[NDArray[np.intp], Rows]],
    table: _core.alpha.Table,
    shape: tuple[int, int],
    run: Run,
    own: NDArray[np.intp] | None = None,
) -> Float32:
    """√X · `table`, for the chunks of `rows_of`. Each row leaves out its `own` column."""
    sums = np.zeros(shape, np.float32)
    for positions, rows in chunks:
        roots = np.sqrt(rows.data)
        if own is not None:
            roots[rows.indices == np.repeat(own[positions], np.diff(rows.indptr))] = 0
        sums[positions] = sparse_product(rows.indptr, rows.indices, roots, table, run)
    return sums
