"""Training on a cluster: tiles stay in the shared folder, and groups of parameter blocks move.

The schedule turns a ring of context blocks past a ring of word blocks. Cut each ring into P arcs, and a task
is the tiles of one word arc and one context arc. In turn t, word arc i meets context arc i + t. An arc meets
its own twice: in turn 0 for the contexts from each word's place on, and in turn P for those before it. Every
block so meets its tiles in the schedule's order, for any P, and moves P + 1 times an epoch rather than B.
"""

from itertools import pairwise
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Float32, Float64
from ..cooccurrences import Cooccurrences, Matrix
from ..training.parameters import aligned
from ..training.strips import CELL_BYTES, Findings, arrange
from ..training.tiles import Plan, Rule, Tiles, train_plan
from .shared import SharedArray
from .workers import Allowance, Future, Workers

_MAX_ARCS = 64
"""An epoch has P² tasks, and Dask runs some thousands a second."""


class _Arc(NamedTuple):
    """Parameter blocks, and the costs of the tiles that they have met as word blocks in this epoch."""

    values: Float32
    costs: Float64


class ClusterTiles(Tiles):
    """`Tiles` that workers build and train."""

    def __init__(self, counts: Cooccurrences, blocks: int, seed: int, workers: Workers) -> None:
        self._workers = workers
        super().__init__(
            counts, blocks, seed, SharedArray.create(workers.folder, np.uint64, counts.nnz), 0, workers.run
        )

    def _arrange(self, counts: Cooccurrences, seed: int, room: int) -> Findings:
        workers = self._workers
        x = Matrix(*map(workers.share, counts.matrix))
        groups = _cut(self.blocks, workers.slots)
        return Findings.join(workers.map("arranging", _arrange, groups, x, self.blocks, seed, self.cells))

    def train(self, order: NDArray[np.int64], rule: Rule, values: Float32, room: int) -> Float64:
        workers, rings = self._workers, order[: self.blocks].T
        arcs = _cut(self.blocks, min(workers.slots, _MAX_ARCS))
        members = [(side, rings[side, arc]) for side in (0, 1) for arc in arcs]
        # If a worker dies, Dask makes its blocks again from this file, so at most an epoch is lost.
        start = SharedArray.copy_of(values.reshape(-1), workers.folder)
        futures = [workers.submit(_load, start, values.shape, *member) for member in members]
        for word_arc, context_arc, plan in self._tasks(order, arcs):
            self._submit(futures, (word_arc, len(arcs) + context_arc), plan, rule)
        costs = []
        for index, arc in workers.finished(futures):
            values[members[index]] = arc.values
            costs.append(arc.costs)
        start.path.unlink()
        self.run.advance(len(self.cells))
        return np.concatenate(costs)

    def _submit(self, futures: list[Future], pair: tuple[int, int], plan: Plan, rule: Rule) -> None:
        workers = self._workers
        both = workers.submit(
            _train, workers.allowance, self.cells, plan, rule, *(futures[at] for at in pair)
        )
        for side, at in enumerate(pair):
            futures[at] = workers.submit(getitem, both, side)

    def _tasks(self, order: NDArray[np.int64], arcs: list[range]) -> list[tuple[int, int, Plan]]:
        """In order, each task's two arcs, and its plan with the blocks numbered within them."""
        count, plan = len(arcs), self.plan(order)
        rings = np.argsort(order[: self.blocks].T)
        places = np.stack([rings[side, plan[:, side]] for side in (0, 1)])
        starts = np.array([arc.start for arc in arcs])
        words, contexts = own = np.searchsorted(starts, places, "right") - 1
        turns = contexts - words + count * (places[1] < places[0])
        plan[:, :2] = (places - starts[own]).T
        tasks = turns * count + words
        by_task = np.argsort(tasks, kind="stable")
        groups = np.split(by_task, np.flatnonzero(np.diff(tasks[by_task])) + 1)
        return [(int(words[group[0]]), int(contexts[group[0]]), plan[group]) for group in groups]


def _cut(length: int, parts: int) -> list[range]:
    parts = min(length, parts)
    return [range(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]


def _arrange(
    allowance: Allowance, members: range, x: Matrix, blocks: int, seed: int, cells: SharedArray
) -> Findings:
    return arrange(x, members, blocks, seed, cells, allowance.memory // 2 // CELL_BYTES, allowance.run())


def _load(values: SharedArray, shape: tuple[int, ...], side: int, members: NDArray[np.int64]) -> _Arc:
    return _Arc(values[:].reshape(shape)[side, members], np.empty(0))


def _train(
    allowance: Allowance, cells: SharedArray, plan: Plan, rule: Rule, words: _Arc, contexts: _Arc
) -> tuple[_Arc, _Arc]:
    sizes = len(words.values), len(contexts.values)
    values = aligned((2, max(sizes), *words.values.shape[1:]))
    values[0, : sizes[0]], values[1, : sizes[1]] = words.values, contexts.values
    room = max(0, allowance.memory - 2 * values.nbytes) // 2 // CELL_BYTES
    costs = train_plan(cells, plan, rule, values, room, allowance.run())
    costs = np.append(words.costs, costs)
    return _Arc(values[0, : sizes[0]], costs), _Arc(values[1, : sizes[1]], contexts.costs)
