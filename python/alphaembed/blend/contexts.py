"""Vectors without retraining: for a word from its contexts, and for a document from its words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64, unit_rows
from .._linear import gram, mean_row, sparse_product, table_of
from .._running import Run
from .._selection import rows_of
from ..cooccurrences import Cooccurrences
from ..counting import count_cooccurrences
from ..counting.documents import document_ids
from ..counting.settings import CountSettings
from ..counting.sources import Corpus
from ..vocabulary import Vocabulary, Word
from .observed import context_weights, root_sums

if TYPE_CHECKING:
    from ..embeddings import Embeddings

SAMPLE_PER_DIM = 40
RIDGE = 0.01
"""As a share of the mean variance."""


def learn_context_map(
    vocabulary: Vocabulary, vectors: Float32, counts: Cooccurrences, places: NDArray[np.intp], run: Run
) -> Float32:
    """The affine map from the sum of a word's contexts' vectors to its own: d rows, then the intercept.

    It is a ridge regression on a sample of the words, after Khodak et al.'s "à la carte" embeddings.
    """
    n, dim = vectors.shape
    step = max(1, n // (SAMPLE_PER_DIM * dim))
    sample = np.arange(n)[::-step][::-1]
    sums = _context_sums(vocabulary, vectors, counts, places[sample], places, sample, run)
    targets, centre = vectors[sample], mean_row(sums)
    sums -= centre
    covariance = gram(sums, sums)
    ridge = RIDGE * covariance.trace() / dim or 1.0
    slope = np.linalg.solve(covariance + ridge * np.eye(dim), gram(sums, targets))
    return np.vstack([slope, mean_row(targets) - centre @ slope]).astype(np.float32)


def rotated(context_map: Float32 | None, rotation: Float64) -> Float32 | None:
    """The map for vectors that have been multiplied by `rotation`."""
    if context_map is None:
        return None
    return (np.vstack([rotation.T @ context_map[:-1], context_map[-1]]) @ rotation).astype(np.float32)


def embed_contexts(
    known: "Embeddings", corpus: Corpus, words: Iterable[Word], reading: dict[str, Any], run: Run
) -> tuple[Vocabulary, Float32]:
    if known._context_map is None:
        raise ValueError(
            "embed_contexts needs the default vectors of fit or GloveModel.blend, with all their words"
        )
    vocabulary, n = known.vocabulary, len(known)
    asked = list(dict.fromkeys(map(vocabulary.spelling_of, words)))
    settings = _count_settings(known, reading).to_dict()
    settings.update(min_count=CountSettings.min_count, max_vocab=None)
    every = [*vocabulary, *(word for word in asked if word not in vocabulary.rows)]
    counts = count_cooccurrences(
        corpus, vocabulary=every, threads=run.threads, progress=run.progress, **settings
    )

    rows = np.array([counts.vocabulary.rows[word] for word in asked], np.intp)
    sums = _context_sums(vocabulary, known.vectors, counts, rows, np.arange(n), rows, run)
    if missing := [asked[row] for row in np.flatnonzero(~sums.any(axis=1))]:
        raise ValueError(
            f"the corpus never has {', '.join(map(repr, missing[:10]))} near a known word. "
            "A word must be one token, and no stop word"
        )
    assert counts.vocabulary.counts is not None
    found = Vocabulary(asked, counts.vocabulary.counts[rows], vocabulary.text)
    return found, unit_rows(sums @ known._context_map[:-1] + known._context_map[-1])


def embed_documents(known: "Embeddings", corpus: Corpus, reading: dict[str, Any], run: Run) -> Float32:
    from scipy.sparse import csr_array

    weights, parts = context_weights(known.vocabulary), [np.empty((0, known.dim), np.float32)]
    with run.bar("embedding", None, " tokens"):
        for ids, offsets in document_ids(corpus, known.vocabulary, _count_settings(known, reading), run):
            # Only the words in use go into the table, so that a short document costs little.
            used = np.zeros(len(known), bool)
            used[ids] = True
            columns = np.cumsum(used, dtype=np.int32)[ids] - 1
            tally = csr_array((np.ones(len(ids)), columns, offsets), (len(offsets) - 1, int(used.sum())))
            tally.sum_duplicates()
            table = table_of(unit_rows(known.vectors[used]), weights[used])
            sums = sparse_product(tally.indptr, tally.indices, np.sqrt(tally.data), table, run)
            parts.append(unit_rows(sums, sums))
    return np.concatenate(parts)


def _count_settings(known: "Embeddings", reading: dict[str, Any]) -> CountSettings:
    """As the vectors' corpus was counted, but for how its files were read."""
    counted = known.settings.get("count", {})
    return CountSettings(**{name: value for name, value in counted.items() if name not in READING} | reading)


READING = ("documents", "encoding")


def _context_sums(
    vocabulary: Vocabulary,
    vectors: Float32,
    counts: Cooccurrences,
    rows: NDArray[np.intp],
    places: NDArray[np.intp],
    own: NDArray[np.intp],
    run: Run,
) -> Float32:
    """Unit sums of the vectors of the other words that stand near each of `rows`."""
    table = table_of(vectors, context_weights(vocabulary))
    sums = root_sums(rows_of(counts, rows, places), table, (len(rows), vectors.shape[1]), run, own)
    return unit_rows(sums, sums)
