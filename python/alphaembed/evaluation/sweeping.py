"""Scores over a grid of α and over the variants."""

import math
import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import Float64
from .._running import Run
from .._settings import is_real
from ..alpha.settings import EmbedSettings, check_alpha, plain_alpha
from ..embeddings import Embeddings
from ..model import GloveModel
from ..vocabulary import Word, plain_words
from .matching import EvaluationSettings, Matcher, Rows
from .reading import Source, read_evaluation_set
from .scoring import make_task
from .sets import EvaluationSet
from .task import Outcomes, Task
from .variants import choose_variants, embed_variants

Scorer = Callable[[Embeddings], Any]
Tasks = Source | Scorer | Iterable[Source | Scorer] | Mapping[str, Source | Scorer]

ALPHAS: tuple[float, ...] = (
    -math.inf,
    *(step / 2 for step in range(-60, -20)),
    *(step / 4 for step in range(-40, -20)),
    *(step / 10 for step in range(-50, 51)),
    *(step / 4 for step in range(21, 41)),
)
"""The limit embedding, and 181 values from −30 to 10, closest together where scores change fastest."""
MAX_ALPHAS = 10_000


class FunctionTask(Task):
    """The user's own scoring function, as a task of one item."""

    KIND, MEASURE, UNIT = "function", "score", "calls"
    HAS_INTERVAL = False

    def __init__(self, name: str, function: Scorer, matcher: Matcher, words: list[Word] | None) -> None:
        self.function, self.words = function, words
        rows = range(len(matcher.vocabulary)) if words is None else map(matcher.vocabulary.index, words)
        super().__init__(name, matcher, np.ones(1, bool), np.fromiter(rows, np.int64))

    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        value: Any = self.function(vectors if self.words is None else vectors.subset(self.words))
        value = getattr(value, "score", value)
        if not is_real(value) or not math.isfinite(value):
            alpha = vectors.settings["embed"]["alpha"]
            raise ValueError(
                f"{self.name} must return a finite number, but gave {value!r:.60} at α = {alpha}"
            )
        return np.array([float(value)])

    def item_keys(self) -> list[Hashable]:
        return [self.function]


@dataclass(frozen=True, repr=False)
class Sweep:
    """`scores[variant, α, task]`, on all of each task's items.

    The best of these scores is a tuned one, and so too high. `select_alpha` gives one that can be reported.
    """

    alphas: list[float]
    _variants: dict[str, EmbedSettings]
    _tasks: list[Task]
    _outcomes: dict[tuple[str, int], list[Outcomes]]

    @property
    def variants(self) -> list[str]:
        return list(self._variants)

    @property
    def tasks(self) -> list[str]:
        return [task.name for task in self._tasks]

    @property
    def coverage(self) -> dict[str, tuple[int, int]]:
        """Each set's covered and total items."""
        sets = [task for task in self._tasks if not isinstance(task, FunctionTask)]
        return {task.name: (int(task.known.sum()), len(task.known)) for task in sets}

    @cached_property
    def scores(self) -> Float64:
        return np.array(
            [
                [
                    [
                        task.value(found)
                        for task, found in zip(self._tasks, self._outcomes[name, index], strict=True)
                    ]
                    for index in range(len(self.alphas))
                ]
                for name in self._variants
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        """For JSON, so an infinite α is the string "-inf" or "inf"."""
        return {
            "alphas": [plain_alpha(alpha) for alpha in self.alphas],
            "coverage": {name: {"covered": n, "total": total} for name, (n, total) in self.coverage.items()},
            "scores": {
                name: dict(zip(self.tasks, scores.T.tolist(), strict=True))
                for name, scores in zip(self.variants, self.scores, strict=True)
            },
        }

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.alphas)} α: {', '.join(self.variants)} on {', '.join(self.tasks)}>"


