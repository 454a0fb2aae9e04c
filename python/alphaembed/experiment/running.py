"""The experiment's stages in order."""

import dataclasses
import secrets
import warnings
from pathlib import Path
from typing import Any, TypeVar

from .._core import __version__
from .._extras import require
from .._files import PathLike, check_output, to_path
from .._running import Run
from .._settings import Settings, flag
from ..cooccurrences import Cooccurrences
from ..counting import count_cooccurrences
from ..counting.formats import format_of
from ..counting.settings import CountSettings
from ..counting.sources import Corpus, Source
from ..evaluation.matching import EvaluationSettings, Matcher
from ..evaluation.selection import split_items
from ..evaluation.sets import KINDS, EvaluationSet
from ..evaluation.sweeping import Tasks, make_tasks, read_tasks
from ..evaluation.task import Task
from ..model import GloveModel
from ..store import load
from ..training import train_glove
from ..training.checkpoint import AutoCheckpoint
from ..training.settings import TrainSettings
from . import measures
from .report import write_results
from .settings import PAPER, USUAL_SETS, ExperimentSettings
from .stages import Stages, digests

S = TypeVar("S", bound=Settings)
CLASSES = (CountSettings, TrainSettings, EvaluationSettings, ExperimentSettings)


def run_experiment(
    corpus: Corpus,
    output: PathLike,
    sets: Tasks | None = None,
    *,
    paper: bool = False,
    memory: int | str | None = None,
    scratch: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Redoes the experiment of "Natural Alpha Embeddings" on `corpus`, and returns the results.

    It counts, trains each of `dims`, scores over the epochs, sweeps every variant, and writes `report.html`,
    `results.json`, tables and plots to the folder `output`. Run again, it reuses the stages whose inputs and
    settings are unchanged. `sets` are evaluation sets, by default seven usual ones, which are downloaded.
    `paper` starts from the paper's settings. `settings` are those of counting, training and `evaluate`, and
    `dims`, `alphas`, `tuning_share`, `track_every` and `analogies_at_alpha`.
    """
    settings = (PAPER if flag("paper", paper) else {}) | settings
    if unknown := settings.keys() - ({name for kind in CLASSES for name in kind.names()} - {"dim"}):
        raise TypeError(
            f"run_experiment has no setting {min(unknown)!r}" + "; give dims" * ("dim" in unknown)
        )
    require("matplotlib.figure", "plot")
    folder = to_path(output)
    experiment = _Experiment(settings, folder, {"memory": memory, "scratch": scratch}, Run(threads, progress))
    files = Source.of(corpus).files
    experiment.read_sets(USUAL_SETS if sets is None else sets)
    if files and any(file and folder.resolve() in file.resolve().parents for file in files):
        raise ValueError(f"the corpus has files in the output folder {folder}: choose another folder")
    experiment.stages.folder.mkdir(parents=True, exist_ok=True)
    check_output(folder / "report.html")

    counts = experiment.count(corpus, files)
    names = [file.name if file else "standard input" for file in files or []] or ["documents in memory"]
    results = {
        "version": __version__,
        "settings": experiment.all_settings(),
        "corpus": {
            "name": ", ".join(names) if len(names) <= 4 else f"{names[0]} and {len(names) - 1:,} more files",
            "tokens": 0 if counts.vocabulary.counts is None else int(counts.vocabulary.counts.sum()),
            "words": len(counts.vocabulary),
            "cells": counts.nnz,
        },
        "sets": experiment.check_coverage(counts),
        "models": [experiment.results_of(counts, dim) for dim in experiment.own.dims],
    }
    write_results(folder, results)
    return results


class _Experiment:
    def __init__(self, settings: dict[str, Any], folder: Path, budget: dict[str, Any], run: Run) -> None:
        def take(kind: type[S]) -> S:
            return kind(**{name: settings[name] for name in kind.names() if name in settings})

        self.counting, self.training = take(CountSettings), take(TrainSettings)
        self.evaluation, self.own = take(EvaluationSettings), take(ExperimentSettings)
        self.stages, self.run = Stages(folder / "stages", run), run
        self.resources: dict[str, Any] = budget | {"threads": run.threads, "progress": run.progress}
        self.sets: dict[str, EvaluationSet] = {}
        self.counts_name = ""

    def all_settings(self) -> dict[str, Any]:
        every = (self.counting, self.training, self.evaluation, self.own)
        return {name: value for part in every for name, value in part.to_dict().items() if name != "dim"}

    def read_sets(self, sets: Tasks) -> None:
        for name, found in read_tasks(sets).items():
            if not isinstance(found, EvaluationSet):
                raise ValueError(f"the experiment takes evaluation sets; for the function {name}, use sweep")
            self.sets[name] = found
        if len(self._of("analogies")) == len(self.sets):
            raise ValueError("α is swept on similarity, categories or documents: give a set of one of these")
        if self._of("documents"):
            require("sklearn", "sklearn")

    def count(self, corpus: Corpus, files: list[Path | None] | None) -> Cooccurrences:
        # A pipe or an iterable can be read only once, so nothing shows that it is the same as before.
        regular = [file for file in files or [] if file is not None and file.is_file()]
        contents = digests(regular) if regular == files else secrets.token_hex()
        formats = [format_of(file, b"", self.counting) for file in regular]  # as far as the names decide
        path = self.stages.path("counts", [contents, formats, self.counting])
        self.run.say(f"counts: {'reused' if path.exists() else 'counting'}")
        if not path.exists():
            count_cooccurrences(corpus, **self.counting.to_dict(), **self.resources).save(path)
        self.counts_name, counts = path.name, load(path, mmap=True)
        assert isinstance(counts, Cooccurrences)
        return counts

    def check_coverage(self, counts: Cooccurrences) -> dict[str, Any]:
        """Finds, before any training, a set that the vocabulary can't score."""
        tasks = make_tasks(self.sets, Matcher(counts.vocabulary, self.evaluation))
        coverage = {}
        for task in tasks:
            covered, total = int(task.known.sum()), len(task.known)
            found = f"{task.name}: the vocabulary covers {covered:,} of {total:,} {task.UNIT}"
            if 2 * covered < total:
                warnings.warn(f"{found}, so its scores can't be compared with published ones", stacklevel=3)
            else:
                self.run.say(found)
            coverage[task.name] = {"kind": task.KIND, "covered": covered, "total": total, "unit": task.UNIT}
            coverage[task.name] |= {"rule": task.rule, "credit": self.sets[task.name].credit}
        for kind in {task.KIND for task in tasks} - {"analogies"}:
            split_items([task for task in tasks if kind == task.KIND], self.own.tuning_share)
        return coverage

    def results_of(self, counts: Cooccurrences, dim: int) -> dict[str, Any]:
        models = self._train(counts, dim)
        final, followed = models[self.training.epochs], ("similarity", "analogies")
        epochs = {
            str(epoch): self._measure(f"epoch{epoch}-d{dim}", path, followed, measures.tracked_scores)
            for epoch, path in models.items()
            if self._of(*followed)
        }
        tasks = {}
        for kind in KINDS:
            if kind != "analogies" and self._of(kind):
                options = (self.own.grid(kind), self.own.tuning_share)
                tasks[kind] = self._measure(f"{kind}-d{dim}", final, [kind], measures.swept_scores, *options)
        if self._of("analogies"):
            found = self._measure(f"analogies-d{dim}", final, ["analogies"], measures.untuned_scores)
            if self.own.analogies_at_alpha:
                kind, chosen = next(iter(tasks.items()))
                alphas = {
                    name: row["alpha"] for name, row in chosen["held_out"].items() if name.startswith("E-")
                }
                at = self._measure(
                    f"analogies-at-alpha-d{dim}", final, ["analogies"], measures.scores_at, alphas
                )
                found |= {"selected": at, "selected_on": kind, "alphas": alphas}
            tasks["analogies"] = found
        file, losses = f"stages/{final.name}", _open(final).losses
        return {"dim": dim, "file": file, "losses": losses, "epochs": epochs, "tasks": tasks}

    def _train(self, counts: Cooccurrences, dim: int) -> dict[int, Path]:
        """Keeps the model of each tracked epoch, so that other sets can be scored without training again.

        The model after an epoch is the same in a run of any length, so each is a stage of its own.
        """
        settings = {
            epoch: dataclasses.replace(self.training, dim=dim, epochs=epoch)
            for epoch in self.own.tracked(self.training.epochs)
        }
        paths = {
            epoch: self.stages.path(f"model-d{dim}-epoch{epoch}", [self.counts_name, settings[epoch]])
            for epoch in settings
        }

        def keep(epoch: int, model: GloveModel) -> None:
            if epoch in paths and not paths[epoch].exists():
                model.save(paths[epoch])

        self.run.say(f"model-d{dim}: {'reused' if all(map(Path.exists, paths.values())) else 'training'}")
        # A resumed run starts after its checkpoint, and so may leave an earlier epoch for a second pass.
        for epoch in reversed(paths):
            if not paths[epoch].exists():
                with AutoCheckpoint(paths[epoch]) as checkpoint:
                    options = settings[epoch].to_dict() | self.resources
                    keep(epoch, train_glove(counts, **options, callback=keep, checkpoint=checkpoint))
        return paths

    def _measure(self, name: str, path: Path, kinds: Any, measure: Any, *options: Any) -> dict[str, Any]:
        """A stage that scores the model at `path` on the sets of these kinds."""
        sets = self._of(*kinds)

        def compute() -> Any:
            model = _open(path)
            tasks: list[Task] = make_tasks(sets, Matcher(model.vocabulary, self.evaluation))
            return measure(model, tasks, *options, self.run)

        return dict(
            self.stages.result(name, [path.name, list(sets.items()), self.evaluation, options], compute)
        )

    def _of(self, *kinds: str) -> dict[str, EvaluationSet]:
        return {name: found for name, found in self.sets.items() if found.KIND in kinds}


def _open(path: Path) -> GloveModel:
    model = load(path)
    assert isinstance(model, GloveModel)
    return model
