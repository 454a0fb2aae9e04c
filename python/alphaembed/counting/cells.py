"""Chunks of the corpus → the cells of X.

One chunk gives X itself. Several each give fixed-point sums, which are merged by ranges of rows.
"""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._disk import AnyArray, DiskArray
from .chunks import Chunk
from .plan import Plan
from .settings import CountSettings
from .words import ranges
from .writer import CellWriter, offsets


class Context(NamedTuple):
    """The weight of each distance as a multiple of 1 / `one`, or None for baskets."""

    weights: list[int] | None
    symmetric: bool
    one: float

    @classmethod
    def of(cls, settings: CountSettings, counts: NDArray[np.int64]) -> "Context":
        """The finest fixed point in which no sum reaches 2⁶³. It depends only on the vocabulary's counts."""
        weights = settings.weights
        # A pair in a sampled basket weighs less than the basket has items.
        per_token = len(counts) if weights is None else 2 * math.fsum(weights)
        one = 2.0 ** (62 - math.frexp(per_token * int(counts.max()))[1])
        fixed = weights and [max(round(weight * one), weight > 0) for weight in weights]
        return cls(None if fixed is None else [int(weight) for weight in fixed], settings.symmetric, one)


class Matrix(NamedTuple):
    """CSR arrays. `indptr` need not start at 0."""

    indptr: AnyArray
    columns: AnyArray
    values: AnyArray


def count_cells(
    chunks: Iterable[Chunk], counts: NDArray[np.int64], settings: CountSettings, plan: Plan
) -> Matrix:
    n, context = len(counts), Context.of(settings, counts)
    width = 2 * (settings.window or _core.count.MAX_EXACT_BASKET)
    # The cells stay in memory only if they leave most of the budget to whatever uses them.
    room = min(int(np.minimum(counts, n / width).sum() * width) + n, plan.budget // 20)
    sums, indptrs, cells = None, None, 0
    with plan.run.bar("counting", int(counts.sum()), " tokens"):
        for chunk in chunks:
            if chunk.is_last and sums is None:
                taken = chunk.tokens.nbytes + 4 * min(len(chunk.tokens), plan.positions)
                writer = CellWriter(n, np.float32, min(room, (plan.budget * 3 // 4 - taken) // 8), plan)
                return Matrix(offsets(count_chunk(chunk, n, context, writer, plan)), *writer.finish())
            if sums is None or indptrs is None:
                sums, indptrs = CellWriter(n, np.uint64, plan.batch_cells, plan), plan.disk_array(np.int64)
            indptr = cells + offsets(count_chunk(chunk, n, context, sums, plan))
            indptrs.append(indptr)
            cells = int(indptr[-1])
    assert sums is not None and indptrs is not None
    columns, values = sums.finish(on_disk=True)
    del chunk, sums
    parts = [
        Matrix(DiskArray(indptrs.source, np.int64, 8 * start, n + 1), columns, values)
        for start in range(0, len(indptrs), n + 1)
    ]
    writer = CellWriter(n, np.float32, min(room, cells), plan)
    with plan.run.bar("merging", cells, " cells"):
        return Matrix(offsets(merge_rows(parts, 0, n, context, writer, plan)), *writer.finish())


def count_chunk(chunk: Chunk, n: int, context: Context, writer: CellWriter, plan: Plan) -> NDArray[np.int64]:
    """Writes all `n` rows, in as many ranges as their positions need. Gives the rows' lengths."""
    row_ranges: Iterable[tuple[int, int]] = [(0, n)]
    if chunk.stop - chunk.start > plan.positions:
        occurrences = _core.count.occurrences(plan.run.runner, chunk.tokens[chunk.start : chunk.stop], n)
        row_ranges = ranges(offsets(occurrences), plan.positions)
    return np.concatenate([count_rows(chunk, *rows, context, writer, plan) for rows in row_ranges])


def count_rows(
    chunk: Chunk, first: int, stop: int, context: Context, writer: CellWriter, plan: Plan
) -> NDArray[np.int64]:
    """Writes the rows from `first` to `stop`: finished to a writer of float32, as sums to one of uint64."""
    runner = plan.run.runner
    positions = _core.count.Positions(runner, chunk.tokens, (chunk.start, chunk.stop), (first, stop))
    return writer.write(
        stop - first, partial(_core.count.count_rows, runner, chunk.tokens, positions, context)
    )


def merge_rows(
    parts: Sequence[Matrix], first: int, stop: int, context: Context, writer: CellWriter, plan: Plan
) -> NDArray[np.int64]:
    """Writes the rows from `first` to `stop` of the sum of the chunks' sums. Gives the rows' lengths."""
    bounds = np.zeros(stop - first + 1, np.int64)
    for part in parts:
        # A row's offsets take room as a cell does.
        bounds += part.indptr[first : stop + 1] + np.arange(len(bounds))
    lengths = []
    for start, end in ranges(bounds, plan.batch_cells):
        terms = []
        for part in parts:
            indptr = part.indptr[first + start : first + end + 1]
            cells, indptr = slice(indptr[0], indptr[-1]), indptr - indptr[0]
            columns, values = part.columns[cells], part.values[cells]
            if len(parts) > 32:  # each mapped slice holds a file open
                columns, values = columns.copy(), values.copy()
            terms.append((indptr[:-1], indptr[1:], columns, values, None))
        lengths.append(
            writer.write(end - start, partial(_core.count.merge_rows, plan.run.runner, terms, context.one))
        )
    return np.concatenate(lengths)
