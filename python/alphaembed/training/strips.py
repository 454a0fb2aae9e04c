"""Sorts the cells of X into tiles. A strip is the tiles of one word block, and is read and written once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Float32
from .._disk import AnyArray, DiskArray
from .._running import Run
from ..cooccurrences import Matrix, ranges
from ..counting.writer import offsets

CELL_BYTES = 8
PIECE_CELLS = 1 << 22
Cells = NDArray[np.uint64]
Ints = NDArray[np.int64]
_SAMPLE_CELLS = 20_000
_GROUP_CELLS = 1 << 25
_GROUPS = 16
"""Fewer groups of strips would wait longer for the last write. More would take shorter reads."""


class Findings(NamedTuple):
    """What sorting some strips shows."""

    tile_sizes: Ints
    used_columns: NDArray[np.bool_]
    largest: float
    sample: Float32

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        sizes, used, largest, samples = zip(*parts, strict=True)
        return cls(np.concatenate(sizes), np.any(used, axis=0), max(largest), np.concatenate(samples))


def strip_sizes(indptr: Ints, blocks: int) -> Ints:
    """The number of cells in each word block's rows."""
    return _sums_in_turn(np.diff(indptr), 0, blocks)


def arrange(
    x: Matrix, members: range, blocks: int, seed: int, cells: AnyArray, room: int, run: Run
) -> Findings:
    """Puts the strips of the word blocks `members` in their places in `cells`.

    That takes at most `room` more cells in memory, or two copies of one strip. On disk, one group of strips
    is written while the next is sorted.
    """
    sorter = _Sorter(x, blocks, seed, room // 4, run)
    bounds = sorter.bounds[members.start : members.stop + 1]
    if not isinstance(cells, DiskArray):
        return sorter.sort(members, cells[bounds[0] : bounds[-1]])

    longest = int(np.diff(bounds).max())
    wanted = max(_GROUP_CELLS, int(bounds[-1] - bounds[0]) // _GROUPS, run.threads * longest)
    capacity = max(longest, min(room * 3 // 8, wanted))
    buffers = np.empty((2 if 3 * longest <= room else 1, capacity), np.uint64)
    writes: list[list[Future[None]]] = [[] for _ in buffers]
    found: list[Findings] = []
    with ExitStack() as stack:
        writer = ThreadPoolExecutor(1)
        stack.callback(writer.shutdown, cancel_futures=True)
        for index, (first, stop) in enumerate(ranges(bounds, capacity)):
            turn, start = index % len(buffers), int(bounds[first])
            for write in writes[turn]:
                write.result()
            group = buffers[turn, : bounds[stop] - start]
            found = [Findings.join([*found, sorter.sort(members[first:stop], group)])]
            writes[turn] = [
                writer.submit(cells.write, start + at, group[at : at + PIECE_CELLS])
                for at in range(0, len(group), PIECE_CELLS)
            ]
        for write in (write for pending in writes for write in pending):
            write.result()
    return found[0]


class _Sorter:
    """Sorts groups of strips, with `room` cells, or one strip, of working space."""

    def __init__(self, x: Matrix, blocks: int, seed: int, room: int, run: Run) -> None:
        self.x, self.blocks, self.seed, self.room, self.run = x, blocks, seed, room, run
        self.indptr: Ints = x.indptr[:]
        self.lengths = np.diff(self.indptr)
        self.bounds = offsets(strip_sizes(self.indptr, blocks))

    def sort(self, members: range, into: Cells) -> Findings:
        bounds = self.bounds[members.start : members.stop + 1] - self.bounds[members.start]
        largest, used, filled = 0.0, np.zeros(len(self.lengths), bool), bounds[:-1].copy()
        for first, csr in self._pieces(members):
            sizes = _sums_in_turn(np.diff(csr[0]), first, len(members))
            place, parts = (self.blocks, members.start, first), _views(into, filled, sizes)
            largest = max(largest, _core.glove.deal(self.run.runner, place, csr, parts, used))
            filled += sizes
            del csr
        step = int(self.bounds[-1]) // _SAMPLE_CELLS | 1
        sample = into.view(np.float32)[1::2][-int(self.bounds[members.start]) % step :: step].copy()

        strips, tile_sizes = _views(into, bounds[:-1], np.diff(bounds)), []
        for first, stop in ranges(bounds, self.room):
            rows = [self.lengths[block :: self.blocks].astype(np.uint32) for block in members[first:stop]]
            seeds = [self.seed ^ (block + 1) << 40 for block in members[first:stop]]
            tile_sizes += _core.glove.cut(self.run.runner, strips[first:stop], rows, seeds, self.blocks)
        return Findings(np.array(tile_sizes, np.int64), used, largest, sample)

    def _pieces(self, members: range) -> Iterator[tuple[int, tuple[Any, Any, Any]]]:
        """The members' rows as CSR arrays, a run at a time, each with how many rows came before it."""
        rows = (np.arange(0, len(self.lengths), self.blocks)[:, None] + members).ravel()
        rows = rows[rows < len(self.lengths)]
        bounds = offsets(self.lengths[rows])
        for first, stop in ranges(bounds, min(self.room, PIECE_CELLS)):
            breaks = np.flatnonzero(np.diff(rows[first:stop]) > 1) + first + 1
            heads, ends = np.append(first, breaks), np.append(breaks, stop)
            runs = self.indptr[rows[heads]], bounds[ends] - bounds[heads]
            columns = np.require(self._gather(self.x.columns, *runs), np.int32, ("C", "A"))
            values = np.require(self._gather(self.x.values, *runs), np.float32, ("C", "A"))
            yield first, (bounds[first : stop + 1] - bounds[first], columns, values)
            del columns, values

    def _gather(self, array: AnyArray, starts: Ints, sizes: Ints) -> NDArray[Any]:
        if len(starts) == 1:
            return array[starts[0] : starts[0] + sizes[0]]
        if not isinstance(array, DiskArray):
            return np.concatenate([array[at : at + size] for at, size in zip(starts, sizes, strict=True)])
        places = offsets(sizes)
        gathered = np.empty(places[-1], array.dtype)
        # Short reads from the system's cache would only fight for the GIL.
        shares = min(8, self.run.threads) if sizes.mean() > 4096 else 1
        cuts = np.searchsorted(places, np.linspace(0, places[-1], shares + 1))
        self.run.each(
            lambda share: array.read(starts[share], sizes[share], gathered[places[share.start] :]),
            starmap(slice, pairwise(cuts)),
        )
        return gathered


def _sums_in_turn(lengths: Ints, first: int, count: int) -> Ints:
    """Deals `lengths` to `count` sums, from sum number `first` on."""
    return np.bincount(np.arange(first, first + len(lengths)) % count, lengths, count).astype(np.int64)


def _views(cells: Cells, starts: Ints, sizes: Ints) -> list[Cells]:
    # Two empty views would count as overlapping.
    runs = zip(starts.tolist(), sizes.tolist(), strict=True)
    return [cells[start : start + size] if size else np.empty(0, np.uint64) for start, size in runs]
