"""Exact nearest neighbours by cosine."""

import itertools
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Float32, matrix
from ._running import Run
from ._settings import integer, number

Exclusions = Iterable[int] | Iterable[Iterable[int]]
Rows = NDArray[np.int64]
Spans = list[tuple[int, int]]
POPULARITY = 0.2
"""A cosine ignores how common an item is, which is much of what predicts a basket."""
_THREAD_BYTES = 20 << 20
"""Half a millisecond of one query's reading. A thread with less to do takes longer to start than it saves."""
_check_k, _check_popularity = integer(1), number(-1e6, 1e6)


class Searcher:
    """Searches `vectors`, which must not change. The first search makes an 8-bit copy to filter with."""

    def __init__(self, vectors: Float32, counts: NDArray[np.int64] | None) -> None:
        self._vectors, self._counts = vectors, counts
        self._indexes: dict[float, _core.alpha.Index] = {}

    def batch(
        self, queries: ArrayLike, k: int, exclude: Exclusions | None, popularity: float, run: Run
    ) -> tuple[Rows, Float32]:
        k = min(_check_k("k", k), len(self._vectors))
        queries = matrix("vectors", queries, columns=self._vectors.shape[1])
        excluded, spans = self._exclusions(exclude, len(queries))
        index = self._index(popularity, run)
        with run.bar("searching", len(queries), " queries"):
            rows, scores = index.search(run.runner, self._vectors, queries, k, excluded, spans)
        return rows, scores.astype(np.float32)

    def one(self, query: Float32, k: int, exclude: list[int], popularity: float) -> list[tuple[int, float]]:
        """The rows and scores for a query of our own making, on no more threads than it can use."""
        n, dim = self._vectors.shape
        k = min(_check_k("k", k), n)
        index = self._index(popularity, None)
        threads = (n * (dim + 16) + 32 * k * dim) // _THREAD_BYTES
        runner = Run(min(threads, _core.available_threads()), False).runner if threads > 1 else None
        excluded = np.array(sorted(exclude), np.int64)
        rows, scores = index.search(runner, self._vectors, query[None], k, excluded, [(0, len(excluded))])
        found = zip(rows[0].tolist(), scores[0].astype(np.float32).tolist(), strict=True)
        return [hit for hit in found if hit[0] >= 0]

    def _index(self, popularity: float, run: Run | None) -> _core.alpha.Index:
        """The plain index is kept, and that of the last `popularity`."""
        popularity = _check_popularity("popularity", popularity)
        if (index := self._indexes.get(popularity)) is None:
            biases = np.empty(0)
            if popularity:
                if self._counts is None:
                    raise ValueError("popularity needs the words' counts, and these vectors have none")
                biases = popularity * np.log(np.maximum(self._counts, 1))
            index = _core.alpha.Index((run or Run()).runner, self._vectors, biases, cosine=True)
            kept = {key: old for key, old in self._indexes.items() if not (key and popularity)}
            self._indexes = kept | {popularity: index}
        return index

    def _exclusions(self, exclude: Any, queries: int) -> tuple[Rows, Spans]:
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
