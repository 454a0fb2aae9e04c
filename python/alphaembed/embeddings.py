"""Words with their vectors, and searches among them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _container
from ._arrays import Float32, matrix, unit_rows
from ._files import PathLike
from ._running import Run
from ._settings import integer
from .search import CosineIndex, Exclusions
from .vocabulary import Vocabulary, Word, plain_words


class Embeddings:
    """One vector per word. `.vectors` is read-only, since searches keep an index of it."""

    KIND = "embeddings"

    def __init__(
        self,
        words: Vocabulary | Iterable[Word],
        vectors: ArrayLike,
        *,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        self._vectors = matrix("vectors", vectors, rows=len(self.vocabulary))
        if self._vectors.flags.writeable and np.may_share_memory(self._vectors, np.asarray(vectors)):
            self._vectors = self._vectors.copy()
        self._vectors.flags.writeable = False
        self.settings = settings or {}
        self._index: CosineIndex | None = None

    @classmethod
    def _adopt(
        cls, vocabulary: Vocabulary, vectors: Float32, settings: dict[str, Any] | None = None
    ) -> "Embeddings":
        """Takes an array that nothing else will change, without a copy."""
        vectors.flags.writeable = False
        return cls(vocabulary, vectors, settings=settings)

    @property
    def words(self) -> list[Word]:
        return self.vocabulary.words

    @property
    def vectors(self) -> Float32:
        return self._vectors

    @property
    def counts(self) -> NDArray[np.int64] | None:
        """How often each word occurred in the corpus, where that is known."""
        return self.vocabulary.counts

    @property
    def dim(self) -> int:
        return int(self._vectors.shape[1])

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.vocabulary)

    def __contains__(self, word: Word) -> bool:
        return word in self.vocabulary

    def __getitem__(self, word: Word) -> Float32:
        return np.asarray(self._vectors[self.vocabulary.index(word)])

    def __repr__(self) -> str:
        return f"<Embeddings of {len(self):,} words, {self.dim} dimensions>"

    def nearest(
        self,
        vectors: ArrayLike,
        k: int = 10,
        exclude: Exclusions | None = None,
        *,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> tuple[NDArray[np.int64], Float32]:
        """The rows and cosines of the `k` words nearest to each of `vectors`, best first.

        `exclude` holds rows to leave out: one collection per query, or one flat collection for all. Ties go
        to the lowest row. `k` is cut to the number of words, and a query left with fewer candidates than that
        is padded with row −1 and score −inf.
        """
        k = min(integer(1)("k", k), len(self))
        queries = matrix("vectors", np.atleast_2d(vectors), columns=self.dim)
        run = Run(threads, progress)
        if self._index is None:
            self._index = CosineIndex(self._vectors, run)
        rows, scores = self._index.search(queries, k, exclude, run)
        return (rows[0], scores[0]) if np.ndim(vectors) == 1 else (rows, scores)

    def most_similar(self, word: Word, k: int = 10) -> list[tuple[Word, float]]:
        """The `k` other words with the highest cosine to `word`."""
        row = self.vocabulary.index(word)
        return self._ranked(self._vectors[row], k, [row])

    def analogy(self, a: Word, b: Word, c: Word, k: int = 1) -> list[tuple[Word, float]]:
        """Answers "a is to b as c is to what?": the other words nearest to b − a + c, each at unit length."""
        rows = [self.vocabulary.index(word) for word in (a, b, c)]
        unit = unit_rows(self._vectors[rows])
        return self._ranked(unit[1] - unit[0] + unit[2], k, rows)

    def similarity(self, a: Word, b: Word) -> float:
        """The cosine of two words' vectors, or 0 if either is zero."""
        unit = unit_rows(np.stack([self[a], self[b]])).astype(np.float64)
        return float(np.clip(unit[0] @ unit[1], -1, 1))

    def subset(self, words: Iterable[Word]) -> "Embeddings":
        """These words alone, in the order given."""
        rows = list(dict.fromkeys(self.vocabulary.index(word) for word in plain_words(words)))
        return Embeddings._adopt(self.vocabulary.take(rows), self._vectors[rows], self.settings)

    def save(self, path: PathLike) -> None:
        _container.write(path, self._contents())

    def _ranked(self, query: Float32, k: int, exclude: list[int]) -> list[tuple[Word, float]]:
        rows, scores = self.nearest(query, k, exclude, progress=False)
        return [(self.words[row], float(score)) for row, score in zip(rows, scores, strict=True) if row >= 0]

    def _contents(self) -> _container.Contents:
        return self.vocabulary._contents(self.KIND, {"vectors": self._vectors}, self.settings)

    @classmethod
    def _from_contents(cls, contents: _container.Contents) -> "Embeddings":
        vocabulary = Vocabulary._from_contents(contents)
        return cls._adopt(vocabulary, contents.tensors["vectors"][:], contents.settings["made_with"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_contents, (self._contents(),)
