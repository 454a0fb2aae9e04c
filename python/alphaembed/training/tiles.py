"""The cells of X as tiles, in memory or on disk, and how they reach the kernel."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Float32, Float64
from .._disk import AnyArray, DiskArray
from .._running import Run
from ..cooccurrences import Cooccurrences, ranges
from ..counting.writer import offsets
from .strips import PIECE_CELLS, Cells, Findings, arrange

Plan = NDArray[np.int64]
"""One row per tile: its word block, its context block, and where its cells start and stop."""
Rule = tuple[int, float, float, float]


class Tiles:
    """Tile (i, j) is `cells[offsets[i, j] : offsets[i, j + 1]]`, in the order in which it is trained.

    `cells` is an array of `counts.nnz` values, or an empty `DiskArray`. The tiles are built in it, with at
    most `room` cells, or two copies of one strip, in memory beside it. That also finds the `.largest` count,
    an even `.sample` of counts, and `.used`: for rows and for columns, whether each word has a cell.
    """

    def __init__(
        self, counts: Cooccurrences, blocks: int, seed: int, cells: AnyArray, room: int, run: Run
    ) -> None:
        self.cells, self.blocks, self.run = cells, blocks, run
        found = self._arrange(counts, seed, room)
        self.largest, self.sample = found.largest, found.sample
        self.used = np.stack([np.diff(counts.indptr) > 0, found.used_columns])
        bounds = offsets(found.tile_sizes.ravel())
        self.offsets = np.column_stack([bounds[:-1].reshape(blocks, blocks), bounds[blocks::blocks]])

    def plan(self, order: NDArray[np.int64]) -> Plan:
        """Finds the tiles of a schedule, and leaves out the empty ones."""
        words, contexts = order.T
        plan = np.column_stack([order, self.offsets[words, contexts], self.offsets[words, contexts + 1]])
        return np.ascontiguousarray(plan[plan[:, 2] < plan[:, 3]])

    def train(self, order: NDArray[np.int64], rule: Rule, values: Float32, room: int) -> Float64:
        """Trains the parameters `values` for one epoch, and gives the tiles' costs."""
        return train_plan(self.cells, self.plan(order), rule, values, room, self.run)

    def _arrange(self, counts: Cooccurrences, seed: int, room: int) -> Findings:
        with self.run.bar("arranging", 2 * counts.nnz, " cells"):
            return arrange(counts.matrix, range(self.blocks), self.blocks, seed, self.cells, room, self.run)


def train_plan(cells: AnyArray, plan: Plan, rule: Rule, values: Float32, room: int, run: Run) -> Float64:
    blocks = values.shape[1]
    with closing(_batches(cells, plan, blocks, room)) as batches:
        costs = [_core.glove.train_tiles(run.runner, rule, *batch, values, blocks) for batch in batches]
    return np.concatenate(costs)


def _batches(
    cells: AnyArray, plan: Plan, blocks: int, room: int
) -> Generator[tuple[Cells, Plan], None, None]:
    """The plan in parts, each with an array that holds its cells until the next part is asked for.

    From disk, the next part is read while the caller trains this one. The two hold at most `room` cells, or
    one tile each.
    """
    if not isinstance(cells, DiskArray):
        yield cells, plan
        return
    sizes = plan[:, 3] - plan[:, 2]
    bounds = offsets(sizes)
    capacity = max(min(room // 2, max(PIECE_CELLS, 2 * int(bounds[-1]) // blocks)), int(sizes.max()))
    buffers = np.empty((2, capacity), np.uint64)
    stopped = False

    def read(first: int, stop: int, buffer: Cells) -> tuple[Cells, Plan]:
        places = bounds[first : stop + 1] - bounds[first]
        for start, end in ranges(places, PIECE_CELLS):
            if not stopped:
                tiles = slice(first + start, first + end)
                cells.read(plan[tiles, 2], sizes[tiles], buffer[places[start] :])
        return buffer, np.column_stack([plan[first:stop, :2], places[:-1], places[1:]])

    with ThreadPoolExecutor(1) as reader:
        try:
            first, *others = ranges(bounds, capacity)
            coming = reader.submit(read, *first, buffers[0])
            for index, part in enumerate(others, 1):
                ready, coming = coming.result(), reader.submit(read, *part, buffers[index % 2])
                yield ready
            yield coming.result()
        finally:
            stopped = True
