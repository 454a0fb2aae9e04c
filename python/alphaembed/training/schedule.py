"""How X is cut into tiles, and the order in which an epoch trains them.

Nothing here may depend on threads or memory, since the order decides the model's bits.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .. import _core

_BLOCK_BYTES = 3 << 20
_MAX_STRIP_CELLS = 1 << 24
_MIN_TILE_CELLS = 1 << 12


def count_blocks(words: int, dim: int, cells: int) -> int:
    """B: word w belongs to block w % B, which cuts X into B × B tiles. Up to B threads can work at once."""
    for_cache = words * 8 * _core.glove.width(dim) // _BLOCK_BYTES
    # Each tile loads its rows anew, which pays only if a row has several cells in it.
    wanted = max(32, min(for_cache, cells // words // 8))
    worthwhile = max(4, math.isqrt(cells // _MIN_TILE_CELLS))
    needed = max(math.ceil(words / _core.glove.MAX_SLOTS), min(1024, cells // _MAX_STRIP_CELLS))
    return max(needed, min(wanted, worthwhile, words))


def schedule(blocks: int, seed: int, epoch: int) -> NDArray[np.int64]:
    """An epoch's tiles in order, as B² rows of (word block, context block). Epochs count from 1.

    It is a random Latin square: B rounds, each of B tiles that share no block.
    """
    # Unlike Generator, RandomState gives the same numbers in every version of NumPy.
    random = np.random.RandomState([seed >> 32, seed & 0xFFFFFFFF, epoch])
    words, contexts, shifts = (random.permutation(blocks) for _ in range(3))
    partners = contexts[(shifts[:, None] + np.arange(blocks)) % blocks]
    return np.stack([np.tile(words, blocks), partners.ravel()], axis=1).astype(np.int64)
