"""The recipe of the default vectors. docs/which-vectors.md says why each step is there."""

from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Float32, blocks, unit_rows
from .._linear import gram, mean_row, procrustes, sparse_product, table_of, transform, whitening
from .._running import Run
from .._selection import places_in, rows_of
from ..cooccurrences import Cooccurrences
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


def blend(model: "GloveModel", counts: Cooccurrences, settings: BlendSettings, run: Run) -> Embeddings:
    vocabulary = model.vocabulary
    vectors = _whitened(_observed(model, counts, run))

    glove = model.word_vectors + model.context_vectors
    transform(vectors, procrustes(vectors, unit_rows(glove, glove)))
    for rows in blocks(*vectors.shape):
        vectors[rows] = unit_rows(vectors[rows] + np.float32(GLOVE_SHARE) * glove[rows])
    del glove

    spelled = settings.spelling and vocabulary.text is not None
    if spelled:
        add_spelling(vocabulary.words, vectors, run)
        unit_rows(vectors, vectors)
    made = model.settings | {"blend": {"spelling": spelled}}
    return Embeddings._adopt(vocabulary, vectors, made)


def _observed(model: "GloveModel", counts: Cooccurrences, run: Run) -> Float32:
    """Σ_χ √X_wχ · weight_χ · v′_χ: the observed α-embedding at α = 0, with unit context vectors v′."""
    places = places_in(counts, model.vocabulary)
    weights = context_weights(model.vocabulary, model.frequencies)
    statistics = model.context_vectors - mean_row(model.context_vectors)
    table = table_of(unit_rows(statistics, statistics), weights)
    del statistics
    sums = np.empty_like(model.word_vectors)
    with run.bar("blending", counts.nnz, " cells"):
        for positions, rows in rows_of(counts, places, places):
            sums[positions] = sparse_product(rows.indptr, rows.indices, np.sqrt(rows.data), table, run)
    sums *= (weights**ROW_POWER).astype(np.float32)[:, None]
    sums /= max(float(sums.max()), -float(sums.min())) or 1
    return sums


def _whitened(observed: Float32) -> Float32:
    unit_rows(transform(observed, whitening(gram(observed, observed), len(observed), WHITENING)), observed)
    observed -= mean_row(observed) * observed.any(axis=1, keepdims=True)
    return unit_rows(observed, observed)
