"""How training divides its memory."""

import math
from dataclasses import dataclass

import numpy as np

from .. import _memory
from .._disk import AnyArray, DiskArray, scratch_folder
from .._files import PathLike
from ..cooccurrences import Cooccurrences
from .parameters import shape_of
from .strips import CELL_BYTES, strip_sizes

_BYTES_PER_WORD = 48  # row lengths, bounds and indices


@dataclass(frozen=True)
class Budget:
    """Where the tiles go, and how many more cells may be in memory while they are built and trained."""

    cells: AnyArray
    building: int
    training: int


def divide(
    counts: Cooccurrences, dim: int, blocks: int, memory: int | str | None, scratch: PathLike | None
) -> Budget:
    """Keeps the tiles in memory if they fit. Raises `MemoryError` if the rest doesn't."""
    allowed, free = _memory.budget(memory), _memory.available()
    folder = scratch_folder(scratch)

    words = len(counts.vocabulary)
    parameters = 4 * math.prod(shape_of(words, dim, blocks)) + words * _BYTES_PER_WORD
    model = parameters + words * 8 * (dim + 1)
    sorting = 2 * CELL_BYTES * int(strip_sizes(counts.indptr, blocks).max())
    needed = max(model, sorting)
    if needed > min(allowed, free):
        limit = f"only {_memory.format_size(free)} is free"
        if allowed < free:
            limit = f"the budget is {_memory.format_size(allowed)}. Raise memory="
        raise MemoryError(
            f"training {words:,} words at dim={dim} needs {_memory.format_size(needed)}, but {limit}"
            ", or use a lower dim, or fewer words (min_count, max_vocab)"
        )

    size, left = CELL_BYTES * counts.nnz, allowed
    if memory is not None and not counts.on_disk:
        left -= size  # the default budget is a share of what the counts have left free
    left = min(left, free)
    if needed + size <= left:
        return Budget(np.empty(counts.nnz, np.uint64), (left - size) // CELL_BYTES, 0)
    # The parameters are made after the tiles, and the model is copied from them between epochs.
    building = max(left // 2, sorting)
    training = max(left - parameters, min(allowed - parameters, sorting)) // 2
    return Budget(DiskArray.scratch(np.uint64, folder), building // CELL_BYTES, training // CELL_BYTES)
