"""Chunks of the corpus → the cells of X.

One chunk gives X itself. Several each give fixed-point sums, which are merged by ranges of rows.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..cooccurrences import Matrix, ranges
from .chunks import Chunk
from .plan import Plan
from .settings import CountSettings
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
        fixed = None if weights is None else [round(weight * one) or int(weight > 0) for weight in weights]
        return cls(fixed, settings.symmetric, one)


def count_cells(
    chunks: Iterator[Chunk], counts: NDArray[np.int64], settings: CountSettings, plan: Plan
) -> Matrix:
    n, context = len(counts), Context.of(settings, counts)
    with plan.run.bar("counting", int(counts.sum()), " tokens"):
        first = next(chunks)
        if first.is_last:
            writer = CellWriter(n, np.float32, _room(first, counts, settings.window, plan), plan)
            return Matrix(offsets(count_chunk(first, n, context, writer, plan)), *writer.finish())
        parts = sum_chunks(chain([first], chunks), n, context, plan)
        del first
    cells = len(parts[0].values)
    writer = CellWriter(n, np.float32, min(cells, plan.kept_cells()), plan)
    with plan.run.bar("merging", cells, " cells"):
        return Matrix(offsets(merge_rows(parts, 0, n, context, writer, plan)), *writer.finish())


def sum_chunks(chunks: Iterable[Chunk], n: int, context: Context, plan: Plan) -> list[Matrix]:
    """Each chunk's fixed-point sums. All share the same three files."""
    writer, indptrs, cells = CellWriter(n, np.uint64, plan.batch_cells, plan), plan.disk_array(np.int64), 0
    for chunk in chunks:
        indptr = cells + offsets(count_chunk(chunk, n, context, writer, plan))
        indptrs.append(indptr)
        cells = int(indptr[-1])
    columns, values = writer.finish(on_disk=True)
    starts = range(0, len(indptrs), n + 1)
    return [Matrix(indptrs.view(at, n + 1), columns, values) for at in starts]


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


def _room(chunk: Chunk, counts: NDArray[np.int64], window: int | None, plan: Plan) -> int:
    """How many cells of the only chunk to gather in memory."""
    n, width = len(counts), 2 * (window or _core.count.MAX_EXACT_BASKET)
    most = int(np.minimum(counts, n / width).sum() * width) + n
    room = plan.kept_cells(chunk.tokens.nbytes + 4 * min(len(chunk.tokens), plan.positions))
    # Text has about a third of the most cells that it could have. If they won't fit, memory is a detour.
    return min(room, plan.batch_cells) if window and most > 5 * room else min(room, most)
