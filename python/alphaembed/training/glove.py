"""`train_glove`: the checks, and the loop over epochs."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Float64
from .._disk import DiskArray
from .._files import PathLike
from .._running import Client, Run
from ..cooccurrences import Cooccurrences
from ..embeddings import Embeddings
from ..model import GloveModel
from .budget import Budget, divide
from .checkpoint import AutoCheckpoint, Checkpoint
from .objective import Objective
from .parameters import Parameters
from .schedule import count_blocks, schedule
from .settings import TrainSettings
from .snapshot import Callback, asks_to_stop
from .tiles import Tiles
from .warm_start import WarmStart


def train_glove(
    counts: Cooccurrences,
    *,
    dim: int = TrainSettings.dim,
    epochs: int = TrainSettings.epochs,
    x_max: float = TrainSettings.x_max,
    power: float = TrainSettings.power,
    learning_rate: float = TrainSettings.learning_rate,
    seed: int = TrainSettings.seed,
    callback: Callback | None = None,
    init: GloveModel | Embeddings | None = None,
    checkpoint: PathLike | AutoCheckpoint | None = None,
    memory: int | str | None = None,
    scratch: PathLike | None = None,
    client: Client | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> GloveModel:
    """Fits log X ≈ u·v + b + c by AdaGrad, with Stanford GloVe's update rule and settings.

    One seed gives the same bits for any `threads` and `memory`, and after a resume.

    - `callback(epoch, model)` runs after each epoch, from 1 on, and stops the run by returning True.
    - `init` gives the starting values of the words that it has.
    - `checkpoint` is a file that keeps the run's state. The same call resumes from it, and more `epochs`
      continue it.
    - `memory` is a budget such as "2GB". Cells that don't fit in it go to a file in the folder `scratch`.
    - `client` is a Dask client. Its workers train, and must all see `scratch`.
    """
    settings = TrainSettings(
        dim=dim, epochs=epochs, x_max=x_max, power=power, learning_rate=learning_rate, seed=seed
    )
    if not isinstance(counts, Cooccurrences):
        raise ValueError(
            f"counts must be Cooccurrences, not {type(counts).__name__}. "
            "Make them with count_cooccurrences or Cooccurrences.from_scipy, or open them with load"
        )
    if not counts.nnz:
        raise ValueError("the counts have no cell, so there is nothing to train on: no two words co-occur")
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function of the epoch and the model, not {callback!r}")
    run, started = Run(threads, progress, client, scratch), time.monotonic()
    blocks = count_blocks(len(counts.vocabulary), counts.nnz)
    warm_start = None if init is None else WarmStart(init, counts.vocabulary, settings.dim)
    budget = divide(counts, settings.dim, blocks, memory, scratch)
    saver = None if checkpoint is None else Checkpoint(checkpoint, counts, settings, warm_start, blocks, run)

    with _tiles(counts, blocks, settings.seed, budget, memory, run) as tiles:
        training = _Training(counts, settings, tiles, budget, warm_start, run)
        if saver is not None and saver.costs:
            saver.restore(training.parameters)
            training.costs = list(saver.costs)
            run.say(f"resuming after epoch {len(saver.costs)} from {saver.path}")
        training.finish(callback, saver)
    model = training.model()
    on_disk = " on disk" if isinstance(tiles.cells, DiskArray) else ""
    run.say(
        f"trained {len(model.vocabulary):,} words × {model.dim} on {counts.nnz:,} cells{on_disk} in "
        f"{time.monotonic() - started:.1f} s: loss {model.losses[0]:.4g} in epoch 1, "
        f"{model.losses[-1]:.4g} in epoch {len(model.losses)}"
    )
    return model


@contextmanager
def _tiles(
    counts: Cooccurrences, blocks: int, seed: int, budget: Budget, memory: int | str | None, run: Run
) -> Iterator[Tiles]:
    if run.client is None:
        yield Tiles(counts, blocks, seed, budget.cells, budget.building, run)
        return
    from ..cluster.training import ClusterTiles
    from ..cluster.workers import workers_of

    with workers_of(run, memory) as workers:
        yield ClusterTiles(counts, blocks, seed, workers)


class _Training:
    """The state of one run. `.costs` holds the kernel's mean cost in each epoch so far."""

    def __init__(
        self,
        counts: Cooccurrences,
        settings: TrainSettings,
        tiles: Tiles,
        budget: Budget,
        warm_start: WarmStart | None,
        run: Run,
    ) -> None:
        self.counts, self.settings, self.budget, self.run = counts, settings, budget, run
        self.tiles = tiles
        self.objective = Objective(settings, self.tiles.largest, self.tiles.sample)
        self.costs: list[float] = []

        self.vocabulary, has_cell = counts.vocabulary, self.tiles.used.any(axis=0)
        self.kept = np.flatnonzero(has_cell)
        if not has_cell.all():
            self.vocabulary = counts.vocabulary.take(self.kept)
            dropped = np.flatnonzero(~has_cell)
            examples = ", ".join(repr(counts.vocabulary.words[row]) for row in dropped[:5])
            warnings.warn(
                f"the model leaves out words that have no cell: {examples} ({len(dropped):,} in all)",
                stacklevel=3,
            )

        self.parameters = Parameters(len(counts.vocabulary), settings.dim, tiles.blocks, settings.seed, run)
        for side in (0, 1):
            # A word that has only a row, or only a column, has a vector that is never trained.
            self.parameters.put(side, np.flatnonzero(~self.tiles.used[side]), 0, 0)
        self.warm = warm_start is not None
        if warm_start is not None:
            warm_start.apply(self.parameters)

    def finish(self, callback: Callback | None, saver: Checkpoint | None) -> None:
        """Runs the epochs that are left."""
        epochs = range(len(self.costs) + 1, self.settings.epochs + 1)
        with self.run.bar("training", (epochs.stop - epochs.start) * self.counts.nnz, " cells"):
            for epoch in epochs:
                self.costs.append(self._epoch(epoch))
                self.objective.check_costs(self.costs, warm=self.warm)
                self._save(saver, last=epoch == self.settings.epochs)
                if callback is not None and asks_to_stop(
                    callback, self.vocabulary, self._losses(), self._made_with(), self.model
                ):
                    self._save(saver, last=True)
                    break

    def model(self) -> GloveModel:
        self.objective.check_size(self.parameters.largest())
        (u, b), (v, c) = (self.parameters.get(side, self.kept) for side in (0, 1))
        return GloveModel(self.vocabulary, u, v, b, c, self._losses(), self._made_with(), self._frequencies)

    @cached_property
    def _frequencies(self) -> Float64 | None:
        return None if self.vocabulary.counts is not None else self.counts.marginals()[self.kept]

    def _epoch(self, epoch: int) -> float:
        order = schedule(self.tiles.blocks, self.settings.seed, epoch)
        costs = self.tiles.train(order, self.objective.rule, self.parameters.values, self.budget.training)
        return math.fsum(costs) / self.counts.nnz

    def _save(self, saver: Checkpoint | None, *, last: bool) -> None:
        if saver is not None and len(saver.costs) < len(self.costs) and saver.due(self.parameters, last=last):
            self.objective.check_size(self.parameters.largest())
            saver.write(self.parameters, self.costs)

    def _losses(self) -> list[float]:
        return [cost * self.objective.scale for cost in self.costs]

    def _made_with(self) -> dict[str, Any]:
        return self.counts.settings | {"train": self.settings.to_dict() | {"epochs": len(self.costs)}}
