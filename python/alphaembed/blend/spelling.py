"""What words that are spelled alike have in common.

Only words of letters take part. Anything with a digit, `_` or punctuation is an id, a number or a code.
"""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64, blocks, unit_rows
from .._linear import mean_row, sparse_product, table_of
from .._running import Run
from ..vocabulary import Vocabulary, Word

LENGTHS = (4, 5, 6)
"""Of the n-grams of `<word>`."""
MAX_LETTERS = 40
PRIOR = 3
"""An n-gram's mean vector is shrunk as if this many more words had it, with no meaning."""
STRENGTH = 1.15
AGREEMENT = (1.5, 3.0)
"""An n-gram counts from nothing to fully as a word's cosine with its other words rises over this range, in
standard deviations of the cosine of unrelated words."""

Ints = NDArray[np.int64]
Groups = tuple[Ints, NDArray[np.int32], Float32]
"""The members of each group and their weights, in CSR form."""


def add_spelling(words: Sequence[Word], vectors: Float32, run: Run) -> None:
    """Moves each of the unit `vectors` toward the other words that share an n-gram and agree in meaning.

    The n-grams outnumber the words, so their sums are never held whole: the agreements are found for a range
    of n-grams at a time, and the pull for a range of columns.
    """
    vectors -= (mean := mean_row(vectors))
    n, dim = vectors.shape
    used, lengths = np.zeros(n), []
    for grams, rows in _shared_ngrams(words):
        members = _grouped(grams, rows, np.ones(len(rows)), grams[-1] + 1)
        agreement = _agreement(members, grams, vectors, run)
        weights = agreement / (np.bincount(grams)[grams] - 1 + PRIOR)
        used += np.bincount(rows, agreement, n)
        selves = np.bincount(rows, weights, n).astype(np.float32)
        lengths.append((members, _grouped(rows, grams, weights, n), selves))

    most_grams = max((len(members[0]) for members, _, _ in lengths), default=0)
    for columns in blocks(dim, n + most_grams, vectors.size // 3):
        part = vectors[:, columns]
        table, pull = table_of(part), np.zeros(part.shape, np.float32)
        for members, shares, selves in lengths:
            added = sparse_product(*shares, table_of(sparse_product(*members, table, run)), run)
            added -= selves[:, None] * part
            pull += added
            del added
        pull *= (STRENGTH / (used + 1)).astype(np.float32)[:, None]
        part += pull
    vectors += mean


def _agreement(members: Groups, grams: Ints, centred: Float32, run: Run) -> Float64:
    """From 0 to 1 for each word of each n-gram, by its cosine with the sum of the n-gram's other words."""
    indptr, rows, ones = members
    table, dim = table_of(centred), centred.shape[1]
    dots, squares = np.empty(len(rows), np.float32), np.empty(len(indptr) - 1, np.float32)
    for some in blocks(len(squares), dim, centred.size // 8):
        pairs = slice(indptr[some.start], indptr[some.stop])
        bounds = indptr[some.start : some.stop + 1] - pairs.start
        sums = sparse_product(bounds, rows[pairs], ones[pairs], table, run)
        squares[some] = np.einsum("ij,ij->i", sums, sums)
        for block in blocks(pairs.stop - pairs.start, dim, 1 << 16):
            own_sums = sums[grams[pairs][block] - some.start]
            dots[pairs][block] = np.einsum("ij,ij->i", centred[rows[pairs][block]], own_sums)
    del table

    # The word's own vector is taken out of every product.
    own = np.einsum("ij,ij->i", centred, centred)[rows]
    cosines = (dots - own) / np.sqrt(np.maximum((squares[grams] - 2 * dots + own) * own, 1e-6))
    low, high = np.multiply(AGREEMENT, _chance_cosine(centred))
    return np.asarray(np.clip((cosines - low) / (high - low), 0, 1))


def from_spelling(
    asked_for: list[Word], vocabulary: Vocabulary, vectors: Float32, run: Run
) -> tuple[Vocabulary, Float32]:
    """Unit vectors for words, from the known words that share their n-grams."""
    if vocabulary.text is None:
        raise ValueError(
            "spelling applies only to text that alphaembed tokenised, not to items or given tokens"
        )
    words, unseen = vocabulary.words, list(dict.fromkeys(map(vocabulary.spelling_of, asked_for)))
    found = np.zeros((len(unseen), vectors.shape[1]), np.float32)
    for grams, rows in _shared_ngrams([*words, *unseen]):
        asked = rows >= len(words)
        known = ~asked & np.isin(grams, grams[asked])
        if known.any():
            asked &= np.isin(grams, grams[known])
            distinct, members, sizes = np.unique(grams[known], return_inverse=True, return_counts=True)
            weights, values = 1 / (sizes[members] + PRIOR), vectors[rows[known]]
            means = _sum_by(members, np.arange(len(members)), weights, values, len(distinct), run)
            wanted = np.searchsorted(distinct, grams[asked])
            found += _sum_by(rows[asked] - len(words), wanted, np.ones(len(wanted)), means, len(unseen), run)
    for row in np.flatnonzero(~found.any(axis=1)):
        raise KeyError(
            f"{unseen[row]!r} has more than letters, or is spelled like no known word; try embed_contexts"
        )
    return Vocabulary(unseen, None, vocabulary.text), unit_rows(found)


def _sum_by(groups: Ints, rows: Ints, weights: Float64, values: Float32, count: int, run: Run) -> Float32:
    """For each of `count` groups, the weighted sum of its rows of `values`."""
    return sparse_product(*_grouped(groups, rows, weights, count), table_of(values), run)


def _grouped(groups: Ints, members: Ints, weights: Float64, count: int) -> Groups:
    order = np.argsort(groups, kind="stable")
    indptr = np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])
    return indptr, members.astype(np.int32)[order], weights.astype(np.float32)[order]


