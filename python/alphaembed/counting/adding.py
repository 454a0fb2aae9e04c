"""`old + new`: the counts of two corpora as one."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._files import PathLike
from .._running import Run
from ..cooccurrences import Cooccurrences, ranges
from ..vocabulary import Vocabulary, Word
from .plan import Plan
from .settings import CountSettings
from .words import order
from .writer import CellWriter, offsets

_MAPPED_ROWS = 1024
"""Rows to take at a time from a file. They lie apart in it, and each brings the pages around it."""


def add_counts(
    first: Cooccurrences,
    second: Cooccurrences,
    *,
    memory: int | str | None = None,
    scratch: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Cooccurrences:
    """The sum, over the union of the vocabularies, made a range of rows at a time."""
    plan = Plan.make(Run(threads, progress), memory, scratch)
    settings = _shared_settings(first, second)
    vocabulary = _union(first.vocabulary, second.vocabulary)
    n = len(vocabulary)
    plan.check_words(n)
    plan = plan.beside_words(n)

    terms = [_Term(counts, vocabulary) for counts in (first, second)]
    cost = sum(term.stops - term.starts for term in terms) + 1
    if first.on_disk or second.on_disk:
        cost = np.maximum(cost, plan.batch_cells // _MAPPED_ROWS)
    writer = CellWriter(n, np.float32, min(first.nnz + second.nnz, plan.kept_cells()), plan)
    lengths = []
    with plan.run.bar("adding", first.nnz + second.nnz, " cells"):
        for start, stop in ranges(offsets(np.asarray(cost)), plan.batch_cells):
            parts = [term.rows(start, stop) for term in terms]
            lengths.append(writer.write(stop - start, partial(_core.count.add_rows, plan.run.runner, parts)))
    indices, data = writer.finish()
    return Cooccurrences(vocabulary, offsets(np.concatenate(lengths)), indices, data, settings)


class _Term:
    """Counts, seen in the rows and columns of a larger vocabulary."""

    def __init__(self, counts: Cooccurrences, union: Vocabulary) -> None:
        self.counts = counts
        self.places = np.fromiter(map(union.rows.__getitem__, counts.vocabulary), np.uint32)
        self.starts, self.stops = np.zeros((2, len(union)), np.int64)
        self.starts[self.places], self.stops[self.places] = counts.indptr[:-1], counts.indptr[1:]

    def rows(self, start: int, stop: int) -> tuple[Any, Any, Any, Any, NDArray[np.uint32]]:
        # A file is mapped afresh for each range, so that the pages of the last one leave memory.
        return (
            self.starts[start:stop],
            self.stops[start:stop],
            self.counts.indices,
            self.counts.data,
            self.places,
        )


def _union(first: Vocabulary, second: Vocabulary) -> Vocabulary:
    for one, other in ((first, second), (second, first)):
        for item in (word for word in one if isinstance(word, int) and word not in other.rows):
            if str(item) in other.rows and str(item) not in one.rows:
                raise ValueError(
                    f"can't add counts of which one has the integer {item} and the other the string "
                    f"'{item}'. A file's items are integers only if all of them are, so count the files "
                    "together, or pass the items of both as strings"
                )
    text = first.text or second.text
    if first.counts is None or second.counts is None:
        return Vocabulary(dict.fromkeys([*first, *second]), None, text)
    counts: dict[Word, int] = dict(zip(first, first.counts.tolist(), strict=True))
    for word, count in zip(second, second.counts.tolist(), strict=True):
        counts[word] = counts.get(word, 0) + count
    words = sorted(counts, key=lambda word: order(word, counts[word]))
    return Vocabulary(words, [counts[word] for word in words], text)


def _shared_settings(first: Cooccurrences, second: Cooccurrences) -> dict[str, Any]:
    """The settings of the sum. Counts whose cells mean different things are refused."""
    if "count" in first.settings and "count" in second.settings:
        one, other = (_meaning(counts) for counts in (first, second))
        for name in (name for name in one if name in other and one[name] != other[name]):
            values = " and ".join(f"{counts.settings['count'][name]!r:.40}" for counts in (first, second))
            raise ValueError(f"can't add counts that differ in {name} ({values}); count both the same way")
    return {**second.settings, **first.settings}


def _meaning(counts: Cooccurrences) -> dict[str, Any]:
    settings = CountSettings(**counts.settings["count"])
    meaning = {name: getattr(settings, name) for name in ("window", "symmetric", "rare")}
    meaning |= {
        "weighting": settings.weights or settings.weighting == "size",
        "stop_words": set(settings.stop_list),
    }
    return meaning | (settings.text.to_dict() if counts.vocabulary.text else {})
