"""Vectors from the words that are spelled alike. Only words of letters take part."""

import numpy as np

from .. import _core
from .._arrays import Float32, unit_rows
from .._running import Run
from ..vocabulary import Vocabulary, Word

_SAMPLE = 1000


def add_spelling(words: list[Word], centred: Float32, run: Run) -> Float32:
    """The `centred` vectors, each moved toward the other words that share an n-gram and agree in meaning."""
    moved = np.empty_like(centred)
    _core.blend.add_spelling(run.runner, words, centred, _chance_cosine(centred), moved)
    return moved


def from_spelling(
    asked_for: list[Word], vocabulary: Vocabulary, vectors: Float32, run: Run
) -> tuple[Vocabulary, Float32]:
    """Unit vectors for words, from the known words that share their n-grams."""
    if vocabulary.text is None:
        raise ValueError(
            "spelling applies only to text that alphaembed tokenised, not to items or given tokens"
        )
    unseen = list(dict.fromkeys(map(vocabulary.spelling_of, asked_for)))
    found = np.empty((len(unseen), vectors.shape[1]), np.float32)
    _core.blend.from_spelling(run.runner, vocabulary.words + unseen, vectors, found)
    for row in np.flatnonzero(~found.any(axis=1)):
        raise KeyError(
            f"{unseen[row]!r} has more than letters, or is spelled like no known word; try embed_contexts"
        )
    return Vocabulary(unseen, None, vocabulary.text), unit_rows(found, found)


def _chance_cosine(centred: Float32) -> float:
    """The root mean square of the cosines of pairs of words, from an even sample of them."""
    sample = unit_rows(centred[:: len(centred) // _SAMPLE + 1])
    cosines = sample @ sample.T
    np.fill_diagonal(cosines, 0)
    pairs = len(sample) * (len(sample) - 1)
    return max(float(np.sqrt(np.square(cosines).sum() / pairs)) if pairs else 1.0, 1e-3)
