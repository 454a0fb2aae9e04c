"""The paper's variants of a model's α-embeddings: its references and queries by name."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64
from .._container import checksum
from .._disk import DiskArray, scratch_folder
from .._running import Run
from .._selection import places_in, rows_of
from ..cooccurrences import Cooccurrences
from ..embeddings import Embeddings
from ..vocabulary import Word
from .dense import log_model_unigram
from .embedder import Embedder
from .settings import EmbedSettings, check_alpha, plain_alpha
from .sparse import embed_rows
from .tangent import TangentSpace, log_reference

if TYPE_CHECKING:
    from ..model import GloveModel

SWEEP_BYTES = 1 << 32
"""The most that a sweep writes to its scratch file. More α than that are taken in groups."""


class Variant:
    """One variant, for some or all of a model's words."""

    def __init__(
        self, model: "GloveModel", settings: EmbedSettings, words: Iterable[Word] | None, run: Run
    ) -> None:
        self._model, self._settings = model, settings
        rows: Any = slice(None)
        self.vocabulary = model.vocabulary
        if words is not None:
            rows = model.vocabulary.distinct_rows(words)
            self.vocabulary = model.vocabulary.take(rows)
        self._rows = rows
        self._biased = (
            model.settings.get("context_bias", False)
            if settings.context_bias is None
            else settings.context_bias
        )
        bias = model.context_biases if self._biased else None
        self.space = TangentSpace(model.context_vectors, self._log_reference(bias, run), settings.metric, run)
        self._embedder = Embedder(self.space, bias, settings.k, settings.normalize)

    def embed_each(self, alphas: Iterable[float]) -> Iterator[Embeddings]:
        alphas = [check_alpha("alpha", alpha) for alpha in alphas]
        u = self._model.word_vectors[self._rows]
        if self._settings.query == "u+v":
            u = u + self._model.context_vectors[self._rows]
        size = max(1, SWEEP_BYTES // max(1, u.nbytes))
        for group in (alphas[start : start + size] for start in range(0, len(alphas), size)):
            for alpha, vectors in zip(group, self._embed_group(u, group), strict=True):
                yield self.embeddings(alpha, vectors)

    def embed_observed(self, counts: Cooccurrences, alpha: float) -> Embeddings:
        alpha, run = check_alpha("alpha", alpha), self.space.run
        places = places_in(counts, self._model.vocabulary)
        vectors = np.empty((len(self.vocabulary), self.space.dim), np.float32)
        with run.bar("embedding", counts.nnz, " cells"):
            for positions, rows in rows_of(counts, places[self._rows], places):
                name = partial(self._row_name, positions)
                vectors[positions] = embed_rows(self.space, rows, name, alpha, self._settings.normalize)
        return self.embeddings(alpha, vectors, query="observed")

    def embeddings(self, alpha: float, vectors: Float32, **more: Any) -> Embeddings:
        made = {"alpha": plain_alpha(alpha), **self._settings.to_dict(), **more}
        made["context_bias"] = self._biased
        if not isinstance(made["reference"], str):
            made["reference"] = "weights"
        return Embeddings._adopt(self.vocabulary, vectors, self._model.settings | {"embed": made})

    def _row_name(self, positions: NDArray[np.intp], row: int) -> str:
        return f"the row of {self.vocabulary.words[positions[row]]!r}"

    def _embed_group(self, u: Float32, alphas: list[float]) -> Iterator[Float32]:
        if len(alphas) == 1:
            yield self._embedder.embed(u, alphas)[0]
            return
        # The work is shared by word, but is wanted by α, so it waits on disk.
        stored = DiskArray.scratch(np.float32, scratch_folder(self.space.run.scratch))
        for index, rows, piece in self._embedder.pieces(u, alphas):
            stored.write(index * u.size + rows.start * u.shape[1], piece)
        for index in range(len(alphas)):
            yield stored[index * u.size : (index + 1) * u.size].reshape(u.shape).copy()

    def _log_reference(self, bias: Float32 | None, run: Run) -> Float64:
        model, reference = self._model, self._settings.reference
        if not isinstance(reference, str) or reference == "uniform":
            return log_reference(None if isinstance(reference, str) else reference, len(model.vocabulary))
        if reference == "data":
            if model.frequencies is None:
                raise ValueError(
                    'this model has no word counts; pass reference="uniform", "model" or weights'
                )
            return log_reference(model.frequencies, len(model.vocabulary))
        key = tuple(
            checksum(array)
            for array in (model.word_vectors, model.context_vectors, bias)
            if array is not None
        )
        if (log_q := model._log_unigram.get(key)) is None:
            log_q = log_model_unigram(model.word_vectors, model.context_vectors, bias, run)
            model._log_unigram = {key: log_q}
        return log_q
