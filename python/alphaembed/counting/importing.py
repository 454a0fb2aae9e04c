"""Counts that were made elsewhere."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays import real
from ..cooccurrences import Cooccurrences
from ..vocabulary import Vocabulary, Word


def from_scipy(matrix: Any, words: Iterable[Word]) -> Cooccurrences:
    from scipy import sparse

    vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
    n = len(vocabulary)
    if not sparse.issparse(matrix):
        matrix = real("matrix", matrix)
    if not n or matrix.shape != (n, n):
        raise ValueError(
            f"matrix must have a row and a column for each of {n} words, not shape {matrix.shape}"
        )
    cells = matrix.tocoo() if sparse.issparse(matrix) else sparse.coo_array(matrix.astype(np.float64))
    # Widened first, since SciPy sums duplicates in their own type.
    values = real("matrix", cells.data).astype(np.float64)
    _refuse(
        ~((values >= 0) & (values < np.inf)),
        values,
        cells,
        vocabulary,
        "a count must be finite and not negative",
    )

    summed = sparse.csr_array((values, (cells.row, cells.col)), shape=(n, n))
    summed.sum_duplicates()
    summed.eliminate_zeros()
    with np.errstate(over="ignore", under="ignore"):
        data = summed.data.astype(np.float32)
    lost = (data < np.finfo(np.float32).tiny) | np.isinf(data)
    _refuse(lost, summed.data, summed, vocabulary, "float32 can't hold that, so scale the matrix")
    return Cooccurrences(vocabulary, summed.indptr.astype(np.int64), summed.indices.astype(np.int32), data)


def _refuse(wrong: Any, values: Any, matrix: Any, vocabulary: Vocabulary, reason: str) -> None:
    if wrong.any():
        cell, cells = int(np.argmax(wrong)), matrix.tocoo()
        row, column = vocabulary.words[cells.row[cell]], vocabulary.words[cells.col[cell]]
        raise ValueError(f"matrix has {values[cell]} for {row!r} and {column!r}; {reason}")
