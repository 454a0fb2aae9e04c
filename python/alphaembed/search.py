"""Exact nearest neighbours by cosine."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ._arrays import Float32
from ._running import Run

Exclusions = Iterable[int] | Iterable[Iterable[int]]


class CosineIndex:
    def __init__(self, vectors: Float32, run: Run) -> None:
        raise NotImplementedError

    def search(
        self, queries: Float32, k: int, exclude: Exclusions | None, run: Run
    ) -> tuple[NDArray[np.int64], Float32]:
        raise NotImplementedError
