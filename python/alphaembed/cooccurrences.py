"""The sparse matrix X of co-occurrence counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _container
from ._disk import AnyArray
from ._files import PathLike
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class Rows:
    """Rows `start` to `stop` of X in CSR form. `indptr` starts at 0."""

    start: int
    stop: int
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    data: NDArray[np.float32]


class Cooccurrences:
    """X in CSR form: a row per word, with its columns in rising order and its values positive.

    Make one with `count_cooccurrences` or `from_scipy`. The cells are in memory or on disk.
    """

    KIND = "counts"

    def __init__(
        self,
        vocabulary: Vocabulary,
        indptr: NDArray[np.int64],
        indices: AnyArray,
        data: AnyArray,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self.indptr = indptr
        self._indices, self._data = indices, data
        self.settings = settings or {}

    @property
    def indices(self) -> NDArray[np.int32]:
        return self._indices[:]

    @property
    def data(self) -> NDArray[np.float32]:
        return self._data[:]

    @property
    def nnz(self) -> int:
        """The number of cells."""
        return len(self._data)

    def rows(self, start: int, stop: int) -> Rows:
        cells = slice(int(self.indptr[start]), int(self.indptr[stop]))
        indptr = self.indptr[start : stop + 1] - cells.start
        return Rows(start, stop, indptr, self._indices[cells], self._data[cells])

    def chunks(self, max_cells: int = 1 << 23) -> Iterator[Rows]:
        """All of X, in runs of rows with at most `max_cells` cells, or of one longer row."""
        start = 0
        while start < len(self.vocabulary):
            fitting = int(np.searchsorted(self.indptr, self.indptr[start] + max_cells, "right")) - 1
            stop = max(start + 1, fitting)
            yield self.rows(start, stop)
            start = stop

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        n = len(self.vocabulary)
        return csr_array((self.data, self.indices, self.indptr), shape=(n, n))

    def save(self, path: PathLike) -> None:
        tensors = {"indptr": self.indptr, "indices": self._indices, "data": self._data}
        _container.write(path, self.vocabulary._contents(self.KIND, tensors, self.settings))

    @classmethod
    def _from_contents(cls, contents: _container.Contents) -> "Cooccurrences":
        tensors, settings = contents.tensors, contents.settings["made_with"]
        vocabulary = Vocabulary._from_contents(contents)
        return cls(vocabulary, tensors["indptr"][:], tensors["indices"], tensors["data"], settings)

    def __repr__(self) -> str:
        return f"<Cooccurrences of {len(self.vocabulary):,} words, {self.nnz:,} cells>"
