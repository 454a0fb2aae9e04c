"""A trained model: U, V and their biases."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _container
from ._arrays import matrix, vector
from ._files import PathLike
from .vocabulary import Vocabulary, Word

_TENSORS = ("word_vectors", "context_vectors", "word_biases", "context_biases")


class GloveModel:
    """Word vectors U and context vectors V, with log X ≈ u·v + b + c. Biases that aren't given are zero."""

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
    ) -> None:
        self.vocabulary = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(vocabulary)
        n = len(self.vocabulary)
        self.word_vectors = matrix("word_vectors", word_vectors, rows=n)
        self.context_vectors = matrix("context_vectors", context_vectors, rows=n, columns=self.dim)
        self.word_biases = _biases("word_biases", word_biases, n)
        self.context_biases = _biases("context_biases", context_biases, n)
        self.losses = [float(loss) for loss in losses]
        self.settings = settings or {}

    @property
    def dim(self) -> int:
        return int(self.word_vectors.shape[1])

    def save(self, path: PathLike) -> None:
        _container.write(path, self._contents())

    def _contents(self) -> _container.Contents:
        tensors = {name: getattr(self, name) for name in _TENSORS} | {"losses": np.array(self.losses)}
        return self.vocabulary._contents(self.KIND, tensors, self.settings)

    @classmethod
    def _from_contents(cls, contents: _container.Contents) -> "GloveModel":
        arrays = {name: contents.tensors[name][:] for name in (*_TENSORS, "losses")}
        return cls(Vocabulary._from_contents(contents), **arrays, settings=contents.settings["made_with"])

    def __repr__(self) -> str:
        return f"<GloveModel of {len(self.vocabulary):,} words, {self.dim} dimensions>"


def _biases(name: str, values: ArrayLike | None, n: int) -> NDArray[np.float32]:
    return np.zeros(n, np.float32) if values is None else vector(name, values, n).astype(np.float32)
