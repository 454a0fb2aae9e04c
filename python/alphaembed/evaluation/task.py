"""What every evaluation has in common: a set, matched to a vocabulary, that scores vectors item by item.

A score is a function of the items' outcomes and of a weight on each item. Weights of 0 and 1 make a split
and random counts make a bootstrap, so neither needs the vectors again.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float64, blocks
from .._running import Run
from ..embeddings import Embeddings
from .matching import Matcher, Rows

Mask = NDArray[np.bool_]
Outcomes = NDArray[Any]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Score:
    """`score` is the `measure` on the `covered` of a set's `total` items.

    `interval` is a 95% bootstrap interval, `rule` says how words were matched, and `sections` holds the
    scores of an analogy set's parts.
    """

    name: str
    measure: str
    score: float
    covered: int
    total: int
    unit: str
    rule: str
    interval: Interval | None = None
    sections: dict[str, "Score"] = field(default_factory=dict, repr=False)

    @property
    def coverage(self) -> float:
        return self.covered / self.total

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __float__(self) -> float:
        return self.score

    def __str__(self) -> str:
        interval = " [{:.3f}, {:.3f}]".format(*self.interval) if self.interval else ""
        coverage = f"{self.covered:,} of {self.total:,} {self.unit}"
        return f"{self.name}: {self.measure} {self.score:.3f}{interval}, covering {coverage}"


class Task(ABC):
    """`known` marks the items that the vocabulary covers, and `needed` holds the rows whose vectors count."""

    KIND: ClassVar[str]
    MEASURE: ClassVar[str]
    UNIT: ClassVar[str]
    HAS_INTERVAL: ClassVar[bool] = True
    """Whether resampling the items shows how uncertain the score is."""

    def __init__(self, name: str, matcher: Matcher, known: Mask, needed: Rows) -> None:
        self.name, self.matcher, self.settings = name, matcher, matcher.settings
        self.known, self.needed = known, needed
        self.scored = known if self.settings.unknown == "skip" else np.ones_like(known)
        self.rule = matcher.rule
        if not known.any():
            raise ValueError(
                f"the vocabulary covers none of the {len(known):,} {self.UNIT} of {name} ({self.rule})"
            )

    @abstractmethod
    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        """One value per item. `place[row]` is where `vectors` has the vocabulary's `row`."""

    @abstractmethod
    def item_keys(self) -> list[Hashable]:
        """One per item. Items with one key would give each other away, so a split keeps them together."""

    @cached_property
    def draws(self) -> Rows:
        """What the bootstrap draws: items with one key aren't independent, so they are drawn together."""
        numbers: dict[Hashable, int] = {}
        return np.array([numbers.setdefault(key, len(numbers)) for key in self.item_keys()], np.int64)

    def measure(self, outcomes: Outcomes, weights: Float64) -> Float64:
        """The score under each row of `weights`."""
        return np.asarray(np.einsum("ij,j->i", weights, outcomes.astype(np.float64)) / weights.sum(axis=1))

    def check(self, items: Mask) -> None:
        """Raises if these items can't give a score."""
        if not (items & self.known).any():
            raise ValueError(f"too few {self.UNIT} of {self.name} are covered to give a score")

    def value(self, outcomes: Outcomes, items: Mask | None = None) -> float:
        return float(self.measure(outcomes, self._within(items)[None].astype(np.float64))[0])

    def resampled(self, outcomes: Outcomes, items: Mask | None = None) -> Float64:
        """The score on each bootstrap resample. All vectors get the same ones, so differences are paired."""
        within = self._within(items)
        units, index = np.unique(self.draws[within], return_inverse=True)
        random = np.random.default_rng([self.settings.seed, len(index)])
        scores = np.empty(self.settings.resamples if self.HAS_INTERVAL else 0)
        for block in blocks(len(scores), len(self.known), 1 << 16):
            weights = np.zeros((block.stop - block.start, len(self.known)))
            for row in weights:
                row[within] = np.bincount(random.integers(len(units), size=len(units)), minlength=len(units))[
                    index
                ]
            scores[block] = self.measure(outcomes, weights)
        return scores

    def score(self, outcomes: Outcomes, items: Mask | None = None, resampled: Float64 | None = None) -> Score:
        """The score on `items`, or on all. With `resampled`, it has an interval."""
        items = np.ones_like(self.known) if items is None else items
        value, covered = self.value(outcomes, items), int((items & self.known).sum())
        spread = None if resampled is None else interval(resampled)
        return Score(self.name, self.MEASURE, value, covered, int(items.sum()), self.UNIT, self.rule, spread)

    def report(self, outcomes: Outcomes) -> Score:
        """The score with its interval and its sections."""
        score = self.score(outcomes, resampled=self.resampled(outcomes))
        return dataclasses.replace(score, sections=self.sections(outcomes))

    def sections(self, outcomes: Outcomes) -> dict[str, Score]:
        return {}

    def outcomes_of(self, vectors: Embeddings, run: Run) -> Outcomes:
        """The outcomes of vectors that have the whole vocabulary."""
        return self.outcomes(vectors, np.arange(len(vectors)), run)

    def _within(self, items: Mask | None) -> Mask:
        return self.scored if items is None else self.scored & items


def interval(resampled: Float64) -> Interval | None:
    if not len(resampled):
        return None
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)
