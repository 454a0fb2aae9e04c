"""Choosing α on one part of the data, and reporting on the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Float64
from .._running import Run
from .._settings import number
from ..alpha.settings import plain_alpha
from ..model import GloveModel
from ..vocabulary import Word
from .sweeping import ALPHAS, FunctionTask, Sweep, Tasks, check_alphas, make_tasks, prepare, run_sweep
from .task import Interval, Mask, Outcomes, Score, Task, interval

TUNING_SHARE = 1 / 3


@dataclass(frozen=True)
class Selection:
    """The chosen α and variant. `model.embed(alpha, **settings)` gives their vectors.

    `test_score` is the mean of `test`, the scores on data that had no part in the choice. `tuning_score` is
    the mean that won, which is biased upwards. `split` says which data is which.
    """

    alpha: float
    variant: str
    settings: dict[str, Any]
    tuning_score: float
    test_score: float
    test_interval: Interval | None
    test: dict[str, Score]
    split: str
    sweep: Sweep

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "sweep"}
        test = {name: score.to_dict() for name, score in self.test.items()}
        return fields | {"alpha": plain_alpha(self.alpha), "test": test}

    def __str__(self) -> str:
        spread = " [{:.3f}, {:.3f}]".format(*self.test_interval) if self.test_interval else ""
        return "\n".join(
            [
                f"{self.variant} at α = {self.alpha:g}: test score {self.test_score:.3f}{spread}",
                *(f"  {score}" for score in self.test.values()),
                f"{self.split} The tuning score was {self.tuning_score:.3f}.",
            ]
        )


def select_alpha(
    model: GloveModel,
    tasks: Tasks,
    alphas: Iterable[float] = ALPHAS,
    *,
    test: Tasks | None = None,
    tuning_share: float = TUNING_SHARE,
    variants: str | Iterable[str] | None = None,
    words: Iterable[Word] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Selection:
    """Picks the α, and the variant, with the best mean score on a random `tuning_share` of each set's items,
    and scores that choice on the rest.

    With `test`, it picks on `tasks`, less any items that `test` has too, and scores on `test`. The other
    arguments are `sweep`'s.
    """
    run, grid = Run(threads, progress), check_alphas("alphas", alphas)
    chosen, matcher = prepare(model, variants, settings)
    words = words if words is None or isinstance(words, str) else list(words)
    tuned = make_tasks(tasks, matcher, words)
    if test is None:
        tested = tuned
        tuning, split = split_items(tuned, tuning_share)
        held_out = [~items for items in tuning]
    else:
        tested = make_tasks(test, matcher, words)
        tuning, split = _apart_from(tuned, tested)
        held_out = [np.ones_like(task.known) for task in tested]
    swept = run_sweep(model, tuned, grid, chosen, run)
    variant, index = max(swept._outcomes, key=lambda point: mean_on(tuned, swept._outcomes[point], tuning))
    outcomes = swept._outcomes[variant, index]
    tuning_score = mean_on(tuned, outcomes, tuning)
    if test is not None:
        outcomes = run_sweep(model, tested, [grid[index]], {variant: chosen[variant]}, run)._outcomes[
            variant, 0
        ]
    scores, mean, resampled = scores_on(tested, outcomes, held_out)
    embedding = chosen[variant].to_dict()
    return Selection(
        grid[index], variant, embedding, tuning_score, mean, interval(resampled), scores, split, swept
    )


def split_items(tasks: list[Task], share: float) -> tuple[list[Mask], str]:
    """Each task's tuning items, and a sentence that says so. An item that two sets have falls on one side."""
    share, seed = number(0, 1, above=True)("tuning_share", share), tasks[0].settings.seed
    if any(isinstance(task, FunctionTask) for task in tasks):
        raise ValueError("a scoring function has no items to split: give test=, a task on other data")
    keys = [task.item_keys() for task in tasks]
    distinct = sorted({key for own in keys for key in own}, key=repr)
    order = np.random.default_rng(seed).permutation(len(distinct))
    picked = {distinct[index] for index in order[: round(share * len(distinct))]}
    tuning = [np.array([key in picked for key in own]) for own in keys]
    for task, items in zip(tasks, tuning, strict=True):
        try:
            task.check(items)
            task.check(~items)
        except ValueError as error:
            raise ValueError(f"can't split the items for tuning and testing: {error}") from error
    used = sum(int((items & task.known).sum()) for task, items in zip(tasks, tuning, strict=True))
    rest = sum(int(task.known.sum()) for task in tasks) - used
    return tuning, (
        f"α was chosen on a random {share:.0%} of the items ({used:,} covered, seed {seed}), "
        f"and tested on the other {rest:,}."
    )


def mean_on(tasks: list[Task], outcomes: list[Outcomes], items: list[Mask]) -> float:
    """The mean of the tasks' scores, each on its `items`."""
    every = zip(tasks, outcomes, items, strict=True)
    return float(np.mean([task.value(found, chosen) for task, found, chosen in every]))


def scores_on(
    tasks: list[Task], outcomes: list[Outcomes], items: list[Mask]
) -> tuple[dict[str, Score], float, Float64]:
    """Each task's score on its `items`, the mean of the scores, and that mean on each bootstrap resample."""
    scores, resamples = {}, []
    for task, found, chosen in zip(tasks, outcomes, items, strict=True):
        resampled = task.resampled(found, chosen)
        scores[task.name] = task.score(found, chosen, resampled)
        resamples.append(resampled)
    mean = float(np.mean([score.score for score in scores.values()]))
    return scores, mean, np.mean(resamples, axis=0) if all(map(len, resamples)) else np.empty(0)


def _apart_from(tuned: list[Task], tested: list[Task]) -> tuple[list[Mask], str]:
    """The items of `tuned` that `tested` lacks."""
    taken = {key for task in tested for key in task.item_keys()}
    tuning = [np.array([key not in taken for key in task.item_keys()]) for task in tuned]
    for task, items in zip(tuned, tuning, strict=True):
        if not items.any():
            raise ValueError(f"all of {task.name} is in the test too, so none of it is left to choose α on")
        task.check(items)
    shared = sum(int((~items).sum()) for items in tuning)
    without = f", without the {shared:,} items that the test has too" if shared else ""
    first, second = (", ".join(task.name for task in tasks) for tasks in (tuned, tested))
    return tuning, f"α was chosen on {first}{without}, and tested on {second}."
