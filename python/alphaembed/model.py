"""A trained model: U, V and their biases."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _container
from ._arrays import Float64, matrix, vector
from ._files import PathLike
from ._running import Client, Run
from .alpha.settings import EmbedSettings
from .alpha.variants import Variant
from .blend.recipe import blend
from .blend.settings import BlendSettings
from .cooccurrences import Cooccurrences
from .embeddings import Embeddings
from .vocabulary import Vocabulary, Word

_TENSORS = ("word_vectors", "context_vectors", "word_biases", "context_biases", "losses", "frequencies")


class GloveModel:
    """Word vectors U and context vectors V, with log X ≈ u·v + b + c. Biases that aren't given are zero.

    `.frequencies` weighs the "data" reference: the vocabulary's counts, unless others are given.
    """

    KIND = "model"

    def __init__(
        self,
        vocabulary: Vocabulary | Iterable[Word],
        word_vectors: ArrayLike,
        context_vectors: ArrayLike,
        word_biases: ArrayLike | None = None,
        context_biases: ArrayLike | None = None,
        losses: Iterable[float] = (),
        settings: dict[str, Any] | None = None,
        frequencies: ArrayLike | None = None,
    ) -> None:
        self.vocabulary = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
        n = len(self.vocabulary)
        self.word_vectors = matrix("word_vectors", word_vectors, rows=n)
        self.context_vectors = matrix("context_vectors", context_vectors, rows=n, columns=self.dim)
        self.word_biases = _biases("word_biases", word_biases, n)
        self.context_biases = _biases("context_biases", context_biases, n)
        self.losses = [float(loss) for loss in losses]
        self.settings = settings or {}
        frequencies = self.vocabulary.counts if frequencies is None else frequencies
        self.frequencies = None if frequencies is None else vector("frequencies", frequencies, n)
        self._log_unigram: dict[tuple[int, ...], Float64] = {}

    @property
    def dim(self) -> int:
        return int(self.word_vectors.shape[1])

    def embed(
        self,
        alpha: float,
        *,
        reference: str | ArrayLike | None = EmbedSettings.reference,
        query: str = EmbedSettings.query,
        metric: str | float = EmbedSettings.metric,
        context_bias: bool | None = EmbedSettings.context_bias,
        k: int = EmbedSettings.k,
        normalize: bool = EmbedSettings.normalize,
        words: Iterable[Word] | None = None,
        client: Client | None = None,
        scratch: PathLike | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Embeddings:
        """The α-embeddings of all the words, or of `words`. At ±inf they are the limit embeddings.

        `reference` is "uniform", "model" or "data" (the paper's 0, u and ud), or weights. `query` is "u" or
        "u+v". `metric` is "identity", "fisher" or a power t of the Fisher matrix. A limit sums `k` contexts.
        With a Dask `client`, its workers embed the words, and must all see the folder `scratch`.
        """
        settings = EmbedSettings(
            reference=reference,
            query=query,
            metric=metric,
            context_bias=context_bias,
            k=k,
            normalize=normalize,
        )
        return next(
            Variant(self, settings, words, Run(threads, progress, client, scratch)).embed_each([alpha])
        )

    def embed_each(
        self,
        alphas: Iterable[float],
        *,
        words: Iterable[Word] | None = None,
        client: Client | None = None,
        scratch: PathLike | None = None,
        threads: int | None = None,
        progress: bool | None = None,
        **settings: Any,
    ) -> Iterator[Embeddings]:
        """What `embed` gives for each of `alphas` in turn, with shared work and one α in memory."""
        return Variant(
            self, EmbedSettings(**settings), words, Run(threads, progress, client, scratch)
        ).embed_each(alphas)

    def embed_observed(
        self,
        counts: Cooccurrences,
        alpha: float = 0,
        *,
        reference: str | ArrayLike | None = EmbedSettings.reference,
        metric: str | float = EmbedSettings.metric,
        normalize: bool = EmbedSettings.normalize,
        words: Iterable[Word] | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Embeddings:
        """The α-embeddings, for α < 1, of the words' rows of `counts` in place of the model's p_w."""
        settings = EmbedSettings(reference=reference, metric=metric, normalize=normalize)
        return Variant(self, settings, words, Run(threads, progress)).embed_observed(counts, alpha)

    def blend(
        self,
        counts: Cooccurrences,
        *,
        spelling: bool = BlendSettings.spelling,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Embeddings:
        """Our default vectors, from this model and the `counts` that it was trained on.

        They blend U+V with a word's observed contexts and, in text that we tokenised, its `spelling`.
        """
        return blend(self, counts, BlendSettings(spelling=spelling), Run(threads, progress))

    def save(self, path: PathLike) -> None:
        _container.write(path, self._contents())

    def _contents(self) -> _container.Contents:
        tensors = {name: np.asarray(value) for name in _TENSORS if (value := getattr(self, name)) is not None}
        return self.vocabulary._contents(self.KIND, tensors, self.settings)

    @classmethod
    def _from_contents(cls, contents: _container.Contents) -> "GloveModel":
        arrays = {name: contents.tensors[name][:] for name in _TENSORS if name in contents.tensors}
        return cls(Vocabulary._from_contents(contents), **arrays, settings=contents.settings["made_with"])

    def __repr__(self) -> str:
        return f"<GloveModel of {len(self.vocabulary):,} words, {self.dim} dimensions>"


def _biases(name: str, values: ArrayLike | None, n: int) -> NDArray[np.float32]:
    return np.zeros(n, np.float32) if values is None else vector(name, values, n).astype(np.float32)
