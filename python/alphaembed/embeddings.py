"""Words with their vectors, and searches among them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _container
from ._arrays import Float32, matrix, real, unit_rows
from ._files import PathLike
from ._linear import procrustes, total, update
from ._parallel import one_blas_thread
from ._running import Run
from .blend import contexts
from .blend.spelling import from_spelling
from .counting.sources import Corpus
from .search import POPULARITY, Exclusions, Searcher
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
        given = real("vectors", vectors)
        self._hold(words if isinstance(words, Vocabulary) else Vocabulary(words), given, settings, copy=True)

    def _hold(
        self, vocabulary: Vocabulary, given: NDArray[Any], settings: dict[str, Any] | None, copy: bool
    ) -> None:
        self.vocabulary, self.settings = vocabulary, settings or {}
        vectors = matrix("vectors", given, rows=len(vocabulary))
        self._vectors = vectors.copy() if copy and np.may_share_memory(vectors, given) else vectors.view()
        self._vectors.flags.writeable = False
        self._searcher = Searcher(self._vectors, vocabulary.counts)

    @classmethod
    def _adopt(
        cls, vocabulary: Vocabulary, vectors: Float32, settings: dict[str, Any] | None = None
    ) -> "Embeddings":
        """Takes an array that nothing else will change, without a copy."""
        embeddings = cls.__new__(cls)
        embeddings._hold(vocabulary, vectors, settings, copy=False)
        return embeddings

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
        popularity: float = 0,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> tuple[NDArray[np.int64], Float32]:
        """The rows and cosines of the `k` words nearest to each of `vectors`, best first.

        `exclude` holds rows to leave out: one collection per query, or one flat collection for all. Ties go
        to the lowest row. `k` is cut to the number of words, and a query left with fewer candidates than that
        is padded with row −1 and score −inf. `popularity` times a word's log count is added to its cosine.
        """
        run = Run(threads, progress)
        rows, scores = self._searcher.batch(np.atleast_2d(vectors), k, exclude, popularity, run)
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
        pair = np.array([self[a], self[b]], np.float64)
        (aa, ab), (_, bb) = (pair @ pair.T).tolist()
        return max(-1.0, min(1.0, float(ab / math.sqrt(aa * bb)))) if ab else 0.0

    def recommend(
        self, basket: Iterable[Word], k: int = 10, *, popularity: float = POPULARITY
    ) -> list[tuple[Word, float]]:
        """The `k` other items that are `nearest` to the vector of `basket`. Unknown items are skipped."""
        items = plain_words(basket)
        rows = [row for item in items if (row := self.vocabulary.find(item)) is not None]
        if not rows:
            raise KeyError(f"none of the basket's {len(items)} items is in the vocabulary")
        query = contexts.embed_baskets(self, [rows], Run(progress=False))[0]
        return self._ranked(query, k, rows, 0 if self.counts is None else popularity)

    def embed_documents(
        self, corpus: Corpus, *, threads: int | None = None, progress: bool | None = None, **reading: Any
    ) -> Float32:
        """A unit vector for each document or basket of `corpus`, or zeros where it has no known word.

        `reading` takes counting's keywords for reading files and tables, such as `encoding` or `field`.
        """
        return contexts.embed_documents(self, corpus, reading, Run(threads, progress))

    def embed_contexts(
        self,
        corpus: Corpus,
        words: Iterable[Word],
        *,
        threads: int | None = None,
        progress: bool | None = None,
        **reading: Any,
    ) -> "Embeddings":
        """Vectors in this space for `words`, known or not, as `corpus` uses them. A few sentences will do."""
        found = contexts.embed_contexts(self, corpus, plain_words(words), reading, Run(threads, progress))
        return Embeddings._adopt(*found, self.settings)

    def embed_spelling(self, words: Iterable[Word]) -> "Embeddings":
        """Vectors in this space for unseen `words`, from the words that are spelled like them."""
        return Embeddings._adopt(
            *from_spelling(plain_words(words), self.vocabulary, self._vectors, Run()), self.settings
        )

    def align(self, to: "Embeddings", *, threads: int | None = None) -> "Embeddings":
        """These vectors, rotated to lie as close as they can to those of the same words in `to`."""
        if not isinstance(to, Embeddings) or to.dim != self.dim:
            raise ValueError(f"to must be Embeddings of {self.dim} dimensions, not {to!r:.60}")
        theirs = np.fromiter(map(to.vocabulary.rows.get, self.words, repeat(-1)), np.intp, len(self))
        shared = np.flatnonzero(theirs >= 0)
        if len(shared) < self.dim:
            raise ValueError(
                f"a rotation needs at least {self.dim} shared words, and there are {len(shared)}"
            )

        def products(rows: slice) -> Float32:
            return unit_rows(self._vectors[shared[rows]]).T @ unit_rows(to.vectors[theirs[shared[rows]]])

        run = Run(threads)
        with one_blas_thread():
            rotation = procrustes(total((len(shared), self.dim), products, run))
        vectors = update(np.empty_like(self._vectors), lambda rows: self._vectors[rows] @ rotation, run)
        return Embeddings._adopt(self.vocabulary, vectors, self.settings)

    def embed(self, *_: Any, **__: Any) -> NoReturn:
        """α-embeddings need a `GloveModel`. The error says how to get one."""
        from .interop import one_matrix_error

        raise one_matrix_error()

    def export(self, path: PathLike, format: str | None = None, **options: Any) -> None:
        """Writes another tool's format. `alphaembed.interop.export` describes the options."""
        from .interop import export

        export(self, path, format, **options)

    def to_gensim(self) -> Any:
        """The same words and vectors as gensim's `KeyedVectors`."""
        from .interop import to_gensim

        return to_gensim(self)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """Draws words in two dimensions. `alphaembed.plotting.plot` describes the arguments."""
        from .plotting import plot

        return plot(self, *arguments, **options)

    def subset(self, words: Iterable[Word]) -> "Embeddings":
        """These words alone, in the order given."""
        rows = self.vocabulary.distinct_rows(words)
        return Embeddings._adopt(self.vocabulary.take(rows), self._vectors[rows], self.settings)

    def save(self, path: PathLike) -> None:
        _container.write(path, self._contents())

    @cached_property
    def _usual(self) -> contexts.Usual:
        return contexts.Usual(self.vocabulary, self._vectors)

    def _ranked(
        self, query: Float32, k: int, exclude: list[int], popularity: float = 0
    ) -> list[tuple[Word, float]]:
        words = self.words
        return [(words[row], score) for row, score in self._searcher.one(query, k, exclude, popularity)]

    def _contents(self) -> _container.Contents:
        return self.vocabulary._contents(self.KIND, {"vectors": self._vectors}, self.settings)

    @classmethod
    def _from_contents(cls, contents: _container.Contents) -> "Embeddings":
        vocabulary = Vocabulary._from_contents(contents)
        return cls._adopt(vocabulary, contents.tensors["vectors"][:], contents.settings["made_with"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_contents, (self._contents(),)
