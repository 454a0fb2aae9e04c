"""The part of a matrix of counts that belongs to some words."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .cooccurrences import Cooccurrences, Rows, ranges
from .vocabulary import Vocabulary

_ROW_CELLS = 128
"""A row's vector takes about as much memory as this many cells."""


def places_in(counts: Cooccurrences, vocabulary: Vocabulary) -> NDArray[np.intp]:
    """The row of `counts` for each word of a model."""
    if not isinstance(counts, Cooccurrences):
        raise ValueError(
            f"counts must be the Cooccurrences of the model's words, not {type(counts).__name__}"
        )
    if counts.vocabulary.words == vocabulary.words:
        return np.arange(len(vocabulary))
    try:
        return np.array([counts.vocabulary.rows[word] for word in vocabulary], np.intp)
    except KeyError as error:
        raise ValueError(
            f"the counts lack the model's word {error}; pass those that it was trained on"
        ) from None


def rows_of(
    counts: Cooccurrences, wanted: NDArray[np.intp], places: NDArray[np.intp], max_cells: int = 1 << 23
) -> Iterator[tuple[NDArray[np.intp], Rows]]:
    """The `wanted` rows of `counts` in chunks, each with its positions in `wanted`.

    Only the columns in `places` are kept, numbered by their position there.
    """
    n = len(counts.vocabulary)
    row_of, column_of = np.full(n, -1), np.full(n, -1, np.int32)
    row_of[wanted], column_of[places] = np.arange(len(wanted)), np.arange(len(places))
    same_columns = np.array_equal(column_of, np.arange(n))
    for start, stop in ranges(counts.indptr + _ROW_CELLS * np.arange(n + 1), max_cells):
        rows = counts.rows(start, stop)
        positions = row_of[rows.start : rows.stop]
        chosen, lengths = positions >= 0, np.diff(rows.indptr)
        if not chosen.any():
            continue
        indptr, indices, data = rows.indptr, rows.indices, rows.data
        if not chosen.all():
            cells = np.repeat(chosen, lengths)
            indptr, indices, data = np.append(0, np.cumsum(lengths[chosen])), indices[cells], data[cells]
        if not same_columns:
            kept = np.flatnonzero(column_of[indices] >= 0)
            indptr, indices, data = np.searchsorted(kept, indptr), column_of[indices[kept]], data[kept]
        yield positions[chosen], Rows(rows.start, rows.stop, indptr, indices, data)
