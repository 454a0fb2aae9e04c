"""How counting shares out its memory, and where the rest goes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core, _memory
from .._disk import DiskArray, scratch_folder
from .._files import PathLike
from .._running import Run

MAX_WORDS = 100_000_000
WORD_BYTES = 250
"""What a word of the vocabulary takes: its string, its entries in tables, its count and its offsets."""
MIN_BUDGET = 1 << 18
_SLAB_BYTES = 1 << 26
"""Allocators give a block this large back to the system when it is freed, and keep smaller ones."""


@dataclass(frozen=True)
class Plan:
    """The context of one count. While reading, the shares are the tokenizer's and the store's; while
    counting, the store's, a chunk's, its positions' and the cells'."""

    run: Run
    budget: int
    scratch: Path | None

    @classmethod
    def make(cls, run: Run, memory: int | str | None = None, scratch: PathLike | None = None) -> "Plan":
        folder = None if scratch is None else scratch_folder(scratch)
        if (budget := _memory.budget(memory)) < 1000 and memory is not None:  # Stanford's -memory is in GB
            raise ValueError(f'memory={memory!r} is only {budget} bytes; give its unit, as in "4GB"')
        plan = cls(run, max(MIN_BUDGET, budget), folder)
        if folder is not None:
            plan.disk_array(np.uint8)  # fails now if it can't be written
        return plan

    def disk_array(self, dtype: DTypeLike) -> DiskArray:
        return DiskArray.scratch(dtype, self.scratch)

    def copy(self, source: NDArray[Any], target: NDArray[Any]) -> None:
        _core.count.copy(self.run.runner, source.view(np.uint8), target.view(np.uint8))

    def check_words(self, count: int) -> None:
        """Refuses a vocabulary of at least `count` words, if that is too many."""
        advice = "raise min_count or set max_vocab"
        if count > MAX_WORDS:
            raise ValueError(f"the vocabulary has more words than the limit of {MAX_WORDS:,}; {advice}")
        if count * WORD_BYTES > max(self.budget * 0.75, 32e6):
            raise MemoryError(
                f"a vocabulary of {count:,} words or more needs memory of at least "
                f"{_memory.format_size(count * WORD_BYTES / 0.75)}, not {_memory.format_size(self.budget)}; "
                f"raise memory, or {advice}"
            )

    def beside_words(self, count: int) -> "Plan":
        """The plan for what a vocabulary of `count` words leaves."""
        return replace(self, budget=max(self.budget // 4, self.budget - count * WORD_BYTES))

    @property
    def block_bytes(self) -> int:
        """Text to tokenise at a time. All new words, it takes 30 times that in the tokenizer."""
        return min(self.budget // 256, self.run.threads << 21, 1 << 25)

    @property
    def tokenizer_bytes(self) -> int:
        """A table that grows is there three times over, for a moment."""
        return min(self.budget // 8, self.run.threads << 28) + (self.run.threads << 17)

    @property
    def store_bytes(self) -> int:
        return self.budget // 4

    @property
    def shard_bytes(self) -> int:
        """Lists of words to merge at a time."""
        return min(self.budget // 16, self.run.threads << 24)

    @property
    def chunk_tokens(self) -> int:
        """They take 4/9 of the budget. Positions have 32 bits."""
        return min(self.budget // 9, 1 << 31)

    @property
    def positions(self) -> int:
        """How many to index at a time. More ranges of rows take more passes over the chunk."""
        return self.budget // 32

    def kept_cells(self, taken: int = 0) -> int:
        """The most cells of a result in memory, beside `taken` bytes. They leave most of it to their user."""
        return min(self.budget * 2 // 5, self.budget * 3 // 4 - taken) // 8

    @property
    def batch_cells(self) -> int:
        """Cells to make at a time, when they go to disk."""
        return min(max(self.budget // 256, 1 << 17), self.run.threads << 22)

    def counting_threads(self, columns: int) -> int:
        """Each has a sum for every column."""
        return max(1, min(self.run.threads, max(self.budget // 12, 1 << 24) // (8 * columns + 1)))


Stored = Callable[[slice], NDArray[Any]]
"""Gives a slice of an array that was put in a `Store`."""


class Store:
    """Keeps arrays until they are needed: in memory while the plan has room, and then in one file."""

    def __init__(self, plan: Plan, room: float | None = None) -> None:
        self._plan, self._room = plan, plan.store_bytes if room is None else room
        self._slab: NDArray[np.uint8] = np.empty(0, np.uint8)
        self._file: DiskArray | None = None

    def put(self, array: NDArray[Any]) -> Stored:
        size = -(-array.nbytes // 8) * 8
        if size <= self._room:
            if size > len(self._slab):
                self._slab = np.empty(max(size, int(min(_SLAB_BYTES, self._room))), np.uint8)
            kept, self._slab = self._slab[: array.nbytes].view(array.dtype), self._slab[size:]
            self._plan.copy(array, kept)
            self._room -= size
            return kept.__getitem__
        if self._file is None:
            self._file = self._plan.disk_array(np.uint8)
        stored = self._file.view(len(self._file), len(array), array.dtype)
        self._file.append(array.view(np.uint8))
        return partial(_copy, stored)


def _copy(stored: DiskArray, part: slice) -> NDArray[Any]:
    """Each mapped slice would hold a file open."""
    return stored[part].copy()
