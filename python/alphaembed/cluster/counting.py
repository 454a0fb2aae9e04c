"""Counting on a cluster: shares of the corpus → their sums → ranges of rows of X."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._disk import DiskArray
from ..cooccurrences import Matrix, ranges
from ..counting.blocks import file_blocks
from ..counting.cells import Context, merge_rows, sum_chunks
from ..counting.chunks import chunks_of_pieces
from ..counting.id_corpus import IdCorpus
from ..counting.inspection import inspected
from ..counting.plan import MIN_BUDGET, Plan, Store
from ..counting.settings import CountSettings
from ..counting.sources import Corpus, Source
from ..counting.tokens import Piece, piece_of_ids, tokenize
from ..counting.words import Choice, index_words
from ..counting.writer import CellWriter, offsets
from ..text import TextSettings
from ..vocabulary import Word
from .shared import KeptFile, SharedArray, SharedObject
from .splitting import Span, split_files, split_ids, split_stream
from .workers import Allowance, Workers

_FILES_INSPECTED = 16
Share = list[Piece]
"""Whole documents."""


@dataclass(frozen=True)
class _SharedPlan(Plan):
    """What it puts on disk, any worker can read."""

    scratch: Path

    @classmethod
    def of(cls, allowance: Allowance) -> "_SharedPlan":
        return cls(allowance.run(), max(MIN_BUDGET, allowance.memory), allowance.folder)

    def disk_array(self, dtype: DTypeLike) -> DiskArray:
        return SharedArray.create(self.scratch, dtype)


def read_shares(corpus: Corpus, settings: CountSettings, plan: Plan, workers: Workers) -> list[Share]:
    """Workers read files. What only this process can read, it streams to the shared folder."""
    plan = _SharedPlan(plan.run, plan.budget, workers.folder)
    store = Store(plan, room=0)
    if isinstance(corpus, IdCorpus):
        return [[piece_of_ids(part, settings, plan, store)] for part in split_ids(corpus, workers.slots)]
    source = Source.of(corpus)
    if source.files is None or source.total_bytes is None:
        with source.counted(settings, plan) as blocks:
            parts = split_stream(blocks, workers.slots)
            return [list(tokenize(part, settings, plan, store)) for part in parts]

    files = [file.absolute() for file in source.files if file is not None]
    # A worker's warnings would reach nobody.
    heads = (islice(file_blocks(file, settings, 1 << 16, None), 1) for file in files[:_FILES_INSPECTED])
    deque(inspected(chain.from_iterable(heads), settings), maxlen=0)
    return workers.map("reading", _read, split_files(files, settings, workers.slots), settings)


def count_shares(shares: list[Share], choice: Choice, settings: CountSettings, workers: Workers) -> Matrix:
    n, context = len(choice.counts), Context.of(settings, choice.counts)
    words = SharedObject.of((choice.vocabulary.words, choice.aliasing), workers.folder)
    sums = workers.map("counting", _sum, [share for share in shares if share], words, context, settings)
    parts = [part for share in sums for part in share]

    bounds = np.arange(n + 1)
    for part in parts:
        bounds += part.indptr[:]
    row_ranges = list(ranges(bounds, int(bounds[-1] - bounds[0]) // (2 * workers.slots) + 1))
    merged = workers.map("merging", _merge, row_ranges, parts, n, context)
    for path in {array.path for part in parts for array in part}:
        path.unlink()

    indptr = offsets(np.concatenate([lengths for lengths, _ in merged]))
    cells = int(indptr[-1])
    stored = SharedArray.create(workers.folder, np.int32, 2 * cells)
    targets = stored.view(0, cells), stored.view(cells, cells, np.float32)
    moves = [(int(indptr[first]), arrays) for (first, _), (_, arrays) in zip(row_ranges, merged, strict=True)]
    workers.map("storing", _store, moves, targets)
    kept = KeptFile(stored.path, workers.folder.parent)
    return Matrix(indptr, *(DiskArray(kept, target.dtype, target.offset, cells) for target in targets))


def _read(allowance: Allowance, spans: list[Span], settings: CountSettings) -> Share:
    plan = _SharedPlan.of(allowance)
    blocks = (block for span in spans for block in span.blocks(settings, plan.block_bytes, allowance.threads))
    return list(tokenize(blocks, settings, plan, Store(plan, room=0)))


def _sum(
    allowance: Allowance,
    share: Share,
    vocabulary: SharedObject[tuple[list[Word], TextSettings | None]],
    context: Context,
    settings: CountSettings,
) -> list[Matrix]:
    words, aliasing = vocabulary.load()
    plan = _SharedPlan.of(allowance).beside_words(len(words))
    pieces = [replace(piece, runs=piece.runs.copy()) for piece in share]  # counting uses them up
    chunks = chunks_of_pieces(pieces, index_words(words, settings, aliasing), settings, plan)
    return sum_chunks(chunks, len(words), context, plan)


def _merge(
    allowance: Allowance, rows: tuple[int, int], parts: list[Matrix], n: int, context: Context
) -> tuple[NDArray[np.int64], list[DiskArray]]:
    plan = _SharedPlan.of(allowance)
    writer = CellWriter(n, np.float32, plan.batch_cells, plan)
    return merge_rows(parts, *rows, context, writer, plan), writer.finish(on_disk=True)  # type: ignore[return-value]


def _store(_: Allowance, move: tuple[int, list[DiskArray]], targets: tuple[SharedArray, SharedArray]) -> None:
    start, arrays = move
    for target, array in zip(targets, arrays, strict=True):
        target.fill(start, array)
