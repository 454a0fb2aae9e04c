"""Exact nearest neighbours by cosine."""

import itertools
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Float32, unit_rows
from ._running import Run

Exclusions = Iterable[int] | Iterable[Iterable[int]]
POPULARITY = 0.2
"""A cosine ignores how common an item is, which is much of what predicts a basket."""


class CosineIndex:
    """An 8-bit copy of `vectors`, which filters the candidates. The vectors must not change afterwards."""

    def __init__(
        self, vectors: Float32, counts: NDArray[np.int64] | None, popularity: float, run: Run
    ) -> None:
        self._vectors, self.popularity = vectors, popularity
        biases = np.zeros(len(vectors))
        if popularity:
            if counts is None:
                raise ValueError("popularity needs the words' counts, and these vectors have none")
            biases = popularity * np.log(np.maximum(counts, 1))
        self._index = _core.alpha.Index(run.runner, vectors, biases, cosine=True)

    def search(
        self, queries: Float32, k: int, exclude: Exclusions | None, run: Run
    ) -> tuple[NDArray[np.int64], Float32]:
        excluded, spans = self._exclusions(exclude, len(queries))
        with run.bar("searching", len(queries), " queries"):
            rows, scores = self._index.search(
                run.runner, self._vectors, unit_rows(queries), k, excluded, spans
            )
        if not self.popularity:
            np.clip(scores, -1, 1, out=scores, where=rows >= 0)
        return rows, scores.astype(np.float32)

    def _exclusions(self, exclude: Any, queries: int) -> tuple[NDArray[np.int64], list[tuple[int, int]]]:
        """Sorted runs of rows, and the run of each query."""
        listed = (
            [] if exclude is None else exclude.tolist() if isinstance(exclude, np.ndarray) else list(exclude)
        )
        shared = all(isinstance(row, numbers.Number | str) for row in listed)
        if not shared and len(listed) != queries:
            raise ValueError(f"exclude has {len(listed)} collections, but there are {queries} queries")
        runs = [sorted(run) for run in ([listed] if shared else listed)]
        rows = np.array(list(itertools.chain.from_iterable(runs)))
        if rows.size and not (rows.dtype.kind in "iu" and 0 <= rows.min() <= rows.max() < len(self._vectors)):
            raise ValueError(f"exclude must hold row numbers from 0 to {len(self._vectors) - 1}")
        spans = list(itertools.pairwise(itertools.accumulate(map(len, runs), initial=0)))
        return rows.astype(np.int64), spans * queries if shared else spans
