from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Runner

_Cells: TypeAlias = NDArray[np.uint64]
_Values: TypeAlias = NDArray[np.float32]
_Rule: TypeAlias = tuple[int, float, float, float]  # dim, x_max, power, learning_rate

MAX_SLOTS: int

def width(dim: int) -> int: ...
def initialize(runner: Runner, values: _Values, dim: int, blocks: int, seed: int) -> None: ...
def deal(
    runner: Runner,
    place: tuple[int, int, int],  # blocks, first_block, first
    csr: tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]],
    parts: list[_Cells],
    used_columns: NDArray[np.bool_],
) -> float: ...
def cut(
    runner: Runner, strips: list[_Cells], lengths: list[NDArray[np.uint32]], seeds: list[int], blocks: int
) -> list[list[int]]: ...
def train_tiles(
    runner: Runner, settings: _Rule, cells: _Cells, plan: NDArray[np.int64], values: _Values, blocks: int
) -> NDArray[np.float64]: ...
