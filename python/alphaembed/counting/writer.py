"""Where rows of cells go as they are made."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._disk import AnyArray, DiskArray
from .._parallel import map_ahead
from .plan import Plan

Make = Callable[[Any, NDArray[Any]], int]
"""Takes a target of the core and room for values, writes the rows that fit, and says how many."""
_WRITE_CELLS = 1 << 23


class CellWriter:
    """Gathers rows in memory, and moves to disk once they have more than `room` cells.

    Room that is never written to takes no memory.
    """

    def __init__(self, columns: int, dtype: DTypeLike, room: int, plan: Plan) -> None:
        self._shape, self._plan = (columns, plan.counting_threads(columns)), plan
        self._disk: list[DiskArray] = []
        self._allocate(room, dtype)

    def write(self, rows: int, make: Make) -> NDArray[np.int64]:
        """Appends `rows` rows, and gives the number of cells in each."""
        lengths, done = np.empty(rows, np.int64), 0
        while True:
            columns, values = (buffer[self._used :] for buffer in self._buffers)
            made = make((done, self._shape, lengths[done:], columns), values)
            self._used += int(lengths[done : done + made].sum())
            done += made
            if done == rows:
                return lengths
            self._move_to_disk()

    def finish(self, *, on_disk: bool = False) -> list[AnyArray]:
        """The columns and the values."""
        if self._disk or on_disk:
            self._move_to_disk()
            return list(self._disk)
        for buffer in self._buffers:
            buffer.resize(self._used, refcheck=False)  # in place; no view of it is left
        return list(self._buffers)

    def _allocate(self, cells: int, dtype: DTypeLike) -> None:
        # Any one row must fit.
        self._buffers = [np.empty(max(cells, self._shape[0]), kind) for kind in (np.int32, dtype)]
        self._used = 0

    def _move_to_disk(self) -> None:
        is_first = not self._disk
        self._disk = self._disk or [self._plan.disk_array(buffer.dtype) for buffer in self._buffers]
        for start in range(0, self._used, _WRITE_CELLS):
            parts = [buffer[: self._used][start : start + _WRITE_CELLS] for buffer in self._buffers]
            writes = zip(self._disk, parts, strict=True)
            list(map_ahead(lambda write: DiskArray.append(*write), writes, self._plan.run.threads))
        self._used = 0
        if is_first:
            self._allocate(self._plan.batch_cells, self._buffers[1].dtype)


def offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64, copy=False)
