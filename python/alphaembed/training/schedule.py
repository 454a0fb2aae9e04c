"""How X is cut into tiles, and the order in which an epoch trains them.

Nothing here may depend on threads or memory, since the order decides the model's bits.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .. import _core

_MIN_TILE_CELLS = 1 << 12
_MAX_STRIP_CELLS = 1 << 24
_ROW_CELLS_PER_TILE = 32
_CELLS_PER_CORE = 1 << 21


def count_blocks(words: int, cells: int) -> int:
    """B: word w belongs to block w % B, which cuts X into B × B tiles. Up to B threads can work at once."""
    # Each tile fetches its rows from main memory anew, so more blocks are free only when rows are long.
    # Otherwise 64 blocks cost up to a tenth more than 32, which is paid where an epoch could use the cores.
    wanted = min(256, max(32, cells // words // _ROW_CELLS_PER_TILE, min(64, cells // _CELLS_PER_CORE)))
    worthwhile = max(4, math.isqrt(cells // _MIN_TILE_CELLS))
    needed = max(math.ceil(words / _core.glove.MAX_SLOTS), min(1024, cells // _MAX_STRIP_CELLS))
    return max(needed, min(wanted, worthwhile, words))


def schedule(blocks: int, seed: int, epoch: int) -> NDArray[np.int64]:
    """An epoch's tiles in order, as B² rows of (word block, context block). Epochs count from 1.

    It is a Latin square: B rounds, each of B tiles that share no block. The word blocks and the context
    blocks stand in two rings, each in random order, and one ring turns by a step after each round.
    """
    # Unlike Generator, RandomState gives the same numbers in every version of NumPy.
    random = np.random.RandomState([seed >> 32, seed & 0xFFFFFFFF, epoch])
    words, contexts, steps = random.permutation(blocks), random.permutation(blocks), np.arange(blocks)
    partners = contexts[(steps[:, None] + steps) % blocks]
    return np.stack([np.tile(words, blocks), partners.ravel()], axis=1).astype(np.int64)
