"""The recipe of the default vectors. docs/which-vectors.md says why each step is there."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, unit_rows
from .._linear import mean_row, procrustes, sparse_product, table_of, total, update, whitening
from .._parallel import one_blas_thread
from .._running import Run
from .._selection import places_in, rows_of
from ..cooccurrences import Cooccurrences, Rows
from ..embeddings import Embeddings
from .settings import BlendSettings
from .spelling import add_spelling
from .weights import context_weights

if TYPE_CHECKING:
    from ..model import GloveModel

ROW_POWER = 1.7
"""Of a word's context weight. It scales the word's row, and so its say in the whitening."""
WHITENING = -0.42
"""The power of the covariance. −½ would whiten fully."""
GLOVE_SHARE = 0.6
_CHUNK_CELLS = 1 << 20


@one_blas_thread()
def blend(model: "GloveModel", counts: Cooccurrences, settings: BlendSettings, run: Run) -> Embeddings:
    vectors = _observed(model, counts, run)
    _whiten(vectors, run)
    _add_glove(vectors, model, run)
    spelled = settings.spelling and model.vocabulary.text is not None
    if spelled:
        mean = mean_row(vectors, run).astype(np.float32)
        update(vectors, lambda rows: vectors[rows] - mean, run)
        moved = add_spelling(model.vocabulary.words, vectors, run)
        update(vectors, lambda rows: unit_rows(moved[rows] + mean), run)
    return Embeddings._adopt(model.vocabulary, vectors, model.settings | {"blend": {"spelling": spelled}})


def _observed(model: "GloveModel", counts: Cooccurrences, run: Run) -> Float32:
    """Σ_χ √X_wχ · weight_χ · v′_χ: the observed α-embedding at α = 0, with unit context vectors v′."""
    places, v = places_in(counts, model.vocabulary), model.context_vectors
    weights = context_weights(model.vocabulary, model.frequencies)[:, None]
    mean, sums = mean_row(v, run).astype(np.float32), np.empty_like(v)
    update(sums, lambda rows: unit_rows(v[rows] - mean) * weights[rows].astype(np.float32), run)
    table, scales = table_of(sums), (weights**ROW_POWER).astype(np.float32)

    def add_up(chunk: tuple[NDArray[np.intp], Rows]) -> float:
        positions, rows = chunk
        found = sparse_product(rows.indptr, rows.indices, np.sqrt(rows.data), table, run)
        found *= scales[positions]
        sums[positions] = found
        return float(max(found.max(), -found.min()))

    with run.bar("blending", counts.nnz, " cells"):
        largest = max(run.map(add_up, rows_of(counts, places, places, _CHUNK_CELLS))) or 1
    update(sums, lambda rows: sums[rows] / largest, run)  # so that float32 holds their squares
    return sums


def _whiten(vectors: Float32, run: Run) -> None:
    covariance = total(vectors.shape, lambda rows: vectors[rows].T @ vectors[rows], run)
    square = whitening(covariance, len(vectors), WHITENING).astype(np.float32)
    update(vectors, lambda rows: unit_rows(vectors[rows] @ square), run)
    mean = mean_row(vectors, run).astype(np.float32)
    update(vectors, lambda rows: unit_rows(vectors[rows] - mean * vectors[rows].any(1, keepdims=True)), run)


def _add_glove(vectors: Float32, model: "GloveModel", run: Run) -> None:
    """Rotates `vectors` onto U+V at unit length, and adds a share of that."""

    def glove(rows: slice) -> Float32:
        return unit_rows(model.word_vectors[rows] + model.context_vectors[rows])

    rotation = procrustes(total(vectors.shape, lambda rows: vectors[rows].T @ glove(rows), run))
    update(vectors, lambda rows: unit_rows(vectors[rows] @ rotation + GLOVE_SHARE * glove(rows)), run)
