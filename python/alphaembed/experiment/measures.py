"""What the experiment measures on a trained model, as plain data."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._running import Run
from ..evaluation.baselines import BASELINES, baseline
from ..evaluation.comparison import Difference
from ..evaluation.selection import mean_on, scores_on, split_items
from ..evaluation.sweeping import Sweep, run_sweep
from ..evaluation.task import Outcomes, Task, interval
from ..evaluation.variants import choose_variants
from ..model import GloveModel

STANDARD = "U+V"
"""The baseline that differences are measured from."""

Methods = dict[str, list[Outcomes]]
"""For each way of making vectors, the outcomes of each task."""


def tracked_scores(model: GloveModel, tasks: list[Task], run: Run) -> dict[str, Any]:
    """The few vectors that are followed over the epochs."""
    return _untuned(model, tasks, ("U", STANDARD), "E-ud-U+V-F", run)


def untuned_scores(model: GloveModel, tasks: list[Task], run: Run) -> dict[str, Any]:
    """Every baseline and every limit embedding."""
    return {"untuned": _untuned(model, tasks, BASELINES, "all", run)}


def swept_scores(
    model: GloveModel, tasks: list[Task], alphas: Sequence[float], tuning_share: float, run: Run
) -> dict[str, Any]:
    """Every variant at each of the finite `alphas`, and the held-out score of the α that each one picks."""
    swept = run_sweep(model, tasks, [-math.inf, *alphas], choose_variants("all", {}), run)
    untuned = _baselines(model, tasks, run, BASELINES) | _limits(swept)
    tuning, split = split_items(tasks, tuning_share)
    held_out = [~items for items in tuning]

    methods, picked = dict(untuned), {}
    for name in swept.variants:
        best = 1 + int(
            np.argmax([mean_on(tasks, swept._outcomes[name, 1 + n], tuning) for n in range(len(alphas))])
        )
        methods[name], picked[name] = swept._outcomes[name, best], swept.alphas[best]
    tested = {name: scores_on(tasks, outcomes, held_out) for name, outcomes in methods.items()}
    _, standard, standard_resampled = tested[STANDARD]
    return {
        "sweep": swept.to_dict(),
        "untuned": {name: _scores(tasks, outcomes) for name, outcomes in untuned.items()},
        "split": split,
        "held_out": {
            name: {
                "alpha": picked.get(name),
                "tuning_score": mean_on(tasks, methods[name], tuning),
                "scores": {task: score.to_dict() for task, score in scores.items()},
                "mean": mean,
                "interval": interval(resampled),
                "difference": vars(Difference.of(mean - standard, resampled - standard_resampled)),
            }
            for name, (scores, mean, resampled) in tested.items()
        },
    }


def scores_at(model: GloveModel, tasks: list[Task], alphas: dict[str, float], run: Run) -> dict[str, Any]:
    """Each variant at its own α."""
    found: dict[str, Any] = {}
    for alpha in set(alphas.values()):
        variants = choose_variants([name for name in alphas if alphas[name] == alpha], {})
        swept = run_sweep(model, tasks, [alpha], variants, run)
        found |= {name: _scores(tasks, swept._outcomes[name, 0]) for name in variants}
    return {name: found[name] for name in alphas}


def _untuned(
    model: GloveModel, tasks: list[Task], baselines: Sequence[str], variants: str, run: Run
) -> dict[str, Any]:
    limits = run_sweep(model, tasks, [-math.inf], choose_variants(variants, {}), run)
    methods = _baselines(model, tasks, run, baselines) | _limits(limits)
    return {name: _scores(tasks, outcomes) for name, outcomes in methods.items()}


def _baselines(model: GloveModel, tasks: list[Task], run: Run, names: Sequence[str]) -> Methods:
    every = ((name, baseline(model, name, threads=run.threads)) for name in names)
    return {name: [task.outcomes_of(vectors, run) for task in tasks] for name, vectors in every}


def _limits(swept: Sweep) -> Methods:
    """From a sweep whose first α is −∞."""
    return {f"L{name}": swept._outcomes[name, 0] for name in swept.variants}


def _scores(tasks: list[Task], outcomes: list[Outcomes]) -> dict[str, Any]:
    return {
        task.name: dataclasses.replace(task.score(found), sections=task.sections(found)).to_dict()
        for task, found in zip(tasks, outcomes, strict=True)
    }
