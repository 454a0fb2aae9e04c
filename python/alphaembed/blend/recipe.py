"""The recipe of the default vectors. docs/which-vectors.md says why each step is there."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64, blocks, unit_rows
from .._linear import gram, procrustes, sparse_product, table_of, transform, whitening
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
_BLOCK_VALUES = 1 << 20
_CHUNK_CELLS = 1 << 20


@one_blas_thread()
def blend(model: "GloveModel", counts: Cooccurrences, settings: BlendSettings, run: Run) -> Embeddings:
    vectors = _observed(model, counts, run)
    _whiten(vectors, run)
    _add_glove(vectors, model, run)
    spelled = settings.spelling and model.vocabulary.text is not None
    if spelled:
        mean = _mean(vectors, run)
        _update(vectors, lambda rows: vectors[rows] - mean, run)
        moved = add_spelling(model.vocabulary.words, vectors, run)
        _update(vectors, lambda rows: unit_rows(moved[rows] + mean), run)
    return Embeddings._adopt(model.vocabulary, vectors, model.settings | {"blend": {"spelling": spelled}})


def _observed(model: "GloveModel", counts: Cooccurrences, run: Run) -> Float32:
    """Σ_χ √X_wχ · weight_χ · v′_χ: the observed α-embedding at α = 0, with unit context vectors v′."""
    places, v = places_in(counts, model.vocabulary), model.context_vectors
    weights = context_weights(model.vocabulary, model.frequencies)[:, None]
    mean, sums = _mean(v, run), np.empty_like(v)
    _update(sums, lambda rows: unit_rows(v[rows] - mean) * weights[rows].astype(np.float32), run)
    table, scales = table_of(sums), (weights**ROW_POWER).astype(np.float32)

    def add_up(chunk: tuple[NDArray[np.intp], Rows]) -> float:
        positions, rows = chunk
        found = sparse_product(rows.indptr, rows.indices, np.sqrt(rows.data), table, run)
        found *= scales[positions]
        sums[positions] = found
        return float(max(found.max(), -found.min()))

    with run.bar("blending", counts.nnz, " cells"):
        largest = max(run.map(add_up, rows_of(counts, places, places, _CHUNK_CELLS))) or 1
    _update(sums, lambda rows: sums[rows] / largest, run)  # so that float32 holds their squares
    return sums


def _whiten(vectors: Float32, run: Run) -> None:
    covariance = _total(vectors, lambda rows: gram(vectors[rows], vectors[rows]), run)
    square = whitening(covariance, len(vectors), WHITENING)
    _update(vectors, lambda rows: unit_rows(transform(vectors[rows], square)), run)
    mean = _mean(vectors, run)
    _update(vectors, lambda rows: unit_rows(vectors[rows] - mean * vectors[rows].any(1, keepdims=True)), run)


def _add_glove(vectors: Float32, model: "GloveModel", run: Run) -> None:
    """Rotates `vectors` onto U+V at unit length, and adds a share of that."""

    def glove(rows: slice) -> Float32:
        return unit_rows(model.word_vectors[rows] + model.context_vectors[rows])

    products = _total(vectors, lambda rows: gram(vectors[rows], glove(rows)), run)
    rotation = procrustes(np.eye(model.dim, dtype=np.float32), products.astype(np.float32))
    _update(
        vectors, lambda rows: unit_rows(transform(vectors[rows], rotation) + GLOVE_SHARE * glove(rows)), run
    )


def _mean(vectors: Float32, run: Run) -> Float32:
    total = _total(vectors, lambda rows: vectors[rows].sum(axis=0, dtype=np.float64), run)
    return (total / len(vectors)).astype(np.float32)


def _total(vectors: Float32, term: Callable[[slice], Float64], run: Run) -> Float64:
    """The sum of `term` over the blocks of rows, in an order that the threads don't change."""
    terms = run.map(term, _blocks(vectors))
    return np.asarray(sum(terms))


def _update(vectors: Float32, new: Callable[[slice], Float32], run: Run) -> None:
    run.each(lambda rows: np.copyto(vectors[rows], new(rows)), _blocks(vectors))


def _blocks(vectors: Float32) -> Iterator[slice]:
    return blocks(len(vectors), vectors.shape[1], _BLOCK_VALUES)
