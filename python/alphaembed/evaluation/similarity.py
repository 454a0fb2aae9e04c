"""Word similarity: Spearman's ρ between cosines and people's ratings."""

import re
from collections.abc import Hashable

import numpy as np

from .._arrays import Float64, blocks
from .._running import Run
from ..embeddings import Embeddings
from .matching import Matcher, Rows
from .sets import SimilaritySet
from .task import Mask, Outcomes, Score, Task

_TAGGED = re.compile(r".+-[nvjar]", re.IGNORECASE)


class SimilarityTask(Task):
    KIND, MEASURE, UNIT = SimilaritySet.KIND, "Spearman ρ", "pairs"

    def __init__(self, dataset: SimilaritySet, matcher: Matcher) -> None:
        self.words = [word for pair in dataset.pairs for word in pair[:2]]
        self.ratings = np.array([pair[2] for pair in dataset.pairs])
        rows = matcher.rows(self.words)
        # MEN's lemma form ends every word in its part of speech, as in "sun-n".
        untag = all(map(_TAGGED.fullmatch, self.words)) and 2 * (rows >= 0).sum() < len(rows)
        if untag:
            self.words = [word[:-2] for word in self.words]
            rows = matcher.rows(self.words)
        known = np.minimum(rows[::2], rows[1::2]) >= 0
        self.pairs = rows.reshape(-1, 2)[known]
        super().__init__(dataset.name, matcher, known, np.unique(self.pairs))
        self.rule += ", without their part-of-speech tags" if untag else ""
        self.check(self.scored)

    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        cosines = np.empty(len(self.pairs))
        for block in blocks(len(cosines), vectors.dim, 1 << 15):
            a, b = vectors.vectors[place[self.pairs[block].T]].astype(np.float64)
            # In this form equal vectors give exactly 1, so they tie and aren't ranked by rounding noise.
            lengths = np.sqrt(np.einsum("ij,ij->i", a, a) * np.einsum("ij,ij->i", b, b))
            cosines[block] = np.einsum("ij,ij->i", a, b) / np.where(lengths > 0, lengths, 1)
        outcomes = np.zeros(len(self.known))
        outcomes[self.known] = cosines
        return outcomes

    def item_keys(self) -> list[Hashable]:
        words = [word.lower() for word in self.words]
        return [(min(pair), max(pair)) for pair in zip(words[::2], words[1::2], strict=True)]

    def measure(self, outcomes: Outcomes, weights: Float64) -> Float64:
        """Spearman's ρ, as if each pair stood as many times as its weight. Without any ranking it is 0."""
        x, y = (_centred_ranks(values, weights) for values in (outcomes, self.ratings))
        xy, xx, yy = (np.einsum("ij,ij,ij->i", weights, a, b) for a, b in ((x, y), (x, x), (y, y)))
        return np.asarray(xy / np.where(xx * yy > 0, np.sqrt(xx * yy), 1))

    def check(self, items: Mask) -> None:
        if len(np.unique(self.ratings[items & self.known])) < 2:
            raise ValueError(
                f"{self.name} has {(items & self.known).sum()} covered pairs here, "
                "and a correlation needs at least two with different ratings"
            )

    def report(self, outcomes: Outcomes) -> Score:
        if not np.ptp(outcomes[self.scored]):
            raise ValueError(f"every covered pair of {self.name} has the same cosine, so ρ has no value")
        return super().report(outcomes)


def _centred_ranks(values: Float64, weights: Float64) -> Float64:
    """Each value's rank less the mean rank, for each row of weights. Ties share their mean rank."""
    order = np.argsort(values)
    first = np.r_[True, np.diff(values[order]) != 0]
    tied = np.add.reduceat(weights[:, order], np.flatnonzero(first), axis=1)
    below = np.cumsum(tied, axis=1)
    group = np.empty(len(values), np.intp)
    group[order] = np.cumsum(first) - 1
    return np.asarray((below - (tied + below[:, -1:]) / 2)[:, group])
