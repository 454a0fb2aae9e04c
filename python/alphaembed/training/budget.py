"""How training divides its memory."""

import math
from dataclasses import dataclass

import numpy as np

from .. import _memory
from .._disk import AnyArray, DiskArray, scratch_folder
from .._files import PathLike
from ..cooccurrences import Cooccurrences
from ..counting.plan import WORD_BYTES
from .parameters import shape_of
from .schedule import count_blocks
from .strips import CELL_BYTES, strip_sizes


@dataclass(frozen=True)
class Budget:
    """Where the tiles go, and how many more cells may be in memory while they are built and trained."""

    cells: AnyArray
    building: int
    training: int


def leave_room(
    counts: Cooccurrences, dim: int, memory: int | str | None, scratch: PathLike | None
) -> Cooccurrences:
    """`counts`, or a copy on disk if the model doesn't fit beside them. The caller drops the original."""
    words, size = len(counts.vocabulary), CELL_BYTES * counts.nnz
    needed = _sizes(words, dim, count_blocks(words, counts.nnz))[1]
    if counts.on_disk or needed + (0 if memory is None else size) <= _memory.budget(memory):
        return counts
    indices, data = (DiskArray.scratch(dtype, scratch_folder(scratch)) for dtype in (np.int32, np.float32))
    indices.append(counts.indices)
    data.append(counts.data)
    return Cooccurrences(counts.vocabulary, counts.indptr, indices, data, counts.settings)


def _sizes(words: int, dim: int, blocks: int) -> tuple[int, int]:
    """The bytes of the words and their parameters, and of those with the model that is copied from them."""
    parameters = 4 * math.prod(shape_of(words, dim, blocks)) + words * WORD_BYTES
    return parameters, parameters + words * 8 * (dim + 1)


def divide(
    counts: Cooccurrences, dim: int, blocks: int, memory: int | str | None, scratch: PathLike | None
) -> Budget:
    """Keeps the tiles in memory if they fit. Raises `MemoryError` if the rest doesn't."""
    allowed, free = _memory.budget(memory), _memory.available()
    folder = scratch_folder(scratch)

    words = len(counts.vocabulary)
    parameters, model = _sizes(words, dim, blocks)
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
