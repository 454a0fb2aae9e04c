from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Runner

_Matrix: TypeAlias = NDArray[np.float32]

def add_spelling(
    runner: Runner, words: list[str | int], centred: _Matrix, chance: float, out: _Matrix
) -> None: ...
def from_spelling(runner: Runner, words: list[str | int], known: _Matrix, out: _Matrix) -> None: ...
