"""The sparse matrix X of co-occurrence counts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _container
from ._disk import AnyArray, DiskArray
from ._files import PathLike
from .vocabulary import Vocabulary, Word


def ranges(bounds: NDArray[np.int64], size: int) -> Iterator[tuple[int, int]]:
    """Runs of the things that lie between `bounds`, each of at most `size` in all, or of one larger thing."""
    first = 0
    while first < len(bounds) - 1:
        stop = max(first + 1, int(np.searchsorted(bounds, bounds[first] + size, "right")) - 1)
        yield first, stop
        first = stop


class Matrix(NamedTuple):
    """CSR arrays. `indptr` need not start at 0."""

    indptr: AnyArray
    columns: AnyArray
    values: AnyArray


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

    @property
    def on_disk(self) -> bool:
        """Whether the cells are in a file, and take no memory until they are read."""
        return isinstance(self._data, DiskArray)

    @property
    def matrix(self) -> Matrix:
        """The CSR arrays as they are kept, with none of them read or mapped."""
        return Matrix(self.indptr, self._indices, self._data)

    def rows(self, start: int, stop: int) -> Rows:
        cells = slice(int(self.indptr[start]), int(self.indptr[stop]))
        indptr = self.indptr[start : stop + 1] - cells.start
        return Rows(start, stop, indptr, self._indices[cells], self._data[cells])

    def chunks(self, max_cells: int = 1 << 23) -> Iterator[Rows]:
        """All of X, in runs of rows with at most `max_cells` cells, or of one longer row."""
        return (self.rows(start, stop) for start, stop in ranges(self.indptr, max_cells))

    def marginals(self) -> NDArray[np.float64]:
        """Each word's row sum plus its column sum."""
        sums = np.zeros(len(self.vocabulary))
        for rows in self.chunks(1 << 15):
            data, filled = rows.data.astype(np.float64), np.flatnonzero(np.diff(rows.indptr))
            sums[rows.start + filled] += np.add.reduceat(data, rows.indptr[filled])
            np.add.at(sums, rows.indices, data)
        return sums

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        n = len(self.vocabulary)
        # SciPy makes the columns as wide as the offsets. They are copied, since it can change them in place.
        index = np.int32 if self.nnz < 2**31 else np.int64
        return csr_array((self.data, self.indices.astype(index), self.indptr.astype(index)), shape=(n, n))

    @classmethod
    def from_scipy(cls, matrix: Any, words: Iterable[Word]) -> "Cooccurrences":
        """Counts made elsewhere: a square matrix, sparse or dense, with a row and a column for each word.

        Duplicate cells are summed and zeros dropped. A negative value, NaN or an infinity is refused.
        """
        from .counting.importing import from_scipy

        return from_scipy(matrix, words)

    def __add__(self, other: "Cooccurrences") -> "Cooccurrences":
        """The counts of both corpora, over the union of their vocabularies."""
        from .counting.adding import add_counts

        return add_counts(self, other) if isinstance(other, Cooccurrences) else NotImplemented

    def __radd__(self, other: int) -> "Cooccurrences":
        """Lets `sum` start from its 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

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