def _chance_cosine(centred: Float32) -> float:
    """The root mean square of the cosines of pairs of words, from an even sample of them."""
    sample = unit_rows(centred[:: len(centred) // 1000 + 1])
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    return max(float(np.sqrt(np.mean(cosines**2))) if len(cosines) else 1.0, 1e-3)


def _shared_ngrams(words: Sequence[Word]) -> Iterator[tuple[Ints, Ints]]:
    """For each length, the sorted pairs (n-gram, row of a word) of the n-grams that words share."""
    letters = {c for c in set("".join(map(str, words))) if unicodedata.category(c)[0] in "LM"}
    marked = [
        f"<{word}>" if isinstance(word, str) and len(word) <= MAX_LETTERS and letters.issuperset(word) else ""
        for word in words
    ]
    points = np.frombuffer("".join(marked).encode("utf-32-le"), "<u4")
    owners = np.repeat(np.arange(len(words)), list(map(len, marked)))
    hashes = points.astype(np.uint64)
    del marked
    for length in range(2, max(LENGTHS) + 1):
        # 64 bits make a collision among a hundred million n-grams unlikely, and a harmless one at that.
        hashes = hashes[:-1] * np.uint64(0x9E37_79B9_7F4A_7C15) + points[length - 1 :]
        if length in LENGTHS:
            inside = owners[: len(hashes)] == owners[length - 1 :]
            grams, rows = _shared(hashes[inside], owners[: len(hashes)][inside])
            if len(grams):
                yield grams, rows


def _shared(hashes: NDArray[np.uint64], owners: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs (number of a hash, owner), sorted, of the hashes that have several owners."""
    n = int(owners.max(initial=0)) + 1
    pairs = np.sort(np.unique(hashes, return_inverse=True)[1] * n + owners)
    grams, rows = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n)
    shared = np.bincount(grams) > 1
    return (np.cumsum(shared) - 1)[grams[shared[grams]]], rows[shared[grams]]