def sweep(
    model: GloveModel,
    tasks: Tasks,
    alphas: Iterable[float] = ALPHAS,
    *,
    variants: str | Iterable[str] | None = None,
    words: Iterable[Word] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Sweep:
    """Scores the model's α-embeddings at each of `alphas`. Only the words that the tasks need are embedded.

    `tasks` is one, a list or a dict of them. Each is a set, as `evaluate` takes it, or a function from
    `Embeddings` to a number, where higher is better. Functions get `words`, or else the whole vocabulary.
    `variants` is "all", or names such as "E-ud-U+V-F". `settings` are those of `GloveModel.embed`
    and `evaluate`.
    """
    run = Run(threads, progress)
    chosen, matcher = prepare(model, variants, settings)
    return run_sweep(model, make_tasks(tasks, matcher, words), check_alphas("alphas", alphas), chosen, run)


def prepare(
    model: GloveModel, variants: str | Iterable[str] | None, settings: dict[str, Any]
) -> tuple[dict[str, EmbedSettings], Matcher]:
    if not isinstance(model, GloveModel):
        raise ValueError(
            f"α-embeddings need U and V, so model must be a GloveModel, not {type(model).__name__}"
        )
    embedding = {name: value for name, value in settings.items() if name in EmbedSettings.names()}
    evaluation = EvaluationSettings(**{name: settings[name] for name in settings.keys() - embedding.keys()})
    return choose_variants(variants, embedding), Matcher(model.vocabulary, evaluation)


def run_sweep(
    model: GloveModel, tasks: list[Task], alphas: list[float], variants: dict[str, EmbedSettings], run: Run
) -> Sweep:
    rows = np.unique(np.concatenate([task.needed for task in tasks]))
    place = np.full(len(model.vocabulary), -1)
    place[rows] = np.arange(len(rows))
    words = None if len(rows) == len(place) else [model.vocabulary.words[row] for row in rows]
    outcomes, quiet = {}, Run(run.threads, False)
    with Run(run.threads, run.progress).bar("sweep", len(variants) * len(alphas), " α") as advance:
        for name, index, vectors in embed_variants(model, variants, alphas, words, run):
            outcomes[name, index] = [task.outcomes(vectors, place, quiet) for task in tasks]
            advance(1)
    return Sweep(alphas, variants, tasks, outcomes)


def make_tasks(tasks: Any, matcher: Matcher, words: Iterable[Word] | None = None) -> list[Task]:
    listed = None if words is None else plain_words(words)
    return [
        make_task(found, matcher, name)
        if isinstance(found, EvaluationSet)
        else FunctionTask(name, found, matcher, listed)
        for name, found in read_tasks(tasks).items()
    ]


def read_tasks(tasks: Any) -> dict[str, EvaluationSet | Scorer]:
    """The sets and functions under distinct names."""
    if isinstance(tasks, Mapping):
        given = [(str(name), task) for name, task in tasks.items()]
    elif isinstance(tasks, str | os.PathLike) or not isinstance(tasks, Iterable) or hasattr(tasks, "columns"):
        given = [("", tasks)]
    else:
        tasks = list(tasks)
        first = tasks[0] if tasks and isinstance(tasks[0], tuple | list) else ()
        rows = bool(first) and isinstance(first[0], str | Integral)
        given = [("", tasks)] if rows else [("", task) for task in tasks]
    if not given:
        raise ValueError("there is no task: give at least one evaluation set or scoring function")
    found: dict[str, EvaluationSet | Scorer] = {}
    for name, task in given:
        task = task if callable(task) else read_evaluation_set(task)
        name = name or (getattr(task, "__name__", "function") if callable(task) else task.name)
        unique, copies = name, 1
        while unique in found:
            copies += 1
            unique = f"{name} ({copies})"
        found[unique] = task
    return found


def check_alphas(name: str, alphas: Any) -> list[float]:
    if not isinstance(alphas, Iterable) or isinstance(alphas, str):
        raise ValueError(f"{name} must be a list of numbers, not {alphas!r}")
    checked = list(dict.fromkeys(check_alpha(f"each of {name}", alpha) for alpha in alphas))
    if not 1 <= len(checked) <= MAX_ALPHAS:
        raise ValueError(f"{name} must hold 1 to {MAX_ALPHAS:,} values, not {len(checked):,}")
    return checked


def parse_alphas(text: str) -> list[float]:
    """Reads values and START:STOP:COUNT ranges, with commas between them, as in "-inf,-10:5:31"."""
    alphas: list[float] = []
    for part in text.replace("−", "-").split(","):
        try:
            if ":" in part:
                start, stop, count = part.split(":")
                if not (1 <= int(count) <= MAX_ALPHAS and math.isfinite(float(start) - float(stop))):
                    raise ValueError(part)
                alphas += np.linspace(float(start), float(stop), int(count)).round(12).tolist()
            else:
                alphas.append(float(part))
        except ValueError:
            raise ValueError(
                f"{part!r} is neither a number nor START:STOP:COUNT with 1 to {MAX_ALPHAS:,} finite values"
            ) from None
    return alphas
