"""Concept categorisation: the purity of spherical k-means, with one cluster per category."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from .._arrays import Float32, Float64, unit_rows
from .._running import Run
from ..embeddings import Embeddings
from .matching import Matcher, Rows
from .sets import CategorySet
from .task import Mask, Outcomes, Task

_STARTS, _STEPS = 10, 100


class CategoryTask(Task):
    KIND, MEASURE, UNIT = CategorySet.KIND, "purity", "words"
    HAS_INTERVAL = False  # The chance is in the clustering, which resampling the words would not redo.

    def __init__(self, dataset: CategorySet, matcher: Matcher) -> None:
        self.words = [word for word, _ in dataset.members]
        rows = matcher.rows(self.words)
        self.rows = rows[rows >= 0]
        self.labels = np.unique([name.lower() for _, name in dataset.members], return_inverse=True)[1]
        super().__init__(dataset.name, matcher, rows >= 0, np.unique(self.rows))
        self.check(self.scored)

    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        """Each word's cluster."""
        # Sorted, so that the result doesn't depend on the order of the set's rows.
        order = np.argsort([word.lower() for word in np.array(self.words)[self.known]], kind="stable")
        points = unit_rows(vectors.vectors[place[self.rows[order]]])
        random = np.random.default_rng(self.settings.seed)
        k = len(np.unique(self.labels[self.known]))
        draws = random.random((_STARTS, k, 2 + int(np.log(k))))
        tries = run.map(partial(_spherical_k_means, points), draws)
        clusters = np.zeros(len(self.known), np.int64)
        clusters[np.flatnonzero(self.known)[order]] = max(tries, key=lambda found: found[0])[1]
        return clusters

    def item_keys(self) -> list[Hashable]:
        return [(word.lower(),) for word in self.words]

    def measure(self, outcomes: Outcomes, weights: Float64) -> Float64:
        """The share of words that belong to their cluster's largest category."""
        labels = self.labels.max() + 1
        cells, index = np.unique(outcomes * labels + self.labels, return_inverse=True)
        counts = np.array([np.bincount(index, row * self.known) for row in weights])
        starts = np.unique(cells // labels, return_index=True)[1]
        return np.asarray(np.maximum.reduceat(counts, starts, axis=1).sum(axis=1) / weights.sum(axis=1))

    def check(self, items: Mask) -> None:
        if len(np.unique(self.labels[items & self.known])) < 2:
            raise ValueError(f"purity needs covered words of two categories, and {self.name} has fewer here")


def _spherical_k_means(points: Float32, draws: Float64) -> tuple[float, Rows]:
    """The sum of the points' cosines to their centres, and their clusters."""
    from scipy.sparse import csc_array

    centres, n = _spread_centres(points, draws), len(points)
    clusters, ones, starts = np.full(n, -1), np.ones(n, np.float32), np.arange(n + 1)
    for _ in range(_STEPS):
        cosines = points @ centres.T
        previous, clusters = clusters, cosines.argmax(axis=1)
        if (previous == clusters).all():
            break
        sums = csc_array((ones, clusters, starts), shape=(len(centres), n)) @ points
        centres = np.where(sums.any(axis=1, keepdims=True), unit_rows(sums), centres)
    return float(cosines.max(axis=1).sum()), clusters


def _spread_centres(points: Float32, draws: Float64) -> Float32:
    """Greedy k-means++: of a few points drawn by their distance from the centres, the best is the next."""
    chosen, distances = [], np.full(len(points), 2.0)
    for uniform in draws:
        below = np.cumsum(np.maximum(distances, 1e-12))
        drawn = np.searchsorted(below / below[-1], uniform, side="right")
        options = np.minimum(distances, 1 - points[drawn] @ points.T)
        best = options.sum(axis=1).argmin()
        chosen.append(drawn[best])
        distances = options[best]
    return points[chosen]
