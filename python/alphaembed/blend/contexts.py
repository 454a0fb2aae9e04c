"""Vectors without retraining: for a word from its contexts, and for a document from its words."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64, blocks, unit_rows
from .._linear import sparse_product, table_of, whitening
from .._running import Run
from .._selection import rows_of
from ..counting import count_cooccurrences
from ..counting.documents import Documents, document_ids
from ..counting.resolving import resolve
from ..counting.settings import READING, CountSettings
from ..counting.sources import Corpus
from ..vocabulary import Vocabulary, Word
from .weights import context_weights

if TYPE_CHECKING:
    from ..embeddings import Embeddings

_PART_VALUES = 1 << 21


class Usual:
    """The contexts as a word that stood anywhere would meet them: their weights, mean and whitening."""

    def __init__(self, vocabulary: Vocabulary, vectors: Float32) -> None:
        self._vectors, self.weights = vectors, context_weights(vocabulary)
        q = self.weights if vocabulary.counts is None else self.weights * np.maximum(vocabulary.counts, 1)
        self._q = q / q.sum()

    @cached_property
    def mean(self) -> Float64:
        return np.asarray(sum(q @ unit for q, unit in self._blocks()))

    @cached_property
    def whitening(self) -> Float64:
        covariance = sum((unit.T * q) @ unit for q, unit in self._blocks()) - np.outer(self.mean, self.mean)
        return whitening(covariance, len(self._q), -0.5)

    def _blocks(self) -> Iterator[tuple[Float64, Float32]]:
        return ((self._q[rows], unit_rows(self._vectors[rows])) for rows in blocks(*self._vectors.shape))


def embed_baskets(known: "Embeddings", baskets: Sequence[Sequence[int]], run: Run) -> Float32:
    """Queries for what goes with baskets of rows: their α-embeddings at α = 0, in the Fisher metric."""
    distinct = [sorted(set(basket)) for basket in baskets]
    indptr, indices = np.cumsum([0, *map(len, distinct)]), np.concatenate(distinct)
    sums = _centred_sums(known, indptr, indices, np.ones(len(indices), np.float32), run)
    return sums @ known._usual.whitening.astype(np.float32)


def embed_contexts(
    known: "Embeddings", corpus: Corpus, words: Iterable[Word], reading: dict[str, Any], run: Run
) -> tuple[Vocabulary, Float32]:
    """Each word's observed α-embedding at α = 0, with the known vectors as the statistic."""
    vocabulary = known.vocabulary
    asked = list(dict.fromkeys(map(vocabulary.spelling_of, words)))
    settings = _count_settings(known, reading).to_dict()
    settings.update(min_count=CountSettings.min_count, max_vocab=None)
    every = [*vocabulary, *(word for word in asked if word not in vocabulary.rows)]
    counts = count_cooccurrences(
        corpus, vocabulary=every, threads=run.threads, progress=run.progress, **settings
    )

    wanted = np.array([counts.vocabulary.rows[word] for word in asked], np.intp)
    found = np.zeros((len(asked), known.dim), np.float32)
    for positions, rows in rows_of(counts, wanted, np.arange(len(known))):
        # A word beside itself would only repeat what was known of it.
        roots = np.sqrt(rows.data) * (rows.indices != np.repeat(wanted[positions], np.diff(rows.indptr)))
        found[positions] = _centred_sums(known, rows.indptr, rows.indices, roots, run)

    if missing := [asked[row] for row in np.flatnonzero(~found.any(axis=1))]:
        raise ValueError(
            f"the corpus never has {', '.join(map(repr, missing[:10]))} near a known word. "
            "A word must be one token, and no stop word"
        )
    seen = counts.vocabulary.counts
    return Vocabulary(asked, None if seen is None else seen[wanted], vocabulary.text), unit_rows(found, found)


def embed_documents(known: "Embeddings", corpus: Corpus, reading: dict[str, Any], run: Run) -> Float32:
    # The window plays no part here, so one that baskets can't have must not be refused.
    unordered = {"window": None, "weighting": "flat", "symmetric": True}
    corpus, settings = resolve(corpus, _count_settings(known, reading | unordered), run)
    found = bytearray()  # grows in place, where joining the batches would hold them twice
    with run.bar("embedding", None, " words"):
        batches = document_ids(corpus, known.vocabulary, settings, run)
        first = list(islice(batches, 2))
        terms = _Terms(known, first[0].ids if len(first) == 1 else slice(None), run)

        def embed(batch: Documents) -> Float32:
            starts = np.arange(len(batch.offsets), dtype=np.int64) << 32
            pairs = np.repeat(starts[:-1], np.diff(batch.offsets)) | batch.ids
            pairs, times = np.unique(pairs, return_counts=True)
            sums = terms.sums(np.searchsorted(pairs, starts), pairs & 0xFFFF_FFFF, np.sqrt(times))
            return unit_rows(sums, sums)

        for vectors in run.map(embed, _in_parts(chain(first, batches), known.dim)):
            found += vectors.data
    return np.frombuffer(found, np.float32).reshape(-1, known.dim)


def _in_parts(batches: Iterable[Documents], dim: int) -> Iterator[Documents]:
    """A batch is bounded in tokens, but the vectors of many short documents are far larger than those."""
    for ids, offsets in batches:
        for rows in blocks(len(offsets) - 1, dim, _PART_VALUES):
            bounds = offsets[rows.start : rows.stop + 1]
            yield Documents(ids[bounds[0] : bounds[-1]], bounds - bounds[0])


class _Terms:
    """The weighted unit vectors of the words in `used`. A small job so copies few of them."""

    def __init__(self, known: "Embeddings", used: NDArray[Any] | slice, run: Run) -> None:
        chosen = np.zeros(len(known), bool)
        chosen[used] = True
        units = known.vectors[chosen]
        self._table = table_of(unit_rows(units, units), known._usual.weights[chosen])
        self._places, self._run = np.cumsum(chosen, dtype=np.int32) - 1, run

    def sums(self, indptr: NDArray[Any], indices: NDArray[Any], roots: NDArray[Any]) -> Float32:
        """Σ root · term over each sparse row."""
        return sparse_product(indptr, self._places[indices], roots, self._table, self._run)


def _centred_sums(
    known: "Embeddings", indptr: NDArray[Any], indices: NDArray[Any], roots: Float32, run: Run
) -> Float32:
    sums, usual = _Terms(known, indices, run).sums(indptr, indices, roots), known._usual
    owners = np.repeat(np.arange(len(sums)), np.diff(indptr))
    sums -= np.outer(np.bincount(owners, roots * usual.weights[indices], len(sums)), usual.mean)
    return sums


def _count_settings(known: "Embeddings", reading: dict[str, Any]) -> CountSettings:
    """As the vectors' corpus was counted, but for how its files were read."""
    counted = {name: value for name, value in known.settings.get("count", {}).items() if name not in READING}
    if known.vocabulary.text is None:
        # Folding would turn "Apple" into "apple" for a vocabulary that tells them apart.
        spelled = "".join(map(str, known.words))
        counted["lowercase"] = spelled == spelled.lower()
    return CountSettings(**counted | reading)
