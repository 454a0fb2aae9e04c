"""Comparing several sets of vectors fairly: on the words that they share, with a paired bootstrap."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from .._arrays import Float64
from .._running import Run
from ..embeddings import Embeddings
from .matching import EvaluationSettings, Matcher
from .reading import Source, read_evaluation_set
from .scoring import embeddings, make_task
from .task import Interval, Score, interval


@dataclass(frozen=True)
class Difference:
    """One score less another, with its 95% interval and two-sided p-value from a paired bootstrap."""

    value: float
    interval: Interval | None
    p_value: float | None

    @classmethod
    def of(cls, value: float, resampled: Float64) -> "Difference":
        tail = min(np.sum(resampled <= 0), np.sum(resampled >= 0))
        p_value = min(1.0, 2 * float(tail + 1) / (len(resampled) + 1)) if len(resampled) else None
        return cls(value, interval(resampled), p_value)

    def __str__(self) -> str:
        if self.interval is None or self.p_value is None:
            return f"{self.value:+.3f}"
        return "{:+.3f} [{:+.3f}, {:+.3f}], p = {:.3f}".format(self.value, *self.interval, self.p_value)


@dataclass(frozen=True)
class Comparison:
    """Each model's score, and how each after the first differs from the first."""

    scores: dict[str, Score]
    differences: dict[str, Difference]
    shared_words: int

    def __str__(self) -> str:
        width = max(map(len, self.scores))
        return "\n".join(
            f"{name:<{width}}  {score}" + (f"; {self.differences[name]}" if name in self.differences else "")
            for name, score in self.scores.items()
        )


def compare_embeddings(
    models: Mapping[str, Embeddings],
    dataset: Source,
    *,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Comparison:
    """Scores named `models` on the words that all of them have, so on the same items and candidates.

    `settings` are `evaluate`'s.
    """
    run, checked = Run(threads, progress), EvaluationSettings(**settings)
    if not isinstance(models, Mapping) or len(models) < 2:
        raise ValueError("models must be a dict of two or more names and their Embeddings")
    dataset = read_evaluation_set(dataset)
    matchers = [Matcher(embeddings(vectors).vocabulary, checked) for vectors in models.values()]
    shared = set(matchers[0].keys).intersection(*(matcher.keys for matcher in matchers[1:]))
    if not shared:
        raise ValueError(f"the models have no word in common ({matchers[0].rule})")
    scores, resampled, known = {}, {}, []
    for (name, vectors), matcher in zip(models.items(), matchers, strict=True):
        words = list(compress(vectors.words, map(shared.__contains__, matcher.keys)))
        if len(words) < len(vectors):
            vectors = vectors.subset(words)
            matcher = Matcher(vectors.vocabulary, checked)
        task = make_task(dataset, matcher)
        known.append(task.known)
        if not np.array_equal(task.known, known[0]):
            raise ValueError(f"the models cover different {task.UNIT}, as they split text in different ways")
        outcomes = task.outcomes_of(vectors, run)
        scores[name], resampled[name] = task.report(outcomes), task.resampled(outcomes)
    first, *others = models
    differences = {
        name: Difference.of(scores[name].score - scores[first].score, resampled[name] - resampled[first])
        for name in others
    }
    return Comparison(scores, differences, len(shared))
