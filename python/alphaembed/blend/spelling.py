"""What words that are spelled alike have in common.

Only words of letters take part. Anything with a digit, `_` or punctuation is an id, a number or a code.
"""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, blocks, unit_rows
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


def add_spelling(words: Sequence[Word], vectors: Float32, run: Run) -> None:
    """Moves each of the unit `vectors` toward the other words that share an n-gram and agree in meaning."""
    vectors -= (mean := mean_row(vectors))
    squares = np.einsum("ij,ij->i", vectors, vectors)
    low, high = np.multiply(AGREEMENT, _chance_cosine(vectors))
    pull, used = np.zeros_like(vectors), np.zeros(len(words))

    for grams, rows in _shared_ngrams(words):
        sums = _sum_by(grams, rows, np.ones(len(rows)), vectors, grams[-1] + 1, run)
        # Each word is compared with the sum of the others: its own vector is taken out of every product.
        own, dots = squares[rows], np.empty(len(rows), np.float32)
        for pairs in blocks(len(rows), vectors.shape[1], 1 << 16):
            dots[pairs] = np.einsum("ij,ij->i", vectors[rows[pairs]], sums[grams[pairs]])
        others = np.einsum("ij,ij->i", sums, sums)[grams] - 2 * dots + own
        agreement = np.clip(
            ((dots - own) / np.sqrt(np.maximum(others * own, 1e-6)) - low) / (high - low), 0, 1
        )
        weights = agreement / (np.bincount(grams)[grams] - 1 + PRIOR)

        used += np.bincount(rows, agreement, len(words))
        added, selves = (
            _sum_by(rows, grams, weights, sums, len(words), run),
            np.bincount(rows, weights, len(words)),
        )
        for block in blocks(*pull.shape):
            pull[block] += added[block] - selves[block, None].astype(np.float32) * vectors[block]
        del sums, added

    pull *= (STRENGTH / (used + 1)).astype(np.float32)[:, None]
    vectors += pull
    vectors += mean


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


def _sum_by(
    groups: Ints, rows: Ints, weights: NDArray[np.float64], values: Float32, count: int, run: Run
) -> Float32:
    """For each of `count` groups, the weighted sum of its rows of `values`."""
    order = np.argsort(groups, kind="stable")
    indptr = np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])
    return sparse_product(indptr, rows[order], weights[order], table_of(values), run)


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
    points = np.frombuffer("".join(marked).encode("utf-32-le"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words)), list(map(len, marked)))
    hashes = points
    for length in range(2, max(LENGTHS) + 1):
        # 64 bits make a collision among a hundred million n-grams unlikely, and a harmless one at that.
        hashes = hashes[:-1] * np.uint64(0x9E37_79B9_7F4A_7C15) + points[length - 1 :]
        if length not in LENGTHS:
            continue
        inside = owners[: len(hashes)] == owners[length - 1 :]
        _, grams = np.unique(hashes[inside], return_inverse=True)
        pairs = np.sort(grams * len(words) + owners[: len(hashes)][inside])
        grams, rows = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(words))
        shared = np.bincount(grams) > 1
        if shared.any():
            yield (np.cumsum(shared) - 1)[grams[shared[grams]]], rows[shared[grams]]
