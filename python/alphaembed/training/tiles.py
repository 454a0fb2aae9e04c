"""The cells of X, sorted into tiles, in memory or on disk."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._disk import AnyArray, DiskArray
from .._running import Run
from ..cooccurrences import Cooccurrences

CELL_BYTES = 8
Cells = NDArray[np.uint64]
Plan = NDArray[np.int64]
"""One row per tile: its word block, its context block, and where its cells start and stop."""

_SAMPLE_CELLS = 20_000
_PIECE_CELLS = 1 << 23


def strip_sizes(counts: Cooccurrences, blocks: int) -> NDArray[np.int64]:
    """The number of cells in each word block's rows."""
    return _sums_by_block(np.diff(counts.indptr), 0, blocks)


def _sums_by_block(lengths: NDArray[np.int64], first: int, blocks: int) -> NDArray[np.int64]:
    return np.bincount(np.arange(first, first + len(lengths)) % blocks, lengths, blocks).astype(np.int64)


class Tiles:
    """Tile (i, j) is `cells[offsets[i, j] : offsets[i, j + 1]]`, in the order in which it is trained.

    `cells` is an array of `counts.nnz` values, or an empty `DiskArray`. The tiles are built in it, with at
    most `room` cells, or two copies of one strip, in memory beside it. That also finds the `.largest` count,
    an even `.sample` of counts, and `.used`: for rows and for columns, whether each word has a cell.
    """

    def __init__(
        self, counts: Cooccurrences, blocks: int, seed: int, cells: AnyArray, room: int, run: Run
    ) -> None:
        self.cells, self.blocks = cells, blocks
        lengths = np.diff(counts.indptr)
        self.used = np.stack([lengths > 0, np.zeros(len(lengths), bool)])
        sizes = strip_sizes(counts, blocks)
        starts = np.cumsum(sizes) - sizes
        with run.bar("arranging", 2 * counts.nnz, "cell"):
            self.largest, self.sample = self._deal(counts, starts, min(room // 3, _PIECE_CELLS), run)
            tile_sizes = self._cut(lengths.astype(np.uint32), starts, sizes, seed, room, run)
        self.offsets = np.cumsum(np.column_stack([starts, tile_sizes]), axis=1, dtype=np.int64)

    def plan(self, order: NDArray[np.int64]) -> Plan:
        """Finds the tiles of a schedule, and leaves out the empty ones."""
        words, contexts = order.T
        plan = np.column_stack([order, self.offsets[words, contexts], self.offsets[words, contexts + 1]])
        return np.ascontiguousarray(plan[plan[:, 2] < plan[:, 3]])

    def batches(self, plan: Plan, room: int) -> Generator[tuple[Cells, Plan], None, None]:
        """The plan in parts, each with an array that holds its cells until the next part is asked for.

        From disk, the next part is read while the caller trains this one. The two hold at most `room` cells,
        or one tile each.
        """
        if not isinstance(self.cells, DiskArray):
            yield self.cells, plan
            return
        sizes = plan[:, 3] - plan[:, 2]
        capacity = max(
            min(room // 2, max(_PIECE_CELLS, 2 * len(self.cells) // self.blocks)), int(sizes.max())
        )
        buffers = np.empty((2, capacity), np.uint64)
        stopped = False

        def read(part: slice, buffer: Cells) -> tuple[Cells, Plan]:
            stops = np.cumsum(sizes[part])
            starts = stops - sizes[part]
            for source, start, stop in zip(plan[part, 2], starts, stops, strict=True):
                if not stopped:
                    self._read(int(source), buffer[start:stop])
            return buffer, np.column_stack([plan[part, :2], starts, stops])

        with ThreadPoolExecutor(1) as reader:
            try:
                first, *others = _runs(sizes, capacity)
                coming = reader.submit(read, first, buffers[0])
                for index, part in enumerate(others, 1):
                    ready, coming = coming.result(), reader.submit(read, part, buffers[index % 2])
                    yield ready
                yield coming.result()
            finally:
                stopped = True

    def _deal(
        self, counts: Cooccurrences, starts: NDArray[np.int64], chunk: int, run: Run
    ) -> tuple[float, NDArray[np.float32]]:
        largest, samples, filled = 0.0, [], starts.copy()
        step = counts.nnz // _SAMPLE_CELLS | 1
        for rows in counts.chunks(chunk):
            csr = (
                np.require(rows.indptr, np.int64, ("C", "A")),
                np.require(rows.indices, np.int32, ("C", "A")),
                np.require(rows.data, np.float32, ("C", "A")),
            )
            sizes = _sums_by_block(np.diff(rows.indptr), rows.start, self.blocks)
            with self._editing(filled, sizes, read=False) as parts:
                largest = max(largest, _core.glove.deal(run.runner, rows.start, csr, parts, self.used[1]))
            filled += sizes
            samples.append(csr[2][-int(counts.indptr[rows.start]) % step :: step].copy())
        return largest, np.concatenate(samples)

    def _cut(
        self,
        lengths: NDArray[np.uint32],
        starts: NDArray[np.int64],
        sizes: NDArray[np.int64],
        seed: int,
        room: int,
        run: Run,
    ) -> list[list[int]]:
        tile_sizes = []
        for group in _runs(sizes, min(room // 2, max(_PIECE_CELLS, run.threads * int(sizes.max())))):
            members = range(self.blocks)[group]
            rows = [lengths[block :: self.blocks].copy() for block in members]
            seeds = [seed ^ (block + 1) << 40 for block in members]
            with self._editing(starts[group], sizes[group], read=True) as strips:
                tile_sizes += _core.glove.cut(run.runner, strips, rows, seeds, self.blocks)
        return tile_sizes

    @contextmanager
    def _editing(
        self, starts: NDArray[np.int64], sizes: NDArray[np.int64], *, read: bool
    ) -> Iterator[list[Cells]]:
        """Yields runs of the cells as arrays, and keeps what is written to them."""
        runs = list(zip(starts.tolist(), sizes.tolist(), strict=True))
        if not isinstance(self.cells, DiskArray):
            # Two empty views would count as overlapping.
            yield [
                self.cells[start : start + size] if size else np.empty(0, np.uint64) for start, size in runs
            ]
            return
        parts = [np.empty(size, np.uint64) for _, size in runs]
        for (start, _), part in zip(runs, parts, strict=True) if read else ():
            self._read(start, part)
        yield parts
        for (start, _), part in zip(runs, parts, strict=True):
            self.cells.write(start, part)
        parts.clear()

    def _read(self, start: int, into: Cells) -> None:
        for done in range(0, len(into), _PIECE_CELLS):
            piece = into[done : done + _PIECE_CELLS]
            piece[:] = self.cells[start + done : start + done + len(piece)]


def _runs(sizes: NDArray[np.int64], limit: int) -> Sequence[slice]:
    """Cuts a list into runs whose sizes add up to at most `limit`, or that have one member."""
    totals = np.concatenate([[0], np.cumsum(sizes)])
    runs, start = [], 0
    while start < len(sizes):
        stop = max(start + 1, int(np.searchsorted(totals, totals[start] + limit, "right")) - 1)
        runs.append(slice(start, stop))
        start = stop
    return runs
