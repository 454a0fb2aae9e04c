"""The vectors, biases and AdaGrad sums of a run, laid out for the kernel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Float32, blocks
from .._running import Run

Rows = NDArray[np.intp]
_CACHE_LINE = 64


def shape_of(words: int, dim: int, block_count: int) -> tuple[int, ...]:
    """Words then contexts; the block; the slot in it; parameters then their sums; the padded row."""
    return (2, block_count, math.ceil(words / block_count), 2, _core.glove.width(dim))


def aligned(shape: tuple[int, ...]) -> Float32:
    """An empty array that starts on a cache line, as the kernel likes its blocks."""
    size = 4 * math.prod(shape)
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(np.float32).reshape(shape)


class Parameters:
    """`values[0, i]` is word block i, and `values[1, j]` is context block j. Those are sides 0 and 1.

    A word's row is (b, 1, u) and a context's is (1, c, v).
    """

    def __init__(self, words: int, dim: int, block_count: int, seed: int, run: Run) -> None:
        self.dim, self.blocks, self.run = dim, block_count, run
        self.values = aligned(shape_of(words, dim, block_count))
        _core.glove.initialize(run.runner, self.values, dim, block_count, seed)

    def get(self, side: int, rows: Rows) -> tuple[Float32, Float32]:
        """Copies of these words' vectors and biases."""
        vectors, biases = np.empty((len(rows), self.dim), np.float32), np.empty(len(rows), np.float32)

        def copy(part: slice) -> None:
            values = self.values[self._index(side, rows[part])]
            vectors[part], biases[part] = values[:, 2 : 2 + self.dim], values[:, side]

        self.run.each(copy, blocks(len(rows), self.dim))
        return vectors, biases

    def put(self, side: int, rows: Rows, vectors: NDArray[Any] | float, biases: NDArray[Any] | float) -> None:
        index = self._index(side, rows)
        self.values[(*index, slice(2, 2 + self.dim))] = vectors
        self.values[(*index, side)] = biases

    def largest(self) -> float:
        """The size of the largest parameter, or NaN if there is one."""
        rows = self.values.reshape(-1, *self.values.shape[3:])[:, 0]
        return float(np.max(list(self.run.map(lambda part: np.abs(rows[part]).max(), blocks(*rows.shape)))))

    def _index(self, side: int, rows: Rows) -> tuple[Any, ...]:
        return side, rows % self.blocks, rows // self.blocks, 0
